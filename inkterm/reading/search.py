"""Case-insensitive search in the rendered paragraphs of a game."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from inkterm.reading.markup import has_markup
from inkterm.reading.paragraphs import build_turn_paragraphs
from inkterm.reading.tags import create_tag_caption, get_speaker
from inkterm.runtime.turn import Turn
from inkterm.story import DEFAULT_DIALECT, Dialect


class SearchMatch(NamedTuple):
    turn_number: int
    paragraph_index: int
    offset: int


def compile_query(query: str) -> re.Pattern[str]:
    return re.compile(re.escape(query), re.IGNORECASE)


def find_next_match(
    turns: Sequence[Turn],
    query: str,
    start: SearchMatch,
    *,
    backwards: bool,
    show_tags: bool,
    dialect: Dialect = DEFAULT_DIALECT,
) -> SearchMatch | None:
    """Return the first match of `query` after `start`, or before it if `backwards`, with wraparound."""
    pattern = compile_query(query)

    def find_matches_in_turn(turn_number: int) -> list[SearchMatch]:
        if not _may_contain_match(turns[turn_number], pattern, show_tags, dialect):
            return []
        matches = [
            SearchMatch(turn_number, index, match.start())
            for index, paragraph in enumerate(
                build_turn_paragraphs(turns[turn_number], dialect, show_tags=show_tags)
            )
            for match in pattern.finditer(paragraph.text)
        ]
        return matches[::-1] if backwards else matches

    step = -1 if backwards else 1
    start_turn_matches = (
        match
        for match in find_matches_in_turn(start.turn_number)
        if (match < start if backwards else match > start)
    )
    turn_numbers = (
        (start.turn_number + step * distance) % len(turns) for distance in range(1, len(turns) + 1)
    )
    return next(chain(start_turn_matches, chain.from_iterable(map(find_matches_in_turn, turn_numbers))), None)


def _may_contain_match(turn: Turn, pattern: re.Pattern[str], show_tags: bool, dialect: Dialect) -> bool:
    """Return False if `pattern` cannot match in `turn`. This avoids building paragraphs for most turns."""
    if not turn.choice or turn.error or turn.warnings or turn.host_operations or dialect.keywords:
        return True
    text = " ".join([turn.choice.text, *(line.text for line in turn.lines)])
    tags = [tag for line in turn.lines for tag in line.tags]
    if has_markup(text, dialect) or (
        tags and (show_tags or get_speaker(tags) or any(create_tag_caption(tag, dialect) for tag in tags))
    ):
        return True
    return not text.isprintable() or pattern.search(text) is not None
