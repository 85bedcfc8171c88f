"""What the value of an expression can depend on, through assignments and function calls."""

from collections import defaultdict
from collections.abc import Iterable

from inkterm.analysis.control_flow.expressions import Expression
from inkterm.analysis.control_flow.graph import FlowGraph
from inkterm.runtime.program import Program
from inkterm.story import Story
from inkterm.story_format.container import get_knot_path
from inkterm.story_format.instructions import Divert, Instruction, VariableRead, VariableReference

type _Name = tuple[str, str]
"""The knot path and name of a temp, an empty path and the name of a global, or a function and no name."""


class DependencyIndex:
    """Obtain it with `story.get_cached(DependencyIndex)`. It ignores the order of statements."""

    def __init__(self, story: Story) -> None:
        self._global_names = story.get_cached(Program).global_names
        self._expressions_by_name = defaultdict[_Name, list[Expression]](list)
        self._arguments_by_name = defaultdict[_Name, list[Expression]](list)
        for segment in story.get_cached(FlowGraph).segments:
            knot_path = segment.knot_path
            self._expressions_by_name[knot_path, ""] += (expression for _, expression in segment.statements)
            for name, expression in segment.iter_assignments():
                self._expressions_by_name[self._qualify_name(knot_path, name)].append(expression)
            for target_path, name, expression in segment.arguments:
                self._arguments_by_name[target_path, name].append(expression)

    def find_sources(
        self, expressions: Iterable[Expression], *, follows_globals: bool = True
    ) -> list[Instruction]:
        """Return the instructions of `expressions`, and of everything that they read, transitively."""
        # A call has its arguments as operands, so within a callee those of other calls are not followed.
        pending_expressions = [(expression, False) for expression in expressions]
        visited_names, sources = set(), []
        while pending_expressions:
            expression, is_in_callee = pending_expressions.pop()
            for part in expression.iter_subexpressions():
                if part.instruction is not None:
                    sources.append(part.instruction)
                match part.instruction:
                    case VariableRead(variable) | VariableReference(variable):
                        is_global = variable in self._global_names
                        if is_global and not follows_globals:
                            continue
                        name = self._qualify_name(get_knot_path(part.position[0]), variable)
                        enters_callee = is_in_callee and not is_global
                    case Divert(function):
                        name, enters_callee = (function, ""), True
                    case _:
                        continue
                if (name, enters_callee) not in visited_names:
                    visited_names.add((name, enters_callee))
                    arguments = () if enters_callee else self._arguments_by_name.get(name, ())
                    values = *self._expressions_by_name.get(name, ()), *arguments
                    pending_expressions += ((value, enters_callee) for value in values)
        return sources

    def _qualify_name(self, knot_path: str, name: str) -> _Name:
        return "" if name in self._global_names else knot_path, name
