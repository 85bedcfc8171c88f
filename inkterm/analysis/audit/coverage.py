"""Line coverage in total, by file and by knot."""

from collections import defaultdict
from dataclasses import dataclass

from inkterm.analysis.audit.runner import Audit
from inkterm.analysis.control_flow.lines import LineKind, StoryLine
from inkterm.analysis.outline import Outline
from inkterm.formatting import truncate_text
from inkterm.reading.cleaning import to_single_line
from inkterm.story import Story

_MAX_EXCERPT_LENGTH = 80


@dataclass
class Coverage:
    line_count: int = 0
    reached_count: int = 0
    unreachable_count: int = 0
    """The lines that are proven unreachable."""

    @property
    def percentage(self) -> int:
        """Rounded down, so that 100 means every line."""
        return 100 * self.reached_count // self.line_count if self.line_count else 100


def compute_coverage(audit: Audit) -> tuple[Coverage, dict[str, Coverage], dict[str, Coverage]]:
    """Return the total, the coverage by file, and that by knot, which includes the knot's stitches."""
    total, by_file, by_knot = (
        Coverage(),
        defaultdict[str, Coverage](Coverage),
        defaultdict[str, Coverage](Coverage),
    )
    causes_by_line = {line: cause for cause in audit.causes for line in cause.lines}
    for line in audit.lines:
        cause, file = causes_by_line.get(line), line.location.file if line.location else str(audit.story.path)
        for coverage in (total, by_file[file], by_knot[line.owner.knot_path.partition(".")[0]]):
            coverage.line_count += 1
            coverage.reached_count += cause is None
            coverage.unreachable_count += cause is not None and cause.is_proven
    return total, by_file, by_knot


def get_line_excerpt(story: Story, line: StoryLine, max_length: int | None = _MAX_EXCERPT_LENGTH) -> str:
    """Return the start of the constant text of `line`, which is empty for logic."""
    text = " ".join(segment.text for segment in line.segments)
    if line.kind is LineKind.CHOICE:
        path = line.owner.container.get_child_path(line.owner.terminator_index)
        choice = story.get_cached(Outline).elements_by_path.get(path)
        text = choice.label if choice else ""
    text = to_single_line(text)
    return truncate_text(text, max_length or len(text))
