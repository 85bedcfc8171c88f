"""A search for a path that runs one of a few segments."""

from collections.abc import Callable, Collection
from random import Random

from inkterm.analysis.control_flow.graph import FlowGraph
from inkterm.analysis.paths import ChoicePath, PathNode
from inkterm.analysis.search.archive import StateArchive
from inkterm.analysis.search.context import SearchContext
from inkterm.analysis.search.corpus import Corpus, Goal, GoalKind
from inkterm.analysis.search.engine import SearchEngine
from inkterm.analysis.search.focus import Focus
from inkterm.analysis.search.player import Player
from inkterm.analysis.search.priorities import Priorities
from inkterm.analysis.search.pruning import prune_output
from inkterm.analysis.search.recombination import Recombiner
from inkterm.analysis.search.shortening import shorten_path
from inkterm.analysis.search.tracer import HitLimits

_MIN_SLICE_WORK, _MAX_SLICE_WORK, _TURNS_PER_SLICE = 50_000, 250_000, 200
_MUTATION_INTERVAL = 5
"""One in this many slices mutates paths, as does each after a smaller distance. The others recombine."""
_SHORTENING_WORK = 200_000
_MIN_SWEEP_WORK, _MIN_SWEEP_TURN_COUNT, _MAX_SWEEP_WORK = 250_000, 10_000, 8_000_000
_PRUNED_HIT_LIMITS = HitLimits(known_loop=1000, any_loop=20_000)


class TargetSearch:
    def __init__(
        self, context: SearchContext, target_ids: Collection[int], stream: int = 0, *, is_exact: bool = False
    ) -> None:
        """Unless it `is_exact`, it skips the code that only prints, and takes a long turn to be endless."""
        story, host, reachability = context.story, context.host, context.reachability
        targets = [story.get_cached(FlowGraph).segments[id] for id in target_ids]
        if is_exact:
            self.player = Player(story, host)
        else:
            pruned_story = prune_output(story, [segment.container for segment in targets])
            self.player = Player(story, host, pruned_story, _PRUNED_HIT_LIMITS)
            self.player.verifies_aborted_turns = False
        self.corpus = corpus = Corpus()
        self._target_ids, self._focus = frozenset(target_ids), Focus(story, reachability, corpus, targets)
        self._priorities = Priorities(
            story, host, self._focus.prioritized_ids.__contains__, is_exhaustive=False
        )
        rng = Random(f"archive {context.seed} {stream}")
        self._archive = StateArchive(self.player, rng, self._focus.weights)
        fixed_seed = None if reachability.uses_randomness else context.seed
        self._recombiner = Recombiner(self.player, self._archive, rng, fixed_seed)
        self._engine = SearchEngine(self.player, reachability, corpus, self._priorities, context.seed, stream)
        self._engine.on_turn = self._record_turn
        self._slice_count = 0
        self._has_new_coverage = self._has_approached = True
        self._is_found = False

    def find_path(self, should_stop: Callable[[Player], object]) -> ChoicePath | None:
        """Search until there is a short path to a target, or until `should_stop`. It can be resumed."""
        player = self.player
        while not self._is_found:
            if should_stop(player):
                return None
            self._run_slice()
        path = player.node.to_choice_path()
        # Shortening starts with a replay, which can take its whole budget.
        if len(path.steps) * self._get_turn_work() * 2 > _SHORTENING_WORK:
            return path
        return shorten_path(player, path, self.is_at_target, _SHORTENING_WORK)

    def search_all(self, should_stop: Callable[[Player], object]) -> None:
        """Add to `corpus` until `should_stop`, whichever targets it reaches. It cannot be resumed."""
        self._target_ids = frozenset()
        while not should_stop(self.player):
            self._run_slice()
            # Among many targets, some distance always shrinks. The caller follows those.
            self._has_approached = False
        self._engine.close()

    def is_at_target(self, player: Player) -> bool:
        return not self._target_ids.isdisjoint(player.hits)

    def _get_turn_work(self) -> float:
        return self.player.work / (self.player.turn_count or 1)

    def _run_slice(self) -> None:
        if self._has_new_coverage:
            self._focus.update_goals()
        mutates = self._has_approached or self._slice_count % _MUTATION_INTERVAL == 0
        self._slice_count += 1
        self._has_new_coverage = self._has_approached = False
        work_budget = min(max(_MIN_SLICE_WORK, self._get_turn_work() * _TURNS_PER_SLICE), _MAX_SLICE_WORK)
        if mutates:
            self._engine.run_search(work_budget)
        else:
            self._engine.run_strategy(self._recombiner.play_games, work_budget)

    def _record_turn(self, improved_goals: list[Goal]) -> bool:
        self._archive.record_turn()
        for goal in improved_goals:
            if goal[0] is GoalKind.SEGMENT:
                self._has_new_coverage = True
                self._is_found |= goal[1] in self._target_ids
            elif goal[0] is GoalKind.OUTCOME and self.corpus.scores[goal]:
                self._has_approached |= self._priorities.has_priority(goal)
        return self._is_found


def find_paths_to_uncovered(
    context: SearchContext, corpus: Corpus, stream: int, effort: float
) -> list[tuple[int, PathNode]]:
    """Return the id and an inexact path of some segments that `corpus` lacks, longest first."""
    ids = sorted(segment.id for segment in context.reachability.segments if corpus.is_uncovered(segment.id))
    search = TargetSearch(context, ids, stream)
    search.search_all(
        lambda player: (
            player.work > _MAX_SWEEP_WORK * effort
            or (player.work > _MIN_SWEEP_WORK * effort and player.turn_count > _MIN_SWEEP_TURN_COUNT * effort)
        )
    )
    pairs = [(id, node) for id in ids if (node := search.corpus.paths.get((GoalKind.SEGMENT, id)))]
    return sorted(pairs, key=lambda pair: -pair[1].depth)
