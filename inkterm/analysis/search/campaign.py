"""Runs a search in rounds of independent tasks. The result does not depend on the number of processes."""

from collections.abc import Callable
from math import ceil
from random import Random
from typing import NamedTuple

from inkterm.analysis.search.context import SearchContext
from inkterm.analysis.search.corpus import Corpus, Goal, GoalKind, Scheduler
from inkterm.analysis.search.engine import SearchEngine
from inkterm.analysis.search.priorities import Priorities
from inkterm.analysis.search.targeted import find_paths_to_uncovered
from inkterm.analysis.worker_pool import TaskMapper

_WORK_WHEN_COMPLETE = 2_000_000
"""The budget once all that can run has run. The rest of it looks for errors in other states."""
_WORK_WHEN_INCOMPLETE = 5_000_000
"""The budget if only sequences and fallback choices lead to what is left."""
_WORK_WITH_OPEN_PREDICATE = 20_000_000
_MAX_WORK_AFTER_APPROACH, _MAX_WORK_AFTER_COVERAGE = 35_000_000, 80_000_000
"""The limits to which a smaller branch distance, and a new segment, can extend the search."""
_WORK_FACTOR_AFTER_PROGRESS = 1.5
"""The search continues up to this multiple of the work at which it last made progress."""
_MIN_TASK_WORK, _MAX_TASK_WORK = 120_000, 1_000_000
_TASK_WORK_PER_GOAL, _TASK_WORK_PER_REPLAY = 20, 30
_GOALS_PER_TASK = 16
_LONG_GAME_INTERVAL = 4
"""One in this many tasks starts with a long game."""
_TARGETED_INTERVAL_WORK, _TARGETED_ROUND_SIZE, _MAX_FRUITLESS_TARGETED_ROUNDS = 2_000_000, 2, 3
"""Targeted rounds come on top of the budget, until that many in a row have covered nothing."""
_TARGETED_GROWTH = 1.6
_ROUND_GROWTH_DIVISOR, _MAX_ROUND_SIZE = 8, 32


class _Task(NamedTuple):
    stream: int
    work_budget: float
    corpus: Corpus
    is_targeted: bool = False
    """If true, `work_budget` is a factor for the budget of a search for the uncovered segments."""


class Campaign:
    """`corpus` is valid after an interrupt too."""

    def __init__(self, context: SearchContext, effort: float = 1) -> None:
        """`effort` multiplies the budgets."""
        self._context, self._effort = context, effort
        self.corpus = Corpus()
        self.work = 0.0
        self.work_limit = _WORK_WHEN_COMPLETE * effort
        self._priorities = Priorities(context.story, context.host, self.corpus.is_uncovered)
        self._scheduler = Scheduler(self.corpus, Random(context.seed), self._priorities.has_priority)
        self._task_count, self._turn_count, self._extended_work = 0, 0, 0.0
        self._targeted_round_count, self._fruitless_round_count, self._last_targeted_work = 0, 0, 0.0

    def run_rounds(self, map_tasks: TaskMapper[SearchContext], on_task: Callable[[], object]) -> None:
        while self.work < self.work_limit:
            for discoveries, work, turn_count in map_tasks(
                _run_task, self._create_targeted_tasks() or self._create_tasks()
            ):
                self.work += work
                self._turn_count += turn_count
                goals = self.corpus.merge_corpus(discoveries)
                self._scheduler.add_goals(goals)
                if any(kind is GoalKind.SEGMENT for kind, _ in goals):
                    self._extend_search(_MAX_WORK_AFTER_COVERAGE)
                    self._fruitless_round_count = 0
                elif any(map(self._priorities.has_priority, goals)):
                    self._extend_search(_MAX_WORK_AFTER_APPROACH)
                on_task()
            self.work_limit = max(self._get_base_work() * self._effort, self._extended_work)

    def _extend_search(self, max_work: float) -> None:
        extended_work = min(self.work * _WORK_FACTOR_AFTER_PROGRESS, max_work * self._effort)
        self._extended_work = max(self._extended_work, extended_work)

    def _get_base_work(self) -> float:
        """Return the budget that what is left to find deserves."""
        corpus, has_priority = self.corpus, self._priorities.has_priority
        if any(score and has_priority(goal) for goal, score in corpus.scores.items()):
            return _WORK_WITH_OPEN_PREDICATE
        is_complete = corpus.covers_segments(self._context.reachability.segments)
        return _WORK_WHEN_COMPLETE if is_complete else _WORK_WHEN_INCOMPLETE

    def _create_targeted_tasks(self) -> list[_Task]:
        """Return a round that searches from the start for what is uncovered, if one is due."""
        corpus, effort = self.corpus, min(self._effort, 1)
        if (
            self.work < self._last_targeted_work + _TARGETED_INTERVAL_WORK * effort
            or self._fruitless_round_count >= _MAX_FRUITLESS_TARGETED_ROUNDS
            or corpus.covers_segments(self._context.reachability.segments)
        ):
            return []
        # Each starts from the beginning, so what is still uncovered may need a longer one.
        effort *= _TARGETED_GROWTH**self._fruitless_round_count
        self._last_targeted_work = self.work
        self._targeted_round_count += 1
        self._fruitless_round_count += 1
        first_stream = self._targeted_round_count * _TARGETED_ROUND_SIZE
        return [
            _Task(first_stream + index, effort, self._copy_corpus([], []), is_targeted=True)
            for index in range(_TARGETED_ROUND_SIZE)
        ]

    def _copy_corpus(self, goals: list[Goal | None], unexpanded_goals: list[Goal]) -> Corpus:
        """Return the corpus of a task: all scores, and the paths of `goals` and `unexpanded_goals`."""
        corpus = self.corpus
        paths = {goal: corpus.paths[goal] for goal in (*unexpanded_goals, *goals) if goal}
        return Corpus(
            corpus.scores.copy(),
            paths,
            unexpanded_goals,
            endless_segment_ids=corpus.endless_segment_ids.copy(),
        )

    def _create_tasks(self) -> list[_Task]:
        """Return the next round. Rounds grow, since feedback matters most at the start."""
        corpus = self.corpus
        size = min(2 + self._task_count // _ROUND_GROWTH_DIVISOR // 2 * 2, _MAX_ROUND_SIZE)
        work_budget = self._get_task_work()
        size = min(size, 2 * ceil((self.work_limit - self.work) / work_budget / 2))
        unexpanded_goals, corpus.unexpanded_goals = self._find_unexpanded_goals(), []
        tasks = []
        for index in range(size):
            goals = [self._scheduler.select_goal() for _ in range(_GOALS_PER_TASK)]
            task_corpus = self._copy_corpus(goals, unexpanded_goals[index::size])
            tasks.append(_Task(self._task_count + index, work_budget, task_corpus))
        self._task_count += size
        return tasks

    def _get_task_work(self) -> float:
        """A task receives every score and replays the paths that it continues, so it must outweigh both."""
        paths = self.corpus.paths
        mean_depth = sum(node.depth for node in paths.values()) / (len(paths) or 1)
        replay_work = mean_depth * self.work / (self._turn_count or 1)
        task_work = min(max(_MIN_TASK_WORK, replay_work * _TASK_WORK_PER_REPLAY), _MAX_TASK_WORK)
        return max(task_work * min(self._effort, 1), _TASK_WORK_PER_GOAL * len(paths))

    def _find_unexpanded_goals(self) -> list[Goal]:
        """Return the unfinished descents, and one goal for each path that offers a step never played."""
        corpus = self.corpus
        offers = {
            node: goal
            for goal, node in corpus.paths.items()
            if goal[0] is GoalKind.OFFER and not corpus.is_played(goal[1])
        }
        return [
            *offers.values(),
            *(goal for goal in corpus.unexpanded_goals if goal[0] is not GoalKind.OFFER),
        ]


def _run_task(context: SearchContext, task: _Task) -> tuple[Corpus, float, int]:
    """Return what the task added to its corpus, its work and its number of turns."""
    corpus, player = task.corpus, context.player
    received_paths, player.work, player.turn_count = corpus.paths.copy(), 0, 0
    priorities = Priorities(context.story, context.host, corpus.is_uncovered)
    engine = SearchEngine(player, context.reachability, corpus, priorities, context.seed, task.stream)
    if task.is_targeted:
        for segment_id, node in find_paths_to_uncovered(context, corpus, task.stream, task.work_budget):
            if corpus.is_uncovered(segment_id):
                engine.record_path(node.to_choice_path())
        engine.run_search(0)
    else:
        if (task.stream + 1) % _LONG_GAME_INTERVAL == 0:
            engine.play_long_game(task.work_budget)
        engine.run_search(task.work_budget - player.work)
    engine.close()
    player.tracer.stop_measuring()
    player.endless_segment_ids = set()
    corpus.paths = {goal: node for goal, node in corpus.paths.items() if node is not received_paths.get(goal)}
    corpus.scores = {goal: corpus.scores[goal] for goal in corpus.paths}
    return corpus, player.work, player.turn_count
