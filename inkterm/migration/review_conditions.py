"""The static conditions under which a save needs review, as data that a loader can look up too."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple

from inkterm.analysis.data_flow import DataFlow, make_count_key
from inkterm.analysis.elements import ElementKind, StoryElement
from inkterm.analysis.graphs import KeySet, find_reachable
from inkterm.analysis.visit_bounds import VisitBounds
from inkterm.game.timeline import Timeline
from inkterm.migration import reviews
from inkterm.migration.added_state import AddedState
from inkterm.migration.count_equations import find_count_equations
from inkterm.migration.element_findings import describe_element_change
from inkterm.migration.flow_changes import find_changed_threads, find_removed_endings, iter_ending_owners
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.pathless_analysis import PathlessAnalysis
from inkterm.migration.plan import get_plan
from inkterm.migration.report import Finding
from inkterm.migration.rules import ANY_ENDING
from inkterm.migration.value_changes import find_value_changes
from inkterm.runtime.call_stack import FRAME_PATH, FRAME_TEMPS, Temps, iter_frames
from inkterm.runtime.declarations import compute_initial_values
from inkterm.runtime.turn import Turn
from inkterm.story_format.container import COUNTS_VISITS
from inkterm.values.lists import InkList
from inkterm.values.types import Value, is_identical

_POSITION_KINDS = (ElementKind.CHOICE, ElementKind.TUNNEL)


class ReviewCondition(NamedTuple):
    """`finding` applies to a save for which all the other fields that are given hold."""

    finding: Finding
    positions: frozenset[str] | None = None
    """It is at one of these old paths: a choice on offer, a tunnel call on its stack, the element in which
    it was saved in mid-turn, or `ANY_ENDING` if it has finished."""
    visited_paths: tuple[str, ...] = ()
    """One of these old containers has been visited."""
    variable: str | None = None
    value: Value = None
    """The saved value of the old global `variable` is not this one."""
    witness: str | None = None
    """This old global does not have its initial value."""
    item: str | None = None
    """A global or a temp holds this old list item, given as `origin.name`."""
    key: str | None = None
    """The new story can still read this data flow key. `get_review_conditions` merges it into `positions`."""


class SavedState:
    """What a `ReviewCondition` tests, for a saved game whose runners are at `turns`."""

    def __init__(self, alignment: Alignment, saved: Timeline, turns: Iterable[Turn]) -> None:
        self._alignment, self._saved, self._turns = alignment, saved, [*turns]

    def satisfies(self, condition: ReviewCondition) -> bool:
        """Return whether `condition` holds, apart from its `key`."""
        _, positions, visited_paths, variable, value, witness, item, _ = condition
        values, initial_values = self._saved.values, self._saved.initial_values
        return (
            (variable is None or not is_identical(values[variable], value))
            and (witness is None or not is_identical(values[witness], initial_values[witness]))
            and (not visited_paths or any(map(self._saved.visit_counts.get, visited_paths)))
            and (positions is None or not positions.isdisjoint(self._positions))
            and (item is None or item in self._items)
        )

    @cached_property
    def _positions(self) -> set[str]:
        paths = {path for turn in self._turns for path in get_temps_by_path(turn)}
        return paths | {_make_ending_position(turn.place) for turn in self._turns if not turn.choices}

    @cached_property
    def _items(self) -> set[str]:
        frames = (temps for turn in self._turns for temps in get_temps_by_path(turn).values())
        saved, tuning_variables = self._saved, get_plan(self._alignment).tuning_variables
        retained_values = {
            name: value
            for name, value in saved.values.items()
            if not (name in tuning_variables and is_identical(value, saved.initial_values[name]))
        }
        values = (value for mapping in (retained_values, *frames) for value in mapping.values())
        return {f"{item.origin}.{item.name}" for value in values if type(value) is InkList for item in value}


def get_temps_by_path(turn: Turn) -> dict[str, Temps]:
    """Return the temps at each choice point of `turn` and at each tunnel call in its call stacks."""
    temps_by_path = {}
    for choice, (innermost_frame, temps, _) in zip(turn.choices, turn.choice_contexts, strict=True):
        temps_by_path[choice.choice_point_path] = temps
        for frame in iter_frames(innermost_frame):
            temps_by_path.setdefault(frame[FRAME_PATH], frame[FRAME_TEMPS])
    return temps_by_path


def _make_ending_position(knot_path: str) -> str:
    """Return the position of a game that ended in `knot_path`. inkle's saves do not record that knot."""
    return f"{knot_path} {ANY_ENDING}".lstrip()


def get_review_conditions(alignment: Alignment) -> tuple[ReviewCondition, ...]:
    """Return all the conditions for a save that has no path and whose position is mapped."""
    conditions = [
        *alignment.get_cached(find_state_conditions),
        *alignment.get_cached(find_position_conditions),
        *alignment.get_cached(find_pathless_conditions),
        *alignment.get_cached(find_dead_end_conditions),
        *_iter_temp_conditions(alignment),
    ]
    if not any(condition.key for condition in conditions):
        return tuple(conditions)
    index = alignment.get_cached(_PositionIndex)
    return tuple(
        condition._replace(positions=positions, key=None)
        for condition in conditions
        if (positions := index.restrict_to_live(condition)) is None or positions
    )


def find_state_conditions(alignment: Alignment) -> list[ReviewCondition]:
    """Return the conditions for every save: uncertain matches, unexplained changes and invalid rules."""
    conditions = [
        ReviewCondition(reviews.review_unresolved_rule(*entry)) for entry in alignment.unresolved_rules
    ]
    for name, change in alignment.get_cached(find_value_changes).items():
        if name not in alignment.old.variables:
            temp = alignment.old.elements_by_name[ElementKind.TEMP, name]
            finding = reviews.review_temp_change(alignment, new := alignment.old_to_new[temp])
            conditions.append(
                ReviewCondition(finding, _find_positions_in(alignment, temp.knot), key=new.label)
            )
        elif not change.operations:
            new = alignment.old_to_new[old := alignment.old.variables[name]]
            finding = reviews.review_value_change(alignment, old, new, change.description)
            conditions.append(ReviewCondition(finding, key=new.label))
    for name, old_name in alignment.get_cached(AddedState).newly_assigned_names.items():
        finding = reviews.review_host_value(alignment, alignment.new.variables[name])
        value = alignment.old.story.get_cached(compute_initial_values)[old_name]
        conditions.append(ReviewCondition(finding, variable=old_name, value=value, key=name))
    for old, new in _iter_uncertain_pairs(alignment):
        for finding in describe_element_change(alignment, old, affects_save=True):
            if finding.needs_review and (condition := _create_match_condition(alignment, finding, old, new)):
                conditions.append(condition)
    return conditions


def _iter_uncertain_pairs(alignment: Alignment) -> Iterator[tuple[StoryElement, StoryElement]]:
    yield from (
        (old, alignment.old_to_new[old]) for old in alignment.scored_matches if alignment.is_uncertain(old)
    )
    yield from (
        (old, new) for old, (new, _) in alignment.near_misses.items() if old not in alignment.old_to_new
    )


def _create_match_condition(
    alignment: Alignment, finding: Finding, old: StoryElement, new: StoryElement
) -> ReviewCondition | None:
    match old.kind:
        case ElementKind.VARIABLE:
            old_value = alignment.old.story.get_cached(compute_initial_values)[old.label]
            # An unchanged tuning variable takes the new initial value, whether or not the match is right.
            is_tuning = old.label in get_plan(alignment).tuning_variables
            if old in alignment.old_to_new and old.declared_value != new.declared_value and not is_tuning:
                return ReviewCondition(finding, key=new.label)
            return ReviewCondition(finding, variable=old.label, value=old_value, key=new.label)
        case ElementKind.ITEM:
            return ReviewCondition(finding, item=old.name)
        case ElementKind.SEQUENCE if old not in alignment.old_to_new:
            return None  # The candidate is added state, which has its own conditions.
        case ElementKind.TEMP:
            return ReviewCondition(finding, _find_positions_in(alignment, old.knot), key=new.label)
    if (
        old.counted_container
        and old.counted_container.flags
        and new.counted_container
        and not new.is_unordered
    ):
        key = make_count_key(new.counted_container.path)
        return ReviewCondition(finding, visited_paths=(old.counted_container.path,), key=key)
    return None


def find_position_conditions(alignment: Alignment) -> list[ReviewCondition]:
    """Return the conditions for a save whose position is restored without a replay that confirms it."""
    conditions = []
    confident_groups = {
        old.choice_group
        for old in alignment.old_to_new
        if old.choice_group and not alignment.is_uncertain(old)
    }
    for old, _ in _iter_uncertain_pairs(alignment):
        if old.kind in _POSITION_KINDS and old.choice_group not in confident_groups:
            findings = describe_element_change(alignment, old, affects_save=True)
            conditions += [ReviewCondition(finding, frozenset([old.path])) for finding in findings]
    for old in find_changed_threads(alignment):
        finding = reviews.review_changed_threads(alignment, alignment.old_to_new[old])
        choices = (choice for choice in old.iter_choice_tree() if choice is not old)
        conditions.append(
            ReviewCondition(finding, frozenset([old.path, *(choice.path for choice in choices)]))
        )
    if ANY_ENDING not in (redirects := alignment.upgrade.redirects):
        for old in find_removed_endings(alignment):
            positions = frozenset([ANY_ENDING, _make_ending_position(old.knot.path)])
            if old.knot.path not in redirects:
                conditions.append(ReviewCondition(reviews.review_removed_ending(alignment, old), positions))
        for old in iter_ending_owners(alignment.old) if redirects else ():
            if old.knot.path in redirects:
                finding = reviews.review_unknown_ending(alignment, old.knot, redirects[old.knot.path])
                containers = filter(None, (old.counted_container, old.knot.counted_container))
                paths = [container.path for container in containers if container.flags & COUNTS_VISITS]
                conditions.append(ReviewCondition(finding, frozenset([ANY_ENDING]), tuple(paths[:1])))
    return [condition for condition in conditions if condition.finding.needs_review]


def find_pathless_conditions(alignment: Alignment) -> list[ReviewCondition]:
    """Return the conditions under which added state can have been written before a save without a path."""
    added = alignment.get_cached(AddedState)
    if not (added.keys or added.added_writes):
        return []
    analysis, index = alignment.get_cached(PathlessAnalysis), alignment.get_cached(_PositionIndex)
    open_keys = {
        path: keys & ~_find_determined_counts(alignment, path) for path, keys in index.live_keys.items()
    }
    conditions = []
    for keys_by_node, groups in analysis.iter_unknown_writes():
        paths_by_key = defaultdict[str, list[str]](list)
        for path, keys in index.merge_writes(keys_by_node).items():
            for key in added.flow.decode_keys(keys & open_keys[path]):
                paths_by_key[key].append(path)
        for key, witness, nodes, guards in groups:
            if key in paths_by_key and (finding := reviews.review_uncertain_key(alignment, key)).needs_review:
                condition = ReviewCondition(
                    finding, frozenset(paths_by_key[key]), guards, witness=witness, key=key
                )
                conditions.append(_add_value_test(alignment, condition, nodes))
    return conditions


def _add_value_test(alignment: Alignment, condition: ReviewCondition, nodes: list[int]) -> ReviewCondition:
    """Return `condition` except for the saves that have the value which the writes at `nodes` assign.

    A global that the story updates can have reached that value after those writes, so it is not excepted.
    """
    added, key = alignment.get_cached(AddedState), condition.key or ""
    constant = added.find_assigned_constant(key, nodes)
    if constant is None or key in added.keys or key in added.updating_nodes_by_name:
        return condition
    old = alignment.new_to_old[alignment.new.variables[key]]
    return condition._replace(variable=old.label, value=constant)


def _find_determined_counts(alignment: Alignment, old_path: str) -> KeySet:
    """Return the added counts of which a save at the position `old_path` shows all that is read later."""
    if old_path == ANY_ENDING and ANY_ENDING in alignment.upgrade.redirects:
        return 0  # The equations do not hold for a game that has ended, and this one continues.
    added, bounds = alignment.get_cached(AddedState), alignment.new.story.get_cached(VisitBounds)
    nodes = alignment.get_cached(_PositionIndex).nodes_by_path[old_path]
    exact_keys, bounded_keys = alignment.get_cached(_encode_equation_keys)
    implied_keys = added.find_implied_visits(old_path)
    return exact_keys | ((bounded_keys | implied_keys) & ~bounds.get_sensitive_keys(nodes))


def _encode_equation_keys(alignment: Alignment) -> tuple[KeySet, KeySet]:
    """Return the keys that have an exact `CountEquation`, and those that have any."""
    flow, equations = alignment.new.story.get_cached(DataFlow), alignment.get_cached(find_count_equations)
    exact_paths = (path for path, equation in equations.items() if equation.is_exact)
    return flow.encode_keys(map(make_count_key, exact_paths)), flow.encode_keys(
        map(make_count_key, equations)
    )


def find_dead_end_conditions(alignment: Alignment) -> list[ReviewCondition]:
    """Return the conditions for a save that can run out of content where no new game can go."""
    flow, conditions = alignment.new.story.get_cached(DataFlow), []
    nodes_by_knot: dict[str, list[int]] = {}
    for node in flow.find_dead_ends() - flow.reachable_nodes:
        nodes_by_knot.setdefault(flow.graph.segments[node].knot_path, []).append(node)
    if nodes_by_knot:
        # The saved game already ran the risk of a dead end that the old story has too.
        old_flow = alignment.old.story.get_cached(DataFlow)
        for node in old_flow.find_dead_ends():
            nodes_by_knot.pop(alignment.map_path(old_flow.graph.segments[node].knot_path) or "", None)
    for knot_path, nodes in sorted(nodes_by_knot.items()):
        finding = reviews.review_dead_end(alignment, alignment.new.elements_by_path[knot_path])
        positions = alignment.get_cached(_PositionIndex).find_positions(
            find_reachable(flow.predecessors, nodes)
        )
        conditions += [ReviewCondition(finding, positions)] if positions and finding.needs_review else []
    return conditions


def _iter_temp_conditions(alignment: Alignment) -> Iterator[ReviewCondition]:
    """Yield the conditions on added temps, which `carry` takes from its trace instead."""
    for temp in alignment.new.elements_by_kind[ElementKind.TEMP]:
        old_knot = alignment.new_to_old.get(temp.knot)
        if old_knot and temp not in alignment.new_to_old and not temp.is_constant:
            finding = reviews.review_estimated_temp(alignment, temp)
            if finding.needs_review:
                yield ReviewCondition(finding, _find_positions_in(alignment, old_knot), key=temp.label)


def _find_positions_in(alignment: Alignment, old_knot: StoryElement) -> frozenset[str]:
    return frozenset(alignment.get_cached(_group_positions_by_knot).get(old_knot, ()))


def _group_positions_by_knot(alignment: Alignment) -> dict[StoryElement, list[str]]:
    paths_by_knot: dict[StoryElement, list[str]] = {}
    for path, old in alignment.old.elements_by_path.items():
        paths_by_knot.setdefault(old.knot, []).append(path)
    return paths_by_knot


class _PositionIndex:
    """The nodes of the new story that correspond to each old position."""

    def __init__(self, alignment: Alignment) -> None:
        self._flow = flow = alignment.new.story.get_cached(DataFlow)
        new_elements, nodes_by_element = alignment.new.elements_by_path, dict[StoryElement, list[int]]()
        for segment in flow.graph.segments:
            elements = (new_elements.get(container.path) for container in segment.container.ancestry)
            nodes_by_element.setdefault(next(filter(None, elements)), []).append(segment.id)
        self.nodes_by_path = {ANY_ENDING: [flow.host_node]}
        for path, old in alignment.old.elements_by_path.items():
            if new := alignment.old_to_new.get(old):
                is_position = path == old.path and old.kind in _POSITION_KINDS
                self.nodes_by_path[path] = (
                    flow.find_position_nodes(new) if is_position else nodes_by_element.get(new, [])
                )
        self._saved_nodes_by_path = {**self.nodes_by_path}
        """The same, before any redirect."""
        redirects = alignment.upgrade.redirects
        for path, knot_path in [
            *((path, old.knot.path) for path, old in alignment.old.elements_by_path.items()),
            (ANY_ENDING, ANY_ENDING),
        ]:
            if target := redirects.get(path) or redirects.get(knot_path):
                self.nodes_by_path[path] = flow.find_nodes([target])
        self.live_keys = {
            path: reduce(or_, (flow.live_keys[node] for node in nodes), 0)
            for path, nodes in self.nodes_by_path.items()
        }

    def merge_writes(self, keys_by_node: Sequence[KeySet]) -> dict[str, KeySet]:
        """Return, by position, the keys that precede it or the target of its redirect."""
        return {
            path: reduce(
                or_, (keys_by_node[node] for node in (*nodes, *self._saved_nodes_by_path.get(path, ()))), 0
            )
            for path, nodes in self.nodes_by_path.items()
        }

    def find_positions(self, nodes: set[int]) -> frozenset[str]:
        return frozenset(
            path for path, own_nodes in self.nodes_by_path.items() if not nodes.isdisjoint(own_nodes)
        )

    def restrict_to_live(self, condition: ReviewCondition) -> frozenset[str] | None:
        """Return the positions of `condition` at which its key can still be read."""
        if condition.key is None:
            return condition.positions
        bit, live_keys = self._flow.get_bit(condition.key), self.live_keys
        paths = live_keys if condition.positions is None else condition.positions
        return frozenset(path for path in paths if live_keys.get(path, 0) & bit)
