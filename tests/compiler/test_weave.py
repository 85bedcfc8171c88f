"""Choices, gathers and their nesting."""

import pytest
from support.compiler import compile_to_json, get_named_content


def get_root_weave(source):
    return compile_to_json(source)["root"][0]


def test_start_content_is_shared_by_choice_point_and_body():
    choice_point, footer = get_root_weave("* Go[.] on")
    assert choice_point == [
        *("ev", {"^->": "0.0.$r1"}, {"temp=": "$r"}, "str", {"->": ".^.s"}, [{"#n": "$r1"}], "/str"),
        *("str", "^.", "/str", "/ev", {"*": "0.c-0", "flg": 22}),
        {"s": ["^Go", {"->": "$r", "var": True}, None]},
    ]
    assert footer["c-0"] == [
        *("ev", {"^->": "0.c-0.$r2"}, "/ev", {"temp=": "$r"}, {"->": "0.0.s"}, [{"#n": "$r2"}]),
        *("^ on", "\n", {"->": "0.g-0"}, {"#f": 5}),
    ]


@pytest.mark.parametrize(
    ("source", "expected_tokens", "expected_flags"),
    [
        ("+ [Go]", ["ev", "str", "^Go", "/str", "/ev"], 4),
        ("* ->", [], 24),
        ("+ {1} {2} -> END", ["ev", 1, 2, "&&", "/ev"], 9),
        ("+ {1}\n  {2}\n  [Go]", ["ev", "str", "^Go", "/str", 1, 2, "&&", "/ev"], 5),
        ("+ (label)\n  [Go]", ["ev", "str", "^Go", "/str", "/ev"], 4),
        ("+ [Go #t]", ["ev", "str", "^Go ", "#", "^t", "/#", "/str", "/ev"], 4),
    ],
)
def test_choice_point_encodes_text_condition_and_flags(source, expected_tokens, expected_flags):
    assert get_root_weave(source)[:-1] == [*expected_tokens, {"*": "0.c-0", "flg": expected_flags}]


def test_consecutive_gathers_fall_through():
    assert get_root_weave("- a\n- (second) b") == [
        ["^a", "\n", ["^b", "\n", ["done", {"#n": "g-1"}], {"#n": "second"}], {"#n": "g-0"}],
        None,
    ]


def test_nested_loose_ends_divert_to_next_outer_gather():
    *_, footer = get_root_weave("+ [a]\n+ + [b]\n- - c\n+ [d]\n- (after) e")
    _, nested_weave, _ = footer["c-0"]
    assert nested_weave[-1] == {
        "c-0": ["\n", {"->": ".^.^.g-0"}, None],
        "g-0": ["^c", "\n", {"->": "0.after"}, None],
    }
    assert footer["c-1"] == ["\n", {"->": "0.after"}, None]


def test_skipped_depth_creates_no_extra_weave():
    assert compile_to_json("+ [a]\n+++ [b]\n++ [c]") == compile_to_json("+ [a]\n++ [b]\n++ [c]")


@pytest.mark.parametrize(
    ("references", "expected_knot_footer", "expected_gather_footer"),
    [
        ("", None, {"#n": "g"}),
        ("{k} {k.g}", {"#f": 1}, {"#f": 5, "#n": "g"}),
        ("{TURNS_SINCE(-> k)} {TURNS_SINCE(-> k.g)}", {"#f": 2}, {"#f": 6, "#n": "g"}),
        ("VAR v = -> k\n{READ_COUNT(-> k.g)}", {"#f": 3}, {"#f": 7, "#n": "g"}),
    ],
)
def test_only_referenced_targets_get_count_flags(references, expected_knot_footer, expected_gather_footer):
    assert get_named_content(f"{references}\n== k\n- (g) -> END")["k"] == [
        [["end", expected_gather_footer], None],
        expected_knot_footer,
    ]


def test_count_all_visits_flags_every_target():
    footer = get_named_content("== k\n- (g) -> END", count_all_visits=True)
    assert footer == {"k": [[["end", {"#f": 5, "#n": "g"}], None], {"#f": 1}], "#f": 1}
