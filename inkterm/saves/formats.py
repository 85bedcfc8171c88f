"""Format detection for save files: `.inksave`, or the JSON of inkle's runtime, bare or in a game's own."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from inkterm import limits
from inkterm.errors import SaveError
from inkterm.files import SAVE_MAGIC, StrPath, read_bytes, write_atomically
from inkterm.formatting import truncate_text
from inkterm.saves.snapshot import SAVE_SUFFIX, Snapshot
from inkterm.story import Story

SLOT_SEPARATOR = "#"
_DETECTION_PREFIX_BYTES = 1024
_MAX_SLOT_LIST_LENGTH = 300
# A truncated state lacks its version, which is its last key but one.
_STATE_KEY = re.compile(rb'(?:inkSaveVersion|callstack)(?:\\*"|\\+u0022)\s*:')


class Slot(NamedTuple):
    """One of inkle's states in a file."""

    label: str
    """Its dotted path of keys in a game's own JSON. Empty if the file is the bare state."""
    name: str
    """Identifies it in messages. `read_save` accepts it as a path, unless the caller replaced the name."""
    state_json: str


def is_inkle_save(data: bytes) -> bool:
    """Return whether `data` is JSON that has at least one of inkle's states, possibly damaged."""
    return _is_json(data) and _STATE_KEY.search(data) is not None


def _is_json(data: bytes) -> bool:
    return data[:_DETECTION_PREFIX_BYTES].removeprefix(BOM_UTF8).lstrip().startswith((b"{", b"[", b'"'))


def split_slot_label(path: StrPath) -> tuple[Path, str | None]:
    """Return the file and the label that `path` names as FILE#LABEL. The label is None for a plain file."""
    path = Path(path)
    file_name, separator, label = str(path).rpartition(SLOT_SEPARATOR)
    is_slot_path = separator and not os.path.lexists(path) and Path(file_name).is_file()
    return (Path(file_name), label) if is_slot_path else (path, None)


def find_slots(data: bytes, name: str, label: str | None = None) -> list[Slot]:
    """Return the states in `data`, which `is_inkle_save` accepted, or only the state at `label`."""
    from inkterm.saves.decode_errors import create_damaged_save_error
    from inkterm.saves.inkle.wrapper import Wrapper

    states = Wrapper(data, name).states
    if not states:
        raise create_damaged_save_error(name, "it has no inkSaveVersion")
    slots = [
        Slot(slot_label, f"{name}{SLOT_SEPARATOR}{slot_label}" if len(states) > 1 else name, state_json)
        for slot_label, state_json in states
    ]
    if selected_slots := [slot for slot in slots if label in (None, slot.label)]:
        return selected_slots
    raise SaveError(f"{name} has no save at {label!r}. Its saves are at: {_format_labels(slots)}.")


def read_slots(path: StrPath, name: str | None = None) -> list[Slot]:
    """Return inkle's states at `path`, which may be FILE#LABEL. The result is empty for any other file."""
    file_path, label = split_slot_label(path)
    data = read_bytes(file_path, SaveError)
    return find_slots(data, name or str(file_path), label) if is_inkle_save(data) else []


def read_save(
    path: StrPath,
    saved_story: Story | None = None,
    name: str | None = None,
    *,
    current_story: Story | None = None,
) -> Snapshot:
    """Read the save at `path`, which is FILE#LABEL for one of several in a game's own file.

    inkle's format embeds no story, so it needs `saved_story`, or a stamp that names `current_story`.
    `name` replaces the path in errors about the content.
    """
    file_path, label = split_slot_label(path)
    name = name or str(file_path)
    data = read_bytes(file_path, SaveError)
    if not is_inkle_save(data):
        return Snapshot.from_bytes(data, name)
    return read_slot(require_single_slot(find_slots(data, name, label)), saved_story, current_story)


def require_single_slot(slots: list[Slot]) -> Slot:
    """Return the one state of `slots`, which a game may have stored in several of them."""
    if len({slot.state_json for slot in slots}) > 1:
        name = slots[0].name.removesuffix(SLOT_SEPARATOR + slots[0].label)
        raise SaveError(
            f"{name} has {len(slots)} saves, at: {_format_labels(slots)}. Select one, as in {slots[0].name}"
        )
    return slots[0]


def read_slot(slot: Slot, saved_story: Story | None, current_story: Story | None) -> Snapshot:
    """Decode `slot` in `current_story` if its stamp names that, and otherwise in `saved_story`."""
    try:
        story = require_stamped_story(slot, current_story)
    except SaveError:
        if saved_story is None:
            raise
        story = saved_story
    return Snapshot.from_inkle_json(slot.state_json, story, name=slot.name)


def require_stamped_story(slot: Slot, story: Story | None) -> Story:
    """Return `story` if the stamp in `slot` names it. Otherwise raise a `SaveError` that asks for --from."""
    from inkterm.saves.inkle.schema import parse_save
    from inkterm.saves.inkle.stamp import compute_stamp

    stamp = parse_save(slot.state_json, slot.name).inkterm_version
    if story and stamp and stamp == story.get_cached(compute_stamp):
        return story
    cause = f"made in story version {stamp[:60]}" if stamp else "which contains no story and no history"
    remedy = "Add --from OLD, with the version of the story that it was saved in."
    if story and (path := story.path) and not stamp:
        remedy += f" If that is this version: inkterm play {path} --load {slot.name} --from {path}"
    raise SaveError(f"{slot.name} is a save from inkle's runtime, {cause}. {remedy}")


def replace_slots(path: StrPath, new_states: Mapping[Slot, str]) -> bytes:
    """Return the content of the file at `path` with `new_states` in its slots, and no other change."""
    from inkterm.saves.inkle.wrapper import Wrapper

    file_path, _ = split_slot_label(path)
    wrapper = Wrapper(read_bytes(file_path, SaveError), str(file_path))
    replacements = {(slot.label, slot.state_json): state for slot, state in new_states.items()}
    return wrapper.replace_states([replacements.get((label, old), old) for label, old in wrapper.states])


def _format_labels(slots: list[Slot]) -> str:
    return truncate_text(", ".join(slot.label or "the top level" for slot in slots), _MAX_SLOT_LIST_LENGTH)


def is_save_file(path: Path) -> bool:
    if path.suffix.lower() == SAVE_SUFFIX:
        return True
    prefix = read_bytes(path, SaveError, _DETECTION_PREFIX_BYTES)
    # A game's own file can have any amount of data, such as a screenshot, before the state.
    return prefix.startswith(SAVE_MAGIC) or (
        _is_json(prefix) and is_inkle_save(read_bytes(path, SaveError, limits.INKLE_SAVE_BYTES))
    )


def write_save(snapshot: Snapshot, path: StrPath) -> None:
    """Write `snapshot` to `path`, in inkle's format if the suffix is `.json`."""
    is_inkle_format = Path(path).suffix.lower() == ".json"
    write_atomically(path, snapshot.to_inkle_json().encode() if is_inkle_format else snapshot.to_bytes())
