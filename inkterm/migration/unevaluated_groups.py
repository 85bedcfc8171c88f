"""Finds the added choices that a save without a path can miss, because it offers none of their group."""

from collections.abc import Iterable
from typing import NamedTuple

from inkterm.analysis.choice_groups import ChoiceGroup, find_companion_groups, group_choices
from inkterm.migration.element_findings import describe_new_element, request_review
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.plan import get_plan
from inkterm.migration.report import Finding


class UnevaluatedGroup(NamedTuple):
    """`finding` applies to a save that offers one of `companion_paths` and none of `sibling_paths`."""

    finding: Finding
    companion_paths: frozenset[str]
    """The old choice points of the groups that can be on offer together with this one."""
    sibling_paths: frozenset[str]
    """The old choice points of this group."""


def find_unevaluated_groups(alignment: Alignment) -> list[UnevaluatedGroup]:
    """Return the groups with an added or changed choice that a thread or a conditional can contribute."""
    plan = get_plan(alignment)
    old_positions = plan.old_positions
    groups, companions = group_choices(alignment.new), find_companion_groups(alignment.new)

    def get_old_paths(selected_groups: Iterable[ChoiceGroup]) -> frozenset[str]:
        choices = (choice for group in selected_groups for choice in groups[group])
        return frozenset(old_positions[choice.path] for choice in choices if choice.path in old_positions)

    results = []
    for group, companion_groups in sorted(companions.items(), key=lambda item: groups[item[0]][0].path):
        changed_choices = (
            choice
            for choice in groups[group]
            if not choice.is_fallback
            and (choice.path not in old_positions or old_positions[choice.path] in plan.changed_choices)
        )
        new, sibling_paths = next(changed_choices, None), get_old_paths([group])
        is_always_offered = any(
            not (old.is_once_only or old.is_fallback or old.expression_tokens)
            for old in map(alignment.old.elements_by_path.__getitem__, sibling_paths)
        )
        # A new thread has a review of its own.
        if new and not is_always_offered and new.knot in alignment.new_to_old:
            predicate = "may be missing until the next turn, in a save that offers none of its siblings"
            finding = describe_new_element(alignment, new, "guessed", predicate)
            finding = request_review(alignment, finding, new.knot.name)
            results.append(UnevaluatedGroup(finding, get_old_paths(companion_groups), sibling_paths))
    return results
