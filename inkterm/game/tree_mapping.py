"""Builds a migrated tree from the new node of each saved node."""

from collections.abc import Mapping

from inkterm.saves.nodes import Node, list_missing_path
from inkterm.saves.tree_record import TreeRecord, create_segments


def map_tree(saved_tree: TreeRecord, new_nodes: Mapping[Node, Node], head: Node) -> TreeRecord:
    """Return the migrated form of `saved_tree`, whose active branch ends at the new node `head`.

    Each saved node maps to the entry in `new_nodes` of its nearest ancestor that has one, itself included.
    """
    targets: dict[Node | None, Node] = {}
    for node in saved_tree.iter_nodes():
        if target := new_nodes.get(node) or targets.get(node.parent):
            targets[node] = target
            if node.reached_at and not target.reached_at and node in new_nodes:
                target.reached_at = node.reached_at
    targets[saved_tree.head] = head
    used_nodes: set[Node] = set()
    for leaf in (head, *filter(None, map(targets.get, saved_tree.leaves.values()))):
        used_nodes.update(list_missing_path(leaf, used_nodes))
    # The saved order keeps siblings and endings in play order.
    nodes: dict[Node, None] = {}
    for target in filter(used_nodes.__contains__, targets.values()):
        nodes |= dict.fromkeys(list_missing_path(target, nodes))
    leaves = _assign_branch_ids(saved_tree, targets, used_nodes - {node.parent for node in nodes})
    undo_stack, redo_stack = (
        tuple([targets[node] for node in stack if targets.get(node) in nodes])
        for stack in (saved_tree.undo_stack, saved_tree.redo_stack)
    )
    return TreeRecord(
        create_segments(nodes),
        head,
        leaves,
        max(saved_tree.next_branch_id, max(leaves) + 1),
        saved_tree.keep_branches,
        {branch_id: name for branch_id, name in saved_tree.names.items() if branch_id in leaves},
        undo_stack,
        redo_stack,
    )


def _assign_branch_ids(
    saved_tree: TreeRecord, targets: Mapping[Node | None, Node], new_leaves: set[Node]
) -> dict[int, Node]:
    """Return `new_leaves` by branch id. If several branches map to one leaf, a named one takes precedence."""
    branch_ids: dict[Node, int] = {}
    for branch_id in sorted(saved_tree.leaves, key=lambda key: (key not in saved_tree.names, key)):
        if (target := targets.get(saved_tree.leaves[branch_id])) and target in new_leaves:
            branch_ids.setdefault(target, branch_id)
    # Only the head can be a leaf to which no saved leaf maps.
    return {
        branch_ids.get(leaf, saved_tree.next_branch_id): leaf
        for leaf in sorted(new_leaves, key=lambda leaf: leaf.id)
    }
