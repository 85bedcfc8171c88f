"""Accumulates the steps of one basic block, and creates the blocks that follow it."""

from collections.abc import Callable
from typing import Any, Protocol

from inkterm.runtime import steps, terminators
from inkterm.runtime.block import Block, Position, Step
from inkterm.runtime.call_stack import FUNCTION
from inkterm.runtime.output import NEWLINE, Event
from inkterm.runtime.state import BlockResolver
from inkterm.runtime.state_keys import make_last_visit_key
from inkterm.runtime.tracing import Tracer
from inkterm.runtime.visits import get_counted_containers, resolve_divert
from inkterm.story_format.container import COUNTS_TURNS, COUNTS_VISITS, Container, get_parameter_names
from inkterm.values.operators import OperatorTables


class TranslationContext(BlockResolver, Protocol):
    """`Program` implements and documents these members."""

    root: Container
    tracer: Tracer | None
    operators: OperatorTables
    global_names: dict[str, None]
    translated_choice_points: dict[str, tuple[Container, str]]

    def get_block(
        self,
        container: Container,
        index: int,
        is_evaluating: bool,
        visits: tuple[Container, ...] = (),
        previous_container: Container | None = None,
        is_checkpoint: bool = True,
    ) -> Block: ...
    def get_call_block(
        self, container: Container, index: int, visits: tuple[Container, ...], previous_container: Container
    ) -> Block: ...


class BlockBuilder:
    """A position in the instructions, and the steps added so far. `Translator` decides which to add."""

    __slots__ = (
        "container",
        "context",
        "index",
        "is_evaluating",
        "positions",
        "previous_container",
        "return_position",
        "steps",
    )

    def __init__(self, context: TranslationContext, block: Block) -> None:
        self.context = context
        self.container = block.container
        self.index = block.index
        """The index of the instruction being translated."""
        self.is_evaluating = block.is_evaluating
        self.previous_container = block.previous_container
        self.return_position: Position | None = None
        """Within an inlined start text, the position of the last instruction of its call."""
        self.steps: list[Step] = []
        self.positions: list[tuple[int, Container, int]] | None = [] if context.tracer else None
        """For a tracer: the number of steps before each instruction, and its container and index."""
        for container in block.visits:
            self._add_visit(container)

    def _add_step(self, function: Callable[[Any, Any], Any], operand: object = None) -> None:
        self.steps.append((function, operand, self.container, self.index))

    def _add_terminator(self, function: Callable[[Any, Any], Any], operand: object) -> bool:
        self.steps.append((function, operand, self.container, self.index))
        return True

    def _create_next_block(self, offset: int = 1, *, is_checkpoint: bool = False) -> Block:
        """Return a block for `offset` instructions after the current one, to which nothing else leads."""
        container = self.container
        return Block(container, self.index + offset, self.is_evaluating, (), container, is_checkpoint)

    def _enter_container(self) -> None:
        child = self.container.get_child(self.index)
        assert child
        self.container, self.index = child, 0
        if child.flags and get_counted_containers(child):
            self._add_visit(child)
        if not child.instruction_count:
            self.previous_container = child

    def _add_visit(self, container: Container) -> None:
        if container.flags & COUNTS_VISITS:
            self._add_step(steps.count_visit, container.path)
        if container.flags & COUNTS_TURNS:
            self._add_step(steps.record_turn_index, make_last_visit_key(container.path))

    def _add_event(self, event: Event, text_length: int = 0) -> None:
        """Add `event` to the output, in the same step as the events directly before it."""
        block_steps = self.steps
        if block_steps and block_steps[-1][0] is steps.emit_events:
            operand = block_steps[-1][1]
            if event is not NEWLINE or operand[0][-1] is not NEWLINE:
                operand[0].append(event)
                operand[1] += text_length
        elif event is NEWLINE:
            block_steps.append((steps.emit_newline, None, self.container, self.index))
        else:
            block_steps.append((steps.emit_events, [[event], text_length], self.container, self.index))

    def _register_continuation(self, callee: Block | None = None) -> tuple[str, Block]:
        """Return the path of the current instruction, which is a call, and the block to which it returns."""
        call_path = self.container.get_child_path(self.index)
        continuation = self._create_next_block(is_checkpoint=True)
        continuation.callee = callee
        self.context.return_blocks[call_path] = continuation
        return call_path, continuation

    def _create_call(self, path: str, kind: int) -> terminators.StaticCall:
        context, source = self.context, self.container
        target, index, visits = resolve_divert(context.root, path, source)
        names = get_parameter_names(target, index)
        index, previous_container = index + len(names), target if names else source
        if kind == FUNCTION:
            body = context.get_call_block(target, index, visits, previous_container)
        else:
            body = context.get_block(target, index, False, visits, previous_container)
        call_path, continuation = self._register_continuation(body.callee)
        return terminators.StaticCall(call_path, kind, names, body, continuation)
