"""Converts the chapters of format 1, which store one branch, to those of the current format."""

import operator
from collections.abc import Iterable
from functools import cache
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct, field

from inkterm.saves.decode_errors import DecodeError
from inkterm.saves.inksave.schema import (
    Chapter,
    CommandRow,
    DiagnosticRow,
    FrameIndex,
    Index,
    Int32,
    ListValue,
    MetadataRow,
    ScalarRow,
    TreeRow,
    TurnIndex,
    TurnRow,
    VisitCount,
    unpack_data,
)
from inkterm.saves.inksave.stored_diagnostics import parse_stored_diagnostic
from inkterm.saves.tree_record import FIRST_BRANCH_ID


class _MetadataRow(NamedTuple):
    error: str | None
    warnings: tuple[str, ...]
    external_results: list[tuple[str, Index]]
    host_operations: list[CommandRow]


class _TurnRow(NamedTuple):
    runner: str
    action: Index | CommandRow
    lines_index: Index
    choices_index: Index
    contexts_index: Index
    visits_index: Index
    knot_path: str
    turn_index: TurnIndex
    metadata: _MetadataRow | None


class _ListValue(Struct, tag="list", array_like=True):
    items: list[tuple[str, str, Int32]]
    origins: list[str]


class _Chapter(Struct):
    values: list[ScalarRow | _ListValue] = field(name="values")
    temps: list[dict[str, Index]] = field(name="temps")
    frames: list[tuple[str, Literal[0, 1], Index, FrameIndex]] = field(name="frames")
    visits: list[dict[str, VisitCount]] = field(name="visits")
    context_lists: list[list[tuple[FrameIndex, Index, bool]]] = field(name="stacks")
    line_lists: list[list[tuple[str, tuple[str, ...]]]] = field(name="pages")
    choice_lists: list[list[tuple[str, tuple[str, ...], tuple[str, str]]]] = field(name="menus")
    turns: Annotated[list[_TurnRow], Meta(min_length=1, max_length=500)] = field(name="turns")
    histories: dict[str, tuple[list[Index], list[Index]]] = field(name="histories")


class Format1Converter:
    """Converts the chapters of one save, in order. Each turn's number becomes its node id."""

    def __init__(self) -> None:
        self._turn_count = self._frame_count = 0
        self._latest_turn_numbers: dict[str, int] = {}
        """By runner."""
        # A warning in a loop recurs at every turn.
        self._convert_diagnostic = cache(_convert_diagnostic)

    def convert_chapter(self, packed: bytes) -> Chapter:
        old, start = unpack_data(packed, _Chapter), self._turn_count
        inherited_frames = self._list_inherited_frames(old)
        changes = _group_changes_by_turn(old, start)
        rows = []
        for index, row in enumerate(old.turns):
            number = self._latest_turn_numbers[row.runner] = start + index
            rows.append(
                TurnRow(
                    1 if index else start,
                    min(number, 1),
                    row.runner,
                    row.action,
                    row.lines_index,
                    row.choices_index,
                    row.contexts_index,
                    row.visits_index,
                    row.knot_path,
                    row.turn_index,
                    row.metadata and self._convert_metadata(row.metadata),
                    index,
                    list(changes[index].values()),
                    None,
                )
            )
        self._turn_count += len(rows)
        self._frame_count += len(old.frames)
        lines, line_lists = _intern_rows(old.line_lists)
        choices, choice_lists = _intern_rows(old.choice_lists)
        contexts, context_lists = _intern_rows(old.context_lists)
        items, item_lists = _intern_rows(
            row.items if isinstance(row, _ListValue) else () for row in old.values
        )
        return Chapter(
            values=[
                ListValue(indices, row.origins) if isinstance(row, _ListValue) else row
                for row, indices in zip(old.values, item_lists, strict=True)
            ],
            list_items=items,
            name_lists=list(map(tuple, (*old.temps, *old.visits))),
            temps=[(index, [*row.values()]) for index, row in enumerate(old.temps)],
            visits=[(index, [*row.values()]) for index, row in enumerate(old.visits, len(old.temps))],
            paths=[path for path, *_ in old.frames],
            frames=[(index, *row[1:]) for index, row in enumerate(old.frames)],
            strings=[],
            inherited_frames=inherited_frames,
            lines=[*lines],
            choices=[*choices],
            contexts=contexts,
            context_lists=context_lists,
            line_lists=line_lists,
            choice_lists=choice_lists,
            key_lists=list(map(tuple, changes)),
            turns=rows,
        )

    def create_tree_row(self) -> TreeRow:
        head = self._turn_count - 1
        return TreeRow(False, head, [FIRST_BRANCH_ID], [head], [], FIRST_BRANCH_ID + 1, [], [])

    def _list_inherited_frames(self, old: _Chapter) -> list[tuple[int, int, int]]:
        """Format 1 numbers the frames of the choice that a chapter's first turn took, from -1 outwards."""
        indices = [caller_index for *_, caller_index in old.frames]
        indices += [index for rows in old.context_lists for index, _, _ in rows]
        frame_count, first_row = -min(filter(None, indices), default=0), old.turns[0]
        source_number = self._latest_turn_numbers.get(first_row.runner)
        if source_number is None or not isinstance(first_row.action, int):
            return []
        # A deeper index is invalid, and the reader reports it.
        distances = range(min(frame_count, self._frame_count))
        return [(source_number, first_row.action, distance) for distance in distances]

    def _convert_metadata(self, row: _MetadataRow) -> MetadataRow:
        error = None if row.error is None else self._convert_diagnostic(row.error)
        warnings = [*map(self._convert_diagnostic, row.warnings)]
        return MetadataRow(error, warnings, row.external_results, row.host_operations)


def _convert_diagnostic(text: str) -> DiagnosticRow:
    code, message, _, values, knot_path, source_location = parse_stored_diagnostic(text, is_error=False)
    return DiagnosticRow(code, message, values, knot_path, source_location)


def _group_changes_by_turn(old: _Chapter, start: int) -> list[dict[str, int]]:
    """Return, for each turn of the chapter that begins at turn `start`, its value indices by key."""
    changes: list[dict[str, int]] = [{} for _ in old.turns]
    for key, (numbers, value_indices) in old.histories.items():
        bounds = [start - 1, *numbers, start + len(changes)]
        if not 0 < len(numbers) == len(value_indices) or not all(
            map(operator.lt, bounds, bounds[1:], strict=False)
        ):
            raise DecodeError(f"the history of {key[:60]} is malformed")
        for number, value_index in zip(numbers, value_indices, strict=True):
            changes[number - start][key] = value_index
    return changes


def _intern_rows[T](row_lists: Iterable[Iterable[T]]) -> tuple[list[T], list[list[int]]]:
    """Return the distinct rows, and `row_lists` as indices into them."""
    indices: dict[T, int] = {}
    index_lists = [[indices.setdefault(row, len(indices)) for row in rows] for rows in row_lists]
    return list(indices), index_lists
