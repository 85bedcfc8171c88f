"""The parser for HTML and Unity rich text tags and, in web exports, for bracket tags and Markdown."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

from inkterm.reading.bracket_tags import (
    MEDIA_BRACKET_TAGS,
    VOID_BRACKET_TAGS,
    VOID_BRACKET_TAGS_WITH_ATTRIBUTES,
    format_progress,
    get_html_attributes,
    get_html_element,
)
from inkterm.reading.builder import RENDERED_TAGS, Attributes, ParagraphBuilder, split_names
from inkterm.reading.model import Paragraph, ParagraphKind, TextSpan, create_caption
from inkterm.story import DEFAULT_DIALECT, Dialect

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_OTHER_HTML_TAGS = split_names(
    "a abbr bdi bdo big body button caption code font head html iframe input kbd label mark marquee meta"
    " picture q rp rt ruby samp script small source span style sub sup svg tbody td tfoot th thead tt wbr"
)
_UNITY_TAGS = split_names(
    "align allcaps alpha color cspace font-weight gradient indent line-height line-indent link lowercase"
    " margin margin-left margin-right material mspace nobr noparse page pos quad rotate size smallcaps"
    " space sprite uppercase voffset width"
)
_KNOWN_TAGS = RENDERED_TAGS | _OTHER_HTML_TAGS | _UNITY_TAGS
_AMBIGUOUS_HTML_TAGS = split_names(
    "address area blink canvas circle col colgroup data dialog embed fieldset form legend map menu meter"
    " noscript object optgroup option output param path progress rect select template textarea time title"
    " track var"
)
"""These are also words that prose puts in angle brackets, so they need attributes or a closing tag."""
_HIDDEN_TAGS = split_names("script style svg template noscript iframe canvas")
"""The elements whose content is not text for the reader."""
_BOOLEAN_ATTRIBUTES = split_names(
    "async autoplay checked controls defer disabled hidden loop muted noshade open playsinline selected"
)

# The number of quoted values is bounded, so that unterminated tags cannot cause quadratic backtracking.
_HTML_TAG = (
    r"(?P<comment><!--)|<(?P<hex>#[0-9a-f]{3,8})>"
    r"|<(?P<slash>/?)(?P<name>[a-z][a-z0-9-]*+)(?=[\s/=>])"
    r"""(?P<attributes>(?:(?:[^<>=]|=(?!\s*+["']))*+(?:=\s*+(?:"[^"]*+"|'[^']*+')|=)){0,64}+[^<>]*+)>"""
)
_BRACKET_TAG = r"\[(?P<bracket_slash>/?)(?P<bracket_name>[a-z][\w-]*+|---| )(?P<options>[=\s][^\[\]]*+)?\]"
_CLOSING_TAG = r"(?i)-->|</[a-z][a-z0-9-]*+(?=\s*+>)|\[/[a-z][\w-]*+(?=\])"
_ATTRIBUTE = r"""([^\s=/"']++)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|\S*+))?"""
_ENTITY = r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|(?P<name>[a-zA-Z][a-zA-Z0-9]*));"
_ICON = r"""<(i|span) [^<>]{0,200}?\bmaterial-(?:icons|symbols)[^<>]{0,200}+>\s*+\w++\s*+</\1>"""
"""An icon font draws the name in this element as a glyph."""
_CONTINUE_LABEL = r">>>(?:\d*|\(.*\))"
"""Atrament displays a choice with this text as a prompt to continue."""


def has_markup(text: str, dialect: Dialect) -> bool:
    """Return False if `text` certainly displays as it is written."""
    if "<" in text or "&" in text:
        return True
    return dialect.is_web and ("[" in text or ">>>" in text or dialect.has_markdown)


def parse_lines(lines: Sequence[str], dialect: Dialect = DEFAULT_DIALECT) -> Iterator[list[Paragraph]]:
    """Yield the paragraphs of each of the `lines` of a turn.

    As in ink's web player, formatting ends with the line. A closing tag on a later line still makes its
    opening tag markup, and ends a hidden element.
    """
    if any(has_markup(line, dialect) for line in lines):
        return _MarkupParser(lines, dialect).iter_line_paragraphs()
    return ([Paragraph.from_plain_text(ParagraphKind.TEXT, line)] if line.strip() else [] for line in lines)


def parse_markup(text: str, dialect: Dialect = DEFAULT_DIALECT) -> list[Paragraph]:
    """Parse the story line `text` into paragraphs."""
    return next(parse_lines([text], dialect))


def parse_label(text: str, dialect: Dialect = DEFAULT_DIALECT) -> tuple[TextSpan, ...]:
    """Parse the choice or title `text` into spans, joining its paragraphs with spaces."""
    if dialect.is_web and re.fullmatch(_CONTINUE_LABEL, text):
        return (TextSpan("Continue"),)
    spans = [
        span
        for paragraph in parse_markup(text, dialect)
        if paragraph.spans
        for span in (TextSpan(" "), *paragraph.spans)
    ]
    return tuple(spans[1:])


def strip_markup(text: str, dialect: Dialect = DEFAULT_DIALECT) -> str:
    """Return the choice or title `text` as a single line without formatting."""
    return " ".join("".join(span.text for span in parse_label(text, dialect)).split())


class _MarkupParser:
    """A closing tag is identified by its prefix, such as `</b`, `[/info` or `-->`."""

    def __init__(self, lines: Sequence[str], dialect: Dialect) -> None:
        self._is_web = dialect.is_web
        self._keywords = dialect.keywords
        self._tag_pattern = re.compile(
            f"{_HTML_TAG}|{_BRACKET_TAG}" if self._is_web else _HTML_TAG, re.IGNORECASE
        )
        self._lines = list(
            map(_remove_icons, map(_render_markdown, lines) if dialect.has_markdown else lines)
        )
        self._last_closing_positions = {
            match[0].lower(): (line_index, match.start())
            for line_index, line in enumerate(self._lines)
            for match in re.finditer(_CLOSING_TAG, line)
        }
        self._open_counts: Counter[str] = Counter()
        self._hidden_until = ""
        """The closing tag of the open hidden element."""
        self._builder = ParagraphBuilder()
        self._line_index = self._offset = 0

    def iter_line_paragraphs(self) -> Iterator[list[Paragraph]]:
        for self._line_index, line in enumerate(self._lines):  # noqa: B020
            self._builder, self._offset = ParagraphBuilder(), 0
            self._parse_line(line)
            self._builder.end_paragraph()
            yield self._builder.paragraphs

    def _parse_line(self, line: str) -> None:
        self._skip_hidden_content(line)
        search_start = self._offset
        while tag := self._tag_pattern.search(line, search_start):
            is_bracket_tag = tag[0].startswith("[")
            if self._is_bracket_markup(tag) if is_bracket_tag else self._is_html_markup(tag):
                self._builder.append_text(_decode_entities(line[self._offset : tag.start()]))
                self._offset = tag.end()
                (self._apply_bracket_tag if is_bracket_tag else self._apply_html_tag)(tag)
                self._skip_hidden_content(line)
            # Literal text can contain tags, as in `[see <i>below</i>]`.
            search_start = max(self._offset, tag.start() + 1)
        self._builder.append_text(_decode_entities(line[self._offset :]))

    def _is_closed_later(self, closing_tag: str, tag: re.Match[str]) -> bool:
        return self._last_closing_positions.get(closing_tag, (-1, 0)) >= (self._line_index, tag.end())

    def _read_until(self, closing_tag: str, line: str) -> tuple[str, bool]:
        """Consume `line` through `closing_tag`. Return the text before it, and whether it was found."""
        start = self._offset
        suffix = "" if closing_tag == "-->" else r"\s*+[>\]]"
        match = re.compile(re.escape(closing_tag) + suffix, re.IGNORECASE).search(line, start)
        end, self._offset = match.span() if match else (len(line), len(line))
        return line[start:end], match is not None

    def _skip_hidden_content(self, line: str) -> None:
        if self._hidden_until and self._read_until(self._hidden_until, line)[1]:
            self._hidden_until = ""

    def _is_html_markup(self, tag: re.Match[str]) -> bool:
        if tag["name"] is None:
            return not tag["comment"] or self._is_closed_later("-->", tag)
        name, attributes = tag["name"].lower(), tag["attributes"]
        # Words after a tag name are not attributes, so that <i think so> stays literal text.
        if "=" not in attributes and not _BOOLEAN_ATTRIBUTES.issuperset(
            attributes.lower().rstrip("/").split()
        ):
            return False
        if name in _KNOWN_TAGS:
            return True
        if not self._is_web and name not in _AMBIGUOUS_HTML_TAGS:
            return False
        if tag["slash"] or attributes.strip() or tag[0] in self._keywords:
            return True
        return self._is_closed_later(f"</{name}", tag)

    def _apply_html_tag(self, tag: re.Match[str]) -> None:
        if tag["comment"]:
            self._hidden_until = "-->"
            return
        if tag["hex"]:
            self._builder.open_tag("color", {"": tag["hex"]})
            return
        name = tag["name"].lower()
        if tag["slash"]:
            self._builder.close_tag(name)
            return
        attributes = _parse_attributes(tag["attributes"].removesuffix("/"))
        # Unity's <style=Title> formats the text that it encloses.
        if name not in _HIDDEN_TAGS or "" in attributes or tag["attributes"].endswith("/"):
            self._builder.open_tag(name, attributes)
            return
        if name == "svg":
            self._builder.append_paragraph(create_caption("Image", "", attributes.get("aria-label", "")))
        if self._is_closed_later(f"</{name}", tag):
            self._hidden_until = f"</{name}"
        elif self._is_web:
            self._offset = len(tag.string)

    def _is_bracket_markup(self, tag: re.Match[str]) -> bool:
        name = tag["bracket_name"].lower()
        if tag["bracket_slash"]:
            return self._open_counts[name] > 0
        if name == " ":  # The separator of table cells.
            return self._open_counts["row"] + self._open_counts["header"] > 0
        has_attributes = "=" in (tag["options"] or "")
        if name in VOID_BRACKET_TAGS_WITH_ATTRIBUTES and has_attributes:
            return True
        is_void = name in VOID_BRACKET_TAGS and (has_attributes or not tag["options"])
        return is_void or self._is_closed_later(f"[/{name}", tag)

    def _apply_bracket_tag(self, tag: re.Match[str]) -> None:
        name, builder = tag["bracket_name"].lower(), self._builder
        attributes = _parse_attributes(_decode_entities(tag["options"] or ""))
        if tag["bracket_slash"]:
            self._open_counts[name] -= 1
            if name != "br":
                builder.close_tag(get_html_element(name))
        elif name == " ":
            builder.close_tag("td")
        elif name in MEDIA_BRACKET_TAGS:
            source, is_closed = self._read_until(f"[/{name}", tag.string)
            self._open_counts[name] += not is_closed
            builder.open_tag(MEDIA_BRACKET_TAGS[name], {**attributes, "src": _decode_entities(source)})
        else:
            self._open_counts[name] += 1
            builder.open_tag(get_html_element(name), get_html_attributes(name, attributes))
            if name == "progress":
                builder.append_text(format_progress(attributes))


def _remove_icons(line: str) -> str:
    """Return `line` without its icons. If it has no other text, their names stand in for them."""
    if "material-" not in line:
        return line
    remainder = re.sub(_ICON, "", line)
    return remainder if re.sub("<[^<>]*+>", "", remainder).strip() else line


def _parse_attributes(text: str) -> Attributes:
    if text.lstrip().startswith("="):
        return {"": _unquote_value(text.partition("=")[2].strip())}
    return {name.lower(): _unquote_value(value) for name, value in re.findall(_ATTRIBUTE, text)}


def _unquote_value(value: str) -> str:
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
    return _decode_entities(value[1:-1] if is_quoted else value)


def _decode_entities(text: str) -> str:
    if "&" not in text:
        return text
    from html import unescape
    from html.entities import html5

    # `html.unescape` alone would also decode the prefixes in "&notes;" and "a&lt" as entities.
    return re.sub(
        _ENTITY,
        lambda entity: html5.get(entity[0][1:], entity[0]) if entity["name"] else unescape(entity[0]),
        text,
    )


def _render_markdown(line: str) -> str:
    # A # starts a tag in ink, so some templates mark headings with colons.
    line = re.sub(r"^:{1,4} ", "## ", line)
    html: str = _get_markdown_renderer().render(line)
    return html.replace(">\n", ">").strip()


@cache
def _get_markdown_renderer() -> MarkdownIt:
    from markdown_it import MarkdownIt

    # Each line is converted alone, so a list would lose its numbers, and a definition would hide its line.
    return MarkdownIt().enable("strikethrough").disable(["list", "code", "fence", "reference", "html_block"])
