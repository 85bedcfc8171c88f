"""The exceptions that a file, a story or a save can cause, and the diagnostics of a turn."""

from enum import StrEnum
from typing import NamedTuple

from inkterm.formatting import format_location


class InkError(Exception):
    """The base class for an invalid story, save or request. The message is suitable for display to a user."""


class StoryFileError(InkError):
    """A file cannot be loaded as a story."""


class SaveError(InkError):
    """A save cannot be read, written or used with this story."""


class DamagedSaveError(SaveError):
    """A save is truncated or corrupt, so no version of inkterm can read it."""


class MigrationError(InkError):
    """A save cannot be migrated to another version of its story."""


class SourceLocation(NamedTuple):
    file: str
    line: int


class ErrorCode(StrEnum):
    """The kind of a runtime error or warning. Saves and JSON output store the values."""

    DIVISION_BY_ZERO = "division_by_zero"
    TYPE_MISMATCH = "type_mismatch"
    INVALID_ARGUMENT = "invalid_argument"
    STACK_UNDERFLOW = "stack_underflow"
    OUT_OF_CONTENT = "out_of_content"
    INVALID_RETURN = "invalid_return"
    INVALID_DIVERT_TARGET = "invalid_divert_target"
    PATH_NOT_FOUND = "path_not_found"
    UNCOUNTED_CONTAINER = "uncounted_container"
    UNDEFINED_VARIABLE = "undefined_variable"
    DANGLING_REFERENCE = "dangling_reference"
    UNBOUND_EXTERNAL = "unbound_external"
    EXTERNAL_FAILED = "external_failed"
    STRING_LIMIT = "string_limit"
    STEP_LIMIT = "step_limit"
    TIME_LIMIT = "time_limit"
    """Only in saves of format 1."""
    MEMORY_LIMIT = "memory_limit"
    CALL_DEPTH_LIMIT = "call_depth_limit"
    EXTERNAL_CALL_LIMIT = "external_call_limit"
    CHOICE_LIMIT = "choice_limit"
    TEXT_LIMIT = "text_limit"
    MALFORMED_STORY = "malformed_story"
    STATE_MISMATCH = "state_mismatch"
    SCENE_REMOVED = "scene_removed"
    UNKNOWN = "unknown"

    @property
    def is_turn_limit(self) -> bool:
        """Whether the code denotes an exceeded per-turn limit, which can take seconds to reach."""
        return self in _TURN_LIMIT_CODES


_TURN_LIMIT_CODES = frozenset(
    {
        ErrorCode.STEP_LIMIT,
        ErrorCode.TIME_LIMIT,
        ErrorCode.MEMORY_LIMIT,
        ErrorCode.CALL_DEPTH_LIMIT,
        ErrorCode.EXTERNAL_CALL_LIMIT,
        ErrorCode.CHOICE_LIMIT,
        ErrorCode.TEXT_LIMIT,
    }
)

type DiagnosticValues = tuple[tuple[str, str | int], ...]
"""The values that a message quotes, by name."""


class StoryRuntimeError(InkError):
    """An error in a running story. In play it ends the turn and becomes `Turn.error`."""

    def __init__(self, code: ErrorCode, message: str, **values: str | int) -> None:
        # `copy` and `pickle` call the class with these arguments, then restore `values` from `__dict__`.
        super().__init__(code, message)
        self.code, self.message = code, message
        self.values: DiagnosticValues = tuple(values.items())

    def __str__(self) -> str:
        return self.message


class Diagnostic(NamedTuple):
    """An error or a warning of one turn."""

    code: ErrorCode
    message: str
    """Without the location, and with final punctuation."""
    is_error: bool
    values: DiagnosticValues = ()
    knot_path: str | None = None
    """The knot or knot.stitch; empty at the top of the story, and None if there is no location."""
    source_location: SourceLocation | None = None
    """The file is a base name, so that a save contains no directory names."""

    @property
    def signature(self) -> tuple[str, ...]:
        """The code and the string values. Numbers are excluded, because they vary between games."""
        return self.code, *(value for _, value in self.values if isinstance(value, str))

    def __str__(self) -> str:
        heading = "The story stopped" if self.is_error else "Warning"
        if self.knot_path is not None:
            heading += f" {format_location(self.knot_path)}"
        if location := self.source_location:
            heading += f" ({location.file}:{location.line})"
        return f"{heading}: {self.message}"
