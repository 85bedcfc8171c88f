"""The library of played stories, and the browser for other story files."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from inkterm.errors import InkError
from inkterm.formatting import format_count
from inkterm.reading.cleaning import to_single_line
from inkterm.session.library import PlayedStory
from inkterm.session.save_descriptions import format_local_time
from inkterm.session.user_paths import parse_user_path
from inkterm.story.story_file import PAGE_SUFFIXES, SCRIPT_SUFFIXES
from inkterm.ui.dialogs.basic import Dialog, HintLabel, PickerDialog, create_button_row
from inkterm.ui.widgets.text import fit_to_width
from inkterm.ui.widgets.virtual_list import VirtualList

_STORY_SUFFIXES = (".ink", ".json", ".zip", *PAGE_SUFFIXES, *SCRIPT_SUFFIXES)
_PLAY_DIRECTORY_LABEL, _PARENT_LABEL = "Play the story in this directory", "../"
_MAX_HEADING_LENGTH = 60


class StoryList(VirtualList):
    empty_text = "No stories yet. One is listed after its first choice."
    ITEM_HEIGHT: ClassVar[int] = 3

    def __init__(self, stories: Sequence[PlayedStory]) -> None:
        super().__init__()
        self._stories = stories
        self.update_items(len(stories), 0)

    def render_item_row(self, index: int, row_offset: int, width: int, style: Style) -> Iterable[Segment]:
        story, muted_style = self._stories[index], self.get_item_style(style, "muted")
        if row_offset == 0:
            title = f"{self.get_cursor_indicator(index)} {story.title}"
            title = fit_to_width(title, min(cell_len(title), width))
            author = fit_to_width(story.author and f"  by {story.author}", width - cell_len(title))
            return [Segment(title, style + Style(bold=True)), Segment(author, style)]
        if row_offset == 1:
            endings = format_count(story.ending_count, "ending")
            text = f"Last played {format_local_time(story.last_played_at)} · {endings} found"
        else:
            text = _format_path(story.path, width - 2)
        return [Segment(fit_to_width(f"  {text}", width), muted_style)]


class LibraryDialog(Dialog[Path]):
    """Returns the path of a played story, or one that the user selected in the browser."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("f,b", "browse_files")]

    def __init__(self, stories: Sequence[PlayedStory]) -> None:
        super().__init__("Library")
        self._stories = stories

    def compose_body(self) -> ComposeResult:
        yield StoryList(self._stories)
        if self._stories:
            yield HintLabel("enter resumes a story. The current game is saved.")
        yield create_button_row({"f Browse for another story": "browse_files"})

    def on_virtual_list_selected(self, event: VirtualList.Selected) -> None:
        self.action_close_dialog(self._stories[event.index].path)

    def action_browse_files(self) -> None:
        def handle_path(path: str | None) -> None:
            if path:
                self.action_close_dialog(Path(path))

        self.app.push_screen(FileBrowser(Path()), handle_path)


class FileBrowser(PickerDialog):
    """Lists subdirectories and files that can contain a story. Returns an absolute path."""

    def __init__(self, directory: Path) -> None:
        super().__init__("", (), "Select a story, or type or paste a path.", accepts_any_text=True)
        self._directory = directory

    def on_mount(self) -> None:
        self.submit_name(".")

    def submit_name(self, name: str) -> None:
        if name == _PLAY_DIRECTORY_LABEL:
            self.action_close_dialog(str(self._directory))
            return
        try:
            path = (self._directory / (name if name in self.names else parse_user_path(name))).resolve()
            if path.is_dir():
                self._show_directory(path)
            else:
                self.action_close_dialog(str(path))
        except OSError as error:
            self.hint_label.show_error(InkError(f"Cannot open {name}: {error.strerror}."))
        except InkError as error:
            self.hint_label.show_error(error)

    def _show_directory(self, directory: Path) -> None:
        directory_names, file_names = [], []
        with os.scandir(directory) as entries:
            for entry in entries:
                with suppress(OSError):  # For example, a symbolic link to itself.
                    if entry.name.startswith("."):
                        continue
                    if entry.is_dir():
                        directory_names.append(f"{entry.name}/")
                    elif entry.name.lower().endswith(_STORY_SUFFIXES):
                        file_names.append(entry.name)
        self._directory = directory
        self.query_one(".box").border_title = Content(_format_path(directory, _MAX_HEADING_LENGTH))
        names = [*sorted(directory_names, key=str.casefold), *sorted(file_names, key=str.casefold)]
        self.set_names([*[_PLAY_DIRECTORY_LABEL] * bool(file_names), _PARENT_LABEL, *names])


def _format_path(path: Path, max_length: int) -> str:
    """Return `path`, truncated at its start, since the end distinguishes it from others."""
    text = to_single_line(os.path.normpath(path))
    return text if len(text) <= max_length else f"…{text[len(text) - max_length + 1 :]}"
