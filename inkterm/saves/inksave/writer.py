"""Encodes nodes as a chapter. Each table is built from a whole column, which avoids a call per row."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import count
from math import inf
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

from inkterm.errors import Diagnostic
from inkterm.runtime.call_stack import (
    CONTEXT_FRAME,
    CONTEXT_IS_THREAD,
    CONTEXT_TEMPS,
    FRAME_CALLER,
    FRAME_DEPTH,
    FRAME_TEMPS,
    ChoiceContext,
    Frame,
    Temps,
)
from inkterm.runtime.turn import (
    EMPTY_METADATA,
    Assignment,
    Call,
    Jump,
    Restart,
    Resume,
    Start,
    Switch,
    TurnMetadata,
)
from inkterm.saves.inksave.schema import pack_data
from inkterm.saves.long_strings import LongString
from inkterm.saves.nodes import Node
from inkterm.saves.packed_turns import PackedTemps, get_stored_turn
from inkterm.values.lists import InkList
from inkterm.values.types import DivertTarget, Reference

type _FramePosition = tuple[int, int, int]
"""A node id, a choice index, and the distance from that choice's innermost frame."""

_KINDS_BY_ACTION: dict[type, str] = {Start: "start", Restart: "restart", Switch: "switch", Resume: "resume"}


class PackedChapter(NamedTuple):
    data: bytes
    """Uncompressed msgpack."""
    defined_strings: tuple[LongString, ...]
    string_indices: Mapping[LongString, int]


def pack_chapter(nodes: Sequence[Node], earlier_strings: Mapping[LongString, int]) -> PackedChapter:
    """Encode `nodes`. `earlier_strings` has the index of each long string that earlier chapters define."""
    writer = _ChapterWriter(nodes, earlier_strings)
    data = writer.pack_tables()
    return PackedChapter(data, tuple(writer.defined_strings), writer.string_indices)


def _create_table() -> defaultdict[Any, int]:
    """Return a mapping that assigns each key the next index on its first lookup."""
    return defaultdict(count().__next__)


class _InheritedFrames:
    """The frames of the parents that are in earlier chapters.

    Some stories never return from their tunnels, and each chapter would otherwise repeat all their frames.
    For the same reason, the stacks are indexed only as far out as the chapter needs.
    """

    def __init__(self, nodes: Sequence[Node]) -> None:
        node_set = set(nodes)
        self.positions: dict[int, _FramePosition] = {}
        """By the identity of the frame."""
        self._unindexed_frames = [
            (context[CONTEXT_FRAME], (parent.id, choice_index, 0))
            for parent in dict.fromkeys([node.parent for node in nodes])
            if parent and parent not in node_set
            for choice_index, context in enumerate(parent.turn.choice_contexts)
        ]

    def index_frames(self, min_depth: int) -> None:
        """Add the frames whose depth is at least `min_depth` to `positions`."""
        frames, self._unindexed_frames = self._unindexed_frames, []
        for frame, (node_id, choice_index, distance) in frames:
            while frame and id(frame) not in self.positions:
                if frame[FRAME_DEPTH] < min_depth:
                    self._unindexed_frames.append((frame, (node_id, choice_index, distance)))
                    break
                self.positions[id(frame)] = node_id, choice_index, distance
                frame, distance = frame[FRAME_CALLER], distance + 1


class _ChapterWriter:
    """Builds a chapter's tables. Each `_intern_*` method returns the table indices of its argument."""

    def __init__(self, nodes: Sequence[Node], earlier_strings: Mapping[LongString, int]) -> None:
        self._nodes, self._inherited_frames = nodes, _InheritedFrames(nodes)
        self._earlier_strings = earlier_strings
        self.defined_strings: list[LongString] = []
        self.string_indices: dict[LongString, int] = {}
        self._inherited_rows: list[_FramePosition] = []
        self._key_lists, self._line_lists, self._choice_lists = (
            _create_table(),
            _create_table(),
            _create_table(),
        )
        self._values, self._temps, self._frames = _create_table(), _create_table(), _create_table()
        self._contexts, self._context_lists, self._visits = _create_table(), _create_table(), _create_table()
        self._name_lists, self._paths, self._list_items = _create_table(), _create_table(), _create_table()
        self._value_indices: dict[int, int] = {}
        """By identity, since turns share their values and a list is slow to encode."""

    def pack_tables(self) -> bytes:
        turn_rows = self._encode_nodes(self._nodes)
        lines, choices = _create_table(), _create_table()
        tables = {
            "values": [row for row, _ in self._values],
            "items": list(self._list_items),
            "temps": list(self._temps),
            "paths": list(self._paths),
            "frames": list(self._frames),
            "inherited": self._inherited_rows,
            "contexts": list(self._contexts),
            "stacks": list(self._context_lists),
            "pages": [[*map(lines.__getitem__, row)] for row in self._line_lists],
            "lines": list(lines),
            "menus": [[*map(choices.__getitem__, row)] for row in self._choice_lists],
            "choices": list(choices),
            "visits": [(self._name_lists[paths], counts) for paths, counts in self._visits],
            "names": list(self._name_lists),
            "keys": list(self._key_lists),
            "turns": turn_rows,
        }
        return pack_data(tables | {"strings": self._encode_strings([*lines, *choices])}, self._intern_string)

    def _encode_nodes(self, nodes: Sequence[Node]) -> list[tuple[object, ...]]:
        turns = list(map(get_stored_turn, map(attrgetter("turn"), nodes)))
        return [
            (
                node.id - previous_id,
                node.id - node.parent.id if node.parent else 0,
                turn.runner,
                turn.action if type(turn.action) is int else self._encode_command(turn.action),
                self._line_lists[turn.lines],
                self._choice_lists[turn.choices],
                contexts_index,
                self._visits[tuple(turn.visits), tuple(turn.visits.values())],
                turn.place,
                turn.turn_index,
                None if turn.metadata is EMPTY_METADATA else self._encode_metadata(turn.metadata),
                self._key_lists[node.keys],
                value_indices,
                node.reached_at,
            )
            for node, turn, previous_id, contexts_index, value_indices in zip(
                nodes,
                turns,
                [0, *[node.id for node in nodes[:-1]]],
                self._intern_context_lists([turn.choice_contexts for turn in turns]),
                self._intern_value_rows([node.stored_values for node in nodes]),
                strict=True,
            )
        ]

    def _intern_string(self, string: LongString) -> int:
        """Return the index of `string` in the whole save. Define it and its bases if they are new."""
        indices, new_strings = self.string_indices, []
        base: LongString | None = string
        while base and base not in indices:
            if base in self._earlier_strings:
                indices[base] = self._earlier_strings[base]
                break
            new_strings.append(base)
            base = base.base
        for new_string in reversed(new_strings):
            indices[new_string] = len(self._earlier_strings) + len(self.defined_strings)
            self.defined_strings.append(new_string)
        return indices[string]

    def _encode_strings(self, text_rows: Sequence[Sequence[Any]]) -> list[object]:
        """Return the rows of the strings table, after adding the strings of the lines and choices."""
        for text, tags, *_ in text_rows:
            for string in (text, *tags):
                if type(string) is LongString:
                    self._intern_string(string)
        return [
            (string.base and self.string_indices[string.base], string.pieces)
            for string in self.defined_strings
        ]

    def _intern_value_rows(self, rows: Sequence[Collection[object]]) -> list[tuple[int, ...]]:
        indices = self._value_indices
        return [
            tuple(
                [
                    indices[key] if (key := id(value)) in indices else self._intern_value(value)
                    for value in row
                ]
            )
            for row in rows
        ]

    def _intern_value(self, value: object) -> int:
        row: Hashable
        match value:
            case InkList():
                row = (
                    "list",
                    tuple(map(self._list_items.__getitem__, value.inserted)),
                    () if value else value.origins,
                )
            case DivertTarget():
                row = "divert", *value
            case Reference():
                row = "ref", *value
            case LongString():
                row = "string", self._intern_string(value)
            case _:
                row = value
        # 1, 1.0 and True are equal as dict keys, and so are 0.0 and -0.0.
        index = self._values[row, repr(row) if type(row) is float else type(row)]
        self._value_indices[id(value)] = index
        return index

    def _intern_context_lists(self, rows: Sequence[tuple[ChoiceContext, ...]]) -> list[int]:
        contexts = {id(context): context for row in rows for context in row}
        frames = list(map(itemgetter(CONTEXT_FRAME), contexts.values()))
        frame_indices = self._intern_frames(frames)
        context_rows = zip(
            map(frame_indices.__getitem__, map(id, frames)),
            self._intern_temps(list(map(itemgetter(CONTEXT_TEMPS), contexts.values()))),
            map(itemgetter(CONTEXT_IS_THREAD), contexts.values()),
            strict=True,
        )
        indices = dict(zip(contexts, map(self._contexts.__getitem__, context_rows), strict=True))
        return [self._context_lists[tuple([indices[id(context)] for context in row])] for row in rows]

    def _intern_temps(self, column: list[Temps]) -> Iterator[int]:
        stored_temps = [temps.stored_values if type(temps) is PackedTemps else temps for temps in column]
        # Most temps repeat the same value objects, so they are first deduplicated by the identities of those.
        keys = _create_table()
        key_indices = [keys[*temps, *map(id, temps.values())] for temps in stored_temps]
        distinct_temps = dict(zip(key_indices, stored_temps, strict=True)).values()
        rows = zip(
            map(self._name_lists.__getitem__, map(tuple, distinct_temps)),
            self._intern_value_rows([temps.values() for temps in distinct_temps]),
            strict=True,
        )
        return map(list(map(self._temps.__getitem__, rows)).__getitem__, key_indices)

    def _intern_frames(self, innermost_frames: Iterable[Frame | None]) -> dict[int, int | None]:
        """Return the index of each frame and caller by identity, since a deep stack is too slow to hash."""
        indices: dict[int, int | None] = {id(None): None}
        inherited_positions, new_frames = self._inherited_frames.positions, list[Frame]()
        indexed_depth = inf
        for frame in innermost_frames:
            while frame and (frame_id := id(frame)) not in indices:
                if frame[FRAME_DEPTH] < indexed_depth:
                    self._inherited_frames.index_frames(frame[FRAME_DEPTH])
                    indexed_depth = frame[FRAME_DEPTH]
                if frame_id in inherited_positions:
                    self._inherited_rows.append(inherited_positions[frame_id])
                    indices[frame_id] = -len(self._inherited_rows)
                    break
                indices[frame_id] = None
                new_frames.append(frame)
                frame = frame[FRAME_CALLER]
        new_frames.sort(key=itemgetter(FRAME_DEPTH))
        temps_indices = self._intern_temps(list(map(itemgetter(FRAME_TEMPS), new_frames)))
        for frame, temps_index in zip(new_frames, temps_indices, strict=True):
            path, kind, _, caller, _ = frame
            indices[id(frame)] = self._frames[self._paths[path], kind, temps_index, indices[id(caller)]]
        return indices

    def _encode_command(self, command: object) -> tuple[object, ...]:
        match command:
            case Jump(path, arguments):
                return "jump", path, [*map(self._intern_value, arguments)]
            case Call(function, arguments):
                return "call", function, [*map(self._intern_value, arguments)]
            case Assignment(name, value):
                return "assign", name, [self._intern_value(value)]
            case Start(assignments) | Restart(assignments) if assignments:
                names, values = zip(*assignments, strict=True)
                return _KINDS_BY_ACTION[type(command)], "", [*map(self._intern_value, values)], names
        return _KINDS_BY_ACTION[type(command)], "", []

    def _encode_metadata(self, metadata: TurnMetadata) -> tuple[object, ...]:
        return (
            metadata.error and _encode_diagnostic(metadata.error),
            [*map(_encode_diagnostic, metadata.warnings)],
            [(name, self._intern_value(value)) for name, value in metadata.external_results],
            [*map(self._encode_command, metadata.host_operations)],
            *([metadata.fallback_count] if metadata.fallback_count else ()),
        )


def _encode_diagnostic(diagnostic: Diagnostic) -> tuple[object, ...]:
    code, message, _, values, knot_path, source_location = diagnostic
    return code.value, message, values, knot_path, source_location
