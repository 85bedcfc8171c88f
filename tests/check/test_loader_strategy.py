"""`check --strategy loader`, which migrates saves from three points of a turn by the exported plan."""

import json

import pytest
from support import inn
from support.stories import compile_story, start_game

from inkterm.check import Outcome, check_saves
from inkterm.migration.export import PlanLoader
from inkterm.saves.inkle.save_points import SavePoint


def check_loader(new_source, *save_paths):
    stories = compile_story(inn.INN), compile_story(new_source)
    return check_saves(*stories, save_paths, strategy="loader", save_count=20)


@pytest.mark.parametrize(
    "new_source",
    [
        inn.CHOICE_INSERTED,
        inn.LINE_BEFORE_THE_TUNNEL,
        inn.KNOT_RENAMED,
        inn.apply_edits(("coins++", "coins += 2")),
    ],
    ids=["choice inserted", "line inserted", "knot renamed", "reward changed"],
)
def test_saves_from_every_point_are_fine(new_source):
    result = check_loader(new_source)
    assert result.group_causes() == []
    assert {save.save_point for save in result.save_results} == {*SavePoint}


def test_choices_inserted_before_the_saved_ones_are_not_a_wrong_result():
    old_source = "A gate.\n* [Enter] A court.\n  A well.\n- * [Drink] Cold.\n* [Leave] Gone.\n- -> END"
    new_source = old_source.replace("  A well.", "  * * [Bow]\n  * * [Wave]\n  - - A well.")
    assert check_saves(*map(compile_story, (old_source, new_source)), strategy="loader").group_causes() == []


def test_removed_knot_loses_the_position():
    assert check_loader(inn.KNOT_DELETED).group_causes()[0].issue.outcome == Outcome.LOSES_TURNS


def test_review_has_the_rule_that_settles_it():
    (cause,) = check_loader(inn.UNCERTAIN_RENAME).group_causes()
    assert cause.to_data()["rules"][0]["rule"] == 'variable.coins = "purse"'


def test_wrong_result_of_a_loader_is_detected(monkeypatch):
    migrate_state = PlanLoader.migrate_state

    def migrate_without_variables(*arguments, **options):
        result = migrate_state(*arguments, **options)
        return result._replace(state_json=json.dumps(json.loads(result.state_json) | {"variablesState": {}}))

    monkeypatch.setattr(PlanLoader, "migrate_state", migrate_without_variables)
    issues = [cause.issue for cause in check_loader(inn.REWORDED).group_causes()]
    assert "Variable coins has the wrong value." in [issue.message for issue in issues]
    assert {issue.outcome for issue in issues} == {Outcome.SILENTLY_WRONG}


def test_given_files_are_loaded_as_they_are(tmp_path):
    snapshot = start_game(inn.INN, "Go down to the cellar").snapshot()
    snapshot.write_to_file(tmp_path / "a.inksave")
    (tmp_path / "b.json").write_text(snapshot.to_inkle_json())
    assert check_loader(inn.KNOT_RENAMED, tmp_path).count_outcomes()[Outcome.OK] == 2
    assert check_loader(inn.KNOT_DELETED, tmp_path).count_outcomes()[Outcome.LOSES_TURNS] == 2
