"""The result of `audit` as text and as JSON data."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

from inkterm.analysis.audit.coverage import Coverage, compute_coverage, get_line_excerpt
from inkterm.analysis.audit.findings import AuditFinding, FindingKind
from inkterm.analysis.audit.reasons import Cause
from inkterm.analysis.audit.runner import Audit
from inkterm.errors import SourceLocation
from inkterm.formatting import format_count, format_location, truncate_text
from inkterm.reading.cleaning import to_single_line
from inkterm.story.host import get_host_path

_MAX_LISTED_ITEMS = 10
_MAX_LINE_LIST_LENGTH = 100

FINDING_SECTIONS = {
    "errors": (FindingKind.ERROR, FindingKind.DEAD_END),
    "warnings": (FindingKind.WARNING,),
    "loops": (FindingKind.LOOP,),
    "endings": (FindingKind.ENDING,),
}
CAUSE_HEADINGS = {True: "Proven unreachable", False: "Not reached, and not proven unreachable"}


def format_report(audit: Audit, *, shows_all: bool) -> Iterator[str]:
    """Yield the rows of the report. The errors and the summary come last, where they stay on screen."""
    total, by_file, by_knot = compute_coverage(audit)

    def format_section[T](heading: str, items: Sequence[T], format_item: Callable[[T], str]) -> Iterator[str]:
        if items:
            listed_items = items if shows_all or heading == "Errors" else items[:_MAX_LISTED_ITEMS]
            yield from (heading, *(f"  {format_item(item)}" for item in listed_items))
            if omitted_count := len(items) - len(listed_items):
                yield f"  ... and {omitted_count:,} more, which --all lists"
            yield ""

    knots = [item for item in by_knot.items() if shows_all or item[1].reached_count < item[1].line_count]
    knots.sort(key=lambda item: 0 if shows_all else item[1].reached_count - item[1].line_count)
    yield from format_section("Coverage by file", [*by_file.items()], _format_coverage_row)
    yield from format_section("Coverage by knot", knots, _format_coverage_row)
    for is_proven, heading in CAUSE_HEADINGS.items():
        causes = [cause for cause in audit.causes if cause.is_proven == is_proven]
        yield from format_section(heading, causes, lambda cause: _format_cause(audit, cause))
    for name, kinds in reversed(FINDING_SECTIONS.items()):
        findings = audit.get_findings(*kinds)
        yield from format_section(name.title(), findings, lambda finding: _format_finding(audit, finding))
    yield from format_notes(audit)
    yield format_summary(audit, total)


def format_notes(audit: Audit) -> Iterator[str]:
    host_path = get_host_path(audit.story)
    if audit.host.knots:
        knots = truncate_text(", ".join(audit.host.knots), _MAX_LINE_LIST_LENGTH)
        yield f"Whenever the flow stopped, the search entered one of these knots: {knots}."
    if audit.undeclared_externals:
        yield (
            f"These external functions gave 0 or their ink fallback: {', '.join(audit.undeclared_externals)}."
            f" Declare their results in {host_path}."
        )
    if not any(line.location for line in audit.lines):
        yield "A compiled story has no line numbers, so each choice and run of text counts as a line."
    if audit.is_interrupted:
        yield "The audit was interrupted, so this is what it had found so far."


def format_summary(audit: Audit, total: Coverage) -> str:
    counts = [
        format_count(len(findings), name.removesuffix("s"))
        for name, kinds in FINDING_SECTIONS.items()
        if (findings := audit.get_findings(*kinds)) or name in ("errors", "endings")
    ]
    missed_count = total.line_count - total.reached_count - total.unreachable_count
    rest = (
        f": {total.unreachable_count:,} proven unreachable, {missed_count:,} not found"
        if audit.causes
        else ""
    )
    reached = f"{total.reached_count:,} of {format_count(total.line_count, 'line')} ({total.percentage}%)"
    return f"{', '.join(counts)}. Reached {reached}{rest}."


def format_play_command(audit: Audit, finding: AuditFinding) -> str:
    options = "--seed", str(finding.path.seed), "--path", finding.path.format_steps()
    return shlex.join(["inkterm", "play", str(audit.story.entry_path), *options])


def format_position(location: SourceLocation | None, knot_path: str) -> str:
    knot = format_location(knot_path)
    return f"{location.file}:{location.line} {knot}" if location else knot


def convert_to_data(audit: Audit) -> dict[str, Any]:
    total, by_file, by_knot = compute_coverage(audit)
    causes_by_line = {
        line: (index, cause) for index, cause in enumerate(audit.causes) for line in cause.lines
    }
    return {
        "ok": not audit.errors,
        "interrupted": audit.is_interrupted,
        "seed": audit.seed,
        **{
            name: [_convert_finding(audit, finding) for finding in audit.get_findings(*kinds)]
            for name, kinds in FINDING_SECTIONS.items()
        },
        "unreached": [
            _convert_position(audit, line.location, line.owner.knot_path)
            | {
                "text": get_line_excerpt(audit.story, line),
                "reason": cause.explain_line(line),
                "proven": cause.is_proven,
                "cause": index,
            }
            for line in audit.lines
            if line in causes_by_line
            for index, cause in [causes_by_line[line]]
        ],
        "causes": [
            _convert_position(audit, cause.segment.location, cause.segment.knot_path)
            | {
                "kind": cause.kind,
                "reason": cause.reason,
                "proven": cause.is_proven,
                "lines": len(cause.lines),
            }
            for cause in audit.causes
        ],
        "coverage": _convert_coverage(total)
        | {
            "files": {name: _convert_coverage(coverage) for name, coverage in by_file.items()},
            "knots": {name: _convert_coverage(coverage) for name, coverage in by_knot.items()},
        },
        "variables": {name: values.format_values() for name, values in audit.get_variable_ranges().items()},
        "entry_knots": [*audit.host.knots],
        "undeclared_externals": audit.undeclared_externals,
    }


def _format_coverage_row(item: tuple[str, Coverage]) -> str:
    name, coverage = item
    counts = f"{coverage.reached_count:,} of {coverage.line_count:,}"
    return f"{coverage.percentage:3}% {counts:>14}  {name or '(top)'}"


def _format_cause(audit: Audit, cause: Cause) -> str:
    """Return the reason, then the lines as runs such as `story.ink:12-40, 52`, or else the first text."""
    runs: list[list[SourceLocation]] = []
    next_index = None
    for line in sorted(cause.lines, key=lambda line: line.index):
        if line.location:
            if line.index != next_index or runs[-1][0].file != line.location.file:
                runs.append([])
            runs[-1].append(line.location)
            next_index = line.index + 1
    listing = "; ".join(
        f"{file}:"
        + ", ".join(f"{run[0].line}-{run[-1].line}" if run[1:] else str(run[0].line) for run in group)
        for file, group in groupby(runs, lambda run: run[0].file)
    )
    listing = listing or f'from "{get_line_excerpt(audit.story, cause.lines[0])}"'
    line_count = format_count(len(cause.lines), "line")
    return (
        f"{to_single_line(cause.reason)}\n    {line_count}: {truncate_text(listing, _MAX_LINE_LIST_LENGTH)}"
    )


def _format_finding(audit: Audit, finding: AuditFinding) -> str:
    label = "Dead end. " if finding.kind is FindingKind.DEAD_END else ""
    position = format_position(finding.location, finding.knot_path)
    message = to_single_line(finding.full_message)
    return f"{position}{message and ': '}{label}{message}\n    {format_play_command(audit, finding)}"


def _convert_position(audit: Audit, location: SourceLocation | None, knot_path: str) -> dict[str, Any]:
    file, line = location or (str(audit.story.path), None)
    return {"file": file, "line": line, "knot": knot_path}


def _convert_finding(audit: Audit, finding: AuditFinding) -> dict[str, Any]:
    return _convert_position(audit, finding.location, finding.knot_path) | {
        "kind": finding.kind,
        "code": finding.code,
        "message": finding.full_message,
        "seed": finding.path.seed,
        "path": finding.path.format_steps(),
        "command": format_play_command(audit, finding),
        "undeclared_externals": finding.undeclared_externals,
    }


def _convert_coverage(coverage: Coverage) -> dict[str, Any]:
    return {
        "lines": coverage.line_count,
        "reached": coverage.reached_count,
        "proven_unreachable": coverage.unreachable_count,
    }
