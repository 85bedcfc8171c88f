"""The stories that were played, listed from each save directory's metadata without decoding a save."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from inkterm.reading.cleaning import to_single_line
from inkterm.saves.snapshot import SAVE_SUFFIX
from inkterm.session.append_log import AppendLog
from inkterm.session.endings import ENDINGS_FILE_NAME, EndingRegistry
from inkterm.session.save_index import SaveDirectoryIndex


class PlayedStory(NamedTuple):
    title: str
    author: str
    path: Path
    """The argument of `Story.from_file` with which the story was last played. It may have moved since."""
    last_played_at: float
    """Seconds since the epoch."""
    ending_count: int


def list_played_stories(index: SaveDirectoryIndex) -> list[PlayedStory]:
    """Return the stories that have a save, the most recently played first."""
    stories = []
    for directory_path, metadata in index.read_all_metadata().items():
        if metadata.paths and (last_played_at := _get_latest_save_time(directory_path)):
            path = Path(metadata.entry_path or metadata.paths[-1])
            title = to_single_line(metadata.display_title or metadata.title or path.stem)
            endings = EndingRegistry(AppendLog(directory_path / ENDINGS_FILE_NAME)).list_endings()
            stories.append(
                PlayedStory(title, to_single_line(metadata.author), path, last_played_at, len(endings))
            )
    return sorted(stories, key=lambda story: story.last_played_at, reverse=True)


def _get_latest_save_time(directory_path: Path) -> float:
    latest_time = 0.0
    for path in directory_path.glob(f"*{SAVE_SUFFIX}"):
        with suppress(OSError):  # Another process may have renamed it.
            latest_time = max(latest_time, path.stat().st_mtime)
    return latest_time
