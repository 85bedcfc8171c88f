"""Tests whether a choice point could have produced a saved choice's text."""

from collections.abc import Iterator

from inkterm.story_format.container import Container
from inkterm.story_format.instructions import (
    HAS_CHOICE_TEXT,
    HAS_START_TEXT,
    Command,
    Divert,
    DivertKind,
    Instruction,
    Text,
)

_START_TEXT_CONTAINER = "s"


def matches_choice_text(text: str, container: Container, index: int, flags: int) -> bool:
    """Return whether `text` has, in order, each constant word of the choice point at `index`."""
    string_count = bool(flags & HAS_START_TEXT) + bool(flags & HAS_CHOICE_TEXT)
    remaining_text = text
    for instructions in _find_preceding_strings(container.instructions, index)[:string_count]:
        for word in _iter_constant_words(instructions, container):
            _, separator, remaining_text = remaining_text.partition(word)
            if not separator:
                return False
    return True


def _find_preceding_strings(instructions: list[Instruction], end_index: int) -> list[list[Instruction]]:
    """Return the instructions of each outermost string in the expression that ends before `end_index`."""
    strings: list[list[Instruction]] = []
    evaluation_depth = string_depth = string_end = 0
    for index in range(end_index - 1, -1, -1):
        match instructions[index]:
            case Command.END_STRING:
                string_end = string_end if string_depth else index
                string_depth += 1
            case Command.BEGIN_STRING:
                string_depth -= 1
                if not string_depth:
                    strings.append(instructions[index + 1 : string_end])
            case Command.END_EVALUATION:
                evaluation_depth += 1
            case Command.BEGIN_EVALUATION:
                evaluation_depth -= 1
        if evaluation_depth <= 0:
            break
    return strings[::-1]


def _iter_constant_words(instructions: list[Instruction], container: Container | None) -> Iterator[str]:
    """Yield the words outside expressions and tags. Follow a divert to the start text from `container`."""
    depth = 0
    for instruction in instructions:
        match instruction:
            case Command.BEGIN_EVALUATION | Command.BEGIN_TAG:
                depth += 1
            case Command.END_EVALUATION | Command.END_TAG:
                depth -= 1
            case Text(text) if not depth:
                yield from text.split()
            case Divert(path, DivertKind.JUMP) if container:
                if (target := container.find_container(path)) and target.name == _START_TEXT_CONTAINER:
                    yield from _iter_constant_words(target.instructions, None)
