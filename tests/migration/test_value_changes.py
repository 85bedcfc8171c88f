"""The changes of meaning that migration infers without a rule."""

import pytest
from support.migrations import compile_with_edits, get_review_messages
from support.stories import apply_choices, start_game
from support.upgrades import SAVE_FORMATS, migrate_under_rules

from inkterm import Snapshot, migrate
from inkterm.migration.rules import format_rule

GATE = """
    VAR trust = 5
    The guard eyes you.
    * [Smile]
      ~ trust += 2
    * [Scowl]
      ~ trust -= 1
    - He shrugs.
    * [Walk on]
    - A door.
    * {trust >= 6} [Open the door] -> END
    * [Give up] -> END
"""
FORGE = """
    CONST SWORD = 1
    CONST BOW = 2
    VAR weapon = 0
    The smith lays out his wares.
    * [Take the sword]
      ~ weapon = SWORD
    * [Take the bow]
      ~ weapon = BOW
    - You leave the forge.
    * [Walk on]
    - * [Fight the wolf]
    - {weapon == BOW: You loose an arrow.}{weapon == SWORD: You swing the sword.}
    -> END
    === function equip(item)
    ~ weapon = item
"""
SWAP = {"SWORD = 1": "SWORD = 2", "CONST BOW = 2": "CONST BOW = 1"}
each_format = pytest.mark.parametrize("save_format", SAVE_FORMATS)


def edit_gate(initial, reward, penalty, threshold):
    return {"= 5": f"= {initial}", "+= 2": f"+= {reward}", "-= 1": f"-= {penalty}", ">= 6": f">= {threshold}"}


@each_format
@pytest.mark.parametrize(
    ("constants", "expected_trust"),
    [
        ((50, 20, 10, 60), 70),
        ((15, 2, 1, 16), 17),
        ((0, 20, 10, 10), 20),
        ((0.5, 0.2, 0.1, 0.6), pytest.approx(0.7)),
        ((5, 1, 1, 6), 7),
        ((9, 3, 2, 6), 7),
        ((5, 2, 1, 4), 7),
    ],
    ids=["scale", "offset", "scale and offset", "to float", "reward", "all writes", "threshold"],
)
def test_value_is_converted_only_if_writes_and_tests_changed_by_one_mapping(
    save_format, constants, expected_trust
):
    game, report = migrate_under_rules(GATE, [0, 0], edit_gate(*constants), save_format=save_format)
    assert game.variables["trust"] == expected_trust
    assert not report.needs_review


def test_conversion_applies_to_the_whole_history_and_is_reported():
    game, report = migrate_under_rules(GATE, [0, 0], {**edit_gate(50, 20, 10, 60), "trust": "faith"})
    assert [game.history("faith").value_at(number) for number in range(3)] == [50, 70, 70]
    assert "converted: to trust * 10" in " ".join(str(report).split())


@each_format
def test_rescale_through_a_ref_function_is_converted(save_format):
    source = GATE.replace("trust += 2", "alter(trust, 2)") + "    === function alter(ref x, k)\n    ~ x += k"
    edits = {"= 5": "= 50", "trust, 2": "trust, 20", "-= 1": "-= 10", ">= 6": ">= 60"}
    assert migrate_under_rules(source, [0, 0], edits, save_format=save_format).game.variables["trust"] == 70


@each_format
def test_unexplained_change_keeps_the_value_and_proposes_the_closest_conversion(save_format):
    game, report = migrate_under_rules(GATE, [0, 0], edit_gate(50, 25, 10, 60), save_format=save_format)
    (finding,) = [finding for finding in report.findings if finding.needs_review]
    assert game.variables["trust"] == 7
    assert format_rule(finding.proposals[0].rule) == 'set.trust = "trust * 10"'


@each_format
@pytest.mark.parametrize(
    "source",
    [
        FORGE,
        FORGE.replace("weapon = SWORD", "equip(SWORD)").replace("weapon = BOW", "equip(BOW)"),
        FORGE.replace(
            "{weapon == BOW: You loose an arrow.}{weapon == SWORD:", "{weapon:\n- BOW: Twang.\n- SWORD:"
        )
        .replace("sword.}", "sword.\n}")
        .replace("\n    ", "\n"),
    ],
    ids=["direct", "through a function", "switch"],
)
def test_renumbered_constants_are_converted(save_format, source):
    game, report = migrate_under_rules(source, [0, 0], SWAP, save_format=save_format)
    assert (game.variables["weapon"], report.needs_review) == (2, False)
    assert game.choose(0).lines[-1].text == "You swing the sword."


@each_format
def test_constants_replaced_by_strings_are_converted(save_format):
    edits = {"SWORD = 1": 'SWORD = "sword"', "BOW = 2": 'BOW = "bow"', "weapon = 0": 'weapon = "none"'}
    game, report = migrate_under_rules(FORGE, [0, 0], edits, save_format=save_format)
    assert (game.variables["weapon"], report.needs_review) == ("sword", False)


@each_format
def test_tuning_variable_takes_its_new_value_and_decides_the_choices(save_format):
    source = (
        "VAR price = 100\nThe market opens.\n* [Look round]\n- * {price < 50} [Buy] -> END\n* [Leave] -> END"
    )
    game, report = migrate_under_rules(source, [0], {"100": "40"}, save_format=save_format)
    assert (game.variables["price"], len(game.turn.choices), report.needs_review) == (40, 2, False)


@each_format
@pytest.mark.parametrize(
    ("first_choice", "expected_values"), [("Smile", (True, 3, "warm")), ("Scowl", (False, 0, "cold"))]
)
def test_new_variables_are_derived_from_the_choices_taken(save_format, first_choice, expected_values):
    edits = {
        "VAR trust": 'VAR is_kind = false\nVAR charm = 0\nVAR mood = ""\nVAR trust',
        "+= 2": '+= 2\n~ is_kind = true\n~ charm += 3\n~ mood = "warm"',
        "-= 1": '-= 1\n~ mood = "cold"',
        "[Give up]": "[Give up] {is_kind} {charm} {mood}",
    }
    game, report = migrate_under_rules(GATE, [first_choice, 0], edits, save_format=save_format)
    assert tuple(game.variables[name] for name in ("is_kind", "charm", "mood")) == expected_values
    assert not report.needs_review


@each_format
@pytest.mark.parametrize(("first_choice", "expected_count"), [("Smile", 1), ("Scowl", 0)])
def test_assignment_added_behind_the_player_needs_review_only_on_their_path(
    save_format, first_choice, expected_count
):
    source = GATE.replace("VAR", "VAR is_known = false\n    VAR").replace(
        "[Give up]", "[Give up] {is_known}\n~ is_known = true\n"
    )
    game, report = migrate_under_rules(
        source, [first_choice, 0], {"+= 2": "+= 2\n~ is_known = true"}, save_format=save_format
    )
    assert game.variables["is_known"] is False
    assert len(get_review_messages(report)) == expected_count


UNASSIGNED = GATE.replace("VAR", "VAR rank = 0\n    VAR").replace("[Give up]", "[Give up] {rank}")
ASSIGNED = {"rank = 0": "rank = 1", "+= 2": "+= 2\n~ rank = 7"}


@each_format
@pytest.mark.parametrize(("first_choice", "expected_rank"), [("Smile", 7), ("Scowl", 1)])
def test_variable_that_the_old_story_never_assigns_follows_the_path(save_format, first_choice, expected_rank):
    game, report = migrate_under_rules(UNASSIGNED, [first_choice, 0], ASSIGNED, save_format=save_format)
    assert (game.variables["rank"], report.needs_review) == (expected_rank, False)


@each_format
def test_value_that_the_host_assigned_is_kept_and_reviewed_when_the_story_assigns_it_too(save_format):
    saved_game = start_game(UNASSIGNED)
    saved_game.variables["rank"] = 3
    apply_choices(saved_game, "Smile", 0)
    snapshot = saved_game.snapshot()
    if save_format == "inkle":
        snapshot = Snapshot.from_inkle_json(snapshot.to_inkle_json(), saved_game.story)
    game, report = migrate(snapshot, compile_with_edits(UNASSIGNED, ASSIGNED))
    assert (game.variables["rank"], get_review_messages(report)) == (
        3,
        ["Variable rank was set by the game and keeps that value, although the story now assigns it too."],
    )


@each_format
def test_added_call_of_a_function_that_assigns_needs_review(save_format):
    source = GATE + "    === function befriend()\n    ~ trust += 9"
    _, report = migrate_under_rules(
        source, [0, 0], {"He shrugs.": "He shrugs. {befriend()}"}, save_format=save_format
    )
    assert get_review_messages(report) == [
        "Variable trust has a new assignment that the player has passed, and keeps its saved value."
    ]


@each_format
@pytest.mark.parametrize(
    ("write", "test"),
    [
        ("-> give({})", "weapon == SWORD"),
        ("~ weapon = {}", "has(SWORD)"),
        ("~ weapon = {}", "is_sharp(weapon)"),
    ],
)
def test_renumbering_is_followed_through_parameters(save_format, write, test):
    source = f"""
        CONST SWORD = 1
        CONST BOW = 2
        VAR weapon = 0
        * [Take the sword]
          {write.format("SWORD")}
        * [Take the bow]
          {write.format("BOW")}
        - -> road
        === give(item)
        ~ weapon = item
        -> road
        === road
        * [Walk on]
        - * [Fight the wolf] {{{test}: You swing the sword.}} -> END
        === function has(item)
        ~ return weapon == item
        === function is_sharp(item)
        ~ return item == SWORD
    """
    game, report = migrate_under_rules(source, [0, 0], SWAP, save_format=save_format)
    assert (game.variables["weapon"], report.needs_review) == (2, False)


@each_format
def test_rescale_is_inferred_from_the_bounds_of_a_roll(save_format):
    source = "VAR luck = 0\n~ luck = RANDOM(4, 4)\n* [Walk on]\n- * [Rest]\n- * {luck > 3} [Win] -> END"
    game, _ = migrate_under_rules(source, [0], {"4, 4": "40, 40", "> 3": "> 30"}, save_format=save_format)
    assert game.variables["luck"] == 40
