"""Decodes one of inkle's saves into a `GameRecord`, given the story in which it was saved."""

from itertools import pairwise
from typing import Any

from inkterm.errors import SaveError, StoryRuntimeError
from inkterm.formatting import format_location
from inkterm.runtime.call_stack import FUNCTION, HOST_CALL, TUNNEL, ChoiceContext, Frame, Temps
from inkterm.runtime.declarations import compute_initial_values
from inkterm.runtime.interpreter import Interpreter
from inkterm.runtime.output import get_output_event, make_lines
from inkterm.runtime.program import Program
from inkterm.runtime.state import Thread
from inkterm.runtime.state_keys import PREVIOUS_RANDOM_KEY, SEED_KEY, make_last_visit_key
from inkterm.runtime.turn import Choice, Externals, Line, Turn, create_pending_turn
from inkterm.saves.inkle.choice_text import matches_choice_text
from inkterm.saves.inkle.position import infer_knot_path
from inkterm.saves.inkle.schema import (
    CallStackElement,
    Flow,
    InkleSave,
    SavedChoice,
    SavedThread,
    decode_global_values,
    decode_temp_value,
    parse_save,
)
from inkterm.saves.inkle.stamp import compute_stamp
from inkterm.saves.record import GameRecord, create_resumed_record
from inkterm.saves.validation import create_mismatch_error
from inkterm.story import Story
from inkterm.story_format.container import Container, get_knot_path
from inkterm.story_format.instructions import (
    IS_FALLBACK,
    RETURN_TARGET,
    ChoicePoint,
    Divert,
    DivertKind,
    ExternalCall,
    Instruction,
    decode_instruction,
)
from inkterm.values.types import Value


class StoryMismatchError(SaveError):
    """The save was made in another story, or in another version of this story."""


def decode_save(data: bytes, story: Story, save_name: str, externals: Externals) -> GameRecord:
    """Return the record in `data`. A flow saved in mid-turn runs to its choices, calling `externals`."""
    save = parse_save(data, save_name)
    try:
        interpreter = _create_interpreter(save, story, save_name, externals)
        turns_by_runner = {}
        flows = save.runners
        for number, (runner, flow) in enumerate(flows.items(), 1):
            # The evaluation stack belongs to the current flow, which is last.
            operand_tokens = save.eval_stack if number == len(flows) else []
            reader = _FlowReader(flow, interpreter, is_stamped=bool(save.inkterm_version))
            turns_by_runner[runner] = reader.read_turn(operand_tokens)
    except StoryRuntimeError as error:
        raise StoryMismatchError(
            f"{save_name} does not match {story.path or 'the story'}: {error}."
            " Pass the exact version that it was saved in: as OLD in check, and as --from OLD elsewhere."
        ) from None
    values, counts = interpreter.state.values, interpreter.state.visit_counts
    return create_resumed_record(story, save.story_seed, turns_by_runner, values, counts, save.turn_idx)


def _create_interpreter(save: InkleSave, story: Story, save_name: str, externals: Externals) -> Interpreter:
    changed_globals = decode_global_values(save, save_name)
    values: dict[str, Any] = dict(story.get_cached(compute_initial_values))
    if (stamp := save.inkterm_version) and stamp != (story_stamp := story.get_cached(compute_stamp)):
        raise create_mismatch_error(f"it names version {stamp[:60]}, and the story is {story_stamp}")
    if unknown_names := changed_globals.keys() - values.keys():
        raise create_mismatch_error(f"the story has no variable called {min(unknown_names)[:60]}")
    values |= changed_globals | {SEED_KEY: save.story_seed, PREVIOUS_RANDOM_KEY: save.previous_random}
    # inkle's runtime retains the counts of containers that an earlier update removed.
    find_container = story.root.find_container
    values |= {
        make_last_visit_key(path): index for path, index in save.turn_indices.items() if find_container(path)
    }
    counts = {path: count for path, count in save.visit_counts.items() if count > 0 and find_container(path)}
    return Interpreter(story.get_cached(Program), values, counts, externals, save.turn_idx)


def run_host_call(data: str, story: Story, externals: Externals) -> tuple[Turn, dict[str, Value]]:
    """Run the only flow of `data` as a host call, which takes no fallback choice and needs no ending.

    Its current choices are placeholders for `CHOICE_COUNT()`. Return the turn and the resulting globals.
    """
    save = parse_save(data, "The state")
    (flow,) = save.flows.values()
    interpreter = _create_interpreter(save, story, "The state", externals)
    return _FlowReader(flow, interpreter, is_stamped=True).run_host_call(), interpreter.state.values


class _FlowReader:
    """Converts one flow to a pending turn."""

    def __init__(self, flow: Flow, interpreter: Interpreter, *, is_stamped: bool) -> None:
        self._flow, self._is_stamped = flow, is_stamped
        self._interpreter = interpreter
        self._program = interpreter.program
        self._threads_by_index = flow.choice_threads | {
            str(thread.thread_index): thread for thread in flow.callstack.threads
        }
        self._call_stacks_by_thread_id: dict[int, tuple[Frame | None, Temps]] = {}
        self._choices: list[Choice] = []
        self._choice_contexts: list[ChoiceContext] = []
        self._fallbacks: list[tuple[tuple[str, str], ChoiceContext]] = []

    def read_turn(self, operand_tokens: list[Any]) -> Turn:
        knot_path = infer_knot_path(self._flow, self._program.story)
        for saved_choice in self._flow.current_choices:
            self._read_choice(saved_choice, knot_path)
        if self._flow.is_mid_turn:
            return self._resume_turn(operand_tokens)
        lines = _decode_lines(self._flow.output_stream)
        return create_pending_turn(
            lines, self._choices, self._choice_contexts, knot_path, len(self._fallbacks)
        )

    def run_host_call(self) -> Turn:
        thread, choice_count = self._flow.thread, len(self._flow.current_choices)
        innermost = thread.callstack[-1]
        innermost.type = TUNNEL if innermost.type == HOST_CALL else innermost.type
        frame, temps = self._decode_call_stack(thread)
        frame = (frame[0], HOST_CALL, *frame[2:]) if frame else ("", HOST_CALL, {}, None, 1)
        block = self._program.get_block(*self._resolve_position(innermost), False)
        choices = [Choice("", (), ("", ""))] * choice_count
        contexts: list[ChoiceContext] = [(frame, temps, False)] * choice_count
        return self._interpreter.resume_turn(block, frame, temps, choices, contexts, [], None, [])

    def _read_choice(self, saved_choice: SavedChoice, flow_knot_path: str) -> None:
        text = saved_choice.text
        if not (found := self._find_choice_point(saved_choice)):
            location = _format_path_location(saved_choice.original_choice_path)
            raise create_mismatch_error(f'the choice "{text[:60]}" is not at its saved path, {location}')
        path, flags = found
        if not (thread := self._threads_by_index.get(str(saved_choice.original_thread_index))):
            raise create_mismatch_error(f'the choice "{text[:60]}" has no call stack')
        frame, temps = self._decode_call_stack(thread)
        route = path, (self._find_previous_container(thread) or self._program.story.root).path
        # The save does not record which choices came from threads, so infer that from the knot path.
        is_thread = get_knot_path(path) != flow_knot_path
        context = frame, {name: value for name, value in temps.items() if name != RETURN_TARGET}, is_thread
        if flags & IS_FALLBACK:
            self._fallbacks.append((route, context))
        else:
            self._choices.append(Choice(text, saved_choice.tags or (), route))
            self._choice_contexts.append(context)

    def _find_choice_point(self, saved_choice: SavedChoice) -> tuple[str, int] | None:
        """Return the canonical path and flags of the choice point, if its target and text still match."""
        try:
            container, index = self._program.story.root.resolve_path(saved_choice.original_choice_path)
        except StoryRuntimeError:
            return None
        if index is None or not isinstance(choice_point := _get_instruction(container, index), ChoicePoint):
            return None
        body = container.find_container(choice_point.target)
        if body is None or body is not container.find_container(saved_choice.target_path):
            return None
        # A loader keeps the old text of a choice that it cannot evaluate.
        if not (
            self._is_stamped or matches_choice_text(saved_choice.text, container, index, choice_point.flags)
        ):
            return None
        return container.get_child_path(index), choice_point.flags

    def _resume_turn(self, operand_tokens: list[Any]) -> Turn:
        *suspended_threads, running_thread = self._flow.callstack.threads
        thread_stack: Thread | None = None
        for count, thread in enumerate(suspended_threads, 1):
            container, index = self._resolve_position(thread.callstack[-1])
            frame, temps = self._decode_call_stack(thread)
            continuation = self._program.get_block(container, index + 1, False, (), container)
            thread_stack = continuation, temps, frame, len(thread.callstack), thread_stack, count
        innermost = running_thread.callstack[-1]
        block = self._program.get_block(
            *self._resolve_position(innermost),
            innermost.exp,
            (),
            self._find_previous_container(running_thread),
        )
        operands = [*map(decode_temp_value, operand_tokens)]
        frame, temps = self._decode_call_stack(running_thread)
        return self._interpreter.resume_turn(
            block, frame, temps, self._choices, self._choice_contexts, self._fallbacks, thread_stack, operands
        )

    def _decode_call_stack(self, thread: SavedThread) -> tuple[Frame | None, Temps]:
        """Return the innermost frame and the current temps of `thread`, cached by its identity."""
        if id(thread) not in self._call_stacks_by_thread_id:
            frame: Frame | None = None
            for depth, (caller, callee) in enumerate(pairwise(thread.callstack), 1):
                call_path = self._resolve_call_path(caller, callee.type)
                frame = call_path, callee.type, _decode_temps(caller), frame, depth
            self._call_stacks_by_thread_id[id(thread)] = frame, _decode_temps(thread.callstack[-1])
        return self._call_stacks_by_thread_id[id(thread)]

    def _resolve_call_path(self, caller: CallStackElement, kind: int) -> str:
        """Return the path of the instruction at `caller`, which must be a call of that `kind`.

        A loader moves the frame of a removed tunnel call to the instruction after which the flow continues.
        """
        container, index = self._resolve_position(caller)
        if kind not in (TUNNEL, FUNCTION):
            raise create_mismatch_error("it was saved during a host call to one of the story's functions")
        if _get_call_kind(_get_instruction(container, index)) != kind and not (
            kind == TUNNEL and self._is_stamped
        ):
            raise create_mismatch_error(
                f"its {'tunnel' if kind == TUNNEL else 'function'} call is not at its saved path,"
                f" {_format_path_location(container.path)}"
            )
        return container.get_child_path(index)

    def _resolve_position(self, element: CallStackElement) -> tuple[Container, int]:
        container = None if element.c_path is None else self._program.find_container(element.c_path)
        if container is None or element.idx > container.instruction_count:
            location = _format_path_location(element.c_path or "")[:100]
            raise create_mismatch_error(f"its saved position, {location}, does not exist")
        return container, element.idx

    def _find_previous_container(self, thread: SavedThread) -> Container | None:
        """Return the container that `thread` last executed, from which its next divert counts visits."""
        if (path := thread.previous_content_object) is None:
            return None
        return self._program.find_container(path) or self._program.find_container(path.rpartition(".")[0])


def _get_instruction(container: Container, index: int) -> Instruction | None:
    return container.instructions[index] if index < container.instruction_count else None


def _get_call_kind(instruction: Instruction | None) -> int | None:
    match instruction:
        case Divert(kind=DivertKind.TUNNEL_CALL):
            return TUNNEL
        case Divert(kind=DivertKind.FUNCTION_CALL) | ExternalCall():
            return FUNCTION
    return None


def _format_path_location(path: str) -> str:
    return format_location(get_knot_path(path))


def _decode_temps(element: CallStackElement) -> Temps:
    return {name: decode_temp_value(token) for name, token in element.temp.items()}


def _decode_lines(output_stream: list[Any]) -> tuple[Line, ...]:
    events = (get_output_event(decode_instruction(token)) for token in output_stream)
    return make_lines([event for event in events if event is not None])
