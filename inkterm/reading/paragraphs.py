"""Conversion of a turn to paragraphs, with descriptions of actions and values."""

from collections.abc import Iterator

from inkterm.reading.cleaning import to_single_line
from inkterm.reading.markup import parse_label, parse_lines, strip_markup
from inkterm.reading.model import Paragraph, ParagraphKind, TextFormat, TextSpan
from inkterm.reading.tags import (
    convert_directive,
    create_tag_caption,
    get_speaker,
    has_command_tag,
    split_tag,
)
from inkterm.runtime.turn import MAIN_RUNNER, Assignment, Call, Jump, Restart, Resume, Switch, Turn
from inkterm.story import DEFAULT_DIALECT, Dialect, Story
from inkterm.values.lists import InkList
from inkterm.values.types import Value, format_literal

_MAX_VALUE_LENGTH = 2000


def get_story_title(story: Story) -> str:
    """Return the value of the title tag of `story`, or else its page's title or its file name."""
    page_title = story.origin.title if story.origin else ""
    file_name = story.path.stem.removesuffix(".ink") if story.path else ""
    return get_story_tag(story, "title") or to_single_line(page_title or file_name) or "Untitled"


def get_story_tag(story: Story, name: str) -> str:
    return next((strip_markup(value) for key, value in map(split_tag, story.tags) if key == name), "")


def describe_action(turn: Turn, dialect: Dialect = DEFAULT_DIALECT) -> str:
    """Return a single-line description of the action that started `turn`."""
    match turn.action:
        case Restart():
            return "The story begins again"
        case Jump(path):
            return to_single_line(
                f"Jump to {path}" + ("" if turn.runner == MAIN_RUNNER else f", as {turn.runner}")
            )
        case Resume():
            return "Carried on from a save"
        case Switch():
            return to_single_line(f"Switch to {turn.runner}")
    return strip_markup(turn.choice.text, dialect) if turn.choice else "The beginning"


def describe_host_operation(operation: Assignment | Call) -> str:
    if isinstance(operation, Assignment):
        return f"Set {to_single_line(operation.name)} to {describe_value(operation.value)}"
    return f"Call {to_single_line(operation.function)}({', '.join(map(describe_value, operation.arguments))})"


def describe_value(value: Value) -> str:
    text = format_literal(value)
    return to_single_line(text if len(text) <= _MAX_VALUE_LENGTH else text[:_MAX_VALUE_LENGTH] + "…")


def describe_change(before: Value, after: Value, *, compact: bool = False) -> str:
    """Return `3 → 2`, or `→ 2` if `compact`. For a list, return the difference, as in `+rope -key`."""
    if isinstance(before, InkList) and isinstance(after, InkList) and set(before) != set(after):
        added = [f"+{item.name}" for item in after if item not in before]
        removed = [f"-{item.name}" for item in before if item not in after]
        return to_single_line(" ".join(added + removed))
    return f"{'' if compact else describe_value(before)} → {describe_value(after)}"


def build_turn_paragraphs(
    turn: Turn, dialect: Dialect = DEFAULT_DIALECT, *, show_tags: bool = False
) -> list[Paragraph]:
    """Return the paragraphs of `turn`: its action, story output, diagnostics and host operations."""
    paragraphs = list(iter_story_paragraphs(turn, dialect, show_tags=show_tags))
    if turn.choice:
        choice_paragraph = Paragraph(ParagraphKind.CHOICE, parse_label(turn.choice.text, dialect))
        # Most choices repeat their text as the first output line; omit that duplicate.
        if paragraphs and paragraphs[0].spans == choice_paragraph.spans:
            del paragraphs[0]
        paragraphs.insert(0, choice_paragraph)
    elif turn.number:
        paragraphs.insert(0, Paragraph.from_plain_text(ParagraphKind.NOTE, describe_action(turn)))
    paragraphs += (Paragraph.from_plain_text(ParagraphKind.WARNING, warning) for warning in turn.warnings)
    if turn.error:
        paragraphs.append(Paragraph.from_plain_text(ParagraphKind.ERROR, turn.error))
    paragraphs += (
        Paragraph.from_plain_text(ParagraphKind.NOTE, describe_host_operation(operation))
        for operation in turn.host_operations
    )
    return paragraphs


def iter_story_paragraphs(
    turn: Turn, dialect: Dialect = DEFAULT_DIALECT, *, show_tags: bool = False
) -> Iterator[Paragraph]:
    """Yield the story output of `turn`. As in ink's web player, a line's tags apply before its text."""
    lines = [convert_directive(line, dialect) for line in turn.lines] if dialect.is_web else turn.lines
    line_paragraphs = parse_lines([line.text for line in lines], dialect)
    for line, paragraphs in zip(lines, line_paragraphs, strict=True):
        if line.tags:
            if has_command_tag(line.tags, "clear"):
                yield Paragraph(ParagraphKind.CLEAR)
            yield from filter(None, (create_tag_caption(tag, dialect) for tag in line.tags))
            _prepend_speaker(paragraphs, strip_markup(get_speaker(line.tags)))
        yield from paragraphs
        if show_tags and line.tags:
            yield Paragraph.from_plain_text(ParagraphKind.TAGS, format_tags(line.tags))


def _prepend_speaker(paragraphs: list[Paragraph], speaker: str) -> None:
    """Put `speaker` before the first text of `paragraphs`, unless the text already starts with it."""
    for index, paragraph in enumerate(paragraphs):
        if paragraph.kind is ParagraphKind.TEXT:
            if speaker and not paragraph.text.startswith(f"{speaker}:"):
                name_span = TextSpan(f"{speaker}: ", TextFormat(bold=True))
                paragraphs[index] = paragraph._replace(spans=(name_span, *paragraph.spans))
            return


def format_tags(tags: tuple[str, ...]) -> str:
    return " ".join(f"# {tag}" for tag in tags)
