"""Looks up the paths, values and frames of one save in an `Upgrade`. Both game loaders mirror this file."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

from inkterm.migration.export import encoding
from inkterm.migration.export.encoding import join_path, look_up_prefix, split_position
from inkterm.migration.export.facts import make_value_key
from inkterm.migration.export.schema import ANY_SCOPE, MIN_ORDERED_ITEM_COUNT, Item, Run, Upgrade
from inkterm.migration.export.state import Json, get_position, move_frame
from inkterm.runtime.call_stack import TUNNEL
from inkterm.story_format.container import get_knot_path


class Mapper:
    """A method returns None for what the new story does not have."""

    def __init__(self, upgrade: Upgrade) -> None:
        self._upgrade = upgrade
        self.fact_counts = Counter[int]()
        """By region. Mapping a value adds its facts."""

    def count_facts(self, set_index: int) -> int:
        digits = self._upgrade.sets[set_index]
        return sum(count for region, count in self.fact_counts.items() if encoding.is_in_set(digits, region))

    def passes_tests(self, tests: Iterable[int]) -> bool:
        return all(not self.count_facts(~test) if test < 0 else self.count_facts(test) for test in tests)

    def _add_value_fact(self, key: str) -> None:
        self.fact_counts[self._upgrade.value_regions.get(key, 0)] += 1

    def map_container(self, path: str) -> str | None:
        return encoding.map_container(self._upgrade.containers, path)

    def map_position(self, table: Mapping[str, list[Run]], position: str, offset: int = 0) -> str | None:
        if not position:
            return position
        path, index = split_position(position)
        return encoding.map_position(table, self._upgrade.containers, path, index + offset)

    def map_counts(self, counts: Json) -> Json:
        pairs = ((self.map_container(path), count) for path, count in counts.items())
        return {path: count for path, count in pairs if path is not None}

    def map_value(self, token: Any, items: Mapping[str, Item] | None = None) -> Any:
        """`items` replaces the upgrade's table of list items."""
        match token:
            case {"^->": path}:
                self._add_value_fact(f"->{path}")
                upgrade = self._upgrade
                return {
                    "^->": upgrade.redirects.get(path) or self.map_container(path) or upgrade.fallback_target
                }
            case {"list": dict()}:
                return self._map_list(token, self._upgrade.items if items is None else items)
        return token

    def _map_list(self, token: Json, items: Mapping[str, Item]) -> Json:
        entries: list[tuple[Any, ...]] = []
        for name, number in token["list"].items():
            self._add_value_fact(name)
            entries += filter(None, [items.get(name, (name, number))])
        if len(entries) >= MIN_ORDERED_ITEM_COUNT and all(
            len(first) > 2 < len(second) and first[2] < second[2] for first, second in pairwise(entries)
        ):
            entries.sort(key=lambda entry: entry[3])
        # An empty list must name its origins, for LIST_ALL and LIST_INVERT.
        names = [] if entries else [*token.get("origins", ()), *map(encoding.get_parent, token["list"])]
        origins = [*dict.fromkeys(filter(None, (self._upgrade.origins.get(name, name) for name in names)))]
        return {"list": {entry[0]: entry[1] for entry in entries}} | ({"origins": origins} if origins else {})

    def map_globals(self, saved_tokens: Json) -> Json:
        upgrade, variables = self._upgrade, {}
        defaults = {
            name: json.loads(text) for name, text in upgrade.defaults.items() if name not in saved_tokens
        }
        for name, token in (saved_tokens | defaults).items():
            key = make_value_key(name, token)
            for fact in (name, key) if name in saved_tokens else ():
                self._add_value_fact(fact)
            text = upgrade.conversions.get(key)
            if text is None and type(token) is int:
                text = upgrade.conversions.get(name, "").replace("$", str(token))
            if new_name := upgrade.variables.get(name, name):
                variables[new_name] = json.loads(text) if text else self.map_value(token)
        return variables

    def map_frames(self, frames: list[Json], position: str | None) -> list[Json] | None:
        """Return `frames` with the innermost at the new `position`, and without the removed tunnel calls."""
        upgrade, new_frames = self._upgrade, list[Json]()
        for depth, frame in enumerate(frames):
            callee = frames[depth + 1] if depth + 1 < len(frames) else None
            new_position = self.map_position(upgrade.call_sites, get_position(frame)) if callee else position
            if new_position is None:
                if callee and callee["type"] == TUNNEL:
                    continue
                return None
            if not new_frames:
                callers = upgrade.replaced_callers if depth else upgrade.added_callers
                if (index := look_up_prefix(callers, get_position(frame), None)) is not None:
                    new_frames += json.loads(upgrade.call_stacks[index])
            temps = self._map_temps(frames, depth, len(new_frames) - depth)
            if new_position:
                temps = json.loads(look_up_prefix(upgrade.added_temps, new_position, "{}")) | temps
            new_frames.append((move_frame(frame, new_position) if new_position else frame) | {"temp": temps})
        return new_frames

    def _map_temps(self, frames: list[Json], depth: int, depth_change: int) -> Json:
        temps = {}
        for name, token in frames[depth].get("temp", {}).items():
            match token:
                case {"^var": referent, "ci": level} if level > 0:
                    owner = frames[min(level, len(frames)) - 1]
                    new_referent = self._map_temp_name(owner, referent) or referent
                    token = {"^var": new_referent, "ci": max(level + depth_change, 1)}
                    if level <= depth and not self.map_position(
                        self._upgrade.call_sites, get_position(owner)
                    ):
                        token = owner.get("temp", {}).get(referent, 0)  # Its frame is dropped.
                case {"^var": referent}:
                    token = token | {"^var": self._upgrade.variables.get(referent) or referent}
            if new_name := self._map_temp_name(frames[depth], name):
                temps[new_name] = self.map_value(token)
        return temps

    def _map_temp_name(self, frame: Json, name: str) -> str | None:
        temps, scope = self._upgrade.temps, get_knot_path(get_position(frame))
        return temps.get(join_path(scope, name), temps.get(join_path(ANY_SCOPE, name), name))
