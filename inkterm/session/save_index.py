"""Finds a story's save directory, also after the story was edited, moved or both."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from inkterm.errors import InkError, SaveError
from inkterm.files import write_atomically
from inkterm.reading.paragraphs import get_story_tag, get_story_title
from inkterm.saves.snapshot import SAVE_SUFFIX, Snapshot
from inkterm.session.save_directory import SaveDirectory
from inkterm.session.story_versions import are_titles_related, is_story_copy, is_story_version
from inkterm.story import Story

_METADATA_FILE_NAME = "story.label.json"
_MAX_RECORDED_VERSIONS = 50
_MIN_SHARED_KNOT_COUNT = 5
"""With fewer shared knots, a story beside the existing original counts as its copy only by its text."""
_SAME_PATH_SCORE, _SAME_TITLE_SCORE, _RELATED_TITLE_SCORE = 4, 3, 2
_INCONCLUSIVE_SCORE = 0.001
"""The score of a directory that matches only if `is_story_copy`."""


class DirectoryMetadata(NamedTuple):
    """A directory's record of its story. It only narrows the search, so no save is lost without it."""

    title: str
    paths: list[str]
    identities: list[str]
    knots: list[str]
    display_title: str = ""
    """The title, or a substitute from the file name."""
    author: str = ""
    entry_path: str = ""
    """The absolute argument with which the story was last opened."""


class SaveDirectoryIndex:
    """The root directory, which contains one save directory per story."""

    def __init__(self, root: Path | None = None) -> None:
        if root is None:
            from platformdirs import user_data_path

            root = user_data_path("inkterm", appauthor=False)
        self.root = root

    def read_all_metadata(self) -> dict[Path, DirectoryMetadata]:
        """Return the metadata of each story's directory, by path."""
        patterns = f"*/*{SAVE_SUFFIX}", f"*/{_METADATA_FILE_NAME}"
        paths = {file_path.parent for pattern in patterns for file_path in self.root.glob(pattern)}
        return {path: _read_metadata(path) for path in sorted(paths)}

    def find_directory(self, story: Story) -> SaveDirectory:
        """Return the directory for `story`. A new directory is not created until `register_story`."""
        metadata = self.read_all_metadata()
        paths = list(metadata)
        exact_matches = [path for path in paths if story.identity in metadata[path].identities]
        exact_matches.sort(key=lambda path: _get_canonical_path(story) not in metadata[path].paths)
        for path in exact_matches:
            # A process that is killed before its first autosave leaves a directory with only metadata.
            if any(path.glob(f"*{SAVE_SUFFIX}*")):
                return SaveDirectory(path)
        scores = {path: _compute_match_score(story, metadata[path]) for path in paths}
        for path in sorted(paths, key=scores.__getitem__, reverse=True):
            if scores[path] and _contains_story_version(SaveDirectory(path), story, scores[path]):
                return SaveDirectory(path)
        if exact_matches:
            return SaveDirectory(exact_matches[0])
        slug = re.sub(r"[^a-z0-9]+", "-", get_story_title(story).lower())[:40].strip("-") or "story"
        return SaveDirectory(self.root / f"{slug}-{story.identity[:12]}")

    def find_latest_autosave_by_path(self, story: Story) -> Path | None:
        """Return the newest autosave of any story that was played from the path of `story`."""
        autosaves = [
            (entry.summary.saved_at, entry.path)
            for path, metadata in self.read_all_metadata().items()
            if _compute_match_score(story, metadata) == _SAME_PATH_SCORE
            for entry in SaveDirectory(path).list_entries()
            if entry.is_autosave and entry.summary
        ]
        return max(autosaves)[1] if autosaves else None

    def register_story(self, directory: SaveDirectory, story: Story) -> None:
        """Create `directory`, and record the identity and the path of `story` in its metadata."""
        old = _read_metadata(directory.path)
        new = DirectoryMetadata(
            get_story_tag(story, "title"),
            _append_most_recent(old.paths, _get_canonical_path(story)),
            _append_most_recent(old.identities, story.identity),
            list(story.knots),
            get_story_title(story),
            get_story_tag(story, "author"),
            _get_entry_path(story),
        )
        if new != old:
            try:
                directory.path.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise SaveError(
                    f"The directory {directory.path} cannot be created: {error.strerror}."
                ) from None
            data = {"title": new.title, "paths": new.paths, "identities": new.identities, "knots": new.knots}
            data |= {"display_title": new.display_title, "author": new.author, "entry_path": new.entry_path}
            write_atomically(directory.path / _METADATA_FILE_NAME, json.dumps(data).encode())


def _compute_match_score(story: Story, metadata: DirectoryMetadata) -> float:
    """Return how well `metadata` matches `story`; 0 excludes the directory.

    Text alone is insufficient: small stories, and stories from one template, share much of theirs.
    """
    title, knots = get_story_tag(story, "title"), set(story.knots)
    # The stories of one archive or page have the same path, and entry paths that are not on disk.
    entry_path = _get_entry_path(story)
    is_same_entry = entry_path == metadata.entry_path or os.path.lexists(entry_path)
    if is_same_entry and _get_canonical_path(story) in metadata.paths:
        return _SAME_PATH_SCORE
    if title and metadata.title:
        if title == metadata.title:
            return _SAME_TITLE_SCORE
        return _RELATED_TITLE_SCORE if are_titles_related(title, metadata.title) else 0
    shared_count, max_count = len(knots.intersection(metadata.knots)), max(len(knots), len(metadata.knots))
    if metadata.paths and Path(metadata.paths[-1]).exists():
        # The recorded story was not moved, so `story` is a copy or, far more often, another story.
        if shared_count < max_count / 2:
            return 0
        return shared_count / max_count if shared_count >= _MIN_SHARED_KNOT_COUNT else _INCONCLUSIVE_SCORE
    return (shared_count + 1) / (max_count + 1) if shared_count >= max_count / 4 or not metadata.paths else 0


def _contains_story_version(directory: SaveDirectory, story: Story, score: float) -> bool:
    """Return whether a readable save in `directory` is from a version of `story`.

    Only the newest is compared unless the path matches: a live reload can put a sequel's saves there.
    """
    rejected_identities = set()
    for entry in directory.list_entries():
        if not entry.summary or (identity := entry.summary.story_identity) in rejected_identities:
            continue
        if identity == story.identity:
            return True
        with suppress(InkError):
            saved_story = Snapshot.from_file(entry.path).story
            if score == _INCONCLUSIVE_SCORE and not is_story_copy(saved_story, story):
                return False
            if (is_version := is_story_version(saved_story, story)) or score != _SAME_PATH_SCORE:
                return is_version
            rejected_identities.add(identity)
    return False


def _read_metadata(directory_path: Path) -> DirectoryMetadata:
    """Return the metadata in `directory_path`, or empty metadata if its file is missing or malformed."""
    with suppress(OSError, ValueError):
        match data := json.loads((directory_path / _METADATA_FILE_NAME).read_bytes()):
            case {"title": str(title), "paths": [*paths], "identities": [*identities], "knots": [*knots]}:
                texts = (str(data.get(key, "")) for key in ("display_title", "author", "entry_path"))
                return DirectoryMetadata(
                    title, list(map(str, paths)), identities, list(map(str, knots)), *texts
                )
    return DirectoryMetadata("", [], [], [])


def _get_canonical_path(story: Story) -> str:
    """Return the normalized real path of `story`, or its identity if it has no file."""
    return os.path.normcase(os.path.realpath(story.path)) if story.path else story.identity


def _get_entry_path(story: Story) -> str:
    return str(story.entry_path.absolute()) if story.entry_path else ""


def _append_most_recent(items: list[str], latest_item: str) -> list[str]:
    """Return the most recent `items` with `latest_item` moved to the end."""
    return [*(item for item in items if item != latest_item), latest_item][-_MAX_RECORDED_VERSIONS:]
