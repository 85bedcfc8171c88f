"""The commands for writers: setting variables, going to a knot or a line, and runners."""

from collections.abc import Callable
from functools import partial
from typing import Any

from textual.app import App

from inkterm.errors import InkError
from inkterm.formatting import format_count
from inkterm.session.save_manager import LoadResult, load_snapshot
from inkterm.session.session import Session
from inkterm.story_format.container import get_parameter_names
from inkterm.ui.dialogs.basic import PickerDialog, PromptDialog
from inkterm.ui.dialogs.progress import run_in_background
from inkterm.ui.messages import SaveLoaded, SessionUpdateRequested, post_to_play_screen
from inkterm.values.types import Value, format_literal

_ADD_RUNNER_LABEL = "Add a runner…"
_VALUE_HINT = 'As in ink: 3, 2.5, true, "text", (item, item) or -> knot.'


async def set_variable(app: App[Any], session: Session, name: str | None = None) -> None:
    """Prompt for a new value of the global `name`, and first for the global if `name` is None."""
    name = name or await app.push_screen_wait(PickerDialog("Set which variable?", session.game.variables))
    if name is None or name not in session.game.variables:
        return

    def validate_literal(text: str) -> str:
        session.game.parse_value(text)
        return text

    hint = _VALUE_HINT + _format_cut_warning(session)
    dialog = PromptDialog(f"Set {name}", hint, validate_literal, format_literal(session.game.variables[name]))
    if (literal := await app.push_screen_wait(dialog)) is not None:
        status_message = f"{name} is set. The story sees that from the next choice on."
        post_to_play_screen(
            app, SessionUpdateRequested(partial(session.set_variable, name, literal), status_message)
        )


async def jump_to_knot(app: App[Any], session: Session) -> None:
    hint = "Keeps the current state. G plays there by a real path instead." + _format_cut_warning(session)
    if target := await _prompt_for_target(app, session, "Jump to which knot?", hint):
        post_to_play_screen(app, SessionUpdateRequested(partial(session.jump, *target)))


async def play_to_target(app: App[Any], session: Session) -> None:
    """Search for choices that lead to a knot or a source line, and load the game that takes them."""
    story, host, seed = session.game.story, session.simulator.host, session.game.seed
    hint = "A knot, a stitch, a label or FILE:LINE. The current game stays among the saves."
    dialog = PickerDialog("Go where, by a real path?", story.knots, hint, accepts_any_text=True)
    if not (target := await app.push_screen_wait(dialog)):
        return

    def find_game(is_cancelled: Callable[[], bool]) -> LoadResult:
        from inkterm.analysis.navigation import PathNotFoundError, find_path_to

        try:
            path = find_path_to(story, host, target, seed, is_cancelled)
        except PathNotFoundError as error:
            raise InkError(f"{error} g jumps to a knot without a path.") from None
        return load_snapshot(path.create_game(story, host).snapshot(), story)

    if result := await run_in_background(app, "Searching", f"Looking for a path to {target}…", find_game):
        if session.game.story is not story:
            raise InkError(f"The story was reloaded during the search for {target}. Press G to search again.")
        turn_count = format_count(result.game.last_turn, "turn")
        post_to_play_screen(
            app, SaveLoaded(result, f"Reached {target} in {turn_count}. l lists the previous game.")
        )


async def select_runner(app: App[Any], session: Session) -> None:
    other_runners = [name for name in session.game.runners if name != session.game.turn.runner]
    names, hint = [*other_runners, _ADD_RUNNER_LABEL], _format_cut_warning(session).strip()
    label = await app.push_screen_wait(PickerDialog("Switch to which runner?", names, hint))
    if label == _ADD_RUNNER_LABEL:
        await _add_runner(app, session)
    elif label is not None:
        post_to_play_screen(app, SessionUpdateRequested(partial(session.switch_runner, label)))


async def _add_runner(app: App[Any], session: Session) -> None:
    def parse_runner_name(text: str) -> str:
        name = text.strip()
        if not name:
            raise InkError("The runner name is empty. Type a name.")
        if name in session.game.runners:
            raise InkError(f"A runner named “{name}” already exists. Type a different name.")
        return name

    dialog = PromptDialog("Name the runner", "It shares the story's variables.", parse_runner_name)
    name = await app.push_screen_wait(dialog)
    if name and (target := await _prompt_for_target(app, session, f"Where does {name} start?")):
        post_to_play_screen(app, SessionUpdateRequested(partial(session.add_runner, name, *target)))


async def _prompt_for_target(
    app: App[Any], session: Session, heading: str, hint: str = ""
) -> tuple[str, *tuple[Value, ...]] | None:
    """Return a knot or stitch path followed by one argument per parameter, or None if cancelled."""
    game = session.game
    knot_path = await app.push_screen_wait(PickerDialog(heading, game.story.knots, hint))
    if not knot_path or not (knot := game.story.root.find_container(knot_path)):
        return None
    arguments: list[Value] = []
    for parameter_name in reversed(get_parameter_names(knot, 0)):
        dialog = PromptDialog(f"{knot_path} takes {parameter_name}", _VALUE_HINT, game.parse_value)
        if (value := await app.push_screen_wait(dialog)) is None:
            return None
        arguments.append(value)
    return knot_path, *arguments


def _format_cut_warning(session: Session) -> str:
    turn_count = session.later_turn_count
    return (
        f" This starts a branch, and keeps {format_count(turn_count, 'later turn')} on another."
        if turn_count
        else ""
    )
