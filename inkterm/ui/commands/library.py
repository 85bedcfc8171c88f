"""The command that opens the library, and switches to another story."""

from pathlib import Path
from typing import Any

from textual.app import App

from inkterm.analysis.hosting import load_host
from inkterm.session.library import list_played_stories
from inkterm.session.session import Session
from inkterm.story import MultipleStoriesError, Story
from inkterm.ui.dialogs.library import LibraryDialog
from inkterm.ui.dialogs.progress import run_in_background
from inkterm.ui.messages import StoryOpened
from inkterm.ui.story_picker import pick_story


async def open_library(app: App[Any], session: Session) -> None:
    session.saves.flush_autosaves()
    stories = list_played_stories(session.saves.directory_index)
    path = await app.push_screen_wait(LibraryDialog(stories))
    if path and (story := await _load_story(app, path)):
        app.post_message(StoryOpened(story))


async def _load_story(app: App[Any], path: Path) -> Story | None:
    """Load the story and its host file while the current game is open, so that an error leaves it open."""

    def load_files(_: object) -> Story:
        load_host(story := Story.from_file(path))
        return story

    try:
        return await run_in_background(app, "Opening", str(path), load_files)
    except MultipleStoriesError as error:
        candidate = await pick_story(app, error)
        return await _load_story(app, candidate) if candidate else None
