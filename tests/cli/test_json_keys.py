"""The keys of `--json` output. Scripts depend on them, so renaming an identifier must not change them."""

import json

import pytest
from support import inn
from support.cli import FAST_CHECK_OPTIONS, run_cli, write_file


@pytest.fixture(autouse=True)
def write_new_story(inn_directory):
    write_file("new.ink", inn.KNOT_DELETED)


def load_json_output(*arguments):
    return json.loads(run_cli(*arguments, "--json").stdout)


def assert_has_keys(data, expected_keys):
    assert set(expected_keys.split()) - data.keys() == set()


def test_migrate_keys():
    data = load_json_output("migrate", "a.inksave", "new.ink")
    assert_has_keys(data, "needs_review summary strategy turn place choices turns_lost findings")
    assert_has_keys(data, "hints_file written_to")
    assert_has_keys(data["findings"][0], "outcome kind message needs_review old new confidence evidence")
    assert_has_keys(data["findings"][0], "source hint counter_hint")


def test_check_keys():
    data = load_json_output("check", "old.ink", "new.ink", *FAST_CHECK_OPTIONS)
    assert_has_keys(data, "ok strategy seed reach saves counts causes files notes hints_file")
    assert_has_keys(data["reach"], "choices unreached")
    assert_has_keys(data["counts"], "fine need_review lose_turns silently_wrong break")
    cause = data["causes"][0]
    assert_has_keys(cause, "outcome message source detail then hint counter_hint advice only_migrated")
    assert_has_keys(cause, "is_refusal saves path seed choice_numbers command")
    assert_has_keys(cause["source"], "file line is_old")


def test_check_keys_for_a_given_save():
    data = load_json_output("check", "old.ink", "new.ink", "a.inksave", *FAST_CHECK_OPTIONS)
    assert data["causes"][0]["save"] == "a.inksave"
    assert data["files"] == {"a.inksave": "lose_turns"}


def test_inspect_keys():
    data = load_json_output("inspect", "a.inksave")
    assert_has_keys(data, "format saved_at story seed turn marked_turn strategies runners path variables")
    assert_has_keys(data["story"], "title identity")
    assert_has_keys(data["runners"][0], "name place tunnels choices mid_turn error")
    assert_has_keys(data["path"][0], "turn runner choice text")
    assert_has_keys(data["variables"]["coins"], "value text history")
    assert_has_keys(data["variables"]["coins"]["history"][0], "turn value text")
