"""The `Report` of a migration and its findings, with their JSON and text renderings."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from textwrap import fill
from typing import Any, Literal, NamedTuple

from inkterm.errors import Diagnostic
from inkterm.formatting import format_count, format_location
from inkterm.game import Game
from inkterm.migration.rules import RenameRule, Rule, format_rule, format_table_header, get_rules_path

type Outcome = Literal["lost", "guessed", "defaulted", "renamed", "kept"]

_OUTCOMES_BY_SEVERITY: tuple[Outcome, ...] = ("lost", "guessed", "defaulted", "renamed", "kept")
_LINE_WIDTH = 76


class Proposal(NamedTuple):
    """A rule that settles a finding."""

    rule: Rule
    is_guess: bool
    """False only if the rule confirms the result that migration already gives."""
    effect: str
    """A clause that says when or why to use the rule, such as "if they are the same"."""

    @property
    def version(self) -> str | None:
        """The upgrade table of the rule, or None for a rename."""
        return None if isinstance(self.rule, RenameRule) else self.rule.version

    def to_data(self) -> dict[str, Any]:
        return {
            "rule": format_rule(self.rule),
            "version": self.version,
            "is_guess": self.is_guess,
            "effect": self.effect,
        }


@dataclass(frozen=True, slots=True)
class Finding:
    outcome: Outcome
    kind: str
    """The category of the subject, such as "variable", "choice" or "place"."""
    message: str
    """Identical for all saves with the same cause, so that findings can be grouped by it."""
    needs_review: bool = False
    old: str | None = None
    new: str | None = None
    confidence: float | None = None
    """The similarity score from 0 to 1, if the match was scored."""
    evidence: tuple[str, ...] = ()
    source: tuple[str, int] | None = None
    """The file and line in the new story, if it was compiled from source."""
    hint: str | None = None
    """The rename rule that confirms the match."""
    counter_hint: str | None = None
    """The rename rule that rejects the match."""
    diagnostic: Diagnostic | None = None
    """The runtime error that the finding reports, if any."""
    proposals: tuple[Proposal, ...] = ()
    """Alternative rules, the recommended one first."""
    old_path: str | None = None
    new_path: str | None = None
    """The ink paths of the subject in the two versions."""

    def to_data(self) -> dict[str, Any]:
        return {
            "outcome": self.outcome,
            "kind": self.kind,
            "message": self.message,
            "needs_review": self.needs_review,
            "old": self.old,
            "new": self.new,
            "confidence": self.confidence,
            "evidence": self.evidence,
            "source": self.source,
            "hint": self.hint,
            "counter_hint": self.counter_hint,
            "rules": tuple(proposal.to_data() for proposal in self.proposals),
        }


@dataclass(frozen=True, slots=True)
class Report:
    strategy: str
    turn: int
    """The number of the turn at which the game resumes."""
    place: str
    choices: tuple[str, ...]
    turns_lost: int
    findings: tuple[Finding, ...]
    """In the order of `sort_findings`."""
    hints_file: str | None = None

    @property
    def needs_review(self) -> bool:
        """Whether turns were lost or any finding needs review."""
        return self.turns_lost > 0 or any(finding.needs_review for finding in self.findings)

    @property
    def summary(self) -> str:
        review_count = sum(finding.needs_review for finding in self.findings)
        if self.turns_lost:
            status = f"{format_count(self.turns_lost, 'turn')} lost"
        else:
            status = (
                f"{format_count(review_count, 'point')} to review" if review_count else "nothing to review"
            )
        return f"Resumes at turn {self.turn}, {format_location(self.place)}: {status}."

    def to_data(self) -> dict[str, Any]:
        """Return the report as JSON-serializable data."""
        return {
            "needs_review": self.needs_review,
            "summary": self.summary,
            "strategy": self.strategy,
            "turn": self.turn,
            "place": self.place,
            "choices": self.choices,
            "turns_lost": self.turns_lost,
            "findings": tuple(finding.to_data() for finding in self.findings),
            "hints_file": self.hints_file,
        }

    def __str__(self) -> str:
        lines = [self.summary]
        if self.choices:
            lines.append(_wrap_text("On offer: " + " / ".join(self.choices), ""))
        sections = {"To review": [finding for finding in self.findings if finding.needs_review]}
        for outcome in _OUTCOMES_BY_SEVERITY:
            sections[outcome.title()] = [
                finding
                for finding in self.findings
                if finding.outcome == outcome and not finding.needs_review
            ]
        for heading, findings in sections.items():
            if findings:
                format_section = self._format_kept_section if heading == "Kept" else self._format_findings
                lines += ["", heading, *format_section(findings)]
        return "\n".join(lines)

    def _format_findings(self, findings: list[Finding]) -> Iterator[str]:
        file_name = Path(self.hints_file).name if self.hints_file else "the rules file"
        for finding in findings:
            location = ""
            if finding.source:
                source_file, line_number = finding.source
                location = f" ({Path(source_file).name}:{line_number})"
            yield _wrap_text(f"- {finding.message}{location}", "  ")
            if finding.confidence is not None:
                yield _wrap_text(f"{finding.confidence:.0%} alike: {', '.join(finding.evidence)}.", "    ")
            if finding.needs_review:
                yield from _format_proposals(finding.proposals, file_name)
            elif finding.counter_hint and finding.outcome == "guessed":
                yield f"    If they are not the same, add to {file_name}:\n      {finding.counter_hint}"

    def _format_kept_section(self, findings: list[Finding]) -> Iterator[str]:
        """Yield the lines for `findings`, with all variables combined into one entry."""
        names = [finding.new or "" for finding in findings if finding.kind == "variable"]
        yield from self._format_findings([finding for finding in findings if finding.kind != "variable"])
        if names:
            yield _wrap_text(f"- {format_count(len(names), 'variable')}: {', '.join(names)}.", "  ")


def _format_proposals(proposals: Iterable[Proposal], file_name: str) -> Iterator[str]:
    for index, proposal in enumerate(proposals):
        effect = proposal.effect[0].upper() + proposal.effect[1:]
        header = f" under {format_table_header(proposal.version)}" if proposal.version else ""
        instruction = f", add to {file_name}{header}" if index == 0 else header and f",{header}"
        yield _wrap_text(f"{effect}{instruction}:", "    ")
        yield f"      {format_rule(proposal.rule)}"


def create_report(strategy: str, game: Game, lost_turn_count: int, findings: Iterable[Finding]) -> Report:
    """Return the report of the migration that resulted in `game`."""
    last_turn, rules_path = game.turns[-1], get_rules_path(game.story)
    return Report(
        strategy=strategy,
        turn=last_turn.number,
        place=last_turn.place,
        choices=tuple(choice.text for choice in last_turn.choices),
        turns_lost=lost_turn_count,
        findings=sort_findings(findings),
        hints_file=str(rules_path) if rules_path else None,
    )


def sort_findings(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Return `findings` deduplicated: those that need review first, then by descending severity."""

    def get_sort_key(finding: Finding) -> tuple[bool, int]:
        return not finding.needs_review, _OUTCOMES_BY_SEVERITY.index(finding.outcome)

    findings_by_message: dict[str, Finding] = {}
    for finding in sorted(findings, key=get_sort_key):
        findings_by_message.setdefault(finding.message, finding)
    return tuple(findings_by_message.values())


def _wrap_text(text: str, indent: str) -> str:
    hanging_indent = indent + "  " if text.startswith("- ") or not indent else indent
    return fill(
        text, _LINE_WIDTH, initial_indent=indent, subsequent_indent=hanging_indent, break_on_hyphens=False
    )
