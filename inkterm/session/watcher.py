"""Watches a story's files for live edit, and reloads the story when they change."""

import os
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from watchfiles import watch

from inkterm.compiler import CompileError
from inkterm.errors import InkError
from inkterm.migration import get_rules_path
from inkterm.story import Story
from inkterm.story.host import get_host_path


class _FileSignature(NamedTuple):
    modified_ns: int
    size: int
    inode: int


type _SignaturesByPath = dict[Path, _FileSignature | None]


class StoryWatcher:
    """Calls `on_change` on a background thread with each new `Story`, or with the error from loading it."""

    def __init__(self, story: Story, on_change: Callable[[Story | InkError], object]) -> None:
        self._path = story.entry_path or story.files[0]
        self._on_change = on_change
        self._signatures = _read_signatures(self._get_watched_files(story))
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run_watch_loop, name="watch", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    def _run_watch_loop(self) -> None:
        try:
            while not self._stopped.is_set():
                self._watch_directories()
        except OSError as error:
            self._on_change(InkError(f"The story's files can no longer be watched: {error}"))

    def _watch_directories(self) -> None:
        """Reload on each change. Return when the set of directories to watch changes."""
        # Directories are watched, not files, because many editors save by renaming over the old file.
        # The timeouts detect changes that send no event: before the watch began, or on a network drive.
        directories = self._get_directories()
        for _ in watch(
            *directories,
            watch_filter=None,
            recursive=False,
            step=25,
            debounce=200,
            rust_timeout=400,
            yield_on_timeout=True,
            stop_event=self._stopped,
        ):
            if (signatures := _read_signatures(self._signatures)) != self._signatures:
                self._reload_story(signatures)
            if self._get_directories() != directories:
                return

    def _reload_story(self, signatures: _SignaturesByPath) -> None:
        result: Story | InkError
        try:
            result = Story.from_file(self._path)
            files = self._get_watched_files(result)
        except InkError as error:
            result = error
            files = [*signatures, *(error.files if isinstance(error, CompileError) else ())]
        # Keep the signatures from before the load, so that a change during it triggers another reload.
        self._signatures = {
            path: signatures.get(path, signature) for path, signature in _read_signatures(files).items()
        }
        self._on_change(result)

    def _get_directories(self) -> set[Path]:
        real_paths = (Path(os.path.realpath(path)) for path in self._signatures)
        return {next(directory for directory in file.parents if directory.is_dir()) for file in real_paths}

    @staticmethod
    def _get_watched_files(story: Story) -> list[Path]:
        return [path for path in (*story.files, get_rules_path(story), get_host_path(story)) if path]


def _read_signatures(files: Iterable[Path]) -> _SignaturesByPath:
    signatures: _SignaturesByPath = {}
    for path in files:
        try:
            status = path.stat()
            signatures[path] = _FileSignature(status.st_mtime_ns, status.st_size, status.st_ino)
        except OSError:
            signatures[path] = None
    return signatures
