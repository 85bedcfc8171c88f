"""Tells the endings of a story apart, also where they all divert to one final knot."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from inkterm.analysis.control_flow.graph import FlowGraph
from inkterm.analysis.control_flow.lines import LineTable
from inkterm.runtime.turn import Turn
from inkterm.story import Story
from inkterm.story.host import Host
from inkterm.story_format.instructions import Command


class Ending(NamedTuple):
    segment_id: int
    """That of its END or DONE or, where the compiler added the DONE, of the last line before it."""
    divert_segment_id: int | None
    """That of the divert by which the last turn entered a final knot that several diverts lead to."""


def find_ending(story: Story, host: Host, turn: Turn, hits: Sequence[int]) -> Ending | None:
    """Return the ending that `turn` is, if any. It executed the segments `hits`."""
    if turn.choices or turn.metadata.error or not hits or (host.knots and not turn.number):
        return None
    last_segment = story.get_cached(FlowGraph).segments[hits[-1]]
    if last_segment.knot_path or last_segment.terminator is Command.END:
        return Ending(last_segment.id, _find_divert_to_shared_part(story, hits))
    lines = story.get_cached(LineTable).lines_by_segment_id
    return Ending(next((id for id in reversed(hits) if id in lines), last_segment.id), None)


def _find_divert_to_shared_part(story: Story, hits: Sequence[int]) -> int | None:
    segments, entry_counts = story.get_cached(FlowGraph).segments, story.get_cached(_count_knot_entries)
    knot_paths = [segments[segment_id].knot_path for segment_id in hits]
    knot_path = knot_paths[-1]
    while first_index := knot_paths.index(knot_path):
        if entry_counts[knot_path] > 1:
            return hits[first_index - 1]
        knot_path = knot_paths[first_index - 1]
    return None


def _count_knot_entries(story: Story) -> Counter[str]:
    """Return the number of edges that lead into each knot or stitch from outside it."""
    return Counter(
        target.knot_path
        for segment in story.get_cached(FlowGraph).segments
        for _, target in segment.edges
        if target.knot_path != segment.knot_path
    )
