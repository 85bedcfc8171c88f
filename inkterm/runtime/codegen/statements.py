"""Generates statements that call the function that defines a step, or inline its common case."""

from collections.abc import Callable
from typing import Any

from inkterm.runtime import builtins, steps, terminators
from inkterm.runtime.block import Position
from inkterm.runtime.codegen.fast_paths import (
    LOGICAL_TYPES,
    generate_binary_operation,
    generate_random_expression,
    generate_unary_operation,
)
from inkterm.runtime.codegen.operands import Flow, Operand, UnsupportedFunctionError
from inkterm.runtime.codegen.source import SourceBuilder
from inkterm.runtime.output import CALL, NEWLINE
from inkterm.runtime.tracing import AppendingProbe, SwitchedProbe
from inkterm.story_format.instructions import HAS_CONDITION, IS_FALLBACK, TEXT_COUNTS_BY_FLAGS
from inkterm.values.lists import InkList, inherit_origins
from inkterm.values.types import DivertTarget, Reference

NAMESPACE: dict[str, Any] = {
    "LOGICAL_TYPES": LOGICAL_TYPES,
    "INDIRECT_TYPES": steps.INDIRECT_TYPES,
    **{
        definition.__name__: definition
        for definition in (
            *(type, len, bool, int, float, str, InkList, DivertTarget, Reference, inherit_origins),
            *(steps.is_truthy, steps.get_temp, steps.store_temp, steps.assign_temp, steps.get_temp_reference),
            *(
                builtins.generate_sample,
                steps.print_value,
                steps.add_choice,
                terminators.push_frame,
                terminators.end_function_output,
                terminators.reject_sequence_index,
                terminators.pop_function_frame,
            ),
        )
    },
}
"""The names that generated code can use, besides its constants."""

_SCALAR_TYPES = (bool, int, float, str)


class StatementGenerator:
    """In a bounded function temps are Python variables, and the state's frame and stack are the caller's."""

    def __init__(self, position: Position, *, is_function: bool) -> None:
        self.source = SourceBuilder(position)
        self.flow = Flow(has_pending_call=is_function)
        self.is_function = is_function
        self.has_output = False
        self.conditional_temp_names: set[str] = set()
        """The temps of a bounded function that only some of the paths to a join declare."""

    def generate_step(self, function: Callable[[Any, Any], Any], operand: Any) -> None:
        if generate := _GENERATORS.get(function):
            generate(self, operand)
            return
        if function is steps.begin_string:
            self.begin_output()
        else:
            self.spill_stack()
            self.flow.has_choice_context = False
        self.source.add_line(self.format_step_call(function, operand))

    def format_step_call(self, function: Callable[[Any, Any], Any], operand: Any) -> str:
        return f"{self.source.add_constant(function)}(state, {self.source.add_constant(operand)})"

    def require_frame(self) -> None:
        if self.is_function:
            raise UnsupportedFunctionError

    def create_constant(self, value: object) -> Operand:
        return Operand(self.source.add_constant(value), type(value), True, value)

    def evaluate_expression(self, expression: str, value_type: type | None = None) -> Operand:
        name = self.source.create_variable()
        self.source.add_line(f"{name} = {expression}")
        return Operand(name, value_type)

    def push_expression(self, expression: str, value_type: type | None = None) -> None:
        self.flow.stack.append(self.evaluate_expression(expression, value_type))

    def pop_operand(self) -> Operand:
        if self.flow.stack:
            return self.flow.stack.pop()
        self.require_frame()
        return self.evaluate_expression(
            "state.evaluation_stack.pop() if state.evaluation_stack else state.pop_value()", Reference
        )

    def pop_operands(self, count: int) -> list[Operand]:
        """Remove and return the top `count` operands, deepest first."""
        return [self.pop_operand() for _ in range(count)][::-1]

    def spill_stack(self) -> None:
        self.require_frame()
        for operand in self.flow.stack:
            self.source.add_line(f"state.evaluation_stack.append({operand.name})")
        self.flow.stack.clear()

    def flush_work(self, remainder: int = 0) -> None:
        if work := self.flow.work - remainder:
            self.source.add_line(f"state.work += {work}")
        self.flow.work = remainder

    def begin_output(self) -> None:
        self.has_output = True
        if self.flow.has_pending_call:
            self.source.add_line(f"state.output_events.append({CALL})")
            self.flow.has_pending_call = False

    def format_condition(self, operand: Operand) -> str:
        name = operand.name
        if operand.value_type in (*_SCALAR_TYPES, InkList):
            return name
        return f"(is_truthy({name}) if type({name}) is DivertTarget else {name})"

    def _generate_duplicate(self, _: None) -> None:
        operand = self.pop_operand()
        self.flow.stack += operand, operand

    def _generate_unary_operator(self, operand: Any) -> None:
        operator, table = operand
        self.push_expression(
            *generate_unary_operation(operator, self.pop_operand(), self.source.add_constant(table))
        )

    def _generate_binary_operator(self, operand: Any) -> None:
        operator, tables = operand
        left, right = self.pop_operands(2)
        self.push_expression(
            *generate_binary_operation(operator, left, right, self.source.add_constant(tables))
        )

    def _generate_operator_with_constant(self, operand: Any) -> None:
        constant, _, binary_operand = operand
        self.flow.stack.append(self.create_constant(constant))
        self._generate_binary_operator(binary_operand)

    def _generate_builtin(self, operand: Any) -> None:
        count, function, result_type = operand
        operands = self.pop_operands(count)
        if function is builtins.generate_random_integer and (
            expression := generate_random_expression(*operands)
        ):
            self.push_expression(expression, int)
            return
        arguments = "".join([f", {argument.name}" for argument in operands])
        if result_type is str:
            # Only the end of a string has this type. It reads the output, and can add choice tags.
            self.begin_output()
            self.flow.has_choice_context = False
        self.push_expression(f"{self.source.add_constant(function)}(state{arguments})", result_type)

    def _generate_probe(self, operand: Any) -> None:
        count, probe = operand
        arguments = self.pop_operands(count)
        add_line, add_constant = self.source.add_line, self.source.add_constant
        names = ", ".join([argument.name for argument in arguments])
        match probe:
            case SwitchedProbe(switch, function):
                add_line(f"if {add_constant(switch)}: {add_constant(function)}({names})")
            case AppendingProbe(log, items, max_length, on_overflow):
                add_line(f"{(name := add_constant(log))}.extend({add_constant(items)})")
                if on_overflow:
                    add_line(f"if len({name}) > {add_constant(max_length)}: {add_constant(on_overflow)}()")
            case _:
                add_line(f"{add_constant(probe)}({names})")
        self.flow.stack += arguments

    def _generate_global_read(self, name: str) -> None:
        self.push_expression(f"state.values[{self.source.add_constant(name)}]")

    def _generate_global_write(self, name: str) -> None:
        operand, key = self.pop_operand(), self.source.add_constant(name)
        value, add_line = operand.name, self.source.add_line
        assignment = f"state.values[{key}] = {value}; state.dirty_keys[{key}] = None"
        if operand.value_type in _SCALAR_TYPES:
            add_line(assignment)
        elif operand.value_type is Reference:
            add_line(f"state.set_global({key}, {value})")
        else:
            add_line(f"if {value} or type({value}) is not InkList: {assignment}")
            add_line(f"else: state.set_global({key}, {value})")

    def _get_local_temp(self, name: str) -> Operand:
        if name not in self.flow.temps:
            raise UnsupportedFunctionError
        return self.flow.temps[name]

    def _generate_temp_read(self, operand: tuple[str, Position]) -> None:
        name, _ = operand
        if not self.is_function:
            source, value = self.source, self.source.create_variable()
            source.add_line(
                f"if type({value} := state.temps.get({source.add_constant(name)})) in INDIRECT_TYPES:"
                f" {value} = get_temp(state, {source.add_constant(operand)})"
            )
            self.flow.stack.append(Operand(value))
        elif (temp := self._get_local_temp(name)).is_global_reference:
            self._generate_global_read(temp.value.name)
        else:
            self.flow.stack.append(temp)

    def _generate_temp_declaration(self, name: str) -> None:
        operand = self.pop_operand()
        if not self.is_function:
            self.flow.has_choice_context = False
            key, value = self.source.add_constant(name), operand.name
            self.source.add_line(
                f"if state.temps is state.owned_temps and ({value} or type({value}) is not InkList):"
                f" state.temps[{key}] = {value}"
            )
            self.source.add_line(f"else: store_temp(state, {key}, {value})")
            return
        old = self.flow.temps.get(name)
        if operand.value_type is Reference or (
            old is None and name in self.conditional_temp_names and operand.value_type not in _SCALAR_TYPES
        ):
            raise UnsupportedFunctionError
        if old and operand.value_type not in _SCALAR_TYPES:
            value = operand.name
            operand = self.evaluate_expression(
                f"inherit_origins({old.name}, {value}) if type({value}) is InkList else {value}"
            )
        self.flow.temps[name] = operand

    def _generate_temp_write(self, name: str) -> None:
        if not self.is_function:
            self.flow.has_choice_context = False
            self.source.add_line(
                f"assign_temp(state, {self.source.add_constant(name)}, {self.pop_operand().name})"
            )
        elif (temp := self._get_local_temp(name)).is_global_reference:
            self._generate_global_write(temp.value.name)
        else:
            self._generate_temp_declaration(name)

    def _generate_temp_reference(self, name: str) -> None:
        if not self.is_function:
            self.push_expression(f"get_temp_reference(state, {self.source.add_constant(name)})", Reference)
        elif (temp := self._get_local_temp(name)).is_global_reference:
            self.flow.stack.append(temp)
        else:
            raise UnsupportedFunctionError

    def _generate_visit_count_read(self, operand: tuple[str, int]) -> None:
        path, offset = operand
        self.push_expression(
            f"state.visit_counts.get({self.source.add_constant(path)}, 0){f' + {offset}' if offset else ''}",
            int,
        )

    def _generate_visit(self, path: str) -> None:
        key = self.source.add_constant(path)
        for counts in "state.visit_counts", "state.turn_visits":
            self.source.add_line(
                f"counts = {counts}; counts[{key}] = counts[{key}] + 1 if {key} in counts else 1"
            )

    def _generate_turn_index_record(self, last_visit_key: str) -> None:
        key = self.source.add_constant(last_visit_key)
        self.source.add_line(f"state.values[{key}] = state.turn_index; state.dirty_keys[{key}] = None")

    def _generate_choice_tags(self, tags: tuple[str, ...]) -> None:
        self.source.add_line(f"state.choice_tags += {self.source.add_constant(tags)}")
        self.flow.choice_tags += tags
        self.flow.has_choice_context = False

    def _generate_events(self, operand: Any) -> None:
        events, text_length = operand
        self.begin_output()
        add_constant = self.source.add_constant
        self.source.add_line(
            f"state.output_events += {add_constant(events)};"
            f" state.output_length += {add_constant(text_length)}"
        )

    def _generate_newline(self, _: None) -> None:
        if not self.flow.has_pending_call:
            self.source.add_line(
                f"if (event := state.output_events[-1]) != {NEWLINE} and event != {CALL}:"
                f" state.output_events.append({NEWLINE})"
            )

    def _generate_print(self, _: None) -> None:
        if not self.flow.stack:
            self.require_frame()
            self.push_expression(
                "state.evaluation_stack.pop() if state.evaluation_stack else state.pop_optional_value()",
                Reference,
            )
        operand = self.pop_operand()
        if operand.value_type is not type(None):
            self.begin_output()
            value = operand.name
            self.source.add_line(
                f"if type({value}) is str: state.output_events.append({value});"
                f" state.output_length += len({value})"
            )
            self.source.add_line(f"elif {value} is not None: print_value(state, {value})")

    def _generate_choice_point(self, operand: steps.ChoiceOperand) -> None:
        self.require_frame()
        route, flags, once_only_path = operand
        source = self.source
        condition = self.pop_operand() if flags & HAS_CONDITION else None
        texts = self.pop_operands(TEXT_COUNTS_BY_FLAGS[flags & 7])
        tags, self.flow.choice_tags = self.flow.choice_tags, ()
        arguments = (
            f"({''.join([f'{text.name},' for text in texts])}), {condition.name if condition else True}"
        )
        choice = None
        if not flags & IS_FALLBACK and all(text.is_constant and text.value_type is str for text in texts):
            choice = steps.make_choice([text.value for text in texts], tags, route)
        if choice is None or len(choice.text) > steps.MAX_UNCOUNTED_CHOICE_LENGTH:
            source.add_line(f"add_choice(state, {source.add_constant(operand)}, {arguments})")
            return
        tests = [self.format_condition(condition)] if condition else []
        if once_only_path is not None:
            tests.append(f"{source.add_constant(once_only_path)} not in state.visit_counts")
        statement = f"if {' and '.join(tests)}: " if tests else ""
        statement += (
            f"state.choices.append({source.add_constant(choice)}); state.choice_contexts.append(context)"
        )
        if self.flow.has_choice_context and not tags:
            source.add_line(statement)
            return
        source.add_line(
            "context = state.frame, state.temps, state.thread is not None; state.owned_temps = None"
        )
        source.add_line(
            f"if state.choice_tags != {source.add_constant(tags)}:" if tags else "if state.choice_tags:"
        )
        source.add_line(f" add_choice(state, {source.add_constant(operand)}, {arguments})")
        source.add_line("else:")
        if tags:
            source.add_line(" state.choice_tags = ()")
        source.add_line(f" {statement}")
        self.flow.has_choice_context = True


_GENERATORS: dict[object, Callable[[StatementGenerator, Any], object]] = {
    steps.push_constant: lambda self, value: self.flow.stack.append(self.create_constant(value)),
    steps.discard_value: lambda self, _: self.pop_operand(),
    steps.duplicate_value: StatementGenerator._generate_duplicate,
    steps.apply_unary_operator: StatementGenerator._generate_unary_operator,
    steps.apply_binary_operator: StatementGenerator._generate_binary_operator,
    steps.apply_operator_to_constant: StatementGenerator._generate_operator_with_constant,
    steps.call_builtin: StatementGenerator._generate_builtin,
    steps.call_probe: StatementGenerator._generate_probe,
    steps.read_global: StatementGenerator._generate_global_read,
    steps.write_global: StatementGenerator._generate_global_write,
    steps.read_temp: StatementGenerator._generate_temp_read,
    steps.declare_temp: StatementGenerator._generate_temp_declaration,
    steps.write_temp: StatementGenerator._generate_temp_write,
    steps.reference_temp: StatementGenerator._generate_temp_reference,
    steps.read_visit_count: StatementGenerator._generate_visit_count_read,
    steps.count_visit: StatementGenerator._generate_visit,
    steps.record_turn_index: StatementGenerator._generate_turn_index_record,
    steps.add_choice_tags: StatementGenerator._generate_choice_tags,
    steps.emit_events: StatementGenerator._generate_events,
    steps.emit_newline: StatementGenerator._generate_newline,
    steps.print_top_value: StatementGenerator._generate_print,
    steps.execute_choice_point: StatementGenerator._generate_choice_point,
}
"""Any other step is called as the interpreter calls it."""
