"""Matches the lines, assignments and calls of two versions, to locate a save that was made in mid-turn."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import product

from rapidfuzz.distance import Indel, LCSseq

from inkterm.analysis.elements import ElementKind, StoryElement
from inkterm.analysis.outline import Outline
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.plan import MigrationPlan
from inkterm.story_format.container import GLOBAL_DECLARATIONS, Container
from inkterm.story_format.instructions import (
    RETURN_TARGET,
    Command,
    Divert,
    DivertKind,
    ExternalCall,
    Literal,
    NestedContainer,
    Text,
    VariableWrite,
)

_OWNER_KINDS = ElementKind.KNOT, ElementKind.CHOICE
_MAX_SCORED_PAIR_COUNT = 2500
"""A longer run of edited anchors, as in a translation, is paired by kind and order alone."""
_MIN_MOVED_TEXT_LENGTH = 12
_MIN_SIMILARITY_ACROSS_DEPTHS = 0.5
_BASE_PAIR_SCORE = 0.1


class AnchorKind(Enum):
    LINE = auto()
    ASSIGNMENT = auto()
    TUNNEL_CALL = auto()
    THREAD_CALL = auto()
    FUNCTION_CALL = auto()


@dataclass(eq=False, slots=True)
class Anchor:
    """An instruction at or after which a call stack frame can be saved, or that must not run twice."""

    kind: AnchorKind
    name: str
    """The variable or the callee, as the new story calls it."""
    container: Container
    index: int
    stop_index: int
    """The index after it or, for an assignment, after its statement."""
    text: str
    """The text and the literals of its line so far."""
    context: str = ""
    """If `text` is empty, the last that was not."""
    depth: int = 0
    """The number of enclosing conditional and sequence branches."""
    offset: int = 0
    """For a function call, the distance from the start of its expression. It determines the operand stack."""

    @property
    def identity(self) -> Hashable:
        """What two anchors must share to be matched."""
        return self.kind, self.name, self.offset


class AnchorMatching:
    """An owner is a knot, a stitch or a choice. Its anchors exclude those of the owners nested in it."""

    def __init__(self, alignment: Alignment, plan: MigrationPlan) -> None:
        def rename_variable(owner: StoryElement, name: str) -> str:
            return plan.variables.get(name) or plan.map_temp(owner.knot.path, name) or name

        self.old_by_owner = _collect_anchors(alignment.old, rename_variable, plan.divert_targets.get)
        self.new_by_owner = _collect_anchors(alignment.new, lambda _, name: name, lambda path: path)
        self.old_to_new: dict[Anchor, Anchor] = {}
        for owner, old_anchors in self.old_by_owner.items():
            if new_owner := alignment.old_to_new.get(owner):
                self.old_to_new.update(_match_sequences(old_anchors, self.new_by_owner.get(new_owner, [])))
        self._match_moved_lines()

    def _match_moved_lines(self) -> None:
        """Match the lines that are unique in both versions, in preference to a match with an edited line."""
        old_lines, new_lines = (
            _index_unique_lines(anchor for anchors in by_owner.values() for anchor in anchors)
            for by_owner in (self.old_by_owner, self.new_by_owner)
        )
        new_to_old = {new: old for old, new in self.old_to_new.items()}
        for text, old in old_lines.items():
            if (new := new_lines.get(text)) and self.old_to_new.get(old) is not new:
                if (displaced := new_to_old.get(new)) and self.old_to_new.get(displaced) is new:
                    del self.old_to_new[displaced]
                self.old_to_new[old] = new


def _index_unique_lines(anchors: Iterable[Anchor]) -> dict[str, Anchor]:
    lines = [anchor for anchor in anchors if anchor.kind is AnchorKind.LINE]
    counts = Counter(line.text for line in lines)
    return {
        line.text: line
        for line in lines
        if counts[line.text] == 1 and len(line.text) >= _MIN_MOVED_TEXT_LENGTH
    }


def _collect_anchors(
    outline: Outline,
    rename_variable: Callable[[StoryElement, str], str],
    rename_path: Callable[[str], str | None],
) -> dict[StoryElement, list[Anchor]]:
    owners = [owner for kind in _OWNER_KINDS for owner in outline.elements_by_kind[kind]]
    owner_containers = {owner.counted_container for owner in owners}

    text = ""

    def iter_anchors(owner: StoryElement, container: Container, depth: int) -> Iterator[Anchor]:
        nonlocal text
        expression_start = None
        for index, instruction in enumerate(instructions := container.instructions):
            kind, name, stop_index = None, "", index + 1
            if instruction is Command.NEWLINE:
                kind = AnchorKind.LINE
            elif type(instruction) is Text:
                text += instruction.text
            elif type(instruction) is Command:
                if instruction in (Command.BEGIN_EVALUATION, Command.END_EVALUATION):
                    expression_start = index if instruction is Command.BEGIN_EVALUATION else None
            elif type(instruction) is Literal and isinstance(instruction.value, int | float):
                text += str(instruction.value)
            elif type(instruction) is NestedContainer and (child := container.get_child(index)):
                yield from iter_anchors(owner, child, depth)
            elif type(instruction) is VariableWrite and instruction.name != RETURN_TARGET:
                kind, name = AnchorKind.ASSIGNMENT, rename_variable(owner, instruction.name)
                stop_index += instructions[stop_index : stop_index + 1] == [Command.END_EVALUATION]
            elif type(instruction) is ExternalCall:
                kind, name = AnchorKind.FUNCTION_CALL, instruction.name
            elif type(instruction) is Divert and (kind := _get_call_kind(container, index, instruction)):
                if instruction.is_variable:
                    name = rename_variable(owner, instruction.target)
                elif target := container.find_container(instruction.target):
                    name = rename_path(target.path) or ""
            if kind:
                offset = index - (expression_start or 0) if kind is AnchorKind.FUNCTION_CALL else 0
                yield Anchor(
                    kind, name, container, index, stop_index, text.strip(), depth=depth, offset=offset
                )
                text = text if kind is AnchorKind.FUNCTION_CALL else ""
        for child in container.iter_named_children():
            if child not in owner_containers and child.path != GLOBAL_DECLARATIONS:
                yield from iter_anchors(owner, child, depth + (child.path not in outline.elements_by_path))

    anchors_by_owner = {}
    for owner in owners:
        text = context = ""
        body = owner.counted_container
        anchors_by_owner[owner] = [*iter_anchors(owner, body, 0)] if body else []
        for anchor in anchors_by_owner[owner]:
            anchor.context, context = "" if anchor.text else context, anchor.text or context
    return anchors_by_owner


def _get_call_kind(container: Container, index: int, divert: Divert) -> AnchorKind | None:
    if divert.kind is DivertKind.JUMP:
        is_thread = index > 0 and container.instructions[index - 1] is Command.START_THREAD
        return AnchorKind.THREAD_CALL if is_thread else None
    return AnchorKind.TUNNEL_CALL if divert.kind is DivertKind.TUNNEL_CALL else AnchorKind.FUNCTION_CALL


def _match_sequences(old: Sequence[Anchor], new: Sequence[Anchor]) -> Iterator[tuple[Anchor, Anchor]]:
    """Yield the unchanged anchors in order, and the most similar pairs in each gap between them."""
    old_start = new_start = 0
    blocks = _find_common_blocks(old, new, lambda a: (a.identity, a.text, a.context, a.depth))
    for old_index, new_index, size in blocks:
        yield from _match_edited(old[old_start:old_index], new[new_start:new_index])
        old_start, new_start = old_index + size, new_index + size
        yield from zip(old[old_index:old_start], new[new_index:new_start], strict=True)


def _find_common_blocks(
    old: Sequence[Anchor], new: Sequence[Anchor], get_key: Callable[[Anchor], Hashable]
) -> list[tuple[int, int, int]]:
    """Return the start indices and size of each block with equal keys, ending with an empty block."""
    ids: dict[Hashable, int] = {}
    old_ids, new_ids = ([ids.setdefault(get_key(a), len(ids)) for a in anchors] for anchors in (old, new))
    return [(block.a, block.b, block.size) for block in LCSseq.editops(old_ids, new_ids).as_matching_blocks()]


def _match_edited(old: Sequence[Anchor], new: Sequence[Anchor]) -> Iterator[tuple[Anchor, Anchor]]:
    if len(old) * len(new) > _MAX_SCORED_PAIR_COUNT:
        for old_index, new_index, size in _find_common_blocks(old, new, lambda a: (a.identity, a.depth)):
            yield from zip(old[old_index : old_index + size], new[new_index:], strict=False)
        return
    # The best total score of the anchors from `old[row]` and `new[column]` onwards.
    totals = [[0.0] * (len(new) + 1) for _ in range(len(old) + 1)]
    for row, column in product(reversed(range(len(old))), reversed(range(len(new)))):
        paired_total = totals[row + 1][column + 1] + _score_pair(old[row], new[column])
        totals[row][column] = max(paired_total, totals[row + 1][column], totals[row][column + 1])
    row = column = 0
    while totals[row][column]:
        score = _score_pair(old[row], new[column])
        if score and totals[row][column] == totals[row + 1][column + 1] + score:
            yield old[row], new[column]
            row, column = row + 1, column + 1
        elif totals[row][column] == totals[row + 1][column]:
            row += 1
        else:
            column += 1


def _score_pair(old: Anchor, new: Anchor) -> float:
    if old.identity != new.identity or (old.kind is AnchorKind.LINE and bool(old.text) != bool(new.text)):
        return 0
    similarity = Indel.normalized_similarity(old.text or old.context, new.text or new.context)
    if old.depth == new.depth:
        return _BASE_PAIR_SCORE + similarity
    return similarity if similarity >= _MIN_SIMILARITY_ACROSS_DEPTHS else 0
