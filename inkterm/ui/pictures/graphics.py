"""Detection of the terminal's graphics protocol and cell size."""

import marshal
import os
import re
from enum import Enum, auto
from typing import NamedTuple

from inkterm.story import Story

_MIN_KITTY_VERSION = 0, 28
"""The first version with Unicode placeholders."""
_PICTURE_PATTERNS = (
    rb"\.(?:png|jpe?g|gif|webp|bmp|avif)",
    rb":(?:image|(?<=image:)|(?<=img:)|(?<=frame:)|(?<=background:))",
)
"""A suffix, and a data URI or a tag. A pattern that starts with a literal is searched for much faster."""


class GraphicsProtocol(Enum):
    HALF_CELLS = auto()
    KITTY = auto()
    SIXEL = auto()


class TerminalGraphics(NamedTuple):
    protocol: GraphicsProtocol
    cell_size: tuple[int, int]
    """The width and height of a cell, in pixels of a picture."""


HALF_CELL_GRAPHICS = TerminalGraphics(GraphicsProtocol.HALF_CELLS, (1, 2))


def detect_graphics(story: Story) -> TerminalGraphics:
    """Query the terminal if `story` names a picture. Call this before Textual starts to read the input."""
    if "NO_COLOR" in os.environ or not (os.isatty(0) and os.isatty(1) and names_picture(story)):
        return HALF_CELL_GRAPHICS
    from inkterm.ui.pictures.terminal_query import get_driver_cell_size, query_terminal

    return parse_terminal_reply(query_terminal(), get_driver_cell_size())


def parse_terminal_reply(reply: str, default_cell_size: tuple[int, int]) -> TerminalGraphics:
    """Return the graphics of a terminal that answered `query_terminal` with `reply`."""
    size = re.search(r"\x1b\[6;([1-9][0-9]{0,2});([1-9][0-9]{0,2})t", reply)
    cell_size = (int(size[2]), int(size[1])) if size else default_cell_size
    # tmux reports Sixel graphics even if the terminal around it has none.
    if 0 in cell_size or "\x1bP>|tmux" in reply:
        return HALF_CELL_GRAPHICS
    version = re.search(r"\x1bP>\|kitty\(([0-9]+)\.([0-9]+)", reply)
    if "\x1bP>|ghostty" in reply or (version and (int(version[1]), int(version[2])) >= _MIN_KITTY_VERSION):
        return TerminalGraphics(GraphicsProtocol.KITTY, cell_size)
    if re.search(r"\x1b\[\?[0-9;]*;4[;c]", reply):
        return TerminalGraphics(GraphicsProtocol.SIXEL, cell_size)
    return HALF_CELL_GRAPHICS


def names_picture(story: Story) -> bool:
    """Return whether the text of `story` contains the suffix or the tag of a picture."""
    # This is the fastest way to flatten the strings, and needs no import.
    text = marshal.dumps(story.root.content, 2).lower()
    return any(re.search(pattern, text) for pattern in _PICTURE_PATTERNS)
