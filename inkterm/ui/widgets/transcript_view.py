"""The transcript view: rendering, scrolling and text selection for the turns up to the marker."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import accumulate, chain, islice
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Offset, Region, Size
from textual.selection import Selection
from textual.strip import Strip

from inkterm.reading.model import Paragraph, ParagraphKind
from inkterm.reading.search import SearchMatch, compile_query
from inkterm.session.session import Session
from inkterm.ui.messages import LinkActivated, PictureActivated
from inkterm.ui.pictures.graphics import TerminalGraphics
from inkterm.ui.widgets.inline_pictures import InlinePictures
from inkterm.ui.widgets.text import GUTTER_WIDTH, UNREAD_MARK, Highlight, render_spans
from inkterm.ui.widgets.transcript_layout import ROW_PREFIXES, SPACER_OFFSET, Row, TranscriptLayout
from inkterm.ui.widgets.virtual_list import VirtualView

_MAX_PARAGRAPHS_PER_TURN = 2**22


def _get_paragraph_id(turn_number: int, paragraph_index: int) -> int:
    """Return a paragraph's y in Textual's (x, y) selection offsets, where x is a character offset."""
    return turn_number * _MAX_PARAGRAPHS_PER_TURN + paragraph_index


class TranscriptView(VirtualView):
    COMPONENT_CLASSES: ClassVar[set[str]] = {
        f"transcript--{name}"
        for name in (
            "earlier-turn",
            "match",
            "current-match",
            "selected",
            "unread",
            *(kind.name.lower() for kind in ParagraphKind),
        )
    }

    def __init__(
        self, session: Session, graphics: TerminalGraphics, get_available_height: Callable[[int, int], int]
    ) -> None:
        """Create the view. `get_available_height(width, container_height)` gives its maximum row count."""
        super().__init__()
        self.show_tags = False
        self.search_query = ""
        self.current_match: SearchMatch | None = None
        self.has_overflow = False
        """Whether the marked turn continues below the last visible row."""
        self.has_picture = False
        """Whether a visible row is part of a picture."""
        self.on_indicators_changed: Callable[[], object] = lambda: None
        self._session = session
        self._get_available_height = get_available_height
        self._pictures = InlinePictures(self, graphics, self.refresh_rows)
        self._transcript_layout = TranscriptLayout(session, self._pictures.get_height)
        self._available_height = 1
        self._pane_size = Size()
        self._top_row: Row | None = None
        """The scroll position, or None for the marked turn's default."""
        self._visible_rows: list[Row] = []
        self._picture_rows: dict[int, tuple[int, int]] = {}
        """For each y that displays a picture, the id of the picture and the index of its row."""
        self._strip_cache: dict[int, Strip] = {}

    def refresh_from_session(self) -> None:
        """Scroll to the marked turn, and clear the current match and the selection."""
        self._top_row = self.current_match = None
        if self.text_selection:
            self.screen.clear_selection()
        self.refresh_rows()

    @contextmanager
    def preserve_scroll_position(self) -> Iterator[None]:
        """Restore the scroll position on exit, unless the marked turn number has changed."""
        top_row, turn_number = self._top_row, self._session.game.marked_turn
        yield
        if turn_number == self._session.game.marked_turn:
            self._top_row = top_row
            self.refresh_rows()

    def list_page_paragraphs(self) -> list[Paragraph]:
        """Return the paragraphs of the turns that are visible, wholly or in part."""
        turn_numbers = dict.fromkeys(row.turn_number for row in self._visible_rows)
        return [*chain.from_iterable(map(self._transcript_layout.get_paragraphs, turn_numbers))]

    def find_visible_picture(self) -> Paragraph | None:
        """Return the lowest paragraph in the viewport that is a picture or its caption."""
        paragraphs = map(self._transcript_layout.get_paragraph, reversed(self._visible_rows))
        return next((paragraph for paragraph in paragraphs if paragraph.picture_sources), None)

    def scroll_to_match(self, match: SearchMatch) -> None:
        self.current_match = match
        self._top_row = self._transcript_layout.get_relative_row(Row(*match), -(self._available_height // 3))
        self.refresh_rows()

    def refresh_rows(self) -> None:
        self._update_visible_rows(self.size.width)
        self._refresh_text_rows(layout=True)

    def _refresh_text_rows(self, *, layout: bool = False) -> None:
        """Repaint all but the pictures, which `_update_visible_rows` repaints if they move."""
        width, height = self.size
        regions = [Region(0, y, width, 1) for y in range(height) if y not in self._picture_rows]
        self.refresh(*regions if self._picture_rows else (), layout=layout)

    def scroll_by_rows(self, row_delta: int) -> None:
        layout, rows = self._transcript_layout, self._visible_rows
        if rows or row_delta < 0:
            top_row = rows[0] if rows else layout.get_max_top_row(self._available_height)
            self._top_row = layout.get_relative_row(top_row, row_delta)
            self.refresh_rows()

    def scroll_by_pages(self, page_count: int) -> None:
        self.scroll_by_rows(page_count * max(self._available_height - 2, 1))

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        """Return the visible row count, so that the choices directly follow a short transcript."""
        if container != self._pane_size and self.has_picture:
            self._pictures.defer_sixels()  # Textual repaints all of a resized container.
        self._pane_size = container
        self._available_height = max(self._get_available_height(width, container.height), 1)
        self._update_visible_rows(width)
        return len(self._visible_rows)

    def _update_visible_rows(self, width: int) -> None:
        if not width:
            return
        layout, height = self._transcript_layout, self._available_height
        layout.set_options(width - GUTTER_WIDTH, self.show_tags)
        self._pictures.set_options(self._session.game.story, width)
        if self._top_row:
            top_row = min(self._top_row, layout.get_max_top_row(height))
        else:
            top_row = layout.get_default_top_row(height)
        rows = list(islice(layout.iter_rows_from(top_row), height + 1))
        previous_placement = len(self._visible_rows), self._picture_rows
        self._visible_rows = rows[:height]
        paragraphs = [*map(layout.get_paragraph, self._visible_rows)]
        self._pictures.request_pictures(paragraphs)
        self._picture_rows = {
            y: (id(picture), row.start)
            for y, (row, paragraph) in enumerate(zip(self._visible_rows, paragraphs, strict=True))
            if row.start != SPACER_OFFSET and (picture := self._pictures.get_picture(paragraph))
        }
        # Textual repaints the whole widget if its height changes.
        if self._picture_rows and previous_placement != (len(self._visible_rows), self._picture_rows):
            self._pictures.defer_sixels()
            self.refresh()
        indicators = len(rows) > height, bool(self._picture_rows)
        if indicators != (self.has_overflow, self.has_picture):
            self.has_overflow, self.has_picture = indicators
            self.on_indicators_changed()
        self._strip_cache.clear()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._strip_cache.clear()
        if self.has_picture:
            self._pictures.defer_sixels()
            # A picture is blended with the background color.
            self.call_later(self.refresh_rows)

    def on_unmount(self) -> None:
        self._pictures.release_pictures()

    def on_click(self, event: events.Click) -> None:
        if not 0 <= event.y < len(self._visible_rows) or self.text_selection:
            return
        row = self._visible_rows[event.y]
        paragraph = self._transcript_layout.get_paragraph(row)
        if paragraph.picture_sources and row.start != SPACER_OFFSET:
            self.post_message(PictureActivated(paragraph))
        elif event.style.underline and (offset := event.style.meta.get("offset")):
            span_ends = list(accumulate(len(span.text) for span in paragraph.spans))
            spans = paragraph.spans[bisect_right(span_ends, offset[0]) :]
            if spans and (link := spans[0].format.link):
                self.post_message(LinkActivated(link))

    def selection_updated(self, selection: Selection | None) -> None:
        self._strip_cache.clear()
        self._refresh_text_rows()

    def render_lines(self, crop: Region) -> list[Strip]:
        """Insert the rows of pictures here: Textual would filter and copy each of their cells per frame."""
        strips = super().render_lines(crop)
        if self.has_picture:
            for index, row in enumerate(self._visible_rows[crop.y : crop.bottom]):
                paragraph = self._transcript_layout.get_paragraph(row)
                if row.start != SPACER_OFFSET and (strip := self._pictures.get_row(paragraph, row.start)):
                    strips[index] = strip.crop(crop.x, crop.right)
        return strips

    def render_line(self, y: int) -> Strip:
        if y not in self._strip_cache:
            width, rows = self.size.width, self._visible_rows
            strip = self._render_row(rows[y], width) if y < len(rows) else Strip([])
            self._strip_cache[y] = strip.adjust_cell_length(width, self.rich_style)
        return self._strip_cache[y]

    def _get_transcript_style(self, name: str) -> Style:
        return self.get_component_rich_style(f"transcript--{name}")

    def _render_row(self, row: Row, width: int) -> Strip:
        paragraph = self._transcript_layout.get_paragraph(row)
        is_marked_turn = row.turn_number == self._session.game.marked_turn
        style = self._get_transcript_style(paragraph.kind.name.lower())
        if not is_marked_turn:
            style += self._get_transcript_style("earlier-turn")
        paragraph_id = _get_paragraph_id(row.turn_number, row.paragraph_index)
        if row.start == SPACER_OFFSET or self._pictures.get_height(paragraph):
            return Strip([Segment(" ", style + Style(underline=False))]).apply_offsets(0, paragraph_id)
        if paragraph.kind in (ParagraphKind.RULE, ParagraphKind.CLEAR):
            style += Style.from_meta({"offset": (0, paragraph_id)})
            return Strip([Segment("*   *   *".center(width), style)])
        highlights = self._get_highlights(row, paragraph, paragraph_id)
        segments = render_spans(
            paragraph.spans, row.start, row.end, style, highlights, use_color=is_marked_turn
        )
        prefix = ROW_PREFIXES.get(paragraph.kind, "")
        if row.start and paragraph.kind in (ParagraphKind.CHOICE, ParagraphKind.NOTE):
            prefix = " " * len(prefix)
        session = self._session
        is_unread = session.preferences.show_marks and session.read_memory.is_paragraph_unread(paragraph)
        gutter = Segment(
            UNREAD_MARK if is_unread else " " * GUTTER_WIDTH, self._get_transcript_style("unread")
        )
        return Strip(
            [gutter, Segment(prefix, style), *Strip(segments).apply_offsets(row.start, paragraph_id)]
        )

    def _get_highlights(self, row: Row, paragraph: Paragraph, paragraph_id: int) -> list[Highlight]:
        highlights = []
        if query := self.search_query:
            # A match that starts in this row can end in the next.
            for match in compile_query(query).finditer(paragraph.text, 0, row.end + len(query)):
                is_current = self.current_match == (row.turn_number, row.paragraph_index, match.start())
                style = self._get_transcript_style("current-match" if is_current else "match")
                highlights.append((*match.span(), style))
        if self.text_selection and (span := self.text_selection.get_span(paragraph_id)):
            start, end = span
            highlights.append((start, row.end if end < 0 else end, self._get_transcript_style("selected")))
        return highlights

    def get_selection(self, selection: Selection) -> tuple[str, str] | None:
        if not self._visible_rows:
            return None
        # An endpoint outside the widget is None, and is clamped to the visible rows.
        first, last = self._visible_rows[0], self._visible_rows[-1]
        start = selection.start or Offset(
            max(first.start, 0), _get_paragraph_id(first.turn_number, first.paragraph_index)
        )
        end = selection.end or Offset(last.end, _get_paragraph_id(last.turn_number, last.paragraph_index))
        last_turn_number = min(end.y // _MAX_PARAGRAPHS_PER_TURN, self._session.game.marked_turn)
        selected_texts = []
        for turn_number in range(start.y // _MAX_PARAGRAPHS_PER_TURN, last_turn_number + 1):
            for index, paragraph in enumerate(self._transcript_layout.get_paragraphs(turn_number)):
                if span := Selection(start, end).get_span(_get_paragraph_id(turn_number, index)):
                    span_start, span_end = span
                    selected_texts.append(paragraph.text[span_start : None if span_end < 0 else span_end])
        return "\n\n".join(filter(None, selected_texts)), "\n"
