"""The tables of the exported plan for globals, temps and list items."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

from inkterm.analysis.elements import ElementKind, StoryElement, Token, TokenKind
from inkterm.game.timeline import Timeline
from inkterm.migration.added_state import AddedState
from inkterm.migration.export.encoding import encode_prefix_table, join_path
from inkterm.migration.export.facts import FactSets, make_value_key
from inkterm.migration.export.schema import ANY_SCOPE, MIN_ORDERED_ITEM_COUNT, Item, PrefixTable
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.plan import MigrationPlan, TypeChange
from inkterm.migration.review_conditions import find_pathless_conditions
from inkterm.migration.rules import get_rules_path
from inkterm.migration.sampling import NewGameSamples
from inkterm.migration.strategies.call_stack_repair import CallStackRepair
from inkterm.migration.strategies.values import ValueMapper
from inkterm.migration.variable_sites import WRITE_KINDS, SiteKind, VariableSites
from inkterm.runtime.declarations import compute_initial_values
from inkterm.saves.inkle.position import find_thread_targets
from inkterm.saves.inkle.writer import format_document
from inkterm.story import Story
from inkterm.story_format.encoding import encode_value
from inkterm.story_format.instructions import Command
from inkterm.story_format.patching import extract_instructions
from inkterm.values.lists import InkList, ListItem
from inkterm.values.types import Value, is_identical

_NUMERIC_TYPES = frozenset(("bool", "int", "float"))
_INTEGER_TEMPLATES = {TypeChange("int", "float"): "$.00", TypeChange("int", "string"): '"^$"'}
_LIST_RANDOM_TOKEN = Token(TokenKind.OPERATION, Command.LIST_RANDOM)
_JAVASCRIPT_OBJECT_KEYS = ("__proto__", "constructor", "hasOwnProperty", "toString", "valueOf")
"""inkjs fails to load a save that omits a global with one of these names."""


def format_token(value: Value) -> str:
    return format_document(encode_value(value))


def remove_directory(message: str, story: Story) -> str:
    """Return `message` with the rules file of `story` named by its base name, since the plan is shipped."""
    rules_path = get_rules_path(story)
    return message.replace(str(rules_path), rules_path.name) if rules_path else message


def find_renames(old_names: Mapping[str, object], new_names: Mapping[str, str]) -> dict[str, str | None]:
    return {name: new_names.get(name) for name in old_names if new_names.get(name) != name}


def find_changed_items(story: Story, new_items: Mapping[str, ListItem]) -> dict[str, Item]:
    """Return the new name and number, or None, of each item of `story` that does not keep both."""
    table: dict[str, Item] = {}
    for origin, numbers in story.list_definitions.items():
        for name, number in numbers.items():
            new = new_items.get(key := f"{origin}.{name}")
            if (entry := new and (f"{new.origin}.{new.name}", new.value)) != (key, number):
                table[key] = entry
    return table


def find_reordered_items(alignment: Alignment, plan: MigrationPlan) -> dict[str, Item]:
    """Return the ranked items of each reordered list, if LIST_RANDOM can draw by the order of a value."""
    table: dict[str, Item] = {}
    new_ranks = {key: rank for rank, key in enumerate(alignment.new.items)}
    for origin, numbers in alignment.old.story.list_definitions.items():
        entries: dict[str, tuple[str, int, int, int]] = {}
        for name in numbers:
            if new := plan.list_items.get(key := f"{origin}.{name}"):
                ranks = len(table) + len(entries), new_ranks[new.origin, new.name]
                entries[key] = f"{new.origin}.{new.name}", new.value, *ranks
        if len(entries) >= MIN_ORDERED_ITEM_COUNT and any(a[3] > b[3] for a, b in pairwise(entries.values())):
            table |= entries
    return table if table and _LIST_RANDOM_TOKEN in alignment.new.root.iter_subtree_tokens() else {}


def find_changed_defaults(alignment: Alignment, plan: MigrationPlan) -> dict[str, str]:
    old_values, new_values = (
        o.story.get_cached(compute_initial_values) for o in (alignment.old, alignment.new)
    )
    mapper, defaults = ValueMapper(plan, alignment.old, alignment.new), {}
    for old_name, new_name in plan.variables.items():
        old_value, new_value = old_values[old_name], new_values[new_name]
        mapped_value = mapper.map_value(old_value, new_value)
        if plan.needs_conversion(old_name, old_value):
            converted_value = mapper.convert_global(old_name, old_value)
            mapped_value = new_value if converted_value is None else converted_value
        if isinstance(mapped_value, InkList) and isinstance(new_value, InkList):
            is_same = mapped_value.members == new_value.members
        else:
            is_same = is_identical(mapped_value, new_value)
        if new_name in _JAVASCRIPT_OBJECT_KEYS if is_same else old_name not in plan.tuning_variables:
            defaults[old_name] = format_token(old_value)
    return defaults


def find_conversions(alignment: Alignment, plan: MigrationPlan) -> dict[str, str]:
    conversions = {
        name: _INTEGER_TEMPLATES[change]
        for name, change in plan.retyped_variables.items()
        if change in _INTEGER_TEMPLATES
    }
    initial_values = alignment.new.story.get_cached(compute_initial_values)
    for name, value, new_value in _iter_converted_constants(alignment, plan):
        # A value of the old type would make the new story fail, unless both types are numeric.
        if new_value is None and not _NUMERIC_TYPES.issuperset(plan.retyped_variables[name]):
            new_value = initial_values[plan.variables[name]]
        if value is not None and new_value is not None:
            conversions[make_value_key(name, encode_value(value))] = format_token(new_value)
    return conversions


def find_unconvertible_globals(alignment: Alignment, plan: MigrationPlan) -> dict[str, list[str]]:
    """Return the retyped globals that can have a value without an exact conversion, with the other values."""
    constants = [*_iter_converted_constants(alignment, plan)]
    keys_by_name: dict[str, list[str]] = {
        name: []
        for name, _, new_value in constants
        if new_value is None and plan.retyped_variables[name] not in _INTEGER_TEMPLATES
    }
    for name, value, new_value in constants:
        if name in keys_by_name and new_value is not None:
            keys_by_name[name].append(make_value_key(name, encode_value(value)))
    return keys_by_name


def _iter_converted_constants(
    alignment: Alignment, plan: MigrationPlan
) -> Iterator[tuple[str, Value, Value]]:
    """Yield each retyped global with an old value and its conversion, which is None if it is unknown."""
    for name, (old_type, _) in plan.retyped_variables.items():
        old_story, mapper = alignment.old.story, ValueMapper(plan, alignment.old, alignment.new)
        values: list[Value] = [old_story.get_cached(compute_initial_values)[name]]
        if old_type == "bool":
            values += False, True
        else:
            sites = (
                s for s in old_story.get_cached(VariableSites).sites_by_name[name] if s.kind in WRITE_KINDS
            )
            values += (site.constant if site.kind is SiteKind.ASSIGNMENT else None for site in sites)
        for value in {format_token(value): value for value in values}.values():
            if value is None or plan.needs_conversion(name, value):
                yield name, value, None if value is None else mapper.convert_global(name, value)


def find_renamed_temps(alignment: Alignment, plan: MigrationPlan) -> dict[str, str | None]:
    """A frame keeps the temps of the knots that it has left, so each rename also applies in other scopes."""
    shared: dict[str, str | None] = {old: new for old, new in plan.inherited_temps.items() if old != new}
    table = {ANY_SCOPE: shared}
    for scope, names in plan.temps.items():
        table[scope] = {old: new for old, new in names.items() if new != shared.get(old, old)}
        local_names = set(names.values())
        table[scope] |= {old: None for old, new in shared.items() if new in local_names and old not in names}
    for scope, name in plan.added_temps:
        knot = alignment.new.elements_by_path[scope]
        if (old_knot := alignment.new_to_old.get(knot)) and alignment.new.temps[knot, name].is_constant:
            stale_names = (old for old, new in plan.inherited_temps.items() if new == name)
            table.setdefault(old_knot.path, {}).update(
                {old: None for old in stale_names if old not in plan.temps.get(old_knot.path, ())}
            )
    return {join_path(scope, old): new for scope, names in table.items() for old, new in names.items()}


def find_added_temps(alignment: Alignment, plan: MigrationPlan) -> PrefixTable[str]:
    """Return the added temps that a frame in each new scope may read before it passes their declaration."""
    if not plan.added_temps:
        return {}
    new = alignment.new
    timeline = Timeline(new.story, 0, {})
    temps_by_scope: dict[str, dict[str, Value]] = {}
    for scope, name in plan.added_temps:
        temps = temps_by_scope.setdefault(scope, {})
        temp = new.temps[new.elements_by_path[scope], name]
        value = _evaluate_declaration(temp, temps, timeline)
        temps[name] = (
            alignment.get_cached(CallStackRepair).find_example_value(temp.name) if value is None else value
        )
    # Stitches divert into each other past declarations, and a thread diverts back into its parent.
    thread_targets, temps_by_knot = new.story.get_cached(find_thread_targets), dict[str, dict[str, Value]]()
    for scope, temps in temps_by_scope.items():
        for path in (scope, *sorted(thread_targets.get(scope, ()))):
            temps_by_knot.setdefault(path.partition(".")[0], {}).update(temps)
    texts = {}
    for scope in ("", *new.story.knots):
        temps = temps_by_knot.get(scope.partition(".")[0], {}) | temps_by_scope.get(scope, {})
        texts[scope] = format_document({name: encode_value(value) for name, value in temps.items()})
    return encode_prefix_table(texts, "{}")


def iter_opening_values(alignment: Alignment, values: Mapping[str, Value]) -> Iterator[tuple[str, str]]:
    """Yield the name and token of each new global that the first turn, which left `values`, has changed."""
    initial_values = alignment.new.story.get_cached(compute_initial_values)
    for name, new in alignment.new.variables.items():
        is_new = new not in alignment.new_to_old and name not in alignment.upgrade.assigned_names
        if is_new and not is_identical(values[name], initial_values[name]):
            yield name, format_token(values[name])


def iter_sampled_assignments(
    alignment: Alignment, plan: MigrationPlan, facts: FactSets
) -> Iterator[tuple[list[int], str, str]]:
    """Yield a possible value for each uncertain new global, where no new player has its initial one."""
    names = {*alignment.get_cached(AddedState).global_names}
    names -= {*plan.value_program.derived_outputs.values()} if plan.value_program else set()
    for condition in alignment.get_cached(find_pathless_conditions) if names else ():
        if (name := condition.key) is None or name not in names:
            continue
        paths_by_token = _sample_positions(alignment, name, sorted(condition.positions or ()))
        for token, paths in paths_by_token.items():
            tests = facts.add_tests(condition._replace(positions=frozenset(paths)))
            # The host may have set a global that the old story only declares.
            old_name = alignment.get_cached(AddedState).newly_assigned_names.get(name)
            yield [*tests, ~facts.add_set(values=[old_name])] if old_name else tests, name, token


def _sample_positions(alignment: Alignment, name: str, old_paths: list[str]) -> dict[str, set[str]]:
    """Group the `old_paths` that need a value for the new global `name`, by the token of that value."""
    samples, paths_by_token = alignment.get_cached(NewGameSamples), dict[str, set[str]]()
    unsampled_knots = set[StoryElement]()
    for path in old_paths:
        if new := alignment.map_element(path):
            if (value := samples.get_values(new.knot.path, [name]).get(name)) is not None:
                paths_by_token.setdefault(format_token(value), set()).add(path)
            else:
                unsampled_knots.add(new.knot)
    # Samples exist only where a turn stops. A save in mid-turn can also be in a thread, or in a knot of text.
    thread_paths = set[str]().union(*alignment.new.story.get_cached(find_thread_targets).values())
    choice_knots = {choice.knot for choice in alignment.new.elements_by_kind[ElementKind.CHOICE]}
    if paths_by_token and all(knot.path in thread_paths for knot in unsampled_knots & choice_knots):
        sampled_paths = set[str]().union(*paths_by_token.values())
        max(paths_by_token.values(), key=len).update(set(old_paths) - sampled_paths)
    return paths_by_token


def _evaluate_declaration(temp: StoryElement, temps: Mapping[str, Value], timeline: Timeline) -> Value:
    """Return the value of `temp` in the initial state. Unless it is a constant, the save needs review."""
    if temp.declaration is None:
        return None
    block = timeline.program.get_block(extract_instructions(*temp.declaration), 0, False)
    timeline.rollback_turn(timeline.run_block(block, None, dict(temps), 0))
    value: Value = timeline.current_temps.get(temp.label)
    return value
