"""Compile ink source to the same JSON as inklecate 1.2.1, in three stages: parse, resolve, emit."""

from collections.abc import Callable
from functools import cached_property
from os import PathLike
from pathlib import Path

from inkterm.compiler.control_flow import check_control_flow
from inkterm.compiler.diagnostics import CompileError, DiagnosticCollector, Problem
from inkterm.compiler.emitter import emit_json
from inkterm.compiler.layout import Layout
from inkterm.compiler.loader import FileReader, load_syntax_tree, read_from_disk, read_source
from inkterm.compiler.nodes import Choice
from inkterm.compiler.resolver import resolve_names
from inkterm.compiler.symbols import SymbolTable, check_name_collisions

__all__ = ["CompileError", "Compiled", "Problem", "compile_file", "compile_source"]


class Compiled:
    """The result of a compilation: the story JSON, its warnings and TODOs, and its source files."""

    def __init__(self, json: str, collector: DiagnosticCollector, layout: Layout) -> None:
        self.json = json
        self.warnings = collector.get_warnings()
        self.files = tuple(collector.files)
        self._source_runs = [(container.path, container.source_runs) for container in layout.containers]
        self.lines_by_file = collector.lines_by_file
        self.choice_labels = {
            ".".join(container.path): target.name
            for target, container in layout.containers_by_target.items()
            if isinstance(target, Choice) and target.name
        }

    @cached_property
    def source_lines(self) -> dict[str, list[tuple[int, str, int]]]:
        """Map each container path to ascending runs of (first content index, file, line).

        The first run is the container's header. If its content begins on a later line, a second run
        starts at index 0 too, so an instruction belongs to the last run that starts at or before it.
        """
        return {
            ".".join(path): [(index, file, line) for index, (file, line) in runs]
            for path, runs in self._source_runs
        }


def compile_file(
    path: str | PathLike[str], *, count_all_visits: bool = False, read: Callable[[Path], bytes] | None = None
) -> Compiled:
    """Compile the file at `path` and its includes.

    `read` replaces file system reads, and must raise FileNotFoundError for a missing file.
    """
    path, read = Path(path), read or read_from_disk
    return _compile_story(path, read_source(path, read), read, count_all_visits)


def compile_source(text: str, *, name: str = "story.ink", count_all_visits: bool = False) -> Compiled:
    """Compile `text` as the file `name`. Includes are resolved relative to the directory of `name`."""
    return _compile_story(Path(name), text.removeprefix("\ufeff"), read_from_disk, count_all_visits)


def _compile_story(path: Path, source: str, read: FileReader, count_all_visits: bool) -> Compiled:
    collector = DiagnosticCollector()
    symbols = SymbolTable(load_syntax_tree(path, source, read, collector), collector)
    check_name_collisions(symbols, collector)
    resolve_names(symbols, collector)
    check_control_flow(symbols, collector)
    if collector.has_errors:
        raise collector.build_error()
    layout = Layout(collector, count_all_visits=count_all_visits)
    return Compiled(emit_json(symbols, layout, collector), collector, layout)
