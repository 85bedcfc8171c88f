"""Conditionals and alternatives."""

import pytest
from support.compiler import get_top_level_content


def test_inline_conditional_compiles_to_branch_containers():
    assert get_top_level_content("{1: a|b}") == [
        *("ev", 1, "/ev"),
        [{"->": ".^.b", "c": True}, {"b": ["^ a", {"->": "0.5"}, None]}],
        [{"->": ".^.b"}, {"b": ["^b", {"->": "0.5"}, None]}],
        *("nop", "\n"),
    ]


def test_if_else_allows_omitting_first_dash():
    assert get_top_level_content("{1:\na\n- else:\nb\n}") == get_top_level_content("{1:\n- a\n- b\n}")


def test_condition_list_evaluates_each_branch_condition():
    assert get_top_level_content("{\n- 1: a\n- else: b\n}") == [
        ["ev", 1, "/ev", {"->": ".^.b", "c": True}, {"b": ["\n", "^a", "\n", {"->": "0.2"}, None]}],
        [{"->": ".^.b"}, {"b": ["\n", "^b", "\n", {"->": "0.2"}, None]}],
        *("nop", "\n"),
    ]


def test_switch_pops_subject_on_every_path():
    assert get_top_level_content("{7:\n- 1: a\n}") == [
        *("ev", 7, "/ev"),
        [
            *("du", "ev", 1, "==", "/ev", {"->": ".^.b", "c": True}),
            {"b": ["pop", "\n", "^a", "\n", {"->": "0.5"}, None]},
        ],
        *("pop", "nop", "\n"),
    ]
    assert get_top_level_content("{7:\n- 1: a\n- else: b\n}")[4][-1]["b"][0] == "pop"


def test_sequence_selects_element_by_visit_index():
    assert get_top_level_content("{a|}")[0] == [
        *("ev", "visit", 1, "MIN", "/ev"),
        *("ev", "du", 0, "==", "/ev", {"->": ".^.s0", "c": True}),
        *("ev", "du", 1, "==", "/ev", {"->": ".^.s1", "c": True}),
        "nop",
        {"s0": ["pop", "^a", {"->": "0.0.17"}, None], "s1": ["pop", {"->": "0.0.17"}, None], "#f": 5},
    ]


@pytest.mark.parametrize(
    ("symbols", "keywords", "expected_selector"),
    [
        ("$", "stopping", [2, "MIN"]),
        ("!", "once", [3, "MIN"]),
        ("&", "cycle", [3, "%"]),
        ("~", "shuffle", [3, "seq"]),
        ("~!", "shuffle once", [3, "MIN", "du", 3, "==", {"->": ".^.10", "c": True}, 3, "seq", "nop"]),
        ("$~", "stopping shuffle", [2, "MIN", "du", 2, "==", {"->": ".^.10", "c": True}, 2, "seq", "nop"]),
    ],
)
def test_mode_determines_index_selector(symbols, keywords, expected_selector):
    alternatives, _ = get_top_level_content(f"{{{symbols}a|b|c}}")
    assert alternatives[2 : alternatives.index("/ev")] == expected_selector
    assert get_top_level_content(f"{{{keywords}:a|b|c}}")[0] == alternatives


def test_multiline_alternatives_compile_to_element_containers():
    footer = get_top_level_content("{cycle:\n- a\n-\n}")[0][-1]
    assert footer["s0"][:-2] == ["pop", "\n", "^a", "\n"]
    assert footer["s1"][:-2] == ["pop"]


def test_double_pipe_parses_as_alternatives_unless_colon_follows():
    assert get_top_level_content("{1 || 2}")[0][-1].keys() == {"s0", "s1", "s2", "#f"}
    assert get_top_level_content("{1 || 2: a}")[:5] == ["ev", 1, 2, "||", "/ev"]


def test_closing_brace_ends_open_tag():
    assert get_top_level_content("{1: a #t} b")[-4:] == ["nop", "/#", "^ b", "\n"]
