"""The endings found in all games of a story. Each game's own are in its turn tree."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple, Self

from inkterm.game.endings import EndingKey, compute_ending_key
from inkterm.game.tree_queries import get_last_lines
from inkterm.reading.cleaning import to_single_line
from inkterm.reading.markup import strip_markup
from inkterm.saves.nodes import Node
from inkterm.session.append_log import AppendLog
from inkterm.story import Dialect, Story

ENDINGS_FILE_NAME = "endings.log"


class FoundEnding(NamedTuple):
    last_lines: tuple[str, ...]
    """Sanitized, and without markup."""
    reached_at: float | None
    """Seconds since the epoch, or None if unknown. Migration keeps it, so it identifies a reworded ending."""

    @classmethod
    def from_node(cls, node: Node, dialect: Dialect) -> Self:
        texts = (strip_markup(line.text, dialect) for line in get_last_lines(node))
        return cls(tuple(filter(None, texts)), node.reached_at)

    def find_node(self, nodes: Iterable[Node], dialect: Dialect) -> Node | None:
        """Return the first of `nodes` that is this ending, by its time or its lines."""
        for node in filter(lambda node: node.is_ending, nodes):
            is_same_time = self.reached_at is not None and self.reached_at == node.reached_at
            if is_same_time or self.last_lines == self.from_node(node, dialect).last_lines:
                return node
        return None


class EndingRegistry:
    def __init__(self, log: AppendLog | None = None) -> None:
        """Without a `log`, the registry starts empty and is not persisted."""
        self._log = log
        self._endings_by_key: dict[EndingKey, FoundEnding] = {}
        self._keys_by_time: dict[float | None, EndingKey] = {}
        for record in log.read_records() if log else ():
            with suppress(ValueError, RecursionError):
                match json.loads(record):
                    case [[*lines], (float() | int() | None) as reached_at, [*key]]:
                        last_lines = tuple(to_single_line(str(line)) for line in lines)
                        self._merge_ending(tuple(map(str, key)), FoundEnding(last_lines, reached_at))

    def list_endings(self) -> list[FoundEnding]:
        """Return the distinct endings in the order found."""
        return sorted(self._endings_by_key.values(), key=lambda ending: ending.reached_at or 0)

    def add_ending(self, node: Node, story: Story) -> None:
        key = compute_ending_key(get_last_lines(node), story)
        ending = FoundEnding.from_node(node, story.dialect)
        if self._merge_ending(key, ending) and self._log:
            self._log.add_record(json.dumps([*ending, key]).encode())

    def _merge_ending(self, key: EndingKey, ending: FoundEnding) -> bool:
        """Add `ending`, replacing its earlier wording. Return False if `key` is already known."""
        if key in self._endings_by_key:
            return False
        if ending.reached_at is not None and ending.reached_at in self._keys_by_time:
            del self._endings_by_key[self._keys_by_time[ending.reached_at]]
        self._endings_by_key[key], self._keys_by_time[ending.reached_at] = ending, key
        return True
