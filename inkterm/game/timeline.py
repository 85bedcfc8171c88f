"""A game's active turns and the state after the last one: runs, commits, rolls back and pops turns."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from inkterm.game.variable_history import VariableHistory
from inkterm.history import Marker, ValueHistory
from inkterm.runtime import prng
from inkterm.runtime.block import Block
from inkterm.runtime.call_stack import Frame, Temps
from inkterm.runtime.declarations import compute_initial_values
from inkterm.runtime.interpreter import Interpreter
from inkterm.runtime.program import Program
from inkterm.runtime.state_keys import PREVIOUS_RANDOM_KEY, SEED_KEY, is_global
from inkterm.runtime.turn import (
    Action,
    Externals,
    Jump,
    Restart,
    Start,
    Turn,
    compute_runner_table,
    get_latest_turn,
    get_plain_metadata,
)
from inkterm.saves.long_strings import LongString, StringEncoder, decode_value
from inkterm.saves.nodes import Node
from inkterm.saves.packed_turns import TurnPacker, contains_long_string
from inkterm.story import Story
from inkterm.values.types import Value, is_identical

SEED_RANGE = 1_000_000
"""The exclusive upper bound of a generated seed."""

_STRING_SCAN_INTERVAL = 61
"""Until a long string is found, one turn in this many is scanned. It is prime, unlike most loops' periods."""
_TYPES_WITHOUT_EQUALITY = frozenset({float, LongString})
"""A stored value of these types can be identical to a value that it does not equal, as NaN is."""


class TurnDelta(NamedTuple):
    """A turn outside the timeline, with the final value of each key that it changed."""

    turn: Turn
    values: Mapping[str, Value]


class Timeline:
    """Running a turn mutates `values` and `counts`. The caller then commits the turn or rolls it back."""

    def __init__(self, story: Story, seed: int, externals: Externals) -> None:
        self.story = story
        self.program = story.get_cached(Program)
        self.initial_values: Mapping[str, Value] = {
            **story.get_cached(compute_initial_values),
            SEED_KEY: seed,
            PREVIOUS_RANDOM_KEY: 0,
        }
        self.values: dict[str, Any] = dict(self.initial_values)
        self.visit_counts: dict[str, int] = {}
        self._interpreter = Interpreter(self.program, self.values, self.visit_counts, externals)
        self.state = self._interpreter.state
        """For the `game` package only."""
        self.turns: list[Turn] = []
        self.marker = Marker(-1)
        self.histories: dict[str, VariableHistory] = {}
        """Created on first access, so a variable that was never assigned may have no entry."""
        self.next_node_id = 0
        self._nodes: list[Node] = []
        """The nodes of the first turns. Plain play needs none, so `get_node` creates them."""
        self._packer = TurnPacker()
        self._scan_interval = _STRING_SCAN_INTERVAL
        """It is 1 while a long string keeps changing."""
        self._visit_histories: dict[str, ValueHistory[int]] = {}
        """By path, for the first `_indexed_turn_count` turns. `get_visit_count_at` extends them."""
        self._indexed_turn_count = 0

    @property
    def externals(self) -> Externals:
        return self.state.externals

    @externals.setter
    def externals(self, externals: Externals) -> None:
        self.state.externals = externals

    @property
    def dirty_keys(self) -> Collection[str]:
        """The keys of `values` that the uncommitted turn assigned."""
        return self.state.dirty_keys.keys()

    @property
    def current_temps(self) -> Temps:
        """The temps of the frame in which the latest run stopped."""
        temps: Temps = self.state.temps
        return temps

    @property
    def current_turn_index(self) -> int:
        """The `turn_index` of the latest run."""
        return self.state.turn_index

    def run_block(
        self, block: Block, frame: Frame | None, temps: Temps, turn_index: int, program: Program | None = None
    ) -> Turn:
        """Run from `block` as part of the uncommitted turn. `program` must have this story's paths."""
        self.state.turn_index = turn_index
        self._interpreter.set_program(program or self.program)
        try:
            return self._interpreter.run_turn(block, frame, temps)
        finally:
            self._interpreter.set_program(self.program)

    def set_global(self, name: str, value: Value) -> None:
        """Assign as an ink statement does, as part of the uncommitted turn."""
        self.state.set_global(name, value)

    def call_function_after_last_turn(self, name: str, arguments: Sequence[Value]) -> tuple[Turn, Value]:
        """Run `call_function` with the turn index and the choice count of the last committed turn."""
        self.state.turn_index = self.turns[-1].turn_index
        return self.call_function(name, arguments, self.turns[-1].generated_choice_count)

    def call_function(
        self, name: str, arguments: Sequence[Value], choice_count: int = 0
    ) -> tuple[Turn, Value]:
        """Run an ink function as part of the uncommitted turn. Return its output and its result."""
        return self._interpreter.call_function(name, arguments, choice_count)

    @contextmanager
    def speculate(self, turn: Turn) -> Iterator[None]:
        """Roll back the uncommitted `turn` for the duration of the block, then reapply it."""
        externals, values = self.externals, self.rollback_turn(turn).values
        yield
        self.assign_values(values)
        self.add_visit_counts(turn.visits)
        self.externals, self.state.turn_index = externals, turn.turn_index

    def get_history(self, name: str) -> VariableHistory:
        return self.histories.get(name) or self._create_history(name)

    def _create_history(self, name: str) -> VariableHistory:
        self.histories[name] = history = VariableHistory(self.initial_values.get(name), self.marker)
        return history

    def get_value_at(self, name: str, number: int) -> Value:
        """Return the value of `name` after turn `number`, or its initial value if `number` is negative."""
        history = self.histories.get(name)
        return history.value_at(number) if history and number >= 0 else self.initial_values.get(name)

    def get_visit_count_at(self, path: str, number: int) -> int:
        """Return the visit count of `path` after turn `number`."""
        histories = self._visit_histories
        for turn in self.turns[self._indexed_turn_count : number + 1]:
            for visited_path, count in turn.visits.items():
                if (history := histories.get(visited_path)) is None:
                    history = histories[visited_path] = ValueHistory(0, -1)
                history.store_value(history.value_at(turn.number) + count, turn.number)
            self._indexed_turn_count += 1
        return histories[path].value_at(number) if path in histories else 0

    def play_choice(self, source: Turn, index: int) -> Turn:
        """Run the turn that selects choice `index` of `source`, which is a runner's latest turn."""
        last = self.turns[-1]
        choice = source.choices[index]
        frame, temps, _ = source.choice_contexts[index]
        self.state.turn_index = last.turn_index + 1
        block = (
            self.program.resolved_choice_blocks.get(choice.route) or self.program.choice_blocks[choice.route]
        )
        turn = self._interpreter.run_turn(block, frame, temps)
        turn.number, turn.runner = last.number + 1, source.runner
        turn.action, turn.choice = index, choice
        turn.runners = last.runners if source is last else compute_runner_table(last, source.runner, index)
        return turn

    def play_start(self, runner: str, action: Start | Restart) -> Turn:
        negated_counts = {path: -count for path, count in self.visit_counts.items()}
        if isinstance(action, Restart):
            seed = prng.get_first_sample(self.values[SEED_KEY] + len(self.turns)) % SEED_RANGE
            self.assign_values(
                {name: self.initial_values.get(name) for name in self.values} | {SEED_KEY: seed}
            )
            self.visit_counts.clear()
        for name, value in action.assignments:
            self.set_global(name, value)
        self.state.turn_index = -1
        turn = self._interpreter.run_turn(self.program.start_block, None, {})
        if negated_counts:
            turn.visits = merge_visit_counts(negated_counts, turn.visits)
        return self.set_turn_metadata(turn, runner, action)

    def play_jump(self, runner: str, jump: Jump) -> Turn:
        block = self.program.get_jump_block(jump.path)
        self.state.turn_index = self.turns[-1].turn_index + 1
        self.state.evaluation_stack += jump.arguments
        return self.set_turn_metadata(self._interpreter.run_turn(block, None, {}), runner, jump)

    def play_switch(self, runner: str, action: Action) -> Turn:
        last = self.turns[-1]
        source = get_latest_turn(self.turns, last, runner)
        metadata = get_plain_metadata(source.metadata.fallback_count)
        turn = source.__replace__(lines=(), visits={}, metadata=metadata, turn_index=last.turn_index)
        return self.set_turn_metadata(turn, runner, action)

    def set_turn_metadata(self, turn: Turn, runner: str, action: Action) -> Turn:
        """Number `turn` as the next turn, with `runner` and an `action` that is not a choice. Return it."""
        turn.number, turn.runner, turn.action, turn.choice = len(self.turns), runner, action, None
        turn.runners = compute_runner_table(self.turns[-1] if self.turns else None, runner, action)
        return turn

    def assign_values(self, values: Mapping[str, Value]) -> None:
        """Assign `values` as part of the uncommitted turn."""
        self.values.update(values)
        self.state.dirty_keys.update(dict.fromkeys(values))

    def add_visit_counts(self, visits: Mapping[str, int], sign: int = 1) -> None:
        _accumulate_counts(self.visit_counts, visits, sign)

    def replace_visits(self, turn: Turn, visits: dict[str, int]) -> None:
        """Give the uncommitted `turn` other `visits`, and update the visit counts."""
        self.add_visit_counts(turn.visits, -1)
        self.add_visit_counts(visits)
        turn.visits = visits

    def commit_turn(self, turn: Turn) -> None:
        """Append `turn`, and store the value of each dirty key in its history."""
        number = turn.number
        if not number % self._scan_interval and number:
            self._pack_long_strings()
        if dirty_keys := self.state.dirty_keys:
            histories, values, changed_keys = self.histories, self.values, []
            for name in dirty_keys:
                value, history = values[name], histories.get(name) or self._create_history(name)
                # This is `store_value`, inlined because it is a large share of a short turn.
                stored_values = history.stored_values
                if not number:
                    stored_values[0] = value
                elif (old := stored_values[-1]) is value or (
                    (old == value or type(old) in _TYPES_WITHOUT_EQUALITY)
                    and is_identical(decode_value(old), value)
                ):
                    continue
                else:
                    history.turn_numbers.append(number)
                    stored_values.append(value)
                changed_keys.append(name)
            turn.changed_keys = tuple(changed_keys)
            dirty_keys.clear()
        else:
            turn.changed_keys = ()
        self.turns.append(turn)
        self.marker.last_turn = number

    def _pack_long_strings(self) -> None:
        """Create the missing nodes, which packs their turns, if the last turn has a long string."""
        turn, histories = self.turns[-1], self.histories
        stored_values = [histories[name].stored_values[-1] for name in turn.changed_keys]
        if contains_long_string(stored_values) or self._packer.needs_packing(turn):
            self._scan_interval = 1
            self.get_head()

    def get_head(self) -> Node:
        """Return the node of the last turn."""
        return self.get_node(len(self.turns) - 1)

    def get_node(self, number: int) -> Node:
        nodes = self._nodes
        while len(nodes) <= number:
            nodes.append(self._create_node(self.turns[len(nodes)], nodes[-1] if nodes else None))
        return nodes[number]

    def _create_node(self, turn: Turn, parent: Node | None) -> Node:
        histories, number = self.histories, turn.number
        if parent:
            keys = turn.changed_keys
            values = [histories[key].get_stored_value(number) for key in keys]
        else:
            keys = tuple(
                [key for key in self.values if is_global(key) or self.get_value_at(key, 0) is not None]
            )
            values = [self.get_value_at(key, 0) for key in keys]
        node = Node(self.next_node_id, parent, turn, keys, tuple(values))
        self.next_node_id += 1
        is_scanned = node.string_bases or node.id % self._scan_interval == 0
        if contains_long_string(values) or (is_scanned and self._packer.needs_packing(turn)):
            encoder = StringEncoder(node.string_bases)
            for index, key in enumerate(keys):
                if contains_long_string((values[index],)):
                    values[index] = self.get_history(key).pack_value(number, encoder)
            self._packer.pack_turn(turn, encoder)
            node.stored_values, node.string_bases = tuple(values), encoder.bases
            has_deltas = any(string.base for string in encoder.bases)
            self._scan_interval = 1 if has_deltas else _STRING_SCAN_INTERVAL
        return node

    def checkout(self, node: Node | None) -> None:
        """Make `node` the last turn, or remove all turns if it is None. This costs the distance moved."""
        nodes, new_nodes = self._nodes, []
        while node and (node.number >= len(nodes) or nodes[node.number] is not node):
            new_nodes.append(node)
            node = node.parent
        changed_keys = self._remove_turns(node.number + 1 if node else 0)
        histories = self.histories
        for node in reversed(new_nodes):
            number = node.number
            for key, value in zip(node.keys, node.stored_values, strict=True):
                history = histories.get(key) or self._create_history(key)
                if number:
                    history.turn_numbers.append(number)
                    history.stored_values.append(value)
                else:
                    history.stored_values[0] = value
            changed_keys += node.keys
            _accumulate_counts(self.visit_counts, node.turn.visits, 1)
            self.turns.append(node.turn)
            nodes.append(node)
        self.marker.last_turn = len(self.turns) - 1
        self._reload_values(dict.fromkeys(changed_keys))

    def _remove_turns(self, turn_count: int) -> list[str]:
        """Keep only the first `turn_count` turns. Return the keys that need `_reload_values`."""
        histories, changed_keys = self.histories, list[str]()
        for turn in self.turns[turn_count:]:
            changed_keys += turn.changed_keys
            _accumulate_counts(self.visit_counts, turn.visits, -1)
            if turn.number < self._indexed_turn_count:
                for path in turn.visits:
                    self._visit_histories[path].truncate_after(turn_count - 1)
        for key in set(changed_keys):
            histories[key].truncate_after(max(turn_count - 1, 0))
        if not turn_count:
            changed_keys += histories
            for key, history in histories.items():
                history.stored_values[0] = self.initial_values.get(key)
        del self.turns[turn_count:], self._nodes[turn_count:]
        self.marker.last_turn = turn_count - 1
        self._indexed_turn_count = min(self._indexed_turn_count, turn_count)
        return changed_keys

    def rollback_turn(self, turn: Turn) -> TurnDelta:
        """Revert the values and visit counts of the uncommitted `turn`, and return its delta."""
        delta = TurnDelta(turn, {name: self.values[name] for name in self.state.dirty_keys})
        self.state.dirty_keys.clear()
        self._reload_values(delta.values)
        self.add_visit_counts(turn.visits, -1)
        return delta

    def rebuild_state(self) -> None:
        """Rebuild the state from the committed turns, for example after an interrupt during a turn."""
        self.marker.last_turn = last = len(self.turns) - 1
        self.state.reset_transient_fields()
        self.state.dirty_keys.clear()
        for history in self.histories.values():
            history.truncate_after(max(last, 0))
        self._reload_values(list(self.values))
        self.visit_counts.clear()
        for turn in self.turns:
            self.add_visit_counts(turn.visits)

    def pop_turn(self) -> TurnDelta:
        """Remove the last turn, revert its values and visit counts, and return its delta."""
        turn = self.turns[-1]
        delta = TurnDelta(turn, {name: self.values[name] for name in turn.changed_keys})
        self._reload_values(self._remove_turns(turn.number))
        return delta

    def push_turn(self, delta: TurnDelta) -> None:
        """Apply `delta` and commit its turn."""
        self.assign_values(delta.values)
        self.add_visit_counts(delta.turn.visits)
        self.commit_turn(delta.turn)

    def amend_last_turn(self, values: Mapping[str, Value], visits: Mapping[str, int], **changes: Any) -> None:
        """Replace the last turn with a copy that has `changes`, and merge `values` and `visits` into it."""
        turn, previous_values = self.pop_turn()
        self.push_turn(
            TurnDelta(
                turn.__replace__(visits=merge_visit_counts(turn.visits, visits), **changes),
                {**previous_values, **values},
            )
        )

    def _reload_values(self, names: Iterable[str]) -> None:
        values, histories = self.values, self.histories
        for name in names:
            history = histories.get(name)
            values[name] = (
                decode_value(history.stored_values[-1]) if history else self.initial_values.get(name)
            )


def merge_visit_counts(first: Mapping[str, int], second: Mapping[str, int]) -> dict[str, int]:
    total = dict(first)
    _accumulate_counts(total, second, 1)
    return total


def _accumulate_counts(counts: dict[str, int], visits: Mapping[str, int], sign: int) -> None:
    for path, count in visits.items():
        if total := counts.get(path, 0) + sign * count:
            counts[path] = total
        else:
            counts.pop(path, None)
