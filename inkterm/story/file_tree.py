"""Read-only access to the files of a directory or an archive, by relative POSIX name. The root is ""."""

import os
import posixpath
import re
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from inkterm import limits
from inkterm.errors import StoryFileError
from inkterm.files import read_bytes

_IGNORED_NAMES = ("node_modules", "__MACOSX")


class Listing(NamedTuple):
    directories: list[str]
    files: list[str]


class FileTree(ABC):
    is_archive = False

    def __init__(self, path: Path) -> None:
        self.path = path
        """`path / name` is the command-line name of the file `name`."""

    @abstractmethod
    def read_file(self, name: str, byte_count: int | None = None) -> bytes:
        """Return the content of `name`, or at least its first `byte_count` bytes, or raise StoryFileError."""

    @abstractmethod
    def list_directory(self, name: str) -> Listing:
        """Return the sorted base names in the directory `name`; none if it is missing or unreadable."""

    @abstractmethod
    def has_file(self, name: str) -> bool:
        """Return whether the normalized `name` is a regular file inside the tree."""

    def get_disk_path(self, name: str) -> Path:
        """Return the path of the file on disk that stores `name`."""
        return self.path / name

    def find_file(self, directory: str, reference: str) -> str | None:
        """Return the name of the file that `reference` denotes relative to `directory`, if it is in the tree.

        Backslashes, letter case and Unicode normalization are ignored, as on Windows and macOS.
        """
        name = posixpath.normpath(posixpath.join(directory, reference.replace("\\", "/")))
        if name.partition("/")[0] in ("", ".", ".."):
            return None
        if self.has_file(name):
            return name
        actual_name = ""
        for component in map(fold_name, name.split("/")):
            directories, files = self.list_directory(actual_name)
            entry = next((entry for entry in directories + files if fold_name(entry) == component), None)
            if entry is None:
                return None
            actual_name = posixpath.join(actual_name, entry)
        return actual_name if self.has_file(actual_name) else None

    def find_address(self, directory: str, address: str) -> str | None:
        """Return the file that the relative URL `address` denotes. A leading slash stands for `directory`."""
        from urllib.parse import unquote

        if is_absolute_url(address):
            return None
        address = address.lstrip("/")
        decoded_address = unquote(re.split("[?#]", address)[0])
        return self.find_file(directory, address) or self.find_file(directory, decoded_address)

    def search_files(self, directory: str, reference: str) -> list[str]:
        """Return the files at any depth under `directory` whose names end in the components `reference`."""
        prefix = directory + "/" if directory else ""
        return [
            name
            for name in self._names_by_base_name.get(fold_name(posixpath.basename(reference)), ())
            if name.startswith(prefix) and fold_name("/" + name).endswith(fold_name("/" + reference))
            if self.has_file(name)
        ]

    def walk(self, directory: str) -> Iterator[tuple[str, Listing]]:
        """Yield each directory under `directory` with its visible entries, breadth first, as `os.walk` does.

        Clearing `Listing.directories` prunes the walk.
        """
        queue, entry_count = [directory], 0
        for name in queue:
            listing = Listing(*map(_filter_visible, self.list_directory(name)))
            entry_count += len(listing.directories) + len(listing.files)
            if entry_count > limits.ARCHIVE_ENTRIES:
                raise create_entry_limit_error(self.path / directory)
            yield name, listing
            queue += (posixpath.join(name, child) for child in listing.directories)

    @cached_property
    def _names_by_base_name(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for directory, listing in self.walk(""):
            for file in listing.files:
                names.setdefault(fold_name(file), []).append(posixpath.join(directory, file))
        return names


class DirectoryTree(FileTree):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._real_path = Path(os.path.realpath(path))

    def read_file(self, name: str, byte_count: int | None = None) -> bytes:
        return read_bytes(self.path / name, StoryFileError, byte_count)

    def list_directory(self, name: str) -> Listing:
        listing = Listing([], [])
        try:
            with os.scandir(self.path / name) as entries:
                for entry in sorted(entries, key=lambda entry: entry.name):
                    is_directory = entry.is_dir(follow_symlinks=False)
                    (listing.directories if is_directory else listing.files).append(entry.name)
        except OSError, ValueError:
            pass
        return listing

    def has_file(self, name: str) -> bool:
        path = self.path / name
        return path.is_file() and Path(os.path.realpath(path)).is_relative_to(self._real_path)


class IndexedTree(FileTree):
    """A tree whose file names are known in advance."""

    def __init__(self, path: Path, names: Iterable[str]) -> None:
        super().__init__(path)
        self._names = frozenset(names)
        self._sorted_names = sorted(self._names)

    def list_directory(self, name: str) -> Listing:
        prefix = name + "/" if name else ""
        listing, names = Listing([], []), self._sorted_names
        index = bisect_left(names, prefix)
        while index < len(names) and names[index].startswith(prefix):
            entry, separator, _ = names[index][len(prefix) :].partition("/")
            (listing.directories if separator else listing.files).append(entry)
            # "0" is the character after "/", so this skips the content of the subdirectory.
            index = bisect_left(names, prefix + entry + "0") if separator else index + 1
        return listing

    def has_file(self, name: str) -> bool:
        return name in self._names


def is_absolute_url(address: str) -> bool:
    return re.match(r"(?i)[a-z][a-z0-9+.-]*:|//", address) is not None


def fold_name(name: str) -> str:
    from unicodedata import normalize

    return normalize("NFC", name).casefold()


def create_entry_limit_error(path: Path) -> StoryFileError:
    return StoryFileError(
        f"{path} is over the limit of {limits.ARCHIVE_ENTRIES:,} entries. Pass the game's own directory or"
        " its story file."
    )


def _filter_visible(names: list[str]) -> list[str]:
    return [name for name in names if not name.startswith(".") and name not in _IGNORED_NAMES]
