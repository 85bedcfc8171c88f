"""Transcript export and text search."""

from markdown_it import MarkdownIt
from support.migrations import migrate_after_edits
from support.stories import start_game

from inkterm.reading.paragraphs import describe_action
from inkterm.reading.search import SearchMatch, find_next_match
from inkterm.reading.transcript import export_transcript

SOURCE = """
    # TITLE: Notes
    # Author: Nobody
    - (top) She said <i>no </i>twice, *sighs* <grins> & left_over.<br>1. Not a list
    + "Hello."
        -> top
"""


def export_and_read(path):
    game = start_game(SOURCE, 0)
    export_transcript(game.story, game.turns, path)
    return path.read_text(encoding="utf-8")


def test_turn_with_deleted_choice_is_described_as_resumed():
    source = "The hall is long and cold.\n* [Knock]\n* [Ring]\n- * [Wait] -> END"
    game, _ = migrate_after_edits(source, ["Knock"], {"* [Knock]\n": ""})
    assert describe_action(game.turn) == "Carried on from a save"


def test_text_export_omits_echoed_choice_text(tmp_path):
    line = "She said no twice, *sighs* <grins> & left_over.\n1. Not a list"
    assert export_and_read(tmp_path / "a.txt") == f'Notes\n\nby Nobody\n\n{line}\n\n> "Hello."\n\n{line}\n'


def test_markdown_export_preserves_emphasis_and_escapes_syntax(tmp_path):
    html = MarkdownIt().render(export_and_read(tmp_path / "a.MD"))
    assert "<em>no</em> twice, *sighs* &lt;grins&gt; &amp; left_over.<br />\n1. Not a list</p>" in html
    assert "<blockquote>" in html


def test_search_ignores_markup_and_wraps_around():
    turns = start_game(SOURCE, 0).turns

    def find_match(start, query="NO TWICE", backwards=False):
        return find_next_match(turns, query, start, backwards=backwards, show_tags=False)

    assert find_match(SearchMatch(0, 0, 0)) == SearchMatch(0, 0, 9)
    assert (
        find_match(SearchMatch(0, 0, 9))
        == find_match(SearchMatch(0, 0, 9), backwards=True)
        == SearchMatch(1, 1, 9)
    )
    assert find_match(SearchMatch(1, 1, 9)) == SearchMatch(0, 0, 9)
    assert find_match(SearchMatch(0, 0, 0), "<i>") is None
