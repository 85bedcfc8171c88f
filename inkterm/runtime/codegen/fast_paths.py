"""The operators that generated code applies inline, for operands on which Python's operator equals ink's."""

from inkterm.runtime.codegen.operands import Operand
from inkterm.values.lists import InkList
from inkterm.values.numbers import FLOAT32_EXACT_INTEGER_LIMIT, INT_MAX
from inkterm.values.operator_names import Operator
from inkterm.values.work import COMPARED_ITEMS_PER_STEP, COPIED_CHARACTERS_PER_STEP

_COMPARISONS = {
    Operator.EQUAL: "{a} == {b}",
    Operator.NOT_EQUAL: "{a} != {b}",
    Operator.LESS: "{a} < {b}",
    Operator.GREATER: "{a} > {b}",
    Operator.LESS_OR_EQUAL: "{a} <= {b}",
    Operator.GREATER_OR_EQUAL: "{a} >= {b}",
}
_CONTAINMENT_OPERATORS = (Operator.CONTAINS, Operator.NOT_CONTAINS)
_BOOLEAN_OPERATORS = frozenset([*_COMPARISONS, *_CONTAINMENT_OPERATORS])
LOGICAL_TYPES = frozenset([bool, int, InkList])
"""`and` and `or` combine the truth values of any two of these types."""
# CPython compares integers below 2**30 fastest.
_IS_SMALL = "-1073741823 < (result := {{a}} {} {{b}}) < 1073741823"
_IS_POSITIVE = "{a} >= 0 < {b}"

_TEMPLATES: dict[tuple[Operator, type], tuple[str, str | None]] = {
    **{(operator, int): (template, None) for operator, template in _COMPARISONS.items()},
    **{(operator, float): (template, None) for operator, template in _COMPARISONS.items()},
    (Operator.EQUAL, bool): ("{a} == {b}", None),
    (Operator.ADD, int): ("result", _IS_SMALL.format("+")),
    (Operator.SUBTRACT, int): ("result", _IS_SMALL.format("-")),
    (Operator.MULTIPLY, int): ("result", _IS_SMALL.format("*")),
    (Operator.DIVIDE, int): ("{a} // {b}", _IS_POSITIVE),
    (Operator.MODULO, int): ("{a} % {b}", _IS_POSITIVE),
    (Operator.MIN, int): ("({a} if {a} < {b} else {b})", None),
    (Operator.MAX, int): ("({a} if {a} > {b} else {b})", None),
    (Operator.EQUAL, str): ("{a} == {b}", None),
    (Operator.NOT_EQUAL, str): ("{a} != {b}", None),
    (Operator.EQUAL, InkList): ("{a}.names == {b}.names", None),
    (Operator.NOT_EQUAL, InkList): ("{a}.names != {b}.names", None),
    (Operator.CONTAINS, InkList): ("{a}.names >= {b}.names", "{b}"),
    (Operator.NOT_CONTAINS, InkList): ("not {a}.names >= {b}.names", "{b}"),
}
"""By operator and the type of both operands: an expression, and a further condition for using it."""


def generate_binary_operation(
    operator: Operator, left: Operand, right: Operand, tables: str
) -> tuple[str, type | None]:
    """Return an expression for `operator`, and its type if known. `tables` names the dispatch tables."""
    a, b = left.name, right.name
    general = f"{tables}[type({b})][type({a})]({a}, {b})"
    result_type: type | None = bool if operator in _BOOLEAN_OPERATORS else None
    known_types = {left.value_type, right.value_type} & {int, bool, float, str, InkList}
    default_type = InkList if operator in _CONTAINMENT_OPERATORS else int
    operand_type = next(iter(known_types)) if len(known_types) == 1 else default_type
    assert operand_type
    if operator in (Operator.AND, Operator.OR):
        checks = [
            f"type({operand.name}) in LOGICAL_TYPES"
            for operand in (left, right)
            if operand.value_type not in LOGICAL_TYPES
        ]
        expression = f"(True if {a} {'and' if operator is Operator.AND else 'or'} {b} else False)"
        return (f"{expression} if {' and '.join(checks)} else {general}" if checks else expression), bool
    if len(known_types) > 1 or (operator, operand_type) not in _TEMPLATES:
        return general, result_type
    template, condition = _TEMPLATES[operator, operand_type]
    # The dispatch tables charge for comparing long strings and lists.
    if operand_type in (str, InkList) and not (right.is_constant and _is_short(right.value)):
        if operator not in _CONTAINMENT_OPERATORS:
            return general, result_type
        condition = f"0 < len({{b}}) < {COMPARED_ITEMS_PER_STEP}"
    guards = [
        f"type({operand.name}) is {operand_type.__name__}"
        for operand in (left, right)
        if operand.value_type is not operand_type
    ]
    if operator in _COMPARISONS and guards and right.is_constant and _is_exact_in_float32(right.value):
        guards = [f"(type({a}) is int or type({a}) is float)"]
    if not guards and operand_type is int:
        result_type = result_type or int
    if condition:
        guards.append(condition)
    expression = f"{template} if {' and '.join(guards)} else {general}" if guards else template
    return expression.format(a=a, b=b), result_type


def _is_exact_in_float32(value: object) -> bool:
    return type(value) is int and abs(value) < FLOAT32_EXACT_INTEGER_LIMIT


def _is_short(value: str | InkList) -> bool:
    return len(value) < (COPIED_CHARACTERS_PER_STEP if isinstance(value, str) else COMPARED_ITEMS_PER_STEP)


def generate_unary_operation(operator: Operator, operand: Operand, table: str) -> tuple[str, type | None]:
    a = operand.name
    if operator is Operator.NOT and operand.value_type in (bool, int):
        return f"not {a}", bool
    general = f"{table}[type({a})]({a})"
    if operator is Operator.NOT:
        return f"not {a} if type({a}) is bool else {general}", None
    result_type = int if operator in (Operator.INT, Operator.LIST_COUNT, Operator.LIST_VALUE) else None
    return general, result_type


def generate_random_expression(minimum: Operand, maximum: Operand) -> str | None:
    """Return an expression for RANDOM if its arguments are constants and a valid range, or else None."""
    if type(minimum.value) is type(maximum.value) is int and 0 <= maximum.value - minimum.value < INT_MAX:
        return f"generate_sample(state) % ({maximum.name} - {minimum.name} + 1) + {minimum.name}"
    return None
