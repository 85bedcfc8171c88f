"""Live reload: watches the story's files and migrates the game to each new version in a worker thread."""

import asyncio
from typing import Any

from textual.app import App

from inkterm.errors import InkError
from inkterm.session.save_manager import load_snapshot
from inkterm.session.session import Session
from inkterm.story import Story
from inkterm.ui.messages import MigrationCompleted, MigrationFailed, StoryFileChanged, post_to_play_screen


class LiveReloader:
    """Posts `StoryFileChanged` after each edit, then `MigrationCompleted` or `MigrationFailed`."""

    def __init__(self, app: App[Any], session: Session) -> None:
        self._app = app
        self._session = session
        self._latest_story = session.game.story

    def start_watching(self) -> None:
        # Deferred, so that only --watch pays for importing watchfiles.
        from inkterm.session.watcher import StoryWatcher

        self._watcher = StoryWatcher(
            self._latest_story, lambda result: self._app.call_later(self._handle_edit, result)
        )

    def stop_watching(self) -> None:
        self._watcher.stop()

    def start_migration(self) -> None:
        """Migrate `session.last_played_snapshot` to the latest story, cancelling any running migration."""
        self._app.run_worker(self._migrate_snapshot(), group="reload", exclusive=True)

    def _handle_edit(self, result: Story | InkError) -> None:
        post_to_play_screen(self._app, StoryFileChanged(result if isinstance(result, InkError) else None))
        if isinstance(result, Story):
            self._latest_story = result
            self.start_migration()

    async def _migrate_snapshot(self) -> None:
        snapshot, strategy = self._session.last_played_snapshot, self._session.strategy
        try:
            result = await asyncio.to_thread(load_snapshot, snapshot, self._latest_story, strategy)
        except InkError as error:
            post_to_play_screen(self._app, MigrationFailed(error))
        else:
            post_to_play_screen(self._app, MigrationCompleted(result, strategy))
