"""Benchmark rows for a game's history: the marker, cuts, saves and memory."""

import tracemalloc

from inkterm import Game, Snapshot, Story
from tests.benchmark.engines import MAX_WALK_TURNS, ChoiceGenerator
from tests.benchmark.measurement import Row, measure_cpu_ms
from tests.benchmark.peers import measure_engine


def play_random_game(story, turns, *, restart_at_ending=True):
    game, choice_generator = Game(story, seed=1), ChoiceGenerator(1)
    while game.last_turn < turns and (restart_at_ending or game.turn.choices):
        if choices := game.turn.choices:
            game.choose(choice_generator.next_index(len(choices)))
        else:
            game.restart()
    return game


def measure_history(inputs):
    story = Story.from_file(inputs.versions.old)
    tracemalloc.start()
    game = play_random_game(story, 10_000)
    size, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    yield Row("Memory of 10,000 turns, with the caches", size / 10_000, "bytes a turn", at_most=2000)
    yield from _measure_saving(game, at_most=200)
    yield from _measure_rewinding(play_random_game(story, 10))
    yield from _measure_saving(game := play_random_game(story, 100_000), at_most=2000)
    yield from _measure_rewinding(game)

    rows = [
        (path, list(_measure_saving(play_random_game(Story.from_file(path), 10_000), at_most=200)))
        for path in inputs.stories
    ]
    path, slowest = max(rows, key=lambda entry: sum(row.value for row in entry[1]))
    yield from (row._replace(label=f"{row.label}, on the slowest story", detail=path.name) for row in slowest)

    game = play_random_game(story, MAX_WALK_TURNS - 1, restart_at_ending=False)
    inkterm_result = len(game.snapshot().to_bytes()) - len(story.compressed_json)
    peer_result = measure_engine("inkjs", "saves", story.path)
    detail = f"{len(game.turns)} turns: {inkterm_result:,} bytes, inkjs {peer_result:,}"
    yield Row(
        "A save, less its story",
        inkterm_result / peer_result,
        "of inkle's per-turn saves",
        detail,
        at_most=0.2,
    )


def _measure_rewinding(game):
    def prepare_cut():
        if game.can_undo_cut:
            game.undo_cut()
        game.set_marker(last - 1)

    last, choice_generator = game.last_turn, ChoiceGenerator(1)
    move = measure_cpu_ms(
        lambda turn: (game.set_marker(turn), game.turn), lambda: choice_generator.next_index(last), 200
    )
    cut = measure_cpu_ms(lambda _: game.cut_off_at_marker(), prepare_cut, 200)
    game.undo_cut()
    autosave = measure_cpu_ms(lambda _: game.snapshot().to_bytes(), game.restart, 21)
    yield Row(
        f"A snapshot and its encoding after one more turn, at turn {last:,}", autosave, "ms", at_most=30
    )
    yield Row(f"Moving the marker, at turn {last:,}", move * 1000, "µs", at_most=100)
    yield Row(f"Cutting off one turn, at turn {last:,}", cut * 1000, "µs", at_most=100)


def encode_without_cache(snapshot):
    """Return the bytes of `snapshot`, encoding every chapter as a first save does."""
    for segment in snapshot.tree.segments:
        segment.chapters = ()
    return snapshot.to_bytes()


def _measure_saving(game, at_most):
    # Only the first snapshot of a game creates its nodes, so it cannot be repeated.
    snapshot_duration = measure_cpu_ms(lambda _: game.snapshot(), repeats=1)
    data = game.snapshot().to_bytes()
    load = measure_cpu_ms(lambda _: Game.from_snapshot(game.story, Snapshot.from_bytes(data)), repeats=3)
    yield Row(
        f"Saving {game.last_turn:,} turns",
        snapshot_duration + measure_cpu_ms(encode_without_cache, game.snapshot, 3),
        "ms",
        f"{len(data):,} bytes",
        None,
        at_most,
    )
    yield Row(f"Loading {game.last_turn:,} turns", load, "ms", at_most=at_most)
