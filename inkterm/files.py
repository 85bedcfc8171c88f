"""Size-limited file reads, UTF-8 decoding and atomic writes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from inkterm import limits
from inkterm.errors import InkError, SaveError

type StrPath = str | os.PathLike[str]

SAVE_MAGIC = b"\x89INKSAVE"
"""The file signature of a save. The story reader also checks it, to report a save passed as a story."""
TEMPORARY_FILE_PATTERN = ".inkterm-*.tmp"
_BLOCK_BYTES = 2**14


def read_bytes(path: Path, error_type: type[InkError], byte_count: int | None = None) -> bytes:
    """Return the content of `path`, or its first `byte_count` bytes. Raise `error_type` on failure."""
    if path.is_dir():
        raise error_type(f"{path} is a directory. Pass the path of a file inside it.")
    try:
        with path.open("rb") as file:
            data = file.read(byte_count or limits.FILE_BYTES + 1)
    except FileNotFoundError:
        raise error_type(f"{path} does not exist. Check the file name and the directory.") from None
    except OSError as error:
        raise error_type(f"{path} cannot be read: {error.strerror}.") from None
    except ValueError:
        raise error_type(_format_invalid_path(path)) from None
    if len(data) > limits.FILE_BYTES:
        raise error_type(
            f"{path} is over the limit of {limits.FILE_BYTES >> 20} MB. Check that it is the intended file."
        )
    return data


def read_text(path: Path, error_type: type[InkError]) -> str:
    """Return the text of the UTF-8 file at `path`. Raise `error_type` if it cannot be read or decoded."""
    return decode_text(read_bytes(path, error_type), str(path), error_type)


def decode_text(data: bytes, name: str, error_type: type[InkError]) -> str:
    """Decode `data` as UTF-8 with an optional byte order mark. `name` identifies it in the error message."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line_number = error.object.count(b"\n", 0, error.start) + 1
        raise error_type(f"{name}: line {line_number} is not UTF-8 text; save the file as UTF-8.") from None


def write_atomically(path: StrPath, data: bytes) -> None:
    """Replace the content of `path` with `data`. A failure or a crash leaves the previous content intact."""
    with translate_write_errors(path):
        target_path = Path(os.path.realpath(path))
        if target_path.exists() and not target_path.is_file():
            raise SaveError(f"{path} cannot be written: it is a directory or a device. Pass a file path.")
        with create_temporary_file(target_path.parent) as temporary_path:
            write_changed_blocks(temporary_path, data)
            temporary_path.replace(target_path)


@contextmanager
def create_temporary_file(directory: Path) -> Iterator[Path]:
    """Create an empty file in `directory`, and delete it afterwards unless it was renamed."""
    path = directory / TEMPORARY_FILE_PATTERN.replace("*", os.urandom(6).hex())
    path.touch(exist_ok=False)
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


def write_changed_blocks(path: Path, data: bytes) -> None:
    """Update the existing file at `path` to `data` in place, writing only the blocks that differ."""
    with path.open("r+b") as file:
        for offset in range(0, len(data), _BLOCK_BYTES):
            block = data[offset : offset + _BLOCK_BYTES]
            if file.read(len(block)) != block:
                file.seek(offset)
                file.write(block)
        file.truncate(len(data))
        file.flush()
        os.fsync(file.fileno())


def sync_directory(path: Path) -> None:
    """Make the earlier renames in the directory `path` durable, where the system supports that."""
    # Windows cannot open a directory, and some file systems cannot sync one.
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def translate_write_errors(path: StrPath) -> Iterator[None]:
    """Convert an error in writing `path` to `SaveError`."""
    try:
        yield
    except OSError as error:
        raise SaveError(f"{path} cannot be written: {error.strerror}.") from None
    except ValueError:
        raise SaveError(_format_invalid_path(path)) from None


def _format_invalid_path(path: StrPath) -> str:
    return f"{str(path)!r} is not a valid file path. Remove its null or unencodable characters."
