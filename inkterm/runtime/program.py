"""A story's block cache, shared by all its games. Each block is translated when it is first executed."""

from copy import copy
from functools import lru_cache, partial
from typing import Any

from inkterm.errors import ErrorCode, StoryRuntimeError
from inkterm.runtime.block import Block, Branch, Step
from inkterm.runtime.builtins import find_last_visit_key
from inkterm.runtime.control_flow import (
    FunctionBounds,
    is_choice_text_end,
    is_rejoin,
    starts_with_choice_point,
)
from inkterm.runtime.state_keys import is_global
from inkterm.runtime.steps import raise_error
from inkterm.runtime.tracing import Tracer
from inkterm.runtime.translator import Translator
from inkterm.runtime.turn import Route
from inkterm.runtime.visits import get_divert_visits, resolve_divert, resolve_dynamic_divert
from inkterm.story.story import Story
from inkterm.story_format.container import GLOBAL_DECLARATIONS, Container
from inkterm.story_format.instructions import (
    ChoicePoint,
    Divert,
    DivertKind,
    ExternalCall,
    Instruction,
    decode_instruction,
)
from inkterm.story_format.token_patterns import find_assigned_globals
from inkterm.values.conversion import parse_value
from inkterm.values.lists import ListDefinitions
from inkterm.values.operators import LazyDict, OperatorTables
from inkterm.values.types import Value

_PATH_CACHE_SIZE = 4096


class Program:
    """Implements `BlockResolver` for steps, and `TranslationContext` for the translator."""

    def __init__(self, story: Story) -> None:
        self.story = story
        self.root = story.root
        self.tracer: Tracer | None = None
        self.definitions = ListDefinitions(story.list_definitions)
        self.operators = OperatorTables(self.definitions)
        self.declarations = self.root.get_child(GLOBAL_DECLARATIONS)
        declared_names = find_assigned_globals(self.declarations.content) if self.declarations else []
        self.global_names = dict.fromkeys(filter(is_global, declared_names))
        self.return_blocks = LazyDict(self._resolve_return_block)
        """The return block of each call, by the path of the call."""
        self.choice_blocks = LazyDict(self._resolve_choice_block)
        """The first block of each choice's body, by route."""
        self.resolved_choice_blocks: dict[Route, Block] = {}
        """The same for the routes looked up so far. A plain dict is faster to read."""
        self.translated_choice_points: dict[str, tuple[Container, str]] = {}
        """The container and the path of the body of each choice point translated so far, by path."""
        self.choice_text_ends = LazyDict(is_choice_text_end)
        """Whether the string that ends at a position is a text of a choice."""
        self.function_bounds = FunctionBounds(self)
        self.translated_block_count = 0
        self.interpreted_block_count = 0
        self.compiled_functions: dict[tuple[Block, tuple[object, ...]], Any] = {}
        """The code generator's cache of bounded functions."""
        self.find_container = lru_cache(_PATH_CACHE_SIZE)(self.root.find_container)
        self.get_last_visit_key = lru_cache(_PATH_CACHE_SIZE)(partial(find_last_visit_key, self.root))
        self.get_dynamic_target_block = lru_cache(_PATH_CACHE_SIZE)(self._resolve_dynamic_target_block)
        self._blocks: dict[tuple[object, ...], Block] = {}
        self.start_block = self.get_block(self.root, 0, False)

    def get_block(
        self,
        container: Container,
        index: int,
        is_evaluating: bool,
        visits: tuple[Container, ...] = (),
        previous_container: Container | None = None,
        is_checkpoint: bool = True,
    ) -> Block:
        """Return the cached `Block` for the arguments."""
        if previous_container and not starts_with_choice_point(container, index):
            previous_container = None
        key = container, index, is_evaluating, visits, previous_container, is_checkpoint
        return self._blocks.get(key) or self._blocks.setdefault(key, Block(*key))

    def get_call_block(
        self, container: Container, index: int, visits: tuple[Container, ...], previous_container: Container
    ) -> Block:
        """Return the cached first block of a static function call. Diverts do not share it."""
        key = (
            container,
            index,
            visits,
            previous_container if starts_with_choice_point(container, index) else None,
        )
        if block := self._blocks.get(key):
            return block
        block = Block(container, index, False, visits, previous_container, True)
        block.callee = block
        return self._blocks.setdefault(key, block)

    def resolve_branch(self, branch: Branch) -> Block:
        """Set and return the target of `branch`. If its path does not exist, that is a block that fails."""
        if branch.target:
            return branch.target
        source, is_evaluating = branch.container, branch.is_evaluating
        try:
            target, index = source.resolve_path(branch.path)
        except StoryRuntimeError as error:
            block = Block(source, branch.index, is_evaluating, (), None, False)
            block.work, block.steps = 0, [(raise_error, error, source, branch.index)]
        else:
            visits = get_divert_visits(source, target, index or 0)
            if index is not None and is_rejoin(branch, target, index):
                block = self.get_block(target, index + 1, is_evaluating, visits, target, False)
            else:
                is_descent = index is None and target.parent is source and target.index is None
                block = self.get_block(target, index or 0, is_evaluating, visits, source, not is_descent)
        branch.target = block
        return block

    def is_checkpoint(self, block: Block) -> bool:
        return block.is_checkpoint and not (block.callee and self.function_bounds.is_bounded(block.callee))

    def get_jump_block(self, path: str) -> Block:
        """Return the block at which a host jump to `path` continues."""
        target, index, visits = resolve_divert(self.root, path, None)
        return self.get_block(target, index, False, visits)

    def translate_block(self, block: Block) -> list[Step]:
        self.translated_block_count += 1
        return Translator(self, block).translate_block(block)

    def parse_value(self, text: str) -> Value:
        """Parse `text` as an ink literal of this story."""
        return parse_value(
            text,
            self.definitions,
            lambda path: target.path if (target := self.root.find_container(path)) else None,
        )

    def get_choice_at(self, path: str) -> tuple[Container, Container]:
        """Return the container of the choice point at `path`, and the body of its choice."""
        container, index = self.root.resolve_path(path)
        instruction = _decode_instruction_at(container, index)
        if not isinstance(instruction, ChoicePoint | Divert | ExternalCall):
            raise _create_mismatch_error("call or choice", path)
        body = container.find_container(instruction.target) if type(instruction) is ChoicePoint else None
        if body is None:
            raise _create_mismatch_error("choice", path)
        return container, body

    def _resolve_dynamic_target_block(
        self, path: str, source: Container | None, is_evaluating: bool
    ) -> Block:
        target, index, visits = resolve_dynamic_divert(self.root, path, source)
        return self.get_block(target, index, is_evaluating, visits, source)

    def _resolve_return_block(self, path: str) -> Block:
        # Under the official strategy a frame can point at any instruction, as it can in inkle's runtime.
        container, index = self.root.resolve_path(path)
        if index is None:
            raise _create_mismatch_error("call", path)
        instruction = _decode_instruction_at(container, index)
        is_function_call = type(instruction) is ExternalCall or (
            type(instruction) is Divert and instruction.kind is DivertKind.FUNCTION_CALL
        )
        return self.get_block(container, index + 1, is_function_call, (), container)

    def _resolve_choice_block(self, route: Route) -> Block:
        path, origin_path = route
        if choice_point := self.translated_choice_points.get(path):
            container, body_path = choice_point
            body = container.find_container(body_path)
            assert body
        else:
            container, body = self.get_choice_at(path)
        source = container if origin_path == container.path else self.find_container(origin_path)
        block = self.get_block(body, 0, False, get_divert_visits(source, body, 0), source)
        return self.resolved_choice_blocks.setdefault(route, block)


def create_traced_story(story: Story, tracer: Tracer) -> Story:
    """Return a copy of `story`, with containers of its own, whose games call the probes of `tracer`."""
    traced_story = copy(story)
    traced_story.get_cached(Program).tracer = tracer
    return traced_story


def _decode_instruction_at(container: Container, index: int | None) -> Instruction | None:
    """Return the instruction at a result of `Container.locate`, or None if it addresses no instruction."""
    if index is None or index == container.instruction_count:
        return None
    return decode_instruction(container.content[index])


def _create_mismatch_error(expected: str, path: str) -> StoryRuntimeError:
    """Return the error for a stored `path` at which the story lacks the `expected` instruction."""
    return StoryRuntimeError(
        ErrorCode.STATE_MISMATCH, f"there is no {expected} at {path!r}", expected=expected, path=path
    )
