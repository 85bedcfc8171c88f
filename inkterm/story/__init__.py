"""The immutable compiled story, and loading it from a file, a published game or a git revision."""

from inkterm.story.errors import AssetError, MultipleStoriesError
from inkterm.story.origin import DEFAULT_DIALECT, Dialect
from inkterm.story.story import Story

__all__ = ["DEFAULT_DIALECT", "AssetError", "Dialect", "MultipleStoriesError", "Story"]
