"""Knots, stitches, diverts, tunnels, threads and functions."""

import pytest
from support.compiler import get_named_content, get_top_level_content

KNOTS = "\n== a\n->->\n== b(x)\n->->"


@pytest.mark.parametrize(
    ("source", "expected_tokens"),
    [
        ("-> a", [{"->": "a"}]),
        ("-> b(1)", ["ev", 1, "/ev", {"->": "b"}]),
        ("-> a -> a ->", [{"->t->": "a"}, {"->t->": "a"}]),
        ("-> a -> DONE", [{"->t->": "a"}, "done"]),
        ("-> a ->->", [{"->t->": "a"}, "ev", "void", "/ev", "->->"]),
        ("->-> b(1)", ["ev", 1, {"^->": "b"}, "/ev", "->->"]),
        ("<- b(1)", ["ev", 1, "/ev", "thread", {"->": "b"}]),
        ("VAR v = -> a\n-> v", [{"->": "v", "var": True}]),
        ("VAR v = -> a\n->-> v", ["ev", {"VAR?": "v"}, "/ev", "->->"]),
    ],
)
def test_divert_compiles_to_expected_tokens(source, expected_tokens):
    assert get_top_level_content(source + KNOTS) == expected_tokens


def test_empty_knot_diverts_to_first_stitch():
    assert get_named_content("== hall\n= door\n-> END")["hall"] == [
        {"->": ".^.door"},
        {"door": ["end", None]},
    ]
    assert get_named_content("== hall\n= door(x)\n-> END")["hall"] == [
        {"door": [{"temp=": "x"}, "end", None]}
    ]


def test_path_is_relative_only_when_shorter():
    assert get_named_content("== k\n-> s\n= s\n-> END")["k"][0] == {"->": "k.s"}
    assert get_named_content("== kitchen\n-> s\n= s\n-> END")["kitchen"][0] == {"->": ".^.s"}


def test_label_resolves_without_stitch_name():
    assert get_top_level_content("-> k.here\n== k\n= s\n- (here) -> END") == [{"->": "k.s.0.here"}]


def test_label_in_innermost_scope_takes_precedence():
    knot = get_named_content("== k\n= s\n- (here) -> END\n= t\n- (here) -> here")["k"]
    assert knot[-1]["t"][0][0][0] == {"->": ".^"}


def test_function_pops_arguments_in_reverse_order():
    function = get_named_content("== function f(a, ref b) ==\n~ return")["f"]
    assert function == [{"temp=": "b"}, {"temp=": "a"}, "ev", "void", "/ev", "~ret", None]


def test_logic_line_with_call_emits_newline():
    source = "VAR n = 0\n~ f(1, n)\n== function f(a, ref b)\n~ return a"
    assert get_top_level_content(source) == [
        "ev",
        1,
        {"^var": "n", "ci": -1},
        {"f()": "f"},
        "pop",
        "/ev",
        "\n",
    ]


def test_external_takes_precedence_over_fallback_function():
    source = "{roll(6)}{now()}\nEXTERNAL roll(n)\nEXTERNAL now()\n== function roll(n)\n~ return 4"
    calls = [item for item in get_top_level_content(source) if isinstance(item, dict)]
    assert calls == [{"x()": "roll", "exArgs": 1}, {"x()": "now"}]
