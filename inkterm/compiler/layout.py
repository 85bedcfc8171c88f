"""Container layout for the JSON format: paths, references between containers, and the source map."""

from typing import NamedTuple

from inkterm import limits
from inkterm.compiler.diagnostics import DiagnosticCollector
from inkterm.compiler.nodes import Choice, Target, WeavePoint
from inkterm.errors import SourceLocation

type InkPath = tuple[str, ...]
type Json = bool | int | float | str | list[Json] | dict[str, Json] | None

COUNT_VISITS, COUNT_TURNS, COUNT_AT_START_ONLY = 1, 2, 4


class ContainerBuilder:
    """A container under construction. It is append-only, so an element's path is final once it is added."""

    __slots__ = ("content", "footer", "path", "source_runs")

    def __init__(self, path: InkPath, location: SourceLocation) -> None:
        self.path = path
        self.content: list[Json] = []
        self.footer: dict[str, Json] = {}
        self.source_runs = [(0, location)]

    def add_tokens(self, *tokens: Json) -> None:
        self.content += tokens

    def add_divert(self, target_path: InkPath, *, is_conditional: bool = False) -> None:
        path = format_shortest_path(self.path, target_path)
        self.add_tokens({"->": path, "c": True} if is_conditional else {"->": path})

    def get_next_path(self) -> InkPath:
        return (*self.path, str(len(self.content)))

    def set_count_flags(self, flags: int) -> None:
        if flags & (COUNT_VISITS | COUNT_TURNS):
            self.footer["#f"] = flags

    def set_source_location(self, location: SourceLocation) -> None:
        """Map the tokens added after this call to `location`."""
        self._remove_empty_run()
        _, current_location = self.source_runs[-1]
        if location != current_location:
            self.source_runs.append((len(self.content), location))

    def append_footer(self) -> None:
        self._remove_empty_run()
        self.content.append(self.footer or None)

    def _remove_empty_run(self) -> None:
        """Remove the last source run if it has no tokens, unless it is the first, which is the header's."""
        start_index, _ = self.source_runs[-1]
        if len(self.source_runs) > 1 and start_index == len(self.content):
            self.source_runs.pop()


class _Relocation(NamedTuple):
    """A pending write of the path of `target` to `instruction[key]`. An empty `origin` makes it absolute."""

    instruction: dict[str, Json]
    key: str
    origin: InkPath
    target: Target


class Layout:
    """All containers of one story, and the container of each knot, stitch, choice and gather."""

    def __init__(self, collector: DiagnosticCollector, *, count_all_visits: bool) -> None:
        self.containers: list[ContainerBuilder] = []
        self.containers_by_target: dict[Target, ContainerBuilder] = {}
        self._relocations: list[_Relocation] = []
        self._collector = collector
        self._count_all_visits = count_all_visits

    def create_container(self, path: InkPath, location: SourceLocation) -> ContainerBuilder:
        if len(path) > limits.CONTAINER_DEPTH:
            self._collector.raise_fatal_error(
                location,
                f"the story is nested more than {limits.CONTAINER_DEPTH} containers deep here (each level of "
                "choices adds two, and each consecutive gather adds one); start a new stitch",
            )
        self.containers.append(ContainerBuilder(path, location))
        return self.containers[-1]

    def add_inline_child(
        self, parent: ContainerBuilder, location: SourceLocation, name: str = ""
    ) -> ContainerBuilder:
        """Append a container to the content of `parent`, where execution falls through into it."""
        child = self.create_container((*parent.path, name) if name else parent.get_next_path(), location)
        parent.set_source_location(location)
        parent.add_tokens(child.content)
        if name:
            child.footer["#n"] = name
        return child

    def add_named_child(
        self, parent: ContainerBuilder, location: SourceLocation, name: str
    ) -> ContainerBuilder:
        """Add a container to the footer of `parent`, where only a divert or a choice can reach it."""
        child = self.create_container((*parent.path, name), location)
        parent.footer[name] = child.content
        return child

    def bind_target(self, target: Target, container: ContainerBuilder) -> None:
        """Make references to `target` resolve to `container`, and set the container's count flags."""
        self.containers_by_target[target] = container
        once_only = isinstance(target, Choice) and target.once_only
        container.set_count_flags(
            COUNT_VISITS * (self._count_all_visits or target.counts_visits or once_only)
            + COUNT_TURNS * target.counts_turns
            + COUNT_AT_START_ONLY * isinstance(target, WeavePoint)
        )

    def add_reference(self, container: ContainerBuilder, key: str, target: Target, **fields: Json) -> None:
        """Append the instruction `{key: path, **fields}`. `finalize_containers` writes the path."""
        instruction: dict[str, Json] = {key: None, **fields}
        container.add_tokens(instruction)
        self._relocations.append(
            _Relocation(instruction, key, () if key == "^->" else container.path, target)
        )

    def finalize_containers(self) -> None:
        for instruction, key, origin, target in self._relocations:
            instruction[key] = format_shortest_path(origin, self.containers_by_target[target].path)
        for container in self.containers:
            container.append_footer()


def format_shortest_path(origin: InkPath, target: InkPath) -> str:
    """Return `target` relative to an instruction in the container `origin` if shorter, otherwise absolute."""
    absolute_path = ".".join(target)
    prefix_length = 0
    for origin_component, target_component in zip(origin, target, strict=False):
        if origin_component != target_component:
            break
        prefix_length += 1
    if not prefix_length:
        return absolute_path
    parent_count = len(origin) + 1 - prefix_length
    relative_path = ".^" * parent_count + "".join(f".{component}" for component in target[prefix_length:])
    return relative_path if len(relative_path) < len(absolute_path) else absolute_path
