"""Numeric and string operators and formatting, with the semantics of .NET."""

import pytest
from support.games import evaluate_expression
from support.stories import get_line_texts, start_game

from inkterm.errors import ErrorCode

BINARY_CASES = [
    ("7", "/", "2", "3"),
    ("-7", "/", "2", "-3"),
    ("-7", "%", "2", "-1"),
    ("7", "%", "-2", "1"),
    ("2147483647", "+", "1", "-2147483648"),
    ("-2147483647", "-", "2", "2147483647"),
    ("65536", "*", "65537", "65536"),
    ("true", "+", "true", "2"),
    ("7", "/", "2.0", "3.5"),
    ("1.0", "/", "3", "0.33333334"),
    ("0.1", "+", "0.2", "0.3"),
    ("-7.5", "%", "2", "-1.5"),
    ("16777217", "==", "16777216.0", "true"),
    ("16777216.0", "<", "16777217", "false"),
    ("1.0", "/", "0", "Infinity"),
    ("0.0", "/", "0", "NaN"),
    ("0.0", "*", "-1", "-0"),
    ("0.001", "*", "0.01", "1.0000001E-05"),
    ("100000.0", "*", "100000", "1E+10"),
    ("2", "&&", "0", "false"),
    ("0.5", "or", "0", "true"),
    ('"a"', "+", "1.5", "a1.5"),
    ("true", "+", '"!"', "true!"),
    ('"1"', "==", "1", "true"),
    ('"lantern"', "?", '"ant"', "true"),
    ('"lantern"', "!?", '""', "false"),
]


@pytest.mark.parametrize(("a", "operator", "b", "expected"), BINARY_CASES)
def test_operator_result_is_equal_for_constants_globals_and_temps(a, operator, b, expected):
    expressions = [f"{{{left} {operator} {right}}}" for left in (a, "ga", "ta") for right in (b, "gb", "tb")]
    source = "\n".join(
        [f"VAR ga = {a}", f"VAR gb = {b}", f"~ temp ta = {a}", f"~ temp tb = {b}", *expressions]
    )
    assert get_line_texts(start_game(source)) == [expected] * 9


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("INT(-2.7)", "-2"),
        ("INT(POW(2, 40))", "2147483647"),
        ("FLOOR(-2.5)", "-3"),
        ("CEILING(2.5) / 2", "1.5"),
        ("CEILING(-0.5)", "-0"),
        ("FLOAT(1) / 2", "0.5"),
        ("POW(2, -1)", "0.5"),
        ("POW(-8, 0.5)", "NaN"),
        ("POW(10, 400)", "Infinity"),
        ("MIN(1, 0.5)", "0.5"),
        ("MAX(true, 0)", "1"),
        ("not 3", "false"),
        ('"n is {1 + 1}" + "."', "n is 2."),
    ],
)
def test_builtin_function_returns_expected_value(expression, expected):
    assert evaluate_expression(expression) == expected


@pytest.mark.parametrize(
    ("expression", "expected_message"),
    [
        ("1 / 0", "divided by zero"),
        ("1 % 0", "divided by zero"),
        ('"a" - 1', "'-' cannot be used on a string and an integer"),
        ('not "a"', "'not' cannot be used on a string"),
        ("RANDOM(3, 1)", "an empty range"),
        ("RANDOM(1, FLOAT(2))", "two integers"),
    ],
)
def test_invalid_operation_is_runtime_error(expression, expected_message):
    assert expected_message in evaluate_expression(expression)


@pytest.mark.parametrize(
    ("source", "code", "values"),
    [
        ("VAR n = 0\n{12 / n}", ErrorCode.DIVISION_BY_ZERO, {"dividend": 12}),
        ('{not "a"}', ErrorCode.TYPE_MISMATCH, {"operator": "not", "operand_types": "a string"}),
        ("VAR d = -> k\n{d: yes}\n=== k\n-> END", ErrorCode.TYPE_MISMATCH, {"target": "k"}),
        ('LIST L = a\n{L("a")}', ErrorCode.TYPE_MISMATCH, {"list_name": "L"}),
        ("{LIST_RANGE(1, 2, 3)}", ErrorCode.TYPE_MISMATCH, {"function": "LIST_RANGE"}),
        (
            'VAR s = "a"\n- (top)\n~ s += s\n-> top',
            ErrorCode.STRING_LIMIT,
            {"length": 2**19, "limit": 500_000},
        ),
    ],
)
def test_diagnostic_has_error_code_and_values(source, code, values):
    (diagnostic,) = start_game(source).turn.diagnostics
    assert (diagnostic.code, dict(diagnostic.values)) == (code, values)


def test_error_in_untaken_branch_is_not_raised():
    assert evaluate_expression("n: {1 / 0}|fine", "VAR n = 0") == "fine"


def test_unassigned_temp_evaluates_to_zero_with_warning():
    game = start_game("{false:\n~ temp t = 5\n}\n{t + 1}")
    assert get_line_texts(game) == ["1"]
    assert "t has no value yet" in game.turn.warnings[0]
