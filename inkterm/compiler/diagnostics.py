"""Compiler errors, warnings and TODOs, and the collector that accumulates them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NoReturn

from inkterm.errors import InkError, SourceLocation

type Severity = Literal["error", "warning", "todo"]

# A suggestion is compared with every declared name, so one for every error would take quadratic time.
_MAX_SUGGESTION_COUNT = 25
# The comparison is also quadratic in the length of a name, so only this many final characters are used.
_MAX_COMPARED_LENGTH = 80
# One long line can have thousands of problems, and each of them quotes it.
_MAX_QUOTED_LENGTH = 500


def format_source_location(location: SourceLocation) -> str:
    return f"{location.file}:{location.line}"


@dataclass(frozen=True, slots=True)
class Problem:
    """One compiler diagnostic. `source` is the text of its line; `str()` gives the `file:line:` format."""

    severity: Severity
    file: str
    line: int
    message: str
    source: str

    def __str__(self) -> str:
        heading = f"{self.file}:{self.line}: {self.severity}: {self.message}"
        excerpt = self.source.strip()
        if len(excerpt) > _MAX_QUOTED_LENGTH:
            excerpt = excerpt[:_MAX_QUOTED_LENGTH] + "…"
        return f"{heading}\n    {excerpt}" if excerpt else heading


class CompileError(InkError):
    """Compilation failed. `problems` lists every error, and `files` every path that a read was tried on."""

    def __init__(
        self, problems: Iterable[Problem], warnings: Iterable[Problem] = (), files: Iterable[Path] = ()
    ) -> None:
        self.problems = tuple(problems)
        self.warnings = tuple(warnings)
        self.files = tuple(files)
        super().__init__(self.problems, self.warnings, self.files)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class DiagnosticCollector:
    """Accumulates the diagnostics and the source files of one compilation."""

    def __init__(self) -> None:
        self.files: dict[Path, None] = {}
        self.lines_by_file: dict[str, list[str]] = {}
        self.has_errors = False
        # A line with a syntax error may declare any of its identifiers, so errors about them are suppressed.
        self.unparsed_names: set[str] = set()
        self.has_missing_include = False
        self._problems: dict[Problem, None] = {}
        self._remaining_suggestion_count = _MAX_SUGGESTION_COUNT

    def add_problem(self, severity: Severity, location: SourceLocation, message: str) -> None:
        file, line = location
        # A slice cannot fail if a file became shorter between two includes of it.
        source = "".join(self.lines_by_file[file][line - 1 : line])
        self._problems[Problem(severity, file, line, message, source)] = None
        self.has_errors |= severity == "error"

    def add_error(self, location: SourceLocation, message: str) -> None:
        self.add_problem("error", location, message)

    def add_warning(self, location: SourceLocation, message: str) -> None:
        self.add_problem("warning", location, message)

    def add_undefined_name(
        self, location: SourceLocation, kind: str, name: str, get_candidates: Callable[[], Iterable[str]]
    ) -> None:
        """Report that `name` is undefined, and suggest the most similar name in `get_candidates()`."""
        if self.has_missing_include or not self.unparsed_names.isdisjoint(name.split(".")):
            return
        message = f"there is no {kind} called '{name}'"
        if self._remaining_suggestion_count:
            self._remaining_suggestion_count -= 1
            if suggestion := _find_most_similar_name(name, get_candidates()):
                message += f"; did you mean '{suggestion}'?"
        self.add_error(location, message)

    def raise_fatal_error(self, location: SourceLocation, message: str) -> NoReturn:
        """Add an error and abort the compilation. This is for exceeded limits."""
        self.add_error(location, message)
        raise self.build_error()

    def build_error(self) -> CompileError:
        return CompileError(self._get_sorted_problems("error"), self.get_warnings(), self.files)

    def get_warnings(self) -> tuple[Problem, ...]:
        return self._get_sorted_problems("warning", "todo")

    def _get_sorted_problems(self, *severities: Severity) -> tuple[Problem, ...]:
        file_indices = {str(path): index for index, path in enumerate(self.files)}
        problems = (problem for problem in self._problems if problem.severity in severities)
        return tuple(sorted(problems, key=lambda problem: (file_indices[problem.file], problem.line)))


def _find_most_similar_name(name: str, candidates: Iterable[str]) -> str | None:
    from difflib import get_close_matches  # Imported lazily: only a failed compilation needs it.

    candidates_by_key = {
        candidate[-_MAX_COMPARED_LENGTH:].casefold(): candidate
        for candidate in candidates
        if candidate != name
    }
    matches = get_close_matches(name[-_MAX_COMPARED_LENGTH:].casefold(), candidates_by_key, n=1)
    return candidates_by_key[matches[0]] if matches else None
