"""The state that only the new story has or writes, which no save of the old story records."""

from collections.abc import Collection, Iterable
from functools import cached_property, reduce
from operator import or_

from inkterm.analysis.data_flow import DataFlow, make_count_key
from inkterm.analysis.elements import ElementKind, StoryElement
from inkterm.analysis.graphs import KeySet, count_marked_nodes, find_reachable
from inkterm.analysis.visit_bounds import VisitBounds
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.site_alignment import align_sites
from inkterm.migration.unvisited_content import find_barriers
from inkterm.migration.variable_sites import WRITE_KINDS, Site, SiteKind, VariableSites
from inkterm.runtime.call_stack import FRAME_PATH, iter_frames
from inkterm.runtime.turn import Turn
from inkterm.story_format.container import COUNTS_TURNS, COUNTS_VISITS
from inkterm.story_format.instructions import Command
from inkterm.values.types import Value


class AddedState:
    """Obtain it with `alignment.get_cached(AddedState)`. Keys and nodes are those of `flow`."""

    def __init__(self, alignment: Alignment) -> None:
        self._alignment, self._new = alignment, alignment.new
        upgrade, new_to_old = alignment.upgrade, alignment.new_to_old
        self.newly_assigned_names = find_newly_assigned_globals(alignment)
        self.global_names = [
            name
            for name, new in self._new.variables.items()
            if new not in new_to_old or name in self.newly_assigned_names
        ]
        counted_elements = filter(None, map(self._new.elements_by_path.get, self._new.observed_count_paths))
        self.counts_by_key = {
            make_count_key(new.counted_container.path): new
            for new in sorted(counted_elements, key=lambda new: new.path)
            # The player cannot have taken an inserted choice, and no count is wrong for a plain shuffle.
            if new.counted_container
            and not new.is_unordered
            and self._get_added_flags(new)
            and (new in new_to_old or new.kind != ElementKind.CHOICE)
        }
        """The elements that the new story counts and the old one does not."""
        self.added_writes: dict[str, list[Site]] = {
            new.label: sites
            for old in alignment.old.variables.values()
            if (new := alignment.old_to_new.get(old))
            and not (upgrade.is_settled(old.label, new.label) or new.label in self.newly_assigned_names)
            and (sites := align_sites(alignment, old.label, new.label).added_writes)
        }
        """By new name: the writes that the new story adds to a global that both versions have."""
        self.keys = frozenset([*self.global_names, *self.counts_by_key])
        self._distances_by_targets: dict[tuple[int, ...], dict[int, int]] = {}

    @property
    def flow(self) -> DataFlow:
        return self._new.story.get_cached(DataFlow)

    @cached_property
    def key_set(self) -> KeySet:
        return self.flow.encode_keys(self.keys)

    @cached_property
    def writes(self) -> list[KeySet]:
        """By node: the added keys that it writes, and the globals to which it adds a write."""
        writes = [keys & self.key_set for keys in self.flow.writes]
        for name, sites in self.added_writes.items():
            for site in sites:
                writes[site.segment.id] |= self.flow.get_bit(name)
        return writes

    @cached_property
    def barriers(self) -> list[KeySet]:
        """By node: the keys for which a saved game is taken to have bypassed it, where a path does."""
        return find_barriers(self._alignment, self.writes, self.counts_by_key)

    def find_implied_visits(self, old_choice_path: str) -> KeySet:
        """Return the added visit counts that dominate the match of the choice `old_choice_path`."""
        new = self._alignment.map_element(old_choice_path)
        if not (self.counts_by_key and new and new.choice_group):
            return 0
        bounds, nodes = self._new.story.get_cached(VisitBounds), self.flow.find_position_nodes(new)
        return reduce(or_, map(bounds.get_dominating_keys, nodes), 0) & self._visit_keys

    @cached_property
    def _visit_keys(self) -> KeySet:
        return self.flow.encode_keys(
            key for key, new in self.counts_by_key.items() if self._get_added_flags(new) & COUNTS_VISITS
        )

    def needs_last_visit(self, new: StoryElement) -> bool:
        return bool(self._get_added_flags(new) & COUNTS_TURNS)

    def _get_added_flags(self, new: StoryElement) -> int:
        """Return the count flags of `new` that the new story reads, and that its old match lacks."""
        flags = _get_count_flags(new) & ~_get_count_flags(self._alignment.new_to_old.get(new))
        # The compiler sets both flags on every container that is used as a value.
        return flags if not flags & COUNTS_TURNS or self._reads_last_visits else flags & COUNTS_VISITS

    @cached_property
    def _reads_last_visits(self) -> bool:
        return any(Command.TURNS_SINCE in segment.instructions for segment in self.flow.graph.segments)

    def is_in_shuffle(self, new: StoryElement) -> bool:
        ancestry = new.counted_container.ancestry if new.counted_container else ()
        elements = filter(None, (self._new.elements_by_path.get(container.path) for container in ancestry))
        return any(element.is_shuffle for element in elements if element is not new)

    def get_added_sites(self, name: str) -> list[Site]:
        """Return the writes to the global `name` that the old story lacks."""
        return self.get_write_sites(name) if name in self.keys else self.added_writes.get(name, [])

    def get_write_sites(self, name: str) -> list[Site]:
        sites = self._new.story.get_cached(VariableSites).sites_by_name.get(name, ())
        return [site for site in sites if site.kind in WRITE_KINDS]

    def find_assigned_constant(self, name: str, nodes: Collection[int]) -> Value:
        """Return the one scalar that the added writes to `name` in `nodes` assign, or None."""
        sites = (site for site in self.get_added_sites(name) if site.segment.id in nodes)
        match [*{(site.kind, site.constant): None for site in sites}]:
            case [(SiteKind.ASSIGNMENT, bool() | int() | float() | str() as constant)]:
                return constant
        return None

    @property
    def updating_nodes_by_name(self) -> dict[str, list[int]]:
        return self._new.story.get_cached(VariableSites).updating_nodes_by_name

    @cached_property
    def matched_choice_nodes(self) -> set[int]:
        """The first node of the body of each matched choice that a player selects."""
        choices = self._new.elements_by_kind[ElementKind.CHOICE]
        return {
            *self.find_body_nodes(c for c in choices if c in self._alignment.new_to_old and not c.is_fallback)
        }

    @cached_property
    def playable_positions(self) -> set[str]:
        """The new paths of the matched choices and tunnel calls that a game of the old story can reach."""
        old_flow = self._alignment.old.story.get_cached(DataFlow)
        return {
            new.path
            for old, new in self._alignment.old_to_new.items()
            if old.kind in (ElementKind.CHOICE, ElementKind.TUNNEL)
            and old_flow.reachable_nodes.issuperset(old_flow.find_nodes([old.path]))
        }

    def find_body_nodes(self, elements: Iterable[StoryElement]) -> list[int]:
        return self.flow.find_nodes(new.counted_container.path for new in elements if new.counted_container)

    def find_exit_nodes(self, choice: StoryElement) -> list[int]:
        """Return the nodes outside the body of `choice` to which that body diverts."""
        flow, body = self.flow, choice.counted_container

        def is_inside(node: int) -> bool:
            return node < flow.dynamic_node and body in flow.graph.segments[node].container.ancestry

        nodes = find_reachable(flow.successors, self.find_body_nodes([choice]), is_inside) - flow.calls.keys()
        return sorted({target for node in nodes for target in flow.successors[node] if not is_inside(target)})

    def find_return_nodes(self, new_turn: Turn) -> list[int]:
        """Return the nodes to which the tunnel calls of `new_turn` return."""
        frames = (frame for context in new_turn.choice_contexts for frame in iter_frames(context[0]))
        return [
            node
            for path in {frame[FRAME_PATH]: None for frame in frames}
            for node in self.flow.find_continuation(path)
        ]

    def find_next_nodes(self, new_turns: Iterable[Turn]) -> list[int]:
        """Return the nodes from which a game continues after `new_turns`, the latest of each runner."""
        nodes = [self.flow.host_node]
        for turn in new_turns:
            choices = (self._new.elements_by_path.get(choice.choice_point_path) for choice in turn.choices)
            nodes += (
                node for choice in filter(None, choices) for node in self.flow.find_position_nodes(choice)
            )
            nodes += self.find_return_nodes(turn)
        return nodes

    def get_choice_distances(self, targets: tuple[int, ...]) -> dict[int, int]:
        """Return, by node, the fewest choices on a way to `targets` that takes no matched one."""
        if targets not in self._distances_by_targets:
            self._distances_by_targets[targets] = count_marked_nodes(
                self.flow.predecessors,
                targets,
                self.choice_nodes,
                lambda node: node not in self.matched_choice_nodes,
            )
        return self._distances_by_targets[targets]

    @cached_property
    def choice_nodes(self) -> set[int]:
        """The first node of the body of each choice that a player selects."""
        choices = self._new.elements_by_kind[ElementKind.CHOICE]
        return {*self.find_body_nodes(choice for choice in choices if not choice.is_fallback)}


def find_newly_assigned_globals(alignment: Alignment) -> dict[str, str]:
    """Return, by new name, the old name of each global that only the new story assigns.

    Its saved value says nothing about the player, so it is added state unless the host has assigned it.
    """
    return {
        new.label: name
        for name, old in alignment.old.variables.items()
        if (new := alignment.old_to_new.get(old))
        and new.is_assigned
        and not (old.is_assigned or alignment.upgrade.is_settled(name, new.label))
    }


def _get_count_flags(element: StoryElement | None) -> int:
    container = element.counted_container if element else None
    return container.flags & (COUNTS_VISITS | COUNTS_TURNS) if container else 0
