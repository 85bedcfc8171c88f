"""The moves of a search: random walks, and walks that follow the steps of another game."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from random import Random

from inkterm.analysis.search.player import Menu, Player, StepKey

_AVOID_ENDINGS_PROBABILITY = 0.8
_SAMPLE_COUNT = 4
_GUIDE_LOOKAHEAD = 12


class Walker:
    def __init__(self, player: Player, rng: Random, on_turn: Callable[[StepKey | None], None]) -> None:
        """`on_turn` is called after each turn with the key of its step, or with None after turn 0."""
        self._player, self._rng, self._on_turn = player, rng, on_turn
        self._step_counts = Counter[StepKey]()
        self._terminal_keys: set[StepKey] = set()

    def start_game(self, seed: int) -> None:
        self._player.start_game(seed)
        self._on_turn(None)

    def play_step(self, index: int) -> None:
        player = self._player
        key = player.menu.keys[index]
        self._step_counts[key] += 1
        player.play_step(player.menu.steps[index])
        if player.menu.keys:
            self._terminal_keys.discard(key)
        else:
            self._terminal_keys.add(key)
        self._on_turn(key)

    def walk_randomly(self, length: int) -> None:
        """Play up to `length` steps that are uniform, the least played, or favourites of this walk."""
        rng, player = self._rng, self._player
        random, terminal_keys = rng.random, self._terminal_keys
        avoids_endings = random() < _AVOID_ENDINGS_PROBABILITY
        costs = rng.choice((None, self._step_counts, defaultdict[StepKey, float](random)))
        for _ in range(length):
            menu = player.menu
            # Many steps with one key would crowd out the others.
            keys = menu.keys if costs is None else menu.distinct_keys
            if not keys:
                return
            index = int(random() * len(keys))
            for _ in range(_SAMPLE_COUNT - 1 if len(keys) > 1 else 0):
                other_index = int(random() * len(keys))
                if avoids_endings and (keys[index] in terminal_keys or keys[other_index] in terminal_keys):
                    index = other_index if keys[index] in terminal_keys else index
                elif costs is None:
                    break
                elif costs[keys[other_index]] < costs[keys[index]]:
                    index = other_index
            if len(keys) < len(menu.keys):
                index = rng.choice(menu.indices_by_key[keys[index]])
            self.play_step(index)

    def follow_guide(self, guide: Sequence[StepKey]) -> bool:
        """Play the steps of `guide`, skipping those that are not offered, or else filling in at random.

        Return whether its last step was played.
        """
        cursor, random = 0, self._rng.random
        for _ in range(len(guide) + _GUIDE_LOOKAHEAD):
            menu = self._player.menu
            if cursor >= len(guide) or not menu.keys:
                break
            indices: Sequence[int] = range(len(menu.keys))
            if (position := find_guide_position(guide, cursor, menu)) is not None:
                indices, cursor = menu.indices_by_key[guide[position]], position + 1
            self.play_step(indices[int(random() * len(indices))])
        return cursor == len(guide)

    def repeat_last_steps(self, length: int, count: int = 1) -> None:
        """Follow the last `length` steps of the game `count` more times, or until they are not offered."""
        guide = self._player.get_step_keys(length)
        for _ in range(count if guide else 0):
            if not self.follow_guide(guide):
                return


def find_guide_position(guide: Sequence[StepKey], start: int, menu: Menu) -> int | None:
    """Return the first position at or shortly after `start` in `guide` whose step `menu` offers."""
    for position in range(start, min(start + _GUIDE_LOOKAHEAD, len(guide))):
        if guide[position] in menu.indices_by_key:
            return position
    return None
