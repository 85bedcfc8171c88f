"""Row layout of the transcript. Turns are wrapped on demand, so the cost is independent of the turn count."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from textual.cache import LRUCache

from inkterm.reading.model import Paragraph, ParagraphKind
from inkterm.reading.paragraphs import build_turn_paragraphs
from inkterm.runtime.turn import Turn
from inkterm.session.session import Session
from inkterm.ui.widgets.text import wrap_text

SPACER_OFFSET = -1
"""`Row.start` of the blank row above a paragraph."""
ROW_PREFIXES = {
    ParagraphKind.CHOICE: "› ",
    ParagraphKind.NOTE: "· ",
    ParagraphKind.WARNING: "▌ ",
    ParagraphKind.ERROR: "▌ ",
}


class Row(NamedTuple):
    """The characters `start:end` of a paragraph; also a width-independent position, ordered top to bottom.

    In a picture, `start` is the index of the picture's row.
    """

    turn_number: int
    paragraph_index: int = 0
    start: int = SPACER_OFFSET
    end: int = SPACER_OFFSET


class _TurnLayout(NamedTuple):
    turn: Turn
    paragraphs: list[Paragraph]
    rows_by_paragraph: dict[int, list[Row]]


class TranscriptLayout:
    """Lays out the turns from 0 to `session.game.marked_turn`."""

    def __init__(self, session: Session, get_picture_height: Callable[[Paragraph], int]) -> None:
        """`get_picture_height` returns 0 for a paragraph that is displayed as text."""
        self._session = session
        self._get_picture_height = get_picture_height
        self._width = 0
        self._show_tags = False
        self._turn_cache: LRUCache[int, _TurnLayout] = LRUCache(256)

    def set_options(self, width: int, show_tags: bool) -> None:
        if (width, show_tags) != (self._width, self._show_tags):
            self._width, self._show_tags = width, show_tags
            self._turn_cache.clear()

    def get_paragraphs(self, turn_number: int) -> list[Paragraph]:
        return self._get_turn_layout(turn_number).paragraphs

    def get_paragraph(self, row: Row) -> Paragraph:
        return self.get_paragraphs(row.turn_number)[row.paragraph_index]

    def iter_rows_from(self, position: Row) -> Iterator[Row]:
        """Yield rows downwards, starting with the one that contains `position`."""
        for turn_number in range(position.turn_number, self._session.game.marked_turn + 1):
            first_index = position.paragraph_index if turn_number == position.turn_number else 0
            for index in range(first_index, len(self.get_paragraphs(turn_number))):
                rows = self._get_rows(turn_number, index)
                if (turn_number, index) == (position.turn_number, position.paragraph_index):
                    rows = rows[_find_row_index(position, rows) :]
                yield from rows

    def iter_rows_before(self, position: Row) -> Iterator[Row]:
        """Yield rows upwards, starting above the one that contains `position`."""
        for turn_number in range(min(position.turn_number, self._session.game.marked_turn), -1, -1):
            paragraph_count = len(self.get_paragraphs(turn_number))
            if turn_number == position.turn_number:
                paragraph_count = min(position.paragraph_index + 1, paragraph_count)
            for index in reversed(range(paragraph_count)):
                rows = self._get_rows(turn_number, index)
                if (turn_number, index) == (position.turn_number, position.paragraph_index):
                    rows = rows[: _find_row_index(position, rows)]
                yield from reversed(rows)

    def get_relative_row(self, position: Row, row_delta: int) -> Row:
        """Return the row `row_delta` rows below `position` (above if negative), clamped to the transcript."""
        if row_delta >= 0:
            rows = islice(self.iter_rows_from(position), row_delta + 1)
        else:
            rows = islice(self.iter_rows_before(position), -row_delta)
        return [position, *rows][-1]

    def get_max_top_row(self, height: int) -> Row:
        """Return the top row of a `height`-row viewport scrolled to the end, below any CLEAR paragraph."""
        top_row = Row(self._session.game.marked_turn + 1)
        for row in islice(self.iter_rows_before(top_row), height):
            if self.get_paragraph(row).kind is ParagraphKind.CLEAR:
                break
            top_row = row
        return top_row

    def get_default_top_row(self, height: int) -> Row:
        """Return a top row that shows the start of the marked turn, or its end if the turn has an error."""
        turn_number = self._session.game.marked_turn
        if self._session.game.turn.error:
            return self.get_max_top_row(height)
        paragraphs = enumerate(self.get_paragraphs(turn_number))
        first_index = max(
            (index + 1 for index, paragraph in paragraphs if paragraph.kind is ParagraphKind.CLEAR), default=0
        )
        return min(Row(turn_number, first_index, 0), self.get_max_top_row(height))

    def _get_rows(self, turn_number: int, index: int) -> list[Row]:
        _, paragraphs, rows_by_paragraph = self._get_turn_layout(turn_number)
        paragraph = paragraphs[index]
        if height := self._get_picture_height(paragraph):
            return [Row(turn_number, index), *(Row(turn_number, index, y, y) for y in range(height))]
        if index not in rows_by_paragraph:
            text_width = max(self._width - len(ROW_PREFIXES.get(paragraph.kind, "")), 2)
            rows = [
                Row(turn_number, index, start, end) for start, end in wrap_text(paragraph.text, text_width)
            ]
            has_spacer = paragraph.kind is not ParagraphKind.TAGS or index == 0
            rows_by_paragraph[index] = [Row(turn_number, index), *rows] if has_spacer else rows
        return rows_by_paragraph[index]

    def _get_turn_layout(self, turn_number: int) -> _TurnLayout:
        turn = self._session.game.turns[turn_number]
        layout = self._turn_cache.get(turn_number)
        if layout is None or layout.turn is not turn:
            self._turn_cache.discard(turn_number)
            paragraphs = build_turn_paragraphs(
                turn, self._session.game.story.dialect, show_tags=self._show_tags
            )
            self._turn_cache[turn_number] = layout = _TurnLayout(turn, paragraphs, {})
        return layout


def _find_row_index(position: Row, rows: list[Row]) -> int:
    """Return the index of the row that contains `position`, among the `rows` of its paragraph."""
    return max(sum(row.start <= position.start for row in rows) - 1, 0)
