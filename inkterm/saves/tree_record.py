"""The `TreeRecord`: an immutable turn tree, which shares its unchanged segments with earlier records."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import batched, chain
from typing import NamedTuple, Self

from inkterm.saves.long_strings import LongString
from inkterm.saves.nodes import Node, list_missing_path

MAX_SEGMENT_NODES = 500
MAX_UNDO_DEPTH = 200
FIRST_BRANCH_ID = 1


class EncodedChapter(NamedTuple):
    compressed_data: bytes
    decoded_size: int
    defined_strings: tuple[LongString, ...]
    string_indices: Mapping[LongString, int]
    """The index in the save's string table of each long string that the chapter defines or refers to."""


class Segment:
    """A run of nodes in the order in which they were added, so parents precede their children."""

    __slots__ = ("chapters", "nodes")

    def __init__(self, nodes: tuple[Node, ...]) -> None:
        self.nodes = nodes
        self.chapters: tuple[EncodedChapter, ...] = ()
        """The cached encoding of `nodes`, or empty."""


@dataclass(frozen=True, eq=False, repr=False)
class TreeRecord:
    segments: tuple[Segment, ...]
    head: Node
    """The last node of the active branch. It has children after a cut."""
    leaves: Mapping[int, Node]
    """By branch id."""
    next_branch_id: int = FIRST_BRANCH_ID + 1
    keep_branches: bool = False
    names: Mapping[int, str] = field(default_factory=dict)
    """By branch id."""
    undo_stack: tuple[Node, ...] = ()
    """The head before each cut."""
    redo_stack: tuple[Node, ...] = ()

    @classmethod
    def from_head(cls, head: Node) -> Self:
        """Return the tree whose only branch ends at `head`."""
        return cls(create_segments(list_missing_path(head, ())), head, {FIRST_BRANCH_ID: head})

    @property
    def node_count(self) -> int:
        return sum(len(segment.nodes) for segment in self.segments)

    def iter_nodes(self) -> Iterator[Node]:
        """Yield each node in the order in which it was added."""
        return chain.from_iterable(segment.nodes for segment in self.segments)

    def iter_depth_first(self) -> Iterator[Node]:
        """Yield each node in pre-order, so that the total distance between successive nodes is linear."""
        children = group_by_parent(self.iter_nodes())
        pending_nodes = children[None][::-1]
        while pending_nodes:
            yield (node := pending_nodes.pop())
            pending_nodes += reversed(children.get(node, ()))


def create_segments(nodes: Iterable[Node]) -> tuple[Segment, ...]:
    return tuple(map(Segment, batched(nodes, MAX_SEGMENT_NODES, strict=False)))


def group_by_parent(nodes: Iterable[Node]) -> dict[Node | None, list[Node]]:
    children: dict[Node | None, list[Node]] = {}
    for node in nodes:
        children.setdefault(node.parent, []).append(node)
    return children
