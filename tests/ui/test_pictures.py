"""Pictures in the transcript and in the viewer, and the terminal's graphics protocols."""

import base64
import io
import random
import re
import subprocess
import sys
from itertools import product

import pytest
from PIL import Image
from support.app import run_app, write_story

from inkterm import Story
from inkterm.ui.pictures.graphics import (
    HALF_CELL_GRAPHICS,
    GraphicsProtocol,
    TerminalGraphics,
    names_picture,
    parse_terminal_reply,
)
from inkterm.ui.pictures.loader import PictureLoader
from inkterm.ui.pictures.model import PictureRequest
from inkterm.ui.pictures.rendering import render_picture
from inkterm.ui.pictures.sixel import encode_sixels

RED, BLUE = (255, 0, 0), (0, 0, 255)
GALLERY = """
    The gate.
    + [Enter]
    - The hall. # IMAGE: red.png
    + [Climb]
    - The tower. # IMAGE: blue.png
    + [Look] -> END
"""


@pytest.fixture
def directory(tmp_path):
    Image.new("RGB", (20, 8), RED).save(tmp_path / "red.png")
    Image.new("RGB", (400, 400), BLUE).save(tmp_path / "blue.png")
    return tmp_path


def count_cells(driver, color):
    return sum(
        len(segment.text)
        for row in driver.get_rows()
        for segment in row
        if "▀" in segment.text and segment.style.color.triplet == color
    )


async def test_picture_scrolls_and_rewinds_with_the_page(directory):
    async with run_app(directory, GALLERY) as driver:
        await driver.press_keys("1")
        await driver.wait_for_text("▀")
        assert count_cells(driver, RED) == 20 * 4
        assert "red.png" not in driver.get_text() and "enlarge: p" in driver.get_text("Divider")
        await driver.press_keys("1")
        await driver.wait_for_text("▀" * 26)
        assert count_cells(driver, BLUE) == 26 * 13
        await driver.press_keys("b")
        assert 0 < count_cells(driver, BLUE) < 26 * 13 and "The gate." in driver.get_text()
        await driver.press_keys("left")
        assert (count_cells(driver, RED), count_cells(driver, BLUE)) == (80, 0)
        await driver.press_keys("left")
        assert "▀" not in driver.get_text()


async def test_viewer_enlarges_the_pictures_of_the_page(directory):
    async with run_app(directory, GALLERY) as driver:
        await driver.press_keys("p")
        assert "There is no picture on this page." in driver.get_text()
        await driver.press_keys("1 1 p")
        await driver.wait_for_text("▀" * 58)
        assert count_cells(driver, BLUE) == 58 * 29
        await driver.press_keys("left")
        await driver.wait_for_text("▀" * 100)
        assert count_cells(driver, RED) == 100 * 20 and "1/2 →  [Image: red.png]" in driver.get_text()
        await driver.press_keys("escape left")
        await driver.wait_for_text("▀" * 20)
        await driver.click_text("▀")
        assert "esc closes  [Image: red.png]" in driver.get_text()


@pytest.mark.parametrize(("content", "reason"), [(None, "is not a file"), (b"\x89PNG", "is damaged")])
async def test_missing_or_damaged_picture_keeps_its_caption(tmp_path, content, reason):
    if content:
        (tmp_path / "red.png").write_bytes(content)
    async with run_app(tmp_path, GALLERY) as driver:
        await driver.press_keys("1 p")
        await driver.wait_for_text(f"red.png {reason}")
        await driver.press_keys("escape")
        assert "[Image: red.png]" in driver.get_text("TranscriptView")


async def test_no_color_shows_the_caption(directory, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    requests = []
    monkeypatch.setattr(PictureLoader, "set_requests", lambda _, new_requests: requests.extend(new_requests))
    async with run_app(directory, GALLERY) as driver:
        await driver.press_keys("1 p")
        assert requests == []
        assert "[Image: red.png]" in driver.get_text() and "Pictures need color" in driver.get_text()


async def test_cache_is_bounded_and_holds_every_visible_picture(tmp_path):
    for number in range(60):
        Image.new("RGB", (2, 2), (number, 0, 255)).save(tmp_path / f"{number}.png")
    pages = ("".join(f'<img src="{n}.png">\n' for n in numbers) for numbers in (range(30), range(30, 60)))
    async with run_app(
        tmp_path, "Last.\n+ [On]\n- # CLEAR\n".join(pages) + "+ [On] -> END", size=(80, 80)
    ) as driver:
        await driver.wait_for_text(" ".join(["▀▀"] * 30), "TranscriptView")
        await driver.press_keys("1")
        await driver.wait_for_text(" ".join(["▀▀"] * 30), "TranscriptView")
        assert count_cells(driver, (59, 0, 255)) == 2
        assert len(driver.app.screen.query_one("TranscriptView")._pictures._loader._results) <= 31


def render_red_picture(directory, protocol):
    story = Story.from_file(write_story(directory, GALLERY))
    request = PictureRequest(("red.png",), (10, 10), (0, 0, 0))
    return render_picture(story, request, TerminalGraphics(protocol, (5, 4)), 0x010203)


def test_kitty_picture_is_uploaded_once_and_drawn_by_placeholders(directory):
    picture = render_red_picture(directory, GraphicsProtocol.KITTY)
    assert "a=T,U=1,f=100,i=66051,c=4,r=2,m=0,q=2;" in picture.upload_sequence
    payload = re.search(r"q=2;([\w+/=]+)", picture.upload_sequence)[1]
    assert Image.open(io.BytesIO(base64.b64decode(payload))).getcolors() == [(160, RED)]
    assert picture.strips[1].text == "\x1b[38;2;1;2;3m\U0010eeee\u030d\u0305" + "\U0010eeee" * 3
    assert "a=d,d=I,i=66051" in picture.release_sequence


def test_sixel_picture_has_one_transparent_image_per_row(directory):
    picture = render_red_picture(directory, GraphicsProtocol.SIXEL)
    assert [strip.cell_length for strip in picture.strips] == [4, 4]
    sixels = '\x1bP0;1;0q"1;1;20;4#0;2;100;0;0#0!20N\x1b\\'
    assert [strip.text for strip in picture.strips] == [f"\x1b7    \x1b8{sixels}\x1b8\x1b[4C"] * 2
    assert [strip.text for strip in picture.half_cell_strips] == ["▀▀▀▀"] * 2


def decode_sixels(sequence):
    """Return the color of each pixel that `sequence` sets, by (x, y), in percent."""
    pixels, palette, x, top = {}, {}, 0, 0
    tokens = re.findall(r"#(\d+)(?:;2;(\d+);(\d+);(\d+))?|(?:!(\d+))?([?-~])|([$-])", sequence[8:-2])
    for index, red, green, blue, count, character, separator in tokens:
        if index:
            color = palette.setdefault(index, red and (int(red), int(green), int(blue)))
        elif separator:
            x, top = 0, top + 6 * (separator == "-")
        else:
            start, x = x, x + int(count or 1)
            bits = [bit for bit in range(6) if (ord(character) - 63) >> bit & 1]
            pixels |= {(column, top + bit): color for column in range(start, x) for bit in bits}
    return pixels


@pytest.mark.parametrize("size", [(1, 1), (40, 6), (33, 19)])
def test_sixels_decode_to_the_pixels_of_the_image(size):
    rng, image, expected = random.Random(1), Image.new("RGB", size), {}
    for position in product(*map(range, size)):
        expected[position] = rng.choices([(100, 0, 0), (0, 20, 100), (60, 60, 60)], [12, 1, 1])[0]
        image.putpixel(position, tuple(percent * 255 // 100 for percent in expected[position]))
    assert decode_sixels(encode_sixels(image)) == expected


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_sixels_follow_the_text_of_a_turn_and_are_not_resent_in_place(directory):
    from support.pty import INKTERM_COMMAND, PseudoTerminal

    source = (
        "Red. # IMAGE: red.png\n+ [Climb]\n- # CLEAR\nHigh.\nStill red. # IMAGE: red.png\n+ [Descend] -> END"
    )
    command = [*INKTERM_COMMAND, write_story(directory, source), "--saves", directory / "saves"]
    with PseudoTerminal(command) as terminal:
        terminal.wait_for_text("\x1b[c")
        terminal.send_keys("\x1b[6;20;10t\x1b[?62;4c")
        terminal.wait_for_text("\x1bP0")
        terminal.send_keys("1")
        terminal.wait_for_text("Descend")
        terminal.wait_for_text("\x1bP0")
        terminal.send_keys("M")
        terminal.wait_until_idle(0.5)
        image_count = terminal.output.count(b"\x1bP0")
        terminal.send_keys("M")
        terminal.wait_until_idle(0.5)
        terminal.send_keys("q")
        assert terminal.wait_for_exit() == 0 and terminal.is_mode_restored
        assert terminal.output.count(b"\x1bP0") == image_count


@pytest.mark.parametrize(
    ("source", "expected"),
    [("An image. # CLEAR", False), ("Hi # Image: door", True), ('<img src="a.JPG">', True)],
)
def test_terminal_is_queried_only_for_a_story_that_names_a_picture(tmp_path, source, expected):
    assert names_picture(Story.from_file(write_story(tmp_path, source))) is expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("\x1bP>|XTerm(379)\x1b\\\x1b[6;13;6t\x1b[?63;1;2;4;6;9;15;22c", (GraphicsProtocol.SIXEL, (6, 13))),
        ("\x1bP>|XTerm(379)\x1b\\\x1b[6;13;6t\x1b[?64;1;2;6;9;15;42c", HALF_CELL_GRAPHICS),
        ("\x1bP>|kitty(0.28.0)\x1b\\\x1b[6;18;9t\x1b[?62;c", (GraphicsProtocol.KITTY, (9, 18))),
        ("\x1bP>|kitty(0.26.5)\x1b\\\x1b[6;18;9t\x1b[?62;c", HALF_CELL_GRAPHICS),
        ("\x1bP>|ghostty 1.1.3\x1b\\\x1b[6;18;9t\x1b[?62;22c", (GraphicsProtocol.KITTY, (9, 18))),
        ("\x1bP>|tmux 3.5\x1b\\\x1b[6;32;16t\x1b[?1;2;4c", HALF_CELL_GRAPHICS),
        ("\x1b[6;0;0t\x1b[?62;4c", HALF_CELL_GRAPHICS),
    ],
)
def test_protocol_follows_the_terminal_reply(reply, expected):
    assert parse_terminal_reply(reply, (0, 0)) == expected


def test_cell_size_of_the_driver_is_used_if_the_reply_has_none():
    assert parse_terminal_reply("\x1b[?63;4c", (9, 19)) == (GraphicsProtocol.SIXEL, (9, 19))


def test_app_starts_without_importing_picture_libraries_or_dialogs():
    code = "import sys, inkterm.ui.app; print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert [name for name in modules if name.startswith(("PIL", "inkterm.ui.dialogs"))] == []
