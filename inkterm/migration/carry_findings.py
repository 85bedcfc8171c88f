"""The findings of the `carry` strategy for one save: what needs review, and what changed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from inkterm.analysis.elements import ElementKind, StoryElement
from inkterm.analysis.graphs import find_reachable
from inkterm.errors import ErrorCode
from inkterm.formatting import format_count, format_location
from inkterm.migration import reviews
from inkterm.migration.added_state import AddedState
from inkterm.migration.element_findings import (
    describe_element_change,
    describe_new_element,
    describe_retained_variable,
    request_review,
)
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.plan import get_plan
from inkterm.migration.report import Finding
from inkterm.migration.review_conditions import (
    SavedState,
    find_dead_end_conditions,
    find_position_conditions,
    find_state_conditions,
    get_temps_by_path,
)
from inkterm.migration.rule_findings import (
    describe_inferred_conversion,
    describe_redirect,
    describe_rule_value,
    iter_unapplied_rules,
)
from inkterm.migration.sampling import find_later_errors
from inkterm.migration.trace import CarryTrace, LastTurnOutcome
from inkterm.migration.unevaluated_groups import find_unevaluated_groups
from inkterm.migration.value_changes import find_value_changes
from inkterm.runtime.turn import Resume, Turn, get_latest_turns
from inkterm.values.lists import InkList
from inkterm.values.types import TYPE_NAMES, DivertTarget, Value, format_literal, is_identical

_POSITION_MESSAGES = {
    LastTurnOutcome.DISPLACED: "The turn on screen now stops at other choices than the saved ones, {}.",
    LastTurnOutcome.REROUTED: "The player stays {}, though their last choice would now lead elsewhere.",
}


def iter_path_changes(alignment: Alignment, turns: Sequence[Turn]) -> Iterator[Finding]:
    """Yield the changes to the choices that `turns` took and the containers that they visited."""
    choice_paths = dict.fromkeys(turn.choice.choice_point_path for turn in turns if turn.choice)
    visited_paths = dict.fromkeys(path for turn in turns for path in turn.visits)
    paths = choice_paths | visited_paths | dict.fromkeys(turn.place for turn in turns)
    return _iter_element_changes(alignment, paths)


def _iter_element_changes(alignment: Alignment, old_paths: Iterable[str]) -> Iterator[Finding]:
    for element in filter(None, map(alignment.old.elements_by_path.get, old_paths)):
        if element.label:
            yield from describe_element_change(alignment, element, affects_save=False)


class CarryReporter:
    def __init__(self, alignment: Alignment, trace: CarryTrace) -> None:
        self._alignment, self._plan, self._trace = alignment, get_plan(alignment), trace
        self._saved, self._timeline = trace.saved, trace.timeline
        self._saved_turns = [*get_latest_turns(trace.saved.turns, trace.saved.turns[-1]).values()]

    def iter_reviews(self) -> Iterator[Finding]:
        """Yield what can need review. Its cost does not depend on the number of turns."""
        yield from self._review_last_turn()
        yield from self._review_conditions()
        yield from self._review_evidence()
        yield from self._review_values()

    def iter_later_errors(self) -> Iterator[Finding]:
        """Yield the errors ahead of a game that can be in a state which no new game has."""
        if self._trace.evidence.has_diverged:
            for error in find_later_errors(self._alignment, self._saved, self._timeline):
                message = f"The game can meet an error that no sampled new game does. {error}"
                finding = Finding("guessed", "error", message, diagnostic=error)
                yield request_review(self._alignment, finding, error.knot_path or "")

    def iter_changes(self) -> Iterator[Finding]:
        """Yield what needs no review."""
        alignment, trace = self._alignment, self._trace
        yield from iter_path_changes(alignment, [*self._saved.turns, *trace.lost_turns])
        for turn in self._saved_turns:
            yield from _iter_element_changes(alignment, get_temps_by_path(turn))
        for old, value in self._iter_saved_variables():
            yield from self._describe_saved_variable(old, value)
        for name in alignment.get_cached(AddedState).global_names:
            is_initial = is_identical(self._timeline.values[name], self._timeline.initial_values[name])
            origin = "its first value" if is_initial else "what the player's path gives it"
            new = alignment.new.variables[name]
            if name not in alignment.upgrade.assigned_names and new not in alignment.new_to_old:
                yield describe_new_element(alignment, new, "defaulted", f"is new, and has {origin}")
        yield from self._describe_rules()
        if count := len(self._plan.mapped_count_paths & self._timeline.visit_counts.keys()):
            yield Finding(
                "kept", "counts", f"The visit counts and used-up choices of {format_count(count, 'place')}."
            )

    def _is_live(self, key: str | None) -> bool:
        """Return whether the migrated game can still read the data flow `key`."""
        if key is None or self._trace.evidence.has_host_entries:
            return True
        return self._alignment.get_cached(AddedState).flow.is_live(key, self._next_nodes)

    @cached_property
    def _next_nodes(self) -> list[int]:
        turns, added = self._timeline.turns, self._alignment.get_cached(AddedState)
        return added.find_next_nodes(get_latest_turns(turns, turns[-1]).values())

    def _has_left_reachable_content(self) -> bool:
        """Return whether a new game can come to the choices of the previous turn, but not of the last."""
        flow = self._alignment.get_cached(AddedState).flow
        *are_previous_reachable, is_last_reachable = (
            flow.reachable_nodes.issuperset(
                flow.find_nodes(choice.choice_point_path for choice in turn.choices)
            )
            for turn in self._timeline.turns[-2:]
        )
        return all(are_previous_reachable) and not is_last_reachable

    @cached_property
    def _later_knot_paths(self) -> set[str]:
        """The knots that the migrated game can come to, without a choice that it has used up."""
        added, timeline = self._alignment.get_cached(AddedState), self._timeline
        elements = filter(None, map(self._alignment.new.elements_by_path.get, timeline.visit_counts))
        used_nodes = {*added.find_body_nodes(new for new in elements if new.is_once_only)}
        nodes = find_reachable(added.flow.successors, self._next_nodes, lambda node: node not in used_nodes)
        return {added.flow.graph.segments[node].knot_path for node in nodes if node < added.flow.dynamic_node}

    def _review_last_turn(self) -> Iterator[Finding]:
        alignment, trace = self._alignment, self._trace
        old_path, new_path = self._saved.turns[-1].place, self._timeline.turns[-1].place
        for turn in trace.lost_turns:
            are_turns_lost = turn.number >= len(self._saved.turns)
            yield reviews.review_lost_position(alignment, turn, new_path, are_turns_lost=are_turns_lost)
            if old := alignment.old.elements_by_path.get(turn.place):
                yield from describe_element_change(alignment, old, affects_save=True)
        if (message := _POSITION_MESSAGES.get(trace.last_turn_outcome)) and not trace.lost_turn_count:
            finding = reviews.review_position(
                alignment, old_path, new_path, message.format(format_location(new_path))
            )
            # Like any earlier turn that now goes another way, unless the writer has cut its scene off.
            is_harmless = (
                trace.last_turn_outcome is LastTurnOutcome.REROUTED and not self._has_left_reachable_content()
            )
            yield replace(finding, needs_review=False, proposals=()) if is_harmless else finding
        if error := trace.last_turn_error:
            message = f"The turn on screen fails in the new story. {error}"
            yield request_review(
                alignment, Finding("lost", "error", message, diagnostic=error), error.knot_path or ""
            )
        for turn in self._saved_turns:
            # A mid-turn save of inkle's runtime was run on to its choices.
            for warning in turn.metadata.warnings if isinstance(turn.action, Resume) else ():
                if warning.code is ErrorCode.UNBOUND_EXTERNAL:
                    finding = Finding("guessed", "save", f"The save was played on to its choices. {warning}")
                    yield request_review(alignment, finding, new_path)

    def _review_conditions(self) -> Iterator[Finding]:
        alignment, trace = self._alignment, self._trace
        state = SavedState(alignment, self._saved, self._saved_turns)
        for condition in alignment.get_cached(find_state_conditions):
            is_confirmed = (condition.item or condition.finding.old) in trace.evidence.confirmed_names
            if not is_confirmed and state.satisfies(condition) and self._is_live(condition.key):
                yield condition.finding
        if trace.evidence.has_diverged:
            for condition in filter(state.satisfies, alignment.get_cached(find_dead_end_conditions)):
                yield from [condition.finding] if condition.finding.new_path in self._later_knot_paths else ()
        if trace.reconstructed_turns:
            state = SavedState(alignment, self._saved, trace.reconstructed_turns)
            conditions = alignment.get_cached(find_position_conditions)
            yield from (condition.finding for condition in conditions if state.satisfies(condition))
            yield from self._review_unevaluated_groups()

    def _review_unevaluated_groups(self) -> Iterator[Finding]:
        for turn in self._trace.reconstructed_turns:
            paths = {choice.choice_point_path for choice in turn.choices}
            for finding, companion_paths, sibling_paths in self._alignment.get_cached(
                find_unevaluated_groups
            ):
                if paths & companion_paths and not paths & sibling_paths:
                    yield finding

    def _review_evidence(self) -> Iterator[Finding]:
        alignment, evidence, new_outline = self._alignment, self._trace.evidence, self._alignment.new
        for key in filter(self._is_live, sorted(evidence.uncertain_keys)):
            yield reviews.review_uncertain_key(alignment, key)
        for scope, name in sorted(evidence.estimated_temps):
            if self._is_live(name):
                yield reviews.review_estimated_temp(
                    alignment, new_outline.temps[new_outline.elements_by_path[scope], name]
                )
        for _, knot_path in sorted(evidence.guessed_calls):
            yield reviews.review_tunnel_return(alignment, new_outline.elements_by_path[knot_path])

    def _review_values(self) -> Iterator[Finding]:
        alignment = self._alignment
        for name in sorted(
            self._trace.unconvertible_variables
            - self._trace.evidence.confirmed_names
            - alignment.get_cached(find_value_changes).keys()
        ):
            value, new = self._saved.values[name], alignment.old_to_new[alignment.old.variables[name]]
            if not is_identical(value, self._saved.initial_values[name]) and self._is_live(new.label):
                yield reviews.review_variable(alignment, new, self._describe_type_change(name))
        for old, value in self._iter_saved_variables():
            if (
                type(value) is DivertTarget
                and (variable := alignment.old_to_new.get(old))
                and self._is_live(variable.label)
            ):
                if target := alignment.old.elements_by_path.get(value.path):
                    yield from describe_element_change(alignment, target, affects_save=True)
                if value.path not in self._plan.divert_targets:
                    finding = describe_new_element(
                        alignment, variable, "lost", "led to a place that is no longer in the story"
                    )
                    yield request_review(alignment, finding, variable.name)

    def _iter_saved_variables(self) -> Iterator[tuple[StoryElement, Value]]:
        """Yield each old global, and each temp of the runners' positions, with its saved value."""
        old_outline, values = self._alignment.old, self._saved.values
        yield from ((old, values[name]) for name, old in old_outline.variables.items())
        for turn in self._saved_turns:
            for path, temps in get_temps_by_path(turn).items():
                if temps and (position := old_outline.elements_by_path.get(path)):
                    entries = (
                        (old_outline.temps.get((position.knot, name)), value) for name, value in temps.items()
                    )
                    yield from ((temp, value) for temp, value in entries if temp)

    def _describe_saved_variable(self, old: StoryElement, value: Value) -> Iterator[Finding]:
        alignment, new = self._alignment, self._alignment.old_to_new.get(old)
        if new and new.name in alignment.upgrade.assigned_names:
            return
        findings = [*describe_element_change(alignment, old, affects_save=False)]
        if new and old.kind == ElementKind.VARIABLE:
            findings = [*findings, *self._describe_conversion(old, new)] or [
                describe_retained_variable(old.label, new.label)
            ]
        yield from findings
        if new and isinstance(value, InkList):
            for item in filter(None, (alignment.old.items.get((item.origin, item.name)) for item in value)):
                yield from describe_element_change(alignment, item, affects_save=False)
        elif new and isinstance(value, DivertTarget):
            yield from _iter_element_changes(alignment, [value.path])
        elif (
            new
            and isinstance(value, str)
            and (new_text := self._trace.corrected_texts.get(value)) is not None
        ):
            yield Finding(
                "renamed",
                "text",
                f'The text "{value}" in {old.title} is now "{new_text}".',
                old=value,
                new=new_text,
            )

    def _describe_conversion(self, old: StoryElement, new: StoryElement) -> Iterator[Finding]:
        alignment, name = self._alignment, old.label
        value = self._saved.values[name]
        if conversion := describe_inferred_conversion(alignment, old):
            yield conversion
        elif name in self._plan.tuning_variables and is_identical(value, self._saved.initial_values[name]):
            new_value = self._timeline.values[new.label]
            is_initial = is_identical(new_value, self._timeline.initial_values[new.label])
            origin = "its new first value" if is_initial else "what the player's path gives it"
            if not is_identical(new_value, value):
                predicate = f"was never assigned, and takes {origin}, {format_literal(new_value)}"
                yield describe_new_element(alignment, new, "defaulted", predicate)
        elif self._plan.needs_conversion(name, value):
            is_lost = name in self._trace.unconvertible_variables
            yield describe_new_element(
                alignment, new, "defaulted" if is_lost else "renamed", self._describe_type_change(name)
            )

    def _describe_type_change(self, name: str) -> str:
        old_value, new_value = (
            self._saved.values[name],
            self._timeline.initial_values[self._plan.variables[name]],
        )
        predicate = f"was {TYPE_NAMES[type(old_value)]} and is now {TYPE_NAMES[type(new_value)]}"
        if name in self._trace.unconvertible_variables:
            return f"{predicate}, so it has what the new story gives it along the player's path"
        return f"{predicate}, and was converted"

    def _describe_rules(self) -> Iterator[Finding]:
        alignment, program = self._alignment, self._plan.value_program
        for name in program.outputs.values() if program else ():
            if name in alignment.upgrade.assigned_names:
                yield describe_rule_value(alignment, name, self._timeline.values[name])
        yield from (describe_redirect(alignment, *redirect) for redirect in self._trace.redirects)
        yield from iter_unapplied_rules(alignment)
