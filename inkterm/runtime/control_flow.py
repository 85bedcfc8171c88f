"""Static properties of the flow between instructions and blocks."""

from inkterm.runtime import steps, terminators
from inkterm.runtime.block import Block, Branch, Position
from inkterm.runtime.call_stack import FUNCTION
from inkterm.runtime.state import BlockResolver
from inkterm.story_format.container import Container
from inkterm.story_format.instructions import ChoicePoint, Command, decode_instruction
from inkterm.story_format.token_patterns import is_choice_point

_MAX_BOUNDED_CALL_DEPTH = 8
_MAX_BOUNDED_WORK = 20_000


def starts_with_choice_point(container: Container, index: int) -> bool:
    """Return whether the first instruction executed from `index` in `container` is a choice point."""
    while (
        index >= container.instruction_count
        and container.parent
        and (child_index := container.index) is not None
    ):
        container, index = container.parent, child_index + 1
    return index < container.instruction_count and is_choice_point(container.content[index])


def is_last_in_flow(container: Container) -> bool:
    """Return whether the flow runs out of content at the end of `container`."""
    while container.parent and container.index == container.parent.instruction_count - 1:
        container = container.parent
    return container.index is None


def is_choice_text_end(position: Position) -> bool:
    """Return whether a choice point directly follows the evaluation that contains `position`."""
    container, start = position
    depth = 1
    for index in range(start + 1, container.instruction_count - 1):
        instruction = decode_instruction(container.content[index])
        depth += (instruction is Command.BEGIN_EVALUATION) - (instruction is Command.END_EVALUATION)
        if depth == 0:
            return type(decode_instruction(container.content[index + 1])) is ChoicePoint
    return False


def is_rejoin(branch: Branch, target: Container, index: int) -> bool:
    """Return whether `branch` leads to the end of a conditional or sequence, at `index` in `target`.

    Such a divert skips forward, or past the instruction that entered its container, so it closes no cycle.
    """
    source = branch.container
    if index >= target.instruction_count or target.content[index] != Command.NO_OPERATION:
        return False
    if target is source:
        return index > branch.index
    if (owner := source.parent) is None or source.index is not None:
        return False
    if target is owner:
        return index == owner.instruction_count - 1
    return target is owner.parent and owner.index is not None and index > owner.index


class FunctionBounds:
    """Finds the bounded functions: those that always return after little work, so need no checkpoints."""

    def __init__(self, resolver: BlockResolver) -> None:
        self._resolver = resolver
        self._bounds: dict[tuple[Block, int], int] = {}

    def is_bounded(self, body: Block) -> bool:
        return self._get_bound(body, _MAX_BOUNDED_CALL_DEPTH) <= _MAX_BOUNDED_WORK

    def _get_bound(self, body: Block, depth: int) -> int:
        """Return the work of all blocks of a function and its callees. Recursion exhausts `depth`."""
        if (body, depth) not in self._bounds:
            self._bounds[body, depth] = self._compute_bound(body, depth) if depth else _MAX_BOUNDED_WORK + 1
        return self._bounds[body, depth]

    def _compute_bound(self, body: Block, depth: int) -> int:
        resolver, total, pending, seen = self._resolver, 0, [body], {body}
        while pending and total <= _MAX_BOUNDED_WORK:
            block = pending.pop()
            function, operand, _, _ = (block.steps or resolver.translate_block(block))[-1]
            total += block.work
            match function:
                case terminators.continue_at:
                    successors = [operand]
                case terminators.take_branch:
                    successors = [resolver.resolve_branch(operand)]
                case terminators.branch_if_true:
                    successors = [resolver.resolve_branch(operand[0]), operand[1]]
                case terminators.select_sequence_branch:
                    successors = [*map(resolver.resolve_branch, operand.values())]
                case terminators.call_static_target if operand.kind == FUNCTION:
                    total += self._get_bound(operand.body, depth - 1)
                    pending.append(operand.continuation)
                    continue
                case terminators.call_external_or_fallback:
                    total += self._get_bound(operand[-1].body, depth - 1)
                    pending.append(operand[-1].continuation)
                    continue
                case terminators.return_from_function | terminators.handle_end_of_content | steps.raise_error:
                    continue
                case _:
                    return _MAX_BOUNDED_WORK + 1
            if any(successor.is_checkpoint for successor in successors):
                return _MAX_BOUNDED_WORK + 1
            pending += [successor for successor in successors if successor not in seen]
            seen.update(successors)
        return total
