"""The knots and the diverts between them, laid out in layers as SVG."""

from collections.abc import Callable, Iterator
from itertools import batched
from statistics import fmean
from string.templatelib import Template

from inkterm.analysis.control_flow.graph import EdgeKind, FlowGraph
from inkterm.formatting import truncate_text
from inkterm.story import Story
from inkterm.story_format.instructions import ChoicePoint, Command, Divert, DivertKind, ExternalCall

_NODE_WIDTH, _NODE_HEIGHT = 168, 26
_COLUMN_WIDTH, _ROW_HEIGHT = 184, 58
_MAX_COLUMN_COUNT = 6
_MARGIN = 70
_MAX_LABEL_LENGTH = 22

type _Successors = dict[str, dict[str, None]]


def render_knot_map(story: Story, render_node: Callable[[str, Template], Template]) -> Template:
    """`render_node` receives a knot, which is empty for the top of the story, and the shapes of its node."""
    successors = _find_successors(story)
    rows = _arrange_rows(successors)
    width = max(map(len, rows)) * _COLUMN_WIDTH + 2 * _MARGIN
    positions = {
        knot: (
            width / 2 + (column - (len(row) - 1) / 2) * _COLUMN_WIDTH,
            row_index * _ROW_HEIGHT + _NODE_HEIGHT,
        )
        for row_index, row in enumerate(rows)
        for column, knot in enumerate(row)
    }
    edges = [
        _render_edge(positions[knot], positions[target]) for knot in successors for target in successors[knot]
    ]
    nodes = [
        render_node(
            knot,
            t"""<rect x="{x - _NODE_WIDTH / 2}" y="{y - _NODE_HEIGHT / 2}" width="{_NODE_WIDTH}"
            height="{_NODE_HEIGHT}" rx="5"/>
            <text x="{x}" y="{y + 4}">{truncate_text(knot or "(top)", _MAX_LABEL_LENGTH)}</text>""",
        )
        for knot, (x, y) in positions.items()
    ]
    return t"""<svg width="{width}" viewBox="0 0 {width} {len(rows) * _ROW_HEIGHT}"
        aria-label="Map of the knots">
        <marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto">
        <polygon points="0,0 8,4 0,8"/></marker>{edges}{nodes}</svg>"""


def _find_successors(story: Story) -> _Successors:
    """Return the knots that each knot leads to. Functions, which have no choice or divert, are omitted."""
    successors: _Successors = {"": {}}
    flow_names = {""}
    for segment in story.get_cached(FlowGraph).segments:
        knot, call = segment.knot_path.partition(".")[0], segment.terminator
        targets = successors.setdefault(knot, {})
        if type(call) is ChoicePoint or call in (Command.DONE, Command.END, Command.TUNNEL_RETURN):
            flow_names.add(knot)
        is_function_call = type(call) is ExternalCall or (
            type(call) is Divert and call.kind is DivertKind.FUNCTION_CALL
        )
        for kind, target in segment.edges:
            target_knot = target.knot_path.partition(".")[0]
            is_divert = kind is not EdgeKind.REFERENCE and not (kind is EdgeKind.CALL and is_function_call)
            if target_knot != knot and (is_divert or kind is EdgeKind.REFERENCE):
                targets[target_knot] = None
                flow_names.update((knot, target_knot) if is_divert else (target_knot,))
    return {knot: targets for knot, targets in successors.items() if knot in flow_names}


def _arrange_rows(successors: _Successors) -> list[tuple[str, ...]]:
    """Put each knot below its predecessors, ignoring the edges that close a cycle."""
    order = [*_iter_postorder(successors)][::-1]
    ranks = {knot: rank for rank, knot in enumerate(order)}
    # The knots that the top leads to end the order. The others are drawn below them.
    connected_knots, other_knots = order[ranks[""] :], order[: ranks[""]]
    rows: list[tuple[str, ...]] = []
    offsets: dict[str, list[float]] = {knot: [] for knot in order}
    for knots in (connected_knots, other_knots):
        depths, layers = dict.fromkeys(knots, 0), dict[int, list[str]]()
        for knot in knots:
            layers.setdefault(depths[knot], []).append(knot)
            for target in successors[knot]:
                if target in depths and ranks[target] > ranks[knot]:
                    depths[target] = max(depths[target], depths[knot] + 1)
        for _, layer in sorted(layers.items()):
            layer.sort(key=lambda knot: (fmean(offsets[knot] or [0]), -ranks[knot]))
            for row in batched(layer, _MAX_COLUMN_COUNT, strict=False):
                rows.append(row)
                for column, knot in enumerate(row):
                    for target in successors[knot]:
                        offsets[target].append(column - (len(row) - 1) / 2)
    return rows


def _iter_postorder(successors: _Successors) -> Iterator[str]:
    visited_knots = set()
    stack: list[tuple[str | None, Iterator[str]]] = [(None, iter(successors))]
    while stack:
        knot, targets = stack[-1]
        if (target := next((target for target in targets if target not in visited_knots), None)) is not None:
            visited_knots.add(target)
            stack.append((target, iter(successors[target])))
        else:
            stack.pop()
            if knot is not None:
                yield knot


def _render_edge(source: tuple[float, float], target: tuple[float, float]) -> Template:
    (x1, y1), (x2, y2) = source, target
    if y2 - y1 == _ROW_HEIGHT:
        y1, y2 = y1 + _NODE_HEIGHT / 2, y2 - _NODE_HEIGHT / 2
        return t'<path d="M{x1} {y1}C{x1} {(y1 + y2) / 2} {x2} {(y1 + y2) / 2} {x2} {y2}"/>'
    # A longer edge curves around the nodes between: on the right going down, and on the left going up.
    side = 1 if y2 > y1 else -1
    bulge = side * min(20 + abs(y2 - y1) / 6, _MARGIN * 1.3)
    x1, x2 = x1 + side * _NODE_WIDTH / 2, x2 + side * _NODE_WIDTH / 2
    direction = "forward" if y2 > y1 else "back"
    return t'<path class="{direction}" d="M{x1} {y1}C{x1 + bulge:.0f} {y1} {x2 + bulge:.0f} {y2} {x2} {y2}"/>'
