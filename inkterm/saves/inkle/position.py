"""How inkle's runtime records a position, and the knot that a saved flow is in."""

from collections.abc import Iterator
from itertools import pairwise

from inkterm.saves.inkle.schema import Flow
from inkterm.story import Story
from inkterm.story_format.container import Container, get_knot_path
from inkterm.story_format.instructions import ChoicePoint, Command, Divert

_STOP_COMMANDS = Command.START_THREAD, Command.DONE, Command.END


def infer_knot_path(flow: Flow, story: Story | None) -> str:
    """Return the knot or stitch of the main thread of `flow`.

    A host call to an ink function overwrites the last executed path, so the choices decide in that case.
    """
    if flow.is_mid_turn:
        return get_knot_path(flow.callstack.threads[0].callstack[-1].c_path or "")
    knot_path = get_knot_path(flow.thread.previous_content_object or "")
    choice_knots = [get_knot_path(choice.original_choice_path) for choice in flow.current_choices]
    if knot_path in choice_knots:
        return knot_path
    if story is None:
        return choice_knots[-1] if choice_knots else knot_path
    knot = story.root.find_container(knot_path) if knot_path else None
    if knot and any(map(_can_stop_flow, _iter_containers(knot))):
        return knot_path
    if not choice_knots:
        return ""
    targets_by_knot = story.get_cached(find_thread_targets)
    thread_knots = set[str]().union(*targets_by_knot.values())
    candidates = [path for path in choice_knots if path not in thread_knots] or [
        path for path, targets in targets_by_knot.items() if targets.issuperset(choice_knots)
    ]
    return (candidates or choice_knots)[-1]


def find_thread_targets(story: Story) -> dict[str, set[str]]:
    """Return the knots and stitches that each knot or stitch starts as threads."""
    targets_by_knot: dict[str, set[str]] = {}
    for container in _iter_containers(story.root):
        for command, divert in pairwise(container.instructions):
            if command is Command.START_THREAD and type(divert) is Divert:
                target = None if divert.is_variable else container.find_container(divert.target)
                targets = targets_by_knot.setdefault(get_knot_path(container.path), set())
                targets.update([get_knot_path(target.path)] if target else [])
    return targets_by_knot


def find_successor(container: Container, index: int) -> tuple[str, int] | None:
    """Return the position that the runtime stores for `index`: past the end, it continues in the parent."""
    while index >= container.instruction_count:
        if container.parent is None or container.index is None:
            return None
        index, container = container.index + 1, container.parent
    return container.path, index


def _can_stop_flow(container: Container) -> bool:
    """Return whether `container` has an instruction that no function can have."""
    return any(
        type(instruction) is ChoicePoint or instruction in _STOP_COMMANDS
        for instruction in container.instructions
    )


def _iter_containers(root: Container) -> Iterator[Container]:
    pending = [root]
    while pending:
        yield (container := pending.pop())
        pending += [*container.iter_inline_children(), *container.iter_named_children()]
