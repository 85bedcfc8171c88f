"""The instructions of compiled ink as typed objects, and the one decoder from JSON tokens to them."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any

from inkterm.errors import ErrorCode, StoryRuntimeError
from inkterm.values.lists import InkList, ListItem
from inkterm.values.numbers import round_to_float32, wrap_to_int32
from inkterm.values.operator_names import Operator
from inkterm.values.types import DivertTarget, Value

HAS_CONDITION, HAS_START_TEXT, HAS_CHOICE_TEXT, IS_FALLBACK, ONCE_ONLY = 1, 2, 4, 8, 16
"""The bits of `ChoicePoint.flags`."""

TEXT_COUNTS_BY_FLAGS = (0, 0, 1, 1, 1, 1, 2, 2)
"""The number of strings that a choice point pops, by the lowest three bits of its flags."""

RETURN_TARGET = "$r"
"""The compiler-generated temp through which a choice shares its start text with its body."""


class Command(StrEnum):
    """An instruction without fields. Its value is its opcode."""

    BEGIN_EVALUATION = "ev"
    END_EVALUATION = "/ev"
    PRINT = "out"
    DUPLICATE = "du"
    POP = "pop"
    FUNCTION_RETURN = "~ret"
    TUNNEL_RETURN = "->->"
    BEGIN_STRING = "str"
    END_STRING = "/str"
    BEGIN_TAG = "#"
    END_TAG = "/#"
    GLUE = "<>"
    NEWLINE = "\n"
    NO_OPERATION = "nop"
    VOID = "void"
    CHOICE_COUNT = "choiceCnt"
    TURNS = "turn"
    TURNS_SINCE = "turns"
    READ_COUNT = "readc"
    RANDOM = "rnd"
    SEED_RANDOM = "srnd"
    VISIT_INDEX = "visit"
    SHUFFLE_INDEX = "seq"
    START_THREAD = "thread"
    DONE = "done"
    END = "end"
    LIST_FROM_INTEGER = "listInt"
    LIST_RANGE = "range"
    LIST_RANDOM = "lrnd"


OPERATORS_BY_OPCODE = {
    "+": Operator.ADD,
    "-": Operator.SUBTRACT,
    "*": Operator.MULTIPLY,
    "/": Operator.DIVIDE,
    "%": Operator.MODULO,
    "_": Operator.NEGATE,
    "==": Operator.EQUAL,
    "!=": Operator.NOT_EQUAL,
    "<": Operator.LESS,
    ">": Operator.GREATER,
    "<=": Operator.LESS_OR_EQUAL,
    ">=": Operator.GREATER_OR_EQUAL,
    "!": Operator.NOT,
    "&&": Operator.AND,
    "||": Operator.OR,
    "?": Operator.CONTAINS,
    "!?": Operator.NOT_CONTAINS,
    "L^": Operator.INTERSECT,
    "MIN": Operator.MIN,
    "MAX": Operator.MAX,
    "POW": Operator.POW,
    "FLOOR": Operator.FLOOR,
    "CEILING": Operator.CEILING,
    "INT": Operator.INT,
    "FLOAT": Operator.FLOAT,
    "LIST_MIN": Operator.LIST_MIN,
    "LIST_MAX": Operator.LIST_MAX,
    "LIST_ALL": Operator.LIST_ALL,
    "LIST_COUNT": Operator.LIST_COUNT,
    "LIST_VALUE": Operator.LIST_VALUE,
    "LIST_INVERT": Operator.LIST_INVERT,
}


class DivertKind(StrEnum):
    JUMP = auto()
    FUNCTION_CALL = auto()
    TUNNEL_CALL = auto()


# These are not frozen, because a frozen dataclass takes twice as long to construct.
@dataclass(slots=True)
class Text:
    text: str


@dataclass(slots=True)
class Literal:
    """A number, boolean, list or divert target."""

    value: Value


@dataclass(slots=True)
class Divert:
    target: str
    """A path or, if `is_variable`, the name of the variable that contains one."""
    kind: DivertKind
    is_conditional: bool
    is_variable: bool


@dataclass(slots=True)
class ExternalCall:
    name: str
    argument_count: int


@dataclass(slots=True)
class ChoicePoint:
    target: str
    flags: int


@dataclass(slots=True)
class VariableRead:
    name: str


@dataclass(slots=True)
class VariableWrite:
    name: str
    is_temp: bool
    is_declaration: bool


@dataclass(slots=True)
class VariableReference:
    """A `ref` argument."""

    name: str


@dataclass(slots=True)
class VisitCountRead:
    target: str


@dataclass(slots=True)
class LegacyTag:
    """A tag as inkVersion 20 and earlier encode it."""

    text: str


@dataclass(slots=True)
class NestedContainer:
    """`Container.child(index)` returns the container itself."""


@dataclass(slots=True)
class InvalidInstruction:
    """A malformed token. It is an error only if it is executed."""

    token: object


type Instruction = (
    Command
    | Operator
    | Text
    | Literal
    | Divert
    | ExternalCall
    | ChoicePoint
    | VariableRead
    | VariableWrite
    | VariableReference
    | VisitCountRead
    | LegacyTag
    | NestedContainer
    | InvalidInstruction
)

INSTRUCTIONS_BY_OPCODE: dict[str, Instruction] = {
    **{command.value: command for command in Command},
    **OPERATORS_BY_OPCODE,
}
_DIVERT_KINDS = {"->": DivertKind.JUMP, "f()": DivertKind.FUNCTION_CALL, "->t->": DivertKind.TUNNEL_CALL}
_NESTED_CONTAINER = NestedContainer()


def decode_instruction(token: Any) -> Instruction:
    """Return the instruction for the JSON `token`, or an `InvalidInstruction` if it is malformed."""
    token_type = type(token)
    if token_type is str:
        if token.startswith("^"):
            return Text(token[1:])
        return INSTRUCTIONS_BY_OPCODE.get(token) or InvalidInstruction(token)
    if token_type is dict and (instruction := _decode_object(token)) is not None:
        return instruction
    if token_type is list:
        return _NESTED_CONTAINER
    if token_type is int:
        return Literal(wrap_to_int32(token))
    try:
        return Literal(decode_value(token))
    except StoryRuntimeError:
        return InvalidInstruction(token)


def _decode_object(token: dict[str, Any]) -> Instruction | None:
    for key in token:
        if type(name := token[key]) is not str:
            continue
        match key:
            case "->" | "f()" | "->t->":
                return Divert(name, _DIVERT_KINDS[key], "c" in token, "var" in token)
            case "VAR?":
                return VariableRead(name)
            case "*" if type(flags := token.get("flg", 0)) is int:
                return ChoicePoint(name, flags)
            case "VAR=" | "temp=":
                return VariableWrite(name, key == "temp=", "re" not in token)
            case "^->":
                return Literal(DivertTarget(name))
            case "CNT?":
                return VisitCountRead(name)
            case "x()" if type(count := token.get("exArgs", 0)) is int and count >= 0:
                return ExternalCall(name, count)
            case "^var":
                return VariableReference(name)
            case "#":
                return LegacyTag(name)
    return None


def decode_value(token: Any) -> Value:
    """Return the value for the JSON `token`, or raise `StoryRuntimeError` if it encodes none."""
    match token:
        case bool():
            return token
        case int():
            return wrap_to_int32(token)
        case float():
            return round_to_float32(token)
        case str() if token.startswith("^") or token == "\n":
            return token.removeprefix("^")
        case "void":
            return None
        case {"^->": str(path)}:
            return DivertTarget(path)
        case {"list": dict(items)} if all(type(value) is int for value in items.values()):
            origins = token.get("origins")
            return InkList(
                (_decode_list_item(name, value) for name, value in items.items()),
                map(str, origins) if isinstance(origins, list) else (),
            )
    excerpt = str(token)[:60]
    raise StoryRuntimeError(ErrorCode.MALFORMED_STORY, f"{excerpt} is not a valid ink value", token=excerpt)


def _decode_list_item(full_name: str, value: int) -> ListItem:
    origin, _, name = full_name.partition(".")
    return ListItem(origin, name, wrap_to_int32(value))
