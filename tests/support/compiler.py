"""Accessors for the compiler's JSON output and diagnostics. Expected JSON in the tests is inklecate's."""

import json

import pytest

from inkterm.compiler import CompileError, compile_source


def compile_to_json(source, **options):
    return json.loads(compile_source(source, **options).json)


def get_named_content(source, **options):
    """Return the root container's footer, which maps names to the knots and the global declarations."""
    return compile_to_json(source, **options)["root"][-1]


def get_top_level_content(source):
    """Return the top-level tokens of `source`, without the implicit final gather."""
    *content, final_gather, footer = compile_to_json(source)["root"][0]
    assert (final_gather, footer) == (["done", {"#n": "g-0"}], None)
    return content


def compile_expression(expression, declarations=""):
    """Return the tokens that evaluate `expression`, compiled after `declarations`."""
    content = get_top_level_content(f"{declarations}\n~ temp result = {expression}")
    return content[1 : content.index({"temp=": "result"}) - 1]


def get_errors(source):
    with pytest.raises(CompileError) as exception_info:
        compile_source(source)
    return [(problem.line, problem.message) for problem in exception_info.value.problems]


def get_warnings(source):
    return [(problem.line, problem.message) for problem in compile_source(source).warnings]


def assert_single_problem(problems, expected_line, expected_text):
    assert [line for line, _ in problems] == [expected_line], problems
    assert expected_text in problems[0][1]
