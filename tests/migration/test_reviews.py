"""A save needs review only for what can affect it, each review has a rule, and every result can be played."""

import pytest
from support.migrations import get_review_messages
from support.stories import apply_choices, get_choice_texts, get_line_texts
from support.upgrades import SAVE_FORMATS, migrate_under_rules

from inkterm.migration.rules import format_rule, format_table_header

FERRY = """
    VAR coins = 3
    -> quay
    === quay
    Gulls circle the quay.
    + [Buy a bun]
      ~ coins -= 1
    + [Wait]
    - -> ramp
    === ramp
    The deckhand holds out a tin for the fare.
    + [Pay the fare] -> deck
    === deck
    The ferry pulls out into grey water.
    + [Go below] -> galley
    + [Stay at the rail] Spray soaks your coat. -> END
    === galley
    The cook is ladling soup, and you have {coins} coins.
    + [Take a bowl] It is mostly turnip. -> END
"""
TO_DECK = ["Buy a bun", "Pay the fare"]
NEW_VARIABLE = {"VAR coins = 3": "# version: 2\nVAR is_fed = false\nVAR coins = 3"}
ASSIGNED_BEHIND = {**NEW_VARIABLE, "coins -= 1": "coins -= 1\n~ is_fed = true"}
WITHOUT_RAMP = {
    **NEW_VARIABLE,
    "-> ramp": "-> deck",
    "=== ramp\nThe deckhand holds out a tin for the fare.\n+ [Pay the fare] -> deck\n": "",
}
REPEATABLE_RAMP = {"coat. -> END": "coat. -> ramp"}
each_format = pytest.mark.parametrize("save_format", SAVE_FORMATS)


@pytest.mark.parametrize(
    ("edits", "needs_review"),
    [
        ({**ASSIGNED_BEHIND, "turnip.": "turnip. {is_fed}"}, True),
        ({**ASSIGNED_BEHIND, "for the fare.": "for the fare. {is_fed}"}, False),
        ({**ASSIGNED_BEHIND, "The cook": "~ is_fed = false\nThe cook", "turnip.": "turnip. {is_fed}"}, False),
        ({**NEW_VARIABLE, "The cook": "{is_fed}\n~ is_fed = true\nThe cook"}, False),
        (
            {
                **NEW_VARIABLE,
                "+ [Wait]": "+ [Fish]\n~ is_fed = true\n+ [Wait]",
                "turnip.": "turnip. {is_fed}",
            },
            False,
        ),
        ({**REPEATABLE_RAMP, "turnip.": "turnip. {ramp}"}, True),
        ({"turnip.": "turnip. {galley} {One|Two}"}, False),
        ({"grey water.": "grey {water|fog|mist}.", "coat. -> END": "coat. -> deck"}, True),
        ({"grey water.": "grey {~water|fog}.", "coat. -> END": "coat. -> deck"}, False),
    ],
    ids=[
        "assigned behind and read ahead",
        "never read again",
        "overwritten before it is read",
        "assigned only ahead",
        "assigned only by an inserted choice",
        "counted behind",
        "counted only ahead",
        "sequence that was passed",
        "shuffle that was passed",
    ],
)
def test_save_without_a_path_needs_review_only_for_state_written_behind_and_read_ahead(edits, needs_review):
    assert migrate_under_rules(FERRY, TO_DECK, edits, save_format="inkle").report.needs_review == needs_review


@pytest.mark.parametrize(
    "edits",
    [
        {"turnip.": "turnip. {ramp}"},
        {**REPEATABLE_RAMP, "turnip.": "turnip. {ramp: Paid.} {not ramp} {ramp >= 1}"},
        {**REPEATABLE_RAMP, "for the fare.": "for the fare{ramp > 1: again}."},
        {"coat. -> END": "coat. -> go(-> ramp)\n=== go(-> target)\n-> target", "fare.": "fare. {ramp > 1}"},
    ],
    ids=["visited at most once", "tested for zero", "incremented before the test", "entered by a variable"],
)
def test_save_without_a_path_gets_the_visit_that_its_position_implies(edits):
    game, report = migrate_under_rules(FERRY, TO_DECK, edits, save_format="inkle")
    assert (game.visit_count("ramp"), get_review_messages(report)) == (1, [])


@pytest.mark.parametrize(
    "edits",
    [
        {**REPEATABLE_RAMP, "turnip.": "turnip. {ramp > 1}"},
        {**REPEATABLE_RAMP, "for the fare.": "for the fare{ramp > 2: again}."},
        {"turnip.": "turnip. {ramp: Paid.} {TURNS_SINCE(-> ramp)}"},
        {**REPEATABLE_RAMP, "turnip.": "turnip. {READ_COUNT(-> ramp)}"},
        {"+ [Wait]": "+ [Wait] -> deck", "turnip.": "turnip. {ramp: Paid.}"},
    ],
    ids=["no increment", "higher threshold", "TURNS_SINCE", "READ_COUNT", "not a dominator"],
)
def test_count_that_one_implied_visit_does_not_determine_needs_review(edits):
    assert migrate_under_rules(FERRY, TO_DECK, edits, save_format="inkle").report.needs_review


def test_save_without_a_path_continues_a_new_sequence_at_its_last_element():
    edits = {"grey water.": "grey {water|fog}.", "coat. -> END": "coat. -> deck"}
    game, report = migrate_under_rules(FERRY, TO_DECK, edits, save_format="inkle")
    apply_choices(game, "Stay at the rail")
    assert ("grey fog" in get_line_texts(game)[-1], report.needs_review) == (True, False)


@each_format
@pytest.mark.parametrize(("refusal", "needs_review"), [("", False), ("~ coins -= 2", True)])
def test_assignment_in_inserted_choices_needs_review_only_if_each_has_one(save_format, refusal, needs_review):
    edits = {
        "The deckhand": f"A fiddler plays.\n+ [Tip]\n~ coins = 0\n+ [Walk on]\n{refusal}\n- The deckhand"
    }
    game, report = migrate_under_rules(FERRY, TO_DECK, edits, save_format=save_format)
    assert (game.variables["coins"], report.needs_review) == (2, needs_review)


@pytest.mark.parametrize(("divert", "needs_review"), [("{coins > 5: -> kiosk}", False), ("-> kiosk", True)])
def test_count_of_an_inserted_knot_needs_review_only_if_no_path_bypasses_it(divert, needs_review):
    edits = {
        "- -> ramp": f"- {divert}\n-> ramp\n=== kiosk\nA kiosk sells postcards.\n-> ramp",
        "coat. -> END": "coat. -> quay",
        "turnip.": "turnip. {kiosk}",
    }
    game, report = migrate_under_rules(FERRY, TO_DECK, edits, save_format="inkle")
    assert (game.visit_count("kiosk"), report.needs_review) == (int(needs_review), needs_review)


@pytest.mark.parametrize(("value", "needs_review"), [(2, False), (9, True)])
def test_assignment_in_a_diverged_turn_needs_review_only_if_it_changes_the_value(value, needs_review):
    edits = {
        "fare] -> deck": f"fare]\n{{coins > 1: -> END}}\n~ coins = {value}\n-> deck",
        "turnip.": "turnip. {coins}",
    }
    report = migrate_under_rules(FERRY, [*TO_DECK, "Go below"], edits).report
    assert report.needs_review == needs_review


@each_format
def test_external_that_became_a_function_adds_no_assignment(save_format):
    source = FERRY.replace("~ coins -= 1", "~ pay()") + "=== function pay\n~ coins -= 1\nEXTERNAL pay()"
    game, report = migrate_under_rules(source, TO_DECK, {"EXTERNAL pay()": ""}, save_format=save_format)
    assert (game.variables["coins"], get_review_messages(report)) == (2, [])


def test_review_of_a_new_assignment_locates_that_assignment():
    game, report = migrate_under_rules(FERRY, TO_DECK, {"The deckhand": "~ coins += 5\nThe deckhand"})
    [finding] = [finding for finding in report.findings if finding.needs_review]
    assert game.story.get_source_location(finding.new_path) == finding.source
    assert (finding.old_path, finding.source.line) == (
        "ramp",
        game.story.get_source_location("deck").line - 4,
    )


def test_redirected_save_without_a_path_is_reviewed_for_the_state_behind_it():
    edits = {**WITHOUT_RAMP, **ASSIGNED_BEHIND, "turnip.": "turnip. {is_fed}"}
    rules = '[upgrade."2"]\nredirect.ramp = "deck"'
    report = migrate_under_rules(FERRY, TO_DECK[:1], edits, rules, save_format="inkle").report
    assert get_review_messages(report) == [
        "Variable is_fed is new, and the save does not show all that is assigned to it."
    ]


def test_replay_that_runs_past_removed_choices_determines_the_new_state():
    edits = {**WITHOUT_RAMP, "The ferry": "~ is_fed = true\nThe ferry", "turnip.": "turnip. {is_fed} {deck}"}
    game, report = migrate_under_rules(FERRY, TO_DECK, edits)
    assert (game.variables["is_fed"], game.visit_count("deck"), report.needs_review) == (True, 1, False)


@pytest.mark.parametrize("initializer", ['"{~fog|rain}"', "TURNS()"])
def test_new_temp_with_a_computed_initializer_needs_review(initializer):
    edits = {"The ferry": f"~ temp weather = {initializer}\nThe ferry", "your coat.": "your coat. {weather}"}
    report = migrate_under_rules(FERRY, TO_DECK, edits, save_format="inkle").report
    assert "Temp deck.weather is new, and the save does not show its value." in get_review_messages(report)


@pytest.mark.parametrize(
    ("choices", "edits", "save_format"),
    [
        (TO_DECK, {**ASSIGNED_BEHIND, "turnip.": "turnip. {is_fed}"}, "inkle"),
        (TO_DECK, {**NEW_VARIABLE, **REPEATABLE_RAMP, "turnip.": "turnip. {ramp}"}, "inkle"),
        (TO_DECK, {**NEW_VARIABLE, "Gulls": "~ coins += 5\nGulls"}, "inksave"),
        (TO_DECK, {**NEW_VARIABLE, "fare] -> deck": "fare] -> galley"}, "inksave"),
        (TO_DECK, {**NEW_VARIABLE, "fare] -> deck": "fare] {1 / (coins - 2)} -> deck"}, "inksave"),
        (
            TO_DECK,
            {"VAR coins = 3": "# version: 2\nVAR coins = false", "coins -= 1": "coins = true"},
            "inkle",
        ),
        (TO_DECK[:1], WITHOUT_RAMP, "inkle"),
        (TO_DECK[:1], {**WITHOUT_RAMP, "+ [Buy a bun]\n  ~ coins -= 1\n": ""}, "inksave"),
    ],
)
def test_each_proposal_settles_its_review(choices, edits, save_format):
    report = migrate_under_rules(FERRY, choices, edits, save_format=save_format).report
    findings = [finding for finding in report.findings if finding.needs_review]
    assert findings
    for finding in findings:
        assert finding.proposals
        for proposal in finding.proposals:
            header = format_table_header(proposal.version) if proposal.version else ""
            rules = f"{header}\n{format_rule(proposal.rule)}"
            settled_report = migrate_under_rules(FERRY, choices, edits, rules, save_format=save_format).report
            assert finding.message not in get_review_messages(settled_report), rules


def test_save_without_a_path_restarts_with_its_variables_and_counts():
    source = FERRY.replace("+ [Buy", "* [Buy").replace("-> quay", "~ coins = 9\n    -> quay")
    game, report = migrate_under_rules(source, TO_DECK[:1], WITHOUT_RAMP, save_format="inkle")
    assert (game.variables["coins"], get_choice_texts(game)) == (8, ["Wait"])
    assert get_review_messages(report) == ["The player's place in ramp is no longer in the story."]


def test_rewritten_scene_behind_the_player_offers_its_new_choices_and_is_not_called_removed():
    edits = {"+ [Pay the fare] -> deck": "* [Haggle loudly] He sighs.\n* [Hide]\n- * [Hop on] -> deck"}
    game, _ = migrate_under_rules(FERRY, [*TO_DECK, "Go below"], edits, 'choice."ramp: Pay the fare" = false')
    game.set_marker(1)
    assert (get_choice_texts(game), game.turn.warnings) == (["Haggle loudly", "Hide"], ())


@each_format
def test_player_follows_a_knot_that_is_now_one_divert(save_format):
    edits = {"The deckhand holds out a tin for the fare.\n+ [Pay the fare] -> deck": "-> deck"}
    game, report = migrate_under_rules(FERRY, TO_DECK[:1], edits, save_format=save_format)
    assert (game.turn.place, report.needs_review) == ("deck", False)


@each_format
def test_variable_that_every_option_of_an_inserted_menu_assigns_gets_a_possible_value(save_format):
    edits = {
        "VAR coins": "VAR seat = 0\nVAR coins",
        "- -> ramp": "- Choose a seat.\n+ [Bow]\n~ seat = 1\n+ [Stern]\n~ seat = 2\n- -> ramp",
        "turnip.": "turnip. {10 / seat}",
    }
    game, report = migrate_under_rules(FERRY, TO_DECK, edits, save_format=save_format)
    assert game.variables["seat"] in (1, 2)
    assert report.needs_review
    assert apply_choices(game, "Go below", "Take a bowl").turn.error is None


def test_choice_that_leads_to_a_deleted_knot_through_a_parameter_is_not_offered():
    source = FERRY.replace("+ [Pay", "+ [Check your bag] -> bag(-> ramp)\n    + [Pay")
    source += "    === bag(-> back)\n    It holds a map.\n    + [Close it] -> back"
    edits = {
        key.replace("+ [Pay", "+ [Check your bag] -> bag(-> ramp)\n+ [Pay"): text
        for key, text in reversed(WITHOUT_RAMP.items())
    }
    game, report = migrate_under_rules(source, ["Buy a bun", "Check your bag"], edits)
    assert (game.turn.number, report.turns_lost, report.needs_review) == (0, 2, True)


@each_format
def test_player_stays_in_a_tunnel_that_became_a_divert(save_format):
    source = FERRY.replace("- -> ramp", "- -> ramp -> deck").replace("fare] -> deck", "fare] ->->")
    edits = {"- -> ramp -> deck": "- -> deck", "fare] ->->": "fare] -> deck"}
    game, report = migrate_under_rules(source, TO_DECK[:1], edits, save_format=save_format)
    assert (game.turn.place, report.turns_lost) == ("ramp", 0)
    assert game.choose(0).place == "deck"


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    "roll",
    [
        "\n    {RANDOM(1, 2) == 1: -> galley | -> deck}",
        "\n    ~ coins = RANDOM(1, 999)\n    Rolled {coins}. -> deck",
    ],
)
def test_last_turn_keeps_the_roll_that_the_player_saw(roll, seed):
    source = FERRY.replace("fare] -> deck", f"fare] {roll}")
    saved_game, _ = migrate_under_rules(source, TO_DECK, {}, seed=seed)
    game, report = migrate_under_rules(
        source, TO_DECK, {"fare] ": "fare]\n~ temp ripples = RANDOM(1, 9)\n"}, seed=seed
    )
    assert (get_line_texts(game), get_choice_texts(game)) == (
        get_line_texts(saved_game),
        get_choice_texts(saved_game),
    )
    assert (dict(game.variables), report.needs_review) == (dict(saved_game.variables), False)


def test_removed_choice_is_not_matched_with_one_of_the_same_text_in_another_knot():
    source = FERRY.replace("+ [Buy a bun]", "* [Yes, please] Crumbs everywhere.")
    edits = {
        "* [Yes, please] Crumbs everywhere.\n  ~ coins -= 1\n": "",
        "+ [Take a bowl]": "* [Yes, please] She smiles. -> galley\n+ [Take a bowl]",
    }
    game, report = migrate_under_rules(source, [0, 0], edits)
    assert not report.needs_review
    assert get_choice_texts(apply_choices(game, "Go below")) == ["Yes, please", "Take a bowl"]
