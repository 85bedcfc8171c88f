"""Runs writes on a background thread, so that play never blocks on encoding or disk I/O."""

import threading
from collections.abc import Callable
from pathlib import Path

from inkterm.errors import InkError

# Long enough for the turn to render first, and short enough that a kill loses under a second of play.
_WRITE_DELAY_SECONDS = 0.2
_RETRY_INTERVAL_SECONDS = 2.0


class Autosaver:
    def __init__(self) -> None:
        self.error_message: str | None = None
        """The error message of the latest write, which is retried until it succeeds."""
        self.on_error_changed: Callable[[], object] = lambda: None
        """Called on the thread that performed the write."""
        self._pending_writes: dict[Path, Callable[[], None]] = {}
        self._pending_lock = threading.Lock()
        self._write_lock = threading.Lock()
        self._submitted = threading.Event()
        self._closed = threading.Event()
        threading.Thread(target=self._run_write_loop, name="autosave", daemon=True).start()

    def submit_write(self, path: Path, write_file: Callable[[], None]) -> None:
        """Schedule `write_file`, replacing any pending write to `path`."""
        with self._pending_lock:
            self._pending_writes[path] = write_file
        self._submitted.set()

    def flush(self) -> None:
        """Run the pending writes in submission order, so that the newest file is the game to resume."""
        with self._write_lock:
            previous_error, self.error_message = self.error_message, self._run_pending_writes()
        if self.error_message != previous_error:
            self.on_error_changed()

    def close(self) -> None:
        self.on_error_changed = lambda: None
        self._closed.set()
        self._submitted.set()
        self.flush()

    def _run_pending_writes(self) -> str | None:
        """Return the error message of the first write that fails, or None. Failed writes stay pending."""
        with self._pending_lock:
            writes, self._pending_writes = self._pending_writes, {}
        error_message = None
        try:
            for path, write_file in list(writes.items()):
                try:
                    write_file()
                    del writes[path]
                except InkError as error:
                    error_message = error_message or f"Autosave failed. {error}"
        finally:
            with self._pending_lock:
                self._pending_writes = writes | self._pending_writes
        return error_message

    def _run_write_loop(self) -> None:
        while True:
            self._submitted.wait(_RETRY_INTERVAL_SECONDS if self.error_message else None)
            if self._closed.wait(_WRITE_DELAY_SECONDS):
                return
            self._submitted.clear()
            self.flush()
