"""Finds a real path to a knot, a label or a source line."""

import re
from collections import defaultdict
from collections.abc import Callable
from difflib import get_close_matches
from functools import partial
from pathlib import PurePath

from inkterm.analysis.audit.reasons import find_causes
from inkterm.analysis.control_flow.expressions import format_path
from inkterm.analysis.control_flow.graph import FlowGraph, Segment
from inkterm.analysis.control_flow.lines import LineTable
from inkterm.analysis.paths import ChoicePath
from inkterm.analysis.search.context import SearchContext
from inkterm.analysis.search.corpus import Corpus
from inkterm.analysis.search.player import Player
from inkterm.analysis.search.targeted import TargetSearch
from inkterm.analysis.worker_pool import start_background_tasks
from inkterm.errors import InkError
from inkterm.story import Story
from inkterm.story.host import Host

_SINGLE_PROCESS_WORK, _MAX_PROCESS_COUNT = 200_000, 4
_MIN_WORK, _MIN_TURN_COUNT, _MAX_WORK = 6_000_000, 50_000, 40_000_000
"""A search fails after both minimums, or at the maximum."""
_EXACT_WORK, _EXACT_WORK_AFTER_MISMATCH = 500_000, 8_000_000
_SOURCE_NAME_PATTERN = re.compile(r"(?!b$|s\d*$)\w+")
"""Excludes the names that the compiler gives to branches, choices and gathers."""
_LINE_TARGET_PATTERN = re.compile(r"(?:(.*):)?([0-9]{1,9})")


class PathNotFoundError(InkError):
    """The target exists, but no path to it was found. The message gives the reason."""


def find_path_to(
    story: Story,
    host: Host,
    target: str,
    seed: int = 0,
    is_cancelled: Callable[[], bool] = lambda: False,
    *,
    process_count: int = 1,
) -> ChoicePath:
    """Return a short path whose last turn runs `target`: a knot, stitch or label, FILE:LINE, or LINE.

    The search starts with `seed`, and tries other seeds too. It polls `is_cancelled` between slices of work.
    One that takes long is repeated in `process_count` processes, and the first result counts.
    """
    segments = _resolve_target(story, target.strip())
    context, target_ids = SearchContext(story, host, seed), [segment.id for segment in segments]
    if context.reachability.segments.isdisjoint(segments):
        raise PathNotFoundError(
            f"No path leads to {target}. {_find_reason(context, Corpus(), segments)}".strip()
        )
    search = TargetSearch(context, target_ids)
    path = _search_in_parallel(context, search, target_ids, is_cancelled, process_count)
    if path and _reaches_target(context.player, path, search):
        return path
    # An error in pruned code, or a long turn that is not endless, shows only in an exact search.
    is_mismatch = bool(path or search.corpus.endless_segment_ids)
    exact_search = TargetSearch(context, target_ids, is_exact=True)
    work_limit = _EXACT_WORK_AFTER_MISMATCH if is_mismatch else _EXACT_WORK
    if path := exact_search.find_path(lambda player: player.work > work_limit or is_cancelled()):
        return path
    reason = _find_reason(context, (exact_search if is_mismatch else search).corpus, segments)
    raise PathNotFoundError(f"No path to {target} was found. {reason}".strip())


def _search_in_parallel(
    context: SearchContext,
    search: TargetSearch,
    target_ids: list[int],
    is_cancelled: Callable[[], bool],
    process_count: int,
) -> ChoicePath | None:
    """Run `search` and, unless it is quick, other random streams of it in the background."""
    if path := search.find_path(lambda player: player.work > _SINGLE_PROCESS_WORK or is_cancelled()):
        return path
    streams = range(1, min(process_count, _MAX_PROCESS_COUNT))
    with start_background_tasks(context, partial(_search_stream, target_ids), streams) as futures:

        def get_background_path() -> ChoicePath | None:
            return next(filter(None, (future.result() for future in futures if future.done())), None)

        path = search.find_path(
            lambda player: _is_exhausted(player) or is_cancelled() or get_background_path()
        )
        return path or get_background_path()


def _search_stream(target_ids: list[int], context: SearchContext, stream: int) -> ChoicePath | None:
    return TargetSearch(context, target_ids, stream).find_path(_is_exhausted)


def _is_exhausted(player: Player) -> bool:
    return player.work > _MAX_WORK or (player.work > _MIN_WORK and player.turn_count > _MIN_TURN_COUNT)


def _reaches_target(player: Player, path: ChoicePath, search: TargetSearch) -> bool:
    # The game that is opened runs an endless last turn to its limit anyway.
    player.verifies_aborted_turns, player.endless_segment_ids = (
        False,
        search.corpus.endless_segment_ids.copy(),
    )
    player.start_game(path.seed, may_abort=not path.steps)
    for count, step in enumerate(path.steps, 1):
        if step not in player.menu.steps:
            return False
        player.play_step(step, may_abort=count == len(path.steps))
    return search.is_at_target(player)


def _resolve_target(story: Story, target: str) -> list[Segment]:
    """Return the segments of which one must run."""
    if match := _LINE_TARGET_PATTERN.fullmatch(target):
        return _resolve_line(story, match[1], int(match[2]))
    segments_by_name, choice_labels = defaultdict[str, list[Segment]](list), story.choice_labels
    for segment in story.get_cached(FlowGraph).segments:
        for container in segment.container.ancestry:
            if label := choice_labels.get(container.path):
                segments_by_name[f"{segment.knot_path}.{label}".lstrip(".")].append(segment)
            elif container.path == target or _SOURCE_NAME_PATTERN.fullmatch(container.name):
                segments_by_name[format_path(container.path)].append(segment)
    if not target or target not in segments_by_name:
        matches = get_close_matches(target, story.knots, 1)
        remedy = f"Did you mean {matches[0]}?" if matches else "Pass a knot, knot.stitch or FILE:LINE."
        raise InkError(f"The story has no knot, stitch or label called {target!r}. {remedy}")
    return segments_by_name[target]


def _resolve_line(story: Story, file_name: str | None, line_number: int) -> list[Segment]:
    """A line without content, such as a knot's header, stands for the next line with content."""
    lines = story.get_cached(LineTable).lines
    if not any(line.location for line in lines):
        raise InkError("A compiled story has no line numbers. Pass a knot, or play the .ink file.")
    parts = PurePath(file_name or story.files[0]).parts if file_name or story.files else ()
    files = [*dict.fromkeys(line.location.file for line in lines if line.location)]
    matches = [file for file in files if _has_common_suffix(PurePath(file).parts, parts)]
    matches = [file for file in matches if PurePath(file).parts == parts] or matches
    if len(matches) != 1:
        problem = "several files" if matches else "no file with content"
        names = ", ".join(matches or files)
        raise InkError(f"The story has {problem} called {file_name!r}. Pass one of: {names}.")
    for line in lines:
        if line.location and line.location.file == matches[0] and line.location.line >= line_number:
            return line.segments
    raise InkError(f"{matches[0]} has no content at or after line {line_number}. Pass an earlier line.")


def _has_common_suffix(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    return all(a == b for a, b in zip(reversed(first), reversed(second), strict=False))


def _find_reason(context: SearchContext, corpus: Corpus, segments: list[Segment]) -> str:
    """Return the reason for the first line in `segments` that could run or, if none can, for the first."""
    target_segments = set(segments)
    explanations = [
        (cause.is_proven, min(segment.id for segment in line.segments), cause.explain_line(line))
        for cause in find_causes(context, corpus)
        for line in cause.lines
        if not target_segments.isdisjoint(line.segments)
    ]
    return min(explanations)[2] if explanations else ""
