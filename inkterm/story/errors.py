"""The errors of opening a published game and of reading its pictures."""

from pathlib import Path

from inkterm.errors import InkError, StoryFileError


class MultipleStoriesError(StoryFileError):
    """`path` contains several stories. `Story.from_file` opens each of `candidates`."""

    def __init__(self, path: Path, candidates: tuple[Path, ...]) -> None:
        super().__init__(path, candidates)
        self.path, self.candidates = path, candidates

    def __str__(self) -> str:
        from shlex import quote

        heading = f"{self.path} contains {len(self.candidates)} stories. Pass one of them:"
        return "\n  ".join((heading, *(quote(str(candidate)) for candidate in self.candidates)))


class AssetError(InkError):
    """A picture is missing, damaged, over a limit, or outside the story's directory or archive."""
