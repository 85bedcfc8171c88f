"""Play ink stories, with rewind and saves that survive the writer's edits."""

from importlib import import_module
from typing import TYPE_CHECKING

from inkterm.errors import InkError, MigrationError, SaveError, StoryFileError
from inkterm.history import ReplayHistory, ValueHistory

if TYPE_CHECKING:
    from inkterm.compiler import CompileError, compile_file, compile_source
    from inkterm.game import Game
    from inkterm.migration import align, migrate
    from inkterm.runtime.turn import Choice, Line, Turn
    from inkterm.saves.snapshot import Snapshot
    from inkterm.story import Story
    from inkterm.values.lists import InkList, ListItem
    from inkterm.values.types import DivertTarget

__all__ = [
    "Choice",
    "CompileError",
    "DivertTarget",
    "Game",
    "InkError",
    "InkList",
    "Line",
    "ListItem",
    "MigrationError",
    "ReplayHistory",
    "SaveError",
    "Snapshot",
    "Story",
    "StoryFileError",
    "Turn",
    "ValueHistory",
    "align",
    "compile_file",
    "compile_source",
    "migrate",
]

# Imported lazily, so that a command loads only the packages that it uses.
_NAMES_BY_MODULE = {
    "compiler": ("CompileError", "compile_file", "compile_source"),
    "game": ("Game",),
    "migration": ("align", "migrate"),
    "values.lists": ("InkList", "ListItem"),
    "runtime.turn": ("Choice", "Line", "Turn"),
    "values.types": ("DivertTarget",),
    "saves.snapshot": ("Snapshot",),
    "story": ("Story",),
}


def __getattr__(name: str) -> object:
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return globals().setdefault(name, getattr(import_module(f"inkterm.{module}"), name))
    raise AttributeError(f"module 'inkterm' has no attribute {name!r}")
