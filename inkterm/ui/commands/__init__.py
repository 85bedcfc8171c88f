"""Commands that collect input through dialogs, then post a message to the play screen.

They run in a worker and may raise `InkError`. They await nothing but dialogs, so each one completes before
the next queued key, which may be quit, is dispatched. The first frame does not import this package.
"""

from inkterm.ui.commands.branches import open_ending, show_overview
from inkterm.ui.commands.library import open_library
from inkterm.ui.commands.reading import (
    follow_link,
    pick_choice,
    pick_link,
    show_help,
    show_pictures,
    show_report,
)
from inkterm.ui.commands.saves import load_game, save_game, save_playthrough, save_transcript
from inkterm.ui.commands.writing import jump_to_knot, play_to_target, select_runner, set_variable

__all__ = [
    "follow_link",
    "jump_to_knot",
    "load_game",
    "open_ending",
    "open_library",
    "pick_choice",
    "pick_link",
    "play_to_target",
    "save_game",
    "save_playthrough",
    "save_transcript",
    "select_runner",
    "set_variable",
    "show_help",
    "show_overview",
    "show_pictures",
    "show_report",
]
