"""Runs a plan's `ValueProgram` on the state of a saved game."""

from collections.abc import Mapping
from typing import NamedTuple

from inkterm.analysis.outline import Outline
from inkterm.game.timeline import Timeline
from inkterm.migration.plan import MigrationPlan
from inkterm.migration.value_program import ValueProgram
from inkterm.runtime.state_keys import make_last_visit_key
from inkterm.runtime.turn import Turn
from inkterm.values.lists import InkList
from inkterm.values.types import DivertTarget, Value


def describe_missing_path(program: ValueProgram, old: Outline) -> str:
    """Return why `program`, which has `uncounted_paths`, fails on a save without a path."""
    choice = old.elements_by_path[min(program.uncounted_paths)]
    label = next((text for text in program.statement_labels if "TAKEN" in text), program.statement_labels[-1])
    return (
        f"{label} fails on this save: it has no path, and its story did not count the {choice.title}."
        " Test a variable or a once-only choice."
    )


class ProgramResult(NamedTuple):
    """The outputs of a `ValueProgram`, by new name. After a failure there are none."""

    values: Mapping[str, Value] = {}
    derived_values: Mapping[str, Value] = {}
    failure: str | None = None
    """The rule that failed, and the cause."""


class ValueProgramRunner:
    def __init__(self, plan: MigrationPlan, program: ValueProgram, new_timeline: Timeline) -> None:
        self._plan, self._program, self._new_story = plan, program, new_timeline.story
        self._timeline = Timeline(program.story, 0, {})
        self._new_values = {
            variable: new_timeline.initial_values[name] for variable, name in program.new_inputs.items()
        }
        self._counted_paths = {*program.count_inputs.values()}
        self._input_keys = {*program.saved_inputs.values(), *map(make_last_visit_key, self._counted_paths)}

    def is_affected_by(self, saved_turn: Turn) -> bool:
        """Return whether `saved_turn` can have changed an input."""
        return (
            self._program.reads_turn_index
            or bool(self._program.uncounted_paths)
            or not self._input_keys.isdisjoint(saved_turn.changed_keys)
            or not self._counted_paths.isdisjoint(saved_turn.visits)
        )

    def run_program(self, saved: Timeline, taken_counts: Mapping[str, int]) -> ProgramResult:
        """Return the outputs for the last turn of `saved`. `taken_counts` has its `uncounted_paths`."""
        program, timeline = self._program, self._timeline
        values = {
            variable: self._map_input(saved.values[name]) for variable, name in program.saved_inputs.items()
        }
        counts = {}
        for path, old_path in program.count_inputs.items():
            counts[path] = taken_counts.get(old_path) or saved.visit_counts.get(old_path, 0)
            values[make_last_visit_key(path)] = saved.values.get(make_last_visit_key(old_path))
        timeline.assign_values(self._new_values | values)
        timeline.add_visit_counts(counts)
        turn = timeline.run_block(timeline.program.start_block, None, {}, saved.turns[-1].turn_index)
        if error := turn.metadata.error:
            label = program.statement_labels[timeline.values[program.progress_variable]]
            result = ProgramResult(failure=f"{label} fails on this save: {error.message}")
        else:
            result = ProgramResult(
                self._read_outputs(program.outputs), self._read_outputs(program.derived_outputs)
            )
        timeline.rollback_turn(turn)
        timeline.add_visit_counts(counts, -1)
        return result

    def _map_input(self, value: Value) -> Value:
        if type(value) is DivertTarget:
            return DivertTarget(self._program.divert_inputs.get(value.path, value.path))
        return value

    def _read_outputs(self, names_by_variable: Mapping[str, str]) -> dict[str, Value]:
        values = self._timeline.values
        return {name: self._map_output(values[variable]) for variable, name in names_by_variable.items()}

    def _map_output(self, value: Value) -> Value:
        program, plan = self._program, self._plan
        if type(value) is DivertTarget:
            return DivertTarget(
                program.divert_outputs.get(value.path) or plan.divert_targets.get(value.path, value.path)
            )
        if type(value) is InkList:
            items = (program.list_items.get(f"{item.origin}.{item.name}") for item in value.inserted)
            origins = (plan.list_origins.get(origin, origin) for origin in value.origins)
            return InkList(
                filter(None, items), filter(self._new_story.list_definitions.__contains__, origins)
            )
        return value
