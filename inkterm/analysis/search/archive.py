"""Stored states by the event that led to them, so that a search can continue where games seldom go."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from math import isfinite
from random import Random

from inkterm.analysis.control_flow.graph import FlowGraph
from inkterm.analysis.search.feedback import hash_value
from inkterm.analysis.search.player import Player, PlayerState
from inkterm.runtime.state_keys import PREVIOUS_RANDOM_KEY, SEED_KEY
from inkterm.story_format.instructions import Command
from inkterm.values.lists import InkList
from inkterm.values.types import Value

type Subject = int | str
"""A segment id, or the name of a global."""

_MAX_EXACT_NUMBER = 8
_HASH_BUCKET_COUNT = 7
_MAX_STORED_VALUES = 2_000_000
_MAX_REWARDED_KEYS = 20_000
_REPLACEMENT_RATE = 4
"""The nth occurrence of an event replaces its recent state with this probability divided by n."""
_WORK_PER_EFFORT = 4000
_DEPTH_OFFSET = 150
"""An event that takes this many steps is a quarter as attractive: late turns cost more, and derail more."""
_FOCUS_PROBABILITY = 0.2
_WEIGHT_EXPONENT, _RARITY_EXPONENT = 1.5, 0.3


@dataclass(slots=True)
class Event:
    """A segment ran, or a global took a value in one bucket."""

    subject: Subject
    shortest_state: PlayerState
    recent_state: PlayerState
    count: int = 1
    effort: float = 0

    def add_work(self, work: float) -> None:
        """Account for `work` that was spent on continuing from this event."""
        self.effort += work / _WORK_PER_EFFORT


class StateArchive:
    def __init__(self, player: Player, rng: Random, weights: Mapping[Subject, float]) -> None:
        """Only the subjects in `weights` have events. The caller can change it between turns."""
        self._player, self._rng, self._weights = player, rng, weights
        self._events: dict[Hashable, Event] = {}
        self.reward = 0.0
        """Grows when a segment that matters runs at a depth or a state of the PRNG that is new for it."""
        self._rewarded_keys: set[Hashable] = set()
        self.shuffle_ids = {
            segment.id
            for segment in player.story.get_cached(FlowGraph).segments
            for part in (segment.condition.iter_subexpressions() if segment.condition else ())
            if part.instruction is Command.SHUFFLE_INDEX
        }
        """The segments that select an element of a shuffle, whose order depends on the seed alone."""

    def record_turn(self) -> None:
        player, weights, state = self._player, self._weights, None
        values, segment_ids = player.simulation.values, sorted(weights.keys() & player.hits)
        if len(self._rewarded_keys) > _MAX_REWARDED_KEYS:
            self._rewarded_keys.clear()
        for id in segment_ids:
            reward_key: Hashable = id, values[SEED_KEY]
            if id not in self.shuffle_ids:
                reward_key = reward_key, player.node.depth, values[PREVIOUS_RANDOM_KEY]
            if reward_key not in self._rewarded_keys:
                self._rewarded_keys.add(reward_key)
                self.reward += weights[id] ** 2
        if not player.menu.keys:
            return
        keys: list[tuple[Subject, Hashable]] = [(id, None) for id in segment_ids]
        for name in player.simulation.turn.changed_keys:
            if name in weights:
                keys.append((name, _get_bucket(values[name])))
        for key in keys:
            if event := self._events.get(key):
                event.count += 1
                if player.node.depth < event.shortest_state.node.depth:
                    event.shortest_state = state = state or player.save_state()
                elif self._rng.random() * event.count < _REPLACEMENT_RATE:
                    event.recent_state = state = state or player.save_state()
            elif len(self._events) * player.count_values() < _MAX_STORED_VALUES:
                state = state or player.save_state()
                self._events[key] = Event(key[0], state, state)

    def select_rare_event(self) -> Event | None:
        """Return an event to continue from. It favours the rare ones that have had little effort."""
        events, weights = self._list_events(), self._weights
        # Together, the many events that matter little would outweigh the few that do.
        if self._rng.random() < _FOCUS_PROBABILITY:
            min_weight = min(weights.values(), default=0)
            events = [event for event in events if weights[event.subject] > min_weight] or events
        rarities = [
            weights[event.subject]
            / (event.count + event.effort)
            / (event.shortest_state.node.depth + _DEPTH_OFFSET) ** 2
            for event in events
        ]
        return self._rng.choices(events, rarities)[0] if events else None

    def select_important_events(self, count: int) -> list[Event]:
        """Return `count` events to cause again, or none if there is none. It favours those that matter."""
        events = self._list_events()
        weights = [
            self._weights[event.subject] ** _WEIGHT_EXPONENT / event.count**_RARITY_EXPONENT
            for event in events
        ]
        return self._rng.choices(events, weights, k=count) if events else []

    def _list_events(self) -> list[Event]:
        return [event for event in self._events.values() if event.subject in self._weights]


def _get_bucket(value: Value) -> Hashable:
    if type(value) is InkList:
        return (value[0].value % _HASH_BUCKET_COUNT,) if len(value) == 1 else len(value)
    if isinstance(value, int | float):
        magnitude = int(abs(value)) if isfinite(value) else 0
        return value > 0, magnitude if magnitude <= _MAX_EXACT_NUMBER else -magnitude.bit_length()
    return hash_value(value) % _HASH_BUCKET_COUNT
