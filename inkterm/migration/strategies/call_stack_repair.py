"""Decides which saved tunnel calls can still return, and infers the calls that a position now needs."""

from functools import cached_property
from typing import NamedTuple

from inkterm.analysis.data_flow import TUNNEL_RETURN_KEY, DataFlow
from inkterm.analysis.elements import ElementKind, StoryElement
from inkterm.analysis.graphs import KeySet
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.plan import get_plan
from inkterm.migration.variable_sites import SiteKind, VariableSites
from inkterm.runtime.call_stack import FRAME_PATH, FRAME_TEMPS, Frame, Temps
from inkterm.values.types import DivertTarget, Value


class InferredCalls(NamedTuple):
    paths: tuple[str, ...] = ()
    """New tunnel calls, the outermost first."""
    is_guess: bool = False
    """Whether the position can also be reached with other calls."""


class CallStackRepair:
    """Obtain it with `alignment.get_cached(CallStackRepair)`."""

    def __init__(self, alignment: Alignment) -> None:
        self._alignment, self._plan = alignment, get_plan(alignment)
        self._calls_by_position: dict[StoryElement, tuple[InferredCalls, bool]] = {}
        """Each with whether only calls lead to the position."""

    @cached_property
    def _flow(self) -> DataFlow:
        return self._alignment.new.story.get_cached(DataFlow)

    def can_return_to(self, old_frame: Frame) -> bool:
        new = self._alignment.map_element(old_frame[FRAME_PATH])
        return new is not None and not self.follows_removed_target(new, old_frame[FRAME_TEMPS])

    def follows_removed_target(self, new: StoryElement, old_temps: Temps) -> bool:
        """Return whether the choice or call `new` can go on to read a temp whose divert target is removed."""
        for name, value in old_temps.items():
            if type(value) is DivertTarget and value.path not in self._plan.divert_targets:
                body, flow = new.counted_container, self._flow
                nodes = flow.find_nodes([body.path]) if body else flow.find_continuation(new.path)
                new_name = self._plan.map_temp(self._alignment.new_to_old[new].knot.path, name)
                if new_name and flow.is_live(new_name, nodes):
                    return True
        return False

    def infer_outer_calls(self, old_path: str, *, has_lost_caller: bool) -> InferredCalls:
        """Return the calls to put outside the outermost usable frame, whose element is at `old_path`."""
        old = self._alignment.old.elements_by_path[old_path]
        new = self._alignment.old_to_new[old]
        if not _can_return(self._flow, new):
            return InferredCalls()
        old_flow = self._alignment.old.story.get_cached(DataFlow)
        if not has_lost_caller and _can_return(old_flow, old):
            return InferredCalls()  # The saved game had no call either, so the return may never run.
        if new not in self._calls_by_position:
            _, needs_call = self._find_enclosing_calls(self._flow.find_nodes([new.path]))
            self._calls_by_position[new] = self._search_calls(new), needs_call
        calls, needs_call = self._calls_by_position[new]
        # A new game can be here without a call, as the saved one is, so the call only averts an error.
        return calls if has_lost_caller or needs_call else calls._replace(is_guess=False)

    def find_example_arguments(self, new_path: str) -> Temps:
        """Return a `find_example_value` for each temp of the knot that contains `new_path`."""
        knot_name = new_path.partition(".")[0]
        return {
            name: self.find_example_value(temp.name)
            for (scope, name), temp in self._alignment.new.temps.items()
            if scope.path.partition(".")[0] == knot_name
        }

    def find_example_value(self, name: str) -> Value:
        """Return a constant that the new story passes or assigns to the temp `name`, or else 0."""
        sites, names = self._alignment.new.story.get_cached(VariableSites), [name]
        for name in names:
            for site in sites.sites_by_name.get(name, ()):
                if site.kind is SiteKind.ASSIGNMENT:
                    return site.constant
            links = sites.links_by_name.get(name, {})
            names += [other for other, kind in links.items() if kind is None and other not in names]
        return 0

    def _search_calls(self, new: StoryElement) -> InferredCalls:
        flow, paths, is_guess = self._flow, list[str](), False
        nodes = flow.find_nodes([new.path])
        for _ in range(self._alignment.config.max_inferred_call_depth):
            call_nodes, needs_call = self._find_enclosing_calls(nodes)
            is_guess |= len(call_nodes) != 1 or not needs_call
            if not call_nodes:
                break
            node = min(call_nodes, key=lambda node: (self._count_unknown_inputs(node), node))
            segment = flow.graph.segments[node]
            paths.insert(0, segment.container.get_child_path(segment.terminator_index))
            if not flow.is_live(TUNNEL_RETURN_KEY, flow.calls[node][1:]):
                break
            nodes = [node]
        return InferredCalls(tuple(paths), is_guess)

    def _count_unknown_inputs(self, call_node: int) -> int:
        """Return how many temps and outer calls the code after the call at `call_node` needs."""
        _, continuation = self._flow.calls[call_node]
        return (self._flow.live_keys[continuation] & self._frame_keys).bit_count()

    @cached_property
    def _frame_keys(self) -> KeySet:
        return self._flow.encode_keys([TUNNEL_RETURN_KEY, *(name for _, name in self._alignment.new.temps)])

    def _find_enclosing_calls(self, roots: list[int]) -> tuple[set[int], bool]:
        """Return the tunnel calls that lead to `roots` with no other call, and whether only calls do."""
        flow, call_nodes, nodes, pending_nodes = self._flow, set(), set(roots), [*roots]
        while pending_nodes:
            node = pending_nodes.pop()
            for source in flow.predecessors[node]:
                if flow.calls_tunnel(source) and flow.calls.get(source, (None,))[0] == node:
                    call_nodes.add(source)
                elif source not in nodes and source != flow.dynamic_node:
                    nodes.add(source)
                    pending_nodes.append(source)
        return call_nodes, nodes.isdisjoint(flow.entry_nodes)


def _can_return(flow: DataFlow, element: StoryElement) -> bool:
    """A save in mid-turn can also be in a knot or gather, which is not a position of its own."""
    is_position = element.kind in (ElementKind.CHOICE, ElementKind.TUNNEL)
    nodes = flow.find_position_nodes(element) if is_position else flow.find_nodes([element.path])
    return flow.is_live(TUNNEL_RETURN_KEY, nodes)
