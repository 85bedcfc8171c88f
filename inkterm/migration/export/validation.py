"""Rejects a save that a runtime would load, and fail on later. Both game loaders make the same checks."""

from typing import Any

from inkterm.migration.export.encoding import split_position
from inkterm.migration.export.schema import STORY_START
from inkterm.migration.export.state import Json, get_choice_frames, get_position
from inkterm.runtime.call_stack import HOST_CALL, TUNNEL
from inkterm.saves.inkle.schema import decode_temp_value
from inkterm.saves.inkle.stamp import STAMP_KEY
from inkterm.story import Story
from inkterm.story_format.instructions import ChoicePoint


def validate_fields(state: Json) -> None:
    """Make the checks that `parse_save` omits because inkterm does not need those fields."""
    _require(state["currentFlowName"] in state["flows"], "currentFlowName")
    for key in ("currentDivertTarget", STAMP_KEY):
        _require(type(state.get(key, "")) is str, key)
    tokens = [*state["variablesState"].values(), *state["evalStack"]]
    for flow in state["flows"].values():
        _require(type(flow["callstack"].get("threadCounter")) is int, "threadCounter")
        for thread in (*flow["callstack"]["threads"], *flow.get("choiceThreads", {}).values()):
            _require(thread.get("previousContentObject", "") is not None, "previousContentObject")
            for frame in thread["callstack"]:
                _require(TUNNEL <= frame["type"] <= HOST_CALL, "a frame's type")
                has_position = frame.get("cPath") is not None and "idx" in frame
                is_stopped = frame is thread["callstack"][-1] and frame.keys().isdisjoint(("cPath", "idx"))
                _require(has_position or is_stopped, "a frame's position")
                tokens += (temps := frame.get("temp", {}).values())
                levels = [token.get("ci", 0) for token in temps if isinstance(token, dict)]
                depth = len(thread["callstack"])
                _require(all(type(level) is int and level <= depth for level in levels), "a reference")
        for choice in flow["currentChoices"]:
            _require(type(choice.get("index")) is int and choice.get("tags", ()) is not None, "a choice")
            get_choice_frames(flow, choice)
        tokens += (token for token in flow["outputStream"] if not _is_output_command(token))
    for token in tokens:
        decode_temp_value(token)
        origins: Any = token.get("origins", []) if isinstance(token, dict) else []
        _require(type(origins) is list and all(type(name) is str for name in origins), "a list's origins")


def validate_positions(state: Json, story: Story) -> None:
    """Require that each frame and choice of `state` is at a position that `story` has."""
    story.root.resolve_path(state.get("currentDivertTarget", STORY_START))
    for flow in state["flows"].values():
        threads = *flow["callstack"]["threads"], *flow.get("choiceThreads", {}).values()
        for position in filter(None, (get_position(f) for thread in threads for f in thread["callstack"])):
            path, index = split_position(position)
            container = story.root.find_container(path)
            _require(
                container is not None and index <= container.instruction_count, f"the position {position}"
            )
        for path in filter(None, (thread.get("previousContentObject") for thread in threads)):
            story.root.resolve_path(path)
        for choice in flow["currentChoices"]:
            path, index = split_position(choice["originalChoicePath"])
            container, body = story.root.find_container(path), story.root.find_container(choice["targetPath"])
            points = container.instructions[index : index + 1] if container else []
            _require(
                any(
                    type(p) is ChoicePoint
                    and body
                    and container
                    and container.find_container(p.target) is body
                    for p in points
                ),
                f"the choice at {choice['originalChoicePath']}",
            )


def _is_output_command(token: object) -> bool:
    return token in ("<>", "#", "/#", "str") or (isinstance(token, dict) and isinstance(token.get("#"), str))


def _require(is_valid: bool, subject: str) -> None:
    if not is_valid:
        raise ValueError(f"{subject[:100]} is invalid")
