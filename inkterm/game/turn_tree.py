"""The `TurnTree`: a game's nodes, its branches, and which choices were taken or exhausted."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from inkterm.errors import InkError
from inkterm.game.exploration import ChoiceState, ExplorationIndex
from inkterm.saves.nodes import Node, NodeComparer, find_common_ancestor, iter_ancestry, list_missing_path
from inkterm.saves.tree_record import MAX_SEGMENT_NODES, Segment, TreeRecord, create_segments, group_by_parent
from inkterm.story import Dialect


class Branch(NamedTuple):
    """The path from turn 0 to one leaf."""

    id: int
    fork_turn: int
    """The last turn that it shares with another branch, or 0."""
    last_turn: int
    is_ending: bool
    is_active: bool
    name: str
    leaf: Node


class TurnTree:
    """The mutable counterpart of a `TreeRecord`. Only its game changes it."""

    def __init__(self, record: TreeRecord, dialect: Dialect) -> None:
        """`dialect` determines which choices are disabled, and therefore never untried."""
        self._dialect = dialect
        self.head = record.head
        """The last node of the active branch."""
        self._segments = list(record.segments)
        self._segment_indices = {
            node: i for i, segment in enumerate(self._segments) for node in segment.nodes
        }
        self._children = group_by_parent(self._segment_indices)
        self._leaves, self._names = dict(record.leaves), record.names
        self._branch_ids = {leaf: branch_id for branch_id, leaf in record.leaves.items()}
        self._next_branch_id = record.next_branch_id
        self._selected_children: dict[Node | None, Node] = {}
        """At each fork, the child that was last on the active branch."""
        self._exploration: ExplorationIndex | None = None

    def __contains__(self, node: object) -> bool:
        return node in self._segment_indices

    @property
    def node_count(self) -> int:
        return len(self._segment_indices)

    @property
    def branch_count(self) -> int:
        return len(self._leaves)

    def get_children(self, node: Node | None) -> Sequence[Node]:
        """Return the children of `node` in play order or, for None, the nodes of turn 0."""
        return self._children.get(node, ())

    def get_siblings(self, node: Node) -> Sequence[Node]:
        """Return the children of the parent of `node`, which include `node`."""
        return self._children[node.parent]

    def get_leaf(self, branch_id: int) -> Node:
        if branch_id not in self._leaves:
            raise InkError(f"There is no branch with the id {branch_id!r}. Use an id from game.branches.")
        return self._leaves[branch_id]

    def get_branch_name(self, branch_id: int) -> str:
        return self._names.get(branch_id, "")

    def get_branch(self, leaf: Node) -> Branch:
        branch_id, node, children = self._branch_ids[leaf], leaf, self._children
        while node.parent and len(children[node.parent]) == 1:
            node = node.parent
        name = self.get_branch_name(branch_id)
        return Branch(
            branch_id, max(node.number - 1, 0), leaf.number, leaf.is_ending, leaf is self.head, name, leaf
        )

    def list_branches(self) -> list[Branch]:
        return [self.get_branch(leaf) for _, leaf in sorted(self._leaves.items())]

    def find_selected_leaf(self, node: Node) -> Node:
        """Return the leaf below `node` that was last active, or else the one that was played last."""
        while children := self._children.get(node):
            selected = self._selected_children.get(node)
            node = selected if selected in children else children[-1]
        return node

    def find_equal_sibling(self, node: Node) -> Node | None:
        """Return the node in the tree that has the parent and the result of the new `node`."""
        if not (siblings := self._children.get(node.parent)):
            return None
        comparer = NodeComparer()
        return next((sibling for sibling in siblings if comparer.have_same_result(sibling, node)), None)

    @property
    def ending_nodes(self) -> Iterable[Node]:
        return self._get_exploration().ending_nodes

    def get_choice_states(self, node: Node) -> list[ChoiceState]:
        """Return the state of each of `node.turn.choices`."""
        exploration = self._get_exploration()
        taken_states = exploration.get_taken_states(node)
        return [
            taken_states.get(index)
            or (
                ChoiceState.TAKEN_ELSEWHERE
                if exploration.choice_counts[choice.choice_point_path]
                else ChoiceState.UNTRIED
            )
            for index, choice in enumerate(node.turn.choices)
        ]

    def find_untried_index(self, node: Node) -> int | None:
        """Return the index of the first choice of `node` that can be taken and was not taken there."""
        return self._get_exploration().find_untried_index(node)

    def _get_exploration(self) -> ExplorationIndex:
        if self._exploration is None:
            self._exploration = ExplorationIndex(self._children, list(self._segment_indices), self._dialect)
        return self._exploration

    def create_record(
        self, *, keep_branches: bool, undo_stack: Iterable[Node], redo_stack: Iterable[Node]
    ) -> TreeRecord:
        return TreeRecord(
            tuple([segment for segment in self._segments if segment.nodes]),
            self.head,
            self._leaves.copy(),
            self._next_branch_id,
            keep_branches,
            self._names,
            tuple(undo_stack),
            tuple(redo_stack),
        )

    def set_head(self, head: Node) -> None:
        """Make `head` the last node of the active branch. Add it and its ancestors if they are new."""
        self.add_path(head)
        if head.parent is not self.head:
            common_ancestor = find_common_ancestor(self.head, head)
            for node in takewhile(lambda node: node is not common_ancestor, iter_ancestry(self.head)):
                if len(self._children[node.parent]) > 1:
                    self._selected_children[node.parent] = node
        self.head = head

    def add_path(self, leaf: Node) -> None:
        """Add `leaf` and its ancestors, unless they are in the tree. Extending a leaf extends its branch."""
        indices, segments = self._segment_indices, self._segments
        if not (nodes := list_missing_path(leaf, indices)):
            return
        parent = nodes[0].parent
        self._set_leaf(self._branch_ids.pop(parent, None) if parent else None, leaf)
        for node in nodes:
            self._children.setdefault(node.parent, []).append(node)
        if free_count := MAX_SEGMENT_NODES - len(segments[-1].nodes):
            segments[-1] = Segment((*segments[-1].nodes, *nodes[:free_count]))
            indices.update(dict.fromkeys(nodes[:free_count], len(segments) - 1))
        for segment in create_segments(nodes[free_count:]):
            indices.update(dict.fromkeys(segment.nodes, len(segments)))
            segments.append(segment)
        if self._exploration:
            self._exploration.add_nodes(nodes)

    def rename_branch(self, branch_id: int, name: str) -> None:
        # Records share the mapping, so it is replaced and never mutated.
        self._names = {key: value for key, value in {**self._names, branch_id: name}.items() if value}

    def remove_branch(self, branch_id: int) -> None:
        """Remove the nodes that only this branch has, except those of the active branch."""
        node: Node | None = self._leaves.pop(branch_id)
        assert node
        del self._branch_ids[node]
        if branch_id in self._names:
            self.rename_branch(branch_id, "")
        removed_nodes = []
        while node and node is not self.head and node not in self._children:
            removed_nodes.append(node)
            self._selected_children.pop(node, None)
            self._children[node.parent].remove(node)
            if not self._children[node.parent]:
                del self._children[node.parent]
            node = node.parent
        indices = self._segment_indices
        for index in {indices.pop(removed_node) for removed_node in removed_nodes}:
            self._segments[index] = Segment(tuple(filter(indices.__contains__, self._segments[index].nodes)))
        while not self._segments[-1].nodes:
            self._segments.pop()
        if node and node not in self._children:
            self._set_leaf(None, node)
        if self._exploration:
            self._exploration.remove_nodes(removed_nodes, node)

    def replace_head(self, head: Node) -> None:
        """Move the head to `head`, and remove the nodes that only the previous head, a leaf, needed."""
        branch_id = self._branch_ids[previous_head := self.head]
        name, next_branch_id = self.get_branch_name(branch_id), self._next_branch_id
        self.set_head(head)
        if previous_head in self._children or previous_head is head:
            return
        self.remove_branch(branch_id)
        # If `head` got a new branch id, it takes over the previous id and name.
        if (new_id := self._branch_ids.get(head, 0)) >= next_branch_id:
            del self._leaves[new_id]
            self._next_branch_id = next_branch_id
            self._set_leaf(branch_id, head)
        if name and head in self._branch_ids:
            self.rename_branch(self._branch_ids[head], name)

    def _set_leaf(self, branch_id: int | None, leaf: Node) -> None:
        if branch_id is None:
            branch_id, self._next_branch_id = self._next_branch_id, self._next_branch_id + 1
        self._leaves[branch_id], self._branch_ids[leaf] = leaf, branch_id
