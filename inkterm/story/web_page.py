"""Finds the stories that a web page loads, by following its script elements and their string literals."""

import posixpath
import re
from html.parser import HTMLParser

from inkterm.errors import StoryFileError
from inkterm.files import decode_text
from inkterm.story.file_tree import FileTree, is_absolute_url
from inkterm.story.keywords import find_keywords
from inkterm.story.origin import Dialect, Origin
from inkterm.story.story_file import (
    PAGE_SUFFIXES,
    SCRIPT_SUFFIXES,
    StoryFile,
    extract_stories,
    has_suffix,
    read_stories,
    select_root_stories,
)
from inkterm.story_format.script import Script

_MARKDOWN_CONVERTER = re.compile(rb"markdown|showdown|\bmarked[.(]|/(?<!\\/)(?:\\\*){1,2}\(", re.IGNORECASE)
"""The name of a converter, or the start of a regular expression for emphasis, such as /\\*(.+?)\\*/."""
_INK_RUNTIME = re.compile(rb"inkjs|inkVersion|\bink(?:-\w+|\.min)?\.js")
_ATRAMENT_RUNTIME = re.compile(rb"atrament[./]init")
_SERVICE_WORKER = re.compile(rb"""addEventListener\(\s*["'`]install["'`]|precacheAndRoute\(""")
_MAX_PREFIX_DEPTH = 4
_TEMPLATE_TITLES = ("Calico", "Atrament UI", "Atrament Web UI demo", "Untitled")


class WebPage:
    """The page `name` in `tree`. Nothing outside `tree` is read, and no script is executed."""

    def __init__(self, tree: FileTree, name: str) -> None:
        self.tree, self.name, self.directory = tree, name, posixpath.dirname(name)
        self._visited_names = {name}
        self._scripts: list[Script] = []
        self._story_scripts: list[Script] = []
        """The scripts that embed a story. A bundle also has the page's code."""
        self._source = tree.read_file(name)
        self.uses_ink = bool(_INK_RUNTIME.search(self._source))
        """Whether the page or a script that it loads refers to ink's runtime or to a compiled story."""
        self._uses_atrament = False
        self.title = ""
        self.missing_scripts: list[str] = []
        """The addresses in its script elements that are not files in `tree`."""
        self.stories = self._find_stories()
        """The stories that take the fewest steps to reach from the page."""

    def get_origin(self, story: StoryFile) -> Origin:
        story_directory = posixpath.dirname(story.name)
        directories = [self.directory, story_directory]
        if story.tree is not self.tree:
            directories = [story_directory]
        elif self._uses_atrament:
            directories.reverse()
        elif any(posixpath.basename(name).startswith("calico") for name in self._visited_names):
            directories.insert(0, posixpath.join(self.directory, "images"))
        dialect = Dialect(
            is_web=True,
            is_atrament=self._uses_atrament,
            has_markdown=any(script.has_code_matching(_MARKDOWN_CONVERTER) for script in self._scripts),
            # Atrament has no directives: its >>> is the text of a choice.
            keywords=find_keywords(story, [] if self._uses_atrament else self._scripts + self._story_scripts),
        )
        return Origin(
            story.tree,
            tuple(dict.fromkeys(directories)),
            dialect,
            "" if self.title in _TEMPLATE_TITLES else self.title,
        )

    def _find_stories(self) -> list[StoryFile]:
        """Search breadth first. A level's scripts are parsed for references only if it has no story."""
        stories, scripts, names = self._read_page(self.name, self._source)
        while True:
            for name in names:  # A frame extends `names` during the iteration.
                if name in self._visited_names:
                    continue
                self._visited_names.add(name)
                if has_suffix(name, *PAGE_SUFFIXES):
                    frame_stories, frame_scripts, frame_names = self._read_page(
                        name, self.tree.read_file(name)
                    )
                    stories += frame_stories
                    scripts += frame_scripts
                    names += frame_names
                elif has_suffix(name, *SCRIPT_SUFFIXES):
                    stories += self._read_script(name, self.tree.read_file(name), scripts)
                elif has_suffix(name, ".zip"):
                    stories += self._read_archive(name)
                else:
                    stories += read_stories(self.tree, name)
            if stories or not scripts:
                return select_root_stories(stories)
            names = [
                name
                for script_name, script in scripts
                for reference in script.get_file_references()
                for name in self._resolve_reference(script_name, reference)
            ]
            scripts = []

    def _read_page(
        self, name: str, data: bytes
    ) -> tuple[list[StoryFile], list[tuple[str, Script]], list[str]]:
        """Return the inline stories and scripts of the page `name`, and the files that its elements load."""
        parser = _PageParser()
        parser.feed(data.decode("utf-8", "surrogateescape"))
        parser.close()
        self.title = self.title or " ".join(parser.title.split())
        stories: list[StoryFile] = []
        scripts: list[tuple[str, Script]] = []
        for text, is_ink_source in parser.inline_scripts:
            content = text.encode("utf-8", "surrogateescape")
            script_stories = self._read_script(name, content, scripts)
            if is_ink_source and not script_stories:
                source = decode_text(content, str(self.tree.path / name), StoryFileError)
                script_stories = [StoryFile(self.tree, name, source, is_source=True)]
            stories += script_stories
        names = []
        for address in parser.addresses:
            # A converter from a content delivery network is recognized by its address alone.
            self._scripts.append(Script(repr(address).encode("utf-8", "replace")))
            self._uses_atrament = self._uses_atrament or "atrament" in address.lower()
            if file_name := self._find_address(posixpath.dirname(name), address):
                names.append(file_name)
            elif has_suffix(address, *SCRIPT_SUFFIXES) and not is_absolute_url(address):
                self.missing_scripts.append(address)
        return stories, scripts, names

    def _read_script(self, name: str, data: bytes, scripts: list[tuple[str, Script]]) -> list[StoryFile]:
        """Return the stories in the script `data`. If it has none, append it to `scripts`."""
        script = Script(data)
        self.uses_ink = self.uses_ink or b"inkVersion" in data or b".ink.json" in data
        self._uses_atrament = self._uses_atrament or bool(_ATRAMENT_RUNTIME.search(data))
        stories = extract_stories(self.tree, name, data, script)
        if stories:
            self._story_scripts.append(script)
        # A service worker lists every file to cache, including stories that the page never loads.
        elif not _SERVICE_WORKER.search(data):
            scripts.append((name, script))
            self._scripts.append(script)
        return stories

    def _read_archive(self, name: str) -> list[StoryFile]:
        """Return the stories in the archive `name`, in which Atrament packs a story with its pictures."""
        from inkterm.story.archive import ZipTree

        archive = ZipTree(self.tree, name)
        return [
            story
            for directory, listing in archive.walk("")
            for file in listing.files
            if has_suffix(file, ".json", *SCRIPT_SUFFIXES)
            for story in read_stories(archive, posixpath.join(directory, file))
        ]

    def _resolve_reference(self, script_name: str, reference: str) -> list[str]:
        """Return the files that the string literal `reference` in the script `script_name` may denote."""
        directories = [self.directory, posixpath.dirname(script_name)]
        is_script = has_suffix(reference, *SCRIPT_SUFFIXES)
        # An import is relative to the script, and a request is relative to the page.
        for directory in reversed(directories) if is_script else directories:
            if name := self._find_address(directory, reference):
                return [name]
        if is_absolute_url(reference) or (is_script and not has_suffix(reference, ".ink.js")):
            return []
        # Atrament joins a directory, the file name and sometimes ".json" at run time.
        file_name = posixpath.basename(reference)
        return self.tree.search_files(self.directory, file_name) or self.tree.search_files(
            self.directory, file_name + ".json"
        )

    def _find_address(self, directory: str, address: str) -> str | None:
        if not address.startswith("/") or is_absolute_url(address):
            return self.tree.find_address(directory, address)
        # The game may have been published under a prefix, as in /games/quay/assets/index.js.
        components = address.split("/", _MAX_PREFIX_DEPTH + 1)[1:]
        suffixes = ("/".join(components[index:]) for index in range(len(components)))
        return next(
            filter(None, (self.tree.find_address(self.directory, suffix) for suffix in suffixes)), None
        )


class _PageParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.title = ""
        self.addresses: list[str] = []
        self.inline_scripts: list[tuple[str, bool]] = []
        """The text of each, and whether its type attribute declares it as ink."""
        self._open_tag = self._base_directory = ""
        self._is_ink_type = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: (value or "").strip() for name, value in attrs}
        self._open_tag, self._is_ink_type = tag, attributes.get("type", "").endswith("ink")
        match tag, attributes:
            case "base", {"href": address} if not is_absolute_url(address):
                self._base_directory = posixpath.dirname(address)
            case ("script" | "iframe", {"src": address}) | (
                "link",
                {"rel": "modulepreload", "href": address},
            ):
                base_directory = "" if is_absolute_url(address) else self._base_directory
                self.addresses.append(posixpath.join(base_directory, address))
            case "meta", {"http-equiv": header, "content": content} if header.lower() == "refresh":
                self.addresses.append(content.partition("=")[2].strip("'\" "))

    def handle_endtag(self, tag: str) -> None:
        self._open_tag = ""

    def handle_data(self, data: str) -> None:
        if self._open_tag == "title":
            self.title = self.title or data
        elif self._open_tag == "script" or '"inkVersion"' in data:
            self.inline_scripts.append((data, self._open_tag == "script" and self._is_ink_type))
