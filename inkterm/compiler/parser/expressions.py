"""Parse expressions and diverts. They are mutually recursive through arguments and divert target values."""

import re
from typing import NoReturn

from inkterm.compiler.keywords import KEYWORDS
from inkterm.compiler.nodes import (
    Call,
    Divert,
    DivertTarget,
    Increment,
    ListLiteral,
    Name,
    Node,
    Number,
    OperatorChain,
    String,
    Text,
    TunnelReturn,
    Unary,
)
from inkterm.compiler.parser.scanner import ParserContext
from inkterm.values.numbers import INT_MAX, format_float, round_to_float32

_INTEGER = re.compile(r"(-?)[ \t]*+([0-9]+)")
_FRACTION = re.compile(r"\.[0-9]*")
_POSTFIX_OPERATOR = re.compile(r"\+\+|--")
_INFIX_OPERATOR = re.compile(r"&&|\|\||[=<>!]=|!\?|[-<>?^+*/%]|(?:and|or|has|hasnt|mod)(?=[ \t])")
_THREAD_ARROW = re.compile(r"[ \t]*+<-")
_DIVERT_ARROWS = re.compile(r"[ \t]*+((?:->)++)")
_OPCODES_BY_ALIAS = {"and": "&&", "or": "||", "has": "?", "hasnt": "!?", "mod": "%", "^": "L^"}
# Lowest precedence first. ink gives each arithmetic operator its own level: `a * b / c` is `a * (b / c)`.
_PRECEDENCE_LEVELS = ("&& ||", "== >= <= < > !=", "? !? L^", "+", "-", "*", "/", "%")
_PRECEDENCE = {
    operator: precedence
    for precedence, operators in enumerate(_PRECEDENCE_LEVELS, 1)
    for operator in operators.split()
}


def parse_expression(context: ParserContext, outer_precedence: int = 0) -> Node | None:
    """Parse an expression and its surrounding whitespace, using only operators above `outer_precedence`."""
    start_state = context.save_state()
    context.skip_whitespace()
    first_operand = _parse_operand(context)
    if first_operand is None:
        context.restore_state(start_state)
        return None
    operands, operators = [first_operand], []
    while match := _INFIX_OPERATOR.match(context.text, context.position):
        operator = _OPCODES_BY_ALIAS.get(match[0], match[0])
        if _PRECEDENCE[operator] <= outer_precedence:
            break
        context.position = match.end()
        context.increment_depth()
        right_operand = parse_expression(context, _PRECEDENCE[operator])
        context.depth -= 1
        operands.append(right_operand or context.raise_expected(f"a value after '{match[0]}'"))
        operators.append(operator)
    return OperatorChain(first_operand.location, operands, operators) if operators else first_operand


def expect_expression(context: ParserContext, description: str) -> Node:
    return parse_expression(context) or context.raise_expected(description)


def reject_increment(context: ParserContext, value: Node) -> None:
    if isinstance(value, Increment):
        context.raise_error(f"'{value.operator * 2}' is valid only on a line that starts with '~'")


def parse_integer(context: ParserContext) -> int | None:
    if not (match := context.consume_pattern(_INTEGER)):
        return None
    digits = match[2].lstrip("0") or "0"
    if len(digits) > len(str(INT_MAX)) or int(digits) > INT_MAX:
        context.raise_error(f"this number is too large; the maximum integer is {INT_MAX}")
    return int(match[1] + digits)


def parse_diverts(context: ParserContext) -> list[Node] | None:
    """Parse a thread, or a chain like `-> tunnel -> knot`. An arrow without a target yields no divert."""
    if context.consume_pattern(_THREAD_ARROW):
        thread = _parse_destination(context) or context.raise_expected(
            "the name of a knot or stitch after '<-'"
        )
        thread.kind = "thread"
        return [thread]
    chain: list[tuple[str, Divert | None]] = []
    while match := context.consume_pattern(_DIVERT_ARROWS):
        if len(match[1]) > len("->->"):
            context.raise_error("too many arrows; a divert is '->' and a tunnel return is '->->'")
        destination = _parse_destination(context)
        chain.append((match[1], destination))
        if not destination:
            break
    if not chain:
        return None
    items: list[Node] = []
    context.close_tag(items)
    for index, (arrow, divert) in enumerate(chain):
        is_last = index == len(chain) - 1
        if arrow == "->->":
            if index and not is_last:
                context.raise_error("'->->' returns from the tunnel, so no further arrow can follow it")
            return [*items, TunnelReturn(context.location, divert)]
        if divert:
            divert.kind = "divert" if is_last else "tunnel"
            items.append(divert)
    return items


def raise_missing_target(context: ParserContext) -> NoReturn:
    context.raise_error("'->' needs a target here; only a choice may end in an arrow without one")


def _parse_destination(context: ParserContext) -> Divert | None:
    location = context.location
    if not (path := _parse_dotted_path(context)):
        return None
    context.skip_whitespace()
    arguments = _parse_arguments(context) if context.consume_literal("(") else []
    context.skip_whitespace()
    return Divert(location, path, arguments)


def _parse_arguments(context: ParserContext) -> list[Node]:
    """Parse the arguments after an opening parenthesis, and consume the closing parenthesis."""
    arguments = []
    while argument := parse_expression(context):
        arguments.append(argument)
        if not context.consume_literal(","):
            break
    context.skip_whitespace()
    context.expect_literal(")", "after the arguments")
    return arguments


def _parse_operand(context: ParserContext) -> Node | None:
    """Parse a value with its prefix and postfix operators. On None, the caller must backtrack."""
    context.increment_depth()
    value = _parse_divert_target(context) if context.peek_literal("->") else _parse_unary_expression(context)
    context.depth -= 1
    return value


def _parse_unary_expression(context: ParserContext) -> Node | None:
    start = context.position
    has_minus = context.consume_literal("-")
    has_prefix = has_minus or context.consume_literal("!") or context.consume_identifier() == "not"
    if has_prefix:
        context.skip_whitespace()
    else:
        context.position = start
    if context.consume_literal("("):
        value = _parse_list_literal(context) or _parse_parenthesized_expression(context)
    else:
        value = _parse_atom(context) or (_parse_operand(context) if has_prefix else None)
    if value is None:
        return None
    if has_prefix:
        value = _build_negation(context, value) if has_minus else _build_logical_not(value)
    context.skip_whitespace()
    if match := context.consume_pattern(_POSTFIX_OPERATOR):
        if not isinstance(value, Name):
            context.raise_error(f"the operand of '{match[0]}' must be a variable")
        context.skip_whitespace()
        return Increment(value.location, value.name, match[0][0], Number(value.location, 1))
    return value


def _build_negation(context: ParserContext, operand: Node) -> Node:
    if not isinstance(operand, Number):
        return Unary(operand.location, "_", operand)
    if isinstance(operand.value, bool):
        context.raise_error("'-' cannot be applied to true or false; use 'not'")
    return Number(operand.location, -operand.value)


def _build_logical_not(operand: Node) -> Node:
    if isinstance(operand, Number):
        return Number(operand.location, not operand.value)
    return Unary(operand.location, "!", operand)


def _parse_divert_target(context: ParserContext) -> Node | None:
    match parse_diverts(context):
        case [Divert(kind="divert") as divert]:
            return DivertTarget(divert.location, divert.path, divert.arguments)
        case []:
            context.raise_expected("a name after '->'")
    return None


def _parse_parenthesized_expression(context: ParserContext) -> Node | None:
    if value := parse_expression(context):
        context.expect_literal(")", "to close the parenthesis")
    return value


def _parse_list_literal(context: ParserContext) -> Node | None:
    """Parse comma-separated names after an opening parenthesis. `(x)` is a list, never a variable."""
    start = context.position
    names = []
    context.skip_whitespace()
    while name := context.consume_identifier():
        if context.consume_literal("."):
            name += "." + (context.consume_identifier() or context.raise_expected(f"a name after '{name}.'"))
        names.append(name)
        context.skip_whitespace()
        if not context.consume_literal(","):
            break
        context.skip_whitespace()
    has_trailing_comma = names and not name
    if not has_trailing_comma and context.consume_literal(")"):
        return ListLiteral(context.location, names)
    context.position = start
    return None


def _parse_atom(context: ParserContext) -> Node | None:
    location, start = context.location, context.position
    if name := context.consume_identifier():
        context.skip_whitespace()
        if context.consume_literal("("):
            return Call(location, [name], _parse_arguments(context))
        if name in ("true", "false"):
            return Number(location, name == "true")
        context.position = start
        return None if name in KEYWORDS else Name(location, _parse_dotted_path(context))
    if (integer := parse_integer(context)) is not None:
        fraction = context.consume_pattern(_FRACTION)
        return Number(location, _convert_float_literal(f"{integer}{fraction[0]}") if fraction else integer)
    return _parse_string(context) if context.consume_literal('"') else None


def _parse_dotted_path(context: ParserContext) -> list[str]:
    """Parse dot-separated identifiers. A trailing dot is consumed and ignored."""
    path = []
    while name := context.consume_padded_identifier():
        path.append(name)
        if not context.consume_literal("."):
            break
    return path


def _parse_string(context: ParserContext) -> String:
    location = context.location
    context.in_string = True
    items = context.parse_inline_content(context)
    context.expect_literal('"', "to close the string")
    context.in_string = False
    if any(isinstance(item, Divert) for item in items):
        context.raise_error(r"a string cannot contain a divert; write '\->' for a literal arrow")
    return String(location, items or [Text(location, "")])


def _convert_float_literal(literal: str) -> float:
    """Return the shortest decimal that rounds to the same float32 as `literal`, as inklecate writes it."""
    return float(format_float(round_to_float32(float(literal))))
