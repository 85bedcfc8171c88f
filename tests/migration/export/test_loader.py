"""What a player gets from the exported plan. tests/loaders holds the game loaders to the same results."""

import json
from textwrap import dedent

import msgspec
import pytest
from support.loaders import SCENARIOS, create_fixture, remove_stamp
from support.migrations import compile_with_edits
from support.shop import AFTER_CHOOSING, AT_CHOICES, BETWEEN_LINES, SHOP, load_after_edits
from support.stories import apply_choices, compile_story, get_choice_texts, get_line_texts, start_game

from inkterm import Game, SaveError, Snapshot, Story, align, migrate
from inkterm.migration import parse_rules
from inkterm.migration.export import PlanLoader
from inkterm.migration.export.schema import Upgrade
from inkterm.migration.export.state import create_flow, create_frame
from inkterm.saves.inkle.save_points import SavePoint, create_saves
from inkterm.saves.inkle.stamp import compute_stamp


@pytest.mark.parametrize(
    ("edits", "expected_lines"),
    [
        ({"The chandler": "A bell rings.\n  The chandler"}, ["He does not smile."]),
        ({"~ gold -= 5": "He ties it.\n  ~ gold -= 5"}, ["He ties it.", "He does not smile."]),
        ({"wraps it in paper": "boxes it up"}, ["He does not smile."]),
        ({"The chandler wraps it in paper.": ""}, ["He does not smile."]),
        (
            {"The chandler": "- - (sale) The chandler"},
            ["He does not smile."],
        ),
    ],
)
def test_save_between_lines_continues_after_its_line(edits, expected_lines):
    game, reviews = load_after_edits(["Buy a lamp"], BETWEEN_LINES, edits)
    assert (get_line_texts(game)[:-2], game.variables["gold"], reviews) == (expected_lines, 15, [])


def test_assignment_moved_across_the_saved_line_needs_review():
    edits = {"  ~ gold -= 5\n": "", "The chandler": "~ gold -= 5\n  The chandler", "He does not smile.": ""}
    _, reviews = load_after_edits(["Buy a lamp"], BETWEEN_LINES, edits)
    assert reviews == [
        'An assignment to gold has moved across the saved line in choice "Buy a lamp" in shop.'
    ]


@pytest.mark.parametrize("point", SavePoint)
def test_derived_counter_counts_the_current_turn_once(point):
    edits = {
        "VAR mood": "VAR lamps = 0\nVAR mood",
        "He does": "~ lamps++\n  He does",
        "gold.": "gold, {lamps}.",
    }
    game, _ = load_after_edits(["Buy a lamp"], point, edits)
    assert game.variables["lamps"] == 1


@pytest.mark.parametrize("point", SavePoint)
def test_newly_counted_knot_is_counted_from_the_choice_that_leads_to_it(point):
    game, _ = load_after_edits(["Buy a lamp"], point, {"Rain falls": "Receipts: {receipt}. Rain falls"})
    assert get_line_texts(apply_choices(game, "Leave")) == ["Receipts: 1. Rain falls on the cobbles."]


def test_removed_scene_needs_review_until_it_is_redirected():
    source = dedent(SHOP)
    edits = {
        source[source.index("== street") :]: "",
        "-> street": "-> END",
        "VAR gold": "# version: 2\nVAR gold",
    }
    game, reviews = load_after_edits(["Buy a lamp", "Leave"], AT_CHOICES, edits)
    assert (game.variables["gold"], reviews[0]) == (
        15,
        "The player's place in street is no longer in the story.",
    )
    rules = '[upgrade."2"]\nredirect.street = "shop"'
    game, reviews = load_after_edits(["Buy a lamp", "Leave"], AT_CHOICES, edits, rules)
    assert (get_choice_texts(game), reviews) == (["Pet the cat", "Shout", "Leave"], [])


def test_retyped_variable_is_converted():
    edits = {'VAR mood = "calm"': "LIST Moods = calm, angry\nVAR mood = calm", '"angry"': "angry"}
    game, reviews = load_after_edits(["Shout"], AT_CHOICES, edits)
    assert ([item.name for item in game.variables["mood"]], reviews) == (["angry"], [])


def test_omitted_global_keeps_its_old_initial_value():
    game, _ = load_after_edits(["Shout"], AT_CHOICES, {"gold = 20": "gold = 50"})
    assert game.variables["gold"] == 20


def test_rule_is_not_applied_to_a_migrated_save():
    game, story = start_game(SHOP, "Shout"), compile_with_edits(SHOP, {"VAR gold": "# version: 2\nVAR gold"})
    loader = PlanLoader([align(game.story, story, parse_rules('[upgrade."2"]\nset.gold = "gold * 10"'))])
    state_json = loader.migrate_state(remove_stamp(game.snapshot().to_inkle_json())).state_json
    assert json.loads(loader.migrate_state(state_json).state_json)["variablesState"]["gold"] == 200


def test_save_that_fits_several_versions_needs_review_unless_it_is_stamped():
    old_stories = [compile_with_edits(SHOP, {"gold = 20": "gold = 10"}), compile_story(SHOP)]
    story = compile_with_edits(SHOP, {"Rain": "Snow"})
    loader = PlanLoader([align(old_story, story) for old_story in old_stories])
    save = Game(old_stories[0]).snapshot().to_inkle_json()
    result = loader.migrate_state(save)
    assert (json.loads(result.state_json)["variablesState"], result.needs_review) == ({"gold": 10}, False)
    assert "fits several old versions" in loader.migrate_state(remove_stamp(save)).findings[0].message
    with pytest.raises(SaveError, match="does not match the old story"):
        loader.migrate_state(remove_stamp(save).replace("Shout", "Sing"))


def test_migrate_runs_the_rest_of_the_turn_with_the_new_logic_and_calls_the_host_once():
    source, calls = (
        "EXTERNAL roll()\nVAR score = 0\n* [Throw the dice]\n~ score = roll()\n- * [Accept it]",
        [],
    )
    externals = {"roll": lambda: calls.append(4) or 4}
    game = start_game(source, 0, externals={"roll": lambda: 1})
    snapshot = Snapshot.from_inkle_json(create_saves(game.snapshot())[AFTER_CHOOSING], game.story, externals)
    new_game, _ = migrate(
        snapshot, compile_with_edits(source, {"= roll()": "= roll() * 10"}), externals=externals
    )
    assert (new_game.variables["score"], calls) == (40, [4])


def test_shared_scenarios_reach_every_table_and_error():
    fixtures = [*map(create_fixture, SCENARIOS)]
    table_names = {field.encode_name for field in msgspec.structs.fields(Upgrade)}
    assert {name for fixture in fixtures for name in fixture["tableNames"]} == {*table_names, "paths"}
    errors = {case["expected"].get("error") for fixture in fixtures for case in fixture["cases"]}
    assert errors == {None, "damaged-save", "unknown-version", "rule-failed"}


@pytest.mark.parametrize("edits", [{"oak, ash": "ash, oak"}, {"= (oak)": "= (ash)"}])
def test_versions_that_differ_only_in_a_list_have_different_stamps(edits):
    source = "LIST Trees = oak, ash\nVAR felled = (oak)\n* [Rest]"
    assert compute_stamp(compile_story(source)) != compute_stamp(compile_with_edits(source, edits))


def test_plans_have_no_null_member_which_the_json_parser_of_inkles_runtime_rejects():
    for name in SCENARIOS:
        assert '": null' not in json.dumps(create_fixture(name)["plan"])


BAG = """
    -> hall
    == hall
    The hall is draughty.
    + [Climb the stairs] -> attic
    + [Wait] -> hall
    == attic
    ~ temp moths = 2
    + [Check your bag] -> bag(-> attic)
    + [Open the trunk] -> trunk(moths) -> attic
    == bag(-> back)
    + [Close the bag] -> back
    == trunk(ref count)
    + [Shake the coat]
      ~ count++
      Moths: {count}.
      ->->
"""
WITHOUT_ATTIC = {
    dedent(BAG)[dedent(BAG).index("== attic") : dedent(BAG).index("== bag")]: "",
    "+ [Climb the stairs] -> attic": "+ [Bag] -> bag(-> hall)\n+ [Trunk] -> lid -> hall",
    "== trunk": "== lid\n~ temp spiders = 0\n-> trunk(spiders)\n== trunk",
}


def test_removed_divert_target_leads_to_the_first_choices_and_needs_review():
    game, reviews = load_after_edits(
        ["Climb the stairs", "Check your bag"], AT_CHOICES, WITHOUT_ATTIC, source=BAG
    )
    assert reviews == ["A variable leads to knot attic, which is no longer in the story."]
    assert get_choice_texts(apply_choices(game, "Close the bag")) == ["Bag", "Trunk", "Wait"]


def test_tunnel_whose_caller_was_removed_keeps_its_argument_and_returns_to_a_new_caller():
    game, reviews = load_after_edits(
        ["Climb the stairs", "Open the trunk"], AT_CHOICES, WITHOUT_ATTIC, source=BAG
    )
    assert reviews == ["A save at a removed line or call in knot attic continues nearby."]
    assert get_line_texts(apply_choices(game, "Shake the coat")) == ["Moths: 3.", "The hall is draughty."]


def test_redirect_of_a_removed_caller_applies_inside_its_tunnel():
    edits, rules = (
        WITHOUT_ATTIC | {"-> hall\n== hall": "# version: 2\n-> hall\n== hall"},
        '[upgrade."2"]\nredirect.attic = "hall"',
    )
    game, reviews = load_after_edits(["Climb the stairs", "Open the trunk"], AT_CHOICES, edits, rules, BAG)
    assert (game.turn.place, reviews) == ("hall", [])


def test_removed_call_returns_to_the_line_before_it():
    source = "Hens scratch about.\n-> well ->\nYou walk on.\n+ [Rest] -> END\n== well\n+ [Drink] ->->"
    game, reviews = load_after_edits([], AT_CHOICES, {"-> well ->\nYou": "You"}, source=source)
    assert (get_line_texts(apply_choices(game, "Drink"))[-1], len(reviews)) == ("You walk on.", 1)


def test_integer_becomes_a_float_with_its_variable():
    game, reviews = load_after_edits(["Buy a lamp"], AT_CHOICES, {"gold = 20": "gold = 20.5"})
    assert (repr(game.variables["gold"]), reviews) == ("15.0", [])


def test_damaged_saves_are_rejected_or_play_on():
    fixture = create_fixture("lines inserted", is_damaged=True)
    story, results = Story.from_json(fixture["story"]), [case["expected"] for case in fixture["cases"]]
    assert {result.get("error") for result in results} == {
        None,
        "damaged-save",
        "newer-version",
        "unknown-version",
    }
    for state in (result["state"] for result in results if "state" in result):
        game = Game.from_snapshot(story, Snapshot.from_inkle_json(json.dumps(state), story))
        assert game.turn.error is None


@pytest.mark.parametrize("point", SavePoint)
@pytest.mark.parametrize("choices", [["Visit the well"], ["Visit the well", "Drop a stone"]])
def test_knot_that_became_a_tunnel_returns_to_its_new_call(choices, point):
    source = """
        -> yard
        == yard
        + [Visit the well] -> path
        == path
        The path is steep.
        Nettles line it.
        -> well
        == well
        The well is deep.
        + [Drop a stone]
          It falls.
          Splash.
          -> well
        + [Leave] -> yard
    """
    edits = {"well] -> path": "well] -> path -> yard", "[Leave] -> yard": "[Leave] ->->"}
    game, reviews = load_after_edits(choices, point, edits, source=source)
    assert (get_choice_texts(apply_choices(game, "Leave")), reviews) == (["Visit the well"], [])


def test_newly_counted_choice_that_is_only_on_offer_has_no_visit():
    source = "-> desk\n== desk\nThe clerk looks up.\n+ [Ask] -> desk\n+ [Leave] Goodbye. -> END"
    game, _ = load_after_edits(
        [], AT_CHOICES, {"+ [Ask": "+ (ask) [Ask", "Goodbye.": "Asked {ask}."}, source=source
    )
    assert get_line_texts(apply_choices(game, "Leave")) == ["Asked 0."]


def load_at_position(source, edits, path, index):
    """Return the game after loading a save of `source` whose only frame is at `path` and `index`."""
    game, story = start_game(source), compile_with_edits(source, edits)
    state = json.loads(game.snapshot().to_inkle_json())
    state["flows"]["DEFAULT_FLOW"] = create_flow([create_frame(f"{path}.{index}".lstrip("."))])
    result = PlanLoader([align(game.story, story)]).migrate_state(json.dumps(state))
    assert not result.needs_review
    return Game.from_snapshot(story, Snapshot.from_inkle_json(result.state_json, story))


@pytest.mark.parametrize("position", [("", 0), ("0", 2), ("0", 4)])
def test_writes_added_to_the_opening_are_made_once(position):
    source = "The gate creaks open.\nThe yard is empty.\nNobody answers.\n* [Call again] Silence."
    edits = {"The gate": "VAR z = 0\n~ z += 1\nThe gate", "Nobody": "~ z += 10\nNobody", "Silence.": "{z}"}
    assert load_at_position(source, edits, *position).variables["z"] == 11


def test_save_that_points_at_a_sequence_has_not_visited_it():
    source = "- (hall) The hall.\n+ [Go] -> cell\n== cell\nThe door is shut.\n{Drip.|Drop.}\n+ [Wait] -> hall"
    game = load_at_position(source, {"The hall.": "The hall, {cell}."}, "cell.0", 2)
    assert game.visit_count("cell") == 1
