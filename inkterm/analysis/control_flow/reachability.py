"""An over-approximation of the segments that can run: whatever it excludes is proven unreachable."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import chain, product
from typing import Any

from inkterm.analysis.control_flow.expressions import Expression
from inkterm.analysis.control_flow.graph import Edge, EdgeKind, FlowGraph, Segment
from inkterm.errors import StoryRuntimeError
from inkterm.runtime.declarations import compute_initial_values
from inkterm.runtime.program import Program
from inkterm.story import Story
from inkterm.story.host import Host
from inkterm.story_format.instructions import (
    ONCE_ONLY,
    ChoicePoint,
    Command,
    ExternalCall,
    Literal,
    VariableRead,
    VisitCountRead,
)
from inkterm.values.lists import InkList
from inkterm.values.operator_names import Operator
from inkterm.values.types import DivertTarget, Value

type ValueSet = dict[tuple[type, Value], Value] | None
"""The values that an expression can have, keyed so that 1, 1.0 and true differ. None means any value."""

_MAX_VALUE_COUNT = 12
RANDOM_COMMANDS = (Command.RANDOM, Command.LIST_RANDOM, Command.SHUFFLE_INDEX)
_BOTH_OUTCOMES = frozenset([False, True])


class Reachability:
    """Propagates, regardless of order, the values of each global and the segments that they let run."""

    def __init__(
        self, story: Story, host: Host, values: Mapping[str, Value], visit_counts: Mapping[str, int]
    ) -> None:
        """`values` and `visit_counts` are those of the state from which play continues."""
        self._graph, self._program = story.get_cached(FlowGraph), story.get_cached(Program)
        self._host, self._visit_counts = host, visit_counts
        self.value_sets = {name: _create_value_set([values[name]]) for name in self._program.global_names}
        for name, domain in host.variables.items():
            self.value_sets[name] = _unite_value_sets(self.value_sets[name], _create_value_set(domain))
        self.segments: set[Segment] = set()
        self._entered_paths: set[str] = set()
        self._outcomes: dict[Expression, frozenset[bool]] = {}
        self._pending_segments: dict[Segment, None] = {}
        self._readers: defaultdict[str, dict[Segment, None]] = defaultdict(dict)
        """The segments to reevaluate when a global or a visit count changes, by name or "#" and path."""
        self._current_segment: Segment | None = None
        domains = chain(
            [values.values()], host.variables.values(), host.externals.values(), *host.knots.values()
        )
        self._deferred_targets: list[Segment | None] | None = [
            self._graph.resolve_path(value.path)
            for domain in domains
            for value in (() if isinstance(domain, range) else domain)
            if type(value) is DivertTarget
        ]
        """The targets of the divert values so far, or None once a divert to a variable is reachable."""

    def propagate_from(
        self, roots: Iterable[Segment | None], is_goal: Callable[[Segment], bool] = lambda _: False
    ) -> bool:
        """Add all that can run after `roots`. Stop early, and return True, at a segment that `is_goal`."""
        for root in roots:
            self._add_segment(root)
        while self._pending_segments:
            segment, _ = self._pending_segments.popitem()
            if is_goal(segment):
                return True
            self._current_segment = segment
            self._evaluate_segment(segment)
        self._current_segment = None
        return False

    def is_edge_feasible(self, source: Segment, edge: Edge) -> bool:
        match edge.kind, source.terminator:
            case EdgeKind.REFERENCE, _:
                return self._deferred_targets is None
            case EdgeKind.CALL, ExternalCall(name):
                return name not in self._host.externals
            case EdgeKind.CHOICE, ChoicePoint(target, flags) if flags & ONCE_ONLY:
                body = source.container.find_container(target)
                if body and self._visit_counts.get(body.path):
                    return False
        if edge.kind in (EdgeKind.TRUE, EdgeKind.FALSE, EdgeKind.CHOICE) and (condition := source.condition):
            return (edge.kind is not EdgeKind.FALSE) in self._evaluate_outcomes(condition)
        return True

    def get_outcomes(self, condition: Expression) -> frozenset[bool]:
        """Return the truth values that `condition` can have, once the propagation is complete."""
        if condition not in self._outcomes:
            self._outcomes[condition] = self._evaluate_outcomes(condition)
        return self._outcomes[condition]

    @cached_property
    def uses_randomness(self) -> bool:
        """Whether the seed can affect a game."""
        host = self._host
        domains = chain(host.variables.values(), host.externals.values(), *host.knots.values())
        return any(len(domain) > 1 for domain in domains) or any(
            type(instruction) is Command and instruction in RANDOM_COMMANDS
            for segment in self.segments
            for instruction in segment.instructions
        )

    def _evaluate_outcomes(self, expression: Expression) -> frozenset[bool]:
        match expression.instruction:
            case Operator.NOT:
                return frozenset(not outcome for outcome in self._evaluate_outcomes(*expression.operands))
            case Operator.AND | Operator.OR as operator:
                combine = all if operator is Operator.AND else any
                return frozenset(map(combine, product(*map(self._evaluate_outcomes, expression.operands))))
            case VisitCountRead(path) if self._visit_counts.get(path):
                return frozenset([True])
        values = self.evaluate_values(expression)
        return _BOTH_OUTCOMES if values is None else frozenset(map(bool, values.values()))

    def evaluate_values(self, expression: Expression) -> ValueSet:
        match expression.instruction:
            case Literal(value):
                return _create_value_set([value])
            case VariableRead(name) if name in self.value_sets:
                self._register_reader(name)
                return self.value_sets[name]
            case VariableRead(name) if item := self._program.definitions.items_by_name.get(name):
                return _create_value_set([InkList([item])])
            case VisitCountRead(path) if path not in self._entered_paths and self._has_content(path):
                self._register_reader(f"#{path}")
                return _create_value_set([self._visit_counts.get(path, 0)])
            case ExternalCall(name) if name in self._host.externals:
                return _create_value_set(self._host.externals[name])
            case Operator() as operator:
                operand_sets = [*map(self.evaluate_values, expression.operands)]
                if None not in operand_sets:
                    return self._apply_operator(operator, [[*(s or {}).values()] for s in operand_sets])
        return None

    def _apply_operator(self, operator: Operator, operand_values: list[list[Any]]) -> ValueSet:
        tables, results = self._program.operators, []
        try:
            for left, *rest in product(*operand_values):
                table = tables.binary[operator][type(rest[0])] if rest else tables.unary[operator]
                results.append(table[type(left)](left, *rest))
        except StoryRuntimeError:
            return None
        return _create_value_set(results)

    def _evaluate_segment(self, segment: Segment) -> None:
        for name, expression in segment.iter_assignments():
            if (old_values := self.value_sets.get(name)) is not None:
                new_values = _unite_value_sets(old_values, self.evaluate_values(expression))
                if new_values is None or len(new_values) > len(old_values):
                    self.value_sets[name] = new_values
                    self._pending_segments |= self._readers.pop(name, {})
        if segment.has_dynamic_divert and (targets := self._deferred_targets) is not None:
            self._deferred_targets = None
            for target in targets:
                self._add_segment(target)
        for edge in segment.edges:
            if self.is_edge_feasible(segment, edge):
                self._add_segment(edge.target)
            elif edge.kind is EdgeKind.REFERENCE and self._deferred_targets is not None:
                self._deferred_targets.append(edge.target)

    def _add_segment(self, segment: Segment | None) -> None:
        if segment and segment not in self.segments:
            self.segments.add(segment)
            self._pending_segments[segment] = None
            for container in segment.container.ancestry:
                if container.path not in self._entered_paths:
                    self._entered_paths.add(container.path)
                    self._pending_segments |= self._readers.pop(f"#{container.path}", {})

    def _has_content(self, path: str) -> bool:
        """Return whether a visit to the container at `path` runs one of its segments."""
        segment = self._graph.resolve_path(path)
        return segment is not None and any(ancestor.path == path for ancestor in segment.container.ancestry)

    def _register_reader(self, key: str) -> None:
        if self._current_segment:
            self._readers[key][self._current_segment] = None


def compute_reachability(story: Story, host: Host) -> Reachability:
    """Return what can run in a new game of `story`."""
    graph = story.get_cached(FlowGraph)
    reachability = Reachability(story, host, story.get_cached(compute_initial_values), {})
    reachability.propagate_from([graph.start, *map(graph.resolve_path, host.knots)])
    return reachability


def _create_value_set(values: Iterable[Value]) -> ValueSet:
    value_set = {}
    for value in values:
        value_set[type(value), value] = value
        if len(value_set) > _MAX_VALUE_COUNT:
            return None
    return value_set


def _unite_value_sets(first: ValueSet, second: ValueSet) -> ValueSet:
    return None if first is None or second is None else _create_value_set((first | second).values())
