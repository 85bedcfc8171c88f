"""The inserted content that a saved game did not run, if the new story has a path around it."""

from collections.abc import Iterator

from inkterm.analysis.data_flow import DataFlow
from inkterm.analysis.elements import ElementKind, KnotElement, StoryElement, TokenKind
from inkterm.analysis.graphs import KeySet, find_reachable, invert_edges, solve_data_flow
from inkterm.migration.matching.alignment import Alignment

_MIN_DISTINCTIVE_TEXT_LENGTH = 8


def find_barriers(
    alignment: Alignment, writes: list[KeySet], counts_by_key: dict[str, StoryElement]
) -> list[KeySet]:
    """Return, by node, the keys in `writes` for which it starts inserted content that writes them.

    That content is an inserted choice with a sibling that does not write the key, or an inserted knot that
    contains the counted element.
    """
    flow = alignment.new.story.get_cached(DataFlow)
    choices_by_node = {
        node: choice
        for choice in alignment.new.elements_by_kind[ElementKind.CHOICE]
        if choice.counted_container and not choice.is_fallback
        for node in flow.find_nodes([choice.counted_container.path])
    }
    turn_writes = solve_data_flow(
        flow.predecessors, writes, lambda node, _, keys: 0 if node in choices_by_node else keys
    )
    common_writes, once_only_writes = dict[object, KeySet](), 0
    for node, choice in choices_by_node.items():
        common_writes[choice.choice_group] = common_writes.get(choice.choice_group, -1) & turn_writes[node]
        if choice.is_once_only and choice in alignment.new_to_old:
            once_only_writes |= turn_writes[node]
    barriers = [0] * flow.node_count
    for node, choice in choices_by_node.items():
        if choice not in alignment.new_to_old:
            barriers[node] = turn_writes[node] & ~common_writes[choice.choice_group]
    # A player who has used up the choice that leads to an inserted knot can no longer visit it.
    inserted_knots = {knot for knot, has_text in _iter_inserted_knots(alignment) if has_text}
    knot_keys = flow.encode_keys(key for key, new in counts_by_key.items() if new.knot in inserted_knots)
    knot_paths = {knot.path for knot in inserted_knots}
    knot_barriers = solve_data_flow(
        [
            [source for source in sources if source < flow.dynamic_node]
            if node < flow.dynamic_node and flow.graph.segments[node].knot_path in knot_paths
            else []
            for node, sources in enumerate(flow.predecessors)
        ],
        [keys & knot_keys & ~once_only_writes for keys in writes],
        lambda _, source, keys: (
            keys * (source in flow.calls or flow.graph.segments[source].knot_path in knot_paths)
        ),
    )
    return [keys | knot_barriers[node] for node, keys in enumerate(barriers)]


def find_inserted_scenes(alignment: Alignment, choice_nodes: set[int]) -> set[int]:
    """Return the nodes of inserted knots and choices that no game can pass without an inserted choice.

    `choice_nodes` has the first node of each choice body.
    """
    flow = alignment.new.story.get_cached(DataFlow)
    inserted_knots, nodes = {knot for knot, _ in _iter_inserted_knots(alignment)}, set[int]()
    for segment in flow.graph.segments:
        owner = alignment.new.find_owner(segment.container)
        if owner not in alignment.new_to_old and (
            owner.kind == ElementKind.CHOICE or owner in inserted_knots
        ):
            nodes.add(segment.id)
    is_automatic = (nodes - choice_nodes).__contains__
    other_nodes = set(range(flow.dynamic_node + 1)) - nodes
    # A tunnel or function without choices passes by returning, which is a node without successors.
    exits = other_nodes.union(node for node in nodes if not flow.successors[node])
    entered_nodes = find_reachable(flow.successors, other_nodes, is_automatic)
    return nodes - (entered_nodes & find_reachable(invert_edges(flow.local_successors), exits, is_automatic))


def _iter_inserted_knots(alignment: Alignment) -> Iterator[tuple[StoryElement, bool]]:
    """Yield the knots and stitches with no element or text of the old story, and whether each has text."""
    matched_knots = {knot for new in alignment.new_to_old for knot in (new.knot, new.knot.parent)}
    for knot in alignment.new.elements_by_kind[ElementKind.KNOT]:
        if isinstance(knot, KnotElement) and knot not in matched_knots:
            texts = {
                text
                for kind, text in knot.iter_subtree_tokens()
                if kind is TokenKind.TEXT and len(text) >= _MIN_DISTINCTIVE_TEXT_LENGTH
            }
            if not any(text in alignment.old.text_counts for text in texts):
                yield knot, bool(texts)
