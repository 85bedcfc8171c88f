"""The code generator's symbolic evaluation stack, and its other knowledge at one point of a function."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from inkterm.values.types import Reference


class Operand(NamedTuple):
    """A value of the evaluation stack that generated code has in a variable or a constant."""

    name: str
    value_type: type | None = None
    """None if it is unknown. `Reference` if it may be a reference, which no other operand is."""
    is_constant: bool = False
    value: Any = None

    @property
    def is_global_reference(self) -> bool:
        return self.is_constant and self.value_type is Reference and not self.value.depth


@dataclass(slots=True)
class Flow:
    stack: list[Operand] = field(default_factory=list)
    """The operands above the evaluation stack of the state."""
    temps: dict[str, Operand] = field(default_factory=dict)
    """In a bounded function, the temps that are certain to have been declared."""
    work: int = 0
    """The work that is yet to be added to the state."""
    has_pending_call: bool = False
    """Whether a bounded function has yet to emit its CALL event. It emits none unless it has output."""
    choice_tags: tuple[str, ...] = ()
    """The tags that the next choice probably has. Generated code tests that."""
    has_choice_context: bool = False
    """Whether the variable `context` is the current `ChoiceContext`, and no choice tags are pending."""

    def copy(self) -> Flow:
        return Flow(
            self.stack.copy(),
            self.temps.copy(),
            self.work,
            self.has_pending_call,
            self.choice_tags,
            self.has_choice_context,
        )


class UnsupportedFunctionError(Exception):
    """A bounded function needs a frame on ink's call stack, so it cannot become a Python function."""
