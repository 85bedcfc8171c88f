"""Builds paragraphs from text and HTML elements. Bracket tags are first mapped to HTML elements."""

import re
from collections.abc import Mapping
from typing import Any

from inkterm.reading.cleaning import clean
from inkterm.reading.model import (
    Link,
    Paragraph,
    ParagraphKind,
    TextFormat,
    TextSpan,
    create_caption,
    create_link,
    create_picture,
)

type Attributes = Mapping[str, str]
"""Values by lowercase name. The value in `<color=red>` has the name ""."""


def split_names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_FORMAT_FIELDS_BY_TAG = {
    **dict.fromkeys(split_names("b strong"), "bold"),
    **dict.fromkeys(split_names("i em cite dfn"), "italic"),
    **dict.fromkeys(split_names("u ins"), "underline"),
    **dict.fromkeys(split_names("s del strike strikethrough"), "strike"),
}
_HEADING_TAGS = split_names("h1 h2 h3 h4 h5 h6")
_BLOCK_TAGS = _HEADING_TAGS | split_names(
    "p div blockquote center section article header footer main nav aside figure figcaption"
    " ul ol dl table pre details summary"
)
_LINE_BREAK_TAGS = split_names("br li tr dt dd")
_MEDIA_BY_TAG = {"audio": "Sound", "video": "Video"}
RENDERED_TAGS = _FORMAT_FIELDS_BY_TAG.keys() | _BLOCK_TAGS | _LINE_BREAK_TAGS | {"hr", "img", *_MEDIA_BY_TAG}

CHOICE_ATTRIBUTE = "choice text"
"""The attribute of a link that selects a choice. Markup cannot set it, because the name has a space."""

# The patterns are compiled on first use, so that a story without markup starts sooner.
_COLOR_VALUE = r"#?\w+(?:\([^()]*\))?"
_CSS_COLOR = rf"(?i)(?<![\w-])color\s*:\s*({_COLOR_VALUE})"
_CSS_PATTERNS_BY_FIELD = {
    "bold": r"(?i)font-weight\s*:\s*(bold|[6-9]00)",
    "italic": r"(?i)font-style\s*:\s*italic",
}
_MAX_OPEN_TAGS = 32


class ParagraphBuilder:
    """Tags may overlap or remain unclosed."""

    def __init__(self) -> None:
        self.paragraphs: list[Paragraph] = []
        self._spans: list[TextSpan] = []
        self._open_tags: list[tuple[str, dict[str, Any]]] = []
        self._pending_medium = ""
        """The medium of an open audio or video element that awaits its source element."""

    def append_text(self, text: str) -> None:
        if not self._spans or self._spans[-1].text.endswith("\n"):
            text = text.lstrip(" ")
        if text:
            self._spans.append(TextSpan(clean(text), self._get_format()))

    def append_paragraph(self, paragraph: Paragraph) -> None:
        """Append a rule or a caption. A caption inside a link is part of that link."""
        self.end_paragraph()
        text_format = TextFormat(link=self._get_format().link)
        self.paragraphs.append(
            paragraph._replace(spans=tuple(TextSpan(span.text, text_format) for span in paragraph.spans))
        )

    def open_tag(self, name: str, attributes: Attributes) -> None:
        source = attributes.get("src", "").strip()
        if name == "hr":
            self.append_paragraph(Paragraph(ParagraphKind.RULE))
        elif name == "img":
            self.append_paragraph(create_picture(source, description=attributes.get("alt", "")))
        elif name in _MEDIA_BY_TAG or name == "source":
            self._pending_medium = _MEDIA_BY_TAG.get(name, self._pending_medium)
            if source and self._pending_medium:
                self.append_paragraph(create_caption(self._pending_medium, source))
                self._pending_medium = ""
        elif name in _LINE_BREAK_TAGS:
            if self._spans:
                self.append_text("\n")
            self.append_text("• " if name == "li" else "")
        else:
            if name in _BLOCK_TAGS:
                self.end_paragraph()
            if len(self._open_tags) < _MAX_OPEN_TAGS:
                self._open_tags.append((name, _get_format_fields(name, attributes)))

    def close_tag(self, name: str) -> None:
        if name in _BLOCK_TAGS:
            self.end_paragraph()
        elif name == "br":
            self.open_tag(name, {})
        elif name in ("td", "th"):
            self.append_text("  ")
        for index in reversed(range(len(self._open_tags))):
            if self._open_tags[index][0] == name:
                del self._open_tags[index]
                break

    def end_paragraph(self) -> None:
        spans, self._spans = self._spans, []
        while spans and not spans[-1].text.strip():
            spans.pop()
        if spans:
            spans[-1] = spans[-1]._replace(text=spans[-1].text.rstrip())
            is_heading = any(name in _HEADING_TAGS for name, _ in self._open_tags)
            self.paragraphs.append(
                Paragraph(ParagraphKind.HEADING if is_heading else ParagraphKind.TEXT, tuple(spans))
            )

    def _get_format(self) -> TextFormat:
        return TextFormat(
            **{field: value for _, fields in self._open_tags for field, value in fields.items()}
        )


def _get_format_fields(name: str, attributes: Attributes) -> dict[str, Any]:
    """Return the `TextFormat` fields that the tag `name` with `attributes` sets."""
    style = attributes.get("style", "")
    fields: dict[str, Any] = {
        field: True for field, pattern in _CSS_PATTERNS_BY_FIELD.items() if re.search(pattern, style)
    }
    if name in _FORMAT_FIELDS_BY_TAG:
        fields[_FORMAT_FIELDS_BY_TAG[name]] = True
    if color_match := re.match(_COLOR_VALUE, attributes.get("" if name == "color" else "color", "")):
        fields["color"] = color_match[0].lower()
    elif color_match := re.search(_CSS_COLOR, style):
        fields["color"] = color_match[1].lower()
    if CHOICE_ATTRIBUTE in attributes:
        fields |= {"link": Link(clean(attributes[CHOICE_ATTRIBUTE]), is_choice=True), "underline": True}
    elif name == "a" and (link := create_link(attributes.get("href", ""))):
        fields |= {"link": link, "underline": True}
    return fields
