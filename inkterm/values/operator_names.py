"""The operator enumeration, which keys the dispatch tables."""

from enum import StrEnum, auto


class Operator(StrEnum):
    ADD = auto()
    SUBTRACT = auto()
    MULTIPLY = auto()
    DIVIDE = auto()
    MODULO = auto()
    NEGATE = auto()
    EQUAL = auto()
    NOT_EQUAL = auto()
    LESS = auto()
    GREATER = auto()
    LESS_OR_EQUAL = auto()
    GREATER_OR_EQUAL = auto()
    NOT = auto()
    AND = auto()
    OR = auto()
    CONTAINS = auto()
    NOT_CONTAINS = auto()
    INTERSECT = auto()
    MIN = auto()
    MAX = auto()
    POW = auto()
    FLOOR = auto()
    CEILING = auto()
    INT = auto()
    FLOAT = auto()
    LIST_MIN = auto()
    LIST_MAX = auto()
    LIST_ALL = auto()
    LIST_COUNT = auto()
    LIST_VALUE = auto()
    LIST_INVERT = auto()

    @property
    def symbol(self) -> str:
        """Return the operator's token in ink source."""
        return _SYMBOLS.get(self, self.name)


_SYMBOLS = {
    Operator.ADD: "+",
    Operator.SUBTRACT: "-",
    Operator.MULTIPLY: "*",
    Operator.DIVIDE: "/",
    Operator.MODULO: "%",
    Operator.NEGATE: "-",
    Operator.EQUAL: "==",
    Operator.NOT_EQUAL: "!=",
    Operator.LESS: "<",
    Operator.GREATER: ">",
    Operator.LESS_OR_EQUAL: "<=",
    Operator.GREATER_OR_EQUAL: ">=",
    Operator.NOT: "not",
    Operator.AND: "&&",
    Operator.OR: "||",
    Operator.CONTAINS: "?",
    Operator.NOT_CONTAINS: "!?",
    Operator.INTERSECT: "^",
}
