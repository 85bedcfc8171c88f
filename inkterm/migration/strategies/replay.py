"""The `replay` strategy: takes the mapped choices from turn 0, and retains no saved state."""

from inkterm.game import Game
from inkterm.migration.request import MigrationRequest
from inkterm.migration.strategies.base import MigrationStrategy
from inkterm.migration.strategies.replayer import TurnReplayer, iter_inactive_leaves
from inkterm.migration.trace import ReplayTrace, ShortenedBranch
from inkterm.saves.nodes import Node, list_missing_path
from inkterm.values.types import is_identical


class ReplayStrategy(MigrationStrategy):
    rejection_reason = "its history does not begin at the start of the story"

    def __init__(self, request: MigrationRequest) -> None:
        super().__init__(request)
        self._replayer = TurnReplayer(request)
        self._new_nodes: dict[Node | None, Node] = {}
        """By saved node: its replay or, if the path ends before it, that of its last playable ancestor."""

    def apply(self) -> tuple[Game, ReplayTrace]:
        replayer, snapshot = self._replayer, self.request.snapshot
        head = self._replay_path(snapshot.tree.head, call_host=True)
        shortened_branches = [
            ShortenedBranch(branch_id, lost_turn_count, leaf.turn.place)
            for branch_id, leaf in iter_inactive_leaves(snapshot.tree)
            if (lost_turn_count := leaf.number - self._replay_path(leaf).number)
        ]
        replayer.saved.checkout(snapshot.tree.head)
        game = replayer.create_game(snapshot, {old: new for old, new in self._new_nodes.items() if old}, head)
        trace = ReplayTrace(
            lost_turn_count=snapshot.tree.head.number - head.number,
            shortened_branches=shortened_branches,
            saved=replayer.saved,
            timeline=replayer.timeline,
            changed_variables=_find_changed_variables(replayer),
        )
        return game, trace

    def _replay_path(self, last_node: Node, *, call_host: bool = False) -> Node:
        replayer, timeline = self._replayer, self._replayer.timeline
        for node in list_missing_path(last_node, self._new_nodes):
            new_node = self._new_nodes.get(node.parent)
            if new_node is None or new_node.number == node.number - 1:
                replayer.saved.checkout(node)
                timeline.checkout(new_node)
                if new_turn := replayer.replay_turn(node.turn, call_host=call_host and node is last_node):
                    replayer.run_host_operations(node.turn, new_turn)
                    timeline.commit_turn(new_turn)
                new_node = timeline.get_head()
            self._new_nodes[node] = new_node
        return self._new_nodes[last_node]


def _find_changed_variables(replayer: TurnReplayer) -> set[str]:
    """Return the old names of the globals whose replayed value is not their mapped saved value."""
    changed_names = set()
    for name, new_name in replayer.plan.variables.items():
        replayed = replayer.timeline.values[new_name]
        if not is_identical(
            replayer.value_mapper.map_global(name, replayer.saved.values[name], replayed), replayed
        ):
            changed_names.add(name)
    return changed_names
