"""Checks that the variables, paths and functions that a save refers to exist in its story."""

from collections.abc import Sequence

from inkterm.errors import ErrorCode, StoryRuntimeError
from inkterm.runtime.call_stack import FRAME_CALLER, FRAME_PATH, Frame
from inkterm.runtime.program import Program
from inkterm.runtime.state_keys import is_global
from inkterm.runtime.turn import Assignment, Call, Jump, Restart, Start, Turn
from inkterm.saves.decode_errors import create_damaged_save_error
from inkterm.saves.packed_turns import get_stored_turn
from inkterm.saves.tree_record import TreeRecord
from inkterm.story import Story


def validate_references(tree: TreeRecord, story: Story) -> None:
    """Raise `DamagedSaveError` unless `story` declares just the globals of `tree` and resolves its turns."""
    turns = [get_stored_turn(node.turn) for node in tree.iter_nodes()]
    global_names = set(filter(is_global, next(tree.iter_nodes()).keys))
    program = story.get_cached(Program)
    try:
        if mismatched_names := global_names ^ program.global_names.keys():
            raise create_mismatch_error(
                f"only one of it and its story has the global {min(mismatched_names)[:60]!r}"
            )
        _validate_positions(turns, program)
        _validate_host_actions(turns, program)
    except StoryRuntimeError as error:
        raise create_damaged_save_error("The save", str(error)) from None


def create_mismatch_error(message: str) -> StoryRuntimeError:
    return StoryRuntimeError(ErrorCode.STATE_MISMATCH, message)


def _validate_positions(turns: Sequence[Turn], program: Program) -> None:
    """Resolve each choice and frame to its block. The lookups raise for an invalid path."""
    # Turns share choice tuples, context tuples and frames, so each is deduplicated by identity.
    choice_lists = {id(turn.choices): turn.choices for turn in turns}.values()
    for route in dict.fromkeys([choice.route for choices in choice_lists for choice in choices]):
        program.choice_blocks[route]
    frames_by_id: dict[int, Frame] = {}
    for contexts in {id(turn.choice_contexts): turn.choice_contexts for turn in turns}.values():
        for frame, _, _ in contexts:
            while frame and (frame_id := id(frame)) not in frames_by_id:
                frames_by_id[frame_id] = frame
                frame = frame[FRAME_CALLER]
    for path in dict.fromkeys([frame[FRAME_PATH] for frame in frames_by_id.values()]):
        program.return_blocks[path]


def _validate_host_actions(turns: Sequence[Turn], program: Program) -> None:
    root = program.story.root
    for turn in turns:
        if type(turn.action) is Jump and not root.find_container(turn.action.path):
            raise create_mismatch_error(f"its story has no jump target {turn.action.path!r}")
        assignments = turn.action.assignments if isinstance(turn.action, (Start, Restart)) else ()
        for operation in assignments + turn.metadata.host_operations:
            match operation:
                case Call(function, _) if not root.get_child(function):
                    raise create_mismatch_error(f"its story has no function {function!r} to call")
                case Assignment(name, _) if name not in program.global_names:
                    raise create_mismatch_error(f"its story has no global {name!r} to assign")
