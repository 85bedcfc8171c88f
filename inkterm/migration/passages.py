"""The parts of the new story that one saved turn can have run, and the added state that they write."""

from collections.abc import Iterable
from functools import cached_property
from math import inf

from inkterm.analysis.control_flow.graph import FlowGraph, Segment
from inkterm.analysis.graphs import count_marked_nodes, find_reachable
from inkterm.migration.added_state import AddedState
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.variable_sites import SiteKind
from inkterm.runtime.turn import Turn
from inkterm.story_format.instructions import Text
from inkterm.values.types import Value

type _Nodes = tuple[int, ...]


class PassageFinder:
    """Obtain it with `alignment.get_cached(PassageFinder)`. Keys and nodes are those of `AddedState`."""

    def __init__(self, alignment: Alignment) -> None:
        self._alignment, self._added = alignment, alignment.get_cached(AddedState)
        self._passages: dict[tuple[_Nodes, _Nodes, frozenset[int]], Passage] = {}

    def find_passage(
        self, sources: Iterable[int], targets: Iterable[int], closed_nodes: frozenset[int] = frozenset()
    ) -> Passage:
        """Return what can run between `sources` and `targets` without `closed_nodes` or a matched choice."""
        key = tuple(sources), tuple(targets), closed_nodes
        if key not in self._passages:
            self._passages[key] = Passage(self._added, *key)
        return self._passages[key]

    def narrow_passage(self, passage: Passage, saved_turns: Iterable[Turn]) -> Passage:
        """Return `passage` without the paths that `saved_turns` did not take, as long as one remains.

        Those print a text of the old story that the turns lack, or take more inserted choices than another.
        """
        texts = self._retained_texts
        output = " ".join(
            text for turn in saved_turns for line in turn.lines for text in (line.text, *line.tags)
        )
        unprinted_nodes = {node for node in passage.nodes & texts.keys() if texts[node] not in output}
        passage = self._close_nodes(passage, unprinted_nodes)
        return self._close_nodes(passage, passage.excess_choice_nodes)

    def _close_nodes(self, passage: Passage, nodes: set[int]) -> Passage:
        narrowed = self.find_passage(passage.sources, passage.targets, passage.closed_nodes.union(nodes))
        return narrowed if narrowed.nodes else passage

    @cached_property
    def _retained_texts(self) -> dict[int, str]:
        """By node: a text that it prints, if the old story prints that too."""
        old_texts = {*map(_get_longest_text, self._alignment.old.story.get_cached(FlowGraph).segments)}
        return {
            segment.id: text
            for segment in self._added.flow.graph.segments
            if (text := _get_longest_text(segment)) and text in old_texts
        }


def _get_longest_text(segment: Segment) -> str:
    """Return the longest constant text that `segment` prints, with whitespace collapsed as in a line."""
    texts = (instruction.text.strip() for instruction in segment.instructions if type(instruction) is Text)
    return " ".join(max((text for text in texts if text in segment.text), key=len, default="").split())


class Passage:
    """The part of the new story that one saved turn can have run."""

    def __init__(
        self, added: AddedState, sources: _Nodes, targets: _Nodes, closed_nodes: frozenset[int]
    ) -> None:
        self._added, self.sources, self.targets = added, sources, targets
        self.closed_nodes = closed_nodes
        self.nodes = added.flow.find_nodes_between(
            sources, targets, lambda node: node not in closed_nodes and node not in added.matched_choice_nodes
        )
        """Empty if the new story has no path from the sources to the targets."""

    @cached_property
    def excess_choice_nodes(self) -> set[int]:
        """The bodies of the inserted choices that are on no path with the fewest choices."""
        flow, bodies = self._added.flow, self._added.choice_nodes & self.nodes.difference(self.sources)
        before = count_marked_nodes(flow.successors, self.sources, bodies, self.nodes.__contains__)
        after = count_marked_nodes(flow.predecessors, self.targets, bodies, self.nodes.__contains__)
        min_count = min((before[node] for node in self.targets if node in before), default=0)
        return {node for node in bodies if before.get(node, inf) + after.get(node, inf) + 1 > min_count}

    @cached_property
    def writers_by_key(self) -> dict[str, list[int]]:
        """The nodes that write each added key, and those of each global's added writes."""
        flow, writers_by_key = self._added.flow, dict[str, list[int]]()
        for node in self.nodes:
            for key in flow.decode_keys(self._added.writes[node]):
                writers_by_key.setdefault(key, []).append(node)
        return {key: nodes for key, nodes in writers_by_key.items() if not self._can_bypass(key, nodes)}

    def _can_bypass(self, key: str, writers: list[int]) -> bool:
        """Return whether the paths without a barrier of `key` reach the targets and none of `writers`.

        For a count, an element of a shuffle is a barrier too: the shuffle can as well have selected another.
        """
        barriers, bit = self._added.barriers, self._added.flow.get_bit(key)
        closed_nodes = {node for node in self.nodes if barriers[node] & bit}
        if (counted := self._added.counts_by_key.get(key)) and self._added.is_in_shuffle(counted):
            closed_nodes.update(writers)
        nodes = self._find_reachable_without(closed_nodes)
        return nodes.isdisjoint(writers) and not nodes.isdisjoint(self.targets)

    @cached_property
    def inevitable_keys(self) -> set[str]:
        """The added keys with one writer, which is on every path through the passage."""
        return {
            key
            for key, writers in self.writers_by_key.items()
            if key in self._added.keys and len(writers) == 1 and self._is_unavoidable(writers)
        }

    def can_repeat(self, key: str) -> bool:
        successors, writers = self._added.flow.successors, self.writers_by_key[key]
        targets = self.nodes.intersection(target for writer in writers for target in successors[writer])
        return not find_reachable(successors, targets, self.nodes.__contains__).isdisjoint(writers)

    def find_assigned_value(self, key: str) -> Value:
        """Return the constant that every path through the passage assigns to the added `key`, or None."""
        writers = self.writers_by_key[key]
        if key not in self._added.keys or not self._is_unavoidable(writers):
            return None
        return self._added.find_assigned_constant(key, writers)

    def find_keys_after(self, entry_nodes: list[int]) -> set[str]:
        """Return the added keys that are written only from `entry_nodes` on, if every path passes those."""
        if not self._is_unavoidable(entry_nodes):
            return set()
        later_nodes = (target for node in entry_nodes for target in self._added.flow.successors[node])
        prefix = Passage(self._added, self.sources, tuple(entry_nodes), self.closed_nodes.union(later_nodes))
        earlier_keys = {
            key for key, nodes in prefix.writers_by_key.items() if set(nodes).difference(entry_nodes)
        }
        return (self.writers_by_key.keys() & self._added.keys) - earlier_keys

    def _is_unavoidable(self, nodes: Iterable[int]) -> bool:
        return self._find_reachable_without(nodes).isdisjoint(self.targets)

    def _find_reachable_without(self, nodes: Iterable[int]) -> set[int]:
        is_allowed = self.nodes.difference(nodes).__contains__
        return find_reachable(self._added.flow.successors, filter(is_allowed, self.sources), is_allowed)

    def can_retain(self, name: str) -> bool:
        """Return whether a game that writes the global `name` here can still depend on its previous value."""
        updating_nodes = self.nodes.intersection(self._added.updating_nodes_by_name.get(name, ()))
        sites = self._added.get_write_sites(name)
        assignments = {site.segment.id for site in sites if site.kind is SiteKind.ASSIGNMENT} - updating_nodes
        return not self.nodes or (bool(updating_nodes) and not self._is_unavoidable(assignments))

    def has_retained_write(self, name: str) -> bool:
        """Return whether every path runs a write to the global `name` that the old story has too."""
        sites = set(self._added.get_write_sites(name)).difference(self._added.get_added_sites(name))
        return bool(self.nodes) and self._is_unavoidable(site.segment.id for site in sites)
