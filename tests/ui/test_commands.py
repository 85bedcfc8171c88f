"""Commands that collect input through dialogs."""

import asyncio
import threading
import time

from support.app import CROSSROADS, run_app
from support.stories import CELLAR, round_trip_snapshot

from inkterm import InkError
from inkterm.cli import main


async def test_transcript_export_requires_confirmation_to_overwrite(tmp_path):
    (output_path := tmp_path / "out.md").write_text("existing")
    async with run_app(tmp_path) as driver:
        await driver.press_keys("3 x")
        await driver.submit_input(str(output_path))
        await driver.press_keys("enter")
        assert output_path.read_text() == "existing"
        await driver.press_keys("x")
        await driver.submit_input(str(output_path))
        await driver.press_keys("y")
        await driver.wait_for_text("The transcript is in")
    assert output_path.read_text().endswith("> Go down\n\nThe cellar smells of apples.\n")


async def test_variable_assignment_is_validated_and_recorded(tmp_path):
    async with run_app(tmp_path) as driver:
        await driver.press_keys("1 1 left e")
        await driver.submit_input("gold")
        await driver.submit_input("lots")
        assert "is not a value" in driver.get_text()
        assert driver.game.last_turn == 2
        await driver.submit_input("40")
        assert "Set gold to 40" in driver.get_text("TranscriptView")
        await driver.press_keys("1 home")
        assert driver.game.variables["gold"] == 1
        assert round_trip_snapshot(driver.game).variables["gold"] == 41


async def test_jump_and_runner_commands_create_turns(tmp_path):
    async with run_app(
        tmp_path, CELLAR + "    === shop(price) ===\n    It costs {price}.\n    + [Pay] -> hall"
    ) as driver:
        await driver.press_keys("g")
        await driver.submit_input("shop")
        await driver.submit_input("7")
        assert driver.get_text("TranscriptView").endswith("Jump to shop\n\nIt costs 7.")
        await driver.press_keys("a enter")
        await driver.submit_input("wireless")
        await driver.submit_input("radio")
        assert "wireless · turn 2" in driver.get_text("TitleBar")
        await driver.press_keys("a enter")
        assert "Pay" in driver.get_text("ChoiceList")
        assert round_trip_snapshot(driver.game).num_runners == 2
        await driver.press_keys("left")
        assert "Listen" in driver.get_text("ChoiceList")


async def test_empty_or_duplicate_runner_name_is_rejected(tmp_path):
    async with run_app(tmp_path) as driver:
        await driver.press_keys("a enter enter")
        assert "The runner name is empty" in driver.get_text(".box")
        await driver.submit_input(driver.game.turn.runner)
        assert f"“{driver.game.turn.runner}” already exists" in driver.get_text(".box")
        assert len(driver.game.runners) == 1


async def test_go_to_plays_a_real_path_to_a_knot_or_a_line(tmp_path):
    async with run_app(tmp_path, CROSSROADS) as driver:
        await driver.press_keys("2 G s u m enter")
        await driver.wait_for_text("Reached summit in 5 turns.")
        assert driver.game.variables["height"] == 3
        await driver.press_keys("G")
        await driver.submit_input(f"story.ink:{CROSSROADS.splitlines().index('    You sleep.') + 1}")
        await driver.wait_for_text("in 2 turns.")
        assert [turn.choice.text for turn in driver.game.turns[1:]] == ["Forest", "Rest"]
        await driver.press_keys("l")
        assert "The river is cold." in driver.get_text("SaveList")


async def test_go_to_gives_the_reason_when_no_path_exists(tmp_path):
    async with run_app(tmp_path, CROSSROADS + "=== attic ===\nDust. -> END") as driver:
        await driver.press_keys("1 G a t t i c enter")
        await driver.wait_for_text("No path leads to attic. Nothing diverts to")
        assert driver.game.last_turn == 1


async def test_closing_the_progress_dialog_cancels_the_search(tmp_path, monkeypatch):
    stopped = threading.Event()

    def search_until_cancelled(story, host, target, seed, is_cancelled):
        while not is_cancelled():
            time.sleep(0.01)
        stopped.set()
        raise InkError("Cancelled.")

    monkeypatch.setattr("inkterm.analysis.navigation.find_path_to", search_until_cancelled)
    async with run_app(tmp_path, CROSSROADS) as driver:
        await driver.press_keys("G s u m enter")
        await driver.wait_for_text("Looking for a path to summit")
        await driver.press_keys("escape 2")
        assert await asyncio.to_thread(stopped.wait, 30)
        assert driver.game.turn.choice.text == "River" and "Cancelled" not in driver.get_text()


async def test_playthrough_is_saved_beside_the_story_and_replays(tmp_path):
    async with run_app(tmp_path, CROSSROADS) as driver:
        await driver.press_keys("1 1 P enter")
        await driver.wait_for_text("The playthrough is in")
    [path] = (tmp_path / "playthroughs").iterdir()
    assert "You sleep." in path.read_text("utf-8")
    assert main(["test", str(tmp_path / "story.ink"), str(path.parent)]) == 0


async def test_story_with_only_knots_offers_them(tmp_path):
    source = "=== smith ===\nClang.\n+ [Leave] -> END\n=== baker ===\nWarm bread. -> END"
    async with run_app(tmp_path, source) as driver:
        assert "Nothing at the top of the story leads to a knot." in driver.get_text()
        assert driver.get_text("ChoiceList").split("\n") == ["› 1  smith", "  2  baker"]
        await driver.press_keys("2")
        assert "Warm bread." in driver.get_text() and "The end" not in driver.get_text()
        await driver.press_keys("0 s m enter")
        assert "Leave" in driver.get_text("ChoiceList")
