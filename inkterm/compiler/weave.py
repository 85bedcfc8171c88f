"""Nest a flat statement list into weaves, and assign each loose end to its gather."""

from inkterm.compiler.nodes import Choice, Flow, Gather, Node, Weave, WeavePoint
from inkterm.errors import SourceLocation


def split_flows(statements: list[Node]) -> tuple[list[Node], list[Flow]]:
    """Partition `statements` into the direct content of a flow and its knots or stitches."""
    content = [item for item in statements if not isinstance(item, Flow)]
    return content, [item for item in statements if isinstance(item, Flow)]


def build_flow_weave(content: list[Node]) -> Weave | None:
    """Return the weave of a file, knot or stitch, with base depth 1, or None if `content` is empty."""
    return _build_weave(content[0].location, content, 1) if content else None


def build_block_weave(location: SourceLocation, content: list[Node]) -> Weave:
    """Return the weave of a branch between braces. The first choice in `content` sets the base depth."""
    base_depth = next((item.depth for item in content if isinstance(item, WeavePoint)), 1)
    return _build_weave(location, content, base_depth)


def _build_weave(location: SourceLocation, content: list[Node], base_depth: int) -> Weave:
    depths, weaves = [base_depth], [Weave(location, [], [])]
    for item in content:
        if isinstance(item, WeavePoint):
            while len(weaves) > 1 and item.depth <= depths[-2]:
                depths.pop()
                _assign_loose_ends(weaves.pop())
            if item.depth > depths[-1]:
                nested_weave = Weave(item.location, [], [])
                weaves[-1].items.append(nested_weave)
                weaves.append(nested_weave)
                depths.append(item.depth)
        weaves[-1].items.append(item)
    for weave in reversed(weaves):
        _assign_loose_ends(weave)
    return weaves[0]


def _assign_loose_ends(weave: Weave) -> None:
    """Assign each loose end to the next gather. The remainder propagate through `weave.loose_ends`."""
    loose_ends: dict[WeavePoint, None] = {}
    previous_point: WeavePoint | None = None
    for item in weave.items:
        if isinstance(item, Weave):
            loose_ends |= dict.fromkeys(item.loose_ends)
            if previous_point:
                loose_ends.pop(previous_point, None)
        elif isinstance(item, WeavePoint):
            if isinstance(item, Gather):
                # A gather of the same depth falls through to this one, so it needs no divert.
                item.incoming_loose_ends = [
                    point for point in loose_ends if isinstance(point, Choice) or point.depth != item.depth
                ]
                loose_ends.clear()
            elif isinstance(previous_point, Gather):
                loose_ends.pop(previous_point, None)
            loose_ends[item] = None
            previous_point = item
    weave.loose_ends = list(loose_ends)
