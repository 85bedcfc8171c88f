"""The public API of a game: playing, rewinding, host access to variables and functions, and snapshots."""

import operator
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, Self

from inkterm.errors import InkError, SaveError, StoryRuntimeError
from inkterm.formatting import format_count
from inkterm.game.branching import BranchingMixin
from inkterm.game.timeline import SEED_RANGE, Timeline
from inkterm.history import ValueHistory
from inkterm.runtime.state_keys import SEED_KEY, is_global
from inkterm.runtime.turn import (
    MAIN_RUNNER,
    Assignment,
    Call,
    Externals,
    Jump,
    Restart,
    Start,
    Switch,
    Turn,
    TurnMetadata,
    get_latest_turns,
)
from inkterm.saves.snapshot import Snapshot
from inkterm.saves.tree_record import TreeRecord
from inkterm.story import Story
from inkterm.story_format.container import get_parameter_names
from inkterm.values.conversion import convert_host_value
from inkterm.values.lists import InkList, inherit_origins
from inkterm.values.numbers import wrap_to_int32
from inkterm.values.types import Value, is_identical

_START = Start()


class UnknownVariableError(InkError, KeyError):
    """The argument is the name of the variable, as for any `KeyError`."""

    def __str__(self) -> str:
        return f"The story has no global variable called {self.args[0]!r}."


class Variables(Mapping[str, Value]):
    """The globals at the marked turn, in declaration order. Assignment is allowed only at the last turn."""

    def __init__(self, timeline: Timeline, assign_global: Callable[[str, Value], None]) -> None:
        self._timeline = timeline
        self._names = timeline.program.global_names
        self._assign_global = assign_global

    def __getitem__(self, name: str) -> Value:
        if name not in self._names:
            raise UnknownVariableError(name)
        number = self._timeline.marker.pinned_turn_number
        value: Value = (
            self._timeline.values[name] if number is None else self._timeline.get_value_at(name, number)
        )
        return value

    def __setitem__(self, name: str, value: Value) -> None:
        if name not in self._names:
            raise UnknownVariableError(name)
        self._assign_global(name, value)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return repr(dict(self))


type Observer = Callable[[str, Value], object]


class CallResult(NamedTuple):
    value: Value
    text: str


class Game(BranchingMixin):
    """A playthrough of a story. A method that plays a turn first cuts off the turns after the marker."""

    def __init__(
        self,
        story: Story,
        seed: int | None = None,
        externals: Externals | None = None,
        *,
        keep_branches: bool = False,
        variables: Mapping[str, Value] | None = None,
    ) -> None:
        """Play turn 0, after assigning the globals in `variables`."""
        seed = (
            int.from_bytes(os.urandom(4)) % SEED_RANGE
            if seed is None
            else wrap_to_int32(operator.index(seed))
        )
        timeline = Timeline(story, seed, externals or {})
        self._attach_timeline(timeline)
        start = Start(self._create_assignments(variables)) if variables else _START
        timeline.commit_turn(timeline.play_start(MAIN_RUNNER, start))
        if keep_branches:
            root = timeline.get_head()
            root.reached_at = time.time() if root.is_ending else None
            self.enable_branches()

    @classmethod
    def from_timeline(cls, timeline: Timeline, tree: TreeRecord | None = None) -> Self:
        """Return the game of `timeline`, whose last node must be the head of `tree`."""
        game = cls.__new__(cls)
        game._attach_timeline(timeline)
        if tree:
            game._load_tree(tree)
        return game

    @classmethod
    def from_snapshot(cls, story: Story, snapshot: Snapshot, externals: Externals | None = None) -> Self:
        """Return the game stored in `snapshot`. For another version of the story, use `migrate`."""
        if snapshot.story_identity != story.identity:
            raise SaveError("The save is from a different story, or another version of this one. Migrate it.")
        snapshot.validate_against(story)
        timeline = Timeline(story, snapshot.seed, externals or {})
        timeline.checkout(snapshot.tree.head)
        timeline.next_node_id = max(node.id for node in snapshot.tree.iter_nodes()) + 1
        timeline.marker.pinned_turn_number = snapshot.pinned_turn_number
        return cls.from_timeline(timeline, snapshot.tree)

    def _attach_timeline(self, timeline: Timeline) -> None:
        self.story = timeline.story
        self._timeline = timeline
        self._marker = timeline.marker
        self._turns = timeline.turns
        self._keep_branches = False
        self._observers: list[tuple[str | None, Observer]] = []

    def snapshot(self) -> Snapshot:
        """Return an immutable copy of the game, including the turns after the marker and all branches."""
        self._require_outside_external()
        tree = self._create_tree_record()
        return Snapshot(self.story, self.seed, tree, self._marker.pinned_turn_number, time.time())

    @property
    def seed(self) -> int:
        seed = self._timeline.initial_values[SEED_KEY]
        assert isinstance(seed, int)
        return seed

    @property
    def turn(self) -> Turn:
        """The marked turn."""
        number = self._marker.pinned_turn_number
        return self._turns[-1 if number is None else number]

    @property
    def turns(self) -> Sequence[Turn]:
        return self._turns

    @property
    def runners(self) -> dict[str, Turn]:
        """Each runner's latest turn as of the marker, in the order they were added."""
        return get_latest_turns(self._turns, self.turn)

    @property
    def variables(self) -> Variables:
        return Variables(self._timeline, self._assign_global)

    def history(self, name: str) -> ValueHistory[Value]:
        if name not in self.variables:
            raise UnknownVariableError(name)
        return self._timeline.get_history(name)

    def changes(self, number: int) -> dict[str, tuple[Value, Value]]:
        """Return the old and new value of each global that turn `number` changed."""
        self._require_turn(number)
        get_value_at = self._timeline.get_value_at
        names = filter(is_global, self._turns[number].changed_keys)
        pairs = {name: (get_value_at(name, number - 1), get_value_at(name, number)) for name in names}
        return {name: pair for name, pair in pairs.items() if not is_identical(*pair)}

    def visit_count(self, path: str) -> int:
        """Return the visit count of `path` at the marker. By default only counts that ink reads exist."""
        if self.marked_turn == self.last_turn:
            return self._timeline.visit_counts.get(path, 0)
        return self._timeline.get_visit_count_at(path, self.marked_turn)

    def choose(self, index: int, runner: str | None = None) -> Turn:
        """Play the choice at the zero-based `index`. `runner` defaults to that of the marked turn."""
        timeline, pinned_turn_number = self._timeline, self._marker.pinned_turn_number
        source = (
            self._turns[-1 if pinned_turn_number is None else pinned_turn_number]
            if runner is None
            else self._get_latest_turn(runner)
        )
        if not isinstance(index, int) or not 0 <= index < len(source.choices):
            valid_range = f"0 to {len(source.choices) - 1} are" if source.choices else "none is"
            raise InkError(f"There is no choice {index!r}: {valid_range} on offer.")
        if pinned_turn_number is not None or timeline.state.is_in_external:
            self.cut_off_at_marker()
        try:
            timeline.commit_turn(turn := timeline.play_choice(source, +index))
        except BaseException:
            timeline.rebuild_state()
            raise
        return self._finish_turn() if self._keep_branches or self._observers else turn

    def jump(self, path: str, *arguments: Value, runner: str | None = None) -> Turn:
        """Play a turn of `runner` from the knot, stitch or label `path`, with an empty call stack."""
        name = self.turn.runner if runner is None else self._get_latest_turn(runner).runner
        jump = self._create_validated_jump(path, arguments)
        return self._play_turn(lambda: self._timeline.play_jump(name, jump))

    def add_runner(self, name: str, at: str, *arguments: Value) -> Turn:
        """Add the runner `name`, which shares the globals and visit counts, and play a turn from `at`."""
        if not name or name in self.runners:
            raise InkError(
                f"There is already a runner called {name!r}." if name else "A runner needs a name."
            )
        jump = self._create_validated_jump(at, arguments)
        return self._play_turn(lambda: self._timeline.play_jump(name, jump))

    def switch_runner(self, name: str) -> Turn:
        """Add a turn that executes nothing and presents the choices of the runner `name`."""
        self._get_latest_turn(name)
        return self._play_turn(lambda: self._timeline.play_switch(name, Switch()))

    def restart(self, *, variables: Mapping[str, Value] | None = None) -> Turn:
        """Add a turn that restarts the story with a new seed, after assigning the globals in `variables`."""
        restart = Restart(self._create_assignments(variables or {}))
        return self._play_turn(lambda: self._timeline.play_start(MAIN_RUNNER, restart))

    def call(self, function: str, *arguments: Value) -> CallResult:
        """Call the ink `function`. Its side effects become part of the last turn."""
        self._require_last_turn("call a function")
        if function not in self.story.knots or "." in function:
            raise InkError(f"The story has no function called {function!r}.")
        arguments = self._create_validated_jump(function, arguments).arguments
        timeline, last = self._timeline, self._turns[-1]
        try:
            output, value = timeline.call_function_after_last_turn(function, arguments)
        except BaseException:
            timeline.rebuild_state()
            raise
        assigned_values = timeline.rollback_turn(output).values
        if error := output.metadata.error:
            raise StoryRuntimeError(error.code, str(error), **dict(error.values))
        if assigned_values or output.visits:
            results = last.metadata.external_results + output.metadata.external_results
            metadata = last.metadata._replace(
                external_results=results, host_operations=(*last.host_operations, Call(function, arguments))
            )
            self._amend_last_turn(assigned_values, output.visits, metadata)
        return CallResult(value, "\n".join(line.text for line in output.lines))

    def parse_value(self, text: str) -> Value:
        """Parse `text` as an ink literal."""
        return self._timeline.program.parse_value(text)

    def observe(self, name: str | None, observer: Observer) -> Callable[[], None]:
        """Call `observer(name, value)` after each change to the global `name` or, if that is None, to any.

        Moving the marker and cutting off do not call it. Return a function that removes the observer.
        """
        if name is not None and name not in self.variables:
            raise UnknownVariableError(name)
        self._observers.append(entry := (name, observer))
        return lambda: self._observers.remove(entry) if entry in self._observers else None

    def _play_turn(self, run_turn: Callable[[], Turn]) -> Turn:
        self.cut_off_at_marker()
        try:
            self._timeline.commit_turn(run_turn())
        except BaseException:
            self._timeline.rebuild_state()
            raise
        return self._finish_turn()

    def _finish_turn(self) -> Turn:
        """Add the committed turn to the tree, notify the observers, and return the turn."""
        if self._keep_branches:
            self._add_last_turn_to_tree()
        turn = self._turns[-1]
        if self._observers:
            self._notify_observers(self.changes(turn.number))
        return turn

    def _assign_global(self, name: str, value: Value) -> None:
        timeline, value = self._timeline, convert_host_value(value)
        if timeline.state.is_in_external:
            timeline.set_global(name, value)
            return
        self._require_last_turn("assign a variable")
        if isinstance(value, InkList):
            value = inherit_origins(timeline.values[name], value)
        metadata = self._turns[-1].metadata
        metadata = metadata._replace(host_operations=(*metadata.host_operations, Assignment(name, value)))
        self._amend_last_turn({name: value}, {}, metadata)

    def _amend_last_turn(
        self, assigned_values: Mapping[str, Value], visits: Mapping[str, int], metadata: TurnMetadata
    ) -> None:
        """Merge a host operation into the last turn, and notify the observers of the changed globals."""
        values = self._timeline.values
        old_values = {name: values[name] for name in assigned_values if is_global(name)}
        self._timeline.amend_last_turn(assigned_values, visits, metadata=metadata)
        if self._keep_branches:
            self._add_last_turn_to_tree(is_amendment=True)
        self._notify_observers(
            {
                name: (old, values[name])
                for name, old in old_values.items()
                if not is_identical(old, values[name])
            }
        )

    def _notify_observers(self, changes: dict[str, tuple[Value, Value]]) -> None:
        for name, (_, value) in changes.items():
            for observed_name, observer in self._observers.copy():
                if observed_name in (name, None):
                    observer(name, value)

    def _get_latest_turn(self, runner: str) -> Turn:
        runners = self.runners
        if runner not in runners:
            raise InkError(f"There is no runner called {runner!r}, only {', '.join(runners)}.")
        return runners[runner]

    def _create_assignments(self, variables: Mapping[str, Value]) -> tuple[Assignment, ...]:
        for name in variables:
            if name not in self._timeline.program.global_names:
                raise UnknownVariableError(name)
        return tuple(Assignment(name, convert_host_value(value)) for name, value in variables.items())

    def _create_validated_jump(self, path: str, arguments: Sequence[Value]) -> Jump:
        target = self.story.root.find_container(path) if path else None
        if target is None:
            raise InkError(f"The story has no knot, stitch or label called {path!r}.")
        if len(arguments) != len(parameter_names := get_parameter_names(target, 0)):
            names = ", ".join(reversed(parameter_names)) or "no arguments"
            raise InkError(f"{path} takes {names}, but was given {format_count(len(arguments), 'argument')}.")
        return Jump(target.path, tuple(map(convert_host_value, arguments)))

    def _require_last_turn(self, operation: str) -> None:
        self._require_outside_external()
        if self.marked_turn != self.last_turn:
            raise InkError(f"To {operation} at an earlier turn, cut off there first.")
        self._marker.pinned_turn_number = None
