"""A zip archive as a `FileTree`. Entries are decompressed in memory, and never extracted."""

import io
import posixpath
import weakref
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from inkterm import limits
from inkterm.errors import StoryFileError
from inkterm.story.file_tree import DirectoryTree, FileTree, IndexedTree, create_entry_limit_error

_DIRECTORY_RECORD_SIGNATURE = b"PK\x01\x02"
_ENCRYPTED_FLAG, _UTF8_FLAG = 0x1, 0x800
_MAX_NAME_LENGTH = 4096


class ZipTree(IndexedTree):
    """The archive `name` in `parent`, which is a directory, a git revision or another archive."""

    is_archive = True

    def __init__(self, parent: FileTree, name: str) -> None:
        self._parent, self._name = parent, name
        path = parent.path / name
        with _translate_errors(path):
            is_on_disk = isinstance(parent, DirectoryTree)
            file = _EntryLimitReader(
                io.FileIO(path) if is_on_disk else io.BytesIO(parent.read_file(name)), path
            )
            weakref.finalize(self, file.close)
            self._archive = zipfile.ZipFile(file)
        entries = self._archive.infolist()
        if sum(entry.file_size for entry in entries) > limits.ARCHIVE_BYTES:
            raise StoryFileError(
                f"{path} is over the limit of {limits.ARCHIVE_BYTES >> 20:,} MB when decompressed."
                " Check that it is the intended file."
            )
        self._entries = {
            entry_name: entry
            for entry in entries
            if not (entry_name := _decode_name(entry)).startswith("../")
            and len(entry_name) <= _MAX_NAME_LENGTH
            if not entry.filename.endswith(("/", "\\"))
        }
        super().__init__(path, self._entries)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._parent, self._name)

    def get_disk_path(self, name: str) -> Path:
        return self._parent.get_disk_path(self._name)

    def read_file(self, name: str, byte_count: int | None = None) -> bytes:
        path = self.path / name
        if (entry := self._entries.get(name)) is None:
            raise StoryFileError(f"{path} does not exist. Check the file name and the directory.")
        if (byte_count or entry.file_size) > limits.FILE_BYTES:
            raise StoryFileError(
                f"{path} is over the limit of {limits.FILE_BYTES >> 20} MB."
                " Check that it is the intended file."
            )
        if entry.flag_bits & _ENCRYPTED_FLAG:
            raise StoryFileError(f"{path} is encrypted. Extract the archive, and pass the directory.")
        # zipfile does not bound the output of its other decompressors.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise StoryFileError(
                f"{path} uses compression method {entry.compress_type}, and only deflate is supported."
                " Extract the archive, and pass the directory."
            )
        with _translate_errors(path), self._archive.open(entry) as file:
            return file.read(byte_count or entry.file_size + 1)


class _EntryLimitReader(io.BufferedReader):
    """Counts the records of the central directory as zipfile reads it, because parsing them is far slower."""

    def __init__(self, file: io.FileIO | io.BytesIO, path: Path) -> None:
        super().__init__(file)
        self._path = path

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        signature = _DIRECTORY_RECORD_SIGNATURE
        if data.startswith(signature) and data.count(signature) > limits.ARCHIVE_ENTRIES:
            raise create_entry_limit_error(self._path)
        return data


@contextmanager
def _translate_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        NotImplementedError,
        ValueError,
        OverflowError,
        OSError,
    ) as error:
        raise StoryFileError(f"{path} cannot be unzipped: {error}. Download the archive again.") from None


def _decode_name(entry: zipfile.ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & _UTF8_FLAG:
        # macOS writes UTF-8 names without setting the flag.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return posixpath.normpath(name.replace("\\", "/").lstrip("/"))
