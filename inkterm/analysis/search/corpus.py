"""The goals of a search, the best path found for each, and the selection of paths to continue from."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from enum import IntEnum, auto
from math import inf
from random import Random

from inkterm.analysis.control_flow.graph import Segment
from inkterm.analysis.paths import PathNode, collect_ancestors
from inkterm.analysis.search.ranges import ValueRange
from inkterm.analysis.search.tracer import OperandKey
from inkterm.analysis.search.witnesses import is_observable
from inkterm.errors import Diagnostic


class GoalKind(IntEnum):
    """Each docstring gives the subject of the goal, and its score if that is not 0."""

    SEGMENT = auto()
    """A segment id: run it."""
    OFFER = auto()
    """A step key: reach a turn that offers it."""
    STEP = auto()
    """A step key: play it."""
    OUTCOME = auto()
    """A predicate id and an outcome. The score is the branch distance."""
    VALUE = auto()
    """The name of a global, and a bucket of its values."""
    EXTREME = auto()
    """The name of a global, and a sign. The score is its value times the sign."""
    MENU_SIZE = auto()
    """A knot path. The score is the number of choices there, which is 0 at a dead end."""
    ENDING = auto()
    """An `Ending`. The score is the length of the path, as for the next two."""
    DIAGNOSTIC = auto()
    """The signature and location of an error or a warning, or an `EndlessLoop`."""
    DISABLED_MENU = auto()
    """The path of the first choice point of a turn whose choices are all unclickable."""


type Goal = tuple[GoalKind, Hashable]

_TOURNAMENT_SIZE = 3
_TURNS_PER_EFFORT = 100
_PRIORITY_POOL, _COVERAGE_POOL, _STATE_POOL = range(3)
_POOL_WEIGHTS = 5, 3, 2
_COVERAGE_KINDS = (GoalKind.SEGMENT, GoalKind.OFFER)
_STATE_KINDS = (GoalKind.VALUE, GoalKind.EXTREME, GoalKind.MENU_SIZE)


@dataclass
class Corpus:
    scores: dict[Goal, float] = field(default_factory=dict)
    """The lowest score of each goal that was reached."""
    paths: dict[Goal, PathNode] = field(default_factory=dict)
    """The path that has that score. A corpus that is sent to another process has only some."""
    unexpanded_goals: list[Goal] = field(default_factory=list)
    """The OFFER and OUTCOME goals whose next steps have not been tried since their score last changed."""
    diagnostics: dict[Goal, Diagnostic] = field(default_factory=dict)
    limit_errors: dict[str, Diagnostic] = field(default_factory=dict)
    """The errors of turns that exceeded a limit, by the path of the choice point that started them."""
    endless_segment_ids: set[int] = field(default_factory=set)
    """The segments that those turns were repeating."""
    variable_ranges: defaultdict[str, ValueRange] = field(default_factory=lambda: defaultdict(ValueRange))
    operand_ranges: defaultdict[OperandKey, ValueRange] = field(
        default_factory=lambda: defaultdict(ValueRange)
    )

    def __getstate__(self) -> tuple[object, ...]:
        return collect_ancestors(self.paths.values()), vars(self)

    def __setstate__(self, state: tuple[object, dict[str, object]]) -> None:
        vars(self).update(state[1])

    def get_subjects(self, kind: GoalKind) -> list[Hashable]:
        return [subject for goal_kind, subject in self.scores if goal_kind is kind]

    def is_uncovered(self, segment_id: int) -> bool:
        return (GoalKind.SEGMENT, segment_id) not in self.scores

    def covers_segments(self, segments: Iterable[Segment]) -> bool:
        return not any(self.is_uncovered(segment.id) and is_observable(segment) for segment in segments)

    def is_played(self, step_key: Hashable) -> bool:
        return (GoalKind.STEP, step_key) in self.scores

    def merge_corpus(self, other: Corpus) -> list[Goal]:
        """Take each path of `other` that is better, or as good and shorter. Return the improved goals."""
        improved_goals = []
        for goal, node in other.paths.items():
            score, best_score = other.scores[goal], self.scores.get(goal, inf)
            if score < best_score:
                improved_goals.append(goal)
            elif score > best_score or node.depth >= self.paths[goal].depth:
                continue
            self.scores[goal], self.paths[goal] = score, node
            if goal in other.diagnostics:
                self.diagnostics[goal] = other.diagnostics[goal]
        self.unexpanded_goals = [*dict.fromkeys(self.unexpanded_goals + other.unexpanded_goals)]
        self.limit_errors = other.limit_errors | self.limit_errors
        self.endless_segment_ids |= other.endless_segment_ids
        for name, value_range in other.variable_ranges.items():
            self.variable_ranges[name].merge_range(value_range)
        for key, value_range in other.operand_ranges.items():
            self.operand_ranges[key].merge_range(value_range)
        return improved_goals


class Scheduler:
    """Selects goals to continue from. It favours priority goals, and those that have had the least effort."""

    def __init__(self, corpus: Corpus, rng: Random, has_priority: Callable[[Goal], bool]) -> None:
        self._corpus, self._rng, self._has_priority = corpus, rng, has_priority
        self._efforts: dict[Goal, float] = {}
        self._pools: list[list[Goal]] = [[], [], []]
        self._latest_coverage_node: PathNode | None = None
        self.add_goals(corpus.paths)

    def add_goals(self, goals: Iterable[Goal]) -> None:
        """Add `goals`, which are new or improved."""
        for goal in goals:
            kind, node = goal[0], self._corpus.paths[goal]
            if goal in self._efforts:
                # A counter has a new extreme at every turn, which is no sign of progress.
                if kind is GoalKind.OUTCOME:
                    self._efforts[goal] = 0
                continue
            if self._corpus.scores[goal] if kind is GoalKind.OUTCOME else self._has_priority(goal):
                pool = _PRIORITY_POOL
            elif kind in _COVERAGE_KINDS and node is not self._latest_coverage_node:
                pool, self._latest_coverage_node = _COVERAGE_POOL, node
            elif kind in _STATE_KINDS:
                pool = _STATE_POOL
            else:
                continue
            self._efforts[goal] = 0
            self._pools[pool].append(goal)

    def select_goal(self) -> Goal | None:
        rng, pools = self._rng, self._pools
        while any(pools):
            weights = [weight * bool(pool) for weight, pool in zip(_POOL_WEIGHTS, pools, strict=True)]
            (pool,) = rng.choices(pools, weights)
            indices = [rng.randrange(len(pool)) for _ in range(_TOURNAMENT_SIZE)]
            goal = pool[index := min(indices, key=lambda index: self._efforts[pool[index]])]
            is_solved = goal[0] is GoalKind.OUTCOME and not self._corpus.scores[goal]
            if not is_solved and (pool is not pools[_PRIORITY_POOL] or self._has_priority(goal)):
                self._efforts[goal] += 1 + self._corpus.paths[goal].depth / _TURNS_PER_EFFORT
                return goal
            pool[index] = pool[-1]
            del pool[-1]
            if not is_solved:
                pools[_STATE_POOL if goal[0] is GoalKind.OUTCOME else _COVERAGE_POOL].append(goal)
        return None
