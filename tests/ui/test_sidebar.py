"""The rewind pane and the variables pane."""

from support.app import run_app
from support.stories import get_line_texts


async def test_rewind_pane_lists_choice_knot_and_changes(tmp_path):
    async with run_app(tmp_path) as driver:
        await driver.press_keys("1 2 2")
        assert "hall · 1 change" in driver.get_text("RewindPane")
        assert "gold" not in driver.get_text("RewindPane"), "names are hidden until the variables pane opens"
        await driver.press_keys("v")
        assert [row.strip() for row in driver.get_text("RewindPane").split("\n")[3:9]] == [
            "1 Dig",
            "hall · gold 1→2",
            "2 Take the rope",
            "hall · pack +rope",
            "▶3 Go down",
            "cellar",
        ]


async def test_truncated_change_shows_new_value(tmp_path):
    source = "VAR lamp_lit = false\n* [Strike a match]\n~ lamp_lit = true\n- * [Wait] -> END"
    async with run_app(tmp_path, source) as driver:
        await driver.press_keys("1 v")
        assert "lamp_lit→true" in driver.get_text("RewindPane")


async def test_narrow_screen_hides_sidebar_until_toggled(tmp_path):
    async with run_app(tmp_path, size=(44, 16)) as driver:
        assert (
            "You stand in the hall, with 1 gold." in driver.get_text() and "─Rewind" not in driver.get_text()
        )
        assert "? Help" in driver.get_text("KeyBar")
        await driver.press_keys("question_mark")
        assert driver.find_text_offset("Rewinding")[1] > driver.find_text_offset("Show or hide tags")[1], (
            "one column"
        )
        await driver.press_keys("escape r")
        assert "─Rewind" in driver.get_text()


async def test_moving_marker_updates_every_widget(tmp_path):
    async with run_app(tmp_path) as driver:
        await driver.press_keys("v 1 2 1 left left")
        assert driver.get_text("TranscriptView").endswith("with 2 gold.")
        assert "✓ 2  Take the rope" in driver.get_text("ChoiceList")
        assert "gold 1 → 2" in driver.get_text("VariablesPane")
        assert "Another choice starts a branch" in driver.get_text("Divider")
        assert "turn 1 of 3" in driver.get_text("TitleBar")
        for keys, expected_turn in [("home left", 0), ("right", 1), ("end right", 3), ("tab up up", 1)]:
            await driver.press_keys(keys)
            assert driver.game.marked_turn == expected_turn
        await driver.click_text("Take the rope", "RewindPane")
        assert driver.game.marked_turn == 2


async def test_repeated_choice_preserves_later_turns_and_cut_is_undoable(tmp_path):
    async with run_app(tmp_path) as driver:
        await driver.press_keys("1 1 1 home 1")
        assert (driver.game.marked_turn, driver.game.last_turn) == (1, 3)
        await driver.press_keys("c")
        assert driver.game.last_turn == 1
        await driver.press_keys("u home 3")
        assert "Left 3 turns on another branch" in driver.get_text()
        await driver.press_keys("u")
        assert (driver.game.last_turn, driver.game.variables["gold"]) == (3, 4)
        await driver.press_keys("U")
        assert get_line_texts(driver.game) == ["The cellar smells of apples."]
        await driver.press_keys("c")
        assert "no later turns" in driver.get_text()


async def test_scrollbar_click_scrolls_without_moving_marker(tmp_path):
    async with run_app(tmp_path) as driver:
        for _ in range(500):
            driver.session.choose(0)
        await driver.press_keys("left")
        assert "▶499 Dig" in driver.get_text("RewindPane")
        assert "Dig" in driver.get_text("RewindPane").split("\n")[1], "the top row starts an item"
        await driver.pilot.click(offset=(99, 2))
        await driver.wait_for_text("0 The beginning")
        assert driver.game.marked_turn == 499


async def test_variables_pane_shows_sparklines_filter_and_change_list(tmp_path):
    async with run_app(tmp_path) as driver:
        await driver.press_keys("1 2 1 v")
        assert "▁▄▄▇" in driver.get_text("VariablesPane")
        assert "pack rope" in driver.get_text("VariablesPane")
        await driver.press_keys("f G o enter")
        assert "pack" not in driver.get_text("VariablesPane")
        await driver.press_keys("enter")
        assert [row.strip() for row in driver.get_text("ChangeList").split("\n")[:3]] == [
            "0  1  The beginning",
            "1  1 → 2  Dig",
            "▶3  2 → 3  Dig",
        ]
        await driver.press_keys("up")
        assert driver.game.marked_turn == 1
        await driver.press_keys("escape escape")
        await driver.click_text("pack", "VariablesPane")
        await driver.click_text("+rope", "VariablesPane")
        assert driver.game.marked_turn == 2
