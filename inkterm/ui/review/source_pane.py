"""A scrollable view of one source file, with the subject line and the changed lines marked."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import ClassVar, NamedTuple

from rich.segment import Segment
from textual.content import Content
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from inkterm.reading.cleaning import clean, to_single_line
from inkterm.ui.review.excerpts import Excerpt
from inkterm.ui.widgets.text import wrap_text

_CONTEXT_LINE_COUNT = 300
"""The lines on each side of the subject that can be scrolled to."""


class _Row(NamedTuple):
    gutter: str
    text: str
    component_class: str


class SourcePane(ScrollView, can_focus=True):
    COMPONENT_CLASSES: ClassVar[set[str]] = {
        "source--gutter",
        "source--unchanged",
        "source--changed",
        "source--subject",
    }

    def __init__(self, version_name: str, change_marker: str) -> None:
        super().__init__(id=version_name)
        self._version_name, self._change_marker = version_name.capitalize(), change_marker
        self._excerpt: Excerpt | None = None
        self._unchanged_lines: set[str] | None = None
        self._rows: list[_Row] = []

    def show_excerpt(self, excerpt: Excerpt | None, other_excerpt: Excerpt | None) -> None:
        """Show `excerpt`, and mark the lines that the file of `other_excerpt` lacks."""
        self._excerpt = excerpt
        self._unchanged_lines = other_excerpt and {"", *map(str.strip, other_excerpt.lines)}
        title = self._version_name
        if excerpt:
            separator = ":" if excerpt.is_subject else ", near"
            title += f"{separator} {PurePath(excerpt.file).name}:{excerpt.line_number}"
        self.border_title = Content(to_single_line(title))
        self._lay_out_rows()

    def on_resize(self) -> None:
        self._lay_out_rows()

    def _lay_out_rows(self) -> None:
        width = self.size.width - self.styles.scrollbar_size_vertical
        self._rows = [
            _Row(" " * len(gutter) if start else gutter, text[start:end], component_class)
            for gutter, text, component_class in self._iter_unwrapped_rows()
            for start, end in wrap_text(text, max(width - len(gutter), 1))
        ]
        subject_index = next((index for index, row in enumerate(self._rows) if row.gutter[0] == ">"), 0)
        self.virtual_size = Size(width, len(self._rows))
        self.scroll_to(y=max(subject_index - self.size.height // 4, 0), animate=False)
        self.refresh()

    def _iter_unwrapped_rows(self) -> Iterator[_Row]:
        if not self._excerpt:
            yield _Row(" ", "No source. It needs an .ink file, and a cause with a line.", "source--gutter")
            return
        _, lines, subject_number, has_subject = self._excerpt
        last_number = min(subject_number + _CONTEXT_LINE_COUNT, len(lines))
        for number in range(max(subject_number - _CONTEXT_LINE_COUNT, 1), last_number + 1):
            line, is_subject = lines[number - 1].rstrip(), number == subject_number
            is_changed = self._unchanged_lines is not None and line.lstrip() not in self._unchanged_lines
            pointer, marker = ">" if is_subject else " ", self._change_marker if is_changed else " "
            style_name = "subject" if is_subject and has_subject else "changed" if is_changed else "unchanged"
            yield _Row(
                f"{pointer}{number:>{len(str(last_number))}}{marker} ",
                clean(line.expandtabs(2)),
                f"source--{style_name}",
            )

    def render_line(self, y: int) -> Strip:
        if (index := self.scroll_offset.y + y) >= len(self._rows):
            return Strip.blank(self.size.width, self.rich_style)
        gutter, text, component_class = self._rows[index]
        style = self.get_component_rich_style(component_class)
        segments = [
            Segment(gutter, self.get_component_rich_style("source--gutter")),
            Segment(clean(text), style),
        ]
        return Strip(segments).adjust_cell_length(self.size.width, style)
