"""The hook through which an analysis observes execution. A story without a tracer has no probes."""

from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass
from typing import Protocol

from inkterm.runtime import steps, terminators
from inkterm.runtime.block import Step
from inkterm.story_format.container import Container
from inkterm.story_format.instructions import HAS_CONDITION
from inkterm.values.operator_names import Operator

_INFALLIBLE_FUNCTIONS = frozenset(
    [steps.push_constant, steps.read_global, steps.count_visit, steps.emit_events, steps.emit_newline]
)

type Probe = Callable[..., object]
"""A callback within a turn. It must not change the game. It may raise `StoryRuntimeError` to end the turn."""


@dataclass(slots=True)
class SwitchedProbe:
    """A probe that runs only while `switch` is not empty. Generated code tests that without a call."""

    switch: Sized
    function: Probe

    def __call__(self, *values: object) -> None:
        if self.switch:
            self.function(*values)


@dataclass(slots=True)
class AppendingProbe:
    """A coverage probe that appends `items` to `log`. Generated code does that without a call."""

    log: list[int]
    items: tuple[int, ...]
    max_length: int
    on_overflow: Probe | None
    """Called if `log` is then longer than `max_length`."""

    def __call__(self) -> None:
        self.log += self.items
        if self.on_overflow and len(self.log) > self.max_length:
            self.on_overflow()


class Tracer(Protocol):
    """Creates probes while a block is translated, so possibly several times for one instruction.

    An instruction is identified by its container and index. A method returns None to insert no probe.
    """

    def create_coverage_probe(self, positions: Sequence[tuple[Container, int]]) -> Probe | None:
        """Return the `probe()` to call each time that the instructions at `positions` are reached."""

    def create_condition_probe(self, container: Container, index: int) -> Probe | None:
        """Return the `probe(value)` to call with the condition of a conditional divert or a choice point."""

    def create_operator_probe(self, container: Container, index: int, operator: Operator) -> Probe | None:
        """Return the `probe(*operands)` to call before `operator` is applied."""


def insert_probes(
    block_steps: list[Step], positions: list[tuple[int, Container, int]], tracer: Tracer
) -> list[Step]:
    """Return `block_steps` with the probes of `tracer`.

    `positions` has, for each instruction, the number of steps before it, its container and its index.
    """
    traced_steps: list[Step] = []
    start = 0
    for step_index, step in enumerate(block_steps):
        function, operand, container, index = step
        # Instructions are reported together up to the next step that can fail.
        stop = start
        while stop < len(positions) and (step is block_steps[-1] or positions[stop][0] <= step_index):
            stop += 1
        probes: list[tuple[int, Probe | None]] = []
        if stop > start and function not in _INFALLIBLE_FUNCTIONS:
            probes.append(
                (0, tracer.create_coverage_probe([position[1:] for position in positions[start:stop]]))
            )
            start = stop
        if function is steps.apply_unary_operator or function is steps.apply_binary_operator:
            operand_count = 1 if function is steps.apply_unary_operator else 2
            probes.append((operand_count, tracer.create_operator_probe(container, index, operand[0])))
        elif function is terminators.branch_if_true or (
            function is steps.execute_choice_point and operand[1] & HAS_CONDITION
        ):
            probes.append((1, tracer.create_condition_probe(container, index)))
        traced_steps += [(steps.call_probe, probe, container, index) for probe in probes if probe[1]]
        traced_steps.append(step)
    return traced_steps
