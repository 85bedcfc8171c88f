"""Forks in the rewind pane, marks on choices and text, skipping, and the list of endings."""

from support.app import CROSSROADS, run_app


async def test_keys_and_clicks_step_sideways_at_a_fork(tmp_path):
    async with run_app(tmp_path, CROSSROADS) as driver:
        await driver.press_keys("right_square_bracket")
        assert "This path has no fork" in driver.get_text()
        await driver.press_keys("1 1 home 2 home 3")
        assert "3/3" in driver.get_text("RewindPane")
        await driver.press_keys("right_square_bracket")
        assert (driver.game.marked_turn, driver.game.last_turn) == (1, 2)
        assert "Alternative 1 of 3 at turn 1." in driver.get_text()
        assert "Trees close in." in driver.get_text("TranscriptView")
        await driver.click_text("1/3", "RewindPane")
        assert "The river is cold." in driver.get_text("TranscriptView")
        await driver.click_text("‹", "RewindPane")
        assert driver.game.turn.choice.text == "Forest"
        await driver.press_keys("left_square_bracket")
        assert driver.game.turn.choice.text == "Home"


async def test_rewind_pane_keeps_turns_visible_around_the_marker(tmp_path):
    async with run_app(tmp_path, "- (top) Tick.\n+ [On] -> top", size=(80, 24)) as driver:
        await driver.press_keys("1 " * 30 + "left " * 15)
        assert driver.get_text("RewindPane").split("\n")[1].startswith(" 13 On")


async def test_turn_that_was_cut_after_shows_its_branches(tmp_path):
    async with run_app(tmp_path, CROSSROADS) as driver:
        await driver.press_keys("1 home 2 home c")
        assert "↓2 cut off" in driver.get_text("RewindPane")


async def test_choices_are_marked_as_taken_or_exhausted(tmp_path):
    async with run_app(tmp_path, CROSSROADS) as driver:
        await driver.press_keys("1 1 home 3 home")
        assert driver.get_text("ChoiceList").split("\n") == [
            "  1  Forest  taken",
            "  2  River",
            "✓ 3  Home  all tried",
        ]
        await driver.press_keys("1 2 1 1 1")
        assert "Forest  taken elsewhere" not in driver.get_text("ChoiceList")
        await driver.press_keys("R")
        assert "Forest  taken elsewhere" in driver.get_text("ChoiceList")


async def test_key_goes_to_nearest_untried_choice(tmp_path):
    async with run_app(tmp_path, CROSSROADS) as driver:
        await driver.press_keys("1 1 tab asterisk")
        assert "› 2  Climb" in driver.get_text("ChoiceList")
        await driver.press_keys("enter")
        assert driver.game.turn.choice.text == "Climb"


async def test_only_unread_text_is_marked_after_an_update(tmp_path):
    async with run_app(tmp_path, CROSSROADS) as driver:
        await driver.press_keys("1")
        assert driver.list_unread_rows() == ["Trees close in.", "› 1  Rest", "  2  Climb"]
        await driver.press_keys("left right")
        assert driver.list_unread_rows() == []
    source = CROSSROADS.replace("Trees close in.", "Trees close in.\nAn owl calls.").replace(
        "[Climb]", "[Climb up]"
    )
    async with run_app(tmp_path, source, resume=False) as driver:
        await driver.press_keys("1")
        assert driver.list_unread_rows() == ["An owl calls.", "  2  Climb up"]


async def test_marks_stay_off_after_a_restart(tmp_path):
    async with run_app(tmp_path, CROSSROADS) as driver:
        await driver.press_keys("1 left M")
        assert "taken" not in driver.get_text("ChoiceList")
    async with run_app(tmp_path, CROSSROADS) as driver:
        await driver.press_keys("2")
        assert driver.list_unread_rows() == []
        await driver.press_keys("M")
        assert driver.list_unread_rows() == ["The river is cold."]


async def test_key_skips_read_turns_up_to_unread_text(tmp_path):
    async with run_app(tmp_path, CROSSROADS) as driver:
        await driver.press_keys("1 2 1 1 R 1 2 greater_than_sign")
        assert "Skipped 3 turns." in driver.get_text()
        assert driver.list_unread_rows() == ["You see the sea."]
        await driver.press_keys("greater_than_sign")
        assert "Skipping needs a turn with a single choice" in driver.get_text()


async def test_endings_list_has_only_those_found_and_opens_one(tmp_path):
    async with run_app(tmp_path, CROSSROADS) as driver:
        await driver.press_keys("E")
        assert "You have not reached an ending yet" in driver.get_text()
        await driver.press_keys("enter escape 1 1 home 2 E")
        text = driver.get_text(".box")
        assert "2 endings found" in text and "You sleep." in text and "The river is cold." in text
        assert "sea" not in text and "stay" not in text
        await driver.press_keys("up enter")
        assert driver.get_text("TranscriptView").endswith("You sleep.")
    async with run_app(tmp_path, CROSSROADS, resume=False) as driver:
        await driver.press_keys("E enter")
        assert driver.get_text("TranscriptView").endswith("The river is cold.")
        assert "Loaded another game" in driver.get_text()
