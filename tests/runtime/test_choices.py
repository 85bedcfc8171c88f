"""Choices, the weave, and fallback choices."""

from support.games import play_and_get_transcript

CHOICE_LOOP_SOURCE = """
    - (top)
    * once
    + sticky
    * {top > 2} late
    - -> top
"""


def test_brackets_separate_choice_text_from_output_text():
    source = "* Hello [there] back\n* [Only offered]\n* Both[.], he said"
    assert play_and_get_transcript(source) == ["* Hello there", "* Only offered", "* Both."]
    assert [play_and_get_transcript(source, index) for index in range(3)] == [
        ["Hello back"],
        [],
        ["Both, he said"],
    ]


def test_once_only_choice_is_removed_and_sticky_choice_remains():
    assert play_and_get_transcript(CHOICE_LOOP_SOURCE, "once") == ["once", "* sticky"]


def test_condition_is_evaluated_each_time_choices_are_generated():
    assert play_and_get_transcript(CHOICE_LOOP_SOURCE, "sticky", "sticky") == [
        "sticky",
        "sticky",
        "* once",
        "* sticky",
        "* late",
    ]


def test_start_text_is_reevaluated_when_printed():
    assert play_and_get_transcript("+ a {one|two}[!]") == ["* a one!"]
    assert play_and_get_transcript("+ a {one|two}[!]", 0) == ["a two"]


def test_tag_position_determines_choice_tags_and_line_tags():
    source = "VAR n = 3\n* a # both [b # offer {n}] c # line"
    assert play_and_get_transcript(source) == ["* a b #both #offer 3"]
    assert play_and_get_transcript(source, 0) == ["a c #both #line"]


def test_tags_of_unavailable_choice_do_not_leak_to_next_choice():
    assert play_and_get_transcript("VAR n = 0\n* {n} [a {n} # hidden]\n* [b {n}]") == ["* b 0"]


def test_inner_gather_runs_before_outer_gather():
    source = """
        * a
          * * b
          * * c
          - - inner
        * d
        - outer
    """
    assert play_and_get_transcript(source, "a", "c") == ["a", "c", "inner", "outer"]
    assert play_and_get_transcript(source, "d") == ["d", "outer"]


def test_fallback_runs_when_no_choice_remains_without_incrementing_turns():
    source = """
        - (top)
        * only -> top
        * ->
          Nothing left at {TURNS()}.
    """
    assert play_and_get_transcript(source) == ["* only"]
    assert play_and_get_transcript(source, "only") == ["only", "Nothing left at 1."]


def test_choice_count_includes_fallbacks():
    assert play_and_get_transcript("* a\n* ->\n  x\n* {CHOICE_COUNT() == 2} b") == ["* a", "* b"]


def test_choice_captures_temps_when_generated():
    source = """
        ~ temp n = 1
        ~ n = 2
        {true:
            + [early] {n} -> END
        }
        ~ n = 3
        + [late] {n} -> END
    """
    assert play_and_get_transcript(source, "early") == ["2"]
    assert play_and_get_transcript(source, "late") == ["3"]


def test_end_discards_choices_and_done_retains_them():
    source = "{true:\n+ a -> END\n}\n-> "
    assert play_and_get_transcript(source + "DONE") == ["* a"]
    assert play_and_get_transcript(source + "END") == []
