"""Which goals of a search deserve most of its work, and which depend on the seed."""

from collections.abc import Callable
from typing import cast

from inkterm.analysis.control_flow.dependencies import DependencyIndex
from inkterm.analysis.control_flow.graph import EdgeKind, FlowGraph, Segment
from inkterm.analysis.control_flow.reachability import RANDOM_COMMANDS
from inkterm.analysis.search.corpus import Goal, GoalKind
from inkterm.analysis.search.tracer import Predicate, find_predicates
from inkterm.story import Story
from inkterm.story.host import Host
from inkterm.story_format.instructions import IS_FALLBACK, ChoicePoint, ExternalCall, VariableRead


class Priorities:
    def __init__(
        self, story: Story, host: Host, is_prioritized: Callable[[int], bool], *, is_exhaustive: bool = True
    ) -> None:
        """`is_prioritized` takes a segment id. `is_exhaustive` adds errors and all other segments."""
        self._story, self._host = story, host
        self._is_prioritized, self.is_exhaustive = is_prioritized, is_exhaustive
        self._segments, self._predicates = (
            story.get_cached(FlowGraph).segments,
            story.get_cached(find_predicates),
        )

    def has_priority(self, goal: Goal) -> bool:
        """Return whether `goal` is at a branch that leads to a prioritized segment."""
        if goal[0] is GoalKind.SEGMENT:
            # A sequence and a fallback choice are the branches that have no predicate.
            segment = self._segments[cast("int", goal[1])]
            # The path to an element of a sequence is the closest to the next element.
            segment = self._story.get_cached(_map_next_sequence_tests).get(segment, segment)
            choice = segment.terminator
            is_fallback = type(choice) is ChoicePoint and bool(choice.flags & IS_FALLBACK)
            return (is_fallback or segment.is_sequence_test) and self._leads_to_prioritized(
                segment, outcome=True
            )
        if goal[0] is not GoalKind.OUTCOME:
            return False
        predicate, outcome = self._get_predicate(goal)
        return (
            self._leads_to_prioritized(predicate.segment, outcome)
            if predicate.is_condition
            else self.is_exhaustive
        )

    def depends_on_seed(self, goal: Goal) -> bool:
        """Return whether `goal` is the outcome of a predicate that reads a random or a host's value."""
        if goal[0] is not GoalKind.OUTCOME:
            return False
        predicate, _ = self._get_predicate(goal)
        return any(
            source in RANDOM_COMMANDS
            or (type(source) is ExternalCall and source.name in self._host.externals)
            or (type(source) is VariableRead and source.name in self._host.variables)
            for source in self._story.get_cached(DependencyIndex).find_sources([predicate.expression])
        )

    def _get_predicate(self, goal: Goal) -> tuple[Predicate, bool]:
        predicate_id, outcome = cast("tuple[int, bool]", goal[1])
        return self._predicates[predicate_id], outcome

    def _leads_to_prioritized(self, segment: Segment, outcome: bool) -> bool:
        kinds = (EdgeKind.TRUE, EdgeKind.CHOICE) if outcome else (EdgeKind.FALSE,)
        return any(kind in kinds and self._is_prioritized(target.id) for kind, target in segment.edges)


def _map_next_sequence_tests(story: Story) -> dict[Segment, Segment]:
    """Return, for the first segment of each element of a sequence, the test for the next element."""
    next_tests = {}
    for segment in story.get_cached(FlowGraph).segments:
        targets: dict[EdgeKind, Segment] = dict(segment.edges) if segment.is_sequence_test else {}
        element, next_test = targets.get(EdgeKind.TRUE), targets.get(EdgeKind.FALSE)
        if element and next_test and next_test.is_sequence_test:
            next_tests[element] = next_test
    return next_tests
