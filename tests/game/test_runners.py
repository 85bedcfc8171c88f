"""Multiple runners with shared globals, restarts, and multiple games of one story."""

import pytest
from support.stories import apply_choices, get_choice_texts, get_line_texts, round_trip_snapshot, start_game

from inkterm import Game, InkError

STATION = """
    VAR heard = 0
    -> hall ->
    Outside at {TURNS()}.
    === hall
    Heard {heard} in {radio}.
    + [Stay] -> hall
    * [Leave] ->->
    === radio
    ~ heard++
    Static.
    + [Tune] -> radio
"""


def test_runners_share_globals_and_visit_counts_but_not_positions():
    game = start_game(STATION)
    game.add_runner("set", at="radio")
    game = Game.from_snapshot(game.story, round_trip_snapshot(apply_choices(game, "Tune")))
    assert {name: turn.number for name, turn in game.runners.items()} == {"main": 0, "set": 2}
    game.choose(0, runner="main")
    assert get_line_texts(game) == ["Heard 2 in 1."]
    assert get_line_texts(apply_choices(game, "Leave")) == ["Outside at 4."]


def test_switch_runner_restores_choices_without_incrementing_turn_count():
    game = start_game(STATION)
    game.add_runner("set", at="radio")
    game.switch_runner("main")
    assert (get_line_texts(game), get_choice_texts(game)) == ([], ["Stay", "Leave"])
    assert get_line_texts(apply_choices(game, "Leave")) == ["Outside at 2."]


def test_cut_before_runner_creation_removes_runner():
    game = start_game(STATION)
    game.add_runner("set", at="radio")
    game.cut_off_after(0)
    with pytest.raises(InkError, match="no runner called 'set'"):
        game.choose(0, runner="set")


@pytest.mark.parametrize("name", ["main", ""])
def test_duplicate_or_empty_runner_name_is_rejected(name):
    with pytest.raises(InkError, match="runner"):
        start_game(STATION).add_runner(name, at="radio")


def test_restart_resets_state_and_can_be_rewound():
    game = start_game(STATION)
    game.add_runner("set", at="radio")
    game.restart()
    assert (get_line_texts(game), list(game.runners)) == (["Heard 0 in 0."], ["main"])
    game.step_back()
    game.choose(0, runner="main")
    assert get_line_texts(game) == ["Heard 1 in 1."]


def test_restart_reseeds_prng():
    game = start_game("{RANDOM(1, 1000000)}")
    assert game.restart().lines != game.turns[0].lines


def test_games_of_one_story_are_isolated():
    first = start_game(STATION)
    second = Game(first.story)
    first.add_runner("set", at="radio")
    assert get_line_texts(apply_choices(second, "Stay")) == ["Heard 0 in 0."]
