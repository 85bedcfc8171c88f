"""Rename rules, and the report that suggests them."""

import json
from textwrap import dedent

import pytest
from support.stories import get_choice_texts, round_trip_snapshot, start_game

from inkterm import MigrationError, Story, migrate
from inkterm.migration import get_rules_path, parse_rules

OLD_SOURCE = """
    VAR coins = 0
    - (stall) The stallholder waits under her awning.
    * [Sell the hat] She counts out the money.
      ~ coins += 7
    + [Browse]
    - -> stall
"""
REWRITTEN_SOURCE = dedent(OLD_SOURCE).replace(
    "[Sell the hat] She counts out the money.", "[Pawn a watch] Tick, tock."
)


@pytest.fixture
def migrate_with_rules(tmp_path):
    def write_and_migrate(source, rules=None, old_source=OLD_SOURCE):
        (path := tmp_path / "Story.ink").write_text(dedent(source), "utf-8")
        if rules is not None:
            (tmp_path / "Story.migrate.toml").write_bytes(
                rules if isinstance(rules, bytes) else rules.encode()
            )
        return migrate(round_trip_snapshot(start_game(old_source, 0, 0)), Story.from_file(path))

    return write_and_migrate


@pytest.mark.parametrize("name", ["a.b.ink", "a.b.ink.json", "a.b.JSON", "a.b.js"])
def test_every_story_suffix_maps_to_the_same_rules_path(name, tmp_path):
    story = start_game(OLD_SOURCE).story
    story.path = tmp_path / name
    assert get_rules_path(story) == tmp_path / "a.b.migrate.toml"


def test_suggested_rules_confirm_or_exclude_an_uncertain_match(migrate_with_rules):
    report = migrate_with_rules(REWRITTEN_SOURCE).report
    (review_finding,) = [finding for finding in report.findings if finding.needs_review]
    assert review_finding.source[1] == 4
    assert f"add to Story.migrate.toml:\n      {review_finding.hint}" in str(report)
    game, report = migrate_with_rules(REWRITTEN_SOURCE, review_finding.hint)
    assert (get_choice_texts(game), report.needs_review) == (["Browse"], False)
    game, report = migrate_with_rules(REWRITTEN_SOURCE, review_finding.counter_hint)
    assert (get_choice_texts(game), report.needs_review) == (["Pawn a watch", "Browse"], False)


@pytest.mark.parametrize(
    "rules",
    [
        'variable.coins = "debt"',
        '\ufeff[variables]\r\ncoins = "debt"\r\n',
        'variable.coins = "cash"\nvariable.cash = "debt"\nknot.long.gone = "older"',
    ],
)
def test_explicit_rename_overrides_the_inferred_match(migrate_with_rules, rules):
    game, report = migrate_with_rules("VAR debt = 0\n" + dedent(OLD_SOURCE).replace("coins", "purse"), rules)
    assert dict(game.variables) == {"debt": 7, "purse": 7}
    assert "Variable coins is now debt, as the hints say." in str(report)


@pytest.mark.parametrize("rules", ['variable.coins = { not = "purse" }', "variable.coins = false"])
def test_exclusion_and_removal_rules_prevent_a_match(migrate_with_rules, rules):
    game, _ = migrate_with_rules(
        dedent(OLD_SOURCE).replace("coins += 7", "coins += 1").replace("coins", "purse"), rules
    )
    assert game.variables["purse"] == 1


def test_rule_is_ignored_for_a_save_created_after_the_rename(migrate_with_rules):
    source_with_both_names = "VAR purse = 2\n" + dedent(OLD_SOURCE)
    game, _ = migrate_with_rules(
        source_with_both_names.replace("Browse", "Look"),
        'variable.coins = "purse"',
        old_source=source_with_both_names,
    )
    assert dict(game.variables) == {"purse": 2, "coins": 7}


def test_rule_with_an_undefined_new_name_is_reported(migrate_with_rules):
    game, report = migrate_with_rules(dedent(OLD_SOURCE).replace("coins", "purse"), 'variable.coins = "prse"')
    assert game.variables["purse"] == 7
    assert report.needs_review
    assert "has no such variable" in " ".join(str(report).split())


@pytest.mark.parametrize(
    ("rules", "expected_message"),
    [
        ("variable.coins = purse", "not valid TOML"),
        ('coins = "purse"', "starts with one of"),
        ("variable.coins = 3", "must be .* but is 3"),
        ('variable.coins = "é"'.encode("utf-16"), "not UTF-8"),
    ],
)
def test_invalid_rules_file_error_names_the_file_and_the_cause(migrate_with_rules, rules, expected_message):
    with pytest.raises(MigrationError, match=rf"Story\.migrate\.toml.*{expected_message}"):
        migrate_with_rules(REWRITTEN_SOURCE, rules)


def test_report_serializes_in_severity_order_without_container_paths(migrate_with_rules):
    report = migrate_with_rules("VAR fame = 1\n" + REWRITTEN_SOURCE).report
    data = json.loads(json.dumps(report.to_data()))
    assert [finding["needs_review"] for finding in data["findings"]][:2] == [True, False]
    assert [finding["outcome"] for finding in data["findings"]][1:] == ["defaulted", "kept", "kept"]
    assert (data["turn"], data["needs_review"]) == (2, True)
    assert "c-0" not in str(report)


@pytest.mark.parametrize(
    "value", ['""', "{ not = [] }", "9" * 5000], ids=["empty string", "empty array", "oversized integer"]
)
def test_rule_without_a_name_is_rejected_rather_than_parsed_as_a_removal(value):
    with pytest.raises(MigrationError):
        parse_rules(f"variable.coins = {value}")
