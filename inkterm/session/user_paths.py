"""Parses the file paths that a player types or pastes."""

import os
from pathlib import Path

from inkterm.errors import InkError


def parse_user_path(text: str) -> Path:
    name = strip_quotes(text)
    if "\0" in name or not name:
        raise InkError("The file name is empty or contains a NUL character. Enter a valid file name.")
    try:
        os.fsencode(name)
    except UnicodeEncodeError:
        raise InkError(f"The file name {name} cannot be encoded in this locale. Enter another.") from None
    # Path.expanduser raises for a name such as "~draft.md".
    return Path(os.path.expanduser(name))  # noqa: PTH111


def strip_quotes(text: str) -> str:
    """Return `text` without the quotes that drag and drop, or "Copy as path" on Windows, adds."""
    name = text.strip()
    return name[1:-1] if len(name) > 1 and name[0] == name[-1] and name[0] in "'\"" else name
