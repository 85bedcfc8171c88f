"""Migration of a whole turn tree, and of many saves that share their turns."""

import random

import pytest
from support.migrations import compile_with_edits
from support.stories import apply_choices, compile_story, round_trip_snapshot, start_game

from inkterm import Game, migrate
from inkterm.migration import Migrator

HOUSE = """
    VAR steps = 0
    -> hall
    === hall
    The hall clock {ticks|chimes}.
    + [Go down] -> cellar
    + [Go up] -> attic
    * {steps > 2} [Leave] You shut the door. -> END
    === cellar
    ~ steps += 1
    Damp walls glisten.
    + [Open the barrel] Vinegar.
    - + [Climb back] -> hall
    === attic
    ~ steps += RANDOM(1, 2)
    Swallows nest in the rafters.
    + [Come down] -> hall
"""
CELLAR = HOUSE[HOUSE.index("=== cellar") : HOUSE.index("=== attic")].replace("    ", "")
WITHOUT_CELLAR = {CELLAR: "", "+ [Go down] -> cellar\n": ""}
RESTRUCTURED = {
    "steps": "paces",
    "attic": "loft",
    "Damp": "~ paces += 0\nWet",
    "+ [Come": "+ [Rest] -> loft\n+ [Come",
}


def iter_random_games(seed, *, keep_branches=True):
    """Yield one game after each of a series of random choices and cuts."""
    game, generator = Game(compile_story(HOUSE), seed, keep_branches=keep_branches), random.Random(seed)
    for _ in range(60):
        if not game.turn.choices or generator.random() < 0.25:
            game.cut_off_after(generator.randrange(game.last_turn or 1))
        game.choose(generator.randrange(len(game.turn.choices)))
        yield game


def describe_game(game):
    return [*game.turns], dict(game.variables)


def copy_active_branch(game):
    return start_game(HOUSE, *(turn.action for turn in game.turns[1:]), seed=game.seed).snapshot()


@pytest.mark.parametrize("strategy", ["carry", "replay"])
@pytest.mark.parametrize("seed", range(3))
def test_each_branch_migrates_as_it_would_alone(strategy, seed):
    *_, game = iter_random_games(seed)
    new_story = compile_with_edits(HOUSE, RESTRUCTURED)
    migrated = migrate(round_trip_snapshot(game), new_story, strategy).game
    migrated = Game.from_snapshot(new_story, round_trip_snapshot(migrated))
    assert [branch.id for branch in migrated.branches] == [branch.id for branch in game.branches]
    for branch in game.branches:
        game.switch_branch(branch.id)
        migrated.switch_branch(branch.id)
        assert describe_game(migrated) == describe_game(
            migrate(copy_active_branch(game), new_story, strategy).game
        )


@pytest.mark.parametrize("edits", [RESTRUCTURED, WITHOUT_CELLAR])
def test_migrator_gives_each_save_the_result_of_its_own_migration(edits):
    new_story = compile_with_edits(HOUSE, edits)
    migrator = Migrator(new_story)
    for game in iter_random_games(1, keep_branches=False):
        expected_game, expected_report = migrate(copy_active_branch(game), new_story)
        migrated, report = migrator.migrate(game.snapshot())
        assert (describe_game(migrated), report) == (describe_game(expected_game), expected_report)
        if migrated.turn.choices:
            migrated.choose(0)


def start_forked_game():
    game = Game(compile_story(HOUSE), 1, keep_branches=True)
    apply_choices(game, "Go up", "Come down", "Go down", "Open the barrel")
    game.rename_branch(game.branches[0].id, "vinegar")
    game.cut_off_after(0)
    return apply_choices(game, "Go down", "Open the barrel", "Climb back")


def test_branch_that_cannot_be_carried_whole_is_reported_and_kept_to_its_last_valid_turn():
    game, report = migrate(start_forked_game().snapshot(), compile_with_edits(HOUSE, WITHOUT_CELLAR))
    assert [(branch.name, branch.last_turn) for branch in game.branches] == [("vinegar", 2), ("", 3)]
    assert (game.keep_branches, report.turns_lost) == (True, 0)
    assert [finding.message for finding in report.findings if finding.kind == "branch"] == [
        'The branch "vinegar", which ends in cellar, loses 2 turns and is kept up to turn 2.'
    ]


def test_migration_right_after_a_cut_adds_no_branch_and_keeps_the_undo():
    game = start_forked_game()
    game.cut_off_after(1)
    migrated = migrate(game.snapshot(), compile_with_edits(HOUSE, RESTRUCTURED)).game
    assert (len(migrated.branches), migrated.last_turn) == (2, 1)
    migrated.undo_cut()
    assert migrated.last_turn == 3


def test_strategy_without_history_keeps_the_setting_and_reports_the_dropped_branches():
    game, report = migrate(start_forked_game().snapshot(), compile_with_edits(HOUSE, {"Damp": "Wet"}), "knot")
    assert (game.keep_branches, len(game.branches)) == (True, 1)
    assert any(finding.kind == "branch" for finding in report.findings)
