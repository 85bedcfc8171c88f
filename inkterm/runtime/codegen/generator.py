"""Generates a Python function from the blocks up to the next checkpoints, or from an ink function."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from inkterm.runtime import steps, terminators
from inkterm.runtime.block import Block, Branch, Position
from inkterm.runtime.call_stack import FRAME_KIND, FUNCTION
from inkterm.runtime.codegen.operands import Flow, Operand, UnsupportedFunctionError
from inkterm.runtime.codegen.source import Line
from inkterm.runtime.codegen.statements import NAMESPACE, StatementGenerator
from inkterm.runtime.program import Program
from inkterm.story_format.instructions import Divert, decode_instruction
from inkterm.values.types import Reference

_MAX_STEP_COUNT = 3000
_MAX_NESTING_DEPTH = 60
_MAX_INLINE_SEQUENCE_BRANCHES = 64
_MAX_SPECIALIZED_FUNCTIONS = 4096


class _CompiledFunction(NamedTuple):
    run: Callable[..., Any]
    has_output: bool
    result_type: type | None


class _Join(NamedTuple):
    """The block at which branches meet, and the flow and source location of each branch that reaches it."""

    block: Block | None
    arrivals: list[tuple[Flow, tuple[list[Line], int]]]


def compile_block(program: Program, block: Block) -> Callable[[Any], Block | None]:
    """Return a function of the state with the effect of interpreting `block` and some successors."""
    generator = _FunctionGenerator(program, block, is_function=False)
    generator.generate_path(block, _Join(None, []), is_entry=True)
    return generator.source.create_function((), NAMESPACE)


def _compile_function(
    program: Program, call: terminators.StaticCall, references: Sequence[object]
) -> _CompiledFunction | None:
    """Compile the function of `call`, with a parameter for each of `references` that is None.

    The others are bound to those references to globals. Return None if the function is unsupported.
    """
    generator = _FunctionGenerator(program, call.body, is_function=True)
    parameters = []
    for name, reference in zip(call.parameter_names, references, strict=True):
        if reference is None:
            parameters.append(generator.source.create_variable())
        generator.flow.temps[name] = (
            generator.create_constant(reference) if reference else Operand(parameters[-1])
        )
    try:
        generator.generate_path(call.body, _Join(None, []), is_entry=True)
    except UnsupportedFunctionError:
        return None
    result_type = generator.result_types.pop() if len(generator.result_types) == 1 else None
    return _CompiledFunction(
        generator.source.create_function(parameters, NAMESPACE), generator.has_output, result_type
    )


class _FunctionGenerator(StatementGenerator):
    """Reconstructs `if` statements from branches. A path that leaves the function returns the next block."""

    def __init__(self, program: Program, block: Block, *, is_function: bool) -> None:
        super().__init__((block.container, block.index), is_function=is_function)
        self.result_types: set[type | None] = set()
        self._program = program
        self._step_count = 0

    def generate_path(self, block: Block | None, join: _Join, *, is_entry: bool = False) -> None:
        """Generate the code from `block` until each path returns or reaches `join`."""
        source = self.source
        while block is not None:
            if block is join.block:
                source.add_line("pass")
                join.arrivals.append((self.flow, source.end_section()))
                return
            is_too_large = self._step_count > _MAX_STEP_COUNT or source.depth > _MAX_NESTING_DEPTH
            if not is_entry and (is_too_large or self._program.is_checkpoint(block)):
                self._generate_exit(source.add_constant(block))
                return
            is_entry = False
            *block_steps, (terminator, terminator_operand, container, index) = (
                block.steps or self._program.translate_block(block)
            )
            self._step_count += len(block_steps) + 1
            self.flow.work += block.work
            for step in block_steps:
                source.position = step[2:]
                self.generate_step(step[0], step[1])
            source.position = container, index
            block = self._generate_terminator(terminator, terminator_operand, join)

    def _generate_exit(self, expression: str) -> None:
        self.spill_stack()
        self.flush_work()
        self.source.add_line(f"return {expression}")

    def _generate_terminator(
        self, function: Callable[[Any, Any], Any], operand: Any, join: _Join
    ) -> Block | None:
        """Return the block at which generation continues, or None if the path has ended."""
        if function is terminators.continue_at:
            next_block: Block = operand
            return next_block
        if function is terminators.take_branch:
            return self._program.resolve_branch(operand)
        if function is terminators.branch_if_true:
            branch, next_block = operand
            condition = self.format_condition(self.pop_operand())
            cases = [(condition, self._program.resolve_branch(branch))]
            return self._generate_branches(cases, next_block, self._find_join_block(branch), join)
        if function is terminators.select_sequence_branch and len(operand) <= _MAX_INLINE_SEQUENCE_BRANCHES:
            self.flow.stack.append(index := self.pop_operand())
            cases = [
                (f"{index.name} == {number}", self._program.resolve_branch(branch))
                for number, branch in operand.items()
            ]
            return self._generate_branches(cases, None, self._find_join_block(operand[0]), join)
        if function is terminators.call_static_target:
            return self._generate_call(operand)
        if function is terminators.call_external_or_fallback and self._try_external_call(*operand):
            continuation: Block = operand[-1].continuation
            return continuation
        if self.is_function and function is terminators.handle_end_of_content:
            self.flow.stack.append(self.create_constant(None))
            self._generate_return()
        elif self.is_function and function is terminators.return_from_function:
            self._generate_return()
        elif function is steps.raise_error:
            self.source.add_line(self.format_step_call(function, operand))
        elif function is terminators.handle_end_of_content:
            self._generate_end_of_content(operand)
        else:
            self._generate_exit(self.format_step_call(function, operand))
        return None

    def _generate_end_of_content(self, operand: tuple[Position, bool]) -> None:
        """Inline the usual end of a turn, outside any call or thread, and the usual end of a function."""
        position, has_final_newline = operand
        self.spill_stack()
        self.flush_work()
        source = self.source
        if not has_final_newline:
            source.add_line(
                "if state.frame is None and state.thread is None:"
                f" state.stop_position = {source.add_constant(position)}; return None"
            )
        source.add_line(
            f"if (frame := state.frame) is not None and frame[{FRAME_KIND}] == {FUNCTION}:"
            " state.evaluation_stack.append(None); return pop_function_frame(state, frame)"
        )
        self._generate_exit(self.format_step_call(terminators.handle_end_of_content, operand))

    def _generate_branches(
        self,
        cases: Sequence[tuple[str, Block]],
        default: Block | None,
        join_block: Block | None,
        outer_join: _Join,
    ) -> Block | None:
        """Generate an `if` statement. A sequence has no `default`. Return the block that follows, if any."""
        source, flow = self.source, self.flow
        position, depth = source.position, source.depth
        join = outer_join if join_block in (None, outer_join.block) else _Join(join_block, [])
        clauses = [
            (f"{'elif' if index else 'if'} {test}:", block) for index, (test, block) in enumerate(cases)
        ]
        for header, block in [*clauses, ("else:", default)]:
            source.position, source.depth = position, depth
            source.add_line(header)
            source.depth, self.flow = depth + 1, flow.copy()
            if block is None:
                source.add_line("reject_sequence_index()")
            self.generate_path(block, join)
        source.depth = depth
        if join is outer_join or not join.arrivals:
            return None
        self._merge_arrivals(join)
        return join_block

    def _find_join_block(self, branch: Branch) -> Block | None:
        """Return the block at which the flow rejoins after `branch`, or None if it does not."""
        branch_block = self._program.resolve_branch(branch)
        container = branch_block.container
        if container is branch.container:
            return None if branch_block.is_checkpoint else branch_block
        if branch_block.is_checkpoint or not container.instruction_count:
            return None
        index = container.instruction_count - 1
        if type(divert := decode_instruction(container.content[index])) is not Divert:
            return None
        block = self._program.resolve_branch(Branch(divert.target, container, index, False))
        return None if block.is_checkpoint else block

    def _merge_arrivals(self, join: _Join) -> None:
        """Add statements to the end of each branch so that all have the same flow, and continue with that."""
        source, flows = self.source, [flow for flow, _ in join.arrivals]
        merged = flows[0].copy()
        merged.work = min(flow.work for flow in flows)
        merged.has_pending_call = all(flow.has_pending_call for flow in flows)
        merged.has_choice_context = all(flow.has_choice_context for flow in flows)
        assignments: list[tuple[str, Sequence[Operand]]] = []

        def merge_operands(operands: Sequence[Operand]) -> Operand:
            if all(operand is operands[0] for operand in operands):
                return operands[0]
            types = {operand.value_type for operand in operands}
            if Reference in types:
                self.require_frame()
                types = {Reference}
            assignments.append((name := source.create_variable(), operands))
            return Operand(name, types.pop() if len(types) == 1 else None)

        must_spill = any(len(flow.stack) != len(merged.stack) for flow in flows)
        stacks = [] if must_spill else [flow.stack for flow in flows]
        merged.stack = [*map(merge_operands, zip(*stacks, strict=True))]
        merged.temps = {}
        for name in dict.fromkeys([name for flow in flows for name in flow.temps]):
            if all(name in flow.temps for flow in flows):
                merged.temps[name] = merge_operands([flow.temps[name] for flow in flows])
            else:
                self.conditional_temp_names.add(name)
        end_section = source.get_section()
        for index, (self.flow, section) in enumerate(join.arrivals):
            source.select_section(section)
            self.flush_work(merged.work)
            if must_spill:
                self.spill_stack()
            if not merged.has_pending_call and self.flow.has_pending_call:
                self.begin_output()
            for name, operands in assignments:
                source.add_line(f"{name} = {operands[index].name}")
        source.select_section(end_section)
        self.flow = merged

    def _generate_call(self, call: terminators.StaticCall) -> Block | None:
        source = self.source
        arguments = [self.pop_operand() for _ in call.parameter_names]
        if function := self._get_compiled_function(call, arguments):
            self.push_expression(self._format_function_call(function, arguments), function.result_type)
            return call.continuation
        items = [
            f"{source.add_constant(name)}: {argument.name}"
            for name, argument in zip(call.parameter_names, arguments, strict=True)
        ]
        source.add_line(
            f"push_frame(state, {source.add_constant(call.path)}, {call.kind}, {{{', '.join(items)}}})"
        )
        self._generate_exit(source.add_constant(call.body))
        return None

    def _try_external_call(
        self,
        name: str,
        argument_count: int,
        call_external: Callable[..., Any],
        fallback: terminators.StaticCall,
    ) -> bool:
        """Generate a call to an external or its fallback, unless that needs a frame. Return success."""
        arguments = self.flow.stack[::-1][:argument_count]
        if not argument_count == len(arguments) == len(fallback.parameter_names):
            return False
        if not (function := self._get_compiled_function(fallback, arguments)):
            return False
        add_constant = self.source.add_constant
        names = "".join([f", {argument.name}" for argument in self.pop_operands(argument_count)])
        self.push_expression(
            f"{add_constant(call_external)}(state{names}) if {add_constant(name)} in state.externals"
            f" else {self._format_function_call(function, arguments)}"
        )
        return True

    def _format_function_call(self, function: _CompiledFunction, arguments: Sequence[Operand]) -> str:
        """Prepare the output for a call to `function`, and return the call. `arguments` are last first."""
        if function.has_output:
            self.begin_output()
            self.flow.has_choice_context = False
        names = "".join([f", {argument.name}" for argument in arguments if not argument.is_global_reference])
        return f"{self.source.add_constant(function.run)}(state{names})"

    def _get_compiled_function(
        self, call: terminators.StaticCall, arguments: Sequence[Operand]
    ) -> _CompiledFunction | None:
        """Return the Python function that implements `call` with `arguments`, or None if it needs a frame."""
        program, cache = self._program, self._program.compiled_functions
        if (
            call.kind != FUNCTION
            or not call.continuation.is_evaluating
            or not program.function_bounds.is_bounded(call.body)
            or any(
                argument.value_type is Reference and not argument.is_global_reference
                for argument in arguments
            )
        ):
            return None
        references = tuple(
            [argument.value if argument.is_global_reference else None for argument in arguments]
        )
        if (key := (call.body, references)) not in cache and len(cache) < _MAX_SPECIALIZED_FUNCTIONS:
            cache[key] = _compile_function(program, call, references)
        return cache.get(key)

    def _generate_return(self) -> None:
        result = self.pop_operand()
        if self.flow.stack or result.value_type is Reference:
            raise UnsupportedFunctionError
        if not self.flow.has_pending_call:
            self.source.add_line("end_function_output(state)")
        self.flush_work()
        self.result_types.add(result.value_type)
        self.source.add_line(f"return {result.name}")
