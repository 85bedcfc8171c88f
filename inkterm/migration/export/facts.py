"""Numbers the sets of facts that the plan's decisions test, and encodes them as regions."""

import json
from collections.abc import Iterable
from functools import cached_property

from inkterm.analysis.elements import ElementKind
from inkterm.migration.export.encoding import (
    encode_prefix_table,
    encode_set,
    iter_prefixes,
    join_path,
    make_choice_key,
)
from inkterm.migration.export.positions import PositionMap
from inkterm.migration.export.schema import Upgrade
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.review_conditions import ReviewCondition
from inkterm.migration.rules import ANY_ENDING
from inkterm.runtime.declarations import compute_initial_values
from inkterm.story_format.encoding import encode_value
from inkterm.values.types import is_identical

type _FactSet = tuple[frozenset[str], frozenset[str], frozenset[str]]
"""Positions, visited containers and value keys."""


def format_json(value: object) -> str:
    """Return `value` as JavaScript and inkle's runtime format it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def make_value_key(name: str, token: object) -> str:
    return f"{name}={format_json(token)}"


class FactSets:
    def __init__(self, alignment: Alignment, positions: PositionMap) -> None:
        self._old, self._positions = alignment.old, positions
        self._indices: dict[_FactSet, int] = {}

    def add_set(
        self, *, positions: Iterable[str] = (), visits: Iterable[str] = (), values: Iterable[str] = ()
    ) -> int:
        """Return the index of the set of exactly these facts."""
        key = frozenset(positions), frozenset(visits), frozenset(values)
        return self._indices.setdefault(key, len(self._indices))

    def add_element_set(self, element_paths: Iterable[str]) -> int:
        """Return the index of the set of all positions whose innermost element is in `element_paths`."""
        groups = (self._positions_by_element.get(path, ()) for path in element_paths)
        return self.add_set(positions=(position for group in groups for position in group))

    def add_witness_set(self, paths: Iterable[str]) -> int:
        """Return the index of the set of the positions and visits at or within `paths`."""
        facts = {fact for path in paths for fact in self._descendants.get(path, ())}
        return self.add_set(positions=facts & self._position_paths, visits=facts & self._container_paths)

    def add_exclusive_tests(self, positions: set[str]) -> list[int]:
        """Return the tests that a save passes if it has one of `positions`, and no other position."""
        return [self.add_set(positions=positions), ~self.add_set(positions=self._position_paths - positions)]

    def add_tests(self, condition: ReviewCondition) -> list[int]:
        """Return the tests that a save passes if `condition` holds for it."""
        tests = [] if condition.positions is None else [self.add_element_set(condition.positions)]
        if condition.visited_paths:
            tests.append(self.add_set(visits=condition.visited_paths))
        if condition.item:
            tests.append(self.add_set(values=[condition.item]))
        if condition.witness:
            tests.append(self.add_set(values=[condition.witness]))
        if name := condition.variable:
            if is_identical(condition.value, self._old.story.get_cached(compute_initial_values)[name]):
                tests.append(self.add_set(values=[name]))
            else:
                tests.append(~self.add_set(values=[make_value_key(name, encode_value(condition.value))]))
        return tests

    @cached_property
    def _positions_by_element(self) -> dict[str, list[str]]:
        """By old element path: the positions of choice points and frames of which it is the innermost."""
        elements, groups = self._old.elements_by_path, {ANY_ENDING: [ANY_ENDING]}
        for position in dict.fromkeys([*self._positions.resume_points, *self._positions.call_sites]):
            path = join_path(*position)
            groups.setdefault(
                next(prefix for prefix in iter_prefixes(path) if prefix in elements), []
            ).append(path)
        return groups

    @cached_property
    def _position_paths(self) -> set[str]:
        return {path for paths in self._positions_by_element.values() for path in paths}

    @cached_property
    def _container_paths(self) -> set[str]:
        """Those that a save can count. A game may be compiled to count all visits."""
        containers = (element.counted_container for element in self._old.elements_by_path.values())
        return {container.path for container in containers if container}

    @cached_property
    def _descendants(self) -> dict[str, list[str]]:
        descendants: dict[str, list[str]] = {}
        for path in self._position_paths | self._container_paths:
            for prefix in iter_prefixes(path):
                descendants.setdefault(prefix, []).append(path)
        return descendants

    def write_tables(self, tables: Upgrade) -> None:
        """Set the regions and the sets of `tables`. Region 0 has the facts that are in no set."""
        if not self._indices:
            return
        # For each kind of fact: the sets that contain each one, as a bit mask.
        domains = self._position_paths, self._container_paths, set[str]()
        masks = [dict.fromkeys(domain, 0) for domain in domains]
        for index, fact_set in enumerate(self._indices):
            for masks_by_fact, facts in zip(masks, fact_set, strict=True):
                for fact in facts:
                    masks_by_fact[fact] = masks_by_fact.get(fact, 0) | 1 << index
        # A set is as long as its highest region, so the few regions of values and visits come first.
        ordered_masks = (group[fact] for group in reversed(masks) for fact in sorted(group))
        regions = {mask: region for region, mask in enumerate(dict.fromkeys([0, *ordered_masks]))}
        positions, visits, values = ({fact: regions[mask] for fact, mask in group.items()} for group in masks)
        for choice in self._old.elements_by_kind[ElementKind.CHOICE]:
            if choice.counted_container and choice.path in positions:
                positions[make_choice_key(choice.counted_container.path)] = positions.pop(choice.path)
        tables.position_regions = encode_prefix_table(positions, 0)
        tables.visit_regions = encode_prefix_table(visits, 0)
        tables.value_regions = values
        tables.sets = [
            encode_set([region for mask, region in regions.items() if mask >> index & 1])
            for index in range(len(self._indices))
        ]
