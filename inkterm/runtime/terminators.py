"""The semantics of the instructions that transfer control: diverts, calls, returns, threads and stops.

A terminator is the last step of a block. It returns the next block, or None if the flow has stopped.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from inkterm.errors import ErrorCode, StoryRuntimeError
from inkterm.formatting import truncate_text
from inkterm.runtime.block import Block, Branch, Position
from inkterm.runtime.call_stack import FRAME_KIND, FRAME_KIND_NAMES, FUNCTION, HOST_CALL, TUNNEL, Frame
from inkterm.runtime.output import CALL, RETURN
from inkterm.runtime.state import THREAD_DEPTH, ExecutionState
from inkterm.runtime.steps import emit_newline, is_truthy
from inkterm.story_format.container import Container
from inkterm.values.types import TYPE_NAMES, DivertTarget, format_literal


class StaticCall(NamedTuple):
    path: str
    """The path of the call instruction."""
    kind: int
    parameter_names: list[str]
    """Last parameter first."""
    body: Block
    """The block after the declarations of the parameters."""
    continuation: Block


def continue_at(_: ExecutionState, block: Block) -> Block:
    return block


def take_branch(state: ExecutionState, branch: Branch) -> Block:
    return branch.target or state.resolver.resolve_branch(branch)


def branch_if_true(state: ExecutionState, operand: tuple[Branch, Block]) -> Block:
    branch, next_block = operand
    stack = state.evaluation_stack
    condition = stack.pop() if stack else state.pop_value()
    if condition is False or (condition is not True and not is_truthy(condition)):
        return next_block
    return branch.target or state.resolver.resolve_branch(branch)


def select_sequence_branch(state: ExecutionState, branches: dict[int, Branch]) -> Block:
    """Take the branch for the index at the top of the evaluation stack, which the branch then pops."""
    state.evaluation_stack.append(index := state.pop_value())
    return take_branch(state, branches[index] if index in branches else reject_sequence_index())


def reject_sequence_index() -> NoReturn:
    raise StoryRuntimeError(
        ErrorCode.MALFORMED_STORY, "a sequence has no branch for its index. Recompile the story"
    )


def divert_to_variable(state: ExecutionState, operand: tuple[str, Container, bool]) -> Block:
    """Divert to the top of the stack. `operand` is its variable, the source and the evaluation mode."""
    name, source, is_evaluating = operand
    target = state.pop_value()
    if type(target) is not DivertTarget:
        literal = truncate_text(format_literal(target), 60)
        raise StoryRuntimeError(
            ErrorCode.INVALID_DIVERT_TARGET,
            f"the flow diverts to the variable {name}, whose value {literal} is not a divert target."
            " Assign it a target such as -> knot",
            variable=name,
            value=target if type(target) is int else literal,
        )
    return state.resolver.get_dynamic_target_block(target.path, source, is_evaluating)


def call_static_target(state: ExecutionState, call: StaticCall) -> Block:
    path, kind, parameter_names, body, _ = call
    push_frame(state, path, kind, {name: state.pop_value() for name in parameter_names})
    return body


def call_variable_target(state: ExecutionState, operand: tuple[str, Container, str, int]) -> Block:
    name, source, call_path, kind = operand
    target = divert_to_variable(state, (name, source, False))
    push_frame(state, call_path, kind, {})
    return target


def call_external_or_fallback(
    state: ExecutionState, operand: tuple[str, int, Callable[..., Any], StaticCall]
) -> Block:
    name, argument_count, call_external, fallback = operand
    if name not in state.externals:
        return call_static_target(state, fallback)
    result = call_external(state, *state.pop_values(argument_count))
    state.evaluation_stack.append(result)
    return fallback.continuation


def push_frame(state: ExecutionState, call_path: str, kind: int, temps: dict[str, Any]) -> None:
    state.frame = call_path, kind, state.temps, state.frame, state.call_depth
    state.temps = temps
    state.owned_temps = temps
    state.call_depth += 1
    if kind == FUNCTION:
        state.output_events.append(CALL)


def return_from_function(state: ExecutionState, position: Position) -> Block | None:
    """Return the top of the evaluation stack."""
    frame = state.frame
    if frame is None or frame[FRAME_KIND] != FUNCTION:
        return _return_to_host(state, "~ return", position)
    return pop_function_frame(state, frame)


def pop_function_frame(state: ExecutionState, frame: Frame) -> Block:
    call_path, _, state.temps, state.frame, state.call_depth = frame
    end_function_output(state)
    return state.resolver.return_blocks[call_path]


def end_function_output(state: ExecutionState) -> None:
    if (events := state.output_events)[-1] is CALL:
        del events[-1]
    else:
        events.append(RETURN)


def return_from_tunnel(state: ExecutionState, position: Position) -> Block | None:
    """The top of the evaluation stack is void, or a target that overrides the return address."""
    override, frame, resolver = state.pop_value(), state.frame, state.resolver
    if frame is None or frame[FRAME_KIND] != TUNNEL:
        return _return_to_host(state, "->->", position)
    call_path, _, state.temps, state.frame, state.call_depth = frame
    if override is None:
        return resolver.return_blocks[call_path]
    if type(override) is not DivertTarget:
        raise StoryRuntimeError(
            ErrorCode.INVALID_DIVERT_TARGET,
            f"the target of ->-> is {TYPE_NAMES[type(override)]}, not a divert target",
            value_type=TYPE_NAMES[type(override)],
        )
    caller_path, _, _ = call_path.rpartition(".")
    return resolver.get_dynamic_target_block(override.path, resolver.find_container(caller_path), False)


def _return_to_host(state: ExecutionState, statement: str, position: Position) -> Block | None:
    """Stop the flow if the innermost frame is a host call. Otherwise `statement` is an invalid return."""
    if state.frame is None:
        raise StoryRuntimeError(
            ErrorCode.INVALID_RETURN,
            f"the flow reached {statement} with an empty call stack."
            f" Call the knot as a {'tunnel' if statement == '->->' else 'function'}",
            statement=statement,
        )
    if (kind := state.frame[FRAME_KIND]) != HOST_CALL:
        raise StoryRuntimeError(
            ErrorCode.INVALID_RETURN,
            f"the flow reached {statement} inside a {FRAME_KIND_NAMES[kind]}."
            " A tunnel ends with ->-> and a function with ~ return",
            statement=statement,
            frame_kind=FRAME_KIND_NAMES[kind],
        )
    return execute_done(state, position)


def start_thread(state: ExecutionState, continuation: Block) -> None:
    """The step before the divert that a thread begins with."""
    state.owned_temps = None
    depth = state.thread[THREAD_DEPTH] + 1 if state.thread else 1
    state.thread = continuation, state.temps, state.frame, state.call_depth, state.thread, depth


def execute_done(state: ExecutionState, position: Position) -> Block | None:
    """End the innermost thread or, if there is none, the turn."""
    if state.thread is None or (state.frame and state.is_in_host_call):
        state.has_stopped_explicitly, state.stop_position = True, position
        return None
    continuation, state.temps, state.frame, state.call_depth, state.thread, _ = state.thread
    return continuation


def execute_end(state: ExecutionState, position: Position) -> None:
    """End the story, and discard the generated choices."""
    state.choices, state.choice_contexts, state.fallback_choices = [], [], []
    state.has_stopped_explicitly, state.stop_position = True, position


def handle_end_of_content(state: ExecutionState, operand: tuple[Position, bool]) -> Block | None:
    """`operand` is the position of the last instruction, and whether that is a deferred newline."""
    position, has_final_newline = operand
    frame = state.frame
    if frame is not None and frame[FRAME_KIND] == FUNCTION:
        # The final newline is trimmed immediately, so it must not commit an earlier pending newline.
        state.evaluation_stack.append(None)
        return pop_function_frame(state, frame)
    if has_final_newline:
        emit_newline(state, None)
    if state.thread is not None or (frame is not None and frame[FRAME_KIND] == HOST_CALL):
        return execute_done(state, position)
    state.stop_position = position
    return None
