"""Replays a playthrough, and lists how the story now differs from it, with source lines."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from inkterm.analysis.control_flow.graph import FlowGraph, Segment
from inkterm.analysis.search.endings import Ending, find_ending
from inkterm.check.playthroughs.file_format import Marker, Playthrough, Row, normalize_text
from inkterm.check.playthroughs.following import follow_playthrough
from inkterm.check.playthroughs.recording import record_turns
from inkterm.check.playthroughs.replayer import Replayer
from inkterm.story_format.instructions import Text


class Change(NamedTuple):
    segment: Segment | None
    """The source of the first added row or, if there is none, of a row beside the removed ones."""
    removed_rows: tuple[Row, ...]
    added_rows: tuple[Row, ...]


class Comparison(NamedTuple):
    actual: Playthrough
    changes: list[Change]
    lost_row: Row | None
    """The recorded choice or jump that the story no longer has. `actual` stops before it."""
    lost_turn_count: int
    segment_ids: set[int]
    endings: set[Ending]


def compare_playthrough(replayer: Replayer, expected: Playthrough) -> Comparison:
    anchors, lost_row = follow_playthrough(replayer, expected)
    turns, hits_by_turn = [*replayer.game.turns], replayer.hits_by_turn
    actual = record_turns(expected.seed, turns)._replace(comments=expected.comments)
    changes: list[Change] = []
    expected_start = actual_start = 0
    for expected_index, turn_number in anchors:
        expected_rows = [
            row for rows in expected.paragraphs[expected_start : expected_index + 1] for row in rows
        ]
        numbered_rows = [
            (number, row)
            for number in range(actual_start, turn_number + 1)
            for row in actual.paragraphs[number]
        ]
        if expected_rows != [row for _, row in numbered_rows]:
            changes += _iter_changes(replayer, expected_rows, numbered_rows, turn_number)
        expected_start, actual_start = expected_index + 1, turn_number + 1
    endings = {
        find_ending(replayer.story, replayer.host, turn, hits)
        for turn, hits in zip(turns, hits_by_turn, strict=True)
    }
    return Comparison(
        actual,
        changes,
        lost_row,
        len(expected.paragraphs) - expected_start,
        {segment_id for hits in hits_by_turn for segment_id in hits},
        set(filter(None, endings)),
    )


def _iter_changes(
    replayer: Replayer,
    expected_rows: Sequence[Row],
    numbered_rows: Sequence[tuple[int, Row]],
    turn_number: int,
) -> Iterator[Change]:
    actual_rows = [row for _, row in numbered_rows]
    for tag, expected_start, expected_stop, start, stop in SequenceMatcher(
        None, expected_rows, actual_rows
    ).get_opcodes():
        if tag != "equal":
            nearby_rows = [*numbered_rows[start:], *reversed(numbered_rows[:start])]
            segments = (_find_source(replayer, *numbered_row) for numbered_row in nearby_rows)
            segment = next(filter(None, segments), None) or _get_last_segment(replayer, turn_number)
            yield Change(
                segment, tuple(expected_rows[expected_start:expected_stop]), tuple(actual_rows[start:stop])
            )


def _find_source(replayer: Replayer, turn_number: int, row: Row) -> Segment | None:
    """Return the segment that produced `row`: for text, the one with the longest constant part of it."""
    graph = replayer.story.get_cached(FlowGraph)
    if row.marker in (Marker.CHOICE, Marker.TAKEN_CHOICE):
        choices = replayer.game.turns[turn_number].choices
        choice = next(choice for choice in choices if normalize_text(choice.text) == row.text)
        return graph.find_choice_point(choice.choice_point_path)
    if row.marker is Marker.DIAGNOSTIC:
        return _get_last_segment(replayer, turn_number)
    scores = {
        graph.segments[segment_id]: _score_source(graph.segments[segment_id], row.text)
        for segment_id in dict.fromkeys(replayer.hits_by_turn[turn_number])
    }
    return max((segment for segment in scores if scores[segment]), key=scores.__getitem__, default=None)


def _score_source(segment: Segment, text: str) -> int:
    """Return the total length of the constant texts of `segment` that occur in `text`."""
    parts = (normalize_text(part.text) for part in segment.instructions if type(part) is Text)
    return sum(len(part) for part in parts if part in text)


def _get_last_segment(replayer: Replayer, turn_number: int) -> Segment | None:
    hits = replayer.hits_by_turn[turn_number]
    return replayer.story.get_cached(FlowGraph).segments[hits[-1]] if hits else None
