"""Lines, whitespace, glue and tags."""

import json

import pytest
from support.games import play_and_get_transcript

from inkterm import Game, Line, Story


def test_whitespace_is_collapsed_and_blank_lines_are_dropped():
    assert play_and_get_transcript('One  \t two {""}\n{" "}\n\n  three') == ["One two", "three"]


@pytest.mark.parametrize(
    "source", ["a <>\nb", "a\n<> b", 'a <>\n{""}\n{" "}\nb', "a <>\n-> k\n=== k\nb\n-> END"]
)
def test_glue_joins_lines(source):
    assert play_and_get_transcript(source) == ["a b"]


def test_glue_does_not_join_lines_across_turns():
    assert play_and_get_transcript("a\n* [go] <> b", "go") == ["a", "b"]


def test_glue_joins_lines_across_fallback_choice():
    assert play_and_get_transcript("a\n* ->\n  <> b") == ["a b"]


def test_tag_attaches_to_current_line_or_next_line():
    assert play_and_get_transcript("# first\na # second # third\n# fourth\nb\n# last") == [
        "a #first #second #third",
        "b #fourth",
        "#last",
    ]


def test_tag_after_newline_prevents_glue_from_removing_newline():
    assert play_and_get_transcript("a\n# tag\n<> b") == ["a", "b #tag"]


def test_glue_before_tag_remains_active():
    assert play_and_get_transcript("a <> # tag\nb\nc") == ["a bc #tag"]


def test_tag_is_evaluated_on_each_execution():
    assert play_and_get_transcript("VAR n = 1\n- (top)\na # n is  {n}\n~ n++\n+ [more] -> top", 0) == [
        "a #n is 1",
        "a #n is 2",
        "* more",
    ]


def test_function_trims_leading_and_trailing_newlines():
    source = """
        ({two()})
        === function two()
        {true:
            a
            b
        }
    """
    assert play_and_get_transcript(source) == ["(a", "b)"]


def test_function_ending_in_blank_line_emits_no_newline():
    source = """
        {blank()} b
        === function blank()
        a
        {""} # {""}
    """
    assert play_and_get_transcript(source) == ["a b"]


def test_newline_inside_value_does_not_split_line():
    source = """
        ~ temp both = "{two()}"
        ({both})
        === function two()
        a
        b
    """
    assert play_and_get_transcript(source) == ["(a\nb)"]


@pytest.mark.parametrize(("prefix", "expected"), [("", "(b)"), ("x", "x (\nb)")])
def test_string_retains_leading_newline_only_if_line_has_text(prefix, expected):
    source = """
        BEFORE -> on
        - (on)
        {"(" + "{outer()}" + ")"}
        === function outer()
        ~ temp unused = "{inner()}"
        b
        === function inner()
        a
    """
    assert play_and_get_transcript(source.replace("BEFORE", prefix)) == [expected]


def test_long_turn_outputs_all_lines():
    assert play_and_get_transcript("VAR n = 0\n- (top)\n~ n++\n{n} <>\nof many\n{n < 500: -> top}") == [
        f"{n} of many" for n in range(1, 501)
    ]


def test_legacy_tags_commit_newline_but_do_not_block_glue():
    root = ["^a", "\n", {"#": "old"}, "^b", "<>", {"#": "older"}, "\n", "^c", "\n", "^d", "\n", "done", None]
    game = Game(Story.from_json(json.dumps({"inkVersion": 20, "root": root})))
    assert game.turn.lines == (Line("a"), Line("bc", ("old", "older")), Line("d"))
