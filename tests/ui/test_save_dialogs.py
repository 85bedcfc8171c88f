"""Saving and loading in the app."""

from support.app import play_session, run_app, write_story


async def test_loading_slot_retains_previous_autosave(tmp_path):
    async with run_app(tmp_path) as driver:
        await driver.press_keys("3 s")
        await driver.submit_input("apples")
        await driver.wait_for_text("Saved as “apples”")
        await driver.press_keys("1 1 l")
        assert "turn 1 · cellar · 2" in driver.get_text()
        assert "The cellar smells of apples." in driver.get_text("SaveList")
        await driver.press_keys("enter")
        await driver.wait_for_text("Loaded at turn 1")
        await driver.press_keys("l")
        await driver.click_text("Autosave of an earlier game")
        await driver.wait_for_text("Loaded at turn 3")


async def test_overwriting_or_deleting_slot_requires_confirmation(tmp_path):
    async with run_app(tmp_path) as driver:

        def list_slots():
            return [
                (entry.name, entry.summary.turn)
                for entry in driver.session.saves.list_entries()
                if not entry.is_autosave
            ]

        await driver.press_keys("s enter")
        await driver.wait_for_text("Saved as")
        await driver.press_keys("1 s down enter n")
        assert list_slots() == [("Turn 0", 0)]
        await driver.press_keys("s down enter")
        await driver.click_text("y Replace")
        await driver.wait_for_text("Saved as")
        await driver.press_keys("l d enter")
        assert list_slots() == [("Turn 0", 1)]
        await driver.press_keys("d y")
        assert list_slots() == []


async def test_latest_autosave_is_resumed(tmp_path):
    play_session(write_story(tmp_path), tmp_path / "saves", 0, 2)
    async with run_app(tmp_path) as driver:
        assert "Resumed at turn 2" in driver.get_text()
        assert "› Dig" in driver.get_text("TranscriptView")


async def test_write_failure_is_reported_and_not_fatal(tmp_path):
    (tmp_path / "saves").write_text("a file where the directory should be")
    async with run_app(tmp_path) as driver:
        await driver.press_keys("1")
        await driver.wait_for_text("Autosave failed")
        await driver.press_keys("1 s enter")
        await driver.wait_for_text("cannot be created")
        assert driver.game.last_turn == 2
        (tmp_path / "saves").unlink()
        assert driver.session.saves.list_entries()[0].summary.turn == 2
        await driver.press_keys("1")
        assert "Autosave failed" not in driver.get_text()


async def test_quit_requires_confirmation_if_autosave_fails(tmp_path):
    (tmp_path / "saves").write_text("a file where the directory should be")
    async with run_app(tmp_path) as driver:
        await driver.press_keys("1 q")
        assert "The latest turns would be lost" in driver.get_text(".box")
        await driver.press_keys("enter 1")
        assert driver.game.last_turn == 2


async def test_loading_story_file_as_save_is_rejected(tmp_path):
    async with run_app(tmp_path) as driver:
        await driver.press_keys("1 l f")
        await driver.submit_input(str(tmp_path / "story.ink"))
        await driver.wait_for_text("is a story, not a save")
        assert driver.game.last_turn == 1
