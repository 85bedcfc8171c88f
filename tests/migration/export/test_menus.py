"""The choices that the exported plan regenerates."""

import json

import pytest
from support.migrations import compile_with_edits
from support.shop import AFTER_CHOOSING, AT_CHOICES, SHOP, load_after_edits
from support.stories import apply_choices, compile_story, get_choice_texts, start_game

from inkterm import Snapshot, align, migrate
from inkterm.migration.export import PlanLoader

NEW_CAT_CHOICE = {"* [Pet": "* [Feed the cat] -> shop\n* [Pet"}


def test_changed_menu_is_regenerated_without_other_effects():
    edits = {"* [Shout]": "* {gold < 20} [Count {gold} gold] -> shop\n* [Shout]", "[Leave]": "[Leave now]"}
    game, reviews = load_after_edits(["Buy a lamp"], AT_CHOICES, edits)
    assert (get_choice_texts(game), reviews) == (["Pet the cat", "Count 15 gold", "Shout", "Leave now"], [])


@pytest.mark.parametrize(
    ("choice", "expected_texts"),
    [
        ("Shout", ["Feed the cat", "Pet the cat", "Buy a lamp", "Leave"]),
        ("Pet the cat", ["Feed the cat", "Buy a lamp", "Shout", "Leave"]),
    ],
)
def test_new_choice_in_a_thread_is_offered(choice, expected_texts):
    game, reviews = load_after_edits([choice], AT_CHOICES, NEW_CAT_CHOICE)
    assert (get_choice_texts(game), reviews) == (expected_texts, [])
    apply_choices(game, "Feed the cat")
    assert get_choice_texts(game) == expected_texts[1:]


@pytest.mark.parametrize("statement", ["{gold > 50: -> DONE}", "~ temp age = 3"])
def test_new_choice_in_an_empty_thread_needs_review_if_its_group_cannot_be_rerun(statement):
    source = SHOP.replace("== cat\n", f"== cat\n    {statement}\n")
    game, reviews = load_after_edits(["Pet the cat"], AT_CHOICES, NEW_CAT_CHOICE, source=source)
    assert "Feed the cat" not in get_choice_texts(game)
    assert "may be missing" in reviews[0]


CELLAR = """
    -> cellar
    == cellar
    ~ temp depth = 3
    The cellar is dark.
    <- barrels(-> cellar)
    <- rat
    * [Light a candle] -> cellar
    == barrels(-> back)
    + [Tap a barrel] -> back
    == rat
    * [Chase the rat] -> cellar
"""
NEW_CELLAR_CHOICE = {"* [Light": "* [Dig {depth} feet] -> cellar\n* [Light"}


@pytest.mark.parametrize(
    ("choices", "expected_texts"),
    [
        (["Light a candle"], ["Tap a barrel", "Chase the rat", "Dig 3 feet"]),
        (["Light a candle", "Chase the rat"], ["Tap a barrel", "Dig 3 feet"]),
        (["Chase the rat"], ["Tap a barrel", "Dig 3 feet", "Light a candle"]),
    ],
)
@pytest.mark.parametrize("point", [AT_CHOICES, AFTER_CHOOSING])
def test_new_choice_is_offered_after_the_threads_of_its_group(choices, expected_texts, point):
    game, reviews = load_after_edits(choices, point, NEW_CELLAR_CHOICE, source=CELLAR)
    assert (get_choice_texts(game), reviews) == (expected_texts, [])
    apply_choices(game, "Dig 3 feet")
    assert "Dig 3 feet" not in get_choice_texts(game)


@pytest.mark.parametrize(
    ("old_text", "new_text"),
    [
        ("-> back\n", "-> rat\n"),
        ("<- rat\n", "<- rat\n    {depth > 5: -> DONE}\n"),
        ("== rat\n", "== rat\n    ~ temp depth = 9\n"),
        ("== rat\n", "== rat\n    - (again)\n"),
    ],
    ids=["second entry", "conditional exit", "shadowed temp", "label"],
)
def test_new_choice_needs_review_if_a_thread_does_not_imply_its_group(old_text, new_text):
    source = CELLAR.replace(old_text, new_text)
    game, reviews = load_after_edits(["Light a candle"], AT_CHOICES, NEW_CELLAR_CHOICE, source=source)
    assert get_choice_texts(game) == ["Tap a barrel", "Chase the rat"]
    assert "may be missing" in reviews[0]


def test_blank_choice_stays_on_offer():
    game = start_game("The page of the diary is empty.\n* [ ]\n  You turn it.")
    loader = PlanLoader(
        [align(game.story, compile_story("The page of the diary is empty.\n* [ ]\n  You tear it."))]
    )
    state = json.loads(loader.migrate_state(game.snapshot().to_inkle_json()).state_json)
    assert [choice["text"] for choice in state["flows"]["DEFAULT_FLOW"]["currentChoices"]] == [""]


def test_choice_that_cannot_be_evaluated_keeps_its_old_text_and_needs_review():
    source = "EXTERNAL roll()\nThe dice lie on the table.\n* {roll()} [Throw the dice]\n* [Leave the table]"
    game = start_game(source, externals={"roll": lambda: 1})
    snapshot = Snapshot.from_inkle_json(game.snapshot().to_inkle_json(), game.story)
    game, report = migrate(snapshot, compile_with_edits(source, {"Throw the": "Throw both"}))
    assert (get_choice_texts(game), report.needs_review) == (["Throw the dice", "Leave the table"], True)
