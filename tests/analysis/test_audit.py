"""The findings of an audit, and the reasons for unreached lines."""

import gc
from textwrap import dedent

import pytest
from support.planted_errors import PLANTED_ERROR_SOURCES
from support.stories import compile_story

from inkterm import Story, compile_source, limits
from inkterm.analysis.audit.findings import FindingKind
from inkterm.analysis.audit.runner import audit_story
from inkterm.analysis.control_flow.reachability import compute_reachability
from inkterm.analysis.hosting import load_host
from inkterm.analysis.search.engine import SearchEngine
from inkterm.story.host import Host

SLOW_PLANTED_ERRORS = {"password", "two rolls", "oracle", "forgotten key", "lucky streak"}
"""Only the benchmark searches for these."""


def run_audit(source, host=None, **options):
    """Line numbers count from the first line of `source` that is not empty."""
    story = source if isinstance(source, Story) else compile_story(source.lstrip("\n"))
    return audit_story(story, host or load_host(story), **{"effort": 0.003, **options})


def get_findings(audit, *kinds):
    return [(finding.location.line, finding.path.format_steps()) for finding in audit.get_findings(*kinds)]


def get_reasons(audit):
    """Return whether each unreached line is proven unreachable, and its reason, by line number."""
    return {
        line.location.line: (cause.is_proven, cause.explain_line(line))
        for cause in audit.causes
        for line in cause.lines
    }


def interrupt_at_first_error(_fraction, _line_count, error_count):
    if error_count:
        raise KeyboardInterrupt


@pytest.mark.parametrize("name", sorted(PLANTED_ERROR_SOURCES.keys() - SLOW_PLANTED_ERRORS))
def test_planted_error_is_found_with_a_path_that_reproduces_it(name):
    audit = run_audit(PLANTED_ERROR_SOURCES[name], effort=0.3, on_progress=interrupt_at_first_error)
    (error,) = audit.errors
    assert (audit.is_interrupted, error.code) == (True, "division_by_zero")
    assert "divi" in error.path.create_game(audit.story, audit.host).turn.error


def test_errors_dead_ends_and_endings_have_their_line_and_shortest_path():
    audit = run_audit("""
        VAR coins = 2
        - (stall) A stall.
        + [Browse] -> stall
        + [Spend]
          ~ coins--
          Each coin weighs {10 / coins}.
          -> stall
        + [Gossip] -> gossip
        + [Wait]
          ++ [Keep waiting # UNCLICKABLE] -> END
        + [Leave] Home at last.
          -> END
        === gossip
        * [Listen] -> gossip
    """)
    assert get_findings(audit, FindingKind.ERROR) == [(6, "2.2")]
    assert get_findings(audit, FindingKind.DEAD_END) == [(10, "4"), (14, "3.1")]
    assert get_findings(audit, FindingKind.ENDING) == [(12, "5")]
    assert audit.get_findings(FindingKind.ENDING)[0].message == "Home at last."


def test_endings_without_an_end_are_told_apart_by_their_last_line():
    assert get_findings(run_audit("* Left.\n* Right."), FindingKind.ENDING) == [(1, "1"), (2, "2")]


def test_error_behind_a_rare_roll_has_its_seed():
    audit = run_audit("* [Roll]\n  {10 / (RANDOM(1, 300) - 77)}\n  -> END", effort=0.02)
    (error,) = audit.errors
    assert error.path.create_game(audit.story, audit.host).turn.error


def test_each_unreached_line_has_a_reason():
    reasons = get_reasons(
        run_audit("""
        VAR trust = 0
        VAR is_debug = false
        - (talk)
        * [Smile]
          ~ trust += 2
        * [Nod]
          ~ trust++
        + {trust > 4} [Confide]
          A secret.
          -> END
        + {is_debug} [Skip] -> END
        + [Leave] -> END
          Never printed.
        + -> END
        - -> talk
        === attic
        Dust.
        -> cellar
        === cellar
        Damp. -> END
    """)
    )
    never_true = "The condition `trust > 4` at story.ink:8 was never true: `trust` only ranged from 0 to 3."
    assert reasons == {
        8: (False, never_true),
        9: (False, f"It lies behind the unreached line at story.ink:8. {never_true}"),
        10: (False, f"It lies behind the unreached line at story.ink:8. {never_true}"),
        11: (
            True,
            "The condition `is_debug` at story.ink:11 can never be true: `is_debug` can only be false.",
        ),
        13: (True, "Nothing leads here: the flow before it always diverts, returns or ends."),
        14: (
            False,
            "The fallback choice at story.ink:14 was never taken, since other choices always remained.",
        ),
        17: (True, "Nothing diverts to or calls attic."),
        18: (True, "Nothing diverts to or calls attic."),
        20: (True, "It lies behind the unreached line at story.ink:17. Nothing diverts to or calls attic."),
    }


@pytest.mark.parametrize(
    ("source", "is_proven", "expected_text"),
    [
        ("VAR n = 1\n~ n = 2\n{n == 3:\nDEAD\n}", True, "`n` can only be 1 or 2"),
        ("VAR n = 1\n{n:\nYes.\n- else:\nDEAD\n}", True, "`n` at story.ink:2 is always true"),
        ("{attic:\nDEAD\n}\n-> END\n=== attic\n-> END", True, "`attic` can never be visited"),
        ("VAR n = 0\n~ add(n)\n{n == 0:\nDEAD\n}\n=== function add(ref x)\n~ x++", False, "`n` was always 1"),
        ("{stopping:\n- One.\n- DEAD\n}", False, "never came to this element"),
        ("-> trap ->\nDEAD\n=== trap\n-> END", False, "The call at story.ink:1 never returned"),
        ("VAR n = 0\n~ n = 1 / n\nDEAD", False, "always stopped with an error at story.ink:2"),
        ("* [A # UNCLICKABLE]\n  DEAD\n* B\n- -> END", False, "UNCLICKABLE"),
        ("EXTERNAL ask()\n~ temp x = ask()\n{x:\nDEAD\n}", False, "rests on the external ask()"),
    ],
)
def test_reason_names_the_cause(source, is_proven, expected_text):
    line_number = next(number for number, line in enumerate(source.split("\n"), 1) if "DEAD" in line)
    actual_is_proven, reason = get_reasons(run_audit(source))[line_number]
    assert actual_is_proven == is_proven
    assert expected_text in reason


@pytest.mark.parametrize(
    "source",
    [
        "VAR next = -> attic\n-> next\n=== attic\nDust. -> END",
        "-> hall(-> attic)\n=== hall(-> next)\n-> next\n=== attic\nDust. -> END",
        "-> hall ->\n=== hall\n->-> attic\n=== attic\nDust. -> END",
        "<- attic\n* Stay -> END\n=== attic\n* Climb -> END",
        "- (a)\n- (b) {a: Seen.}\n-> END",
    ],
)
def test_indirect_flow_is_reached_and_never_called_unreachable(source):
    assert run_audit(source).causes == []


def test_story_without_source_has_reasons_by_knot():
    source = "Hello.\n* [Go] -> hall\n=== hall\n* [Loop] -> hall\n=== attic\nDust.\nMore dust. -> END"
    audit = run_audit(Story.from_json(compile_source(source).json))
    assert [(error.knot_path, error.location) for error in audit.errors] == [("hall", None)]
    assert [(cause.reason, len(cause.lines)) for cause in audit.causes] == [
        ("Nothing diverts to or calls attic.", 2)
    ]


CELL = dedent("""\
    VAR has_key = false
    VAR days = 0
    * [Take the key]
      ~ has_key = true
    * [Ignore it]
    - -> cell ->
    -> END
    === cell
    ~ days++
    + [Wait] Day {days}. -> cell
    * [Shout] -> cell
    + {has_key} [Unlock] ->->
""")


def test_loop_is_reported_from_the_choice_that_makes_it_inescapable():
    assert get_findings(run_audit(CELL), FindingKind.LOOP) == [(10, "2")]


@pytest.mark.parametrize(
    "source",
    [
        CELL.replace("{has_key}", "{days > 500}"),
        CELL.replace("Day {days}.", "\n~ has_key = RANDOM(1, 999) == 1\n"),
    ],
)
def test_loop_with_a_remote_exit_is_not_reported(source):
    assert run_audit(source).get_findings(FindingKind.LOOP) == []


def test_host_values_are_explored_and_an_undeclared_external_is_named():
    source = """
        EXTERNAL roll()
        EXTERNAL weather()
        VAR gold = 0
        === smith
        {gold > 90 && roll() == 6: {1 / (gold - gold)}}
        -> END
        === farm
        {10 / weather()}
        -> END
    """
    host = Host({"smith": (), "farm": ()}, {"gold": range(101)}, {"roll": range(1, 7)})
    audit = run_audit(source, host)
    assert [(error.knot_path, error.undeclared_externals) for error in audit.errors] == [
        ("smith", ()),
        ("farm", ("weather",)),
    ]
    assert all(error.path.create_game(audit.story, host).turn.error for error in audit.errors)


def test_external_result_is_followed_through_a_parameter():
    audit = run_audit("EXTERNAL roll()\n-> table(roll())\n=== table(value)\n{value == 6:\nSix.\n}\n-> END")
    assert [cause.undeclared_externals for cause in audit.causes] == [("roll",)]


def test_finished_tasks_are_freed_without_the_collector():
    gc.collect()
    gc.disable()
    try:
        run_audit("VAR n = 0\n- (top)\n+ [On]\n  ~ n++\n  {n < 0: Never.}\n  -> top")
        assert not any(isinstance(value, SearchEngine) for value in gc.get_objects())
    finally:
        gc.enable()


def test_random_players_give_the_odds_of_endings_and_lines():
    audit = run_audit("* A -> END\n* B\n  ** C -> END\n  ** D -> END", simulates_players=True)
    play = audit.random_play
    odds = [play.outcome_counts[ending.goal] / play.player_count for ending in audit.findings]
    shares = [play.line_counts[line.index] / play.player_count for line in audit.lines]
    assert odds == pytest.approx([0.5, 0.25, 0.25], abs=0.03)
    assert shares == pytest.approx([0.5, 0.5, 0.25, 0.25], abs=0.03)


def test_endless_loop_is_reported_at_its_head_wherever_it_exceeds_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "TURN_STEPS", 20_000)
    audit = run_audit("""
        VAR count = 0
        * [Left]
        * [Right]
          ~ count = add(count) + add(1)
        - (top) ~ count = add(count) + add(2)
        -> top
        === function add(value)
        ~ return value % 7 + 1
    """)
    assert get_findings(audit, FindingKind.ERROR) == [(5, "1")]


def test_endless_loop_is_one_error_and_does_not_stop_the_search(monkeypatch):
    monkeypatch.setattr(limits, "TURN_STEPS", 1_000_000)
    source = """
        VAR steps = 0
        - (road)
        + [Walk]
          ~ steps++
          {steps % 2 == 0 && not hat: -> spin}
        + (hat) [Put on the hat]
        + {steps > 30} [Arrive] -> END
        - -> road
        === spin
        -> spin
    """
    audit = run_audit(source, effort=0.03)
    assert ([error.code for error in audit.errors], audit.causes) == (["step_limit"], [])


def test_endings_that_share_a_final_knot_are_listed_by_the_knot_before_it():
    audit = run_audit("""
        * [Fight] -> victory
        * [Flee] -> exile
        === victory
        Won. -> credits
        === exile
        Lost. -> credits
        === credits
        By me. -> last
        === last
        The end. -> END
    """)
    expected_messages = [
        "via exile (line 6): Lost. By me. The end.",
        "via victory (line 4): Won. By me. The end.",
    ]
    assert [ending.message for ending in audit.findings] == expected_messages


def test_instructions_that_the_runtime_skips_do_not_hide_coverage():
    audit = run_audit("""
        VAR n = 0
        - (top) {&A|B|C} {shuffle once: D|E}
        * Ask {twice(n)}{twice(1)}.
          ~ n++
        * "Hello?"
        + {top > 2} [Leave] -> END
        - {n: <>} Only after a conditional.
        -> top
        === function twice(x)
        {x: {x}}
    """)
    reachable_segments = compute_reachability(audit.story, audit.host).segments
    assert (audit.causes, audit.corpus.covers_segments(reachable_segments)) == ([], True)


def test_condition_on_mixed_types_is_named_as_the_cause():
    ((_, reason),) = get_reasons(run_audit('~ temp n = 1\n{n != "1":\nDead.\n}')).values()
    assert "was never true" in reason


def test_divert_to_the_label_of_a_choice_counts_as_a_line():
    assert [*get_reasons(run_audit("* (stay) Stay -> END\n* {false} Go\n  -> stay"))] == [2, 3]
