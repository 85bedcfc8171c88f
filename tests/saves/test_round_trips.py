"""Encoding and decoding a game preserves its state and its subsequent behavior."""

import math
import random

import pytest
from support.saves import (
    EXTERNALS,
    create_full_featured_game,
    get_comparable_snapshot,
    get_comparable_values,
    load_harbour_story,
    play_random_turns,
    use_short_segments,
)
from support.stories import (
    apply_choices,
    compile_story,
    get_choice_texts,
    get_line_texts,
    round_trip_snapshot,
    start_game,
)

from inkterm import Game, SaveError, Snapshot, limits
from inkterm.saves.snapshot import read_summary

COUNTER_SOURCE = """
    VAR n = 0
    - (top) {n}, {TURNS_SINCE(-> attic)} since the attic.
    + [Count]
      ~ n++
    + [Attic] -> attic ->
    - -> top
    == attic
    ->->
"""


def assert_round_trips(game):
    assert get_comparable_snapshot(round_trip_snapshot(game)) == get_comparable_snapshot(game.snapshot())


def test_round_trip_preserves_all_state():
    assert_round_trips(create_full_featured_game())


def test_loaded_game_plays_identically_from_every_turn():
    game = create_full_featured_game()
    snapshot = round_trip_snapshot(game)
    for number in range(game.last_turn, -1, -1):
        loaded_game = Game.from_snapshot(snapshot.story, snapshot, EXTERNALS)
        loaded_game.cut_off_after(number)
        game.cut_off_after(number)
        assert play_random_turns(loaded_game, 12, number) == play_random_turns(game, 12, number)


def test_loading_calls_no_external():
    snapshot, calls = round_trip_snapshot(create_full_featured_game()), []
    Game.from_snapshot(load_harbour_story(), snapshot, {"tide": calls.append})
    assert calls == []
    assert ("tide", "high at 3") in [
        result for turn in snapshot.turns for result in turn.metadata.external_results
    ]


def test_pinned_marker_and_later_turns_are_preserved():
    game = create_full_featured_game()
    game.set_marker(2)
    loaded_game = Game.from_snapshot(load_harbour_story(), round_trip_snapshot(game))
    assert (loaded_game.marked_turn, loaded_game.last_turn, loaded_game.is_tracking) == (
        2,
        game.last_turn,
        False,
    )
    assert get_comparable_values(loaded_game.variables) == get_comparable_values(game.variables)


def test_later_play_does_not_mutate_snapshot():
    game = create_full_featured_game()
    snapshot = game.snapshot()
    expected = get_comparable_snapshot(snapshot)
    game.cut_off_after(3)
    play_random_turns(game, 30)
    game.snapshot().to_bytes()
    assert get_comparable_snapshot(Snapshot.from_bytes(snapshot.to_bytes())) == expected


@pytest.mark.parametrize(
    "value", [1, 1.0, True, 0.0, -0.0, math.inf, math.nan, -(2**31), "", "\ud83d!", "\0"]
)
def test_round_trip_preserves_value_types(value):
    game = start_game("VAR x = 0\nVAR y = 1\nVAR z = 0.0\n* [Say] {x}")
    game.variables["x"] = value
    assert_round_trips(apply_choices(game, "Say"))


@pytest.mark.parametrize("turn_count", [498, 499, 500, 1200])
def test_multi_chapter_game_round_trips(turn_count):
    game = Game(load_harbour_story(), seed=3)
    play_random_turns(game, turn_count)
    assert_round_trips(game)


def test_first_visit_after_first_chapter_is_cached_round_trips():
    game = start_game(COUNTER_SOURCE, *[0] * 600)
    round_trip_snapshot(game)
    apply_choices(game, "Attic", "Count")
    assert get_line_texts(
        apply_choices(Game.from_snapshot(game.story, round_trip_snapshot(game)), "Count")
    ) == ["602, 2 since the attic."]
    assert_round_trips(game)


@pytest.mark.parametrize("seed", range(4))
def test_chapter_cache_is_never_stale_after_cuts_assignments_and_loads(seed, monkeypatch):
    use_short_segments(monkeypatch)
    rng, game = random.Random(seed), Game(load_harbour_story(), seed=seed)
    for _ in range(120):
        match rng.randrange(8):
            case 0:
                game.cut_off_after(rng.randint(0, game.last_turn))
            case 1 if game.can_undo_cut:
                game.undo_cut()
            case 2 if game.can_redo_cut:
                game.redo_cut()
            case 3:
                game.variables["coins"] = rng.randrange(5)
            case 4 if rng.random() < 0.2:
                game = Game.from_snapshot(load_harbour_story(), round_trip_snapshot(game))
            case _:
                play_random_turns(game, rng.randint(1, 4), rng.random())
        assert_round_trips(game)


def test_unreturned_tunnel_frames_are_stored_once_and_return_in_order():
    source = """
        -> down(0) ->
        -> END
        == down(n)
        + [Down] -> down(n + 1) ->
        + [Up]
        - Leaving {n}.
        + [On] ->->
    """
    short_game, long_game = (start_game(source, *[0] * turn_count) for turn_count in (1000, 4000))
    assert len(long_game.snapshot().to_bytes()) < 5 * len(short_game.snapshot().to_bytes())
    game = apply_choices(short_game, "Up", *["On"] * 700)
    game = Game.from_snapshot(game.story, round_trip_snapshot(game))
    assert get_line_texts(apply_choices(game, "On")) == ["Leaving 299."]
    game.set_marker(1501)
    assert get_line_texts(apply_choices(game, "On")) == ["Leaving 499."]


def test_deep_call_stack_round_trips():
    game = start_game(
        """
        -> down(5000) ->
        Out.
        -> END
        == down(n)
        {n > 0:
            -> down(n - 1) ->
        - else:
            -> bottom ->
        }
        {n == 4000: At {n}.}
        ->->
        == bottom
        * [Climb] ->->
        """
    )
    assert get_line_texts(
        apply_choices(Game.from_snapshot(game.story, round_trip_snapshot(game)), "Climb")
    ) == ["At 4000.", "Out."]


def test_chapters_are_split_to_stay_within_limits(monkeypatch):
    monkeypatch.setattr(limits, "SAVE_PART_ITEMS", 900)
    game = Game(load_harbour_story(), seed=3)
    for _ in range(3):
        play_random_turns(game, 100)
        assert_round_trips(game)
    assert len(round_trip_snapshot(game).tree.segments) > 3


@pytest.mark.parametrize("limit_name", ["SAVE_TURNS", "SAVE_BYTES", "SAVE_PART_BYTES", "SAVE_PART_ITEMS"])
def test_game_over_read_limit_does_not_replace_existing_save(limit_name, tmp_path, monkeypatch):
    (path := tmp_path / "a.inksave").write_bytes(b"earlier")
    monkeypatch.setattr(limits, limit_name, 10)
    with pytest.raises(SaveError, match=r"cannot be saved.*limit"):
        create_full_featured_game().snapshot().write_to_file(path)
    assert path.read_bytes() == b"earlier"


@pytest.mark.parametrize("patch_target", ["os.fsync", "pathlib.Path.replace"])
def test_failed_write_preserves_old_save_and_removes_temporary_file(patch_target, tmp_path, monkeypatch):
    def raise_disk_full(*_):
        raise OSError(28, "No space left on device")

    start_game("* One\n* Two").snapshot().write_to_file(path := tmp_path / "a.inksave")
    monkeypatch.setattr(patch_target, raise_disk_full)
    with pytest.raises(SaveError, match=r"a\.inksave cannot be written: No space left"):
        create_full_featured_game().snapshot().write_to_file(path)
    snapshot = Snapshot.from_file(path)
    assert get_choice_texts(Game.from_snapshot(snapshot.story, snapshot)) == ["One", "Two"]
    assert list(tmp_path.iterdir()) == [path]


def test_summary_describes_marked_turn(tmp_path):
    game = start_game("-> hall\n== hall\nDark.\n* [On] -> roof\n== roof\nWind.\n-> END", "On")
    game.set_marker(0)
    game.snapshot().write_to_file(path := tmp_path / "a.inksave")
    assert read_summary(path)[:4] == (game.story.identity, 0, "hall", "Dark.")


def test_snapshot_of_other_story_is_rejected():
    with pytest.raises(SaveError, match="different story"):
        Game.from_snapshot(compile_story("* Two"), round_trip_snapshot(start_game("* One")))
