"""Expression trees, decompiled from the stack instructions of a container."""

from collections.abc import Iterator
from dataclasses import dataclass

from inkterm.story_format.container import Container, get_parameter_names
from inkterm.story_format.instructions import (
    HAS_CONDITION,
    ChoicePoint,
    Command,
    Divert,
    DivertKind,
    ExternalCall,
    Instruction,
    Literal,
    NestedContainer,
    Text,
    VariableRead,
    VariableReference,
    VariableWrite,
    VisitCountRead,
)
from inkterm.values.operator_names import Operator
from inkterm.values.operators import BINARY_OPERATORS
from inkterm.values.types import DivertTarget, format_literal

type Position = tuple[str, int]
"""A container path and an instruction index. It is valid in every copy of a story."""

_MAX_HEIGHT = 40
"""A higher tree becomes opaque, which bounds the recursion of every traversal."""

_BUILTINS_BY_COMMAND = {
    Command.CHOICE_COUNT: ("CHOICE_COUNT", 0),
    Command.TURNS: ("TURNS", 0),
    Command.VISIT_INDEX: ("VISIT_INDEX", 0),
    Command.TURNS_SINCE: ("TURNS_SINCE", 1),
    Command.READ_COUNT: ("READ_COUNT", 1),
    Command.SEED_RANDOM: ("SEED_RANDOM", 1),
    Command.LIST_RANDOM: ("LIST_RANDOM", 1),
    Command.RANDOM: ("RANDOM", 2),
    Command.SHUFFLE_INDEX: ("SHUFFLE_INDEX", 2),
    Command.LIST_FROM_INTEGER: ("LIST_ITEM", 2),
    Command.LIST_RANGE: ("LIST_RANGE", 3),
}
"""The name and operand count of each command that pushes a result."""


@dataclass(slots=True, eq=False)
class Expression:
    instruction: Instruction | None = None
    """Its paths are absolute. None for an opaque value, such as a string with inline logic."""
    operands: tuple[Expression, ...] = ()
    position: Position = ("", 0)
    height: int = 0

    def iter_subexpressions(self) -> Iterator[Expression]:
        """Yield this expression and its descendants, in preorder."""
        yield self
        for operand in self.operands:
            yield from operand.iter_subexpressions()


OPAQUE = Expression()


class Decompiler:
    """Evaluates the instructions of one container, in order, on a stack of expressions."""

    def __init__(self, container: Container, inherited_value: Expression) -> None:
        """`inherited_value` is the subject of the conditional of which `container` is a branch."""
        self._container = container
        self._stack = [inherited_value]
        self._string_starts: list[tuple[int, int]] = []
        """The instruction index and the stack size at the start of each open string."""
        self._is_evaluating = False

    @property
    def top(self) -> Expression:
        return self._stack[-1] if self._stack else OPAQUE

    @property
    def is_in_string(self) -> bool:
        return bool(self._string_starts)

    def get_arguments(self, divert: Divert) -> tuple[tuple[str, str, Expression], ...]:
        """Return the knot path, the parameter name and the value of each argument of the next instruction."""
        target = (
            None
            if divert.is_variable or len(self._stack) < 2
            else self._container.find_container(divert.target)
        )
        if target is None:
            return ()
        pairs = zip(get_parameter_names(target, 0), reversed(self._stack), strict=False)
        return tuple((target.path, name, value) for name, value in pairs)

    def evaluate_instruction(self, index: int, instruction: Instruction) -> Expression | None:
        """Return the expression that `instruction` tests, assigns, prints, returns or discards, if any."""
        match instruction:
            case Command():
                return self._evaluate_command(index, instruction)
            case Text(text) if self._is_evaluating:
                self._push_result(index, Literal(text))
            case Text() | NestedContainer():
                pass
            case Divert(target, DivertKind.FUNCTION_CALL, _, is_variable):
                function = None if is_variable else self._container.find_container(target)
                call = Divert(function.path if function else target, instruction.kind, False, is_variable)
                self._push_result(index, call, len(get_parameter_names(function, 0)) if function else 0)
            case Divert(is_conditional=True) | VariableWrite():
                return self._pop_value()
            case ChoicePoint(_, flags) if flags & HAS_CONDITION:
                return self._pop_value()
            case Operator():
                self._push_result(index, instruction, 1 + (instruction in BINARY_OPERATORS))
            case VisitCountRead(target):
                counted = self._container.find_container(target)
                self._push_result(index, VisitCountRead(counted.path) if counted else None)
            case Literal() | VariableRead() | VariableReference():
                self._push_result(index, instruction)
            case ExternalCall(_, argument_count):
                self._push_result(index, instruction, argument_count)
        return None

    def _evaluate_command(self, index: int, command: Command) -> Expression | None:
        match command:
            case Command.BEGIN_EVALUATION | Command.END_EVALUATION:
                self._is_evaluating = command is Command.BEGIN_EVALUATION
            case Command.PRINT | Command.POP | Command.FUNCTION_RETURN | Command.TUNNEL_RETURN:
                return self._pop_value()
            case Command.BEGIN_STRING:
                self._string_starts.append((index, len(self._stack)))
                self._is_evaluating = False
            case Command.END_STRING if self._string_starts:
                self._end_string(index)
            case Command.DUPLICATE:
                self._stack.append(self.top)
            case Command.VOID:
                self._push_result(index, Literal(None))
            case _ if command in _BUILTINS_BY_COMMAND:
                self._push_result(index, command, _BUILTINS_BY_COMMAND[command][1])
        return None

    def _end_string(self, index: int) -> None:
        start, stack_size = self._string_starts.pop()
        del self._stack[stack_size:]
        self._is_evaluating = True
        match self._container.instructions[start + 1 : index]:
            case [Text(text)]:
                self._push_result(index, Literal(text))
            case _:
                self._stack.append(OPAQUE)

    def _pop_value(self) -> Expression:
        return self._stack.pop() if self._stack else OPAQUE

    def _push_result(self, index: int, instruction: Instruction | None, operand_count: int = 0) -> None:
        operands: tuple[Expression, ...] = ()
        height = 0
        if operand_count > len(self._stack):
            instruction = None
        elif operand_count:
            operands = tuple(self._stack[-operand_count:])
            del self._stack[-operand_count:]
            height = 1 + max(operand.height for operand in operands)
        is_opaque = instruction is None or height > _MAX_HEIGHT
        position = self._container.path, index
        self._stack.append(OPAQUE if is_opaque else Expression(instruction, operands, position, height))


def format_expression(expression: Expression) -> str:
    """Return `expression` as ink source. A CONST appears as its value, and an opaque value as an ellipsis."""
    match instruction := expression.instruction:
        case Literal(value):
            return f"-> {format_path(value.path)}" if type(value) is DivertTarget else format_literal(value)
        case VariableRead(name) | VariableReference(name):
            return name
        case VisitCountRead(path):
            return format_path(path)
        case Operator() if not instruction.symbol.isupper():
            *left, right = (_format_operand(operand, instruction) for operand in expression.operands)
            return " ".join([*left, instruction.symbol, right])
        case Operator():
            name = instruction.symbol
        case Command():
            name, _ = _BUILTINS_BY_COMMAND[instruction]
        case Divert(name) | ExternalCall(name):
            pass
        case _:
            return "…"
    return f"{name}({', '.join(map(format_expression, expression.operands))})"


def format_path(path: str) -> str:
    """Return a container `path` without its compiler-generated components."""
    return ".".join(name for name in path.split(".") if not name.isdecimal() and "-" not in name) or path


def _format_operand(operand: Expression, parent_operator: Operator) -> str:
    text, operator = format_expression(operand), operand.instruction
    if type(operator) is not Operator or operator.symbol.isupper():
        return text
    is_unambiguous = parent_operator in (Operator.AND, Operator.OR) and operator in (
        Operator.NOT,
        parent_operator,
    )
    return text if is_unambiguous else f"({text})"
