"""Generic modal dialogs: confirmation, text prompt, filterable picker and read-only text."""

from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Input

from inkterm.errors import InkError
from inkterm.reading.cleaning import clean, to_single_line
from inkterm.ui.widgets.text import TextInput, TextLabel, fit_to_width
from inkterm.ui.widgets.virtual_list import VirtualList

CURSOR_BINDINGS: list[BindingType] = [Binding("up", "move_cursor(-1)"), Binding("down", "move_cursor(1)")]
"""For a dialog that moves a list's cursor while its text input has focus."""


class Dialog[Result](ModalScreen[Result | None]):
    """A modal box with a title. Escape, or a click outside the box, dismisses it with None."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "close_dialog", "Close"),
        Binding("ctrl+c", "copy_or_quit", show=False),
    ]

    def __init__(self, heading: str) -> None:
        super().__init__()
        self._heading = heading

    def compose(self) -> ComposeResult:
        with Vertical(classes="box") as box:
            box.border_title = Content(to_single_line(self._heading))
            box.border_subtitle = "esc closes"
            yield from self.compose_body()

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def action_close_dialog(self, result: Result | None = None) -> None:
        # Queued keys can run this action twice.
        if self.is_active:
            self.dismiss(result)

    async def action_copy_or_quit(self) -> None:
        """Copy the selection, or quit if there is none. A modal screen masks the app's ctrl+c binding."""
        await self.run_action("copy_text" if self.get_selected_text() else "app.quit")

    async def on_button_pressed(self, event: Button.Pressed) -> None:
        # `Button.action` would run on whichever screen is active by then, so `name` stores the action.
        await self.run_action(event.button.name or "close_dialog")

    def on_click(self, event: events.Click) -> None:
        if not self.query_one(".box").region.contains_point(event.screen_offset):
            self.action_close_dialog()


class HintLabel(TextLabel):
    """Shows instructions for an input, until a validation error replaces them."""

    def __init__(self, text: str) -> None:
        super().__init__(Content(clean(text)))

    def show_text(self, text: str) -> None:
        if (content := Content(clean(text))) != self.content:
            self.update(content)

    def show_error(self, error: InkError) -> None:
        self.update(Content.styled(clean(str(error)), "$text-error"))


def create_button_row(actions_by_label: dict[str, str]) -> Horizontal:
    buttons = (
        Button(Content(label), name=action, compact=True) for label, action in actions_by_label.items()
    )
    return Horizontal(*buttons, classes="buttons")


class ConfirmDialog(Dialog[bool]):
    """Returns True if confirmed, else None. The cancel button has the initial focus."""

    AUTO_FOCUS = "Button:last-of-type"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "close_dialog(True)"),
        Binding("n", "close_dialog"),
        Binding("left,right", "app.focus_next"),
    ]

    def __init__(self, confirm_label: str, text: str, cancel_label: str = "Keep it") -> None:
        super().__init__(f"{confirm_label}?")
        self._confirm_label = confirm_label
        self._text = text
        self._cancel_label = cancel_label

    def compose_body(self) -> ComposeResult:
        yield TextLabel(Content(clean(self._text)))
        yield create_button_row(
            {f"y {self._confirm_label}": "close_dialog(True)", f"n {self._cancel_label}": "close_dialog"}
        )


class PromptDialog[Result](Dialog[Result]):
    """Returns `parse_input(text)`. If that raises `InkError`, shows the error and stays open."""

    def __init__(
        self, heading: str, hint: str, parse_input: Callable[[str], Result], initial_text: str = ""
    ) -> None:
        super().__init__(heading)
        self._parse_input = parse_input
        self._input = TextInput(initial_text)
        self._hint_label = HintLabel(hint)

    def compose_body(self) -> ComposeResult:
        yield self._input
        yield self._hint_label
        yield create_button_row({"OK": "submit_input", "Cancel": "close_dialog"})

    @on(Input.Submitted)
    def action_submit_input(self) -> None:
        try:
            self.action_close_dialog(self._parse_input(self._input.value))
        except InkError as error:
            self._hint_label.show_error(error)


class _NameList(VirtualList, can_focus=False):
    names: Sequence[str] = ()

    def render_item_row(self, index: int, row_offset: int, width: int, style: Style) -> Iterable[Segment]:
        text = f"{self.get_cursor_indicator(index)} {to_single_line(self.names[index])}"
        yield Segment(fit_to_width(text, width), style)


class PickerDialog(Dialog[str]):
    """Returns one of `names`, filtered by substring or, if `accepts_any_text`, a text that matches none."""

    BINDINGS: ClassVar[list[BindingType]] = CURSOR_BINDINGS

    def __init__(
        self, heading: str, names: Iterable[str], hint: str = "", *, accepts_any_text: bool = False
    ) -> None:
        super().__init__(heading)
        self.hint_label = HintLabel(hint)
        self.hint_label.display = bool(hint)
        self.names = list(names)
        self._accepts_any_text = accepts_any_text
        self._input = TextInput(placeholder="Type to filter")
        self._name_list = _NameList()
        self._name_list.empty_text = (
            "Press enter to use this text" if accepts_any_text else "Nothing by that name"
        )
        self._apply_filter("")

    def compose_body(self) -> ComposeResult:
        yield from (self._input, self._name_list, self.hint_label)

    def set_names(self, names: Iterable[str]) -> None:
        self.names, self._input.value = list(names), ""
        self._apply_filter("")

    def submit_name(self, name: str) -> None:
        self.action_close_dialog(name)

    def on_input_changed(self, event: Input.Changed) -> None:
        self._apply_filter(event.value.strip().casefold())

    @on(Input.Submitted)
    @on(VirtualList.Selected)
    def _submit_selection(self) -> None:
        if self._name_list.cursor_index is not None:
            self.submit_name(self._name_list.names[self._name_list.cursor_index])
        elif self._accepts_any_text and (text := self._input.value.strip()):
            self.submit_name(text)

    def action_move_cursor(self, delta: int) -> None:
        self._name_list.action_move_cursor(delta)

    def _apply_filter(self, filter_text: str) -> None:
        """List the names that contain `filter_text`, first those that start with it as a whole word."""
        matches = (name for name in self.names if filter_text in name.casefold())
        self._name_list.names = sorted(
            matches, key=lambda name: not f"{name.casefold()} ".startswith(f"{filter_text} ")
        )
        self._name_list.update_items(len(self._name_list.names), 0)


class TextDialog(Dialog[None]):
    """Shows scrollable read-only `content`, such as the help or a migration report."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,q,c,m,question_mark", "close_dialog")]

    def __init__(self, heading: str, content: Content) -> None:
        super().__init__(heading)
        self._content = content

    def compose_body(self) -> ComposeResult:
        yield VerticalScroll(TextLabel(self._content))
