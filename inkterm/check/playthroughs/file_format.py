"""The text of a playthrough: a seed, then one paragraph per turn, in which a marker starts each row."""

import json
import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple
from unicodedata import is_normalized, normalize

from inkterm.errors import InkError
from inkterm.files import read_text
from inkterm.formatting import truncate_text
from inkterm.reading.cleaning import to_single_line
from inkterm.runtime.turn import Action, Assignment, Jump, Restart, Turn
from inkterm.values.lists import InkList
from inkterm.values.numbers import INT_MAX, INT_MIN
from inkterm.values.types import Value, format_literal

PLAYTHROUGH_SUFFIX = ".playthrough"
RESTART_TARGET = "(restart)"
_COMMENT_MARKER = "//"
_SEED_PATTERN = re.compile(r"seed: *(-?[0-9]{1,10})")
_MAX_QUOTED_LENGTH = 60


class PlaythroughError(InkError):
    """A playthrough cannot be read or recorded."""


class Marker(StrEnum):
    TEXT = " "
    TAG = "#"
    DIAGNOSTIC = "!"
    CHOICE = "*"
    TAKEN_CHOICE = ">"
    JUMP = "@"
    ARGUMENT = ":"
    """`: VALUE`, for the jump above it."""
    ASSIGNMENT = "~"
    """`~ NAME = VALUE`, which the host assigned after the turn."""
    EXTERNAL_RESULT = "="
    """`= NAME = VALUE`, which an external function returned in the turn."""


class Row(NamedTuple):
    marker: Marker
    text: str

    def __str__(self) -> str:
        return f"{self.marker} {self.text}".rstrip()


type Paragraph = Sequence[Row]


class Playthrough(NamedTuple):
    seed: int
    paragraphs: Sequence[Paragraph]
    comments: Sequence[str] = ()
    """The comment lines above the seed."""

    def format_text(self) -> str:
        header = "\n".join([*self.comments, f"seed: {self.seed}"])
        return "\n\n".join([header, *("\n".join(map(str, rows)) for rows in self.paragraphs if rows)]) + "\n"


def normalize_text(text: str) -> str:
    """Return `text` as a row has it: on one line, and in NFC, since an editor can change the form."""
    return normalize("NFC", to_single_line(text))


def render_paragraph(turn: Turn, next_action: Action | None) -> list[Row]:
    """Return the rows of `turn`, including the action that follows it."""
    rows = [
        Row(Marker.EXTERNAL_RESULT, f"{name} = {format_value(value)}")
        for name, value in turn.metadata.external_results
        if value is not None
    ]
    for line in turn.lines:
        rows += [Row(Marker.TEXT, text)] if (text := normalize_text(line.text)) else []
        rows += [Row(Marker.TAG, normalize_text(tag)) for tag in line.tags]
    # A message has no line number, which any edit above it would change.
    rows += [Row(Marker.DIAGNOSTIC, normalize_text(diagnostic.message)) for diagnostic in turn.diagnostics]
    for index, choice in enumerate(turn.choices):
        rows.append(
            Row(Marker.TAKEN_CHOICE if index == next_action else Marker.CHOICE, normalize_text(choice.text))
        )
        rows += [Row(Marker.TAG, normalize_text(tag)) for tag in choice.tags]
    rows += [
        Row(Marker.ASSIGNMENT, f"{operation.name} = {format_value(operation.value)}")
        for operation in turn.host_operations
        if isinstance(operation, Assignment)
    ]
    if isinstance(next_action, Jump):
        rows.append(Row(Marker.JUMP, next_action.path))
        rows += [Row(Marker.ARGUMENT, format_value(argument)) for argument in next_action.arguments]
    elif isinstance(next_action, Restart):
        rows.append(Row(Marker.JUMP, RESTART_TARGET))
    return rows


def format_value(value: Value) -> str:
    """Return an ink literal, except that a string is quoted as in JSON, so that it fits in one row."""
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=not (value.isprintable() and is_normalized("NFC", value)))
    if isinstance(value, InkList):
        return f"({', '.join(f'{item.origin}.{item.name}' for item in value.inserted)})"
    return format_literal(value)


def find_action_row(rows: Paragraph) -> Row | None:
    return next((row for row in rows if row.marker in (Marker.TAKEN_CHOICE, Marker.JUMP)), None)


def read_playthrough(path: Path) -> Playthrough:
    text = normalize("NFC", read_text(path, PlaythroughError))
    numbered_lines = enumerate(re.split(r"\r\n|\r|\n", text), 1)
    comments = []
    for number, line in numbered_lines:
        if line.startswith(_COMMENT_MARKER):
            comments.append(line)
        elif (match := _SEED_PATTERN.fullmatch(line.strip())) and INT_MIN <= int(match[1]) <= INT_MAX:
            return Playthrough(int(match[1]), [*_parse_paragraphs(path, numbered_lines)], comments)
        elif line.strip():
            raise _create_syntax_error(path, number, line, "Start the file with a line such as: seed: 1")
    raise PlaythroughError(f"{path} is empty. Delete it, or record it again.")


def _parse_paragraphs(path: Path, numbered_lines: Iterator[tuple[int, str]]) -> Iterator[Paragraph]:
    rows: list[Row] = []
    has_action = is_after_blank = False
    for number, line in numbered_lines:
        if not line.strip():
            is_after_blank = bool(rows)
            continue
        if is_after_blank:
            if not has_action:
                remedy = "The turn before it takes no choice. Mark one with >, or remove the empty line."
                raise _create_syntax_error(path, number, line, remedy)
            yield rows
            rows, has_action, is_after_blank = [], False, False
        marker = " " if line[0] == "\t" else line[0]
        if marker not in Marker:
            remedy = f"Start a row with a space for text, or with one of {' '.join(Marker).strip()}"
            raise _create_syntax_error(path, number, line, remedy)
        row = Row(Marker(marker), line[1:].strip())
        if row.marker in (Marker.ASSIGNMENT, Marker.EXTERNAL_RESULT) and " = " not in row.text:
            raise _create_syntax_error(path, number, line, f"Write it as: {marker} NAME = VALUE")
        if find_action_row([row]):
            if has_action:
                raise _create_syntax_error(path, number, line, "A turn has one row with > or @. Remove one.")
            has_action = True
        rows.append(row)
    yield rows
    if has_action:
        yield []


def _create_syntax_error(path: Path, line_number: int, line: str, remedy: str) -> PlaythroughError:
    return PlaythroughError(
        f"{path}:{line_number}: unexpected {truncate_text(line, _MAX_QUOTED_LENGTH)!r}. {remedy}"
    )
