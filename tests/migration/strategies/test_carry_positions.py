"""The `carry` strategy with tunnels, threads, endings, several runners and removed positions."""

import pytest
from support.migrations import compile_with_edits, get_review_messages, migrate_after_edits
from support.stories import (
    apply_choices,
    compile_story,
    get_choice_texts,
    get_line_texts,
    round_trip_snapshot,
    start_game,
)

from inkterm import Game, MigrationError, migrate

HOUSE = """
    VAR steps = 0
    -> hall
    === hall
    The hall clock ticks.
    + [Go down to the cellar] -> cellar
    + [Go up to the attic] -> attic
    + [Leave the house] You shut the door behind you. -> END
    === cellar
    ~ steps += 10
    Damp walls glisten.
    + [Open the barrel]
    - ~ steps += 1
    Vinegar.
    + [Climb back] -> hall
    === attic
    ~ steps += 100
    Swallows nest in the rafters.
    + [Come down] -> hall
"""
CELLAR = HOUSE[HOUSE.index("=== cellar") : HOUSE.index("=== attic")].replace("    ", "")
CELLAR_REMOVED = {CELLAR: "", "+ [Go down to the cellar] -> cellar\n": ""}

ROAD = """
    VAR purse = 9
    -> road
    === road
    ~ temp miles = 4
    * [Drive on]
    - -> booth(3, purse) ->
    After {miles} miles the hills begin.
    * [Park] -> END
    === booth(price, ref pocket)
    <- radio("jazz")
    <- radio("news")
    * [Pay the toll]
      ~ pocket -= price
      ->->
    === radio(station)
    + [Tune in] You hear {station}. -> END
"""


def test_removed_position_rolls_back_to_last_mapped_turn():
    game, report = migrate_after_edits(HOUSE, [1, 0, 0, 0], CELLAR_REMOVED)
    assert get_choice_texts(game) == ["Go up to the attic", "Leave the house"]
    assert (game.last_turn, game.variables["steps"], report.turns_lost) == (2, 100, 2)
    assert get_review_messages(report) == ["The player's place in cellar is no longer in the story."]
    assert report.summary == "Resumes at turn 2, in hall: 2 turns lost."


def test_turns_in_removed_knot_retain_text_and_assignments():
    game, report = migrate_after_edits(HOUSE, [0, 0, 0, 1], CELLAR_REMOVED)
    assert (get_choice_texts(game), game.variables["steps"], report.turns_lost) == (["Come down"], 111, 0)
    game.set_marker(1)
    assert (get_line_texts(game), get_choice_texts(game)) == (["Damp walls glisten."], [])
    assert "no longer in the story" in game.turn.warnings[0]


def test_removed_choices_in_retained_knot_advance_to_next_choices():
    game, report = migrate_after_edits(HOUSE, [0], {"+ [Open the barrel]\n": ""})
    assert (get_choice_texts(game), report.turns_lost, report.needs_review) == (["Climb back"], 0, True)


def test_ended_game_remains_ended():
    game, report = migrate_after_edits(HOUSE, [1, 0, 2], {"shut": "slam"})
    assert (get_line_texts(game), get_choice_texts(game)) == (["You slam the door behind you."], [])
    assert not report.needs_review


def test_extended_ending_continues():
    game, report = migrate_after_edits(HOUSE, [2], {"-> END": "\n+ + [Cross the lawn] -> END"})
    assert get_choice_texts(game) == ["Cross the lawn"]
    assert not report.needs_review


def test_fixed_runtime_error_is_cleared():
    source = "VAR n = 0\nThe cake is on the table.\n* [Share] Each gets {6 / n}.\n* * [Eat] -> END"
    game, _ = migrate_after_edits(source, [0], {"6 / n": "6 / (n + 2)"})
    assert (game.turn.error, get_line_texts(game), get_choice_texts(game)) == (
        None,
        ["Each gets 3."],
        ["Eat"],
    )


def test_new_error_in_last_turn_is_reported_and_choices_remain():
    game, report = migrate_after_edits(HOUSE, [1], {"Swallows": "{1 / 0} Swallows"})
    assert get_choice_texts(game) == ["Come down"]
    assert "cannot be divided by zero" in get_review_messages(report)[0]


@pytest.mark.parametrize(
    "edits",
    [
        {"- -> booth": "- Cones line the verge.\nA sign flickers.\n-> booth"},
        {"booth": "kiosk", "miles": "leagues", "price": "fee", "pocket": "wallet", "purse": "cash"},
        {"* [Drive on]\n": "* [Fly on a magic carpet instead] Whoosh. -> END\n", "- ->": "* ->\n- ->"},
    ],
)
def test_tunnel_returns_to_mapped_call_with_saved_temps(edits):
    game, _ = migrate_after_edits(ROAD, [0], edits)
    assert get_line_texts(apply_choices(game, "Pay the toll"))[0].startswith("After 4 ")
    assert list(game.variables.values()) == [6]


def test_repeated_thread_retains_each_argument():
    game, _ = migrate_after_edits(ROAD, [0], {"radio": "wireless", "You hear": "It plays"})
    assert get_line_texts(apply_choices(game, 1)) == ["It plays news."]
    game, _ = migrate_after_edits(ROAD, [0, 1], {"radio": "wireless", "You hear": "It plays"})
    assert get_line_texts(game) == ["It plays news."]


def test_saved_temps_are_retained_and_added_temps_are_initialized():
    game, report = migrate_after_edits(
        ROAD, [0], {"miles = 4": "miles = 7\n~ temp town = purse * 2", "begin": "hide {town}"}
    )
    assert get_line_texts(apply_choices(game, "Pay the toll")) == ["After 4 miles the hills hide 18."]
    assert not report.needs_review


def test_knot_converted_to_tunnel_returns_to_caller():
    edits = {"attic] -> attic": "attic] -> attic -> hall", "[Come down] -> hall": "[Come down] ->->"}
    game, report = migrate_after_edits(HOUSE, [1], edits)
    assert get_line_texts(apply_choices(game, 0)) == ["The hall clock ticks."]
    assert not report.needs_review


def create_two_runner_game():
    game = start_game(HOUSE, 1)
    game.add_runner("ghost", at="cellar")
    game.choose(0)
    game.choose(0, runner="main")
    return game


def test_all_runners_are_migrated():
    game, report = migrate(
        round_trip_snapshot(create_two_runner_game()),
        compile_with_edits(HOUSE, {"cellar\n": "vault\n", "Climb": "Float"}),
    )
    assert {name: turn.place for name, turn in game.runners.items()} == {"main": "hall", "ghost": "vault"}
    assert [choice.text for choice in game.runners["ghost"].choices] == ["Float back"]
    assert game.choose(0, runner="ghost").place == "hall"
    assert game.variables["steps"] == 111
    assert not report.needs_review


def test_removed_position_rewinds_only_its_runner():
    game = start_game(HOUSE)
    game.add_runner("ghost", at="hall")
    game.choose(0)
    game.choose(1, runner="main")
    game, report = migrate(round_trip_snapshot(game), compile_with_edits(HOUSE, CELLAR_REMOVED))
    assert (get_choice_texts(game), game.variables["steps"]) == (["Come down"], 110)
    assert game.choose(0, runner="ghost").place == "attic"
    assert get_review_messages(report) == [
        "The place of the runner ghost in cellar is no longer in the story."
    ]


def test_game_rewinds_and_saves_after_consecutive_migrations():
    game, edits = start_game(HOUSE, 0, 0, 0), {}
    for next_edits in (
        {"steps": "paces"},
        {"cellar\n": "vault\n"},
        {"+ [Go down": "+ [Wait] -> hall\n+ [Go down"},
    ):
        edits |= next_edits
        game, report = migrate(round_trip_snapshot(game), compile_with_edits(HOUSE, edits))
        assert not report.needs_review
        apply_choices(game, "Go up to the attic", "Come down")
    game = Game.from_snapshot(game.story, round_trip_snapshot(game))
    assert game.history("paces").to_save_data().values == [0, 10, 11, 111, 211, 311]
    game.set_marker(1)
    assert get_line_texts(apply_choices(game, "Open the barrel")) == ["Vinegar."]
    assert game.variables["paces"] == 11


def test_marked_turn_is_preserved():
    game = start_game(HOUSE, 0, 0, 0)
    game.set_marker(1)
    game, _ = migrate(round_trip_snapshot(game), compile_with_edits(HOUSE, {"Damp": "Wet"}))
    assert (game.marked_turn, game.last_turn, get_line_texts(game)) == (1, 3, ["Wet walls glisten."])


def test_host_operations_are_migrated():
    source = HOUSE + "    === function stumble()\n    ~ steps += 1000\n"
    game = start_game(source, 1)
    game.restart()
    game.variables["steps"] = 5
    game.jump("cellar")
    game.call("stumble")
    game, _ = migrate(
        round_trip_snapshot(game),
        compile_with_edits(source, {"steps": "paces", "cellar\n": "vault\n", "stumble": "trip"}),
    )
    assert (game.turn.place, game.variables["paces"]) == ("vault", 1015)


def test_externals_are_not_called_again():
    source = """
        EXTERNAL roll()
        VAR total = 0
        - (top) The dice cup rattles.
        + [Roll]
        ~ total += roll()
        -> top
    """
    rolls = [6, 4, 1]
    snapshot = round_trip_snapshot(start_game(source, 0, 0, externals={"roll": rolls.pop}))
    game, _ = migrate(snapshot, compile_with_edits(source, {"total": "sum"}), externals={"roll": rolls.pop})
    assert (game.variables["sum"], rolls) == (5, [6])
    assert apply_choices(game, 0).variables["sum"] == 11


def test_unrelated_story_is_rejected():
    unrelated_story = compile_story(
        "VAR steps = 1\n-> hall\n=== hall\nThe dragon wakes on its hoard.\n+ [Flee] -> END\n= a\n-> END"
    )
    with pytest.raises(MigrationError, match="different story"):
        migrate(round_trip_snapshot(start_game(ROAD, 0)), unrelated_story)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Hello, world!\n* [Hi] -> END", "Hello world.\n* [Hey] -> END"),
        (
            "VAR oil = 1\n-> lamp\n=== lamp\nThe wick gutters.\n* [Trim it] -> END",
            "VAR oil = 1\n-> lamp\n=== lamp\nLa mèche vacille.\n* [Moucher] -> END",
        ),
    ],
)
def test_minimal_story_and_translation_are_accepted_as_versions(old, new):
    assert migrate(round_trip_snapshot(start_game(old)), compile_story(new)).game.turn == start_game(new).turn
