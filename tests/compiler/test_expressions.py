"""Numbers, strings, operators, variables, constants and lists."""

import pytest
from support.compiler import compile_expression, compile_to_json, get_named_content, get_top_level_content


@pytest.mark.parametrize(
    ("expression", "expected_tokens"),
    [
        ("7 / 2.0", [7, 2.0, "/"]),
        ("3.", [3.0]),
        ("0.1", [0.1]),
        ("3.14159265358979", [3.1415927]),
        ("16777217.0", [16777216.0]),
        ("-2147483647", [-2147483647]),
        ("not 0", [True]),
        ("!true", [False]),
        ("1 + 2 - 3", [1, 2, 3, "-", "+"]),
        ("1 - 2 - 3", [1, 2, "-", 3, "-"]),
        ("2 * 3 / 4", [2, 3, 4, "/", "*"]),
        ("-(1 + 2) mod 2", [1, 2, "+", "_", 2, "%"]),
        ("1 < 2 and 2 != 3 or false", [1, 2, "<", 2, 3, "!=", "&&", False, "||"]),
        ('"ab" has "a"', ["str", "^ab", "/str", "str", "^a", "/str", "?"]),
        ('""', ["str", "^", "/str"]),
        ('"n{1}"', ["str", "^n", "ev", 1, "out", "/ev", "/str"]),
        ("RANDOM(1, TURNS())", [1, "turn", "rnd"]),
        ("POW(2, CHOICE_COUNT())", [2, "choiceCnt", "POW"]),
    ],
)
def test_expression_compiles_to_postfix_tokens(expression, expected_tokens):
    assert repr(compile_expression(expression)) == repr(expected_tokens)


@pytest.mark.parametrize(
    ("expression", "expected_tokens"),
    [
        ("rope", [{"VAR?": "rope"}]),
        ("(rope, Bag.map)", [{"list": {"Bag.rope": 1, "Bag.map": 6}}]),
        ("()", [{"list": {}}]),
        ("Bag()", [{"list": {}, "origins": ["Bag"]}]),
        ("Bag(5)", ["^Bag", 5, "listInt"]),
        ("Bag ^ coin hasnt map", [{"VAR?": "Bag"}, {"VAR?": "coin"}, "L^", {"VAR?": "map"}, "!?"]),
    ],
)
def test_list_expression_compiles_to_postfix_tokens(expression, expected_tokens):
    assert compile_expression(expression, "LIST Bag = rope, coin = 5, map") == expected_tokens


def test_multiline_list_increments_from_previous_item_value():
    compiled = compile_to_json("LIST Bag = (rope),\n  (coin = 5), map, (flint) = -1")
    assert compiled["listDefs"] == {"Bag": {"rope": 1, "coin": 5, "map": 6, "flint": -1}}
    assert compiled["root"][-1]["global decl"][1] == {"list": {"Bag.rope": 1, "Bag.coin": 5, "Bag.flint": -1}}


def test_globals_are_declared_in_source_order():
    source = 'VAR a = LIMIT\n== k\nVAR b = "x"\nCONST LIMIT = 3\n-> END'
    expected_tokens = ["ev", 3, {"VAR=": "a"}, "str", "^x", "/str", {"VAR=": "b"}, "/ev", "end", None]
    assert get_named_content(source)["global decl"] == expected_tokens


def test_constant_is_inlined_at_each_use():
    assert compile_expression("NAME", 'CONST NAME = "Ada"\nCONST NAME = "Ada"') == ["str", "^Ada", "/str"]


def test_increment_compiles_to_reassignment():
    assert get_top_level_content("VAR n = 0\n~ n++\n~ n -= 2") == [
        *("ev", {"VAR?": "n"}, 1, "+", {"VAR=": "n", "re": True}, "/ev"),
        *("ev", {"VAR?": "n"}, 2, "-", {"VAR=": "n", "re": True}, "/ev"),
    ]


def test_temp_is_global_only_at_top_level():
    assert get_top_level_content("~ temp t = 1\n~ t = 2")[-1] == {"VAR=": "t", "re": True}
    assert get_named_content("== k\n~ temp t = 1\n~ t = 2\n-> END")["k"][-3] == {"temp=": "t", "re": True}


@pytest.mark.parametrize("name", ["café", "ночь", "灯", "ランプ", "등불", "λύχνος", "نور", "2nd"])
def test_identifiers_accept_non_ascii_scripts(name):
    assert compile_expression(name, f"VAR {name} = 1") == [{"VAR?": name}]
