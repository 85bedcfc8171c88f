"""Data flow over the control-flow graph: which state each point of a story reads later, and what writes it.

A key is the name of a global or a temp, or a `make_count_key`. A node is a segment id, `dynamic_node`
or `host_node`.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from itertools import pairwise

from inkterm.analysis.control_flow.graph import RETURN_COMMANDS, STOP_COMMANDS, EdgeKind, FlowGraph, Segment
from inkterm.analysis.elements import StoryElement
from inkterm.analysis.entry_knots import find_entry_knots
from inkterm.analysis.graphs import KeySet, Successors, find_reachable, invert_edges, solve_data_flow
from inkterm.runtime.declarations import compute_initial_values
from inkterm.story import Story
from inkterm.story_format.container import COUNTS_START_ONLY, COUNTS_TURNS, COUNTS_VISITS, Container
from inkterm.story_format.instructions import (
    ONCE_ONLY,
    RETURN_TARGET,
    ChoicePoint,
    Command,
    Divert,
    DivertKind,
    Literal,
    VariableRead,
    VariableReference,
    VariableWrite,
    VisitCountRead,
)
from inkterm.values.types import DivertTarget

TUNNEL_RETURN_KEY = "->->"
"""A tunnel return reads this key, and a tunnel call provides it."""

_COUNT_PREFIX = "@"
COUNT_COMMANDS = (Command.TURNS_SINCE, Command.READ_COUNT)


def make_count_key(path: str) -> str:
    """Return the key of the visit count and the last visit of the container at `path`."""
    return _COUNT_PREFIX + path


def parse_count_key(key: str) -> str | None:
    return key.removeprefix(_COUNT_PREFIX) if key.startswith(_COUNT_PREFIX) else None


class DataFlow:
    """Every result is conservative: both outcomes of each condition are possible.

    Obtain it with `story.get_cached(DataFlow)`.
    """

    def __init__(self, story: Story) -> None:
        self.graph = graph = story.get_cached(FlowGraph)
        self.dynamic_node, self.host_node = len(graph.segments), len(graph.segments) + 1
        """The successors of a divert to a variable, and of the end of the flow."""
        self.node_count = len(graph.segments) + 2
        self._bits_by_key: dict[str, KeySet] = {}
        self._keys: list[str] = []
        self.successors: list[list[int]] = [[] for _ in range(self.node_count)]
        self.calls: dict[int, tuple[int, int]] = {}
        """The callee and the continuation of each call, by its node."""
        self.references: list[tuple[int, int]] = []
        """The node and the target of each divert value. That of an initial value is `dynamic_node`."""
        self.writes: list[KeySet] = [0] * self.node_count
        self.reads: list[KeySet] = [0] * self.node_count
        self._kills: list[KeySet] = [0] * self.node_count
        self.entry_nodes = [self.host_node, *([graph.start.id] if graph.start else [])]
        self._add_entry_edges(story)
        for segment in graph.segments:
            self._add_edges(segment)
            self._add_accesses(segment)
        self.successors[self.dynamic_node] = [*dict.fromkeys(target for _, target in self.references)]
        self._add_indirect_count_reads()

    def get_bit(self, key: str) -> KeySet:
        if key not in self._bits_by_key:
            self._bits_by_key[key] = 1 << len(self._keys)
            self._keys.append(key)
        return self._bits_by_key[key]

    def encode_keys(self, keys: Iterable[str]) -> KeySet:
        return sum({self.get_bit(key) for key in keys})

    def decode_keys(self, key_set: KeySet) -> Iterator[str]:
        while key_set:
            yield self._keys[index := key_set.bit_length() - 1]
            key_set ^= 1 << index

    @cached_property
    def predecessors(self) -> Successors:
        return invert_edges(self.successors)

    @cached_property
    def local_successors(self) -> list[list[int]]:
        """`successors`, except that a call leads only to its continuation."""
        return [
            [self.calls[node][1]] if node in self.calls else targets
            for node, targets in enumerate(self.successors)
        ]

    @cached_property
    def turn_successors(self) -> list[list[int]]:
        """`successors` without the edges that end a turn: into a choice's body, and to `host_node`."""
        excluded_nodes = {self.host_node, *self.body_nodes}
        return [[target for target in targets if target not in excluded_nodes] for targets in self.successors]

    @cached_property
    def body_nodes(self) -> set[int]:
        """The first node of the body of each choice."""
        segments = self.graph.segments
        return {
            edge.target.id for segment in segments for edge in segment.edges if edge.kind is EdgeKind.CHOICE
        }

    @cached_property
    def menu_nodes(self) -> set[int]:
        """The choice points and thread calls, and what can run after one before the player chooses."""
        roots = [
            node
            for node in range(self.dynamic_node)
            if self.generates_choice(node) or self.starts_thread(node)
        ]
        # A tunnel can return with the choices that it has generated.
        callers = find_reachable(
            self.predecessors, filter(self.returns_from_tunnel, find_reachable(self.turn_successors, roots))
        )
        roots += (self.calls[node][1] for node in callers & self.calls.keys() if self.calls_tunnel(node))
        return find_reachable(self.turn_successors, roots)

    @cached_property
    def reachable_nodes(self) -> set[int]:
        """The nodes that a new game can run."""
        return find_reachable(self.successors, self.entry_nodes)

    @cached_property
    def live_keys(self) -> list[KeySet]:
        """By node: the keys that can be read from its start, before they are assigned or its call returns."""
        return_bit = self.get_bit(TUNNEL_RETURN_KEY)

        def transfer_keys(node: int, predecessor: int, keys: KeySet) -> KeySet:
            if predecessor in self.calls and node == self.calls[predecessor][0]:
                keys &= ~return_bit
            return keys & ~self._kills[predecessor]

        return solve_data_flow(self.predecessors, self.reads, transfer_keys)

    def find_nodes(self, paths: Iterable[str]) -> list[int]:
        return [segment.id for segment in filter(None, map(self.graph.resolve_path, paths))]

    def find_continuation(self, call_path: str) -> list[int]:
        """Return the node to which the call at `call_path` returns. It is absent if the content runs out."""
        return [self.calls[node][1] for node in self.find_nodes([call_path]) if node in self.calls]

    def find_position_nodes(self, element: StoryElement) -> list[int]:
        """Return the nodes from which a game continues that has the choice or tunnel call `element`."""
        if element.choice_group:
            segment = self.graph.find_segment(*element.choice_group)
            return [segment.id] if segment else []
        return self.find_continuation(element.path)

    def is_live(self, key: str, nodes: Iterable[int]) -> bool:
        return any(self.live_keys[node] & self.get_bit(key) for node in nodes)

    def generates_choice(self, node: int) -> bool:
        return node < self.dynamic_node and type(self.graph.segments[node].terminator) is ChoicePoint

    def returns_from_tunnel(self, node: int) -> bool:
        return node < self.dynamic_node and self.graph.segments[node].terminator is Command.TUNNEL_RETURN

    def starts_thread(self, node: int) -> bool:
        return node in self.calls and self.graph.segments[node].instructions[-2:-1] == [Command.START_THREAD]

    def calls_tunnel(self, node: int) -> bool:
        call = self.graph.segments[node].terminator if node < self.dynamic_node else None
        return type(call) is Divert and call.kind is DivertKind.TUNNEL_CALL

    def enters_container(self, source: int, target: int, container: Container, flags: int) -> bool:
        """Return whether the edge to `target`, in `container`, is a visit under the count `flags`."""
        segments = self.graph.segments
        if flags & COUNTS_START_ONLY:
            return self.graph.find_segment(container, 0) is segments[target]
        return source >= self.dynamic_node or container not in segments[source].container.ancestry

    def iter_entries(self, container: Container, flags: int) -> Iterator[tuple[int, int]]:
        """Yield each edge that a new game can follow and that `enters_container`."""
        for target in self._nodes_by_container.get(container, ()):
            for source in self.reachable_nodes.intersection(self.predecessors[target]):
                if self.enters_container(source, target, container, flags):
                    yield source, target

    @cached_property
    def _nodes_by_container(self) -> dict[Container, list[int]]:
        nodes_by_container: dict[Container, list[int]] = {}
        for segment in self.graph.segments:
            for container in segment.container.ancestry:
                nodes_by_container.setdefault(container, []).append(segment.id)
        return nodes_by_container

    def find_dead_ends(self) -> set[int]:
        """Return the nodes at which the content runs out after a choice, with no further choice generated."""
        segments = self.graph.segments
        # Neither a function nor a thread needs an end, so calls are skipped.
        successors = [
            [] if self.generates_choice(segment.id) else self.local_successors[segment.id]
            for segment in segments
        ]
        return {
            node
            for node in find_reachable(successors, self.body_nodes, lambda node: node < self.dynamic_node)
            if self.successors[node] == [self.host_node] and segments[node].terminator not in STOP_COMMANDS
        }

    def find_nodes_between(
        self, sources: Collection[int], targets: Iterable[int], is_allowed: Callable[[int], bool]
    ) -> set[int]:
        """Return the nodes that can run on a way from `sources` to `targets` on which each `is_allowed`."""
        reachable = find_reachable(self.successors, sources, is_allowed)
        nodes = find_reachable(self.predecessors, reachable.intersection(targets), reachable.__contains__)
        # A source that continues a tunnel call is reached through a return, which has no edge to it.
        if not nodes.isdisjoint(self._tunnel_continuations.intersection(sources)):
            own_nodes = find_reachable(self.local_successors, sources, is_allowed)
            returns = filter(self.returns_from_tunnel, own_nodes)
            nodes |= find_reachable(self.predecessors, returns, own_nodes.__contains__)
        callees = [self.calls[node][0] for node in nodes & self.calls.keys() if self.calls[node][1] in nodes]
        return nodes | find_reachable(self.successors, callees, reachable.__contains__)

    @cached_property
    def _tunnel_continuations(self) -> set[int]:
        return {continuation for node, (_, continuation) in self.calls.items() if self.calls_tunnel(node)}

    def _add_entry_edges(self, story: Story) -> None:
        self.successors[self.host_node] = self.find_nodes(find_entry_knots(story))
        for node in self.successors[self.host_node]:
            self.writes[node] |= self._get_entered_counts(None, self.graph.segments[node])
        values = story.get_cached(compute_initial_values).values()
        targets = self.find_nodes(value.path for value in values if type(value) is DivertTarget)
        self.references += [(self.dynamic_node, target) for target in targets]

    def _add_edges(self, segment: Segment) -> None:
        successors, callee = self.successors[segment.id], self.host_node
        if segment.has_dynamic_divert:
            successors.append(callee := self.dynamic_node)
        for kind, target in segment.edges:
            self.writes[target.id] |= self._get_entered_counts(segment, target)
            if kind is EdgeKind.REFERENCE:
                self.references.append((segment.id, target.id))
                continue
            successors.append(target.id)
            if kind is EdgeKind.CALL:
                callee = target.id
            elif kind is EdgeKind.CONTINUATION and callee != self.host_node:
                self.calls[segment.id] = callee, target.id
        if not successors and segment.terminator not in RETURN_COMMANDS:
            successors.append(self.host_node)

    def _get_entered_counts(self, source: Segment | None, target: Segment) -> KeySet:
        """Return the counts that the edge from `source` to `target` can increment."""
        if source and source.container is target.container and target.start:
            return 0
        keys = 0
        for container in target.container.ancestry:
            if container.flags & (COUNTS_VISITS | COUNTS_TURNS):
                is_from_outside = source is None or container not in source.container.ancestry
                if (is_from_outside and not container.flags & COUNTS_START_ONLY) or (
                    self.graph.find_segment(container, 0) is target
                ):
                    keys |= self.get_bit(make_count_key(container.path))
        return keys

    def _add_accesses(self, segment: Segment) -> None:
        reads = writes = kills = 0
        container, previous = segment.container, None
        for instruction in segment.instructions:
            key: str | None = None
            counted: Container | None = None
            if type(instruction) is Command:
                if instruction is Command.VISIT_INDEX:
                    counted = container
                elif instruction is Command.TUNNEL_RETURN:
                    key = TUNNEL_RETURN_KEY
                elif instruction in COUNT_COMMANDS and (path := _get_divert_literal(previous)):
                    counted = container.find_container(path)
            elif type(instruction) is VariableRead:
                key = instruction.name
            elif type(instruction) is VariableWrite:
                kills |= self.get_bit(instruction.name)
            elif type(instruction) is VariableReference:
                writes |= self.get_bit(key := instruction.name)
            elif type(instruction) is Divert and instruction.is_variable:
                key = instruction.target
            elif type(instruction) is VisitCountRead or (
                type(instruction) is ChoicePoint and instruction.flags & ONCE_ONLY
            ):
                counted = container.find_container(instruction.target)
            if key := make_count_key(counted.path) if counted else key:
                reads |= self.get_bit(key) & ~kills
            previous = instruction
        self.reads[segment.id], self._kills[segment.id] = reads, kills
        self.writes[segment.id] |= writes | kills

    def _add_indirect_count_reads(self) -> None:
        """Add the reads of TURNS_SINCE and READ_COUNT whose operand is not a literal."""
        segments = self.graph.segments
        readers = [
            segment.id
            for segment in segments
            for previous, instruction in pairwise([None, *segment.instructions])
            if type(instruction) is Command
            and instruction in COUNT_COMMANDS
            and not _get_divert_literal(previous)
        ]
        if not readers:
            return
        values = self.graph.story.get_cached(compute_initial_values).values()
        stored_paths = [value.path for value in values if type(value) is DivertTarget]
        for segment in segments:
            paths = [*filter(None, map(_get_divert_literal, segment.instructions))]
            if type(call := segment.terminator) is Divert and call.kind is DivertKind.FUNCTION_CALL:
                self.reads[segment.id] |= self.encode_keys(map(make_count_key, paths))
            else:
                stored_paths += paths
        stored_keys = self.encode_keys(map(make_count_key, stored_paths))
        for node in readers:
            self.reads[node] |= stored_keys


def _get_divert_literal(instruction: object) -> str | None:
    if type(instruction) is Literal and type(value := instruction.value) is DivertTarget:
        return None if RETURN_TARGET in value.path else value.path
    return None
