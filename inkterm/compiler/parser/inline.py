"""Parse inline content: text, glue, tags, and braces (printed values, conditionals and alternatives)."""

import re

from inkterm.compiler.nodes import (
    Alternatives,
    Branch,
    Conditional,
    ControlCommand,
    ExpressionStatement,
    Group,
    Node,
    Text,
    Weave,
)
from inkterm.compiler.parser.expressions import (
    parse_diverts,
    parse_expression,
    raise_missing_target,
    reject_increment,
)
from inkterm.compiler.parser.scanner import ParseError, ParserContext
from inkterm.compiler.weave import build_block_weave
from inkterm.errors import SourceLocation


def _compile_text_pattern(extra_delimiters: str) -> re.Pattern[str]:
    return re.compile(rf"(?:[^-<{{}}|#\\\r\n{extra_delimiters}]++|-(?!>)|<(?![->])|\\.?)++", re.DOTALL)


_TEXT = _compile_text_pattern("")
_CHOICE_TEXT = _compile_text_pattern(r"\[\]")
_STRING_TEXT = _compile_text_pattern('"')
_ESCAPE = re.compile(r"\\(.?)", re.DOTALL)
_TILDE = re.compile(r"[ \t]*+~")
_MODES_BY_SYMBOL = {"!": "once", "&": "cycle", "~": "shuffle", "$": "stopping"}
_MODE_KEYWORD = "(?:once|cycle|shuffle|stopping)"
_MODES = re.compile(rf"([!&~$]+)|({_MODE_KEYWORD}(?:[ \t]++{_MODE_KEYWORD})*+)[ \t]*+:")
_VALID_MODE_PAIRS = ({"shuffle", "once"}, {"shuffle", "stopping"})
_BRANCH_DASH = re.compile(r"[ \t]*+-(?!>)[ \t]*")
_ELSE = re.compile(r"else[ \t]*+:")
_CLOSING_BRACE = re.compile(r"[ \t]*+\}")


# Text and tags


def parse_text_line(context: ParserContext) -> list[Node] | None:
    location = context.location
    items = parse_inline_content(context)
    if not items:
        return None
    starts_with_return = isinstance(items[0], Text) and items[0].text.startswith("return")
    if starts_with_return:
        context.collector.add_warning(
            location, "this line is printed as text; to return from a function, write '~ return'"
        )
    _trim_trailing_whitespace(items)
    context.close_tag(items)
    has_only_tags = items and isinstance(items[0], ControlCommand) and items[0].opcode == "#"
    if not has_only_tags:
        items.append(Text(location, "\n"))
    context.expect_line_end(allow_trailing_text=starts_with_return)
    return items


def parse_inline_content(context: ParserContext) -> list[Node]:
    """Parse text, braces, glue and tags, and then any diverts unless `context.in_choice` is set."""
    if context.consume_pattern(_TILDE):
        context.raise_error(
            r"'~' must be at the start of a line; put inline logic in braces, or write '\~' for text"
        )
    items: list[Node] = []
    while True:
        pattern = _STRING_TEXT if context.in_string else _CHOICE_TEXT if context.in_choice else _TEXT
        location = context.location
        if match := context.consume_pattern(pattern):
            items.append(Text(location, _unescape_text(match[0])))
        if context.peek_literal("{"):
            items.append(_parse_braces(context))
        elif context.consume_literal("<>"):
            items.append(ControlCommand(context.location, "<>"))
        elif context.consume_literal("#"):
            items.append(_open_tag(context))
        else:
            break
    if not context.in_choice and (diverts := parse_diverts(context)) is not None:
        if not diverts:
            raise_missing_target(context)
        context.close_tag(items)
        if items and isinstance(last_item := items[-1], Text):
            last_item.text = last_item.text.rstrip(" \t") + " "
        items += diverts
    return items


def _open_tag(context: ParserContext) -> Node:
    if context.in_string:
        context.raise_error(r"a string cannot contain a tag; write '\#' for a literal '#'")
    closing_items: list[Node] = []
    context.close_tag(closing_items)
    context.in_tag = True
    context.skip_whitespace()
    tag_start = ControlCommand(context.location, "#")
    return Group(tag_start.location, [*closing_items, tag_start]) if closing_items else tag_start


def _unescape_text(text: str) -> str:
    # A backslash at the end of the file escapes a NUL. It is not emitted, but the preceding space is.
    return _ESCAPE.sub(lambda match: match[1] or "\0", text) if "\\" in text else text


def _trim_trailing_whitespace(items: list[Node]) -> None:
    if isinstance(last_item := items[-1], Text):
        last_item.text = last_item.text.rstrip(" \t")
        if not last_item.text:
            items.pop()


# Braces


def _parse_braces(context: ParserContext) -> Group:
    """Parse from the opening brace at the cursor to its closing brace, memoized by parser state."""
    start_state = context.save_state()
    if start_state not in context.brace_cache:
        try:
            result: Group | ParseError = _parse_braces_uncached(context)
        except ParseError as error:
            result = error
        context.brace_cache[start_state] = (result, context.save_state())
    result, end_state = context.brace_cache[start_state]
    context.restore_state(end_state)
    if isinstance(result, ParseError):
        raise result
    return result


def _parse_braces_uncached(context: ParserContext) -> Group:
    location, was_in_string, was_in_tag = context.location, context.in_string, context.in_tag
    context.increment_depth()
    context.consume_literal("{")
    context.skip_whitespace()
    items = [_parse_brace_content(context, location)]
    if not context.consume_pattern(_CLOSING_BRACE):
        context.raise_expected(
            "'}'" if context.location == location else f"'}}' to close the '{{' on line {location.line}"
        )
    context.depth -= 1
    context.in_string = was_in_string
    if not was_in_tag:
        context.close_tag(items)
    return Group(location, items)


def _parse_brace_content(context: ParserContext, location: SourceLocation) -> Node:
    """Apply the first rule that matches. Order matters: `{a || b}` is three alternatives, not a value."""
    if modes := _parse_modes(context):
        elements = (
            _parse_block_elements(context) if context.consume_newline() else _parse_inline_elements(context)
        )
        if not elements or (len(elements) == 1 and context.location == location and not elements[0].items):
            context.raise_error(
                "expected alternatives, separated by '|' or each on a line that starts with '-'", location
            )
        return Alternatives(location, modes, elements)
    if context.consume_newline():
        return _parse_condition_list(context, location)

    start_state = context.save_state()
    value = _parse_non_increment_expression(context)
    if value and context.consume_literal(":"):
        if context.consume_newline():
            return _parse_block_conditional(context, value)
        return _parse_inline_conditional(context, value)
    state_after_value = context.save_state()
    context.restore_state(start_state)
    elements = _parse_inline_elements(context)
    is_closed = context.peek_literal("}")
    if len(elements) > 1 and is_closed:
        return Alternatives(location, frozenset({"stopping"}), elements)
    context.restore_state(state_after_value)
    if not (value and context.peek_literal("}")):
        cause = (
            "these braces contain no value, condition or alternatives"
            if is_closed
            else "this '{' is not closed"
        )
        context.raise_error(cause + r"; write '\{' for a literal brace", location)
    return ExpressionStatement(location, value, prints_value=True)


def _parse_non_increment_expression(context: ParserContext) -> Node | None:
    if value := parse_expression(context):
        reject_increment(context, value)
    return value


# Alternatives


def _parse_modes(context: ParserContext) -> frozenset[str]:
    if not (match := context.consume_pattern(_MODES)):
        return frozenset()
    symbols, keywords = match.groups()
    modes = frozenset(map(_MODES_BY_SYMBOL.__getitem__, symbols) if symbols else keywords.split())
    if len(modes) > 1 and modes not in _VALID_MODE_PAIRS:
        context.raise_error(
            f"{' and '.join(sorted(modes))} cannot be combined; "
            "the valid combinations are 'shuffle once' and 'shuffle stopping'"
        )
    return modes


def _parse_inline_elements(context: ParserContext) -> list[Weave]:
    elements: list[Weave] = []
    while not elements or context.consume_literal("|"):
        elements.append(build_block_weave(context.location, parse_inline_content(context)))
    return elements


def _parse_block_elements(context: ParserContext) -> list[Weave]:
    elements = []
    context.skip_blank_lines()
    while context.consume_pattern(_BRANCH_DASH):
        location = context.location
        items = context.parse_block(context)
        elements.append(build_block_weave(location, [Text(location, "\n"), *items] if items else []))
    return elements


# Conditionals


def _parse_inline_conditional(context: ParserContext, subject: Node) -> Conditional:
    branches: list[Branch] = []
    while items := parse_inline_content(context):
        branches.append(_build_branch(context, items[0].location, None, items, is_else=bool(branches)))
        if not context.consume_literal("|"):
            break
    if not branches:
        context.raise_expected("text after the condition")
    if len(branches) > 2:
        context.raise_error(
            f"an inline conditional has at most 2 branches, but this one has {len(branches)}; "
            "use only one '|'"
        )
    return Conditional(subject.location, subject, branches, is_inline=True)


def _parse_block_conditional(context: ParserContext, subject: Node) -> Conditional:
    """Parse the lines after `{subject:` as an if-else, or as a switch on the value of `subject`."""
    location = subject.location
    if not (branches := _parse_branches(context)):
        if not (items := context.parse_block(context)):
            context.raise_error("the condition has no content after it", location)
        branches = [_build_branch(context, location, None, items)]
        if else_branch := _parse_branch(context):
            if not else_branch.is_else:
                context.raise_error(
                    "only '- else:' can follow a branch that has no leading dash", else_branch.location
                )
            branches.append(else_branch)
    elif len(branches) == 1 and branches[0].is_else:
        branches.insert(0, _build_branch(context, location, None, []))

    is_switch = False
    for index, branch in enumerate(branches):
        is_last = branch is branches[-1]
        if branch.condition:
            branch.is_switch_case = is_switch = True
        elif not is_last and len(branches) > 2:
            context.raise_error("only the last branch can omit its value; is a ':' missing?", branch.location)
        elif index:
            branch.is_else, branch.is_switch_case = True, is_switch
    return Conditional(location, subject, branches, is_inline=False)


def _parse_condition_list(context: ParserContext, location: SourceLocation) -> Conditional:
    """Parse an else-if chain: a `{` with no subject, followed by branches that each have a condition."""
    if not (branches := _parse_branches(context)):
        context.raise_error("a '{' alone on its line needs branches after it, like '- x > 0:'", location)
    *leading_branches, last_branch = branches
    for branch in leading_branches:
        if branch.is_else and last_branch.is_else:
            context.raise_error("there is already an 'else' branch above this one", last_branch.location)
        if branch.is_else:
            context.raise_error("the 'else' branch must be the last branch", branch.location)
        if not branch.condition:
            context.raise_error("this branch has no condition; is a ':' missing?", branch.location)
    if not (leading_branches or last_branch.condition):
        context.raise_error("the only branch has no condition; is a ':' missing?", last_branch.location)
    if not _CLOSING_BRACE.match(context.text, context.position):
        context.raise_error("this '{' is not closed", location)
    last_branch.is_else = last_branch.condition is None
    return Conditional(location, None, branches, is_inline=False)


def _parse_branches(context: ParserContext) -> list[Branch]:
    context.skip_blank_lines()
    branches = []
    while branch := _parse_branch(context):
        branches.append(branch)
    return branches


def _parse_branch(context: ParserContext) -> Branch | None:
    if not context.consume_pattern(_BRANCH_DASH):
        return None
    location, start_state = context.location, context.save_state()
    is_else = context.consume_pattern(_ELSE) is not None
    condition = None if is_else else _parse_non_increment_expression(context)
    if condition and not context.consume_literal(":"):
        condition = None
        context.restore_state(start_state)
    items = context.parse_block(context)
    if not (condition or items):
        context.raise_error("this branch has no content", location)
    return _build_branch(context, location, condition, items, is_else=is_else)


def _build_branch(
    context: ParserContext,
    location: SourceLocation,
    condition: Node | None,
    items: list[Node],
    *,
    is_else: bool = False,
) -> Branch:
    for item in items:
        if isinstance(item, Text) and item.text.startswith("else:"):
            context.collector.add_warning(
                item.location, "'else:' is printed as text here; for a branch, write '- else:'"
            )
    return Branch(location, condition, build_block_weave(location, items), is_else)
