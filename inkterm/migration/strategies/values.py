"""Applies a migration plan to ink values: lists, divert targets, strings and retyped globals."""

from collections.abc import Mapping

from rapidfuzz.distance import Indel

from inkterm.analysis.outline import Outline
from inkterm.errors import InkError
from inkterm.migration.matching.similarity import DEFAULT_SCORING
from inkterm.migration.plan import MigrationPlan
from inkterm.runtime.declarations import compute_initial_values
from inkterm.runtime.program import Program
from inkterm.values.lists import InkList, ListItem
from inkterm.values.numbers import round_to_float32
from inkterm.values.types import FORMATTERS_BY_TYPE, DivertTarget, Value, is_identical

_NUMERIC_TYPES = (bool, int, float)


class ValueMapper:
    """Maps saved values to the new story.

    In all methods, `replayed` is the value that the replay in the new story left in the same variable, and
    `is_reassigned` means that it came from the statement which corresponds to the one that assigned `value`.
    """

    def __init__(self, plan: MigrationPlan, old_outline: Outline, new_outline: Outline) -> None:
        self._plan, self._old_outline, self._new_outline = plan, old_outline, new_outline
        self._old_initial_values = old_outline.story.get_cached(compute_initial_values)
        self._new_initial_values = new_outline.story.get_cached(compute_initial_values)
        self._lists_by_serial: dict[int, InkList] = {}
        self.corrected_texts: dict[str, str] = {}
        """For each removed string literal, the one that the new story assigns instead."""

    def map_value(self, value: Value, replayed: Value = None, *, is_reassigned: bool = False) -> Value:
        match value:
            case InkList():
                mapped = self._map_list(value)
                # The replayed list supplies the added items, provided that all its other items agree.
                is_consistent = (
                    type(replayed) is InkList
                    and replayed.members - self._plan.added_list_items == mapped.members
                )
                return replayed if is_consistent and (replayed or not mapped.origins) else mapped
            case DivertTarget():
                path = self._plan.divert_targets.get(value.path)
                return DivertTarget(path) if path is not None else replayed or value
            case str():
                if is_reassigned and type(replayed) is str and self._is_correction(value, replayed):
                    self.corrected_texts.setdefault(value, replayed)
                return self.corrected_texts.get(value, value)
        return value

    def map_global(
        self, old_name: str, value: Value, replayed: Value, *, is_reassigned: bool = False
    ) -> Value:
        """Return `value` mapped, and converted if the global `old_name` changed its type."""
        if old_name in self._plan.tuning_variables and is_identical(
            value, self._old_initial_values[old_name]
        ):
            return replayed
        needs_conversion = self._plan.needs_conversion(old_name, value)
        if not needs_conversion or (is_reassigned and type(replayed) is type(value)):
            return self.map_value(value, replayed, is_reassigned=is_reassigned)
        if type(replayed) in _NUMERIC_TYPES and type(value) is bool and bool(replayed) == value:
            return replayed
        converted = self.convert_global(old_name, value)
        return replayed if converted is None else converted

    def convert_global(self, old_name: str, value: Value) -> Value:
        """Return `value` in the new type of the global `old_name`, or None if the conversion is lossy."""
        initial_value = self._new_initial_values[self._plan.variables[old_name]]
        new_type = type(initial_value)
        if new_type is str and type(value) is not DivertTarget:
            return FORMATTERS_BY_TYPE[type(value)](self.map_value(value))
        if type(value) is str:
            try:
                value = self._new_outline.story.get_cached(Program).parse_value(value or "()")
            except InkError:
                return None
        if type(value) is new_type:
            return value
        if not value and isinstance(initial_value, InkList):
            return InkList((), initial_value.origins)
        value = value or 0
        if isinstance(value, int | float) and abs(value) < 2**31 and new_type in _NUMERIC_TYPES:
            number = (
                round_to_float32(value)
                if new_type is float
                else bool(value)
                if new_type is bool
                else int(value)
            )
            return number if number == value else None
        return None

    def find_unconvertible_globals(self, saved_values: Mapping[str, Value]) -> set[str]:
        return {
            name
            for name in self._plan.retyped_variables
            if self._plan.needs_conversion(name, saved_values[name])
            and self.convert_global(name, saved_values[name]) is None
        }

    def _is_correction(self, old_text: str, new_text: str) -> bool:
        """Return whether `old_text` was removed, and either occurred repeatedly or resembles `new_text`."""
        occurrence_count = self._plan.removed_texts.get(old_text.strip(), 0)
        if occurrence_count != 1:
            return occurrence_count > 1
        return Indel.normalized_similarity(old_text, new_text) >= DEFAULT_SCORING.corrected_text_similarity

    def _map_list(self, value: InkList) -> InkList:
        if value.cache_key not in self._lists_by_serial:
            old_items = [
                item for item in value.inserted if (item.origin, item.name) in self._old_outline.items
            ]
            new_items = [*filter(None, map(self._plan.map_list_item, old_items))]
            # LIST_RANDOM depends on the insertion order. A long list in declaration order came from
            # LIST_ALL or from its declaration, so it follows the new declaration order.
            if (
                len(old_items) >= DEFAULT_SCORING.declared_order_min_items
                and _sort_by_declaration(old_items, self._old_outline) == old_items
            ):
                new_items = _sort_by_declaration(new_items, self._new_outline)
            origins = filter(None, map(self._plan.list_origins.get, value.origins))
            self._lists_by_serial[value.cache_key] = InkList(new_items, origins)
        return self._lists_by_serial[value.cache_key]


def _sort_by_declaration(items: list[ListItem], outline: Outline) -> list[ListItem]:
    """Return `items` grouped by origin in order of first occurrence, each group in declaration order."""
    origins = [*dict.fromkeys(item.origin for item in items)]
    return sorted(
        items,
        key=lambda item: (origins.index(item.origin), outline.items[item.origin, item.name].sibling_index),
    )
