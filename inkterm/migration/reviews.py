"""The findings that ask the writer for a decision, each with the rules that settle it.

A finding that a rule has settled is returned with `needs_review` false.
"""

from collections.abc import Iterable

from inkterm.analysis.elements import ElementKind, StoryElement
from inkterm.formatting import format_location
from inkterm.migration.added_state import AddedState
from inkterm.migration.element_findings import describe_new_element, request_review
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.report import Finding, Proposal
from inkterm.migration.rules import (
    ANY_ENDING,
    RedirectRule,
    RenameRule,
    SetRule,
    create_rule_error,
    format_rule,
)
from inkterm.migration.value_program import format_constant, format_count_expression
from inkterm.migration.variable_sites import WRITE_KINDS, Site, SiteKind, VariableSites
from inkterm.runtime.declarations import compute_initial_values
from inkterm.runtime.turn import Turn
from inkterm.story_format.container import COUNTS_VISITS, get_parameter_names


def review_unresolved_rule(rule: RenameRule, name: str) -> Finding:
    message = f"{format_rule(rule)} names {name}, but the story has no such {rule.kind}."
    proposal = Proposal(RenameRule(rule.kind, name), True, "if a later version removed it")
    message = str(create_rule_error(rule.location, message))
    return Finding("guessed", "hint", message, True, rule.old, name, proposals=(proposal,))


def review_value_change(
    alignment: Alignment, old: StoryElement, new: StoryElement, expression: str
) -> Finding:
    """`expression` is the conversion that explains most of the change, or the name of `old`."""
    predicate = "is both assigned and tested differently now, and no one conversion explains that"
    conversion = _propose_assignment(alignment, new, expression, "to convert the saved value")
    return review_variable(alignment, new, predicate, conversion, is_assignment_first=expression != old.label)


def review_variable(
    alignment: Alignment,
    new: StoryElement,
    predicate: str,
    assignment: Proposal | None = None,
    *,
    is_assignment_first: bool = False,
) -> Finding:
    """Return a review of the global `new`. `assignment` defaults to that of its initial value."""
    initial_value = format_constant(alignment.new.story.get_cached(compute_initial_values)[new.label])
    if assignment is None and initial_value:
        assignment = _propose_assignment(alignment, new, initial_value, "to give it another value")
    finding = describe_new_element(alignment, new, "guessed", predicate)
    proposals = [assignment] if assignment else []
    if is_assignment_first:
        return request_review(alignment, finding, new.label, before=proposals)
    return request_review(alignment, finding, new.label, after=proposals)


def review_uncertain_key(alignment: Alignment, key: str) -> Finding:
    """Return the review of added state, given as a data flow key, that the save does not determine."""
    added = alignment.get_cached(AddedState)
    if counted := added.counts_by_key.get(key):
        knot = alignment.new.get_outer_knot(counted)  # Its stitches share one review.
        predicate = "has sequences or visit counts that are new, and the save does not show every visit"
        return request_review(
            alignment, describe_new_element(alignment, knot, "guessed", predicate), knot.name
        )
    new = alignment.new.variables[key]
    if sites := added.added_writes.get(key):
        predicate = "has a new assignment that the player has passed, and keeps its saved value"
        finding = review_variable(alignment, new, predicate, _propose_missed_write(alignment, new, sites))
        _, _, segment, owner, _ = sites[0]
        old_owner = alignment.new_to_old.get(owner) or alignment.new_to_old.get(owner.knot)
        return finding.__replace__(
            source=segment.location,
            old_path=old_owner.path if old_owner else None,
            new_path=segment.container.get_child_path(segment.start),
        )
    sites = alignment.new.story.get_cached(VariableSites).sites_by_name[key]
    change = "was never assigned before" if key in added.newly_assigned_names else "is new"
    predicate = f"{change}, and the save does not show all that is assigned to it"
    return review_variable(alignment, new, predicate, _propose_missed_write(alignment, new, sites))


def review_host_value(alignment: Alignment, new: StoryElement) -> Finding:
    predicate = "was set by the game and keeps that value, although the story now assigns it too"
    return review_variable(alignment, new, predicate)


def _propose_missed_write(alignment: Alignment, new: StoryElement, sites: Iterable[Site]) -> Proposal | None:
    """Return a rule that makes the first constant write of `sites` in the saves that visited its owner."""
    for kind, value, _, owner, _ in sites:
        old_owner = alignment.new_to_old.get(owner)
        container = old_owner.counted_container if old_owner else None
        constant = format_constant(value)
        if old_owner and container and container.flags & COUNTS_VISITS and constant and kind in WRITE_KINDS:
            result = constant if kind is SiteKind.ASSIGNMENT else f"{new.label} + {constant}"
            expression = f"IF({format_count_expression(old_owner)} > 0, {result}, {new.label})"
            return _propose_assignment(alignment, new, expression, "to make that assignment in old saves")
    return None


def _propose_assignment(alignment: Alignment, new: StoryElement, expression: str, effect: str) -> Proposal:
    return Proposal(SetRule(alignment.upgrade.version, new.label, expression), True, effect)


def review_estimated_temp(alignment: Alignment, temp: StoryElement) -> Finding:
    finding = describe_new_element(alignment, temp, "guessed", "is new, and the save does not show its value")
    return request_review(alignment, finding, temp.name)


def review_temp_change(alignment: Alignment, temp: StoryElement) -> Finding:
    predicate = "is both assigned and tested differently now, and keeps its saved value"
    return request_review(alignment, describe_new_element(alignment, temp, "guessed", predicate), temp.name)


def review_changed_threads(alignment: Alignment, knot: StoryElement) -> Finding:
    predicate = "starts other threads now, and the player keeps the old ones for this turn"
    return request_review(alignment, describe_new_element(alignment, knot, "guessed", predicate), knot.name)


def review_tunnel_return(alignment: Alignment, knot: StoryElement) -> Finding:
    knot = alignment.new.get_outer_knot(knot)
    predicate = "is part of a tunnel, and the save does not show where that should return to"
    return request_review(alignment, describe_new_element(alignment, knot, "guessed", predicate), knot.name)


def review_dead_end(alignment: Alignment, knot: StoryElement) -> Finding:
    predicate = "can run out of content, and only a game from the old version can reach it"
    return request_review(alignment, describe_new_element(alignment, knot, "guessed", predicate), knot.name)


def review_removed_ending(alignment: Alignment, old: StoryElement) -> Finding:
    """`old` is the knot or choice that has lost an END or DONE."""
    new = alignment.old_to_new[old]
    predicate = "now goes on where it used to end, and the saved game stays ended"
    finding = describe_new_element(alignment, new.knot, "guessed", predicate)
    redirects = propose_redirects(alignment, ANY_ENDING, alignment.new.iter_divert_targets(new))
    return request_review(alignment, finding, new.knot.name, after=redirects)


def review_unknown_ending(alignment: Alignment, old_knot: StoryElement, target_path: str) -> Finding:
    message = f"The save does not show whether the game ended in {old_knot.title}, which a rule redirects."
    finding = Finding("guessed", "place", message, old_path=old_knot.path, new_path=target_path)
    redirects = propose_redirects(alignment, ANY_ENDING, [alignment.new.elements_by_path[target_path]])
    return request_review(alignment, finding, ANY_ENDING, before=redirects)


def review_position(alignment: Alignment, old_path: str, new_path: str, message: str) -> Finding:
    """Return a review of the game that was in the knot `old_path` and resumes in `new_path`."""
    source = alignment.new.story.get_source_location(new_path)
    finding = Finding(
        "guessed",
        "place",
        message,
        old=old_path,
        new=new_path,
        source=source,
        old_path=old_path,
        new_path=new_path,
    )
    redirects = propose_redirects(alignment, old_path, [alignment.new.elements_by_path[new_path]])
    return request_review(alignment, finding, new_path, after=redirects)


def review_lost_position(
    alignment: Alignment, saved_turn: Turn, resumed_path: str, *, are_turns_lost: bool
) -> Finding:
    """Return a review of the runner whose position at `saved_turn` was removed."""
    elements, runner = alignment.old.elements_by_path, saved_turn.runner
    old = elements.get(saved_turn.place, alignment.old.root)
    # The stitches of a removed knot are one cause.
    if old.parent and old.parent not in alignment.old_to_new:
        old = old.parent
    new, source_name, location = alignment.old_to_new.get(old), old.path, format_location(old.path)
    choice = elements.get(saved_turn.choices[0].choice_point_path) if saved_turn.choices else None
    # A redirect of the knot would also move the players whose choices still exist.
    if choice and any(owner in alignment.old_to_new for owner in old.iter_choice_tree() if owner is not old):
        source_name, location = choice.name, f"at {choice.title}"
    subject = "The player's place" if len(saved_turn.runners) == 1 else f"The place of the runner {runner}"
    message = f"{subject} {location} is no longer in the story."
    source = alignment.new.story.get_source_location(new.path) if new else None
    finding = Finding(
        "lost",
        "place",
        message,
        True,
        old.path,
        source=source,
        old_path=old.path,
        new_path=new.path if new else None,
    )
    near_miss, _ = alignment.near_misses.get(old, (None, None))
    successors = (
        target for owner in old.iter_choice_tree() for target in alignment.old.iter_divert_targets(owner)
    )
    candidates = [
        new,
        near_miss,
        *map(alignment.old_to_new.get, successors),
        alignment.new.elements_by_path[resumed_path],
        *alignment.new.elements_by_kind[ElementKind.KNOT],
    ]
    redirects = propose_redirects(alignment, source_name, filter(None, candidates))
    return request_review(alignment, finding, None if are_turns_lost else old.path, before=redirects)


def propose_redirects(
    alignment: Alignment, source: str, candidates: Iterable[StoryElement]
) -> list[Proposal]:
    """Return a redirect of `source` to the first of `candidates` that can be one's target, if any."""
    for new in candidates:
        container = new.counted_container
        if container and new.target_name and not (new.is_function or get_parameter_names(container, 0)):
            rule = RedirectRule(alignment.upgrade.version, source, new.target_name)
            return [Proposal(rule, True, f"to continue these games at {new.target_name}")]
    return []
