"""Maps every position at which inkle's runtime can save a call stack frame."""

from collections.abc import Iterator, Mapping

from inkterm.analysis.elements import ElementKind, StoryElement
from inkterm.migration.export.anchors import Anchor, AnchorKind, AnchorMatching
from inkterm.migration.export.encoding import Position, split_position
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.plan import MigrationPlan
from inkterm.saves.inkle.position import find_successor
from inkterm.story_format.container import Container, get_parameter_names
from inkterm.story_format.instructions import Divert, DivertKind

_MAX_FOLLOWED_EXIT_COUNT = 50


class PositionMap:
    """The tables are keyed by old positions and paths. None means that there is no counterpart."""

    def __init__(self, alignment: Alignment, plan: MigrationPlan) -> None:
        self._alignment = alignment
        self.matching = AnchorMatching(alignment, plan)
        self.containers: dict[str, str | None] = {}
        self.resume_points: dict[Position, Position | None] = {}
        self.call_sites: dict[Position, Position | None] = {}
        self.lines: dict[Position, Anchor] = {}
        """The line after which a frame is at a resume point."""
        self.approximated: dict[Position, StoryElement] = {}
        """The owner of each position at which a save cannot continue exactly as it would have."""
        self._matched_by_container: dict[Container, list[Anchor]] = {}
        for old in sorted(self.matching.old_to_new, key=lambda anchor: anchor.index):
            self._matched_by_container.setdefault(old.container, []).append(old)
        for container, (first, *_) in self._matched_by_container.items():
            self.containers[container.path] = self.matching.old_to_new[first].container.path
        for path, element in alignment.old.elements_by_path.items():
            if path == element.path and element.kind != ElementKind.TUNNEL:
                self._add_element(element)
        for owner, anchors in self.matching.old_by_owner.items():
            for anchor in anchors:
                self._add_anchor(owner, anchor, plan.positions)

    def _add_element(self, old: StoryElement) -> None:
        new = self._alignment.old_to_new.get(old)
        if old.kind == ElementKind.CHOICE:
            position, new_position = split_position(old.path), split_position(new.path) if new else None
            self.call_sites[position] = new_position
            if new_position and position[0] not in self._alignment.old.elements_by_path:
                self.containers.setdefault(position[0], new_position[0])
        if (container := old.counted_container) is None:
            return
        new_path = self.containers[container.path] = self._alignment.map_path(container.path)
        if old.kind == ElementKind.SEQUENCE:
            return
        if new_path is None:
            self.resume_points[container.path, 0] = self.approximate_position(container, 0)
            self.approximated[container.path, 0] = old
        else:
            self.resume_points[container.path, 0] = new_path, 0

    def _add_anchor(self, owner: StoryElement, old: Anchor, tunnel_calls: Mapping[str, str]) -> None:
        container, new = old.container, self.matching.old_to_new.get(old)
        if old.kind is AnchorKind.ASSIGNMENT:
            return
        if old.kind is AnchorKind.LINE:
            if position := find_successor(container, old.stop_index):
                self.lines[position] = old
                self._add_resume_point(owner, position, old, _get_position_after(new) if new else None)
            return
        position, new_position = (container.path, old.index), (new.container.path, new.index) if new else None
        if old.kind is AnchorKind.TUNNEL_CALL and (
            path := tunnel_calls.get(container.get_child_path(old.index))
        ):
            new_position = split_position(path)
        if new_position is None:
            fallback = self.approximate_position(container, old.index)
            self.resume_points[container.path, old.stop_index] = fallback
            self.approximated[position] = owner
            # A tunnel or thread returns to the instruction after its frame's, whatever that is.
            if old.kind is not AnchorKind.FUNCTION_CALL and fallback and fallback[1]:
                new_position = fallback[0], fallback[1] - 1
        elif old.kind is not AnchorKind.FUNCTION_CALL:
            successor = (
                find_successor(container, old.stop_index) if old.kind is AnchorKind.THREAD_CALL else None
            )
            new_container = self._alignment.new.story.root.find_container(new_position[0])
            assert new_container
            for old_position in filter(None, [(container.path, old.stop_index), successor]):
                self.resume_points.setdefault(
                    old_position, find_successor(new_container, new_position[1] + 1)
                )
        self.call_sites[position] = new_position

    def _add_resume_point(
        self, owner: StoryElement, position: Position, line: Anchor, new_position: Position | None
    ) -> None:
        new_position = new_position or self._find_neighbour(line.container, line.stop_index)
        if new_position is None:
            self.approximated[position] = owner
        self.resume_points[position] = new_position or self.approximate_position(
            line.container, line.stop_index
        )

    def _find_neighbour(self, container: Container, index: int) -> Position | None:
        """Return the position after the last matched statement before `index`, or the container's start."""
        anchors = self._matched_by_container.get(container, [])
        for old in reversed(anchors):
            if old.index < index and old.kind is not AnchorKind.FUNCTION_CALL:
                return _get_position_after(self.matching.old_to_new[old])
        new_path = self.containers.get(container.path) or self._alignment.map_path(container.path)
        return None if new_path is None else self._get_entry_position(new_path)

    def approximate_position(self, container: Container, index: int) -> Position | None:
        """Return the nearest surviving position that the flow passed or would reach from `index`."""
        element = next(
            filter(None, (self._alignment.old.elements_by_path.get(c.path) for c in container.ancestry))
        )
        knot_path = self._alignment.map_path(element.knot.path)
        for exit_container, exit_index in _iter_exits(container, index):
            if position := self._find_neighbour(exit_container, exit_index):
                return position
        return None if knot_path is None else self._get_entry_position(knot_path)

    def _get_entry_position(self, new_path: str) -> Position | None:
        """Return the start of the container `new_path`, after its parameters, which a frame already has."""
        container = self._alignment.new.story.root.find_container(new_path)
        return find_successor(container, len(get_parameter_names(container, 0))) if container else None


def _get_position_after(anchor: Anchor) -> Position | None:
    # A line that ends its knot has no successor. Repeating its newline prints nothing.
    fallback = (anchor.container.path, anchor.index) if anchor.kind is AnchorKind.LINE else None
    return find_successor(anchor.container, anchor.stop_index) or fallback


def _iter_exits(container: Container, index: int) -> Iterator[tuple[Container, int]]:
    """Yield the given position, then each at which the flow continues after skipping a container's rest."""
    for _ in range(_MAX_FOLLOWED_EXIT_COUNT):
        yield container, index
        match container.instructions[-1:]:
            case [Divert(path, DivertKind.JUMP, is_conditional=False, is_variable=False)]:
                if not container.find_container(path) and not container.find_container(
                    path.rpartition(".")[0]
                ):
                    return
                container, target_index = container.resolve_path(path)
                index = target_index or 0
            case _ if container.parent and container.index is not None:
                index, container = container.index, container.parent
            case _:
                return
