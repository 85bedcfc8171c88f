"""The history of one variable of a game."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import Any, NoReturn

from inkterm.history import Marker, ValueHistory
from inkterm.saves.long_strings import LongString, StringEncoder, decode_value
from inkterm.values.types import Value, is_identical


class VariableHistory(ValueHistory[Value]):
    """It shares the game's marker. Only the `Timeline` writes to it, through the two public lists."""

    __slots__ = ("stored_values", "turn_numbers")

    def __init__(self, value: Value, marker: Marker) -> None:
        self._marker = marker
        self._turns = self.turn_numbers = [0]
        self.stored_values: list[Any] = [value]
        """Each is a `Value` or a `LongString`."""
        self._values = self.stored_values

    values_equal = staticmethod(is_identical)

    def get_stored_value(self, turn: int) -> Any:
        return self._values[bisect_right(self._turns, turn) - 1]

    def pack_value(self, turn: int, encoder: StringEncoder) -> LongString:
        """Replace the long string recorded at `turn` with its delta, and return that."""
        values, index = self.stored_values, bisect_right(self._turns, turn) - 1
        values[index] = string = encoder.encode_string(values[index], values[index - 1] if index else None)
        return string

    def value_at(self, turn: int) -> Value:
        self._validate_turn(turn)
        value: Value = decode_value(self.get_stored_value(turn))
        return value

    def changes(self) -> Iterator[tuple[int, Value]]:
        return zip(self._turns, map(decode_value, self._values), strict=True)

    def set_marker(self, turn: int) -> None:
        super().set_marker(min(turn, self.last_turn))

    def _reject_mutation(self, *_: Any, **__: Any) -> NoReturn:
        raise ValueError("this history belongs to a game: assign to game.variables, or cut off the game")

    record = cut_off_after = shift_timescale = _reject_mutation
