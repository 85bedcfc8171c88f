"""Each per-turn limit ends a non-terminating turn, after which the game can be rewound and saved."""

import pytest
from support.stories import get_line_texts, round_trip_snapshot, start_game

from inkterm import Game, limits
from inkterm.errors import ErrorCode

LOOP_TEMPLATE = "- (top)\n{}\n-> top"
ERROR_CODES_BY_LIMIT = {
    "TURN_STEPS": ErrorCode.STEP_LIMIT,
    "TURN_TEXT": ErrorCode.TEXT_LIMIT,
    "STRING_LENGTH": ErrorCode.STRING_LIMIT,
    "TURN_CHOICES": ErrorCode.CHOICE_LIMIT,
    "CALL_DEPTH": ErrorCode.CALL_DEPTH_LIMIT,
    "TURN_MEMORY": ErrorCode.MEMORY_LIMIT,
    "TURN_EXTERNAL_CALLS": ErrorCode.EXTERNAL_CALL_LIMIT,
}
LIMIT_CASES = {
    "steps": (LOOP_TEMPLATE.format(""), "TURN_STEPS", 50_000, "50,000 steps"),
    "fallbacks": (LOOP_TEMPLATE.format("+ ->\n-"), "TURN_STEPS", 50_000, "50,000 steps"),
    "text": (LOOP_TEMPLATE.format("Again and again."), "TURN_TEXT", 100_000, "100,000 characters"),
    "glue": (LOOP_TEMPLATE.format("<>"), "TURN_TEXT", 100_000, "100,000 characters"),
    "added string": (LOOP_TEMPLATE.format("~ s += s"), "STRING_LENGTH", None, "a string grew"),
    "joined string": (LOOP_TEMPLATE.format('~ s = "{s}{s}"'), "STRING_LENGTH", None, "a string grew"),
    "printed string": (LOOP_TEMPLATE.format('~ s = "{s}{s: {s}}"'), "STRING_LENGTH", None, "a string grew"),
    "choices": (LOOP_TEMPLATE.format("{true:\n+ a -> END\n}"), "TURN_CHOICES", None, "10,000 choices"),
    "functions": ("~ f()\n=== function f()\n~ f()", "CALL_DEPTH", None, "nested more than"),
    "tunnels": ("-> away ->", "CALL_DEPTH", None, "nested more than"),
    "threads": ("<- away", "CALL_DEPTH", None, "nested more than"),
    "arguments": ("~ temp d = -> away\n-> d(1, 2, 3)", "TURN_MEMORY", 2**20, "more than 1 MB"),
    "long arguments": (
        '~ f(s)\n=== function f(t)\n~ f(t + "' + "x" * 200 + '")',
        "TURN_MEMORY",
        None,
        "64 MB",
    ),
    "externals": ("EXTERNAL e()\n" + LOOP_TEMPLATE.format("~ e()"), "TURN_EXTERNAL_CALLS", 500, "500 times"),
}


@pytest.mark.parametrize(
    ("body", "limit_name", "limit_override", "message"), LIMIT_CASES.values(), ids=LIMIT_CASES
)
def test_exceeded_limit_ends_turn_and_game_remains_usable(
    monkeypatch, body, limit_name, limit_override, message
):
    monkeypatch.setattr(limits, limit_name, limit_override or getattr(limits, limit_name))
    source = f'VAR s = "a"\n+ [run] -> away\n+ [stay] Safe. -> END\n=== away\n{body}'
    game = start_game(source, "run", externals={"e": lambda: 1})
    assert message in game.turn.error
    assert game.turn.diagnostics[-1].code is ERROR_CODES_BY_LIMIT[limit_name]
    assert not game.turn.choices
    assert len(game.turn.lines) <= 200

    game = Game.from_snapshot(game.story, round_trip_snapshot(game))
    game.set_marker(0)
    game.choose(1)
    assert get_line_texts(game) == ["Safe."]
    assert game.variables["s"] == "a"


def test_long_finite_loop_stays_within_limits():
    assert get_line_texts(start_game("VAR n = 0\n- (top)\n~ n++\n{n < 100000: -> top}\n{n}")) == ["100000"]


def test_call_depth_limit_excludes_frames_from_earlier_turns(monkeypatch):
    monkeypatch.setattr(limits, "CALL_DEPTH", 50)
    source = """
        VAR n = 0
        -> day
        === day
        ~ n = 0
        - (count) ~ n++
        {n < 1000: -> count}
        + [Sleep] -> day ->
    """
    game = start_game(source, *[0] * 80)
    assert (game.turn.error, game.last_turn) == (None, 80)


SLOW_LOOP_BODIES = {
    "long string": '~ t = s + "b"',
    "string search": '~ t = s ? "ab"',
    "long list": "~ t = LIST_ALL(i0) - LIST_RANDOM(LIST_ALL(i0))",
    "float text": '~ t = "{n / 7.0}"',
}


def count_iterations(body, item_count, string_length):
    items = ", ".join(f"i{index}" for index in range(item_count))
    declarations = f'LIST Items = {items}\nVAR n = 0\nVAR t = 0\nVAR s = "{"a" * string_length}"\n'
    game = start_game(declarations + LOOP_TEMPLATE.format(f"~ n++\n{body}"))
    assert game.turn.diagnostics[-1].code is ErrorCode.STEP_LIMIT
    return game.variables["n"]


@pytest.mark.parametrize("body", SLOW_LOOP_BODIES.values(), ids=SLOW_LOOP_BODIES)
def test_slow_operation_is_charged_more_and_independently_of_caches(monkeypatch, body):
    monkeypatch.setattr(limits, "TURN_STEPS", 200_000)
    iteration_count = count_iterations(body, 300, 200_000)
    assert iteration_count < count_iterations("~ t = n + 1", 300, 200_000) / 4
    assert count_iterations(body, 300, 200_000) == iteration_count
