"""Parse VAR, CONST, LIST and EXTERNAL declarations, and parameter lists."""

import re
from typing import Literal

from inkterm.compiler.nodes import (
    Declaration,
    DivertTarget,
    External,
    ListDeclaration,
    ListItem,
    ListLiteral,
    Name,
    Number,
    Parameter,
    String,
)
from inkterm.compiler.parser.expressions import expect_expression, parse_integer
from inkterm.compiler.parser.scanner import ParserContext
from inkterm.values.numbers import wrap_to_int32

_MULTILINE_WHITESPACE = re.compile(r"[ \t\n]*+")
_COMMA = re.compile(r"[ \t\n]*+,[ \t\n]*+")


def parse_variable_declaration(context: ParserContext, keyword: Literal["VAR", "CONST"]) -> Declaration:
    location = context.location
    name = _parse_declared_name(context, keyword)
    value = expect_expression(context, f"a value for '{name}'")
    match value:
        case String(plain_text=None):
            context.raise_error(
                f"the string of {keyword} '{name}' must be plain text, with no braces or glue"
            )
        case Number() | String():
            pass
        case _ if keyword == "CONST":
            context.raise_error(
                f"CONST '{name}' must be a number, a string, true or false; use VAR for any other value"
            )
        case DivertTarget() | Name() | ListLiteral():
            pass
        case _:
            context.raise_error(
                f"the initial value of VAR '{name}' must be a literal or a CONST; "
                "assign the expression on a '~' line"
            )
    if keyword == "VAR" and context.consume_pattern(_COMMA):
        context.raise_error(
            f"VAR '{name}' takes one value; declare a list with LIST, or put its items in parentheses"
        )
    return Declaration(location, keyword, name, value)


def parse_list_declaration(context: ParserContext) -> ListDeclaration:
    location = context.location
    name = _parse_declared_name(context, "LIST")
    context.consume_pattern(_MULTILINE_WHITESPACE)
    if not (item := _parse_list_item(context, 1)):
        context.raise_error(f"the list '{name}' needs at least one item", location)
    items = [item]
    while True:
        end = context.position
        if not (context.consume_pattern(_COMMA) and (item := _parse_list_item(context, items[-1].value + 1))):
            context.position = end
            return ListDeclaration(location, name, items)
        items.append(item)


def parse_external_declaration(context: ParserContext) -> External:
    location = context.location
    name = context.consume_padded_identifier() or context.raise_expected("a function name after EXTERNAL")
    if not context.peek_literal("("):
        context.raise_expected(f"parameters, or '()' for none, after '{name}'")
    return External(location, name, parse_parameters(context))


def parse_parameters(context: ParserContext) -> list[Parameter]:
    if not context.consume_literal("("):
        return []
    parameters = []
    while parameter := _parse_parameter(context):
        parameters.append(parameter)
        if not context.consume_literal(","):
            break
    context.expect_literal(")", "directly after the parameters")
    return parameters


def _parse_parameter(context: ParserContext) -> Parameter | None:
    start = context.position
    first_identifier = context.consume_padded_identifier()
    context.skip_whitespace()
    is_divert = context.consume_literal("->")
    second_identifier = context.consume_padded_identifier()
    if not (first_identifier or second_identifier):
        context.position = start
        return None
    by_reference = first_identifier == "ref"
    name = second_identifier if by_reference or is_divert else first_identifier
    return Parameter(name or context.raise_expected("a parameter name"), by_reference, is_divert)


def _parse_declared_name(context: ParserContext, keyword: str) -> str:
    name = context.consume_padded_identifier() or context.raise_expected(f"a name after {keyword}")
    context.expect_literal("=", f"and a value after '{name}'")
    return name


def _parse_list_item(context: ParserContext, default_value: int) -> ListItem | None:
    """Parse `a`, `a = 2`, `(a)`, `(a) = 2` or `(a = 2)`. `default_value` is wrapped to int32."""
    location = context.location
    is_in_initial_value = context.consume_literal("(")
    if not (name := context.consume_padded_identifier()):
        return None
    is_parenthesis_open = is_in_initial_value and not context.consume_literal(")")
    context.skip_whitespace()
    value = wrap_to_int32(default_value)
    if context.consume_literal("="):
        context.skip_whitespace()
        explicit_value = parse_integer(context)
        value = (
            context.raise_expected(f"an integer for '{name}'") if explicit_value is None else explicit_value
        )
    if is_parenthesis_open:
        context.skip_whitespace()
        context.expect_literal(")", f"after '{name}'")
    return ListItem(location, name, value, is_in_initial_value)
