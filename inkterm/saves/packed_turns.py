"""Replaces the long strings in a turn with deltas, in place. Reading the turn still returns plain text."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from inkterm.errors import Diagnostic
from inkterm.runtime.call_stack import FRAME_CALLER, FRAME_DEPTH, FRAME_TEMPS, ChoiceContext, Frame, Temps
from inkterm.runtime.turn import EMPTY_METADATA, Jump, Restart, Start, Turn
from inkterm.saves.long_strings import MIN_LONG_STRING_LENGTH, LongString, StringEncoder, decode_value
from inkterm.values.lists import InkList
from inkterm.values.types import DivertTarget

_TEXT_FIELD_NAMES = ("lines", "choices", "choice", "action", "metadata")


class PackedTemps(Mapping[str, Any]):
    """Temps of which some are a `LongString`. The runtime reads them as it does any other temps."""

    __slots__ = ("stored_values",)

    def __init__(self, stored_values: dict[str, Any]) -> None:
        self.stored_values = stored_values

    def __getitem__(self, name: str) -> Any:
        return decode_value(self.stored_values[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self.stored_values)

    def __len__(self) -> int:
        return len(self.stored_values)

    def copy(self) -> dict[str, Any]:
        return dict(self)

    def __or__(self, other: Mapping[str, Any]) -> dict[str, Any]:
        return {**self, **other}


class _PackedField(NamedTuple):
    stored_value: object


class _PackedTurn(Turn):
    """A turn in which some of the `_TEXT_FIELD_NAMES` are a `_PackedField`."""

    __slots__ = ()

    def __getattribute__(self, name: str) -> Any:
        value = object.__getattribute__(self, name)
        return _map_strings(value.stored_value, decode_value) if type(value) is _PackedField else value

    def __replace__(self, **changes: Any) -> Turn:
        return _copy_turn(lambda name: changes[name] if name in changes else getattr(self, name))


def get_stored_turn(turn: Turn) -> Turn:
    """Return `turn` with each packed string as a `LongString`, which avoids decoding it."""
    if type(turn) is Turn:
        return turn

    def get_stored_field(name: str) -> object:
        value = object.__getattribute__(turn, name)
        return value.stored_value if type(value) is _PackedField else value

    return _copy_turn(get_stored_field)


def _copy_turn(get_field: Callable[[str], object]) -> Turn:
    turn = Turn()
    for name in Turn.__slots__:
        setattr(turn, name, get_field(name))
    return turn


def _map_strings(data: Any, convert: Callable[[Any], object]) -> Any:
    """Return `data` with `convert` applied to each long string in it, or `data` itself if it has none."""
    if not _has_nested_long_string(data):
        return data
    if isinstance(data, Jump):
        return Jump(data.path, _map_strings(data.arguments, convert))
    if isinstance(data, Start | Restart):
        return type(data)(_map_strings(data.assignments, convert))
    if isinstance(data, tuple):
        return tuple.__new__(type(data), [_map_strings(item, convert) for item in data])
    return convert(data)


def _has_nested_long_string(data: Any) -> bool:
    if isinstance(data, InkList | DivertTarget | Diagnostic):
        return False
    if isinstance(data, tuple):
        return any(map(_has_nested_long_string, data))
    if isinstance(data, Jump):
        return _has_nested_long_string(data.arguments)
    if isinstance(data, Start | Restart):
        return _has_nested_long_string(data.assignments)
    return contains_long_string((data,))


def contains_long_string(values: Iterable[object]) -> bool:
    for value in values:
        if len(value) >= MIN_LONG_STRING_LENGTH if type(value) is str else type(value) is LongString:
            return True
    return False


class TurnPacker:
    """Packs successive turns, and keeps the frames that they share shared."""

    def __init__(self) -> None:
        self._frames_by_depth: dict[int, tuple[Frame, Frame]] = {}
        """The latest frame at each depth, and its packed form. Its callers need no second scan."""

    def needs_packing(self, turn: Turn) -> bool:
        """Return whether `turn` has a long string. The usual fields are scanned without recursion."""
        for item in filter(None, (*turn.lines, *turn.choices, turn.choice)):
            if len(item.text) >= MIN_LONG_STRING_LENGTH or (item.tags and contains_long_string(item.tags)):
                return True
        is_plain_choice = turn.metadata is EMPTY_METADATA and type(turn.action) is int
        if not is_plain_choice and _has_nested_long_string((turn.metadata, turn.action)):
            return True
        previous_context = None
        for context in turn.choice_contexts:
            if context is not previous_context:
                frame, temps, _ = previous_context = context
                if (temps and contains_long_string(temps.values())) or (frame and self._scan_frames(frame)):
                    return True
        return False

    def _scan_frames(self, frame: Frame | None) -> bool:
        """Return whether `frame` or a caller needs packing. If none does, record that."""
        known_frames, new_frames = self._frames_by_depth, []
        while frame:
            if (pair := known_frames.get(frame[FRAME_DEPTH])) and pair[1] is frame:
                break
            if (pair and pair[0] is frame) or contains_long_string(frame[FRAME_TEMPS].values()):
                return True
            new_frames.append(frame)
            frame = frame[FRAME_CALLER]
        for frame in new_frames:
            known_frames[frame[FRAME_DEPTH]] = frame, frame
        return False

    def pack_turn(self, turn: Turn, encoder: StringEncoder) -> None:
        """Pack `turn`, whose long strings may be plain text or, from a save, already a `LongString`."""
        stored_turn = get_stored_turn(turn)
        for name in _TEXT_FIELD_NAMES:
            value = getattr(stored_turn, name)
            if (packed_value := _map_strings(value, encoder.encode_string)) is not value:
                turn.__class__ = _PackedTurn
                setattr(turn, name, _PackedField(packed_value))
        contexts = {id(context): context for context in turn.choice_contexts}
        packed_contexts = {key: self._pack_context(context, encoder) for key, context in contexts.items()}
        if any(packed_contexts[key] is not context for key, context in contexts.items()):
            turn.choice_contexts = tuple([packed_contexts[id(context)] for context in turn.choice_contexts])

    def _pack_context(self, context: ChoiceContext, encoder: StringEncoder) -> ChoiceContext:
        frame, temps, is_thread = context
        packed_frame, packed_temps = self._pack_frames(frame, encoder), _pack_temps(temps, encoder)
        return (
            context
            if packed_frame is frame and packed_temps is temps
            else (packed_frame, packed_temps, is_thread)
        )

    def _pack_frames(self, frame: Frame | None, encoder: StringEncoder) -> Frame | None:
        new_frames, packed_frame = [], None
        while frame:
            pair = self._frames_by_depth.get(frame[FRAME_DEPTH])
            if pair and (pair[0] is frame or pair[1] is frame):
                packed_frame = pair[1]
                break
            new_frames.append(frame)
            frame = frame[FRAME_CALLER]
        for frame in reversed(new_frames):
            path, kind, temps, caller, depth = frame
            packed_temps = _pack_temps(temps, encoder)
            is_unchanged = packed_temps is temps and packed_frame is caller
            packed_frame = frame if is_unchanged else (path, kind, packed_temps, packed_frame, depth)
            self._frames_by_depth[depth] = frame, packed_frame
        return packed_frame


def _pack_temps(temps: Temps, encoder: StringEncoder) -> Temps:
    stored_temps = temps.stored_values if type(temps) is PackedTemps else temps
    if not contains_long_string(stored_temps.values()):
        return temps
    packed_values = {name: _map_strings(value, encoder.encode_string) for name, value in stored_temps.items()}
    return temps if type(temps) is PackedTemps else PackedTemps(packed_values)
