"""Play without a history, for searches: only the latest turn exists, and a checkpoint restores any state."""

from collections.abc import Mapping
from typing import NamedTuple

from inkterm.game.timeline import Timeline
from inkterm.runtime.turn import MAIN_RUNNER, Externals, Jump, Start, Turn
from inkterm.story import Story
from inkterm.values.types import Value


class Checkpoint(NamedTuple):
    turn: Turn
    values: dict[str, Value]
    visit_counts: dict[str, int]


class Simulation:
    """Plays the same turns as a `Game`. Their `changed_keys` include assignments of an unchanged value."""

    turn: Turn

    def __init__(self, story: Story, seed: int, externals: Externals, variables: Mapping[str, Value]) -> None:
        """Assign `variables`, and play turn 0."""
        self._timeline = timeline = Timeline(story, seed, externals)
        self.values, self.visit_counts = timeline.values, timeline.visit_counts
        timeline.assign_values(variables)
        self._replace_turn(timeline.play_start(MAIN_RUNNER, Start()))

    def play_choice(self, index: int) -> None:
        self._replace_turn(self._timeline.play_choice(self.turn, index))

    def play_jump(self, variables: Mapping[str, Value], jump: Jump) -> None:
        """Assign `variables`, and play `jump`."""
        self._timeline.assign_values(variables)
        self._replace_turn(self._timeline.play_jump(MAIN_RUNNER, jump))

    def create_checkpoint(self) -> Checkpoint:
        return Checkpoint(self.turn, self.values.copy(), self.visit_counts.copy())

    def restore_checkpoint(self, checkpoint: Checkpoint) -> None:
        self.values.clear()
        self.values.update(checkpoint.values)
        self.visit_counts.clear()
        self.visit_counts.update(checkpoint.visit_counts)
        self.turn = checkpoint.turn
        self._timeline.turns[:] = (self.turn,)

    def _replace_turn(self, turn: Turn) -> None:
        dirty_keys = self._timeline.state.dirty_keys
        turn.changed_keys = tuple(dirty_keys)
        dirty_keys.clear()
        self.turn = turn
        self._timeline.turns[:] = (turn,)
