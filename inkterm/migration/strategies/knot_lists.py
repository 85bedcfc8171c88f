"""inkcpp's matching of lists and list items, for the `knot` strategy."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Mapping

from rapidfuzz.distance import JaroWinkler

from inkterm.migration.matching.assignment import solve_assignment
from inkterm.migration.matching.similarity import DEFAULT_SCORING
from inkterm.migration.trace import CostedMatch
from inkterm.values.lists import InkList, ListDefinitions, ListItem

_TIE_BREAK_BONUS = 1e-9


class ListMatcher:
    def __init__(self, old: ListDefinitions, new: ListDefinitions) -> None:
        old_values, new_values = _normalize_item_values(old), _normalize_item_values(new)
        self.item_matches = _match_by_minimum_cost(
            {
                old_item: {
                    new_item: _combine_costs(
                        _compute_name_distance(old_item.name, new_item.name),
                        abs(old_values[old_item] - new_values[new_item]),
                    )
                    for new_item in candidates
                }
                for old_item, candidates in _select_candidates(old_values, new_values).items()
            },
            # Items with the same name and value in two lists are distinguished by their origin.
            is_preferred=lambda old_item, new_item: old_item.origin == new_item.origin,
        )
        self._origin_matches = _match_by_minimum_cost(
            {
                old_origin: {
                    new_origin: _combine_costs(
                        1 - shared_count / (len(old_items) + len(new.items[new_origin]) - shared_count),
                        _compute_name_distance(old_origin, new_origin),
                    )
                    # Two lists that share no item cost more than a match may.
                    for new_origin, shared_count in self._count_shared_items(old_items).items()
                }
                for old_origin, old_items in old.items.items()
            },
            is_preferred=lambda old_origin, new_origin: old_origin == new_origin,
        )

    def map_list(self, value: InkList) -> InkList:
        """Return `value` with its items and origins mapped, omitting the unmatched ones."""
        item_matches = filter(None, map(self.item_matches.get, value.inserted))
        origin_matches = filter(None, map(self._origin_matches.get, value.origins))
        return InkList((match.new for match in item_matches), (match.new for match in origin_matches))

    def _count_shared_items(self, old_items: list[ListItem]) -> Counter[str]:
        """Return, by new list, how many of `old_items` it has a close match for."""
        matches = filter(None, map(self.item_matches.get, old_items))
        return Counter(
            match.new.origin for match in matches if match.cost < DEFAULT_SCORING.knot_list_same_item_cost
        )


def _select_candidates(
    old_values: Mapping[ListItem, float], new_values: Mapping[ListItem, float]
) -> dict[ListItem, Iterable[ListItem]]:
    """Return the new items to compare with each old one: all, or among many, those that sort nearest."""
    if len(old_values) * len(new_values) <= DEFAULT_SCORING.knot_list_max_pair_count:
        return dict.fromkeys(old_values, new_values)
    radius = DEFAULT_SCORING.knot_list_candidate_radius
    sort_keys: list[Callable[[ListItem, float], tuple[str | float, ...]]] = [
        lambda item, value: (item.name.casefold(), value, item.origin),
        lambda item, value: (item.name.casefold()[::-1], value, item.origin),
        lambda item, value: (value, item.name.casefold(), item.origin),
    ]
    candidates: dict[ListItem, dict[ListItem, None]] = {item: {} for item in old_values}
    for get_sort_key in sort_keys:
        entries = sorted((get_sort_key(item, value), item) for item, value in new_values.items())
        for old_item, value in old_values.items():
            index = bisect_left(entries, (get_sort_key(old_item, value),))
            candidates[old_item] |= {
                item: None for _, item in entries[max(index - radius, 0) : index + radius]
            }
    return {**candidates}


def _combine_costs(major_cost: float, minor_cost: float) -> float:
    return (
        DEFAULT_SCORING.knot_list_major_weight * major_cost
        + DEFAULT_SCORING.knot_list_minor_weight * minor_cost
    )


def _match_by_minimum_cost[T](
    costs: Mapping[T, Mapping[T, float]], is_preferred: Callable[[T, T], bool]
) -> dict[T, CostedMatch[T]]:
    """Return the assignment of old to new keys with the minimum total cost. `is_preferred` breaks ties."""
    max_cost = DEFAULT_SCORING.knot_list_no_match_cost
    gains = {
        old: {
            new: max_cost - cost + _TIE_BREAK_BONUS * is_preferred(old, new)
            for new, cost in row.items()
            if cost < max_cost
        }
        for old, row in costs.items()
    }
    return {old: CostedMatch(new, costs[old][new]) for old, new in solve_assignment(gains).items()}


def _compute_name_distance(old_name: str, new_name: str) -> float:
    return 1 - JaroWinkler.similarity(old_name.casefold(), new_name.casefold())


def _normalize_item_values(definitions: ListDefinitions) -> dict[ListItem, float]:
    """Return the value of each item scaled to 0..1 over all lists in `definitions`."""
    items = [item for items in definitions.items.values() for item in items]
    values = [item.value for item in items]
    minimum, maximum = min(values, default=0), max(values, default=0)
    return {item: (item.value - minimum) / (maximum - minimum or 1) for item in items}
