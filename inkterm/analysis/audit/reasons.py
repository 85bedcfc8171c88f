"""Explains each unreached line by the nearest branch or missing divert that keeps the flow from it."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum, auto
from pathlib import PurePath
from typing import cast

from inkterm.analysis.control_flow.dependencies import DependencyIndex
from inkterm.analysis.control_flow.expressions import Expression, format_expression, format_path
from inkterm.analysis.control_flow.graph import Edge, EdgeKind, FlowGraph, Segment
from inkterm.analysis.control_flow.lines import LineTable, StoryLine
from inkterm.analysis.search.context import SearchContext
from inkterm.analysis.search.corpus import Corpus, GoalKind
from inkterm.analysis.search.player import StepKey
from inkterm.analysis.search.ranges import ValueRange
from inkterm.analysis.search.tracer import find_predicates, iter_observed_operands
from inkterm.formatting import format_location, truncate_text
from inkterm.story_format.instructions import (
    IS_FALLBACK,
    ChoicePoint,
    Divert,
    ExternalCall,
    VariableRead,
    VisitCountRead,
)
from inkterm.values.types import format_literal

_MAX_CONDITION_LENGTH = 120
_MAX_CLAUSE_COUNT = 4


class CauseKind(StrEnum):
    """The values appear in JSON output."""

    NO_DIVERT = auto()
    """Nothing leads to the knot or line."""
    CONDITION = auto()
    CHOICE = auto()
    SEQUENCE = auto()
    INTERRUPTED_FLOW = auto()
    """An error, a call that never returned, or a divert target that was never followed."""


@dataclass(eq=False)
class Cause:
    kind: CauseKind
    is_proven: bool
    reason: str
    segment: Segment
    """The branch, or the segment to which nothing leads."""
    undeclared_externals: tuple[str, ...] = ()
    lines: list[StoryLine] = field(default_factory=list)
    """The first is the nearest to `segment`, and the others lie behind it."""

    def explain_line(self, line: StoryLine) -> str:
        is_same_knot = self.kind is CauseKind.NO_DIVERT and line.owner.knot_path == self.segment.knot_path
        if line is self.lines[0] or is_same_knot:
            return self.reason
        return f"It lies behind the unreached line {format_source(self.lines[0].owner)}. {self.reason}"


def find_causes(context: SearchContext, corpus: Corpus) -> list[Cause]:
    """Return the causes of all unreached lines, those with the most lines first."""
    return _CauseFinder(context, corpus).find_causes()


def find_undeclared_externals(context: SearchContext, expressions: Iterable[Expression]) -> tuple[str, ...]:
    """Return the external functions without a declared result on which `expressions` can depend."""
    sources = context.story.get_cached(DependencyIndex).find_sources(expressions)
    names = {source.name for source in sources if type(source) is ExternalCall}
    return tuple(sorted(names - context.host.externals.keys()))


def format_external_caveat(names: tuple[str, ...]) -> str:
    """Return the sentence, after a space, for a finding that rests on the external functions `names`."""
    if not names:
        return ""
    calls = ", ".join(f"{name}()" for name in names)
    return f" This rests on the external {calls}, whose result the host file does not declare."


def format_source(segment: Segment) -> str:
    """Return `at FILE:LINE` or, without a source map, `in KNOT`."""
    location = segment.location
    return (
        f"at {PurePath(location.file).name}:{location.line}"
        if location
        else format_location(segment.knot_path)
    )


class _CauseFinder:
    def __init__(self, context: SearchContext, corpus: Corpus) -> None:
        self._context, self._corpus, self._reachability = context, corpus, context.reachability
        self._graph = context.story.get_cached(FlowGraph)
        self._causes: dict[Segment, Cause] = {}
        """In order of distance from the cause."""
        self._predicate_ids = {
            predicate.segment: predicate.id
            for predicate in context.story.get_cached(find_predicates)
            if predicate.is_condition
        }
        offered_keys = cast("list[StepKey]", corpus.get_subjects(GoalKind.OFFER))
        self._offered_paths = {path for path, _ in offered_keys}

    def find_causes(self) -> list[Cause]:
        self._assign_unproven_causes()
        self._assign_proven_causes()
        ranks = {segment: rank for rank, segment in enumerate(self._causes)}
        nearest_segments = {
            line: min(line.segments, key=ranks.__getitem__)
            for line in self._context.story.get_cached(LineTable).lines
            if all(self._corpus.is_uncovered(segment.id) for segment in line.segments)
        }
        causes: dict[Cause, None] = {}
        for line, segment in sorted(nearest_segments.items(), key=lambda item: ranks[item[1]]):
            causes[cause := self._causes[segment]] = None
            cause.lines.append(line)
        return sorted(causes, key=lambda cause: (-len(cause.lines), cause.segment.id))

    def _assign_unproven_causes(self) -> None:
        is_uncovered, is_feasible = self._corpus.is_uncovered, self._reachability.is_edge_feasible
        frontier = [
            (source, edge)
            for source in self._graph.segments
            for edge in (() if is_uncovered(source.id) else source.edges)
            if is_uncovered(edge.target.id) and is_feasible(source, edge)
        ]
        for is_reference in (False, True):
            edges = [pair for pair in frontier if (pair[1].kind is EdgeKind.REFERENCE) == is_reference]
            self._spread_causes([(edge.target, self._explain_edge(source, edge)) for source, edge in edges])
        # The rest is reachable only from a variable's initial divert target, or from a knot not yet entered.
        for segment in self._graph.segments:
            if segment in self._reachability.segments and is_uncovered(segment.id):
                reason = f"The search never entered the content {format_source(segment)}."
                self._spread_causes([(segment, Cause(CauseKind.INTERRUPTED_FLOW, False, reason, segment))])

    def _assign_proven_causes(self) -> None:
        live_segments, segments = self._reachability.segments, self._graph.segments
        self._spread_causes(
            [
                (edge.target, self._explain_infeasible_edge(source, edge))
                for source in segments
                for edge in (source.edges if source in live_segments else ())
                if edge.target not in live_segments and edge.kind is not EdgeKind.REFERENCE
            ]
        )
        targets = {
            edge.target for source in segments for edge in source.edges if edge.kind is not EdgeKind.REFERENCE
        }
        knots_by_start = {
            self._graph.resolve_path(path): path for path in reversed(self._context.story.knots)
        }
        # Knots come first, then other segments without a predecessor, then the cycles that remain.
        for segment in sorted(segments, key=lambda root: (root in targets, root not in knots_by_start)):
            if segment not in live_segments and segment not in self._causes:
                if knot := knots_by_start.get(segment):
                    subject = "No reachable line" if segment in targets else "Nothing"
                    reason = f"{subject} diverts to or calls {knot}."
                else:
                    reason = "Nothing leads here: the flow before it always diverts, returns or ends."
                self._spread_causes([(segment, Cause(CauseKind.NO_DIVERT, True, reason, segment))])

    def _spread_causes(self, roots: list[tuple[Segment, Cause]]) -> None:
        """Give each unexplained segment after one of `roots` the cause of the nearest."""
        queue, reachability = deque(roots), self._reachability
        while queue:
            segment, cause = queue.popleft()
            is_provable = segment not in reachability.segments
            if segment in self._causes or cause.is_proven != is_provable:
                continue
            if self._corpus.is_uncovered(segment.id):
                self._causes[segment] = cause
                queue += ((edge.target, cause) for edge in segment.edges)

    def _explain_edge(self, source: Segment, edge: Edge) -> Cause:
        at, condition, terminator = format_source(source), source.condition, source.terminator
        if source.is_sequence_test:
            reason = f"The sequence {at} never came to this element."
            return Cause(CauseKind.SEQUENCE, False, reason, source)
        if condition and edge.kind in (EdgeKind.TRUE, EdgeKind.FALSE, EdgeKind.CHOICE):
            outcome = edge.kind is not EdgeKind.FALSE
            if self._corpus.scores.get((GoalKind.OUTCOME, (self._predicate_ids[source], outcome))):
                externals = find_undeclared_externals(self._context, [condition])
                clauses = self._iter_range_clauses(self._predicate_ids[source], condition)
                reason = _format_condition(
                    source, "was never true" if outcome else "was always true", clauses
                )
                return Cause(
                    CauseKind.CONDITION, False, reason + format_external_caveat(externals), source, externals
                )
        if type(terminator) is ChoicePoint and edge.kind is EdgeKind.CHOICE:
            if terminator.flags & IS_FALLBACK:
                reason = f"The fallback choice {at} was never taken, since other choices always remained."
            elif source.container.get_child_path(source.terminator_index) in self._offered_paths:
                reason = f"The choice {at} was offered, but the search stopped before taking it."
            else:
                reason = f"The choice {at} was never selectable: it is tagged UNCLICKABLE, or an END follows."
            return Cause(CauseKind.CHOICE, False, reason, source)
        if edge.kind is EdgeKind.REFERENCE:
            reason = f"Only the divert target value {at} leads here, and the flow never followed it."
        elif edge.kind is EdgeKind.CONTINUATION and type(terminator) is Divert:
            reason = f"The call {at} never returned."
        else:
            reason = f"The story always stopped with an error {at}."
        return Cause(CauseKind.INTERRUPTED_FLOW, False, reason, source)

    def _explain_infeasible_edge(self, source: Segment, edge: Edge) -> Cause:
        if (condition := source.condition) is None:
            reason = f"It is the fallback of {edge.target.knot_path}(), whose result the host file declares."
            return Cause(CauseKind.NO_DIVERT, True, reason, edge.target)
        verdict = "is always true" if edge.kind is EdgeKind.FALSE else "can never be true"
        reason = _format_condition(source, verdict, self._iter_proof_clauses(condition))
        return Cause(CauseKind.CONDITION, True, reason, source)

    def _iter_range_clauses(self, predicate_id: int, condition: Expression) -> Iterator[str]:
        for operand in iter_observed_operands(condition):
            value_range = self._corpus.operand_ranges.get((predicate_id, operand.position))
            if value_range and value_range.literals is not None:
                name = f"`{truncate_text(format_expression(operand), _MAX_CONDITION_LENGTH)}`"
                is_count = type(operand.instruction) is VisitCountRead
                is_list_item = type(operand.instruction) is VariableRead and _is_own_name(
                    operand, value_range
                )
                if not is_list_item:
                    yield value_range.format_clause(f"the visit count of {name}" if is_count else name)

    def _iter_proof_clauses(self, condition: Expression) -> Iterator[str]:
        for part in condition.iter_subexpressions():
            values = self._reachability.evaluate_values(part)
            match part.instruction:
                case VariableRead(name) if values and name in self._reachability.value_sets:
                    yield f"`{name}` can only be {' or '.join(sorted(map(format_literal, values.values())))}"
                case VisitCountRead(path) if values:
                    yield f"`{format_path(path)}` can never be visited"
                case ExternalCall(name) if values:
                    yield f"`{name}()` can only be {' or '.join(map(format_literal, values.values()))}"


def _is_own_name(operand: Expression, value_range: ValueRange) -> bool:
    return value_range.literals == {f"({format_expression(operand).rpartition('.')[2]})"}


def _format_condition(source: Segment, verdict: str, clauses: Iterable[str]) -> str:
    assert source.condition
    text = truncate_text(format_expression(source.condition), _MAX_CONDITION_LENGTH)
    evidence = "; ".join([*dict.fromkeys(clauses)][:_MAX_CLAUSE_COUNT])
    return f"The condition `{text}` {format_source(source)} {verdict}{evidence and f': {evidence}'}."
