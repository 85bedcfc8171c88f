"""One story's save files: named slots, and an autosave with a backup per playthrough."""

import os
import stat
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from inkterm.errors import SaveError
from inkterm.files import (
    TEMPORARY_FILE_PATTERN,
    create_temporary_file,
    sync_directory,
    translate_write_errors,
    write_atomically,
    write_changed_blocks,
)
from inkterm.saves.record import SaveSummary
from inkterm.saves.snapshot import SAVE_SUFFIX, read_summary
from inkterm.story.file_tree import fold_name

MAX_SLOT_NAME_LENGTH = 50
_STALE_TEMPORARY_FILE_SECONDS = 3600

# The prefixes also prevent a slot called "con" or "nul" from naming a device on Windows.
_SLOT_PREFIX, _AUTOSAVE_PREFIX = "slot-", "auto-"
_BACKUP_SUFFIX = ".bak"
# inkterm 0.1 wrote a file per cut and one backup per story. Both remain listed.
_CUT_PREFIX, _SHARED_BACKUP_NAME = "cut-", f"auto-backup{SAVE_SUFFIX}"
_RESERVED_CHARACTERS = '<>:"/\\|?*%'


class SaveEntry(NamedTuple):
    """A save file. If its header cannot be read, `summary` is None and `error_message` gives the cause."""

    path: Path
    summary: SaveSummary | None
    error_message: str = ""

    @property
    def is_autosave(self) -> bool:
        return self.path.name.startswith(_AUTOSAVE_PREFIX)

    @property
    def is_backup(self) -> bool:
        return self.path.suffix == _BACKUP_SUFFIX or self.path.name == _SHARED_BACKUP_NAME

    @property
    def is_cut(self) -> bool:
        return self.path.name.startswith(_CUT_PREFIX)

    @property
    def is_slot(self) -> bool:
        return not (self.is_autosave or self.is_cut)

    @property
    def name(self) -> str:
        return get_slot_name(self.path)


class SaveDirectory:
    def __init__(self, path: Path) -> None:
        self.path = path

    def list_entries(self) -> list[SaveEntry]:
        """Return the entries from newest to oldest, with the unreadable entries last.

        A backup is listed only if its autosave is missing or unreadable.
        """
        entries = list(map(_read_entry, self._list_paths()))
        backup_paths = set(self.path.glob(f"{_AUTOSAVE_PREFIX}*{SAVE_SUFFIX}{_BACKUP_SUFFIX}"))
        backup_paths -= {_get_backup_path(entry.path) for entry in entries if entry.summary}
        entries += (entry for entry in map(_read_entry, backup_paths) if entry.summary)
        return sorted(
            entries,
            key=lambda entry: (entry.summary.saved_at if entry.summary else 0, entry.path),
            reverse=True,
        )

    def get_slot_path(self, name: str) -> Path:
        """Return the path of slot `name`, existing or not. Names ignore case, as on Windows and macOS."""
        name = " ".join(name.split())
        if not 0 < len(name) <= MAX_SLOT_NAME_LENGTH:
            raise SaveError(
                f"A save needs a name of 1 to {MAX_SLOT_NAME_LENGTH} characters, not {len(name)}."
            )
        for entry in (SaveEntry(path, None) for path in self._list_paths()):
            if entry.is_slot and fold_name(entry.name) == fold_name(name):
                return entry.path
        return self.path / f"{_SLOT_PREFIX}{''.join(map(_escape_character, name))}{SAVE_SUFFIX}"

    def create_autosave_path(self) -> Path:
        """Return a path that no other session or process will write to, so that no lock is needed."""
        name = f"{_AUTOSAVE_PREFIX}{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(4).hex()}{SAVE_SUFFIX}"
        return self.path / name

    def write_autosave(self, path: Path, data: bytes) -> None:
        """Make `data` the autosave at `path`, and the previous autosave its backup.

        The two files swap roles, so only the blocks that changed since the backup are written.
        """
        backup_path = _get_backup_path(path)
        if not path.exists():
            write_atomically(path, data)
        with translate_write_errors(path), create_temporary_file(self.path) as temporary_path:
            with suppress(FileNotFoundError):
                if _is_reusable(backup_path):
                    backup_path.replace(temporary_path)
                    # Otherwise a power failure could undo the renames, and leave `path` half written.
                    sync_directory(self.path)
            write_changed_blocks(temporary_path, data)
            path.replace(backup_path)
            temporary_path.replace(path)

    def retire_autosave(self, entry: SaveEntry, successor_path: Path) -> None:
        """Make `entry` the backup of `successor_path`, which has all its turns, unless it has changed."""
        if _read_entry(entry.path) != entry:
            return
        backup_path = _get_backup_path(successor_path)
        with suppress(OSError):
            entry.path.replace(backup_path)
            # Another process may have written further turns between the comparison and the rename.
            if _read_entry(backup_path).summary == entry.summary:
                _get_backup_path(entry.path).unlink(missing_ok=True)
            else:
                backup_path.replace(self.create_autosave_path())

    def quarantine_file(self, path: Path) -> Path:
        """Add the suffix `.damaged` to `path`. Return the new path, or `path` if the rename fails."""
        with suppress(OSError):
            return path.rename(path.with_name(f"{path.name}.{os.urandom(2).hex()}.damaged"))
        return path

    def delete_save(self, path: Path) -> None:
        """Delete the save at `path` and its backup, unless that is listed as a save of its own."""
        try:
            if _read_entry(path).summary:
                _get_backup_path(path).unlink(missing_ok=True)
            path.unlink(missing_ok=True)
        except OSError as error:
            raise SaveError(f"{path} cannot be deleted: {error.strerror}.") from None

    def remove_stale_temporary_files(self) -> None:
        """Delete the temporary files left by processes that were killed during a write."""
        for path in self.path.glob(TEMPORARY_FILE_PATTERN):
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > _STALE_TEMPORARY_FILE_SECONDS:
                    path.unlink()

    def _list_paths(self) -> list[Path]:
        # On some file systems macOS writes a "._" metadata file next to each file.
        return list(self.path.glob(f"[!.]*{SAVE_SUFFIX}"))


def _get_backup_path(autosave_path: Path) -> Path:
    return autosave_path.with_name(autosave_path.name + _BACKUP_SUFFIX)


def _is_reusable(path: Path) -> bool:
    """Return whether `path` can be overwritten in place: it is writable, and no link shares its content."""
    status = path.lstat()
    return stat.S_ISREG(status.st_mode) and status.st_nlink == 1 and os.access(path, os.W_OK)


def get_slot_name(path: Path) -> str:
    from urllib.parse import unquote

    return unquote(path.stem.removeprefix(_SLOT_PREFIX))


def _read_entry(path: Path) -> SaveEntry:
    try:
        return SaveEntry(path, read_summary(path))
    except SaveError as error:
        return SaveEntry(path, None, str(error))


def _escape_character(character: str) -> str:
    """Return `character`, percent-encoded if Windows reserves it or the locale cannot encode it."""
    from urllib.parse import quote

    is_encodable = character.isprintable() and character.encode(sys.getfilesystemencoding(), "ignore")
    return (
        character
        if is_encodable and character not in _RESERVED_CHARACTERS
        else quote(character, "", errors="replace")
    )
