"""A burst of keys has the same effect as the same keys sent one at a time."""

from support.app import run_app


async def test_arrow_and_digit_keys_are_processed_in_order(tmp_path):
    async with run_app(tmp_path) as driver:
        await driver.press_keys("down enter down enter 1 enter 2 left left enter")
        assert [turn.action for turn in driver.game.turns[1:]] == [1, 1, 0, 0, 1]
        assert driver.game.marked_turn == 4


async def test_queued_slot_name_does_not_trigger_bindings(tmp_path):
    async with run_app(tmp_path) as driver:
        await driver.press_keys("1 1 left s c u r R 1 q enter 3")
        assert driver.session.saves.resolve_save_path("curR1q").exists()
        assert [turn.action for turn in driver.game.turns[1:]] == [0, 2]


async def test_queued_keys_reach_consecutive_dialogs(tmp_path):
    async with run_app(tmp_path) as driver:
        await driver.press_keys("e g o enter 4 0 enter 1 a enter w enter r a d enter s enter l enter 1")
        assert (driver.game.variables["gold"], driver.game.last_turn) == (41, 3)
        assert (driver.game.turn.runner, driver.game.turn.place) == ("w", "radio")


async def test_search_bar_receives_query_and_restores_focus(tmp_path):
    async with run_app(tmp_path) as driver:
        await driver.press_keys("3 1 1 slash c e l l a r enter escape 2")
        assert driver.game.turn.choice.text == "Sleep"
