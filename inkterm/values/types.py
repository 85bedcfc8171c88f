"""The value types of ink, and their text representations."""

from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from inkterm import limits
from inkterm.errors import ErrorCode, StoryRuntimeError
from inkterm.values.lists import InkList
from inkterm.values.numbers import format_float


class DivertTarget(NamedTuple):
    path: str

    def __str__(self) -> str:
        return f"-> {self.path}"


class Reference(NamedTuple):
    """The value of a `ref` parameter. `depth` is the 1-based frame index of a temp, or 0 for a global."""

    name: str
    depth: int


type Value = bool | int | float | str | InkList | DivertTarget | None
"""None is ink's void: the result of a function that returns no value."""

FORMATTERS_BY_TYPE: dict[type, Callable[[Any], str]] = {
    bool: {True: "true", False: "false"}.__getitem__,
    int: str,
    float: format_float,
    str: str,
    InkList: lambda items: items.text,
    DivertTarget: lambda target: f"DivertTargetValue({target.path})",
    Reference: lambda reference: f"VariablePointerValue({reference.name})",
    type(None): lambda _: "",
}
"""The function that converts a value of each type to story output."""

TYPE_NAMES: dict[type, str] = {
    bool: "a boolean",
    int: "an integer",
    float: "a float",
    str: "a string",
    InkList: "a list",
    DivertTarget: "a divert target",
    Reference: "a reference",
    type(None): "nothing (did a function forget to return a value?)",
}


def format_literal(value: Value) -> str:
    """Return `value` as an ink literal, whose syntax shows its type."""
    match value:
        case str():
            return f'"{value}"'
        case float():
            text = format_float(value)
            return f"{text}.0" if text.lstrip("-").isdecimal() else text
        case InkList():
            return f"({value})"
        case DivertTarget():
            return str(value)
        case None:
            return "void"
    return FORMATTERS_BY_TYPE[type(value)](value)


def is_identical(a: Any, b: Any) -> bool:
    """Return whether `a` and `b` are indistinguishable to a story.

    This is stricter than `==`: 1 and 1.0 differ, as do 0.0 and -0.0, and lists in different insertion orders.
    """
    value_type = type(a)
    if value_type is not type(b):
        return False
    if value_type is InkList:
        return a is b or (a.inserted == b.inserted and a.origins == b.origins)
    return repr(a) == repr(b) if value_type is float else bool(a == b)


def check_string_length(length: int) -> None:
    if length > limits.STRING_LENGTH:
        raise StoryRuntimeError(
            ErrorCode.STRING_LIMIT,
            f"a string grew to {length:,} characters, past the limit of {limits.STRING_LENGTH:,} characters."
            " Check for a loop that keeps appending to it",
            length=length,
            limit=limits.STRING_LENGTH,
        )


def raise_invalid_condition(target: DivertTarget) -> NoReturn:
    raise StoryRuntimeError(
        ErrorCode.TYPE_MISMATCH,
        f"{target} is used as a condition. Remove the arrow to test its visit count",
        target=target.path,
    )
