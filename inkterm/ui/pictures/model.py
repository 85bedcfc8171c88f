"""A request for a picture, and its result. This module does not import Pillow."""

from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip


class PictureRequest(NamedTuple):
    sources: tuple[str, ...]
    max_size: tuple[int, int]
    """The maximum number of columns and rows."""
    background: tuple[int, int, int]
    is_enlarged: bool = False
    """Whether a picture that is smaller than `max_size` is scaled up."""


class RenderedPicture(NamedTuple):
    strips: list[Strip]
    """The rows in the terminal's graphics protocol."""
    half_cell_strips: list[Strip]
    """The rows as text, which a dialog can tint and cover in part."""
    upload_sequence: str = ""
    """Written to the terminal before `strips`."""
    release_sequence: str = ""
    """Frees the terminal's copy of the picture."""

    def get_row(self, index: int, left: int, width: int, style: Style, *, as_text: bool) -> Strip:
        """Return row `index`, after `left` blank cells and padded to `width` cells."""
        strip = (self.half_cell_strips if as_text else self.strips)[index]
        right_padding = Segment(" " * (width - left - strip.cell_length), style)
        return Strip([Segment(" " * left, style), *strip, right_padding], width)
