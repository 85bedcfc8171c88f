"""The result of a check: the issues of each save, their grouping by cause, and their JSON keys."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, NamedTuple

from inkterm.analysis.paths import ChoicePath
from inkterm.errors import SourceLocation
from inkterm.migration.report import Proposal


class Outcome(StrEnum):
    """Declared in descending severity. The values are part of the JSON output."""

    BREAKS = "break"
    SILENTLY_WRONG = "silently_wrong"
    """Occurs only under a strategy that is compared with carry."""
    LOSES_TURNS = "lose_turns"
    NEEDS_REVIEW = "need_review"
    OK = "fine"

    @property
    def severity_rank(self) -> int:
        """0 for the most severe outcome."""
        return list(Outcome).index(self)


class IssueLocation(NamedTuple):
    file: str
    line: int
    is_old: bool = False
    """Whether the line is in the old version, because the new version has no corresponding line."""


def create_issue_location(location: tuple[str, int] | None, *, is_old: bool = False) -> IssueLocation | None:
    return location and IssueLocation(*location, is_old)


@dataclass(frozen=True, slots=True, eq=False)
class Issue:
    """One problem of one save. Issues with the same cause compare equal."""

    outcome: Outcome
    message: str
    location: IssueLocation | None = None
    detail: str = ""
    """The values observed in this save."""
    continuation: tuple[str, ...] = ()
    """The texts of the choices that reproduce the issue after migration."""
    hint: str | None = None
    """The migration rule that confirms an uncertain match."""
    counter_hint: str | None = None
    """The migration rule that rejects it."""
    remedy: str = ""
    is_migration_only: bool | None = None
    """For a runtime error, whether no new game reproduced it. None for other issues."""
    is_rejection: bool = False
    """Whether reading or migrating the save raised an error."""
    proposals: tuple[Proposal, ...] = ()
    """Alternative rules that settle it, the recommended one first."""
    old_source: SourceLocation | None = None
    """The subject in the old version, if `location` is in the new one."""
    error_key: Hashable = None
    """Identifies a runtime error, whose message quotes numbers that vary between games."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Issue) and self._get_cause_key() == other._get_cause_key()

    def __hash__(self) -> int:
        return hash(self._get_cause_key())

    def _get_cause_key(self) -> Hashable:
        return self.outcome, self.error_key or self.message


class SaveResult(NamedTuple):
    save: ChoicePath | str
    """The path of a generated save, or the name of a file."""
    issues: tuple[Issue, ...] = ()
    choice_texts: tuple[str, ...] = ()
    """The choices that led to the save. Empty if it has no issues."""
    is_inkle_format: bool = False
    is_readable: bool = True
    save_point: str | None = None
    """When in its last turn the save was made, under the loader strategy."""

    @property
    def outcome(self) -> Outcome:
        outcomes = (issue.outcome for issue in self.issues)
        return min(outcomes, key=lambda outcome: outcome.severity_rank, default=Outcome.OK)


class Cause(NamedTuple):
    """A group of equal issues."""

    issue: Issue
    save_count: int
    example: SaveResult
    """The save that reproduces the issue in the fewest choices. If `save_count` is 0, it is a new game."""

    def to_data(self) -> dict[str, Any]:
        save, issue, location = self.example.save, self.issue, self.issue.location
        data: dict[str, Any] = {
            "outcome": issue.outcome,
            "message": issue.message,
            "source": location and {"file": location.file, "line": location.line, "is_old": location.is_old},
            "detail": issue.detail,
            "then": issue.continuation,
            "hint": issue.hint,
            "counter_hint": issue.counter_hint,
            "advice": issue.remedy,
            "only_migrated": issue.is_migration_only,
            "is_refusal": issue.is_rejection,
            "saves": self.save_count,
            "path": self.example.choice_texts,
            "save_point": self.example.save_point,
            "rules": [proposal.to_data() for proposal in issue.proposals],
        }
        if isinstance(save, str):
            return data | {"save": save}
        numbers = [step if isinstance(step, str) else step + 1 for step in save.steps]
        return data | {"seed": save.seed, "choice_numbers": numbers}


class ChoiceCoverage(NamedTuple):
    """The explorer's coverage of the old story."""

    choice_count: int
    unreached_titles: tuple[str, ...]


class CheckResult(NamedTuple):
    strategy: str
    seed: int
    save_results: list[SaveResult]
    coverage: ChoiceCoverage | None
    """None if the caller supplied save files."""
    notes: tuple[str, ...]
    failing_games: tuple[SaveResult, ...] = ()
    """A new game of the new story for each runtime error that the old story does not have."""
    skipped_files: tuple[str, ...] = ()
    """The entries of the given directories that are not saves."""

    @property
    def is_ok(self) -> bool:
        return not self.failing_games and not any(result.issues for result in self.save_results)

    def count_outcomes(self) -> dict[Outcome, int]:
        """Return the number of saves with each outcome, in ascending severity."""
        counts = Counter(result.outcome for result in self.save_results)
        return {outcome: counts[outcome] for outcome in reversed(Outcome)}

    def group_causes(self) -> list[Cause]:
        """Return one cause per distinct issue, by descending severity and then descending save count."""
        occurrences_by_issue: dict[Issue, list[tuple[Issue, SaveResult]]] = {}
        for result in self.save_results:
            for issue in result.issues:
                occurrences_by_issue.setdefault(issue, []).append((issue, result))
        causes = [*map(_create_cause, occurrences_by_issue.values())]
        causes += (
            Cause(issue, 0, game)
            for game in self.failing_games
            for issue in game.issues
            if issue not in occurrences_by_issue
        )
        return sorted(causes, key=lambda cause: (cause.issue.outcome.severity_rank, -cause.save_count))

    def to_data(self) -> dict[str, Any]:
        """Return the result as JSON-serializable data."""
        coverage = self.coverage
        return {
            "ok": self.is_ok,
            "strategy": self.strategy,
            "seed": self.seed,
            "reach": coverage and {"choices": coverage.choice_count, "unreached": coverage.unreached_titles},
            "saves": len(self.save_results),
            "counts": self.count_outcomes(),
            "causes": [cause.to_data() for cause in self.group_causes()],
            "files": {
                result.save: result.outcome for result in self.save_results if isinstance(result.save, str)
            },
            "skipped_files": self.skipped_files,
            "notes": self.notes,
        }


def _create_cause(occurrences: list[tuple[Issue, SaveResult]]) -> Cause:
    issue, example = min(occurrences, key=_count_reproduction_steps)
    if any(other_issue.is_migration_only is False for other_issue, _ in occurrences):
        issue = replace(issue, is_migration_only=False)
    return Cause(issue, len(occurrences), example)


def _count_reproduction_steps(occurrence: tuple[Issue, SaveResult]) -> int:
    issue, result = occurrence
    return len(result.choice_texts) + len(issue.continuation)
