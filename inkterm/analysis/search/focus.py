"""What a search for one target depends on: the branches that block it, and the state that they read."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from inkterm.analysis.control_flow.dependencies import DependencyIndex
from inkterm.analysis.control_flow.graph import FlowGraph, Segment
from inkterm.analysis.control_flow.reachability import Reachability
from inkterm.analysis.search.archive import Subject
from inkterm.analysis.search.corpus import Corpus
from inkterm.runtime.program import Program
from inkterm.story import Story
from inkterm.story_format.instructions import Literal, VariableRead, VariableReference, VisitCountRead
from inkterm.values.types import DivertTarget

_BLOCKING_WEIGHT, _INPUT_WEIGHT, _INDIRECT_INPUT_WEIGHT, _OTHER_GLOBAL_WEIGHT = 64, 16, 2, 1


class Focus:
    """The chaining approach: to flip a condition, first reach the assignments and visits that it reads."""

    def __init__(
        self, story: Story, reachability: Reachability, corpus: Corpus, targets: Collection[Segment]
    ) -> None:
        self._graph, self._dependencies = story.get_cached(FlowGraph), story.get_cached(DependencyIndex)
        self._corpus, self._targets = corpus, targets
        self._global_names = story.get_cached(Program).global_names
        self._predecessors = defaultdict[Segment, list[Segment]](list)
        self._writers = defaultdict[str, list[Segment]](list)
        for segment in filter(reachability.segments.__contains__, self._graph.segments):
            for edge in segment.edges:
                if reachability.is_edge_feasible(segment, edge):
                    self._predecessors[edge.target].append(segment)
            for name, _ in segment.iter_assignments():
                self._writers[name].append(segment)
        self.prioritized_ids: set[int] = set()
        """The uncovered targets and inputs, and the uncovered segments that lead to them."""
        self.weights: dict[Subject, float] = {}
        """How much each covered segment and each global matters."""

    def update_goals(self) -> None:
        """Recompute `prioritized_ids` and `weights` in place, for the current coverage."""
        self.prioritized_ids.clear()
        self.weights.clear()
        branches = self._prioritize_segments(self._targets)
        self._add_weights([segment.id for segment in branches], _BLOCKING_WEIGHT)
        names, inputs = self._find_inputs(branches)
        inputs = self._prioritize_segments(inputs)
        self._add_weights([*names, *(segment.id for segment in inputs)], _INPUT_WEIGHT)
        names, inputs = self._find_inputs(inputs)
        self._add_weights([*names, *(segment.id for segment in inputs)], _INDIRECT_INPUT_WEIGHT)
        self._add_weights(self._global_names, _OTHER_GLOBAL_WEIGHT)

    def _add_weights(self, subjects: Iterable[Subject], weight: float) -> None:
        for subject in subjects:
            self.weights.setdefault(subject, weight)

    def _prioritize_segments(self, segments: Iterable[Segment]) -> list[Segment]:
        """Return the covered ones of `segments`, and the last covered segments before the others."""
        pending_segments, covered_segments = [*segments], []
        while pending_segments:
            segment = pending_segments.pop()
            if not self._corpus.is_uncovered(segment.id):
                covered_segments.append(segment)
            elif segment.id not in self.prioritized_ids:
                self.prioritized_ids.add(segment.id)
                pending_segments += self._predecessors[segment]
        return covered_segments

    def _find_inputs(self, segments: Iterable[Segment]) -> tuple[dict[str, None], list[Segment]]:
        """Return the globals that `segments` read, and the segments that change what they read."""
        expressions = [expression for segment in segments for _, expression in segment.statements]
        names: dict[str, None] = {}
        inputs: list[Segment] = []
        for source in self._dependencies.find_sources(expressions, follows_globals=False):
            match source:
                case VariableRead(name) | VariableReference(name) if name in self._global_names:
                    names[name] = None
                case VisitCountRead(path) | Literal(DivertTarget(path=path)):
                    inputs += filter(None, [self._graph.resolve_path(path)])
        return names, inputs + [segment for name in names for segment in self._writers[name]]
