"""Persistence of the theme and of pane visibility."""

from support.app import run_app

from inkterm.ui.themed_app import NIGHT_THEME, PAPER_THEME


async def test_theme_and_pane_visibility_persist(tmp_path):
    async with run_app(tmp_path) as driver:
        assert "─Variables" not in driver.get_text() and "─Rewind" in driver.get_text()
        driver.app.theme = "inkterm-paper"
        await driver.press_keys("r v")
    async with run_app(tmp_path) as driver:
        assert driver.app.theme == "inkterm-paper"
        assert "─Variables" in driver.get_text() and "─Rewind" not in driver.get_text()


async def test_unknown_theme_falls_back_to_default(tmp_path):
    (tmp_path / "saves").mkdir()
    (tmp_path / "saves" / "preferences.json").write_text(
        '{"theme": "unknown", "rewind": true, "variables": true}'
    )
    async with run_app(tmp_path) as driver:
        assert driver.app.theme == "inkterm-night"


async def test_initial_and_changed_theme_color_the_page(tmp_path):
    async with run_app(tmp_path) as driver:
        assert driver.get_style("You stand").bgcolor.triplet.hex == NIGHT_THEME.background
        for theme in PAPER_THEME, NIGHT_THEME:
            driver.app.theme = theme.name
            await driver.wait_for_render()
            assert driver.get_style("You stand").bgcolor.triplet.hex == theme.background
