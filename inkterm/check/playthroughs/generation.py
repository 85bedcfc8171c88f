"""Selects a small set of paths that together cover every line and ending that an audit reached."""

from collections import Counter
from collections.abc import Collection, Iterator
from random import Random

from inkterm.analysis.audit.findings import FindingKind
from inkterm.analysis.audit.runner import Audit
from inkterm.analysis.control_flow.lines import LineTable, StoryLine
from inkterm.analysis.paths import ChoicePath, PathNode
from inkterm.analysis.search.corpus import Goal, GoalKind
from inkterm.analysis.search.endings import Ending
from inkterm.analysis.search.player import Player, StepKey

type _Target = StoryLine | Goal
"""A line, or an ENDING goal."""

_WALK_COUNT, _WORK_PER_WALK = 30, 3000
_MAX_TURNS_WITHOUT_GAIN = 40
_UNPLAYED_STEP_PROBABILITY = 0.95


def generate_paths(
    audit: Audit, covered_segment_ids: Collection[int], covered_endings: Collection[Ending]
) -> list[ChoicePath]:
    """Return paths for the lines and endings of `audit` that existing playthroughs do not cover."""
    paths = audit.corpus.paths
    nodes_by_target: dict[_Target, PathNode] = {
        finding.goal: paths[finding.goal]
        for finding in audit.get_findings(FindingKind.ENDING)
        if finding.goal and finding.goal[1] not in covered_endings
    }
    for line in audit.lines:
        nodes = [node for segment in line.segments if (node := paths.get((GoalKind.SEGMENT, segment.id)))]
        if nodes and not any(segment.id in covered_segment_ids for segment in line.segments):
            nodes_by_target[line] = min(nodes, key=lambda node: node.depth)
    generator = _PathGenerator(audit, set(nodes_by_target))
    # A long path tends to cover the targets of shorter ones.
    for target, node in sorted(nodes_by_target.items(), key=lambda item: -item[1].depth):
        while target in generator.remaining_targets:
            generator.add_best_path(node)
    return generator.get_irredundant_paths()


class _PathGenerator:
    def __init__(self, audit: Audit, targets: set[_Target]) -> None:
        self._player, self._rng = Player(audit.story, audit.host), Random(audit.seed)
        self._lines_by_segment_id = audit.story.get_cached(LineTable).lines_by_segment_id
        self._player.endless_segment_ids = audit.corpus.endless_segment_ids
        self._all_targets, self.remaining_targets = frozenset(targets), targets
        self._played_keys: set[StepKey] = set()
        self._targets_by_path: dict[ChoicePath, set[_Target]] = {}

    def add_best_path(self, node: PathNode) -> None:
        """Add the walk that covers the most, from the end of the path `node` or from its start."""
        path = node.to_choice_path()
        walks = [*self._iter_walks(path), *self._iter_walks(path._replace(steps=()))]
        _, best_node = max(walks, key=lambda walk: (walk[0], -walk[1].depth))
        path = best_node.to_choice_path()
        targets = self._targets_by_path[path] = self._replay_path(path, self._played_keys)
        self.remaining_targets -= targets

    def get_irredundant_paths(self) -> list[ChoicePath]:
        counts = Counter(target for targets in self._targets_by_path.values() for target in targets)
        paths = []
        for path, targets in self._targets_by_path.items():
            if all(counts[target] > 1 for target in targets):
                counts.subtract(targets)
            else:
                paths.append(path)
        return paths

    def _iter_walks(self, prefix: ChoicePath) -> Iterator[tuple[int, PathNode]]:
        """Yield for each walk after `prefix` its number of remaining targets, and its last useful turn."""
        player, rng, prefix_keys = self._player, self._rng, set[StepKey]()
        prefix_targets = self._replay_path(prefix, prefix_keys) & self.remaining_targets
        state, work_limit = player.save_state(), player.work + _WALK_COUNT * _WORK_PER_WALK
        for _ in range(_WALK_COUNT):
            player.restore_state(state)
            targets, walk_keys, last_useful_node = set[_Target](), set[StepKey](), player.node
            while player.node.depth - last_useful_node.depth < _MAX_TURNS_WITHOUT_GAIN:
                keys = player.menu.keys
                if not (indices := [*range(len(keys))]):
                    break
                if rng.random() < _UNPLAYED_STEP_PROBABILITY:
                    played_key_sets = self._played_keys, prefix_keys, walk_keys
                    indices = [
                        i for i in indices if not any(keys[i] in s for s in played_key_sets)
                    ] or indices
                walk_keys.add(keys[index := rng.choice(indices)])
                player.play_step(player.menu.steps[index])
                if (
                    new_targets := (self._get_turn_targets() & self.remaining_targets)
                    - targets
                    - prefix_targets
                ):
                    targets |= new_targets
                    last_useful_node = player.node
            yield len(prefix_targets) + len(targets), last_useful_node
            if player.work > work_limit:
                return

    def _replay_path(self, path: ChoicePath, played_keys: set[StepKey]) -> set[_Target]:
        """Return the targets that `path` covers, and add its steps to `played_keys`."""
        targets = set[_Target]()
        for key in self._player.iter_replay(path):
            targets |= self._get_turn_targets()
            played_keys.update([key] if key else [])
        return targets & self._all_targets

    def _get_turn_targets(self) -> set[_Target]:
        lines = self._lines_by_segment_id
        targets: set[_Target] = {line for id in set(self._player.hits) for line in lines.get(id, ())}
        return targets | {(GoalKind.ENDING, self._player.find_ending())}
