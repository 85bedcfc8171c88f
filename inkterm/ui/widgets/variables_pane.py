"""The variables pane: a filterable list of globals, or the change list of the selected one."""

from bisect import bisect_right
from collections.abc import Iterable
from math import isfinite
from operator import itemgetter
from typing import ClassVar

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input

from inkterm.history import ValueHistory
from inkterm.reading.cleaning import to_single_line
from inkterm.reading.paragraphs import describe_action, describe_change, describe_value
from inkterm.session.session import Session
from inkterm.ui.messages import MarkerMoveRequested
from inkterm.ui.widgets.choice_list import ChoiceList
from inkterm.ui.widgets.text import TextInput, fit_to_width
from inkterm.ui.widgets.virtual_list import VirtualList
from inkterm.values.lists import InkList
from inkterm.values.types import Value

_SPARKLINE_GLYPHS = "▁▂▃▄▅▆▇"


class VariableList(VirtualList):
    """Lists the globals at the marker, with the marked turn's changes and a sparkline for each number."""

    empty_text = "No variables"

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.names: list[str] = []
        self._session = session
        self._changes: dict[str, tuple[Value, Value]] = {}
        self._max_name_length = 0

    def refresh_from_session(self, filter_text: str) -> None:
        game = self._session.game
        self._changes = game.changes(game.marked_turn) if game.marked_turn else {}
        self.names = [name for name in game.variables if filter_text.casefold() in name.casefold()]
        self._max_name_length = max(map(len, self.names), default=0)
        # Without focus, the cursor moves to the first changed variable to scroll it into view.
        changed_indices = (index for index, name in enumerate(self.names) if name in self._changes)
        cursor_index = self.cursor_index or 0
        self.update_items(
            len(self.names), cursor_index if self.has_focus else next(changed_indices, cursor_index)
        )

    def render_item_row(self, index: int, row_offset: int, width: int, style: Style) -> Iterable[Segment]:
        game, name = self._session.game, self.names[index]
        value, change = game.variables[name], self._changes.get(name)
        text = describe_change(*change) if change else describe_value(value)
        if isinstance(value, InkList):
            items = to_single_line(str(value))
            text = f"{text} {describe_value(value)}" if change else items or text
        # Values align in one column; a longer name extends into the cells that its value does not use.
        column_width = min(self._max_name_length, width // 2)
        name_width = max(column_width, min(cell_len(name), width - cell_len(text) - 3))
        value_width = width - name_width - 3
        sparkline_width = min(width // 4, value_width - cell_len(text) - 1)
        sparkline = _render_sparkline(game.history(name), game.marked_turn, sparkline_width)
        value_style = self.get_item_style(style, "accent") if change else style
        yield Segment(f"{'•' if change else ' '}{fit_to_width(to_single_line(name), name_width)} ", style)
        yield Segment(fit_to_width(text, value_width - len(sparkline)), value_style)
        yield Segment(sparkline, self.get_item_style(style, "muted"))


def _render_sparkline(history: ValueHistory[Value], last_turn: int, width: int) -> str:
    """Return up to `width` glyphs for `history` through `last_turn`; empty unless all samples are finite."""
    first_turn = history.first_turn
    sample_count = min(width, last_turn - first_turn + 1)
    if sample_count < 2:
        return ""
    samples = (
        history.value_at(first_turn + (last_turn - first_turn) * index // (sample_count - 1))
        for index in range(sample_count)
    )
    numbers = [value for value in samples if (type(value) is int or type(value) is float) and isfinite(value)]
    if len(numbers) < sample_count:
        return ""
    minimum, value_range = min(numbers), max(numbers) - min(numbers) or 1
    max_level = len(_SPARKLINE_GLYPHS) - 1
    return "".join(
        _SPARKLINE_GLYPHS[round((number - minimum) / value_range * max_level)] for number in numbers
    )


class ChangeList(VirtualList):
    """Lists every change of one variable. Moving the cursor moves the marker."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._changes: list[tuple[int, Value]] = []

    def refresh_from_session(self, variable_name: str) -> None:
        game = self._session.game
        self._changes = list(game.history(variable_name).changes())
        marked_index = bisect_right(self._changes, game.marked_turn, key=itemgetter(0)) - 1
        self.update_items(len(self._changes), marked_index)

    def set_cursor(self, index: int) -> None:
        super().set_cursor(index)
        turn_number, _ = self._changes[self.cursor_index or 0]
        self.post_message(MarkerMoveRequested(turn_number))

    def action_select_item(self) -> None:
        self.set_cursor(self.cursor_index or 0)

    def render_item_row(self, index: int, row_offset: int, width: int, style: Style) -> Iterable[Segment]:
        game = self._session.game
        turn_number, value = self._changes[index]
        change = describe_change(self._changes[index - 1][1], value) if index else describe_value(value)
        indicator = "▶" if index == self.cursor_index else " "
        prefix = f"{indicator}{turn_number:>{len(str(game.last_turn))}}  "
        text_width = width - len(prefix)
        change = fit_to_width(change, min(cell_len(change), text_width))
        action = describe_action(game.turns[turn_number], game.story.dialect)
        action = fit_to_width(f"  {action}", text_width - cell_len(change))
        yield Segment(prefix, self.get_item_style(style, "accent"))
        yield Segment(change, style)
        yield Segment(action, self.get_item_style(style, "muted"))


class VariablesPane(Widget):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "navigate_back", "Leave")]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._expanded_name: str | None = None
        """The variable whose change list replaces the variable list, if any."""
        self._filter_input = TextInput(placeholder="Filter by name")
        self._variable_list = VariableList(session)
        self._change_list = ChangeList(session)
        self._filter_input.display = self._change_list.display = False

    def get_selected_name(self) -> str | None:
        """Return the expanded variable, else the one under the cursor if the pane has focus, else None."""
        cursor_index = self._variable_list.cursor_index
        if self._expanded_name or cursor_index is None or not self.has_focus_within:
            return self._expanded_name
        return self._variable_list.names[cursor_index]

    def compose(self) -> ComposeResult:
        yield self._filter_input
        yield self._variable_list
        yield self._change_list

    def refresh_from_session(self) -> None:
        if self._expanded_name not in self._session.game.variables:
            self._expanded_name = None
        name = self._expanded_name
        self._change_list.display, self._variable_list.display = bool(name), not name
        if name:
            self._change_list.refresh_from_session(name)
        else:
            self._variable_list.refresh_from_session(self._filter_input.value.strip())
        title = f"Changes of {to_single_line(name)}" if name else "Variables"
        if title != self.border_title:
            self.border_title = Content(title)

    def focus_filter(self) -> None:
        self._set_expanded_name(None)
        self._filter_input.display = True
        self.screen.set_focus(self._filter_input)

    def action_navigate_back(self) -> None:
        if self._expanded_name:
            self._set_expanded_name(None)
        else:
            self._filter_input.value, self._filter_input.display = "", False
            self.screen.query_one(ChoiceList).focus()

    @on(VirtualList.Selected)
    def _expand_selected_variable(self, event: VirtualList.Selected) -> None:
        event.stop()
        if event.index < len(self._variable_list.names):
            self._set_expanded_name(self._variable_list.names[event.index])

    @on(Input.Changed)
    def _apply_filter(self) -> None:
        self.refresh_from_session()

    @on(Input.Submitted)
    def _focus_variable_list(self) -> None:
        self._variable_list.focus()

    def on_click(self, event: events.Click) -> None:
        """Close the change list if `event` is on the border title."""
        if self._expanded_name and event.screen_y == self.region.y:
            self._set_expanded_name(None)

    def _set_expanded_name(self, name: str | None) -> None:
        self._expanded_name = name
        self._filter_input.display = not name and bool(self._filter_input.value)
        self.refresh_from_session()
        self.screen.set_focus(self._change_list if name else self._variable_list)
