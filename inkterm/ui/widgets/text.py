"""Text primitives: wrapping by terminal cells, segment rendering and input. No text is parsed as markup."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual.actions import SkipAction
from textual.color import Color, ColorParseError
from textual.strip import Strip
from textual.widgets import Input, Static

from inkterm.reading.cleaning import clean
from inkterm.reading.model import TextFormat, TextSpan

type Highlight = tuple[int, int, Style]
"""A start offset, an end offset, and the style added to the characters between them."""

GUTTER_WIDTH = 2
UNREAD_MARK = "▎".ljust(GUTTER_WIDTH)
"""Fills the gutter to the left of a paragraph or a choice that was never read."""

_MIN_BRIGHTNESS_CONTRAST = 0.35

# CJK text has no spaces: a row may break after any character, but not before closing punctuation.
_CJK_RANGES = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uff60\U00020000-\U0003ffff"
_CLOSING_PUNCTUATION = "、。，．！？：；」』）】〉》ー…\u3099\u309a"


def wrap_text(text: str, width: int) -> list[tuple[int, int]]:
    """Return the start and end offset in `text` of each row of at most `width` cells.

    Offsets, unlike substrings, keep a selection valid across a resize.
    """
    row_ranges = []
    start = end = row_width = 0
    for token in _iter_tokens(text, width):
        if token == "\n":
            row_ranges.append((start, end))
            start = end = end + 1
            row_width = 0
            continue
        if row_width and row_width + cell_len(token.rstrip(" ")) > width:
            row_ranges.append((start, end))
            start, row_width = end, 0
        end += len(token)
        row_width += cell_len(token)
    row_ranges.append((start, end))
    return row_ranges


@cache
def _compile_token_pattern(has_cjk: bool) -> re.Pattern[str]:
    """The CJK ranges take milliseconds to compile, so they are left out until a text needs them."""
    ranges = _CJK_RANGES if has_cjk else _CJK_RANGES[0]
    return re.compile(
        rf"(?:[「『（【〈《]*[{ranges}][{_CLOSING_PUNCTUATION}]*|[^ \n{ranges}—]+—*|—+)"
        r"(?:(?<=—)[\"'”’]+)? *| +|\n"
    )


def _iter_tokens(text: str, width: int) -> Iterator[str]:
    """Yield the substrings of `text` between break opportunities, splitting any that exceeds `width`."""
    has_cjk = not text.isascii() and max(text) >= _CJK_RANGES[0]
    for token in _compile_token_pattern(has_cjk).findall(text):
        if 2 * len(token) > width and cell_len(word := token.rstrip(" ")) > width:
            *full_rows, remainder = chop_cells(word, max(width, 2))
            yield from full_rows
            yield remainder + token[len(word) :]
        else:
            yield token


def fit_to_width(text: str, width: int) -> str:
    """Return `text` padded, or truncated with an ellipsis, to exactly `width` cells."""
    if width < 1:
        return ""
    return (
        set_cell_size(text, width) if cell_len(text) <= width else clean(set_cell_size(text, width - 1)) + "…"
    )


def render_spans(
    spans: Iterable[TextSpan],
    start: int,
    end: int,
    base_style: Style,
    highlights: Sequence[Highlight] = (),
    *,
    use_color: bool = True,
) -> list[Segment]:
    """Return styled segments for the characters of `spans` from offset `start` up to `end`."""
    segments = []
    span_end = 0
    for span in spans:
        span_start, span_end = span_end, span_end + len(span.text)
        low, high = max(start, span_start), min(end, span_end)
        if low >= high:
            continue
        style = _apply_format(base_style, span.format if use_color else span.format._replace(color=None))
        inner_offsets = (
            offset for highlight in highlights for offset in highlight[:2] if low < offset < high
        )
        for left, right in pairwise(sorted({low, high, *inner_offsets})):
            overlays = (overlay for first, last, overlay in highlights if first <= left < last)
            text = span.text[left - span_start : right - span_start]
            if not text.isprintable():
                # A slice can leave a bidirectional override open, which would reverse the pane beside it.
                # A row's last spaces may be cropped, and a terminator after them would be lost.
                text = clean(text.rstrip(" ") if right == end else text)
            segments.append(Segment(text, sum(overlays, style)))
    return segments


@lru_cache(maxsize=512)
def _apply_format(base_style: Style, text_format: TextFormat) -> Style:
    color = _resolve_color(text_format.color, base_style) if text_format.color else None
    return base_style + Style(
        color=color.rich_color if color else None,
        bold=text_format.bold or None,
        italic=text_format.italic or None,
        underline=text_format.underline or None,
        strike=text_format.strike or None,
    )


def _resolve_color(name: str, base_style: Style) -> Color | None:
    """Return the color `name`, blended until it contrasts with `base_style.bgcolor`, or None if invalid.

    A story's colors assume its own background, so it may specify black text under a dark theme.
    """
    try:
        color = Color.parse(name).with_alpha(1).clamped
    except ColorParseError, ValueError, OverflowError:
        return None
    if not base_style.bgcolor or base_style.bgcolor.is_default:
        return color
    background = Color.from_rich_color(base_style.bgcolor)
    blends = (color.blend(background.get_contrast_text(1), tenths / 10) for tenths in range(11))
    return next(
        (
            blend
            for blend in blends
            if abs(blend.brightness - background.brightness) >= _MIN_BRIGHTNESS_CONTRAST
        ),
        None,
    )


class TextLabel(Static):
    """Wraps its content, and terminates a bidirectional override at the end of each row."""

    def render_line(self, y: int) -> Strip:
        strip = super().render_line(y)
        if strip.text.isprintable():
            return strip
        return Strip([segment._replace(text=clean(segment.text)) for segment in strip], strip.cell_length)


class TextInput(Input):
    """A single-line input that sanitizes control characters, including pasted ones."""

    def __init__(self, value: str = "", placeholder: str = "") -> None:
        super().__init__(value, placeholder=placeholder, compact=True)

    def action_copy(self) -> None:
        """Copy a partial selection only: an input opens fully selected, and ctrl+c must then still quit."""
        if self.selected_text == self.value:
            raise SkipAction
        super().action_copy()

    def validate_value(self, value: str) -> str:
        return clean(value).replace("\n", " ")
