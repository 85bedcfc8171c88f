"""Asks which story to play, when a directory or an archive contains several."""

from pathlib import Path
from typing import Any, ClassVar

from textual import work
from textual.app import App
from textual.binding import Binding, BindingType

from inkterm.session.preferences import Preferences
from inkterm.session.save_index import SaveDirectoryIndex
from inkterm.story import MultipleStoriesError
from inkterm.ui.dialogs.basic import PickerDialog
from inkterm.ui.themed_app import ThemedApp


async def pick_story(app: App[Any], error: MultipleStoriesError) -> Path | None:
    """Return one of `error.candidates`, or None if the user closes the dialog."""
    paths_by_label = {
        str(path.relative_to(error.path) if path.is_relative_to(error.path) else path): path
        for path in error.candidates
    }
    heading = f"Which story of {error.path.absolute().name}?"
    label = await app.push_screen_wait(PickerDialog(heading, paths_by_label))
    return paths_by_label[label] if label else None


class StoryPickerApp(ThemedApp[Path]):
    """Runs `pick_story` before there is a session."""

    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", show=False)]

    def __init__(self, error: MultipleStoriesError, saves_directory: Path | None) -> None:
        super().__init__(Preferences(SaveDirectoryIndex(saves_directory).root).theme)
        self._error = error

    @work
    async def on_mount(self) -> None:
        self.exit(await pick_story(self, self._error))
