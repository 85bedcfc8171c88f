"""The search loop: tries each new step, descends branch distances, and mutates the paths of the corpus."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from math import inf
from random import Random

from inkterm.analysis.control_flow.reachability import Reachability
from inkterm.analysis.paths import ChoicePath, PathNode
from inkterm.analysis.search.corpus import Corpus, Goal, GoalKind, Scheduler
from inkterm.analysis.search.feedback import FeedbackRecorder
from inkterm.analysis.search.player import Player, PlayerState, StepKey
from inkterm.analysis.search.priorities import Priorities
from inkterm.analysis.search.replay import ReplayCache
from inkterm.analysis.search.walker import Walker
from inkterm.game.timeline import SEED_RANGE
from inkterm.runtime.state_keys import PREVIOUS_RANDOM_KEY

_NEW_GAME_PROBABILITY = 0.15
_RESEED_PROBABILITY, _RESEED_PROBABILITY_FOR_RANDOM_GOAL = 0.15, 0.7
_SPLICE_PROBABILITY = 0.55
"""The share of the other mutations that change the middle of a path."""
_ENUMERATION_PROBABILITY, _ENUMERATION_WORK_SHARE = 0.5, 0.25
_REPETITION_PROBABILITY, _REROLL_FACTOR, _MAX_REPETITION_COUNT_LOG2 = 0.1, 4, 12
_MAX_WALK_LENGTH_LOG2 = 8
_LONG_GAME_WALK_LENGTH, _MAX_LONG_GAME_LENGTH = 32, 4000
_MAX_LONG_GAME_RETRIES, _RETRIES_PER_STATE = 16, 4
_MUTATION_WORK_PER_REPLAY = 5
_MIN_MUTATION_WORK = 1500
_FORK_COUNT = 4
_DESCENT_WALK_COUNT, _DESCENT_WALK_LENGTH = 8, 8
_EXTENSION_WALK_COUNT, _EXTENSION_WALK_LENGTH = 2, 24
_MAX_STORED_STATES = 300
_MAX_RESUMED_DESCENTS = 2
"""Another engine must replay the path of each descent that this one leaves unfinished."""

type _Expansion = tuple[Goal, PathNode, PlayerState | None]
"""A goal, the path that improved it, and the state there if it is stored."""


class _SearchStopped(Exception):
    pass


class SearchEngine:
    """Adds to `corpus`. What it finds depends only on its arguments, and not on the history of `player`."""

    def __init__(
        self,
        player: Player,
        reachability: Reachability,
        corpus: Corpus,
        priorities: Priorities,
        seed: int,
        stream: int = 0,
    ) -> None:
        """`seed` is that of the first game. With `stream`, it determines the random decisions."""
        self._player, self._corpus, self._rng = player, corpus, Random(f"{seed} {stream}")
        self._seed, self._replay_cache = seed, ReplayCache(player)
        self._recorder = FeedbackRecorder(player, reachability, corpus)
        self._scheduler = Scheduler(corpus, self._rng, priorities.has_priority)
        self.on_turn: Callable[[list[Goal]], object] | None = None
        """Called with the improved goals after each recorded turn. A true result stops the search."""
        self._priorities, self._is_random = priorities, reachability.uses_randomness
        self._offers, self._descents = deque[_Expansion](), deque[_Expansion]()
        for goal in corpus.unexpanded_goals:
            self._get_queue(goal).append((goal, corpus.paths[goal], None))
        self._walker = Walker(player, self._rng, self._record_turn)
        self._descent_work = self._mutation_work = 0.0
        self._work_limit = inf

    def run_search(self, work_budget: float, *, tries_all_steps: bool = False) -> None:
        """Search until `work_budget` is spent. `tries_all_steps` first plays each new step, for free."""
        player = self._player
        try:
            self._work_limit = inf
            if not self._corpus.scores:
                self._walker.start_game(self._seed)
            while tries_all_steps and self._offers:
                self._expand_offer(*self._offers.popleft())
            limit = player.work + work_budget
            enumerates_states = self._rng.random() < _ENUMERATION_PROBABILITY
            while player.work < limit:
                start_work = player.work
                self._work_limit = inf
                if self._offers:
                    self._expand_offer(*self._offers.popleft())
                elif self._descents and self._descent_work <= self._mutation_work + work_budget / 2:
                    self._descend_distance(*self._descents.pop())
                    self._descent_work += player.work - start_work
                elif enumerates_states:
                    enumerates_states = False
                    self._enumerate_states(work_budget * _ENUMERATION_WORK_SHARE)
                else:
                    self._work_limit = limit
                    self._mutate_path()
                    self._mutation_work += player.work - start_work
        except _SearchStopped:
            pass
        paths = self._corpus.paths
        descents = [goal for goal, node, _ in self._descents if paths[goal] is node]
        outcomes = [goal for goal in descents if goal[0] is GoalKind.OUTCOME]
        offers = [goal for goal, _, _ in self._offers]
        self._corpus.unexpanded_goals = offers + outcomes[-_MAX_RESUMED_DESCENTS:]

    def play_long_game(self, work_budget: float) -> None:
        """Play one random game, and backtrack from its endings, for states that short paths never have."""
        player, retry_count, max_depth = self._player, 0, 0
        self._work_limit = player.work + work_budget
        with suppress(_SearchStopped):
            self._start_new_game()
            states = deque([player.save_state()], _MAX_LONG_GAME_RETRIES // _RETRIES_PER_STATE)
            while retry_count < _MAX_LONG_GAME_RETRIES:
                self._player.restore_state(states[-1])
                self._walker.walk_randomly(_LONG_GAME_WALK_LENGTH)
                if player.menu.keys and player.node.depth < _MAX_LONG_GAME_LENGTH:
                    states.append(player.save_state())
                    if player.node.depth > max_depth:
                        max_depth, retry_count = player.node.depth, 0
                    continue
                retry_count += 1
                # The latest state may already lead only to the ending.
                if retry_count % _RETRIES_PER_STATE == 0 and len(states) > 1:
                    states.pop()

    def run_strategy(self, play_games: Callable[[Walker], object], work_budget: float) -> None:
        """Call `play_games` repeatedly, and record its turns, until `work_budget` is spent."""
        limit, self._work_limit = self._player.work + work_budget, inf
        with suppress(_SearchStopped):
            while self._player.work < limit:
                play_games(self._walker)

    def record_path(self, path: ChoicePath) -> None:
        """Play `path` as far as its steps are offered."""
        self._walker.start_game(path.seed)
        for step in path.steps:
            if step not in (steps := self._player.menu.steps):
                return
            self._walker.play_step(steps.index(step))

    def close(self) -> None:
        """Break the reference cycles, so that the stored states are freed at once."""
        del self._walker, self.on_turn

    def _expand_offer(self, _: Goal, node: PathNode, state: PlayerState | None) -> None:
        state = state or self._replay_to_state(node)
        for index, key in enumerate(state.menu.keys):
            if not self._corpus.is_played(key):
                self._player.restore_state(state)
                self._walker.play_step(index)

    def _descend_distance(self, goal: Goal, node: PathNode, state: PlayerState | None) -> None:
        """Continue from the path `node`, which improved `goal`, until a move improves it again."""
        paths = self._corpus.paths
        if paths[goal] is not node:
            return
        state = state or self._replay_to_state(node)
        for move in self._iter_descent_moves(goal, state) if state.menu.keys else ():
            self._player.restore_state(state)
            move()
            if paths[goal] is not node:
                return

    def _iter_descent_moves(self, goal: Goal, state: PlayerState) -> Iterator[Callable[[], None]]:
        """Yield short moves first. Repeating the last steps makes progress again where a counter grows."""
        walker, step_indices = self._walker, state.menu.indices_by_key.values()
        if goal[0] is GoalKind.SEGMENT:
            if self._priorities.has_priority(goal):
                yield from (partial(walker.repeat_last_steps, length) for length in (1, 4, 16))
            yield from [partial(walker.walk_randomly, _EXTENSION_WALK_LENGTH)] * _EXTENSION_WALK_COUNT
            return
        yield partial(walker.repeat_last_steps, 1)
        yield from (partial(walker.play_step, indices[0]) for indices in step_indices)
        length = 1
        while length < state.node.depth:
            yield partial(walker.repeat_last_steps, length := length * 4)
        yield from (partial(walker.play_step, index) for indices in step_indices for index in indices[1:])
        yield from [partial(walker.walk_randomly, _DESCENT_WALK_LENGTH)] * _DESCENT_WALK_COUNT

    def _enumerate_states(self, work_budget: float) -> None:
        """Search breadth-first from a path of the corpus, which solves a puzzle that has few states."""
        player, goal = self._player, self._scheduler.select_goal()
        if goal is None:
            return
        states = deque([self._replay_to_state(self._corpus.paths[goal])])
        visited_states, limit = set[object](), player.work + work_budget
        while states:
            state = states.popleft()
            for index in range(len(state.menu.keys)):
                if player.work > limit:
                    return
                self._player.restore_state(state)
                self._walker.play_step(index)
                fingerprint = player.menu.keys, *player.simulation.values.values()
                if fingerprint not in visited_states and len(states) < _MAX_STORED_STATES:
                    visited_states.add(fingerprint)
                    states.append(player.save_state())

    def _mutate_path(self) -> None:
        """Replay a path of the corpus. Then repeatedly extend it, change its middle, or change its seed."""
        rng, player = self._rng, self._player
        goal = None if rng.random() < _NEW_GAME_PROBABILITY else self._scheduler.select_goal()
        if goal is None:
            self._start_new_game()
            self._walker.walk_randomly(2**_MAX_WALK_LENGTH_LOG2)
            return
        start_work, node = player.work, self._corpus.paths[goal]
        length = node.depth
        # Half of the forks are near the end, where a change is least likely to derail the rest.
        fork_depths = {length - int((length + 1) ** rng.random() ** 2) for _ in range(_FORK_COUNT // 2)}
        fork_depths |= {int(length * rng.random()) for _ in range(_FORK_COUNT // 2)}
        *forks, last_state = self._replay_cache.replay_to_states(node, fork_depths)
        guide = player.get_step_keys()
        has_rolled = (
            goal[0] is GoalKind.OUTCOME and PREVIOUS_RANDOM_KEY in player.simulation.turn.changed_keys
        )
        is_random_goal = self._is_random and (has_rolled or self._priorities.depends_on_seed(goal))
        reseed_probability = _RESEED_PROBABILITY_FOR_RANDOM_GOAL if is_random_goal else _RESEED_PROBABILITY
        replay_work = player.work - start_work
        limit = player.work + max(replay_work * _MUTATION_WORK_PER_REPLAY, _MIN_MUTATION_WORK)
        # A path whose replay exhausts the budget is still continued.
        self._work_limit = max(self._work_limit, player.work + replay_work)
        while player.work < limit:
            walk_length, repetition_probability = rng.randrange(4), _REPETITION_PROBABILITY
            if self._is_random and rng.random() < reseed_probability:
                self._walker.start_game(rng.randrange(SEED_RANGE))
                self._walker.follow_guide(guide)
                # Only with a new seed does a repeated roll give new numbers.
                repetition_probability *= _REROLL_FACTOR if has_rolled else 1
            elif forks and (rng.random() < _SPLICE_PROBABILITY or not last_state.menu.keys):
                self._player.restore_state(fork := rng.choice(forks))
                self._walker.walk_randomly(self._sample_length(4))
                self._walker.follow_guide(guide[fork.node.depth + rng.randrange(2) :])
            else:
                self._player.restore_state(last_state)
                walk_length = self._sample_length(_MAX_WALK_LENGTH_LOG2)
            if rng.random() < repetition_probability:
                self._walker.repeat_last_steps(
                    self._sample_length(4), self._sample_length(_MAX_REPETITION_COUNT_LOG2)
                )
            self._walker.walk_randomly(walk_length)

    def _sample_length(self, max_log2: int) -> int:
        return int(2 ** (self._rng.random() ** 2 * max_log2))

    def _replay_to_state(self, node: PathNode) -> PlayerState:
        return self._replay_cache.replay_to_states(node)[-1]

    def _start_new_game(self) -> None:
        self._walker.start_game(self._rng.randrange(SEED_RANGE) if self._is_random else self._seed)

    def _record_turn(self, key: StepKey | None) -> None:
        self._replay_cache.record_turn()
        if goals := self._recorder.record_turn(key):
            self._scheduler.add_goals(goals)
            if self._player.menu.keys:
                self._queue_expansions(goals)
        if (self.on_turn and self.on_turn(goals)) or self._player.work > self._work_limit:
            raise _SearchStopped

    def _queue_expansions(self, goals: list[Goal]) -> None:
        """Queue the first new offer or else the first new segment, and each smaller distance that matters."""
        player, state, scores = self._player, None, self._corpus.scores
        is_exhaustive, has_priority = self._priorities.is_exhaustive, self._priorities.has_priority
        coverage_goals = [goal for goal in goals if goal[0] is GoalKind.OFFER] or [
            goal for goal in goals if goal[0] is GoalKind.SEGMENT and (is_exhaustive or has_priority(goal))
        ]
        outcomes = [goal for goal in goals if goal[0] is GoalKind.OUTCOME and scores[goal]]
        for goal in (*coverage_goals[:1], *filter(has_priority, outcomes)):
            queue = self._get_queue(goal)
            if len(queue) >= _MAX_STORED_STATES and queue is self._descents:
                queue.popleft()
            if len(queue) < _MAX_STORED_STATES:
                state = state or player.save_state()
            queue.append((goal, player.node, state))

    def _get_queue(self, goal: Goal) -> deque[_Expansion]:
        return self._offers if goal[0] is GoalKind.OFFER else self._descents
