"""The list of the endings found. It shows nothing about those that were not."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual.app import ComposeResult

from inkterm.formatting import format_count
from inkterm.reading.cleaning import clean
from inkterm.session.endings import FoundEnding
from inkterm.session.save_descriptions import format_local_time
from inkterm.ui.dialogs.basic import Dialog, HintLabel
from inkterm.ui.widgets.text import wrap_text
from inkterm.ui.widgets.virtual_list import VirtualList

_TEXT_ROW_COUNT = 3


class EndingList(VirtualList):
    empty_text = "You have not reached an ending yet"
    ITEM_HEIGHT: ClassVar[int] = 1 + _TEXT_ROW_COUNT

    def __init__(self, endings: Sequence[FoundEnding]) -> None:
        super().__init__()
        self._endings = endings
        self.update_items(len(endings), len(endings) - 1)

    def render_item_row(self, index: int, row_offset: int, width: int, style: Style) -> Iterable[Segment]:
        last_lines, reached_at = self._endings[index]
        if not row_offset:
            heading = f"{self.get_cursor_indicator(index)} Ending {index + 1}"
            time_text = "" if reached_at is None else f"  {format_local_time(reached_at)}"
            return [
                Segment(heading, style + Style(bold=True)),
                Segment(time_text, self.get_item_style(style, "muted")),
            ]
        row_ranges = wrap_text(text := " ".join(last_lines), max(width - 3, 2))
        if row_offset > len(row_ranges):
            return []
        start, end = row_ranges[-_TEXT_ROW_COUNT:][row_offset - 1]
        ellipsis = "…" if start and row_offset == 1 else " "
        return [Segment(f" {ellipsis}{clean(text[start:end])}", style)]


class EndingsDialog(Dialog[FoundEnding]):
    def __init__(self, endings: Sequence[FoundEnding]) -> None:
        super().__init__(f"{format_count(len(endings), 'ending')} found")
        self._endings = endings

    def compose_body(self) -> ComposeResult:
        yield EndingList(self._endings)
        if self._endings:
            yield HintLabel("enter opens the ending, with the turns that led to it.")

    def on_virtual_list_selected(self, event: VirtualList.Selected) -> None:
        self.action_close_dialog(self._endings[event.index])
