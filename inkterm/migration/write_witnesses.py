"""What the old globals of a save show about whether its game has run a write that the new story adds."""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property

from inkterm.analysis.control_flow.graph import Segment
from inkterm.analysis.control_flow.reachability import Reachability
from inkterm.analysis.elements import ElementKind
from inkterm.migration.added_state import AddedState
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.variable_sites import WRITE_KINDS, Site, SiteKind, VariableSites
from inkterm.runtime.declarations import compute_initial_values
from inkterm.story.host import Host
from inkterm.story_format.instructions import VariableRead
from inkterm.values.lists import InkList
from inkterm.values.types import Value, is_identical

_MAX_CHAIN_LENGTH = 50
"""In nodes. It keeps the time linear in the size of the story."""


class WriteWitnesses:
    """A witness is an old global that never returns to its initial value, once it has left that.

    Nodes are those of `AddedState`.
    """

    def __init__(self, alignment: Alignment) -> None:
        self._alignment, self._added = alignment, alignment.get_cached(AddedState)
        self._flow = self._added.flow
        self._initial_values = alignment.new.story.get_cached(compute_initial_values)
        self._old_names: dict[str, str | None] = {}

    def is_blocked(self, node: int, unwritten_names: Collection[str]) -> bool:
        """Return whether `node` cannot run while the globals `unwritten_names` have their initial values."""
        return any(
            self._is_edge_blocked(source, target, names)
            for source, target in self._iter_preceding_edges(node)
            if (names := [name for name in _iter_tested_names(source) if name in unwritten_names])
        )

    def find_witness(self, node: int) -> str | None:
        """Return the old name of a witness that has left its initial value in every game that ran `node`."""
        for source, target in self._iter_preceding_edges(node):
            for name in _iter_tested_names(source):
                if (witness := self._get_witness(name)) and self._is_edge_blocked(source, target, [name]):
                    return witness
        segments = self._flow.graph.segments
        for other_node in (node, *(source.id for source, _ in self._iter_preceding_edges(node))):
            for name, _ in segments[other_node].iter_assignments():
                is_added = any(site.segment.id == other_node for site in self._added.get_added_sites(name))
                if not is_added and (witness := self._get_witness(name)):
                    return witness
        return None

    def _iter_preceding_edges(self, node: int) -> Iterator[tuple[Segment, Segment]]:
        """Yield, last first, the edges that every run of `node` has just followed, up to a changed choice."""
        flow = self._flow
        for _ in range(_MAX_CHAIN_LENGTH):
            sources = flow.predecessors[node]
            if len(sources) != 1 or sources[0] >= flow.dynamic_node or node in self._changed_choice_nodes:
                return
            yield flow.graph.segments[sources[0]], flow.graph.segments[node]
            (node,) = sources

    @cached_property
    def _changed_choice_nodes(self) -> set[int]:
        """The bodies of the choices whose new condition says nothing about a saved game."""
        alignment = self._alignment
        return self._added.choice_nodes.difference(
            self._added.find_body_nodes(
                new
                for old, new in alignment.old_to_new.items()
                if old.kind == ElementKind.CHOICE and alignment.has_same_condition(old, new)
            )
        )

    def _is_edge_blocked(self, source: Segment, target: Segment, names: Collection[str]) -> bool:
        """Return whether the edge is infeasible while the globals `names` have their initial values."""
        edges = [edge for edge in source.edges if edge.target is target]
        evaluator, values = self._evaluator, self._initial_values
        evaluator.value_sets |= {name: {(type(values[name]), values[name]): values[name]} for name in names}
        is_feasible = any(evaluator.is_edge_feasible(source, edge) for edge in edges)
        evaluator.value_sets |= dict.fromkeys(names)
        return not is_feasible

    @cached_property
    def _evaluator(self) -> Reachability:
        """One in which every global and every count can have any value."""
        evaluator = Reachability(self._alignment.new.story, Host(), self._initial_values, {})
        evaluator.value_sets = dict.fromkeys(evaluator.value_sets)
        evaluator.propagate_from(self._flow.graph.segments)
        return evaluator

    def _get_witness(self, new_name: str) -> str | None:
        if new_name not in self._old_names:
            alignment = self._alignment
            old = alignment.new_to_old.get(alignment.new.variables.get(new_name, alignment.new.root))
            old_values: Mapping[str, Value] = alignment.old.story.get_cached(compute_initial_values)
            is_witness = (
                old is not None
                and old.label in old_values
                and old.is_assigned
                and is_identical(old_values[old.label], self._initial_values[new_name])
                and _are_irreversible(
                    alignment.old.story.get_cached(VariableSites).sites_by_name[old.label],
                    old_values[old.label],
                )
            )
            self._old_names[new_name] = old.label if old and is_witness else None
        return self._old_names[new_name]


def _iter_tested_names(segment: Segment) -> Iterator[str]:
    for expression in segment.condition.iter_subexpressions() if segment.condition else ():
        if type(expression.instruction) is VariableRead:
            yield expression.instruction.name


def _are_irreversible(sites: list[Site], initial_value: Value) -> bool:
    """Return whether each write of `sites` leaves another value than `initial_value`, in any order."""
    writes = [site for site in sites if site.kind in WRITE_KINDS]
    if all(site.kind is SiteKind.ASSIGNMENT for site in writes):
        return all(site.constant != initial_value for site in writes)
    return all(site.kind is SiteKind.INCREMENT for site in writes) and all(
        not constant.members <= initial_value.members
        if isinstance(constant := site.constant, InkList) and isinstance(initial_value, InkList)
        else isinstance(constant, int) and constant > 0 and isinstance(initial_value, int)
        for site in writes
    )
