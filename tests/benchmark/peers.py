"""Runs each engine's timing in a process of its own, so that none inherits another's heap or caches."""

import json
import subprocess
import sys
from pathlib import Path
from statistics import median

BENCHMARK_DIRECTORY = Path(__file__).parent


def install_inkjs():
    command = ["npm", "install", "--no-package-lock", "--no-audit", "--no-fund", "--silent"]
    subprocess.run(command, cwd=BENCHMARK_DIRECTORY, check=True)


def measure_engine(engine, task, story, warm_up=1.0, seconds=1.0, seed=1):
    """Return the rate of `task` per CPU second for `engine`, or None if a peer fails."""
    python_command = [sys.executable, BENCHMARK_DIRECTORY / "engines.py", engine]
    command = [
        *(["node", BENCHMARK_DIRECTORY / "inkjs.cjs"] if engine == "inkjs" else python_command),
        task,
        story,
    ]
    try:
        output = subprocess.check_output(
            [*command, str(warm_up), str(seconds), str(seed)],
            stderr=None if engine == "inkterm" else subprocess.DEVNULL,
            timeout=30 + 10 * (warm_up + seconds),
        )
    except subprocess.SubprocessError:
        if engine == "inkterm":
            raise
        return None
    return json.loads(output.splitlines()[-1])


def measure_cold_engine(engine, task, story):
    """Return the median rate of a single run of `task` in each of five new processes."""
    return median(measure_engine(engine, task, story, 0, 0, seed) for seed in range(1, 6))
