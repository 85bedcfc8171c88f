"""Decodes chapters into nodes, with all the validation that does not need the story."""

from collections.abc import Iterator, Mapping
from itertools import count, islice
from typing import Any

from inkterm import limits
from inkterm.errors import Diagnostic
from inkterm.runtime.call_stack import CONTEXT_FRAME, FRAME_DEPTH, ChoiceContext, Frame, iter_frames
from inkterm.runtime.state_keys import (
    PREVIOUS_RANDOM_KEY,
    SEED_KEY,
    STACK_SIZE_KEY,
    is_global,
    is_optional_key,
)
from inkterm.runtime.turn import (
    EMPTY_METADATA,
    Action,
    Assignment,
    Call,
    Choice,
    Jump,
    Line,
    Restart,
    Resume,
    Start,
    Switch,
    Turn,
    TurnMetadata,
    compute_runner_table,
)
from inkterm.saves.decode_errors import DecodeError
from inkterm.saves.inksave.schema import (
    Chapter,
    CommandRow,
    DiagnosticRow,
    DivertValue,
    ListValue,
    LongStringValue,
    MetadataRow,
    ReferenceValue,
    StringRow,
    Text,
    TreeRow,
    ValueRow,
)
from inkterm.saves.long_strings import LongString, StringEncoder
from inkterm.saves.nodes import Node
from inkterm.saves.packed_turns import PackedTemps, TurnPacker, contains_long_string, get_stored_turn
from inkterm.saves.tree_record import MAX_UNDO_DEPTH, Segment, TreeRecord
from inkterm.values.lists import InkList, ListItem
from inkterm.values.numbers import round_to_float32
from inkterm.values.types import DivertTarget, Reference, Value

_MAX_NODE_ID = 2**30
"""Half the int32 range, so that further play cannot overflow an id."""
_ACTIONS_BY_KIND: dict[str, Action] = {"switch": Switch(), "resume": Resume()}


class ChapterReader:
    """Accumulates the nodes of one save's chapters, which must be read in order."""

    def __init__(self) -> None:
        self._nodes: dict[int, Node] = {}
        self._strings: list[LongString] = []
        self._global_names: set[str] | None = None
        self._latest_turns: dict[int, Mapping[str, Turn]] = {}
        """The turns that each `Turn.runners` table refers to, by the identity of the table."""
        self._packer = TurnPacker()
        self._values: list[Any] = []
        """The current chapter's value table."""
        self.string_indices: dict[LongString, int] = {}
        """The long strings that the current chapter defines or refers to."""
        self.defined_strings: tuple[LongString, ...] = ()

    def read_chapter(self, chapter: Chapter) -> tuple[Node, ...]:
        start = len(self._nodes)
        if start + len(chapter.turns) > limits.SAVE_TURNS:
            raise DecodeError(f"it is over the limit of {limits.SAVE_TURNS:,} turns")
        try:
            self.string_indices = {}
            self.defined_strings = tuple(map(self._define_string, chapter.strings))
            list_items = list(map(ListItem._make, chapter.list_items))
            self._values = [self._decode_value(row, list_items) for row in chapter.values]
            nodes = self._read_nodes(chapter)
        except LookupError:
            raise DecodeError(f"the chapter at turn {start:,} has an unresolved index or name") from None
        except ValueError:
            raise DecodeError(
                f"the chapter at turn {start:,} has unequal numbers of names and values"
            ) from None
        texts = (
            text for rows in (chapter.lines, chapter.choices) for row in rows for text in (row[0], *row[1])
        )
        # The choice that a turn took can be a long string of an earlier chapter.
        has_earlier_strings = any(node.string_bases for node in nodes)
        if has_earlier_strings or self.string_indices or contains_long_string((*self._values, *texts)):
            self._pack_nodes(nodes)
        return nodes

    def build_tree(self, row: TreeRow, segments: tuple[Segment, ...]) -> TreeRecord:
        """Validate and return the tree. Call this after the last chapter."""
        nodes = self._nodes
        if unknown_ids := {row.head, *row.leaves, *row.undo_stack, *row.redo_stack} - nodes.keys():
            raise DecodeError(f"its tree refers to the missing node {min(unknown_ids)}")
        leaves = dict(zip(row.branch_ids, map(nodes.__getitem__, row.leaves), strict=False))
        expected_leaves = set(nodes.values()).difference([node.parent for node in nodes.values()])
        counts = {len(leaves), len(row.leaves), len(row.branch_ids), len(expected_leaves)}
        if len(counts) > 1 or set(leaves.values()) != expected_leaves or max(leaves) >= row.next_branch_id:
            raise DecodeError("its branches do not match the leaves of its tree")
        if unknown_ids := dict(row.names).keys() - leaves.keys():
            raise DecodeError(f"it has a name for the missing branch {min(unknown_ids)}")
        if len(row.undo_stack) + len(row.redo_stack) > MAX_UNDO_DEPTH:
            raise DecodeError(f"it has more than {MAX_UNDO_DEPTH} cuts to undo or redo")
        if not row.keep_branches and (row.leaves != [row.head] or row.undo_stack or row.redo_stack):
            raise DecodeError("it has branches or cuts, but keep_branches is false")
        undo_stack, redo_stack = (
            tuple(map(nodes.__getitem__, ids)) for ids in (row.undo_stack, row.redo_stack)
        )
        return TreeRecord(
            segments,
            nodes[row.head],
            leaves,
            row.next_branch_id,
            row.keep_branches,
            dict(row.names),
            undo_stack,
            redo_stack,
        )

    def _define_string(self, row: StringRow) -> LongString:
        base = None if row.base_index is None else self._get_string(row.base_index)
        string, index = LongString(base, row.pieces), len(self._strings)
        ranges = [piece for piece in row.pieces if not isinstance(piece, str)]
        # The ranges are in ascending order, so a string is never longer than the literals that precede it.
        bounds = [0, *(bound for piece in ranges for bound in piece), base.length if base else 0]
        if bounds != sorted(bounds) or (ranges and not base):
            raise DecodeError(f"the ranges of long string {index:,} are not in order within its base")
        self._strings.append(string)
        return self._get_string(index)

    def _get_string(self, index: int) -> LongString:
        self.string_indices[string := self._strings[index]] = index
        return string

    def _decode_text(self, text: Text, tags: tuple[Text, ...]) -> tuple[Any, Any]:
        if type(text) is str and not tags:
            return text, tags
        strings = [item if isinstance(item, str) else self._get_string(item) for item in (text, *tags)]
        return strings[0], tuple(strings[1:])

    def _pack_nodes(self, nodes: tuple[Node, ...]) -> None:
        for node in nodes:
            encoder = StringEncoder(node.parent.string_bases if node.parent else ())
            node.stored_values = tuple(
                [
                    encoder.encode_string(value) if contains_long_string((value,)) else value
                    for value in node.stored_values
                ]
            )
            self._packer.pack_turn(node.turn, encoder)
            node.string_bases = encoder.bases

    def _decode_choice_contexts(self, chapter: Chapter) -> list[tuple[ChoiceContext, ...]]:
        values = self._values
        temps: list[Any] = [
            dict(zip(chapter.name_lists[names_index], map(values.__getitem__, indices), strict=True))
            for names_index, indices in chapter.temps
        ]
        if self.string_indices:
            temps = [PackedTemps(row) if LongString in map(type, row.values()) else row for row in temps]
        frames: dict[int | None, Frame | None] = {None: None}
        frames.update(zip(count(-1, -1), self._iter_inherited_frames(chapter), strict=False))
        for index, (path_index, kind, temps_index, caller_index) in enumerate(chapter.frames):
            path, caller = chapter.paths[path_index], frames[caller_index]
            frames[index] = path, kind, temps[temps_index], caller, caller[FRAME_DEPTH] + 1 if caller else 1
        contexts = [
            (frames[index], temps[temps_index], is_thread)
            for index, temps_index, is_thread in chapter.contexts
        ]
        return [tuple(map(contexts.__getitem__, row)) for row in chapter.context_lists]

    def _iter_inherited_frames(self, chapter: Chapter) -> Iterator[Frame]:
        stacks: dict[tuple[int, int], tuple[list[Frame], Iterator[Frame]]] = {}
        for node_id, choice_index, distance in chapter.inherited_frames:
            innermost_frame = self._nodes[node_id].turn.choice_contexts[choice_index][CONTEXT_FRAME]
            frames, callers = stacks.setdefault((node_id, choice_index), ([], iter_frames(innermost_frame)))
            frames += islice(callers, max(distance + 1 - len(frames), 0))
            yield frames[distance]

    def _decode_key_lists(self, chapter: Chapter) -> list[tuple[tuple[str, ...], list[int]]]:
        """Return each list of keys, with the indices of the reserved keys in it."""
        if self._global_names is None:
            self._global_names = set(filter(is_global, chapter.key_lists[chapter.turns[0].keys_index]))
        reserved_keys = set[str]().union(*chapter.key_lists) - self._global_names
        for key in reserved_keys - {SEED_KEY, PREVIOUS_RANDOM_KEY}:
            if not is_optional_key(key):
                raise DecodeError(f"the history of {key[:60]} has no record at turn 0")
        if any(len(keys) != len(set(keys)) for keys in chapter.key_lists):
            raise DecodeError("a turn changes a key twice")
        return [(keys, [*map(keys.index, reserved_keys.intersection(keys))]) for keys in chapter.key_lists]

    def _read_nodes(self, chapter: Chapter) -> tuple[Node, ...]:
        lines = [Line(*self._decode_text(*row)) for row in chapter.lines]
        choices = [Choice(*self._decode_text(text, tags), route) for text, tags, route in chapter.choices]
        line_lists = [tuple(map(lines.__getitem__, row)) for row in chapter.line_lists]
        choice_lists = [tuple(map(choices.__getitem__, row)) for row in chapter.choice_lists]
        context_lists, key_lists = self._decode_choice_contexts(chapter), self._decode_key_lists(chapter)
        visits = [
            dict(zip(chapter.name_lists[index], counts, strict=True)) for index, counts in chapter.visits
        ]
        get_value = self._values.__getitem__
        reference_indices = {index for index, value in enumerate(self._values) if type(value) is Reference}
        nodes, new_nodes, node_id = self._nodes, [], 0
        for row in chapter.turns:
            if (node_id := node_id + row.id_increment) in nodes or not 0 <= node_id <= _MAX_NODE_ID:
                raise DecodeError(f"the node id {node_id} is repeated or out of range")
            parent = nodes[node_id - row.parent_distance] if row.parent_distance else None
            turn = Turn()
            turn.number, turn.runner = parent.number + 1 if parent else 0, row.runner
            turn.place, turn.turn_index = row.knot_path, row.turn_index
            turn.lines, turn.choices = line_lists[row.lines_index], choice_lists[row.choices_index]
            turn.choice_contexts = context_lists[row.contexts_index]
            turn.visits = visits[row.visits_index]
            turn.metadata = self._decode_metadata(row.metadata) if row.metadata else EMPTY_METADATA
            if len(turn.choices) != len(turn.choice_contexts):
                raise DecodeError(f"the choices and call stacks of turn {turn.number:,} do not match")
            self._set_action(turn, row.action, parent.turn if parent else None)
            keys, reserved_indices = key_lists[row.keys_index]
            if len(keys) != len(row.value_indices):
                raise DecodeError(f"the keys and values of turn {turn.number:,} do not match")
            if not reference_indices.isdisjoint(row.value_indices):
                raise DecodeError("a ref value is stored outside a temp")
            turn.changed_keys, values = keys, tuple(map(get_value, row.value_indices))
            for index in reserved_indices:
                _validate_reserved_value(keys[index], values[index])
            if not parent:
                self._validate_initial_keys(keys)
            nodes[node_id] = node = Node(node_id, parent, turn, keys, values)
            node.reached_at = row.reached_at
            new_nodes.append(node)
        return tuple(new_nodes)

    def _validate_initial_keys(self, keys: tuple[str, ...]) -> None:
        if missing_keys := {SEED_KEY, PREVIOUS_RANDOM_KEY, *(self._global_names or ())}.difference(keys):
            raise DecodeError(f"it has no history of {min(missing_keys)[:60]} from turn 0")

    def _set_action(self, turn: Turn, action: int | CommandRow, previous: Turn | None) -> None:
        """Set the action, the selected choice and the runner table of `turn`."""
        runner = turn.runner
        if previous and previous.runner == runner and isinstance(action, int):
            turn.action, turn.choice = action, get_stored_turn(previous).choices[action]
            turn.runners = previous.runners
            return
        latest_turns = (
            {**self._latest_turns[id(previous.runners)], previous.runner: previous} if previous else {}
        )
        if isinstance(action, int):
            turn.action, turn.choice = action, get_stored_turn(latest_turns[runner]).choices[action]
        else:
            turn.action, turn.choice = self._decode_action(action, turn), None
            if isinstance(turn.action, Switch) and runner not in latest_turns:
                raise DecodeError(f"turn {turn.number:,} switches to the unknown runner {runner[:60]!r}")
        turn.runners = compute_runner_table(previous, runner, turn.action)
        self._latest_turns.setdefault(
            id(turn.runners), {} if isinstance(turn.action, Restart) else latest_turns
        )

    def _get_values(self, indices: list[int]) -> tuple[Value, ...]:
        """Return the values at `indices`. Reject a `Reference`, which is valid only in a temp."""
        values = tuple(map(self._values.__getitem__, indices))
        if Reference in map(type, values):
            raise DecodeError("a ref value is stored outside a temp")
        return values

    def _decode_action(self, command: CommandRow, turn: Turn) -> Action:
        if not turn.runner:
            raise DecodeError(f"the runner name of turn {turn.number:,} is empty")
        if command.kind != "resume" and (command.kind == "start") == bool(turn.number):
            raise DecodeError(f"the action {command.kind!r} is invalid at turn {turn.number:,}")
        if command.kind == "jump":
            return Jump(command.name, self._get_values(command.value_indices))
        if command.kind in ("start", "restart"):
            values = self._get_values(command.value_indices)
            assignments = tuple(map(Assignment, command.global_names, values, strict=True))
            return Start(assignments) if command.kind == "start" else Restart(assignments)
        return _ACTIONS_BY_KIND[command.kind]

    def _decode_metadata(self, row: MetadataRow) -> TurnMetadata:
        results = tuple((name, self._get_values([index])[0]) for name, index in row.external_results)
        operations = tuple(map(self._decode_host_operation, row.host_operations))
        error = None if row.error is None else _decode_diagnostic(row.error, is_error=True)
        warnings = tuple(_decode_diagnostic(warning, is_error=False) for warning in row.warnings)
        return TurnMetadata(error, warnings, results, operations, row.fallback_count)

    def _decode_host_operation(self, command: CommandRow) -> Assignment | Call:
        values = self._get_values(command.value_indices)
        return Call(command.name, values) if command.kind == "call" else Assignment(command.name, values[0])

    def _decode_value(self, row: ValueRow, list_items: list[ListItem]) -> Value | Reference | LongString:
        match row:
            case int() | str() | None:
                return row
            case ListValue():
                return InkList(map(list_items.__getitem__, row.item_indices), row.origins)
            case DivertValue():
                return DivertTarget(row.path)
            case LongStringValue():
                return self._get_string(row.index)
            case ReferenceValue():
                if not is_global(row.name):
                    raise DecodeError(f"the ref target {row.name[:60]!r} is not a variable")
                return Reference(row.name, row.depth)
        return round_to_float32(row)


def _validate_reserved_value(key: str, value: object) -> None:
    if type(value) is int:
        is_valid = key != STACK_SIZE_KEY or 0 <= value <= limits.SAVE_PART_ITEMS
    else:
        is_valid = is_optional_key(key) if value is None else key.startswith(f"{STACK_SIZE_KEY} ")
    if not is_valid:
        raise DecodeError(f"the history of {key[:60]} is malformed")


def _decode_diagnostic(row: DiagnosticRow, *, is_error: bool) -> Diagnostic:
    return Diagnostic(row.code, row.message, is_error, row.values, row.knot_path, row.source_location)
