"""Adds rules to the text of a rules file, active or as comments, and preserves the existing text."""

from collections.abc import MutableMapping
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.items import Item

from inkterm.errors import MigrationError
from inkterm.migration.rules import (
    KeepRule,
    RedirectRule,
    RenameRule,
    Rule,
    SetRule,
    format_rule,
    format_table_header,
    parse_rules,
    quote_string,
)
from inkterm.reading.cleaning import to_single_line

_MARKER = "\N{OBJECT REPLACEMENT CHARACTER}"
"""A temporary comment that identifies the line that tomlkit added."""


def parse_rule_set(text: str) -> set[Rule]:
    """Return the rules in `text`, without their locations."""
    return {rule._replace(location=None) for rule in parse_rules(text)}


def add_rule(text: str, rule: Rule, note: str = "") -> str:
    """Return `text` with `rule` active. It replaces a rule that has the same key."""
    if rule in parse_rule_set(text):
        return text
    if (uncommented_text := _uncomment_rule(text, rule)) is not None:
        return uncommented_text
    return _insert_rule(text, rule).replace(f" # {_MARKER}", _format_note(note))


def add_commented_rule(text: str, rule: Rule, note: str) -> str:
    """Return `text` with `rule` as a comment, at a line where removing the `#` activates it."""
    rules = parse_rule_set(text)
    if rule in rules or _uncomment_rule(text, rule) is not None:
        return text
    new_text = "\n".join(
        _comment_out(line).replace(f" # {_MARKER}", _format_note(note)) if _MARKER in line else line
        for line in _insert_rule(text, rule).split("\n")
    )
    if parse_rule_set(new_text) == rules:
        return new_text
    # The rule belongs in an inline table, or conflicts with an active rule.
    table = "at the top" if isinstance(rule, RenameRule) else f"in {format_table_header(rule.version)}"
    comment = f"# {format_rule(rule)}{_format_note(f'{table}. {note}')}\n"
    return text if comment in text else _terminate_line(text) + comment


def _format_note(note: str) -> str:
    return f"  # {to_single_line(note)}" if note else ""


def _comment_out(line: str) -> str:
    statement = line.lstrip(" \t")
    return f"{line.removesuffix(statement)}# {statement}"


def _terminate_line(text: str) -> str:
    return text if text.endswith("\n") or not text else f"{text}\n"


def _uncomment_rule(text: str, rule: Rule) -> str | None:
    """Return `text` with the comment that states `rule` activated, or None if there is no such comment."""
    name = rule.old if isinstance(rule, RenameRule | RedirectRule) else rule.name
    escaped_name, lines = quote_string(name)[1:-1], text.split("\n")
    for index, line in enumerate(lines):
        indent, separator, statement = line.partition("# ")
        if separator and not indent.strip() and escaped_name in statement:
            candidate = "\n".join([*lines[:index], indent + statement, *lines[index + 1 :]])
            with suppress(MigrationError):
                if rule in parse_rule_set(candidate):
                    return candidate
    return None


def _get_keys_and_value(rule: Rule) -> tuple[tuple[str, ...], str | bool | tuple[str, ...]]:
    match rule:
        case SetRule(version, name, expression):
            return ("upgrade", version, "set", name), expression
        case RedirectRule(version, old, new):
            return ("upgrade", version, "redirect", old), new
        case KeepRule(version, name):
            return ("upgrade", version, "keep"), name
    return (rule.kind.value, rule.old), rule.excluded_names or rule.new or False


def _insert_rule(text: str, rule: Rule) -> str:
    """Return `text` with `rule` added, and `_MARKER` as the comment of its line."""
    document = tomlkit.parse(_terminate_line(text))
    if not isinstance(rule, RenameRule) and rule.version not in document.get("upgrade", {}):
        separator = "\n" if text.strip() else ""
        document = tomlkit.parse(f"{document.as_string()}{separator}{format_table_header(rule.version)}\n")
    keys, value = _get_keys_and_value(rule)
    table: MutableMapping[Any, Any] = document
    while keys[1:] and isinstance(table.get(keys[0]), dict):
        table, keys = table[keys[0]], keys[1:]
    if isinstance(rule, KeepRule):
        names = table.setdefault("keep", tomlkit.array())
        names.add_line(rule.name, comment=_MARKER)
        names.multiline(True)
    else:
        previous_value = None if keys[1:] else table.get(keys[0])
        item = _create_exclusion(previous_value, value) if isinstance(value, tuple) else tomlkit.item(value)
        table[tomlkit.key(keys) if keys[1:] else keys[0]] = item.comment(_MARKER)
    return document.as_string()


def _create_exclusion(previous_value: object, names: tuple[str, ...]) -> Item:
    """Return the inline table `{ not = ... }` with `names` and those that `previous_value` excludes."""
    previous_names = previous_value.get("not", []) if isinstance(previous_value, dict) else []
    all_names = [*([previous_names] if isinstance(previous_names, str) else previous_names), *names]
    exclusion = tomlkit.inline_table()
    exclusion["not"] = [*dict.fromkeys(map(str, all_names))] if all_names[1:] else all_names[0]
    return exclusion
