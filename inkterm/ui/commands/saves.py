"""The commands that write and read files: saves, transcripts and playthroughs."""

import re
from pathlib import Path
from typing import Any

from textual.app import App

from inkterm.reading.paragraphs import get_story_title
from inkterm.reading.transcript import export_transcript
from inkterm.session.save_directory import get_slot_name
from inkterm.session.save_manager import load_save
from inkterm.session.session import Session
from inkterm.session.user_paths import parse_user_path
from inkterm.ui.dialogs.basic import ConfirmDialog, PromptDialog
from inkterm.ui.dialogs.saves import LoadDialog, SaveDialog
from inkterm.ui.messages import SaveLoaded, StatusReported, post_to_play_screen


async def save_game(app: App[Any], session: Session) -> None:
    if path := await app.push_screen_wait(SaveDialog(session)):
        name = get_slot_name(path) if path.parent == session.saves.directory.path else str(path)
        if await _confirm_overwrite(app, path, name):
            session.save_game(path)
            post_to_play_screen(app, StatusReported(f"Saved as “{name}”."))


async def load_game(app: App[Any], session: Session) -> None:
    if path := await app.push_screen_wait(LoadDialog(session)):
        post_to_play_screen(app, SaveLoaded(load_save(path, session.game.story)))


async def save_transcript(app: App[Any], session: Session) -> None:
    game = session.game
    file_stem = _create_file_stem(get_story_title(game.story), "transcript")
    hint = "A name that ends in .md gives Markdown, and any other plain text."
    path = await app.push_screen_wait(
        PromptDialog("Export the transcript", hint, parse_user_path, f"{file_stem}.md")
    )
    if path and await _confirm_overwrite(app, path, str(path)):
        export_transcript(game.story, game.turns, path)
        post_to_play_screen(app, StatusReported(f"The transcript is in {path.absolute()}"))


async def save_playthrough(app: App[Any], session: Session) -> None:
    from inkterm.check.playthroughs.recording import write_playthrough

    game = session.game
    directory = game.story.path.parent if game.story.path else Path()
    initial_path = directory / "playthroughs" / _create_file_stem(game.turn.place, "playthrough")
    hint = f"Records turns 0 to {game.marked_turn:,} for inkterm test. It replaces no file."

    def write_file(text: str) -> Path:
        return write_playthrough(game, parse_user_path(text))

    if path := await app.push_screen_wait(
        PromptDialog("Save as a playthrough", hint, write_file, str(initial_path))
    ):
        post_to_play_screen(app, StatusReported(f"The playthrough is in {path.absolute()}"))


def _create_file_stem(text: str, default: str) -> str:
    return re.sub(r"\W+", "-", text.lower())[:40].strip("-") or default


async def _confirm_overwrite(app: App[Any], path: Path, display_name: str) -> bool:
    """Return whether `path` may be written: it does not exist, or the user confirms replacing it."""
    dialog = ConfirmDialog("Replace", f"“{display_name}” exists already.")
    return not path.exists() or bool(await app.push_screen_wait(dialog))
