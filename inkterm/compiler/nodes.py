"""The syntax tree. The parser builds it, and the resolver annotates it with the resolved names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, dataclass_transform

from inkterm.errors import SourceLocation


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def define_node[T](cls: type[T]) -> type[T]:
    """Make `cls` a dataclass compared by identity. Generating only `__init__` reduces import time."""
    return dataclass(slots=True, eq=False, repr=False)(cls)


@define_node
class Node:
    location: SourceLocation

    def get_children(self) -> Sequence[Node | None]:
        return ()


def iter_nodes(*roots: Node | None) -> Iterator[Node]:
    """Yield `roots` and their descendants in pre-order, without recursion."""
    stack = list(reversed(roots))
    while stack:
        if (node := stack.pop()) is not None:
            yield node
            stack += reversed(node.get_children())


@define_node
class Group(Node):
    """A sequence of nodes, such as one text segment of a choice or the contents of a pair of braces."""

    items: list[Node]

    def get_children(self) -> Sequence[Node]:
        return self.items


@define_node
class Target(Node):
    """A node that a divert or a read count can reference: a flow, a choice or a gather."""

    name: str
    counts_visits: bool = field(default=False, init=False)
    counts_turns: bool = field(default=False, init=False)


@define_node
class TargetReference(Node):
    """A reference to a `Target` by path, with arguments: a divert, a call or a divert target value."""

    path: list[str]
    arguments: list[Node]
    target: Target | None = field(default=None, init=False)
    is_indirect: bool = field(default=False, init=False)
    """Whether `path` names a variable whose value is the target."""

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def is_terminal(self) -> bool:
        """Return whether the path is END or DONE, which compile to commands instead of diverts."""
        return self.name in ("END", "DONE")

    def get_children(self) -> Sequence[Node]:
        return () if self.is_terminal else self.arguments


# Expressions


@define_node
class Number(Node):
    value: bool | int | float


class String(Group):
    __slots__ = ()

    @property
    def plain_text(self) -> str | None:
        match self.items:
            case [Text(text=text)]:
                return text
        return None


@define_node
class ListLiteral(Node):
    names: list[str]
    items: dict[str, int] = field(default_factory=dict, init=False)


@define_node
class Name(Node):
    """A variable, list item, constant or read count. `referent` is the CONST value or the `Target`."""

    path: list[str]
    referent: Node | None = field(default=None, init=False)
    by_reference: bool = field(default=False, init=False)

    @property
    def name(self) -> str:
        return ".".join(self.path)


@define_node
class Unary(Node):
    operator: Literal["_", "!"]
    operand: Node

    def get_children(self) -> Sequence[Node]:
        return (self.operand,)


@define_node
class OperatorChain(Node):
    """Left-associative binary operations, stored flat so that a long sum does not become a deep tree."""

    operands: list[Node]
    operators: list[str]

    def get_children(self) -> Sequence[Node]:
        return self.operands


class Call(TargetReference):
    __slots__ = ()


class DivertTarget(TargetReference):
    __slots__ = ()


# Content


@define_node
class Text(Node):
    text: str


@define_node
class ControlCommand(Node):
    """Glue, or the start or the end of a tag."""

    opcode: Literal["<>", "#", "/#"]


@define_node
class ExpressionStatement(Node):
    """An expression whose value is printed, as in `{x}`, or discarded, as in `~ f()`."""

    value: Node
    prints_value: bool

    def get_children(self) -> Sequence[Node]:
        return (self.value,)


@define_node
class Divert(TargetReference):
    kind: Literal["divert", "tunnel", "thread"] = "divert"


@define_node
class TunnelReturn(Node):
    override_divert: Divert | None

    def get_children(self) -> Sequence[Node | None]:
        return (self.override_divert,)


@define_node
class Branch(Node):
    """One branch of a conditional. If `is_switch_case`, the subject is on the evaluation stack on entry."""

    condition: Node | None
    body: Weave
    is_else: bool = False
    is_switch_case: bool = False

    def get_children(self) -> Sequence[Node | None]:
        return (self.condition, self.body)


@define_node
class Conditional(Node):
    subject: Node | None
    branches: list[Branch]
    is_inline: bool

    def get_children(self) -> Sequence[Node | None]:
        return (self.subject, *self.branches)


@define_node
class Alternatives(Node):
    """A sequence, a cycle, a once-only list or a shuffle."""

    modes: frozenset[str]
    elements: list[Weave]

    def get_children(self) -> Sequence[Node]:
        return self.elements


# Logic and declarations


@define_node
class Assignment(Node):
    name: str
    value: Node
    is_declaration: bool
    is_global: bool = field(default=False, init=False)

    def get_children(self) -> Sequence[Node]:
        return (self.value,)


@define_node
class Increment(Node):
    """`x++`, `x--`, `x += n` or `x -= n`."""

    name: str
    operator: str
    amount: Node
    is_statement: bool = field(default=False, init=False)
    is_global: bool = field(default=False, init=False)

    def get_children(self) -> Sequence[Node]:
        return (self.amount,)


@define_node
class Return(Node):
    value: Node | None

    def get_children(self) -> Sequence[Node | None]:
        return (self.value,)


@define_node
class Declaration(Node):
    keyword: Literal["VAR", "CONST"]
    name: str
    value: Node

    def get_children(self) -> Sequence[Node]:
        return (self.value,)


class ListItem(NamedTuple):
    location: SourceLocation
    name: str
    value: int
    is_in_initial_value: bool


@define_node
class ListDeclaration(Node):
    name: str
    items: list[ListItem]


class Parameter(NamedTuple):
    name: str
    by_reference: bool
    is_divert: bool


@define_node
class External(Node):
    name: str
    parameters: list[Parameter]


@define_node
class Include(Node):
    name: str


@define_node
class Todo(Node):
    message: str


# Structure


@define_node
class WeavePoint(Target):
    """A choice or a gather. `name` is its label, or empty."""

    depth: int


@define_node
class Choice(WeavePoint):
    """`* {condition} start_content[choice_only_content]body`"""

    once_only: bool
    is_fallback: bool
    condition: Node | None
    start_content: Group | None
    choice_only_content: Group | None
    body: Group

    def get_children(self) -> Sequence[Node | None]:
        return (self.start_content, self.choice_only_content, self.condition, self.body)


@define_node
class Gather(WeavePoint):
    incoming_loose_ends: list[WeavePoint] = field(default_factory=list, init=False)


@define_node
class Weave(Group):
    """Content with the choices and gathers of one depth. Deeper levels are nested weaves in `items`."""

    loose_ends: list[WeavePoint]


@define_node
class Flow(Target):
    """The whole story, a knot or a stitch."""

    kind: Literal["story", "knot", "stitch"]
    is_function: bool
    parameters: list[Parameter]
    weave: Weave | None
    subflows: list[Flow]
