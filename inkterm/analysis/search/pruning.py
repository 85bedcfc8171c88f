"""Removes the code that only prints, so that a search for one target plays its turns faster.

The result can differ from the story: an error in removed code does not occur, and its visits are not counted.
So a path that is found in it must be replayed in the story.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from inkterm.analysis.control_flow.graph import FlowGraph
from inkterm.runtime.program import Program
from inkterm.story import Story
from inkterm.story_format.container import Container
from inkterm.story_format.instructions import (
    ChoicePoint,
    Command,
    Divert,
    DivertKind,
    ExternalCall,
    Instruction,
    Literal,
    NestedContainer,
    Text,
    VariableRead,
    VariableWrite,
    VisitCountRead,
)
from inkterm.values.operator_names import Operator

_FILLER = Command.END_EVALUATION.value
"""It translates to no step, and keeps the indices of the other instructions."""
_PURE_TYPES = (Text, Literal, Operator, VariableRead, VisitCountRead)
_IMPURE_COMMANDS = (
    *(Command.RANDOM, Command.LIST_RANDOM, Command.SEED_RANDOM, Command.BEGIN_TAG),
    *(Command.START_THREAD, Command.TUNNEL_RETURN, Command.DONE, Command.END),
)
_SEQUENCE_START = [Command.BEGIN_EVALUATION, Command.VISIT_INDEX]
_MAX_DEPTH = 100
"""Deeper containers and calls are kept, which bounds the recursion."""


def prune_output(story: Story, kept_containers: Collection[Container]) -> Story:
    """Return `story` without the sequences and printed expressions that have no effect on its state.

    Code that can run one of `kept_containers` stays. All that stays has the same path as in `story`.
    """
    root = _Pruner(story, kept_containers).prune_container(story.root)
    return Story({"inkVersion": story.version, "root": root, "listDefs": story.list_definitions})


class _Pruner:
    def __init__(self, story: Story, kept_containers: Collection[Container]) -> None:
        self._global_names = story.get_cached(Program).global_names
        self._is_pure_by_container = dict.fromkeys(kept_containers, False)
        self._functions: set[Container | None] = set()
        for segment in story.get_cached(FlowGraph).segments:
            match segment.terminator:
                case ExternalCall(path) | Divert(path, DivertKind.FUNCTION_CALL):
                    self._functions.add(segment.container.find_container(path))

    def prune_container(self, container: Container) -> list[Any]:
        # What a function prints can become a string.
        if container in self._functions or len(container.ancestry) > _MAX_DEPTH:
            return container.content
        content = [*container.content]
        for start, stop in _iter_statements(container.instructions):
            child = container.get_child(start)
            is_output = child.instructions[:2] == _SEQUENCE_START if child else True
            if is_output and self._are_pure(container, range(start, stop), child or container, 0):
                content[start:stop] = [_FILLER] * (stop - start)
            elif child:
                content[start] = self.prune_container(child)
        if children := {child.name: self.prune_container(child) for child in container.iter_named_children()}:
            content[-1] = content[-1] | children
        return content

    def _is_pure(self, container: Container, scope: Container, depth: int) -> bool:
        """Return whether `container` changes no state, and diverts only within `scope`."""
        if container not in self._is_pure_by_container:
            # A recursive call adds no effect of its own.
            self._is_pure_by_container[container] = True
            self._is_pure_by_container[container] = (
                depth < _MAX_DEPTH
                and self._are_pure(container, range(container.instruction_count), scope, depth)
                and all(self._is_pure(child, scope, depth + 1) for child in container.iter_named_children())
            )
        return self._is_pure_by_container[container]

    def _are_pure(self, container: Container, indices: range, scope: Container, depth: int) -> bool:
        for index in indices:
            match instruction := container.instructions[index]:
                case Command():
                    is_pure = instruction not in _IMPURE_COMMANDS
                case NestedContainer() if child := container.get_child(index):
                    is_pure = self._is_pure(child, scope, depth + 1)
                case VariableWrite(name):
                    is_pure = scope in self._functions and name not in self._global_names
                case Divert(path, DivertKind.FUNCTION_CALL, _, False):
                    function = container.find_container(path)
                    is_pure = function is not None and self._is_pure(function, function, depth + 1)
                case Divert(path, DivertKind.JUMP, _, False):
                    # A divert within a conditional or a sequence targets a child or an index.
                    parent_path, _, name = path.rpartition(".")
                    owner = container.find_container(parent_path if name.isdecimal() else path)
                    is_pure = owner is not None and scope in owner.ancestry
                case _:
                    is_pure = type(instruction) in _PURE_TYPES
            if not is_pure:
                return False
        return True


def _iter_statements(instructions: Sequence[Instruction]) -> Iterator[tuple[int, int]]:
    """Yield the index range of each container and printed expression whose text no value depends on."""
    evaluation_starts: list[int] = []
    nested_ranges: list[tuple[int, int]] = []
    is_in_tag = False
    for index, instruction in enumerate(instructions):
        if instruction is Command.BEGIN_TAG or instruction is Command.END_TAG:
            is_in_tag = instruction is Command.BEGIN_TAG
        elif instruction is Command.BEGIN_EVALUATION:
            evaluation_starts.append(index)
        elif type(instruction) is NestedContainer and not is_in_tag and len(evaluation_starts) < 2:
            nested_ranges.append((index, index + 1))
        elif instruction is Command.END_EVALUATION and evaluation_starts:
            start = evaluation_starts.pop()
            is_choice_text = ChoicePoint in map(type, instructions[index + 1 : index + 2])
            if not evaluation_starts and not is_choice_text:
                nested_ranges.clear()
            is_printed = instructions[index - 1] is Command.PRINT
            if is_printed and not is_in_tag and len(evaluation_starts) < 2:
                nested_ranges.append((start, index + 1))
        if not evaluation_starts:
            yield from nested_ranges
            nested_ranges.clear()
