"""Per-turn value histories with a movable marker, independent of ink."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, Protocol, Self, runtime_checkable


@runtime_checkable
class ReplayHistory(Protocol):
    """The interface of a per-turn history with a movable marker and truncation at the marker."""

    @property
    def first_turn(self) -> int: ...
    @property
    def last_turn(self) -> int: ...
    @property
    def marked_turn(self) -> int: ...
    @property
    def is_tracking(self) -> bool: ...
    def set_marker(self, turn: int) -> None: ...
    def step_back(self) -> None: ...
    def step_forward(self) -> None: ...
    def continue_tracking(self) -> None: ...
    def cut_off_at_marker(self) -> None: ...


class SaveData[T](NamedTuple):
    """A serializable history: `values[i]` was recorded at `turns[i]`, and `last_turn` ends the range."""

    turns: list[int]
    values: list[T]
    last_turn: int


class Marker:
    """The last and the pinned turn number. One update moves all histories that share the instance."""

    __slots__ = ("last_turn", "pinned_turn_number")

    def __init__(self, last_turn: int) -> None:
        self.last_turn = last_turn
        self.pinned_turn_number: int | None = None


class MarkerMixin:
    """The marker operations, for a class that sets `_marker` and implements `cut_off_after`."""

    __slots__ = ("_marker",)
    _marker: Marker

    @property
    def first_turn(self) -> int:
        return 0

    @property
    def last_turn(self) -> int:
        return self._marker.last_turn

    @property
    def marked_turn(self) -> int:
        marker = self._marker
        return marker.last_turn if marker.pinned_turn_number is None else marker.pinned_turn_number

    @property
    def is_tracking(self) -> bool:
        """Return whether `marked_turn` follows `last_turn` instead of being pinned."""
        return self._marker.pinned_turn_number is None

    def set_marker(self, turn: int) -> None:
        self._validate_turn(turn)
        self._marker.pinned_turn_number = turn

    def step_back(self) -> None:
        self.set_marker(self.marked_turn - 1)

    def step_forward(self) -> None:
        self.set_marker(self.marked_turn + 1)

    def continue_tracking(self) -> None:
        self._marker.pinned_turn_number = None

    def cut_off_after(self, turn: int) -> None:
        raise NotImplementedError

    def cut_off_at_marker(self) -> None:
        self.cut_off_after(self.marked_turn)

    def _validate_turn(self, turn: int) -> None:
        if turn < self.first_turn:
            raise ValueError(f"turn {turn} is before the first recorded turn, {self.first_turn}")


class ValueHistory[T](MarkerMixin):
    """A value per turn, stored as changes. A turn after `last_turn` is valid and has the last value."""

    __slots__ = ("_turns", "_values")

    def __init__(self, value: T, turn: int = 0) -> None:
        self._turns = [turn]
        self._values = [value]
        self._marker = Marker(turn)

    @classmethod
    def from_save_data(cls, data: SaveData[T]) -> Self:
        turns, values, last_turn = data
        if not turns or len(turns) != len(values):
            raise ValueError(
                f"save data has {len(turns)} turns and {len(values)} values; expected equal, nonzero counts"
            )
        if last_turn < turns[-1] or any(earlier >= later for earlier, later in pairwise(turns)):
            raise ValueError(f"save data turns must be strictly increasing and at most last_turn={last_turn}")
        history = cls(values[0], last_turn)
        history._turns, history._values = list(turns), list(values)
        return history

    def to_save_data(self) -> SaveData[T]:
        return SaveData(self._turns.copy(), [value for _, value in self.changes()], self.last_turn)

    def to_string_save_data(self) -> SaveData[str]:
        return SaveData(self._turns.copy(), [str(value) for _, value in self.changes()], self.last_turn)

    def values_equal(self, a: T, b: T) -> bool:
        """Return whether `b` equals `a`, in which case recording `b` after `a` stores no change."""
        return type(a) is type(b) and (a is b or a == b)

    @property
    def first_turn(self) -> int:
        return self._turns[0]

    @property
    def marked_value(self) -> T:
        return self.value_at(self.marked_turn)

    def value_at(self, turn: int) -> T:
        self._validate_turn(turn)
        return self._values[bisect_right(self._turns, turn) - 1]

    def changes(self) -> Iterator[tuple[int, T]]:
        """Return an iterator of (turn, value) over the first record and each later change."""
        return zip(self._turns, self._values, strict=True)

    def record(self, value: T, turn: int) -> None:
        if turn < self.last_turn:
            raise ValueError(f"turn {turn} is before the last recorded turn, {self.last_turn}")
        self.store_value(value, turn)
        self._marker.last_turn = turn

    def record_at_marker(self, value: T) -> None:
        self.record(value, self.marked_turn)

    def cut_off_after(self, turn: int) -> None:
        self._validate_turn(turn)
        self.truncate_after(turn)
        self._marker.last_turn = min(turn, self.last_turn)

    def shift_timescale(self, amount: int) -> None:
        self._turns = [turn + amount for turn in self._turns]
        self._marker.last_turn += amount
        if self._marker.pinned_turn_number is not None:
            self._marker.pinned_turn_number += amount

    # The owner of a shared marker updates it once for all histories, so these two leave it unchanged.

    def store_value(self, value: T, turn: int) -> bool:
        """Store `value` at `turn`, which must not precede the last record. Return whether it is a change."""
        turns, values = self._turns, self._values
        if turns[-1] == turn:
            turns.pop()
            values.pop()
        if values and self.values_equal(values[-1], value):
            return False
        turns.append(turn)
        values.append(value)
        return True

    def truncate_after(self, turn: int) -> None:
        """Delete the records after `turn`."""
        record_count = bisect_right(self._turns, turn)
        del self._turns[record_count:], self._values[record_count:]
