"""The symbol table: scopes, name lookup and the check for name collisions."""

from collections.abc import Iterator

from inkterm.compiler.diagnostics import DiagnosticCollector, format_source_location
from inkterm.compiler.keywords import KEYWORDS, RESERVED_FUNCTION_NAMES
from inkterm.compiler.nodes import (
    Assignment,
    Declaration,
    External,
    Flow,
    ListDeclaration,
    Node,
    Number,
    Parameter,
    String,
    Target,
    WeavePoint,
    iter_nodes,
)
from inkterm.errors import SourceLocation

type Variable = Assignment | Declaration | ListDeclaration


class Scope:
    """The names declared in one flow. The variables of the root scope are the globals."""

    def __init__(self, flow: Flow, parent: Scope | None) -> None:
        self.flow = flow
        self.parent = parent
        self.nodes = list(iter_nodes(flow.weave))
        self.parameters = {parameter.name: parameter for parameter in reversed(flow.parameters)}
        self.variables: dict[str, Variable] = {}
        self.labels: dict[str, WeavePoint] = {}
        self.subflows: dict[str, Flow] = {}
        # In a knot, the labels of its stitches resolve without qualification.
        self.stitch_labels: dict[str, WeavePoint] = {}

    def iter_scope_chain(self) -> Iterator[Scope]:
        """Yield this scope and then each ancestor."""
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def find_local_target(self, name: str) -> Target | None:
        """Return the target `name` if it is this flow, or a label or subflow declared directly in it."""
        return self.flow if name == self.flow.name else self.labels.get(name) or self.subflows.get(name)

    def find_member(self, name: str) -> Target | None:
        """Return the target of the qualified path `flow.name`."""
        return self.subflows.get(name) or self.labels.get(name) or self.stitch_labels.get(name)


class SymbolTable:
    """All declarations of a story. The constructor reports duplicate declarations to `collector`."""

    def __init__(self, story: Flow, collector: DiagnosticCollector) -> None:
        self._collector = collector
        self.scopes: dict[Flow, Scope] = {}
        self.constants: dict[str, Declaration] = {}
        self.externals: dict[str, External] = {}
        self.lists: dict[str, ListDeclaration] = {}
        self.item_values: dict[str, int] = {}
        self.lists_by_item_name: dict[str, list[ListDeclaration]] = {}
        self.root = Scope(story, None)
        self._collect_declarations(self.root)

    def find_target(self, path: list[str], scope: Scope) -> Target | None:
        """Return the knot, stitch or label that `path` resolves to in `scope`."""
        first_name, *member_names = path
        target: Target | None = scope.labels.get(first_name)
        for enclosing in scope.iter_scope_chain():
            target = (
                target or enclosing.find_local_target(first_name) or enclosing.stitch_labels.get(first_name)
            )
        for name in member_names:
            target = self.scopes[target].find_member(name) if isinstance(target, Flow) else None
        return target

    def find_variable(self, name: str, scope: Scope) -> Parameter | Variable | None:
        """Look `name` up in `scope` and then in the root. A knot's temps are not visible in its stitches."""
        return scope.parameters.get(name) or scope.variables.get(name) or self.root.variables.get(name)

    def is_global(self, name: str, scope: Scope) -> bool:
        return self.find_variable(name, scope) is self.root.variables.get(name)

    def list_variable_names(self, scope: Scope) -> list[str]:
        return [*scope.parameters, *scope.variables, *self.root.variables]

    def list_item_names(self) -> list[str]:
        return [*self.lists_by_item_name, *self.item_values]

    def iter_target_names(self, scope: Scope) -> Iterator[str]:
        for enclosing in scope.iter_scope_chain():
            yield from (*enclosing.labels, *enclosing.subflows, *enclosing.stitch_labels)
        for flow, flow_scope in self.scopes.items():
            if flow_scope.parent:
                prefix = f"{flow_scope.parent.flow.name}.{flow.name}".removeprefix(".")
                yield from (f"{prefix}.{name}" for name in (*flow_scope.subflows, *flow_scope.labels))

    def _collect_declarations(self, scope: Scope) -> None:
        self.scopes[scope.flow] = scope
        for node in scope.nodes:
            match node:
                case WeavePoint(name=name) if name:
                    self._declare_name(scope.labels, name, node, "label")
                case Assignment(is_declaration=True):
                    self._declare_name(scope.variables, node.name, node, "variable")
                case Declaration(keyword="VAR"):
                    self._declare_name(self.root.variables, node.name, node, "variable")
                case Declaration():
                    self._declare_constant(node)
                case ListDeclaration():
                    self._declare_list(node)
                case External():
                    self._declare_name(self.externals, node.name, node, "EXTERNAL")
        for flow in scope.flow.subflows:
            if flow.name:
                self._declare_name(scope.subflows, flow.name, flow, flow.kind)
            self._collect_declarations(child_scope := Scope(flow, scope))
            if scope.flow.kind == "knot":
                for name, label in child_scope.labels.items():
                    scope.stitch_labels.setdefault(name, label)

    def _declare_name[T: Node](self, table: dict[str, T], name: str, node: T, kind: str) -> bool:
        """Add `node` to `table`. If `name` is already declared, report an error and return False."""
        existing = table.setdefault(name, node)
        if existing is not node:
            self._collector.add_error(
                node.location,
                f"the {kind} '{name}' is already declared at {format_source_location(existing.location)}",
            )
        return existing is node

    def _declare_constant(self, constant: Declaration) -> None:
        existing = self.constants.setdefault(constant.name, constant)
        if _get_comparison_key(existing.value) != _get_comparison_key(constant.value):
            self._collector.add_error(
                constant.location,
                f"the CONST '{existing.name}' has a different value "
                f"at {format_source_location(existing.location)}",
            )

    def _declare_list(self, declaration: ListDeclaration) -> None:
        if not self._declare_name(self.root.variables, declaration.name, declaration, "variable"):
            return
        self.lists[declaration.name] = declaration
        for item in declaration.items:
            qualified_name = f"{declaration.name}.{item.name}"
            if qualified_name in self.item_values:
                self._collector.add_error(
                    declaration.location, f"'{item.name}' is in the list '{declaration.name}' twice"
                )
            else:
                self.item_values[qualified_name] = item.value
                self.lists_by_item_name.setdefault(item.name, []).append(declaration)


def _get_comparison_key(literal: Node) -> object:
    """Return a key for the value of `literal` under which 1, 1.0 and true are all different."""
    if isinstance(literal, Number):
        return type(literal.value), literal.value
    return literal.plain_text if isinstance(literal, String) else None


# Name collisions. Each `_find_*_collision` returns a description of the existing symbol, or None.


def check_name_collisions(symbols: SymbolTable, collector: DiagnosticCollector) -> None:
    """Report each declaration whose name is in use. A narrower scope collides with more kinds of symbol."""

    def report_collision(location: SourceLocation, kind: str, name: str, collision: str | None) -> None:
        if collision:
            collector.add_error(location, f"the {kind} '{name}' has the same name as {collision}; rename it")

    for flow, scope in symbols.scopes.items():
        if flow.kind == "knot":
            report_collision(flow.location, "knot", flow.name, _find_keyword_collision(flow.name))
        elif flow.kind == "stitch":
            report_collision(flow.location, "stitch", flow.name, _find_global_collision(symbols, flow.name))

        for parameter in flow.parameters:
            name = parameter.name
            target = None if name == flow.name else symbols.find_target([name], scope)
            duplicate = None if scope.parameters[name] is parameter else "another parameter"
            collision = _find_global_collision(symbols, name) or _describe_symbol(target) or duplicate
            report_collision(flow.location, "parameter", name, collision)

        for name, label in scope.labels.items():
            collision = _find_global_collision(symbols, name) or _find_label_collision(scope, label)
            report_collision(label.location, "label", name, collision)

        for node in scope.nodes:
            match node:
                case Declaration(name=name):
                    collision = _find_knot_collision(symbols, name) or _find_list_collision(symbols, name)
                    report_collision(node.location, node.keyword, name, collision)
                case ListDeclaration(name=name):
                    collision = _find_knot_collision(symbols, name) or _find_item_collision(symbols, name)
                    report_collision(node.location, "list", name, collision)
                    for item in node.items:
                        same_name_list = symbols.lists.get(item.name)
                        collision = _find_knot_collision(symbols, item.name) or _describe_symbol(
                            same_name_list
                        )
                        report_collision(item.location, "list item", item.name, collision)
                case Assignment(name=name, is_declaration=True):
                    collision = (
                        _find_global_collision(symbols, name)
                        or _describe_symbol(symbols.find_target([name], scope))
                        or ("a parameter" if name in scope.parameters else None)
                    )
                    report_collision(node.location, "temp", name, collision)


def _find_keyword_collision(name: str) -> str | None:
    if name in KEYWORDS:
        return "one of ink's keywords"
    return "a built-in function" if name in RESERVED_FUNCTION_NAMES else None


def _find_knot_collision(symbols: SymbolTable, name: str) -> str | None:
    """Check `name` against keywords, built-in functions and knots."""
    flow = symbols.root.subflows.get(name)
    return _find_keyword_collision(name) or _describe_symbol(flow if flow and flow.kind == "knot" else None)


def _find_item_collision(symbols: SymbolTable, name: str) -> str | None:
    declaring_lists = symbols.lists_by_item_name.get(name)
    return f"an item of {_describe_symbol(declaring_lists[0])}" if declaring_lists else None


def _find_list_collision(symbols: SymbolTable, name: str) -> str | None:
    """Check `name` against lists and list items."""
    return _describe_symbol(symbols.lists.get(name)) or _find_item_collision(symbols, name)


def _find_global_collision(symbols: SymbolTable, name: str) -> str | None:
    variable = symbols.root.variables.get(name)
    return (
        _find_knot_collision(symbols, name)
        or _find_list_collision(symbols, name)
        or _describe_symbol(variable if isinstance(variable, Declaration) else None)
    )


def _find_label_collision(scope: Scope, label: Target) -> str | None:
    targets = (enclosing.find_local_target(label.name) for enclosing in scope.iter_scope_chain())
    return _describe_symbol(next((target for target in targets if target and target is not label), None))


def _describe_symbol(node: Node | None) -> str | None:
    match node:
        case None:
            return None
        case Flow():
            kind: str = "function" if node.is_function else node.kind
        case ListDeclaration():
            kind = "list"
        case Declaration():
            kind = "variable"
        case _:
            kind = "label"
    return f"the {kind} at {format_source_location(node.location)}"
