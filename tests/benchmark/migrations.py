"""Benchmark rows for the growth of migration: with the size of a list, and with that of the story."""

from inkterm import Game, Story, compile_source, migrate
from tests.benchmark.measurement import create_growth_row, measure_cpu_ms, run_inkterm


def measure_migration_growth(inputs):
    yield create_growth_row(
        "`migrate --strategy knot` with a full list of 200 items",
        *(_measure_knot_command_ms(inputs.scratch_directory, item_count) for item_count in (200, 2000)),
    )
    yield create_growth_row(
        "Migrating across 100 edited scenes", *(_measure_edited_scenes_ms(count) for count in (100, 1000))
    )


def _measure_knot_command_ms(directory, item_count):
    old_names = [f"item{number}" for number in range(item_count)]
    paths = directory / "list-old.ink", directory / "list-new.ink"
    for path, names in zip(paths, (old_names, ["added", *old_names]), strict=True):
        items = ", ".join(f"({name})" for name in names)
        path.write_text(f"LIST bag = {items}\n-> room\n=== room\nA quiet room.\n+ [Wait] -> room\n", "utf-8")
    Game(Story.from_file(paths[0])).snapshot().write_to_file(save := directory / "list.inksave")
    return min(run_inkterm("migrate", save, paths[1], "--strategy", "knot")[1] for _ in range(3))


def _compile_scenes(scene_count, is_edited):
    """Return a corridor. Its edit rescales the score, and adds a flag and a sequence to every scene."""
    scale, lines = 10 if is_edited else 1, ["VAR score = 0", "-> scene0"]
    for number in range(scene_count):
        lines += [f"=== scene{number}", f"Scene {number} has a door, {{score > {5 * scale}: open|shut}}."]
        lines += [f"VAR seen{number} = false", f"{{First|Later}}, {{seen{number}}}."] * is_edited
        lines += [f"* [Leave scene {number}]", f"~ score += {scale}", *[f"~ seen{number} = true"] * is_edited]
        lines.append(f"-> scene{(number + 1) % scene_count}")
    return Story.from_compiled(compile_source("\n".join(lines)))


def _measure_edited_scenes_ms(scene_count):
    def create_inputs():
        game = Game(_compile_scenes(scene_count, False), seed=1)
        for _ in range(scene_count // 2):
            game.choose(0)
        return game.snapshot(), _compile_scenes(scene_count, True)

    return measure_cpu_ms(lambda inputs: migrate(*inputs), create_inputs, repeats=1)
