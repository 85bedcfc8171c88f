"""The screen of `check --review`."""

from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import pytest
from support import inn
from support.cli import write_file

from inkterm import Story
from inkterm.check import check_saves
from inkterm.ui.review.app import ReviewApp

RULES_PATH = Path("new.migrate.toml")


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))


@asynccontextmanager
async def run_review(new_source, old_source=inn.INN):
    old_story = Story.from_file(write_file("old.ink", old_source))
    new_story = Story.from_file(write_file("new.ink", new_source))
    run_check = partial(check_saves, old_story, save_count=30)
    app = ReviewApp(old_story, new_story, run_check(new_story), run_check)
    async with app.run_test(size=(120, 36)) as pilot:
        await pilot.pause()
        yield pilot


async def press_keys(pilot, *keys):
    await pilot.press(*keys)
    await pilot.app.workers.wait_for_complete()
    await pilot.pause()


async def submit_rule(pilot, line):
    await pilot.press("e")
    pilot.app.query_one("Input").value = line
    await press_keys(pilot, "enter")


def get_screen_text(pilot):
    return "\n".join(strip.text for strip in pilot.app.screen._compositor.render_strips())


async def test_accepted_rule_is_written_and_its_cause_does_not_return():
    async with run_review(inn.UNCERTAIN_RENAME) as pilot:
        text = get_screen_text(pilot)
        assert "Path  Search the trough" in text
        assert any("- VAR coins = 0" in row and "+ VAR purse = 0" in row for row in text.splitlines())
        await press_keys(pilot, "enter")
        assert RULES_PATH.read_text() == 'variable.coins = "purse"\n'
        assert pilot.app.result.is_ok
        assert "The check passes" in get_screen_text(pilot)


@pytest.mark.parametrize(
    ("line", "expected_message"),
    [
        ("variable.coins = purse", "The rule is invalid"),
        ('set.purse = "1 +"', "set.purse"),
        ('redirect.yard = "attic"', "no knot, stitch or label 'attic'"),
        ("", "contains no rule"),
    ],
)
async def test_invalid_rule_changes_no_file(line, expected_message):
    async with run_review(inn.UNCERTAIN_RENAME) as pilot:
        await submit_rule(pilot, line)
        assert expected_message in str(pilot.app.query_one("#status").content)
        assert not RULES_PATH.exists()
        assert Path("new.ink").read_text("utf-8") == inn.UNCERTAIN_RENAME


@pytest.mark.parametrize(
    ("old_tag", "expected_tag"), [("", "# version: 1.1\n"), ("# Version: 3.9\n", "# Version: 3.10\n")]
)
async def test_edited_redirect_also_sets_the_version_tag(old_tag, expected_tag):
    async with run_review(old_tag + inn.KNOT_DELETED, old_tag + inn.INN) as pilot:
        await submit_rule(pilot, 'redirect.cellar = "parlour"')
        assert Path("new.ink").read_text("utf-8") == expected_tag + inn.KNOT_DELETED
        assert (
            RULES_PATH.read_text() == f'[upgrade."{expected_tag.split()[-1]}"]\nredirect.cellar = "parlour"\n'
        )
        assert pilot.app.result.is_ok


async def test_checking_again_reloads_the_story_and_survives_a_compile_error():
    async with run_review(inn.apply_edits(("share twice.", "share: {12 / coins}."))) as pilot:
        assert "No rule is proposed" in get_screen_text(pilot)
        write_file("new.ink", "-> nowhere")
        await press_keys(pilot, "r")
        assert "The check could not run" in get_screen_text(pilot)
        write_file("new.ink", inn.REWORDED)
        await press_keys(pilot, "r")
        assert pilot.app.result.is_ok


async def test_story_text_stays_text():
    def add_markup(source):
        return source.replace("[Search the trough]", "[\\[/b\\] \\[@click=q\\]\x9b\x1b]")

    async with run_review(add_markup(inn.UNCERTAIN_RENAME), add_markup(inn.INN)) as pilot:
        text = get_screen_text(pilot)
        assert "Path  [/b] [@click=q]\\x9b" in text
        assert not {"\x1b", "\x9b"} & set(text)


async def test_causes_of_one_kind_are_settled_by_one_decision():
    old_source = "VAR oil = 0\nVAR rope = 0\n~ oil++\n~ rope++\nA shed.\n"
    old_source += "* [Rummage] Dust.\n- * [Go] Out.\n- * [Count] {oil} {rope} -> END"
    async with run_review(old_source.replace("Dust.", "Dust.\n~ oil = 7\n~ rope = 9"), old_source) as pilot:
        assert "for all 2 causes of this kind" in get_screen_text(pilot)
        await press_keys(pilot, "end", "enter")
        assert pilot.app.result.is_ok


async def test_proposed_assignment_settles_an_error_of_migrated_players():
    async with run_review(inn.MIGRATION_ONLY_ERROR) as pilot:
        await press_keys(pilot, "a")
        assert 'set.coins = "IF(coins == 0, 1, coins)"' in RULES_PATH.read_text()
        assert pilot.app.result.is_ok
