"""An append-only file of one-line records, which several processes can extend without a lock."""

import threading
from contextlib import suppress
from pathlib import Path

from inkterm.errors import SaveError
from inkterm.files import read_bytes, translate_write_errors


class AppendLog:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._pending_records: list[bytes] = []
        self._lock = threading.Lock()

    def read_records(self) -> list[bytes]:
        """Return the records on disk, or none if the file is unreadable. A crash may have truncated one."""
        with suppress(SaveError):
            return read_bytes(self.path, SaveError).splitlines()
        return []

    def add_record(self, record: bytes) -> None:
        with self._lock:
            self._pending_records.append(record)

    def write_pending_records(self) -> None:
        """Append the added records in a single write. Only one thread may call this at a time."""
        with self._lock:
            records = self._pending_records.copy()
        if records:
            # The leading newline terminates a truncated record.
            with translate_write_errors(self.path), self.path.open("ab") as file:
                file.write(b"\n" + b"\n".join(records))
            with self._lock:
                del self._pending_records[: len(records)]
