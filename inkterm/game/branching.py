"""The part of a `Game` that moves among turns: the marker, cuts, undo and redo, and branches."""

import time

from inkterm import limits
from inkterm.errors import InkError
from inkterm.game.endings import Ending, list_endings
from inkterm.game.timeline import Timeline
from inkterm.game.tree_queries import BranchComparison, compare_nodes
from inkterm.game.turn_tree import Branch, TurnTree
from inkterm.history import MarkerMixin
from inkterm.saves.garbage_collection import pause_garbage_collection
from inkterm.saves.nodes import Node
from inkterm.saves.tree_record import MAX_UNDO_DEPTH, TreeRecord


class NoSuchTurnError(InkError, ValueError):
    """A turn number is out of range."""


class BranchingMixin(MarkerMixin):
    """With `keep_branches` the tree follows each change. Otherwise it is updated only when it is read."""

    _timeline: Timeline
    _keep_branches: bool
    _tree: TurnTree | None = None
    _loaded_tree: TreeRecord | None = None
    """The record from which `_tree` is built on first use, if the game keeps no branches."""
    _undo_stack: tuple[Node, ...] = ()
    """The head before each cut. Snapshots share the stacks, so they are immutable."""
    _redo_stack: tuple[Node, ...] = ()

    def _load_tree(self, record: TreeRecord) -> None:
        """Take the branches from `record`, whose head is that of the timeline."""
        self._keep_branches = record.keep_branches
        if record.keep_branches:
            self._tree = TurnTree(record, self._timeline.story.dialect)
        else:
            self._loaded_tree = record
        self._undo_stack, self._redo_stack = record.undo_stack, record.redo_stack

    @pause_garbage_collection()
    def _create_tree_record(self) -> TreeRecord:
        if not self._keep_branches:
            return self.tree.create_record(keep_branches=False, undo_stack=(), redo_stack=())
        return self.tree.create_record(
            keep_branches=True, undo_stack=self._undo_stack, redo_stack=self._redo_stack
        )

    @property
    def keep_branches(self) -> bool:
        return self._keep_branches

    def enable_branches(self) -> None:
        """Keep every branch from now on, and those that undo and redo can still restore."""
        tree = self.tree
        self._keep_branches = True
        for node in (*self._undo_stack, *self._redo_stack):
            tree.add_path(node)

    @property
    def tree(self) -> TurnTree:
        """The tree of turns, for reading only."""
        if self._tree is None:
            record = self._loaded_tree or TreeRecord.from_head(self._timeline.get_head())
            self._tree = TurnTree(record, self._timeline.story.dialect)
            self._loaded_tree = None
        if not self._keep_branches:
            self._tree.replace_head(self._timeline.get_head())
        return self._tree

    def get_node(self, number: int) -> Node:
        """Return the node of turn `number` of the active branch."""
        self._require_turn(number)
        return self._timeline.get_node(number)

    @property
    def branches(self) -> list[Branch]:
        """One per leaf, in order of id."""
        return self.tree.list_branches()

    @property
    def endings(self) -> list[Ending]:
        return list_endings(self.tree.ending_nodes, self._timeline.story)

    def switch_branch(self, branch_id: int) -> None:
        """Make the branch active. The marker then tracks its last turn."""
        self._select_node(self.tree.get_leaf(branch_id))

    def switch_to_node(self, node: Node) -> None:
        """Put the marker on `node`. If it is not on the active branch, switch to one that has it."""
        if node not in (tree := self.tree):
            raise InkError(f"The node of turn {node.number} is not in this game. Use one from game.tree.")
        self._require_outside_external()
        if node.number > self.last_turn or self.get_node(node.number) is not node:
            self._select_node(tree.find_selected_leaf(node))
        self._marker.pinned_turn_number = node.number if node.number < self.last_turn else None

    def delete_branch(self, branch_id: int) -> None:
        """Delete the turns that no other branch has. This cannot be undone."""
        self._require_outside_external()
        tree = self.tree
        if tree.get_leaf(branch_id) is tree.head:
            raise InkError(
                "The active branch cannot be deleted. Switch to another branch, or cut it off, first."
            )
        tree.remove_branch(branch_id)
        self._undo_stack = tuple(filter(tree.__contains__, self._undo_stack))
        self._redo_stack = tuple(filter(tree.__contains__, self._redo_stack))

    def rename_branch(self, branch_id: int, name: str) -> None:
        """Set the name of the branch. An empty `name` removes it."""
        self.tree.get_leaf(branch_id)
        if len(name := name.strip()) > limits.NAME_LENGTH:
            raise InkError(
                f"The branch name has {len(name):,} characters, over the limit of {limits.NAME_LENGTH:,}."
                " Use a shorter one."
            )
        self.tree.rename_branch(branch_id, name)

    def compare_branches(self, first_id: int, second_id: int) -> BranchComparison:
        return compare_nodes(self.tree.get_leaf(first_id), self.tree.get_leaf(second_id))

    def set_marker(self, turn: int) -> None:
        self._require_outside_external()
        self._require_turn(turn)
        self._marker.pinned_turn_number = turn

    def step_forward(self) -> None:
        """Move the marker to the next turn, unless it is at the last."""
        self.set_marker(min(self.marked_turn + 1, self.last_turn))

    def cut_off_after(self, turn: int) -> None:
        """Take the turns after `turn` off the active branch. The marker then tracks the last turn."""
        self._require_outside_external()
        self._require_turn(turn)
        self._marker.pinned_turn_number = None
        if turn < self.last_turn:
            self._undo_stack = (*self._undo_stack[1 - MAX_UNDO_DEPTH :], self._timeline.get_head())
            self._redo_stack = ()
            self._select_node(self._timeline.get_node(turn))

    @property
    def can_undo_cut(self) -> bool:
        return bool(self._undo_stack)

    @property
    def can_redo_cut(self) -> bool:
        return bool(self._redo_stack)

    def undo_cut(self) -> None:
        """Select the branch that was active before the latest cut."""
        self._undo_stack, self._redo_stack = self._swap_head(self._undo_stack, self._redo_stack)

    def redo_cut(self) -> None:
        """Select the branch that was active before `undo_cut`."""
        self._redo_stack, self._undo_stack = self._swap_head(self._redo_stack, self._undo_stack)

    def _swap_head(
        self, source: tuple[Node, ...], target: tuple[Node, ...]
    ) -> tuple[tuple[Node, ...], tuple[Node, ...]]:
        """Select the top of the stack `source`, push the previous head on `target`, and return both."""
        self._require_outside_external()
        if not source:
            raise InkError("There is no cut to undo or redo.")
        previous_head = self._timeline.get_head()
        self._select_node(source[-1])
        return source[:-1], (*target, previous_head)

    def _select_node(self, node: Node) -> None:
        self._require_outside_external()
        self._marker.pinned_turn_number = None
        self._timeline.checkout(node)
        if self._keep_branches:
            self.tree.set_head(node)

    def _add_last_turn_to_tree(self, *, is_amendment: bool = False) -> None:
        """Add the new last turn, or share an equal node. An amendment replaces only a leaf."""
        tree, node = self.tree, self._timeline.get_head()
        previous_head = tree.head
        if equal_node := tree.find_equal_sibling(node):
            self._timeline.checkout(node := equal_node)
        elif node.is_ending:
            node.reached_at = (is_amendment and previous_head.reached_at) or time.time()
        if not is_amendment or tree.get_children(previous_head):
            tree.set_head(node)
            return
        tree.replace_head(node)
        self._undo_stack, self._redo_stack = (
            tuple([node if entry is previous_head else entry for entry in stack])
            if previous_head in stack
            else stack
            for stack in (self._undo_stack, self._redo_stack)
        )

    def _require_turn(self, number: int) -> None:
        if not isinstance(number, int) or not 0 <= number <= self.last_turn:
            raise NoSuchTurnError(
                f"There is no turn {number!r}: turn numbers range from 0 to {self.last_turn}."
            )

    def _require_outside_external(self) -> None:
        if self._timeline.state.is_in_external:
            raise InkError("While it runs, an external function can only read and assign variables.")
