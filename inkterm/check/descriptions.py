"""The single-line texts that describe a result and its causes, in the report and on the review screen."""

from collections.abc import Iterable, Iterator, Sequence

from inkterm.check.result import Cause, CheckResult, Outcome
from inkterm.check.save_checker import COMPARED_STRATEGIES
from inkterm.formatting import format_count, truncate_text
from inkterm.migration.rules import RedirectRule, Rule, SetRule, get_story_version, parse_version
from inkterm.reading.cleaning import to_single_line
from inkterm.reading.markup import strip_markup
from inkterm.story import Story

_OUTCOME_LABELS = {
    Outcome.OK: "fine",
    Outcome.NEEDS_REVIEW: "need review",
    Outcome.LOSES_TURNS: "lose turns",
    Outcome.SILENTLY_WRONG: "silently wrong",
    Outcome.BREAKS: "break",
}
_MAX_CHOICE_LENGTH = 28


def format_outcome_counts(result: CheckResult) -> str:
    counts = ", ".join(
        f"{count:,} {_OUTCOME_LABELS[outcome]}"
        for outcome, count in result.count_outcomes().items()
        if outcome != Outcome.SILENTLY_WRONG or result.strategy in COMPARED_STRATEGIES
    )
    return f"{format_count(len(result.save_results), 'save')} under {result.strategy}: {counts}."


def format_cause_title(cause: Cause) -> str:
    outcome = _OUTCOME_LABELS[cause.issue.outcome].capitalize()
    extent = format_count(cause.save_count, "save") if cause.save_count else "new games"
    return f"{outcome}, {extent}: {to_single_line(cause.issue.message)}"


def iter_example_fields(cause: Cause, story: Story, width: int) -> Iterator[tuple[str, str]]:
    """Yield the labels and values that describe `cause.example`, shortened to `width` where possible."""
    issue, example = cause.issue, cause.example
    if isinstance(example.save, str):
        yield "Save", to_single_line(example.save)
    if example.choice_texts or not isinstance(example.save, str):
        yield "Path", _format_path(example.choice_texts, story, width) or "the first turn"
    if example.save_point:
        yield "When", f"Saved {example.save_point}."
    if issue.continuation:
        yield "Then", _format_path(issue.continuation, story, width)
    if issue.detail:
        yield "Seen", truncate_text(to_single_line(issue.detail), width)


def get_missing_version(rules: Iterable[Rule], story: Story) -> str | None:
    """Return the version tag that `story` needs for `rules` to apply, or None if they already do."""
    story_version = parse_version(get_story_version(story) or "") or ()
    versions = (rule.version for rule in rules if isinstance(rule, SetRule | RedirectRule))
    return next((version for version in versions if (parse_version(version) or ()) > story_version), None)


def _format_path(choice_texts: Sequence[str], story: Story, width: int) -> str:
    """Join `choice_texts` in one row, omitting leading choices: the last ones identify the position."""
    row, texts = "", list[str]()
    for index in reversed(range(len(choice_texts))):
        text = to_single_line(strip_markup(choice_texts[index], story.dialect))
        texts.insert(0, truncate_text(text, _MAX_CHOICE_LENGTH))
        longer_row = " > ".join([f"({format_count(index, 'choice')})", *texts] if index else texts)
        if len(longer_row) <= width:
            row = longer_row
        elif len(" > ".join(texts)) > width:
            break
    return row or "".join(texts[-1:])
