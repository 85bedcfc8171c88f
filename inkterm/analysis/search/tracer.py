"""The probes of a search: which segments a turn runs, and how close each predicate comes to flipping."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from inkterm.analysis.control_flow.expressions import Expression, Position
from inkterm.analysis.control_flow.graph import FlowGraph, Segment
from inkterm.analysis.search.distance import (
    COMPARISONS,
    Distances,
    measure_comparison,
    measure_truth,
    negate_distances,
)
from inkterm.analysis.search.ranges import ValueRange
from inkterm.analysis.search.witnesses import map_witnesses
from inkterm.errors import ErrorCode, StoryRuntimeError
from inkterm.runtime.tracing import AppendingProbe, Probe, SwitchedProbe
from inkterm.story import Story
from inkterm.story_format.container import Container
from inkterm.story_format.instructions import Divert, DivertKind, Literal
from inkterm.values.operator_names import Operator

type OperandKey = tuple[int, Position]
"""A predicate id and the position of an operand. The cases of a switch share their subject."""

_BOOLEAN_OPERATORS = COMPARISONS | {Operator.AND, Operator.OR, Operator.NOT}
_DIVISIONS = (Operator.DIVIDE, Operator.MODULO)
_MAX_CACHED_EVALUATIONS = 20_000


class HitLimits(NamedTuple):
    """The hits after which a turn is aborted, in a loop that is known to be endless or in any."""

    known_loop: int
    any_loop: int


DEFAULT_HIT_LIMITS = HitLimits(10_000, 200_000)
"""A traced turn takes several seconds, and up to 100 MB, to reach the real limit."""


@dataclass(slots=True, eq=False)
class Predicate:
    """A condition, a boolean expression elsewhere, or a division, which is true if its divisor is 0."""

    id: int
    expression: Expression
    segment: Segment
    is_condition: bool
    operations: tuple[Expression, ...]
    """The subexpressions whose operands determine its distances."""
    knot_path: str
    called_functions: tuple[str, ...]
    """The functions whose results are its operands."""


def find_predicates(story: Story) -> list[Predicate]:
    predicates: list[Predicate] = []
    for segment in story.get_cached(FlowGraph).segments:
        for _, statement in () if segment.is_sequence_test else segment.statements:
            used_operations: set[Expression] = set()
            for part in statement.iter_subexpressions():
                is_condition = part is segment.condition
                is_division = not is_condition and _is_variable_division(part)
                operations = (part,) if is_division else (*_iter_boolean_operations(part),)
                if is_condition or (operations and part not in used_operations):
                    used_operations.update(operations)
                    calls = (operand.instruction for operand in iter_observed_operands(part))
                    functions = tuple(call.target for call in calls if type(call) is Divert)
                    predicates.append(
                        Predicate(
                            len(predicates),
                            part,
                            segment,
                            is_condition,
                            operations,
                            segment.knot_path,
                            functions,
                        )
                    )
    return predicates


def iter_observed_operands(expression: Expression) -> Iterator[Expression]:
    """Yield the parts of the condition `expression` whose ranges the tracer records."""
    if _is_boolean_operation(expression):
        for operand in expression.operands:
            yield from iter_observed_operands(operand)
    elif expression.instruction is not None and type(expression.instruction) is not Literal:
        yield expression


class SearchTracer:
    """Implements the runtime's `Tracer`. The caller clears `hits` and `improvements` before each turn."""

    def __init__(self, story: Story, limits: HitLimits = DEFAULT_HIT_LIMITS) -> None:
        self.predicates = story.get_cached(find_predicates)
        self.hits: list[int] = []
        """The id of each executed segment, in order."""
        self.improvements: list[tuple[int, bool, float]] = []
        """The predicate id, outcome and distance of each evaluation that beat the best distance."""
        self.operand_ranges = defaultdict[OperandKey, ValueRange](ValueRange)
        """Complete for the predicates that never had both outcomes."""
        self.endless_segment_ids: Collection[int] | None = None
        """Unless it is None, a long turn is aborted: early if it runs one of these segments."""
        self._limits = limits
        self.has_aborted_turn = self.is_in_known_loop = False
        self._segments = story.get_cached(FlowGraph).segments
        self._best_distances: list[list[float] | None] = [None] * len(self.predicates)
        """By predicate id; None if no outcome is a goal."""
        self._switches: list[list[None]] = [[] for _ in self.predicates]
        """By predicate id. Its probes run while the list is not empty."""
        self._caller_counts = Counter[str]()
        """The number of measured predicates that call each function."""
        self._predicates_by_knot = defaultdict[str, list[Predicate]](list)
        for predicate in self.predicates:
            self._predicates_by_knot[predicate.knot_path].append(predicate)
        self._operands: dict[Expression, tuple[Any, ...]] = {}
        self._latest_predicates: dict[str, tuple[Predicate, object]] = {}
        """The predicate that each function evaluated last, and its value if it is a condition."""
        self._cached_evaluations: set[tuple[object, ...]] = set()
        self._segment_ids = map_witnesses(story.get_cached(FlowGraph))
        self._operations = {
            operation.position: (operation, predicate)
            for predicate in self.predicates
            for operation in predicate.operations
        }
        self._predicates_by_position = {_get_trigger(predicate): predicate for predicate in self.predicates}

    def reset_state(
        self, best_distances: Sequence[Distances], operand_ranges: defaultdict[OperandKey, ValueRange]
    ) -> None:
        """Measure each predicate until both of its `best_distances` are 0, and add to `operand_ranges`."""
        self._best_distances[:] = [[*distances] if any(distances) else None for distances in best_distances]
        self._update_switches()
        self.operand_ranges = operand_ranges
        self._latest_predicates.clear()
        self._cached_evaluations.clear()

    def stop_measuring(self) -> None:
        self._best_distances[:] = [None] * len(self.predicates)
        self._update_switches()

    def create_coverage_probe(self, positions: Sequence[tuple[Container, int]]) -> Probe | None:
        segment_ids = tuple(
            id for container, index in positions for id in self._segment_ids.get((container.path, index), ())
        )
        looping_ids = {id for id in segment_ids if can_close_cycle(self._segments[id])}
        on_overflow = partial(self._abort_long_turn, looping_ids) if looping_ids else None
        return (
            AppendingProbe(self.hits, segment_ids, self._limits.known_loop, on_overflow)
            if segment_ids
            else None
        )

    def create_condition_probe(self, container: Container, index: int) -> Probe | None:
        predicate = self._predicates_by_position.get((container.path, index))
        if predicate is None:
            return None
        return SwitchedProbe(self._switches[predicate.id], self._create_predicate_probe(predicate))

    def create_operator_probe(self, container: Container, index: int, operator: Operator) -> Probe | None:
        if (position := (container.path, index)) not in self._operations:
            return None
        operation, owner = self._operations[position]
        latest_operands, predicate = self._operands, self._predicates_by_position.get(position)
        observe_predicate = predicate and self._create_predicate_probe(predicate)

        def store_operands(*operands: object) -> None:
            latest_operands[operation] = operands
            if observe_predicate:
                observe_predicate(None)

        return SwitchedProbe(self._switches[owner.id], store_operands)

    def _update_switches(self) -> None:
        self._caller_counts.clear()
        for predicate, distances in zip(self.predicates, self._best_distances, strict=True):
            if distances:
                self._caller_counts.update(predicate.called_functions)
        for predicate in self.predicates:
            self._update_switch(predicate)

    def _update_switch(self, predicate: Predicate) -> None:
        """A predicate is observed while it is measured, or while one that calls its function is."""
        is_observed = self._best_distances[predicate.id] or self._caller_counts[predicate.knot_path]
        self._switches[predicate.id][:] = [None] if is_observed else []

    def _switch_off(self, predicate: Predicate) -> None:
        self._caller_counts.subtract(predicate.called_functions)
        for other in chain(
            [predicate], *map(self._predicates_by_knot.__getitem__, predicate.called_functions)
        ):
            self._update_switch(other)

    def _abort_long_turn(self, looping_ids: set[int]) -> None:
        if self.endless_segment_ids is None:
            return
        is_known_loop = not looping_ids.isdisjoint(self.endless_segment_ids)
        if is_known_loop or len(self.hits) > self._limits.any_loop:
            self.has_aborted_turn, self.is_in_known_loop = True, is_known_loop
            raise StoryRuntimeError(ErrorCode.STEP_LIMIT, "the turn is in an endless loop")

    def _create_predicate_probe(self, predicate: Predicate) -> Probe:
        best_distances, latest_predicates = self._best_distances, self._latest_predicates
        knot_path, predicate_id = predicate.knot_path, predicate.id
        is_cacheable = not predicate.called_functions

        def observe_predicate(value: object) -> None:
            latest_predicates[knot_path] = predicate, value
            if best := best_distances[predicate_id]:
                if is_cacheable:
                    key = (predicate_id, value, *map(self._operands.get, predicate.operations))
                    if key in self._cached_evaluations:
                        return
                    if len(self._cached_evaluations) > _MAX_CACHED_EVALUATIONS:
                        self._cached_evaluations.clear()
                    self._cached_evaluations.add(key)
                self._update_best_distances(predicate, value, best)

        return observe_predicate

    def _update_best_distances(self, predicate: Predicate, value: object, best: list[float]) -> None:
        distances = self._measure_expression(predicate.expression, value, predicate.id)
        if predicate.is_condition:
            # A distance is an estimate for mixed types and lists, but the outcome is known.
            flip_distance = distances[not value] or 1.0
            distances = (flip_distance, 0.0) if value else (0.0, flip_distance)
        for outcome in (False, True):
            if distances[outcome] < best[outcome]:
                best[outcome] = distances[outcome]
                self.improvements.append((predicate.id, outcome, distances[outcome]))
        if not any(best):
            self._best_distances[predicate.id] = None
            self._switch_off(predicate)

    def _measure_expression(self, expression: Expression, value: Any, predicate_id: int | None) -> Distances:
        """`value` is that of `expression`. No range is recorded if `predicate_id` is None."""
        operator, operands = expression.instruction, self._operands.get(expression)
        if operands is None or type(operator) is not Operator:
            if predicate_id is not None:
                self._record_operand(predicate_id, expression, value)
                if type(operator) is Divert and operator.target in self._latest_predicates:
                    return self._measure_call(operator.target, value)
            return measure_truth(value)
        if operator in _DIVISIONS:
            return (
                measure_comparison(Operator.EQUAL, operands[1], 0) if value is None else measure_truth(value)
            )
        if operator in COMPARISONS:
            if predicate_id is not None:
                for operand, operand_value in zip(expression.operands, operands, strict=True):
                    self._record_operand(predicate_id, operand, operand_value)
            return measure_comparison(operator, *operands)
        parts = [
            self._measure_expression(operand, operand_value, predicate_id)
            for operand, operand_value in zip(expression.operands, operands, strict=True)
        ]
        if operator is Operator.NOT:
            return negate_distances(parts[0])
        (left_false, left_true), (right_false, right_true) = parts
        if operator is Operator.AND:
            return min(left_false, right_false), left_true + right_true
        return left_false + right_false, min(left_true, right_true)

    def _measure_call(self, function: str, result: object) -> Distances:
        """Assume that the `result` of `function` flips with the last predicate that it evaluated."""
        predicate, value = self._latest_predicates[function]
        flip_distance = max(self._measure_expression(predicate.expression, value, None))
        return (flip_distance, 0.0) if result else (0.0, flip_distance)

    def _record_operand(self, predicate_id: int, operand: Expression, value: Any) -> None:
        if operand.instruction is not None and type(operand.instruction) is not Literal:
            self.operand_ranges[predicate_id, operand.position].add_value(value)


def can_close_cycle(segment: Segment) -> bool:
    """Return whether `segment` ends in a divert, other than one within a conditional or a sequence."""
    divert = segment.terminator
    if type(divert) is not Divert or divert.is_conditional or divert.kind is DivertKind.FUNCTION_CALL:
        return False
    return not divert.target.rpartition(".")[2].isdecimal()


def _get_trigger(predicate: Predicate) -> Position:
    """Return the position of the instruction whose probe runs after all other probes of `predicate`."""
    segment = predicate.segment
    if predicate.is_condition:
        return segment.container.path, segment.terminator_index
    return predicate.expression.position


def _is_boolean_operation(expression: Expression) -> bool:
    return type(expression.instruction) is Operator and expression.instruction in _BOOLEAN_OPERATORS


def _is_variable_division(expression: Expression) -> bool:
    return expression.instruction in _DIVISIONS and type(expression.operands[1].instruction) is not Literal


def _iter_boolean_operations(expression: Expression) -> Iterator[Expression]:
    """Yield the logical operations at the top of `expression`, and the comparisons directly below them."""
    if _is_boolean_operation(expression):
        yield expression
        if expression.instruction not in COMPARISONS:
            for operand in expression.operands:
                yield from _iter_boolean_operations(operand)
