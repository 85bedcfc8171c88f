"""What the counts and globals of a save without a path show about the state that the new story adds."""

from random import Random

import pytest
from support.migrations import compile_with_edits
from support.stories import start_game
from support.upgrades import migrate_under_rules

from inkterm import Snapshot, align, migrate

ARENA = """
    VAR has_spade = false
    VAR depth = 3
    -> camp
    === camp
    The fire is low.
    + [Fight] -> fight
    + [Sleep] -> dream
    + [Search]
      {RANDOM(0, 1):
        ~ has_spade = true
        A spade lies in the ditch.
      }
      -> camp
    + {has_spade} [Dig]
      ~ depth++
      -> camp
    + [Count] You have {fight.won} wins and {fight.lost} losses, at depth {depth}.
      -> camp
    === fight
    A knight bars the road.
    + [Swing]
      {RANDOM(0, 1): -> won}
      -> lost
    = won
    He yields to you.
    + [Bow] -> camp
    = lost
    You wake in the mud.
    + [Get up] Everything aches. -> camp
    === dream
    {You dream of rain.|You dream of snow.}
    + [Toss] -> dream
    + [Wake] -> camp
"""


def iter_migrated_pairs(edits):
    """Yield random games of `ARENA`, each migrated with its path and without it."""
    new_story = compile_with_edits(ARENA, edits)
    alignment = align(start_game(ARENA).story, new_story)
    for seed in range(30):
        game, generator = start_game(ARENA, seed=seed), Random(seed)
        for _ in range(seed):
            game.choose(generator.randrange(len(game.turn.choices)))
        snapshots = game.snapshot(), Snapshot.from_inkle_json(game.snapshot().to_inkle_json(), game.story)
        yield [migrate(snapshot, new_story, alignment=alignment) for snapshot in snapshots]


@pytest.mark.parametrize(
    ("edits", "path"),
    [
        pytest.param({"losses,": "losses in {fight} fights,"}, "fight", id="sum of what follows"),
        pytest.param(
            {"aches. -> camp": "aches.\n- (rise)\n-> camp", "losses,": "losses, {fight.lost.rise},"},
            "fight.lost.0.rise",
            id="count of what precedes",
        ),
    ],
)
def test_new_count_is_computed_from_the_old_ones(edits, path):
    counts = set()
    for (expected_game, _), (game, report) in iter_migrated_pairs(edits):
        assert (game.visit_count(path), report.needs_review) == (expected_game.visit_count(path), False)
        counts.add(game.visit_count(path))
    assert len(counts) > 2


@pytest.mark.parametrize(("test", "needs_review"), [("dream > 0", False), ("dream > 3", True)])
def test_count_that_a_loop_hides_needs_review_only_if_more_than_one_visit_matters(test, needs_review):
    for (expected_game, _), (game, report) in iter_migrated_pairs({"losses,": f"losses{{{test}: so far}},"}):
        is_visited = expected_game.visit_count("dream") > 0
        assert (game.visit_count("dream") > 0, report.needs_review) == (
            is_visited,
            needs_review and is_visited,
        )


@pytest.mark.parametrize(
    "edits",
    [
        pytest.param({"the ditch.": "the ditch.\n~ depth = 0"}, id="after its assignment"),
        pytest.param({"~ depth++": "~ depth++\n~ depth++"}, id="under its test"),
    ],
)
def test_flag_that_is_still_unset_shows_that_an_added_write_has_not_run(edits):
    outcomes = {
        (game.variables["has_spade"], report.needs_review) for _, (game, report) in iter_migrated_pairs(edits)
    }
    assert outcomes == {(False, False), (True, True)}


def test_flag_that_can_be_reset_shows_nothing():
    source = ARENA.replace("~ depth++", "~ depth++\n      ~ has_spade = false")
    edits = {"the ditch.": "the ditch.\n~ depth = 0"}
    assert migrate_under_rules(source, ["Count"], edits, save_format="inkle").report.needs_review


@pytest.mark.parametrize(("bullet", "needs_review"), [("+", False), ("*", True)])
def test_inserted_scene_needs_review_only_behind_a_used_up_choice(bullet, needs_review):
    source = ARENA.replace("+ [Sleep]", f"{bullet} [Chat] Nobody answers. -> camp\n    + [Sleep]")
    edits = {
        "VAR depth": "VAR rapport = 0\nVAR depth",
        "answers. -> camp": "answers. -> stranger",
        "=== dream": "=== stranger\nA girl waves.\n+ [Greet]\n~ rapport = depth\n-> camp\n=== dream",
        "is low.": "is low. {rapport}",
    }
    game, report = migrate_under_rules(source, ["Chat"], edits, save_format="inkle")
    assert (game.variables["rapport"], report.needs_review) == (0, needs_review)


@pytest.mark.parametrize(
    ("write", "needs_review"),
    [("~ is_wet = false", False), ("{is_wet:\n~ depth = 0\n}", False), ("~ is_wet = RANDOM(0, 1)", True)],
)
def test_new_global_that_nothing_has_changed_keeps_its_first_value(write, needs_review):
    edits = {
        "VAR depth": "VAR is_wet = false\nVAR depth",
        "[Toss] -> dream": f"[Toss]\n{write}\n{{is_wet}}\n-> dream",
    }
    edits["is low."] = "is low. {is_wet}"
    _, report = migrate_under_rules(ARENA, ["Sleep", "Wake"], edits, save_format="inkle")
    assert report.needs_review == needs_review


HALL = """
    VAR gold = 0
    -> hall
    === hall
    The hall is cold.
    <- doors
    Rain beats the roof.
    + [Wait] -> END
    === doors
    + [Open the door] -> yard
    === yard
    Mud covers the yard.
    <- aside
    ~ cough()
    + [Look] You see {gold} coins. -> yard
    + [Rest] -> shed
    === aside
    A crow calls twice.
    -> DONE
    === shed
    Tools hang on nails.
    + [Dig]
      ~ gold++
      -> shed
    + [Leave] -> gate
    === gate
    The gate stands open.
    + [Go] -> END
    === function cough()
    Somebody coughs nearby.
"""
ENDINGS = """
    # version: 1.0
    -> gate
    === gate
    The gate is shut.
    + [Pray] -> good
    + [Curse] -> bad
    === good
    All is well.
    -> END
    === bad
    All is lost.
    -> END
"""


def test_new_sequence_in_the_text_of_an_offered_choice_needs_review():
    source = HALL.replace("+ [Go]", "+ You go[.] through.")
    edits = {"You go[": "You go{ slowly| fast| home}["}
    choices = ["Open the door", "Rest", "Leave"]
    assert migrate_under_rules(source, choices, edits, save_format="inkle").report.needs_review


@pytest.mark.parametrize("path", ["aside", "cough"])
def test_end_of_a_thread_or_function_is_not_taken_for_the_end_of_the_game(path):
    edits = {"coins.": f"coins, {{{path}}}."}
    assert migrate_under_rules(
        HALL, ["Open the door", "Look"], edits, save_format="inkle"
    ).report.needs_review


@pytest.mark.parametrize("choices", [[], ["Open the door"]])
def test_write_after_a_thread_precedes_the_choices_of_that_thread(choices):
    edits = {
        "VAR gold": "VAR wet = 0\nVAR gold",
        "roof.": "roof.\n~ wet = RANDOM(1, 6)",
        "coins.": "coins, {wet}.",
    }
    assert migrate_under_rules(HALL, choices, edits, save_format="inkle").report.needs_review


def test_write_after_the_only_choice_is_not_derived_before_it_is_taken():
    source = (
        "-> pier\n=== pier\nA boat waits.\n+ [Row] -> isle\n=== isle\nLand at last.\n+ [Look] Sand. -> END"
    )
    edits = {"-> pier": "VAR trips = 0\n-> pier", "last.": "last.\n~ trips++", "Sand.": "Sand. {trips}"}
    game, report = migrate_under_rules(source, [], edits, save_format="inkle")
    assert (game.variables["trips"], report.needs_review) == (0, False)


def test_count_of_a_knot_does_not_prove_a_visit_to_its_stitch():
    source = """
        -> road
        === road
        The road forks. {inn}
        + [Front door] -> inn
        + [Back door] -> inn.cellar
        === inn
        The taproom is loud.
        + [Leave] -> road
        = cellar
        Barrels line the wall.
        + [Climb out] -> road
    """
    game, _ = migrate_under_rules(
        source, ["Front door", "Leave"], {"{inn}": "{inn} {inn.cellar: Ale!}"}, save_format="inkle"
    )
    assert game.visit_count("inn.cellar") == 0


def test_value_that_increments_reached_does_not_show_that_an_added_assignment_changed_nothing():
    edits = {
        "[Rest] -> shed": "[Rest]\n~ gold = 2\n-> shed",
        "stands open.": "stands open. {gold}",
        "[Go]": "[Go] {gold}",
    }
    choices = ["Open the door", "Rest", "Dig", "Dig", "Leave"]
    assert migrate_under_rules(HALL, choices, edits, save_format="inkle").report.needs_review


@pytest.mark.parametrize("top", ["-> gate", "{false: -> two}\n-> gate"])
def test_new_count_of_an_ending_needs_review_if_finished_games_are_redirected(top):
    edits = {"1.0": "1.1", "-> gate": top, "=== bad": "=== two\nSpring comes.\n+ [On] {good} -> END\n=== bad"}
    rules = '[upgrade."1.1"]\nredirect.END = "two"'
    assert migrate_under_rules(ENDINGS, ["Pray"], edits, rules, save_format="inkle").report.needs_review


def test_return_that_new_games_also_reach_without_a_call_needs_no_review():
    edits = {
        "+ [Rest] -> shed": "+ [Rest] -> shed\n+ [Nap] -> nap",
        "=== gate": "=== nap\nYou doze off.\n->->\n=== gate",
    }
    assert not migrate_under_rules(HALL, ["Open the door"], edits, save_format="inkle").report.needs_review
