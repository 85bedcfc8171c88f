"""Branch distance: how far the operands of a comparison are from giving each result."""

import math
from typing import Any

from inkterm.values.lists import InkList
from inkterm.values.operator_names import Operator

type Distances = tuple[float, float]
"""The distance from false, then from true, so that an outcome is its index. The actual outcome has 0."""

COMPARISONS = frozenset(
    [
        Operator.EQUAL,
        Operator.NOT_EQUAL,
        Operator.LESS,
        Operator.GREATER,
        Operator.LESS_OR_EQUAL,
        Operator.GREATER_OR_EQUAL,
        Operator.CONTAINS,
        Operator.NOT_CONTAINS,
    ]
)
NUMBER_TYPES = (bool, int, float)
_UNKNOWN_DISTANCES = 1.0, 1.0
_MAX_COMPARED_LENGTH = 200


def measure_truth(value: object) -> Distances:
    """Return the distances of `value` as a condition: a number or a list is as far from false as from 0."""
    if not value:
        return 0.0, 1.0
    return _scale_gap(len(value) if type(value) is InkList else _get_magnitude(value) or 1), 0.0


def measure_comparison(operator: Operator, left: Any, right: Any) -> Distances:
    match operator:
        case Operator.EQUAL:
            return _convert_gap(_get_difference(left, right))
        case Operator.CONTAINS:
            return _convert_gap(_count_missing(left, right))
        case Operator.NOT_EQUAL:
            return negate_distances(_convert_gap(_get_difference(left, right)))
        case Operator.NOT_CONTAINS:
            return negate_distances(_convert_gap(_count_missing(left, right)))
        case Operator.LESS | Operator.LESS_OR_EQUAL:
            left, right = right, left
    is_strict = operator in (Operator.LESS, Operator.GREATER)
    if type(left) is type(right) is InkList:
        # An empty list is below every item. The smallest item of the greater list decides.
        left, right = left[0].value if left else -1, right[-1 if is_strict else 0].value if right else -1
    if type(left) not in NUMBER_TYPES or type(right) not in NUMBER_TYPES:
        return _UNKNOWN_DISTANCES
    margin = left - right
    if margin > 0 or (margin == 0 and not is_strict):
        return _scale_gap(margin + (not is_strict)), 0.0
    return 0.0, _scale_gap(is_strict - margin)


def negate_distances(distances: Distances) -> Distances:
    return distances[1], distances[0]


def _convert_gap(gap: float) -> Distances:
    """Return the distances of a test that is true if `gap` is 0."""
    return (0.0, _scale_gap(gap)) if gap else (1.0, 0.0)


def _scale_gap(gap: float) -> float:
    """Return a logarithm, so that one large gap does not hide the others in a sum. A gap of 1 gives 1."""
    return math.log2(1 + gap) if math.isfinite(gap) else 1000.0


def _get_magnitude(value: Any) -> float:
    return abs(value) if type(value) in NUMBER_TYPES else 0


def _get_difference(left: Any, right: Any) -> float:
    if type(left) in NUMBER_TYPES and type(right) in NUMBER_TYPES:
        return _get_magnitude(left - right)
    if type(left) is type(right) is InkList:
        if len(left) == len(right) == 1 and left[0].origin == right[0].origin:
            return abs(left[0].value - right[0].value) or left != right
        return len(left.members ^ right.members)
    if type(left) is type(right) is str:
        return len(left) + len(right) - 2 * _get_prefix_length(left, right) or left != right
    return bool(left != right)


def _count_missing(container: Any, content: Any) -> int:
    if type(container) is type(content) is InkList:
        return len(content.members - container.members) if content else 1
    container, content = str(container), str(content)
    if content in container:
        return 0
    # Appending can complete a match only if a suffix of `container` starts it.
    lengths = range(min(len(content), _MAX_COMPARED_LENGTH), 0, -1)
    return len(content) - next((length for length in lengths if container.endswith(content[:length])), 0)


def _get_prefix_length(left: str, right: str) -> int:
    pairs = enumerate(zip(left[:_MAX_COMPARED_LENGTH], right, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(left), len(right)))
