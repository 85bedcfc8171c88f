"""Operator dispatch tables, from operand types to the implementing function."""

import math
import operator
from array import array
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from inkterm.errors import ErrorCode, StoryRuntimeError
from inkterm.values import lists, numbers
from inkterm.values.lists import InkList, ListDefinitions
from inkterm.values.numbers import (
    FLOAT32_EXACT_INTEGER_LIMIT,
    INT_MAX,
    INT_MIN,
    round_to_float32,
    wrap_to_int32,
)
from inkterm.values.operator_names import Operator
from inkterm.values.types import FORMATTERS_BY_TYPE, TYPE_NAMES, DivertTarget, check_string_length
from inkterm.values.work import COPIED_CHARACTERS_PER_STEP, SEARCHED_CHARACTERS_PER_STEP, get_meter

type Function = Callable[..., Any]
type DispatchTable = dict[type, Function]

_STEPS_PER_CONCATENATION, _STEPS_PER_FLOAT_OPERATION = 3, 6
_INTEGER_TYPES, _NUMERIC_TYPES = (bool, int), (bool, int, float)
_COERCIBLE_TYPES = (*_NUMERIC_TYPES, str, InkList)


def _add_integers(a: int, b: int) -> int:
    return total if INT_MIN <= (total := a + b) <= INT_MAX else wrap_to_int32(total)


def _subtract_integers(a: int, b: int) -> int:
    return total if INT_MIN <= (total := a - b) <= INT_MAX else wrap_to_int32(total)


def _concatenate_strings(a: str, b: str) -> str:
    if (length := len(a) + len(b)) >= COPIED_CHARACTERS_PER_STEP:
        check_string_length(length)
    if meter := get_meter():
        meter.charge_work(_STEPS_PER_CONCATENATION + length // COPIED_CHARACTERS_PER_STEP)
    return a + b


def _is_same_string(a: str, b: str) -> bool:
    if len(a) == len(b) >= COPIED_CHARACTERS_PER_STEP and (meter := get_meter()):
        meter.charge_work(len(a) // COPIED_CHARACTERS_PER_STEP)
    return a == b


def _contains_string(a: str, b: str) -> bool:
    index = a.find(b)
    if meter := get_meter():
        rate = SEARCHED_CHARACTERS_PER_STEP if len(b) > 1 else COPIED_CHARACTERS_PER_STEP
        meter.charge_work((len(a) if index < 0 else index + len(b)) // rate)
    return index >= 0


def _propagate_nan(function: Function) -> Function:
    return lambda a, b: math.nan if math.isnan(a) or math.isnan(b) else function(a, b)


_EQUALITY_FUNCTIONS: dict[Operator, Function] = {Operator.EQUAL: operator.eq, Operator.NOT_EQUAL: operator.ne}
_LOGICAL_FUNCTIONS: dict[Operator, Function] = {
    Operator.AND: lambda a, b: bool(a and b),
    Operator.OR: lambda a, b: bool(a or b),
}
_BOOLEAN_FUNCTIONS = (
    _EQUALITY_FUNCTIONS
    | _LOGICAL_FUNCTIONS
    | {
        Operator.LESS: operator.lt,
        Operator.GREATER: operator.gt,
        Operator.LESS_OR_EQUAL: operator.le,
        Operator.GREATER_OR_EQUAL: operator.ge,
    }
)
_BINARY_INTEGER_FUNCTIONS: dict[Operator, Function] = _BOOLEAN_FUNCTIONS | {
    Operator.ADD: _add_integers,
    Operator.SUBTRACT: _subtract_integers,
    Operator.MULTIPLY: lambda a, b: wrap_to_int32(a * b),
    Operator.DIVIDE: numbers.divide_integers,
    Operator.MODULO: numbers.compute_integer_remainder,
    Operator.MIN: lambda a, b: +a if a < b else +b,
    Operator.MAX: lambda a, b: +a if a > b else +b,
    Operator.POW: numbers.compute_power,
}
_BINARY_FLOAT_FUNCTIONS: dict[Operator, Function] = _BOOLEAN_FUNCTIONS | {
    Operator.ADD: operator.add,
    Operator.SUBTRACT: operator.sub,
    Operator.MULTIPLY: operator.mul,
    Operator.DIVIDE: numbers.divide_floats,
    Operator.MODULO: numbers.compute_float_remainder,
    Operator.MIN: _propagate_nan(min),
    Operator.MAX: _propagate_nan(max),
    Operator.POW: numbers.compute_power,
}
_BINARY_STRING_FUNCTIONS: dict[Operator, Function] = {
    Operator.EQUAL: _is_same_string,
    Operator.NOT_EQUAL: lambda a, b: not _is_same_string(a, b),
    Operator.ADD: _concatenate_strings,
    Operator.CONTAINS: _contains_string,
    Operator.NOT_CONTAINS: lambda a, b: not _contains_string(a, b),
}
_UNARY_INTEGER_FUNCTIONS: dict[Operator, Function] = {
    Operator.NEGATE: lambda a: wrap_to_int32(-a),
    Operator.NOT: operator.not_,
    Operator.FLOOR: int,
    Operator.CEILING: int,
    Operator.INT: int,
    Operator.FLOAT: round_to_float32,
}
_UNARY_FLOAT_FUNCTIONS: dict[Operator, Function] = {
    Operator.NEGATE: operator.neg,
    Operator.NOT: operator.not_,
    Operator.FLOOR: numbers.round_down,
    Operator.CEILING: lambda a: -numbers.round_down(-a),
    Operator.INT: numbers.truncate_to_int32,
    Operator.FLOAT: float,
}

BINARY_OPERATORS = frozenset(_BINARY_INTEGER_FUNCTIONS | _BINARY_STRING_FUNCTIONS | lists.BINARY_FUNCTIONS)


class OperatorTables:
    """The dispatch tables of one story, whose list operators depend on `definitions`."""

    def __init__(self, definitions: ListDefinitions) -> None:
        self._definitions = definitions
        self.unary = LazyDict(self._get_unary_table)
        """Usage: `unary[name][type(a)](a)`."""
        self.binary = LazyDict(self._get_binary_tables)
        """Usage: `binary[name][type(b)][type(a)](a, b)`. `b` is the outer key, as it is often constant."""

    def _get_unary_table(self, name: Operator) -> DispatchTable:
        is_own = self is _SHARED_TABLES or name in (Operator.LIST_ALL, Operator.LIST_INVERT)
        return self._build_unary_table(name) if is_own else _SHARED_TABLES.unary[name]

    def _get_binary_tables(self, name: Operator) -> dict[type, DispatchTable]:
        is_own = self is _SHARED_TABLES or (
            self._definitions.items and name in (Operator.ADD, Operator.SUBTRACT)
        )
        return self._build_binary_tables(name) if is_own else _SHARED_TABLES.binary[name]

    def _build_unary_table(self, name: Operator) -> DispatchTable:
        raise_error = partial(_raise_type_mismatch, name)
        return {
            operand_type: self._find_unary_function(name, operand_type) or raise_error
            for operand_type in TYPE_NAMES
        }

    def _build_binary_tables(self, name: Operator) -> dict[type, DispatchTable]:
        """Return a table per right operand type. Its entries are stubs that populate it on the first call."""
        raise_error = partial(_raise_type_mismatch, name)

        def populate_and_apply(a: object, b: object) -> object:
            table = tables[right_type := type(b)]
            table.update(
                {
                    left_type: self._find_binary_function(name, left_type, right_type) or raise_error
                    for left_type in TYPE_NAMES
                }
            )
            return table[type(a)](a, b)

        tables: dict[type, DispatchTable] = {
            right_type: dict.fromkeys(TYPE_NAMES, populate_and_apply) for right_type in TYPE_NAMES
        }
        return tables

    def _find_unary_function(self, name: Operator, operand_type: type) -> Function | None:
        if operand_type is InkList:
            story_functions = {
                Operator.LIST_ALL: self._definitions.get_all_items,
                Operator.LIST_INVERT: self._definitions.invert_list,
            }
            return lists.UNARY_FUNCTIONS.get(name) or story_functions.get(name)
        if operand_type in _INTEGER_TYPES:
            return _UNARY_INTEGER_FUNCTIONS.get(name)
        return _UNARY_FLOAT_FUNCTIONS.get(name) if operand_type is float else None

    def _find_binary_function(self, name: Operator, left_type: type, right_type: type) -> Function | None:
        if left_type in _INTEGER_TYPES and right_type in _INTEGER_TYPES:
            return _BINARY_INTEGER_FUNCTIONS.get(name)
        if left_type in _NUMERIC_TYPES and right_type in _NUMERIC_TYPES:
            return _create_float32_function(name, left_type, right_type)
        if left_type is right_type is DivertTarget:
            return _EQUALITY_FUNCTIONS.get(name)
        if left_type not in _COERCIBLE_TYPES or right_type not in _COERCIBLE_TYPES:
            return None
        if InkList not in (left_type, right_type):
            function = _BINARY_STRING_FUNCTIONS.get(name)
            if left_type is right_type or not function:
                return function
            format_left, format_right = FORMATTERS_BY_TYPE[left_type], FORMATTERS_BY_TYPE[right_type]
            return lambda a, b: function(format_left(a), format_right(b))
        if right_type is int and name in (Operator.ADD, Operator.SUBTRACT):
            shift_items = self._definitions.shift_items
            return shift_items if name is Operator.ADD else lambda items, amount: shift_items(items, -amount)
        list_function = lists.BINARY_FUNCTIONS.get(name) if left_type is right_type else None
        return _LOGICAL_FUNCTIONS.get(name) or list_function


def _create_float32_function(name: Operator, left_type: type, right_type: type) -> Function | None:
    """Return operator `name` in float32 precision. Only an integer operand and the result need rounding."""
    if name not in _BINARY_FLOAT_FUNCTIONS:
        return None
    function, limit = _BINARY_FLOAT_FUNCTIONS[name], FLOAT32_EXACT_INTEGER_LIMIT
    is_arithmetic, has_integer = name not in _BOOLEAN_FUNCTIONS, left_type is not right_type

    def apply_operator(a: float, b: float) -> Any:
        if has_integer:
            if left_type is float:
                b = b + 0.0 if -limit < b < limit else round_to_float32(b)
            else:
                a = a + 0.0 if -limit < a < limit else round_to_float32(a)
        if not is_arithmetic:
            return function(a, b)
        if meter := get_meter():
            meter.charge_work(_STEPS_PER_FLOAT_OPERATION)
        return array("f", (function(a, b),))[0]

    return apply_operator if is_arithmetic or has_integer else function


def _raise_type_mismatch(name: Operator, *operands: object) -> NoReturn:
    operand_types = " and ".join(TYPE_NAMES[type(operand)] for operand in operands)
    raise StoryRuntimeError(
        ErrorCode.TYPE_MISMATCH,
        f"'{name.symbol}' cannot be used on {operand_types}",
        operator=name.symbol,
        operand_types=operand_types,
    )


class LazyDict[K, V](dict[K, V]):
    """A dict that computes a missing value as `factory(key)` and stores it."""

    __slots__ = ("_factory",)

    def __init__(self, factory: Callable[[K], V]) -> None:
        self._factory = factory

    def __missing__(self, key: K) -> V:
        return self.setdefault(key, self._factory(key))


_SHARED_TABLES = OperatorTables(ListDefinitions({}))
"""The tables of the operators that do not depend on a story's LIST definitions."""
