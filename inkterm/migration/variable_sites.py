"""The sites at which a story writes and tests each variable, with the constants that they use."""

from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from inkterm.analysis.control_flow.expressions import Expression
from inkterm.analysis.control_flow.graph import FlowGraph, Segment
from inkterm.analysis.elements import StoryElement
from inkterm.analysis.graphs import find_reachable
from inkterm.analysis.outline import Outline
from inkterm.runtime.declarations import compute_initial_values
from inkterm.runtime.program import Program
from inkterm.story import Story
from inkterm.story_format.container import get_parameter_names
from inkterm.story_format.instructions import (
    Command,
    Divert,
    DivertKind,
    ExternalCall,
    Instruction,
    Literal,
    VariableRead,
    VariableReference,
    VariableWrite,
)
from inkterm.values.lists import InkList
from inkterm.values.operator_names import Operator
from inkterm.values.types import Value

_EQUALITY_OPERATORS = (Operator.EQUAL, Operator.NOT_EQUAL)
_ORDER_OPERATORS = (Operator.LESS, Operator.GREATER, Operator.LESS_OR_EQUAL, Operator.GREATER_OR_EQUAL)
_UNIT_PRESERVING_OPERATIONS = (Operator.ADD, Operator.SUBTRACT, Operator.MIN, Operator.MAX, Command.RANDOM)


class SiteKind(Enum):
    ASSIGNMENT = auto()
    """Of a constant, also as the argument for a parameter."""
    INCREMENT = auto()
    """By a constant."""
    ARGUMENT = auto()
    """A constant passed to a function together with a reference to the variable."""
    OTHER_WRITE = auto()
    """It includes the call of a function that writes the variable."""
    OPERAND = auto()
    """A constant within an `OTHER_WRITE` that has the variable's unit, such as a bound of RANDOM."""
    EQUALITY_TEST = auto()
    ORDER_TEST = auto()


WRITE_KINDS = (SiteKind.ASSIGNMENT, SiteKind.INCREMENT, SiteKind.ARGUMENT, SiteKind.OTHER_WRITE)
TEST_KINDS = (SiteKind.EQUALITY_TEST, SiteKind.ORDER_TEST)


class Site(NamedTuple):
    kind: SiteKind
    constant: Value
    """None for `SiteKind.OTHER_WRITE`."""
    segment: Segment
    owner: StoryElement
    """The enclosing knot or choice."""
    callee: StoryElement | None = None
    """The function that writes the variable, if this site is its call."""


class VariableSites:
    """Obtain it with `story.get_cached(VariableSites)`. A name is that of a global's or a temp's element."""

    def __init__(self, story: Story) -> None:
        self._outline, self._program = story.get_cached(Outline), story.get_cached(Program)
        self._initial_values = story.get_cached(compute_initial_values)
        self.sites_by_name: defaultdict[str, list[Site]] = defaultdict(list)
        self.links_by_name: defaultdict[str, dict[str, SiteKind | None]] = defaultdict(dict)
        """The variables that share a meaning with each: by a comparison of that kind, or else by a copy."""
        self.updating_nodes_by_name: dict[str, list[int]] = {}
        """The ids of the segments that can compute each variable from its previous value."""
        self._calls_by_function: defaultdict[str, list[Segment]] = defaultdict(list)
        graph = story.get_cached(FlowGraph)
        for segment in graph.segments:
            for instruction, expression in segment.statements:
                self._read_statement(instruction, expression, segment)
            if type(divert := segment.terminator) is Divert and divert.kind is not DivertKind.FUNCTION_CALL:
                self._read_divert_arguments(divert, segment)
        for name in self._initial_values:
            self._add_calls_as_writes(name)
        successors = [[edge.target.id for edge in segment.edges] for segment in graph.segments]
        self.reachable_nodes = find_reachable(successors, [graph.start.id] if graph.start else [])
        """The ids of the segments to which the top of the story leads."""

    def _add_site(
        self, name: str, kind: SiteKind, constant: Value, segment: Segment, callee: StoryElement | None = None
    ) -> None:
        owner = self._outline.find_owner(segment.container)
        self.sites_by_name[name].append(Site(kind, constant, segment, owner, callee))

    def _resolve_name(self, name: str, knot_path: str) -> str | None:
        if name in self._initial_values:
            return name
        knot = self._outline.elements_by_path.get(knot_path)
        temp = self._outline.temps.get((knot, name)) if knot else None
        return temp.name if temp else None

    def _get_read_name(self, expression: Expression, segment: Segment) -> str | None:
        read = expression.instruction
        return self._resolve_name(read.name, segment.knot_path) if type(read) is VariableRead else None

    def _get_constant(self, expression: Expression) -> Value:
        match expression.instruction, expression.operands:
            case Literal(value), _:
                return value
            case VariableRead(name), _ if name not in self._initial_values:
                item = self._program.definitions.items_by_name.get(name)
                return InkList([item]) if item else None
            case Operator.NEGATE, [operand] if isinstance(value := self._get_constant(operand), int | float):
                return -value
        return None

    def _link_names(self, name: str, other_name: str, kind: SiteKind | None = None) -> None:
        self.links_by_name[name][other_name] = self.links_by_name[other_name][name] = kind

    def _read_statement(self, instruction: Instruction, expression: Expression, segment: Segment) -> None:
        if type(instruction) is VariableWrite:
            if name := self._resolve_name(instruction.name, segment.knot_path):
                self._read_write(name, expression, segment)
        elif expression is segment.condition:
            self._read_boolean_test(expression, segment, is_negated=False)
        for node in expression.iter_subexpressions():
            if type(operator := node.instruction) is Divert:
                self._calls_by_function[operator.target].append(segment)
                self._read_arguments(operator.target, [*node.operands], segment)
            elif type(operator) is ExternalCall:
                self._calls_by_function[operator.name].append(segment)  # It can run its fallback.
            elif type(operator) is not Operator:
                continue
            elif operator in _EQUALITY_OPERATORS or operator in _ORDER_OPERATORS:
                self._read_comparison(operator, node, segment)
            elif operator in (Operator.NOT, Operator.AND, Operator.OR):
                for operand in node.operands:
                    self._read_boolean_test(operand, segment, is_negated=operator is Operator.NOT)

    def _read_write(self, name: str, expression: Expression, segment: Segment) -> None:
        kind, constant = SiteKind.ASSIGNMENT, self._get_constant(expression)
        if any(self._get_read_name(node, segment) == name for node in expression.iter_subexpressions()):
            self.updating_nodes_by_name.setdefault(name, []).append(segment.id)
        match expression.instruction, expression.operands:
            case Operator.ADD, [left, right] if self._get_read_name(left, segment) == name:
                kind, constant = SiteKind.INCREMENT, self._get_constant(right)
            case Operator.SUBTRACT, [left, right] if self._get_read_name(left, segment) == name:
                operand = self._get_constant(right)
                kind, constant = SiteKind.INCREMENT, -operand if isinstance(operand, int | float) else None
            case VariableRead(), _ if source := self._get_read_name(expression, segment):
                self._link_names(name, source)
        self._add_site(name, SiteKind.OTHER_WRITE if constant is None else kind, constant, segment)
        for number in self._iter_unit_operands(expression) if constant is None else ():
            self._add_site(name, SiteKind.OPERAND, number, segment)

    def _iter_unit_operands(self, expression: Expression) -> Iterator[int | float]:
        if isinstance(constant := self._get_constant(expression), int | float):
            yield constant
        elif expression.instruction in _UNIT_PRESERVING_OPERATIONS:
            for operand in expression.operands:
                yield from self._iter_unit_operands(operand)

    def _read_boolean_test(self, expression: Expression, segment: Segment, *, is_negated: bool) -> None:
        if (name := self._get_read_name(expression, segment)) and type(
            self._initial_values.get(name)
        ) is bool:
            self._add_site(name, SiteKind.EQUALITY_TEST, not is_negated, segment)

    def _read_comparison(self, operator: Operator, comparison: Expression, segment: Segment) -> None:
        kind = SiteKind.EQUALITY_TEST if operator in _EQUALITY_OPERATORS else SiteKind.ORDER_TEST
        for operand, other in (comparison.operands, comparison.operands[::-1]):
            if name := self._get_read_name(operand, segment):
                if (constant := self._get_constant(other)) is not None:
                    self._add_site(name, kind, constant, segment)
                elif other_name := self._get_read_name(other, segment):
                    self._link_names(name, other_name, kind)

    def _read_divert_arguments(self, divert: Divert, segment: Segment) -> None:
        """Read the arguments of a knot, tunnel or thread, if each is a single instruction."""
        operands = [
            Expression(instruction)
            for instruction in segment.instructions[:-1]
            if instruction is not Command.START_THREAD
        ]
        if operands and operands.pop().instruction is Command.END_EVALUATION and not divert.is_conditional:
            arguments: list[Expression] = []
            while operands and type(operands[-1].instruction) in (Literal, VariableRead, VariableReference):
                arguments.insert(0, operands.pop())
            if target := segment.container.find_container(divert.target):
                self._read_arguments(target.path, arguments, segment)

    def _read_arguments(self, target_path: str, arguments: list[Expression], segment: Segment) -> None:
        """Read `arguments`, which are the last ones of the knot or function at `target_path`."""
        target = self._program.find_container(target_path) if arguments else None
        constants = (constant for constant in map(self._get_constant, arguments) if constant is not None)
        first_constant = next(constants, None)
        for parameter, argument in zip(
            get_parameter_names(target, 0) if target else (), reversed(arguments), strict=False
        ):
            if type(reference := argument.instruction) is VariableReference:
                if name := self._resolve_name(reference.name, segment.knot_path):
                    self.updating_nodes_by_name.setdefault(name, []).append(segment.id)
                    kind = SiteKind.OTHER_WRITE if first_constant is None else SiteKind.ARGUMENT
                    self._add_site(name, kind, first_constant, segment)
            elif name := self._resolve_name(parameter, target_path):
                self._read_write(name, argument, segment)

    def _add_calls_as_writes(self, name: str) -> None:
        sites, function_paths = self.sites_by_name[name], set()
        # The loop also visits the sites that it appends, and so finds the indirect calls.
        for site in sites:
            if site.kind in WRITE_KINDS and (path := site.owner.path) not in function_paths:
                function_paths.add(path)
                for segment in self._calls_by_function.get(path, ()):
                    self._add_site(name, SiteKind.OTHER_WRITE, None, segment, site.owner)
