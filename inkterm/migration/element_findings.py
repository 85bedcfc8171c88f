"""Builds the finding for a single story element: removed, renamed, or matched with low confidence."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from inkterm.analysis.elements import ElementKind, StoryElement
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.matching.similarity import DEFAULT_SCORING, Similarity
from inkterm.migration.report import Finding, Outcome, Proposal
from inkterm.migration.rules import KeepRule, RenameRule, format_rule

_CONTENT_NAMES = {
    ElementKind.VARIABLE: "uses",
    ElementKind.TEMP: "uses",
    ElementKind.ITEM: "uses",
    ElementKind.LIST: "items",
}
_DETAIL_NAMES = {
    ElementKind.CHOICE: "condition",
    ElementKind.TUNNEL: "arguments",
    ElementKind.VARIABLE: "first value",
    ElementKind.ITEM: "number",
}


def describe_element_change(
    alignment: Alignment, old: StoryElement, *, affects_save: bool
) -> Iterator[Finding]:
    """Yield a finding if `old` was removed, renamed or matched with low confidence.

    An uncertain result needs review only if `affects_save`.
    """
    new = alignment.old_to_new.get(old)
    if new is None:
        yield _describe_removal(alignment, old, affects_save=affects_save)
    elif alignment.is_uncertain(old):
        if affects_save or old.name != new.name:
            message = f"{_capitalize_title(old)} is taken to be {new.title}."
            finding = _create_pair_finding(alignment, "guessed", old, new, message)
            similarity = alignment.scored_matches[old].similarity
            finding = _add_evidence(finding, old, new, similarity)
            yield _request_match_review(alignment, finding, old, new) if affects_save else finding
    elif _is_renamed(alignment, old, new):
        yield _describe_rename(alignment, old, new)


def describe_new_element(
    alignment: Alignment, new: StoryElement, outcome: Outcome, predicate: str
) -> Finding:
    """Return a finding whose message is the title of `new` followed by `predicate`."""
    source = alignment.new.story.get_source_location(new.path)
    message, old = f"{_capitalize_title(new)} {predicate}.", alignment.new_to_old.get(new)
    return Finding(
        outcome,
        new.kind,
        message,
        new=new.name,
        source=source,
        old_path=old.path if old else None,
        new_path=new.path,
    )


def describe_retained_variable(old_name: str, new_name: str) -> Finding:
    return Finding("kept", ElementKind.VARIABLE, f"Variable {old_name}.", old=old_name, new=new_name)


def request_review(
    alignment: Alignment,
    finding: Finding,
    kept_name: str | None,
    *,
    before: Iterable[Proposal] = (),
    after: Iterable[Proposal] = (),
) -> Finding:
    """Return `finding` as a review, unless a rule settles it.

    Its proposals are `before`, a rule to keep `kept_name` if that is given, and `after`.
    """
    upgrade, keep_proposals = alignment.upgrade, []
    if kept_name is not None:
        old = alignment.new_to_old.get(alignment.new.variables.get(kept_name, alignment.new.root))
        if upgrade.is_settled(kept_name, finding.old, old.label if old and old.label else None):
            return replace(finding, needs_review=False)
        keep_proposals.append(Proposal(KeepRule(upgrade.version, kept_name), True, "to accept this"))
    return replace(finding, needs_review=True, proposals=(*before, *keep_proposals, *after))


def _is_renamed(alignment: Alignment, old: StoryElement, new: StoryElement) -> bool:
    if old.kind == ElementKind.TUNNEL or not (old.label and new.label):
        return False
    has_moved = old.parent is not None and alignment.old_to_new.get(old.parent) is not new.parent
    return old.label != new.label or (has_moved and old.kind in (ElementKind.KNOT, ElementKind.ITEM))


def _describe_rename(alignment: Alignment, old: StoryElement, new: StoryElement) -> Finding:
    new_name = f'"{new.name.partition(": ")[2]}"' if old.kind == ElementKind.CHOICE else new.name
    reason = ", as the hints say" if old in alignment.explicit_matches else ""
    message = f"{_capitalize_title(old)} is now {new_name}{reason}."
    finding = _create_pair_finding(alignment, "renamed", old, new, message)
    scored_match = alignment.scored_matches.get(old)
    return _add_evidence(finding, old, new, scored_match.similarity) if scored_match else finding


def _describe_removal(alignment: Alignment, old: StoryElement, *, affects_save: bool) -> Finding:
    message = f"{_capitalize_title(old)} is no longer in the story"
    if old not in alignment.near_misses:
        return Finding("lost", old.kind, f"{message}.", old=old.name)
    new, similarity = alignment.near_misses[old]
    finding = _create_pair_finding(alignment, "lost", old, new, f"{message}, unless it is {new.title}.")
    finding = _add_evidence(finding, old, new, similarity)
    return _request_match_review(alignment, finding, old, new) if affects_save else finding


def _request_match_review(
    alignment: Alignment, finding: Finding, old: StoryElement, new: StoryElement
) -> Finding:
    confirmation = RenameRule(old.kind, old.name, new.name)
    proposals = [Proposal(RenameRule(old.kind, old.name), True, "if it was removed")]
    if not alignment.predates_old_story(confirmation):
        proposals.insert(0, Proposal(confirmation, True, "if they are the same"))
    return request_review(alignment, finding, new.name, before=proposals)


def _create_pair_finding(
    alignment: Alignment, outcome: Outcome, old: StoryElement, new: StoryElement, message: str
) -> Finding:
    source = alignment.new.story.get_source_location(new.path)
    return Finding(
        outcome,
        old.kind,
        message,
        old=old.name,
        new=new.name,
        source=source,
        old_path=old.path,
        new_path=new.path,
    )


def _add_evidence(finding: Finding, old: StoryElement, new: StoryElement, similarity: Similarity) -> Finding:
    """Return `finding` with its confidence, its evidence, and the rules to confirm or reject the match."""
    return replace(
        finding,
        confidence=round(max(similarity.score, 0), 2),
        evidence=_format_evidence(old.kind, similarity),
        hint=format_rule(RenameRule(old.kind, old.name, new.name)),
        counter_hint=format_rule(RenameRule(old.kind, old.name, excluded_names=(new.name,))),
    )


def _format_evidence(kind: ElementKind, similarity: Similarity) -> tuple[str, ...]:
    scores = {
        _CONTENT_NAMES.get(kind, "content"): similarity.content,
        "text" if kind == ElementKind.CHOICE else "name": similarity.label,
        "position": similarity.position,
        _DETAIL_NAMES.get(kind, ""): similarity.detail,
    }
    return tuple(f"{_classify_score(score)} {name}" for name, score in scores.items() if score is not None)


def _classify_score(score: float) -> str:
    if score > DEFAULT_SCORING.evidence_same_score:
        return "same"
    return "similar" if score > DEFAULT_SCORING.evidence_similar_score else "different"


def _capitalize_title(element: StoryElement) -> str:
    return element.title[0].upper() + element.title[1:]
