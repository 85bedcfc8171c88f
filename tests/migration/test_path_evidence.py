"""What a saved path shows about added state, also where the new story no longer has that path."""

import pytest
from support.migrations import get_review_messages
from support.stories import apply_choices, get_line_texts
from support.upgrades import migrate_under_rules

DUEL = """
    VAR day = 0
    -> yard
    === yard
    The fencing master salutes.
    + [Lunge] -> referee
    === referee
    + [Call it a hit] -> hit
    + [Call it a miss] -> miss
    === hit
    Your point finds his sleeve.
    -> bench
    === miss
    He steps aside, smiling.
    -> bench
    === bench
    You sit down to rest.
    + [Go home] -> home
    === home
    The house is dark.
    + [Sleep]
      ~ day = 1
      Morning comes.
      ++ [Get up] It is day {day}. -> END
"""
ROLLED = {
    "VAR day = 0": "VAR mood = 0\nVAR day = 0",
    "hit] -> hit": "hit]",
    "miss] -> miss": "miss]\n- {day == 1: -> hit}\n{day == 2: -> miss}\n-> END",
    "sleeve.": "sleeve.\n~ mood = 1",
    "smiling.": "smiling.\n~ mood = -1",
    "is dark.": "is dark. {mood}",
}


@pytest.mark.parametrize(("call", "expected_mood"), [("Call it a hit", 1), ("Call it a miss", -1)])
def test_saved_text_shows_which_branch_assigned_a_new_variable(call, expected_mood):
    game, report = migrate_under_rules(DUEL, ["Lunge", call], ROLLED)
    assert (game.variables["mood"], report.needs_review) == (expected_mood, False)


@pytest.mark.parametrize(("options", "needs_review"), [(["Bow"], False), (["Bow", "Nod"], True)])
def test_new_variable_that_inserted_choices_assign_is_a_guess_only_among_several(options, needs_review):
    choices = "".join(f"+ [{text}]\n~ mood = {number}\n" for number, text in enumerate(options, 1))
    edits = {
        "VAR day = 0": "VAR mood = 0\nVAR day = 0",
        "You sit": f"{choices}- You sit",
        "{day}": "{day} {mood}",
    }
    game, report = migrate_under_rules(DUEL, ["Lunge", 0, "Go home"], edits)
    assert (game.variables["mood"], report.needs_review) == (1, needs_review)


@pytest.mark.parametrize(("choices", "needs_review"), [(["Go home"], True), (["Go home", "Sleep"], False)])
def test_later_assignment_ends_the_review_of_an_added_one_even_with_an_update(choices, needs_review):
    source = DUEL.replace("~ day = 1", "{day}\n~ day = 1\n~ day++")
    _, report = migrate_under_rules(source, ["Lunge", 0, *choices], {"sleeve.": "sleeve.\n~ day = 5"})
    assert report.needs_review == needs_review


def test_error_that_only_a_migrated_game_can_meet_is_reviewed_and_leaves_the_game_unchanged():
    edits = {
        "+ [Lunge] -> referee": "+ [Lunge]\n~ day = 0\n{day: -> referee}\n-> END",
        "is dark.": "is dark. {1 / day}",
    }
    game, report = migrate_under_rules(DUEL, ["Lunge", 0], edits)
    [message] = get_review_messages(report)
    assert message.startswith("The game can meet an error that no sampled new game does.")
    assert (game.last_turn, get_line_texts(game)[-1]) == (2, "You sit down to rest.")


def test_error_that_the_saved_game_could_meet_before_needs_no_review():
    source = DUEL.replace("is dark.", "is dark. {1 / day}")
    edits = {"+ [Lunge] -> referee": "+ [Lunge]\n{day: -> referee}\n-> END"}
    assert not migrate_under_rules(source, ["Lunge", 0], edits).report.needs_review


def test_inferred_tunnel_call_has_arguments_that_the_story_passes():
    edits = {
        "+ [Lunge] -> referee": "+ [Lunge] -> END\n+ [Spar] -> bout(-> bench)",
        "=== referee": "=== bout(-> next)\n-> referee ->\n-> next\n=== referee",
        "sleeve.\n-> bench": "sleeve.\n->->",
        "smiling.\n-> bench": "smiling.\n->->",
    }
    game, _ = migrate_under_rules(DUEL, ["Lunge"], edits)
    apply_choices(game, "Call it a hit")
    assert (game.turn.error, get_line_texts(game)[-1]) == (None, "You sit down to rest.")


@pytest.mark.parametrize(("save_format", "needs_review"), [("inksave", False), ("inkle", True)])
def test_doubtful_choice_match_is_confirmed_by_a_replay_that_prints_the_same(save_format, needs_review):
    source = """
        - (camp)
        * [Use pot] You hang the iron pot over the fire.
          ** [Add mushrooms] They sizzle nicely in there.
          ** [Leave it] Nobody eats tonight, it seems.
        + [Rest]
        - -> camp
        === function item(x)
        ~ return x
    """
    edits = {
        "[Use pot]": '[{item("cooking")}]',
        "[Add mushrooms] They sizzle nicely in there": "[Stir] Steam",
    }
    _, report = migrate_under_rules(source, ["Use pot", "Leave it"], edits, save_format=save_format)
    assert report.needs_review == needs_review


def test_added_write_between_a_choice_and_its_tunnel_return_needs_review():
    source = """
        VAR gold = 0
        -> road
        === road
        ~ gold++
        -> toll ->
        The road goes on.
        + [Walk] The town is near.
          ++ [Count] You have {gold} coins. -> END
        === toll
        A guard stops you.
        + [Pay] He waves you through.
        - ->->
    """
    game, report = migrate_under_rules(source, ["Pay", "Walk"], {"through.": "through.\n~ gold = 0"})
    assert (game.variables["gold"], report.needs_review) == (1, True)


def test_added_write_that_equals_a_later_one_in_its_knot_needs_review():
    source = """
        VAR gold = 0
        -> road
        === road
        The road is long.
        + [Rest] You sit. -> camp
        + [Work]
        - ~ gold++
        -> camp
        === camp
        + [Sleep] Morning comes.
          ++ [Count] You have {gold} coins. -> END
    """
    game, report = migrate_under_rules(source, ["Rest", "Sleep"], {"is long.": "is long.\n~ gold++"})
    assert (game.variables["gold"], report.needs_review) == (0, True)


@pytest.mark.parametrize("gate", ["{day > 0: -> referee}\n-> END", "-> END"])
def test_knot_that_the_replay_missed_is_run_from_its_top_for_its_added_state(gate):
    edits = {
        "VAR day = 0": "VAR mood = 0\nVAR day = 0",
        "[Lunge] -> referee": f"[Lunge]\n{gate}",
        "=== referee": "=== referee\n{day == 0:\n~ mood += 4\n}",
        "is dark.": "is dark. {mood}",
    }
    game, report = migrate_under_rules(DUEL, ["Lunge", 0], edits)
    assert (game.variables["mood"], report.needs_review) == (4, False)


def test_knot_that_became_a_function_adds_no_assignment():
    source = DUEL.replace("-> hit\n", "-> score -> hit\n", 1) + "    === score\n    ~ day += 2\n    ->->"
    edits = {"-> score -> hit": "{score()} -> hit", "=== score": "=== function score()", "->->": ""}
    edits["is dark."] = "is dark. {day}"
    assert not migrate_under_rules(source, ["Lunge", 0], edits, save_format="inkle").report.needs_review


@pytest.mark.parametrize(("first_choice", "needs_review"), [("Wait", True), ("Wander", False)])
def test_dead_end_needs_review_only_if_an_unused_choice_leads_there(first_choice, needs_review):
    source = """
        -> dream
        === dream
        A door stands in the field.
        * (wander) [Wander] -> dream
        * [Wait] -> dream
        + [Wake] -> END
        === wood
        Birches close in on all sides.
        -> END
        === morning
        + [Rise] -> END
    """
    edits = {
        "-> dream\n=== dream": "-> morning\n=== dream",
        "[Wander] -> dream": "[Wander]\n{wander > 1: -> wood}\n-> dream",
        "sides.\n-> END": "sides.\n* [Listen] Nothing.",
    }
    messages = get_review_messages(migrate_under_rules(source, [first_choice], edits).report)
    assert any("wood can run out of content" in message for message in messages) == needs_review
