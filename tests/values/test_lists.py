"""List operators, origins and item order."""

import pytest
from support.games import evaluate_expression, play_and_get_transcript
from support.stories import get_line_texts, start_game

from inkterm import InkList, ListItem

LISTS = """
LIST Bag = (rope), coin, (map)
LIST Rank = low = 2, mid = 5, high
VAR none = ()
"""


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("Bag + coin", "rope, coin, map"),
        ("Bag - rope", "map"),
        ("Bag ^ (map, low)", "map"),
        ("(high, low, coin)", "coin, low, high"),
        ("Bag + 1", "coin"),
        ("high - 1", "mid"),
        ("Bag ? (rope, map)", "true"),
        ("Bag ? ()", "false"),
        ("Bag !? (rope, coin)", "true"),
        ("Bag == (map, rope)", "true"),
        ("mid > Bag", "true"),
        ("coin > Bag", "false"),
        ("(coin, map) >= Bag", "true"),
        ("none < Bag", "true"),
        ("not none", "1"),
        ("Bag && 0", "false"),
        ("LIST_COUNT(Bag)", "2"),
        ("LIST_VALUE(Bag)", "3"),
        ("LIST_MIN(Bag) + LIST_MAX(LIST_ALL(low))", "rope, high"),
        ("LIST_MAX((low, coin))", "low"),
        ("LIST_INVERT(Bag + mid)", "coin, low, high"),
        ("LIST_RANGE(LIST_ALL(Rank), 3, high)", "mid, high"),
        ("Rank(5)", "mid"),
        ("Rank(4)", ""),
        ("LIST_ALL(Bag - Bag)", "rope, coin, map"),
        ("LIST_ALL(Bag ^ coin)", ""),
    ],
)
def test_list_operator_returns_expected_value(expression, expected):
    assert evaluate_expression(expression, LISTS) == expected


def test_comparing_list_with_integer_is_type_mismatch():
    assert "cannot be used on a list and an integer" in evaluate_expression("Bag == 1", LISTS)


@pytest.mark.parametrize("clear_statement", ["~ items_variable = ()", "~ empty(items_variable)"])
@pytest.mark.parametrize("declaration", ["VAR items_variable = (mid)", "~ temp items_variable = mid"])
def test_cleared_variable_retains_origins(declaration, clear_statement):
    remaining_source = "+ [go]\n- {LIST_ALL(items_variable)}\n=== function empty(ref items)\n~ items = ()"
    assert play_and_get_transcript(f"{LISTS}{declaration}\n{clear_statement}\n{remaining_source}", "go") == [
        "low, mid, high"
    ]


def test_list_random_depends_on_insertion_order():
    source = """
        LIST Bag = rope, coin
        VAR one = (rope, coin)
        VAR other = (coin, rope)
        + [go]
        - ~ SEED_RANDOM(4)
        {LIST_RANDOM(one)}
        ~ SEED_RANDOM(4)
        {LIST_RANDOM(other)}
    """
    assert sorted(play_and_get_transcript(source, "go")) == ["coin", "rope"]


def test_equal_values_sort_by_collated_origin():
    assert (
        evaluate_expression("(z, b, u, a)", "LIST Zoo = z\nLIST bay = b\nLIST _under = u\nLIST Ant = a")
        == "u, a, b, z"
    )


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ("(c, b)", "c, b"),
        ("(c, b, d, a)", "a, c, b, d"),
        ("(c, b, a)", "a, b, c"),
        ("LIST_ALL(Many)", "m0, m14, m12, m10, m16, m6, m8, m4, m2, m7, m9, m3, m11, m13, m1, m15, m5, m17"),
    ],
)
def test_equal_values_of_one_origin_follow_dotnet_sort(items, expected):
    many = ", ".join(f"m{n} = {n % 2}" for n in range(18))
    assert (
        evaluate_expression(items, f"LIST Tie = a = 1, b = 2, c = 2, d = 2\nLIST Many = {many}") == expected
    )


def test_items_are_compared_by_origin_and_name_and_ordered_by_value():
    tests = (
        "{none ? map} {none == map} {none - map}; {none ^ map}; {LIST_INVERT(none)}; {LIST_VALUE(none + map)}"
    )
    game = start_game(f"{LISTS}+ [Look] {tests} {{none < map}} -> END")
    game.variables["none"] = InkList([ListItem("Bag", "map", 2)])
    game.choose(0)
    assert get_line_texts(game) == ["true true ; map; rope, coin; 3 true"]


def test_empty_list_assigned_over_no_origins_loses_its_own_at_next_emptying():
    source = f"{LISTS}~ none = Bag - Bag\n[{{LIST_ALL(none)}}]\n~ none = ()\n[{{LIST_ALL(none)}}]"
    assert get_line_texts(start_game(source)) == ["[rope, coin, map]", "[]"]
