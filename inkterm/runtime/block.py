"""Basic blocks: the intermediate representation that the interpreter and the code generator both consume."""

from collections.abc import Callable
from typing import Any

from inkterm.story_format.container import Container

type Position = tuple[Container, int]
"""The container and index of an instruction."""

type Step = tuple[Callable[[Any, Any], Any], Any, Container, int]
"""A `function(state, operand)`, its operand, and the container and index of its instruction."""


class Block:
    """The steps from one instruction up to the next transfer of control. It is translated on first use."""

    __slots__ = (
        "callee",
        "compiled_function",
        "container",
        "index",
        "is_checkpoint",
        "is_evaluating",
        "previous_container",
        "run_count",
        "steps",
        "visits",
        "work",
    )

    work: int
    """The cost of `steps`, in the unit of `limits.TURN_STEPS`."""

    def __init__(
        self,
        container: Container,
        index: int,
        is_evaluating: bool,
        visits: tuple[Container, ...],
        previous_container: Container | None,
        is_checkpoint: bool,
    ) -> None:
        self.container = container
        self.index = index
        self.is_evaluating = is_evaluating
        self.visits = visits
        """The containers whose visits are counted on entry."""
        self.previous_container = previous_container
        """The container of the previous instruction. It matters only if the block begins with a choice."""
        self.is_checkpoint = is_checkpoint
        """Whether the turn limits can be checked on entry. Every cycle of blocks contains a checkpoint.
        Generated code never continues into one, so the checks do not depend on what has been compiled."""
        self.callee: Block | None = None
        """For the first block of a call, and the block to which it returns: the former. Neither is a
        checkpoint if the function is bounded."""
        self.steps: list[Step] | None = None
        """The last step is the terminator, which returns the next block, or None if the flow has stopped."""
        self.run_count = 0
        """The number of times that the block was interpreted."""
        self.compiled_function: Callable[[Any], Block | None] | None = None
        """Generated code for this block and some successors. It returns as a terminator does."""


class Branch:
    """A divert to a constant path. Most are never taken, so `Program.resolve_branch` sets `target` lazily."""

    __slots__ = ("container", "index", "is_evaluating", "path", "target")

    def __init__(self, path: str, container: Container, index: int, is_evaluating: bool) -> None:
        self.path = path
        self.container = container
        self.index = index
        self.is_evaluating = is_evaluating
        self.target: Block | None = None
