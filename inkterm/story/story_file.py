"""Recognition of the stories in one file, and reading them into a document or compiler output."""

import os
import posixpath
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from inkterm.errors import StoryFileError
from inkterm.files import decode_text
from inkterm.story.file_tree import DirectoryTree, FileTree
from inkterm.story_format.document import is_compiled_story

if TYPE_CHECKING:
    from inkterm.compiler import Compiled
    from inkterm.story_format.script import Script

PAGE_SUFFIXES = (".html", ".htm", ".xhtml")
SCRIPT_SUFFIXES = (".js", ".mjs", ".cjs", ".ts")
_HEAD_BYTES = 1024


class StoryFile(NamedTuple):
    """A story in the file `name` of `tree`."""

    tree: FileTree
    name: str
    text: str
    is_source: bool = False

    def compile(self, *, is_confined: bool, count_all_visits: bool = False) -> Compiled:
        """Compile the source `text`. If `is_confined`, an include outside `tree` counts as missing."""
        from inkterm.compiler import compile_file

        tree, main_path = self.tree, self.tree.path / self.name
        if isinstance(tree, DirectoryTree) and not is_confined:
            return compile_file(main_path, count_all_visits=count_all_visits)

        def read_source(path: Path) -> bytes:
            if path == main_path:
                return self.text.encode()
            reference = Path(os.path.relpath(path, tree.path)).as_posix()
            name = tree.find_file("", reference)
            if name is None and (is_confined or tree.is_archive):
                raise FileNotFoundError(path)
            return tree.read_file(name or reference)

        return compile_file(main_path, count_all_visits=count_all_visits, read=read_source)


def has_suffix(name: str, *suffixes: str) -> bool:
    return name.lower().endswith(suffixes)


def read_stories(tree: FileTree, name: str) -> list[StoryFile]:
    """Return the stories in the file `name`, which may be ink source, compiled JSON, a script or none."""
    if not has_suffix(name, ".ink", ".json", *SCRIPT_SUFFIXES):
        head = tree.read_file(name, _HEAD_BYTES)
        if not is_compiled_story(head.decode("utf-8", "replace")):
            return []
    data = tree.read_file(name)
    if not has_suffix(name, ".ink"):
        return extract_stories(tree, name, data)
    text = decode_text(data, str(tree.path / name), StoryFileError)
    return [StoryFile(tree, name, text, is_source=not is_compiled_story(text))] if text.strip() else []


def extract_stories(tree: FileTree, name: str, data: bytes, script: Script | None = None) -> list[StoryFile]:
    """Return the compiled stories in `data`, the JSON or JavaScript of `name`. `script` caches its parse."""
    if b"inkVersion" not in data:
        return []
    if is_compiled_story(data[:_HEAD_BYTES].decode("utf-8", "replace")) and data.count(b'"inkVersion"') == 1:
        return [StoryFile(tree, name, decode_text(data, str(tree.path / name), StoryFileError))]
    if has_suffix(name, ".json") and data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        return []
    from inkterm.story_format.script import Script

    texts = (script or Script(data)).extract_stories()
    if texts:
        decode_text(data, str(tree.path / name), StoryFileError)  # Raises unless the file is UTF-8.
    return [StoryFile(tree, name, text) for text in texts]


def select_root_stories(stories: list[StoryFile]) -> list[StoryFile]:
    """Return `stories` without the sources that another includes, and without the output of any source."""
    sources = [story for story in stories if story.is_source]
    if not sources or len(stories) == 1:
        return stories
    included_names = _find_included_names(sources)
    stems = {_get_stem(source.name) for source in sources}
    root_sources = [source for source in sources if source.name not in included_names] or sources
    return root_sources + [story for story in stories if _get_stem(story.name) not in stems]


def _find_included_names(sources: list[StoryFile]) -> set[str]:
    from inkterm.compiler.loader import find_include_names

    included_names: set[str] = set()
    for tree, name, text, _ in sources:
        directory, pending_texts = posixpath.dirname(name), [text]
        while pending_texts:
            for reference in find_include_names(pending_texts.pop()):
                included_name = tree.find_file(directory, reference)
                if included_name and included_name not in included_names:
                    included_names.add(included_name)
                    pending_texts.append(tree.read_file(included_name).decode("utf-8-sig", "replace"))
    return included_names


def _get_stem(name: str) -> str:
    """Return "story" for story.ink, story.ink.json, story.json and story.js."""
    return posixpath.splitext(name.lower())[0].removesuffix(".ink")
