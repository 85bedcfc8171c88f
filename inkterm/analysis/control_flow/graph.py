"""The control-flow graph: straight runs of instructions within one source line, and their edges."""

from bisect import bisect_right
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from inkterm.analysis.control_flow.expressions import OPAQUE, Decompiler, Expression
from inkterm.errors import SourceLocation, StoryRuntimeError
from inkterm.story import Story
from inkterm.story_format.container import GLOBAL_DECLARATIONS, Container, get_knot_path
from inkterm.story_format.instructions import (
    RETURN_TARGET,
    ChoicePoint,
    Command,
    Divert,
    DivertKind,
    ExternalCall,
    Instruction,
    Literal,
    NestedContainer,
    Text,
    VariableReference,
    VariableWrite,
)
from inkterm.values.types import DivertTarget

STOP_COMMANDS = (Command.DONE, Command.END)
RETURN_COMMANDS = (Command.FUNCTION_RETURN, Command.TUNNEL_RETURN)
_START_TEXT_CONTAINER = "s"


class EdgeKind(Enum):
    NEXT = auto()
    """A fall-through or a divert."""
    TRUE = auto()
    FALSE = auto()
    CHOICE = auto()
    """From a choice point to its body. It depends on the condition, if there is one."""
    CALL = auto()
    """To a function, a tunnel, a thread or the start text of a choice."""
    CONTINUATION = auto()
    """To the instruction after a call."""
    REFERENCE = auto()
    """From a divert target value, which a divert to a variable can follow later."""


class Edge(NamedTuple):
    kind: EdgeKind
    target: Segment


class Segment:
    """Consecutive instructions of one container and source line. Only the last can transfer control."""

    __slots__ = (
        "arguments",
        "container",
        "edges",
        "id",
        "instructions",
        "knot_path",
        "location",
        "start",
        "statements",
        "text",
    )

    def __init__(
        self, id: int, container: Container, start: int, knot_path: str, location: SourceLocation | None
    ) -> None:
        self.knot_path = knot_path
        self.id, self.container, self.start, self.location = id, container, start, location
        self.instructions: list[Instruction] = []
        self.statements: list[tuple[Instruction, Expression]] = []
        """Each instruction that consumes an expression, with that expression."""
        self.arguments: tuple[tuple[str, str, Expression], ...] = ()
        """The knot path, the parameter name and the value of each argument of its final divert or call."""
        self.text = ""
        """The constant text that it prints, apart from that of choices."""
        self.edges: list[Edge] = []

    @property
    def terminator(self) -> Instruction:
        return self.instructions[-1]

    @property
    def terminator_index(self) -> int:
        return self.start + len(self.instructions) - 1

    @property
    def condition(self) -> Expression | None:
        """The condition of the final conditional divert or choice point."""
        if self.statements and type(terminator := self.terminator) in (Divert, ChoicePoint):
            instruction, expression = self.statements[-1]
            return expression if instruction is terminator else None
        return None

    @property
    def is_sequence_test(self) -> bool:
        """Whether its condition selects an element of a sequence or shuffle."""
        parts = self.condition.iter_subexpressions() if self.condition else ()
        return any(part.instruction is Command.VISIT_INDEX for part in parts)

    @property
    def has_dynamic_divert(self) -> bool:
        """Whether it ends in a divert, call or tunnel return whose target is a value."""
        if self.terminator is Command.TUNNEL_RETURN:
            return self.statements[-1][1].instruction != Literal(None)
        divert = self.terminator
        return type(divert) is Divert and divert.is_variable and divert.target != RETURN_TARGET

    def iter_assignments(self) -> Iterator[tuple[str, Expression]]:
        """Yield the name and value of each assignment. That of a `ref` argument is opaque."""
        for instruction, expression in self.statements:
            if type(instruction) is VariableWrite and instruction.name != RETURN_TARGET:
                yield instruction.name, expression
        for instruction in self.instructions:
            if type(instruction) is VariableReference:
                yield instruction.name, OPAQUE


class FlowGraph:
    """Obtain it with `story.get_cached(FlowGraph)`."""

    def __init__(self, story: Story) -> None:
        self.story = story
        self.segments: list[Segment] = []
        self._segments_by_container: dict[Container, list[Segment]] = {}
        pending_containers = [(story.root, OPAQUE, False)]
        while pending_containers:
            pending_containers += reversed([*self._split_container(*pending_containers.pop())])
        for segment in self.segments:
            segment.edges = [Edge(kind, target) for kind, target in self._iter_edges(segment) if target]
        self.start = self.find_segment(story.root, 0)

    def find_segment(self, container: Container, index: int) -> Segment | None:
        """Return the segment in which execution continues at `index`, or None if the content runs out."""
        while True:
            if index >= container.instruction_count:
                if container.parent is None or (child_index := container.index) is None:
                    return None
                container, index = container.parent, child_index + 1
            elif child := container.get_child(index):
                container, index = child, 0
            else:
                segments = self._segments_by_container.get(container)
                position = bisect_right(segments or (), index, key=lambda segment: segment.start)
                return segments[position - 1] if segments else None

    def resolve_path(self, path: str, source: Container | None = None) -> Segment | None:
        """Return the segment at `path`, which can be relative to `source`, or None if it does not exist."""
        try:
            container, index = (source or self.story.root).resolve_path(path)
        except StoryRuntimeError:
            return None
        return self.find_segment(container, index or 0)

    def find_choice_point(self, path: str) -> Segment:
        """Return the segment that ends in the choice point at `path`, which must exist."""
        segment = self.resolve_path(path)
        assert segment
        return segment

    def _split_container(
        self, container: Container, inherited_value: Expression, is_in_string: bool
    ) -> Iterator[tuple[Container, Expression, bool]]:
        """Add the segments of `container`, and yield the arguments for each of its children."""
        decompiler, segment, is_in_tag = Decompiler(container, inherited_value), None, False
        segments = self._segments_by_container[container] = []
        locations_by_index = self.story.get_source_runs(container)
        location, knot_path = None, get_knot_path(container.path)
        for index, instruction in enumerate(container.instructions):
            if index in locations_by_index:
                location, segment = locations_by_index[index], None
            if type(instruction) is NestedContainer:
                segment = None
                if child := container.get_child(index):
                    yield child, decompiler.top, is_in_string or decompiler.is_in_string
                continue
            # A divert into the middle of a container always targets a no-op.
            if segment is None or instruction is Command.NO_OPERATION:
                segment = Segment(len(self.segments), container, index, knot_path, location)
                self.segments.append(segment)
                segments.append(segment)
            segment.instructions.append(instruction)
            if type(instruction) is Divert and not instruction.is_conditional:
                segment.arguments = decompiler.get_arguments(instruction)
            if expression := decompiler.evaluate_instruction(index, instruction):
                segment.statements.append((instruction, expression))
            if type(instruction) is Text:
                if not (is_in_string or is_in_tag or decompiler.is_in_string):
                    segment.text += instruction.text
            elif instruction is Command.BEGIN_TAG or instruction is Command.END_TAG:
                is_in_tag = instruction is Command.BEGIN_TAG
            elif _ends_segment(instruction) or (instruction is Command.NEWLINE and location is None):
                segment = None
        is_knot = knot_path == container.path
        for child in container.iter_named_children():
            if child.path != GLOBAL_DECLARATIONS:
                yield child, OPAQUE, is_in_string or (child.name == _START_TEXT_CONTAINER and not is_knot)

    def _iter_edges(self, segment: Segment) -> Iterator[tuple[EdgeKind, Segment | None]]:
        container, instructions = segment.container, segment.instructions
        for index, instruction in enumerate(instructions):
            if type(instruction) is Literal and type(value := instruction.value) is DivertTarget:
                is_count_argument = instructions[index + 1 : index + 2] in (
                    [Command.TURNS_SINCE],
                    [Command.READ_COUNT],
                )
                if not is_count_argument and RETURN_TARGET not in value.path:
                    yield EdgeKind.REFERENCE, self.resolve_path(value.path)
        next_segment = self.find_segment(container, segment.terminator_index + 1)
        match segment.terminator:
            case Divert(path, kind, is_conditional, is_variable):
                target = None if is_variable else self.resolve_path(path, container)
                if is_conditional:
                    yield from ((EdgeKind.TRUE, target), (EdgeKind.FALSE, next_segment))
                elif (
                    kind is not DivertKind.JUMP
                    or instructions[-2:-1] == [Command.START_THREAD]
                    or _calls_start_text(container, segment.terminator_index)
                ):
                    yield from ((EdgeKind.CALL, target), (EdgeKind.CONTINUATION, next_segment))
                else:
                    yield EdgeKind.NEXT, target
            case ChoicePoint(path):
                yield from (
                    (EdgeKind.CHOICE, self.resolve_path(path, container)),
                    (EdgeKind.NEXT, next_segment),
                )
            case ExternalCall(name):
                yield from ((EdgeKind.CALL, self.resolve_path(name)), (EdgeKind.CONTINUATION, next_segment))
            case terminator if not _ends_segment(terminator):
                yield EdgeKind.NEXT, next_segment


def _ends_segment(instruction: Instruction) -> bool:
    if type(instruction) is Command:
        return instruction in STOP_COMMANDS or instruction in RETURN_COMMANDS
    return type(instruction) in (Divert, ChoicePoint, ExternalCall)


def _calls_start_text(container: Container, index: int) -> bool:
    """Return whether the divert at `index` precedes the label to which a choice's start text returns."""
    next_container = container.get_child(index + 1)
    return next_container is not None and next_container.name.startswith(RETURN_TARGET)
