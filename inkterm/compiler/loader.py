"""Read a story's source files, resolve INCLUDE statements, and merge the files into one syntax tree."""

import os
from collections.abc import Callable
from pathlib import Path

from inkterm import limits
from inkterm.compiler.diagnostics import DiagnosticCollector
from inkterm.compiler.nodes import Divert, Flow, Gather, Include, Node, Text
from inkterm.compiler.parser import parse_file
from inkterm.compiler.parser.scanner import normalize_line_endings, remove_comments
from inkterm.compiler.weave import build_flow_weave, split_flows
from inkterm.errors import SourceLocation, StoryFileError
from inkterm.files import decode_text

type FileReader = Callable[[Path], bytes]

_SIZE_LIMIT_TEXT = f"{limits.FILE_BYTES // 2**20} MiB"


def read_from_disk(path: Path) -> bytes:
    """Read at most one byte more than the size limit, so that the caller can detect an oversized file."""
    with path.open("rb") as file:
        return file.read(limits.FILE_BYTES + 1)


def read_source(path: Path, read: FileReader) -> str:
    """Return `read(path)` decoded as UTF-8, or raise StoryFileError."""
    try:
        data = read(path)
    except FileNotFoundError as error:
        raise StoryFileError(f"{path}: there is no such file; check the name and the directory") from error
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else error
        raise StoryFileError(f"{path}: cannot be read ({cause}); specify a readable ink file") from error
    if len(data) > limits.FILE_BYTES:
        raise StoryFileError(f"{path}: is larger than {_SIZE_LIMIT_TEXT}; check that it is an ink file")
    return decode_text(data, str(path), StoryFileError)


def find_include_names(source: str) -> list[str]:
    """Return the file names in the INCLUDE statements of `source`, without parsing the rest of it."""
    lines = map(str.strip, remove_comments(normalize_line_endings(source)).split("\n"))
    return [line.removeprefix("INCLUDE").strip() for line in lines if line.startswith("INCLUDE")]


def load_syntax_tree(path: Path, source: str, read: FileReader, collector: DiagnosticCollector) -> Flow:
    """Parse `source`, the text of the main file `path`, and its includes. Return the root flow."""
    collector.files[path] = None
    content, flows = _IncludeLoader(path.parent, read, collector).load_file(path, source, ())
    start_location = SourceLocation(str(path), 1)
    # Top-level content ends in an implicit `- -> DONE`, so it never has a loose end.
    end_location = content[-1].location if content else start_location
    content += [Gather(end_location, "", 1), Divert(end_location, ["DONE"], [])]
    return Flow(start_location, "", "story", False, [], build_flow_weave(content), flows)


class _IncludeLoader:
    def __init__(self, base_directory: Path, read: FileReader, collector: DiagnosticCollector) -> None:
        self._base_directory = base_directory
        self._read = read
        self._collector = collector
        self._include_count = 0
        self._character_count = 0
        self._first_includes: dict[str, Include] = {}
        """The INCLUDE statement that loaded each file, by real path."""

    def load_file(self, path: Path, source: str, ancestors: tuple[str, ...]) -> tuple[list[Node], list[Flow]]:
        """Return the top-level content with includes expanded, and the flows with included ones last."""
        statements, includes = parse_file(str(path), source, self._collector)
        include_stack = (*ancestors, os.path.normpath(path))
        ignored_includes = dict.fromkeys(includes)
        top_level_nodes, flows = split_flows(statements)
        content: list[Node] = []
        for node in top_level_nodes:
            if not isinstance(node, Include):
                content.append(node)
                continue
            del ignored_includes[node]
            included_content, included_flows = self._load_include(node, include_stack)
            if weave := build_flow_weave(included_content):
                content.append(weave)
            if weave or included_flows:
                content.append(Text(node.location, "\n"))
            flows += included_flows
        for include in ignored_includes:
            self._read_included_file(include)
            self._collector.add_warning(
                include.location, "this INCLUDE has no effect here; move it to the top of the file"
            )
        return content, flows

    def _load_include(
        self, include: Include, include_stack: tuple[str, ...]
    ) -> tuple[list[Node], list[Flow]]:
        collector, location = self._collector, include.location
        if len(include_stack) > limits.INCLUDE_DEPTH:
            collector.raise_fatal_error(
                location,
                f"includes are nested more than {limits.INCLUDE_DEPTH} deep; "
                "include the files from the main file",
            )
        if (included_file := self._read_included_file(include)) is None:
            return [], []
        path, source = included_file
        if (normalized_path := os.path.normpath(path)) in include_stack:
            cycle = " -> ".join((*include_stack[include_stack.index(normalized_path) :], normalized_path))
            collector.add_error(
                location, f"a file includes itself ({cycle}); remove one of these INCLUDE lines"
            )
            return [], []
        first_include = self._first_includes.setdefault(os.path.normcase(os.path.realpath(path)), include)
        if first_include is not include:
            file, line = first_include.location
            collector.add_warning(
                location,
                f"{include.name} is already included at {file}:{line}, so this INCLUDE is skipped; "
                "remove it, because inklecate would compile the file twice",
            )
            return [], []
        return self.load_file(path, source, include_stack)

    def _read_included_file(self, include: Include) -> tuple[Path, str] | None:
        """Return the path and the source of `include`, or report an error and return None."""
        collector, location = self._collector, include.location
        self._include_count += 1
        if self._include_count > limits.INCLUDES:
            collector.raise_fatal_error(
                location, f"more than {limits.INCLUDES} includes; include each file only once"
            )
        try:
            path, source = self._resolve_include(include.name)
        except StoryFileError as error:
            collector.add_error(location, f"cannot include {error}")
            collector.has_missing_include = True
            return None
        self._character_count += len(source)
        if self._character_count > limits.FILE_BYTES:
            collector.raise_fatal_error(
                location,
                f"the included files total more than {_SIZE_LIMIT_TEXT}; include each file only once",
            )
        return path, source

    def _resolve_include(self, name: str) -> tuple[Path, str]:
        """Return the path and the source of the include `name`, relative to the main file's directory.

        Backslash separators and mismatched letter case are accepted, as on Windows.
        """
        relative_path = Path(name.replace("\\", "/"))
        path = self._base_directory / relative_path
        try:
            return path, self._read_include(path)
        except StoryFileError as error:
            is_missing = isinstance(error.__cause__, FileNotFoundError)
            actual_path = (
                _find_path_ignoring_case(self._base_directory, relative_path) if is_missing else None
            )
            if actual_path is None or actual_path == path:
                raise
        self._collector.files.pop(path)
        return actual_path, self._read_include(actual_path)

    def _read_include(self, path: Path) -> str:
        self._collector.files[path] = None
        return read_source(path, self._read)


def _find_path_ignoring_case(base_directory: Path, relative_path: Path) -> Path | None:
    path = base_directory
    for component in relative_path.parts:
        try:
            if not (path / component).exists():
                component = min(
                    entry.name for entry in path.iterdir() if entry.name.lower() == component.lower()
                )
        except OSError, ValueError:
            return None
        path /= component
    return path
