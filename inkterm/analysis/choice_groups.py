"""The runs of consecutive choices in a story, and which of them one turn can offer together."""

from inkterm.analysis.elements import ElementKind, StoryElement, Token, TokenKind
from inkterm.analysis.outline import Outline
from inkterm.story_format.container import Container
from inkterm.story_format.instructions import Command

type ChoiceGroup = tuple[Container, int]

_BRANCH_NAME = "b"
START_THREAD_TOKEN = Token(TokenKind.OPERATION, Command.START_THREAD)


def group_choices(outline: Outline) -> dict[ChoiceGroup, list[StoryElement]]:
    groups: dict[ChoiceGroup, list[StoryElement]] = {}
    for choice in outline.elements_by_kind[ElementKind.CHOICE]:
        if choice.choice_group and choice.counted_container:
            groups.setdefault(choice.choice_group, []).append(choice)
    return groups


def find_companion_groups(outline: Outline) -> dict[ChoiceGroup, set[ChoiceGroup]]:
    """Return the groups that can be on offer together with each, through threads or conditionals."""
    thread_knots: dict[StoryElement, set[StoryElement]] = {}
    for target in outline.elements_by_path.values():
        for owner, index in target.uses:
            if index and owner.tokens[index - 1] == START_THREAD_TOKEN:
                thread_knots.setdefault(owner, set()).add(target.knot)
    groups_by_owner: dict[StoryElement | None, set[ChoiceGroup]] = {}
    for group, (choice, *_) in group_choices(outline).items():
        groups_by_owner.setdefault(choice.parent, set()).add(group)
    companions: dict[ChoiceGroup, set[ChoiceGroup]] = {}
    for owner in (*outline.elements_by_kind[ElementKind.KNOT], *outline.elements_by_kind[ElementKind.CHOICE]):
        threaded_owners, pending = set[StoryElement](), [owner]
        while pending:
            new_owners = thread_knots.get(pending.pop(), set()) - threaded_owners
            pending += new_owners
            threaded_owners |= new_owners
        own_groups = groups_by_owner.get(owner, set())
        side_groups = {group for group in own_groups if is_conditional(group)}
        side_groups.update(*(groups_by_owner.get(other, ()) for other in threaded_owners))
        for group in own_groups | side_groups if side_groups else ():
            others = own_groups | side_groups if group in side_groups else side_groups
            companions.setdefault(group, set()).update(others - {group})
    return companions


def is_conditional(group: ChoiceGroup) -> bool:
    """Return whether `group` is in a branch of a conditional, after which the flow continues."""
    return any(container.name == _BRANCH_NAME for container in group[0].ancestry[:-2])
