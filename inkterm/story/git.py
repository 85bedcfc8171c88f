"""Loading an earlier version of a story from a path or a git revision."""

import os
import subprocess
from pathlib import Path

from inkterm.compiler import CompileError
from inkterm.errors import StoryFileError
from inkterm.story.discovery import find_existing_directory, locate_story
from inkterm.story.file_tree import IndexedTree
from inkterm.story.story import Story


def load_old_story(reference: str, new_path: Path) -> Story:
    """Load the story that `reference` names: an existing path, or else `new_path` at that git revision.

    The form `REVISION:NAME` selects a file that had a different name at that revision.
    """
    if _is_story_path(reference):
        return Story.from_file(reference)
    directory = find_existing_directory(new_path)
    revision, _, name = reference.partition(":")
    commit = _run_git(
        directory, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"
    )
    if commit is None:
        raise StoryFileError(
            f"{reference} is neither a file nor a git revision of {new_path}."
            " Check the name; in CI, fetch the history."
        )
    tree = _RevisionTree(directory, commit.decode().strip(), revision)
    try:
        return Story.from_located(locate_story(directory / name.lstrip("/") if name else new_path, tree))
    except CompileError as error:
        raise StoryFileError(f"At {revision}, the story does not compile:\n{error}") from None
    except _MissingFileError as error:
        raise StoryFileError(f"{error} If it had another name then, give {revision}:NAME.") from None
    except StoryFileError as error:
        raise StoryFileError(f"At {revision}: {error}") from None


def _is_story_path(reference: str) -> bool:
    """Return whether `reference` exists, or continues inside a file: in an archive, or with a selector."""
    paths = (Path(reference.rpartition("#")[0]), *Path(reference).parents)
    return os.path.lexists(reference) or any(path.is_file() for path in paths)


class _MissingFileError(StoryFileError):
    pass


class _RevisionTree(IndexedTree):
    """The directory `path` at `commit`, which the user named as `revision`."""

    def __init__(self, path: Path, commit: str, revision: str) -> None:
        listing = _run_git(path, "ls-tree", "-r", "-z", "--name-only", commit) or b""
        super().__init__(path, map(os.fsdecode, listing.split(b"\0")[:-1]))
        self._commit, self._revision = commit, revision

    def read_file(self, name: str, byte_count: int | None = None) -> bytes:
        data = _run_git(self.path, "cat-file", "blob", f"{self._commit}:./{name}")
        if data is None:
            raise _MissingFileError(f"{self.path / name} is not in git at {self._revision}.")
        return data


def _run_git(directory: Path, *arguments: str) -> bytes | None:
    """Return the stdout of `git arguments` in `directory`, or None if git fails or is not installed."""
    try:
        return subprocess.run(["git", *arguments], cwd=directory, capture_output=True, check=True).stdout
    except OSError, ValueError, subprocess.CalledProcessError:
        return None
