"""Infers a change in the meaning of a variable from how the two versions write and test it."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

from inkterm.analysis.elements import StoryElement
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.site_alignment import align_sites
from inkterm.migration.value_program import ValueOperation, format_constant
from inkterm.migration.variable_sites import TEST_KINDS, SiteKind, VariableSites
from inkterm.runtime.declarations import compute_initial_values
from inkterm.values.numbers import format_float

type _Scalar = bool | int | float | str

_SCALAR_TYPES = (bool, int, float, str)


class _ConstantPair(NamedTuple):
    """The constants of two aligned sites."""

    kind: SiteKind
    old: _Scalar
    new: _Scalar


class _LinearMap(NamedTuple):
    scale: Fraction
    offset: Fraction

    def explains_pair(self, pair: _ConstantPair) -> bool:
        product = self.scale * _convert_to_fraction(pair.old)
        offset = _convert_to_fraction(pair.new) - product
        # An argument or an operand can be added or assigned.
        is_relative = pair.kind in (SiteKind.INCREMENT, SiteKind.ARGUMENT, SiteKind.OPERAND)
        return (is_relative and not offset) or (pair.kind is not SiteKind.INCREMENT and offset == self.offset)

    def format_expression(self, name: str, *, is_old_float: bool, is_new_float: bool) -> str:
        # A common denominator keeps the arithmetic on integers exact until the one division.
        denominator = self.scale.denominator * self.offset.denominator
        scale, offset = int(self.scale * denominator), int(self.offset * denominator)
        expression = name if scale == 1 else f"{name} * {scale}"
        if offset:
            expression += f" {'+' if offset > 0 else '-'} {abs(offset)}"
        if is_new_float:
            expression = f"FLOAT({expression})"
        elif offset and denominator > 1:
            expression = f"({expression})"
        if denominator > 1:
            expression += f" / {denominator}"
        return f"INT(FLOOR({expression} + 0.5))" if is_old_float and not is_new_float else expression


class ValueChange(NamedTuple):
    """A variable whose writes and tests both changed."""

    operations: tuple[ValueOperation, ...]
    """The conversion of a saved value. Empty if no one mapping explains the change."""
    description: str
    """The conversion for a report or, without one, the expression that explains most of the change."""


def find_value_changes(alignment: Alignment) -> dict[str, ValueChange]:
    """Return the changes by old name, except for the variables that a rule sets or keeps."""
    old_variables = *alignment.old.variables.values(), *alignment.old.temps.values()
    matches = {old.name: (old, new) for old in old_variables if (new := alignment.old_to_new.get(old))}
    pairs_by_name = {name: [*_iter_constant_pairs(alignment, *match)] for name, match in matches.items()}
    changed_names = {
        name for name, pairs in pairs_by_name.items() if any(pair.old != pair.new for pair in pairs)
    }
    changes = {}
    for name, (_, new) in matches.items() if changed_names else ():
        if alignment.upgrade.is_settled(name, new.name):
            continue
        change = _explain_pairs(name, new.name, pairs_by_name[name])
        # A variable that is copied, passed or compared can have only half of the evidence itself.
        if change is None and not changed_names.isdisjoint(links := _find_links(alignment, name)):
            linked_pairs = [
                pair._replace(kind=test_kind) if test_kind and pair.kind is SiteKind.ASSIGNMENT else pair
                for other_name, test_kind in links.items()
                for pair in pairs_by_name.get(other_name, ())
            ]
            change = _explain_pairs(name, new.name, linked_pairs)
            # A general function links variables that have nothing else in common.
            change = change if change and change.operations else None
        if change:
            changes[name] = change
    return changes


def _find_links(alignment: Alignment, old_name: str) -> dict[str, SiteKind | None]:
    """Return `old_name` and the nearest variables linked to it, with the comparison on the way if any."""
    links_by_name = alignment.old.story.get_cached(VariableSites).links_by_name
    test_kinds: dict[str, SiteKind | None] = {old_name: None}
    names, max_count = [old_name], alignment.config.max_linked_variables
    for name in names:
        for other_name, kind in islice(links_by_name.get(name, {}).items(), max_count):
            if other_name not in test_kinds and len(names) < max_count:
                test_kinds[other_name] = test_kinds[name] or kind
                names.append(other_name)
    return test_kinds


def _iter_constant_pairs(
    alignment: Alignment, old: StoryElement, new: StoryElement
) -> Iterator[_ConstantPair]:
    old_value = alignment.old.story.get_cached(compute_initial_values).get(old.name)
    new_value = alignment.new.story.get_cached(compute_initial_values).get(new.name)
    site_pairs = align_sites(alignment, old.name, new.name).pairs
    for kind, old_constant, new_constant in (
        (SiteKind.ASSIGNMENT, old_value, new_value),
        *((old_site.kind, old_site.constant, new_site.constant) for old_site, new_site in site_pairs),
    ):
        if isinstance(old_constant, _SCALAR_TYPES) and isinstance(new_constant, _SCALAR_TYPES):
            yield _ConstantPair(kind, old_constant, new_constant)


def _explain_pairs(old_name: str, new_name: str, pairs: list[_ConstantPair]) -> ValueChange | None:
    """Return None if only writes changed, as for a reward, or only tests, as for a threshold."""
    changed_pairs = [pair for pair in pairs if pair.old != pair.new]
    tests = [pair for pair in changed_pairs if pair.kind in TEST_KINDS]
    if not 0 < len(tests) < len(changed_pairs):
        return None
    if mapping := _find_renumbering(pairs):
        literals = {format_constant(old): format_constant(new) for old, new in mapping.items()}
        return ValueChange(
            tuple(ValueOperation(new_name, new, f"{old_name} == {old}") for old, new in literals.items()),
            ", ".join(f"{old} to {new}" for old, new in literals.items()),
        )
    if not all(
        type(constant) in (int, float) and format_constant(constant)
        for pair in pairs
        for constant in (pair.old, pair.new)
    ):
        return ValueChange((), old_name)
    linear_map = _find_linear_map(pairs)
    expression = linear_map.format_expression(
        old_name,
        is_old_float=any(type(pair.old) is float for pair in pairs),
        is_new_float=any(type(pair.new) is float for pair in pairs),
    )
    if all(map(linear_map.explains_pair, pairs)):
        return ValueChange((ValueOperation(new_name, expression),), f"to {expression}")
    return ValueChange((), expression)


def _find_renumbering(pairs: list[_ConstantPair]) -> dict[_Scalar, _Scalar] | None:
    """Return the changed constants of a global that is only assigned constants, if they map one to one."""
    mapping = {pair.old: pair.new for pair in pairs}
    if (
        any(
            pair.kind in (SiteKind.INCREMENT, SiteKind.OPERAND) or mapping[pair.old] != pair.new
            for pair in pairs
        )
        or len(set(mapping.values())) < len(mapping)
        or len({type(old) is str for old in mapping}) > 1
        or not all(map(format_constant, (*mapping, *mapping.values())))
    ):
        return None
    # A global that is compared by order can have values between the constants.
    if any(pair.kind in (SiteKind.ORDER_TEST, SiteKind.ARGUMENT) for pair in pairs) and not any(
        type(constant) is str for constant in (*mapping, *mapping.values())
    ):
        written = {pair.old for pair in pairs if pair.kind not in TEST_KINDS}
        if not mapping.keys() <= written or all(map(_find_linear_map(pairs).explains_pair, pairs)):
            return None
    return {old: new for old, new in mapping.items() if old != new}


def _find_linear_map(pairs: list[_ConstantPair]) -> _LinearMap:
    """Return the map that explains the most `pairs`. Each candidate is confirmed by more than it takes."""
    points = [(pair.kind, _convert_to_fraction(pair.old), _convert_to_fraction(pair.new)) for pair in pairs]
    candidates = Counter(_LinearMap(new / old, Fraction()) for _, old, new in points if old and new)
    absolute_points = [*{(old, new): None for kind, old, new in points if kind is not SiteKind.INCREMENT}]
    (first_old, first_new), *other_points = absolute_points
    candidates[_LinearMap(Fraction(1), first_new - first_old)] += 1
    # Any two points lie on a line, so both a scale and an offset need a third.
    if len(set(points)) > 2:
        for old, new in other_points:
            if old != first_old and (scale := (new - first_new) / (old - first_old)):
                candidates[_LinearMap(scale, first_new - scale * first_old)] += 1
    distinct_pairs = set(pairs)
    return max(candidates, key=lambda linear_map: sum(map(linear_map.explains_pair, distinct_pairs)))


def _convert_to_fraction(number: _Scalar) -> Fraction:
    return Fraction(format_float(number) if type(number) is float else number)
