"""The structs of inkle's saves, and the parsing that does not need the story.

Each field is named after its JSON key, in snake case, and so cannot be renamed.
"""

import json
from typing import Annotated, Any

import msgspec

from inkterm import limits
from inkterm.errors import SaveError, StoryRuntimeError
from inkterm.runtime.state_keys import is_global
from inkterm.runtime.turn import MAIN_RUNNER
from inkterm.saves.decode_errors import create_damaged_save_error
from inkterm.saves.inksave.schema import Index, Int32, TurnIndex
from inkterm.story_format.encoding import decode_reference
from inkterm.story_format.instructions import decode_value
from inkterm.values.types import Reference, Value

MIN_SAVE_VERSION, MAX_SAVE_VERSION = 8, 10
DEFAULT_FLOW = "DEFAULT_FLOW"


class _CamelCaseStruct(msgspec.Struct, rename="camel"):
    pass


class CallStackElement(_CamelCaseStruct):
    """One call stack level. In all but the innermost, `c_path` and `idx` locate the call instruction."""

    type: int
    """The call kind: 0 for a tunnel, 1 for a function, 2 for a host call."""
    exp: bool
    """Whether an expression is being evaluated."""
    c_path: str | None = None
    """The container path, or None once the flow has stopped."""
    idx: Index = 0
    temp: dict[str, Any] = {}


class SavedThread(_CamelCaseStruct):
    callstack: Annotated[list[CallStackElement], msgspec.Meta(min_length=1, max_length=limits.CALL_DEPTH)]
    thread_index: int
    previous_content_object: str | None = None


class SavedCallStack(_CamelCaseStruct):
    threads: Annotated[list[SavedThread], msgspec.Meta(min_length=1, max_length=limits.CALL_DEPTH)]


class SavedChoice(_CamelCaseStruct):
    text: str
    original_choice_path: str
    original_thread_index: int
    target_path: str
    tags: tuple[str, ...] | None = None


class Flow(_CamelCaseStruct):
    callstack: SavedCallStack
    output_stream: list[Any]
    current_choices: Annotated[list[SavedChoice], msgspec.Meta(max_length=limits.TURN_CHOICES)]
    choice_threads: dict[str, SavedThread] = {}

    @property
    def thread(self) -> SavedThread:
        """The running thread or, in a stopped flow, the thread that ran last."""
        return self.callstack.threads[-1]

    @property
    def is_mid_turn(self) -> bool:
        return self.thread.callstack[-1].c_path is not None

    @property
    def is_unplayed(self) -> bool:
        outermost = self.thread.callstack[0]
        return (outermost.c_path, outermost.idx) == ("", 0) and len(self.thread.callstack) == 1


class InkleSave(_CamelCaseStruct):
    ink_save_version: int
    flows: Annotated[dict[str, Flow], msgspec.Meta(min_length=1, max_length=limits.INKLE_SAVE_FLOWS)]
    variables_state: dict[str, Any]
    """Only the globals that differ from their initial values."""
    eval_stack: list[Any]
    visit_counts: dict[str, TurnIndex]
    turn_indices: dict[str, TurnIndex]
    turn_idx: TurnIndex
    story_seed: Int32
    previous_random: Int32 = 0
    current_flow_name: str = DEFAULT_FLOW
    inkterm_version: str | None = None
    """The stamp of the story version, which only the loaders and inkterm write."""

    @property
    def runners(self) -> dict[str, Flow]:
        """The flows by runner name, the current flow last. Other unplayed flows have no state to keep."""
        current_name = self.current_flow_name if len(self.flows) > 1 else next(iter(self.flows))
        names = [name for name, flow in self.flows.items() if name != current_name and not flow.is_unplayed]
        return {translate_flow_name(name): self.flows[name] for name in (*names, current_name)}


def translate_flow_name(name: str) -> str:
    """Convert a flow name to a runner name, or a runner name to a flow name."""
    return {MAIN_RUNNER: DEFAULT_FLOW, DEFAULT_FLOW: MAIN_RUNNER}.get(name, name)


def parse_json(data: bytes | str, save_name: str) -> Any:
    if len(data) > limits.INKLE_SAVE_BYTES:
        raise SaveError(
            f"{save_name} has {len(data):,} bytes, over the limit of {limits.INKLE_SAVE_BYTES >> 20} MB"
            " for a save from inkle's runtime. Check that it is the right file."
        )
    try:
        return json.loads(data, strict=False)
    except ValueError, RecursionError:
        raise create_damaged_save_error(save_name, "its JSON is truncated or malformed") from None


def parse_save(data: bytes | str, save_name: str) -> InkleSave:
    """Parse and validate the JSON in `data`. `save_name` identifies it in error messages."""
    document = parse_json(data, save_name)
    if type(document) is not dict or type(version := document.get("inkSaveVersion")) is not int:
        raise create_damaged_save_error(save_name, "it has no inkSaveVersion")
    if not MIN_SAVE_VERSION <= version <= MAX_SAVE_VERSION:
        remedy = "Update inkterm." if version > MAX_SAVE_VERSION else "inkle's runtime no longer reads it."
        raise SaveError(
            f"{save_name} has inkSaveVersion {version},"
            f" and inkterm reads {MIN_SAVE_VERSION} to {MAX_SAVE_VERSION}. {remedy}"
        )
    if "flows" not in document:
        document["flows"] = {DEFAULT_FLOW: document | {"callstack": document.get("callstackThreads")}}
    try:
        save = msgspec.convert(document, InkleSave)
    except (msgspec.ValidationError, UnicodeError) as error:
        cause = f"its contents are malformed ({str(error)[:200]})"
        raise create_damaged_save_error(save_name, cause) from None
    if "" in save.flows:
        raise create_damaged_save_error(save_name, "a flow name is empty")
    if len(save.flows) > 1 and save.current_flow_name not in save.flows:
        cause = f"its currentFlowName, {save.current_flow_name[:60]!r}, is not among its flows"
        raise create_damaged_save_error(save_name, cause)
    return save


def decode_temp_value(token: object) -> Value | Reference:
    reference = decode_reference(token)
    if reference and is_global(reference.name) and 0 <= reference.depth <= limits.CALL_DEPTH:
        return reference
    return decode_value(token)


def decode_global_values(save: InkleSave, save_name: str) -> dict[str, Value]:
    try:
        return {name: decode_value(token) for name, token in save.variables_state.items()}
    except StoryRuntimeError as error:
        raise create_damaged_save_error(save_name, str(error)) from None
