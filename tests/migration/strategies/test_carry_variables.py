"""The `carry` strategy with edits to globals, their types and lists."""

import pytest
from support.migrations import get_review_messages, migrate_after_edits
from support.stories import apply_choices, get_choice_texts, get_line_texts

from inkterm import DivertTarget
from inkterm.values.types import format_literal

STALL = """
    VAR coins = 0
    VAR door_1 = false
    VAR door_2 = false
    -> stall
    === stall
    The stallholder waits.
    * [Sell the hat]
      ~ coins += 7
    * [Knock at the red door]
      ~ door_1 = true
    * [Ring at the blue door]
      ~ door_2 = true
    + {coins >= 5} [Buy the kite] -> END
    + {door_1} [Enter] -> END
    + [Browse]
    - -> stall
"""
STALL_CHOICES = ["Sell the hat", "Knock at the red door", "Browse"]

GARDEN = """
    LIST Herbs = Basil, Tyme, Sage
    VAR basket = ()
    VAR all = ()
    ~ all = LIST_ALL(Herbs)
    - (plot) Bees work the beds.
    * [Cut two bunches]
      ~ basket += (Tyme, Sage)
    + {basket ? Tyme} [Make stock] -> END
    + [Weed]
    - -> plot
"""


def test_renamed_variable_is_matched_by_uses():
    game, report = migrate_after_edits(STALL, STALL_CHOICES, {"coins": "purse"})
    assert game.variables["purse"] == 7
    assert "Buy the kite" in get_choice_texts(game)
    (finding,) = [finding for finding in report.findings if finding.outcome == "renamed"]
    assert (finding.old, finding.new, finding.evidence[0]) == ("coins", "purse", "same uses")
    assert not report.needs_review


def test_swapped_variable_names_are_matched_by_uses():
    game, report = migrate_after_edits(
        STALL, STALL_CHOICES, {"door_1": "door_x", "door_2": "door_1", "door_x": "door_2"}
    )
    assert (game.variables["door_1"], game.variables["door_2"]) == (False, True)
    assert "Enter" in get_choice_texts(game)
    assert not report.needs_review


def test_removed_variable_does_not_match_unrelated_added_variable():
    edits = {
        "VAR coins": "VAR slats",
        "  ~ coins += 7\n": "",
        "{coins >= 5} ": "",
        "The stallholder waits.": "The stallholder waits by {slats} ropes.",
    }
    game, report = migrate_after_edits(STALL, STALL_CHOICES, edits)
    assert game.variables["slats"] == 0
    assert not report.needs_review
    assert [finding.outcome for finding in report.findings if finding.kind == "variable"] == [
        "lost",
        "defaulted",
        "kept",
        "kept",
    ]


def test_added_variable_gets_replayed_assignments():
    game, _ = migrate_after_edits(
        STALL,
        STALL_CHOICES,
        {"VAR coins": "VAR waits = 10\nVAR coins", "- -> stall": "- ~ waits++\n-> stall"},
    )
    assert game.history("waits").to_save_data().values == [10, 11, 12, 13]


@pytest.mark.parametrize("edits", [{"+= 7": "+= 2"}, {"coins = 0": "coins = 50"}])
def test_saved_value_overrides_changed_assignment_and_initial_value(edits):
    assert migrate_after_edits(STALL, STALL_CHOICES, edits).game.variables["coins"] == 7


@pytest.mark.parametrize(
    ("old_initial", "old_assignment", "new_initial", "new_assignment", "expected"),
    [
        ("false", "true", "0", "3", "3"),
        ("0", "1", "false", "true", "true"),
        ("0", "4", "0.0", "9.5", "4.0"),
        ("0.0", "2.0", "0", "9", "2"),
        ("0", "4", '""', '"many"', '"4"'),
        ('""', '"Sage"', "()", "Basil", "(Sage)"),
        ("()", "Sage", '""', '"none"', '"Sage"'),
    ],
)
def test_retyped_variable_converts_saved_value(
    old_initial, old_assignment, new_initial, new_assignment, expected
):
    source = (
        f"LIST Herbs = Basil, Sage\nVAR x = {old_initial}\n"
        f"* [Begin the day]\n~ x = {old_assignment}\n- * [Rest] -> END"
    )
    game, report = migrate_after_edits(
        source,
        [0, 0],
        {
            f"VAR x = {old_initial}": f"VAR x = {new_initial}",
            f"~ x = {old_assignment}": f"~ x = {new_assignment}",
        },
    )
    assert format_literal(game.variables["x"]) == expected
    assert not report.needs_review


def test_lossy_conversion_uses_replayed_value_and_needs_review():
    game, report = migrate_after_edits(
        STALL, STALL_CHOICES, {"coins = 0": "coins = false", "+= 7": "= true", " >= 5": ""}
    )
    assert game.variables["coins"] is True
    assert "was an integer and is now a boolean" in get_review_messages(report)[0]


def test_globally_replaced_string_is_corrected_in_save():
    source = """
        VAR friend = ""
        * [Meet the miller]
        ~ friend = "Jhon"
        - * [Walk on]
        - * {friend == "Jhon"} [Wave] -> END
    """
    game, _ = migrate_after_edits(source, [0, 0], {"Jhon": "John"})
    assert (game.variables["friend"], get_choice_texts(game)) == ("John", ["Wave"])


def test_string_replaced_in_one_assignment_retains_saved_value():
    source = 'VAR rank = ""\n* [Kneel before the queen]\n~ rank = "squire"\n- * [Rise]\n- * [Leave] -> END'
    assert migrate_after_edits(source, [0, 0], {"squire": "knight"}).game.variables["rank"] == "squire"


def test_divert_target_maps_to_renamed_knot():
    source = """
        VAR home = -> inn
        * [Buy the mill]
        ~ home = -> mill
        - * [Finish the day]
        - * [Go home] -> home
        === inn
        The landlord nods. -> END
        === mill
        The wheel turns all night. -> END
    """
    game, _ = migrate_after_edits(source, [0, 0], {"> mill": "> works", "== mill": "== works"})
    assert game.variables["home"] == DivertTarget("works")
    assert get_line_texts(apply_choices(game, 0)) == ["The wheel turns all night."]

    game, report = migrate_after_edits(
        source, [0, 0], {"~ home = -> mill\n": "", "=== mill\nThe wheel turns all night. -> END": ""}
    )
    assert game.variables["home"] == DivertTarget("inn")
    assert get_review_messages(report) == ["Variable home led to a place that is no longer in the story."]


@pytest.mark.parametrize(
    ("edits", "expected_items", "expected_all_items"),
    [
        ({"Tyme": "Thyme"}, ["Herbs.Thyme=2", "Herbs.Sage=3"], "Basil, Thyme, Sage"),
        ({"Tyme": "Oregano"}, ["Herbs.Oregano=2", "Herbs.Sage=3"], "Basil, Oregano, Sage"),
        ({"Herbs": "Greens"}, ["Greens.Tyme=2", "Greens.Sage=3"], "Basil, Tyme, Sage"),
        ({"= Basil": "= Dill, Basil"}, ["Herbs.Tyme=3", "Herbs.Sage=4"], "Dill, Basil, Tyme, Sage"),
        (
            {"Basil, Tyme, Sage": "Sage, Basil, Tyme = 9"},
            ["Herbs.Sage=1", "Herbs.Tyme=9"],
            "Sage, Basil, Tyme",
        ),
        ({", Sage": ""}, ["Herbs.Tyme=2"], "Basil, Tyme"),
    ],
)
def test_list_values_map_origins_items_and_numbers(edits, expected_items, expected_all_items):
    game, report = migrate_after_edits(GARDEN, [0, "Weed"], edits)
    assert [f"{item.origin}.{item.name}={item.value}" for item in game.variables["basket"]] == expected_items
    assert str(game.variables["all"]) == expected_all_items
    assert "Make stock" in get_choice_texts(game)
    assert not report.needs_review


def test_empty_list_maps_renamed_origin():
    source = GARDEN.replace("+ [Weed]", "+ [Weed]\n      ~ basket = ()\n    + [Look] {LIST_INVERT(basket)}")
    game, _ = migrate_after_edits(source, [0, "Weed", "Look"], {"Herbs": "Greens"})
    assert get_line_texts(game)[0] == "Basil, Tyme, Sage"
