"""The marker, cuts, undo and redo, none of which may affect subsequent turns."""

from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.saves import get_comparable_values
from support.stories import (
    ALL_STATE_TYPES,
    apply_choices,
    compile_story,
    get_choice_texts,
    get_line_texts,
    round_trip_snapshot,
    start_game,
)

from inkterm import Game, InkError, ReplayHistory

COUNTER = """
    VAR n = 0
    VAR still = "same"
    - (top)
    {n} of {top}
    + [one]
      ~ n += 1
    + [ten]
      ~ n += 10
    - -> top
"""


def test_marker_exposes_earlier_turn_and_values():
    game = start_game(COUNTER, "one", "ten", "one")
    game.set_marker(1)
    assert (get_line_texts(game), game.variables["n"], game.history("n").marked_value) == (["1 of 2"], 1, 1)
    assert game.visit_count("0.top") == 2
    game.step_forward()
    assert game.changes(game.marked_turn) == {"n": (1, 11)}
    game.continue_tracking()
    assert (game.turn.number, game.variables["n"], game.is_tracking) == (3, 12, True)
    assert isinstance(game, ReplayHistory)


def test_game_history_stores_only_changes_and_is_read_only():
    game = start_game(COUNTER, "one", "ten")
    assert list(game.history("n").changes()) == [(0, 0), (1, 1), (2, 11)]
    assert list(game.history("still").changes()) == [(0, "same")]
    with pytest.raises(ValueError, match="belongs to a game"):
        game.history("n").record(5, 3)


def test_marker_is_limited_to_existing_turns():
    game = start_game(COUNTER, "one")
    game.step_forward()
    assert game.marked_turn == 1
    for turn in -1, 2:
        with pytest.raises(InkError, match=f"no turn {turn}"):
            game.set_marker(turn)


def test_choosing_at_earlier_turn_replaces_later_turns():
    game = start_game(COUNTER, "one", "one", "one")
    game.set_marker(1)
    assert get_line_texts(apply_choices(game, "ten")) == ["11 of 3"]
    assert (game.last_turn, game.is_tracking) == (2, True)


@pytest.mark.parametrize("index", [-1, 2, "0", 0.0])
def test_invalid_choice_index_does_not_cut(index):
    game = start_game(COUNTER, "one")
    game.set_marker(0)
    with pytest.raises(InkError, match="0 to 1 are on offer"):
        game.choose(index)
    assert (game.last_turn, get_choice_texts(game)) == (1, ["one", "ten"])


def test_cut_supports_undo_and_redo_after_further_turns():
    game = start_game(COUNTER, "one", "one")
    game.set_marker(0)
    apply_choices(game, "ten").undo_cut()
    assert (get_line_texts(game), game.variables["n"], game.can_undo_cut) == (["2 of 3"], 2, False)
    game.redo_cut()
    assert get_line_texts(apply_choices(game, "one")) == ["11 of 3"]
    with pytest.raises(InkError, match="no cut to undo or redo"):
        game.redo_cut()


def test_undo_cut_discards_assignments_at_cut_turn():
    game = start_game(COUNTER, "one")
    game.cut_off_after(0)
    game.variables["n"] = 50
    game.undo_cut()
    assert list(game.history("n").changes()) == [(0, 0), (1, 1)]


@cache
def get_endless_story():
    return compile_story(ALL_STATE_TYPES)


def apply_action(game, number):
    """Run the host operation that `number` selects, if it is below 4, then apply a choice."""
    match number:
        case 0:
            game.variables["gold"] = 5
        case 1:
            game.call("double", 1)
        case 2:
            game.restart()
        case 3:
            game.add_runner(f"runner {len(game.runners)}", "hall")
    runners = list(game.runners.values())
    turn = runners[number % len(runners)]
    return game.choose(number // 3 % len(turn.choices), turn.runner), get_comparable_values(game.variables)


def rewind_and_resume(game, number):
    game.set_marker(number % len(game.turns))
    game.continue_tracking()
    return game


def play_and_discard_turns(game, number):
    game.choose(0)
    last_turn = game.last_turn
    for step in range(number, number + 4):
        apply_action(game, step % 20)
    game.cut_off_after(last_turn - 1)
    return game


def cut_and_undo(game, number):
    game.choose(0)
    last_turn = game.last_turn
    game.cut_off_after(number % last_turn)
    apply_action(game, number)
    game.undo_cut()
    game.cut_off_after(last_turn - 1)
    return game


def save_and_load(game, _):
    return Game.from_snapshot(get_endless_story(), round_trip_snapshot(game))


NUMBERS = st.integers(0, 40)
NEUTRAL_OPERATIONS = st.lists(
    st.tuples(
        st.sampled_from([rewind_and_resume, play_and_discard_turns, cut_and_undo, save_and_load]), NUMBERS
    ),
    max_size=2,
)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.integers(0, 1000), st.lists(st.tuples(NUMBERS, NEUTRAL_OPERATIONS), min_size=8, max_size=20))
def test_rewind_cut_and_reload_do_not_affect_subsequent_turns(seed, steps):
    reference_game, tested_game = Game(get_endless_story(), seed=seed), Game(get_endless_story(), seed=seed)
    for number, operations in steps:
        for operation, argument in operations:
            tested_game = operation(tested_game, argument)
        assert apply_action(tested_game, number) == apply_action(reference_game, number)
    for number in range(len(reference_game.turns)):
        reference_game.set_marker(number)
        tested_game.set_marker(number)
        assert get_comparable_values(tested_game.variables) == get_comparable_values(reference_game.variables)
        assert tested_game.visit_count("hall") == reference_game.visit_count("hall")


def test_set_marker_rejects_non_integer_turn():
    game = start_game("* [Knock]\n* * [Again] -> END", 0, 0)
    with pytest.raises(ValueError, match=r"no turn 0\.5"):
        game.set_marker(0.5)
    assert game.turn.number == 2
