"""An index of how far a turn tree was explored, updated as nodes are added and removed."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto

from inkterm.reading.tags import is_choice_disabled
from inkterm.saves.nodes import Node
from inkterm.story import Dialect


class ChoiceState(Enum):
    UNTRIED = auto()
    TAKEN_ELSEWHERE = auto()
    """The same choice of the story was taken, but only at other nodes."""
    TAKEN = auto()
    EXHAUSTED = auto()
    """It was taken, and so was every choice below it."""


class ExplorationIndex:
    """The endings, the choices taken, and the nodes below which no choice is untried."""

    def __init__(
        self, children: Mapping[Node | None, Sequence[Node]], nodes: Sequence[Node], dialect: Dialect
    ) -> None:
        self._children, self._dialect = children, dialect
        self._exhausted_nodes: set[Node] = set()
        self.ending_nodes: dict[Node, None] = {}
        self.choice_counts = Counter[str]()
        """The number of nodes that took each choice, by the path of its choice point."""
        self.add_nodes(nodes)

    def add_nodes(self, nodes: Sequence[Node]) -> None:
        """Index `nodes`, in which parents precede their children."""
        self.choice_counts.update(_get_choice_paths(nodes))
        self.ending_nodes.update({node: None for node in nodes if node.is_ending})
        for node in reversed(nodes):
            if self._is_exhausted(node):
                self._exhausted_nodes.add(node)
        self._update_ancestors(nodes[0].parent)

    def remove_nodes(self, nodes: Sequence[Node], parent: Node | None) -> None:
        self.choice_counts.subtract(_get_choice_paths(nodes))
        self._exhausted_nodes.difference_update(nodes)
        for node in nodes:
            self.ending_nodes.pop(node, None)
        self._update_ancestors(parent)

    def get_taken_states(self, node: Node) -> dict[int, ChoiceState]:
        """Return the state of each choice that was taken at `node`, by index."""
        states: dict[int, ChoiceState] = {}
        for child in self._children.get(node, ()):
            if isinstance(index := child.turn.action, int) and child.turn.runner == node.turn.runner:
                is_exhausted = child in self._exhausted_nodes and states.get(index) is not ChoiceState.TAKEN
                states[index] = ChoiceState.EXHAUSTED if is_exhausted else ChoiceState.TAKEN
        return states

    def find_untried_index(self, node: Node) -> int | None:
        if node not in self.ending_nodes:
            taken_states = self.get_taken_states(node)
            for index, choice in enumerate(node.turn.choices):
                if index not in taken_states and not is_choice_disabled(choice, self._dialect):
                    return index
        return None

    def _is_exhausted(self, node: Node) -> bool:
        if node in self.ending_nodes:
            return True
        return (
            ChoiceState.TAKEN not in self.get_taken_states(node).values()
            and self.find_untried_index(node) is None
        )

    def _update_ancestors(self, node: Node | None) -> None:
        while node and self._is_exhausted(node) != (node in self._exhausted_nodes):
            self._exhausted_nodes ^= {node}
            node = node.parent


def _get_choice_paths(nodes: Iterable[Node]) -> list[str]:
    return [choice.choice_point_path for node in nodes if (choice := node.turn.choice)]
