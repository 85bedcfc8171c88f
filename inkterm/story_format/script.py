"""Static analysis of JavaScript: the stories that a script embeds, and the files that it names.

The script is parsed with tree-sitter, and never executed.
"""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

# These patterns only select the syntax nodes to inspect, so that most scripts are never parsed.
_VERSION_KEY = re.compile(rb"""inkVersion(?<!\.inkVersion)(?:\\*+["']?\s*+:|\s*+[,}])""")
_FILE_SUFFIX = re.compile(rb"""\.(?:json|ink|[cm]?js|txt|zip)["'`?]""", re.IGNORECASE)

_STORY_KEYS = ("inkVersion", "root", "listDefs")
_STRING_TYPES = ("string", "template_string")
_MAX_QUOTING_DEPTH = 2
"""A development build of webpack has `JSON.parse("...")` inside `eval("...")`."""
_ESCAPE_SEQUENCE = re.compile(
    r"\\(?:u\{([0-9a-fA-F]+)\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(\r\n|.))", re.DOTALL
)
_ESCAPED_CHARACTERS = dict(zip("bfnrtv0", "\b\f\n\r\t\v\0", strict=True)) | dict.fromkeys(("\n", "\r\n"), "")
_MINIFIED_CONSTANTS = {"!0": "true", "!1": "false"}


class _NonLiteralError(ValueError):
    """An expression has no value that can be determined without executing the script."""


class Script:
    """A script in UTF-8, which is parsed on first use."""

    def __init__(self, source: bytes) -> None:
        self._source = source

    def extract_stories(self, quoting_depth: int = 0) -> list[str]:
        """Return the JSON of each distinct story that is an object literal or a string literal."""
        stories = []
        literal_end = 0
        for node in self._iter_nodes_at(_VERSION_KEY):
            if node.start_byte < literal_end or node.parent is None:
                continue
            try:
                if node.type == "string_fragment" and _get_text(node.parent)[1:-1] != "inkVersion":
                    strings = _collect_concatenated_strings(self._root, node.parent)
                    literal_end = strings[-1].end_byte
                    stories += _extract_quoted_stories("".join(map(_evaluate_string, strings)), quoting_depth)
                elif literal := _find_enclosing_object(node):
                    literal_end = literal.end_byte
                    stories.append(_convert_story_object(literal))
            except _NonLiteralError:
                continue
        return list(dict.fromkeys(stories))

    def get_file_references(self) -> list[str]:
        """Return the string literals that end in the suffix of a script, a story or an archive."""
        return [
            _get_text(node) for node in self._iter_nodes_at(_FILE_SUFFIX) if node.type == "string_fragment"
        ]

    def has_code_matching(self, pattern: re.Pattern[bytes]) -> bool:
        """Return whether `pattern` matches outside comments."""
        return any(node.type != "comment" for node in self._iter_nodes_at(pattern))

    @cached_property
    def _root(self) -> Node:
        import tree_sitter_javascript
        from tree_sitter import Language, Parser

        return Parser(Language(tree_sitter_javascript.language())).parse(self._source).root_node

    def _iter_nodes_at(self, pattern: re.Pattern[bytes]) -> Iterator[Node]:
        """Yield the leaf node at the start of each match of `pattern`."""
        for match in pattern.finditer(self._source):
            if node := self._root.descendant_for_byte_range(match.start(), match.start() + 1):
                yield node


def _collect_concatenated_strings(root: Node, first: Node) -> list[Node]:
    """Return the string literal `first`, and those that `+` appends to it."""
    # `Node.parent` searches from the root, so ascending a long chain of operands would be quadratic.
    strings = []
    node: Node | None = root
    while node and node != first:
        is_concatenation = node.type == "binary_expression" and _get_field(node, "operator").type == "+"
        if is_concatenation and (right := _get_field(node, "right")).type in _STRING_TYPES:
            strings += [right] if right != first else []
        else:
            strings.clear()
        node = node.child_with_descendant(first)
    return [first, *reversed(strings)]


def _extract_quoted_stories(text: str, quoting_depth: int) -> list[str]:
    text = text.strip("\ufeff \t\r\n")
    if text.startswith("{") and text.endswith("}") and '"root"' in text:
        return [text]
    if quoting_depth == _MAX_QUOTING_DEPTH:
        return []
    return Script(text.encode("utf-8", "surrogatepass")).extract_stories(quoting_depth + 1)


def _find_enclosing_object(key: Node) -> Node | None:
    node = key.parent
    while node and node.type in ("string", "pair"):
        node = node.parent
    return node if node and node.type == "object" and not node.has_error else None


def _convert_story_object(literal: Node) -> str:
    """Return the JSON of the object `literal`. Bundlers move the values of its fields to constants."""
    values = {}
    for member in literal.named_children:
        if member.type == "shorthand_property_identifier":
            values[_get_text(member)] = _resolve_constant(member)
        elif member.type == "pair":
            value = _get_field(member, "value")
            is_constant = value.type == "identifier"
            values[_evaluate_key(member)] = _resolve_constant(value) if is_constant else value
    if "inkVersion" not in values or "root" not in values:
        raise _NonLiteralError
    return (
        "{"
        + ",".join(f'"{key}":{_convert_literal(values[key])}' for key in _STORY_KEYS if key in values)
        + "}"
    )


def _resolve_constant(identifier: Node) -> Node:
    """Return the initializer in the innermost declaration of `identifier`, or else `identifier`."""
    scope = identifier.parent
    while scope:
        for statement in scope.named_children if scope.type in ("program", "statement_block") else ():
            for declarator in (statement.child_by_field_name("declaration") or statement).named_children:
                if (
                    declarator.type == "variable_declarator"
                    and _get_field(declarator, "name").text == identifier.text
                ):
                    return declarator.child_by_field_name("value") or identifier
        scope = scope.parent
    return identifier


def _convert_literal(literal: Node) -> str:
    """Return the JSON of the expression `literal`. It is iterative, since the depth is unchecked."""
    fragments = []
    pending: list[Node | str] = [literal]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            fragments.append(node)
        elif node.type in ("array", "object"):
            opening, closing = "[]" if node.type == "array" else "{}"
            members = [child for child in node.named_children if child.type != "comment"]
            fragments.append(opening)
            pending.append(closing)
            pending += [item for member in reversed(members) for item in (",", member)][1:]
        elif node.type == "pair":
            fragments.append(json.dumps(_evaluate_key(node)) + ":")
            pending.append(_get_field(node, "value"))
        else:
            fragments.append(_convert_scalar(node))
    return "".join(fragments)


def _convert_scalar(node: Node) -> str:
    if node.type in ("true", "false", "null"):
        return node.type
    if node.type not in ("number", "unary_expression"):
        return json.dumps(_evaluate_string(node))
    text = _get_text(node)
    if text in _MINIFIED_CONSTANTS:
        return _MINIFIED_CONSTANTS[text]
    try:
        number = int(text, 0) if "x" in text.lower() else float(text)
    except ValueError:
        raise _NonLiteralError from None
    # ink distinguishes 2.0 from 2, and minifiers write the integer 1000 as 1e3.
    return str(int(number) if "." not in text and number.is_integer() and abs(number) <= 2**31 else number)


def _evaluate_key(pair: Node) -> str:
    key = _get_field(pair, "key")
    return _get_text(key) if key.type in ("property_identifier", "number") else _evaluate_string(key)


def _evaluate_string(node: Node) -> str:
    if node.type not in _STRING_TYPES or node.has_error:
        raise _NonLiteralError
    if node.type == "template_string":
        if any(child.type == "template_substitution" for child in node.named_children):
            raise _NonLiteralError
        if (tag := node.prev_sibling) and tag.text == b"String.raw":
            return _get_text(node)[1:-1]
    text = _get_text(node)[1:-1]
    if "\\" not in text:
        return text
    # The round trip through UTF-16 joins escaped surrogate pairs.
    code_units = _ESCAPE_SEQUENCE.sub(_decode_escape_sequence, text).encode("utf-16", "surrogatepass")
    return code_units.decode("utf-16", "surrogatepass")


def _decode_escape_sequence(match: re.Match[str]) -> str:
    if character := match[4]:
        return _ESCAPED_CHARACTERS.get(character, character)
    code_point = int(match[1] or match[2] or match[3], 16)
    if code_point > 0x10FFFF:
        raise _NonLiteralError
    return chr(code_point)


def _get_field(node: Node, name: str) -> Node:
    if (field := node.child_by_field_name(name)) is None:
        raise _NonLiteralError
    return field


def _get_text(node: Node) -> str:
    return (node.text or b"").decode("utf-8", "surrogateescape")
