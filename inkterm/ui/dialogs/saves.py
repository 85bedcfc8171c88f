"""The load and save dialogs, which list a story's saves and return a file path."""

from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input

from inkterm.errors import InkError
from inkterm.session.save_descriptions import describe_entry
from inkterm.session.save_directory import SaveEntry
from inkterm.session.session import Session
from inkterm.session.user_paths import parse_user_path
from inkterm.ui.dialogs.basic import (
    CURSOR_BINDINGS,
    ConfirmDialog,
    Dialog,
    HintLabel,
    PromptDialog,
    create_button_row,
)
from inkterm.ui.widgets.text import TextInput, fit_to_width
from inkterm.ui.widgets.virtual_list import VirtualList


class SaveList(VirtualList):
    empty_text = "No saves yet"
    ITEM_HEIGHT: ClassVar[int] = 3

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._entries: list[SaveEntry] = []
        self._session = session

    def set_entries(self, entries: list[SaveEntry], cursor_index: int | None) -> None:
        self._entries = entries
        self.update_items(len(entries), cursor_index)

    def get_selected_entry(self) -> SaveEntry | None:
        return None if self.cursor_index is None else self._entries[self.cursor_index]

    def render_item_row(self, index: int, row_offset: int, width: int, style: Style) -> Iterable[Segment]:
        description = describe_entry(self._entries[index], self._session.saves, self._session.game.story)
        if row_offset:
            text = (description.details, description.last_line)[row_offset - 1]
            text_style = self.get_item_style(style + Style(italic=row_offset == 2), "muted")
            return [Segment(fit_to_width(f"  {text}", width - 1), text_style)]
        name = f"{self.get_cursor_indicator(index)} {description.name}"
        return [
            Segment(fit_to_width(name, width - cell_len(description.warning) - 1), style + Style(bold=True)),
            Segment(description.warning, self.get_item_style(style, "accent")),
        ]


class _SaveListDialog(Dialog[Path]):
    def __init__(self, heading: str, session: Session, hint: str) -> None:
        super().__init__(heading)
        self._session = session
        self._save_list = SaveList(session)
        self._hint_label = HintLabel(hint)

    def on_virtual_list_selected(self) -> None:
        if entry := self._save_list.get_selected_entry():
            self.action_close_dialog(entry.path)


class LoadDialog(_SaveListDialog):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("d,delete", "delete_save"), Binding("f", "open_file")]

    def __init__(self, session: Session) -> None:
        super().__init__("Load", session, "The game that you are playing stays in this list.")
        entries = session.saves.list_entries()
        # The initial cursor skips the current game's autosave, since loading that changes nothing.
        is_current_game_first = bool(entries) and entries[0].path == session.saves.autosave_path
        self._save_list.set_entries(entries, 1 if is_current_game_first else 0)

    def compose_body(self) -> ComposeResult:
        yield self._save_list
        yield self._hint_label
        yield create_button_row({"f Open a file": "open_file", "d Delete": "delete_save"})

    def action_open_file(self) -> None:
        def handle_path(path: Path | None) -> None:
            if path:
                self.action_close_dialog(path)

        self.app.push_screen(
            PromptDialog("Open a save", "The path of a save file.", parse_user_path), handle_path
        )

    def action_delete_save(self) -> None:
        entry, saves = self._save_list.get_selected_entry(), self._session.saves
        if entry is None:
            return

        def handle_confirmation(is_confirmed: bool | None) -> None:
            try:
                if is_confirmed:
                    saves.directory.delete_save(entry.path)
            except InkError as error:
                self._hint_label.show_error(error)
            self._save_list.set_entries(saves.list_entries(), self._save_list.cursor_index)

        description = describe_entry(entry, saves, self._session.game.story)
        warning = f"{description.name} ({description.details}) will be gone for good."
        self.app.push_screen(ConfirmDialog("Delete", warning), handle_confirmation)


class SaveDialog(_SaveListDialog):
    BINDINGS: ClassVar[list[BindingType]] = CURSOR_BINDINGS

    def __init__(self, session: Session) -> None:
        super().__init__("Save as", session, "Name a new slot, or pick one to replace.")
        self._name_input = TextInput(f"Turn {session.game.marked_turn}")
        self._save_list.set_entries([entry for entry in session.saves.list_entries() if entry.is_slot], None)

    def compose_body(self) -> ComposeResult:
        yield self._name_input
        yield self._save_list
        yield self._hint_label
        yield create_button_row({"Save": "submit_input", "Cancel": "close_dialog"})

    def action_move_cursor(self, delta: int) -> None:
        self._save_list.action_move_cursor(delta)
        if entry := self._save_list.get_selected_entry():
            self._name_input.value = entry.name

    @on(Input.Submitted)
    def action_submit_input(self) -> None:
        try:
            self.action_close_dialog(self._session.saves.resolve_save_path(self._name_input.value))
        except InkError as error:
            self._hint_label.show_error(error)
