"""Control flow checks: the statements allowed in a function, and loose ends."""

from collections.abc import Iterator

from inkterm.compiler.diagnostics import DiagnosticCollector
from inkterm.compiler.nodes import (
    Alternatives,
    Branch,
    Choice,
    Declaration,
    Divert,
    Flow,
    ListDeclaration,
    Node,
    Return,
    Text,
    Todo,
    TunnelReturn,
    Weave,
    WeavePoint,
    iter_nodes,
)
from inkterm.compiler.symbols import Scope, SymbolTable


def check_control_flow(symbols: SymbolTable, collector: DiagnosticCollector) -> None:
    # A line discarded for a syntax error may contain the divert that terminates a loose end.
    is_fully_parsed = not collector.unparsed_names
    for flow, scope in symbols.scopes.items():
        return_statements = [node for node in scope.nodes if isinstance(node, Return)]
        enclosing_flows = (enclosing.flow for enclosing in scope.iter_scope_chain() if enclosing.parent)
        if non_function := next((other for other in enclosing_flows if not other.is_function), None):
            for statement in return_statements:
                collector.add_error(
                    statement.location,
                    "'~ return' is valid only in a function, "
                    f"not in the {non_function.kind} '{non_function.name}'",
                )
        if flow.is_function:
            _check_function(scope, collector)
        elif is_fully_parsed and scope.parent and not return_statements:
            _check_loose_ends(flow, collector)
        if is_fully_parsed:
            _check_choices_in_braces(scope, collector)


def _check_function(scope: Scope, collector: DiagnosticCollector) -> None:
    flow = scope.flow
    if flow.kind == "stitch":
        collector.add_error(
            flow.location, "a stitch cannot be a function, nor can its name begin with 'function'"
        )
    for stitch in flow.subflows:
        collector.add_error(stitch.location, f"the function '{flow.name}' cannot contain a stitch")
    for node in scope.nodes:
        if isinstance(node, Divert | Choice):
            kind = "choice" if isinstance(node, Choice) else node.kind
            collector.add_error(
                node.location, f"the function '{flow.name}' cannot contain a {kind}; make it a tunnel"
            )


def _check_loose_ends(flow: Flow, collector: DiagnosticCollector) -> None:
    for node in _iter_unterminated_nodes(flow.weave) if flow.weave else ():
        message = "loose end: the story can run out of content here; add a choice, a divert or '-> DONE'"
        if isinstance(node, Divert) and node.kind == "tunnel":
            message += f" for when the tunnel '{node.name}' returns"
        elif flow.subflows:
            message += f" (it does not fall through to the stitch '{flow.subflows[0].name}')"
        collector.add_warning(node.location, message)


def _check_choices_in_braces(scope: Scope, collector: DiagnosticCollector) -> None:
    for node in scope.nodes:
        if isinstance(node, Branch | Alternatives):
            for weave in [node.body] if isinstance(node, Branch) else node.elements:
                for last_node in _iter_unterminated_nodes(weave) if weave.loose_ends else ():
                    collector.add_error(
                        last_node.location,
                        "a choice between braces must end in a divert, because no gather collects it; "
                        "for a conditional choice, write '* {condition} text'",
                    )


def _iter_unterminated_nodes(weave: Weave) -> Iterator[Node]:
    """Yield the last node of each final section of `weave` that has no divert and does not end in a TODO."""
    if isinstance(_find_last_statement(weave), Todo):
        return
    if weave.loose_ends:
        sections = _split_into_sections(weave)
        final_sections = [sections[point] for point in weave.loose_ends]
    elif any(isinstance(item, WeavePoint) for item in weave.items):
        return
    else:
        final_sections = [weave.items]
    for section in final_sections:
        if not (isinstance(section[-1], Todo) or any(map(_is_terminator, iter_nodes(*section)))):
            yield section[-1]


def _split_into_sections(weave: Weave) -> dict[WeavePoint, list[Node]]:
    """Map each choice and gather in `weave`, at any depth, to a list of itself and its following content."""
    sections: dict[WeavePoint, list[Node]] = {}
    stack = [weave]
    while stack:
        section: list[Node] = []
        for item in stack.pop().items:
            if isinstance(item, WeavePoint):
                section = sections[item] = [item]
            elif isinstance(item, Weave):
                stack.append(item)
                section = []
            elif not _is_global_declaration(item):
                section.append(item)
    return sections


def _find_last_statement(weave: Weave) -> Node | None:
    """Return the last node of `weave`, at any depth, that is neither a global declaration nor a newline."""
    node: Node | None = weave
    while isinstance(node, Weave):
        statements = (
            item for item in reversed(node.items) if not (_is_global_declaration(item) or _is_newline(item))
        )
        node = next(statements, None)
    return node


def _is_global_declaration(node: Node) -> bool:
    return isinstance(node, Declaration | ListDeclaration)


def _is_newline(node: Node) -> bool:
    return isinstance(node, Text) and node.text == "\n"


def _is_terminator(node: Node) -> bool:
    return isinstance(node, TunnelReturn) or (isinstance(node, Divert) and node.kind == "divert")
