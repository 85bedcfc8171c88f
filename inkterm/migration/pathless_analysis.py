"""What the position and the visit counts of a save without a path show about the added state."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, reduce
from operator import and_, or_
from typing import NamedTuple

from inkterm.analysis.data_flow import make_count_key
from inkterm.analysis.elements import ElementKind, KnotElement, StoryElement
from inkterm.analysis.graphs import KeySet, find_reachable, invert_edges, solve_data_flow
from inkterm.migration.added_state import AddedState
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.unvisited_content import find_inserted_scenes
from inkterm.migration.value_program import ValueOperation, format_constant, format_count_expression
from inkterm.migration.variable_sites import WRITE_KINDS, Site, SiteKind, VariableSites
from inkterm.migration.write_witnesses import WriteWitnesses
from inkterm.runtime.declarations import compute_initial_values
from inkterm.story_format.container import COUNTS_VISITS
from inkterm.values.lists import InkList
from inkterm.values.types import is_identical

_START_KEY = "<start>"
"""The guard of a node that can run before any container that the old story counts."""


class WriteGroup(NamedTuple):
    """The writes of one key that have the same witness, as `WriteWitnesses` defines it."""

    key: str
    witness: str | None
    nodes: list[int]
    guards: tuple[str, ...]
    """The old paths of which each write follows one. Empty if it need not."""


class UnknownWrites(NamedTuple):
    """Writes of added state that a save does not show, and that no derivation covers."""

    keys_by_node: list[KeySet]
    """The keys that they can have written by the end of each node."""
    groups: Iterator[WriteGroup]


class PathlessAnalysis:
    """Considers the paths of the new story that take no inserted choice where an old one was on offer.

    Obtain it with `alignment.get_cached(PathlessAnalysis)`. Keys and nodes are those of `AddedState`.
    """

    def __init__(self, alignment: Alignment) -> None:
        self._alignment, self._added = alignment, alignment.get_cached(AddedState)
        self._flow = flow = self._added.flow
        self._witnesses = WriteWitnesses(alignment)
        skipped_nodes = {*self._added.find_body_nodes(self._iter_avoidable_choices())}
        # A divert to a variable leads only to the targets of the values that were created before it.
        self._direct_successors = [
            [] if node == flow.dynamic_node else [target for target in targets if target not in skipped_nodes]
            for node, targets in enumerate(flow.successors)
        ]
        self._successors = [[*targets] for targets in self._direct_successors]
        for node, target in flow.references:
            self._successors[node].append(target)
        self.reachable_nodes = find_reachable(self._successors, flow.entry_nodes)
        self._old_elements_by_key = {
            make_count_key(new.counted_container.path): old
            for old, new in alignment.old_to_new.items()
            if old.counted_container
            and new.counted_container
            and old.counted_container.flags & new.counted_container.flags & COUNTS_VISITS
        }
        self._writes = [0] * flow.node_count
        for node in self.reachable_nodes:
            self._writes[node] = self._added.writes[node]
        self.derivations = [*self._derive_globals()]
        """The operations that compute added globals from visit counts. Their writes are then known."""

    @cached_property
    def _scene_barriers(self) -> list[KeySet]:
        """By node: the keys that it writes, itself or by a function, in a scene that the player can skip.

        They have not played that scene, and lose nothing unless a used-up choice leads there.
        """
        flow, added = self._flow, self._added
        choices = self._alignment.new.elements_by_kind[ElementKind.CHOICE]
        once_only_nodes = added.find_body_nodes(
            new
            for new in choices
            if (old := self._alignment.new_to_old.get(new)) and old.is_once_only and new.is_once_only
        )
        missed_nodes = find_reachable(
            self._successors, once_only_nodes, lambda node: node not in added.matched_choice_nodes
        )
        later_writes = solve_data_flow(flow.predecessors, added.writes)
        barriers = [0] * flow.node_count
        for node in find_inserted_scenes(self._alignment, added.choice_nodes) - missed_nodes:
            is_function_call = node in flow.calls and not (
                flow.calls_tunnel(node) or flow.starts_thread(node)
            )
            barriers[node] = added.writes[node] | (
                later_writes[flow.calls[node][0]] if is_function_call else 0
            )
        return barriers

    @cached_property
    def _possible_writes(self) -> list[KeySet]:
        """By node: the writes that no derivation covers, and that can have changed a saved game.

        An added global keeps its initial value until some write that is not blocked assigns another.
        """
        flow, added = self._flow, self._added
        initial_values = self._alignment.new.story.get_cached(compute_initial_values)
        open_writes = {
            n: open_keys for n, keys in enumerate(added.writes) if (open_keys := keys & self._open_keys[n])
        }
        unchanged_names, blocked_nodes = {*added.global_names}, {*open_writes}
        while nodes := {n for n in blocked_nodes if not self._witnesses.is_blocked(n, unchanged_names)}:
            blocked_nodes -= nodes
            unchanged_names -= {
                name
                for node in nodes
                for name in flow.decode_keys(open_writes[node])
                if name in unchanged_names
                and not is_identical(added.find_assigned_constant(name, [node]), initial_values[name])
            }
        changed_keys = ~flow.encode_keys(unchanged_names)
        return [0 if node in blocked_nodes else keys & changed_keys for node, keys in enumerate(self._writes)]

    @cached_property
    def _open_keys(self) -> list[KeySet]:
        """By node: the keys for which a path leads to it through no barrier."""
        flow, barriers = self._flow, [*map(or_, self._added.barriers, self._scene_barriers, strict=True)]
        keys = [~barriers[node] * (node in flow.entry_nodes) for node in range(flow.node_count)]
        return solve_data_flow(self._successors, keys, lambda _, node, keys: keys & ~barriers[node])

    def iter_unknown_writes(self) -> Iterator[UnknownWrites]:
        """Yield the writes on the paths around every barrier, then those for the nodes with no such path."""
        open_writes = [*map(and_, self._possible_writes, self._open_keys, strict=True)]
        yield UnknownWrites(self._propagate_writes(open_writes), self._group_writes(open_writes))
        # The way to a node that these paths do not reach is unknown, but led through no inserted scene.
        all_keys = reduce(or_, (keys & ~self._scene_barriers[n] for n, keys in enumerate(self._writes)))
        keys_by_node = [
            keys & ~self._open_keys[node] if node in self.reachable_nodes else all_keys
            for node, keys in enumerate(self._propagate_writes(self._writes))
        ]
        yield UnknownWrites(keys_by_node, self._group_writes(self._writes))

    @cached_property
    def _guards(self) -> list[KeySet]:
        """By node: the old counts of which it follows one, and `_START_KEY` if it need not."""
        flow = self._flow
        mapped_keys, start_bit = flow.encode_keys(self._old_elements_by_key), flow.get_bit(_START_KEY)
        own_guards = [0] * flow.node_count
        for node in self.reachable_nodes:
            own_guards[node] = flow.writes[node] & mapped_keys or start_bit * (node in flow.entry_nodes)
        return solve_data_flow(
            self._successors, own_guards, lambda _, node, keys: 0 if own_guards[node] else keys
        )

    def _group_writes(self, writes: list[KeySet]) -> Iterator[WriteGroup]:
        flow, groups = self._flow, defaultdict[tuple[str, str], list[int]](list)
        for node, keys in enumerate(writes):
            witness = self._witnesses.find_witness(node) if keys else None
            for key in flow.decode_keys(keys):
                groups[key, witness or ""].append(node)
        for (key, witness), nodes in sorted(groups.items()):
            guards = reduce(or_, (self._guards[node] for node in nodes))
            paths = () if guards & flow.get_bit(_START_KEY) else sorted(self._iter_old_paths(guards))
            yield WriteGroup(key, witness or None, nodes, tuple(paths))

    def _iter_old_paths(self, guard_set: KeySet) -> Iterator[str]:
        for key in self._flow.decode_keys(guard_set):
            if container := self._old_elements_by_key[key].counted_container:
                yield container.path

    def _iter_avoidable_choices(self) -> Iterator[StoryElement]:
        """Yield the inserted choices that have a matched sibling, or that only a thread offers."""
        flow, new_to_old = self._flow, self._alignment.new_to_old
        choices = self._alignment.new.elements_by_kind[ElementKind.CHOICE]
        matched_groups = {choice.choice_group for choice in choices if choice in new_to_old}
        successors = [
            [flow.calls[node][1]] if flow.starts_thread(node) else targets
            for node, targets in enumerate(flow.successors)
        ]
        unthreaded_nodes = find_reachable(successors, flow.entry_nodes)
        for choice in choices:
            if (
                choice not in new_to_old
                and not choice.is_fallback
                and (
                    choice.choice_group in matched_groups
                    or unthreaded_nodes.isdisjoint(flow.find_nodes([choice.path]))
                )
            ):
                yield choice

    def _propagate_writes(self, writes: list[KeySet]) -> list[KeySet]:
        """Return, by node, the keys that `writes` can have written by its end, within finished calls too."""
        flow = self._flow
        callee_writes = solve_data_flow(invert_edges(self._successors), writes)
        skipped_writes = {
            (node, continuation): callee_writes[callee] for node, (callee, continuation) in flow.calls.items()
        }
        if flow.references:
            later_writes = solve_data_flow(invert_edges(self._direct_successors), writes)
            skipped_writes |= {(node, target): later_writes[node] for node, target in flow.references}
        initial_keys = [*writes]
        # The text of a group's choices, and the rest of the turn, run before the player can select one.
        turn_writes = solve_data_flow(invert_edges(flow.turn_successors), writes)
        for choice in self._alignment.new.elements_by_kind[ElementKind.CHOICE]:
            for node in flow.find_position_nodes(choice):
                initial_keys[node] |= turn_writes[node]
        for node in filter(flow.starts_thread, self.reachable_nodes):
            callee, continuation = flow.calls[node]
            initial_keys[callee] |= turn_writes[continuation]
        for (node, target), keys in skipped_writes.items():
            initial_keys[target] |= keys * (node in self.reachable_nodes)
        return solve_data_flow(self._successors, initial_keys)

    def _derive_globals(self) -> Iterator[ValueOperation]:
        sites_by_name = self._alignment.new.story.get_cached(VariableSites).sites_by_name
        predecessors, written_keys = invert_edges(self._successors), self._propagate_writes(self._writes)
        for name in self._added.global_names:
            sites = [site for site in sites_by_name[name] if site.kind in WRITE_KINDS]
            guards = {
                site: guard
                for site in sites
                if site.segment.id in self.reachable_nodes
                and site.kind in (SiteKind.ASSIGNMENT, SiteKind.INCREMENT)
                and name in dict(site.segment.iter_assignments())
                and format_constant(site.constant)
                and (site.kind, type(site.constant)) != (SiteKind.INCREMENT, str)
                and (guard := self._find_exact_guard(site, predecessors))
            }
            bit = self._flow.get_bit(name)
            are_exclusive = not any(
                written_keys[node] & bit for site in guards for node in predecessors[site.segment.id]
            )
            if name in self._alignment.upgrade.assigned_names or not (are_exclusive or _commute(guards)):
                continue
            if guards and (old_name := self._added.newly_assigned_names.get(name)):
                old_value, new_value = (
                    format_constant(outline.story.get_cached(compute_initial_values)[label])
                    for outline, label in ((self._alignment.old, old_name), (self._alignment.new, name))
                )
                if not (old_value and new_value):
                    continue
                # A value that the host assigned is kept.
                yield ValueOperation(name, new_value, is_default := f"{old_name} == {old_value}")
                guards = {site: f"IF({is_default}, {guard}, 0)" for site, guard in guards.items()}
            initial_value = self._alignment.new.story.get_cached(compute_initial_values)[name]
            yield from (_create_derivation(name, initial_value, *entry) for entry in guards.items())
            unknown_nodes = {site.segment.id for site in sites if site not in guards}
            for node in {site.segment.id for site in guards} - unknown_nodes:
                self._writes[node] &= ~bit

    def _find_exact_guard(self, site: Site, predecessors: list[list[int]]) -> str | None:
        """Return an expression for how often `site` ran, if each visit to a counted element runs it once."""
        flow, node = self._flow, site.segment.id
        for _ in range(flow.node_count):
            for old in filter(None, map(self._old_elements_by_key.get, flow.decode_keys(flow.writes[node]))):
                # A knot also counts the entries to its stitches.
                if old.kind != ElementKind.SEQUENCE and not (isinstance(old, KnotElement) and old.stitches):
                    is_named = bool(old.target_name) or old.kind == ElementKind.CHOICE
                    return (
                        format_count_expression(old)
                        if is_named and not self._alignment.is_uncertain(old)
                        else None
                    )
            sources = [source for source in predecessors[node] if source in self.reachable_nodes]
            if not sources and node in flow.entry_nodes:
                return "1"
            if len(sources) != 1 or not self._always_continues(sources[0], node):
                return None
            node = sources[0]
        return None

    def _always_continues(self, source: int, node: int) -> bool:
        """Return whether `node` runs, in the same turn, whenever `source` does."""
        flow = self._flow
        if source >= flow.dynamic_node or flow.generates_choice(source):
            return False
        if source in flow.calls:
            return flow.calls[source][1] == node and not flow.calls_tunnel(source)
        return flow.successors[source] == [node]


def _commute(sites: dict[Site, str]) -> bool:
    """Return whether the result of `sites` is independent of the order in which they ran."""
    return all(site.kind is SiteKind.INCREMENT for site in sites) or (
        len({(site.kind, site.constant) for site in sites}) == 1
    )


def _create_derivation(name: str, initial_value: object, site: Site, count: str) -> ValueOperation:
    constant = format_constant(site.constant)
    if site.kind is SiteKind.ASSIGNMENT:
        return ValueOperation(name, constant, f"{count} > 0")
    increment = constant if isinstance(site.constant, InkList) else f"{constant} * {count}"
    # Adding zero changes no integer, and a condition would double the program's run time.
    is_integer = type(initial_value) is type(site.constant) is int
    return ValueOperation(name, increment, "" if is_integer else f"{count} > 0", "+=")
