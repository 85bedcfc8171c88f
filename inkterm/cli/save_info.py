"""The data that `inkterm inspect` reports about a save. The explicit field names are its JSON keys."""

import math
import time
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from inkterm.reading.paragraphs import describe_action, describe_host_operation, get_story_title
from inkterm.runtime.call_stack import FRAME_DEPTH
from inkterm.runtime.state_keys import is_global
from inkterm.runtime.turn import Resume, Turn
from inkterm.saves.formats import read_slots
from inkterm.saves.inkle.position import infer_knot_path
from inkterm.saves.inkle.schema import Flow, decode_global_values, parse_save
from inkterm.saves.record import Strategy
from inkterm.saves.snapshot import Snapshot
from inkterm.story import Story
from inkterm.values.lists import InkList
from inkterm.values.numbers import format_float
from inkterm.values.types import DivertTarget, Value, format_literal

_INKLE_TUNNEL_FRAME_TYPE = 0


class ListInfo(Struct, frozen=True):
    item_names: list[str] = field(name="list")


class DivertInfo(Struct, frozen=True):
    target_path: str = field(name="divert")


type JsonValue = bool | int | float | str | ListInfo | DivertInfo | None


class ChangeInfo(Struct, frozen=True):
    turn_number: int = field(name="turn")
    value: JsonValue = field(name="value")
    literal: str = field(name="text")


class VariableInfo(Struct, frozen=True):
    value: JsonValue = field(name="value")
    literal: str = field(name="text")
    history: list[ChangeInfo] = field(name="history")


class StepInfo(Struct, frozen=True):
    """The action of a turn, or a host operation after it."""

    turn_number: int = field(name="turn")
    runner_name: str = field(name="runner")
    choice_index: int | None = field(name="choice")
    description: str = field(name="text")


class RunnerInfo(Struct, frozen=True):
    name: str = field(name="name")
    knot_path: str = field(name="place")
    tunnel_depth: int = field(name="tunnels")
    choice_texts: list[str] = field(name="choices")
    is_mid_turn: bool = field(name="mid_turn")
    error: str | None = field(name="error")


class StoryInfo(Struct, frozen=True):
    title: str = field(name="title")
    identity: str = field(name="identity")


class SaveInfo(Struct, frozen=True):
    format_name: str = field(name="format")
    saved_at: str | None = field(name="saved_at")
    """Local time in ISO 8601. None for inkle's format, which has no timestamp."""
    story: StoryInfo | None = field(name="story")
    seed: int = field(name="seed")
    last_turn_number: int = field(name="turn")
    marked_turn_number: int | None = field(name="marked_turn")
    strategy_support: dict[str, bool] = field(name="strategies")
    runners: list[RunnerInfo] = field(name="runners")
    steps: list[StepInfo] = field(name="path")
    variables: dict[str, VariableInfo] = field(name="variables")


def read_save_infos(path: Path, saved_story: Story | None) -> dict[str, SaveInfo]:
    """Read each save at `path`, by slot label. For inkle's format, `saved_story` adds the initial values."""
    if slots := read_slots(path):
        return {slot.label: _create_inkle_info(slot.state_json, slot.name, saved_story) for slot in slots}
    return {"": _create_save_info(Snapshot.from_file(path))}


def _create_inkle_info(data: str, name: str, saved_story: Story | None) -> SaveInfo:
    save = parse_save(data, name)
    format_name, last_turn_number = f"inkle's, inkSaveVersion {save.ink_save_version}", save.turn_idx + 1
    if saved_story:
        info = _create_save_info(Snapshot.from_inkle_json(data, saved_story, name=name))
        return replace(info, format_name=format_name, saved_at=None, last_turn_number=last_turn_number)
    runners = [_convert_inkle_flow(runner_name, flow) for runner_name, flow in save.runners.items()]
    is_in_tunnel = any(runner.tunnel_depth for runner in runners)
    return SaveInfo(
        format_name=format_name,
        saved_at=None,
        story=None,
        seed=save.story_seed,
        last_turn_number=last_turn_number,
        marked_turn_number=None,
        strategy_support=dict.fromkeys(map(str, Strategy), True)
        | {"replay": False, "knot": not is_in_tunnel},
        runners=runners,
        steps=[],
        variables={
            variable_name: VariableInfo(*_encode_value(value), history=[])
            for variable_name, value in decode_global_values(save, name).items()
        },
    )


def _create_save_info(snapshot: Snapshot) -> SaveInfo:
    stored_story = snapshot.stored_story
    # `snapshot.story` would also validate the save against the story, which only playing requires.
    story = stored_story if isinstance(stored_story, Story) else stored_story.decode_story()
    variables = {}
    for name, (turn_numbers, values, _) in snapshot.histories.items():
        if is_global(name):
            changes = zip(turn_numbers, values, strict=True)
            history = [ChangeInfo(turn_number, *_encode_value(value)) for turn_number, value in changes]
            variables[name] = VariableInfo(*_encode_value(values[-1]), history=history)
    return SaveInfo(
        format_name="inksave",
        saved_at=time.strftime("%Y-%m-%dT%H:%M:%S", time.localtime(snapshot.saved_at)),
        story=StoryInfo(get_story_title(story), snapshot.story_identity),
        seed=snapshot.seed,
        last_turn_number=snapshot.turns[-1].number,
        marked_turn_number=snapshot.pinned_turn_number,
        strategy_support={name: snapshot.can_be_migrated(name) for name in map(str, Strategy)},
        runners=[*map(_create_runner_info, snapshot.runners.values())],
        steps=[step for turn in snapshot.turns for step in _iter_steps(turn)],
        variables=variables,
    )


def _create_runner_info(turn: Turn) -> RunnerInfo:
    depths = (frame[FRAME_DEPTH] if frame else 0 for frame, _, _ in turn.choice_contexts)
    return RunnerInfo(
        name=turn.runner,
        knot_path=turn.place,
        tunnel_depth=min(depths, default=0),
        choice_texts=[choice.text for choice in turn.choices],
        is_mid_turn=False,
        error=turn.error,
    )


def _convert_inkle_flow(name: str, flow: Flow) -> RunnerInfo:
    thread = flow.thread
    return RunnerInfo(
        name=name,
        knot_path=infer_knot_path(flow, None),
        tunnel_depth=sum(frame.type == _INKLE_TUNNEL_FRAME_TYPE for frame in thread.callstack[1:]),
        choice_texts=[choice.text for choice in flow.current_choices if choice.text and not flow.is_mid_turn],
        is_mid_turn=flow.is_mid_turn,
        error=None,
    )


def _iter_steps(turn: Turn) -> Iterator[StepInfo]:
    if turn.number and not isinstance(turn.action, Resume):
        choice_index = turn.action if turn.choice and isinstance(turn.action, int) else None
        yield StepInfo(turn.number, turn.runner, choice_index, describe_action(turn))
    for operation in turn.host_operations:
        yield StepInfo(turn.number, turn.runner, None, describe_host_operation(operation))


def _encode_value(value: Value) -> tuple[JsonValue, str]:
    """Return `value` in its JSON form and as an ink literal. The JSON form of infinity and NaN is None."""
    literal = format_literal(value)
    match value:
        case InkList():
            return ListInfo([f"{item.origin}.{item.name}" for item in value]), literal
        case DivertTarget():
            return DivertInfo(value.path), literal
        case float():
            return float(format_float(value)) if math.isfinite(value) else None, literal
    return value, literal
