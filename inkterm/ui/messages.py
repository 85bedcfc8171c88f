"""Messages that widgets, commands and live reload post to the play screen.

Widgets render lazily from the session, so a frame drawn between a change of the game and their refresh
could index a removed turn. A message therefore carries the change, and one handler applies it and refreshes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from textual.app import App
from textual.message import Message

from inkterm.errors import InkError
from inkterm.reading.model import Link, Paragraph
from inkterm.runtime.turn import Turn
from inkterm.session.save_manager import LoadResult
from inkterm.story import Story


def post_to_play_screen(app: App[Any], message: Message) -> None:
    """Post `message` to the bottom screen of `app`, even under a dialog. Discard it after shutdown."""
    if screens := app.screen_stack:
        screens[0].post_message(message)


@dataclass(eq=False, repr=False)
class MarkerMoveRequested(Message):
    turn_number: int


@dataclass(eq=False, repr=False)
class ChoiceRequested(Message):
    """Requests the choice or offered knot `index` of `turn`. Ignored if a reload has changed the choices."""

    turn: Turn
    index: int


@dataclass(eq=False, repr=False)
class LinkActivated(Message):
    link: Link


@dataclass(eq=False, repr=False)
class PictureActivated(Message):
    paragraph: Paragraph


@dataclass(eq=False, repr=False)
class SessionUpdateRequested(Message):
    """Requests a call to `update`, then a refresh that shows `status_message` or the raised `InkError`."""

    update: Callable[[], None]
    status_message: str = ""


@dataclass(eq=False, repr=False)
class StatusReported(Message):
    status_message: str


@dataclass(eq=False, repr=False)
class SaveLoaded(Message):
    """A game was read or built. `result` is not yet applied to the session."""

    result: LoadResult
    status_message: str = ""
    """Replaces the default message."""


@dataclass(eq=False, repr=False)
class StoryOpened(Message):
    """Requests that the app exits with `story` as its result, so that the caller plays it."""

    story: Story


@dataclass(eq=False, repr=False)
class AutosaveErrorChanged(Message):
    """Autosave started failing, or recovered."""


@dataclass(eq=False, repr=False)
class StoryFileChanged(Message):
    """The watched story was reloaded. `error` is None if it compiled."""

    error: InkError | None


@dataclass(eq=False, repr=False)
class MigrationCompleted(Message):
    """A live migration by `strategy` finished. `result` is not yet applied to the session."""

    result: LoadResult
    strategy: str


@dataclass(eq=False, repr=False)
class MigrationFailed(Message):
    error: InkError
