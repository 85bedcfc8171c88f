"""The text that format 1 stores converts to diagnostics, and current diagnostics are stored whole."""

import json

import pytest
from support.stories import round_trip_snapshot, start_game

from inkterm import Game, Story, limits
from inkterm.errors import Diagnostic, ErrorCode, SourceLocation
from inkterm.saves.inksave.stored_diagnostics import parse_stored_diagnostic

LOOP_HINT = "Is it in an endless loop?"
# Every message that inkterm's first release could store, with the expected values.
RELEASED_MESSAGES = {
    "division_by_zero": {"-7 cannot be divided by zero.": {"dividend": -7}},
    "type_mismatch": {
        "'-' cannot be used on text and text.": {"operator": "-", "operand_types": "text and text"},
        "-> hall.door is used as a condition. Without the arrow it would ask whether it was visited.": {
            "target": "hall.door"
        },
        "TURNS_SINCE and READ_COUNT need a target such as -> knot, not text.": {"argument_types": "text"},
        "RANDOM needs two whole numbers, not text and a list.": {
            "function": "RANDOM",
            "argument_types": "text and a list",
        },
        "LIST_RANDOM needs a list, not text.": {"function": "LIST_RANDOM", "argument_types": "text"},
        "SEED_RANDOM needs a whole number, not text.": {"function": "SEED_RANDOM", "argument_types": "text"},
        "LIST_RANGE needs a list, a minimum and a maximum.": {"function": "LIST_RANGE"},
        "Crew(...) needs a whole number to find an item.": {"list_name": "Crew"},
    },
    "invalid_argument": {
        f"RANDOM({minimum}, 1) has {problem}.": {
            "function": "RANDOM",
            "minimum": minimum,
            "maximum": 1,
            "problem": problem,
        }
        for minimum, problem in [(6, "an empty range"), (-2147483648, "too wide a range")]
    },
    "stack_underflow": {
        "a value is missing.": {},
        "a value is missing. Was a knot given too few arguments?": {},
    },
    "out_of_content": {
        "it ran out of content. Is a choice, a -> DONE or a -> END missing?": {},
        "it ran out of content inside a tunnel. Is a ->-> missing?": {"frame_kind": "tunnel"},
    },
    "invalid_return": {
        "it reached ->-> with nothing to return to.": {"statement": "->->"},
        "it reached ~ return inside a tunnel.": {"statement": "~ return", "frame_kind": "tunnel"},
    },
    "invalid_divert_target": {
        "it diverts to next, which holds 3 and not a divert target.": {"variable": "next", "value": 3},
        'it diverts to next, which holds "3" and not a divert target.': {"variable": "next", "value": '"3"'},
        "->-> goes on to text, not to a divert target.": {"value_type": "text"},
    },
    "path_not_found": {
        "it counts the visits to a place that does not exist.": {},
        "there is nothing at '0' to go to.": {"path": "0"},
        "a choice leads nowhere.": {},
    },
    "uncounted_container": {
        "the story was compiled without counting the visits to hall.door.": {"path": "hall.door"}
    },
    "undefined_variable": {
        "the variable x has no value yet, so it counts as 0.": {"variable": "x"},
        "the variable x is passed by ref before it has a value.": {"variable": "x", "usage": "passed by ref"},
        "the variable x is assigned before its ~ temp line has run.": {"variable": "x", "usage": "assigned"},
    },
    "dangling_reference": {"the ref parameter for x refers to a variable that is gone.": {"variable": "x"}},
    "unbound_external": {
        "the external function roll is not available here, so it gives 0.": {"function": "roll"}
    },
    "external_failed": {
        "the external function roll failed: 1 cannot be divided by zero.": {"function": "roll"},
        "the external function roll raised OSError('x is not available').": {
            "function": "roll",
            "exception_type": "OSError",
        },
    },
    "string_limit": {"a string grew past the limit of 500,000 characters.": {"limit": 500_000}},
    "step_limit": {f"the turn took more than 30,000,000 steps. {LOOP_HINT}": {"limit": 30_000_000}},
    "time_limit": {f"the turn took more than 1.25 seconds. {LOOP_HINT}": {}},
    "memory_limit": {f"its calls and arguments take more than 64 MB. {LOOP_HINT}": {}},
    "call_depth_limit": {
        "functions, tunnels or threads are nested more than 20,000 deep. Does one call itself without end?": {
            "limit": 20_000
        }
    },
    "external_call_limit": {
        f"it calls external functions more than 100,000 times. {LOOP_HINT}": {"limit": 100_000}
    },
    "choice_limit": {f"it offers more than 10,000 choices. {LOOP_HINT}": {"limit": 10_000}},
    "text_limit": {f"the turn has more than 2,000,000 characters of text. {LOOP_HINT}": {"limit": 2_000_000}},
    "malformed_story": {
        "a shuffle is damaged.": {},
        "a choice's text is damaged.": {},
        "a string ends that never began.": {},
        "the call to roll is damaged.": {"function": "roll"},
        "there is no LIST called Crew.": {"list_name": "Crew"},
        "the compiled story has an unknown instruction, 'zap'.": {"token": "'zap'"},
        "{'a': 1} is not something that ink's JSON can hold.": {"token": "{'a': 1}"},
    },
    "state_mismatch": {
        f"there is no {expected} at 'hall.3'.": {"expected": expected, "path": "hall.3"}
        for expected in ("call or choice", "call", "choice")
    },
    "scene_removed": {"this scene is no longer in the story.": {}},
}


@pytest.mark.parametrize("code", RELEASED_MESSAGES)
def test_released_message_converts_to_code_and_values(code):
    for message, expected_values in RELEASED_MESSAGES[code].items():
        text = f"The story stopped in hall (story.ink:4): {message}"
        diagnostic = parse_stored_diagnostic(text, is_error=True)
        assert (diagnostic.code, dict(diagnostic.values), str(diagnostic)) == (code, expected_values, text)


@pytest.mark.parametrize(
    ("location_text", "expected_knot_path", "expected_location"),
    [
        ("", None, None),
        (" at the top of the story", "", None),
        (" at the top of the story (a.ink:1)", "", SourceLocation("a.ink", 1)),
        (" in hall.door", "hall.door", None),
        (" in 灯台 (act (2): draft.ink:41)", "灯台", SourceLocation("act (2): draft.ink", 41)),
    ],
)
def test_location_and_unrecognized_message_are_preserved(
    location_text, expected_knot_path, expected_location
):
    message = "a later message (b.ink:9): with\ntwo lines."
    diagnostic = parse_stored_diagnostic(text := f"Warning{location_text}: {message}", is_error=False)
    assert diagnostic == Diagnostic(
        ErrorCode.UNKNOWN, message, False, (), expected_knot_path, expected_location
    )
    assert str(diagnostic) == text


def assert_diagnostics_round_trip(game, expected_code):
    [expected] = game.turn.diagnostics
    [actual] = round_trip_snapshot(game).turns[-1].diagnostics
    assert expected.code == expected_code
    assert actual == expected


@pytest.mark.parametrize(
    ("source", "expected_code"),
    [
        ("VAR x = 0\n{7 / x}", "division_by_zero"),
        ("VAR x = 0\n{true / x}", "division_by_zero"),
        ('VAR x = "a"\n{x - x}', "type_mismatch"),
        ("VAR x = -> hall\n{x: a}\n== hall\n-> END", "type_mismatch"),
        ('VAR x = "a"\n{RANDOM(x, 1)}', "type_mismatch"),
        ("VAR x = 1\n{TURNS_SINCE(x)}", "type_mismatch"),
        ("VAR x = 1\n{LIST_RANGE(x, 1, 2)}", "type_mismatch"),
        ('LIST Crew = Ada\nVAR x = "a"\n{Crew(x)}', "type_mismatch"),
        ("{RANDOM(6, 1)}", "invalid_argument"),
        ("VAR x = -> hall\n-> x\n== hall(n)\n-> END", "stack_underflow"),
        ("-> hall\n== hall\nText", "out_of_content"),
        ("-> hall ->\n== hall\nText", "out_of_content"),
        ("-> hall\n== hall\n->->", "invalid_return"),
        ("VAR x = 3\n-> x", "invalid_divert_target"),
        ("{x}\n~ temp x = 1", "undefined_variable"),
        ("~ x = 2\n~ temp x = 1", "undefined_variable"),
        ("EXTERNAL roll()\n{roll()}", "unbound_external"),
        ("EXTERNAL fail()\n{fail()}", "external_failed"),
        ('VAR x = "a"\n- (top)\n~ x += x\n-> top', "string_limit"),
        ("- (top)\n-> top", "step_limit"),
        ("-> hall\n== hall\n-> hall ->", "call_depth_limit"),
        ("EXTERNAL succeed()\n- (top)\n~ succeed()\n-> top", "external_call_limit"),
        ("- (top)\n<- hall\n-> top\n== hall\n+ [Wait] -> END", "choice_limit"),
        ("- (top) A line of text that repeats.\n-> top", "text_limit"),
    ],
)
def test_current_runtime_message_round_trips(source, expected_code, monkeypatch):
    for limit_name in ("CALL_DEPTH", "TURN_EXTERNAL_CALLS", "TURN_CHOICES", "TURN_TEXT"):
        monkeypatch.setattr(limits, limit_name, 10)
    monkeypatch.setattr(limits, "TURN_STEPS", 100_000)
    game = start_game(source, externals={"fail": lambda: 1 / 0, "succeed": lambda: 1})
    assert_diagnostics_round_trip(game, expected_code)


@pytest.mark.parametrize(
    ("tokens", "expected_code"),
    [
        ([{"->": "nowhere"}], "path_not_found"),
        ([{"*": "nowhere", "flg": 0}], "path_not_found"),
        (["ev", {"CNT?": "nowhere"}, "out", "/ev"], "path_not_found"),
        (["ev", {"CNT?": "0"}, "out", "/ev"], "uncounted_container"),
        (["zap"], "malformed_story"),
        (["ev", "/str", "/ev"], "malformed_story"),
        (["ev", 0, 0, "seq", "out", "/ev"], "malformed_story"),
        (["ev", 1, "/ev", {"*": "0", "flg": 4}], "malformed_story"),
        (["ev", "str", "^Crew", "/str", 1, "listInt", "out", "/ev"], "malformed_story"),
    ],
)
def test_current_malformed_story_message_round_trips(tokens, expected_code):
    document = {"inkVersion": 21, "root": [[*tokens, "done", None], None], "listDefs": {}}
    assert_diagnostics_round_trip(Game(Story.from_json(json.dumps(document))), expected_code)
