"""The mutable state of a running story."""

from collections.abc import Callable, Mapping
from typing import Any, Final, Protocol

from inkterm import limits
from inkterm.errors import ErrorCode, StoryRuntimeError
from inkterm.runtime.block import Block, Branch, Position, Step
from inkterm.runtime.call_stack import (
    FRAME_CALLER,
    FRAME_DEPTH,
    FRAME_KIND,
    FRAME_TEMPS,
    HOST_CALL,
    ChoiceContext,
    Frame,
    Temps,
)
from inkterm.runtime.output import Event
from inkterm.runtime.state_keys import STACK_SIZE_KEY, make_stack_key
from inkterm.runtime.turn import Choice, Externals, Route
from inkterm.story_format.container import Container
from inkterm.values.lists import InkList, ListDefinitions, inherit_origins
from inkterm.values.types import Reference, Value

type Thread = tuple[Block, Temps, Frame | None, int, Thread | None, int]
"""The block, temps, frame and call depth to restore when a thread is done, then the enclosing thread and
the thread depth."""

THREAD_DEPTH: Final = 5
_WORK_PER_WARNING = 40
_WORK_PER_FRAME = 3
_MAX_RETAINED_VALUES = 10_000
"""Beyond this many values left on the evaluation stack, the deepest are dropped."""


class BlockResolver(Protocol):
    """The lookups that steps need at run time. `Program` implements and documents them."""

    definitions: ListDefinitions

    @property
    def return_blocks(self) -> dict[str, Block]: ...
    @property
    def choice_text_ends(self) -> Mapping[Position, bool]: ...
    @property
    def find_container(self) -> Callable[[str], Container | None]: ...
    @property
    def get_dynamic_target_block(self) -> Callable[[str, Container | None, bool], Block]: ...
    @property
    def get_last_visit_key(self) -> Callable[[str], str]: ...
    def translate_block(self, block: Block) -> list[Step]: ...
    def resolve_branch(self, branch: Branch) -> Block: ...


class ExecutionState:
    """The variables, stacks and output of one game. Steps access the attributes directly."""

    __slots__ = (
        "call_depth",
        "choice_contexts",
        "choice_tags",
        "choices",
        "dirty_keys",
        "evaluation_stack",
        "external_results",
        "externals",
        "fallback_choices",
        "frame",
        "has_stopped_explicitly",
        "is_in_external",
        "open_strings",
        "output_events",
        "output_length",
        "owned_temps",
        "presented_choice_count",
        "resolver",
        "stop_position",
        "temps",
        "thread",
        "turn_index",
        "turn_visits",
        "values",
        "visit_counts",
        "warnings",
        "work",
    )

    # `Interpreter.run_turn` initializes these for each turn.
    output_events: list[Event]
    output_length: int
    """The number of characters in `output_events` and in long choice texts."""
    choices: list[Choice]
    choice_contexts: list[ChoiceContext]
    turn_visits: dict[str, int]
    """The increments to `visit_counts` in this turn."""
    owned_temps: Temps | None
    """The temps that no choice or thread shares yet. Any others are copied on write."""
    has_stopped_explicitly: bool
    """Whether the flow reached DONE, END or the return from a host call."""
    stop_position: Position
    work: int
    """Counts up to 0, at which the limits are due to be checked."""

    def __init__(
        self,
        resolver: BlockResolver,
        values: dict[str, Any],
        visit_counts: dict[str, int],
        externals: Externals,
        turn_index: int,
    ) -> None:
        self.resolver = resolver
        self.values = values
        """The globals and the reserved keys."""
        self.visit_counts = visit_counts
        """By container path. A count of 0 has no entry."""
        self.externals = externals
        self.turn_index = turn_index
        self.dirty_keys: dict[str, None] = {}
        """The assigned keys of `values`, in order. The caller clears it when it commits or rolls back."""
        self.frame: Frame | None = None
        self.temps: Any = {}
        self.call_depth = 1
        self.is_in_external = False
        self.presented_choice_count = 0
        """During a host call, the number of choices of the turn after which it is made."""
        self.reset_transient_fields()

    def reset_transient_fields(self) -> None:
        """Reset the fields that are empty after most turns, and so are not reallocated for each."""
        self.evaluation_stack: list[Any] = []
        self.open_strings: list[tuple[int, int]] = []
        """The start index in `output_events` of each open string, and `output_length` at that point."""
        self.thread: Thread | None = None
        self.choice_tags: tuple[str, ...] = ()
        self.fallback_choices: list[tuple[Route, ChoiceContext]] = []
        self.warnings: dict[tuple[Position, str], StoryRuntimeError] = {}
        """By position and message, so that a loop adds each warning once."""
        self.external_results: list[tuple[str, Value]] = []

    @property
    def is_in_host_call(self) -> bool:
        """Whether the innermost frame is a host call, which neither ends a thread nor takes a fallback."""
        return self.frame is not None and self.frame[FRAME_KIND] == HOST_CALL

    def pop_value(self) -> Any:
        try:
            return self.evaluation_stack.pop()
        except IndexError:
            if self.values.get(STACK_SIZE_KEY):
                return self.pop_optional_value()
            raise StoryRuntimeError(
                ErrorCode.STACK_UNDERFLOW,
                "evaluation stack underflow: expected 1 value, found 0."
                " Check for a divert or call with too few arguments",
                expected_count=1,
                actual_count=0,
            ) from None

    def pop_values(self, count: int) -> list[Any]:
        """Remove and return the top `count` values, deepest first."""
        stack = self.evaluation_stack
        if (start := len(stack) - count) < 0:
            return [self.pop_value() for _ in range(count)][::-1]
        values = stack[start:]
        del stack[start:]
        return values

    def pop_optional_value(self) -> Any:
        """Pop from the evaluation stack, or else from what earlier turns left, or else return None."""
        if self.evaluation_stack:
            return self.evaluation_stack.pop()
        if type(size := self.values.get(STACK_SIZE_KEY)) is not int or size <= 0:
            return None
        self.set_global(STACK_SIZE_KEY, size - 1)
        return self.values.get(make_stack_key(size - 1))

    def retain_evaluation_stack(self) -> None:
        """Store the values that the turn leaves on the stack, since a later turn can pop them."""
        size = self.values.get(STACK_SIZE_KEY)
        start = size if type(size) is int and size < _MAX_RETAINED_VALUES else 0
        values = self.evaluation_stack[-_MAX_RETAINED_VALUES:]
        for index, value in enumerate(values, start):
            self.values[key := make_stack_key(index)] = None if type(value) is Reference else value
            self.dirty_keys[key] = None
        self.set_global(STACK_SIZE_KEY, start + len(values))

    def add_warning(self, warning: StoryRuntimeError, position: Position) -> None:
        self.work += _WORK_PER_WARNING
        self.warnings[position, warning.message] = warning

    def set_global(self, name: str, value: Any) -> None:
        if type(value) is Reference:
            _, value = self.resolve_reference(value)
        self.values[name] = inherit_origins(self.values.get(name), value) if type(value) is InkList else value
        self.dirty_keys[name] = None

    def resolve_reference(self, reference: Reference) -> tuple[Reference, Any]:
        """Return the last reference in the chain that starts at `reference`, and its variable's value."""
        name, depth = reference
        # The common case: a temp of the caller.
        if (
            (frame := self.frame) is not None
            and frame[FRAME_DEPTH] == depth
            and name in (temps := frame[FRAME_TEMPS])
            and type(value := temps[name]) is not Reference
        ):
            return reference, value
        chain_length = 0
        while chain_length < limits.CALL_DEPTH:
            scope = self._get_temps_at_depth(reference.depth) if reference.depth else self.values
            if reference.name not in scope:
                break
            if type(value := scope[reference.name]) is not Reference:
                return reference, value
            reference, chain_length = value, chain_length + 1
        raise StoryRuntimeError(
            ErrorCode.DANGLING_REFERENCE,
            f"a ref parameter refers to the variable {reference.name}, which is out of scope."
            " Pass a global, or a temp of a caller that has not returned",
            variable=reference.name,
        )

    def assign_through_reference(self, reference: Reference, value: Any) -> None:
        (name, depth), old_value = self.resolve_reference(reference)
        if depth == 0:
            self.set_global(name, value)
            return
        self.work += _WORK_PER_FRAME * (self.call_depth - depth + 8)
        temps = {
            **self._get_temps_at_depth(depth),
            name: inherit_origins(old_value, value) if type(value) is InkList else value,
        }
        if depth == self.call_depth:
            self.temps = temps
            return
        # Choices and earlier turns share the frames, so the changed frame and its callees are copied.
        callee_frames, frame = [], self.frame
        while frame and frame[FRAME_DEPTH] > depth:
            callee_frames.append(frame)
            frame = frame[FRAME_CALLER]
        assert frame
        call_path, kind, _, caller, _ = frame
        frame = call_path, kind, temps, caller, depth
        for call_path, kind, caller_temps, _, caller_depth in reversed(callee_frames):
            frame = call_path, kind, caller_temps, frame, caller_depth
        self.frame = frame

    def _get_temps_at_depth(self, depth: int) -> Temps:
        if depth == self.call_depth:
            temps: Temps = self.temps
            return temps
        self.work += abs(self.call_depth - depth) + 4
        frame = self.frame
        while frame and frame[FRAME_DEPTH] > depth:
            frame = frame[FRAME_CALLER]
        return frame[FRAME_TEMPS] if frame and frame[FRAME_DEPTH] == depth else {}
