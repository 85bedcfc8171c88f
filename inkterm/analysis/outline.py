"""The element index of a story, reconstructed from its compiled instructions."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from inkterm.analysis.elements import (
    REFERENCE_TOKEN_KINDS,
    TEXT_TOKEN_KINDS,
    ElementKind,
    KnotElement,
    StoryElement,
    Token,
    TokenKind,
    Use,
    WeaveElement,
    assign_unique_names,
    extract_texts,
    find_preceding_text,
)
from inkterm.errors import MigrationError
from inkterm.runtime.declarations import compute_initial_values
from inkterm.runtime.program import Program
from inkterm.story import Story
from inkterm.story_format.container import GLOBAL_DECLARATIONS, Container, get_knot_path
from inkterm.story_format.instructions import (
    HAS_START_TEXT,
    IS_FALLBACK,
    ONCE_ONLY,
    RETURN_TARGET,
    ChoicePoint,
    Command,
    Divert,
    DivertKind,
    ExternalCall,
    Instruction,
    LegacyTag,
    Literal,
    NestedContainer,
    Text,
    VariableRead,
    VariableReference,
    VariableWrite,
    VisitCountRead,
)
from inkterm.values.lists import InkList
from inkterm.values.operator_names import Operator
from inkterm.values.types import DivertTarget, format_literal

type _ExpressionStart = tuple[int, int]
"""An instruction index, and the corresponding index in the owner's tokens."""

_BRANCH_PATH = re.compile(r"\.\^\.(b|s\d*)")
"""The compiler-generated path of a conditional's or sequence's branch, or of a choice's start text."""
_START_TEXT_CONTAINER = "s"
_OPERATION_TOKENS: dict[Command | Operator, Token] = {
    operation: Token(TokenKind.OPERATION, operation) for operation in (*Command, *Operator)
}
_PRINT_TOKEN = _OPERATION_TOKENS[Command.PRINT]
_RETURN_TOKEN = _OPERATION_TOKENS[Command.FUNCTION_RETURN]
_IGNORED_COMMANDS = frozenset(
    (
        Command.BEGIN_STRING,
        Command.END_STRING,
        Command.NEWLINE,
        Command.NO_OPERATION,
        Command.POP,
        Command.DUPLICATE,
    )
)
_SEQUENCE_PROLOGUE = [Command.BEGIN_EVALUATION, Command.VISIT_INDEX]
_PLAIN_SHUFFLE_LENGTH = len(_SEQUENCE_PROLOGUE) + 2
"""A plain shuffle passes its count and its size straight to `Command.SHUFFLE_INDEX`."""
_INVALID_TOKEN = Token(TokenKind.OPERATION, "invalid")
_SEQUENCE_TOKEN_KINDS = TEXT_TOKEN_KINDS | REFERENCE_TOKEN_KINDS


class Outline:
    """The elements of `story`. Obtain it with `story.get_cached(Outline)`."""

    def __init__(self, story: Story) -> None:
        self.story = story
        self.root = KnotElement(story.root, None)
        self.elements_by_kind: dict[ElementKind, list[StoryElement]] = {kind: [] for kind in ElementKind}
        self.elements_by_path: dict[str, StoryElement] = {}
        """Keyed by the path of a container, choice point or tunnel call."""
        self.variables: dict[str, StoryElement] = {}
        self.temps: dict[tuple[StoryElement, str], StoryElement] = {}
        """Keyed by knot and name."""
        self.items: dict[tuple[str, str], StoryElement] = {}
        """Keyed by list name and item name."""
        self.observed_count_paths: set[str] = set()
        """The paths of the containers whose visit counts can affect the story."""
        self.text_counts = Counter[str]()
        """The occurrence count of each text."""
        try:
            _OutlineBuilder(self).build_index()
        except RecursionError:
            raise MigrationError(
                f"{story.path or 'The story'} is nested too deeply to be compared."
                " Move its innermost choices or conditionals to a separate knot."
            ) from None

    @cached_property
    def elements_by_name(self) -> dict[tuple[ElementKind, str], StoryElement]:
        elements = (element for elements in self.elements_by_kind.values() for element in elements)
        return {(element.kind, element.name): element for element in elements}

    @cached_property
    def targets_by_name(self) -> dict[str, StoryElement]:
        """The knots, stitches and labels, by `target_name`."""
        return {name: element for element in self.elements_by_path.values() if (name := element.target_name)}

    def get_outer_knot(self, element: StoryElement) -> StoryElement:
        """Return the top-level knot that contains `element`, or the root."""
        return self.elements_by_path[element.knot.path.partition(".")[0]]

    def find_owner(self, container: Container) -> StoryElement:
        """Return the innermost knot, stitch or choice that contains `container`."""
        elements = filter(None, (self.elements_by_path.get(parent.path) for parent in container.ancestry))
        return next(element for element in elements if element.kind in (ElementKind.KNOT, ElementKind.CHOICE))

    def iter_divert_targets(self, owner: StoryElement) -> Iterator[StoryElement]:
        """Yield the elements to which the tokens of the knot or choice `owner` divert."""
        return iter(self._targets_by_owner.get(owner, ()))

    @cached_property
    def _targets_by_owner(self) -> dict[StoryElement, list[StoryElement]]:
        targets_by_owner: dict[StoryElement, list[StoryElement]] = {}
        for target in self.targets_by_name.values():
            for use in target.uses:
                if use.token.kind is TokenKind.DIVERT:
                    targets_by_owner.setdefault(use.owner, []).append(target)
        return targets_by_owner


class _OutlineBuilder:
    """Populates an `Outline`. An `owner` is the knot or choice to whose tokens instructions are appended."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._program = outline.story.get_cached(Program)
        self._visited_containers: set[Container] = set()
        self._weave_elements: list[WeaveElement] = []
        self._path_uses: list[tuple[str, Use]] = []
        self._function_names = set[str]()
        self._gather_starts: dict[StoryElement, list[tuple[StoryElement, int]]] = {}
        self._temps_by_knot: dict[StoryElement, list[StoryElement]] = {}

    def build_index(self) -> None:
        outline = self._outline
        self._read_variables()
        self._read_lists()
        self._read_knot(outline.story.root, self._add_element(outline.root, []))
        for path, use in self._path_uses:
            if path in outline.elements_by_path:
                outline.elements_by_path[path].uses.append(use)
        for owner, starts in self._gather_starts.items():
            for (gather, start), (_, stop) in pairwise([*starts, (owner, len(owner.tokens))]):
                gather.tokens = owner.tokens[start:stop]
        owners = outline.elements_by_kind[ElementKind.KNOT] + outline.elements_by_kind[ElementKind.CHOICE]
        outline.text_counts.update(extract_texts([token for owner in owners for token in owner.tokens]))
        for knot in outline.root.stitches:
            knot.is_function = knot.path in self._function_names or _RETURN_TOKEN in knot.tokens
        assign_unique_names(self._weave_elements)

    def _add_element[E: StoryElement](self, element: E, siblings: list[StoryElement]) -> E:
        element.append_to(siblings)
        self._outline.elements_by_kind[element.kind].append(element)
        return element

    def _add_weave_element(
        self, owner: StoryElement, kind: ElementKind, path: str, label: str = ""
    ) -> WeaveElement:
        element = self._add_element(WeaveElement(kind, path, label, owner), owner.children)
        if kind != ElementKind.CHOICE:
            element.preceding_text = find_preceding_text(owner.tokens, len(owner.tokens))
        self._outline.elements_by_path[path] = element
        self._weave_elements.append(element)
        return element

    def _read_variables(self) -> None:
        declarations = self._program.declarations
        paths = {
            instruction.name: f"{GLOBAL_DECLARATIONS}.{index}"
            for index, instruction in enumerate(declarations.instructions if declarations else ())
            if type(instruction) is VariableWrite and not instruction.is_temp
        }
        if declarations:
            self._visited_containers.add(declarations)
        siblings: list[StoryElement] = []
        for name, value in self._outline.story.get_cached(compute_initial_values).items():
            variable = StoryElement(ElementKind.VARIABLE, paths[name], name, None)
            variable.declared_value = format_literal(value)
            self._outline.variables[name] = self._add_element(variable, siblings)

    def _read_lists(self) -> None:
        siblings: list[StoryElement] = []
        for origin, items in self._outline.story.list_definitions.items():
            variable = self._outline.variables.get(origin)
            path = variable.path if variable else ""
            definition = self._add_element(StoryElement(ElementKind.LIST, path, origin, None), siblings)
            definition.tokens = [Token(TokenKind.READ, name) for name in items]
            for name, number in items.items():
                item = StoryElement(ElementKind.ITEM, path, name, definition)
                item.name, item.declared_value = f"{origin}.{name}", str(number)
                self._outline.items[origin, name] = self._add_element(item, definition.children)

    def _read_knot(self, container: Container, knot: KnotElement) -> None:
        self._outline.elements_by_path[container.path] = knot
        stitches = [
            child for child in container.iter_named_children() if get_knot_path(child.path) == child.path
        ]
        self._visited_containers.update(stitches)
        self._read_instructions(container, knot)
        for stitch in stitches:
            self._read_knot(stitch, self._add_element(KnotElement(stitch, knot), knot.stitches))

    def _read_instructions(self, container: Container, owner: StoryElement) -> None:
        self._visited_containers.add(container)
        tokens = owner.tokens
        evaluation_depth, text_kind = 0, TokenKind.TEXT
        expression_start, expression_stop = (0, len(tokens)), -1
        # Most of the time to align two stories is spent here, and `type(...) is` is faster than `match`.
        for index, instruction in enumerate(container.instructions):
            if type(instruction) is Command:
                if instruction in _IGNORED_COMMANDS:
                    continue
                if instruction is Command.BEGIN_EVALUATION:
                    if not evaluation_depth:
                        expression_start = index, len(tokens)
                    evaluation_depth += 1
                elif instruction is Command.END_EVALUATION:
                    expression_stop = index + 1
                    if evaluation_depth:
                        evaluation_depth -= 1
                elif instruction is Command.BEGIN_TAG:
                    text_kind = TokenKind.TAG
                elif instruction is Command.END_TAG:
                    text_kind = TokenKind.TEXT
                else:
                    tokens.append(_OPERATION_TOKENS[instruction])
            elif type(instruction) is Text:
                if text := instruction.text.strip():
                    tokens.append(Token(text_kind, text))
            elif type(instruction) is Divert:
                if instruction.is_variable:
                    self._add_variable_use(TokenKind.READ, instruction.target, owner)
                else:
                    self._read_target(TokenKind.DIVERT, instruction.target, container, owner)
                if instruction.kind is DivertKind.FUNCTION_CALL:
                    self._function_names.add(instruction.target)
                elif instruction.kind is DivertKind.TUNNEL_CALL:
                    arguments = tokens[expression_start[1] : -1] if index == expression_stop else []
                    self._add_tunnel_call(container.get_child_path(index), owner, arguments)
            elif type(instruction) is NestedContainer:
                if child := container.get_child(index):
                    self._read_nested_container(child, owner)
            elif type(instruction) is ChoicePoint:
                start = expression_start if index == expression_stop else (index, len(tokens))
                self._read_choice(instruction, container, index, owner, start)
            elif type(instruction) is VariableWrite:
                element = self._add_variable_use(TokenKind.WRITE, instruction.name, owner)
                if (
                    element
                    and instruction.is_temp
                    and instruction.is_declaration
                    and index == expression_stop
                ):
                    _set_declaration(element, container, expression_start[0], index)
            elif type(instruction) is Literal:
                self._read_literal(instruction, container, owner)
            else:
                self._read_other_instruction(instruction, container, owner)
        for child in container.iter_named_children():
            if child not in self._visited_containers:
                self._read_nested_container(child, owner)

    def _read_other_instruction(
        self, instruction: Instruction, container: Container, owner: StoryElement
    ) -> None:
        match instruction:
            case VariableRead():
                self._add_variable_use(TokenKind.READ, instruction.name, owner)
            case Operator():
                owner.tokens.append(_OPERATION_TOKENS[instruction])
            case VisitCountRead():
                self._read_target(
                    TokenKind.VISIT_COUNT, instruction.target, container, owner, is_observed=True
                )
            case VariableReference():
                self._add_variable_use(TokenKind.WRITE, instruction.name, owner)
            case ExternalCall():
                owner.tokens.append(Token(TokenKind.EXTERNAL_CALL, instruction.name))
            case LegacyTag():
                owner.tokens.append(Token(TokenKind.TAG, instruction.text))
            case _:
                owner.tokens.append(_INVALID_TOKEN)

    def _read_literal(self, literal: Literal, container: Container, owner: StoryElement) -> None:
        value = literal.value
        if type(value) is DivertTarget:
            self._read_target(TokenKind.DIVERT, value.path, container, owner, is_observed=True)
        elif type(value) is InkList:
            for item in value.inserted:
                self._add_variable_use(TokenKind.READ, f"{item.origin}.{item.name}", owner)
        else:
            owner.tokens.append(Token(TokenKind.LITERAL, repr(value)))

    def _read_nested_container(self, container: Container, owner: StoryElement) -> None:
        if container.name.startswith(RETURN_TARGET):  # An empty marker, to which a start text returns.
            return
        start = len(owner.tokens)
        if container.instructions[:2] == _SEQUENCE_PROLOGUE:
            sequence = self._add_weave_element(owner, ElementKind.SEQUENCE, container.path)
            self._read_instructions(container, owner)
            sequence.counted_container = container
            sequence.is_shuffle = Command.SHUFFLE_INDEX in container.instructions
            sequence.is_unordered = Command.SHUFFLE_INDEX in container.instructions[:_PLAIN_SHUFFLE_LENGTH]
            sequence.tokens = [token for token in owner.tokens[start:] if token.kind in _SEQUENCE_TOKEN_KINDS]
            self._outline.observed_count_paths.add(container.path)
            return
        if container.name:
            label = "" if "-" in container.name else container.name
            gather = self._add_weave_element(owner, ElementKind.GATHER, container.path, label)
            gather.counted_container = container
            self._gather_starts.setdefault(owner, []).append((gather, start))
        self._read_instructions(container, owner)

    def _read_choice(
        self,
        point: ChoicePoint,
        container: Container,
        index: int,
        owner: StoryElement,
        start: _ExpressionStart,
    ) -> None:
        weave, (weave_index, token_index) = container, start
        tokens = owner.tokens[token_index:]
        label = " ".join(
            [
                token.value if token.kind is TokenKind.TEXT else "{…}"
                for token in tokens
                if token.kind is TokenKind.TEXT or token == _PRINT_TOKEN
            ]
        )
        choice = self._add_weave_element(owner, ElementKind.CHOICE, container.get_child_path(index), label)
        choice.is_once_only, choice.is_fallback = (
            bool(point.flags & ONCE_ONLY),
            bool(point.flags & IS_FALLBACK),
        )
        choice.expression_tokens = tuple([token for token in tokens if token.kind not in TEXT_TOKEN_KINDS])
        # The compiler wraps a choice that has start text in a container of its own.
        if (
            point.flags & HAS_START_TEXT
            and container.parent
            and container.index is not None
            and (child := container.get_child(_START_TEXT_CONTAINER))
        ):
            weave, weave_index = container.parent, container.index
            choice.start_text = _find_first_text(child)
        previous = self._find_choice_ending_at(weave, weave_index - 1) if weave_index else None
        choice.choice_group = previous.choice_group if previous else (weave, weave_index)
        body = container.find_container(point.target)
        if body and body.parent is weave and body not in self._visited_containers:
            choice.counted_container, self._outline.elements_by_path[body.path] = body, choice
            choice.choice_label = self._outline.story.choice_labels.get(body.path, "")
            if choice.is_once_only:
                self._outline.observed_count_paths.add(body.path)
            self._read_instructions(body, choice)

    def _find_choice_ending_at(self, weave: Container, index: int) -> StoryElement | None:
        wrapper = weave.get_child(index)
        element = self._outline.elements_by_path.get(
            wrapper.get_child_path(wrapper.instruction_count - 1) if wrapper else weave.get_child_path(index)
        )
        return element if element and element.kind == ElementKind.CHOICE else None

    def _read_target(
        self,
        kind: TokenKind,
        path: str,
        container: Container,
        owner: StoryElement,
        *,
        is_observed: bool = False,
    ) -> None:
        """Inline the branch at `path`, or append a reference to it. `is_observed`: its count can be read."""
        last_component = path.rpartition(".")[2]
        if RETURN_TARGET in path or last_component.isdecimal():
            return
        if (match := _BRANCH_PATH.fullmatch(path)) and (branch := container.get_child(match[1])):
            if branch not in self._visited_containers:
                self._read_instructions(branch, owner)
            return
        if not is_observed and _is_generated_name(last_component):
            return
        if (target := container.find_container(path)) is None:
            return
        if is_observed:
            self._outline.observed_count_paths.add(target.path)
        if not _is_generated_name(target.name):
            self._path_uses.append((target.path, Use(owner, len(owner.tokens))))
            owner.tokens.append(Token(kind, target.name))
        elif kind is TokenKind.VISIT_COUNT:
            owner.tokens.append(Token(kind, ""))

    def _add_tunnel_call(self, path: str, owner: StoryElement, arguments: list[Token]) -> None:
        """Add the call whose target is the last token of `owner`."""
        tokens = owner.tokens
        label = tokens[-1].value if tokens else ""
        call = self._add_weave_element(owner, ElementKind.TUNNEL, path, label)
        call.expression_tokens = tuple(arguments)
        if tokens:
            call.uses.append(Use(owner, len(tokens) - 1))

    def _add_variable_use(self, kind: TokenKind, name: str, owner: StoryElement) -> StoryElement | None:
        """Record a use of `name`, resolved as a global, then a list item, then a temp. Return its element."""
        if name == RETURN_TARGET:
            return None
        element = self._outline.variables.get(name)
        if element is None and (item := self._program.definitions.items_by_name.get(name)):
            element = self._outline.items[item.origin, item.name]
        element = element or self._ensure_temp(owner.knot, name)
        element.uses.append(Use(owner, len(owner.tokens)))
        owner.tokens.append(Token(kind, element.label))
        return element

    def _ensure_temp(self, knot: StoryElement, name: str) -> StoryElement:
        temps = self._outline.temps
        if (knot, name) not in temps:
            temp = StoryElement(ElementKind.TEMP, knot.path, name, knot)
            temp.name = f"{knot.path}.{name}".lstrip(".")
            temps[knot, name] = self._add_element(temp, self._temps_by_knot.setdefault(knot, []))
        return temps[knot, name]


def _find_first_text(container: Container) -> str:
    for instruction in container.instructions:
        if type(instruction) is Text and (text := instruction.text.strip()):
            return text
    return ""


def _is_generated_name(name: str) -> bool:
    """Return whether the compiler chose the container `name`, which is then unstable across versions."""
    return "-" in name or name == _START_TEXT_CONTAINER


def _set_declaration(element: StoryElement, container: Container, start: int, write_index: int) -> None:
    """Record the first declaration of a temp, whose expression spans `start` up to `write_index`."""
    if element.kind != ElementKind.TEMP or element.declaration:
        return
    element.declaration = container, start, write_index + 1
    match container.instructions[start:write_index]:
        case [_, Literal(value), _]:
            element.is_constant = type(value) is not InkList
        case [_, Command.BEGIN_STRING, Text(), _, _] | [_, Command.BEGIN_STRING, Command.END_STRING, _]:
            element.is_constant = True
