"""Plays the part of the game around a story: enters its knots, assigns variables and answers externals."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from random import Random

from inkterm.analysis.entry_knots import find_entry_knots
from inkterm.game import Game
from inkterm.reading.tags import is_choice_disabled
from inkterm.runtime.turn import Externals, Turn
from inkterm.story import Story
from inkterm.story.host import Domain, Host, get_host_path, read_host_file
from inkterm.values.types import Value

type Step = int | str
"""The index of a choice or, once the flow has stopped, the path of a knot that the host enters."""


def load_host(story: Story, *, newer_story: Story | None = None) -> Host:
    """Return the host that the file beside `story` declares, with inferred knots if it lists none.

    If `story` is an earlier version of `newer_story`, the file can be the one beside `newer_story`, and
    names that `story` lacks are ignored.
    """
    paths = (get_host_path(version) for version in (story, newer_story) if version)
    path = next((path for path in paths if path and path.exists()), None)
    host = read_host_file(path, story, ignores_unknown_names=newer_story is not None) if path else Host()
    knots = host.knots or dict.fromkeys(find_entry_knots(story), ())
    return replace(host, knots=knots, dialect=story.dialect)


def get_available_steps(turn: Turn, host: Host) -> Sequence[Step]:
    """Return the steps that can follow `turn`. There are none after an error."""
    if turn.choices:
        return [
            index
            for index, choice in enumerate(turn.choices)
            if not (choice.tags and is_choice_disabled(choice, host.dialect))
        ]
    return () if turn.metadata.error else [*host.knots]


class HostSimulator:
    """Draws the values of `host` at random. They depend only on `seed` and the number of the turn."""

    def __init__(self, host: Host, seed: int) -> None:
        self.host, self.seed = host, seed
        self.externals: Externals = {
            name: partial(self._draw_value, domain) for name, domain in host.externals.items()
        }
        self.begin_turn(0)

    def begin_turn(self, turn_number: int) -> None:
        """Restart the random sequence for the turn `turn_number`, so that replaying it repeats its values."""
        self._turn_number = turn_number
        self._rng: Random | None = None

    def draw_variables(self) -> dict[str, Value]:
        return {name: self._draw_value(domain) for name, domain in self.host.variables.items()}

    def draw_arguments(self, knot: str) -> tuple[Value, ...]:
        return tuple(map(self._draw_value, self.host.knots.get(knot, ())))

    def start_game(self, story: Story) -> Game:
        self.begin_turn(0)
        return Game(story, self.seed, self.externals, variables=self.draw_variables())

    def restart_game(self, game: Game) -> Turn:
        """Restart `game` after its marked turn, with the variables that a new game gets."""
        self.begin_turn(game.marked_turn + 1)
        return game.restart(variables=self.draw_variables())

    def play_step(self, game: Game, step: Step) -> Turn:
        """Play `step` from the marked turn of `game`, whose externals must be `self.externals`."""
        self.begin_turn(game.marked_turn + 1)
        if isinstance(step, int):
            return game.choose(step)
        if variables := self.draw_variables():
            game.cut_off_at_marker()
            for name, value in variables.items():
                game.variables[name] = value
        return game.jump(step, *self.draw_arguments(step))

    def _draw_value(self, domain: Domain, *_: Value) -> Value:
        if len(domain) == 1:
            return domain[0]
        # Seeding costs as much as a short turn, and most turns draw nothing.
        self._rng = self._rng or Random(f"{self.seed} {self._turn_number}")
        return self._rng.choice(domain)
