"""The dispatch loop, which executes blocks until the flow stops and returns the result as a turn."""

import sys
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from inkterm import limits
from inkterm.errors import Diagnostic, ErrorCode, StoryRuntimeError
from inkterm.runtime.block import Block, Position
from inkterm.runtime.call_stack import (
    FRAME_DEPTH,
    FRAME_KIND,
    FRAME_KIND_NAMES,
    HOST_CALL,
    TUNNEL,
    ChoiceContext,
    Frame,
    Temps,
)
from inkterm.runtime.codegen.source import find_generated_position
from inkterm.runtime.output import DONE, NEWLINE, is_in_last_line, make_lines
from inkterm.runtime.program import Program
from inkterm.runtime.state import ExecutionState, Thread
from inkterm.runtime.terminators import continue_at
from inkterm.runtime.turn import (
    EMPTY_METADATA,
    Choice,
    Externals,
    Route,
    Turn,
    TurnMetadata,
    get_plain_metadata,
)
from inkterm.runtime.watchdog import (
    STEPS_BETWEEN_CHECKS,
    Watchdog,
    check_output_limits,
)
from inkterm.story_format.container import get_knot_path
from inkterm.values.types import Value
from inkterm.values.work import active_meter

# Compiling a block costs as much as interpreting it many times, so a short game compiles nothing.
HOT_PROGRAM_BLOCK_COUNT = 20_000
HOT_BLOCK_RUN_COUNT = 6
_LONG_BLOCK_WORK, _LONG_BLOCK_WEIGHT = 400, 200
"""A long block, such as a menu of many choices, counts as that many blocks."""

# A turn that fails with oversized output is truncated to these sizes.
_TRUNCATED_EVENT_COUNT = 200
_TRUNCATED_TEXT_LENGTH = 20_000


class Interpreter:
    """Runs a program on the `ExecutionState` of one game. It mutates `values` and `visit_counts`."""

    __slots__ = ("program", "state")

    def __init__(
        self,
        program: Program,
        values: dict[str, Any],
        visit_counts: dict[str, int],
        externals: Externals,
        turn_index: int = -1,
    ) -> None:
        self.program = program
        self.state = ExecutionState(program, values, visit_counts, externals, turn_index)

    def set_program(self, program: Program) -> None:
        self.program = self.state.resolver = program

    def run_turn(self, block: Block | None, frame: Frame | None, temps: Temps) -> Turn:
        """Execute from `block` until the flow stops. The caller sets the number, runner and action."""
        state = self.state
        state.frame, state.temps, state.call_depth = frame, temps, frame[FRAME_DEPTH] + 1 if frame else 1
        state.output_events = [NEWLINE]
        state.output_length = 0
        state.choices = []
        state.choice_contexts = []
        state.has_stopped_explicitly = False
        turn = Turn()
        turn.visits = state.turn_visits = {}
        state.work = -STEPS_BETWEEN_CHECKS
        state.owned_temps = error = watchdog = None
        program = self.program
        assert block
        try:
            while True:
                while block is not None:
                    if state.work > 0 and program.is_checkpoint(block):
                        container, index = block.container, block.index
                        if watchdog is None:
                            meter_token = active_meter.set(watchdog := Watchdog(state))
                        watchdog.check_limits()
                    if (compiled_function := block.compiled_function) is not None:
                        block = compiled_function(state)
                    elif (
                        block.run_count >= HOT_BLOCK_RUN_COUNT
                        and program.interpreted_block_count >= HOT_PROGRAM_BLOCK_COUNT
                    ):
                        self._compile_block(block)
                    else:
                        block.run_count += 1
                        steps = block.steps or program.translate_block(block)
                        program.interpreted_block_count += (
                            1 if block.work < _LONG_BLOCK_WORK else _LONG_BLOCK_WEIGHT
                        )
                        state.work += block.work
                        for function, operand, container, index in steps:  # noqa: B007
                            block = function(state, operand)
                container, index = state.stop_position
                if state.choices or (block := self._handle_stop_without_choices()) is None:
                    break
            if state.work > 0 or watchdog is not None or state.output_length > limits.TURN_TEXT:
                check_output_limits(state)
        except StoryRuntimeError as runtime_error:
            container, index = find_generated_position(runtime_error) or (container, index)
            error = self._create_diagnostic(runtime_error, (container, index), is_error=True)
            self._discard_partial_output(is_long_turn=watchdog is not None)
        finally:
            if watchdog is not None:
                active_meter.reset(meter_token)
        turn.lines = make_lines(state.output_events, state.output_length, program.translated_block_count)
        turn.choices, turn.choice_contexts = tuple(state.choices), tuple(state.choice_contexts)
        knot_path = container.knot_path
        turn.place = container.compute_knot_path() if knot_path is None else knot_path
        turn.turn_index = state.turn_index
        turn.metadata = EMPTY_METADATA
        if (
            error is not None
            or state.warnings
            or state.external_results
            or state.evaluation_stack
            or state.fallback_choices
            or state.thread is not None
            or state.open_strings
            or state.choice_tags
        ):
            self._finish_unusual_turn(turn, error)
        return turn

    def _finish_unusual_turn(self, turn: Turn, error: Diagnostic | None) -> None:
        """Move what remains in the transient fields of the state to `turn`, or discard it."""
        state = self.state
        fallback_count = len(state.fallback_choices) if turn.choices else 0
        if error or state.warnings or state.external_results:
            warnings = self._collect_warnings() if state.warnings else ()
            turn.metadata = TurnMetadata(error, warnings, tuple(state.external_results), (), fallback_count)
        elif fallback_count:
            turn.metadata = get_plain_metadata(fallback_count)
        if state.evaluation_stack and not error and not state.is_in_host_call:
            state.retain_evaluation_stack()
        state.reset_transient_fields()

    def resume_turn(
        self,
        block: Block,
        frame: Frame | None,
        temps: Temps,
        choices: list[Choice],
        choice_contexts: list[ChoiceContext],
        fallback_choices: list[tuple[Route, ChoiceContext]],
        thread: Thread | None,
        evaluation_stack: list[Any],
    ) -> Turn:
        """Run the rest of an interrupted turn from `block`, with its choices and stacks restored."""

        def restore_state(state: ExecutionState, _: None) -> None:
            state.choices, state.choice_contexts = choices, choice_contexts
            state.fallback_choices = fallback_choices
            state.thread, state.evaluation_stack = thread, evaluation_stack

        container, index = block.container, block.index
        entry = Block(container, index, False, (), None, False)
        entry.work = 0
        entry.steps = [(restore_state, None, container, index), (continue_at, block, container, index)]
        return self.run_turn(entry, frame, temps)

    def call_function(
        self, name: str, arguments: Sequence[Value], choice_count: int = 0
    ) -> tuple[Turn, Value]:
        """Run the ink function `name`. Return its output and visits as a turn, and its result.

        `choice_count` is the number of pending choices, which CHOICE_COUNT() returns in the function.
        """
        self.state.evaluation_stack = stack = list(arguments)
        container = self.program.story.root.get_child(name)
        assert container
        self.state.presented_choice_count = choice_count
        try:
            turn = self.run_turn(
                self.program.get_block(container, 0, False), ("", HOST_CALL, {}, None, 1), {}
            )
        finally:
            self.state.presented_choice_count = 0
        return turn, stack[-1] if stack else None

    def _compile_block(self, block: Block) -> None:
        # A short game compiles nothing, so it does not wait for this import.
        from inkterm.runtime.codegen.generator import compile_block

        try:
            block.compiled_function = compile_block(self.program, block)
        except RecursionError:
            # Conditionals and calls nest too deeply for Python's stack. Interpreting gives the same result.
            block.run_count = -sys.maxsize

    def _handle_stop_without_choices(self) -> Block | None:
        """Return the block of the first fallback choice, or None after an explicit stop. Otherwise raise."""
        state = self.state
        if state.fallback_choices and not state.is_in_host_call:
            route, (state.frame, state.temps, _) = state.fallback_choices[0]
            state.call_depth = state.frame[FRAME_DEPTH] + 1 if state.frame else 1
            state.fallback_choices = []
            if state.has_stopped_explicitly:
                state.output_events.append(DONE)
                state.has_stopped_explicitly = False
            return self.program.choice_blocks[route]
        events = state.output_events
        if state.has_stopped_explicitly or (DONE in events and is_in_last_line(DONE, events)):
            return None
        if state.frame is None:
            raise StoryRuntimeError(
                ErrorCode.OUT_OF_CONTENT, "the flow ran out of content. Add a choice, -> DONE or -> END"
            )
        kind = state.frame[FRAME_KIND]
        raise StoryRuntimeError(
            ErrorCode.OUT_OF_CONTENT,
            f"the flow ran out of content inside a {FRAME_KIND_NAMES[kind]}."
            f" Add {'->->' if kind == TUNNEL else '~ return'} at its end",
            frame_kind=FRAME_KIND_NAMES[kind],
        )

    def _discard_partial_output(self, *, is_long_turn: bool) -> None:
        """Remove the choices and open strings of a failed turn, and truncate oversized output."""
        state = self.state
        state.choices, state.choice_contexts = [], []
        if is_long_turn:
            del state.external_results[_TRUNCATED_EVENT_COUNT:]
        if state.open_strings:
            start, _ = state.open_strings[0]
            del state.output_events[start:]
        if state.output_length > limits.TURN_TEXT or len(state.output_events) > _TRUNCATED_TEXT_LENGTH:
            state.output_events = [
                event[:_TRUNCATED_TEXT_LENGTH] if type(event) is str else event
                for event in state.output_events[:_TRUNCATED_EVENT_COUNT]
            ]

    def _collect_warnings(self) -> tuple[Diagnostic, ...]:
        """Return the turn's warnings. Those with the same message and source line are merged."""
        warnings = {
            self._create_diagnostic(warning, position, is_error=False): None
            for (position, _), warning in self.state.warnings.items()
        }
        return tuple(warnings)

    def _create_diagnostic(
        self, error: StoryRuntimeError, position: Position, *, is_error: bool
    ) -> Diagnostic:
        container, index = position
        location = self.program.story.get_source_location(path := container.get_child_path(index))
        message = error.message if error.message.endswith(("?", ".")) else f"{error.message}."
        location = location and location._replace(file=PurePath(location.file).name)
        return Diagnostic(error.code, message, is_error, error.values, get_knot_path(path), location)
