"""Selects the source line to show for an issue, in each of the two versions."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

from inkterm.check.result import Issue
from inkterm.errors import SourceLocation
from inkterm.story import Story


class Excerpt(NamedTuple):
    file: str
    lines: Sequence[str]
    """All lines of `file`."""
    line_number: int
    is_subject: bool = True
    """False if the line is only the nearest to where the subject would be."""


def select_excerpts(
    issue: Issue, old_story: Story, new_story: Story
) -> tuple[Excerpt | None, Excerpt | None]:
    """Return the old and the new excerpt. If `issue` locates only one, find the other by its text."""
    old_source, new_source = issue.old_source, None
    if location := issue.location:
        source = SourceLocation(location.file, location.line)
        old_source, new_source = (source, None) if location.is_old else (old_source, source)
    old_excerpt, new_excerpt = _read_excerpt(old_story, old_source), _read_excerpt(new_story, new_source)
    return (
        old_excerpt or (new_excerpt and _find_counterpart(new_excerpt, old_story)),
        new_excerpt or (old_excerpt and _find_counterpart(old_excerpt, new_story)),
    )


def _read_excerpt(story: Story, source: SourceLocation | None) -> Excerpt | None:
    text = story.get_source_text(source.file) if source else None
    return Excerpt(source.file, text.split("\n"), source.line) if source and text else None


def _find_counterpart(excerpt: Excerpt, story: Story) -> Excerpt | None:
    """Return the line of `story` that equals that of `excerpt`, or else follows the nearest that does."""
    name = PurePath(excerpt.file).name
    file = next((path for path in story.files if path.name == name), story.path)
    if not (counterpart := _read_excerpt(story, SourceLocation(str(file), 1))):
        return None
    lines = [line.strip() for line in counterpart.lines]
    line_counts = Counter(lines)
    for distance, line in enumerate(map(str.strip, reversed(excerpt.lines[: excerpt.line_number]))):
        if line and line_counts[line] == 1:
            line_number = min(lines.index(line) + 1 + bool(distance), len(lines))
            return counterpart._replace(line_number=line_number, is_subject=distance <= 1)
    return counterpart._replace(is_subject=False)
