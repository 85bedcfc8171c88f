"""A node of the turn tree: a turn, the values that it changed, and a link to its parent."""

from collections.abc import Container, Iterator, Mapping
from typing import Any

from inkterm.reading.tags import has_restart_tag
from inkterm.runtime.call_stack import FRAME_CALLER, FRAME_PATH, FRAME_TEMPS, ChoiceContext
from inkterm.runtime.turn import Switch, Turn
from inkterm.saves.long_strings import LongString, decode_value
from inkterm.values.types import Value, is_identical


class Node:
    """Games and snapshots share nodes, so never mutate one that is in a tree. It is hashed by identity."""

    __slots__ = ("id", "keys", "number", "parent", "reached_at", "stored_values", "string_bases", "turn")

    def __init__(
        self,
        node_id: int,
        parent: Node | None,
        turn: Turn,
        keys: tuple[str, ...],
        stored_values: tuple[Any, ...],
    ) -> None:
        self.id, self.parent, self.turn, self.number = node_id, parent, turn, turn.number
        self.keys = keys
        """The keys that the turn changed. At turn 0, every key that has a value."""
        self.stored_values = stored_values
        """Parallel to `keys`. Each is a `Value` or a `LongString`."""
        self.string_bases: tuple[LongString, ...] = parent.string_bases if parent else ()
        """The latest long strings on the path to this node, on which those of its children are based."""
        self.reached_at: float | None = None
        """When an ending was first reached, in seconds since the epoch, if that is known."""

    @property
    def values(self) -> dict[str, Value]:
        """The new value of each of `keys`."""
        return dict(zip(self.keys, map(decode_value, self.stored_values), strict=True))

    @property
    def is_ending(self) -> bool:
        """Whether the story finished at this turn without an error, or asked for a restart."""
        turn = self.turn
        if turn.metadata.error or type(turn.action) is Switch:
            return False
        return has_restart_tag(turn) if turn.choice_contexts else bool(turn.choice or turn.lines)

    def __repr__(self) -> str:
        return f"<Node {self.id} of {self.turn!r}>"


def iter_ancestry(node: Node | None) -> Iterator[Node]:
    """Yield `node`, its parent, and so on to turn 0."""
    while node:
        yield node
        node = node.parent


def list_missing_path(last: Node, known_nodes: Container[Node | None]) -> list[Node]:
    """Return the path to `last`, in turn order, from after its nearest ancestor in `known_nodes`."""
    path: list[Node] = []
    node: Node | None = last
    while node and node not in known_nodes:
        path.append(node)
        node = node.parent
    return path[::-1]


def find_common_ancestor(first: Node | None, second: Node | None) -> Node | None:
    """Return the last node that is on the paths to both, or None if even their turns 0 differ."""
    while first and second and first is not second:
        if first.number >= second.number:
            first = first.parent
        else:
            second = second.parent
    return first if first is second else None


class NodeComparer:
    """Compares nodes by content. It remembers equal frames, since successive turns share deep stacks."""

    def __init__(self) -> None:
        self._equal_frame_ids: set[tuple[int, int]] = set()

    def have_same_result(self, first: Node, second: Node) -> bool:
        """Return whether two nodes with equivalent parents have the same action, output and state."""
        a, b = first.turn, second.turn
        return first is second or (
            a.action == b.action
            and a == b
            and (a.place, a.turn_index, a.visits) == (b.place, b.turn_index, b.visits)
            # `repr` distinguishes 1, 1.0 and True.
            and repr((a.action, a.metadata.external_results, a.host_operations))
            == repr((b.action, b.metadata.external_results, b.host_operations))
            and _are_values_identical(first.values, second.values)
            and all(map(self._are_contexts_equal, a.choice_contexts, b.choice_contexts, strict=True))
        )

    def _are_contexts_equal(self, first: ChoiceContext, second: ChoiceContext) -> bool:
        (a, first_temps, first_is_thread), (b, second_temps, second_is_thread) = first, second
        compared_ids = []
        while a is not b and (frame_ids := (id(a), id(b))) not in self._equal_frame_ids:
            if not (a and b and a[FRAME_PATH] == b[FRAME_PATH]):
                return False
            if not _are_values_identical(a[FRAME_TEMPS], b[FRAME_TEMPS]):
                return False
            compared_ids.append(frame_ids)
            a, b = a[FRAME_CALLER], b[FRAME_CALLER]
        self._equal_frame_ids.update(compared_ids)
        return first_is_thread == second_is_thread and _are_values_identical(first_temps, second_temps)


def _are_values_identical(first: Mapping[str, Any], second: Mapping[str, Any]) -> bool:
    return first is second or (
        first.keys() == second.keys() and all(is_identical(first[key], second[key]) for key in first)
    )
