"""The code and the values of each runtime error and warning."""

import copy
import json
import pickle

import pytest
from support.stories import start_game

from inkterm import Game, Story
from inkterm.errors import ErrorCode, StoryRuntimeError

UNDECLARED_TEMP = "{false:\n~ temp t = 1\n}\n"


def get_code_and_values(game):
    (diagnostic,) = game.turn.diagnostics
    return diagnostic.code, dict(diagnostic.values)


@pytest.mark.parametrize(
    ("source", "code", "values"),
    [
        ("Text.", ErrorCode.OUT_OF_CONTENT, {}),
        ("-> t ->\n=== t\nText.", ErrorCode.OUT_OF_CONTENT, {"frame_kind": "tunnel"}),
        ("->->", ErrorCode.INVALID_RETURN, {"statement": "->->"}),
        ("~ temp d = 4\n-> d", ErrorCode.INVALID_DIVERT_TARGET, {"variable": "d", "value": 4}),
        (
            "~ temp d = -> other\n-> d\n=== other(a)\n-> END",
            ErrorCode.STACK_UNDERFLOW,
            {"expected_count": 1, "actual_count": 0},
        ),
        (UNDECLARED_TEMP + "{t} -> END", ErrorCode.UNDEFINED_VARIABLE, {"variable": "t"}),
        (UNDECLARED_TEMP + "~ t = 2", ErrorCode.UNDEFINED_VARIABLE, {"variable": "t", "usage": "assigned"}),
        (
            "{RANDOM(3, 1)}",
            ErrorCode.INVALID_ARGUMENT,
            {"function": "RANDOM", "problem": "an empty range", "minimum": 3, "maximum": 1},
        ),
        ("EXTERNAL unbound()\n{unbound()} -> END", ErrorCode.UNBOUND_EXTERNAL, {"function": "unbound"}),
        (
            "EXTERNAL failing()\n{failing()}",
            ErrorCode.EXTERNAL_FAILED,
            {"function": "failing", "exception_type": "ZeroDivisionError"},
        ),
    ],
)
def test_diagnostic_has_code_and_values(source, code, values):
    game = start_game(f"-> k\n=== k\n{source}", externals={"failing": lambda: 1 // 0})
    assert get_code_and_values(game) == (code, values)


@pytest.mark.parametrize(
    ("token", "code", "values"),
    [
        ("unknown", ErrorCode.MALFORMED_STORY, {"token": "'unknown'"}),
        ({"*": "missing", "flg": 0}, ErrorCode.PATH_NOT_FOUND, {"path": "missing"}),
        ({"CNT?": "missing"}, ErrorCode.PATH_NOT_FOUND, {"path": "missing"}),
        ({"CNT?": "k"}, ErrorCode.UNCOUNTED_CONTAINER, {"path": "k"}),
    ],
)
def test_invalid_instruction_fails_only_when_executed(token, code, values):
    root = ["^Before.", "\n", token, "done", {"k": ["done", None]}]
    game = Game(Story.from_json(json.dumps({"inkVersion": 21, "root": root})))
    assert [line.text for line in game.turn.lines] == ["Before."]
    assert get_code_and_values(game) == (code, values)


def test_signature_includes_names_and_excludes_numbers():
    first, other_value, other_name = (
        start_game(f"~ temp {name} = {value}\n-> {name}").turn.diagnostics[0].signature
        for name, value in [("a", 1), ("a", 2), ("b", 1)]
    )
    assert first == other_value != other_name


def test_warning_in_loop_is_reported_once():
    game = start_game(UNDECLARED_TEMP + "- (top)\n{t} {t}\n{top < 3: -> top}")
    assert len(game.turn.warnings) == 1


@pytest.mark.parametrize(
    "clone_error", [copy.copy, copy.deepcopy, lambda error: pickle.loads(pickle.dumps(error))]
)
def test_runtime_error_survives_copy_and_pickle(clone_error):
    clone = clone_error(StoryRuntimeError(ErrorCode.STEP_LIMIT, "message", function="f", limit=3))
    assert clone.code is ErrorCode.STEP_LIMIT
    assert (str(clone), clone.values) == ("message", (("function", "f"), ("limit", 3)))
