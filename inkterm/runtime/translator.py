"""Translates instructions to the steps of a basic block, before the block's first use."""

from collections.abc import Callable
from functools import partial
from typing import Any

from inkterm.errors import ErrorCode, StoryRuntimeError
from inkterm.formatting import truncate_text
from inkterm.runtime import builtins, output, steps, terminators
from inkterm.runtime.block import Block, Branch, Step
from inkterm.runtime.block_builder import BlockBuilder
from inkterm.runtime.call_stack import FUNCTION, TUNNEL
from inkterm.runtime.control_flow import is_last_in_flow
from inkterm.runtime.costs import compute_work
from inkterm.runtime.output import NEWLINE, LegacyTagEvent
from inkterm.runtime.tracing import insert_probes
from inkterm.story_format import instructions as ink
from inkterm.story_format import token_patterns
from inkterm.story_format.container import COUNTS_VISITS, Container
from inkterm.story_format.instructions import INSTRUCTIONS_BY_OPCODE, Command, DivertKind, decode_instruction
from inkterm.values.lists import InkList
from inkterm.values.operator_names import Operator
from inkterm.values.operators import BINARY_OPERATORS
from inkterm.values.types import Reference

_MAX_BLOCK_STEPS = 200
_MAX_EXTERNAL_ARGUMENTS = 400
# A global is faster to read than an enum attribute, and these are tested for most instructions.
_BEGIN_EVALUATION, _END_EVALUATION = Command.BEGIN_EVALUATION, Command.END_EVALUATION
_JUMP, _TUNNEL_CALL = DivertKind.JUMP, DivertKind.TUNNEL_CALL


class Translator(BlockBuilder):
    """Translates one block. A handler returns True if it has added the terminator."""

    __slots__ = ()

    def translate_block(self, block: Block) -> list[Step]:
        """Set and return the steps of `block`. An error is raised when execution reaches its instruction."""
        try:
            self._translate_instructions()
        except StoryRuntimeError as error:
            self._add_step(steps.raise_error, error)
        block_steps, work = self.steps, compute_work(block, self.steps)
        if self.positions is not None and (tracer := self.context.tracer):
            block_steps = insert_probes(block_steps, self.positions, tracer)
        # Another Python thread reads `work` as soon as `steps` is set.
        block.work = work
        block.steps = block_steps
        return block_steps

    def _translate_instructions(self) -> None:
        last_container, last_index, positions = self.container, self.index, self.positions
        while True:
            container, index = self.container, self.index
            if index >= container.instruction_count:
                if container.parent is None or container.index is None:
                    self.container, self.index = position = last_container, last_index
                    self._add_step(terminators.handle_end_of_content, (position, False))
                    return
                self.container, self.index = container.parent, container.index + 1
                continue
            token = container.content[index]
            if type(token) is list:
                self._enter_container()
                continue
            last_container, last_index = container, index
            if positions is not None:
                positions.append((len(self.steps), container, index))
            # Decoding each token on demand skips code that never runs. The table lookup avoids most calls.
            instruction = INSTRUCTIONS_BY_OPCODE.get(token) if type(token) is str else None
            if instruction is None:
                instruction = decode_instruction(token)
                if _HANDLERS_BY_TYPE[type(instruction)](self, instruction):
                    return
            elif instruction is _END_EVALUATION:
                self.is_evaluating = False
            elif instruction is _BEGIN_EVALUATION:
                if len(self.steps) > _MAX_BLOCK_STEPS and not self.return_position:
                    self._add_step(terminators.continue_at, self._create_next_block(offset=0))
                    return
                self.is_evaluating = True
                if not index and not self.return_position:
                    self._inline_start_text()
            elif _HANDLERS_BY_OPCODE[instruction](self, instruction):
                return
            self.index += 1
            self.previous_container = container

    def _inline_start_text(self) -> None:
        """Inline the subroutine by which a choice evaluates its start text, or its body prints that text."""
        container = self.container
        owner: Container | None = container
        if (tokens := token_patterns.match_start_text(container.content)) is None:
            path = token_patterns.match_start_text_owner(container.content)
            owner = container.find_container(path) if path else None
            if not owner or owner.flags or owner.parent is not container.parent:
                return
            if (tokens := token_patterns.match_start_text(owner.content)) is None:
                return
        assert owner
        is_choice = owner is container
        if (
            len(tokens) == 1
            and self.positions is None
            and (text := token_patterns.match_single_line(tokens[0]))
        ):
            if is_choice:
                self._add_step(steps.push_constant, text)
                self.index = token_patterns.START_TEXT_LENGTH - 1
            else:
                self._add_event(text, len(text))
                self.index, self.is_evaluating = token_patterns.START_TEXT_ECHO_LENGTH - 1, False
            return
        if is_choice:
            self._add_step(steps.begin_string)
        subroutine = owner.get_child(token_patterns.START_TEXT_NAME)
        assert subroutine
        self.return_position = container, token_patterns.START_TEXT_ECHO_LENGTH - 1
        self.container, self.index, self.is_evaluating = subroutine, -1, False

    def _translate_literal(self, literal: ink.Literal) -> None:
        if self.is_evaluating:
            self._add_step(steps.push_constant, literal.value)

    def _translate_text(self, instruction: ink.Text) -> None:
        text = instruction.text
        if self.is_evaluating:
            self._add_step(steps.push_constant, text)
        elif text == "\n":
            self._add_event(NEWLINE)
        else:
            self._add_event(text, len(text))

    def _translate_newline(self, _: Command) -> bool | None:
        container = self.container
        if self.is_evaluating:
            self._add_step(steps.push_constant, "\n")
        elif self.index + 1 == container.instruction_count and is_last_in_flow(container):
            return self._add_terminator(terminators.handle_end_of_content, ((container, self.index), True))
        else:
            self._add_event(NEWLINE)
        return None

    def _translate_output_marker(self, instruction: Command | ink.LegacyTag) -> None:
        event = output.get_output_event(instruction)
        assert event is not None
        self._add_event(event)

    def _translate_string_start(self, _: Command) -> None:
        if text := token_patterns.match_constant_string(self.container.content, self.index + 1):
            if self.positions is not None:
                self.positions.append((len(self.steps), self.container, self.index + 1))
            self._add_step(steps.push_constant, text)
            self.is_evaluating, self.index = True, self.index + 2
        else:
            self._add_step(steps.begin_string)
            self.is_evaluating = False

    def _translate_string_end(self, _: Command) -> None:
        self.is_evaluating, position = True, (self.container, self.index)
        match self.steps[-2:]:
            case [(steps.begin_string, *_), (steps.emit_events, [events, _], *_)] if (
                LegacyTagEvent not in map(type, events)
                and not (string := output.make_string(events)).has_leading_newline
            ):
                del self.steps[-2:]
                self._add_step(steps.push_constant, string.text)
                if string.tags and self.context.choice_text_ends[position]:
                    self._add_step(steps.add_choice_tags, string.tags)
            case _:
                self._add_step(steps.call_builtin, (0, partial(steps.end_string, position), str))

    def _translate_duplicate(self, _: Command) -> bool | None:
        container = self.container
        cases = token_patterns.match_sequence_cases(container.content, self.index)
        if not cases:
            self._add_step(steps.duplicate_value)
            return None
        branches = {label: Branch(path, container, index, False) for label, (index, path) in cases.items()}
        return self._add_terminator(terminators.select_sequence_branch, branches)

    def _translate_rejoin_point(self, _: Command) -> bool | None:
        """End the block, because conditional branches continue after this instruction."""
        container = self.container
        block = self.context.get_block(container, self.index + 1, self.is_evaluating, (), container, False)
        return self._add_terminator(terminators.continue_at, block)

    def _translate_visit_index(self, _: Command) -> None:
        path = builtins.get_counted_path(self.container, COUNTS_VISITS, self.container.path)
        self._add_step(steps.read_visit_count, (path, -1))

    def _translate_visit_count(self, read: ink.VisitCountRead) -> None:
        target = self.container.find_container(read.target)
        self._add_step(
            steps.read_visit_count, (builtins.get_counted_path(target, COUNTS_VISITS, read.target), 0)
        )

    def _translate_shuffle(self, _: Command) -> None:
        self._add_step(steps.call_builtin, (2, builtins.create_shuffle_function(self.container), int))

    def _translate_operator(self, operator: Operator) -> None:
        tables = self.context.operators
        if operator not in BINARY_OPERATORS:
            self._add_step(steps.apply_unary_operator, (operator, tables.unary[operator]))
            return
        operand = operator, tables.binary[operator]
        # A tracer inserts probes by step index, so it needs the constant on the stack.
        if self.steps and self.steps[-1][0] is steps.push_constant and self.positions is None:
            constant = self.steps.pop()[1]
            self._add_step(steps.apply_operator_to_constant, (constant, operand[1][type(constant)], operand))
        else:
            self._add_step(steps.apply_binary_operator, operand)

    def _add_variable_read(self, name: str) -> None:
        if name in self.context.global_names:
            self._add_step(steps.read_global, name)
        elif item := self.context.definitions.items_by_name.get(name):
            self._add_step(steps.push_constant, InkList([item]))
        else:
            self._add_step(steps.read_temp, (name, (self.container, self.index)))

    def _translate_variable_reference(self, reference: ink.VariableReference) -> None:
        if reference.name in self.context.global_names:
            self._add_step(steps.push_constant, Reference(reference.name, 0))
        else:
            self._add_step(steps.reference_temp, reference.name)

    def _translate_variable_write(self, write: ink.VariableWrite) -> None:
        if write.is_temp and write.is_declaration:
            self._add_step(steps.declare_temp, write.name)
        elif write.name in self.context.global_names:
            self._add_step(steps.write_global, write.name)
        else:
            self._add_step(steps.write_temp, write.name)

    def _translate_divert(self, divert: ink.Divert) -> bool:
        source, path = self.container, divert.target
        kind = TUNNEL if divert.kind is _TUNNEL_CALL else FUNCTION
        if divert.is_variable:
            if self.return_position:
                (self.container, self.index), self.return_position = self.return_position, None
                return False
            self._add_variable_read(path)
            if divert.kind is _JUMP:
                return self._add_terminator(
                    terminators.divert_to_variable, (path, source, self.is_evaluating)
                )
            call_path, _ = self._register_continuation()
            return self._add_terminator(terminators.call_variable_target, (path, source, call_path, kind))
        if divert.kind is not _JUMP:
            return self._add_terminator(terminators.call_static_target, self._create_call(path, kind))
        branch = Branch(path, source, self.index, self.is_evaluating)
        if divert.is_conditional:
            return self._add_terminator(terminators.branch_if_true, (branch, self._create_next_block()))
        return self._add_terminator(terminators.take_branch, branch)

    def _translate_external_call(self, call: ink.ExternalCall) -> bool | None:
        name, count = call.name, call.argument_count
        if count >= _MAX_EXTERNAL_ARGUMENTS:
            raise StoryRuntimeError(
                ErrorCode.MALFORMED_STORY,
                f"the call to the external function {name} has {_MAX_EXTERNAL_ARGUMENTS} or more arguments."
                " Recompile the story",
                function=name,
            )
        call_external = partial(builtins.call_external, name, (self.container, self.index))
        if self.context.root.get_child(name) is None:
            self._add_step(steps.call_builtin, (count, call_external, None))
            return None
        operand = name, count, call_external, self._create_call(name, FUNCTION)
        return self._add_terminator(terminators.call_external_or_fallback, operand)

    def _translate_choice_point(self, choice_point: ink.ChoicePoint) -> None:
        container, flags = self.container, choice_point.flags
        if (body_path := container.find_absolute_path(choice_point.target)) is None:
            target = truncate_text(choice_point.target, 100)
            raise StoryRuntimeError(
                ErrorCode.PATH_NOT_FOUND,
                f"the choice target {target!r} does not exist. Recompile the story",
                path=target,
            )
        path = container.get_child_path(self.index)
        route = path, self.previous_container.path if self.previous_container else ""
        self.context.translated_choice_points[path] = container, choice_point.target
        self._add_step(
            steps.execute_choice_point, (route, flags, body_path if flags & ink.ONCE_ONLY else None)
        )

    def _reject_instruction(self, instruction: ink.InvalidInstruction) -> None:
        token = truncate_text(repr(instruction.token), 60)
        raise StoryRuntimeError(
            ErrorCode.MALFORMED_STORY,
            f"the compiled story has the invalid instruction {token}. Recompile the story",
            token=token,
        )


type _Handler = Callable[[Translator, Any], bool | None]

_TERMINATORS_BY_COMMAND = {
    Command.FUNCTION_RETURN: terminators.return_from_function,
    Command.TUNNEL_RETURN: terminators.return_from_tunnel,
    Command.DONE: terminators.execute_done,
    Command.END: terminators.execute_end,
}
_HANDLERS_BY_OPCODE: dict[object, _Handler] = {
    **dict.fromkeys(Operator, Translator._translate_operator),
    **dict.fromkeys(
        builtins.BUILTINS_BY_COMMAND,
        lambda self, command: self._add_step(steps.call_builtin, builtins.BUILTINS_BY_COMMAND[command]),
    ),
    **dict.fromkeys(
        _TERMINATORS_BY_COMMAND,
        lambda self, command: self._add_terminator(
            _TERMINATORS_BY_COMMAND[command], (self.container, self.index)
        ),
    ),
    **dict.fromkeys([Command.GLUE, Command.BEGIN_TAG, Command.END_TAG], Translator._translate_output_marker),
    Command.NEWLINE: Translator._translate_newline,
    Command.BEGIN_STRING: Translator._translate_string_start,
    Command.END_STRING: Translator._translate_string_end,
    Command.DUPLICATE: Translator._translate_duplicate,
    Command.VISIT_INDEX: Translator._translate_visit_index,
    Command.SHUFFLE_INDEX: Translator._translate_shuffle,
    Command.NO_OPERATION: Translator._translate_rejoin_point,
    Command.PRINT: lambda self, _: self._add_step(steps.print_top_value),
    Command.POP: lambda self, _: self._add_step(steps.discard_value),
    Command.VOID: lambda self, _: self._translate_literal(ink.Literal(None)),
    Command.START_THREAD: lambda self, _: self._add_step(
        terminators.start_thread, self._create_next_block(offset=2, is_checkpoint=True)
    ),
}
_HANDLERS_BY_TYPE: dict[type, _Handler] = {
    ink.Text: Translator._translate_text,
    ink.Literal: Translator._translate_literal,
    ink.Divert: Translator._translate_divert,
    ink.ExternalCall: Translator._translate_external_call,
    ink.ChoicePoint: Translator._translate_choice_point,
    ink.VariableRead: lambda self, read: self._add_variable_read(read.name),
    ink.VariableWrite: Translator._translate_variable_write,
    ink.VariableReference: Translator._translate_variable_reference,
    ink.VisitCountRead: Translator._translate_visit_count,
    ink.LegacyTag: Translator._translate_output_marker,
    ink.InvalidInstruction: Translator._reject_instruction,
}
