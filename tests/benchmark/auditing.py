"""The rows on `audit` and `play --to`. For `audit`, two cores count as twice the CPU time of one process."""

import json
import os
import signal
import subprocess
import sys
import time
from random import Random
from statistics import median

from inkterm import Story
from inkterm.analysis.audit.runner import audit_story
from inkterm.analysis.control_flow.lines import LineTable
from inkterm.analysis.explorer import explore_story
from inkterm.analysis.hosting import load_host
from inkterm.story.host import Host
from tests.benchmark.baselines import BASELINE_SECONDS, count_random_visits, run_inkcheck
from tests.benchmark.checking import generate_hub
from tests.benchmark.measurement import Row, create_growth_row, measure_cpu_ms, run_inkterm
from tests.support.planted_errors import PLANTED_ERROR_HOSTS, PLANTED_ERROR_SOURCES

_CORE_COUNT = 2
_SEARCH_SECONDS = 10
_RARE_LINE_COUNT, _SAMPLED_LINE_COUNT, _MAX_NAVIGATION_SECONDS = 5, 5, 3
_MEMORY_RUN_SECONDS = 60
_TIMED_MAIN = """
import atexit, runpy, sys, time
atexit.register(lambda: print(time.process_time(), file=sys.stderr))
runpy.run_module("inkterm", run_name="__main__")
"""


def measure_audit(inputs):
    yield from _measure_planted_errors(inputs)
    yield from _measure_source(inputs)
    for name, path in inputs.games.items():
        yield _measure_coverage(name, Story.from_file(path), inputs.inkcheck_directory)
    yield from _measure_navigation(inputs)
    yield _measure_memory(inputs)
    yield _measure_hub_growth(inputs)


def _measure_planted_errors(inputs):
    paths = []
    for name, source in PLANTED_ERROR_SOURCES.items():
        paths.append(path := inputs.scratch_directory / f"{name}.ink")
        path.write_text(source, "utf-8")
        if name in PLANTED_ERROR_HOSTS:
            path.with_suffix(".host.toml").write_text(PLANTED_ERROR_HOSTS[name], "utf-8")
    seconds_by_name = {}
    for path in (*paths, *inputs.planted_error_stories):
        start = time.process_time()
        audit = _audit_until(Story.from_file(path), lambda _seconds, _line_count, error_count: error_count)
        is_found = any(error.code == "division_by_zero" for error in audit.errors)
        seconds_by_name[path.stem] = (time.process_time() - start) / _CORE_COUNT if is_found else float("inf")
    slowest_name = max(seconds_by_name, key=seconds_by_name.get)
    label = f"Finding the planted error, in the worst of {len(seconds_by_name)} stories"
    detail = f"{slowest_name}; the median is {median(seconds_by_name.values()):.2g} s"
    yield Row(label, seconds_by_name[slowest_name], "s", detail, at_most=60)


def _measure_source(inputs):
    report, cpu_ms = run_inkterm("audit", inputs.source, "--json", "--jobs", 1)
    data = json.loads(report)
    error_lines = ", ".join(str(error["line"]) for error in data["errors"]) or "none"
    detail = f"{data['coverage']['reached']:,} lines; errors at line: {error_lines}"
    yield Row("`inkterm audit` of the source", cpu_ms / 1000 / _CORE_COUNT, "s", detail, at_most=15)
    if inputs.inkcheck_directory:
        peer_seconds, start = (
            run_inkcheck(Story.from_file(inputs.source), inputs.inkcheck_directory),
            time.process_time(),
        )
        audit = _audit_until(
            Story.from_file(inputs.source), lambda _, line_count, __: line_count >= len(peer_seconds)
        )
        seconds = time.process_time() - start if audit.is_interrupted else float("inf")
        detail = (
            f"{len(peer_seconds):,} lines after {seconds:.2f} s of CPU, inkcheck {peer_seconds[-1]:.1f} s"
        )
        yield Row(
            "Reaching all the lines that inkcheck reaches",
            seconds / peer_seconds[-1],
            "of its time",
            detail,
            at_most=0.1,
        )


def _measure_coverage(name, story, inkcheck_directory):
    baselines = {"random play": len(count_random_visits(story))}
    if inkcheck_directory:
        baselines["inkcheck"] = len(run_inkcheck(story, inkcheck_directory))
    audit = _audit_until(story, lambda seconds, *_: seconds >= _SEARCH_SECONDS)
    line_count = len(audit.lines) - sum(len(cause.lines) for cause in audit.causes)
    detail = f"in {BASELINE_SECONDS} s: " + ", ".join(
        f"{peer} {count:,}" for peer, count in baselines.items()
    )
    label = f"Lines reached in {_SEARCH_SECONDS} s, {name}"
    return Row(label, line_count, "lines", detail, at_least=max(baselines.values()))


def _measure_navigation(inputs):
    """Time the command for the lines that random play reaches least often and for a sample."""
    rare_timings, sampled_timings = [], []
    for name, path in inputs.games.items():
        story = Story.from_file(path)
        counts, lines = count_random_visits(story), story.get_cached(LineTable).lines
        indices = sorted(counts, key=lambda index: (counts[index], index))
        # Neighbours with one count are one branch.
        branches = [index for index in indices if counts.get(index - 1) != counts[index]]
        for timings, selected_indices in (
            (rare_timings, branches[:_RARE_LINE_COUNT]),
            (sampled_timings, Random(1).sample(indices, min(_SAMPLED_LINE_COUNT, len(indices)))),
        ):
            for index in selected_indices:
                location = lines[index].location
                timings.append((_time_play_to(path, location), f"{name}, line {location.line}"))
    for timings, kind in (sampled_timings, "sampled"), (rare_timings, "rarest"):
        (seconds, target), all_seconds = max(timings), [seconds for seconds, _ in timings]
        fast_count = sum(seconds <= _MAX_NAVIGATION_SECONDS for seconds in all_seconds)
        detail = f"{target}; {fast_count} within the target; the median is {median(all_seconds):.2f} s"
        label = f"`play --to`, the worst of {len(timings)} {kind} lines"
        yield Row(label, seconds, "s", detail, at_most=_MAX_NAVIGATION_SECONDS)


def _time_play_to(path, location):
    """Return the CPU seconds of the main process, which searches until it or another has a path."""
    target = f"{location.file}:{location.line}"
    command = [sys.executable, "-c", _TIMED_MAIN, "play", path, "--to", target]
    rows = subprocess.run(command, input="", capture_output=True, text=True).stderr.splitlines()
    return float(rows[-1]) if rows[0].startswith("Loaded") else float("inf")


def _measure_memory(inputs):
    """Watch an audit that would run for days, on a story whose counters never stop growing."""
    path = inputs.scratch_directory / "unbounded.ink"
    path.write_text(
        PLANTED_ERROR_SOURCES["grid"].replace("x == 137", "x * 0 == 1 || y == 999999999"), "utf-8"
    )
    options = ["--effort", "100000", "--jobs", str(_CORE_COUNT)]
    process = subprocess.Popen(
        [sys.executable, "-m", "inkterm", "audit", path, *options], stdout=subprocess.DEVNULL, process_group=0
    )
    megabytes = []
    for _ in range(_MEMORY_RUN_SECONDS):
        time.sleep(1)
        megabytes.append(_get_group_megabytes(process.pid))
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    detail = f"{max(megabytes[: _MEMORY_RUN_SECONDS // 2]):.0f} MB in the first half"
    return Row(
        f"Memory of all processes, in {_MEMORY_RUN_SECONDS} s of an endless audit",
        max(megabytes),
        "MB",
        detail,
        at_most=500,
    )


def _get_group_megabytes(group_id):
    rows = subprocess.check_output(["ps", "-A", "-o", "pgid=,rss="], text=True).splitlines()
    return sum(int(kilobytes) for id, kilobytes in map(str.split, rows) if int(id) == group_id) / 1024


def _measure_hub_growth(inputs):
    def measure_hub(size):
        path = inputs.compile_versions(f"hub-{size}", generate_hub(size)).old
        return measure_cpu_ms(
            lambda story: explore_story(story, Host(), 0, 20), lambda: Story.from_file(path)
        )

    return create_growth_row("Exploring a hub of 40 choices", measure_hub(40), measure_hub(400))


def _audit_until(story, is_done):
    """Interrupt the audit once `is_done(seconds on two cores, line count, error count)`."""
    start = time.process_time()

    def check_progress(_fraction, line_count, error_count):
        if is_done((time.process_time() - start) / _CORE_COUNT, line_count, error_count):
            raise KeyboardInterrupt

    return audit_story(story, load_host(story), on_progress=check_progress)
