"""Infers the paths that inkle's runtime saves and a `Turn` does not record, from the story's control flow."""

from collections.abc import Iterator
from typing import NamedTuple

from inkterm.runtime.call_stack import CONTEXT_IS_THREAD
from inkterm.runtime.turn import Turn
from inkterm.story import Story
from inkterm.story_format.container import Container, get_knot_path
from inkterm.story_format.instructions import (
    HAS_CONDITION,
    IS_FALLBACK,
    ChoicePoint,
    Command,
    Divert,
    DivertKind,
    Text,
)

type Position = tuple[Container, int]


class StopPosition(NamedTuple):
    last_path: str | None
    """The instruction that the main thread executed last, if it can be inferred."""
    fallback_paths: tuple[str, ...] = ()
    """The choice points of the unconditional fallback choices that follow the last visible choice."""


def infer_stop_position(turn: Turn, story: Story) -> StopPosition:
    pairs = zip(turn.choices, turn.choice_contexts, strict=True)
    if paths := [choice.choice_point_path for choice, context in pairs if not context[CONTEXT_IS_THREAD]]:
        container, index = story.root.resolve_path(paths[-1])
        return _follow_to_stop(container, index or 0)
    if not (knot := story.root.find_container(turn.place)):
        return StopPosition(None)
    positions = _find_thread_starts(knot, turn) if turn.choices else _find_final_texts(knot, turn)
    stops = {_follow_to_stop(*position) for position in positions}
    return stops.pop() if len(stops) == 1 else StopPosition(None)


def _find_thread_starts(knot: Container, turn: Turn) -> list[Position]:
    """Return the thread diverts in `knot` that lead to the last choice of `turn`, or else all of them."""
    choice_knot_path = get_knot_path(turn.choices[-1].choice_point_path)
    diverts, matching_diverts = [], []
    for container, index in _iter_positions(knot):
        match container.instructions[index : index + 2]:
            case [Command.START_THREAD, Divert(target_path)]:
                diverts.append((container, index + 1))
                if (target := container.find_container(target_path)) and target.path == choice_knot_path:
                    matching_diverts.append(diverts[-1])
    return matching_diverts or diverts


def _find_final_texts(knot: Container, turn: Turn) -> Iterator[Position]:
    """Yield the texts in `knot` with which the last line of `turn` ends."""
    last_line = next((line.text for line in reversed(turn.lines) if line.text), "")
    for container, index in _iter_positions(knot):
        match container.instructions[index]:
            case Text(text) if text.strip() and last_line.endswith(text.strip()):
                yield container, index


def _iter_positions(knot: Container) -> Iterator[Position]:
    """Yield every position in `knot`, excluding its stitches."""
    pending = [knot]
    while pending:
        container = pending.pop()
        yield from ((container, index) for index in range(container.instruction_count))
        children = (*container.iter_inline_children(), *container.iter_named_children())
        pending += (child for child in children if get_knot_path(child.path) == knot.path)


def _follow_to_stop(container: Container, index: int) -> StopPosition:
    """Follow the flow after the instruction at `index`, skipping calls, threads and conditional diverts."""
    last_path, fallback_paths = container.get_child_path(index), []
    followed_paths: set[str] = set()
    index += 1
    while True:
        if index >= container.instruction_count:
            parent, index_in_parent = container.parent, container.index
            if parent is None or index_in_parent is None:
                break
            container, index = parent, index_in_parent + 1
            continue
        if child := container.get_child(index):
            container, index, last_path = child, 0, last_path if child.instruction_count else child.path
            continue
        instruction, path = container.instructions[index], container.get_child_path(index)
        index += 1
        match instruction:
            case Command.DONE:
                break
            case Command.END | Command.TUNNEL_RETURN | Command.FUNCTION_RETURN:
                return StopPosition(None)
            case Command.START_THREAD:
                path, index = container.get_child_path(index), index + 1
            case ChoicePoint(_, flags) if flags & (IS_FALLBACK | HAS_CONDITION) == IS_FALLBACK:
                fallback_paths.append(path)
            case Divert(target, DivertKind.JUMP, is_conditional=False) as divert:
                if divert.is_variable or path in followed_paths:
                    return StopPosition(None)
                followed_paths.add(path)
                target_container, target_index = container.resolve_path(target)
                if not _is_start_text(target_container):
                    container, index = target_container, target_index or 0
        last_path = path
    return StopPosition(last_path, tuple(fallback_paths))


def _is_start_text(container: Container) -> bool:
    """Return whether `container` is the start text of a choice, which diverts back to its caller."""
    return container.name == "s" and get_knot_path(container.path) != container.path
