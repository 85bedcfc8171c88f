"""Infers the knots that a game enters, for a story in which nothing at the top leads to a knot."""

from collections.abc import Iterator

from inkterm.story import Story
from inkterm.story.host import iter_instructions
from inkterm.story_format.container import GLOBAL_DECLARATIONS, Container, get_parameter_names
from inkterm.story_format.instructions import ChoicePoint, Command, Divert, DivertKind, Literal, Text
from inkterm.values.types import DivertTarget


def find_entry_knots(story: Story) -> list[str]:
    """Return the knots and stitches that no other leads to, and one of each cycle that those do not reach.

    Functions, tunnels and knots with parameters are excluded. The result is empty if the top is playable.
    """
    root, flow_paths = story.root, set(story.knots)
    if _has_playable_top(root, flow_paths):
        return []
    successors: dict[str, set[str]] = {path: set() for path in story.knots}
    playable_paths, callee_paths = set(), set()
    for knot in root.iter_named_children():
        if knot.name == GLOBAL_DECLARATIONS:
            continue
        for container, instruction in iter_instructions(knot):
            path = _get_flow_path(container, flow_paths)
            match instruction:
                case Command.FUNCTION_RETURN | Command.TUNNEL_RETURN:
                    callee_paths.add(path)
                case Command.DONE | Command.END | ChoicePoint():
                    playable_paths.add(path)
                case Divert(target, is_variable=False) | Literal(DivertTarget(target)):
                    target_path = _find_target_flow(container, target, flow_paths)
                    if path and target_path and target_path != path:
                        successors[path].add(target_path)
                        if type(instruction) is Divert and instruction.kind is not DivertKind.FUNCTION_CALL:
                            playable_paths.add(path)
    targets = set[str]().union(*successors.values())
    candidates = [
        path
        for path in story.knots
        if path in playable_paths and path not in callee_paths and not _has_parameters(root, path)
    ]
    entry_paths, reached_paths = set(), set[str]()
    for path in sorted(candidates, key=lambda path: path in targets):
        if path not in reached_paths:
            entry_paths.add(path)
            reached_paths.update(_iter_reachable(path, successors, reached_paths))
    return [path for path in candidates if path in entry_paths]


def _has_playable_top(root: Container, flow_paths: set[str]) -> bool:
    """Return whether the top leads to a knot, or is a story itself: it has a choice, or text and an END."""
    pairs = [(root, instruction) for instruction in root.instructions]
    pairs += (pair for child in root.iter_inline_children() for pair in iter_instructions(child))
    has_text = any(type(instruction) is Text for _, instruction in pairs)
    return any(
        type(instruction) is ChoicePoint
        or (instruction is Command.END and has_text)
        or (type(instruction) is Divert and _leads_to_flow(container, instruction, flow_paths))
        for container, instruction in pairs
    )


def _leads_to_flow(container: Container, divert: Divert, flow_paths: set[str]) -> bool:
    if divert.kind is DivertKind.FUNCTION_CALL or divert.target.startswith("$"):
        return False
    return divert.is_variable or bool(_find_target_flow(container, divert.target, flow_paths))


def _find_target_flow(container: Container, target: str, flow_paths: set[str]) -> str:
    target_container = container.find_container(target)
    return _get_flow_path(target_container, flow_paths) if target_container else ""


def _get_flow_path(container: Container, flow_paths: set[str]) -> str:
    """Return the path of the innermost knot or stitch that contains `container`, or an empty string."""
    return next((ancestor.path for ancestor in container.ancestry if ancestor.path in flow_paths), "")


def _has_parameters(root: Container, path: str) -> bool:
    container = root.find_container(path)
    return bool(container and get_parameter_names(container, 0))


def _iter_reachable(start: str, successors: dict[str, set[str]], excluded_paths: set[str]) -> Iterator[str]:
    pending_paths, visited_paths = [start], {start}
    while pending_paths:
        yield (path := pending_paths.pop())
        new_paths = successors[path] - visited_paths - excluded_paths
        visited_paths |= new_paths
        pending_paths += new_paths
