"""Converts the findings of a migration to issues, each located in both versions of the story."""

from collections.abc import Iterator, Sequence

from inkterm.analysis.elements import ElementKind, StoryElement
from inkterm.check.result import Issue, Outcome, create_issue_location
from inkterm.errors import SourceLocation
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.report import Finding

_POSITION_FINDING_KINDS = ("place", ElementKind.KNOT, ElementKind.CHOICE, ElementKind.TUNNEL)


def convert_findings(
    findings: Sequence[Finding], alignment: Alignment, lost_turns: str = ""
) -> Iterator[Issue]:
    """Yield issues for the `findings` that need review, except runtime errors, which `ErrorDetector` reports.

    `lost_turns` describes the turns that the migration lost, if any.
    """
    findings = [finding for finding in findings if finding.needs_review and finding.kind != "error"]
    # A save in inkle's format has no turns to lose, but can lose its position.
    if lost_turns or any((finding.outcome, finding.kind) == ("lost", "place") for finding in findings):
        # Removing a knot also removes its choices and tunnels, so these findings are one cause.
        position_findings = [finding for finding in findings if finding.kind in _POSITION_FINDING_KINDS]
        findings = [finding for finding in findings if finding.kind not in _POSITION_FINDING_KINDS]
        yield _create_lost_position_issue(position_findings, alignment, lost_turns)
    for finding in findings:
        yield Issue(
            Outcome.NEEDS_REVIEW,
            finding.message,
            create_issue_location(finding.source),
            f"{finding.confidence:.0%} alike: {', '.join(finding.evidence)}." if finding.evidence else "",
            hint=finding.hint,
            counter_hint=finding.counter_hint,
            proposals=finding.proposals,
            old_source=_locate_old_subject(finding, alignment),
        )


def _create_lost_position_issue(findings: list[Finding], alignment: Alignment, detail: str) -> Issue:
    if not findings:
        return Issue(Outcome.LOSES_TURNS, "The player's path cannot be followed to its end.", None, detail)
    finding = next((finding for finding in findings if finding.kind == "place"), findings[0])
    message, location, remedy = finding.message, create_issue_location(finding.source), ""
    if removed := _find_removed_knot(finding.old or "", alignment):
        message = f"Players are in {removed.title}, which is no longer in the story."
        location = create_issue_location(alignment.old.story.get_source_location(removed.path), is_old=True)
        remedy = f"To keep their turns, leave {removed.path} in the story, even if nothing leads to it."
    return Issue(
        Outcome.LOSES_TURNS,
        message,
        location,
        detail,
        hint=next((finding.hint for finding in findings if finding.hint), None),
        remedy=remedy,
        proposals=tuple(
            dict.fromkeys(proposal for other in (finding, *findings) for proposal in other.proposals)
        ),
        old_source=_locate_old_subject(finding, alignment),
    )


def _find_removed_knot(knot_path: str, alignment: Alignment) -> StoryElement | None:
    """Return the knot of `knot_path` if it has no match, or else its stitch if that has none."""
    elements = (alignment.old.elements_by_path.get(path) for path in (knot_path.partition(".")[0], knot_path))
    return next((element for element in elements if element and element not in alignment.old_to_new), None)


def _locate_old_subject(finding: Finding, alignment: Alignment) -> SourceLocation | None:
    return None if finding.old_path is None else alignment.old.story.get_source_location(finding.old_path)
