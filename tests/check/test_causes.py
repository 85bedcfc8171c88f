"""The causes that `check_saves` reports for each kind of edit."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from support import inn
from support.stories import compile_story

from inkterm import MigrationError, SaveError, Story
from inkterm.check import Outcome, check_saves
from inkterm.story.host import Host


def check_edit(new_source, old_source=inn.INN, **options):
    return check_saves(compile_story(old_source), compile_story(new_source), save_count=30, **options)


def find_line_number(text, source):
    return source[: source.index(text)].count("\n") + 1


def get_only_cause(result):
    (cause,) = result.group_causes()
    return cause


def test_rewording_produces_no_issues():
    result = check_edit(inn.REWORDED)
    assert result.is_ok
    assert result.coverage == (11, ())
    assert result.count_outcomes()[Outcome.OK] == 30


def test_deleted_knot_is_one_cause():
    issue, save_count, example = get_only_cause(result := check_edit(inn.KNOT_DELETED))
    assert issue.message == "Players are in knot cellar, which is no longer in the story."
    assert issue.location == ("story.ink", find_line_number("Barrels stand", inn.INN), True)
    assert example.choice_texts == ("Go down to the cellar",)
    assert save_count == result.count_outcomes()[Outcome.LOSES_TURNS] > 1


def test_uncertain_rename_includes_a_hint():
    issue, _, example = get_only_cause(check_edit(inn.UNCERTAIN_RENAME))
    assert (issue.outcome, issue.hint) == (Outcome.NEEDS_REVIEW, 'variable.coins = "purse"')
    assert example.choice_texts == ("Search the trough",)


def test_migration_only_error_is_flagged():
    issue, _, example = get_only_cause(check_edit(inn.MIGRATION_ONLY_ERROR))
    assert (issue.outcome, issue.is_migration_only) == (Outcome.BREAKS, True)
    assert "12 cannot be divided by zero" in issue.message
    assert issue.detail == "coins is 0, where a new player has 1."
    assert issue.location.line == find_line_number("* [Pay", inn.INN)
    assert [*example.choice_texts, *issue.continuation][::2] == ["Go in", "Pay the bill"]


def test_error_in_new_games_is_not_migration_only():
    issue = get_only_cause(check_edit(inn.apply_edits(("share twice.", "share: {12 / coins}.")))).issue
    assert (issue.outcome, issue.is_migration_only) == (Outcome.BREAKS, False)


def test_preexisting_error_is_only_a_note():
    failing_source = inn.apply_edits(("share twice.", "share: {12 / coins}."))
    result = check_edit(
        failing_source.replace("* [Drink]", "* [Sing] Nobody joins in.\n* [Drink]"), failing_source
    )
    assert result.is_ok
    assert result.notes == ("Errors that the old version has too are not counted: in parlour.",)


def test_infinite_loop_is_reported_as_one_cause(monkeypatch):
    monkeypatch.setattr("inkterm.limits.TURN_STEPS", 20_000)
    result = check_edit(inn.apply_edits(("you leave.", "you leave.\n  -- (again)\n  -> again")))
    assert "endless loop" in get_only_cause(result).issue.message


def test_unbound_external_is_only_a_note():
    result = check_edit("EXTERNAL weather()\n" + inn.apply_edits(("It burns.", "It burns. {weather()}")))
    assert result.is_ok
    assert result.notes == ("These external functions have no ink fallback, and returned 0: weather.",)


def test_unrelated_story_is_rejected():
    with pytest.raises(MigrationError, match="different story"):
        check_edit("Stars wheel over the glacier.\n* [Dig in] Snow fills the hole.\n* [Descend] Ropes creak.")


@pytest.mark.parametrize(
    ("new_source", "strategy", "expected_outcome", "expected_message"),
    [
        (
            inn.CHOICE_INSERTED,
            "official",
            Outcome.SILENTLY_WRONG,
            "A choice in yard plays another choice's branch.",
        ),
        (
            inn.LINE_BEFORE_THE_TUNNEL,
            "official",
            Outcome.SILENTLY_WRONG,
            "tunnel called in parlour returns to the wrong",
        ),
        (inn.KNOT_RENAMED, "official", Outcome.BREAKS, "cannot load a save in cellar"),
        (
            inn.INN.replace("coins", "coin"),
            "official",
            Outcome.SILENTLY_WRONG,
            "Variable coin has the wrong value.",
        ),
        (inn.REWORDED, "official", Outcome.NEEDS_REVIEW, "shows its old text"),
        (inn.REWORDED, "knot", Outcome.BREAKS, "inside a tunnel"),
        (inn.KNOT_DELETED, "replay", Outcome.LOSES_TURNS, 'choice "Go down to the cellar"'),
    ],
    ids=["inserted", "tunnel", "knot renamed", "variable renamed", "reworded", "inkcpp", "replay"],
)
def test_most_severe_cause_under_other_strategies(new_source, strategy, expected_outcome, expected_message):
    issue = check_edit(new_source, strategy=strategy).group_causes()[0].issue
    assert issue.outcome == expected_outcome
    assert expected_message in issue.message


def test_official_strategy_passes_when_no_path_changes():
    assert check_edit(inn.apply_edits(("It burns.", "It stings.")), strategy="official").is_ok


def test_result_depends_on_seed_and_not_on_process_count():
    old_source, new_source = (
        source.replace("~ mood++", "~ mood += RANDOM(1, 99)") for source in (inn.INN, inn.KNOT_DELETED)
    )
    first_result = check_edit(new_source, old_source, seed=1)
    assert check_edit(new_source, old_source, seed=1, process_count=2) == first_result
    assert check_edit(new_source, old_source, seed=2).save_results != first_result.save_results


def test_coverage_lists_unreached_choices():
    source = "A door.\n* [Knock] -> END\n* {false} [Never] -> END"
    assert check_edit(source, source).coverage == (2, ('choice "Never" at the top of the story',))


def add_deep_error(source):
    """Append 15 rooms with two dead ends each, and a division by zero in the last."""
    rooms = (f"== room{n}\n* [Down] -> room{n + 1}\n* [Stop] -> END\n* [Rest] -> END\n" for n in range(15))
    return f"{source}\n{''.join(rooms)}== room15\n{{7 / (mood - mood)}}\n-> END\n"


def test_error_deep_in_new_content_has_a_path_in_the_new_story():
    new_source = add_deep_error(inn.apply_edits(("* [Drink]", "* [Trapdoor] -> room0\n* [Drink]")))
    result = check_edit(new_source)
    issue, save_count, example = get_only_cause(result)
    assert not result.is_ok
    assert (issue.outcome, issue.is_migration_only, save_count) == (Outcome.BREAKS, False, 0)
    assert example.choice_texts[-16:] == ("Trapdoor", *["Down"] * 15)
    assert "divided by zero" in example.save.create_game(compile_story(new_source), Host()).turn.error


def test_new_error_is_not_hidden_by_an_equal_one_in_the_same_knot():
    old_source = "VAR n = 0\n-> hall\n== hall\nA hall.\n* [Left] {1 / n}\n* [Right] Safe.\n- -> END"
    issue = get_only_cause(check_edit(old_source.replace("Safe.", "{2 / n}"), old_source)).issue
    assert issue.location.line == 6


def test_one_error_with_varying_numbers_is_one_cause():
    old_source = "VAR n = 1\n- (top) A hall.\n+ [Count]\n  ~ n++\n  -> top\n+ [Leave] Safe. -> END"
    assert get_only_cause(check_edit(old_source.replace("Safe.", "{n / (n - n)}"), old_source)).save_count > 9


KNOTS_ONLY = """
    VAR rank = 0
    == smith
    The smith nods.
    * [Ask for nails] He counts out ten. -> smith
    + [Go] -> END
    == baker
    Flour everywhere.
    + [Buy a loaf] It costs 6. -> END
"""


def test_story_with_only_knots_is_entered_at_each():
    new_source = KNOTS_ONLY.replace("* [Ask", "* [Admire the anvil] He grunts. -> smith\n    * [Ask")
    assert check_edit(new_source, KNOTS_ONLY).is_ok
    result = check_edit(new_source, KNOTS_ONLY, strategy="official")
    assert result.coverage == (3, ())
    assert result.group_causes()[0].example.choice_texts[0] == "-> smith"


def test_play_continues_into_the_knots_that_the_host_enters():
    old_source = KNOTS_ONLY.replace("The smith nods.", "The smith nods.\n    ~ rank = 5")
    new_source = old_source.replace("rank = 5", "rank = 6").replace("6. ", "{6 / (rank - 5)}. ")
    issue = get_only_cause(check_edit(new_source, old_source)).issue
    assert issue.is_migration_only
    assert issue.continuation[-2:] == ("-> baker", "Buy a loaf")


def test_check_that_reaches_no_choice_is_an_error():
    source = "VAR ready = false\n{ready: -> hall}\n-> END\n== hall\n* [Enter] -> END"
    with pytest.raises(SaveError, match="Nothing was checked"):
        check_edit(source, source)


def test_spawned_workers_give_the_same_result():
    # A process that has a second thread spawns its workers, as it does on Windows and macOS.
    with ThreadPoolExecutor() as executor:
        result = executor.submit(check_edit, inn.KNOT_DELETED, process_count=2).result()
    assert result.to_data() == check_edit(inn.KNOT_DELETED).to_data()


def test_only_the_variable_that_causes_an_error_gets_a_rule():
    new_source = inn.MIGRATION_ONLY_ERROR.replace("VAR mood = ", "VAR mood = 4")
    issue = check_edit(new_source).group_causes()[0].issue
    assert [proposal.rule[1:3] for proposal in issue.proposals] == [("coins", "IF(coins == 0, 1, coins)")]


def test_official_reports_a_renamed_list_as_breaking_and_a_renumbered_one_as_fine():
    source = "LIST Tools = awl, saw\nVAR kit = ()\n~ kit += saw\n- (top)\n+ [Cut] {kit ? saw: Done.} -> top"
    assert check_edit(source.replace("awl,", "adze, awl,"), source, strategy="official").is_ok
    issue = get_only_cause(check_edit(source.replace("Tools", "Gear"), source, strategy="official")).issue
    assert (issue.outcome, issue.message) == (
        Outcome.BREAKS,
        "Variable kit holds the list Tools, which is no longer defined.",
    )


def test_returns_of_one_knot_without_a_caller_are_one_cause():
    old_source = "A hall.\n* [Enter] -> shed ->\n- -> END\n== shed\n"
    old_source += "* [Left] A saw.\n  ->->\n* [Right] An awl.\n  ->->"
    result = check_edit(old_source.replace("shed ->\n", "shed\n"), old_source)
    assert len(result.failing_games) == 1


def test_proposed_rule_extends_the_writers_rule_that_it_would_replace(tmp_path):
    (tmp_path / "inn.ink").write_text(f"# version: 2\n{inn.MIGRATION_ONLY_ERROR}")
    (tmp_path / "inn.migrate.toml").write_text('[upgrade."2"]\nset.coins = "coins * 2"')
    result = check_saves(compile_story(inn.INN), Story.from_file(tmp_path / "inn.ink"), save_count=30)
    [proposal] = result.group_causes()[0].issue.proposals
    assert proposal.rule.expression == "IF((coins * 2) == 0, 1, (coins * 2))"
