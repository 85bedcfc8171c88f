"""Applies an `Upgrade` to one of inkle's saves. Both game loaders mirror this file, method by method."""

import json
import math
from enum import StrEnum
from typing import Any, NamedTuple, Protocol

from inkterm.errors import MigrationError
from inkterm.migration.export.encoding import (
    get_parent,
    iter_prefixes,
    join_path,
    look_up_prefix,
    make_choice_key,
)
from inkterm.migration.export.mapper import Mapper
from inkterm.migration.export.schema import STORY_START, Upgrade
from inkterm.migration.export.state import (
    Json,
    create_flow,
    create_frame,
    get_choice_frames,
    get_position,
    is_running,
    iter_frame_positions,
    move_frame,
)
from inkterm.migration.rules import ANY_ENDING
from inkterm.runtime.call_stack import FUNCTION, HOST_CALL
from inkterm.saves.inkle.schema import DEFAULT_FLOW
from inkterm.story_format.container import get_knot_path
from inkterm.story_format.instructions import RETURN_TARGET

_PLACEHOLDER_CHOICE = {
    "text": "",
    "index": 0,
    "originalChoicePath": "",
    "originalThreadIndex": 0,
    "targetPath": "0",
}


class Notice(StrEnum):
    """A reason for review that only the save can show."""

    NO_CHOICES = "No choice is on offer at the saved position any more, so play continues from there."
    CHOICES_FAILED = "The changed choices could not be evaluated, so only the others are offered."
    SEVERAL_VERSIONS = "The save fits several old versions, with different results."
    UNKNOWN_COUNTS = "The save has visit counts that its version of the story cannot produce."


class Runtime(Protocol):
    """Runs ink from a state that has one flow, and discards all other effects."""

    def generate_choices(self, state: Json) -> list[Json] | None:
        """Return the `text`, `tags`, `originalChoicePath` and `targetPath` of each; None on an error."""

    def run_program(self, story_json: str, state: Json) -> tuple[Json, str | None]:
        """Return the resulting `variablesState`, and the error if the story failed."""


class _GroupRun(NamedTuple):
    """One evaluation of a group of choices. A thread can run twice."""

    group: str
    frames: list[Json]
    choices: list[Json]


class Applier:
    """Migrates the state `saved`, which is not modified."""

    def __init__(self, upgrade: Upgrade, saved: Json, runtime: Runtime) -> None:
        self._upgrade, self._saved, self._runtime = upgrade, saved, runtime
        self._state: Json = {}
        self.mapper = Mapper(upgrade)
        self.notices: list[Notice] = []
        self.redirect_targets: dict[str, str] = {}
        """By flow name, for the report."""

    def migrate_state(self) -> Json:
        upgrade, saved, mapper = self._upgrade, self._saved, self.mapper
        if upgrade.refusal:
            raise MigrationError(upgrade.refusal)
        self._add_path_facts()
        state: Json = saved | {
            "visitCounts": mapper.map_counts(saved["visitCounts"]),
            "turnIndices": mapper.map_counts(saved["turnIndices"]),
            "variablesState": mapper.map_globals(saved["variablesState"]),
            "evalStack": [*map(mapper.map_value, saved["evalStack"])],
        }
        self._state = state
        state.pop("currentDivertTarget", None)
        for path, set_indices in upgrade.inferred_visits.items():
            total, pending, entered, witnessed = map(mapper.count_facts, set_indices)
            if count := max(total - bool(pending) + bool(entered), min(witnessed, 1)):
                state["visitCounts"].setdefault(path, count)
        if upgrade.program:
            self._run_program(upgrade.program)
        for tests, name, text in upgrade.assignments:
            if mapper.passes_tests(tests):
                state["variablesState"][name] = json.loads(text)
        state["flows"] = {name: self._map_flow(name, flow) for name, flow in saved["flows"].items()}
        return state

    def _add_path_facts(self) -> None:
        upgrade, fact_counts = self._upgrade, self.mapper.fact_counts
        for path, count in self._saved["visitCounts"].items():
            fact_counts[look_up_prefix(upgrade.visit_regions, path, 0)] += max(count, 0)
        for flow in self._saved["flows"].values():
            positions = [make_choice_key(choice["targetPath"]) for choice in flow["currentChoices"]]
            positions += [] if positions or is_running(flow) else [ANY_ENDING]
            for position in (*positions, *iter_frame_positions(flow)):
                fact_counts[look_up_prefix(upgrade.position_regions, position, 0)] += 1

    def _run_program(self, program: str) -> None:
        upgrade, saved = self._upgrade, self._saved
        inputs, counts, turn_indices = {}, {}, {}
        for variable, (name, text) in upgrade.program_inputs.items():
            token = saved["variablesState"].get(name, json.loads(text))
            inputs[variable] = _replace_target(upgrade.input_targets, token) or token
        for path, (old_path, pending_set) in upgrade.program_counts.items():
            pending_count = min(self.mapper.count_facts(pending_set), 1)
            counts[path] = max(saved["visitCounts"].get(old_path, 0) - pending_count, 0)
            if old_path in saved["turnIndices"]:
                turn_indices[path] = saved["turnIndices"][old_path]
        state = self._create_call_state([create_frame(STORY_START)], 0)
        state |= {"variablesState": inputs, "visitCounts": counts, "turnIndices": turn_indices}
        results, error = self._runtime.run_program(program, state)
        if error is not None:
            label = upgrade.statement_labels[results.get(upgrade.progress_variable or "", 0)]
            raise MigrationError(f"{label} fails on this save: {error}")
        for variable, name in upgrade.program_outputs.items():
            token = results.get(variable, 0)
            target = _replace_target(upgrade.output_targets, token)
            self._state["variablesState"][name] = target or self.mapper.map_value(
                token, upgrade.program_items
            )

    def _create_call_state(self, frames: list[Json], choice_count: int) -> Json:
        """Return the migrated state, with one flow that runs `frames` as a host call."""
        flow = create_flow([*frames[:-1], frames[-1] | {"type": HOST_CALL}])
        flow["currentChoices"] = [_PLACEHOLDER_CHOICE] * choice_count
        return self._state | {"flows": {DEFAULT_FLOW: flow}, "currentFlowName": DEFAULT_FLOW, "evalStack": []}

    def _map_flow(self, name: str, flow: Json) -> Json:
        upgrade, mapper, saved_threads = self._upgrade, self.mapper, flow["callstack"]["threads"]
        if target := self._find_redirect(flow):
            self.redirect_targets[name] = target
            for path in filter(None, iter_prefixes(target)):
                self._state["visitCounts"][path] = self._state["visitCounts"].get(path, 0) + 1
                self._state["turnIndices"][path] = self._state["turnIdx"]
            frames = _list_tunnel_frames(flow) if target in upgrade.returning_targets else []
            return self._resume_flow(name, frames, join_path(target, 0))
        threads = []
        for thread in saved_threads:
            saved_frames, is_suspended = thread["callstack"], thread is not saved_threads[-1]
            position = get_position(saved_frames[-1])
            table = upgrade.call_sites if is_suspended else upgrade.resume_points
            if not (new_frames := mapper.map_frames(saved_frames, mapper.map_position(table, position))):
                new_position = mapper.map_position(upgrade.resume_points, position, is_suspended)
                return self._resume_flow(name, saved_frames, new_position)
            threads.append({"callstack": new_frames, "threadIndex": thread["threadIndex"]})
            if knot_path := mapper.map_container(get_knot_path(thread.get("previousContentObject", ""))):
                threads[-1]["previousContentObject"] = knot_path
        offers, saved_choices = self._map_choices(flow), flow["currentChoices"]
        # A choice without text is a fallback, which the runtime takes only while it generates a menu.
        if len(offers) < len(saved_choices) and not (is_running(flow) or any(c["text"] for c, _ in offers)):
            choice = saved_choices[-1]
            start = self._get_menu_start(get_parent(choice["targetPath"]))
            self.notices += [Notice.NO_CHOICES] if start else []
            start = start or mapper.map_position(upgrade.resume_points, choice["originalChoicePath"], 1)
            return self._resume_flow(name, get_choice_frames(flow, choice), start)
        counter, choices, choice_threads = flow["callstack"]["threadCounter"], [], {}
        for index, (choice, frames) in enumerate(offers):
            counter, path = counter + 1, choice["originalChoicePath"]
            choices.append(choice | {"index": index, "originalThreadIndex": counter})
            choice_threads[str(counter)] = {
                "callstack": [*frames[:-1], move_frame(frames[-1], path)],
                "threadIndex": counter,
                "previousContentObject": path,
            }
        call_stack = {"threads": threads, "threadCounter": counter}
        return flow | {"callstack": call_stack, "currentChoices": choices, "choiceThreads": choice_threads}

    def _find_redirect(self, flow: Json) -> str | None:
        if is_running(flow):
            keys, positions = [], [get_position(_list_tunnel_frames(flow)[-1])]
        else:
            keys = [choice["originalChoicePath"] for choice in flow["currentChoices"]]
            # A host call overwrites the last executed path, so the last choice also identifies the knot.
            positions = [flow["callstack"]["threads"][-1].get("previousContentObject"), *keys[-1:]]
        # A flow in a tunnel is also in the knot of its call, which matters once that call is removed.
        call_sites = self._upgrade.call_sites
        positions += (p for p in iter_frame_positions(flow) if not self.mapper.map_position(call_sites, p))
        keys += (get_knot_path(position) for position in positions if position and position != STORY_START)
        keys += [] if flow["currentChoices"] or is_running(flow) else [ANY_ENDING]
        return next(filter(None, map(self._upgrade.redirects.get, keys)), None)

    def _resume_flow(self, name: str, saved_frames: list[Json], position: str | None) -> Json:
        """Return a flow that continues at the new `position`, or else after the nearest call that remains."""
        if name == self._state["currentFlowName"]:
            self._state["evalStack"] = []
        while saved_frames:
            if frames := self.mapper.map_frames(saved_frames, position or None):
                return create_flow([*frames[:-1], frames[-1] | {"exp": False}])
            saved_frames = saved_frames[:-1]
            call_position = get_position(saved_frames[-1]) if saved_frames else ""
            position = self.mapper.map_position(self._upgrade.resume_points, call_position, 1)
        if not position and self._upgrade.restart_frames:
            return create_flow(json.loads(self._upgrade.restart_frames))
        return create_flow([create_frame(position or STORY_START)])

    def _map_choices(self, flow: Json) -> list[tuple[Json, list[Json]]]:
        """Return each choice that the new story offers, with its frames."""
        offers: list[tuple[Json, list[Json]]] = []
        groups_by_target: dict[str, str] = {}
        for group, saved_frames, saved_choices in self._list_group_runs(flow):
            choices = [*filter(None, map(self._map_choice, saved_choices))]
            start = self._get_menu_start(group)
            position = start or (choices[0]["originalChoicePath"] if choices else None)
            if not (frames := self.mapper.map_frames(saved_frames, position)):
                continue
            frames[-1]["temp"].pop(RETURN_TARGET, None)
            for choice in self._rebuild_menu(group, choices, frames, len(offers)) if start else choices:
                # Two groups that were merged each rebuild the same menu.
                if groups_by_target.setdefault(choice["targetPath"], group) == group:
                    offers.append((choice, frames))
        return offers

    def _list_group_runs(self, flow: Json) -> list[_GroupRun]:
        """Return the runs that offer a choice, and each that they prove to have offered none."""
        runs: list[_GroupRun] = []
        previous_key = None
        for choice in flow["currentChoices"]:
            frames, group = get_choice_frames(flow, choice), get_parent(choice["targetPath"])
            temps = [entry for entry in frames[-1].get("temp", {}).items() if entry[0] != RETURN_TARGET]
            key = group, frames[:-1], temps
            if key != previous_key or any(c["targetPath"] == choice["targetPath"] for c in runs[-1].choices):
                runs.append(_GroupRun(group, frames, []))
            runs[-1].choices.append(choice)
            previous_key = key
        for offered_group, frames, _ in [*runs]:
            order = self._upgrade.group_orders.get(offered_group, [])
            for rank, group in enumerate(order):
                index = next((i for i, run in enumerate(runs) if run.group in order[rank + 1 :]), len(runs))
                if all(run.group != group for run in runs) and (index < len(runs) or not is_running(flow)):
                    runs.insert(index, _GroupRun(group, frames, []))
        return runs

    def _map_choice(self, choice: Json) -> Json | None:
        position = self.mapper.map_position(self._upgrade.call_sites, choice["originalChoicePath"])
        target = self.mapper.map_container(choice["targetPath"])
        return (
            choice | {"originalChoicePath": position, "targetPath": target} if position and target else None
        )

    def _get_menu_start(self, group: str) -> str | None:
        if (menu := self._upgrade.menus.get(group)) is None:
            return None
        return join_path(menu[3] if len(menu) > 3 else self.mapper.map_container(group) or "", menu[0])

    def _rebuild_menu(
        self, group: str, choices: list[Json], frames: list[Json], choice_count: int
    ) -> list[Json]:
        """Return `choices` in their new order, with the changed ones evaluated from the innermost frame."""
        indices, sequence_paths = self._upgrade.menus[group][1:3]
        prefix = join_path(frames[-1]["cPath"], "")

        def get_index(choice: Json) -> float:
            name = choice["originalChoicePath"].removeprefix(prefix).partition(".")[0]
            return (
                int(name)
                if choice["originalChoicePath"].startswith(prefix) and name.isdecimal()
                else math.inf
            )

        if indices:
            state = self._create_call_state(frames, choice_count)
            counts = state["visitCounts"]
            state["visitCounts"] = counts | {path: max(counts.get(path, 0) - 1, 0) for path in sequence_paths}
            if (generated := self._runtime.generate_choices(state)) is None:
                self.notices.append(Notice.CHOICES_FAILED)
            else:
                choices = [choice for choice in choices if get_index(choice) not in indices]
                choices += (choice for choice in generated if get_index(choice) in indices)
        return sorted(choices, key=get_index)


def _replace_target(table: dict[str, str], token: Any) -> Json | None:
    path = table.get(token.get("^->", "")) if isinstance(token, dict) else None
    return {"^->": path} if path else None


def _list_tunnel_frames(flow: Json) -> list[Json]:
    """Return the frames of the last choice, or else of the main thread, without those of functions."""
    if flow["currentChoices"] and not is_running(flow):
        return get_choice_frames(flow, flow["currentChoices"][-1])
    return [frame for frame in flow["callstack"]["threads"][0]["callstack"] if frame["type"] != FUNCTION]
