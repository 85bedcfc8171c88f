"""Algorithms on a directed graph whose nodes are the indices of a list."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence

type KeySet = int
"""A set with one bit per key."""
type Successors = Sequence[Sequence[int]]
"""The successors of each node."""


def invert_edges(successors: Successors) -> list[list[int]]:
    predecessors: list[list[int]] = [[] for _ in successors]
    for node, targets in enumerate(successors):
        for target in targets:
            predecessors[target].append(node)
    return predecessors


def find_reachable(
    successors: Successors, roots: Iterable[int], is_allowed: Callable[[int], bool] = lambda _: True
) -> set[int]:
    """Return `roots` and the nodes that they reach through nodes for which `is_allowed`."""
    pending_nodes = [*roots]
    nodes = set(pending_nodes)
    while pending_nodes:
        for node in successors[pending_nodes.pop()]:
            if node not in nodes and is_allowed(node):
                nodes.add(node)
                pending_nodes.append(node)
    return nodes


def count_marked_nodes(
    successors: Successors, roots: Iterable[int], marked_nodes: set[int], is_allowed: Callable[[int], bool]
) -> dict[int, int]:
    """Return, by node, the fewest `marked_nodes` before it on a path from `roots`.

    A path continues only from the nodes for which `is_allowed`.
    """
    counts: dict[int, int] = {}
    queue = deque((root, 0) for root in roots)
    while queue:
        node, count = queue.popleft()
        if node not in counts:
            counts[node] = count
            targets = successors[node] if is_allowed(node) else ()
            if node in marked_nodes:
                queue.extend((target, count + 1) for target in targets)
            else:
                queue.extendleft((target, count) for target in targets)
    return counts


def solve_data_flow(
    successors: Successors,
    initial_keys: Sequence[KeySet],
    transfer_keys: Callable[[int, int, KeySet], KeySet] = lambda _source, _target, keys: keys,
) -> list[KeySet]:
    """Return the least supersets of `initial_keys` in which each edge's target has its `transfer_keys`."""
    keys, order = [*initial_keys], _sort_in_reverse_postorder(successors)
    is_pending = [bool(key_set) for key_set in keys]
    # In this order, the number of passes depends on the nesting of loops and not on the size of the graph.
    while any(is_pending):
        for node in order:
            if is_pending[node]:
                is_pending[node] = False
                for target in successors[node]:
                    if (merged := keys[target] | transfer_keys(node, target, keys[node])) != keys[target]:
                        keys[target], is_pending[target] = merged, True
    return keys


def _sort_in_reverse_postorder(successors: Successors) -> list[int]:
    order: list[int] = []
    is_visited = [False] * len(successors)
    stack = [(-1, iter(range(len(successors))))]
    while stack:
        for node in stack[-1][1]:
            if not is_visited[node]:
                is_visited[node] = True
                stack.append((node, iter(successors[node])))
                break
        else:
            order.append(stack.pop()[0])
    return order[-2::-1]
