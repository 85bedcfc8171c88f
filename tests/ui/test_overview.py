"""The tree overview: its layout, and opening, naming, deleting and comparing branches."""

import asyncio

from support.app import CROSSROADS, run_app, write_story

from inkterm import Game, Story, compile_source
from inkterm.game.tree_queries import build_overview
from inkterm.ui.dialogs.overview_layout import layout_overview

THREE_BRANCHES = "1 1 left 2 1 1 home 2 T"


def list_overview_rows(driver):
    return [" ".join(row.split()) for row in driver.get_text("OverviewList").split("\n") if row]


async def test_overview_folds_runs_and_opens_the_selected_one(tmp_path):
    async with run_app(tmp_path, CROSSROADS, size=(80, 24)) as driver:
        await driver.press_keys(THREE_BRANCHES)
        assert list_overview_rows(driver) == [
            "● The beginning 0",
            "› ├─● River · ending · you are here 1",
            "○ Forest 1",
            "├─○ Rest · ending 2",
            "└─○ Climb 2-4",
        ]
        assert "3 branches, 7 turns" in driver.get_text()
        await driver.press_keys("right down right left")
        assert "Turn 1: Trees close in." in driver.get_text()
        await driver.press_keys("end enter")
        assert [turn.choice.text for turn in driver.game.turns[1:]] == ["Forest", "Climb", "Up", "Up"]


async def test_branch_name_is_text_and_is_saved(tmp_path):
    async with run_app(tmp_path, CROSSROADS) as driver:
        await driver.press_keys(f"{THREE_BRANCHES} home n")
        assert "Several branches share this row" in driver.get_text()
        await driver.press_keys("end n")
        await driver.submit_input("[/b] high")
    async with run_app(tmp_path, CROSSROADS) as driver:
        await driver.press_keys("T tab")
        assert "› └─○ Climb · “[/b] high” 2-4" in list_overview_rows(driver)


async def test_deletion_asks_first_and_refuses_the_active_branch(tmp_path):
    async with run_app(tmp_path, CROSSROADS) as driver:
        await driver.press_keys(f"{THREE_BRANCHES} d")
        assert "You are on this branch" in driver.get_text()
        await driver.press_keys("end d")
        assert "“Climb”: 3 turns from turn 2 will be gone for good." in driver.get_text()
        await driver.press_keys("enter")
        assert len(driver.game.branches) == 3
        await driver.press_keys("d y")
        assert "2 branches, 4 turns" in driver.get_text()
        await driver.press_keys("up d y escape")
        assert len(driver.game.branches) == 1
        assert "‹" not in driver.get_text("RewindPane")


async def test_comparison_names_the_fork_and_the_different_variables(tmp_path):
    async with run_app(tmp_path, CROSSROADS) as driver:
        await driver.press_keys(f"{THREE_BRANCHES} end c")
        text = " ".join(driver.get_text("VerticalScroll").split())
        assert text == (
            "They part after turn 0. A The current branch, to turn 1 › River B Climb, to turn 4 › Forest"
            " 2 differences A B height 0 2 is_wet true false"
        )
        await driver.press_keys("escape m up c")
        text = " ".join(driver.get_text("VerticalScroll").split())
        assert text.startswith("They part after turn 1.") and text.endswith("1 difference A B height 2 0")


async def test_overview_follows_a_reload(tmp_path):
    async with run_app(tmp_path, CROSSROADS, watch=True) as driver:
        await driver.press_keys(f"{THREE_BRANCHES} end")
        write_story(tmp_path, CROSSROADS.replace("is_wet", "is_soaked"))
        async with asyncio.timeout(30):
            while "is_soaked" not in driver.game.variables:
                await driver.pilot.pause(0.01)
        await driver.press_keys("c")
        assert "is_soaked" in driver.get_text() and "is_wet" not in driver.get_text()


def test_indentation_is_independent_of_the_depth_of_forks():
    story = Story.from_compiled(compile_source("- (top) Go.\n+ [On] -> top\n+ [Stop] -> END"))
    game = Game(story, keep_branches=True)
    for _ in range(2000):
        game.choose(1)
        game.set_marker(game.last_turn - 1)
        game.choose(0)
    rows = layout_overview(build_overview(game.tree))
    assert len(rows) == 4001
    assert max(len(row.guides) for row in rows) == 2
    assert all(rows[row.parent_index].run.last is row.run.first.parent for row in rows[1:])
