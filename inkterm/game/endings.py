"""Groups the nodes at which a game ended into distinct endings."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from inkterm.game.tree_queries import get_last_lines
from inkterm.runtime.turn import Line
from inkterm.saves.nodes import Node
from inkterm.story import Story
from inkterm.story.host import iter_instructions
from inkterm.story_format.instructions import Text

type EndingKey = tuple[str, ...]

_HEADING_PATTERN = r"(?i)<h[1-6][^<>]*+>([^<>]++)</h[1-6]>"
_ENDING_NUMBER_PATTERN = r"(?i)\bend(?:ing)?\W*+\d"


class Ending(NamedTuple):
    node: Node
    """The first node that reached it."""
    last_lines: tuple[Line, ...]
    reached_at: float | None
    """Seconds since the epoch, or None if the game kept no branches at the time."""
    count: int  # type: ignore[assignment]  # It hides `tuple.count`.
    """The number of nodes that reached it."""


def list_endings(nodes: Iterable[Node], story: Story) -> list[Ending]:
    """Return the distinct endings of `nodes`, in order."""
    endings: dict[EndingKey, Ending] = {}
    for node in nodes:
        last_lines = get_last_lines(node)
        key = compute_ending_key(last_lines, story)
        ending = endings.get(key) or Ending(node, last_lines, node.reached_at, 0)
        endings[key] = ending._replace(count=ending.count + 1)
    return list(endings.values())


def compute_ending_key(last_lines: Iterable[Line], story: Story) -> EndingKey:
    """Return the texts of `last_lines` without what is incidental, such as a score.

    A heading that prints a string, as in `<h3>{name}</h3>`, names the ending, so it is the whole key.
    A fixed heading may be shared by all endings.
    """
    texts = []
    for text in (line.text for line in last_lines):
        heading = re.fullmatch(_HEADING_PATTERN, text)
        if heading and _is_literal(name := heading[1].strip(), story) and not _is_literal(text, story):
            return (name,)
        masked_text = re.sub(r"-?\d+(?:\.\d+)?", "0", text)
        is_fixed = masked_text == text or _is_literal(text, story)
        texts.append(text if is_fixed or re.search(_ENDING_NUMBER_PATTERN, text) else masked_text)
    return tuple(texts)


def _is_literal(text: str, story: Story) -> bool:
    return text in story.get_cached(_collect_literals)


def _collect_literals(story: Story) -> set[str]:
    instructions = (instruction for _, instruction in iter_instructions(story.root))
    return {" ".join(instruction.text.split()) for instruction in instructions if type(instruction) is Text}
