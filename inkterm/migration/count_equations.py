"""Computes a count that only the new story keeps from the counts in a save, by conservation of flow.

If every game that enters a region leaves it through an old counted container, and nothing else leads to
those, then their counts add up to the entries, less one for a game that is still inside.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from inkterm.analysis.data_flow import make_count_key
from inkterm.analysis.graphs import KeySet, Successors, find_reachable, invert_edges
from inkterm.analysis.visit_bounds import VisitBounds
from inkterm.migration.added_state import AddedState
from inkterm.migration.matching.alignment import Alignment
from inkterm.story_format.container import COUNTS_VISITS, Container
from inkterm.story_format.instructions import Command

type _Edge = tuple[int, int]

_MAX_REGION_SIZE = 200
"""In nodes. It keeps the time linear in the size of the story."""


class CountEquation(NamedTuple):
    """The count is the sum of those of `old_paths`, plus `offset` for a game at one of the new `nodes`."""

    old_paths: tuple[str, ...]
    nodes: frozenset[int]
    offset: int
    is_exact: bool
    """Otherwise the result only tells a count of 0 from a higher one."""


class _Region(NamedTuple):
    nodes: set[int]
    boundary: dict[_Edge, Container]
    """The edges that leave it, each with the container that an old count records there."""


def find_count_equations(alignment: Alignment) -> dict[str, CountEquation]:
    """Return the equations by the path of the new container."""
    added, solver = alignment.get_cached(AddedState), _Solver(alignment)
    return {
        new.counted_container.path: equation
        for new in added.counts_by_key.values()
        if new.counted_container
        and not added.needs_last_visit(new)
        and (equation := solver.find_equation(new.counted_container))
    }


class _Solver:
    def __init__(self, alignment: Alignment) -> None:
        self._alignment, self._flow = alignment, alignment.get_cached(AddedState).flow
        self._bounds = alignment.new.story.get_cached(VisitBounds)

    @cached_property
    def _predecessors(self) -> Successors:
        flow = self._flow
        return invert_edges(
            [targets * (node in flow.reachable_nodes) for node, targets in enumerate(flow.local_successors)]
        )

    @cached_property
    def _old_containers(self) -> dict[Container, Container]:
        """By new container: its sure match, if the old story counts that."""
        return {
            new.counted_container: old.counted_container
            for old, new in self._alignment.old_to_new.items()
            if old.counted_container
            and new.counted_container
            and old.counted_container.flags & COUNTS_VISITS
            and not self._alignment.is_uncertain(old)
        }

    def find_equation(self, container: Container) -> CountEquation | None:
        flow, bit = self._flow, self._flow.get_bit(make_count_key(container.path))
        entries = {*flow.iter_entries(container, container.flags)}
        # A call or a divert to a variable counts a visit too, but is no edge of a region.
        if not entries or not all(self._is_plain(source) or source in flow.calls for source, _ in entries):
            return None
        after = self._grow_region(entries, is_forward=True)
        if after and self._has_no_other_entry(after, entries):
            return self._create_equation(after, 1, is_exact=True)
        if all(target in flow.local_successors[source] for source, target in entries):
            before = self._grow_region(entries, is_forward=False)
            if before and self._has_no_other_exit(before, entries):
                return self._create_equation(before, -1, is_exact=True)
        if after and self._is_dominated(
            [*after.nodes, *(target for _, (_, target) in self._iter_counted_entries(after))], bit
        ):
            return self._create_equation(after, 1, is_exact=False)
        return None

    def _grow_region(self, entries: set[_Edge], *, is_forward: bool) -> _Region | None:
        """Return what lies after or before `entries`, up to the nearest edges that the old story counts."""
        flow, region = self._flow, _Region(set(), {})
        pending_edges = sorted(entries)
        while pending_edges:
            source, target = edge = pending_edges.pop()
            if target == flow.host_node:
                if flow.successors[target]:
                    return None  # The host can continue a game that has stopped.
            elif counted := self._find_counted_container(source, target):
                region.boundary[edge] = counted
            elif (node := target if is_forward else source) not in region.nodes:
                region.nodes.add(node)
                edges = (
                    [(node, other) for other in flow.local_successors[node]]
                    if is_forward
                    else [(other, node) for other in self._predecessors[node]]
                )
                if not (edges and self._is_plain(node)) or len(region.nodes) > _MAX_REGION_SIZE:
                    return None
                pending_edges += edges
        return region if self._has_one_position(region, entries) else None

    def _find_counted_container(self, source: int, target: int) -> Container | None:
        for container in self._flow.graph.segments[target].container.ancestry:
            old = self._old_containers.get(container)
            if old and self._flow.enters_container(source, target, container, old.flags):
                return container
        return None

    def _is_plain(self, node: int) -> bool:
        """Return whether each run of `node` continues along exactly one of its local edges."""
        flow = self._flow
        return (
            node < flow.dynamic_node
            and flow.dynamic_node not in flow.successors[node]
            and not (flow.starts_thread(node) or flow.calls_tunnel(node))
        )

    def _has_one_position(self, region: _Region, entries: set[_Edge]) -> bool:
        """Return whether a turn that stops in `region`, short of an END, offers no choice outside it."""
        flow, edges = self._flow, {*entries, *region.boundary}
        if not any(
            flow.generates_choice(node) or (target not in region.nodes and (node, target) not in edges)
            for node in region.nodes
            if flow.graph.segments[node].terminator is not Command.END
            for target in flow.local_successors[node]
        ):
            return True
        return region.nodes.isdisjoint(self._returning_nodes) and not any(
            source in flow.menu_nodes and target not in self._choice_nodes for source, target in edges
        )

    @cached_property
    def _choice_nodes(self) -> set[int]:
        return self._alignment.get_cached(AddedState).choice_nodes

    @cached_property
    def _returning_nodes(self) -> set[int]:
        """The nodes of threads, functions and choice texts, whose caller continues when they stop."""
        flow = self._flow
        callees = (callee for node, (callee, _) in flow.calls.items() if not flow.calls_tunnel(node))
        return find_reachable(flow.turn_successors, callees)

    def _has_whole_counts(self, region: _Region) -> bool:
        """Return whether the old counts on the boundary of `region` are incremented only there."""
        return all(
            region.boundary.get(edge) is counted for counted, edge in self._iter_counted_entries(region)
        )

    def _iter_counted_entries(self, region: _Region) -> Iterator[tuple[Container, _Edge]]:
        """Yield each container on the boundary of `region` with each edge that increments its old count."""
        for container in set(region.boundary.values()):
            for edge in self._flow.iter_entries(container, self._old_containers[container].flags):
                yield container, edge

    def _has_no_other_entry(self, region: _Region, entries: set[_Edge]) -> bool:
        return (
            self._has_whole_counts(region)
            and region.nodes.isdisjoint(source for source, _ in entries)
            and all(
                source in region.nodes or (source, node) in entries
                for node in region.nodes
                for source in self._flow.reachable_nodes.intersection(self._flow.predecessors[node])
            )
            and all(
                (source, target) in entries or source in region.nodes for source, target in region.boundary
            )
        )

    def _has_no_other_exit(self, region: _Region, entries: set[_Edge]) -> bool:
        flow = self._flow
        return (
            self._has_whole_counts(region)
            and region.nodes.isdisjoint(target for _, target in entries)
            and region.nodes.isdisjoint(source for source, _ in region.boundary)
            and all(
                (node, target) in entries or target in region.nodes or self._is_final(target)
                for node in region.nodes
                for target in flow.local_successors[node]
            )
        )

    def _is_final(self, node: int) -> bool:
        """Return whether the flow stops after `node`, with no further choice and no host to continue it."""
        flow = self._flow
        for _ in range(_MAX_REGION_SIZE):
            if node == flow.host_node:
                return not flow.successors[node]
            if len(flow.successors[node]) != 1 or flow.generates_choice(node):
                break
            (node,) = flow.successors[node]
        return False

    def _is_dominated(self, nodes: Iterable[int], bit: KeySet) -> bool:
        return all(self._bounds.get_dominating_keys(node) & bit for node in nodes)

    def _create_equation(self, region: _Region, offset: int, *, is_exact: bool) -> CountEquation:
        old_paths = sorted({self._old_containers[container].path for container in region.boundary.values()})
        return CountEquation(tuple(old_paths), frozenset(region.nodes), offset, is_exact)
