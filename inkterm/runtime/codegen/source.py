"""Assembles the source of one generated function. A story's text, names and values never appear in it."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

from inkterm.runtime.block import Position

_FILE_NAME = "<generated from ink>"
_POSITIONS_NAME = "positions"

type Line = tuple[int, str, Position]
"""The indentation level, the statement, and the position of the instruction that it implements."""


class SourceBuilder:
    """Constants are globals with generated names, so functions of the same shape have the same source."""

    def __init__(self, position: Position) -> None:
        self.position = position
        self.depth = 1
        self._sections: list[list[Line]] = [[]]
        self._lines = self._sections[0]
        self._constants: dict[str, object] = {}
        self._variable_count = 0

    def add_constant(self, value: object) -> str:
        """Return a name by which the function can read `value`."""
        self._constants[name := f"k{len(self._constants)}"] = value
        return name

    def create_variable(self) -> str:
        self._variable_count += 1
        return f"v{self._variable_count}"

    def add_line(self, statement: str) -> None:
        self._lines.append((self.depth, statement, self.position))

    def get_section(self) -> tuple[list[Line], int]:
        return self._lines, self.depth

    def end_section(self) -> tuple[list[Line], int]:
        """Return the current location in the source, so that `select_section` can add lines there later."""
        section = self.get_section()
        self._sections.append([])
        self._lines = self._sections[-1]
        return section

    def select_section(self, section: tuple[list[Line], int]) -> None:
        self._lines, self.depth = section

    def create_function(
        self, parameter_names: Sequence[str], namespace: dict[str, Any]
    ) -> Callable[..., Any]:
        """Return the function of `state` and `parameter_names`. `namespace` serves as its builtins."""
        lines = [line for section in self._sections for line in section]
        body = "\n".join([" " * depth + statement for depth, statement, _ in lines])
        code = _compile_source(f"def run({', '.join(['state', *parameter_names])}):\n{body}")
        positions = [position for _, _, position in lines]
        # CPython specializes a code object for its globals, so each function needs a copy.
        return FunctionType(
            code.replace(), {**self._constants, _POSITIONS_NAME: positions, "__builtins__": namespace}
        )


@lru_cache(2048)
def _compile_source(source: str) -> CodeType:
    module = compile(source, _FILE_NAME, "exec")
    return next(constant for constant in module.co_consts if type(constant) is CodeType)


def find_generated_position(error: BaseException) -> Position | None:
    """Return the position of the instruction at which generated code raised `error`, if it did."""
    position, traceback = None, error.__traceback__
    while traceback:
        if (frame := traceback.tb_frame).f_code.co_filename == _FILE_NAME:
            position = frame.f_globals[_POSITIONS_NAME][traceback.tb_lineno - 2]
        traceback = traceback.tb_next
    return position
