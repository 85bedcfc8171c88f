"""The lines that coverage counts, and the segments that decide whether each was reached."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum, auto

from inkterm.analysis.control_flow.graph import RETURN_COMMANDS, EdgeKind, FlowGraph, Segment
from inkterm.errors import SourceLocation
from inkterm.story import Story
from inkterm.story_format.instructions import (
    RETURN_TARGET,
    ChoicePoint,
    Command,
    Divert,
    ExternalCall,
    VariableWrite,
)


class LineKind(IntEnum):
    """A line has the first kind that applies to one of its segments."""

    CHOICE = auto()
    """It is reached when the choice is taken."""
    TEXT = auto()
    """It is reached when any of its text is printed."""
    LOGIC = auto()


@dataclass(eq=False)
class StoryLine:
    """A source line or, in a story without a source map, one choice or run of text."""

    kind: LineKind
    owner: Segment
    """The first segment of that kind. For a choice, it ends in the choice point."""
    segments: list[Segment] = field(default_factory=list)
    """The line is reached if one of these is."""
    index: int = 0
    """Its position in the line table."""

    @property
    def location(self) -> SourceLocation | None:
        return self.owner.location


class LineTable:
    """Obtain it with `story.get_cached(LineTable)`."""

    def __init__(self, story: Story) -> None:
        lines_by_key: dict[object, StoryLine] = {}
        for segment in story.get_cached(FlowGraph).segments:
            for kind, witness in _classify_segment(segment):
                line = lines_by_key.get(key := segment.location or segment)
                if line is None or kind < line.kind:
                    line = lines_by_key[key] = StoryLine(kind, segment)
                if kind == line.kind:
                    line.segments.append(witness)
        self.lines = [*lines_by_key.values()]
        """In source order, within each file."""
        file_indices = {str(path): index for index, path in enumerate(story.files)}
        self.lines.sort(
            key=lambda line: (file_indices.get(at.file, 0), at.line) if (at := line.location) else (0, 0)
        )
        self.lines_by_segment_id: dict[int, list[StoryLine]] = {}
        for index, line in enumerate(self.lines):
            line.index = index
            for segment in line.segments:
                self.lines_by_segment_id.setdefault(segment.id, []).append(line)


def _classify_segment(segment: Segment) -> Iterator[tuple[LineKind, Segment]]:
    """Yield the kind that `segment` gives its line, with the segment that must run, unless it gives none."""
    if type(segment.terminator) is ChoicePoint:
        yield from ((LineKind.CHOICE, target) for kind, target in segment.edges if kind is EdgeKind.CHOICE)
    elif segment.text.strip() or (segment.location and Command.PRINT in segment.instructions):
        yield LineKind.TEXT, segment
    elif segment.location and _has_written_logic(segment):
        yield LineKind.LOGIC, segment


def _has_written_logic(segment: Segment) -> bool:
    """Return whether `segment` has a statement, as opposed to only instructions that the compiler adds."""
    if any(
        type(write) is VariableWrite and write.name != RETURN_TARGET and expression.instruction is not None
        for write, expression in segment.statements
    ):
        return True
    match terminator := segment.terminator:
        case Divert(target, is_conditional=False):
            name = target.rpartition(".")[2]
            is_generated = name.isdecimal() or name.startswith("g-") or name in ("b", "s", RETURN_TARGET)
            return not is_generated and segment.instructions[0] is not Command.NO_OPERATION
        case Command.DONE:
            return bool(segment.knot_path)
    return terminator is Command.END or terminator in RETURN_COMMANDS or type(terminator) is ExternalCall
