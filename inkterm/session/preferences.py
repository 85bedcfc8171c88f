"""The settings that persist between runs, shared by the app and plain play."""

import json
from contextlib import suppress
from pathlib import Path

from inkterm.errors import InkError
from inkterm.files import write_atomically


class Preferences:
    """The contents of `preferences.json`. An unreadable file gives the defaults; write errors are ignored."""

    def __init__(self, directory: Path) -> None:
        self._path = directory / "preferences.json"
        self.theme, self.show_rewind, self.show_variables = "", True, False
        self.show_marks = True
        """Whether unread text and tried choices are marked."""
        with suppress(OSError, ValueError):
            match json.loads(self._path.read_bytes()):
                case {"theme": str(theme), "rewind": bool(rewind), "variables": bool(variables), **others}:
                    self.theme, self.show_rewind, self.show_variables = theme, rewind, variables
                    self.show_marks = others.get("marks") is not False

    def write_file(self) -> None:
        settings = {
            "theme": self.theme,
            "rewind": self.show_rewind,
            "variables": self.show_variables,
            "marks": self.show_marks,
        }
        with suppress(OSError, InkError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self._path, json.dumps(settings).encode())
