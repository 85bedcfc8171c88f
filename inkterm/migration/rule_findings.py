"""The findings that say what the writer's rules and the inferred conversions did. None needs review."""

from collections.abc import Iterator

from inkterm.analysis.elements import StoryElement
from inkterm.formatting import format_location
from inkterm.migration.element_findings import describe_new_element
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.report import Finding
from inkterm.migration.rules import create_rule_error, format_rule
from inkterm.migration.value_changes import find_value_changes
from inkterm.values.types import Value, format_literal


def describe_rule_value(alignment: Alignment, new_name: str, value: Value) -> Finding:
    predicate = f"is {format_literal(value)}, as the rules say"
    return describe_new_element(alignment, alignment.new.variables[new_name], "renamed", predicate)


def describe_inferred_conversion(alignment: Alignment, old: StoryElement) -> Finding | None:
    change = alignment.get_cached(find_value_changes).get(old.label)
    if not (change and change.operations):
        return None
    predicate = f"is assigned and tested with other values now, and was converted: {change.description}"
    return describe_new_element(alignment, alignment.old_to_new[old], "renamed", predicate)


def describe_redirect(alignment: Alignment, old_path: str, new_path: str) -> Finding:
    target = alignment.new.elements_by_path[new_path]
    message = f"The game {format_location(old_path)} goes on from {target.title}."
    return Finding("renamed", "place", message, old=old_path, new=target.name)


def iter_unapplied_rules(alignment: Alignment) -> Iterator[Finding]:
    for rules, reason in (
        (alignment.upgrade.pending_rules, "its table is above the story's version tag"),
        (alignment.unmatched_rules, "the saved version of the story has neither name"),
    ):
        for rule in rules:
            message = f"{format_rule(rule)} is not applied, because {reason}."
            yield Finding("defaulted", "hint", str(create_rule_error(rule.location, message)))
