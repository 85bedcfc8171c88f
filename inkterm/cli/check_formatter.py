"""Formats a `CheckResult` as JSON data, or as text that fits the terminal."""

import os
import shlex
import subprocess
from collections.abc import Iterator, Sequence
from textwrap import wrap
from typing import Any

from inkterm.check import Cause, CheckResult
from inkterm.check.descriptions import (
    format_cause_title,
    format_outcome_counts,
    get_missing_version,
    iter_example_fields,
)
from inkterm.formatting import format_count, truncate_text
from inkterm.migration.report import Proposal
from inkterm.migration.rules import format_rule, format_table_header, get_rules_path
from inkterm.reading.cleaning import to_single_line
from inkterm.story import Story

_FIELD_LABEL_WIDTH = 6
_FIELD_MARGIN = 11
"""The columns of a row that are unavailable to a field's value."""
_MAX_LISTED_FILES = 4
_MIN_WIDTH, _MAX_WIDTH = 40, 120
_SHELL_ROW_COUNT = 2
"""The rows occupied by the command line and the next prompt."""


class CheckFormatter:
    def __init__(self, result: CheckResult, old_argument: str, new_story: Story) -> None:
        """`old_argument` is the OLD command-line argument: a file path or a git revision."""
        self._result, self._old_argument, self._new_story = result, old_argument, new_story
        self._causes = result.group_causes()
        self._width = _MAX_WIDTH

    def to_data(self) -> dict[str, Any]:
        data = self._result.to_data()
        for cause_data, cause in zip(data["causes"], self._causes, strict=True):
            cause_data["command"] = self._format_play_command(cause)
        return data | {"hints_file": str(get_rules_path(self._new_story))}

    def format_rows(self, terminal_size: os.terminal_size, *, show_all: bool) -> list[str]:
        """Return the details of the first cause and of as many others as fit, then one row per cause."""
        self._width = max(min(terminal_size.columns - 1, _MAX_WIDTH), _MIN_WIDTH)
        rows, coverage = [*self._format_summary(show_all=show_all)], self._result.coverage
        max_row_count = terminal_size.lines - _SHELL_ROW_COUNT
        for index, cause in enumerate(self._causes):
            cause_rows, remaining_causes = ["", *self._format_cause(index + 1, cause)], self._causes[index:]
            reserved_count = min(len(remaining_causes) + 1, max_row_count // 3) if remaining_causes[1:] else 0
            if index and not show_all and len(rows) + len(cause_rows) + reserved_count > max_row_count:
                available_count = max_row_count - len(rows) - 2
                return [*rows, "", *self._format_cause_list(remaining_causes, index + 1, available_count)]
            rows += cause_rows
        if show_all and coverage and coverage.unreached_titles:
            rows += ["", "Never reached:"]
            rows += [f"  {to_single_line(title)}" for title in coverage.unreached_titles]
        return rows

    def _format_summary(self, *, show_all: bool) -> Iterator[str]:
        result, coverage = self._result, self._result.coverage
        if coverage and coverage.choice_count:
            reached_count = coverage.choice_count - len(coverage.unreached_titles)
            percentage = 100 * reached_count // coverage.choice_count
            total = format_count(coverage.choice_count, "choice")
            yield f"Reached {reached_count:,} of {total} ({percentage}%)."
        yield from self._wrap_text("", format_outcome_counts(result))
        if result.failing_games:
            errors = format_count(len(result.failing_games), "error")
            yield from self._wrap_text("", f"New games meet {errors} that the old version does not have.")
        if result.strategy == "official" and any(save.issues for save in result.save_results):
            remedy = "ship the loader from inkterm export, or convert each save with inkterm migrate."
            yield from self._wrap_text("Fix: ", remedy)
        if names := result.skipped_files:
            omitted_count = 0 if show_all else max(len(names) - _MAX_LISTED_FILES, 0)
            suffix = f", and {omitted_count:,} more that --all lists" if omitted_count else ""
            listed_names = ", ".join(names[: len(names) - omitted_count])
            heading = f"Skipped {format_count(len(names), 'file')} in which no save was found"
            yield from self._wrap_text("Note: ", f"{heading}: {listed_names}{suffix}.")
        for note in result.notes:
            yield from self._wrap_text("Note: ", note)

    def _format_cause(self, number: int, cause: Cause) -> Iterator[str]:
        issue = cause.issue
        yield from self._wrap_text(f"{number}. ", format_cause_title(cause))
        if issue.is_migration_only:
            yield _format_field("Who", "Only migrated players meet this.")
        elif issue.is_migration_only is not None and cause.save_count:
            yield _format_field("Who", "New players meet this too.")
        if location := issue.location:
            suffix = " in the old version" if location.is_old else ""
            yield _format_field("At", f"{location.file}:{location.line}{suffix}")
        for label, value in iter_example_fields(cause, self._new_story, self._width - _FIELD_MARGIN):
            yield _format_field(label, value)
        if command := self._format_play_command(cause):
            yield _format_field("Open", command)
        yield from format_proposals(issue.proposals, self._new_story)
        if issue.remedy:
            yield from self._wrap_text(_format_field("Or" if issue.proposals else "Fix", ""), issue.remedy)

    def _format_cause_list(self, causes: Sequence[Cause], first_number: int, max_count: int) -> Iterator[str]:
        """Yield the titles of at most `max_count` causes, and a footer row."""
        listed_causes = causes[: max(max_count, 0)]
        for number, cause in enumerate(listed_causes, first_number):
            yield truncate_text(f"{number}. {format_cause_title(cause)}", self._width)
        omitted_count = len(causes) - len(listed_causes)
        prefix = f"And {format_count(omitted_count, 'more cause')}. " if omitted_count else ""
        yield f"{prefix}Add --all to see each in full."

    def _format_play_command(self, cause: Cause) -> str | None:
        """Return the command that opens `cause.example`, using carry if the checked strategy rejects it."""
        save, strategy, is_rejection = cause.example.save, self._result.strategy, cause.issue.is_rejection
        if not cause.example.is_readable or (is_rejection and strategy == "carry"):
            return None
        argv = ["inkterm", "play", str(self._new_story.entry_path)]
        if cause.example.is_inkle_format or (cause.save_count and not isinstance(save, str)):
            argv += ["--from", self._old_argument]
        if isinstance(save, str):
            argv += ["--load", save]
        else:
            argv += ["--seed", str(save.seed), "--path", save.format_steps()]
        if cause.save_count and not is_rejection and strategy not in ("carry", "loader"):
            argv += ["--strategy", strategy]
        return subprocess.list2cmdline(argv) if os.name == "nt" else shlex.join(argv)

    def _wrap_text(self, prefix: str, text: str) -> list[str]:
        return wrap(
            to_single_line(text),
            self._width,
            initial_indent=prefix,
            subsequent_indent=" " * (len(prefix) or 2),
            break_on_hyphens=False,
        )


def format_proposals(proposals: Sequence[Proposal], story: Story) -> Iterator[str]:
    """Yield the rows for alternative rules. Those of each rule are valid TOML."""
    if not proposals:
        return
    alternatives = "one of these " if proposals[1:] else ""
    yield _format_field("Fix", f"Add {alternatives}to {get_rules_path(story)}:")
    previous_version = None
    for proposal in sorted(proposals, key=lambda proposal: proposal.version or ""):
        if proposal.version and proposal.version != previous_version:
            yield _format_field("", f"  {format_table_header(proposal.version)}")
        previous_version = proposal.version
        yield _format_field("", f"  {format_rule(proposal.rule)}  # {to_single_line(proposal.effect)}")
    if version := get_missing_version([proposal.rule for proposal in proposals], story):
        yield _format_field("", f"For set or redirect, start the story with: # version: {version}")


def _format_field(label: str, value: str) -> str:
    return f"   {label:<{_FIELD_LABEL_WIDTH}}{value}"
