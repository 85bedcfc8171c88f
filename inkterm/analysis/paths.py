"""Paths through a story: a seed and steps, as a sequence, as text, and as a tree with shared prefixes."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from inkterm.analysis.hosting import HostSimulator, Step, get_available_steps
from inkterm.errors import InkError
from inkterm.game import Game
from inkterm.story import Story
from inkterm.story.host import Host

_CHOICE_NUMBERS_PATTERN = re.compile(r"0|[1-9][0-9]{0,8}([.,][1-9][0-9]{0,8})*")
_KNOT_PATTERN = re.compile(r"(?![\d.,]*$)[^\s.,:-]+(\.[^\s.,:-]+)?")


class ChoicePath(NamedTuple):
    """Determines a game state. Paths are sortable, since the steps after one prefix all have one type."""

    seed: int
    steps: tuple[Step, ...]

    def create_game(self, story: Story, host: Host) -> Game:
        """Play this path. Raise `InkError` if one of its steps is not available."""
        simulator = HostSimulator(host, self.seed)
        game = simulator.start_game(story)
        for step in self.steps:
            if isinstance(step, int) and step not in get_available_steps(game.turn, host):
                choice_count = len(game.turn.choices)
                cause = "it is unclickable" if step < choice_count else f"the story has {choice_count}"
                raise InkError(
                    f"--path selects choice {step + 1} at turn {game.last_turn}, where {cause}."
                    " Use the story version and the --seed that produced the path."
                )
            simulator.play_step(game, step)
        return game

    def format_steps(self) -> str:
        """Return the argument of `--path`: choice numbers from 1, as in `2.1`, or `2.1/smith:3/baker`."""
        fragments = []
        for previous_step, step in zip((None, *self.steps), self.steps, strict=False):
            separator = "/" if isinstance(step, str) else ":" if isinstance(previous_step, str) else "."
            fragments += [separator, step if isinstance(step, str) else str(step + 1)]
        return "".join(fragments[1:]) or "0"


def parse_steps(text: str) -> tuple[Step, ...]:
    """Invert `ChoicePath.format_steps`. Raise `ValueError` if `text` is malformed."""
    steps: list[Step] = []
    for position, group in enumerate(text.split("/")):
        knot, separator, numbers = group.partition(":")
        if _KNOT_PATTERN.fullmatch(knot):
            steps.append(knot)
            numbers = numbers if separator else "0"
        else:
            numbers = "" if position else group
        if not _CHOICE_NUMBERS_PATTERN.fullmatch(numbers):
            raise ValueError(
                f"expected choice numbers separated by dots, such as 2.1.3 or knot:2.1, got {text!r}"
            )
        steps += [int(number) - 1 for number in re.split("[.,]", numbers) if number != "0"]
    return tuple(steps)


@dataclass(slots=True, eq=False)
class PathNode:
    """The last step of a path. The `step` of a root is the seed."""

    parent: PathNode | None
    step: Step
    depth: int

    def __reduce__(self) -> tuple[object, ...]:
        """The default keeps a dict for each node until pickling ends, several times the size of the node."""
        return PathNode, (self.parent, self.step, self.depth)

    def to_choice_path(self) -> ChoicePath:
        return convert_to_choice_paths([self])[0]


def convert_to_choice_paths(nodes: Sequence[PathNode]) -> list[ChoicePath]:
    """Return the path of each of `nodes`. A prefix that is one of `nodes` is traversed only once."""
    paths: dict[PathNode, ChoicePath] = {}
    for node in sorted(nodes, key=lambda node: node.depth):
        ancestor, reversed_steps = node, []
        while ancestor.parent and ancestor not in paths:
            reversed_steps.append(ancestor.step)
            ancestor = ancestor.parent
        seed, prefix = paths.get(ancestor) or (int(ancestor.step), ())
        paths[node] = ChoicePath(seed, (*prefix, *reversed(reversed_steps)))
    return [paths[node] for node in nodes]


def collect_ancestors(nodes: Iterable[PathNode]) -> list[PathNode]:
    """Return `nodes` and their ancestors, parents first. Pickling them in this order does not recurse."""
    ancestors: dict[PathNode, None] = {}
    for node in nodes:
        ancestor: PathNode | None = node
        while ancestor and ancestor not in ancestors:
            ancestors[ancestor] = None
            ancestor = ancestor.parent
    return sorted(ancestors, key=lambda node: node.depth)
