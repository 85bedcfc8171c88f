"""A strategy that continues from the rare events of an archive, and causes its important events again."""

from dataclasses import dataclass
from math import inf
from random import Random

from inkterm.analysis.search.archive import Event, StateArchive
from inkterm.analysis.search.player import Player, PlayerState, list_step_keys
from inkterm.analysis.search.walker import Walker
from inkterm.game.timeline import SEED_RANGE

_NEW_GAME_PROBABILITY = 0.15
_GUIDE_PROBABILITY, _GUIDE_COUNT, _GUIDE_LENGTHS = 0.7, 6, range(2, 8)
_WALK_LENGTH = 32
_MIN_RESEED_SHARE, _MAX_RESEED_SHARE = 0.03, 0.85
_CONTINUING_BIAS = 4
"""A continued game is worth more than its reward, since it also makes progress."""
_RESEED_COUNT, _RESEED_WORK = 16, 5000
_DECAY = 0.995
"""The factor by which each move discounts the work and the reward of those before it."""


@dataclass(slots=True)
class _Arm:
    work: float = 1
    reward: float = 1


class Recombiner:
    """It divides its work between continuing games and replaying them with other seeds, by their rewards."""

    def __init__(self, player: Player, archive: StateArchive, rng: Random, fixed_seed: int | None) -> None:
        """`fixed_seed` is None if the seed can affect a game."""
        self._player, self._archive, self._rng, self._fixed_seed = player, archive, rng, fixed_seed
        self._continuing, self._reseeding = _Arm(), _Arm()

    def play_games(self, walker: Walker) -> None:
        start_work, start_reward = self._player.work, self._archive.reward
        if self._should_reseed():
            arm = self._reseeding
            self._replay_with_new_seeds(walker)
        else:
            arm = self._continuing
            self._continue_game(walker)
        arm.work += self._player.work - start_work
        arm.reward += self._archive.reward - start_reward
        for arm in self._continuing, self._reseeding:
            arm.work, arm.reward = arm.work * _DECAY + 1, arm.reward * _DECAY + 1

    def _should_reseed(self) -> bool:
        reseeding, continuing = self._reseeding, self._continuing
        odds = (
            reseeding.reward / reseeding.work / (continuing.reward / continuing.work * _CONTINUING_BIAS)
        ) ** 2
        share = min(max(odds / (1 + odds), _MIN_RESEED_SHARE), _MAX_RESEED_SHARE)
        return self._fixed_seed is None and reseeding.work < share * (reseeding.work + continuing.work)

    def _replay_with_new_seeds(self, walker: Walker) -> None:
        work_limit = self._player.work + _RESEED_WORK
        self._start_game(walker)
        for event in self._archive.select_important_events(_RESEED_COUNT):
            walker.follow_guide(list_step_keys(event.shortest_state.history, inf))
            # The shuffles of one seed are correlated, so a short path can rule out an element.
            if event.subject in self._archive.shuffle_ids or self._rng.random() < 1 / _RESEED_COUNT:
                walker.walk_randomly(_WALK_LENGTH)
            if self._player.work > work_limit:
                return
            self._start_game(walker)

    def _continue_game(self, walker: Walker) -> None:
        rng, archive, start_work = self._rng, self._archive, self._player.work
        if event := None if rng.random() < _NEW_GAME_PROBABILITY else archive.select_rare_event():
            self._player.restore_state(self._select_state(event))
        else:
            self._start_game(walker)
        goals = archive.select_important_events(_GUIDE_COUNT) if rng.random() < _GUIDE_PROBABILITY else []
        # The steps before an event are likely to cause it in another game too.
        for goal in goals:
            walker.walk_randomly(rng.randrange(3))
            walker.follow_guide(list_step_keys(self._select_state(goal).history, rng.choice(_GUIDE_LENGTHS)))
        if not goals:
            walker.walk_randomly(_WALK_LENGTH)
        if event:
            event.add_work(self._player.work - start_work)

    def _select_state(self, event: Event) -> PlayerState:
        return self._rng.choice((event.shortest_state, event.recent_state))

    def _start_game(self, walker: Walker) -> None:
        walker.start_game(self._rng.randrange(SEED_RANGE) if self._fixed_seed is None else self._fixed_seed)
