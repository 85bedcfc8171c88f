"""The list of the marked turn's choices, with their marks."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style
from textual.actions import SkipAction
from textual.geometry import Size

from inkterm.game.exploration import ChoiceState
from inkterm.reading.cleaning import clean, to_single_line
from inkterm.reading.markup import parse_label, strip_markup
from inkterm.reading.model import TextFormat, TextSpan
from inkterm.reading.paragraphs import format_tags
from inkterm.session.session import Session
from inkterm.ui.widgets.text import GUTTER_WIDTH, UNREAD_MARK, render_spans, wrap_text
from inkterm.ui.widgets.virtual_list import VirtualList

_MAX_VISIBLE_CHOICES = 9
_NOTES_BY_STATE = {
    ChoiceState.TAKEN_ELSEWHERE: "taken elsewhere",
    ChoiceState.TAKEN: "taken",
    ChoiceState.EXHAUSTED: "all tried",
}


class MenuItem(NamedTuple):
    key: str
    label: tuple[TextSpan, ...]
    action: str
    """The play screen action that selecting the item runs."""
    note: str = ""
    """The muted text after the label."""
    is_unread: bool = False
    is_disabled: bool = False


class ChoiceList(VirtualList):
    """Lists the marked turn's choices or, if it has none, the host's knots or navigation actions."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.items: list[MenuItem] = []
        self._session = session
        self._wrap_width = 0
        self._row_ranges_by_item: list[list[tuple[int, int]]] = []
        self._item_start_rows = [0]

    def refresh_from_session(self, show_tags: bool) -> None:
        self.items = self._build_choice_items(show_tags) or self._build_knot_items()
        enabled_indices = (index for index, item in enumerate(self.items) if not item.is_disabled)
        # An ending has no cursor, so that an extra enter does not rewind or restart.
        self.cursor_index = self._session.taken_choice_index or next(enabled_indices, None)
        self.items = self.items or self._build_navigation_items()
        self.scroll_to_row(0)
        self._wrap_items(self._wrap_width or 80)
        self.refresh(layout=True)

    def measure_height(self, width: int, container_height: int) -> int:
        """Return the row count at `width`, limited to half of `container_height`."""
        if width != self._wrap_width:
            self._wrap_items(width)
        row_count = self._item_start_rows[min(self.item_count, _MAX_VISIBLE_CHOICES)]
        return min(row_count, max(container_height // 2, 1))

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return self.measure_height(width, container.height)

    def action_move_cursor_by_pages(self, page_count: int) -> None:
        """Pass pageup and pagedown to the screen, which scrolls the transcript."""
        raise SkipAction

    def get_item_rows(self, index: int) -> range:
        return range(self._item_start_rows[index], self._item_start_rows[index + 1])

    def get_item_index(self, row: int) -> int:
        return bisect_right(self._item_start_rows, row) - 1

    def render_item_row(self, index: int, row_offset: int, width: int, style: Style) -> Iterable[Segment]:
        item = self.items[index]
        indicator = "✓" if index == self._session.taken_choice_index else self.get_cursor_indicator(index)
        prefix = "" if row_offset else f"{indicator} {item.key:>{self._prefix_width - 4}}"
        muted_style, accent_style = self.get_item_style(style, "muted"), self.get_item_style(style, "accent")
        yield Segment(
            UNREAD_MARK if item.is_unread else " " * GUTTER_WIDTH,
            self.get_item_style(self.rich_style, "unread"),
        )
        yield Segment(prefix.ljust(self._prefix_width), muted_style if item.is_disabled else accent_style)
        start, end = self._row_ranges_by_item[index][row_offset]
        yield from render_spans(item.label, start, end, muted_style if item.is_disabled else style)
        label_length = sum(len(span.text) for span in item.label)
        note_span = TextSpan(item.note, TextFormat(italic=True))
        yield from render_spans([note_span], start - label_length, end - label_length, muted_style)

    @property
    def _prefix_width(self) -> int:
        return len(str(len(self.items))) + 4

    def _wrap_items(self, width: int) -> None:
        self._wrap_width = width
        # One cell is reserved for the scrollbar.
        text_width = max(width - GUTTER_WIDTH - self._prefix_width - 1, 2)
        self._row_ranges_by_item = [
            wrap_text("".join(span.text for span in item.label) + item.note, text_width)
            for item in self.items
        ]
        self._item_start_rows = [0, *accumulate(map(len, self._row_ranges_by_item))]
        self.update_items(len(self.items), self.cursor_index)

    def _build_choice_items(self, show_tags: bool) -> list[MenuItem]:
        session, items = self._session, []
        dialect, show_marks = session.game.story.dialect, session.preferences.show_marks
        states = session.get_choice_states() if show_marks else None
        for index, choice in enumerate(session.game.turn.choices):
            is_disabled = session.is_choice_disabled(index)
            notes = (
                "unavailable" if is_disabled else states and _NOTES_BY_STATE.get(states[index]),
                show_tags and clean(format_tags(choice.tags)),
            )
            items.append(
                MenuItem(
                    str(index + 1),
                    parse_label(choice.text, dialect),
                    f"select_choice({index})",
                    "".join(f"  {note}" for note in notes if note),
                    show_marks and session.read_memory.is_text_unread(strip_markup(choice.text, dialect)),
                    is_disabled,
                )
            )
        return items

    def _build_knot_items(self) -> list[MenuItem]:
        return [
            MenuItem(str(index + 1), (TextSpan(to_single_line(knot)),), f"select_choice({index})")
            for index, knot in enumerate(self._session.offered_knots)
        ]

    def _build_navigation_items(self) -> list[MenuItem]:
        game = self._session.game
        candidates = [
            ("→", "Go on to the next turn", "move_marker(1)", self._session.later_turn_count > 0),
            ("←", "Rewind, and choose differently", "move_marker(-1)", game.marked_turn > 0),
            ("*", "Go to the nearest untried choice", "go_to_untried_choice", game.marked_turn > 0),
            ("a", "Switch to another runner", "run_command('select_runner')", len(game.runners) > 1),
            ("R", "Restart from the beginning", "restart_story", True),
            ("E", "List the endings found", "run_command('open_ending')", not game.turn.error),
        ]
        return [
            MenuItem(key, (TextSpan(text),), action)
            for key, text, action, is_enabled in candidates
            if is_enabled
        ]
