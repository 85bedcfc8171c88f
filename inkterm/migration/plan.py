"""The `MigrationPlan`: the mappings between two versions of a story, as serializable lookup tables."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, Literal, NamedTuple

import msgspec

from inkterm.analysis.elements import ElementKind, StoryElement, TokenKind
from inkterm.migration.added_state import AddedState
from inkterm.migration.flow_changes import find_forwarding_knots
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.pathless_analysis import PathlessAnalysis
from inkterm.migration.rules import ANY_ENDING
from inkterm.migration.value_changes import find_value_changes
from inkterm.migration.value_program import ValueProgram, compile_value_program
from inkterm.runtime.declarations import compute_initial_values
from inkterm.runtime.state_keys import PREVIOUS_RANDOM_KEY, SEED_KEY, make_last_visit_key
from inkterm.story import Story
from inkterm.story_format.container import COUNTS_TURNS, COUNTS_VISITS
from inkterm.values.lists import InkList, ListItem
from inkterm.values.types import DivertTarget, Value

type TypeTag = Literal["bool", "int", "float", "string", "list", "divert", "void"]

_TAGS_BY_TYPE: dict[type, TypeTag] = {
    bool: "bool",
    int: "int",
    float: "float",
    str: "string",
    InkList: "list",
    DivertTarget: "divert",
    type(None): "void",
}


class TypeChange(NamedTuple):
    """The types of a global's initial value in the two versions."""

    old_type: TypeTag
    new_type: TypeTag


class MigrationPlan(msgspec.Struct, frozen=True, kw_only=True, dict=True):
    """Unless stated otherwise, a table maps old paths or names to new ones and omits the removed ones.

    A scope is the path of a knot or stitch. The field names are the keys of `to_data`.
    """

    old_identity: str
    new_identity: str

    positions: dict[str, str]
    """Knots, stitches, gathers, sequences, choice points and tunnel calls."""
    deleted_choices: frozenset[str]
    """The old choice points that a rule declares deleted, which must not be matched by their text."""
    changed_choices: frozenset[str]
    """The old choice points whose condition or once-only flag differs, or reads a global that is replaced."""
    divert_targets: dict[str, str]
    """The containers that a divert value or a host jump can refer to."""
    redirects: dict[str, str]
    """By old knot path, choice point path or `ANY_ENDING`: the container at which the game continues."""
    forwarding_knots: frozenset[str]
    """The old knots that now consist of one divert, which a game whose choices were removed follows."""

    visit_counts: dict[str, str]
    """The containers whose visits both versions count."""
    turn_counts: dict[str, str]
    """The containers whose last visit both versions record, for TURNS_SINCE."""

    variables: dict[str, str]
    retyped_variables: dict[str, TypeChange]
    """By old name."""
    tuning_variables: frozenset[str]
    """The old globals that the old story never assigns. With their initial value, they count as new."""
    value_program: ValueProgram | None
    """Computes the globals that a rule sets, or whose meaning changed, and derives added ones."""
    history_program: ValueProgram | None
    """The same without the derivations, which is cheaper to run at every turn of a saved path."""
    removed_texts: dict[str, int]
    """The occurrence count of each string literal that only the old version contains."""

    temps: dict[str, dict[str, str | None]]
    """By old scope, then by old name. A removed temp maps to None."""
    inherited_temps: dict[str, str]
    """The fallback for a temp that a frame retains from a scope which it has left."""
    added_temps: tuple[tuple[str, str], ...]
    """The scope and name of each temp that only the new version has, in source order."""

    list_origins: dict[str, str]
    list_items: dict[str, ListItem]
    """By old `origin.name`."""
    added_list_items: frozenset[ListItem]

    def to_data(self) -> dict[str, Any]:
        """Return JSON-serializable data. Keys and sets are sorted, so equal plans give equal JSON."""
        data: dict[str, Any] = msgspec.to_builtins(self, order="deterministic")
        return data

    @cached_property
    def old_positions(self) -> dict[str, str]:
        """The inverse of `positions`."""
        return _invert_mapping(self.positions)

    @cached_property
    def state_keys(self) -> dict[str, str]:
        """The new key of each value history: globals, last visits and the PRNG state."""
        last_visit_keys = {
            make_last_visit_key(old_path): make_last_visit_key(new_path)
            for old_path, new_path in self.turn_counts.items()
        }
        return self.variables | last_visit_keys | {key: key for key in (SEED_KEY, PREVIOUS_RANDOM_KEY)}

    @cached_property
    def old_state_keys(self) -> dict[str, str]:
        """The inverse of `state_keys`."""
        return _invert_mapping(self.state_keys)

    @cached_property
    def mapped_count_paths(self) -> frozenset[str]:
        """The new paths in `visit_counts`."""
        return frozenset(self.visit_counts.values())

    def find_redirect(self, knot_path: str, choice_paths: Iterable[str]) -> str | None:
        """Return the redirect of a game in the old `knot_path`. No `choice_paths` means that it finished."""
        paths = [*choice_paths]
        keys = (*paths, knot_path) if paths else (knot_path, ANY_ENDING)
        return next(filter(None, map(self.redirects.get, keys)), None)

    def map_temp(self, scope: str, name: str) -> str | None:
        """Return the new name of temp `name` in a frame that is in the old `scope`, or None if removed."""
        return self.temps.get(scope, {}).get(name, self.inherited_temps.get(name))

    def map_list_item(self, item: ListItem) -> ListItem | None:
        return self.list_items.get(f"{item.origin}.{item.name}")

    def needs_conversion(self, old_name: str, value: Value) -> bool:
        """Return whether the global `old_name` changed its type, and `value` has the old type."""
        change = self.retyped_variables.get(old_name)
        return change is not None and change.old_type == _TAGS_BY_TYPE.get(type(value))


def get_plan(alignment: Alignment) -> MigrationPlan:
    """Return the plan for `alignment`. It is built on the first call and cached."""
    return alignment.get_cached(_build_plan)


def _build_plan(alignment: Alignment) -> MigrationPlan:
    old_outline, new_outline = alignment.old, alignment.new
    position_pairs = [
        (old, new)
        for path, old in old_outline.elements_by_path.items()
        if path == old.path and (new := alignment.old_to_new.get(old))
    ]
    container_pairs = [
        (old.counted_container, new.counted_container)
        for old, new in position_pairs
        if old.counted_container and new.counted_container
    ]

    def map_counted_containers(flag: int) -> dict[str, str]:
        return {old.path: new.path for old, new in container_pairs if old.flags & new.flags & flag}

    variables = _map_labels(alignment, ElementKind.VARIABLE)
    list_items = {
        old.name: _create_list_item(new_outline.story, new)
        for old, new in _find_pairs(alignment, ElementKind.ITEM)
    }
    value_changes = alignment.get_cached(find_value_changes)
    conversions = [
        operation
        for name, change in value_changes.items()
        if name in variables
        for operation in change.operations
    ]
    has_added_globals = bool(alignment.get_cached(AddedState).global_names)
    derivations = alignment.get_cached(PathlessAnalysis).derivations if has_added_globals else []
    history_program = compile_value_program(alignment, list_items, conversions, ())
    tuning_variables = frozenset(_iter_tuning_variables(alignment))
    changed_names = alignment.upgrade.assigned_names | {variables[name] for name in tuning_variables}
    return MigrationPlan(
        old_identity=old_outline.story.identity,
        new_identity=new_outline.story.identity,
        positions={old.path: new.path for old, new in position_pairs},
        deleted_choices=frozenset(
            old.path
            for old in alignment.explicit_matches
            if old.kind == ElementKind.CHOICE and old not in alignment.old_to_new
        ),
        changed_choices=frozenset(
            old.path
            for old, new in position_pairs
            if old.kind == ElementKind.CHOICE and _is_choice_changed(alignment, old, new, changed_names)
        ),
        divert_targets={old.path: new.path for old, new in container_pairs},
        redirects=alignment.upgrade.redirects,
        forwarding_knots=frozenset(knot.path for knot in find_forwarding_knots(alignment)),
        visit_counts=map_counted_containers(COUNTS_VISITS),
        turn_counts=map_counted_containers(COUNTS_TURNS),
        variables=variables,
        retyped_variables=_find_type_changes(old_outline.story, new_outline.story, variables),
        tuning_variables=tuning_variables,
        value_program=compile_value_program(alignment, list_items, conversions, derivations)
        if derivations
        else history_program,
        history_program=history_program,
        removed_texts={
            text: count
            for text, count in old_outline.text_counts.items()
            if text not in new_outline.text_counts
        },
        temps=_map_temps_by_scope(alignment),
        inherited_temps=_map_labels(alignment, ElementKind.TEMP),
        added_temps=tuple((temp.knot.path, temp.label) for temp in _find_added(alignment, ElementKind.TEMP)),
        list_origins=_map_labels(alignment, ElementKind.LIST),
        list_items=list_items,
        added_list_items=frozenset(
            _create_list_item(new_outline.story, item) for item in _find_added(alignment, ElementKind.ITEM)
        ),
    )


def _find_pairs(alignment: Alignment, kind: ElementKind) -> list[tuple[StoryElement, StoryElement]]:
    old_elements = alignment.old.elements_by_kind[kind]
    return [(old, new) for old in old_elements if (new := alignment.old_to_new.get(old))]


def _find_added(alignment: Alignment, kind: ElementKind) -> list[StoryElement]:
    return [new for new in alignment.new.elements_by_kind[kind] if new not in alignment.new_to_old]


def _iter_tuning_variables(alignment: Alignment) -> Iterator[str]:
    yield from alignment.get_cached(AddedState).newly_assigned_names.values()
    for old, new in _find_pairs(alignment, ElementKind.VARIABLE):
        is_changed = old.declared_value != new.declared_value
        if is_changed and not old.is_assigned and not alignment.upgrade.is_settled(old.label, new.label):
            yield old.label


def _map_labels(alignment: Alignment, kind: ElementKind) -> dict[str, str]:
    return {old.label: new.label for old, new in _find_pairs(alignment, kind)}


def _map_temps_by_scope(alignment: Alignment) -> dict[str, dict[str, str | None]]:
    temps: dict[str, dict[str, str | None]] = {}
    for (knot, name), old in alignment.old.temps.items():
        new = alignment.old_to_new.get(old)
        temps.setdefault(knot.path, {})[name] = new.label if new else None
    return temps


def _is_choice_changed(
    alignment: Alignment, old: StoryElement, new: StoryElement, changed_names: set[str | None]
) -> bool:
    if old.is_once_only != new.is_once_only or any(
        kind is TokenKind.READ and name in changed_names for kind, name in new.expression_tokens
    ):
        return True
    has_tokens = bool(old.expression_tokens or new.expression_tokens)
    return has_tokens and not alignment.has_same_condition(old, new)


def _find_type_changes(
    old_story: Story, new_story: Story, variables: Mapping[str, str]
) -> dict[str, TypeChange]:
    old_values = old_story.get_cached(compute_initial_values)
    new_values = new_story.get_cached(compute_initial_values)
    changes = {}
    for old_name, new_name in variables.items():
        old_type, new_type = type(old_values[old_name]), type(new_values[new_name])
        # The declarations of a malformed story can leave a `Reference`, which has no tag.
        if old_type is not new_type and old_type in _TAGS_BY_TYPE and new_type in _TAGS_BY_TYPE:
            changes[old_name] = TypeChange(_TAGS_BY_TYPE[old_type], _TAGS_BY_TYPE[new_type])
    return changes


def _create_list_item(story: Story, item: StoryElement) -> ListItem:
    assert item.parent
    origin = item.parent.label
    return ListItem(origin, item.label, story.list_definitions[origin][item.label])


def _invert_mapping(mapping: Mapping[str, str]) -> dict[str, str]:
    return {value: key for key, value in mapping.items()}
