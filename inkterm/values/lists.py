"""ink's list values: immutable and interned, with memoized operators."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import count
from operator import itemgetter
from typing import Any, NamedTuple, Self

from inkterm.errors import ErrorCode, StoryRuntimeError
from inkterm.values.numbers import INT_MAX, wrap_to_int32
from inkterm.values.operator_names import Operator
from inkterm.values.work import COMPARED_ITEMS_PER_STEP, STEPS_PER_LIST_ITEM, get_meter

_CACHE_SIZE = 8192
UNNAMED_ORIGINS = ""
"""The last of the `origins` of an empty list that can use them itself, but does not pass them on."""


class ListItem(NamedTuple):
    origin: str
    name: str
    value: int


class InkList(tuple[ListItem, ...]):
    """A tuple of items in ascending order of value. Lists with the same items compare equal."""

    inserted: tuple[ListItem, ...]
    """The items in insertion order, which determines LIST_RANDOM and the order of equal values."""
    origins: tuple[str, ...]
    """The names of the LIST definitions of the items. An empty list retains them."""
    names: frozenset[tuple[str, str]]
    """The origin and name of each item. ink compares these, since a saved item can have an outdated value."""
    content_hash: int
    """A hash of `inserted` and `origins`. Unlike `cache_key` it survives eviction from the caches."""
    cache_key: int
    """A unique cache key: equal lists with a different insertion order or origins have different ones."""
    text: str

    def __new__(cls, items: Iterable[ListItem] = (), origins: Iterable[str] = ()) -> InkList:
        inserted = tuple(items)
        key = inserted, () if inserted else tuple(dict.fromkeys(origins))
        self = _interned_lists.get(key)
        if self is None:
            items_by_name = dict(zip(map(_get_origin_and_name, inserted), inserted, strict=True))
            if len(items_by_name) < len(inserted):
                return _store_in_cache(_interned_lists, key, cls(items_by_name.values()))
            self = super().__new__(cls, sorted(inserted, key=_get_sort_key))
            self.inserted = inserted
            self.origins = key[1] or tuple(dict.fromkeys([item.origin for item in inserted]))
            self.names = frozenset(items_by_name)
            self.content_hash = hash(key)
            self.cache_key = next(_serial_numbers)
            self.text = ", ".join([item.name for item in _sort_for_output(self)])
            _store_in_cache(_interned_lists, key, self)
        return self

    @property
    def members(self) -> frozenset[ListItem]:
        return frozenset(self)

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        return type(self), (self.inserted, self.origins)

    def __repr__(self) -> str:
        return f"InkList({', '.join(f'{item.origin}.{item.name}' for item in self)})"

    def __str__(self) -> str:
        return self.text


_get_origin_and_name = itemgetter(0, 1)


@lru_cache(_CACHE_SIZE)
def _get_sort_key(item: ListItem) -> tuple[int, str, str, str]:
    # .NET compares the origins by culture-aware collation, in which letter case only breaks ties.
    return item.value, item.origin.casefold().replace("_", " "), item.origin.swapcase(), item.name


def _sort_for_output(items: InkList) -> Sequence[ListItem]:
    """Return `items` in output order. Ties in origin and value follow .NET's unstable sort."""
    if len({(item.origin, item.value) for item in items}) == len(items):
        return items
    return _sort_like_dotnet(items.inserted, key=lambda item: _get_sort_key(item)[:3])


def _store_in_cache[K, V](cache: dict[K, V], key: K, value: V) -> V:
    """Store `value` under `key` and return it. Clear `cache` first if it has `_CACHE_SIZE` entries."""
    if len(cache) >= _CACHE_SIZE:
        cache.clear()
    cache[key] = value
    return value


_interned_lists: dict[tuple[tuple[ListItem, ...], tuple[str, ...]], InkList] = {}
_range_cache: dict[tuple[int, int, int], InkList] = {}
_serial_numbers = count()
EMPTY_LIST = InkList()


def _charge_list_work(key: tuple[object, ...], *lists: InkList) -> None:
    """Charge for the operation that `key` identifies, whose operands and result are `lists`."""
    if meter := get_meter():
        meter.charge_cached_work(key, STEPS_PER_LIST_ITEM * (sum(map(len, lists)) + 8))


def _memoize_unary(function: Callable[[InkList], InkList]) -> Callable[[InkList], InkList]:
    results: dict[int, InkList] = {}

    def apply_cached(a: InkList) -> InkList:
        try:
            result = results[a.cache_key]
        except KeyError:
            result = _store_in_cache(results, a.cache_key, function(a))
        if get_meter():
            _charge_list_work((function, a.content_hash), a, result)
        return result

    return apply_cached


def _memoize_binary(function: Callable[[InkList, InkList], InkList]) -> Callable[[InkList, InkList], InkList]:
    results: dict[tuple[int, int], InkList] = {}

    def apply_cached(a: InkList, b: InkList) -> InkList:
        try:
            result = results[a.cache_key, b.cache_key]
        except KeyError:
            result = _store_in_cache(results, (a.cache_key, b.cache_key), function(a, b))
        if get_meter():
            _charge_list_work((function, a.content_hash, b.content_hash), a, result)
        return result

    return apply_cached


def _create_extremum_operator(select_item: Callable[..., ListItem]) -> Callable[[InkList], InkList]:
    """Return the LIST_MIN or LIST_MAX operator; `select_item` is `min` or `max`."""
    return _memoize_unary(
        lambda a: InkList([select_item(a.inserted, key=lambda item: item.value)] if a else ())
    )


def _contains_all(a: InkList, b: InkList) -> bool:
    if len(b) >= COMPARED_ITEMS_PER_STEP and (meter := get_meter()):
        meter.charge_work(len(b) // COMPARED_ITEMS_PER_STEP)
    return a.names >= b.names if b else False


def _is_equal(a: InkList, b: InkList) -> bool:
    # A test of identity would make the work depend on the state of the caches.
    if a.content_hash == b.content_hash:
        return a is b or a.names == b.names
    return len(a) == len(b) and (not b or _contains_all(a, b))


def _is_greater(a: InkList, b: InkList) -> bool:
    return a[0].value > b[-1].value if a and b else bool(a)


def _is_greater_or_equal(a: InkList, b: InkList) -> bool:
    return a[0].value >= b[0].value and a[-1].value >= b[-1].value if a and b else bool(a)


def filter_by_range(items: object, low: object, high: object) -> InkList:
    """Return LIST_RANGE(`items`, `low`, `high`). Each bound is an inclusive integer or a list."""
    if not isinstance(items, InkList) or low is None or high is None:
        raise StoryRuntimeError(
            ErrorCode.TYPE_MISMATCH,
            "LIST_RANGE has an argument of the wrong type. Pass a list, a minimum and a maximum",
            function="LIST_RANGE",
        )
    minimum = low if type(low) is int else low[0].value if isinstance(low, InkList) and low else 0
    maximum = high if type(high) is int else high[-1].value if isinstance(high, InkList) and high else INT_MAX
    if (result := _range_cache.get(key := (items.cache_key, minimum, maximum))) is None:
        items_in_range = [item for item in items.inserted if minimum <= item.value <= maximum]
        result = _store_in_cache(
            _range_cache, key, InkList(items_in_range, items.origins) if items else EMPTY_LIST
        )
    if get_meter():
        _charge_list_work((items.content_hash, minimum, maximum), items, result)
    return result


_clear_items = _memoize_unary(lambda a: InkList((), a.origins))
_unname_origins = _memoize_unary(lambda a: InkList((), (*a.origins, UNNAMED_ORIGINS)))


def get_origin_names(items: InkList) -> tuple[str, ...]:
    """Return the origins that `items` passes on to a list that replaces it, or to inkle's saves."""
    return () if UNNAMED_ORIGINS in items.origins else items.origins


def inherit_origins(old: object, new: InkList) -> InkList:
    """Return the value to store when `new` replaces `old`. An empty `new` takes the origins of `old`.

    If `old` has none to pass on, `new` can use its own until it is replaced, as in inkle's runtime.
    """
    if new or type(old) is not InkList:
        return new
    if get_origin_names(old):
        return _clear_items(old)
    return _unname_origins(new) if new.origins else new


BINARY_FUNCTIONS: dict[Operator, Callable[[InkList, InkList], Any]] = {
    Operator.ADD: _memoize_binary(lambda a, b: InkList(a.inserted + b.inserted, a.origins)),
    Operator.SUBTRACT: _memoize_binary(
        lambda a, b: InkList([item for item in a.inserted if item[:2] not in b.names], a.origins)
    ),
    Operator.INTERSECT: _memoize_binary(
        lambda a, b: InkList([item for item in a.inserted if item[:2] in b.names])
    ),
    Operator.CONTAINS: _contains_all,
    Operator.NOT_CONTAINS: lambda a, b: not _contains_all(a, b),
    Operator.EQUAL: _is_equal,
    Operator.NOT_EQUAL: lambda a, b: not _is_equal(a, b),
    Operator.GREATER: _is_greater,
    Operator.LESS: lambda a, b: _is_greater(b, a),
    Operator.GREATER_OR_EQUAL: _is_greater_or_equal,
    Operator.LESS_OR_EQUAL: lambda a, b: _is_greater_or_equal(b, a),
}

UNARY_FUNCTIONS: dict[Operator, Callable[[InkList], Any]] = {
    Operator.NOT: lambda a: 0 if a else 1,
    Operator.LIST_MIN: _create_extremum_operator(min),
    Operator.LIST_MAX: _create_extremum_operator(max),
    Operator.LIST_COUNT: len,
    Operator.LIST_VALUE: lambda a: a[-1].value if a else 0,
}


class ListDefinitions:
    """The LIST definitions of one story, and the operators that depend on them."""

    def __init__(self, definitions: Mapping[str, Mapping[str, int]]) -> None:
        self.items = {
            origin: [ListItem(origin, name, value) for name, value in items.items()]
            for origin, items in definitions.items()
        }
        all_items = [item for items in self.items.values() for item in items]
        self.items_by_name = {
            name: item for item in all_items for name in (item.name, f"{item.origin}.{item.name}")
        }
        self._items_by_value = {(item.origin, item.value): item for item in reversed(all_items)}
        self._shift_cache: dict[tuple[int, int], InkList] = {}
        self.get_all_items = _memoize_unary(
            lambda a: InkList(item for origin in a.origins for item in self.items.get(origin, ()))
        )
        self.invert_list = _memoize_unary(
            lambda a: InkList(item for item in self.get_all_items(a).inserted if item[:2] not in a.names)
        )

    def shift_items(self, items: InkList, amount: int) -> InkList:
        """Return the items whose values are those of `items` plus `amount`, omitting undefined values."""
        try:
            result = self._shift_cache[items.cache_key, amount]
        except KeyError:
            shifted_items = (
                self._items_by_value.get((item.origin, wrap_to_int32(item.value + amount)))
                for item in items.inserted
            )
            result = _store_in_cache(
                self._shift_cache, (items.cache_key, amount), InkList(filter(None, shifted_items))
            )
        if get_meter():
            _charge_list_work((items.content_hash, amount), items, result)
        return result

    def get_list_by_value(self, origin: object, value: object) -> InkList:
        """Return a list of the item of the LIST `origin` that has `value`, or an empty list."""
        if type(value) is not int:
            raise StoryRuntimeError(
                ErrorCode.TYPE_MISMATCH,
                f"the argument of {origin}(...) is not an integer. Pass the value of an item",
                list_name=str(origin),
            )
        if type(origin) is not str or origin not in self.items:
            raise StoryRuntimeError(
                ErrorCode.MALFORMED_STORY,
                f"the LIST {origin} is not defined. Compile the story again",
                list_name=str(origin),
            )
        item = self._items_by_value.get((origin, value))
        return InkList([item]) if item else EMPTY_LIST


_INSERTION_SORT_THRESHOLD = 16


def _sort_like_dotnet[T](items: Iterable[T], key: Callable[[T], Any]) -> list[T]:
    """Return `items` sorted by `key`, with ties ordered as by .NET's median-of-three quicksort.

    A partition of at maximum `_INSERTION_SORT_THRESHOLD` items is sorted stably, unless its length is 3.
    """
    result = list(items)

    def swap_items(a: int, b: int) -> None:
        result[a], result[b] = result[b], result[a]

    partitions = [(0, len(result) - 1)]
    while partitions:
        first, last = partitions.pop()
        length, middle = last - first + 1, (first + last) // 2
        if length != 3 and length <= _INSERTION_SORT_THRESHOLD:
            result[first : last + 1] = sorted(result[first : last + 1], key=key)
            continue
        for a, b in (first, middle), (first, last), (middle, last):
            if key(result[a]) > key(result[b]):
                swap_items(a, b)
        if length == 3:
            continue
        pivot, left, right = key(result[middle]), first, last - 1
        swap_items(middle, right)
        while left < right:
            left = next(index for index in range(left + 1, last) if key(result[index]) >= pivot)
            right = next(index for index in range(right - 1, first - 1, -1) if key(result[index]) <= pivot)
            if left < right:
                swap_items(left, right)
        swap_items(left, last - 1)
        partitions += (first, left - 1), (left + 1, last)
    return result
