"""Errors, warnings and TODOs: their conditions, line numbers and messages."""

import pickle

import pytest
from support.compiler import assert_single_problem, get_errors, get_top_level_content, get_warnings

from inkterm.compiler import CompileError, compile_source

SYNTAX_ERRORS = [
    ("a\nb {1", 2, "'{' is not closed"),
    ("{1:\na\n", 3, "to close the '{' on line 1"),
    ("{a b}", 1, "contain no value"),
    ("{&}", 1, "expected alternatives"),
    ("{&!a|b}", 1, "cannot be combined"),
    ("{1:|b}", 1, "text after the condition"),
    ("{1:a|b|c}", 1, "at most 2 branches, but this one has 3"),
    ("{1:\n- a\n- b\n- c\n}", 2, "only the last branch"),
    ("{1:\na\n- 2: b\n}", 3, "only '- else:'"),
    ("{\n- else: a\n- 1: b\n}", 2, "must be the last branch"),
    ("{\n- else: a\n- else: b\n}", 3, "already an 'else'"),
    ("{\n- a\n- 1: b\n}", 2, "no condition"),
    ("{cycle:\n- - a\n}", 2, "single dash"),
    ("* [Go", 1, "']'"),
    ("* (an aside)", 1, "after the label"),
    ("a | b", 1, "the end of the line"),
    ("->", 1, "needs a target"),
    ("<-", 1, "after '<-'"),
    ("->->->", 1, "too many arrows"),
    ("~ temp x = 1 +", 1, "a value after '+'"),
    ("~ temp x", 1, "'='"),
    ("~ 1 + 1", 1, "has no effect"),
    ("~ temp x = 2147483648", 1, "too large"),
    ("~ temp x = " + "9" * 5000, 1, "too large"),
    ("~ temp x = -true", 1, "use 'not'"),
    ('~ temp x = "a # b"', 1, "cannot contain a tag"),
    ('~ temp x = "a -> END"', 1, "cannot contain a divert"),
    ("VAR x = 0\n{x++}", 2, "starts with '~'"),
    ("VAR x = 1 + 1", 1, "must be a literal or a CONST"),
    ("VAR x = 1, 2", 1, "LIST"),
    ('VAR x = "{1}"', 1, "plain text"),
    ("CONST X = -> k\n== k\n-> END", 1, "use VAR"),
    ("LIST L =", 1, "at least one item"),
    ("EXTERNAL f", 1, "'()'"),
    ("==\na", 1, "the name of the knot"),
    ("== a\n== b\n-> END", 2, "'a' on line 1 needs at least one line"),
]

NAME_ERRORS = [
    ("VAR x = 1\nVAR x = 2", 2, "already declared at story.ink:1"),
    ("== k\n-> END\n== k\n-> END", 3, "already declared"),
    ("- (a)\n* (a) Go", 2, "already declared"),
    ("CONST X = 1\nCONST X = 1.0", 2, "different value"),
    ("LIST L = a, a", 1, "twice"),
    ("VAR else = 1", 1, "keywords"),
    ("== RANDOM\n-> END", 1, "built-in"),
    ("VAR k = 1\n== k\n-> END", 1, "the knot at story.ink:2"),
    ("LIST L = a\nVAR a = 1", 2, "an item of the list"),
    ("VAR x = 1\n== k(x)\n-> END", 2, "the variable at"),
    ("== k(x, x)\n-> END", 1, "another parameter"),
    ("== k(x)\n~ temp x = 1\n-> END", 2, "a parameter"),
    ("== k\n- (a) -> END\n= s\n- (a) -> END", 4, "the label at story.ink:2"),
    ("LIST L = a\nLIST M = a\n{a}", 3, "'L.a' or 'M.a'"),
    ("== k\n~ temp t = 1\n-> s\n= s\n{t} -> END", 5, "called 't'"),
    ("-> v\nVAR v = -> k\n== k\n-> END", 1, "declare 'v' above"),
]

USAGE_ERRORS = [
    ("CONST X = 1\n~ X = 2", 2, "cannot change"),
    ("VAR x = 1\nVAR y = x", 2, "cannot be initialized with 'x'"),
    ("VAR x = 1\n{(x)}", 2, "remove the parentheses"),
    ("VAR x = 1\n~ x = x++", 2, "inside an expression"),
    ("LIST L = a\n{not L ? a}", 2, "not (a ? b)"),
    ("{MIN(1)}", 1, "takes 2 arguments, but is given 1"),
    ("{TURNS_SINCE()}", 1, "takes 1 argument,"),
    ("{RANDOM(1, 2.5)}", 1, "integer arguments"),
    ("- (g) {TURNS_SINCE(g)}", 1, "TURNS_SINCE(-> g)"),
    ("- (g) {-> g: a}", 1, "remove the arrow"),
    ("- (g) -> g(1)", 1, "takes no arguments"),
    ("VAR v = -> END", 1, "cannot be a value"),
    ("->-> END", 1, "write '-> END'"),
    ("-> k\n== k(x)\n-> END", 1, "takes 1 argument"),
    ("-> k(1)\n== k(ref x)\n-> END", 1, "a variable for 'ref x'"),
    ("-> k(k)\n== k(-> x)\n-> x", 1, "a divert target"),
    ("== k(x)\n-> x", 1, "declare it as '-> x'"),
    ("~ k()\n== k\n-> END", 1, "not a function"),
    ("-> f\n== function f\na", 1, "call it with '~ f()'"),
    ("EXTERNAL f(x)\n~ f()", 2, "takes 1 argument"),
    ("== function f\n-> END", 2, "cannot contain a divert"),
    ("== function f\n* Go", 2, "cannot contain a choice"),
    ("== function f\na\n= s\n-> END", 3, "cannot contain a stitch"),
    ("== k\n~ return", 2, "not in the knot 'k'"),
    ("~ return", 1, "is valid only in a function"),
    ("{true:\n* Go\n}", 2, "must end in a divert"),
]


@pytest.mark.parametrize(
    ("source", "expected_line", "expected_text"),
    SYNTAX_ERRORS + NAME_ERRORS + USAGE_ERRORS,
    ids=lambda value: str(value)[:30],
)
def test_error_reports_line_and_message(source, expected_line, expected_text):
    assert_single_problem(get_errors(source), expected_line, expected_text)


@pytest.mark.parametrize(
    ("source", "expected_line", "expected_text"),
    [
        ("== k\nRain\nFog", 3, "loose end"),
        ("== k\n* a -> END\n* b\nFog", 4, "loose end"),
        ("== k\n-> t ->\n== t\n->->", 2, "tunnel 't' returns"),
        ("== k\nRain\n= s\n-> END", 2, "the stitch 's'"),
        ("*", 1, "fallback"),
        ("* [] a", 1, "shows no text"),
        ("return home", 1, "'~ return'"),
        ("{true:\nelse: a\n}", 2, "'- else:'"),
        ("LIST L = a\n{(a, a)}", 2, "twice"),
        ("{f}\n== function f\na", 1, "'f()'"),
        ("Rain\n}\nFog", 2, "the rest of this file is ignored"),
    ],
)
def test_warning_reports_line_and_message(source, expected_line, expected_text):
    assert_single_problem(get_warnings(source), expected_line, expected_text)


def test_unmatched_closing_brace_ends_file_as_in_inklecate():
    assert get_top_level_content("Rain\n}\nFog") == ["^Rain", "\n"]


def test_todo_is_reported_and_suppresses_loose_end_warning():
    [todo] = compile_source("== k\nRain\nTODO: finish this").warnings
    assert (todo.severity, todo.line, todo.message) == ("todo", 3, "finish this")


@pytest.mark.parametrize(
    ("source", "expected_suggestion"),
    [
        ("-> kitchn\n== kitchen\n-> END", "kitchen"),
        ("-> hall.dor\n== hall\n= door\n-> END", "hall.door"),
        ("-> end", "END"),
        ("VAR gold = 1\n{glod}", "gold"),
        ("VAR gold = 1\n~ Gold = 2", "gold"),
        ("LIST Bag = rope, coin\n{(roep, coin)}", "rope"),
        ("{random(1, 6)}", "RANDOM"),
    ],
)
def test_undefined_name_suggests_most_similar_name(source, expected_suggestion):
    [(_, message)] = get_errors(source)
    assert message.endswith(f"; did you mean '{expected_suggestion}'?")


def test_undefined_name_without_similar_name_has_no_suggestion():
    assert get_errors("-> xyzzy") == [(1, "there is no knot, stitch or label called 'xyzzy'")]


def test_errors_from_all_stages_are_sorted_by_line():
    source = "-> nowhere\n* [Go\n{true:\n~ 1\n}\nVAR x = 1\nVAR x = 2\n== function f\n-> END"
    assert [line for line, _ in get_errors(source)] == [1, 2, 4, 7, 9]


@pytest.mark.parametrize(
    "source",
    [
        "VAR gold = 1 +\n{gold}\n~ gold = 2",
        "== k(a b c)\n{a} -> k(1)",
        "{1 +:\nRain\n}\nFog",
        "INCLUDE absent.ink\n-> declared_there",
    ],
)
def test_single_error_does_not_cascade(source):
    assert [line for line, _ in get_errors(source)] == [1]


def test_compile_error_uses_file_line_format_and_survives_pickling():
    with pytest.raises(CompileError) as exception_info:
        compile_source("/* two\nlines */\n\t-> xyzzy // soon\nTODO: write it", name="main.ink")
    expected_output = (
        "main.ink:3: error: there is no knot, stitch or label called 'xyzzy'\n    -> xyzzy // soon"
    )
    assert str(exception_info.value) == expected_output
    assert [warning.severity for warning in exception_info.value.warnings] == ["todo"]
    assert str(pickle.loads(pickle.dumps(exception_info.value))) == expected_output


@pytest.mark.parametrize("suffix", ["", "Rain", "\n\nRain"])
def test_top_level_return_is_also_reported_on_next_line(suffix):
    assert get_errors(f"Sun\n~ return\n{suffix}") == [
        (2, "'~ return' is valid only in a function"),
        (3, "this line is unreachable after the '~ return' on line 2"),
    ]
