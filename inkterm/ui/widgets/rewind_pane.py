"""The rewind pane: the turns of the active branch, and the forks among them."""

from collections.abc import Iterable
from functools import partial
from itertools import islice
from typing import ClassVar, NamedTuple

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.cache import LRUCache

from inkterm.formatting import format_count, truncate_text
from inkterm.reading.cleaning import to_single_line
from inkterm.reading.paragraphs import describe_action, describe_change
from inkterm.saves.nodes import Node
from inkterm.session.session import Session
from inkterm.ui.messages import MarkerMoveRequested, SessionUpdateRequested
from inkterm.ui.widgets.text import fit_to_width
from inkterm.ui.widgets.virtual_list import VirtualList

_MAX_LISTED_CHANGES = 8
_SIBLING_OFFSET_KEY = "sibling_offset"


class _ChangeSummary(NamedTuple):
    count_text: str
    full_text: str
    compact_text: str
    """Without the old values."""


class RewindPane(VirtualList):
    """Lists every turn with its action, knot path and variable changes. The cursor is the marker."""

    BORDER_TITLE = "Rewind"
    FOCUS_ON_CLICK = False
    ITEM_HEIGHT: ClassVar[int] = 2
    CURSOR_MARGIN: ClassVar[int] = 2

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.show_values = False
        """If False, only the number of changes is shown, since names and values can be spoilers."""
        self._session = session
        self._summary_cache: LRUCache[Node, _ChangeSummary] = LRUCache(128)

    def refresh_from_session(self) -> None:
        self.update_items(self._session.game.last_turn + 1, self._session.game.marked_turn)

    def set_cursor(self, index: int) -> None:
        super().set_cursor(index)
        self.post_message(MarkerMoveRequested(index))

    def on_click(self, event: events.Click) -> None:
        """Step sideways if `event` is on a fork label."""
        offset, index = event.style.meta.get(_SIBLING_OFFSET_KEY), self.get_index_under_pointer(event)
        if offset and index is not None:
            event.prevent_default()
            game = self._session.game
            siblings = game.tree.get_siblings(node := game.get_node(index))
            sibling = siblings[(siblings.index(node) + offset) % len(siblings)]
            self.post_message(SessionUpdateRequested(partial(self._session.switch_to_node, sibling)))

    def render_item_row(self, index: int, row_offset: int, width: int, style: Style) -> Iterable[Segment]:
        game = self._session.game
        node = game.get_node(index)
        prefix_width = len(str(game.last_turn)) + 2
        text_width = width - prefix_width
        muted_style, accent_style = self.get_item_style(style, "muted"), self.get_item_style(style, "accent")
        if row_offset:
            details = fit_to_width(self._format_details(node, text_width), text_width)
            return [Segment(" " * prefix_width + details, muted_style)]
        prefix = f"{'▶' if index == game.marked_turn else ' '}{index:>{prefix_width - 2}} "
        fork_segments = self._render_fork_label(node, accent_style)
        action_width = text_width - Segment.get_line_length(fork_segments)
        action = fit_to_width(describe_action(node.turn, game.story.dialect), action_width)
        return [
            Segment(prefix, accent_style),
            Segment(action, muted_style if index > game.marked_turn else style),
            *fork_segments,
        ]

    def _render_fork_label(self, node: Node, style: Style) -> list[Segment]:
        """Return the clickable position of `node` among its siblings, or nothing if it has none."""
        siblings = self._session.game.tree.get_siblings(node)
        if len(siblings) == 1:
            return []
        return [
            Segment(" ‹", style + Style.from_meta({_SIBLING_OFFSET_KEY: -1})),
            Segment(
                f"{siblings.index(node) + 1}/{len(siblings)}›",
                style + Style.from_meta({_SIBLING_OFFSET_KEY: 1}),
            ),
        ]

    def _format_details(self, node: Node, width: int) -> str:
        tree = self._session.game.tree
        if (changes := self._summary_cache.get(node)) is None:
            changes = self._summary_cache[node] = self._summarize_changes(node.number)
        summary = changes.full_text if self.show_values else changes.count_text
        # Truncating "lit false→true" would leave only the old value, so old values are dropped first.
        if self.show_values and len(summary) > width * 2 // 3 - 3:
            summary = changes.compact_text
        label = "error" if node.turn.error else ""
        if node is tree.head and (children := tree.get_children(node)):
            label = f"↓{len(children)} cut off"
        # The knot path is truncated before the summary, down to a third of `width`.
        knot_path = truncate_text(node.turn.place, max(width - len(label + summary) - 3, width // 3))
        return to_single_line(" · ".join(filter(None, (label, knot_path, summary))))

    def _summarize_changes(self, turn_number: int) -> _ChangeSummary:
        changes = self._session.game.changes(turn_number) if turn_number else {}

        def format_changes(*, compact: bool) -> str:
            text = ", ".join(
                f"{name} {describe_change(*change, compact=compact)}"
                for name, change in islice(changes.items(), _MAX_LISTED_CHANGES)
            )
            return text.replace("  → ", "→").replace(" → ", "→")

        count_text = format_count(len(changes), "change") if changes else ""
        return _ChangeSummary(count_text, format_changes(compact=False), format_changes(compact=True))
