"""Removing the code that only prints."""

from random import Random

import pytest
from support import inn
from support.stories import compile_story, get_line_texts

from inkterm import Game
from inkterm.analysis.search.pruning import prune_output

FUNCTIONS = """
=== function describe(count)
{count > 1:
  ~ return "{describe(count - 1)} more"
}
~ return "one"
=== function spend()
~ gold--
~ return gold
=== function halve(ref amount)
~ amount = amount / 2
~ return amount
=== function greet()
{~Hello|Hello}
"""


def compile_with_functions(source):
    return compile_story(f"VAR gold = 8\n{source}\n-> END{FUNCTIONS}")


@pytest.mark.parametrize(
    "line", ["{describe(3)}", "{gold * 2}", "{~Red|Blue}", "{First {describe(2)}|Second}"]
)
def test_pure_output_is_removed(line):
    assert get_line_texts(Game(prune_output(compile_with_functions(f"Start{line}."), ()))) == ["Start."]


@pytest.mark.parametrize(
    "source",
    [
        "{spend()}",
        "{halve(gold)}",
        "{RANDOM(1, 1000)}",
        "{once:\n- ~ gold = 3\n}\nEnd.",
        "{once:\n- -> END\n}\nUnreached.",
        '~ gold = "{greet()}" == "Hello"',
        '~ gold = "{gold}{~!|!}"',
        "* [Wait # {gold > 3:UNCLICKABLE}]",
    ],
)
def test_output_with_an_effect_is_kept(source):
    story = compile_with_functions(source)
    game, pruned_game = Game(story, 1), Game(prune_output(story, ()), 1)
    assert (pruned_game.turn.lines, pruned_game.turn.choices) == (game.turn.lines, game.turn.choices)
    assert dict(pruned_game.variables) == dict(game.variables)


def test_call_of_a_kept_function_is_kept():
    story = compile_with_functions("{describe(2)}")
    assert get_line_texts(Game(prune_output(story, [story.root.get_child("describe")]))) == ["one more"]


def test_pruned_story_offers_the_same_choices_with_the_same_variables():
    story, rng = compile_story(inn.INN), Random(0)
    pruned_story = prune_output(story, ())
    for seed in range(20):
        game, pruned_game = Game(story, seed), Game(pruned_story, seed)
        while game.turn.choices and game.last_turn < 50:
            game.choose(index := rng.randrange(len(game.turn.choices)))
            pruned_game.choose(index)
            assert [choice.route for choice in pruned_game.turn.choices] == [
                choice.route for choice in game.turn.choices
            ]
            assert dict(pruned_game.variables) == dict(game.variables)
