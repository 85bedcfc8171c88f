"""The rows on the compiler, migration, the commands and the app."""

import gc
from statistics import median

from inkterm import Story, compile_source
from inkterm.migration import align, migrate
from tests.benchmark import app
from tests.benchmark.long_games import play_random_game
from tests.benchmark.measurement import Row, create_growth_row, measure_cpu_ms, run_inkterm
from tests.benchmark.peers import measure_engine
from tests.benchmark.stories import generate_source, repeat_knots

_APP_TARGETS = {
    "first frame, beyond an empty app": 150,
    "choice drawn at turn 10,000": 30,
    "marker step drawn at turn 10,000": 30,
    "--watch reload": 500,
}


def measure_compiler(inputs):
    base_ms = measure_cpu_ms(compile_source, lambda: inputs.text)
    tenfold_ms = measure_cpu_ms(compile_source, lambda: repeat_knots(inputs.text, 10), repeats=3)
    peer_result = 1000 / measure_engine("inkjs", "compile", inputs.source, warm_up=2)
    yield Row("Compiling the source", base_ms, "ms", f"inkjs {peer_result:.0f} ms", at_most=300)
    yield create_growth_row("Compiling", base_ms, tenfold_ms)


def measure_migration(inputs):
    yield Row("Aligning two versions", _measure_alignment_ms(inputs.versions), "ms", at_most=200)
    yield Row("Migrating 1,000 turns", _measure_migration_ms(inputs.versions, 1000), "ms", at_most=300)
    yield create_growth_row(
        "Migrating turns", *(_measure_migration_ms(inputs.versions, turns) for turns in (1000, 10_000))
    )
    sizes = [inputs.compile_versions(f"sized-{size}", generate_source(size)) for size in (0.2, 2)]
    yield create_growth_row("Aligning generated stories", *map(_measure_alignment_ms, sizes))


def measure_commands(inputs):
    old = inputs.versions.old
    play_random_game(Story.from_file(old), 100).snapshot().write_to_file(
        save := inputs.scratch_directory / "a.inksave"
    )
    for name, arguments in {"--help": [], "inspect": [save], "play": [old]}.items():
        elapsed = median(run_inkterm(name, *arguments, stdin_text="1\n" * 20)[1] for _ in range(7))
        yield Row(f"`inkterm {name}`, as a process", elapsed, "ms", at_most=150)


def measure_app(inputs):
    for label, elapsed in app.measure_app_latencies(inputs.source).items():
        yield Row(f"App: {label}", elapsed, "ms", at_most=_APP_TARGETS.get(label))


def _measure_alignment_ms(versions):
    def load_stories():
        gc.collect()  # Otherwise garbage from earlier rows is charged to this one.
        return [*map(Story.from_file, versions)]

    return measure_cpu_ms(lambda stories: align(*stories), load_stories, repeats=3)


def _measure_migration_ms(versions, turns):
    def load_stories():
        new = Story.from_file(versions.new)
        return new, align(snapshot.story, new)

    snapshot = play_random_game(Story.from_file(versions.old), turns).snapshot()
    return measure_cpu_ms(
        lambda prepared: migrate(snapshot, prepared[0], alignment=prepared[1]), load_stories, repeats=3
    )
