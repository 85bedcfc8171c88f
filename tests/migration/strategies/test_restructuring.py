"""Migration across structural edits: added tunnels, changed threads and moved endings."""

import pytest
from support.migrations import compile_with_edits, get_review_messages, migrate_after_edits
from support.stories import apply_choices, get_choice_texts, get_line_texts, start_game

from inkterm import Snapshot, migrate

HALL = """
    VAR opened = 0
    -> hall
    == hall
    The hall is long and full of portraits.
    <- door(1)
    <- door(2)
    <- door(3)
    + [Visit the well] -> well
    + [Talk to Ann] -> talk -> hall
    + [Go home] -> home
    == door(number)
    + [Door {number}] You open door {number}.
      ~ opened = number
      -> hall
    == well
    The well is deep and smells of moss.
    * [Drop a stone] No splash ever comes. -> well
    + [Step back] -> steps
    == steps
    You climb the steps. -> hall
    == talk
    Ann looks up from her book.
    + [Say goodbye] ->->
    == home
    You leave the house for good.
    -> END
"""
WELL_TO_TUNNEL_EDITS = {
    "[Visit the well] -> well": "[Visit the well] -> well -> hall",
    "steps. -> hall": "steps. ->->",
}
UNBALANCED_TUNNEL_MESSAGE = (
    "Knot well is part of a tunnel, and the save does not show where that should return to."
)


@pytest.mark.parametrize("strategy", ["carry", "replay"])
@pytest.mark.parametrize("edits", [{"<- door(1)": ""}, {"<- door(1)": "<- door(0)\n<- door(1)"}])
def test_thread_choice_is_matched_by_arguments(strategy, edits):
    game, report = migrate_after_edits(HALL, ["Door 2"], edits, strategy=strategy)
    assert (get_line_texts(game)[0], game.variables["opened"], report.needs_review) == (
        "You open door 2.",
        2,
        False,
    )


def test_thread_with_edited_argument_is_matched_by_order():
    game, _ = migrate_after_edits(HALL, ["Door 2"], {"door(2)": "door(20)"}, strategy="replay")
    assert game.variables["opened"] == 20


def test_replay_does_not_match_removed_thread_to_another():
    game, report = migrate_after_edits(HALL, ["Door 2"], {"<- door(2)": ""}, strategy="replay")
    assert (game.variables["opened"], report.turns_lost) == (0, 1)


def test_knot_converted_to_tunnel_returns_to_replayed_call():
    game, report = migrate_after_edits(HALL, ["Visit the well", "Drop a stone"], WELL_TO_TUNNEL_EDITS)
    assert not report.needs_review
    assert "Go home" in get_choice_texts(apply_choices(game, "Step back"))


def test_knot_converted_to_tunnel_returns_to_its_only_call_without_a_replayed_call():
    edits = {**WELL_TO_TUNNEL_EDITS, "+ [Visit the well]": "+ [Explore] You wander.\n++ [Left]"}
    game, _ = migrate_after_edits(HALL, ["Visit the well", "Drop a stone"], edits)
    assert "Go home" in get_choice_texts(apply_choices(game, "Step back"))


@pytest.mark.parametrize(
    ("choices", "expected_messages"),
    [(["Visit the well"], [UNBALANCED_TUNNEL_MESSAGE]), (["Talk to Ann"], []), ([], [])],
)
def test_knot_converted_to_tunnel_with_two_calls_needs_review_for_inkle_save_inside_it(
    choices, expected_messages
):
    edits = {**WELL_TO_TUNNEL_EDITS, "+ [Go home]": "+ [Fetch water] -> well -> hall\n+ [Go home]"}
    game = start_game(HALL, *choices)
    snapshot = Snapshot.from_inkle_json(game.snapshot().to_inkle_json(), game.story)
    game, report = migrate(snapshot, compile_with_edits(HALL, edits))
    assert get_review_messages(report) == expected_messages
    assert game.choose(len(game.turn.choices) - 1).error is None


def test_report_names_removed_call_of_active_tunnel():
    _, report = migrate_after_edits(HALL, ["Talk to Ann"], {"-> talk -> hall": "She is out. -> hall"})
    messages = [finding.message for finding in report.findings]
    assert 'Tunnel "-> talk ->" in hall is no longer in the story.' in messages


def test_ending_moved_to_another_knot_loses_no_turns():
    edits = {
        "== home\nYou leave the house for good.\n-> END": "",
        "-> home": "You leave the house for good.\n-> END",
    }
    game, report = migrate_after_edits(HALL, ["Go home"], edits)
    assert (get_line_texts(game), get_choice_texts(game), report.needs_review) == (
        ["You leave the house for good."],
        [],
        False,
    )


def test_removed_ending_loses_one_turn():
    edits = {"== home\nYou leave the house for good.\n-> END": "", "-> home": "-> END"}
    assert migrate_after_edits(HALL, ["Go home"], edits).report.turns_lost == 1


def test_endings_are_not_matched_by_last_line_alone():
    source = HALL.replace("-> END", "The End.\n    -> END")
    edits = {
        "== home\nYou leave the house for good.\nThe End.\n-> END": "",
        "-> home": "Wolves.\nThe End.\n-> END",
    }
    assert migrate_after_edits(source, ["Go home"], edits).report.turns_lost == 1
