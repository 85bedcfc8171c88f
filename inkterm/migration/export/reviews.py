"""The conditions under which a loader reports that a save needs review."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from inkterm.analysis.choice_groups import is_conditional
from inkterm.analysis.data_flow import TUNNEL_RETURN_KEY, DataFlow
from inkterm.analysis.elements import ElementKind, StoryElement
from inkterm.migration.element_findings import request_review
from inkterm.migration.export.anchors import Anchor, AnchorKind
from inkterm.migration.export.encoding import join_path
from inkterm.migration.export.facts import FactSets
from inkterm.migration.export.positions import PositionMap
from inkterm.migration.export.threads import ThreadOrder
from inkterm.migration.export.values import find_unconvertible_globals
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.plan import get_plan
from inkterm.migration.report import Finding
from inkterm.migration.review_conditions import get_review_conditions
from inkterm.migration.reviews import (
    propose_redirects,
    review_lost_position,
    review_tunnel_return,
    review_variable,
)
from inkterm.migration.strategies.call_stack_repair import InferredCalls
from inkterm.migration.unevaluated_groups import find_unevaluated_groups
from inkterm.migration.value_changes import find_value_changes
from inkterm.runtime.declarations import compute_initial_values
from inkterm.runtime.turn import MAIN_RUNNER, Choice, create_pending_turn
from inkterm.saves.inkle.position import find_thread_targets
from inkterm.values.lists import InkList


class Review(NamedTuple):
    """`finding` applies to a save that passes all of `tests`."""

    finding: Finding
    tests: list[int]


class ReviewBuilder:
    def __init__(
        self, alignment: Alignment, positions: PositionMap, facts: FactSets, redirects: Collection[str]
    ) -> None:
        self._alignment, self._plan, self._positions = alignment, get_plan(alignment), positions
        self._facts, self._redirects = facts, redirects
        self._reviews: list[Review] = []

    def list_reviews(
        self,
        removed_groups: list[list[StoryElement]],
        removed_targets: Iterable[StoryElement],
        thread_order: ThreadOrder,
        added_callers: Mapping[str, InferredCalls],
    ) -> list[Review]:
        """`removed_groups` are the old choice groups of which no choice remains."""
        self._add_removed_groups(removed_groups)
        for condition in get_review_conditions(self._alignment):
            self._add_review(condition.finding, *self._facts.add_tests(condition))
        self._add_unconverted_values()
        self._add_removed_targets(removed_targets)
        self._add_guessed_callers(added_callers)
        self._add_unevaluated_groups(thread_order)
        self._add_approximated_positions()
        self._add_moved_assignments()
        return self._reviews

    def _add_review(self, finding: Finding, *tests: int) -> None:
        """Add `finding`, unless a rule has settled it."""
        if finding.needs_review:
            self._reviews.append(Review(finding, [*tests]))

    def _add_unconverted_values(self) -> None:
        alignment, plan = self._alignment, self._plan

        def add_variable_review(name: str, predicate: str, *tests: int) -> None:
            finding = review_variable(alignment, alignment.new.variables[plan.variables[name]], predicate)
            self._add_review(finding, self._facts.add_set(values=[name]), *tests)

        for name, converted_keys in find_unconvertible_globals(alignment, plan).items():
            if name not in alignment.get_cached(find_value_changes):
                predicate = "has another type now, and not every saved value converts to it"
                add_variable_review(name, predicate, ~self._facts.add_set(values=converted_keys))
        initial_values = alignment.new.story.get_cached(compute_initial_values)
        for name, new_name in plan.variables.items():
            value = None if name in plan.retyped_variables else initial_values[new_name]
            if isinstance(value, InkList) and value.members & plan.added_list_items:
                add_variable_review(name, "starts with a new item now, which a saved list does not get")

    def _add_removed_targets(self, targets: Iterable[StoryElement]) -> None:
        for old in targets:
            message = f"A variable leads to {old.title}, which is no longer in the story."
            finding = Finding("lost", "variable", message, old=old.name, old_path=old.path)
            near_miss, _ = self._alignment.near_misses.get(old, (None, None))
            candidates = filter(None, [near_miss, *self._alignment.new.elements_by_kind[ElementKind.KNOT]])
            redirects = propose_redirects(self._alignment, old.path, candidates) if old.knot is old else []
            finding = request_review(self._alignment, finding, old.knot.path, before=redirects)
            self._add_review(finding, self._facts.add_set(values=[f"->{old.path}"]))

    def _add_guessed_callers(self, added_callers: Mapping[str, InferredCalls]) -> None:
        alignment, paths_by_finding = self._alignment, dict[Finding, list[str]]()
        for path, calls in added_callers.items():
            if calls.is_guess and (new := alignment.map_element(path)):
                paths_by_finding.setdefault(review_tunnel_return(alignment, new.knot), []).append(path)
        for finding, paths in paths_by_finding.items():
            self._add_review(finding, self._facts.add_element_set(paths))

    def _add_removed_groups(self, groups: list[list[StoryElement]]) -> None:
        alignment, paths_by_review = self._alignment, dict[tuple[Finding, bool], set[str]]()
        thread_knots = set[str]().union(*alignment.old.story.get_cached(find_thread_targets).values())
        for choices in groups:
            first = choices[0]
            paths = {choice.path for choice in choices if not choice.is_fallback}
            if first.choice_group and paths and {first.knot.path, *paths}.isdisjoint(self._redirects):
                turn = create_pending_turn((), [Choice("", (), (first.path, ""))], (), first.knot.path)
                turn.runner, turn.runners = MAIN_RUNNER, {MAIN_RUNNER: 0}
                finding = review_lost_position(alignment, turn, "", are_turns_lost=False)
                is_optional = first.knot.path in thread_knots or is_conditional(first.choice_group)
                paths_by_review.setdefault((finding, is_optional), set()).update(paths)
        for (finding, is_optional), paths in paths_by_review.items():
            # The choices of a thread or a conditional identify the position only if no others remain.
            tests = [~self._add_choice_set(self._plan.positions)] if is_optional else []
            self._add_review(finding, self._add_choice_set(paths), *tests)

    def _add_unevaluated_groups(self, thread_order: ThreadOrder) -> None:
        """Add the groups that can now offer a choice, unless a save that offers none shows that they ran."""
        alignment = self._alignment

        def get_group_path(old_path: str) -> str:
            old_group = alignment.old.elements_by_path[old_path].choice_group
            return old_group[0].path if old_group else ""

        for finding, companion_paths, sibling_paths in alignment.get_cached(find_unevaluated_groups):
            old_groups = {*map(get_group_path, sibling_paths)}
            witness_paths = {
                path
                for path in companion_paths
                if any(thread_order.is_implied(old_group, get_group_path(path)) for old_group in old_groups)
            }
            if paths := companion_paths - witness_paths:
                excluded_set = self._add_choice_set(sibling_paths | witness_paths)
                self._add_review(finding, self._add_choice_set(paths), ~excluded_set)

    def _add_choice_set(self, paths: Collection[str]) -> int:
        """Return the index of the set of the old choice points among `paths`."""
        choices = self._alignment.old.elements_by_kind[ElementKind.CHOICE]
        return self._facts.add_set(positions=(choice.path for choice in choices if choice.path in paths))

    def _add_position_review(self, old: StoryElement, message: str, paths: Iterable[str]) -> None:
        finding = Finding("guessed", "place", message, old=old.name, old_path=old.path)
        finding = request_review(self._alignment, finding, old.knot.name)
        self._add_review(finding, self._facts.add_set(positions=paths))

    def _add_approximated_positions(self) -> None:
        paths_by_knot: dict[StoryElement, set[str]] = {}
        for position, owner in self._positions.approximated.items():
            if owner.knot.path not in self._redirects and not self._is_obsolete_call(join_path(*position)):
                paths_by_knot.setdefault(owner.knot, set()).add(join_path(*position))
        for knot, paths in paths_by_knot.items():
            message = f"A save at a removed line or call in {knot.title} continues nearby."
            self._add_position_review(knot, message, paths)

    def _is_obsolete_call(self, old_path: str) -> bool:
        """Return whether `old_path` calls a tunnel that no longer returns, so that its frame is unused."""
        alignment = self._alignment
        call = alignment.old.elements_by_path.get(old_path)
        if not (call and call.kind == ElementKind.TUNNEL):
            return False
        old_flow, new_flow = (
            outline.story.get_cached(DataFlow) for outline in (alignment.old, alignment.new)
        )
        callees = (
            old_flow.calls[node][0] for node in old_flow.find_nodes([old_path]) if node in old_flow.calls
        )
        knot_paths = [old_flow.graph.segments[n].knot_path for n in callees if n < old_flow.dynamic_node]
        nodes = new_flow.find_nodes(filter(None, map(alignment.map_path, knot_paths)))
        return bool(nodes) and not new_flow.is_live(TUNNEL_RETURN_KEY, nodes)

    def _add_moved_assignments(self) -> None:
        """Add the lines that an assignment has crossed, so that a save there skips it or repeats it."""
        matching, upgrade = self._positions.matching, self._alignment.upgrade
        matched_anchors = set(matching.old_to_new.values())
        positions_by_line = {line: position for position, line in self._positions.lines.items()}
        for owner, old_anchors in matching.old_by_owner.items():
            new_owner = self._alignment.old_to_new.get(owner)
            new_anchors = matching.new_by_owner.get(new_owner, []) if new_owner else []
            removed = _index_assignments(old_anchors, matching.old_to_new)
            added = _index_assignments(new_anchors, matched_anchors)
            new_indices = {anchor: index for index, anchor in enumerate(new_anchors)}
            for name in sorted(removed.keys() & added.keys() - upgrade.kept_names):
                positions = [
                    join_path(*positions_by_line[line])
                    for index, line in enumerate(old_anchors)
                    if line in positions_by_line
                    and (new_line := matching.old_to_new.get(line)) in new_indices
                    and (removed[name] < index) != (added[name] < new_indices[new_line])
                ]
                if positions:
                    message = f"An assignment to {name} has moved across the saved line in {owner.title}."
                    self._add_position_review(owner, message, positions)


def _index_assignments(anchors: list[Anchor], matched_anchors: Collection[Anchor]) -> dict[str, int]:
    return {
        anchor.name: index
        for index, anchor in enumerate(anchors)
        if anchor.kind is AnchorKind.ASSIGNMENT and anchor not in matched_anchors
    }
