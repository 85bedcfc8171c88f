"""The application: themes, the command palette, key queueing and quit confirmation."""

import os
import sys
from collections.abc import Iterable
from functools import partial
from typing import Any, ClassVar

from textual import events
from textual.app import SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen

from inkterm.session.session import SessionStart
from inkterm.story import Story
from inkterm.ui.key_queue import KeyQueue
from inkterm.ui.keymap import COMMAND_BINDINGS, get_key_label
from inkterm.ui.messages import StoryOpened
from inkterm.ui.pictures.graphics import HALF_CELL_GRAPHICS, detect_graphics
from inkterm.ui.play_screen import PlayScreen
from inkterm.ui.themed_app import ThemedApp


class InktermApp(ThemedApp[Story]):
    """`run` returns the story that the player opened from the library, or None after a quit."""

    TITLE = "inkterm"
    CSS_PATH = "app.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", show=False)]

    def __init__(self, session_start: SessionStart, *, watch: bool = False) -> None:
        self._preferences = session_start.session.preferences
        self._graphics = detect_graphics(session_start.session.game.story)
        if self._graphics is not HALF_CELL_GRAPHICS:
            # Such a terminal has 24-bit color. With TERM=xterm, Textual would use 16 colors, and neither the
            # half cells nor the background would match the picture.
            os.environ.setdefault("COLORTERM", "truecolor")
        super().__init__(self._preferences.theme)
        self.key_queue = KeyQueue(self, super().on_event)
        self._session_start = session_start
        self._is_watching = watch
        self._quit_dialog: Screen[Any] | None = None

    def on_ready(self) -> None:
        # A key passes through three threads. While a picture or an autosave is encoded, each of them waits
        # this long for the interpreter lock several times.
        sys.setswitchinterval(0.0005)
        self.run_worker(self.key_queue.run_dispatch_loop())

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.key_queue.pending_events.put_nowait(event)
        else:
            await super().on_event(event)

    def get_default_screen(self) -> PlayScreen:
        return PlayScreen(self._session_start, self._graphics, is_watching=self._is_watching)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        yield SystemCommand("Theme", "Change the colors", self.action_change_theme)
        if isinstance(screen, PlayScreen):
            for binding in COMMAND_BINDINGS:
                help_text = f"{binding.tooltip} ({get_key_label(binding)})"
                yield SystemCommand(
                    binding.description, help_text, partial(screen.run_action, binding.action)
                )

    async def action_quit(self) -> None:
        self._flush_and_exit(None)

    def on_story_opened(self, event: StoryOpened) -> None:
        self._flush_and_exit(event.story)

    def _flush_and_exit(self, next_story: Story | None) -> None:
        """Flush the autosave and exit. If the flush fails, ask for confirmation; a second call confirms."""
        error_message = self._session_start.session.saves.flush_autosaves()
        if not error_message or self._quit_dialog in self.screen_stack:
            self.exit(next_story)
            return
        from inkterm.ui.dialogs.basic import ConfirmDialog

        advice = "The latest turns would be lost. To keep them, save to a path that ends in .inksave."
        self._quit_dialog = ConfirmDialog(
            "Switch" if next_story else "Quit", f"{error_message}\n\n{advice}", "Stay"
        )
        self.push_screen(
            self._quit_dialog, lambda is_confirmed: self.exit(next_story) if is_confirmed else None
        )

    def watch_theme(self, theme: str) -> None:
        if self.is_running and not self.no_color and theme != self._preferences.theme:
            self._preferences.theme = theme
            self._preferences.write_file()
