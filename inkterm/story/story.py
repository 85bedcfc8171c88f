"""`Story`: an immutable compiled story that any number of games can share."""

import json
import zlib
from bisect import bisect_right
from collections.abc import Callable, Mapping
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

from inkterm.errors import InkError, SourceLocation, StoryRuntimeError
from inkterm.files import StrPath
from inkterm.story.discovery import LocatedStory, locate_story
from inkterm.story.origin import DEFAULT_DIALECT, Dialect, Origin
from inkterm.story_format.container import Container, get_knot_path, get_parameter_names
from inkterm.story_format.document import parse_story
from inkterm.story_format.instructions import Command, Instruction, LegacyTag, Text

if TYPE_CHECKING:
    from inkterm.compiler import Compiled


class Story:
    def __init__(self, document: dict[str, Any], path: Path | None = None) -> None:
        self.path = path
        """The file on disk that stores the story: its main file, a page or a zip archive."""
        self.entry_path = path
        """The argument with which `from_file` opens this story again, with its page and its pictures."""
        self.origin: Origin | None = None
        self.files: tuple[Path, ...] = (path,) if path else ()
        """`path`, then the paths of the source files."""
        self.version: int = document["inkVersion"]
        self.root = Container(document["root"])
        self.list_definitions: Mapping[str, Mapping[str, int]] = document["listDefs"]
        self._compiled: Compiled | None = None
        self._cache: dict[Callable[[Story], object], object] = {}

    @classmethod
    def from_file(cls, path: StrPath) -> Self:
        """Load `path`: .ink source, compiled JSON, a script, a page, a directory or a zip archive.

        Raise `MultipleStoriesError` if `path` contains more than one.
        """
        return cls.from_located(locate_story(Path(path)))

    @classmethod
    def from_located(cls, located: LocatedStory) -> Self:
        file, origin, entry_path = located
        if file.is_source:
            story = cls.from_compiled(located.compile())
        else:
            path, is_web_export = file.tree.path / file.name, origin.dialect.is_web
            story = cls(parse_story(file.text, str(path), accepts_version_17=is_web_export), path)
        story.origin, story.entry_path = origin, entry_path
        if (disk_path := file.tree.get_disk_path(file.name)) != story.path:
            story.path, story.files = disk_path, (disk_path, *story.files)
        return story

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(parse_story(text, "The text"))

    @classmethod
    def from_compiled(cls, compiled: Compiled) -> Self:
        """Create a story from `compiled`, retaining its source map."""
        path = compiled.files[0] if compiled.files else None
        story = cls(parse_story(compiled.json, str(path or "The story")), path)
        story.files = compiled.files
        story._compiled = compiled
        return story

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle the document and the source map, without the caches."""
        state = {name: getattr(self, name) for name in ("entry_path", "origin", "files", "_compiled")}
        return type(self), (self._document, self.path), state

    @property
    def dialect(self) -> Dialect:
        return self.origin.dialect if self.origin else DEFAULT_DIALECT

    def get_cached[T](self, factory: Callable[[Story], T]) -> T:
        """Return `factory(self)`, computed once and cached for the lifetime of the story."""
        if factory not in self._cache:
            self._cache.setdefault(factory, factory(self))
        return cast("T", self._cache[factory])

    @cached_property
    def identity(self) -> str:
        """Return a hash of the parsed content, independent of the file's formatting."""
        from hashlib import sha256

        content = json.dumps([self.root.content, self.list_definitions], sort_keys=True)
        return sha256(content.encode()).hexdigest()[:32]

    @cached_property
    def compressed_json(self) -> bytes:
        """Return the zlib-compressed JSON document, as embedded in a save."""
        return zlib.compress(json.dumps(self._document, separators=(",", ":")).encode(), 4)

    @property
    def _document(self) -> dict[str, Any]:
        return {"inkVersion": self.version, "root": self.root.content, "listDefs": self.list_definitions}

    @cached_property
    def knots(self) -> tuple[str, ...]:
        """Return the paths of all knots and functions, each followed by the paths of its stitches."""
        return tuple(
            container.path
            for knot in self.root.iter_named_children()
            for container in (knot, *knot.iter_named_children())
            if get_knot_path(container.path) == container.path
        )

    @property
    def tags(self) -> tuple[str, ...]:
        """Return the global tags, which precede all content."""
        return self.tags_at("")

    def tags_at(self, path: str) -> tuple[str, ...]:
        """Return the leading tags of the knot or stitch at `path`, up to the first dynamic one."""
        container = self.root.find_container(path)
        if container is None:
            raise InkError(f"The story has no knot or stitch called {path!r}.")
        start = 0
        while start < container.instruction_count:
            if child := container.get_child(start):
                container, start = child, 0
            elif parameter_names := get_parameter_names(container, start):
                start += len(parameter_names)
            else:
                break
        return _read_leading_tags(container.instructions[start:])

    def get_source_location(self, path: str) -> SourceLocation | None:
        """Return the source file and line of `path`, or None if the source map has no entry for it."""
        if self._compiled is None:
            return None
        try:
            container, index = self.root.resolve_path(path)
        except StoryRuntimeError:
            return None
        for ancestor in container.ancestry:
            if entries := self._compiled.source_lines.get(ancestor.path):
                entry_index = max(bisect_right(entries, index or 0, key=itemgetter(0)) - 1, 0)
                _, file, line = entries[entry_index]
                return SourceLocation(file, line)
            index = ancestor.index
        return None

    def get_source_runs(self, container: Container) -> dict[int, SourceLocation]:
        """Return the location of each instruction index of `container` at which a source line starts."""
        runs = self._compiled.source_lines.get(container.path, ()) if self._compiled else ()
        return {index: SourceLocation(file, line) for index, file, line in runs}

    def get_source_text(self, file: str) -> str | None:
        """Return the text that was compiled for the `file` of a source location, or None without source."""
        lines = self._compiled.lines_by_file.get(file) if self._compiled else None
        return None if lines is None else "\n".join(lines)

    @property
    def choice_labels(self) -> Mapping[str, str]:
        """Return the label of each labelled choice by the path of its body. Compiled JSON has no labels."""
        return self._compiled.choice_labels if self._compiled else {}

    def resolve_location(self, location: SourceLocation | None) -> SourceLocation | None:
        """Replace the base name in a diagnostic's `location` with the path of that source file."""
        if location is None:
            return None
        file = next((str(path) for path in self.files if path.name == location.file), location.file)
        return location._replace(file=file)


def _read_leading_tags(instructions: list[Instruction]) -> tuple[str, ...]:
    tags, index = [], 0
    while True:
        match instructions[index : index + 3]:
            case [Command.BEGIN_TAG, Text(text), Command.END_TAG]:
                tags.append(text.strip())
                index += 3
            case [LegacyTag(text), *_]:
                tags.append(text)
                index += 1
            case [Command.NEWLINE, *_]:
                index += 1
            case _:
                return tuple(tags)
