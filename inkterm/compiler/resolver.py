"""The second stage: resolve each name to its declaration, and validate how it is used."""

from inkterm.compiler.diagnostics import DiagnosticCollector, format_source_location
from inkterm.compiler.keywords import BUILTIN_FUNCTIONS, RESERVED_FUNCTION_NAMES
from inkterm.compiler.nodes import (
    Assignment,
    Branch,
    Call,
    Choice,
    Conditional,
    Declaration,
    Divert,
    DivertTarget,
    ExpressionStatement,
    Flow,
    Increment,
    ListDeclaration,
    ListLiteral,
    Name,
    Node,
    Number,
    OperatorChain,
    Parameter,
    TargetReference,
    Text,
    Todo,
    TunnelReturn,
    Unary,
)
from inkterm.compiler.symbols import Scope, SymbolTable
from inkterm.formatting import format_count


def resolve_names(symbols: SymbolTable, collector: DiagnosticCollector) -> None:
    visited_declarations: set[Node] = set()
    for scope in symbols.scopes.values():
        resolver = _Resolver(symbols, scope, collector, visited_declarations)
        for node in scope.nodes:
            resolver.visit_node(node)


class _Resolver:
    """Visits the nodes of one scope in pre-order, so a parent can annotate its children first."""

    def __init__(
        self,
        symbols: SymbolTable,
        scope: Scope,
        collector: DiagnosticCollector,
        visited_declarations: set[Node],
    ) -> None:
        self._symbols = symbols
        self._scope = scope
        self._collector = collector
        self._visited_declarations = visited_declarations
        self._turns_since_arguments: set[Node] = set()

    def visit_node(self, node: Node) -> None:
        match node:
            case Text():
                pass
            case Name():
                self._resolve_name(node)
            case Divert():
                self._resolve_reference(node)
            case Call():
                self._resolve_call(node)
            case DivertTarget():
                self._resolve_divert_target(node)
            case ListLiteral():
                self._resolve_list_literal(node)
            case OperatorChain():
                self._check_operands(node)
            case (
                Unary(operand=value)
                | Choice(condition=value)
                | Conditional(subject=value)
                | Branch(condition=value)
            ):
                self._reject_divert_target(value)
            case Assignment(is_declaration=True) | ListDeclaration():
                self._visited_declarations.add(node)
            case Declaration():
                self._visited_declarations.add(node)
                self._check_initial_value(node)
            case Assignment():
                self._resolve_assignment(node)
            case Increment():
                if not node.is_statement:
                    self._report_error(node, f"'{node.operator * 2}' cannot be used inside an expression")
                self._reject_divert_target(node.amount)
                self._resolve_assignment(node)
            case ExpressionStatement(value=Name() as name):
                target = self._find_read_count_target(name)
                if isinstance(target, Flow) and target.is_function:
                    message = (
                        f"this prints the read count of '{name.name}'; to call it, write '{name.name}()'"
                    )
                    self._collector.add_warning(name.location, message)
            case TunnelReturn(override_divert=Divert() as divert):
                self._check_tunnel_override(divert)
            case Todo():
                self._collector.add_problem("todo", node.location, node.message)

    def _report_error(self, node: Node, message: str) -> None:
        self._collector.add_error(node.location, message)

    # Values

    def _resolve_name(self, name: Name) -> None:
        symbols, scope = self._symbols, self._scope
        if name.by_reference:
            if not symbols.find_variable(name.name, scope):
                self._report_unassignable_name(name, name.name)
        elif constant := symbols.constants.get(name.name):
            name.referent = constant.value
        elif self._qualify_list_item(name, name.name):
            pass
        elif target := symbols.find_target(name.path, scope):
            name.referent = target
            target.counts_visits = True
        elif not symbols.find_variable(name.name, scope):
            self._collector.add_undefined_name(
                name.location, "variable, list item, knot or label", name.name, self._list_value_names
            )

    def _list_value_names(self) -> list[str]:
        symbols, scope = self._symbols, self._scope
        names = [*symbols.list_variable_names(scope), *symbols.constants, *symbols.list_item_names()]
        return [*symbols.iter_target_names(scope), *names, "true", "false"]

    def _is_constant_or_list_item(self, name: Name) -> bool:
        symbols = self._symbols
        tables = (symbols.constants, symbols.lists_by_item_name, symbols.item_values)
        return any(name.name in table for table in tables)

    def _find_read_count_target(self, name: Name) -> Node | None:
        if self._is_constant_or_list_item(name):
            return None
        return self._symbols.find_target(name.path, self._scope)

    def _qualify_list_item(self, node: Node, name: str) -> str | None:
        """Return `name` as `list.item`, or None if it is not a list item. Report an ambiguity at `node`."""
        if name in self._symbols.item_values:
            return name
        if not (declaring_lists := self._symbols.lists_by_item_name.get(name)):
            return None
        if len(declaring_lists) > 1:
            options = " or ".join(f"'{declaration.name}.{name}'" for declaration in declaring_lists[:2])
            self._report_error(node, f"'{name}' is an item of more than one list; write {options}")
        return f"{declaring_lists[0].name}.{name}"

    def _resolve_list_literal(self, literal: ListLiteral) -> None:
        symbols = self._symbols
        for name in literal.names:
            if qualified_name := self._qualify_list_item(literal, name):
                if qualified_name in literal.items:
                    self._collector.add_warning(literal.location, f"'{name}' is in this list twice")
                literal.items[qualified_name] = symbols.item_values[qualified_name]
            elif len(literal.names) == 1 and symbols.find_variable(name, self._scope):
                self._report_error(literal, f"'({name})' is parsed as a list literal; remove the parentheses")
            else:
                self._collector.add_undefined_name(
                    literal.location, "list item", name, symbols.list_item_names
                )

    def _check_operands(self, chain: OperatorChain) -> None:
        left, right, *remaining_operands = chain.operands
        operator = chain.operators[0]
        if operator == "?" and isinstance(left, Unary) and left.operator == "!":
            self._report_error(left, "'not' applies only to the left operand; write 'not (a ? b)'")
        is_comparable = isinstance(left, Name | DivertTarget) and isinstance(right, Name | DivertTarget)
        for operand in remaining_operands if is_comparable and operator in ("==", "!=") else chain.operands:
            self._reject_divert_target(operand)

    def _reject_divert_target(self, value: Node | None) -> None:
        if isinstance(value, DivertTarget):
            self._report_error(
                value,
                f"'-> {value.name}' can only be stored, passed or compared with another target; "
                "for its read count, remove the arrow",
            )

    # Variables

    def _check_initial_value(self, declaration: Declaration) -> None:
        value = declaration.value
        if not isinstance(value, Name) or self._is_constant_or_list_item(value):
            return
        if self._find_read_count_target(value) or self._symbols.find_variable(value.name, self._scope):
            self._report_error(
                declaration,
                f"VAR '{declaration.name}' cannot be initialized with '{value.name}'; "
                "use a literal, a CONST or a list item",
            )

    def _resolve_assignment(self, assignment: Assignment | Increment) -> None:
        if not self._symbols.find_variable(assignment.name, self._scope):
            self._report_unassignable_name(assignment, assignment.name)
        assignment.is_global = self._symbols.is_global(assignment.name, self._scope)

    def _report_unassignable_name(self, node: Node, name: str) -> None:
        if name in self._symbols.constants:
            self._report_error(node, f"'{name}' is a CONST and cannot change; declare it with VAR")
        else:
            self._collector.add_undefined_name(
                node.location, "variable", name, lambda: self._symbols.list_variable_names(self._scope)
            )

    # Diverts and calls

    def _resolve_call(self, call: Call) -> None:
        name = call.name
        if name in BUILTIN_FUNCTIONS:
            if self._check_argument_count(call, BUILTIN_FUNCTIONS[name].parameter_count):
                self._check_builtin_arguments(call)
        elif name in self._symbols.lists:
            if len(call.arguments) > 1:
                self._report_error(call, f"'{name}' is a list, so it takes one integer or no argument")
        else:
            self._resolve_reference(call)

    def _check_builtin_arguments(self, call: Call) -> None:
        match call.name, call.arguments:
            case "TURNS_SINCE", [DivertTarget() as target]:
                self._turns_since_arguments.add(target)
            case "READ_COUNT", [DivertTarget()]:
                pass
            case "TURNS_SINCE" | "READ_COUNT", [Name() as name] if self._find_read_count_target(name):
                self._report_error(call, f"an arrow is missing; write '{call.name}(-> {name.name})'")
            case "TURNS_SINCE" | "READ_COUNT", [value]:
                if not isinstance(value, Name) or value.name in self._symbols.constants:
                    self._report_error(call, f"{call.name} takes a divert target, like '-> knot'")
            case "RANDOM" | "SEED_RANDOM", values:
                if any(isinstance(value, Number) and type(value.value) is not int for value in values):
                    self._report_error(call, f"{call.name} takes integer arguments")

    def _resolve_divert_target(self, value: DivertTarget) -> None:
        if value.is_terminal:
            self._report_error(value, f"'-> {value.name}' cannot be a value; use a knot that diverts there")
            return
        self._resolve_reference(value)
        if value.is_indirect:
            self._report_error(value, f"'{value.path[0]}' is a variable; remove the arrow")
        elif target := value.target:
            target.counts_turns = True
            target.counts_visits |= value not in self._turns_since_arguments
            if isinstance(target, Flow) and any(parameter.by_reference for parameter in target.parameters):
                self._report_error(value, f"'-> {value.name}' cannot be a value, as it has a 'ref' parameter")

    def _check_tunnel_override(self, divert: Divert) -> None:
        if divert.is_terminal:
            self._report_error(divert, f"'->->' cannot divert to {divert.name}; write '-> {divert.name}'")
        elif divert.arguments and self._find_divert_variable(divert):
            self._report_error(divert, "'->->' cannot pass arguments to a target that is in a variable")

    def _find_divert_variable(self, reference: TargetReference) -> Parameter | Node | None:
        """Return the variable that `reference` names. As in inklecate, it must be declared earlier."""
        name, scope = reference.path[0], self._scope
        declarations = (scope.variables.get(name), self._symbols.root.variables.get(name))
        visible_declarations = (node for node in declarations if node in self._visited_declarations)
        return scope.parameters.get(name) or next(visible_declarations, None)

    def _resolve_reference(self, reference: TargetReference) -> None:
        if reference.is_terminal:
            return
        name, is_call = reference.name, isinstance(reference, Call)
        if variable := self._find_divert_variable(reference):
            reference.is_indirect = True
            if isinstance(variable, Parameter) and not variable.is_divert:
                self._report_error(
                    self._scope.flow,
                    f"'{variable.name}' is used as a target on line {reference.location.line}, "
                    f"so declare it as '-> {variable.name}'",
                )
        elif target := self._symbols.find_target(reference.path, self._scope):
            reference.target = target
            if isinstance(target, Flow):
                self._check_flow_reference(reference, target)
            elif reference.arguments:
                self._report_error(reference, f"'{name}' is a label, so it takes no arguments")

        external = self._symbols.externals.get(name)
        if not is_call and (external or name in RESERVED_FUNCTION_NAMES):
            self._report_error(reference, f"'{name}' is a function; call it with '~ {name}()'")
        elif external:
            self._check_argument_count(reference, len(external.parameters))
        elif not (variable or reference.target):
            self._report_undefined_target(reference)

    def _report_undefined_target(self, reference: TargetReference) -> None:
        symbols, scope = self._symbols, self._scope
        if isinstance(variable := symbols.find_variable(reference.path[0], scope), Node):
            self._report_error(
                reference,
                f"declare '{variable.name}' above this line; "
                f"it is declared at {format_source_location(variable.location)}",
            )
        elif isinstance(reference, Call):
            function_names = (name for name, flow in symbols.root.subflows.items() if flow.is_function)
            self._collector.add_undefined_name(
                reference.location,
                "function",
                reference.name,
                lambda: [*function_names, *symbols.externals, *symbols.lists, *BUILTIN_FUNCTIONS],
            )
        else:
            self._collector.add_undefined_name(
                reference.location,
                "knot, stitch or label",
                reference.name,
                lambda: [*symbols.iter_target_names(scope), "END", "DONE"],
            )

    def _check_flow_reference(self, reference: TargetReference, flow: Flow) -> None:
        name = reference.name
        if isinstance(reference, DivertTarget):
            if reference.arguments:
                self._report_error(reference, f"'-> {name}' is a value here, so it cannot take arguments")
            return
        if isinstance(reference, Call) and not flow.is_function:
            self._report_error(reference, f"'{name}' is not a function; declare it as '=== function {name}'")
        elif isinstance(reference, Divert) and flow.is_function:
            self._report_error(reference, f"'{name}' is a function; call it with '~ {name}()'")
        if self._check_argument_count(reference, len(flow.parameters)):
            for parameter, argument in zip(flow.parameters, reference.arguments, strict=True):
                self._bind_argument(argument, parameter, name)

    def _bind_argument(self, argument: Node, parameter: Parameter, callee_name: str) -> None:
        is_read_count = isinstance(argument, Name) and self._symbols.find_target(argument.path, self._scope)
        may_be_variable = isinstance(argument, Name) and not is_read_count
        if parameter.by_reference:
            if isinstance(argument, Name) and may_be_variable:
                argument.by_reference = True
            else:
                self._report_error(argument, f"'{callee_name}' needs a variable for 'ref {parameter.name}'")
        elif parameter.is_divert and not (may_be_variable or isinstance(argument, DivertTarget)):
            self._report_error(
                argument, f"'{callee_name}' needs a divert target, like '-> knot', for '-> {parameter.name}'"
            )

    def _check_argument_count(self, reference: TargetReference, expected_count: int) -> bool:
        """Return whether `reference` has `expected_count` arguments, and report an error if it does not."""
        actual_count = len(reference.arguments)
        if actual_count != expected_count and reference.path[-1] not in self._collector.unparsed_names:
            self._report_error(
                reference,
                f"'{reference.name}' takes {format_count(expected_count, 'argument')}, "
                f"but is given {actual_count}",
            )
        return actual_count == expected_count
