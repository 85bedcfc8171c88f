"""Conversion of host objects and ink literals to `Value`."""

import re
from collections.abc import Callable

from inkterm.errors import InkError
from inkterm.values.lists import InkList, ListDefinitions
from inkterm.values.numbers import INT_MAX, INT_MIN, round_to_float32
from inkterm.values.types import DivertTarget, Value


def convert_host_value(value: object) -> Value:
    """Return the Python object `value` as an ink value. Raise `InkError` if ink cannot represent it."""
    match value:
        case bool() | InkList() | DivertTarget():
            return value
        case int() if INT_MIN <= value <= INT_MAX:
            return int(value)
        case int():
            # The value is not quoted, because `str` raises on an integer of more than 4,300 digits.
            raise InkError(f"The integer is out of range. Pass a value from {INT_MIN:,} to {INT_MAX:,}.")
        case float():
            return round_to_float32(value)
        case str():
            return str.__str__(value)
    raise InkError(
        f"The value {value!r} has the unsupported type {type(value).__name__}."
        " Pass a bool, int, float, str, InkList or DivertTarget."
    )


def parse_value(text: str, definitions: ListDefinitions, resolve_path: Callable[[str], str | None]) -> Value:
    """Parse the ink literal `text`. `resolve_path` returns a canonical path, or None for an unknown one."""
    text = text.strip()
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if re.fullmatch(r"[-+]?\d{1,30}", text):
        return convert_host_value(int(text))
    if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text):
        return convert_host_value(float(text))
    if len(text) > 1 and text[0] == text[-1] == '"':
        return text[1:-1]
    if text.startswith("->"):
        if not (path := text[2:].strip()) or (target := resolve_path(path)) is None:
            raise InkError(f"The story has no knot or stitch called {path!r}.")
        return DivertTarget(target)
    return _parse_list(text, definitions)


def _parse_list(text: str, definitions: ListDefinitions) -> InkList:
    """Parse `text` as comma-separated item names, with optional parentheses."""
    item_text = text[1:-1] if text.startswith("(") and text.endswith(")") else text
    names = [name.strip() for name in item_text.split(",") if name.strip()]
    if not (names or item_text != text) or not all(name in definitions.items_by_name for name in names):
        raise InkError(
            f'{text!r} is not a value. Write a number, true or false, "text" in quotes,'
            " (list, items) or -> knot."
        )
    for name in names:
        origins = [origin for origin in definitions.items if f"{origin}.{name}" in definitions.items_by_name]
        if len(origins) > 1:
            qualified_names = " or ".join(f"{origin}.{name}" for origin in origins)
            raise InkError(f"The list item {name} is ambiguous. Write {qualified_names}.")
    return InkList(definitions.items_by_name[name] for name in names)
