"""The footer, the help dialog and the command palette."""

import pytest
from support.app import run_app

from inkterm.ui.keymap import COMMAND_BINDINGS, get_key_label


@pytest.mark.parametrize(
    ("size", "field"), [((80, 24), "description"), ((140, 40), "tooltip"), ((60, 70), "tooltip")]
)
async def test_help_lists_every_binding_without_scrolling(tmp_path, size, field):
    async with run_app(tmp_path, size=size) as driver:
        await driver.press_keys("question_mark")
        entries = (f"{get_key_label(binding)} {getattr(binding, field)}" for binding in COMMAND_BINDINGS)
        assert [entry for entry in entries if entry not in driver.get_text()] == []


async def test_footer_fits_80_columns(tmp_path):
    async with run_app(tmp_path, size=(80, 24)) as driver:
        assert "s Save" in driver.get_text("KeyBar") and "q Quit" in driver.get_text("KeyBar")


async def test_footer_keys_are_clickable_and_follow_the_focus(tmp_path):
    async with run_app(tmp_path) as driver:
        await driver.press_keys("1")
        await driver.click_text("Back", "KeyBar")
        await driver.wait_for_text("turn 0 of 1")
        await driver.press_keys("slash")
        await driver.wait_for_text("↑ Earlier ↓ Later esc Close", "KeyBar")


async def test_every_binding_is_in_the_palette_and_can_run(tmp_path):
    async with run_app(tmp_path) as driver:
        titles = {command.title for command in driver.app.get_system_commands(driver.app.screen)}
        assert titles == {"Theme", *(binding.description for binding in COMMAND_BINDINGS)}
        await driver.press_keys("1 3")
        for binding in COMMAND_BINDINGS:
            if binding.key != "q":
                assert await driver.app.run_action(binding.action, driver.app.screen), binding.action
                await driver.app.key_queue.wait_until_idle()
                await driver.press_keys("escape")
                assert len(driver.app.screen_stack) == 1


async def test_command_palette_runs_command(tmp_path):
    async with run_app(tmp_path) as driver:
        await driver.press_keys("1 ctrl+p f i r s t")
        await driver.wait_for_text("Go to the first turn")
        await driver.press_keys("enter")
        await driver.wait_for_text("turn 0 of 1")
