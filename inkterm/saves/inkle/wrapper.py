"""Finds inkle's states inside a game's own JSON, and replaces them without altering any other byte."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from inkterm.errors import SaveError
from inkterm.files import decode_text
from inkterm.saves.inkle.schema import parse_json

_VERSION_KEY = "inkSaveVersion"
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}\[\],]', re.DOTALL)
_decode_json = json.JSONDecoder(strict=False).decode


class _Span(NamedTuple):
    start: int
    stop: int
    label: str
    is_string: bool
    """Whether it is a string literal with JSON inside, as opposed to the object of a state."""


@dataclass
class _OpenValue:
    """An object or array whose closing bracket is still ahead."""

    start: int
    key: str | int | None
    """The key or index of the current member. None in an object that expects a key."""
    is_state: bool = False


class Wrapper:
    """A JSON file that is a state, or has any number of states at any depth, as objects or as strings."""

    def __init__(self, data: bytes, name: str) -> None:
        parse_json(data, name)
        self._prefix = BOM_UTF8 if data.startswith(BOM_UTF8) else b""
        self._text = decode_text(data, name, SaveError)
        self.states: list[tuple[str, str]] = [*_iter_states(self._text, "")]
        """The label and the JSON of each state. A label is a dotted path of keys; empty for a bare state."""

    def replace_states(self, new_states: list[str]) -> bytes:
        """Return the file with `new_states`, which is parallel to `states`."""
        return self._prefix + _replace_states(self._text, iter(new_states)).encode(errors="backslashreplace")


def _iter_states(text: str, parent_label: str) -> Iterator[tuple[str, str]]:
    for start, stop, label, is_string in _iter_spans(text):
        label = ".".join(filter(None, (parent_label, label)))
        if not is_string:
            yield label, text[start:stop]
        elif _is_valid_json(inner_text := _decode_json(text[start:stop])):
            yield from _iter_states(inner_text, label)
        else:  # A truncated state, which its reader reports as damaged.
            yield label, inner_text


def _replace_states(text: str, new_states: Iterator[str]) -> str:
    parts: list[str] = []
    previous_stop = 0
    for start, stop, _, is_string in _iter_spans(text):
        literal = text[start:stop]
        if is_string:
            old_text = _decode_json(literal)
            new_text = _replace_states(old_text, new_states) if _is_valid_json(old_text) else next(new_states)
            literal = (
                literal if new_text == old_text else json.dumps(new_text, ensure_ascii=literal.isascii())
            )
        parts += text[previous_stop:start], literal if is_string else next(new_states)
        previous_stop = stop
    return "".join([*parts, text[previous_stop:]])


def _iter_spans(text: str) -> Iterator[_Span]:
    """Yield the outermost states in the valid JSON `text`, and the strings outside them that may have one."""
    spans: list[_Span] = []
    stack: list[_OpenValue] = []

    def add_span(start: int, stop: int, *, is_string: bool) -> None:
        while spans and spans[-1].start > start:
            spans.pop()
        spans.append(_Span(start, stop, ".".join(str(value.key) for value in stack), is_string))

    for match in _TOKEN.finditer(text):
        token = match[0]
        if token in ("{", "["):
            stack.append(_OpenValue(match.start(), None if token == "{" else 0))
        elif token in ("}", "]"):
            if (value := stack.pop()).is_state:
                add_span(value.start, match.end(), is_string=False)
        elif token == ",":
            key = stack[-1].key
            stack[-1].key = key + 1 if isinstance(key, int) else None
        elif stack and stack[-1].key is None:
            stack[-1].key = key = _decode_json(token) if "\\" in token else token[1:-1]
            stack[-1].is_state |= key == _VERSION_KEY
        elif (_VERSION_KEY in token or "callstack" in token) and _may_hold_state(_decode_json(token)):
            add_span(*match.span(), is_string=True)
    yield from spans


def _may_hold_state(text: str) -> bool:
    """Return whether `text` is JSON, or starts like a state that was truncated."""
    return text.startswith('{"') or _is_valid_json(text)


def _is_valid_json(text: str) -> bool:
    try:
        _decode_json(text)
    except ValueError, RecursionError:
        return False
    return True
