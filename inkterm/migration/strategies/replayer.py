"""The `TurnReplayer`: replays saved turns in the new story, taking the choices that the plan maps."""

from collections.abc import Iterator, Mapping

from inkterm.analysis.elements import StoryElement
from inkterm.game import Game
from inkterm.game.timeline import Timeline, merge_visit_counts
from inkterm.game.tree_mapping import map_tree
from inkterm.migration.request import MigrationRequest
from inkterm.migration.strategies.call_stack_repair import CallStackRepair
from inkterm.migration.strategies.call_stacks import CallStackMapper
from inkterm.migration.strategies.values import ValueMapper
from inkterm.runtime.call_stack import CONTEXT_IS_THREAD, CONTEXT_TEMPS, ChoiceContext
from inkterm.runtime.recorded_externals import create_replay_externals
from inkterm.runtime.turn import (
    Assignment,
    Call,
    Jump,
    Restart,
    Start,
    Switch,
    Turn,
    get_latest_turn,
)
from inkterm.saves.nodes import Node
from inkterm.saves.snapshot import Snapshot
from inkterm.saves.tree_record import TreeRecord
from inkterm.story_format.container import get_parameter_names
from inkterm.values.types import DivertTarget, Value, is_identical


class TurnReplayer:
    """Builds `timeline`, in which each turn has the number of its saved turn.

    The outlines describe the structure of each version. All mappings between the two come from `plan`.
    """

    def __init__(self, request: MigrationRequest) -> None:
        self.plan, self.alignment, self.externals = request.plan, request.alignment, request.externals
        self.old_outline, self.new_outline = self.alignment.old, self.alignment.new
        self.config = self.alignment.config
        self.saved = Timeline(self.old_outline.story, request.snapshot.seed, {})
        """The saved game, at the turn that is being replayed."""
        self.timeline = Timeline(self.new_outline.story, request.snapshot.seed, {})
        self.value_mapper = ValueMapper(self.plan, self.old_outline, self.new_outline)
        self.stack_mapper = CallStackMapper(self.plan, self.old_outline, self.value_mapper)
        self.stack_repair = self.alignment.get_cached(CallStackRepair)

    def map_element(self, old_path: str) -> StoryElement | None:
        """Return the new element at the position to which the plan maps `old_path`."""
        new_path = self.plan.positions.get(old_path)
        return None if new_path is None else self.new_outline.elements_by_path[new_path]

    def get_kept_values(self) -> dict[str, Value]:
        """Return the saved value of each global that a rule keeps, by new name."""
        kept_names, values = self.alignment.upgrade.kept_names, self.timeline.values
        return {
            new_name: self.value_mapper.map_global(name, self.saved.values[name], values[new_name])
            for name, new_name in (self.plan.variables.items() if kept_names else ())
            if name in kept_names or new_name in kept_names
        }

    def differs_from(self, values: Mapping[str, Value]) -> bool:
        """Return whether assigning `values` would change the new game."""
        return not all(is_identical(self.timeline.values[name], value) for name, value in values.items())

    def get_source_turn(self, saved_turn: Turn) -> Turn:
        """Return the saved turn whose choices include the one that led to `saved_turn`."""
        turns = self.saved.turns
        return get_latest_turn(turns, turns[saved_turn.number - 1], saved_turn.runner)

    def replay_turn(self, saved_turn: Turn, *, call_host: bool = False) -> Turn | None:
        """Return the uncommitted replay of `saved_turn`, or None if its action cannot be mapped.

        Externals return their recorded results. Additional calls reach the host only if `call_host`.
        """
        timeline, results = self.timeline, saved_turn.metadata.external_results
        timeline.externals = create_replay_externals(results, self.externals if call_host else {})
        match saved_turn.action:
            case int(old_index):
                saved_source = self.get_source_turn(saved_turn)
                new_source = timeline.turns[saved_source.number]
                new_index = self.stack_mapper.pair_choices(saved_source, new_source).get(old_index)
                return None if new_index is None else timeline.play_choice(new_source, new_index)
            case Start() | Restart() as action:
                assignments = tuple(filter(None, map(self._map_assignment, action.assignments)))
                return timeline.play_start(saved_turn.runner, type(action)(assignments))
            case Switch():
                return timeline.play_switch(saved_turn.runner, saved_turn.action)
            case Jump(path, arguments) if entry_point := self._map_entry_point(path, arguments):
                return timeline.play_jump(saved_turn.runner, Jump(*entry_point))
        return None

    def reaches_saved_position(self, saved_turn: Turn, new_turn: Turn) -> bool:
        """Return whether `new_turn` stopped at the mapped position of `saved_turn`."""
        is_same_knot = self.plan.divert_targets.get(saved_turn.place) == new_turn.place
        if new_turn.error or not saved_turn.choices:
            return not new_turn.choices and bool(new_turn.error) == bool(saved_turn.error) and is_same_knot
        # Threads can generate the same choices in every knot, so those alone do not identify a position.
        pairs = self.stack_mapper.pair_choices(saved_turn, new_turn)
        return any(
            not self.follows_removed_target(saved_turn, index, new_turn.choice_contexts[pairs[index]])
            for index in pairs
        ) and (is_same_knot or not all(is_thread_choice(saved_turn, index) for index in pairs))

    def follows_removed_target(self, saved_turn: Turn, choice_index: int, replayed: ChoiceContext) -> bool:
        """Return whether a saved choice leads to a removed target, which its replay has not replaced."""
        _, temps, _ = saved_turn.choice_contexts[choice_index]
        if not (temps and (new := self.map_element(saved_turn.choices[choice_index].choice_point_path))):
            return False
        retained_temps = {
            name: value
            for name, value in temps.items()
            if type(value) is DivertTarget and value in replayed[CONTEXT_TEMPS].values()
        }
        return self.stack_repair.follows_removed_target(new, retained_temps)

    def map_host_operations(self, saved_turn: Turn) -> tuple[Assignment | Call, ...]:
        """Return the host's assignments and calls in `saved_turn`, omitting those that cannot be mapped."""
        operations: list[Assignment | Call] = []
        for operation in saved_turn.host_operations:
            if isinstance(operation, Call):
                if entry_point := self._map_entry_point(*operation):
                    operations.append(Call(*entry_point))
            elif assignment := self._map_assignment(operation):
                operations.append(assignment)
        return tuple(operations)

    def run_host_operations(self, saved_turn: Turn, new_turn: Turn) -> None:
        """Execute the host operations of `saved_turn` as part of the uncommitted `new_turn`."""
        timeline = self.timeline
        if operations := self.map_host_operations(saved_turn):
            results = new_turn.metadata.external_results
            for operation in operations:
                if isinstance(operation, Assignment):
                    timeline.set_global(*operation)
                else:
                    output, _ = timeline.call_function(*operation, new_turn.generated_choice_count)
                    new_turn.visits = merge_visit_counts(new_turn.visits, output.visits)
                    results += output.metadata.external_results
            new_turn.metadata = new_turn.metadata._replace(
                host_operations=operations, external_results=results
            )

    def create_game(self, snapshot: Snapshot, new_nodes: Mapping[Node, Node], head: Node) -> Game:
        """Return the game that ends at the new node `head`, with the branches of `snapshot` if it has any."""
        timeline, pinned_turn_number = self.timeline, snapshot.pinned_turn_number
        timeline.checkout(head)
        timeline.externals = self.externals
        is_pinned = pinned_turn_number is not None and pinned_turn_number < head.number
        timeline.marker.pinned_turn_number = pinned_turn_number if is_pinned else None
        tree = snapshot.tree
        return Game.from_timeline(timeline, map_tree(tree, new_nodes, head) if tree.keep_branches else None)

    def _map_assignment(self, assignment: Assignment) -> Assignment | None:
        """Return the mapped `assignment`, or None if its variable was removed."""
        if not (new_name := self.plan.variables.get(assignment.name)):
            return None
        return Assignment(new_name, self.value_mapper.map_global(*assignment, self.timeline.values[new_name]))

    def _map_entry_point(
        self, path: str, arguments: tuple[Value, ...]
    ) -> tuple[str, tuple[Value, ...]] | None:
        """Return the mapped `path` and `arguments`, or None if the target was removed or changed arity."""
        new_path = self.plan.divert_targets.get(path)
        container = None if new_path is None else self.timeline.story.root.find_container(new_path)
        if container is None or len(get_parameter_names(container, 0)) != len(arguments):
            return None
        return container.path, tuple(map(self.value_mapper.map_value, arguments))


def iter_inactive_leaves(tree: TreeRecord) -> Iterator[tuple[int, Node]]:
    """Yield the id and the leaf of each other branch than the head's, in an order that minimizes travel."""
    branch_ids = {leaf: branch_id for branch_id, leaf in tree.leaves.items() if leaf is not tree.head}
    for node in tree.iter_depth_first() if branch_ids else ():
        if node in branch_ids:
            yield branch_ids[node], node


def is_thread_choice(turn: Turn, choice_index: int) -> bool:
    return turn.choice_contexts[choice_index][CONTEXT_IS_THREAD]
