"""Selects the instruction whose execution shows that a segment ran.

The runtime skips some compiler-generated instructions, so that is not always the segment's first.
"""

from itertools import count

from inkterm.analysis.control_flow.expressions import Position
from inkterm.analysis.control_flow.graph import FlowGraph, Segment
from inkterm.story_format.container import get_parameter_names
from inkterm.story_format.instructions import Command

_SKIPPED_COMMANDS = (Command.NO_OPERATION, Command.END_STRING)
_SEQUENCE_CASE_START = [Command.BEGIN_EVALUATION, Command.DUPLICATE]


def map_witnesses(graph: FlowGraph) -> dict[Position, list[int]]:
    """Return the ids of the segments that each position is the witness of. Its own segment is last."""
    segment_ids: dict[Position, list[int]] = {}
    own_witnesses = []
    for segment in graph.segments:
        if position := _find_own_witness(segment):
            own_witnesses.append((position, segment.id))
        elif position := _find_shared_witness(graph, segment):
            segment_ids.setdefault(position, []).append(segment.id)
    for position, segment_id in own_witnesses:
        segment_ids.setdefault(position, []).append(segment_id)
    return segment_ids


def is_observable(segment: Segment) -> bool:
    """Return whether `segment` has an instruction that the runtime never skips."""
    return _find_own_witness(segment) is not None


def _find_own_witness(segment: Segment) -> Position | None:
    container = segment.container
    if segment.instructions[:2] == _SEQUENCE_CASE_START and segment.is_sequence_test:
        return None
    parameter_count = 0 if segment.start else len(get_parameter_names(container, 0))
    for index, instruction in zip(count(segment.start), segment.instructions):
        if index >= parameter_count and instruction not in _SKIPPED_COMMANDS:
            return container.path, index
    return None


def _find_shared_witness(graph: FlowGraph, segment: Segment) -> Position | None:
    """Return the witness of the start of the sequence that `segment` tests, or else of what follows it."""
    other = graph.find_segment(segment.container, 0) if segment.is_sequence_test else segment
    # Without a witness, a segment that is not a test only falls through, so this cannot cycle.
    while other and not (position := _find_own_witness(other)):
        other = other.edges[-1].target if other.edges and not other.is_sequence_test else None
    return position if other else None
