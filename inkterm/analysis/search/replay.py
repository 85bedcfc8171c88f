"""Returns a player to the end of a path, from the nearest stored state on it."""

from collections import OrderedDict
from collections.abc import Collection
from typing import cast

from inkterm.analysis.paths import PathNode
from inkterm.analysis.search.player import Player, PlayerState

_WORK_BETWEEN_STATES = 4000
_MAX_STORED_VALUES, _STATE_OVERHEAD_VALUES = 500_000, 300


class ReplayCache:
    """Stores states at intervals of work, and evicts the least recently used."""

    def __init__(self, player: Player) -> None:
        self._player = player
        self._states = OrderedDict[PathNode, PlayerState]()
        self._stored_work = player.work

    def record_turn(self) -> None:
        """Store the state after the player's latest turn, if enough work has passed since the last."""
        player = self._player
        if player.work - self._stored_work >= _WORK_BETWEEN_STATES and player.menu.keys:
            self._states[player.node] = player.save_state()
            self._stored_work = player.work
            state_size = player.count_values() + _STATE_OVERHEAD_VALUES
            while len(self._states) * state_size > _MAX_STORED_VALUES:
                self._states.popitem(last=False)

    def replay_to_states(self, target: PathNode, depths: Collection[int] = ()) -> list[PlayerState]:
        """Put the player at `target`. Return the states at those `depths` that precede it, then its own."""
        nodes = [target]
        while parent := nodes[-1].parent:
            nodes.append(parent)
        nodes.reverse()
        states: list[PlayerState] = []
        for depth in [*sorted(depth for depth in depths if 0 <= depth < target.depth), target.depth]:
            self._advance_player(nodes, states[-1].node.depth if states else None, depth)
            states.append(self._player.save_state())
        return states

    def _advance_player(self, nodes: list[PathNode], current_depth: int | None, end_depth: int) -> None:
        """Move the player from `current_depth` of the path `nodes`, or from anywhere, to `end_depth`."""
        player, depth = self._player, end_depth
        while depth > (current_depth or 0) and nodes[depth] not in self._states:
            depth -= 1
        if state := self._states.get(nodes[depth]):
            self._states.move_to_end(state.node)
            player.restore_state(state)
        elif current_depth is None:
            player.start_game(cast("int", nodes[0].step), may_abort=len(nodes) == 1)
            player.node = nodes[0]
        for node in nodes[depth + 1 : end_depth + 1]:
            player.play_step(node.step, may_abort=node is nodes[-1])
            player.node = node
            self.record_turn()
