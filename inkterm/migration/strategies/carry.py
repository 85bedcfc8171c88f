"""The `carry` strategy: retains the saved position and all state that both versions have.

The saved path is replayed in the new story, and after each turn the mapped state is overwritten with its
saved values. Only added state therefore takes its value from the replay.
"""

from inkterm.game import Game
from inkterm.migration.request import MigrationRequest
from inkterm.migration.strategies.base import MigrationStrategy
from inkterm.migration.strategies.replayer import TurnReplayer, iter_inactive_leaves
from inkterm.migration.strategies.resumption import BranchResumer, Resumption
from inkterm.migration.strategies.turn_carrier import TurnCarrier
from inkterm.migration.trace import CarryTrace, LastTurnOutcome, ShortenedBranch, UnchangedTrace
from inkterm.runtime.turn import get_latest_turns
from inkterm.saves.nodes import Node
from inkterm.saves.snapshot import Snapshot


class CarryStrategy(MigrationStrategy):
    def apply(self) -> tuple[Game, CarryTrace | UnchangedTrace]:
        request, snapshot = self.request, self.request.snapshot
        if snapshot.story_identity == request.new_story.identity:
            return Game.from_snapshot(request.new_story, snapshot, request.externals), UnchangedTrace()
        key = _TreeCarrier, snapshot.story_identity, snapshot.seed
        if not isinstance(tree_carrier := request.cache.get(key), _TreeCarrier):
            request.cache.clear()
            tree_carrier = request.cache[key] = _TreeCarrier(request)
        return tree_carrier.carry_snapshot(snapshot)


class _TreeCarrier:
    """Carries any number of snapshots of one story and seed, and each node that they share only once."""

    def __init__(self, request: MigrationRequest) -> None:
        self._replayer = TurnReplayer(request)
        self._carrier = TurnCarrier(self._replayer)
        self._resumer = BranchResumer(self._carrier)

    def carry_snapshot(self, snapshot: Snapshot) -> tuple[Game, CarryTrace]:
        tree, carried_turns = snapshot.tree, self._carrier.carried_turns
        new_nodes: dict[Node, Node] = {}
        shortened_branches = []
        for branch_id, leaf in iter_inactive_leaves(tree):
            resumption = self._resumer.resume_branch(leaf, is_active=False)
            new_nodes[leaf] = resumption.node
            if lost_turn_count := leaf.number - resumption.saved_node.number:
                shortened_branches.append(ShortenedBranch(branch_id, lost_turn_count, leaf.turn.place))
        is_leaf = tree.head in tree.leaves.values()
        resumption = self._resumer.resume_branch(tree.head, is_active=True, is_leaf=is_leaf)
        if tree.keep_branches:
            new_nodes = {node: carried_turns[node].node for node in tree.iter_nodes()} | new_nodes
            new_nodes |= {tree.head: resumption.node} if is_leaf else {}
        game = self._replayer.create_game(snapshot, new_nodes, resumption.node)
        return game, self._build_trace(tree.head, resumption, shortened_branches)

    def _build_trace(
        self, head: Node, resumption: Resumption, shortened_branches: list[ShortenedBranch]
    ) -> CarryTrace:
        saved, timeline = self._replayer.saved, self._replayer.timeline
        last_turn, is_rerun = (
            saved.turns[-1],
            resumption.outcome not in (LastTurnOutcome.RETAINED, LastTurnOutcome.REROUTED),
        )
        return CarryTrace(
            lost_turn_count=head.number - last_turn.number,
            shortened_branches=shortened_branches,
            saved=saved,
            timeline=timeline,
            unconvertible_variables=self._replayer.value_mapper.find_unconvertible_globals(saved.values),
            corrected_texts=self._replayer.value_mapper.corrected_texts,
            evidence=resumption.evidence,
            last_turn_outcome=resumption.outcome,
            last_turn_error=resumption.error,
            lost_turns=resumption.lost_turns,
            redirects=resumption.redirects,
            reconstructed_turns=[
                turn
                for turn in get_latest_turns(saved.turns, last_turn).values()
                if self._carrier.carried_turns[saved.get_node(turn.number)].is_diverged
                and not (is_rerun and turn is last_turn)
                and not any(turn.place == old_path for old_path, _ in resumption.redirects)
            ],
        )
