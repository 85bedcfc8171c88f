"""The `GameRecord` that every codec reads and writes, and the migration strategies that can accept one."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any, Final, NamedTuple, Protocol

from inkterm.errors import InkError
from inkterm.runtime.state_keys import is_global
from inkterm.runtime.turn import Resume, Start, Turn, compute_runner_table, get_latest_turns
from inkterm.saves.long_strings import decode_value
from inkterm.saves.nodes import Node, iter_ancestry, list_missing_path
from inkterm.saves.tree_record import TreeRecord
from inkterm.story import Story
from inkterm.values.types import Value

_MAX_SUMMARY_LINE_LENGTH = 500


class SaveSummary(NamedTuple):
    """What a list of saves displays. `turn`, `knot_path` and `last_line` are of the marked turn."""

    story_identity: str
    turn: int
    knot_path: str
    last_line: str
    saved_at: float
    """Seconds since the epoch."""


class StoredStory(Protocol):
    """A story embedded in a save, which is decoded only on demand."""

    @property
    def identity(self) -> str: ...

    @property
    def compressed_json(self) -> bytes: ...

    def decode_story(self) -> Story: ...


class _DecodedValues(Sequence[Value]):
    """Decodes each long string on access, since all versions of one may not fit in memory."""

    def __init__(self, stored_values: list[Any]) -> None:
        self._stored_values = stored_values

    def __getitem__(self, index: Any) -> Any:
        stored = self._stored_values[index]
        return _DecodedValues(stored) if isinstance(index, slice) else decode_value(stored)

    def __iter__(self) -> Iterator[Value]:
        return map(decode_value, self._stored_values)

    def __len__(self) -> int:
        return len(self._stored_values)


class RecordedHistory(NamedTuple):
    """`values[i]` was recorded at `turns[i]`, and `last_turn` ends the range."""

    turns: list[int]
    values: Sequence[Value]
    last_turn: int


@dataclass(eq=False, repr=False)
class GameRecord:
    """A whole game as plain data, independent of any file format."""

    stored_story: Story | StoredStory
    """May be replaced with an already loaded `Story` of the same identity, to share its caches."""
    seed: Final[int]
    tree: Final[TreeRecord]
    pinned_turn_number: Final[int | None]
    """The marked turn's number, or None if the marker tracks the last turn."""
    saved_at: Final[float]
    """Seconds since the epoch."""

    @property
    def story_identity(self) -> str:
        return self.stored_story.identity

    @cached_property
    def story(self) -> Story:
        """The story version in which the game was saved, decoded and validated on first access."""
        if isinstance(self.stored_story, Story):
            return self.stored_story
        story = self.stored_story.decode_story()
        self.validate_against(story)
        return story

    @property
    def keep_branches(self) -> bool:
        return self.tree.keep_branches

    @property
    def last_turn(self) -> int:
        return self.tree.head.number

    @property
    def marked_turn(self) -> int:
        return self.last_turn if self.pinned_turn_number is None else self.pinned_turn_number

    @cached_property
    def _active_nodes(self) -> list[Node]:
        return list_missing_path(self.tree.head, ())

    @cached_property
    def turns(self) -> tuple[Turn, ...]:
        """The turns of the active branch."""
        return tuple([node.turn for node in self._active_nodes])

    @cached_property
    def histories(self) -> Mapping[str, RecordedHistory]:
        """The active branch's history of each global, of the PRNG state and of each last-visit turn index."""
        records: dict[str, tuple[list[int], list[Any]]] = {}
        for node in self._active_nodes:
            for key, value in zip(node.keys, node.stored_values, strict=True):
                if key not in records:
                    records[key] = ([0], [None]) if node.number else ([], [])
                turn_numbers, values = records[key]
                turn_numbers.append(node.number)
                values.append(value)
        has_long_strings = bool(self.tree.head.string_bases)
        return {
            key: RecordedHistory(
                numbers, _DecodedValues(values) if has_long_strings else values, self.last_turn
            )
            for key, (numbers, values) in records.items()
        }

    @property
    def runners(self) -> dict[str, Turn]:
        """Each runner's latest turn, in insertion order."""
        return get_latest_turns(self.turns, self.turns[-1])

    @property
    def num_runners(self) -> int:
        return len(self.tree.head.turn.runners)

    @property
    def state(self) -> dict[str, Value]:
        """The value of each entry of `histories` at the last turn."""
        return {key: history.values[-1] for key, history in self.histories.items()}

    @property
    def visit_counts(self) -> dict[str, int]:
        """The positive visit counts at the last turn, by container path."""
        counts = Counter[str]()
        for turn in self.turns:
            counts.update(turn.visits)
        return +counts

    @property
    def variables(self) -> dict[str, Value]:
        """The value of each global at the last turn."""
        return {name: value for name, value in self.state.items() if is_global(name)}

    @property
    def summary(self) -> SaveSummary:
        marked = next(node for node in iter_ancestry(self.tree.head) if node.number == self.marked_turn)
        texts = (line.text for node in iter_ancestry(marked) for line in reversed(node.turn.lines))
        last_line = next(filter(None, texts), "")[:_MAX_SUMMARY_LINE_LENGTH]
        return SaveSummary(self.story_identity, marked.number, marked.turn.place, last_line, self.saved_at)

    def validate_against(self, story: Story) -> None:
        """Raise `DamagedSaveError` unless `story` has every variable, choice and call in this record."""
        if self.stored_story is story:
            return
        # Deferred: the translator is slow to import, and inspecting a save does not need it.
        from inkterm.saves.validation import validate_references

        validate_references(self.tree, story)


class Strategy(StrEnum):
    """A migration strategy. The values appear in command-line flags and JSON output."""

    CARRY = "carry"
    REPLAY = "replay"
    KNOT = "knot"
    OFFICIAL = "official"

    def accepts_record(self, record: GameRecord) -> bool:
        """Return whether `record` meets this strategy's precondition.

        REPLAY needs every turn since `Start`. KNOT needs every current choice outside tunnels and threads.
        """
        match self:
            case Strategy.REPLAY:
                return isinstance(record.turns[0].action, Start)
            case Strategy.KNOT:
                contexts = (context for turn in record.runners.values() for context in turn.choice_contexts)
                return not any(frame or is_thread for frame, _, is_thread in contexts)
            case Strategy.CARRY | Strategy.OFFICIAL:
                return True


def parse_strategy(name: str) -> Strategy:
    try:
        return Strategy(name)
    except ValueError:
        raise InkError(f"There is no strategy called {name!r}. Use one of: {', '.join(Strategy)}.") from None


def create_resumed_record(
    story: Story,
    seed: int,
    turns_by_runner: Mapping[str, Turn],
    values: Mapping[str, Value],
    visit_counts: Mapping[str, int],
    turn_index: int,
) -> GameRecord:
    """Return the record of a game that has a state but no earlier turns.

    `turns_by_runner` has a pending turn per runner, the current runner last. Each is completed in place.
    """
    values = {key: value for key, value in values.items() if value is not None or is_global(key)}
    head = None
    for number, (runner, turn) in enumerate(turns_by_runner.items()):
        turn.number, turn.runner, turn.action, turn.choice = number, runner, Resume(), None
        turn.visits, turn.changed_keys = ({}, ()) if head else (dict(visit_counts), tuple(values))
        turn.turn_index = turn_index
        turn.runners = compute_runner_table(head.turn if head else None, runner, turn.action)
        head = Node(number, head, turn, turn.changed_keys, () if head else tuple(values.values()))
    assert head
    return GameRecord(story, seed, TreeRecord.from_head(head), None, time.time())
