"""The sections of the page: findings, causes, the map, variables, and the annotated source."""

from collections import defaultdict
from collections.abc import Iterator
from importlib.resources import files
from pathlib import PurePath
from string.templatelib import Template

from inkterm.analysis.audit.coverage import Coverage, compute_coverage, get_line_excerpt
from inkterm.analysis.audit.findings import AuditFinding, FindingKind
from inkterm.analysis.audit.random_play import MAX_TURN_COUNT, RandomPlay
from inkterm.analysis.audit.reasons import Cause
from inkterm.analysis.audit.runner import Audit
from inkterm.analysis.control_flow.lines import LineKind, StoryLine
from inkterm.cli.audit_formatter import (
    CAUSE_HEADINGS,
    FINDING_SECTIONS,
    format_notes,
    format_play_command,
    format_summary,
)
from inkterm.cli.audit_page.knot_map import render_knot_map
from inkterm.cli.audit_page.markup import render_html
from inkterm.errors import SourceLocation
from inkterm.formatting import format_count, format_location
from inkterm.reading.paragraphs import get_story_title

_MAX_OPEN_CAUSES = 12


def render_page(audit: Audit) -> str:
    return render_html(_Page(audit).render_document())


class _Page:
    def __init__(self, audit: Audit) -> None:
        self._audit, self._story = audit, audit.story
        self._random_play = audit.random_play or RandomPlay()
        self._total, self._coverage_by_file, self._coverage_by_knot = compute_coverage(audit)
        self._file_indices = {file: index for index, file in enumerate(self._coverage_by_file)}
        self._causes_by_line = {line: cause for cause in audit.causes for line in cause.lines}
        self._lines_by_knot = defaultdict[str, list[StoryLine]](list)
        for line in audit.lines:
            self._lines_by_knot[line.owner.knot_path.partition(".")[0]].append(line)
        self._knots_with_errors = {error.knot_path.partition(".")[0] for error in audit.errors}

    def render_document(self) -> Template:
        audit, title = self._audit, get_story_title(self._story)
        style = Template(files(__package__).joinpath("page.css").read_text("utf-8"))
        sections = dict(self._iter_sections())
        links = [t'<a href="#{name.lower()}">{name}</a>' for name in sections]
        return t"""<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Audit of {title}</title><style>{style}</style>
<h1>Audit of {title}</h1>
<p>{format_summary(audit, self._total)}</p>
{[t'<p class="note">{note}</p>' for note in (*format_notes(audit), self._format_player_note())]}
<nav>{links}</nav>
{[t'<h2 id="{name.lower()}">{name}</h2>{section}' for name, section in sections.items()]}
</html>
"""

    def _iter_sections(self) -> Iterator[tuple[str, Template]]:
        audit, counts = self._audit, self._random_play.outcome_counts
        for name, kinds in FINDING_SECTIONS.items():
            if findings := sorted(audit.get_findings(*kinds), key=lambda item: -counts[item.goal]):
                rows = map(self._render_finding, findings)
                yield (
                    name.title(),
                    t'<table><tr><th>Where<th>What<th class="number">Players</tr>{rows}</table>',
                )
        if audit.causes:
            yield "Unreached", t"{map(self._render_causes, (False, True))}"
        yield (
            "Map",
            t"""<p class="note">The stronger the blue, the more players come to a knot. A dashed knot is not
            reached, and a red one has an error. Dashed arrows lead back.</p>
            {render_knot_map(self._story, self._render_node)}""",
        )
        if ranges := audit.get_variable_ranges():
            items = [
                t"<div>{name}<span>{values.format_values()}</span></div>" for name, values in ranges.items()
            ]
            yield "Variables", t'<div class="variables">{items}</div>'
        yield "Source", t"{[self._render_file(*item) for item in self._coverage_by_file.items()]}"

    def _format_player_note(self) -> str:
        player_count, unfinished_count = (
            self._random_play.player_count,
            self._random_play.outcome_counts[None],
        )
        if not player_count:
            return "No random players were simulated."
        note = f"Percentages are shares of {format_count(player_count, 'player')} who choose at random."
        if self._audit.host.knots:
            note += " Each enters one knot, and plays until the flow stops."
        if unfinished_count:
            share = self._format_share(unfinished_count)
            note += f" {share} were stopped while still playing, after at most {MAX_TURN_COUNT} turns."
        return note

    def _render_finding(self, finding: AuditFinding) -> Template:
        label = "Dead end. " if finding.kind is FindingKind.DEAD_END else ""
        has_odds = finding.kind not in (FindingKind.LOOP, FindingKind.WARNING)
        share = self._render_share(self._random_play.outcome_counts[finding.goal]) if has_odds else t"<td>"
        command = format_play_command(self._audit, finding)
        return t"""<tr><td class="position">{self._render_position(finding.location, finding.knot_path)}
            <td>{label}{finding.full_message}<code>{command}</code>{share}"""

    def _render_causes(self, is_proven: bool) -> Template:
        causes = [cause for cause in self._audit.causes if cause.is_proven == is_proven]
        rows = [
            t"""<tr><td class="position">{self._render_position(line.location, line.owner.knot_path)}
            <td>{cause.reason}<td class="number">{format_count(len(cause.lines), "line")}"""
            for cause in causes
            for line in cause.lines[:1]
        ]
        line_count = format_count(sum(len(cause.lines) for cause in causes), "line")
        state = "open" if len(causes) <= _MAX_OPEN_CAUSES else ""
        heading = t"<summary>{CAUSE_HEADINGS[is_proven]}: {line_count}</summary>"
        return t"<details {state}>{heading}<table>{rows}</table></details>" if causes else t""

    def _render_node(self, knot: str, shapes: Template) -> Template:
        lines, coverage = self._lines_by_knot[knot], self._coverage_by_knot.get(knot, Coverage())
        player_count = max((self._random_play.line_counts[line.index] for line in lines), default=0)
        state = "error" if knot in self._knots_with_errors else ""
        if lines and not coverage.reached_count:
            state = "proven" if coverage.unreachable_count == coverage.line_count else "missed"
        anchor = self._get_anchor(lines[0]) if lines else "source"
        description = f"{coverage.reached_count} of {coverage.line_count} lines reached"
        return t"""<a href="#{anchor}" class="{state}" style="--share:{self._get_share(player_count):.0%}">
            <title>{knot or "(top)"}: {self._format_share(player_count)} of players, {description}</title>
            {shapes}</a>"""

    def _render_file(self, file: str, coverage: Coverage) -> Template:
        source = self._story.get_source_text(file)
        rows = self._iter_compiled_rows() if source is None else self._iter_source_rows(file, source)
        counts = f"{coverage.reached_count:,} of {format_count(coverage.line_count, 'line')} reached"
        return (
            t'<details open><summary>{file}: {counts}</summary><table class="source">{rows}</table></details>'
        )

    def _iter_source_rows(self, file: str, source: str) -> Iterator[Template]:
        lines = {at.line: line for line in self._audit.lines if (at := line.location) and at.file == file}
        errors = defaultdict[SourceLocation | None, list[AuditFinding]](list)
        for error in self._audit.errors:
            errors[error.location].append(error)
        for number, text in enumerate(source.split("\n"), 1):
            location = SourceLocation(file, number)
            yield self._render_row(self._get_location_anchor(location), str(number), text, lines.get(number))
            for error in errors.get(location, ()):
                yield t'<tr class="remark error"><td><td><td>{error.full_message}</tr>'

    def _iter_compiled_rows(self) -> Iterator[Template]:
        knot_path = None
        for line in self._audit.lines:
            if line.owner.knot_path != knot_path and (knot_path := line.owner.knot_path):
                yield self._render_row(f"knot-{line.index}", "", f"=== {knot_path}", None)
            text = "* " * (line.kind is LineKind.CHOICE) + get_line_excerpt(self._story, line, None)
            yield self._render_row(self._get_anchor(line), "", text, line)

    def _render_row(self, anchor: str, number: str, text: str, line: StoryLine | None) -> Template:
        cause: Cause | None = self._causes_by_line.get(line) if line else None
        if line is None or cause is None:
            share = self._render_share(self._random_play.line_counts[line.index]) if line else t"<td>"
            return t'<tr id="{anchor}"><td>{number}{share}<td>{text}</tr>'
        state, label = ("proven", "dead") if cause.is_proven else ("missed", "missed")
        remark = t'<tr class="remark"><td><td><td>{cause.reason}</tr>' if line is cause.lines[0] else t""
        start_tag = t'<tr id="{anchor}" class="{state}" title="{cause.explain_line(line)}">'
        return t'{remark}{start_tag}<td>{number}<td class="number">{label}<td>{text}</tr>'

    def _render_position(self, location: SourceLocation | None, knot_path: str) -> Template:
        knot = t'<span class="note">{format_location(knot_path)}</span>'
        if location is None:
            return knot
        name = PurePath(location.file).name
        return t'<a href="#{self._get_location_anchor(location)}">{name}:{location.line}</a><br>{knot}'

    def _render_share(self, player_count: int) -> Template:
        if not self._random_play.player_count:
            return t"<td>"
        share = self._get_share(player_count)
        return t'<td class="share" style="--share:{share:.0%}">{self._format_share(player_count)}'

    def _get_share(self, player_count: int) -> float:
        return player_count / (self._random_play.player_count or 1)

    def _format_share(self, player_count: int) -> str:
        share = self._get_share(player_count)
        if 0 < share < 0.001:
            return "<0.1%"
        return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"

    def _get_anchor(self, line: StoryLine) -> str:
        return self._get_location_anchor(line.location) if line.location else f"line-{line.index}"

    def _get_location_anchor(self, location: SourceLocation) -> str:
        return f"line-{self._file_indices.get(location.file)}-{location.line}"
