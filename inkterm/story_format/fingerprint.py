"""A hash of a compiled story that the game loaders can also compute, from their runtime's objects.

It covers the layout of the containers, and the texts, names, numbers and operators in them. It omits paths
and count flags, which depend on the compiler's options, so that source and its exported JSON agree.
"""

from collections.abc import Mapping

from inkterm.story_format.container import Container
from inkterm.story_format.instructions import (
    ONCE_ONLY,
    OPERATORS_BY_OPCODE,
    ChoicePoint,
    Command,
    Divert,
    ExternalCall,
    Instruction,
    Literal,
    Text,
    VariableRead,
    VariableReference,
    VariableWrite,
)
from inkterm.values.lists import InkList
from inkterm.values.operator_names import Operator

HASH_MODULUS = 61_803_398_903
"""A prime below 2**36, so that a hash times 65536 is exact in a JavaScript number."""

_OPERATOR_NAMES = {operator: opcode.replace("L^", "^") for opcode, operator in OPERATORS_BY_OPCODE.items()}


def hash_text(text: str) -> int:
    """Return the UTF-16 code units of `text`, read as a number in base 65536, modulo `HASH_MODULUS`."""
    return int.from_bytes(_encode_code_units(text)) % HASH_MODULUS


def compute_fingerprint(root: Container, list_definitions: Mapping[str, Mapping[str, int]]) -> str:
    parts: list[str] = []
    _append_container(root, parts)
    items = (
        f"{origin}.{name}={number}"
        for origin, numbers in list_definitions.items()
        for name, number in numbers.items()
    )
    return f"{hash_text(''.join([*parts, *sorted(items, key=_encode_code_units)])):x}"


def _append_container(container: Container, parts: list[str]) -> None:
    named_children = [*container.iter_named_children()]
    for index, instruction in enumerate(container.instructions):
        if (child := container.get_child(index)) is None:
            parts.append(_format_instruction(instruction))
        elif child.name:
            named_children.append(child)
        else:
            _append_container(child, parts)
        parts.append(",")
    for child in sorted(named_children, key=lambda child: _encode_code_units(child.name)):
        parts.append(f"{child.name}:")
        _append_container(child, parts)
    parts.append(";")


def _format_instruction(instruction: Instruction) -> str:
    match instruction:
        case Command():
            return "\n" if instruction is Command.NEWLINE else ""
        case Text(name) | VariableRead(name) | VariableWrite(name) | VariableReference(name):
            return name
        case Divert() | ExternalCall():
            return "->"
        case Operator():
            return _OPERATOR_NAMES[instruction]
        case ChoicePoint(flags=flags):
            return "*" if flags & ONCE_ONLY else "+"
        # inkjs reads 2.0 as an integer in some browsers, and each runtime formats fractions differently.
        case Literal(int(number) | float(number)) if abs(number) < 2**24:
            return str(int(number * 1024))
        case Literal(InkList() as items):
            return " ".join(sorted(str(item.value) for item in items))
    return ""


def _encode_code_units(text: str) -> bytes:
    return text.encode("utf-16-be", "surrogatepass")
