"""The markup and the ink tags of published games."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.stories import start_game

from inkterm.reading.cleaning import clean
from inkterm.reading.markup import parse_lines, parse_markup, strip_markup
from inkterm.reading.model import Link
from inkterm.reading.paragraphs import iter_story_paragraphs
from inkterm.reading.search import SearchMatch, find_next_match
from inkterm.story import DEFAULT_DIALECT, Dialect

WEB, MARKDOWN = Dialect(is_web=True), Dialect(is_web=True, has_markdown=True)


def parse_texts(text, dialect):
    return [paragraph.text for line in parse_lines(text.split("\n"), dialect) for paragraph in line]


def get_paragraphs(source, dialect):
    return list(iter_story_paragraphs(start_game(source).turn, dialect))


@pytest.mark.parametrize("dialect", [DEFAULT_DIALECT, WEB])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('a<svg viewBox="0 0 1 1"><path d="M0"/><text>x</text></svg>b', ["a", "[Image]", "b"]),
        ("<style>\np > i {color: red}\n</STYLE>a", ["a"]),
        ("<script>if (a < b) go()</script><!-- a > b -->a", ["a"]),
        ("""<span title="a > b" onclick='go("<i>")'>a</span>""", ["a"]),
        ("<p><i class='material-icons md-18'>rss_feed</i>News</p>", ["News"]),
        ('<p><span class="material-symbols-outlined">menu</span></p>', ["menu"]),
        ("<style=Title>a</style>", ["a"]),
        ('<audio controls><source src="a.mp3"><source src="a.ogg"></audio>', ["[Sound: a.mp3]"]),
        ("Use <object> at <time>noon</time>, <grins> [sic] [b]", ["Use <object> at noon, <grins> [sic] [b]"]),
    ],
)
def test_html_leaves_no_code_in_text(text, expected, dialect):
    assert parse_texts(text, dialect) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[info side=accent]a [b]b[/b][/info]c", ["a b", "c"]),
        ("[info]a\nb[/info]", ["a", "b"]),
        ("[wave]a[/wave] <shake>b</shake>", ["a b"]),
        ("[table][header]a[ ]b[/header][row]1[ ]2[/row][/table]", ["a  b\n1  2"]),
        ("[progress value=3 max=10]Health[/progress]", ["(3/10) Health"]),
        ("[picture width=50%]a.png[/picture][video]b.mp4[/video]", ["[Image: a.png]", "[Video: b.mp4]"]),
    ],
)
def test_paired_tags_are_formatting_only_in_web_export(text, expected):
    assert parse_texts(text, WEB) == expected
    assert parse_texts(text, DEFAULT_DIALECT) == text.split("\n")


def test_markdown_applies_only_in_its_dialect():
    text = "1. *So* **be** it, 3 < 4"
    assert (parse_texts(text, MARKDOWN), parse_texts(text, WEB)) == (["1. So be it, 3 < 4"], [text])
    assert parse_markup("![A door](a.png)", MARKDOWN)[0].picture_sources == ("a.png",)


def test_link_address_is_separate_from_text():
    [paragraph] = parse_markup(
        '<a href="https://example.com/?a=1&amp;b">my <i>site</i></a> [link=Go north]north[/link]'
        ' [url=file:notes]notes[/url] <a href="javascript:go()">go</a>',
        WEB,
    )
    assert paragraph.text == "my site north notes go"
    assert [(text, link, link.is_openable) for text, link in paragraph.links] == [
        ("my site", Link("https://example.com/?a=1&b"), True),
        ("north", Link("Go north", is_choice=True), False),
        ("notes", Link("file:notes"), False),
    ]


@pytest.mark.parametrize(
    ("tag", "expected_caption", "expected_sources"),
    [
        ("IMAGE: old door.png", "[Image: old door.png]", ("old door.png",)),
        ('image: a.png left "A door"', "[Image: A door]", ("a.png",)),
        ("IMAGE: data:image/png;base64,AAAA", "[Image]", ("data:image/png;base64,AAAA",)),
        ("frame: sky:4, hills >> height: 2em", "[Image: sky]", ("sky", "hills")),
        ("play: rain >> volume: 0.2", "[Sound: rain]", ()),
        ("image: remove add door >> target: left", "[Image: door]", ("door",)),
        ("image: stop sign.png", "[Image: stop sign.png]", ("stop sign.png",)),
        ("sound: play rain", "[Sound: rain]", ()),
        ("LINKOPEN: example.com", "[Link]", ()),
    ],
)
def test_media_tag_precedes_its_line(tag, expected_caption, expected_sources):
    caption, line = get_paragraphs(f"Text. # {tag}", WEB)
    assert (caption.text, caption.picture_sources, line.text) == (expected_caption, expected_sources, "Text.")


def test_tag_that_stops_a_medium_has_no_caption():
    paragraphs = get_paragraphs(
        "Text. # sound: stop all # image: remove >> target: left # BACKGROUND: false", WEB
    )
    assert [paragraph.text for paragraph in paragraphs] == ["Text."]


def test_keywords_of_the_page_are_not_displayed():
    source = ":br\n:bg bar.png\n:block left\n:block the door, Ada!\n:other\n<name>Ada <grins>"
    paragraphs = get_paragraphs(source, WEB._replace(keywords=frozenset([":br", ":bg", ":block", "<name>"])))
    expected = ["[Background: bar.png]", ":block the door, Ada!", ":other", "Ada <grins>"]
    assert [paragraph.text for paragraph in paragraphs] == expected


def test_common_words_are_media_tags_only_in_web_export():
    paragraphs = get_paragraphs("Text. # play: idle # background: inn # AUDIO: a.mp3", DEFAULT_DIALECT)
    assert [paragraph.text for paragraph in paragraphs] == ["[Sound: a.mp3]", "Text."]


def test_speaker_name_is_displayed_and_searchable():
    turns = start_game("* [Listen]\n- Hello. # Speaker: Ada", 0).turns
    [paragraph] = iter_story_paragraphs(turns[1])
    assert (paragraph.text, paragraph.spans[0].format.bold) == ("Ada: Hello.", True)
    assert find_next_match(turns, "ada", SearchMatch(0, 0, 0), backwards=False, show_tags=False) == (1, 1, 0)


def test_atrament_continue_prompt_is_readable():
    assert strip_markup(">>>(delay=2)", WEB) == "Continue"


def test_bidirectional_controls_end_with_their_line():
    assert clean("a\u202eb\u2067c\nd\u202c") == "a\u202eb\u2067c\u2069\u202c\nd"
    assert parse_texts("&#x202e;a", WEB) == ["\u202ea\u202c"]
    assert clean("\u2067שלום\u2069") == "\u2067שלום\u2069"


@settings(derandomize=True, database=None)
@given(
    st.lists(
        st.sampled_from(
            [
                *"<>[]/=\"' \n*\x1b\u202e",
                "[url=",
                "[/url]",
                "[img]",
                "[/img]",
                "<a href=",
                "<svg>",
                "<!--",
                "-->",
            ]
        )
    ),
    st.sampled_from([WEB, MARKDOWN]),
)
def test_parsed_text_and_links_are_sanitized(tokens, dialect):
    for paragraph in parse_markup("".join(tokens), dialect):
        for text in (paragraph.text, *(link.target for _, link in paragraph.links)):
            assert "\x1b" not in text and text.count("\u202e") == text.count("\u202c")
