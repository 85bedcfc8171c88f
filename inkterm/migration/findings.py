"""Computes the findings for one save from its `MigrationTrace`."""

from collections.abc import Iterator

from inkterm.formatting import format_count, format_location
from inkterm.migration.carry_findings import CarryReporter, iter_path_changes
from inkterm.migration.element_findings import describe_retained_variable
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.matching.similarity import DEFAULT_SCORING
from inkterm.migration.report import Finding
from inkterm.migration.request import MigrationRequest
from inkterm.migration.review_conditions import SavedState, find_state_conditions
from inkterm.migration.trace import (
    CarryTrace,
    KnotTrace,
    MigrationTrace,
    OfficialTrace,
    ReplayTrace,
    UnchangedTrace,
)
from inkterm.runtime.declarations import compute_initial_values
from inkterm.runtime.turn import Turn
from inkterm.values.lists import InkList
from inkterm.values.types import Value, format_literal, is_identical


def iter_findings(
    request: MigrationRequest, trace: MigrationTrace, *, reviews_only: bool = False
) -> Iterator[Finding]:
    """Yield the findings of `trace`, which resulted from `request`. They are unsorted and may repeat."""
    findings = [
        *_iter_strategy_findings(request, trace, reviews_only=reviews_only),
        *_report_branches(request, trace),
    ]
    return (finding for finding in findings if finding.needs_review or not reviews_only)


def _iter_strategy_findings(
    request: MigrationRequest, trace: MigrationTrace, *, reviews_only: bool
) -> Iterator[Finding]:
    match trace:
        case CarryTrace():
            reporter = CarryReporter(request.alignment, trace)
            yield from reporter.iter_reviews()
            if not reviews_only:
                yield from reporter.iter_later_errors()
                yield from reporter.iter_changes()
        case ReplayTrace():
            yield from _report_replay(request, trace)
        case KnotTrace():
            yield from _report_knot_restart(request, trace)
        case OfficialTrace():
            message = "Nothing is migrated: places and counts go by their raw paths, and variables by name."
            yield Finding("kept", "place", message)
        case UnchangedTrace():
            message = "The story has not changed, so the game is exactly as it was saved."
            yield Finding("kept", "place", message)
        case _:
            raise NotImplementedError(f"No findings are defined for {type(trace).__name__}.")


def _report_branches(request: MigrationRequest, trace: MigrationTrace) -> Iterator[Finding]:
    tree = request.snapshot.tree
    for branch_id, lost_turn_count, knot_path in trace.shortened_branches:
        name, last_number = tree.names.get(branch_id), tree.leaves[branch_id].number
        subject = f'The branch "{name}"' if name else f"Branch {branch_id}"
        loss = f"loses {format_count(lost_turn_count, 'turn')}"
        message = f"{subject}, which ends {format_location(knot_path)}, {loss}"
        yield Finding(
            "lost",
            "branch",
            f"{message} and is kept up to turn {last_number - lost_turn_count}.",
            old=knot_path,
        )
    if isinstance(trace, KnotTrace | OfficialTrace) and set(tree.leaves.values()) - {tree.head}:
        yield Finding("lost", "branch", "This strategy keeps no history, so the other branches are dropped.")


def _report_replay(request: MigrationRequest, trace: ReplayTrace) -> Iterator[Finding]:
    saved_turns, last_turn = trace.saved.turns, trace.timeline.turns[-1]
    yield from iter_path_changes(request.alignment, saved_turns[: last_turn.number + 2])
    state = SavedState(request.alignment, trace.saved, ())
    conditions = request.alignment.get_cached(find_state_conditions)
    # A replay retains no values, so only the matches of what it visits matter.
    yield from (
        c.finding for c in conditions if (c.visited_paths or c.finding.kind == "hint") and state.satisfies(c)
    )
    if last_turn.error and not saved_turns[last_turn.number].error:
        yield Finding(
            "lost", "error", last_turn.error, needs_review=True, diagnostic=last_turn.metadata.error
        )
    if trace.lost_turn_count:
        yield _describe_unplayable_turn(request.alignment, saved_turns[last_turn.number + 1])
        return
    for name, saved_value in request.snapshot.variables.items():
        if (new_name := request.plan.variables.get(name)) is None:
            continue
        if name in trace.changed_variables:
            old_text, new_text = format_literal(saved_value), format_literal(trace.timeline.values[new_name])
            message = f"Variable {new_name} was {old_text}, and the new logic makes it {new_text}."
            yield Finding("defaulted", "variable", message, old=name, new=new_name)
        else:
            yield describe_retained_variable(name, new_name)


def _describe_unplayable_turn(alignment: Alignment, saved_turn: Turn) -> Finding:
    if saved_turn.choice is None:
        message = f"The path cannot go on {format_location(saved_turn.place)}."
        return Finding("lost", "place", message, needs_review=True, old=saved_turn.place)
    path = saved_turn.choice.choice_point_path
    old, new = alignment.old.elements_by_path.get(path), alignment.map_element(path)
    title = old.title if old else f'choice "{saved_turn.choice.text}"'
    reason = "not on offer then" if new else "no longer in the story"
    source = alignment.new.story.get_source_location(new.path) if new else None
    message = f"The path ends at {title}, which is {reason}."
    return Finding("lost", "place", message, needs_review=True, old=old.name if old else None, source=source)


def _report_knot_restart(request: MigrationRequest, trace: KnotTrace) -> Iterator[Finding]:
    snapshot, new_story = request.snapshot, request.new_story
    for knot_name in trace.restarted_knots if trace.lost_turn_count else ():
        message = f"Play {format_location(knot_name)} snaps back to where that begins."
        source = new_story.get_source_location(knot_name)
        yield Finding("lost", "place", message, needs_review=True, source=source)
    saved_values = snapshot.variables
    old_initial_values = snapshot.story.get_cached(compute_initial_values)
    new_initial_values = new_story.get_cached(compute_initial_values)
    for name, value in saved_values.items():
        if name in new_initial_values:
            yield describe_retained_variable(name, name)
            yield from _report_item_matches(trace, value)
        else:
            is_modified = not is_identical(value, old_initial_values[name])
            message = f"Variable {name} has no namesake, and is dropped."
            yield Finding("lost", "variable", message, needs_review=is_modified, old=name)
    for name in new_initial_values:
        if name not in saved_values:
            message = f"Variable {name} is new, and has its first value."
            yield Finding("defaulted", "variable", message, new=name)


def _report_item_matches(trace: KnotTrace, value: Value) -> Iterator[Finding]:
    for item in value if isinstance(value, InkList) else ():
        old_name = f"{item.origin}.{item.name}"
        if (match := trace.item_matches.get(item)) is None:
            message = f"List item {old_name} matches none, and is dropped."
            yield Finding("lost", "item", message, needs_review=True, old=old_name)
        elif (new_name := f"{match.new.origin}.{match.new.name}") != old_name:
            yield Finding(
                "guessed",
                "item",
                f"List item {old_name} is taken to be {new_name}.",
                needs_review=match.cost >= DEFAULT_SCORING.knot_list_same_item_cost,
                old=old_name,
                new=new_name,
                confidence=round(1 - match.cost, 2),
                evidence=("by name and number",),
            )
