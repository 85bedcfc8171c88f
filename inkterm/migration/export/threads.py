"""Proves from the choices on offer that another group has run, so that a loader can regenerate it."""

from collections.abc import Iterator, Mapping

from inkterm.analysis.choice_groups import ChoiceGroup, group_choices, is_conditional
from inkterm.analysis.elements import StoryElement
from inkterm.analysis.outline import Outline
from inkterm.migration.export.menus import ChangedMenu
from inkterm.migration.matching.alignment import Alignment
from inkterm.saves.inkle.position import find_thread_targets
from inkterm.story_format.instructions import ChoicePoint, Command, Divert, Instruction, NestedContainer

_EXIT_COMMANDS = Command.DONE, Command.END, Command.TUNNEL_RETURN


class ThreadOrder:
    """Builds the table `group_orders` of an `Upgrade`."""

    def __init__(self, alignment: Alignment, menus: Mapping[str, ChangedMenu]) -> None:
        old = alignment.old
        self._alignment = alignment
        self._old_temps, self._new_temps = _group_temp_names(old), _group_temp_names(alignment.new)
        self._evaluated_paths = {path for path, menu in menus.items() if menu.evaluated_indices}
        self._groups_by_owner: dict[StoryElement | None, list[ChoiceGroup]] = {}
        self.group_orders: dict[str, list[str]] = {}
        groups = group_choices(old)
        for group, (choice, *_) in groups.items():
            self._groups_by_owner.setdefault(choice.parent, []).append(group)
        thread_knots = set[str]().union(*old.story.get_cached(find_thread_targets).values())
        for group, (choice, *_) in groups.items():
            threads = [*self._iter_preceding_threads(group)]
            self._add_preceding_groups(group, threads)
            # Otherwise a save in mid-turn could be either before or after the group.
            if choice.knot.path not in thread_knots and not is_conditional(group):
                self._add_following_group(group, choice.knot, threads)

    def _iter_preceding_threads(self, group: ChoiceGroup) -> Iterator[tuple[StoryElement, ChoiceGroup]]:
        """Yield the knot and the only group of each thread that always precedes `group`, nearest first."""
        container, start = group
        for index in reversed(range(start)):
            instruction = container.instructions[index]
            if not _can_branch(instruction):
                continue
            if (
                type(instruction) is not Divert
                or container.instructions[index - 1] is not Command.START_THREAD
            ):
                return
            target = None if instruction.is_variable else container.find_container(instruction.target)
            knot = self._alignment.old.elements_by_path.get(target.path) if target else None
            match self._groups_by_owner.get(knot) if knot else None:
                case [(weave, _) as thread_group] if knot and target in (weave, weave.parent):
                    yield knot, thread_group
                case _:
                    return

    def _add_following_group(
        self, group: ChoiceGroup, caller: StoryElement, threads: list[tuple[StoryElement, ChoiceGroup]]
    ) -> None:
        for knot, (weave, _) in threads if group[0].path in self._evaluated_paths else ():
            # The group runs in the thread's frame, which must not shadow a temp of the caller.
            if len(knot.uses) != 1 or self._old_temps.get(knot, set()) & self._old_temps.get(caller, set()):
                return
            order = self.group_orders.get(group[0].path, [group[0].path])
            self.group_orders[weave.path] = order if weave.path in order else [weave.path, *order]

    def _add_preceding_groups(
        self, group: ChoiceGroup, threads: list[tuple[StoryElement, ChoiceGroup]]
    ) -> None:
        paths = []
        for knot, (weave, start) in threads:
            instructions = [*weave.instructions[:start]]
            if weave.parent and weave is not knot.counted_container:
                instructions += weave.parent.instructions[: weave.index]
            # The thread's group runs in the caller's frame, which lacks the thread's temps.
            has_temps = knot in self._old_temps or self._alignment.old_to_new.get(knot) in self._new_temps
            if has_temps or any(map(_can_branch, instructions)):
                return
            paths.append(weave.path)
            if weave.path in self._evaluated_paths:
                self.group_orders[group[0].path] = [*reversed(paths), group[0].path]

    def is_implied(self, group_path: str, offered_path: str) -> bool:
        """Return whether a loader regenerates `group_path` in a save that offers `offered_path`."""
        return group_path in self.group_orders.get(offered_path, ())


def _can_branch(instruction: Instruction) -> bool:
    return type(instruction) in (Divert, NestedContainer, ChoicePoint) or instruction in _EXIT_COMMANDS


def _group_temp_names(outline: Outline) -> dict[StoryElement, set[str]]:
    names_by_knot: dict[StoryElement, set[str]] = {}
    for knot, name in outline.temps:
        names_by_knot.setdefault(knot, set()).add(name)
    return names_by_knot
