"""Transcript export as plain text or Markdown."""

import re
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from inkterm.files import write_atomically
from inkterm.reading.model import Paragraph, ParagraphKind, TextSpan
from inkterm.reading.paragraphs import build_turn_paragraphs, get_story_tag, get_story_title
from inkterm.runtime.turn import Turn
from inkterm.story import Story

_MARKDOWN_SYNTAX = r"(?m)[\\`*_\[\]<>&~|#]|^ *[-+=]|(?<=\d)[.)](?= |$)"


def export_transcript(story: Story, turns: Iterable[Turn], path: Path) -> None:
    """Write `turns` to `path`: as Markdown if its suffix is .md or .markdown, otherwise as plain text."""
    paragraphs = [Paragraph.from_plain_text(ParagraphKind.HEADING, get_story_title(story))]
    if author := get_story_tag(story, "author"):
        paragraphs.append(Paragraph.from_plain_text(ParagraphKind.TEXT, f"by {author}"))
    paragraphs += (paragraph for turn in turns for paragraph in build_turn_paragraphs(turn, story.dialect))
    render_paragraph = render_markdown if path.suffix.lower() in (".md", ".markdown") else render_text
    write_atomically(path, ("\n\n".join(map(render_paragraph, paragraphs)) + "\n").encode())


def render_text(paragraph: Paragraph) -> str:
    match paragraph.kind:
        case ParagraphKind.RULE | ParagraphKind.CLEAR:
            return "* * *"
        case ParagraphKind.CHOICE:
            return f"> {paragraph.text}"
        case ParagraphKind.NOTE:
            return f"({paragraph.text})"
    return paragraph.text


def render_markdown(paragraph: Paragraph) -> str:
    text = _render_markdown_spans(paragraph.spans)
    match paragraph.kind:
        case ParagraphKind.RULE | ParagraphKind.CLEAR:
            return "---"
        case ParagraphKind.HEADING:
            return "## " + text.replace("\n", " ")
        case ParagraphKind.CHOICE:
            text = f"> {text}"
        case ParagraphKind.NOTE | ParagraphKind.CAPTION | ParagraphKind.WARNING | ParagraphKind.ERROR:
            text = f"*{text}*"
    return text.replace("\n", "\\\n")


def _render_markdown_spans(spans: Iterable[TextSpan]) -> str:
    fragments = []
    for delimiter, group in groupby(spans, _get_emphasis_delimiter):
        text = re.sub(_MARKDOWN_SYNTAX, _escape_markdown, "".join(span.text for span in group))
        # Markdown emphasis delimiters must be adjacent to non-whitespace characters.
        stripped_text = text.strip()
        fragments.append(
            text.replace(stripped_text, delimiter + stripped_text + delimiter[::-1], 1)
            if stripped_text
            else text
        )
    return "".join(fragments)


def _get_emphasis_delimiter(span: TextSpan) -> str:
    return "~~" * span.format.strike + "**" * span.format.bold + "*" * span.format.italic


def _escape_markdown(match: re.Match[str]) -> str:
    return f"{match[0][:-1]}\\{match[0][-1]}"
