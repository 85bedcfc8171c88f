"""Parse statements: knots, stitches, choices, gathers and `~` lines. This is the parser's entry point."""

import re
from typing import Literal

from inkterm.compiler.diagnostics import DiagnosticCollector
from inkterm.compiler.nodes import (
    Assignment,
    Call,
    Choice,
    ExpressionStatement,
    Flow,
    Gather,
    Group,
    Include,
    Increment,
    Name,
    Node,
    OperatorChain,
    Parameter,
    Return,
    Text,
    Todo,
    iter_nodes,
)
from inkterm.compiler.parser.declarations import (
    parse_external_declaration,
    parse_list_declaration,
    parse_parameters,
    parse_variable_declaration,
)
from inkterm.compiler.parser.expressions import (
    expect_expression,
    parse_diverts,
    parse_expression,
    raise_missing_target,
    reject_increment,
)
from inkterm.compiler.parser.inline import parse_inline_content, parse_text_line
from inkterm.compiler.parser.scanner import ParseError, ParserContext
from inkterm.compiler.weave import build_flow_weave, split_flows

type StatementLevel = Literal["story", "knot", "stitch", "block"]

_KNOT_DELIMITER = re.compile(r"==+[ \t]*")
_STITCH_PREFIX = re.compile(r"=[ \t]*+(function[ \t]*+)?")
_CHOICE_BULLETS = re.compile(r"(?:\*[ \t]*+)++|(?:\+[ \t]*+)++")
_GATHER_DASHES = re.compile(r"(?:[ \t]*+-(?!>))++[ \t]*")
_ASSIGNMENT_OPERATOR = re.compile(r"([-+]?)=")


def parse_file(file: str, source: str, collector: DiagnosticCollector) -> tuple[list[Node], list[Include]]:
    """Return the top-level statements of `source`, and its INCLUDE statements at any level."""
    context = ParserContext(
        file, source, collector, parse_inline_content=parse_inline_content, parse_block=_parse_block
    )
    statements = _parse_statements(context, "story")
    if context.position < len(context.text):
        character = context.text[context.position]
        collector.add_warning(
            context.location, f"a line cannot start with {character!r}, so the rest of this file is ignored"
        )
    return statements, list(context.includes_by_position.values())


def _parse_block(context: ParserContext) -> list[Node]:
    """Parse the statements of one branch between braces."""
    if context.consume_pattern(_GATHER_DASHES):
        context.raise_error("a branch starts with a single dash, and gathers are not allowed between braces")
    return _parse_statements(context, "block")


def _parse_statements(context: ParserContext, level: StatementLevel) -> list[Node]:
    statements: list[Node] = []
    depth = context.depth
    while True:
        context.skip_blank_lines()
        context.skip_whitespace()
        start = context.position
        if start == len(context.text) or _is_end_of_level(context, level):
            return statements
        try:
            nodes = _parse_statement(context, level)
        except ParseError as error:
            context.recover_from_error(error, start, depth)
            nodes = [Group(error.location, [])]
        if nodes is not None:
            statements += nodes
        elif context.has_errors and level != "block":
            context.skip_line()  # It probably closes a block whose first line was discarded.
        else:
            return statements


def _is_end_of_level(context: ParserContext, level: StatementLevel) -> bool:
    if context.peek_literal("=="):
        return level != "story"
    if context.peek_literal("="):
        return level in ("stitch", "block") and _peek_stitch_header(context)
    return level == "block" and context.peek_literal(("-", "}")) and not context.peek_literal("->")


def _peek_stitch_header(context: ParserContext) -> bool:
    start = context.position
    name = context.consume_pattern(_STITCH_PREFIX) and context.consume_identifier()
    context.position = start
    return bool(name)


def _parse_statement(context: ParserContext, level: StatementLevel) -> list[Node] | None:
    if context.peek_literal(("->", "<-")):
        diverts = parse_diverts(context) or raise_missing_target(context)
        context.expect_line_end()
        return diverts
    if context.peek_literal("=="):
        return [_parse_flow(context, "knot")]
    if context.peek_literal("=") and _peek_stitch_header(context):
        return [_parse_flow(context, "stitch")]
    if context.peek_literal(("*", "+")):
        return [_parse_choice(context)]
    if context.peek_literal("-"):
        return [_parse_gather(context)]
    if context.consume_literal("~"):
        return [_parse_logic_line(context, level)]
    if statement := _parse_keyword_statement(context):
        context.expect_line_end()
        return [statement]
    return parse_text_line(context)


def _parse_keyword_statement(context: ParserContext) -> Node | None:
    location, start = context.location, context.position
    if context.consume_literal("INCLUDE"):
        if not (name := context.consume_rest_of_line().strip(" \t")):
            context.raise_expected("a file name after INCLUDE")
        return context.includes_by_position.setdefault(start, Include(location, name))
    match context.consume_identifier():
        case "VAR":
            return parse_variable_declaration(context, "VAR")
        case "CONST":
            return parse_variable_declaration(context, "CONST")
        case "LIST":
            return parse_list_declaration(context)
        case "EXTERNAL":
            return parse_external_declaration(context)
        case "TODO":
            return Todo(location, context.consume_rest_of_line().strip().removeprefix(":").lstrip())
    context.position = start
    return None


def _parse_flow(context: ParserContext, kind: Literal["knot", "stitch"]) -> Flow:
    location, start = context.location, context.position
    prefix = context.consume_pattern(_KNOT_DELIMITER if kind == "knot" else _STITCH_PREFIX)
    name = context.consume_padded_identifier()
    is_function = name == "function" if kind == "knot" else bool(prefix and prefix[1])
    parameters: list[Parameter] = []
    # Recover here, so that the body after an invalid header is not attached to the previous flow.
    try:
        if is_function and kind == "knot":
            name = context.consume_padded_identifier()
        if not name:
            context.raise_expected(f"the name of the {'function' if is_function else kind}")
        parameters = parse_parameters(context)
        context.skip_whitespace()
        if kind == "knot":
            context.consume_pattern(_KNOT_DELIMITER)
        context.expect_line_end()
    except ParseError as error:
        context.recover_from_error(error, start, context.depth)
    body_location = context.location
    content, subflows = split_flows(_parse_statements(context, kind))
    if name and not (content or subflows):
        context.collector.add_error(
            body_location, f"the {kind} '{name}' on line {location.line} needs at least one line"
        )
    return Flow(location, name, kind, is_function, parameters, build_flow_weave(content), subflows)


def _parse_label(context: ParserContext) -> str:
    start = context.position
    if context.consume_literal("(") and (name := context.consume_padded_identifier()):
        context.expect_literal(")", r"after the label (write '\(' for text that starts with a parenthesis)")
        return name
    context.position = start
    return ""


def _parse_gather(context: ParserContext) -> Gather:
    location, start = context.location, context.position
    context.consume_pattern(_GATHER_DASHES)
    depth = context.text.count("-", start, context.position)
    return Gather(location, _parse_label(context), depth)


def _parse_choice(context: ParserContext) -> Choice:
    location, start = context.location, context.position
    bullet = context.text[start]
    context.consume_pattern(_CHOICE_BULLETS)
    depth = context.text.count(bullet, start, context.position)
    label = _parse_label(context)
    context.skip_whitespace()
    if label:
        context.consume_newline()
    condition = _parse_choice_condition(context)
    context.skip_whitespace()

    context.in_choice = True
    start_content = _parse_choice_text(context)
    choice_only_content = end_content = None
    if has_brackets := context.consume_literal("["):
        choice_only_content = _parse_choice_text(context)
        context.expect_literal("]", "to close the bracket")
        end_content = _parse_choice_text(context)
    diverts = parse_diverts(context)
    context.in_choice = False

    is_fallback = not (start_content or choice_only_content or end_content)
    is_implicit_fallback = is_fallback and diverts is None
    is_blank = has_brackets and not (start_content or choice_only_content)
    if is_implicit_fallback:
        context.collector.add_warning(
            location, "this choice has no text, so it is a fallback; write '* ->' to make that explicit"
        )
    elif is_blank:
        context.collector.add_warning(location, "this choice shows no text; for a fallback, write '* ->'")
    end_items = end_content.items if end_content else ()
    body = Group(location, [*end_items, *(diverts or ()), Text(context.location, "\n")])
    context.expect_line_end(allow_trailing_text=is_implicit_fallback or is_blank)
    once_only = bullet == "*"
    return Choice(
        location, label, depth, once_only, is_fallback, condition, start_content, choice_only_content, body
    )


def _parse_choice_text(context: ParserContext) -> Group | None:
    if not (items := parse_inline_content(context)):
        return None
    context.close_tag(items)
    return Group(items[0].location, items)


def _parse_choice_condition(context: ParserContext) -> Node | None:
    conditions = []
    while context.consume_literal("{"):
        conditions.append(expect_expression(context, "a condition for the choice"))
        reject_increment(context, conditions[-1])
        context.expect_literal("}", r"after the condition (write '\ {' for text that starts with braces)")
        context.consume_newline()
        context.skip_whitespace()
    if len(conditions) > 1:
        return OperatorChain(conditions[0].location, conditions, ["&&"] * (len(conditions) - 1))
    return conditions[0] if conditions else None


def _parse_logic_line(context: ParserContext, level: StatementLevel) -> Node:
    statement = _parse_logic_statement(context)
    location = statement.location
    context.expect_line_end()
    # A function may print text, so a line with a call emits a newline to terminate that output.
    if any(isinstance(node, Call) for node in iter_nodes(statement)):
        return Group(location, [statement, Text(location, "\n")])
    if level == "story" and isinstance(statement, Return):
        context.collector.add_error(location, "'~ return' is valid only in a function")
        # inklecate reports the next line, so the error is reported on both.
        if context.location != location:
            context.collector.add_error(
                context.location, f"this line is unreachable after the '~ return' on line {location.line}"
            )
    return statement


def _parse_logic_statement(context: ParserContext) -> Node:
    location, start = context.location, context.position
    name = context.consume_padded_identifier()
    if name == "return":
        return Return(location, parse_expression(context))
    if is_declaration := name == "temp":
        name = context.consume_padded_identifier() or context.raise_expected("a name after 'temp'")

    if name and (match := context.consume_pattern(_ASSIGNMENT_OPERATOR)):
        value = expect_expression(context, f"a value after '{match[0]}'")
        if not match[1]:
            return Assignment(location, name, value, is_declaration)
        statement: Node = Increment(location, name, match[1], value)
    elif is_declaration:
        context.raise_expected(f"'=' and a value after '{name}'")
    else:
        context.position = start
        statement = expect_expression(context, "an assignment, a call or 'return' after '~'")

    if isinstance(statement, Increment):
        statement.is_statement = True
        return statement
    if isinstance(statement, Name) and name == "include":
        context.raise_error("to include a file, write 'INCLUDE name.ink', in uppercase and with no '~'")
    if not isinstance(statement, Call):
        context.raise_error(
            "this expression has no effect; a '~' line must be an assignment, '++', '--', a call or 'return'"
        )
    return ExpressionStatement(location, statement, prints_value=False)
