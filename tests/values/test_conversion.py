"""Conversion of host objects and ink literals to values."""

from enum import IntEnum, StrEnum

import pytest

from inkterm import DivertTarget, InkError, InkList, ListItem
from inkterm.values.conversion import convert_host_value, parse_value
from inkterm.values.lists import ListDefinitions
from inkterm.values.types import format_literal, is_identical

DEFINITIONS = ListDefinitions({"Bag": {"rope": 1, "coin": 2}, "Shop": {"coin": 1}})
ROPE, COIN = ListItem("Bag", "rope", 1), ListItem("Bag", "coin", 2)
CANONICAL_PATHS = {"hall": "hall", "hall.top": "hall.0.top"}


def parse_literal(text):
    return parse_value(text, DEFINITIONS, CANONICAL_PATHS.get)


@pytest.mark.parametrize(
    ("host_value", "expected"),
    [
        (True, True),
        (2**31 - 1, 2**31 - 1),
        (-(2**31), -(2**31)),
        (0.1, 0.10000000149011612),
        (IntEnum("Level", "LOW").LOW, 1),
        (StrEnum("Mood", "CALM").CALM, "calm"),
        (InkList([ROPE]), InkList([ROPE])),
        (DivertTarget("hall"), DivertTarget("hall")),
    ],
)
def test_host_value_converts_to_exact_ink_type(host_value, expected):
    assert is_identical(convert_host_value(host_value), expected)


@pytest.mark.parametrize("number", [2**31, -(2**31) - 1, 10**5000], ids=["above", "below", "5001 digits"])
def test_integer_outside_int32_is_rejected(number):
    with pytest.raises(InkError, match=r"out of range.*-2,147,483,648 to 2,147,483,647"):
        convert_host_value(number)


@pytest.mark.parametrize("host_value", [None, [], (ROPE,), b"text"])
def test_unsupported_type_is_rejected(host_value):
    with pytest.raises(InkError, match=f"unsupported type {type(host_value).__name__}"):
        convert_host_value(host_value)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("FALSE", False),
        (" +7 ", 7),
        ("2.", 2.0),
        ("-.5e1", -5.0),
        ('""', ""),
        ('"true"', "true"),
        ("->hall.top", DivertTarget("hall.0.top")),
        ("()", InkList()),
        ("rope", InkList([ROPE])),
        ("(Bag.coin, rope)", InkList([COIN, ROPE])),
    ],
)
def test_literal_parses_to_value(text, expected):
    assert is_identical(parse_literal(text), expected)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("", "'' is not a value"),
        ('"', "is not a value"),
        ("(rope, sword)", "is not a value"),
        ("2147483648", "out of range"),
        ("->", "no knot or stitch called ''"),
        ("-> roof", "no knot or stitch called 'roof'"),
        ("coin", r"ambiguous\. Write Bag\.coin or Shop\.coin"),
    ],
)
def test_invalid_literal_is_rejected(text, expected_message):
    with pytest.raises(InkError, match=expected_message):
        parse_literal(text)


@pytest.mark.parametrize("value", [True, -3, 2.0, -0.0, 1e10, "a b", InkList([ROPE]), DivertTarget("hall")])
def test_formatted_literal_round_trips(value):
    assert is_identical(parse_literal(format_literal(value)), value)
