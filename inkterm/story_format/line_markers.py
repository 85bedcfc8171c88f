"""Builds a copy of compiled story content that reports the end of each line to the host."""

from typing import Any

from inkterm.story_format.instructions import Command

LINE_END_FUNCTION = "#line"
"""The external function that each marker calls. No ink identifier contains "#"."""


def add_line_markers(node: Any) -> Any:
    """Return `node` with each newline in a marker container, at the same index. All paths stay valid.

    After the newline, a marker generates a choice, which records the call stack, and calls the host.
    """
    if node == Command.NEWLINE:
        call = Command.BEGIN_EVALUATION.value, {"x()": LINE_END_FUNCTION}, Command.POP.value
        body = {"c-0": [Command.DONE.value, None]}
        return [node, {"*": ".^.c-0", "flg": 0}, *call, Command.END_EVALUATION.value, body]
    if type(node) is not list or not node:
        return node
    *instructions, named = node
    if type(named) is dict:
        named = {name: add_line_markers(child) for name, child in named.items()}
    return [*map(add_line_markers, instructions), named]
