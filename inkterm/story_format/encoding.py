"""The JSON tokens for values and output that inkle's saves share with compiled stories."""

import math
from collections.abc import Iterable, Iterator

from inkterm.story_format.instructions import Command
from inkterm.values.lists import InkList, get_origin_names
from inkterm.values.numbers import format_float
from inkterm.values.types import DivertTarget, Reference, Value

_INFINITY_SUBSTITUTE = 3.4e38
_DYNAMIC_TAGS_VERSION = 21


def encode_value(value: Value | Reference) -> object:
    """Return the token for `value`. As in inkle's runtime, NaN becomes 0.0 and infinity becomes 3.4e38."""
    match value:
        case str():
            return f"^{value}"
        case float() if not math.isfinite(value):
            return 0.0 if math.isnan(value) else math.copysign(_INFINITY_SUBSTITUTE, value)
        case float():
            return float(format_float(value))
        case InkList():
            items = {f"{item.origin}.{item.name}": item.value for item in value.inserted}
            origins = () if items else get_origin_names(value)
            return {"list": items} | ({"origins": [*origins]} if origins else {})
        case DivertTarget():
            return {"^->": value.path}
        case Reference():
            return {"^var": value.name, "ci": value.depth}
        case None:
            return Command.VOID.value
    return value


def decode_reference(token: object) -> Reference | None:
    """Return the `Reference` that `token` encodes, or None if it encodes something else."""
    match token:
        case {"^var": str(name), "ci": int(depth)}:
            return Reference(name, int(depth))
    return None


def encode_output_line(text: str, tags: Iterable[str], ink_version: int) -> Iterator[object]:
    """Yield the output stream tokens for a line of `text` with `tags`, for a runtime of `ink_version`."""
    yield encode_value(text)
    for tag in tags:
        if ink_version < _DYNAMIC_TAGS_VERSION:
            yield {"#": tag}
        else:
            yield from (Command.BEGIN_TAG.value, encode_value(tag), Command.END_TAG.value)
    yield Command.NEWLINE.value
