"""Queries on a turn tree: last lines, the nearest untried choice, the overview and branch comparison."""

from collections import deque
from itertools import islice, takewhile
from typing import Any, NamedTuple

from inkterm.game.turn_tree import Branch, TurnTree
from inkterm.runtime.state_keys import is_global
from inkterm.runtime.turn import Line
from inkterm.saves.long_strings import decode_value
from inkterm.saves.nodes import Node, find_common_ancestor, iter_ancestry, list_missing_path
from inkterm.values.types import Value, is_identical

_LAST_LINE_COUNT = 3


def get_last_lines(node: Node) -> tuple[Line, ...]:
    """Return the last lines with text of the latest turn, up to `node`, that has any."""
    for ancestor in iter_ancestry(node):
        if lines := list(
            islice((line for line in reversed(ancestor.turn.lines) if line.text), _LAST_LINE_COUNT)
        ):
            return tuple(reversed(lines))
    return ()


def find_untried_choice(tree: TurnTree, start: Node) -> tuple[Node, int] | None:
    """Return the node with an untried choice that is fewest steps from `start`, and the choice index."""
    queue = deque[tuple[Node, Node | None]]([(start, None)])
    while queue:
        node, previous = queue.popleft()
        if (index := tree.find_untried_index(node)) is not None:
            return node, index
        queue += [(child, node) for child in tree.get_children(node) if child is not previous]
        if node.parent:
            if node.parent is not previous:
                queue.append((node.parent, node))
        elif previous is None or previous.parent is node:
            queue += [(root, node) for root in tree.get_siblings(node) if root is not node]
    return None


class OverviewRow(NamedTuple):
    """A run of nodes without a fork, from `first` to `last`."""

    first: Node
    last: Node
    depth: int
    """The number of forks above `first`."""
    is_last_sibling: bool
    is_active: bool
    """Whether `first` is on the active branch."""
    branch: Branch | None
    """The branch whose leaf is `last`, if it is a leaf."""


def build_overview(tree: TurnTree) -> list[OverviewRow]:
    """Return the rows of the whole tree in pre-order."""
    active_nodes, rows, get_children = set(iter_ancestry(tree.head)), [], tree.get_children
    pending = [(root, 0) for root in reversed(get_children(None))]
    while pending:
        first, depth = pending.pop()
        last = first
        while len(children := get_children(last)) == 1:
            last = children[0]
        is_last_sibling = first is tree.get_siblings(first)[-1]
        branch = None if children else tree.get_branch(last)
        rows.append(OverviewRow(first, last, depth, is_last_sibling, first in active_nodes, branch))
        pending += [(child, depth + 1) for child in reversed(children)]
    return rows


class BranchComparison(NamedTuple):
    fork_turn: int
    """The last turn that both have, or 0."""
    variables: dict[str, tuple[Value, Value]]
    """The two final values of each global in which they differ, by name."""


def compare_nodes(first: Node, second: Node) -> BranchComparison:
    fork = find_common_ancestor(first, second)
    sides: list[dict[str, Any]] = [{}, {}]
    for values, last in zip(sides, (first, second), strict=True):
        for node in list_missing_path(last, (fork,)):
            values.update(zip(node.keys, node.stored_values, strict=True))
    names = set(filter(is_global, sides[0] | sides[1]))
    missing_names = names - (sides[0].keys() & sides[1].keys())
    for node in takewhile(lambda _: missing_names, iter_ancestry(fork)):
        for name in missing_names.intersection(node.keys):
            missing_names.remove(name)
            for values in sides:
                values.setdefault(name, node.stored_values[node.keys.index(name)])
    pairs = {name: (decode_value(sides[0][name]), decode_value(sides[1][name])) for name in sorted(names)}
    return BranchComparison(
        fork.number if fork else 0, {name: pair for name, pair in pairs.items() if not is_identical(*pair)}
    )
