"""Finds the saved counts and positions which prove a visit that only the new story counts."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from inkterm.analysis.data_flow import DataFlow, make_count_key
from inkterm.analysis.elements import ElementKind, StoryElement
from inkterm.analysis.graphs import find_reachable
from inkterm.migration.added_state import AddedState
from inkterm.migration.count_equations import find_count_equations
from inkterm.migration.export.encoding import Position, join_path
from inkterm.migration.export.positions import PositionMap
from inkterm.migration.matching.alignment import Alignment
from inkterm.story_format.container import COUNTS_VISITS, Container
from inkterm.story_format.instructions import ChoicePoint


class InferredVisit(NamedTuple):
    """The count of a container that the old version did not count, or a lower bound. All paths are old."""

    sources: Sequence[str] = ()
    """The containers whose counts add up to it."""
    pending_positions: Sequence[str] = ()
    """Where that sum is one too high."""
    entered_positions: Sequence[str] = ()
    """Where it is one too low."""
    witnesses: Collection[str] = ()
    """A save that is in one of these, or has a count in one, has visited the container."""


def find_inferred_visits(alignment: Alignment, positions: PositionMap) -> dict[str, InferredVisit]:
    """Return the inferences by new container."""
    containers = {
        new.counted_container: alignment.new_to_old.get(new)
        for new in alignment.get_cached(AddedState).counts_by_key.values()
        if new.counted_container
        and new.counted_container.flags & COUNTS_VISITS
        and not _is_counted(alignment.new_to_old.get(new))
    }
    if not containers:
        return {}
    flow, inferred_visits = alignment.new.story.get_cached(DataFlow), {}
    old_by_node, paths_by_node = _group_old_elements_by_node(alignment), dict[int, list[str]]()
    for position, new_position in (*positions.resume_points.items(), *positions.call_sites.items()):
        for node in _find_frame_nodes(flow, new_position) if new_position else ():
            paths_by_node.setdefault(node, []).append(join_path(*position))
    for container, old in containers.items():
        witnesses = set[str]()
        if equation := alignment.get_cached(find_count_equations).get(container.path):
            inner_paths = [path for node in equation.nodes for path in paths_by_node.get(node, ())]
            if equation.is_exact:
                offset_paths = (inner_paths, ()) if equation.offset < 0 else ((), inner_paths)
                inferred_visits[container.path] = InferredVisit(equation.old_paths, *offset_paths)
                continue
            witnesses.update(equation.old_paths, inner_paths)
        witnesses.update(_iter_witnesses(alignment, container.path, old_by_node))
        witnesses |= {old.counted_container.path} if old and old.counted_container else set()
        leading_nodes = sorted(_find_leading_nodes(flow, container))
        sources = [
            source.counted_container.path
            for node in leading_nodes
            for source in old_by_node.get(node, ())
            if source.counted_container and source.kind == ElementKind.CHOICE and _is_counted(source)
        ]
        pending_positions = [
            path for node in leading_nodes if sources for path in paths_by_node.get(node, ())
        ]
        if witnesses or sources:
            inferred_visits[container.path] = InferredVisit(sources, pending_positions, (), witnesses)
    return inferred_visits


def _find_frame_nodes(flow: DataFlow, position: Position) -> list[int]:
    """Return the node of a frame at `position`. One that points at a child has not visited that yet."""
    path, index = position
    container = flow.graph.story.root.find_container(path)
    if container and index and container.get_child(index):
        index -= 1
    return flow.find_nodes([join_path(path, index)])


def _find_leading_nodes(flow: DataFlow, container: Container) -> set[int]:
    """Return the nodes outside `container` from which every path enters it within the same turn."""
    entries = {*flow.find_nodes([container.path])}
    nodes, pending = set(entries), [*entries]
    while pending:
        for node in flow.predecessors[pending.pop()]:
            if node in nodes or node >= flow.dynamic_node:
                continue
            segment = flow.graph.segments[node]
            if container in segment.container.ancestry or type(segment.terminator) is ChoicePoint:
                continue
            if node in flow.calls:
                callee, continuation = flow.calls[node]
                is_leading = callee in nodes or (continuation in nodes and not flow.calls_tunnel(node))
            else:
                is_leading = nodes.issuperset(flow.successors[node])
            if is_leading:
                nodes.add(node)
                pending.append(node)
    return nodes - entries


def _group_old_elements_by_node(alignment: Alignment) -> dict[int, list[StoryElement]]:
    flow, old_by_node = alignment.new.story.get_cached(DataFlow), dict[int, list[StoryElement]]()
    for old, new in alignment.old_to_new.items():
        if old.kind in (ElementKind.CHOICE, ElementKind.SEQUENCE) and new.counted_container:
            for node in flow.find_nodes([new.counted_container.path]):
                old_by_node.setdefault(node, []).append(old)
    return old_by_node


def _iter_witnesses(
    alignment: Alignment, path: str, old_by_node: dict[int, list[StoryElement]]
) -> Iterator[str]:
    """Yield the choices and sequences that `path` dominates, up to the first counted one on each way."""
    flow = alignment.new.story.get_cached(DataFlow)
    bit = flow.get_bit(make_count_key(path))
    entries = {node for node, writes in enumerate(flow.writes) if writes & bit}
    seen = find_reachable(flow.successors, flow.entry_nodes, lambda node: node not in entries)
    pending = [*entries - seen]
    seen |= entries
    while pending:
        elements = old_by_node.get(node := pending.pop(), [])
        for old in elements:
            if old.counted_container:
                yield old.counted_container.path
                # A choice that is only on offer has not been visited.
                yield from () if old.kind == ElementKind.CHOICE and node in entries else [old.path]
        if not any(map(_is_counted, elements)):
            pending += (successors := {*flow.successors[node]} - seen)
            seen |= successors


def _is_counted(old: StoryElement | None) -> bool:
    return bool(old and old.counted_container and old.counted_container.flags & COUNTS_VISITS)
