"""A string that grows at every turn takes linear memory and space, and reads back unchanged."""

import random
import tracemalloc

import pytest
from support.saves import get_comparable_snapshot, use_short_segments
from support.stories import compile_story, round_trip_snapshot

from inkterm import Game, Snapshot, migrate
from inkterm.saves.long_strings import StringEncoder

SENTENCE = '"On day {RANDOM(1, 99999)} the keeper lit the lamp and wrote it in the log. "'
LOOP = 'EXTERNAL echo(text)\nVAR log = ""\nVAR copy = ""\n- (top)\n{}\n+ [On]\n+ [Off]\n- -> top'
SOURCES = {
    "appended": LOOP.format(f"~ log += {SENTENCE}"),
    "prepended": LOOP.format(f"~ log = {SENTENCE} + log"),
    "wrapped": LOOP.format(f"~ log = {SENTENCE} + log + {SENTENCE}"),
    "repeated": LOOP.format('~ log += "The keeper lit the lamp and wrote it in the log again. "'),
    "printed": LOOP.format(
        f"~ log += {SENTENCE}\nTurn {{top}}:  {{log}} Done. # {{log}}\n+ [{{log}}] -> top"
    ),
    "two printed": LOOP.format(f"~ log += {SENTENCE}\n~ copy = {SENTENCE} + copy\n{{log}} and {{copy}}"),
    "external result": LOOP.format(f"~ log += {SENTENCE}\n~ copy = echo(log)"),
    "temp": f'-> day("")\n== day(log)\n+ [On]\n+ [Off]\n- -> day(log + {SENTENCE})',
    "caller's temp": f'-> day("")\n== day(log)\n-> ask ->\n-> day(log + {SENTENCE})\n'
    "== ask\n+ [On]\n+ [Off]\n- ->->",
}
EXTERNALS = {"echo": lambda text: f"[{text}]"}


def play_game(source, turn_count, *, keep_branches=False):
    """With `keep_branches`, fork at every tenth turn."""
    game = Game(compile_story(source), 1, EXTERNALS, keep_branches=keep_branches)
    for number in range(turn_count):
        if keep_branches and number % 10 == 9:
            game.choose(1)
            game.step_back()
        game.choose(0)
    return game


def measure_peak_memory(action):
    tracemalloc.start()
    try:
        return action(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_4000_appended_sentences_give_a_small_save():
    game = play_game(SOURCES["appended"], 4000)
    assert len(game.variables["log"]) > 200_000
    assert len(game.snapshot().to_bytes()) < 200_000


@pytest.mark.parametrize("name", SOURCES)
def test_memory_and_save_size_grow_linearly(name):
    def play_save_and_load(turn_count):
        data = play_game(SOURCES[name], turn_count, keep_branches=len(name) % 2).snapshot().to_bytes()
        snapshot = Snapshot.from_bytes(data)
        Game.from_snapshot(snapshot.story, snapshot)
        return len(data)

    (short_size, short_peak), (long_size, long_peak) = (
        measure_peak_memory(lambda count=count: play_save_and_load(count)) for count in (170, 510)
    )
    assert long_size < 3.9 * short_size
    assert long_peak < 3.9 * short_peak


def test_migration_memory_grows_linearly():
    story = compile_story(SOURCES["printed"].replace("Done.", "Finished."))
    snapshots = [play_game(SOURCES["printed"], count).snapshot() for count in (120, 480)]
    migrate(snapshots[0], story)
    (_, short_peak), ((game, _), long_peak) = (
        measure_peak_memory(lambda snapshot=snapshot: migrate(snapshot, story)) for snapshot in snapshots
    )
    assert game.variables["log"] == snapshots[1].variables["log"]
    assert long_peak < 5.2 * short_peak


@pytest.mark.parametrize("name", SOURCES)
def test_packed_game_equals_one_without_deltas(name, monkeypatch):
    def play_and_describe():
        rng, game = random.Random(1), play_game(SOURCES[name], 70, keep_branches=True)
        for _ in range(12):
            round_trip_snapshot(game)
            game.delete_branch(next(branch.id for branch in game.branches if not branch.is_active))
            game = Game.from_snapshot(game.story, round_trip_snapshot(game), EXTERNALS)
            game.set_marker(rng.randint(game.last_turn - 5, game.last_turn - 1))
            for _ in range(6):
                game.choose(rng.randrange(2))
            game.step_back()
            game.choose(1 - game.turns[-1].action)
        return (
            get_comparable_snapshot(game.snapshot()),
            game.tree.node_count,
            bool(game.tree.head.string_bases),
        )

    use_short_segments(monkeypatch)
    *actual, has_deltas = play_and_describe()
    monkeypatch.setattr("inkterm.saves.packed_turns.MIN_LONG_STRING_LENGTH", 10**9)
    assert has_deltas
    assert play_and_describe() == (*actual, False)


def test_random_edits_decode_to_the_encoded_text():
    rng, encoder, text, versions = random.Random(1), StringEncoder(()), "", []
    for _ in range(300):
        start = rng.choice([0, len(text), rng.randint(0, len(text))])
        insertion = "".join(rng.choices("ab\ud83d", k=rng.randrange(100)))
        text = text[:start] + insertion + text[start + rng.choice([0, 0, 0, 90]) :] + rng.choice(["", "!"])
        versions.append((encoder.encode_string(text), text))
    rng.shuffle(versions)
    assert all(string.decode_text() == expected for string, expected in versions)


def test_long_choice_taken_in_the_next_chapter_loads_as_text(monkeypatch):
    use_short_segments(monkeypatch)
    text = "A long choice. " * 200 + "Go."
    source = f"VAR n = 0\n- (top)\n~ n++\n+ {{n == 4}} [{text}]\n+ [Wait]\n- -> top"
    monkeypatch.setattr("inkterm.game.timeline._STRING_SCAN_INTERVAL", 1)
    game = Game(compile_story(source), keep_branches=True)
    for _ in range(5):
        game.choose(0)
    assert round_trip_snapshot(game).turns[4].choice.text == text
