"""The `official` strategy: loads an old save without migration, as inkle's runtime and inkjs do.

They store each position as a raw path, and each choice with its old text.
"""

from inkterm.errors import MigrationError
from inkterm.formatting import format_location
from inkterm.game import Game
from inkterm.migration.strategies.base import MigrationStrategy
from inkterm.migration.strategies.stop_position import infer_stop_position
from inkterm.migration.trace import OfficialTrace
from inkterm.runtime.call_stack import ChoiceContext, Frame, iter_frames
from inkterm.runtime.declarations import compute_initial_values
from inkterm.runtime.state_keys import is_global
from inkterm.runtime.turn import Choice, Turn, create_pending_turn
from inkterm.saves.inkle.writer import (
    get_changed_globals,
    get_choice_target_path,
    get_previous_content_path,
)
from inkterm.saves.snapshot import create_snapshot_from_state
from inkterm.story import Story
from inkterm.story_format.container import Container, get_knot_path
from inkterm.story_format.instructions import ChoicePoint, Command

_REMEDY = "Migrate the save with the carry strategy."


class PositionNotFoundError(MigrationError):
    """A saved path for which inkle's runtime throws or warns, when loading, saving again or choosing."""

    def __init__(self, message: str, path: str) -> None:
        super().__init__(message)
        self.path = path
        """The path in the old story."""


class OfficialStrategy(MigrationStrategy):
    """Emulates another runtime, so it does not use the plan."""

    def apply(self) -> tuple[Game, OfficialTrace]:
        snapshot, story = self.request.snapshot, self.request.new_story
        initial_values = story.get_cached(compute_initial_values)
        values = initial_values | {
            name: value for name, value in get_changed_globals(snapshot).items() if name in initial_values
        }
        values |= {key: value for key, value in snapshot.state.items() if not is_global(key)}
        last_turn = snapshot.turns[-1]
        # The current runner must be last.
        saved_turns = {runner: turn for runner, turn in snapshot.runners.items() if turn is not last_turn}
        saved_turns[last_turn.runner] = last_turn
        new_turns = {runner: _load_turn(turn, snapshot.story, story) for runner, turn in saved_turns.items()}
        new_snapshot = create_snapshot_from_state(
            story, snapshot.seed, new_turns, values, snapshot.visit_counts, last_turn.turn_index
        )
        return Game.from_snapshot(story, new_snapshot, self.request.externals), OfficialTrace()


def _load_turn(saved_turn: Turn, old_story: Story, new_story: Story) -> Turn:
    contexts = [_load_context(context, new_story) for context in saved_turn.choice_contexts]
    choices = [_load_choice(choice, old_story, new_story) for choice in saved_turn.choices]
    last_path, fallback_paths = infer_stop_position(saved_turn, old_story)
    if last_path:
        _load_previous_container(last_path, new_story)
    for path in fallback_paths:
        container, index = old_story.root.resolve_path(path)
        _load_previous_container(container.get_child_path(max((index or 0) - 1, 0)), new_story)
    return create_pending_turn(saved_turn.lines, choices, contexts, saved_turn.place)


def _load_choice(choice: Choice, old_story: Story, new_story: Story) -> Choice:
    old_path = choice.choice_point_path
    _find_parent_container(old_path, new_story)
    origin = _load_previous_container(get_previous_content_path(choice, old_story), new_story)
    body = new_story.root.find_container(get_choice_target_path(choice, old_story))
    if not (new_path := body and _find_choice_point_path(body)):
        raise PositionNotFoundError(
            "inkle's runtime loads the save, but cannot follow a choice"
            f" {format_location(get_knot_path(old_path))}: its target path does not exist. {_REMEDY}",
            old_path,
        )
    return choice._replace(route=(new_path, origin.path))


def _find_choice_point_path(body: Container) -> str | None:
    """Return the path of the choice point that targets `body`, in its parent or an inline child of that."""
    for container in (body.parent, *body.parent.iter_inline_children()) if body.parent else ():
        for index, instruction in enumerate(container.instructions):
            if type(instruction) is ChoicePoint and container.find_container(instruction.target) is body:
                return container.get_child_path(index)
    return None


def _load_context(context: ChoiceContext, story: Story) -> ChoiceContext:
    innermost_frame, choice_temps, is_thread = context
    new_frame: Frame | None = None
    for path, kind, temps, _, depth in reversed([*iter_frames(innermost_frame)]):
        new_frame = _load_call_path(path, story), kind, temps, new_frame, depth
    return new_frame, choice_temps, is_thread


def _load_call_path(path: str, story: Story) -> str:
    """Return the path in `story` after which a tunnel called at the raw `path` returns.

    A return to a null pointer or into an expression fails. The end of the root emulates both.
    """
    index = int(path.rpartition(".")[2])
    container = _find_parent_container(path, story)
    if container is None or _is_inside_expression(container, index + 1):
        return story.root.get_child_path(story.root.instruction_count)
    return container.get_child_path(min(index, container.instruction_count))


def _is_inside_expression(container: Container, index: int) -> bool:
    """Return whether the instructions from `index` require evaluation mode before they enable it."""
    for instruction in container.instructions[index:]:
        match instruction:
            case Command.BEGIN_EVALUATION | Command.END_STRING:
                return False
            case Command.END_EVALUATION | Command.BEGIN_STRING:
                return True
    return False


def _load_previous_container(path: str, story: Story) -> Container:
    """Return the container from which a thread that last executed `path` counts visits in `story`."""
    name = path.rpartition(".")[2]
    if not name.isdecimal():
        return (_find_container(path, path, story) if path else None) or story.root
    if not (container := _find_parent_container(path, story)):
        return story.root
    if 0 < container.instruction_count <= int(name):
        raise PositionNotFoundError(
            f"inkle's runtime loads a save {format_location(get_knot_path(path))}, but throws on saving it"
            f" again: the saved position is past the end of the content. {_REMEDY}",
            path,
        )
    return container.get_child(int(name)) or container


def _find_parent_container(path: str, story: Story) -> Container | None:
    return _find_container(path.rpartition(".")[0], path, story)


def _find_container(container_path: str, saved_path: str, story: Story) -> Container | None:
    """Return the container at `container_path`, or None if another instruction is there.

    inkle's runtime accepts the latter as a null pointer. If nothing is there, raise for `saved_path`.
    """
    if container := story.root.find_container(container_path):
        return container
    parent_path, _, name = container_path.rpartition(".")
    parent = story.root.find_container(parent_path)
    if parent and name.isdecimal() and int(name) < parent.instruction_count:
        return None
    knot_path = get_knot_path(saved_path)
    for name in (knot_path.partition(".")[0], knot_path):
        if not story.root.find_container(name):
            raise PositionNotFoundError(
                f"inkle's runtime cannot load a save in {name}: the new story does not define that name."
                f" {_REMEDY}",
                name,
            )
    raise PositionNotFoundError(
        f"inkle's runtime cannot find the saved position {format_location(knot_path)}: its path changed."
        f" {_REMEDY}",
        saved_path,
    )
