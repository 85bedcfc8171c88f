"""Delta coding of long strings, so that a string that grows at every turn takes linear memory."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

MIN_LONG_STRING_LENGTH = 2_000
_MIN_COPY_LENGTH = 24
_MAX_BASE_COUNT = 32
_ACCEPTABLE_LITERAL_LENGTH = 256
"""The search for a base stops at a delta with at most this many literal characters."""
_CHECKPOINT_DISTANCE = 32

type Piece = str | tuple[int, int]
"""Literal text, or the start and stop index of a range in the base."""


class LongString:
    """An immutable string, stored as `pieces` relative to `base`. It is hashed by identity."""

    __slots__ = ("base", "length", "pieces")

    def __init__(self, base: LongString | None, pieces: Sequence[Piece]) -> None:
        self.base, self.pieces = base, tuple(pieces)
        self.length: int = sum(
            len(piece) if isinstance(piece, str) else piece[1] - piece[0] for piece in pieces
        )

    def decode_text(self) -> str:
        cached_texts = dict(_decoded_texts.copy())
        chain: list[LongString] = []
        string: LongString | None = self
        while string and string not in cached_texts:
            chain.append(string)
            string = string.base
        text = cached_texts[string] if string else ""
        # Caching the midpoint of each remaining distance keeps a backward traversal from being quadratic.
        while chain:
            start = len(chain) // 2 if len(chain) > _CHECKPOINT_DISTANCE else 0
            text = _apply_deltas(chain[start:], text)
            _decoded_texts.append((chain[start], text))
            del chain[start:]
        return text


_decoded_texts = deque[tuple[LongString, str]](maxlen=_MAX_BASE_COUNT)
"""The latest encoded or decoded strings. Appending and copying are atomic, so threads can share it."""


def decode_value(value: Any) -> Any:
    """Return the text of `value` if it is a `LongString`, or else `value`."""
    return value.decode_text() if type(value) is LongString else value


def _apply_deltas(chain: Sequence[LongString], base_text: str) -> str:
    """Return the text of `chain[0]`, without building that of its bases, the rest of `chain`."""
    literals: list[tuple[int, str]] = []
    ranges = [(0, 0, chain[0].length)]
    """Each has an offset in the result, then a start and a stop index in the current string."""
    for string in chain:
        base_ranges = []
        for offset, start, stop in ranges:
            position = 0
            for piece in string.pieces:
                length = len(piece) if isinstance(piece, str) else piece[1] - piece[0]
                low, high = max(start - position, 0), min(stop - position, length)
                if low < high:
                    piece_offset = offset + position + low - start
                    if isinstance(piece, str):
                        literals.append((piece_offset, piece[low:high]))
                    else:
                        base_ranges.append((piece_offset, piece[0] + low, piece[0] + high))
                position += length
        ranges = base_ranges
    literals += [(offset, base_text[start:stop]) for offset, start, stop in ranges]
    return "".join([text for _, text in sorted(literals)])


class StringEncoder:
    """Encodes the long strings of one turn relative to `bases`, the latest ones of its ancestors."""

    def __init__(self, bases: tuple[LongString, ...]) -> None:
        self.bases = bases

    def encode_string(self, text: str | LongString, previous_value: object = None) -> LongString:
        """Return `text` as a `LongString`. `previous_value` is that of its variable, a likely base."""
        string = text if isinstance(text, LongString) else self._create_delta(text, previous_value)
        # The next version of a growing string is closer to this one than to its base.
        base = string.base
        is_successor = base and 4 * abs(string.length - base.length) < string.length
        superseded = (string, base) if is_successor else (string,)
        self.bases = (string, *[other for other in self.bases if other not in superseded])[:_MAX_BASE_COUNT]
        return string

    def _create_delta(self, text: str, previous_value: object) -> LongString:
        best_base, best_copies, best_length = None, [], len(text) // 8
        for base in (previous_value, *self.bases) if type(previous_value) is LongString else self.bases:
            if (base_text := base.decode_text()) == text:
                return base
            copies = list(_iter_copies(text, base_text, 0, 0))
            if (copied_length := sum(copy.length for copy in copies)) > best_length:
                best_base, best_copies, best_length = base, copies, copied_length
                if len(text) - copied_length <= _ACCEPTABLE_LITERAL_LENGTH:
                    break
        pieces: list[Piece] = []
        position = 0
        for start, base_start, length in best_copies:
            pieces += text[position:start], (base_start, base_start + length)
            position = start + length
        string = LongString(best_base, [piece for piece in (*pieces, text[position:]) if piece])
        _decoded_texts.append((string, text))
        return string


class _Copy(NamedTuple):
    start: int
    base_start: int
    length: int


def _iter_copies(text: str, base: str, offset: int, base_offset: int) -> Iterator[_Copy]:
    """Yield ranges that `text` and `base` share, in order. The offsets are added to their indices."""
    prefix_length = _measure_common_affix(text, base, is_suffix=False)
    if prefix_length >= _MIN_COPY_LENGTH:
        yield _Copy(offset, base_offset, prefix_length)
        text, base = text[prefix_length:], base[prefix_length:]
        offset, base_offset = offset + prefix_length, base_offset + prefix_length
    length = _measure_common_affix(text, base, is_suffix=True)
    if length >= _MIN_COPY_LENGTH:
        text, base = text[:-length], base[:-length]
    if anchor := _find_anchor(text, base):
        start, base_start, anchor_length = anchor
        stop, base_stop = start + anchor_length, base_start + anchor_length
        yield from _iter_copies(text[:start], base[:base_start], offset, base_offset)
        yield _Copy(offset + start, base_offset + base_start, anchor_length)
        yield from _iter_copies(text[stop:], base[base_stop:], offset + stop, base_offset + base_stop)
    if length >= _MIN_COPY_LENGTH:
        yield _Copy(offset + len(text), base_offset + len(base), length)


def _find_anchor(text: str, base: str) -> _Copy | None:
    """Return an occurrence of the shorter argument, or of a large part of it, in the longer one."""
    shorter, longer = sorted((base, text), key=len)
    eighth = len(shorter) // 8
    if eighth < _MIN_COPY_LENGTH:
        return None
    parts = [(0, len(shorter)), (eighth, 7 * eighth), *((i * eighth, (i + 2) * eighth) for i in (1, 3, 5))]
    for start, stop in parts:
        if (index := longer.find(shorter[start:stop])) >= 0:
            return _Copy(index, start, stop - start) if shorter is base else _Copy(start, index, stop - start)
    return None


def _measure_common_affix(first: str, second: str, *, is_suffix: bool) -> int:
    """Return the length of the common prefix or suffix, by bisection: comparing slices is far faster."""
    low, high = 0, min(len(first), len(second))
    while low < high:
        middle = (low + high + 1) // 2
        part = slice(-middle, -low or None) if is_suffix else slice(low, middle)
        low, high = (middle, high) if first[part] == second[part] else (low, middle - 1)
    return low
