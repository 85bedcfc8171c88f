"""What a published game puts on the screen: bracket tags, speakers, sounds, links and disabled choices."""

import pytest
from support.app import run_app, run_app_on_path
from support.exports import build_script, write_directory


def write_export(directory, source):
    files = {"index.html": '<script src="story.js"></script>', "story.js": build_script(source)}
    return write_directory(directory / "game", files)


def record_opened_urls(driver):
    driver.app.open_url = (urls := []).append
    return urls


async def test_bracket_tags_of_a_web_export_are_formatting_in_every_pane(tmp_path):
    source = "VAR n = 0\n[info]Low tide.[/info]\n+ \\[info\\]Wade\\[/info\\]\n~ n++\n[info]Wade[/info] -> END"
    async with run_app_on_path(write_export(tmp_path, source), tmp_path / "saves") as driver:
        assert "Low tide." in driver.get_text() and "info" not in driver.get_text()
        for keys in "0", "enter f enter enter", "T":
            await driver.press_keys(keys)
            assert "Wade" in driver.get_text() and "info" not in driver.get_text()
        await driver.press_keys("escape escape escape slash i n f o enter")
        assert "is not in the story so far" in driver.get_text()


async def test_speaker_is_bold_and_sound_is_a_caption(tmp_path):
    async with run_app(tmp_path, "Who goes there? # speaker: Guard # AUDIO: bell.mp3") as driver:
        assert driver.get_text("TranscriptView").split("\n")[1:] == [
            "[Sound: bell.mp3]",
            "",
            "Guard: Who goes there?",
        ]
        assert driver.get_style("Guard").bold and driver.get_style("[Sound").italic


async def test_disabled_choice_is_shown_but_cannot_be_taken(tmp_path):
    async with run_app(tmp_path, "A door.\n+ [Unlock # UNCLICKABLE] -> END\n+ [Knock] -> END") as driver:
        assert driver.get_text("ChoiceList").split("\n") == ["  1  Unlock  unavailable", "› 2  Knock"]
        await driver.press_keys("1 up enter 0")
        assert "1 Unlock (unavailable)" in driver.get_text() and "2 Knock (" not in driver.get_text()
        await driver.press_keys("enter")
        await driver.click_text("Unlock", "ChoiceList")
        assert driver.game.last_turn == 0 and "Choice 1 is disabled" in driver.get_text()


async def test_link_shows_its_address_and_opens_only_when_confirmed(tmp_path):
    source = (
        'See <a href="https:\\/\\/example.com/map">the map</a> or <a href="file:\\/\\/notes.txt">notes</a>.'
    )
    async with run_app(tmp_path, source) as driver:
        urls = record_opened_urls(driver)
        assert "example.com" not in driver.get_text()
        await driver.click_text("the map")
        assert "https://example.com/map" in driver.get_text(".box")
        await driver.press_keys("enter o down enter")
        assert "Only http, https and mailto" in driver.get_text(".box")
        await driver.press_keys("enter")
        assert urls == []
        await driver.press_keys("o enter y")
        assert urls == ["https://example.com/map"]


async def test_link_to_a_choice_takes_it(tmp_path):
    source = "Go to [link=Quay]the water[/link].\n+ [Town] -> END\n+ [Quay] Gulls. -> END"
    async with run_app_on_path(write_export(tmp_path, source), tmp_path / "saves") as driver:
        await driver.click_text("the water")
        assert driver.game.turn.choice.text == "Quay"
        await driver.click_text("the water")
        assert "not a choice of this turn" in driver.get_text()


@pytest.mark.parametrize("width", [100, 101, 102])
async def test_bidirectional_override_ends_within_each_row(tmp_path, width):
    text = "\N{RIGHT-TO-LEFT OVERRIDE}" + "word " * 40
    async with run_app(
        tmp_path, f"{text}\n+ [{text}]\n- {text}\n+ [{text}] -> END", size=(width, 30)
    ) as driver:
        for keys in "1", "T":
            await driver.press_keys(keys)
            segments = [
                segment.text for row in driver.get_rows() for segment in row if "\u202e" in segment.text
            ]
            assert segments and all(text.count("\u202e") == text.count("\u202c") for text in segments)
