"""Plays on from a save: seeded random walks within a work budget, in the role of the player and the host."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from inkterm.analysis.hosting import HostSimulator, Step, get_available_steps
from inkterm.game import Game
from inkterm.runtime.turn import Jump, Turn
from inkterm.saves.snapshot import Snapshot
from inkterm.story.host import Host

TURN_WORK = 16
"""The work charged for a turn, beyond one unit for each step that it offers."""
_MAX_WORK_PER_SAVE = 8000
"""Up to this much work, every step on offer is played even if the budget is spent."""
_MIN_WALK_TURNS = 12
_LEAST_SELECTED_PROBABILITY = 0.7
"""The other samples are uniform, which reaches states that require repeating one choice."""


class ContinuationHost(HostSimulator):
    """Draws the same values after a save in every game of it, whatever the number of its last turn."""

    turn_offset = 0
    """The number of the saved turn, less that of the turn at which the migrated game resumes."""

    def prepare_migration(self, snapshot: Snapshot) -> None:
        self.seed, self.turn_offset = snapshot.seed, 0
        self.begin_turn(snapshot.last_turn)

    def begin_turn(self, turn_number: int) -> None:
        super().begin_turn(turn_number + self.turn_offset)


class HostedGame(NamedTuple):
    game: Game
    simulator: HostSimulator
    """The source of the externals of `game`."""

    def play_step(self, runner: str, step: Step) -> Turn:
        game, simulator = self
        if isinstance(step, str) or runner == game.turn.runner:
            return simulator.play_step(game, step)
        simulator.begin_turn(game.last_turn + 1)
        return game.choose(step, runner)


class StepSampler:
    """Selects steps at random, with a bias towards those that it has selected least often."""

    def __init__(self, seed: str, host: Host, work_budget: int) -> None:
        self._rng, self._host, self._work_budget = Random(seed), host, work_budget
        self._selection_counts: dict[str, int] = {}
        """Keyed by choice point path or knot path."""

    def iter_steps(self, game: Game) -> Iterator[tuple[str, Step]]:
        """Yield runner names and steps for the caller to play in `game`.

        Each step on offer starts at least one walk, after which `game` is truncated to its initial turn.
        A walk ends early if the caller does not play the yielded step.
        """
        start_turn_number, host, work = game.last_turn, self._host, 0
        first_steps = [
            (runner, step)
            for runner, turn in game.runners.items()
            for step in get_available_steps(turn, host)
            if isinstance(step, int) or turn is game.turn
        ]
        if not first_steps:
            return
        self._rng.shuffle(first_steps)
        max_depth = max(self._work_budget // (TURN_WORK * len(first_steps)), _MIN_WALK_TURNS)
        walk_count = 0
        while work < (_MAX_WORK_PER_SAVE if walk_count < len(first_steps) else self._work_budget):
            runner, step = first_steps[walk_count % len(first_steps)]
            for turn_number in range(start_turn_number + 1, start_turn_number + max_depth + 1):
                yield runner, step
                turn = game.turn
                steps = get_available_steps(turn, host) if turn.number == turn_number else ()
                work += TURN_WORK + len(steps)
                if not steps or work >= self._work_budget:
                    break
                step = self._sample_step(turn, steps)
            game.cut_off_after(start_turn_number)
            walk_count += 1

    def _sample_step(self, turn: Turn, steps: Sequence[Step]) -> Step:
        if len(steps) == 1:
            return steps[0]
        choices, counts, random = turn.choices, self._selection_counts, self._rng.random
        keys = [step if isinstance(step, str) else choices[step].choice_point_path for step in steps]
        index = int(random() * len(steps))
        if keys[index] in counts and random() < _LEAST_SELECTED_PROBABILITY:
            # Rotating by a random offset breaks ties without favouring low indices.
            rotated_counts = [counts.get(key, 0) for key in keys[index:] + keys[:index]]
            index = (index + rotated_counts.index(min(rotated_counts))) % len(steps)
        counts[keys[index]] = counts.get(keys[index], 0) + 1
        return steps[index]


def get_step_texts(turns: Sequence[Turn]) -> tuple[str, ...]:
    """Return the text of each choice that `turns` took, and a divert for each knot that the host entered."""
    texts = []
    for turn in turns:
        if turn.choice:
            texts.append(turn.choice.text)
        elif isinstance(turn.action, Jump):
            texts.append(f"-> {turn.action.path}")
    return tuple(texts)
