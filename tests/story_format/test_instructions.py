"""Decoding of JSON tokens to typed instructions."""

import pytest
from support.stories import ALL_STATE_TYPES, compile_story

from inkterm import DivertTarget, InkList, ListItem
from inkterm.errors import ErrorCode, StoryRuntimeError
from inkterm.story_format.container import Container, get_parameter_names
from inkterm.story_format.instructions import (
    ChoicePoint,
    Command,
    Divert,
    DivertKind,
    ExternalCall,
    InvalidInstruction,
    LegacyTag,
    Literal,
    NestedContainer,
    Text,
    VariableRead,
    VariableReference,
    VariableWrite,
    VisitCountRead,
    decode_instruction,
    decode_value,
)
from inkterm.values.operator_names import Operator
from inkterm.values.types import is_identical


@pytest.mark.parametrize(
    ("token", "expected"),
    [
        ("ev", Command.BEGIN_EVALUATION),
        ("\n", Command.NEWLINE),
        ("void", Command.VOID),
        ("#", Command.BEGIN_TAG),
        ("_", Operator.NEGATE),
        ("L^", Operator.INTERSECT),
        ("^", Text("")),
        ("^ev", Text("ev")),
        ("^^", Text("^")),
        (["^a", None], NestedContainer()),
        ({"->": "a"}, Divert("a", DivertKind.JUMP, is_conditional=False, is_variable=False)),
        ({"c": True, "->": "a"}, Divert("a", DivertKind.JUMP, is_conditional=True, is_variable=False)),
        ({"f()": "a"}, Divert("a", DivertKind.FUNCTION_CALL, is_conditional=False, is_variable=False)),
        (
            {"->t->": "a", "var": True},
            Divert("a", DivertKind.TUNNEL_CALL, is_conditional=False, is_variable=True),
        ),
        ({"x()": "roll"}, ExternalCall("roll", 0)),
        ({"x()": "roll", "exArgs": 2}, ExternalCall("roll", 2)),
        ({"*": ".^.c-0", "flg": 20}, ChoicePoint(".^.c-0", 20)),
        ({"*": "a"}, ChoicePoint("a", 0)),
        ({"VAR?": "x"}, VariableRead("x")),
        ({"VAR=": "x"}, VariableWrite("x", is_temp=False, is_declaration=True)),
        ({"VAR=": "x", "re": True}, VariableWrite("x", is_temp=False, is_declaration=False)),
        ({"temp=": "x"}, VariableWrite("x", is_temp=True, is_declaration=True)),
        ({"^var": "x", "ci": -1}, VariableReference("x")),
        ({"CNT?": "a"}, VisitCountRead("a")),
        ({"#": "a tag"}, LegacyTag("a tag")),
    ],
)
def test_token_decodes_to_typed_instruction(token, expected):
    instruction = decode_instruction(token)
    assert (type(instruction), instruction) == (type(expected), expected)


@pytest.mark.parametrize(
    ("token", "expected"),
    [
        (True, True),
        (1, 1),
        (1.0, 1.0),
        (2**31, -(2**31)),
        (0.1, 0.10000000149011612),
        ({"^->": "a.b"}, DivertTarget("a.b")),
        ({"list": {"L.b": 2, "L.a": 1}}, InkList([ListItem("L", "b", 2), ListItem("L", "a", 1)])),
        ({"list": {}, "origins": ["L"]}, InkList((), ["L"])),
    ],
)
def test_value_token_decodes_to_literal(token, expected):
    instruction = decode_instruction(token)
    assert type(instruction) is Literal
    assert is_identical(instruction.value, expected)


@pytest.mark.parametrize(
    "token",
    [
        None,
        "",
        "add",
        {},
        {"->": 1},
        {"*": "a", "flg": "2"},
        {"x()": "roll", "exArgs": -1},
        {"list": {"L.a": "1"}},
    ],
)
def test_malformed_token_decodes_to_invalid_instruction(token):
    assert decode_instruction(token) == InvalidInstruction(token)


def test_decode_value_accepts_strings_and_void():
    assert [*map(decode_value, ["^a", "\n", "void"])] == ["a", "\n", None]


def test_decode_value_rejects_opcode():
    with pytest.raises(StoryRuntimeError) as raised:
        decode_value("ev")
    assert raised.value.code is ErrorCode.MALFORMED_STORY


def test_compiler_output_has_no_invalid_instructions():
    containers, instruction_types = [compile_story(ALL_STATE_TYPES).root], set()
    for container in containers:
        containers += [*container.iter_inline_children(), *container.iter_named_children()]
        instruction_types.update(map(type, container.instructions))
    assert {Command, Text, Divert, ChoicePoint} <= instruction_types
    assert InvalidInstruction not in instruction_types


def test_container_instructions_exclude_final_element():
    assert Container(["^a", "done", {"#f": 1}]).instructions == [Text("a"), Command.DONE]


@pytest.mark.parametrize("terminator", ["ev", {"temp=": "c", "re": True}, {"VAR=": "c"}])
def test_parameter_names_are_consecutive_temp_declarations(terminator):
    container = Container(["nop", {"temp=": "b"}, {"temp=": "a"}, terminator, {"temp=": "d"}, None])
    assert get_parameter_names(container, 1) == ["b", "a"]
