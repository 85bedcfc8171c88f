"""Converts a turn's output events to lines, applying glue, tags, whitespace rules and function trimming.

inkle's runtime executes past each newline to look ahead for glue, restores a snapshot and executes that
code again. Here the story executes once, and only the events are read twice.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from inkterm.runtime.turn import Line
from inkterm.story_format.instructions import Command, Instruction, LegacyTag, Text
from inkterm.values.work import get_meter

NEWLINE, CALL, RETURN, GLUE, BEGIN_TAG, END_TAG, BEGIN_STRING, END_START_TRIM, DONE = range(9)
"""The control events. They are small integers because those hash quickly. A newline directly after NEWLINE
or CALL is always dropped, so it need not be recorded."""


class LegacyTagEvent(NamedTuple):
    """A complete tag, as inkVersion 20 and earlier emit it."""

    text: str


type Event = str | int | LegacyTagEvent

_EVENTS_BY_COMMAND = {
    Command.NEWLINE: NEWLINE,
    Command.GLUE: GLUE,
    Command.BEGIN_TAG: BEGIN_TAG,
    Command.END_TAG: END_TAG,
}
STEPS_PER_EVENT = 8
"""The work of reading one event."""
_TEXT_TYPE = frozenset([str])
_TAG_DELIMITERS = (BEGIN_TAG, END_TAG)
_EDGE_NEWLINES = re.compile(r"(?:([ \t]*+)(\n)(?:[ \t]*+\n)*+)?")
_MAX_CACHED_EVENT_COUNT, _MAX_CACHED_TEXT_LENGTH = 400, 8000
_MIN_CACHE_CAPACITY = 4096
_cached_lines: dict[tuple[Event, ...], tuple[Line, ...]] = {}
"""This is read in every turn, and a dict is faster than `lru_cache`."""


class EvaluatedString(NamedTuple):
    text: str
    tags: tuple[str, ...]
    propagated_events: tuple[Event, ...]
    """The events that replace the string in the enclosing output."""
    has_leading_newline: bool
    """Whether it began with a newline, which is retained only if the enclosing line has text."""


def get_output_event(instruction: Instruction) -> Event | None:
    """Return the event that `instruction` writes to the output, or None. NEWLINE is 0, so test for None."""
    match instruction:
        case Text(text):
            return text
        case LegacyTag(text):
            return LegacyTagEvent(text)
        case Command():
            return _EVENTS_BY_COMMAND.get(instruction)
    return None


def make_lines(
    events: Sequence[Event], text_length: int = _MAX_CACHED_TEXT_LENGTH, block_count: int = 0
) -> tuple[Line, ...]:
    """Return the lines in `events` that have text or tags. The result is cached if `text_length` is small.

    A large story has more distinct turns, so the capacity is at least its translated `block_count`.
    """
    if (lines := _cached_lines.get(key := tuple(events))) is None:
        lines = _build_lines(key)
        if len(key) < _MAX_CACHED_EVENT_COUNT and text_length < _MAX_CACHED_TEXT_LENGTH:
            if len(_cached_lines) >= _MIN_CACHE_CAPACITY and len(_cached_lines) >= block_count:
                _cached_lines.clear()
            _cached_lines[key] = lines
    return lines


def make_string(
    events: Sequence[Event], text_length: int = _MAX_CACHED_TEXT_LENGTH, follows_text: bool = False
) -> EvaluatedString:
    """Return the string that `events` build. `follows_text` is whether the enclosing line has text."""
    if _TEXT_TYPE.issuperset(map(type, events)) and "\n" not in (text := "".join(events)):  # type: ignore[arg-type]
        return tuple.__new__(EvaluatedString, (text, (), (), False))
    events = tuple(events)
    is_cacheable = len(events) < _MAX_CACHED_EVENT_COUNT and text_length < _MAX_CACHED_TEXT_LENGTH
    if meter := get_meter():
        work = STEPS_PER_EVENT * (len(events) + 6)
        if is_cacheable:
            meter.charge_cached_work(hash(events), work)
        else:
            meter.charge_work(work)
    return (_build_cached_string if is_cacheable else _build_string)(events, follows_text)


def has_pending_text(events: Sequence[Event]) -> bool:
    """Return whether the unterminated last line of `events`, or a string open within it, has text."""
    starts = [index for index, event in enumerate(events) if event == BEGIN_STRING]
    line, *strings = (events[start:stop] for start, stop in pairwise([0, *starts, len(events)]))
    stream, _ = _read_last_line(line)
    if not stream.newline_end and str in map(type, stream.tokens):
        return True
    return any(_build_string(tuple(string), False).text for string in strings)


def is_in_last_line(event: Event, events: Sequence[Event]) -> bool:
    _, start = _read_last_line(events)
    return event in events[start:]


def _collapse_whitespace(text: str) -> str:
    if "\t" in text:
        text = text.replace("\t", " ")
    while "  " in text:
        text = text.replace("  ", " ")
    if "\n" in text:
        text = text.replace(" \n", "\n").replace("\n ", "\n")
    return text.strip(" ")


def _read_last_line(events: Sequence[Event]) -> tuple[_TokenStream, int]:
    """Return the stream of the last line in `events`, and the index at which that line starts."""
    start = 0
    while (next_start := (stream := _TokenStream()).read_line(events, start)) is not None:
        start = next_start
    return stream, start


def _build_lines(events: tuple[Event, ...]) -> tuple[Line, ...]:
    lines = []
    start: int | None = 0
    while start is not None:
        if simple_line := _match_simple_line(events, start):
            tokens, start, has_markers = simple_line
        else:
            stream = _TokenStream()
            tokens, start, has_markers = stream.tokens, stream.read_line(events, start), True
        text, tags = _separate_text_and_tags(tokens) if has_markers else ("".join(tokens), ())  # type: ignore[arg-type]
        text = _collapse_whitespace(text).removesuffix("\n")
        if text or tags:
            lines.append(tuple.__new__(Line, (text, tags)))
    return tuple(lines)


def _match_simple_line(
    events: tuple[Event, ...], start: int
) -> tuple[Sequence[Event], int | None, bool] | None:
    """Return the tokens of the line at `start`, the start of the next, and whether it has a tag.

    This is a fast path. It returns None for a line that needs a stream, such as one that mixes tags with
    glue, or in which a function begins with anything but text.
    """
    tokens: list[Event] = []
    is_terminated = in_tag = has_tag = is_glued = is_trimming = False
    for index in range(start, len(events)):
        event = events[index]
        if type(event) is str:
            if "\n" in event:
                return None
            if not (is_terminated or is_glued or is_trimming):
                tokens.append(event)
            elif event.strip(" \t"):
                if is_terminated:
                    return tokens, index, has_tag
                tokens.append(event)
                is_glued = is_trimming = False
            elif is_trimming:
                return None
            elif not is_terminated:
                tokens.append(event)
        elif is_trimming and event != CALL:
            return None
        elif event == NEWLINE and not in_tag:
            is_terminated = not is_glued and (str in map(type, tokens) if has_tag else bool(tokens))
        elif event == CALL:
            is_trimming = True
        elif event in _TAG_DELIMITERS and not (is_terminated or is_glued):
            tokens.append(event)
            in_tag, has_tag = event == BEGIN_TAG, True
        elif event == GLUE and not has_tag:
            is_terminated, is_glued = False, True
        elif event == RETURN and not has_tag:
            is_terminated = False
            while tokens and not tokens[-1].strip(" \t"):  # type: ignore[union-attr]
                del tokens[-1]
        else:
            return None
    return tokens, None, has_tag


def _build_string(events: tuple[Event, ...], follows_text: bool) -> EvaluatedString:
    stream = _TokenStream(in_string=True, follows_text=follows_text)
    stream.read_line(events, 0)
    propagated_events = (
        *stream.propagated_events,
        *[token for token in stream.tokens if type(token) is LegacyTagEvent],
    )
    return EvaluatedString(
        _join_text_tokens(stream.tokens),
        tuple(stream.choice_tags),
        propagated_events,
        stream.has_leading_newline,
    )


_build_cached_string = lru_cache(2048)(_build_string)


def _separate_text_and_tags(tokens: Sequence[Event]) -> tuple[str, tuple[str, ...]]:
    text: list[str] = []
    tags: list[str] = []
    segments = text
    for token in tokens:
        if type(token) is str:
            segments.append(token)
        elif token in _TAG_DELIMITERS:
            if segments is not text and any(segments):
                tags.append(_collapse_whitespace("".join(segments)))
            segments = [] if token == BEGIN_TAG else text
        elif type(token) is LegacyTagEvent and token.text and segments is text:
            tags.append(token.text)
    if segments is not text and any(segments):
        tags.append(_collapse_whitespace("".join(segments)))
    return "".join(text), tuple(tags)


def _join_text_tokens(tokens: list[Event]) -> str:
    return "".join([token for token in tokens if type(token) is str])


def _split_edge_newlines(text: str) -> list[str]:
    """Split off the leading and trailing newlines of `text`, which end lines. Interior newlines do not."""
    head = _EDGE_NEWLINES.match(text)
    rest = text[head.end() :] if head else text
    tail = _EDGE_NEWLINES.match(rest[::-1])
    assert head and tail
    segments = [head[1], head[2], rest[: len(rest) - tail.end()], tail[2], tail[1]]
    return [segment for segment in segments if segment]


class _TokenStream:
    """The tokens of one line, or of one string."""

    __slots__ = (
        "choice_tags",
        "follows_text",
        "glue_count",
        "has_glue_before_tag",
        "has_leading_newline",
        "in_string",
        "in_tag",
        "newline_end",
        "propagated_events",
        "tokens",
        "trim_start_indices",
    )

    def __init__(self, *, in_string: bool = False, follows_text: bool = False) -> None:
        self.tokens: list[Event] = []
        self.newline_end = 0
        """The number of tokens up to a newline that only whitespace follows, or else 0."""
        self.trim_start_indices: list[int] = []
        """The index in `tokens` at which each active function started, if it has printed no text yet."""
        self.glue_count = 0
        """The number of glue tokens that the next text removes."""
        self.has_glue_before_tag = False
        """Whether glue precedes a tag, in which case later text does not remove it."""
        self.in_tag = False
        self.in_string = in_string
        self.follows_text = follows_text
        self.has_leading_newline = False
        self.propagated_events: list[Event] = []
        self.choice_tags: list[str] = []

    def read_line(self, events: Sequence[Event], start: int) -> int | None:
        """Consume one line from `start`. Return the start of the next line, or None after the last."""
        tokens = self.tokens
        # The token count of this line and the start of the next, if the pending newline is committed.
        length = next_start = 0
        for index in range(start, len(events)):
            event = events[index]
            if type(event) is not str:
                commits_newline = self._apply_control_event(event)
            elif self.glue_count or self.trim_start_indices or "\n" in event or not event.strip(" \t"):
                commits_newline = self._append_text(event)
            elif length:
                break
            else:
                tokens.append(event)
                self.newline_end = 0
                continue
            if length:
                if commits_newline:
                    break
                if "\n" not in tokens[length - 1 : length]:
                    length = 0
            if self.newline_end and not (length or self.in_tag or self.in_string):
                length, next_start = self.newline_end, index + 1
        else:
            if not length or self.newline_end:
                return None
        del tokens[length:]
        return next_start

    def _append_text(self, text: str) -> bool:
        """Append `text`, and return whether that commits a pending newline."""
        if "\n" in text:
            if text == "\n":
                return self._append_newline()
            if len(segments := _split_edge_newlines(text)) > 1:
                return max([self._append_text(segment) for segment in segments])
        if not text.strip(" \t"):
            self.tokens.append(text)
            return self.in_tag and bool(text)
        if self.glue_count or self.trim_start_indices:
            self._end_function_start_trim()
            self._remove_glue()
        self.tokens.append(text)
        self.newline_end = 0
        return True

    def _append_newline(self) -> bool:
        if self.glue_count or self.has_glue_before_tag or self.trim_start_indices or self.newline_end:
            return False
        if not self.follows_text and str not in map(type, self.tokens):
            self.has_leading_newline = True
            return False
        self.tokens.append("\n")
        self.newline_end = len(self.tokens)
        return True

    def _apply_control_event(self, event: Event) -> bool:
        """Apply `event`, and return whether that commits a pending newline."""
        if event == NEWLINE:
            return self._append_newline()
        if event == CALL:
            self.trim_start_indices.append(len(self.tokens))
        elif event == RETURN:
            self._trim_function_end()
        elif event == GLUE:
            self._append_glue()
        elif event == END_START_TRIM:
            self._end_function_start_trim()
        elif event == END_TAG and self.in_string:
            self._extract_choice_tag()
        elif event in _TAG_DELIMITERS:
            self.tokens.append(event)
            self.in_tag = event == BEGIN_TAG
            self.has_glue_before_tag = self.has_glue_before_tag or bool(self.glue_count)
            self.glue_count = self.newline_end = 0
        elif type(event) is LegacyTagEvent:
            self.tokens.append(event)
            return bool(event.text)
        return False

    def _extract_choice_tag(self) -> None:
        """Move the open tag from `tokens` to `choice_tags`, and restore the state from before the tag."""
        tokens = self.tokens
        start = tokens.index(BEGIN_TAG) if BEGIN_TAG in tokens else len(tokens)
        self.choice_tags.append(_collapse_whitespace(_join_text_tokens(tokens[start:])))
        del tokens[start:]
        self.glue_count, self.has_glue_before_tag, self.in_tag = tokens.count(GLUE), False, False
        self._update_newline_end()

    def _end_function_start_trim(self) -> None:
        self.trim_start_indices.clear()
        if self.in_string:
            self.propagated_events.append(END_START_TRIM)

    def _append_glue(self) -> None:
        while end := self.newline_end:
            self.tokens[end - 1 :] = [token for token in self.tokens[end:] if type(token) is not str]
            self._update_newline_end()
        self.tokens.append(GLUE)
        self.glue_count += 1

    def _remove_glue(self) -> None:
        index = len(self.tokens)
        while self.glue_count:
            index -= 1
            if self.tokens[index] == GLUE:
                del self.tokens[index]
                self.glue_count -= 1

    def _trim_function_end(self) -> None:
        tokens = self.tokens
        has_printed_text = not self.trim_start_indices
        start = 0 if has_printed_text else self.trim_start_indices.pop()
        for index in range(len(tokens) - 1, start - 1, -1):
            token = tokens[index]
            if type(token) is str:
                if token != "\n" and token.strip(" \t"):
                    break
                del tokens[index]
        else:
            if has_printed_text and self.in_string:
                self.propagated_events.append(RETURN)
        if self.newline_end > start:
            self._update_newline_end()

    def _update_newline_end(self) -> None:
        self.newline_end = 0
        for index in range(len(self.tokens) - 1, -1, -1):
            token = self.tokens[index]
            if token == "\n":
                self.newline_end = index + 1
            if token in _TAG_DELIMITERS or (type(token) is str and token.strip(" \t")):
                break
