"""The tables of the exported plan for its value program."""

import json
import re
from collections.abc import Iterator

import msgspec

from inkterm.analysis.data_flow import DataFlow
from inkterm.analysis.elements import StoryElement
from inkterm.migration.export.anchors import AnchorKind
from inkterm.migration.export.encoding import Position, join_path
from inkterm.migration.export.facts import FactSets
from inkterm.migration.export.positions import PositionMap
from inkterm.migration.export.schema import Upgrade
from inkterm.migration.export.values import find_changed_items, format_token, remove_directory
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.plan import MigrationPlan, get_plan
from inkterm.migration.strategies.rule_values import describe_missing_path
from inkterm.migration.value_program import ValueProgram
from inkterm.migration.variable_sites import WRITE_KINDS, Site, SiteKind, VariableSites
from inkterm.runtime.declarations import compute_initial_values
from inkterm.saves.inkle.writer import format_document
from inkterm.story_format.instructions import VariableWrite
from inkterm.values.lists import InkList

_GENERATED_PREFIX = re.compile(r'(?<=")inkterm_(?=(choice_)?[0-9]+\\?")')
_DIVERT_OPCODES = '"^->"', '"readc"', '"turns"'


def write_program_tables(
    tables: Upgrade, program: ValueProgram, alignment: Alignment, positions: PositionMap, facts: FactSets
) -> None:
    program = _shorten_names(program)
    old_story, new_story, plan = alignment.old.story, alignment.new.story, get_plan(alignment)
    old_values, new_values = (story.get_cached(compute_initial_values) for story in (old_story, new_story))
    inputs = {variable: (name, old_values[name]) for variable, name in program.saved_inputs.items()}
    inputs |= {variable: ("", new_values[name]) for variable, name in program.new_inputs.items()}
    # An older runtime refuses a story with a later inkVersion than the game's own.
    document = json.loads(program.story_json) | {"inkVersion": new_story.version}
    if (
        program.saved_inputs
        or any(isinstance(value, InkList) for _, value in inputs.values())
        or '"list"' in program.story_json
    ):
        tables.program_items = find_changed_items(program.story, program.list_items)
    else:
        document["listDefs"] = {}
    tables.program = format_document(document)
    tables.program_inputs = {key: (name, format_token(value)) for key, (name, value) in inputs.items()}
    for path, old_path in program.count_inputs.items():
        pending = (
            join_path(*position) for position in _find_pending_positions(alignment, plan, positions, old_path)
        )
        tables.program_counts[path] = old_path, facts.add_set(positions=pending)
    tables.assignments += _iter_opening_resets(program, alignment, positions, facts)
    tables.program_outputs = program.derived_outputs | program.outputs
    if any(opcode in program.story_json for opcode in _DIVERT_OPCODES):
        tables.input_targets, tables.output_targets = program.divert_inputs, program.divert_outputs
    tables.progress_variable = program.progress_variable
    tables.statement_labels = [remove_directory(label, new_story) for label in program.statement_labels]
    if program.uncounted_paths:
        tables.refusal = remove_directory(describe_missing_path(program, alignment.old), new_story)


def _iter_opening_resets(
    program: ValueProgram, alignment: Alignment, positions: PositionMap, facts: FactSets
) -> Iterator[tuple[list[int], str, str]]:
    """Yield the value of each derived global for a save before a write to it in the story's opening lines.

    The program takes those writes as made, and the game would repeat them.
    """
    story = alignment.new.story
    flow = story.get_cached(DataFlow)
    for name in program.derived_outputs.values():
        value, passed_paths = story.get_cached(compute_initial_values)[name], set[str]()
        sites = story.get_cached(VariableSites).sites_by_name[name]
        writes = [
            (_find_preceding_positions(flow, positions, name, s), s) for s in sites if s.kind in WRITE_KINDS
        ]
        for paths, site in sorted(writes, key=lambda write: len(write[0])):
            if paths - passed_paths:
                yield facts.add_exclusive_tests(paths - passed_paths), name, format_token(value)
            passed_paths |= paths
            if paths and site.kind is SiteKind.ASSIGNMENT:
                value = site.constant
            elif paths and isinstance(value, int | float) and isinstance(site.constant, int | float):
                value += site.constant


def _find_preceding_positions(flow: DataFlow, positions: PositionMap, name: str, site: Site) -> set[str]:
    """Return the old positions before the write `site`, if it is on the straight path from the start."""
    nodes = [site.segment.id]
    while sources := flow.reachable_nodes.intersection(flow.predecessors[nodes[-1]]):
        source, *others = sources
        if others or source in nodes or source >= flow.dynamic_node:
            return set()
        # Past a branch or a choice, the write depends on a visit count, which has its own pending positions.
        if len(flow.successors[source]) > 1 and source not in flow.calls:
            return set()
        nodes.append(source)
    segment, paths = site.segment, set[str]()
    indices = (
        i for i, op in enumerate(segment.instructions) if type(op) is VariableWrite and op.name == name
    )
    write_index, earlier_nodes = segment.start + next(indices, 0), {*nodes[1:]}
    for position, new_position in positions.resume_points.items():
        for node in flow.find_nodes([join_path(*new_position)] if new_position else []):
            is_after = (
                new_position and new_position[0] == segment.container.path and new_position[1] > write_index
            )
            if node in earlier_nodes or (node == segment.id and not is_after):
                paths.add(join_path(*position))
    return paths


def _shorten_names(program: ValueProgram) -> ValueProgram:
    """Replace the prefix of the generated names with `$`, which no name in ink source can have."""
    data = _GENERATED_PREFIX.sub("$", msgspec.json.encode(program).decode())
    return msgspec.json.decode(data, type=ValueProgram)


def _find_pending_positions(
    alignment: Alignment, plan: MigrationPlan, positions: PositionMap, old_path: str
) -> list[Position]:
    """Return the points in the container `old_path` that precede its assignment of a derived global.

    The new story will run that assignment, so the value program must not count this visit as well.
    """
    assert plan.value_program
    old: StoryElement | None = alignment.old.elements_by_path.get(old_path)
    new = old and alignment.old_to_new.get(old)
    if not (new and new.counted_container):
        return []
    names, matching = plan.value_program.derived_outputs.values(), positions.matching
    owner = new if new in matching.new_by_owner else new.parent
    anchors = matching.new_by_owner.get(owner, []) if owner else []
    anchors = [anchor for anchor in anchors if new.counted_container in anchor.container.ancestry]
    indices = [
        i for i, anchor in enumerate(anchors) if anchor.kind is AnchorKind.ASSIGNMENT and anchor.name in names
    ]
    if not indices:
        return []
    preceding = set(anchors[: indices[0]])
    lines = (
        position for position, line in positions.lines.items() if matching.old_to_new.get(line) in preceding
    )
    return [(old_path, 0), *lines]
