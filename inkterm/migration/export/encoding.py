"""The compact encodings of the exported plan, each with the lookup that the loaders mirror."""

import base64
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Mapping
from itertools import zip_longest
from typing import Any

from inkterm.migration.export.schema import PrefixTable, Run
from inkterm.story_format.container import get_knot_path
from inkterm.story_format.fingerprint import HASH_MODULUS, hash_text

type Position = tuple[str, int]
"""The path of a container, and an instruction index in it."""

_MIN_BITS_PER_KEY, _MAX_BITS_PER_KEY, _FILTER_PROBE_COUNT, _MIN_FILTER_BYTES = 8, 12, 6, 48
_FILTER_MULTIPLIER = 48271
_MIN_PHRASE_LENGTH = 12


def join_path(parent: str, component: str | int) -> str:
    return f"{parent}.{component}" if parent else str(component)


def split_position(position: str) -> Position:
    container_path, _, index = position.rpartition(".")
    return container_path, int(index)


def get_parent(path: str) -> str:
    return path.rpartition(".")[0]


def make_choice_key(body_path: str) -> str:
    """Return `hall.0.c.2` for `hall.0.c-2`, so that the choices of a group have a prefix of their own."""
    return ".".join(body_path.rsplit("-", 1))


def iter_prefixes(path: str) -> Iterator[str]:
    """Yield `path` and its ancestors, ending with the empty path of the root."""
    while path:
        yield path
        path = get_parent(path)
    yield ""


def nest_table(table: Mapping[str, Any]) -> dict[str, Any]:
    """Return `table` with the keys that share a dotted prefix nested under it. Its own key there is empty.

    None becomes false, because ink's JSON parser for C# rejects a null member.
    """
    groups: dict[str, dict[str, Any]] = {}
    for key, entry in sorted(table.items()):
        head, _, rest = (key, "", "") if "" in key.split(".") else key.partition(".")
        groups.setdefault(head, {})[rest] = False if entry is None else entry
    tree: dict[str, Any] = {}
    for head, group in groups.items():
        subtree = group if len(group) == 1 else nest_table(group)
        # Braces cost more than they save for one key, or for a few keys under a short prefix.
        if (len(subtree) - 1) * (len(head) + 1) > 5:
            tree[head] = subtree
        else:
            tree |= {join_path(head, key) if key else head: entry for key, entry in subtree.items()}
    return tree


def encode_prefix_table[T: Hashable](values: Mapping[str, T], default: T) -> PrefixTable[T]:
    """Return a small table with which `look_up_prefix` gives `values`. Other paths are unspecified."""
    # The votes of each path's children: one for each value with which a child needs the fewest entries.
    votes: dict[str, Counter[T]] = {}
    for path in values:
        while path not in votes:
            votes[path], path = Counter(), get_parent(path)
    paths, candidates = sorted(votes), dict[str, list[T]]()
    for path in reversed(paths):
        max_count = max(votes[path].values(), default=0)
        candidates[path] = (
            [values[path]]
            if path in values
            else [v for v, count in votes[path].items() if count == max_count]
        )
        votes[get_parent(path)].update(candidates[path])
    table: PrefixTable[T] = {}
    for path in paths:
        if look_up_prefix(table, path, default) not in candidates[path]:
            table[path] = candidates[path][0]
    return table


def look_up_prefix[T](table: PrefixTable[T], path: str, default: T) -> T:
    while path and path not in table:
        path = get_parent(path)
    return table.get(path, default)


def encode_containers(new_paths: Mapping[str, str | None]) -> dict[str, str | None]:
    """Return the entries of `new_paths` that `map_container` cannot infer from their parents."""
    table: dict[str, str | None] = {}
    for old_path, new_path in sorted(new_paths.items()):
        if map_container(table, old_path) != new_path:
            new_parent = map_container(table, get_parent(old_path))
            is_relative = new_path and new_parent and new_path.startswith(f"{new_parent}.")
            table[old_path] = new_path[len(new_parent or "") :] if new_path and is_relative else new_path
    return table


def map_container(table: Mapping[str, str | None], path: str) -> str | None:
    if not (path and table):
        return path
    parent, _, name = path.rpartition(".")
    entry = table.get(path, f".{name}")
    if entry is None or not entry.startswith("."):
        return entry
    new_parent = map_container(table, parent)
    return None if new_parent is None else join_path(new_parent, entry[1:])


def encode_runs(
    new_positions: Mapping[Position, Position | None], containers: Mapping[str, str | None]
) -> dict[str, list[Run]]:
    """Return the runs with which `map_position` gives `new_positions`."""
    table: dict[str, list[Run]] = {}
    entries = sorted(new_positions.items())
    for ((path, index), position), following in zip_longest(entries, entries[1:]):
        if map_position(table, containers, path, index) == (position and join_path(*position)):
            continue
        run: Run = [index]
        if position:
            new_path, new_index = position
            knot_path = map_container(containers, get_knot_path(path))
            is_relative = knot_path and new_path.startswith(f"{knot_path}.")
            short_path = new_path.removeprefix(knot_path or "") if is_relative else new_path
            if following and (following[0][0], following[1]) == (path, position):
                run.append(join_path(short_path, new_index))
            else:
                run += [new_index - index] + [short_path] * (new_path != map_container(containers, path))
        table.setdefault(path, []).insert(0, run)
    return table


def map_position(
    table: Mapping[str, list[Run]], containers: Mapping[str, str | None], path: str, index: int
) -> str | None:
    run: Run = next((run for run in table.get(path, ()) if run[0] <= index), [0, 0])
    position: str | None = run[1] if len(run) > 1 and isinstance(run[1], str) else None
    if len(run) > 1 and position is None:
        new_path = run[2] if len(run) > 2 else map_container(containers, path)
        position = None if new_path is None else join_path(new_path, index + run[1])
    if position and position.startswith("."):
        return f"{map_container(containers, get_knot_path(path))}{position}"
    return position


def encode_set(regions: Collection[int]) -> str:
    return f"{sum(1 << region for region in regions):x}"[::-1].rstrip("0")


def is_in_set(digits: str, region: int) -> bool:
    return bool(int(digits[region >> 2 : (region >> 2) + 1] or "0", 16) >> (region & 3) & 1)


def encode_messages(messages: list[str]) -> tuple[list[list[str | int]], list[str]]:
    """Return the parts of each of `messages`, and the repeated starts and ends to which numbers refer."""

    def list_splits(text: str) -> list[int]:
        return [0, *(index for index, character in enumerate(text) if character == " "), len(text)]

    def select_phrase(candidates: list[str], counts: Counter[str]) -> str:
        repeated = (text for text in candidates if counts[text] > 1 and len(text) >= _MIN_PHRASE_LENGTH)
        return max(repeated, key=lambda text: len(text) * (counts[text] - 1), default="")

    suffixes = [[text[index:] for index in list_splits(text)] for text in messages]
    counts = Counter(suffix for candidates in suffixes for suffix in candidates)
    ends = [select_phrase(candidates, counts) for candidates in suffixes]
    heads = [text.removesuffix(end) for text, end in zip(messages, ends, strict=True)]
    prefixes = [[text[:index] for index in list_splits(text)] for text in heads]
    counts = Counter(prefix for candidates in prefixes for prefix in candidates)
    starts = [select_phrase(candidates, counts) for candidates in prefixes]
    indices = {text: index for index, text in enumerate(filter(None, dict.fromkeys([*starts, *ends])))}
    parts = (
        (indices.get(start, ""), head.removeprefix(start), indices.get(end, ""))
        for start, head, end in zip(starts, heads, ends, strict=True)
    )
    return [[part for part in message if part != ""] for message in parts], [*indices]


def encode_filter(keys: Collection[str], preferred_max_length: int) -> str:
    """Return a Bloom filter of `keys`, in Base64.

    About one other key in 300 also passes it, and up to one in 40 if `preferred_max_length` is short.
    """
    bit_count = min(
        max(preferred_max_length * 6, len(keys) * _MIN_BITS_PER_KEY), len(keys) * _MAX_BITS_PER_KEY
    )
    bits = bytearray(max(bit_count // 8, _MIN_FILTER_BYTES))
    for key in keys:
        for bit in _iter_filter_bits(key, len(bits)):
            bits[bit >> 3] |= 1 << (bit & 7)
    return base64.b64encode(bits).decode()


def is_in_filter(bits: bytes, key: str) -> bool:
    return all(bits[bit >> 3] >> (bit & 7) & 1 for bit in _iter_filter_bits(key, len(bits)))


def _iter_filter_bits(key: str, byte_count: int) -> Iterator[int]:
    value = hash_text(key)
    for _ in range(_FILTER_PROBE_COUNT):
        value = (value * _FILTER_MULTIPLIER + 1) % HASH_MODULUS
        yield value % (byte_count * 8)
