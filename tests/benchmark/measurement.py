"""Clocks, and the rows of the table that the benchmark prints."""

import resource
import subprocess
import sys
import time
from statistics import median
from typing import NamedTuple

_MAX_LINEAR_GROWTH = 13
"""The largest time ratio at ten times the input size that counts as linear."""


class Row(NamedTuple):
    label: str
    value: float
    unit: str
    detail: str = ""
    at_least: float | None = None
    at_most: float | None = None

    @property
    def is_met(self):
        return (self.at_least or 0) <= self.value <= (self.at_most or self.value)

    def __str__(self):
        target = f"≥ {self.at_least:,g}" if self.at_least else f"≤ {self.at_most:,g}" if self.at_most else ""
        value = f"{self.value:,.0f}" if self.value >= 100 else f"{self.value:.3g}"
        status = "" if self.is_met else ", **missed**"
        return f"| {self.label} | {value} {self.unit} | {target}{status} | {self.detail} |"


HEADING = "| What | Measured | Target | Detail |\n|---|---|---|---|"


def measure_cpu_ms(action, prepare=lambda: None, repeats=5):
    """Return the median CPU milliseconds of `action(prepare())`, excluding `prepare`."""
    times = []
    for _ in range(repeats):
        prepared = prepare()
        start = time.process_time()
        action(prepared)
        times.append(time.process_time() - start)
    return median(times) * 1000


def run_inkterm(*arguments, stdin_text=""):
    """Run `inkterm` as a subprocess. Return its standard output and its CPU milliseconds."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "inkterm", *map(str, arguments)]
    process = subprocess.run(command, input=stdin_text, capture_output=True, text=True)
    if process.returncode not in (0, 1) or not process.stdout:
        raise RuntimeError(f"{command} failed: {process.stderr}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return process.stdout, (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000


def create_growth_row(label, base_ms, tenfold_ms):
    detail = f"{base_ms:,.0f} ms, then {tenfold_ms:,.0f} ms"
    return Row(
        f"{label}, at ten times the size",
        tenfold_ms / base_ms,
        "× as long",
        detail,
        at_most=_MAX_LINEAR_GROWTH,
    )
