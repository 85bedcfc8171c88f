"""A bounded summary of the values that a variable or an operand had."""

from dataclasses import dataclass, field
from math import isfinite

from inkterm.formatting import truncate_text
from inkterm.values.types import Value, format_literal

_MAX_LITERAL_COUNT = 6
_MAX_LITERAL_LENGTH = 60


@dataclass(slots=True)
class ValueRange:
    """The result does not depend on the order of additions and merges."""

    minimum: float | None = None
    maximum: float | None = None
    literals: set[str] | None = field(default_factory=set)
    """The values other than numbers, or None if there were too many to list."""

    def add_value(self, value: Value) -> None:
        if isinstance(value, int | float) and not isinstance(value, bool) and isfinite(value):
            self._add_number(value)
        elif self.literals is not None:
            self._set_literals(self.literals | {truncate_text(format_literal(value), _MAX_LITERAL_LENGTH)})

    def merge_range(self, other: ValueRange) -> None:
        for number in (other.minimum, other.maximum):
            if number is not None:
                self._add_number(number)
        if self.literals is not None:
            self._set_literals(None if other.literals is None else self.literals | other.literals)

    def format_values(self) -> str:
        """Return a phrase such as `0 to 4` or `false, true`."""
        numbers = dict.fromkeys(format_literal(n) for n in (self.minimum, self.maximum) if n is not None)
        literals = ["many values"] if self.literals is None else sorted(self.literals)
        return ", ".join(filter(None, [" to ".join(numbers), *literals]))

    def format_clause(self, subject: str) -> str:
        """Return a clause such as `trust only ranged from 0 to 4`. The values must be listable."""
        assert self.literals is not None
        if self.minimum != self.maximum and not self.literals:
            return f"{subject} only ranged from {self.format_values()}"
        is_constant = len(self.literals) + (self.minimum is not None) == 1
        return f"{subject} was {'always' if is_constant else 'only'} {self.format_values()}"

    def _add_number(self, number: float) -> None:
        if self.minimum is None or number < self.minimum:
            self.minimum = number
        if self.maximum is None or number > self.maximum:
            self.maximum = number

    def _set_literals(self, literals: set[str] | None) -> None:
        self.literals = literals if literals is not None and len(literals) <= _MAX_LITERAL_COUNT else None
