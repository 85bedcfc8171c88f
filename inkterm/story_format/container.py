"""The container tree of a compiled story, built lazily from its JSON, and path resolution."""

import re
from collections.abc import Iterator
from typing import Any

from inkterm.errors import ErrorCode, StoryRuntimeError
from inkterm.story_format.instructions import Instruction, VariableWrite, decode_instruction

COUNTS_VISITS, COUNTS_TURNS, COUNTS_START_ONLY = 1, 2, 4
GLOBAL_DECLARATIONS = "global decl"
_NO_NAMED_CHILDREN: dict[str, Any] = {}
_INDEX_DIGIT_LIMIT = 10


class Container:
    """A view of the JSON array `content`: `size` instructions, then the named children and flags."""

    __slots__ = (
        "_children",
        "_instructions",
        "_named",
        "ancestry",
        "content",
        "flags",
        "index",
        "instruction_count",
        "knot_path",
        "name",
        "parent",
        "path",
    )

    def __init__(
        self, content: list[Any], parent: Container | None = None, index: int | None = None, name: str = ""
    ) -> None:
        self.content = content
        self.instruction_count = len(content) - 1 if content else 0
        self.parent = parent
        self.index = index
        """The index in the parent's instructions, or None for a child that is only named."""
        self.flags = 0
        self._instructions: list[Instruction] | None = None
        self._named: dict[str, Any] = _NO_NAMED_CHILDREN
        self._children: dict[int | str, Container] = {}
        if content and type(named := content[-1]) is dict:
            self._named = named
            if type(flags := named.get("#f")) is int:
                self.flags = flags
            if not name and "#n" in named:
                name = str(named["#n"])
        self.name = name
        self.knot_path: str | None = None
        """The cached result of `compute_knot_path`."""
        self.path: str = parent.get_child_path(name or index) if parent else ""
        self.ancestry: tuple[Container, ...] = (self,) + (parent.ancestry if parent else ())
        """This container and its ancestors, ending with the root."""

    def __repr__(self) -> str:
        return f"<Container {self.path!r}>"

    @property
    def instructions(self) -> list[Instruction]:
        """Return the `size` instructions of `content`, decoded on first access."""
        if self._instructions is None:
            self._instructions = [*map(decode_instruction, self.content[: self.instruction_count])]
        return self._instructions

    def compute_knot_path(self) -> str:
        """Return the knot or knot.stitch that contains this container, and cache it in `knot_path`."""
        self.knot_path = get_knot_path(self.path)
        return self.knot_path

    def get_child_path(self, component: int | str | None) -> str:
        return f"{self.path}.{component}" if self.parent else str(component)

    def get_child(self, component: int | str) -> Container | None:
        """Return the child whose instruction index or name is `component`, or None."""
        if child := self._children.get(component):
            return child
        if isinstance(component, int):
            if component < self.instruction_count and type(self.content[component]) is list:
                child = Container(self.content[component], self, component)
        elif type(self._named.get(component)) is list:
            child = Container(self._named[component], self, None, component)
        else:
            for index, token in enumerate(self.content):
                if (
                    type(token) is list
                    and token
                    and type(token[-1]) is dict
                    and token[-1].get("#n") == component
                ):
                    child = self.get_child(index)
                    break
        return child and self._children.setdefault(component, child)

    def iter_inline_children(self) -> Iterator[Container]:
        for index in range(self.instruction_count):
            if type(self.content[index]) is list and (child := self.get_child(index)):
                yield child

    def iter_named_children(self) -> Iterator[Container]:
        """Return an iterator over the children that are not inline instructions."""
        return (child for name in self._named if name not in ("#f", "#n") and (child := self.get_child(name)))

    def find_container(self, path: str) -> Container | None:
        """Return the container at `path`, or None. In a relative path, the leading `.^` is this container."""
        return self._resolve_components(path.split(".")) if path else self.ancestry[-1]

    def find_absolute_path(self, path: str) -> str | None:
        """Return the `path` attribute of `find_container(path)`, without constructing a named child."""
        parent_path, _, name = path.rpartition(".")
        parent = (
            self
            if parent_path == ".^"
            else self.parent
            if parent_path == ".^.^"
            else self.find_container(parent_path)
        )
        if parent and name[:2] == "c-" and type(parent._named.get(name)) is list:
            return parent.get_child_path(name)
        container = self.find_container(path)
        return container.path if container else None

    def resolve_path(self, path: str) -> tuple[Container, int | None]:
        """Return the container and instruction index at `path`. The index is None for a container path."""
        components = path.split(".")
        if components[-1].isdecimal() and len(components[-1]) < _INDEX_DIGIT_LIMIT:
            index = int(components.pop())
            if (container := self._resolve_components(components)) and index <= container.instruction_count:
                return container, index
        elif container := self._resolve_components(components) if path else self.ancestry[-1]:
            return container, None
        raise StoryRuntimeError(
            ErrorCode.PATH_NOT_FOUND, f"the path {path!r} does not exist in the story", path=path
        )

    def _resolve_components(self, components: list[str]) -> Container | None:
        container = self.ancestry[-1]
        if components and not components[0]:
            container, components = self, components[2:]
        for component in components:
            if component == "^":
                next_container = container.parent
            elif component.isdecimal() and len(component) < _INDEX_DIGIT_LIMIT:
                next_container = container.get_child(int(component))
            else:
                next_container = container._children.get(component) or container.get_child(component)
            if next_container is None:
                return None
            container = next_container
        return container


# Compiler-generated names contain a hyphen or a dollar sign, except a few that occur only below an index.
_SOURCE_NAME_PATTERN = r"(?!\d+(?:\.|$))[^-$ .]++(?![^.])"
_KNOT_PATH_PATTERN = re.compile(rf"{_SOURCE_NAME_PATTERN}(?:\.{_SOURCE_NAME_PATTERN})?")


def get_knot_path(path: str) -> str:
    """Return the knot or knot.stitch that contains `path`, or an empty string for top-level content."""
    return match[0] if (match := _KNOT_PATH_PATTERN.match(path)) else ""


def get_parameter_names(container: Container, start: int) -> list[str]:
    """Return the consecutive temps that `container` declares from index `start`, last parameter first."""
    names: list[str] = []
    for index in range(start, container.instruction_count):
        instruction = decode_instruction(container.content[index])
        if not (type(instruction) is VariableWrite and instruction.is_temp and instruction.is_declaration):
            break
        names.append(instruction.name)
    return names
