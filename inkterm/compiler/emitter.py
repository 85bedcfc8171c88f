"""The last_index stage: generate containers from the resolved syntax tree, as inklecate does."""

import json
import re

from inkterm import limits
from inkterm.compiler.diagnostics import DiagnosticCollector
from inkterm.compiler.keywords import BUILTIN_FUNCTIONS
from inkterm.compiler.layout import (
    COUNT_AT_START_ONLY,
    COUNT_VISITS,
    ContainerBuilder,
    Json,
    Layout,
    format_shortest_path,
)
from inkterm.compiler.nodes import (
    Alternatives,
    Assignment,
    Call,
    Choice,
    Conditional,
    ControlCommand,
    Declaration,
    Divert,
    DivertTarget,
    ExpressionStatement,
    Flow,
    Gather,
    Group,
    Increment,
    ListDeclaration,
    ListLiteral,
    Name,
    Node,
    Number,
    OperatorChain,
    Return,
    String,
    Target,
    TargetReference,
    Text,
    TunnelReturn,
    Unary,
    Weave,
    WeavePoint,
)
from inkterm.compiler.symbols import SymbolTable

_INK_VERSION = 21
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f]")


def emit_json(symbols: SymbolTable, layout: Layout, collector: DiagnosticCollector) -> str:
    """Emit the story in `symbols` into `layout`, and return the JSON document."""
    root = _Emitter(symbols, layout, collector).emit_story()
    list_definitions = {
        name: {item.name: item.value for item in declaration.items}
        for name, declaration in symbols.lists.items()
    }
    document = {"inkVersion": _INK_VERSION, "root": root.content, "listDefs": list_definitions}
    return json.dumps(document, ensure_ascii=False, check_circular=False, separators=(",", ":"))


class _Emitter:
    def __init__(self, symbols: SymbolTable, layout: Layout, collector: DiagnosticCollector) -> None:
        self._symbols = symbols
        self._layout = layout
        self._collector = collector
        self._constant_character_count = 0

    def emit_story(self) -> ContainerBuilder:
        story = self._symbols.root.flow
        root = self._layout.create_container((), story.location)
        self._emit_flow(story, root)
        root.add_tokens("done")
        self._emit_globals(root)
        self._layout.finalize_containers()
        return root

    # Structure

    def _emit_flow(self, flow: Flow, container: ContainerBuilder) -> None:
        self._layout.bind_target(flow, container)
        for parameter in reversed(flow.parameters):
            container.add_tokens({"temp=": parameter.name})
        if flow.weave:
            self._emit_content(flow.weave, container)
        elif not flow.subflows[0].parameters:
            self._layout.add_reference(container, "->", flow.subflows[0])
        for subflow in flow.subflows:
            self._emit_flow(subflow, self._layout.add_named_child(container, subflow.location, subflow.name))

    def _emit_globals(self, root: ContainerBuilder) -> None:
        if not (variables := list(self._symbols.root.variables.values())):
            return
        container = self._layout.add_named_child(root, variables[0].location, "global decl")
        container.add_tokens("ev")
        for variable in variables:
            container.set_source_location(variable.location)
            if isinstance(variable, Declaration):
                self._emit_expression(variable.value, container)
            elif isinstance(variable, ListDeclaration):
                name = variable.name
                items = {
                    f"{name}.{item.name}": item.value for item in variable.items if item.is_in_initial_value
                }
                container.add_tokens({"list": {**items}} if items else _encode_empty_list(name))
            else:
                continue
            container.add_tokens({"VAR=": variable.name})
        container.add_tokens("/ev", "end")

    def _emit_weave(self, weave: Weave, root: ContainerBuilder) -> None:
        section = container = root
        choice_count = gather_count = 0
        has_choice_points = False
        for item in weave.items:
            if isinstance(item, Choice):
                container = self._emit_choice(item, section, f"c-{choice_count}")
                choice_count += 1
                has_choice_points = True
            elif isinstance(item, Gather):
                name = item.name or f"g-{gather_count}"
                gather_count += not item.name
                if has_choice_points:
                    section = self._layout.add_named_child(root, item.location, name)
                else:
                    section = self._layout.add_inline_child(section, item.location, name)
                self._layout.bind_target(item, section)
                for loose_end in item.incoming_loose_ends:
                    self._layout.add_reference(self._layout.containers_by_target[loose_end], "->", item)
                container, has_choice_points = section, False
            else:
                self._emit_content(item, container)
                if isinstance(item, Weave):
                    container = section

    def _emit_choice(self, choice: Choice, section: ContainerBuilder, name: str) -> ContainerBuilder:
        """Emit the choice point into `section`, and return the body container, which is named `name`."""
        location, condition = choice.location, choice.condition
        start_content, choice_only_content = choice.start_content, choice.choice_only_content
        section.set_source_location(location)
        choice_point = self._layout.add_inline_child(section, location) if start_content else section
        body = self._layout.add_named_child(section, location, name)
        self._layout.bind_target(choice, body)
        needs_evaluation = start_content or choice_only_content or condition
        if needs_evaluation:
            choice_point.add_tokens("ev")
        if start_content:
            # The choice point and the body both call the start content, which returns through the temp `$r`.
            start_container = self._layout.add_named_child(choice_point, location, "s")
            self._emit_content(start_content, start_container)
            start_container.add_tokens({"->": "$r", "var": True})
            choice_point.add_tokens({"^->": ".".join((*choice_point.path, "$r1"))}, {"temp=": "$r"}, "str")
            body.add_tokens("ev", {"^->": ".".join((*body.path, "$r2"))}, "/ev", {"temp=": "$r"})
            for caller, return_label in ((choice_point, "$r1"), (body, "$r2")):
                caller.add_divert(start_container.path)
                self._layout.add_inline_child(caller, location, return_label)
            choice_point.add_tokens("/str")
        if choice_only_content:
            self._emit_string(choice_only_content, choice_point)
        if condition:
            self._emit_expression(condition, choice_point)
        if needs_evaluation:
            choice_point.add_tokens("/ev")
        flag_bits = (condition, start_content, choice_only_content, choice.is_fallback, choice.once_only)
        flags = sum(1 << index for index, bit in enumerate(flag_bits) if bit)
        self._layout.add_reference(choice_point, "*", choice, flg=flags)
        self._emit_content(choice.body, body)
        return body

    def _emit_conditional(self, conditional: Conditional, container: ContainerBuilder) -> None:
        branches = conditional.branches
        if conditional.subject:
            self._emit_evaluation(conditional.subject, container)
        bodies = []
        for branch in branches:
            branch_container = self._layout.add_inline_child(container, branch.location)
            if branch.condition and branch.is_switch_case:
                branch_container.add_tokens("du")
                self._emit_evaluation(branch.condition, branch_container, "==")
            elif branch.condition:
                self._emit_evaluation(branch.condition, branch_container)
            bodies.append(body := self._layout.add_named_child(branch_container, branch.location, "b"))
            branch_container.add_divert(body.path, is_conditional=not branch.is_else)
            if branch.is_switch_case:
                body.add_tokens("pop")
            if not conditional.is_inline:
                body.add_tokens("\n")
            self._emit_weave(branch.body, body)
        if conditional.subject and branches[0].condition and not branches[-1].is_else:
            container.add_tokens("pop")
        _emit_join_point(bodies, container)

    def _emit_alternatives(self, alternatives: Alternatives, parent: ContainerBuilder) -> None:
        location, modes, elements = alternatives.location, alternatives.modes, alternatives.elements
        container = self._layout.add_inline_child(parent, location)
        container.set_count_flags(COUNT_VISITS | COUNT_AT_START_ONLY)
        if "once" in modes:
            elements = [*elements, Weave(location, [], [])]
        last_index = len(elements) - 1
        is_clamped = "once" in modes or "stopping" in modes
        container.add_tokens("ev", "visit")
        if is_clamped:
            container.add_tokens(last_index, "MIN")
        if "cycle" in modes:
            container.add_tokens(len(elements), "%")
        if "shuffle" in modes and is_clamped:
            container.add_tokens("du", last_index, "==")
            skip_shuffle_path = (*container.path, str(len(container.content) + 3))
            container.add_divert(skip_shuffle_path, is_conditional=True)
            container.add_tokens(last_index, "seq", "nop")
        elif "shuffle" in modes:
            container.add_tokens(len(elements), "seq")
        container.add_tokens("/ev")
        bodies = []
        for index, element in enumerate(elements):
            bodies.append(body := self._layout.add_named_child(container, element.location, f"s{index}"))
            container.add_tokens("ev", "du", index, "==", "/ev")
            container.add_divert(body.path, is_conditional=True)
            body.add_tokens("pop")
            self._emit_weave(element, body)
        _emit_join_point(bodies, container)

    # Content and values

    def _emit_content(self, node: Node, container: ContainerBuilder) -> None:
        container.set_source_location(node.location)
        match node:
            case Text(text=text):
                container.add_tokens(text if text == "\n" else "^" + _CONTROL_CHARACTERS.sub("", text))
            case Weave():
                if any(isinstance(item, WeavePoint) for item in node.items):
                    container = self._layout.add_inline_child(container, node.location)
                self._emit_weave(node, container)
            case Group():
                for item in node.items:
                    self._emit_content(item, container)
            case Divert():
                if node.arguments and not node.is_terminal:
                    container.add_tokens("ev")
                    self._emit_arguments(node, container)
                    container.add_tokens("/ev")
                if node.kind == "thread" and not node.is_terminal:
                    container.add_tokens("thread")
                self._emit_divert(node, container, "->t->" if node.kind == "tunnel" else "->")
            case ControlCommand():
                container.add_tokens(node.opcode)
            case Conditional():
                self._emit_conditional(node, container)
            case Alternatives():
                self._emit_alternatives(node, container)
            case ExpressionStatement():
                self._emit_evaluation(node.value, container, "out" if node.prints_value else "pop")
            case Assignment():
                self._emit_evaluation(node.value, container)
                container.add_tokens(
                    {"temp=": node.name} if node.is_declaration else _encode_reassignment(node)
                )
            case Increment():
                container.add_tokens("ev", {"VAR?": node.name})
                self._emit_expression(node.amount, container)
                container.add_tokens(node.operator, _encode_reassignment(node), "/ev")
            case Return():
                self._emit_evaluation(node.value, container)
                container.add_tokens("~ret")
            case TunnelReturn():
                self._emit_evaluation(node.override_divert, container)
                container.add_tokens("->->")

    def _emit_evaluation(
        self, value: Node | None, container: ContainerBuilder, *trailing_tokens: Json
    ) -> None:
        container.add_tokens("ev")
        self._emit_expression(value, container)
        container.add_tokens(*trailing_tokens, "/ev")

    def _emit_expression(self, node: Node | None, container: ContainerBuilder) -> None:
        match node:
            case None:
                container.add_tokens("void")
            case Number():
                container.add_tokens(node.value)
            case Name(referent=Target() as target):
                self._layout.add_reference(container, "CNT?", target)
            case Name(referent=Number(value=number)):
                container.add_tokens(number)
            case Name(referent=String(plain_text=str(text))):
                self._emit_constant_string(Text(node.location, text), container)
            case Name():
                container.add_tokens(
                    {"^var": node.name, "ci": -1} if node.by_reference else {"VAR?": node.name}
                )
            case OperatorChain():
                self._emit_expression(node.operands[0], container)
                for operator, operand in zip(node.operators, node.operands[1:], strict=True):
                    self._emit_expression(operand, container)
                    container.add_tokens(operator)
            case Unary():
                self._emit_expression(node.operand, container)
                container.add_tokens(node.operator)
            case String():
                self._emit_string(node, container)
            case ListLiteral():
                container.add_tokens({"list": {**node.items}})
            case Call():
                self._emit_call(node, container)
            case DivertTarget() | Divert():
                self._emit_arguments(node, container)
                if node.target:
                    self._layout.add_reference(container, "^->", node.target)
                else:
                    container.add_tokens({"VAR?": node.path[0]})

    def _emit_string(self, content: Node, container: ContainerBuilder) -> None:
        container.add_tokens("str")
        self._emit_content(content, container)
        container.add_tokens("/str")

    def _emit_constant_string(self, text: Text, container: ContainerBuilder) -> None:
        """Emit a copy of a CONST string. Copies can make the output quadratic, so their total is limited."""
        self._constant_character_count += len(text.text)
        if self._constant_character_count > limits.FILE_BYTES:
            self._collector.raise_fatal_error(
                text.location,
                "the copies of CONST strings make the story too large "
                f"(over {limits.FILE_BYTES:,} characters); use a VAR",
            )
        self._emit_string(text, container)

    def _emit_arguments(self, reference: TargetReference, container: ContainerBuilder) -> None:
        for argument in reference.get_children():
            self._emit_expression(argument, container)

    def _emit_call(self, call: Call, container: ContainerBuilder) -> None:
        name = call.name
        if name in self._symbols.lists and name not in BUILTIN_FUNCTIONS:
            if call.arguments:
                container.add_tokens(f"^{name}")
                self._emit_expression(call.arguments[0], container)
            container.add_tokens("listInt" if call.arguments else _encode_empty_list(name))
            return
        self._emit_arguments(call, container)
        if name in BUILTIN_FUNCTIONS:
            container.add_tokens(BUILTIN_FUNCTIONS[name].opcode)
        elif name in self._symbols.externals and not call.is_terminal:
            instruction: dict[str, Json] = {"x()": format_shortest_path(container.path, (name,))}
            if call.is_indirect:
                instruction = {"x()": name, "var": True}
            container.add_tokens(
                instruction | {"exArgs": len(call.arguments)} if call.arguments else instruction
            )
        else:
            self._emit_divert(call, container, "f()")

    def _emit_divert(self, reference: TargetReference, container: ContainerBuilder, key: str) -> None:
        if reference.target:
            self._layout.add_reference(container, key, reference.target)
        else:
            container.add_tokens(
                reference.name.lower() if reference.is_terminal else {key: reference.path[0], "var": True}
            )


def _emit_join_point(bodies: list[ContainerBuilder], container: ContainerBuilder) -> None:
    for body in bodies:
        body.add_divert(container.get_next_path())
    container.add_tokens("nop")


def _encode_reassignment(node: Assignment | Increment) -> Json:
    return {"VAR=" if node.is_global else "temp=": node.name, "re": True}


def _encode_empty_list(origin: str) -> Json:
    return {"list": {}, "origins": [origin]}
