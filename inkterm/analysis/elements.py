"""Story elements, which saves refer to and migration matches, and the tokens that describe their content."""

from collections.abc import Iterable, Iterator
from enum import StrEnum, auto
from typing import NamedTuple

from inkterm.formatting import format_location, truncate_text
from inkterm.story_format.container import Container

_MAX_NAME_LENGTH = 60
_NAME_TOKEN_COUNT = 9
"""An unlabelled element is named after the text among this many leading tokens."""
_PRECEDING_TEXT_WINDOW = 40


class TokenKind(StrEnum):
    TEXT = auto()
    TAG = auto()
    READ = auto()
    """A read of a variable, temp or list item."""
    WRITE = auto()
    """An assignment, or a `ref` argument."""
    DIVERT = auto()
    """A divert, a function or tunnel call, or a divert target literal."""
    VISIT_COUNT = auto()
    OPERATION = auto()
    """A `Command` or an `Operator`."""
    LITERAL = auto()
    EXTERNAL_CALL = auto()


TEXT_TOKEN_KINDS = frozenset((TokenKind.TEXT, TokenKind.TAG))
REFERENCE_TOKEN_KINDS = frozenset((TokenKind.READ, TokenKind.WRITE, TokenKind.DIVERT, TokenKind.VISIT_COUNT))
"""The kinds whose `value` is the label of an element, so that a rename changes it."""


class Token(NamedTuple):
    """One instruction, without the compiler-generated paths that differ between versions."""

    kind: TokenKind
    value: str


class ElementKind(StrEnum):
    """The values are the keys of the rules file and appear in reports."""

    KNOT = "knot"
    """A knot, a stitch or the root of the story."""
    CHOICE = "choice"
    GATHER = "label"
    SEQUENCE = "sequence"
    TUNNEL = "tunnel"
    """A tunnel call site."""
    VARIABLE = "variable"
    TEMP = "temp"
    LIST = "list"
    ITEM = "item"


WEAVE_KINDS = (ElementKind.CHOICE, ElementKind.GATHER, ElementKind.SEQUENCE, ElementKind.TUNNEL)


class Use(NamedTuple):
    """A reference to an element, at `owner.tokens[token_index]`. `owner` is a knot or a choice."""

    owner: StoryElement
    token_index: int

    @property
    def token(self) -> Token:
        return self.owner.tokens[self.token_index]


class StoryElement:
    """A variable, temp, list or list item, and the base class of the other kinds.

    The class attributes are set only on the kinds that they name, and have defaults so that the result of a
    lookup by path needs no type test.
    """

    counted_container: Container | None = None
    """Knot, choice, gather, sequence: the container whose visit count is this element's."""
    expression_tokens: tuple[Token, ...] = ()
    """Choice: its condition and the logic in its text. Tunnel call: its arguments."""
    preceding_text: Token | None = None
    """Gather, sequence, tunnel call: the last text before it."""
    choice_group: tuple[Container, int] | None = None
    """Choice: the container and instruction index at which its run of consecutive choices starts."""
    is_once_only = False
    """Choice: whether it is written with `*`."""
    is_fallback = False
    """Choice: whether it is taken automatically when no other is available."""
    declared_value = ""
    """Variable: its initial value as an ink literal. List item: its number."""
    declaration: tuple[Container, int, int] | None = None
    """Temp that is not a parameter: the container, start and stop of its initializer's instructions."""
    is_shuffle = False
    """Sequence: whether its order is random."""
    is_unordered = False
    """Sequence: whether it is a shuffle that never stops, so that any count gives a random element."""
    is_function = False
    """Knot: whether the story calls it as a function, or it returns a value."""
    choice_label = ""
    """Choice: its label. Only a story compiled from source has these."""
    is_constant = False
    """Temp: whether its initializer is a literal other than a list."""

    def __init__(self, kind: ElementKind, path: str, label: str, parent: StoryElement | None) -> None:
        self.kind = kind
        self.path = path
        """The path of its container, choice point or call, or of its declaration."""
        self.label = label
        """Its unqualified identifier, or a choice's text. Empty if the source gives it none."""
        self.name = label
        """Its name in reports and rename rules, unique within `kind`."""
        self.parent = parent
        """The enclosing knot, stitch or choice, or an item's list."""
        self.knot: StoryElement = parent.knot if parent and kind != ElementKind.KNOT else self
        self.children: list[StoryElement] = []
        self.siblings: list[StoryElement] = [self]
        self.sibling_index = 0
        """Its index in `siblings`."""
        self.tokens: list[Token] = []
        """Its content in source order, excluding the bodies of its choices."""
        self.uses: list[Use] = []

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name}>"

    def append_to(self, siblings: list[StoryElement]) -> None:
        self.siblings, self.sibling_index = siblings, len(siblings)
        siblings.append(self)

    def get_sibling(self, offset: int) -> StoryElement | None:
        index = self.sibling_index + offset
        return self.siblings[index] if 0 <= index < len(self.siblings) else None

    def iter_choice_tree(self) -> Iterator[StoryElement]:
        """Yield this element and its nested choices, in preorder."""
        yield self
        for child in self.children:
            if child.kind == ElementKind.CHOICE:
                yield from child.iter_choice_tree()

    def iter_assigned_names(self) -> Iterator[str]:
        """Yield the name of each variable that this element's own `tokens` write."""
        return (value for kind, value in self.tokens if kind is TokenKind.WRITE)

    @property
    def is_assigned(self) -> bool:
        """Whether any instruction of the story writes this variable."""
        return any(use.token.kind is TokenKind.WRITE for use in self.uses)

    @property
    def target_name(self) -> str:
        """The dotted name by which ink diverts to this knot, stitch or label. Empty if it has none."""
        if self is self.knot:
            return self.path if self.kind == ElementKind.KNOT else ""
        label = self.label if self.kind == ElementKind.GATHER else self.choice_label
        return label and f"{self.knot.path}.{label}".lstrip(".")

    @property
    def title(self) -> str:
        """A noun phrase that identifies the element in a message."""
        return f"{'list item' if self.kind == ElementKind.ITEM else self.kind} {self.name}"


class KnotElement(StoryElement):
    """A knot, a stitch or, with an empty `path`, the root of the story."""

    def __init__(self, container: Container, parent: KnotElement | None) -> None:
        super().__init__(ElementKind.KNOT, container.path, container.name if parent else "", parent)
        self.name = container.path
        self.counted_container = container
        self.stitches: list[StoryElement] = []
        """The stitches of a knot, or the knots of the root."""

    def iter_subtree_tokens(self) -> Iterator[Token]:
        """Yield the tokens of this knot, its choices and its stitches."""
        for owner in self.iter_choice_tree():
            yield from owner.tokens
        for stitch in self.stitches:
            assert isinstance(stitch, KnotElement)
            yield from stitch.iter_subtree_tokens()

    @property
    def title(self) -> str:
        if not self.path:
            return "the top of the story"
        return f"{'stitch' if '.' in self.path else 'knot'} {self.path}"


class WeaveElement(StoryElement):
    """An element of one of `WEAVE_KINDS`. Unless it is a labelled gather, its name quotes its content."""

    start_text = ""
    """Choice: the text before any bracket, which is printed again when the choice is taken."""

    def format_base_name(self) -> str:
        """Return `name` without the suffix that makes it unique."""
        match self.kind:
            case ElementKind.CHOICE:
                excerpt = self.label or "->"
            case ElementKind.GATHER if self.label:
                return f"{self.knot.path}.{self.label}".lstrip(".")
            case ElementKind.TUNNEL:
                excerpt = f"-> {self.label} ->"
            case ElementKind.SEQUENCE:
                excerpt = "{" + "|".join(extract_texts(self.tokens[:_NAME_TOKEN_COUNT])) + "}"
            case _:
                excerpt = "- " + "".join(extract_texts(self.tokens[:_NAME_TOKEN_COUNT])[:1])
        return f"{self.knot.path}: {truncate_text(excerpt, _MAX_NAME_LENGTH)}"

    @property
    def title(self) -> str:
        _, separator, excerpt = self.name.partition(": ")
        if not separator:
            return super().title
        noun = "gather" if self.kind == ElementKind.GATHER else self.kind
        return f'{noun} "{excerpt}" {format_location(self.knot.path)}'


def assign_unique_names(elements: Iterable[WeaveElement]) -> None:
    """Set each `name`, appending " #2", " #3" and so on to duplicates within a kind."""
    name_counts: dict[tuple[ElementKind, str], int] = {}
    for element in elements:
        name = element.format_base_name()
        count = name_counts[element.kind, name] = name_counts.get((element.kind, name), 0) + 1
        element.name = name if count == 1 else f"{name} #{count}"


def extract_texts(tokens: Iterable[Token]) -> list[str]:
    text_kind = TokenKind.TEXT
    return [token.value for token in tokens if token.kind is text_kind]


def find_preceding_text(tokens: list[Token], token_index: int) -> Token | None:
    """Return the last text token before `token_index`, if it is within `_PRECEDING_TEXT_WINDOW`."""
    for index in range(token_index - 1, max(token_index - _PRECEDING_TEXT_WINDOW, -1), -1):
        if tokens[index].kind is TokenKind.TEXT:
            return tokens[index]
    return None
