"""The sanitized text with which the app and plain play list a save."""

import time
from typing import NamedTuple

from inkterm.reading.cleaning import to_single_line
from inkterm.reading.markup import strip_markup
from inkterm.session.save_directory import SaveEntry
from inkterm.session.save_manager import SaveManager
from inkterm.story import Story


class SaveDescription(NamedTuple):
    name: str
    details: str
    last_line: str
    warning: str = ""


def describe_entry(entry: SaveEntry, saves: SaveManager, story: Story) -> SaveDescription:
    name = to_single_line(entry.name) if entry.is_slot else saves.describe_role(entry)
    if not (summary := entry.summary):
        return SaveDescription(name, "", to_single_line(entry.error_message), "cannot be read")
    details = (
        f"turn {summary.turn:,}",
        to_single_line(summary.knot_path),
        format_local_time(summary.saved_at),
    )
    warning = "" if summary.story_identity == story.identity else "story has changed"
    return SaveDescription(
        name, " · ".join(filter(None, details)), strip_markup(summary.last_line, story.dialect), warning
    )


def format_local_time(timestamp: float) -> str:
    # On Windows, localtime raises for a timestamp in the far future.
    try:
        return time.strftime("%Y-%m-%d %H:%M", time.localtime(timestamp))
    except OverflowError, OSError, ValueError:
        return ""
