"""Detects control flow changes that affect a saved turn whose choice path is not recorded."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

from inkterm.analysis.choice_groups import START_THREAD_TOKEN
from inkterm.analysis.elements import ElementKind, StoryElement, Token, TokenKind, extract_texts
from inkterm.analysis.outline import Outline
from inkterm.migration.matching.alignment import Alignment
from inkterm.runtime.turn import Turn
from inkterm.story_format.container import COUNTS_VISITS
from inkterm.story_format.instructions import Command

_TERMINATORS = Token(TokenKind.OPERATION, Command.END), Token(TokenKind.OPERATION, Command.DONE)


def find_changed_threads(alignment: Alignment) -> Iterator[StoryElement]:
    """Yield the old knots and stitches whose sequence of thread targets changed."""
    for old in alignment.old.elements_by_kind[ElementKind.KNOT]:
        new = alignment.old_to_new.get(old)
        if new and _list_thread_targets(alignment, old) != _list_thread_targets(alignment, new):
            yield old


def find_removed_endings(alignment: Alignment) -> Iterator[StoryElement]:
    """Yield the old knots and choices from which an END or DONE was removed."""
    for old in (alignment.old.root, *iter_ending_owners(alignment.old)):
        new = alignment.old_to_new.get(old)
        if new and _count_terminators(new) < _count_terminators(old):
            yield old


def find_possible_endings(outline: Outline, turn: Turn, visit_counts: Mapping[str, int]) -> list[str]:
    """Return the knots in which a finished game can have ended, from its last line and its visit counts."""
    owners = [
        owner
        for owner in iter_ending_owners(outline)
        if not any(
            container and container.flags & COUNTS_VISITS and container.path not in visit_counts
            for container in (owner.counted_container, owner.knot.counted_container)
        )
    ]
    last_texts = [line.text for line in turn.lines if line.text][-1:]
    printing_owners = [owner for owner in owners if set(last_texts) & set(extract_texts(owner.tokens))]
    return [owner.knot.path for owner in printing_owners or owners]


def iter_ending_owners(outline: Outline) -> Iterator[StoryElement]:
    """Yield the knots and choices that contain an END or DONE, apart from the top of the story."""
    owners = (
        owner for knot in outline.elements_by_kind[ElementKind.KNOT] for owner in knot.iter_choice_tree()
    )
    return (owner for owner in owners if owner is not outline.root and _count_terminators(owner))


def find_forwarding_knots(alignment: Alignment) -> Iterator[StoryElement]:
    """Yield the old knots and stitches that now consist of one divert."""
    for old in alignment.old.elements_by_kind[ElementKind.KNOT]:
        new = alignment.old_to_new.get(old)
        if new and old.children and not new.children and len(new.tokens) == 1:
            target = next(alignment.new.iter_divert_targets(new), None)
            if target and target.parent is not new:
                yield old


def _count_terminators(owner: StoryElement) -> int:
    return sum(token in _TERMINATORS for token in owner.tokens)


def _list_thread_targets(alignment: Alignment, knot: StoryElement) -> list[Token]:
    pairs = (pair for owner in knot.iter_choice_tree() for pair in pairwise(owner.tokens))
    return [alignment.normalize_token(target) for token, target in pairs if token == START_THREAD_TOKEN]
