"""Reduces an alignment to the tables that lead one old version's saves to the new story."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import msgspec

from inkterm.analysis.data_flow import DataFlow
from inkterm.analysis.elements import ElementKind, StoryElement
from inkterm.game import Game
from inkterm.migration.export import callers, encoding, values
from inkterm.migration.export.facts import FactSets, format_json
from inkterm.migration.export.menus import ChangedMenu, get_constant_text, iter_changed_menus
from inkterm.migration.export.positions import PositionMap
from inkterm.migration.export.program import write_program_tables
from inkterm.migration.export.reviews import ReviewBuilder
from inkterm.migration.export.schema import PATH_TABLES, Menu, Upgrade
from inkterm.migration.export.state import get_position
from inkterm.migration.export.threads import ThreadOrder
from inkterm.migration.export.visits import find_inferred_visits
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.plan import get_plan
from inkterm.saves.inkle.stamp import compute_stamp
from inkterm.saves.inkle.writer import format_document
from inkterm.story_format.instructions import Command

_MAX_SIZE_SHARE = 0.195


class ExportedUpgrade:
    """Obtain it with `alignment.get_cached(ExportedUpgrade)`."""

    def __init__(self, alignment: Alignment) -> None:
        self._alignment, plan = alignment, get_plan(alignment)
        self._positions = positions = PositionMap(alignment, plan)
        choice_points = {
            encoding.split_position(c.path) for c in alignment.old.elements_by_kind[ElementKind.CHOICE]
        }
        self._frame_positions = positions.resume_points.keys() | positions.call_sites.keys() - choice_points
        self.tables = tables = Upgrade(stamp=alignment.old.story.get_cached(compute_stamp))
        changed_menus = [*iter_changed_menus(alignment, plan)]
        menus = {
            group[0].path: menu
            for (first, *_), menu in changed_menus
            if menu and (group := first.choice_group)
        }
        removed_groups = [choices for choices, menu in changed_menus if menu is None]
        _add_recovery_points(removed_groups, positions)
        thread_order = ThreadOrder(alignment, menus)
        added_callers = callers.infer_callers(alignment, positions, has_lost_caller=False)

        self._write_positions(menus)
        self._write_redirects(removed_groups)
        tables.group_orders = thread_order.group_orders
        tables.added_callers = callers.encode_callers(added_callers, alignment, tables.call_stacks)

        facts, removed_targets = FactSets(alignment, positions), [*self._iter_removed_targets()]
        if removed_targets or None in positions.resume_points.values():
            self._write_restart(facts)
        self._write_values(facts)
        self.reviews = ReviewBuilder(alignment, positions, facts, tables.redirects).list_reviews(
            removed_groups, removed_targets, thread_order, added_callers
        )
        facts.write_tables(tables)

    @cached_property
    def filter(self) -> str:
        """It gets fewer bits per key if the plan would otherwise exceed its share of the story's size."""
        story_size = len(format_json(self._alignment.new.story.root.content).encode())
        spare_size = int(story_size * _MAX_SIZE_SHARE) - len(format_document(self._encoded_tables))
        return encoding.encode_filter(set(self._iter_filter_keys()), spare_size)

    def encode_tables(self) -> dict[str, Any]:
        """Return the entry for the plan file."""
        return self._encoded_tables | {"filter": self.filter}

    @cached_property
    def _encoded_tables(self) -> dict[str, Any]:
        story = self._alignment.new.story
        messages = [values.remove_directory(finding.message, story) for finding, _ in self.reviews]
        parts, phrases = encoding.encode_messages(messages)
        reviews = [[tests, *message] for (_, tests), message in zip(self.reviews, parts, strict=True)]
        tables = msgspec.structs.replace(self.tables, reviews=reviews, phrases=phrases)
        entry: dict[str, Any] = msgspec.to_builtins(tables)
        paths = {
            encoding.join_path(path, f"#{index}") if index else path: value
            for index, name in enumerate(PATH_TABLES)
            for path, value in entry.pop(name, {}).items()
        }
        entry |= {"paths": paths} if paths else {}
        return {
            name: encoding.nest_table(table) if type(table) is dict else table
            for name, table in entry.items()
        }

    def _write_positions(self, menus: Mapping[str, ChangedMenu]) -> None:
        tables, positions = self.tables, self._positions
        tables.containers = containers = encoding.encode_containers(positions.containers)
        tables.resume_points = encoding.encode_runs(positions.resume_points, containers)
        tables.call_sites = encoding.encode_runs(positions.call_sites, containers)
        tables.replaced_callers = callers.encode_callers(
            callers.infer_callers(self._alignment, positions, has_lost_caller=True),
            self._alignment,
            tables.call_stacks,
        )
        for group, (new_path, start_index, indices, sequence_paths) in menus.items():
            menu: Menu = start_index, indices, sequence_paths, new_path
            tables.menus[group] = menu[:3] if encoding.map_container(containers, group) == new_path else menu

    def _write_redirects(self, removed_groups: list[list[StoryElement]]) -> None:
        tables, plan = self.tables, get_plan(self._alignment)
        tables.redirects = plan.redirects | {
            choice.path: plan.divert_targets[choice.knot.path]
            for choices in removed_groups
            for choice in choices
            if choice.knot.path in plan.forwarding_knots
            and not plan.find_redirect(choice.knot.path, [choice.path])
        }
        story = self._alignment.new.story
        tables.returning_targets = callers.find_returning_targets(story, tables.redirects.values())

    def _write_restart(self, facts: FactSets) -> None:
        """A restart must not repeat the assignments of the first turn, except those to new globals."""
        positions, game = self._positions, Game(self._alignment.new.story, 0)
        frames = callers.create_restart_frames(self._alignment.new, game.turn)
        self.tables.restart_frames = format_document(frames)
        if len(frames) == 1 and not frames[0].get("temp"):
            self.tables.fallback_target = get_position(frames[0])
        lost_positions = [
            encoding.join_path(path, index - offset)
            for (path, index), new_position in positions.resume_points.items()
            for offset in (0, 1)
            if new_position is None
            and (offset == 0 or positions.call_sites.get((path, index - 1), ()) is None)
        ]
        for name, token in values.iter_opening_values(self._alignment, game.variables):
            self.tables.assignments.append(([facts.add_set(positions=lost_positions)], name, token))

    def _write_values(self, facts: FactSets) -> None:
        tables, alignment, plan = self.tables, self._alignment, get_plan(self._alignment)
        old_story = alignment.old.story
        tables.variables = values.find_renames(alignment.old.variables, plan.variables)
        tables.defaults = values.find_changed_defaults(alignment, plan)
        tables.conversions = values.find_conversions(alignment, plan)
        tables.temps = values.find_renamed_temps(alignment, plan)
        tables.added_temps = values.find_added_temps(alignment, plan)
        tables.items = values.find_changed_items(old_story, plan.list_items)
        tables.items |= values.find_reordered_items(alignment, plan)
        tables.origins = values.find_renames(old_story.list_definitions, plan.list_origins)
        tables.assignments += values.iter_sampled_assignments(alignment, plan, facts)
        for path, visit in find_inferred_visits(alignment, self._positions).items():
            tables.inferred_visits[path] = (
                facts.add_set(visits=visit.sources),
                facts.add_set(positions=visit.pending_positions),
                facts.add_set(positions=visit.entered_positions),
                facts.add_witness_set(visit.witnesses),
            )
        if plan.value_program:
            write_program_tables(tables, plan.value_program, alignment, self._positions, facts)

    def _iter_removed_targets(self) -> Iterator[StoryElement]:
        """Yield the old elements to which a divert value can lead, and that have no match or redirect."""
        old, flow = self._alignment.old, self._alignment.old.story.get_cached(DataFlow)
        entry_nodes = {node for _, node in flow.references}
        for element in old.targets_by_name.values():
            if (
                element.path not in self.tables.redirects
                and encoding.map_container(self.tables.containers, element.path) is None
                and not entry_nodes.isdisjoint(flow.find_nodes([element.path]))
            ):
                yield element

    def _iter_filter_keys(self) -> Iterator[str]:
        """Yield the globals, frame positions and choices that a save can have. A count is a position at 0."""
        old, positions = self._alignment.old, self._positions
        yield from old.variables
        yield from (f"{path}.0" for path in positions.containers.keys() & old.elements_by_path.keys())
        yield from (encoding.join_path(*position) for position in self._frame_positions)
        for choice in old.elements_by_kind[ElementKind.CHOICE]:
            if choice.counted_container:
                text = get_constant_text(choice)
                yield f"{choice.path} {choice.counted_container.path}" + ("" if text is None else f" {text}")
        # A line also ends in the middle of an expression that prints a string with a newline.
        for container in {line.container for line in positions.lines.values()}:
            for index, instruction in enumerate(container.instructions, 1):
                if instruction is Command.PRINT:
                    yield encoding.join_path(container.path, index)


def _add_recovery_points(removed_groups: list[list[StoryElement]], positions: PositionMap) -> None:
    """Add, after each choice point of `removed_groups`, where play continues if no other choice is left."""
    for choices in removed_groups:
        assert choices[0].choice_group
        fallback = positions.approximate_position(*choices[0].choice_group)
        for path, index in map(encoding.split_position, (choice.path for choice in choices)):
            positions.resume_points[path, index + 1] = fallback
