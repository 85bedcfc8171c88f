"""Finds where a flow goes whose callers, or whose whole position, the new story no longer has."""

from collections.abc import Iterable, Mapping

from inkterm.analysis.data_flow import TUNNEL_RETURN_KEY, DataFlow
from inkterm.analysis.graphs import find_reachable
from inkterm.analysis.outline import Outline
from inkterm.migration.export.encoding import encode_prefix_table, join_path
from inkterm.migration.export.positions import PositionMap
from inkterm.migration.export.schema import STORY_START, PrefixTable
from inkterm.migration.export.state import Json, create_frame
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.strategies.call_stack_repair import CallStackRepair, InferredCalls
from inkterm.runtime.turn import Turn
from inkterm.saves.inkle.writer import encode_elements, format_document
from inkterm.story import Story
from inkterm.story_format.container import Container
from inkterm.story_format.encoding import encode_value
from inkterm.story_format.instructions import (
    ChoicePoint,
    Command,
    Divert,
    ExternalCall,
    NestedContainer,
    VariableWrite,
)

_EFFECT_TYPES = VariableWrite, Divert, ExternalCall, NestedContainer, ChoicePoint


def infer_callers(
    alignment: Alignment, positions: PositionMap, *, has_lost_caller: bool
) -> dict[str, InferredCalls]:
    """Return the calls to put outside a frame in each old element at which that frame can be outermost."""
    old_flow, repair = alignment.old.story.get_cached(DataFlow), alignment.get_cached(CallStackRepair)
    if has_lost_caller:
        lost_paths = (join_path(*call) for call, new in positions.call_sites.items() if new is None)
        lost_calls = (node for node in old_flow.find_nodes(lost_paths) if node in old_flow.calls)
        roots = [old_flow.calls[node][0] for node in lost_calls if old_flow.calls_tunnel(node)]
    else:
        roots = old_flow.entry_nodes
    successors = [
        [old_flow.calls[node][1]] if node in old_flow.calls and old_flow.calls_tunnel(node) else targets
        for node, targets in enumerate(old_flow.successors)
    ]
    nodes = find_reachable(successors, roots)
    return {
        path: repair.infer_outer_calls(path, has_lost_caller=has_lost_caller)
        for path, old in alignment.old.elements_by_path.items()
        if old in alignment.old_to_new and not nodes.isdisjoint(old_flow.find_nodes([path]))
    }


def encode_callers(
    calls_by_path: Mapping[str, InferredCalls], alignment: Alignment, call_stacks: list[str]
) -> PrefixTable[int | None]:
    """Return indices into `call_stacks`, to which the missing entries are appended."""
    indices: dict[tuple[str, ...], int | None] = {(): None}
    for calls in calls_by_path.values():
        if calls.paths not in indices:
            text = format_document([_create_call_frame(alignment, path) for path in calls.paths])
            call_stacks += [] if text in call_stacks else [text]
            indices[calls.paths] = call_stacks.index(text)
    table = {path: indices[calls.paths] for path, calls in calls_by_path.items()} | {"": None}
    return encode_prefix_table(table, None) if len(indices) > 1 else {}


def _create_call_frame(alignment: Alignment, new_path: str) -> Json:
    """Return a frame at the call `new_path`, with a possible value for each temp that is read after it."""
    flow = alignment.new.story.get_cached(DataFlow)
    examples = alignment.get_cached(CallStackRepair).find_example_arguments(new_path)
    nodes = flow.find_continuation(new_path)
    temps = {name: encode_value(value) for name, value in examples.items() if flow.is_live(name, nodes)}
    return create_frame(new_path) | {"temp": temps}


def find_returning_targets(story: Story, targets: Iterable[str]) -> list[str]:
    flow = story.get_cached(DataFlow)
    return sorted({path for path in targets if flow.is_live(TUNNEL_RETURN_KEY, flow.find_nodes([path]))})


def create_restart_frames(outline: Outline, turn: Turn) -> list[Json]:
    """Return frames shortly before the choices of the first `turn`, and after its assignments."""
    for choice, (frame, temps, is_thread) in zip(turn.choices, turn.choice_contexts, strict=True):
        element = outline.elements_by_path.get(choice.choice_point_path)
        if element and element.choice_group and not is_thread:
            container, index = element.choice_group
            return encode_elements(
                join_path(container.path, _find_start_of_text(container, index)), frame, temps
            )
    return [create_frame(STORY_START)]


def _find_start_of_text(container: Container, stop: int) -> int:
    """Return the start of the lines before the index `stop` that do nothing but print and start threads."""
    start, instructions = stop, container.instructions
    for index in reversed(range(stop)):
        is_thread = index > 0 and instructions[index - 1] is Command.START_THREAD
        if instructions[index] is Command.NEWLINE:
            start = index + 1
        elif not is_thread and type(instructions[index]) in _EFFECT_TYPES:
            return start
    return 0
