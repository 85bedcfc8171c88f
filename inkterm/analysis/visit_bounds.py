"""Which visit counts a position implies, and where a count of 1 is equivalent to every higher one."""

from collections.abc import Iterable, Iterator
from functools import cached_property, reduce
from math import inf
from operator import and_, or_

from inkterm.analysis.control_flow.expressions import Expression, Position
from inkterm.analysis.control_flow.graph import Segment
from inkterm.analysis.data_flow import COUNT_COMMANDS, DataFlow, make_count_key
from inkterm.analysis.graphs import KeySet, find_reachable, solve_data_flow
from inkterm.story import Story
from inkterm.story_format.container import COUNTS_START_ONLY, Container
from inkterm.story_format.instructions import Command, Literal, VisitCountRead
from inkterm.values.operator_names import Operator

_BOOLEAN_OPERATORS = (Operator.NOT, Operator.AND, Operator.OR)
_THRESHOLD_OFFSETS = {
    Operator.LESS: 0,
    Operator.GREATER_OR_EQUAL: 0,
    Operator.MIN: 0,
    Operator.GREATER: 1,
    Operator.LESS_OR_EQUAL: 1,
    Operator.EQUAL: 1,
    Operator.NOT_EQUAL: 1,
}
"""`count OPERATOR constant` has one result for every count from the constant plus this offset."""


class VisitBounds:
    """Obtain it with `story.get_cached(VisitBounds)`. Keys and nodes are those of `DataFlow`."""

    def __init__(self, story: Story) -> None:
        self._flow = story.get_cached(DataFlow)

    def get_dominating_keys(self, node: int) -> KeySet:
        """Return the keys that every path to the end of `node` writes. An unreachable node has none."""
        return self._unwritten_keys[node] and ~self._unwritten_keys[node]

    def get_sensitive_keys(self, nodes: Iterable[int]) -> KeySet:
        """Return the counts for which, from `nodes`, 1 can read differently from a higher one."""
        return reduce(or_, (self._sensitive_keys[node] for node in nodes), 0)

    @cached_property
    def _unwritten_keys(self) -> list[KeySet]:
        """By node: the keys that some path to its end does not write. 0 if it is unreachable."""
        flow = self._flow
        keys = [~writes * (node in flow.entry_nodes) for node, writes in enumerate(flow.writes)]
        return solve_data_flow(flow.successors, keys, lambda _, node, keys: keys & ~flow.writes[node])

    @cached_property
    def _repeatable_keys(self) -> KeySet:
        """The keys that one game can write twice: after an earlier write, or in a call."""
        flow, keys = self._flow, 0
        written_keys = solve_data_flow(flow.successors, flow.writes)
        for node, targets in enumerate(flow.successors):
            for target in targets:
                keys |= written_keys[node] & flow.writes[target]
        callees = [flow.host_node, *(callee for callee, _ in flow.calls.values())]
        for node in find_reachable(flow.successors, callees):
            keys |= flow.writes[node]
        return keys

    @cached_property
    def _sensitive_keys(self) -> list[KeySet]:
        """By node: the counts of which a later read needs the turn, or distinguishes 1 from more."""
        flow = self._flow
        thresholds = dict(entry for segment in flow.graph.segments for entry in _iter_thresholds(segment))
        # One increment turns a count of 1 into 2, which reaches a threshold of 2.
        low_reads, high_reads = [0] * flow.node_count, [0] * flow.node_count
        for segment in flow.graph.segments:
            direct_reads = 0
            for index, container in _iter_count_reads(segment):
                direct_reads |= (bit := flow.get_bit(make_count_key(container.path)))
                if (threshold := thresholds.get((segment.container.path, index), inf)) > 1:
                    (high_reads if threshold > 2 else low_reads)[segment.id] |= bit & self._repeatable_keys
            has_count_command = any(command in segment.instructions for command in COUNT_COMMANDS)
            high_reads[segment.id] |= flow.reads[segment.id] & ~(0 if has_count_command else direct_reads)
        low_reads = solve_data_flow(
            flow.predecessors,
            low_reads,
            lambda node, source, keys: keys & ~self._get_increments(source, node),
        )
        high_reads = solve_data_flow(flow.predecessors, high_reads)
        return [low | high for low, high in zip(low_reads, high_reads, strict=True)]

    def _get_increments(self, source: int, target: int) -> KeySet:
        """Return the counts that the edge from `source` to `target` always increments."""
        flow = self._flow
        if not flow.writes[target] or source == flow.host_node:
            return 0
        if source == flow.dynamic_node:
            return reduce(
                and_, (self._get_increments(node, target) for node in flow.predecessors[source]), -1
            )
        source_ancestry, segment = flow.graph.segments[source].container.ancestry, flow.graph.segments[target]
        return flow.encode_keys(
            make_count_key(container.path)
            for container in segment.container.ancestry
            if container not in source_ancestry
            and (not container.flags & COUNTS_START_ONLY or flow.graph.find_segment(container, 0) is segment)
        )


def _iter_count_reads(segment: Segment) -> Iterator[tuple[int, Container]]:
    """Yield the instruction index and the container of each direct read of a count."""
    for index, instruction in enumerate(segment.instructions, segment.start):
        if instruction is Command.VISIT_INDEX:
            yield index, segment.container
        elif type(instruction) is VisitCountRead and (
            container := segment.container.find_container(instruction.target)
        ):
            yield index, container


def _iter_thresholds(segment: Segment) -> Iterator[tuple[Position, float]]:
    """Yield the position of an operand, and the count from which its operation has a constant result."""
    if (condition := segment.condition) and type(condition.instruction) is VisitCountRead:
        yield condition.position, 1
    for _, statement in segment.statements:
        for expression in statement.iter_subexpressions():
            match expression.instruction, expression.operands:
                case Operator() as operator, operands if operator in _BOOLEAN_OPERATORS:
                    yield from ((operand.position, 1) for operand in operands)
                case Operator() as operator, [count, Expression(Literal(int(constant)))] if (
                    operator in _THRESHOLD_OFFSETS
                ):
                    is_zero_based = count.instruction is Command.VISIT_INDEX
                    yield count.position, constant + _THRESHOLD_OFFSETS[operator] + is_zero_based
