"""Seeded differential tests: externals against ink functions, and compiled against interpreted code."""

import random

import pytest
from support.stories import ALL_STATE_TYPES, compile_story, get_line_texts, start_game

from inkterm import Game, limits

EXTERNALS = {"three": lambda: 3, "minus": lambda a, b: a - b, "label": lambda a: f"n{a}"}
DECLARATIONS = "EXTERNAL three()\nEXTERNAL minus(a, b)\nEXTERNAL label(a)\n"
DEFINITIONS = """
=== function three()
~ return 3
=== function minus(a, b)
~ return a - b
=== function label(a)
~ return "n" + a
"""
HELPERS = """
=== show(a, b)
{a} {b}
->->
=== function pair(a, b)
~ return a * 10 + b
=== function bump(ref a, b)
~ a = (a + b) % 50
~ return a
=== function describe(a)
{a > 2: many|{~few|some}} <>
=== function total(a)
{a <= 0:
  ~ return 0
}
~ return a + total(a - 1)
"""


def generate_integer(rng, depth=2):
    if not depth:
        return rng.choice(["2", "7", "x", "t", "three()", "top", "RANDOM(1, 4)"])
    a, b = generate_integer(rng, depth - 1), generate_integer(rng, rng.randrange(depth))
    templates = ["({} - {})", "({} * {})", "({} / ({} + 3))", "minus({}, {})", "pair({}, {})", "MIN({}, {})"]
    return rng.choice([*templates, "bump(x, {} - {})", "bump(t, {} - {})", "total(({} + {}) % 4)"]).format(
        a, b
    )


def generate_source(seed):
    rng = random.Random(seed)

    def generate_text():
        a, b = generate_integer(rng), generate_integer(rng)
        return rng.choice(
            [
                f"{{{a}}}",
                f'{{"a" + label({a})}}',
                f'{{"a {{{a}}}" + "b {{label({b})}}"}}',
                f"{{{a} > {b}: more {{three()}}|less}}",
                f"{{&{{{a}}}|{{label({b})}}}}",
                f"{{describe({a})}}",
            ]
        )

    lines = ["VAR x = 1", "~ temp t = 2", "- (top)"]
    for _ in range(2):
        lines += [
            f"Line {generate_text()}, {generate_text()}. # tag {{label({generate_integer(rng)})}}",
            f"~ {rng.choice('xt')} = {generate_integer(rng)} % 20",
            f"-> show({generate_integer(rng)}, {generate_integer(rng)}) ->",
        ]
    for _ in range(3):
        condition = f"{{{generate_integer(rng)} != {generate_integer(rng, 0)}}}"
        start, middle = (rng.choice(["plain", f"text {generate_text()}"]) for _ in range(2))
        lines.append(f"+ {condition} {start} [{middle}{rng.choice(['', ' # tag {three()}'])}] end")
    return "\n".join([*lines, "+ [Wait]", "- -> top", HELPERS])


def play_random_turns(source, externals=None):
    game, rng = Game(compile_story(source), seed=1, externals=externals), random.Random(1)
    while game.turn.choices and game.last_turn < 8:
        game.choose(rng.randrange(len(game.turn.choices)))
    return game


def get_transcript(game):
    return [
        (turn.lines, [choice[:2] for choice in turn.choices], bool(turn.error), game.changes(turn.number))
        for turn in game.turns
    ]


@pytest.mark.parametrize("seed", range(12))
def test_bound_external_equals_ink_function(seed):
    source = generate_source(seed)
    expected = get_transcript(play_random_turns(source + DEFINITIONS))
    assert get_transcript(play_random_turns(DECLARATIONS + source, EXTERNALS)) == expected
    assert get_transcript(play_random_turns(DECLARATIONS + source + DEFINITIONS, EXTERNALS)) == expected
    assert get_transcript(play_random_turns(DECLARATIONS + source + DEFINITIONS)) == expected


def get_complete_state(game):
    turns = [(turn, turn.choice_contexts, turn.visits, turn.place) for turn in game.turns]
    return turns, dict(game.variables)


@pytest.mark.parametrize("seed", range(6))
def test_tier_does_not_change_game_or_point_at_which_limit_stops_it(monkeypatch, select_tier, seed):
    monkeypatch.setattr(limits, "TURN_STEPS", 20_000)
    source = generate_source(seed).replace("/ (", "+ (") + DEFINITIONS
    sources = source, source.replace("+ [Wait]\n- -> top", "-> top").replace("\n+ ", "\n"), ALL_STATE_TYPES
    games = [*map(play_random_turns, sources)]
    assert "20,000 steps" in games[1].turn.error
    select_tier("mixed")
    for game, text in zip(games, sources, strict=True):
        assert get_complete_state(play_random_turns(text)) == get_complete_state(game)


def test_external_keeps_its_position_among_constants():
    source = 'EXTERNAL three()\n{10 - three()} {"a" + three()}\n* {three() > 2} [Leave] -> END'
    game = start_game(source, externals=EXTERNALS)
    assert (get_line_texts(game), game.turn.choices[0].text) == (["7 a3"], "Leave")


def test_story_text_is_not_executed_as_python():
    text = "'); raise SystemExit; ('"
    assert get_line_texts(start_game(f'VAR s = "{text}"\n{text} {{s == "{text}"}}')) == [f"{text} true"]


@pytest.mark.parametrize("operator", ["?", "!?"])
@pytest.mark.parametrize(
    ("left", "right", "is_contained"),
    [
        ("(a, b)", "(a)", True),
        ("(a, b)", "(b, c)", False),
        ("(a, b)", "()", False),
        ("()", "(a)", False),
        ("(a, b, c, d, e, f)", "(a, b, c, d, e)", True),
        ('"abc"', '"bc"', True),
        ('"abc"', '"d"', False),
    ],
)
def test_containment_of_variable_operands(operator, left, right, is_contained):
    source = f"LIST letters = a, b, c, d, e, f\nVAR x = {left}\nVAR y = {right}\n{{x {operator} y}}"
    assert get_line_texts(start_game(source)) == [str(is_contained == (operator == "?")).lower()]


@pytest.mark.parametrize(("minimum", "maximum"), [(1, 6), (3, 3), (0, 2**31 - 2), (0, 2**31 - 1), (2, 1)])
def test_random_with_constant_arguments_equals_random_with_variables(minimum, maximum):
    declarations = f"VAR x = {minimum}\nVAR y = {maximum}\n"
    constant_game, variable_game = (
        Game(compile_story(f"{declarations}{{RANDOM({arguments})}} {{RANDOM({arguments})}}"), seed=1)
        for arguments in (f"{minimum}, {maximum}", "x, y")
    )
    assert constant_game.turn == variable_game.turn
