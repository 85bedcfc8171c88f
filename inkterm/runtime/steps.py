"""The semantics of the instructions that do not transfer control.

A step is a function of the state and one operand, and uses the evaluation stack. Generated code keeps that
stack in local variables, and calls the functions that take values.
"""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any, NoReturn

from inkterm.errors import ErrorCode, StoryRuntimeError
from inkterm.runtime.block import Position
from inkterm.runtime.output import (
    BEGIN_STRING,
    CALL,
    NEWLINE,
    STEPS_PER_EVENT,
    Event,
    has_pending_text,
    make_string,
)
from inkterm.runtime.state import ExecutionState
from inkterm.runtime.turn import Choice, Route
from inkterm.runtime.watchdog import check_output_limits
from inkterm.story_format.instructions import HAS_CONDITION, IS_FALLBACK, TEXT_COUNTS_BY_FLAGS
from inkterm.values.lists import InkList, inherit_origins
from inkterm.values.operator_names import Operator
from inkterm.values.operators import DispatchTable
from inkterm.values.types import (
    FORMATTERS_BY_TYPE,
    DivertTarget,
    Reference,
    check_string_length,
    raise_invalid_condition,
)
from inkterm.values.work import COPIED_CHARACTERS_PER_STEP

type BinaryOperand = tuple[Operator, dict[type, DispatchTable]]
"""A binary operator, and its dispatch table for each type of right operand."""

type ChoiceOperand = tuple[Route, int, str | None]
"""The route and flags of a choice point and, if it is once-only, the path of its body."""

MAX_UNCOUNTED_CHOICE_LENGTH = 1000
"""A longer choice text counts as output. `limits.TURN_CHOICES` bounds the total of the shorter ones."""
INDIRECT_TYPES = frozenset([Reference, type(None)])
"""Reading a temp needs `get_temp` only if `temps.get(name)` has one of these types."""
_COPIES_PER_STRING = 2


def push_constant(state: ExecutionState, value: object) -> None:
    state.evaluation_stack.append(value)


def discard_value(state: ExecutionState, _: None) -> None:
    state.pop_value()


def duplicate_value(state: ExecutionState, _: None) -> None:
    value = state.pop_value()
    state.evaluation_stack += value, value


def apply_unary_operator(state: ExecutionState, operand: tuple[Operator, DispatchTable]) -> None:
    _, table = operand
    stack = state.evaluation_stack
    value = stack.pop() if stack else state.pop_value()
    stack.append(table[type(value)](value))


def apply_binary_operator(state: ExecutionState, operand: BinaryOperand) -> None:
    _, tables = operand
    stack = state.evaluation_stack
    right = stack.pop() if stack else state.pop_value()
    left = stack.pop() if stack else state.pop_value()
    stack.append(tables[type(right)][type(left)](left, right))


def apply_operator_to_constant(
    state: ExecutionState, operand: tuple[object, DispatchTable, BinaryOperand]
) -> None:
    """Fuse `push_constant` and `apply_binary_operator`. `operand` is theirs, with the constant's table."""
    right, table, _ = operand
    stack = state.evaluation_stack
    left = stack.pop() if stack else state.pop_value()
    stack.append(table[type(left)](left, right))


def call_builtin(state: ExecutionState, operand: tuple[int, Callable[..., Any], type | None]) -> None:
    """`operand` is an argument count, a `function(state, *arguments)` and its result type, or None."""
    count, function, _ = operand
    result = function(state, *state.pop_values(count))
    state.evaluation_stack.append(result)


def call_probe(state: ExecutionState, operand: tuple[int, Callable[..., object]]) -> None:
    """`operand` is a count, and a tracer's probe to call with that many values from the top of the stack."""
    count, probe = operand
    values = state.pop_values(count)
    probe(*values)
    state.evaluation_stack += values


def is_truthy(value: object) -> bool:
    return raise_invalid_condition(value) if type(value) is DivertTarget else bool(value)


def raise_error(_: ExecutionState, error: StoryRuntimeError) -> NoReturn:
    """Raise a copy of `error`, so that games share no traceback."""
    raise copy(error)


# Variables and visit counts


def read_global(state: ExecutionState, name: str) -> None:
    state.evaluation_stack.append(state.values[name])


def write_global(state: ExecutionState, name: str) -> None:
    state.set_global(name, state.pop_value())


def read_temp(state: ExecutionState, operand: tuple[str, Position]) -> None:
    value = state.temps.get(operand[0])
    state.evaluation_stack.append(get_temp(state, operand) if type(value) in INDIRECT_TYPES else value)


def get_temp(state: ExecutionState, operand: tuple[str, Position]) -> Any:
    """`operand` is the name of the temp, and the position at which to warn if it has no value."""
    name, position = operand
    try:
        value = state.temps[name]
    except KeyError:
        message = f"the variable {name} has no value yet, so it counts as 0"
        state.add_warning(StoryRuntimeError(ErrorCode.UNDEFINED_VARIABLE, message, variable=name), position)
        return 0
    if type(value) is Reference:
        _, value = state.resolve_reference(value)
    return value


def declare_temp(state: ExecutionState, name: str) -> None:
    store_temp(state, name, state.pop_value())


def store_temp(state: ExecutionState, name: str, value: Any) -> None:
    if (temps := state.temps) is not state.owned_temps:
        temps = state.temps = state.owned_temps = {**temps}
    temps[name] = value if value or type(value) is not InkList else inherit_origins(temps.get(name), value)


def write_temp(state: ExecutionState, name: str) -> None:
    assign_temp(state, name, state.pop_value())


def assign_temp(state: ExecutionState, name: str, value: Any) -> None:
    if name not in state.temps:
        raise _create_undeclared_temp_error(name, "assigned")
    if type(old_value := state.temps[name]) is Reference:
        state.assign_through_reference(old_value, value)
    else:
        store_temp(state, name, value)


def reference_temp(state: ExecutionState, name: str) -> None:
    state.evaluation_stack.append(get_temp_reference(state, name))


def get_temp_reference(state: ExecutionState, name: str) -> Reference:
    if name not in state.temps:
        raise _create_undeclared_temp_error(name, "passed by ref")
    value = state.temps[name]
    return value if type(value) is Reference else tuple.__new__(Reference, (name, state.call_depth))


def _create_undeclared_temp_error(name: str, usage: str) -> StoryRuntimeError:
    return StoryRuntimeError(
        ErrorCode.UNDEFINED_VARIABLE,
        f"the variable {name} is {usage} before its ~ temp line has run. Move the declaration earlier",
        variable=name,
        usage=usage,
    )


def read_visit_count(state: ExecutionState, operand: tuple[str, int]) -> None:
    path, offset = operand
    state.evaluation_stack.append(state.visit_counts.get(path, 0) + offset)


def count_visit(state: ExecutionState, path: str) -> None:
    counts, turn_visits = state.visit_counts, state.turn_visits
    counts[path] = counts[path] + 1 if path in counts else 1
    turn_visits[path] = turn_visits[path] + 1 if path in turn_visits else 1


def record_turn_index(state: ExecutionState, last_visit_key: str) -> None:
    state.values[last_visit_key] = state.turn_index
    state.dirty_keys[last_visit_key] = None


# Output


def emit_events(state: ExecutionState, operand: tuple[Sequence[Event], int]) -> None:
    events, text_length = operand
    state.output_events += events
    state.output_length += text_length


def emit_newline(state: ExecutionState, _: None) -> None:
    events = state.output_events
    if (last_event := events[-1]) is not NEWLINE and last_event is not CALL:
        events.append(NEWLINE)


def print_top_value(state: ExecutionState, _: None) -> None:
    print_value(state, state.pop_optional_value())


def print_value(state: ExecutionState, value: object) -> None:
    if value is not None:
        text = value if type(value) is str else FORMATTERS_BY_TYPE[type(value)](value)
        state.output_events.append(text)
        state.output_length += len(text)


def begin_string(state: ExecutionState, _: None) -> None:
    state.output_events.append(BEGIN_STRING)
    state.open_strings.append((len(state.output_events), state.output_length))


def end_string(position: Position, state: ExecutionState) -> str:
    """Remove the innermost open string, which ends at `position`, from the output, and return its text."""
    if not state.open_strings:
        raise StoryRuntimeError(
            ErrorCode.MALFORMED_STORY, "a string end has no matching string start. Recompile the story"
        )
    output_events = state.output_events
    start, previous_length = state.open_strings[-1]
    events, text_length = output_events[start:], state.output_length - previous_length
    if text_length >= COPIED_CHARACTERS_PER_STEP:
        check_output_limits(state)
        state.work += _COPIES_PER_STRING * text_length // COPIED_CHARACTERS_PER_STEP
    text, tags, propagated_events, has_leading_newline = make_string(events, text_length)
    if has_leading_newline:
        state.work += start * STEPS_PER_EVENT
        if has_pending_text(output_events[: start - 1]):
            text, tags, propagated_events, _ = make_string(events, text_length, follows_text=True)
    if text_length >= COPIED_CHARACTERS_PER_STEP:
        check_string_length(len(text))
    del state.open_strings[-1]
    state.output_length = previous_length
    output_events[start - 1 :] = propagated_events
    if tags and state.resolver.choice_text_ends[position]:
        add_choice_tags(state, tags)
    return text


# Choices


def add_choice_tags(state: ExecutionState, tags: tuple[str, ...]) -> None:
    state.choice_tags += tags


def execute_choice_point(state: ExecutionState, operand: ChoiceOperand) -> None:
    _, flags, _ = operand
    condition = state.pop_value() if flags & HAS_CONDITION else True
    add_choice(state, operand, state.pop_values(TEXT_COUNTS_BY_FLAGS[flags & 7]), condition)


def add_choice(
    state: ExecutionState, operand: ChoiceOperand, texts: Sequence[object], condition: object
) -> None:
    route, flags, once_only_path = operand
    tags, state.choice_tags = state.choice_tags, ()
    if (condition is True or is_truthy(condition)) and once_only_path not in state.visit_counts:
        context, state.owned_temps = (state.frame, state.temps, state.thread is not None), None
        if flags & IS_FALLBACK:
            state.fallback_choices.append((route, context))
            return
        state.choices.append(choice := make_choice(texts, tags, route))
        state.choice_contexts.append(context)
        if len(choice.text) > MAX_UNCOUNTED_CHOICE_LENGTH:
            state.output_length += len(choice.text)


def make_choice(texts: Sequence[object], tags: tuple[str, ...], route: Route) -> Choice:
    try:
        return tuple.__new__(Choice, ("".join(texts).strip(" \t"), tags, route))  # type: ignore[arg-type]
    except TypeError:
        path, _ = route
        raise StoryRuntimeError(
            ErrorCode.MALFORMED_STORY,
            f"the text of the choice at {path!r} is not a string. Recompile the story",
            path=path,
        ) from None
