"""Migration in the app: on resuming a save, and on each edit under --watch."""

from threading import Event

from support.app import play_session, run_app, write_story
from support.stories import CELLAR

from inkterm import Snapshot, Story
from inkterm.migration import get_rules_path
from inkterm.ui import live_reload

WITHOUT_CELLAR = CELLAR[: CELLAR.index("+ [Go down]")] + CELLAR[CELLAR.index("=== radio") :]


async def test_migration_shows_status_message_and_m_opens_report(tmp_path):
    play_session(write_story(tmp_path), tmp_path / "saves", 0)
    async with run_app(tmp_path, CELLAR.replace("gold", "coins")) as driver:
        assert "another version" in driver.get_text("NotificationBar")
        assert "with 2 coins" in driver.get_text("TranscriptView")
        await driver.press_keys("m")
        assert "gold" in driver.get_text(".box")
        await driver.press_keys("escape l")
        assert "story has changed" in driver.get_text("SaveList")


async def test_report_opens_automatically_if_review_is_needed(tmp_path):
    play_session(write_story(tmp_path), tmp_path / "saves", 0, 2)
    async with run_app(tmp_path, WITHOUT_CELLAR) as driver:
        await driver.wait_for_text("Migration report")


async def test_atomic_rename_triggers_reload(tmp_path):
    async with run_app(tmp_path, watch=True) as driver:
        assert "gold" in driver.get_text("VariablesPane")
        await driver.press_keys("1 3 1 left")
        write_story(tmp_path, CELLAR.replace("apples", "pears"), "draft").replace(tmp_path / "story.ink")
        await driver.wait_for_text("smells of pears")
        assert (driver.game.marked_turn, driver.game.last_turn) == (2, 3)
        assert "Reloaded by carry" in driver.get_text("NotificationBar")
        await driver.wait_for_text("The marker is at turn 2.")


async def test_reload_preserves_scroll_position(tmp_path):
    source = "".join(f"Line {number}.\n" for number in range(60)) + "+ [On] -> END"
    async with run_app(tmp_path, source, watch=True) as driver:
        await driver.press_keys("space space")
        assert "Line 30." in driver.get_text("TranscriptView")
        write_story(tmp_path, source.replace("Line 30.", "Edited."))
        await driver.wait_for_text("Edited.")
        write_story(tmp_path, source + "\n-> nowhere")
        await driver.wait_for_text("last good version")
        assert "Reloaded" not in driver.get_text()


async def test_compile_error_persists_until_missing_include_is_created(tmp_path):
    async with run_app(tmp_path, watch=True) as driver:
        write_story(tmp_path, "INCLUDE parts/attic.ink\n" + CELLAR.replace("apples.", "apples. {smell()}"))
        await driver.wait_for_text("story.ink:1: error")
        await driver.press_keys("3")
        assert "apples." in driver.get_text("TranscriptView") and "last good version" in driver.get_text(
            "NotificationBar"
        )
        for smell in ("Damp", "Soot"):
            write_story(tmp_path / "parts", f"=== function smell ===\n{smell}.", "attic.ink")
            await driver.wait_for_text(f"apples. {smell}.")
        assert "last good version" not in driver.get_text()


async def test_empty_story_file_leaves_game_unchanged(tmp_path):
    async with run_app(tmp_path, watch=True) as driver:
        await driver.press_keys("1 3")
        write_story(tmp_path, "")
        await driver.wait_for_text("is empty")
        assert driver.game.last_turn == 2


async def test_restoring_deleted_knot_restores_its_turns(tmp_path):
    async with run_app(tmp_path, watch=True) as driver:
        await driver.press_keys("1 3")
        write_story(tmp_path, WITHOUT_CELLAR)
        await driver.wait_for_text("Reloaded")
        assert driver.game.last_turn == 1
        write_story(tmp_path)
        await driver.wait_for_text("smells of apples")
        write_story(tmp_path, WITHOUT_CELLAR)
        await driver.wait_for_text("turn 1 ")
        await driver.press_keys("1")
    knot_paths = {Snapshot.from_file(path).turns[-1].place for path in tmp_path.glob("saves/*/*.inksave")}
    assert knot_paths == {"cellar", "hall"}


async def test_w_toggles_strategy_between_carry_and_replay(tmp_path):
    async with run_app(tmp_path, watch=True) as driver:
        await driver.press_keys("1 1 3")
        write_story(tmp_path, CELLAR.replace("gold++", "gold += 10"))
        await driver.wait_for_text("Reloaded by carry")
        for strategy, expected_gold in [("replay", 21), ("carry", 3)]:
            await driver.press_keys("w")
            await driver.wait_for_text(f"Reloaded by {strategy}")
            assert driver.game.variables["gold"] == expected_gold


async def test_rules_file_is_watched(tmp_path):
    async with run_app(tmp_path, watch=True) as driver:
        await driver.press_keys("1")
        write_story(tmp_path, CELLAR.replace("gold", "coins"))
        await driver.wait_for_text("Reloaded")
        rules_path = get_rules_path(Story.from_file(tmp_path / "story.ink"))
        rules_path.write_text("[half")
        await driver.wait_for_text("last good version")
        assert rules_path.name in "".join(driver.get_text("NotificationBar").split())


async def test_turn_played_during_migration_is_preserved(tmp_path, monkeypatch):
    load_snapshot, turn_played = live_reload.load_snapshot, Event()

    def load_after_turn(*arguments):
        turn_played.wait(timeout=30)
        return load_snapshot(*arguments)

    monkeypatch.setattr(live_reload, "load_snapshot", load_after_turn)
    async with run_app(tmp_path, watch=True) as driver:
        await driver.press_keys("1 w 3")
        turn_played.set()
        await driver.wait_for_text("Reloaded by replay")
        assert driver.game.last_turn == 2
