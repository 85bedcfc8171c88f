"""The lines that random play and inkcheck reach in a fixed CPU time. Both are slow, so they are cached."""

import json
import os
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from random import Random

from inkterm.analysis.control_flow.graph import FlowGraph
from inkterm.analysis.control_flow.lines import LineTable
from inkterm.analysis.hosting import HostSimulator, get_available_steps, load_host
from inkterm.analysis.search.tracer import SearchTracer
from inkterm.analysis.search.witnesses import map_witnesses
from inkterm.files import write_atomically
from inkterm.runtime.program import create_traced_story
from tests.benchmark.peers import BENCHMARK_DIRECTORY

BASELINE_SECONDS = 100
_GAME_LENGTHS = 100, 300, 3000
_INKCHECK_STATE_COUNT = 400_000
"""inkcheck divides this budget among its strategies in ten rounds. It spends about that many in the time."""
_CACHE_DIRECTORY = Path(tempfile.gettempdir()) / "inkterm-random-play"


def count_random_visits(story):
    """Return how many random games reach each line, by its index."""
    return dict(_load_or_compute(story, "", lambda: [*_play_randomly(story).items()]))


def run_inkcheck(story, inkcheck_directory):
    """Return the CPU seconds after which inkcheck had reached each of its lines, in ascending order."""
    version = json.loads((inkcheck_directory / "package.json").read_text())["version"]
    coverage = _load_or_compute(
        story, f"-inkcheck-{version}", lambda: _trace_inkcheck(story, inkcheck_directory)
    )
    segment_ids, seconds_by_line = map_witnesses(story.get_cached(FlowGraph)), {}
    for path, index, seconds in coverage["instructions"]:
        for line_index in _find_line_indices(story, segment_ids.get((path, index), ())):
            seconds_by_line.setdefault(line_index, seconds)
    return sorted(seconds_by_line.values())


def _load_or_compute(story, suffix, compute):
    line_count = len(story.get_cached(LineTable).lines)
    path = _CACHE_DIRECTORY / f"{story.identity}-{line_count}-{BASELINE_SECONDS}{suffix}.json"
    if not path.exists():
        _CACHE_DIRECTORY.mkdir(exist_ok=True)
        write_atomically(path, json.dumps(compute()).encode())
    return json.loads(path.read_text())


def _find_line_indices(story, segment_ids):
    lines_by_segment_id = story.get_cached(LineTable).lines_by_segment_id
    return {line.index for id in segment_ids for line in lines_by_segment_id.get(id, ())}


def _play_randomly(story):
    tracer, host, rng, counts = _CoverageTracer(story), load_host(story), Random(1), Counter()
    traced_story, deadline = create_traced_story(story, tracer), time.process_time() + BASELINE_SECONDS
    while time.process_time() < deadline:
        simulator, segment_ids = HostSimulator(host, rng.randrange(10**6)), set()
        game = simulator.start_game(traced_story)
        for _ in range(rng.choice(_GAME_LENGTHS)):
            if not (steps := get_available_steps(game.turn, host)):
                break
            segment_ids.update(tracer.hits)
            tracer.hits.clear()
            simulator.play_step(game, rng.choice(steps))
        segment_ids.update(tracer.hits)
        tracer.hits.clear()
        counts.update(_find_line_indices(story, segment_ids))
    return counts


class _CoverageTracer(SearchTracer):
    """Spares random play the cost of the probes that it does not use."""

    def create_condition_probe(self, *_):
        return None

    create_operator_probe = create_condition_probe


def _trace_inkcheck(story, inkcheck_directory):
    with tempfile.TemporaryDirectory() as directory:
        coverage_path = Path(directory) / "coverage.json"
        command = [
            "node",
            "--require",
            BENCHMARK_DIRECTORY / "inkcheck.cjs",
            inkcheck_directory / "dist" / "cli.js",
        ]
        options = ["--max-states", str(_INKCHECK_STATE_COUNT), "--concurrency", "1"]
        environment = os.environ | {"COVERAGE_PATH": coverage_path, "CPU_SECONDS": str(BASELINE_SECONDS)}
        process = subprocess.run(
            [*command, story.path, *options], env=environment, capture_output=True, text=True
        )
        coverage = json.loads(coverage_path.read_text()) if coverage_path.exists() else None
    if not (coverage and coverage["instructions"]):
        raise RuntimeError(f"inkcheck did not play {story.path}: {process.stdout}{process.stderr}")
    return coverage
