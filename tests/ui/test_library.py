"""The library, the file browser, and the question of which story to play."""

import pytest
from support.app import CROSSROADS, play_session, run_app, write_story

from inkterm import Story
from inkterm.story import MultipleStoriesError
from inkterm.ui.story_picker import StoryPickerApp


async def test_library_lists_played_stories_and_switches_to_one(tmp_path):
    other_path = write_story(tmp_path / "other", CROSSROADS)
    play_session(other_path, tmp_path / "saves", 1)
    async with run_app(tmp_path) as driver:
        await driver.press_keys("1 L")
        rows = [row.strip() for row in driver.get_text("StoryList").split("\n")]
        assert rows[0::3] == ["› The Cellar  by Nobody", "Crossroads"]
        assert rows[1].startswith("Last played 2") and rows[1].endswith("0 endings found")
        assert rows[4].endswith("1 ending found")
        assert (await driver.press_keys_until_exit("down enter")).path == other_path


async def test_story_that_has_moved_leaves_the_game_open(tmp_path):
    other_path = write_story(tmp_path / "other", CROSSROADS)
    play_session(other_path, tmp_path / "saves", 1)
    other_path.unlink()
    async with run_app(tmp_path) as driver:
        await driver.press_keys("L enter")
        await driver.wait_for_text("does not exist")
        await driver.press_keys("1")
        assert driver.game.last_turn == 1


async def test_browser_descends_and_asks_which_of_several_stories(tmp_path, monkeypatch):
    for name in "east.ink", "west.ink":
        write_story(tmp_path / "games", f"To the {name}.", name)
    (tmp_path / "games" / "cover.png").touch()
    monkeypatch.chdir(tmp_path)
    async with run_app(tmp_path) as driver:
        await driver.press_keys("L f g a m enter")
        assert "west.ink" in driver.get_text() and "cover.png" not in driver.get_text()
        await driver.press_keys("enter")
        await driver.wait_for_text("Which story of games?")
        assert (await driver.press_keys_until_exit("down enter")).path.name == "west.ink"


async def test_browser_with_many_entries_has_no_blank_rows(tmp_path, monkeypatch):
    for index in range(50):
        (tmp_path / f"game{index}").mkdir()
    monkeypatch.chdir(tmp_path)
    async with run_app(tmp_path) as driver:
        await driver.press_keys("L f")
        assert driver.get_region("HintLabel").bottom + 1 == driver.get_region(".box").bottom


async def test_browser_accepts_a_quoted_path(tmp_path):
    other_path = write_story(tmp_path / "two words", CROSSROADS)
    async with run_app(tmp_path) as driver:
        await driver.press_keys("L f")
        driver.app.focused.value = f"'{other_path}' "
        await driver.wait_for_render()
        assert (await driver.press_keys_until_exit("enter")).path == other_path


@pytest.mark.parametrize(("keys", "expected_name"), [(["down", "enter"], "west.ink"), (["escape"], None)])
async def test_picker_app_returns_the_selected_story(tmp_path, keys, expected_name):
    for name in "east.ink", "west.ink":
        write_story(tmp_path, f"To the {name}.", name)
    with pytest.raises(MultipleStoriesError) as error_info:
        Story.from_file(tmp_path)
    async with (app := StoryPickerApp(error_info.value, tmp_path)).run_test() as pilot:
        await pilot.press(*keys)
    assert app.return_value == (expected_name and tmp_path / expected_name)
