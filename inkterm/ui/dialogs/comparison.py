"""The text that compares two branches: where they part, and which variables differ."""

from typing import NamedTuple

from rich.cells import cell_len
from textual.content import Content

from inkterm.formatting import format_count
from inkterm.game.tree_queries import compare_nodes
from inkterm.reading.cleaning import to_single_line
from inkterm.reading.paragraphs import describe_action, describe_value
from inkterm.saves.nodes import Node, find_common_ancestor, list_missing_path
from inkterm.story import Dialect

_MAX_COLUMN_WIDTH = 24


class ComparedBranch(NamedTuple):
    name: str
    last_node: Node


def build_comparison_text(first: ComparedBranch, second: ComparedBranch, dialect: Dialect) -> Content:
    fork = find_common_ancestor(first.last_node, second.last_node)
    lines = [Content(f"They part after turn {fork.number:,}." if fork else "They part at turn 0."), Content()]
    for letter, (name, last_node) in zip("AB", (first, second), strict=True):
        own_nodes = list_missing_path(last_node, (fork,))
        step = f"› {describe_action(own_nodes[0].turn, dialect)}" if own_nodes else "Stops there"
        heading = Content.assemble((f"{letter}  {name}", "bold"), f", to turn {last_node.number:,}")
        lines += heading, Content(f"   {step}")
    variables = compare_nodes(first.last_node, second.last_node).variables
    if not variables:
        return Content("\n").join([*lines, Content("\nAll variables are equal.")])
    table = [(f"{format_count(len(variables), 'difference')}", "A", "B")]
    table += [
        (to_single_line(name), describe_value(a), describe_value(b)) for name, (a, b) in variables.items()
    ]
    widths = [min(max(cell_len(row[column]) for row in table), _MAX_COLUMN_WIDTH) for column in range(3)]
    heading_text, *row_texts = (
        "  ".join(
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in table
    )
    return Content("\n").join(
        [*lines, Content(), Content.styled(heading_text, "bold"), Content("\n".join(row_texts))]
    )
