"""Accessors for one of inkle's saves, as parsed JSON in the shape of save version 10."""

from collections.abc import Iterator
from typing import Any

from inkterm.migration.export.encoding import join_path, split_position
from inkterm.runtime.call_stack import TUNNEL
from inkterm.saves.inkle.schema import DEFAULT_FLOW

type Json = dict[str, Any]

_FLOW_KEYS = "outputStream", "currentChoices", "choiceThreads"


def nest_flow(document: Json) -> Json:
    """Return `document` in the shape of save version 10. Version 8 has its only flow at the top level."""
    if "flows" in document:
        return {"currentFlowName": DEFAULT_FLOW} | document
    flow = {key: document[key] for key in _FLOW_KEYS if key in document}
    state = {key: value for key, value in document.items() if key not in (*_FLOW_KEYS, "callstackThreads")}
    flows = {DEFAULT_FLOW: {"callstack": document["callstackThreads"], **flow}}
    return state | {"flows": flows, "currentFlowName": DEFAULT_FLOW}


def get_position(frame: Json) -> str:
    """Return an empty string for the innermost frame of a flow that has stopped."""
    return join_path(frame["cPath"], frame["idx"]) if "cPath" in frame else ""


def move_frame(frame: Json, position: str) -> Json:
    path, index = split_position(position)
    return frame | {"cPath": path, "idx": index}


def create_frame(position: str) -> Json:
    return move_frame({"exp": False, "type": TUNNEL}, position)


def create_flow(frames: list[Json]) -> Json:
    call_stack = {"threads": [{"callstack": frames, "threadIndex": 0}], "threadCounter": 0}
    return {"callstack": call_stack, "outputStream": [], "currentChoices": []}


def is_running(flow: Json) -> bool:
    return "cPath" in flow["callstack"]["threads"][-1]["callstack"][-1]


def get_choice_frames(flow: Json, choice: Json) -> list[Json]:
    index = choice["originalThreadIndex"]
    thread = next((thread for thread in flow["callstack"]["threads"] if thread["threadIndex"] == index), None)
    frames: list[Json] = (thread or flow["choiceThreads"][str(index)])["callstack"]
    return frames


def iter_frame_positions(flow: Json) -> Iterator[str]:
    """Yield the position of each frame of `flow`, except those at choice points."""
    call_stacks = [thread["callstack"] for thread in flow["callstack"]["threads"]]
    call_stacks += [get_choice_frames(flow, choice)[:-1] for choice in flow["currentChoices"]]
    return filter(None, (get_position(frame) for frames in call_stacks for frame in frames))
