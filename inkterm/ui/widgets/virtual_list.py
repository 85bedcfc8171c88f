"""Base classes for virtualized widgets, which render only the visible rows and do not copy their data."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.css.scalar import Unit
from textual.geometry import Size, clamp
from textual.message import Message
from textual.reactive import Reactive
from textual.strip import Strip
from textual.widget import Widget

ROWS_PER_WHEEL_STEP = 2


class VirtualView(Widget):
    """A widget that manages its own scroll position.

    Textual's `ScrollView` requires the total row count, and takes three extra frames when that changes.
    """

    # By default a change triggers a second layout pass, for scrollbars that these widgets do not use.
    virtual_size = Reactive(Size(0, 0), repaint=False)

    def __init__(self) -> None:
        super().__init__()
        self.auto_links = False


class VirtualList(VirtualView, can_focus=True):
    """A list with a cursor and a scrollbar. Subclasses implement `render_item_row`."""

    ALLOW_SELECT = False
    COMPONENT_CLASSES: ClassVar[set[str]] = {
        "item--cursor",
        "item--hover",
        "item--muted",
        "item--accent",
        "item--unread",
    }
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move_cursor(-1)", show=False),
        Binding("down", "move_cursor(1)", show=False),
        Binding("pageup", "move_cursor_by_pages(-1)", show=False),
        Binding("pagedown", "move_cursor_by_pages(1)", show=False),
        Binding("enter", "select_item", show=False),
    ]
    ITEM_HEIGHT: ClassVar[int] = 1
    CURSOR_MARGIN: ClassVar[int] = 0
    """The number of items that stay visible on each side of the cursor, if the height allows."""
    empty_text = ""

    @dataclass
    class Selected(Message):
        """Item `index` of `source` was activated by a click or by enter."""

        source: VirtualList
        index: int

    def __init__(self) -> None:
        super().__init__()
        self.item_count = 0
        self.cursor_index: int | None = None
        self.on_cursor_moved: Callable[[], object] = lambda: None
        self._top_row = 0
        self._is_following_cursor = True
        self._hovered_index: int | None = None
        self._item_style_cache: dict[tuple[Style, str], Style] = {}

    def render_item_row(self, index: int, row_offset: int, width: int, style: Style) -> Iterable[Segment]:
        """Return the segments of row `row_offset` of item `index`, for `width` cells."""
        raise NotImplementedError

    def get_item_rows(self, index: int) -> range:
        return range(index * self.ITEM_HEIGHT, (index + 1) * self.ITEM_HEIGHT)

    def get_item_index(self, row: int) -> int:
        return row // self.ITEM_HEIGHT

    def get_item_style(self, base_style: Style, variant: str) -> Style:
        """Return `base_style` with the text color and attributes of component class `item--{variant}`."""
        cache = self._item_style_cache
        if (base_style, variant) not in cache:
            overlay = self.get_component_rich_style(f"item--{variant}")
            cache[base_style, variant] = base_style + overlay.without_color + Style(color=overlay.color)
        return cache[base_style, variant]

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._item_style_cache.clear()

    def update_items(self, item_count: int, cursor_index: int | None) -> None:
        """Set the item count, clamp `cursor_index` to it, and scroll the cursor into view."""
        needs_layout = item_count != self.item_count and self.styles.is_auto_height
        self.item_count = item_count
        self.cursor_index = (
            clamp(cursor_index, 0, item_count - 1) if item_count and cursor_index is not None else None
        )
        self._is_following_cursor = True
        self.refresh(layout=needs_layout)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        # Textual ignores a relative `max-height` while it measures a parent, which would get blank rows.
        row_count = self._row_count
        if (max_height := self.styles.max_height) and max_height.unit is Unit.VIEW_HEIGHT:
            row_count = min(row_count, int(max_height.resolve(container, viewport)))
        return max(row_count, 1)

    def set_cursor(self, index: int) -> None:
        self.update_items(self.item_count, index)
        self.on_cursor_moved()

    def center_cursor(self, height: int) -> None:
        """Scroll the cursor to the middle of `height` rows, as far as the list allows."""
        self._top_row = self.get_item_rows(self.cursor_index or 0).start - height // 2

    def get_cursor_indicator(self, index: int) -> str:
        return "›" if index == self.cursor_index else " "

    def action_move_cursor(self, delta: int) -> None:
        self.set_cursor(0 if self.cursor_index is None else self.cursor_index + delta)

    def action_move_cursor_by_pages(self, page_count: int) -> None:
        self.action_move_cursor(page_count * max(self.size.height // self.ITEM_HEIGHT - 1, 1))

    def action_select_item(self) -> None:
        if self.cursor_index is not None:
            self.post_message(self.Selected(self, self.cursor_index))

    def scroll_to_row(self, row: int) -> None:
        self._top_row, self._is_following_cursor = row, False
        self.refresh()

    def render_line(self, y: int) -> Strip:
        row, width, style = self._resolve_top_row() + y, self.size.width - 1, self.rich_style
        segments: Iterable[Segment] = ()
        if row < self._row_count:
            index = self.get_item_index(row)
            if index == self.cursor_index:
                style = self.get_component_rich_style("item--cursor")
            elif index == self._hovered_index:
                style = self.get_component_rich_style("item--hover")
            segments = self.render_item_row(index, row - self.get_item_rows(index).start, width, style)
        elif row == 0:
            segments = [Segment(f" {self.empty_text}", self.get_item_style(style, "muted"))]
        scrollbar = Segment(self._get_scrollbar_glyph(y), self.get_item_style(style, "muted"))
        return Strip([*Segment.adjust_line_length(list(segments), width, style), scrollbar], width + 1)

    @property
    def _row_count(self) -> int:
        return self.get_item_rows(self.item_count - 1).stop if self.item_count else 0

    @property
    def _visible_row_count(self) -> int:
        """The height rounded down to whole items, so that the top row starts an item."""
        return self.size.height // self.ITEM_HEIGHT * self.ITEM_HEIGHT or self.size.height

    @property
    def _hidden_row_count(self) -> int:
        return max(self._row_count - self._visible_row_count, 0)

    def _resolve_top_row(self) -> int:
        """Update and return `_top_row`. This is deferred to rendering, when the height is known."""
        if self._is_following_cursor and self.cursor_index is not None:
            rows = self.get_item_rows(self.cursor_index)
            margin = min(self.CURSOR_MARGIN, self.size.height // self.ITEM_HEIGHT // 3) * self.ITEM_HEIGHT
            min_top_row = rows.stop + margin - self._visible_row_count
            self._top_row = min(max(self._top_row, min_top_row), rows.start - margin)
        self._top_row = clamp(self._top_row, 0, self._hidden_row_count)
        return self._top_row

    def _get_scrollbar_glyph(self, y: int) -> str:
        if not self._hidden_row_count:
            return " "
        height = self.size.height
        thumb_length = max(height * height // self._row_count, 1)
        thumb_start = round((height - thumb_length) * self._top_row / self._hidden_row_count)
        return "▐" if thumb_start <= y < thumb_start + thumb_length else "▕"

    def on_click(self, event: events.Click) -> None:
        if (index := self.get_index_under_pointer(event)) is not None:
            self.set_cursor(index)
            self.action_select_item()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if self._is_on_scrollbar(event):
            self.capture_mouse()
            self.suppress_click()
            self._drag_scrollbar(event)

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self.app.mouse_captured is self:
            self._drag_scrollbar(event)
        else:
            self._set_hovered_index(self.get_index_under_pointer(event))

    def on_leave(self) -> None:
        self._set_hovered_index(None)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._handle_wheel(event, -ROWS_PER_WHEEL_STEP)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._handle_wheel(event, ROWS_PER_WHEEL_STEP)

    def _handle_wheel(self, event: events.MouseEvent, row_delta: int) -> None:
        if self._hidden_row_count:
            event.stop()
            self.scroll_to_row(self._resolve_top_row() + row_delta)

    def _drag_scrollbar(self, event: events.MouseEvent) -> None:
        y = event.get_content_offset_capture(self).y
        self.scroll_to_row(round(self._hidden_row_count * y / max(self.size.height - 1, 1)))

    def _is_on_scrollbar(self, event: events.MouseEvent) -> bool:
        return self._hidden_row_count > 0 and event.get_content_offset_capture(self).x == self.size.width - 1

    def get_index_under_pointer(self, event: events.MouseEvent) -> int | None:
        offset = event.get_content_offset(self)
        if offset is None or self._is_on_scrollbar(event) or self._top_row + offset.y >= self._row_count:
            return None
        return self.get_item_index(self._top_row + offset.y)

    def _set_hovered_index(self, index: int | None) -> None:
        if index != self._hovered_index:
            self._hovered_index = index
            self.refresh()
