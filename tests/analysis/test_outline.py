"""The elements and tokens of an outline, and tunnel reachability."""

import pytest
from support.stories import compile_story

from inkterm.analysis.elements import ElementKind, Token, TokenKind
from inkterm.analysis.outline import Outline
from inkterm.story_format.instructions import Command
from inkterm.values.operator_names import Operator

SOURCE = """
    VAR coins = 3
    VAR price = 2
    LIST mood = calm, (angry)
    -> market
    == market
    ~ temp bid = 1
    - (stall) {Hello|Again}. # loud
    * {coins > price} Buy[.] a hat.
      ~ coins = 0
      * * [Leave] -> market.exit
    + [Wait] -> rest(bid) ->
    + [Wait]
    * ->
    - -> stall
    = exit
    -> END
    == rest(hours)
    ->->
"""


@pytest.fixture(scope="module")
def outline():
    return Outline(compile_story(SOURCE))


@pytest.mark.parametrize(
    ("kind", "expected_names"),
    [
        (ElementKind.KNOT, {"", "market", "market.exit", "rest"}),
        (ElementKind.CHOICE, {f"market: {text}" for text in ("Buy .", "Leave", "Wait", "Wait #2", "->")}),
        (ElementKind.SEQUENCE, {"market: {Hello|Again}"}),
        (ElementKind.TUNNEL, {"market: -> rest ->"}),
        (ElementKind.VARIABLE, {"coins", "price", "mood"}),
        (ElementKind.TEMP, {"market.bid", "rest.hours"}),
        (ElementKind.LIST, {"mood"}),
        (ElementKind.ITEM, {"mood.calm", "mood.angry"}),
    ],
)
def test_elements_have_unique_names(outline, kind, expected_names):
    assert sorted(element.name for element in outline.elements_by_kind[kind]) == sorted(expected_names)


def test_choices_record_condition_flags_and_group(outline):
    buy, leave, wait, _, fallback = outline.elements_by_kind[ElementKind.CHOICE]
    assert buy.expression_tokens == (
        Token(TokenKind.READ, "coins"),
        Token(TokenKind.READ, "price"),
        Token(TokenKind.OPERATION, Operator.GREATER),
    )
    assert (buy.start_text, buy.is_once_only, wait.is_once_only, fallback.is_fallback) == (
        "Buy",
        True,
        False,
        True,
    )
    assert leave.parent is buy
    assert buy.choice_group == wait.choice_group != leave.choice_group


def test_assignments_are_attributed_to_the_choice_and_the_variable(outline):
    buy, leave, *_ = outline.elements_by_kind[ElementKind.CHOICE]
    assert ([*buy.iter_assigned_names()], [*leave.iter_assigned_names()]) == (["coins"], [])
    assert [name for name, variable in outline.variables.items() if variable.is_assigned] == ["coins"]


def test_declarations_record_their_values(outline):
    assert outline.variables["coins"].declared_value == "3"
    assert outline.items["mood", "angry"].declared_value == "2"
    temps = {temp.label: temp for temp in outline.temps.values()}
    assert temps["bid"].is_constant
    assert temps["hours"].declaration is None


def test_tags_are_not_counted_as_text(outline):
    assert Token(TokenKind.TAG, "loud") in outline.elements_by_path["market"].tokens
    assert (outline.text_counts["loud"], outline.text_counts["Wait"]) == (0, 2)


def test_external_call_is_distinct_from_the_command_of_the_same_name():
    tokens = Outline(compile_story("EXTERNAL thread()\n~ thread()")).root.tokens
    assert Token(TokenKind.EXTERNAL_CALL, "thread") in tokens
    assert Token(TokenKind.OPERATION, Command.START_THREAD) not in tokens
