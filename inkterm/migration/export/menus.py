"""Finds the groups of choices that a loader must regenerate, and which of their choices it must evaluate."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from inkterm.analysis.choice_groups import ChoiceGroup, group_choices
from inkterm.analysis.elements import ElementKind, StoryElement
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.plan import MigrationPlan
from inkterm.story_format.container import Container
from inkterm.story_format.instructions import (
    HAS_CHOICE_TEXT,
    HAS_START_TEXT,
    ChoicePoint,
    Command,
    Instruction,
    LegacyTag,
    NestedContainer,
    Text,
)


class ChangedMenu(NamedTuple):
    container_path: str
    start_index: int
    evaluated_indices: list[int]
    """For each choice to evaluate: the index in the container of its choice point, or of its wrapper."""
    sequence_paths: list[str]


def iter_changed_menus(
    alignment: Alignment, plan: MigrationPlan
) -> Iterator[tuple[list[StoryElement], ChangedMenu | None]]:
    """Yield the old choices of each changed group, and its new form: None if none of them remains."""
    new_groups = group_choices(alignment.new)
    for old_choices in group_choices(alignment.old).values():
        matches = [alignment.old_to_new.get(choice) for choice in old_choices]
        votes = Counter(new.choice_group for new in matches if new and new.choice_group in new_groups)
        if not votes:
            yield old_choices, None
            continue
        (group, _), *_ = votes.most_common(1)
        assert group
        new_choices = new_groups[group]
        unchanged = {
            new
            for old, new in zip(old_choices, matches, strict=True)
            if new and old.path not in plan.changed_choices and _get_wording(old) == _get_wording(new)
        }
        if matches != new_choices or len(unchanged) < len(new_choices):
            yield old_choices, _create_menu(alignment, group, new_choices, unchanged)


def _create_menu(
    alignment: Alignment, group: ChoiceGroup, choices: list[StoryElement], unchanged: set[StoryElement]
) -> ChangedMenu:
    container, index = group
    menu = ChangedMenu(container.path, index, [], [])
    for choice in choices:
        if choice not in unchanged and not choice.is_fallback:
            menu.evaluated_indices.append(_get_child_index(choice, container))
            for child in _iter_text_containers(choice):
                element = alignment.new.elements_by_path.get(child.path)
                if element and element.kind == ElementKind.SEQUENCE:
                    menu.sequence_paths.append(element.path)
    return menu


def _get_child_index(choice: StoryElement, weave: Container) -> int:
    return int(choice.path.removeprefix(weave.get_child_path("")).partition(".")[0])


def get_constant_text(choice: StoryElement) -> str | None:
    """Return the text that `choice` always displays, or None if it has logic or tags."""
    container, start, stop = _get_instruction_range(choice)
    start_text = container.get_child("s") if (container, start) != choice.choice_group and not start else None
    parts: list[Instruction] = []
    choice_point = container.instructions[stop]
    assert type(choice_point) is ChoicePoint
    string_count, is_in_string = (choice_point.flags & (HAS_START_TEXT | HAS_CHOICE_TEXT)).bit_count(), False
    for instruction in container.instructions[start:stop]:
        if instruction in (Command.BEGIN_STRING, Command.END_STRING):
            is_in_string = instruction is Command.BEGIN_STRING and string_count > 0
            string_count -= is_in_string
        elif is_in_string:
            parts.append(instruction)
    # The start text is a divert to its container, and a marker to which that returns.
    if start_text:
        parts[:2] = start_text.instructions[:-1]
    texts = [part.text for part in parts if type(part) is Text]
    return "".join(texts).strip(" \t") if len(texts) == len(parts) else None


def _get_wording(choice: StoryElement) -> list[Instruction]:
    """Return the exact texts and tags that the choice displays. Its label omits tags and spacing."""
    container, start, stop = _get_instruction_range(choice)
    sequences: Iterable[list[Instruction]] = (
        container.instructions[start:stop],
        *(child.instructions for child in _iter_text_containers(choice)),
    )
    return [token for tokens in sequences for token in tokens if type(token) in (Text, LegacyTag)]


def _get_instruction_range(choice: StoryElement) -> tuple[Container, int, int]:
    """Return the container, start and stop of the instructions that precede the choice point."""
    assert choice.choice_group
    weave, start = choice.choice_group
    first, _, second = choice.path.removeprefix(weave.get_child_path("")).partition(".")
    if second and (wrapper := weave.get_child(int(first))):
        return wrapper, 0, int(second)
    previous = choice.get_sibling(-1)
    while previous and previous.kind != ElementKind.CHOICE:
        previous = previous.get_sibling(-1)
    if previous and previous.choice_group == choice.choice_group:
        start = _get_child_index(previous, weave) + 1
    return weave, start, int(first)


def _iter_text_containers(choice: StoryElement) -> Iterator[Container]:
    """Yield the containers of the start text, the conditionals and the sequences in the choice's text."""
    container, start, stop = _get_instruction_range(choice)
    assert choice.choice_group
    indices = (
        index for index in range(start, stop) if type(container.instructions[index]) is NestedContainer
    )
    pending = [child for index in indices if (child := container.get_child(index))]
    if container is not choice.choice_group[0]:
        pending += container.iter_named_children()
    while pending:
        yield (child := pending.pop())
        pending += [*child.iter_inline_children(), *child.iter_named_children()]
