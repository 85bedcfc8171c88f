"""A turn as plain data: its action, its output, and the state from which play continues."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from inkterm.errors import Diagnostic
from inkterm.runtime.call_stack import ChoiceContext
from inkterm.values.types import Value

MAIN_RUNNER = "main"


type Route = tuple[str, str]
"""The path of a choice point, and that of the container from which selecting the choice counts visits."""


class Line(NamedTuple):
    text: str
    tags: tuple[str, ...] = ()


class Choice(NamedTuple):
    text: str
    tags: tuple[str, ...]
    route: Route

    @property
    def choice_point_path(self) -> str:
        return self.route[0]

    @property
    def origin_path(self) -> str:
        return self.route[1]


class Assignment(NamedTuple):
    name: str
    value: Value


@dataclass(frozen=True)
class Start:
    """The action of turn 0."""

    assignments: tuple[Assignment, ...] = ()
    """The globals that the host assigns before the turn runs."""


@dataclass(frozen=True)
class Restart:
    """Resets the story to its initial state. Earlier turns remain in the history."""

    assignments: tuple[Assignment, ...] = ()
    """The globals that the host assigns between the reset and the turn."""


@dataclass(frozen=True)
class Jump:
    """Diverts a new or existing runner to `path`."""

    path: str
    arguments: tuple[Value, ...] = ()


@dataclass(frozen=True)
class Switch:
    """Makes another runner current, and presents its choices again."""


@dataclass(frozen=True)
class Resume:
    """Positions a runner from a save that has no turn history, or from a migration that retained none."""


type Action = int | Start | Restart | Jump | Switch | Resume
"""An int is the index of the selected choice."""


class Call(NamedTuple):
    function: str
    arguments: tuple[Value, ...]


class TurnMetadata(NamedTuple):
    """The fields that are empty in most turns."""

    error: Diagnostic | None = None
    warnings: tuple[Diagnostic, ...] = ()
    external_results: tuple[tuple[str, Value], ...] = ()
    host_operations: tuple[Assignment | Call, ...] = ()
    fallback_count: int = 0
    """The number of fallback choices that were generated beside `Turn.choices`."""


EMPTY_METADATA = TurnMetadata()


@lru_cache
def get_plain_metadata(fallback_count: int) -> TurnMetadata:
    """Return the shared metadata that has only `fallback_count`."""
    return TurnMetadata(fallback_count=fallback_count) if fallback_count else EMPTY_METADATA


class Turn:
    """The execution from one action to the next choices. Turns are shared, so never mutate one."""

    __slots__ = (
        "action",
        "changed_keys",
        "choice",
        "choice_contexts",
        "choices",
        "lines",
        "metadata",
        "number",
        "place",
        "runner",
        "runners",
        "turn_index",
        "visits",
    )

    number: int
    runner: str
    action: Action
    choice: Choice | None
    """The selected choice, if `action` is an index."""
    lines: tuple[Line, ...]
    choices: tuple[Choice, ...]
    place: str
    """The knot, or knot.stitch, in which it stopped; empty at the top of the story."""
    choice_contexts: tuple[ChoiceContext, ...]
    """Parallel to `choices`."""
    visits: Mapping[str, int]
    """The increment to the visit count of each container, by path."""
    changed_keys: tuple[str, ...]
    """The keys of the value histories that have a record at this turn."""
    turn_index: int
    """One less than ink's TURNS()."""
    runners: Mapping[str, int]
    """The number of each other runner's latest turn. The entry of `runner` only fixes the order."""
    metadata: TurnMetadata

    @property
    def error(self) -> str | None:
        return None if self.metadata.error is None else str(self.metadata.error)

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(map(str, self.metadata.warnings))

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """The warnings, then the error."""
        error, warnings, *_ = self.metadata
        return (*warnings, error) if error else warnings

    @property
    def host_operations(self) -> tuple[Assignment | Call, ...]:
        """The assignments and calls that the host made after the turn."""
        return self.metadata.host_operations

    @property
    def generated_choice_count(self) -> int:
        """The result of CHOICE_COUNT() in a function that the host calls after the turn."""
        return len(self.choices) + self.metadata.fallback_count

    def __replace__(self, **changes: Any) -> Turn:
        turn = Turn()
        for name in self.__slots__:
            setattr(turn, name, changes[name] if name in changes else getattr(self, name))
        return turn

    def __eq__(self, other: object) -> bool:
        """Compare the fields that are visible to a player."""
        if not isinstance(other, Turn):
            return NotImplemented
        return self._get_comparison_key() == other._get_comparison_key()

    def __hash__(self) -> int:
        return hash(self._get_comparison_key())

    def _get_comparison_key(self) -> tuple[object, ...]:
        return self.number, self.runner, self.lines, self.choices, self.error, self.warnings

    def __repr__(self) -> str:
        lines, choices = [line.text for line in self.lines], [choice.text for choice in self.choices]
        return f"<Turn {self.number} {lines=} {choices=}{f' error={self.error!r}' if self.error else ''}>"


def compute_runner_table(previous: Turn | None, runner: str, action: Action) -> Mapping[str, int]:
    """Return `Turn.runners` for the turn that follows `previous`."""
    if previous is None or isinstance(action, Restart):
        return {runner: 0}
    if previous.runner == runner:
        return previous.runners
    return {**previous.runners, previous.runner: previous.number, runner: 0}


def get_latest_turn(turns: Sequence[Turn], turn: Turn, runner: str) -> Turn:
    """Return the latest turn of `runner` as of `turn`."""
    return turn if runner == turn.runner else turns[turn.runners[runner]]


def get_latest_turns(turns: Sequence[Turn], turn: Turn) -> dict[str, Turn]:
    """Return each runner's latest turn as of `turn`, in the order the runners were added."""
    return {name: get_latest_turn(turns, turn, name) for name in turn.runners}


def create_pending_turn(
    lines: Iterable[Line],
    choices: Iterable[Choice],
    contexts: Iterable[ChoiceContext],
    knot_path: str,
    fallback_count: int = 0,
) -> Turn:
    """Return a turn that has output but, as from the interpreter, no number, runner or action yet."""
    turn = Turn()
    turn.lines, turn.choices, turn.choice_contexts = tuple(lines), tuple(choices), tuple(contexts)
    turn.place, turn.metadata = knot_path, get_plain_metadata(fallback_count)
    return turn


type Externals = Mapping[str, Callable[..., Any]]
"""The host's functions, by the name that `EXTERNAL` declares."""
