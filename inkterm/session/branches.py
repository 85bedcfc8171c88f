"""Descriptions of branches, and the selection of a neighbouring one."""

from itertools import chain
from typing import NamedTuple

from inkterm.game import Game
from inkterm.game.tree_queries import get_last_lines
from inkterm.game.turn_tree import Branch
from inkterm.reading.cleaning import to_single_line
from inkterm.reading.markup import strip_markup
from inkterm.reading.paragraphs import describe_action
from inkterm.saves.nodes import Node, iter_ancestry


class BranchDescription(NamedTuple):
    """Each field is sanitized, and a single line."""

    name: str
    """The player's name for the branch, or else the action by which it left the other branches."""
    details: str
    last_line: str


def describe_branch(game: Game, branch: Branch) -> BranchDescription:
    dialect = game.story.dialect
    first_node = next(node for node in iter_ancestry(branch.leaf) if node.number <= branch.fork_turn + 1)
    details = [f"turns {first_node.number:,} to {branch.last_turn:,}"]
    details += ["ending"] * branch.is_ending + ["current"] * branch.is_active
    last_lines = get_last_lines(branch.leaf)
    return BranchDescription(
        to_single_line(branch.name) or describe_action(first_node.turn, dialect),
        ", ".join(details),
        strip_markup(last_lines[-1].text, dialect) if last_lines else "",
    )


def find_sideways_node(game: Game, offset: int) -> Node | None:
    """Return the sibling at `offset`, wrapping around, at the fork nearest to the marker. None if no fork.

    The candidates are the marked turn, the next turn, and then the earlier turns.
    """
    node = game.get_node(game.marked_turn)
    next_nodes = [game.get_node(node.number + 1)] if node.number < game.last_turn else []
    for candidate in chain([node], next_nodes, iter_ancestry(node.parent)):
        if len(siblings := game.tree.get_siblings(candidate)) > 1:
            return siblings[(siblings.index(candidate) + offset) % len(siblings)]
    return None
