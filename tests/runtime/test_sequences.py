"""Conditionals, switches, sequences, and the counts of visits and turns."""

import pytest
from support.games import play_and_get_transcript


def play_in_loop(line, turn_count, declarations=""):
    """Return the output of `turn_count` turns that each execute `line`."""
    source = f"{declarations}\n- (top)\n{line}\n+ [again] -> top"
    return play_and_get_transcript(source, *[0] * (turn_count - 1))[:-1]


@pytest.mark.parametrize(
    ("sequence", "expected"),
    [("{a|b|c}", "abccc"), ("{&a|b|c}", "abcab"), ("{!a|b|c}", "abc"), ("{|a|}", "a")],
)
def test_sequence_advances_on_each_visit(sequence, expected):
    assert play_in_loop(sequence, 5) == list(expected)


def test_long_sequence_executes_every_branch():
    branches = [f"w{n}" for n in range(250)]
    assert (
        play_and_get_transcript(f"- (top)\n{{&{'|'.join(branches)}}}\n{{top < 500: -> top}}") == branches * 2
    )


def test_shuffle_selects_each_branch_once_per_cycle():
    transcript = play_in_loop("{~a|b|c|d}", 12)
    assert [sorted(transcript[start : start + 4]) for start in (0, 4, 8)] == [list("abcd")] * 3
    assert len({tuple(transcript[start : start + 4]) for start in (0, 4, 8)}) > 1


def test_shuffle_supports_once_and_stopping_modes():
    assert sorted(play_in_loop("{shuffle once: a|b}", 4)) == ["a", "b"]
    assert play_in_loop("{shuffle stopping: a|b|c}", 4)[2:] == ["c", "c"]


@pytest.mark.parametrize(
    ("value", "expected"),
    [("1", "one"), ("2", "two"), ("3", "other"), ("true", "one"), ("2.0", "two"), ('"1"', "one")],
)
def test_switch_compares_like_equality_operator(value, expected):
    assert play_and_get_transcript(f"VAR n = {value}\n{{n:\n- 1: one\n- 2: two\n- else: other\n}}") == [
        expected
    ]


def test_switch_handles_more_values_than_specialization_limit():
    source = "VAR n = 0\n- (top)\n~ n++\n{n:\n- 7: early\n- 290: late\n}\n{n < 300: -> top}"
    assert play_and_get_transcript(source) == ["early", "late"]


def test_switch_on_list_uses_current_value():
    line = "{Door:\n- open: wide\n- shut: tight\n- else: gone\n}\n~ Door++"
    assert play_in_loop(line, 3, "LIST Door = (open), shut") == ["wide", "tight", "gone"]


def test_first_true_condition_selects_branch():
    line = "{\n- top > 2: many\n- top > 1: two\n- else: one\n}"
    assert play_in_loop(line, 3) == ["one", "two", "many"]


@pytest.mark.parametrize("count_all_visits", [False, True])
def test_knot_visit_is_counted_when_entered_from_outside(count_all_visits):
    source = """
        -> k
        === k
        = a
        {k} {a} {b}
        + [within] -> b
        + [outside] -> away
        = b
        -> a
        === away
        -> k.b
    """
    transcript = play_and_get_transcript(source, "within", "outside", count_all_visits=count_all_visits)
    assert transcript[:3] == ["1 1 0", "1 2 1", "2 3 2"]


def test_variable_divert_counts_only_its_target():
    assert play_and_get_transcript("VAR d = -> k.b\n-> d\n=== k\n-> END\n= b\n{k} {b} -> END") == ["0 1"]


def test_turns_since_counts_choices_from_the_latest_visit():
    source = """
        - (top)
        {TURNS()} {TURNS_SINCE(-> well)} {READ_COUNT(-> well)}
        + [wait] -> top
        + (well) [drink] -> top
    """
    assert play_and_get_transcript(source, "drink", "wait", "drink")[:4] == [
        "0 -1 0",
        "1 0 1",
        "2 1 1",
        "3 0 2",
    ]
