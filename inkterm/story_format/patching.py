"""Builds modified copies of compiled story content, for code that must not depend on its opcodes."""

from collections.abc import Collection
from typing import Any

from inkterm.story_format.container import Container
from inkterm.story_format.instructions import Command, VariableWrite, decode_instruction


def remove_temp_declarations(root: Container, knot_name: str, temp_names: Collection[str]) -> list[Any]:
    """Return a copy of `root.content` in which a knot's declarations of `temp_names` discard their value.

    An empty `knot_name` selects the top-level content. All paths stay valid.
    """

    def patch_node(node: Any) -> Any:
        if type(node) is list:
            return [*map(patch_node, node)]
        if type(node) is not dict:
            return node
        match decode_instruction(node):
            case VariableWrite(name, is_temp=True, is_declaration=True) if name in temp_names:
                return Command.POP.value
        return {key: patch_node(child) for key, child in node.items()}

    *top_level, knots = root.content
    if knot_name:
        return [*top_level, knots | {knot_name: patch_node(knots[knot_name])}]
    return [*patch_node(top_level), knots]


def extract_instructions(container: Container, start: int, stop: int) -> Container:
    """Return a container that executes the instructions `start:stop` of `container`, then ends the flow."""
    content = [*container.content[start:stop], Command.DONE.value, None]
    # Blocks are cached by path, so the name must differ from that of `container`.
    return Container(content, container.parent or container, None, f"${container.path}${start}")
