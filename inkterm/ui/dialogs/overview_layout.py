"""Orders and indents the rows of the tree overview."""

from collections.abc import Sequence
from typing import NamedTuple

from inkterm.game.tree_queries import OverviewRow


class GraphRow(NamedTuple):
    run: OverviewRow
    guides: str
    """The lines to the left of the row's bullet."""
    parent_index: int
    """The index of the row above the fork, or the row's own if it starts at turn 0."""


def layout_overview(runs: Sequence[OverviewRow]) -> list[GraphRow]:
    """Return the rows for `runs`, which are in pre-order.

    At a fork, the largest subtree comes last and, unless it is one row, is not indented. So the indentation
    grows with the logarithm of the row count, and never needs horizontal scrolling.
    """
    children: list[list[int]] = [[] for _ in range(len(runs) + 1)]  # The last entry has the roots.
    ancestors = [-1]
    for index, run in enumerate(runs):
        del ancestors[run.depth + 1 :]
        children[ancestors[-1]].append(index)
        ancestors.append(index)
    sizes = [1] * len(runs)
    for index in reversed(range(len(runs))):
        if children[index]:
            sizes[index] += sum(map(sizes.__getitem__, children[index]))

    rows: list[GraphRow] = []
    pending: list[tuple[int, str, str, int | None]] = []

    def push_children(indices: list[int], indent: str, parent_index: int | None) -> None:
        trunk = max(reversed(indices), key=sizes.__getitem__)
        is_indented = len(indices) > 1 and not children[trunk]
        pending.append((trunk, f"{indent}└─" if is_indented else indent, indent, parent_index))
        pending.extend(
            [
                (index, f"{indent}├─", f"{indent}│ ", parent_index)
                for index in reversed(indices)
                if index != trunk
            ]
        )

    push_children(children[-1], "", None)
    while pending:
        index, guides, indent, parent_index = pending.pop()
        if children[index]:
            push_children(children[index], indent, len(rows))
        rows.append(GraphRow(runs[index], guides, len(rows) if parent_index is None else parent_index))
    return rows
