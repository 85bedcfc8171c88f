"""Encodes a record's last turn as a save that inkle's runtime and inkjs can load."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from inkterm.runtime.call_stack import FUNCTION, TUNNEL, ChoiceContext, Frame, Temps, iter_frames
from inkterm.runtime.declarations import compute_initial_values
from inkterm.runtime.program import Program
from inkterm.runtime.state_keys import (
    PREVIOUS_RANDOM_KEY,
    SEED_KEY,
    STACK_SIZE_KEY,
    make_stack_key,
    parse_last_visit_key,
)
from inkterm.runtime.turn import MAIN_RUNNER, Choice, Turn
from inkterm.saves.inkle.schema import DEFAULT_FLOW, MAX_SAVE_VERSION, MIN_SAVE_VERSION, translate_flow_name
from inkterm.saves.inkle.stamp import STAMP_KEY, compute_stamp
from inkterm.saves.record import GameRecord
from inkterm.story import Story
from inkterm.story_format.encoding import encode_output_line, encode_value
from inkterm.values.types import Value, is_identical

type JsonObject = dict[str, Any]

_SAVE_VERSIONS_BY_INK_VERSION = {21: MAX_SAVE_VERSION, 20: 9}
"""The save version of the oldest runtime that can play a story. Later runtimes read it too."""
_STOPPED_ELEMENT = {"exp": False, "type": TUNNEL}
_STRING_OR_NEGATIVE_INTEGRAL_FLOAT = re.compile(r'"(?:[^"\\]++|\\.)*+"|(-\d+\.0)(?=[,}\]])')


class GameState(NamedTuple):
    """The part of a game that inkle's format stores."""

    story: Story
    runners: Mapping[str, Turn]
    current_runner: str
    values: Mapping[str, Value]
    """The globals and the reserved keys."""
    visit_counts: Mapping[str, int]
    turn_index: int


class RunningThread(NamedTuple):
    """The position of a runner in mid-turn."""

    path: str
    frame: Frame | None
    temps: Temps


def encode_save(record: GameRecord) -> str:
    turn = record.turns[-1]
    return encode_state(
        GameState(
            record.story, record.runners, turn.runner, record.state, record.visit_counts, turn.turn_index
        )
    )


def encode_state(game_state: GameState, running_thread: RunningThread | None = None) -> str:
    """Return the JSON of `game_state`, whose current runner is in mid-turn if `running_thread` is given."""
    story, runners, current_runner, state, visit_counts, turn_index = game_state
    flows = {translate_flow_name(name): _encode_flow(turn, story) for name, turn in runners.items()}
    if MAIN_RUNNER not in runners:
        flows[DEFAULT_FLOW] = _create_flow({"callstack": [{"cPath": "", "idx": 0, **_STOPPED_ELEMENT}]})
    if running_thread:
        thread = {"callstack": encode_elements(*running_thread), "threadIndex": 0}
        flows[translate_flow_name(current_runner)]["callstack"]["threads"] = [thread]
    stack_size = size if isinstance(size := state.get(STACK_SIZE_KEY), int) else 0
    changed_globals = _select_changed_globals(state, story)
    turn_indices = {parse_last_visit_key(key): index for key, index in state.items() if index is not None}
    save_version = _SAVE_VERSIONS_BY_INK_VERSION.get(story.version, MIN_SAVE_VERSION)
    document: JsonObject = {
        "flows": flows,
        "currentFlowName": translate_flow_name(current_runner),
        "variablesState": {name: encode_value(value) for name, value in changed_globals.items()},
        "evalStack": [encode_value(state[make_stack_key(index)]) for index in range(stack_size)],
        "visitCounts": visit_counts,
        "turnIndices": {path: index for path, index in turn_indices.items() if path is not None},
        "turnIdx": turn_index,
        "storySeed": state[SEED_KEY],
        "previousRandom": state[PREVIOUS_RANDOM_KEY],
        "inkSaveVersion": save_version,
        "inkFormatVersion": story.version,
        STAMP_KEY: story.get_cached(compute_stamp),
    }
    is_flat = save_version == MIN_SAVE_VERSION and len(flows) == 1
    return format_document(flatten_flows(document) if is_flat else document)


def flatten_flows(document: JsonObject) -> JsonObject:
    """Return `document` in the shape of save version 8, which has its only flow at the top level."""
    flow = dict(document["flows"][DEFAULT_FLOW])
    other_keys = {key: value for key, value in document.items() if key not in ("flows", "currentFlowName")}
    return {"callstackThreads": flow.pop("callstack"), **flow, **other_keys}


def format_document(document: object) -> str:
    """Return compact JSON that both runtimes can parse."""
    # inkjs 2.4 fails to parse -2.0, but parses -2.00.
    return _STRING_OR_NEGATIVE_INTEGRAL_FLOAT.sub(
        lambda match: match[0] + "0" * bool(match[1]), json.dumps(document, separators=(",", ":"))
    )


def get_changed_globals(record: GameRecord) -> dict[str, Value]:
    """Return the globals that differ from their initial values. inkle's runtime saves only those."""
    return _select_changed_globals(record.variables, record.story)


def _select_changed_globals(values: Mapping[str, Value], story: Story) -> dict[str, Value]:
    initial_values = story.get_cached(compute_initial_values)
    return {
        name: values[name] for name, value in initial_values.items() if not is_identical(values[name], value)
    }


def get_choice_target_path(choice: Choice, story: Story) -> str:
    """Return the path of the body of `choice`, which inkle's runtime saves as `targetPath`."""
    _, body = story.get_cached(Program).get_choice_at(choice.choice_point_path)
    return body.path


def _encode_flow(turn: Turn, story: Story) -> JsonObject:
    pairs = list(zip(turn.choices, turn.choice_contexts, strict=True))
    main_thread_paths = [choice.choice_point_path for choice, (_, _, is_thread) in pairs if not is_thread]
    main_thread: JsonObject = {"callstack": [_STOPPED_ELEMENT]}
    if previous_path := main_thread_paths[-1] if main_thread_paths else turn.place:
        main_thread["previousContentObject"] = previous_path
    flow = _create_flow(main_thread)
    flow["callstack"]["threadCounter"] = len(pairs)
    # All lines are written, so that `currentText` after loading is the text that led to the choices.
    flow["outputStream"] = [
        token for line in turn.lines for token in encode_output_line(*line, story.version)
    ]
    flow["choiceThreads"] = {}
    for index, (choice, context) in enumerate(pairs):
        flow["choiceThreads"][index + 1] = _encode_thread(choice, context, story) | {"threadIndex": index + 1}
        flow["currentChoices"].append(
            {
                "text": choice.text,
                "index": index,
                "originalChoicePath": choice.choice_point_path,
                "originalThreadIndex": index + 1,
                "targetPath": get_choice_target_path(choice, story),
                "tags": choice.tags,
            }
        )
    return flow


def _create_flow(thread: JsonObject) -> JsonObject:
    """Return a flow that has only `thread`, with no output and no choices."""
    call_stack = {"threads": [thread | {"threadIndex": 0}], "threadCounter": 0}
    return {"callstack": call_stack, "outputStream": [], "currentChoices": []}


def _encode_thread(choice: Choice, context: ChoiceContext, story: Story) -> JsonObject:
    frame, temps, _ = context
    thread: JsonObject = {"callstack": encode_elements(choice.choice_point_path, frame, temps)}
    if previous_path := get_previous_content_path(choice, story):
        thread["previousContentObject"] = previous_path
    return thread


def encode_elements(
    current_path: str, innermost_frame: Frame | None, current_temps: Temps
) -> list[JsonObject]:
    # A frame has the kind of the call that it makes, and inkle's element that of the call that entered it.
    elements, entry_kind = [], TUNNEL
    for path, call_kind, temps, _, _ in reversed([*iter_frames(innermost_frame)]):
        elements.append(_encode_element(path, temps, entry_kind, is_evaluating=call_kind == FUNCTION))
        entry_kind = call_kind
    return [*elements, _encode_element(current_path, current_temps, entry_kind, is_evaluating=False)]


def _encode_element(path: str, temps: Temps, entry_kind: int, *, is_evaluating: bool) -> JsonObject:
    container_path, _, index = path.rpartition(".")
    element = {"cPath": container_path, "idx": int(index), "exp": is_evaluating, "type": entry_kind}
    return element | {"temp": {name: encode_value(value) for name, value in temps.items()}}


def get_previous_content_path(choice: Choice, story: Story) -> str:
    """Return the path executed before the choice point. Only its container affects visit counts."""
    container, index = story.root.resolve_path(choice.choice_point_path)
    if container.path == choice.origin_path and index and not container.get_child(index - 1):
        return container.get_child_path(index - 1)
    return choice.origin_path
