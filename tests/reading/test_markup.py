"""HTML and Unity tags parse as formatting; all other text stays literal."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inkterm.reading.cleaning import clean
from inkterm.reading.markup import parse_markup, strip_markup
from inkterm.reading.model import ParagraphKind, TextFormat, TextSpan


def parse_paragraph_texts(line):
    return [paragraph.text for paragraph in parse_markup(line)]


@pytest.mark.parametrize(
    "line",
    [
        "3 < 4 > 2",
        "<grins>",
        "*sighs*",
        "<i think so>",
        "a <b and c> d",
        "AT&T &notes; a&lt",
        "[b]x[/b]",
        "<3 <",
        "<i",
    ],
)
def test_non_markup_text_is_preserved(line):
    assert parse_paragraph_texts(line) == [line]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('<span class="a">in</span> <size=20>big</size><sprite=3><!-- no -->', ["in big"]),
        ("a<BR>b<br />c", ["a\nb\nc"]),
        ("<p>one</p> <p>two</p>", ["one", "two"]),
        ("<ul><li>a</li><li>b</li></ul>", ["• a\n• b"]),
        ("&lt;i&gt; &amp;amp; &#233;&#x41; &mdash;", ["<i> &amp; éA —"]),
        ('<img src="a.png" alt="A door"><img src=b.png>', ["[Image: A door]", "[Image: b.png]"]),
        ("<style>p {color: red}</style>text", ["text"]),
        ("<br>", []),
    ],
)
def test_known_tags_are_stripped(line, expected):
    assert parse_paragraph_texts(line) == expected


def test_tags_may_nest_overlap_or_stay_unclosed():
    assert parse_markup("<b>a<i>b</b>c</u>")[0].spans == (
        TextSpan("a", TextFormat(bold=True)),
        TextSpan("b", TextFormat(bold=True, italic=True)),
        TextSpan("c", TextFormat(italic=True)),
    )


@pytest.mark.parametrize(
    "tag",
    [
        "<color=#F00>",
        '<color="#f00">',
        "<#f00>",
        "<font color=#f00>",
        '<span style="background-color:blue; color: #f00">',
    ],
)
def test_color_syntaxes_set_span_color(tag):
    assert parse_markup(f"{tag}x")[0].spans == (TextSpan("x", TextFormat(color="#f00")),)


def test_headings_and_rules_are_paragraphs_except_in_labels():
    assert [paragraph.kind for paragraph in parse_markup("<h1>Title</h1><hr />text")] == [
        ParagraphKind.HEADING,
        ParagraphKind.RULE,
        ParagraphKind.TEXT,
    ]
    assert strip_markup("<h1>Title</h1><hr />some<br>text") == "Title some text"


def test_clean_replaces_control_characters():
    assert clean("a\x1b[2J\x9b\r\n\tb\r\ud800") == "a␛[2J\\x9b\n    b␍\ufffd"


@settings(derandomize=True, database=None)
@given(
    st.lists(
        st.sampled_from([*"<>&;/= a\x1b\x9b\udc80", "&#155;", "&#129;", "&#13;", "<i>", "<br>", "<img alt="])
    )
)
def test_parsed_text_has_no_control_characters(tokens):
    assert all(text.replace("\n", "").isprintable() for text in parse_paragraph_texts("".join(tokens)))
