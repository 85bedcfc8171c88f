"""The rows on `inkterm check`: its time on the source, and its growth on hubs and corridors."""

import json
import time
from statistics import median

from tests.benchmark.measurement import Row, create_growth_row, run_inkterm


def generate_hub(choice_count):
    choices = (
        f"+ [Open locker {number}] Nothing inside number {number}. -> hub\n" for number in range(choice_count)
    )
    return (
        f"-> hub\n=== hub\nLockers stretch along either side.\n{''.join(choices)}=== last\nOutside.\n-> END\n"
    )


def generate_corridor(scene_count):
    scenes = (
        f"=== scene_{number}\nLantern {number} flickers above another doorway.\n"
        f"* [Stride past lantern {number}]\n  ~ pace++\n* [Linger under lantern {number}]\n"
        f"- -> scene_{number + 1}\n"
        for number in range(scene_count)
    )
    return f"VAR pace = 0\n-> scene_0\n{''.join(scenes)}=== scene_{scene_count}\nPace: {{pace}}.\n-> END\n"


def measure_check(inputs):
    elapsed_times = []
    for _ in range(5):
        start = time.perf_counter()
        report, cpu_ms = run_inkterm("check", *inputs.versions, "--json")
        elapsed_times.append(time.perf_counter() - start)
    detail = f"{json.loads(report)['saves']:,} saves, {cpu_ms / 1000:.1f} s of CPU"
    yield Row("`inkterm check`, on the clock", median(elapsed_times), "s", detail, at_most=1.5)
    hub_times = [_measure_check_ms(inputs, f"hub-{size}", generate_hub(size), 20) for size in (40, 400)]
    yield create_growth_row("`check --count 20` on a hub of 40 choices", *hub_times)
    corridor_times = [
        _measure_check_ms(inputs, f"corridor-{size}", generate_corridor(size), 2 * size)
        for size in (100, 1000)
    ]
    yield create_growth_row("`check` on a corridor of 100 scenes", *corridor_times)


def _measure_check_ms(inputs, name, source, save_count):
    _, cpu_ms = run_inkterm(
        "check", *inputs.compile_versions(name, source), "--count", save_count, "--jobs", 1
    )
    return cpu_ms
