"""The rows on `inkterm export` and the JavaScript loader."""

import gc
import json
import re
import subprocess

from inkterm import Story, align, compile_source
from inkterm.migration.export import PlanLoader
from tests.benchmark.measurement import Row, measure_cpu_ms, run_inkterm
from tests.benchmark.peers import BENCHMARK_DIRECTORY
from tests.benchmark.stories import apply_generated_edits, generate_source


def measure_shipping(inputs):
    old, new = inputs.versions
    directory = inputs.scratch_directory / "export"
    _, export_ms = run_inkterm("export", new, "--from", old, "-o", directory)
    yield Row("`inkterm export`, as a process", export_ms, "ms")
    plan_size = (directory / "migration-plan.json").stat().st_size
    share = 100 * plan_size / new.stat().st_size
    yield Row("The exported plan, against the story's JSON", share, "%", f"{plan_size:,} bytes", at_most=20)
    yield _measure_load("Loading an old save, against `LoadJson`", old, new, directory)
    new = inputs.scratch_directory / "source-with-values.json"
    new.write_text(compile_source(_add_counter(apply_generated_edits(inputs.text))).json, "utf-8")
    run_inkterm("export", new, "--from", old, "-o", directory)
    assert '"program"' in (directory / "migration-plan.json").read_text("utf-8")
    yield _measure_load("The same, with a value to compute", old, new, directory)
    base_ms, tenfold_ms = (
        _measure_plan_ms(inputs.compile_versions(f"sized-{size}", generate_source(size))) for size in (0.2, 2)
    )
    detail = f"{base_ms:,.0f} ms, then {tenfold_ms:,.0f} ms"
    yield Row(
        "Building the plan, at ten times the size", tenfold_ms / base_ms, "× as long", detail, at_most=13
    )


def _add_counter(source):
    """Add a variable that one choice increments, so that the plan derives its value from the save."""
    *_, choice = re.finditer(r"^\s*\*[^{}\n]*\[[^\n>]*\n", source[: len(source) // 4], re.MULTILINE)
    head, tail = source[: choice.end()], source[choice.end() :]
    return f"VAR tally = 0\n{head}~ tally += 2\n{tail}"


def _measure_load(title, old, new, directory):
    command = "node", BENCHMARK_DIRECTORY / "loader.cjs", old, new, directory
    times = json.loads(subprocess.check_output(command))
    detail = "{loader:.0f} µs against {plain:.0f} µs; the first load takes {first:,} µs".format_map(times)
    return Row(title, times["loader"] / times["plain"], "×", detail, at_most=3)


def _measure_plan_ms(versions):
    def align_versions():
        gc.collect()
        return align(*map(Story.from_file, versions))

    return measure_cpu_ms(lambda alignment: PlanLoader([alignment]).plan, align_versions, repeats=1)
