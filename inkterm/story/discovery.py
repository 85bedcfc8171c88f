"""Resolves the path that a user passes to exactly one story.

A path may continue inside an archive, as in `games.zip/quay/index.html`. A suffix `#SELECTOR` selects one of
several stories in a page or a script.
"""

import posixpath
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from inkterm.errors import StoryFileError
from inkterm.story.errors import MultipleStoriesError
from inkterm.story.file_tree import DirectoryTree, FileTree, Listing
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
from inkterm.story_format.document import decode_story_text, is_compiled_story

if TYPE_CHECKING:
    from inkterm.compiler import Compiled
    from inkterm.story.web_page import WebPage

_ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")


class LocatedStory(NamedTuple):
    file: StoryFile
    origin: Origin
    entry_path: Path

    def compile(self, *, count_all_visits: bool = False) -> Compiled:
        return self.file.compile(is_confined=self.origin.dialect.is_web, count_all_visits=count_all_visits)


def locate_story(path: Path, tree: FileTree | None = None, *, expects_source: bool = False) -> LocatedStory:
    """Return the story at `path`, which is read from `tree` if given, and otherwise from disk.

    If `expects_source`, a directory's pages and compiled stories are ignored when it has source, and a file
    is source unless its content or its suffix is that of a compiled story.
    """
    tree = tree or DirectoryTree(find_existing_directory(path))
    tree, name = _enter_archives(tree, path.relative_to(tree.path).parts)
    base_name, _, selector = name.rpartition("#")
    if tree.has_file(base_name) and not tree.has_file(name):
        stories = [story for story in _read_file(tree, base_name) if story.entry_path == path]
        if not stories:
            raise StoryFileError(
                f"{tree.path / base_name} has no story {selector!r}. Omit #{selector} to list its stories."
            )
    elif not name or any(tree.list_directory(name)):
        stories = _search_directory(tree, name, expects_source=expects_source)
    else:
        stories = _read_file(tree, name, expects_source=expects_source)
    if len(stories) > 1:
        raise MultipleStoriesError(path, tuple(story.entry_path for story in stories))
    return stories[0]._replace(entry_path=path)


def find_existing_directory(path: Path) -> Path:
    """Return `path` if it is a directory on disk, or else its nearest ancestor that is."""
    return next((parent for parent in (path, *path.parents) if parent.is_dir()), path.parent)


def _enter_archives(tree: FileTree, components: tuple[str, ...]) -> tuple[FileTree, str]:
    """Return the innermost archive along `components`, or else `tree`, and the remaining name."""
    name = ""
    for component in components:
        name = posixpath.join(name, component)
        if _is_archive(tree, name):
            from inkterm.story.archive import ZipTree

            tree, name = ZipTree(tree, name), ""
    return tree, name


def _is_archive(tree: FileTree, name: str) -> bool:
    # `has_file` excludes a symbolic link that leaves the directory, but the user passed this path.
    is_file = (tree.path / name).is_file() if isinstance(tree, DirectoryTree) else tree.has_file(name)
    return is_file and tree.read_file(name, 4).startswith(_ZIP_SIGNATURES)


def _read_file(tree: FileTree, name: str, *, expects_source: bool = False) -> list[LocatedStory]:
    """Return the stories in the file `name`. A file with none is returned too, for the parser to diagnose."""
    path, data = tree.path / name, tree.read_file(name)
    if has_suffix(name, *PAGE_SUFFIXES) and not is_compiled_story(data.decode("utf-8", "replace")):
        return _read_page(tree, name)
    if has_suffix(name, *SCRIPT_SUFFIXES) and (files := extract_stories(tree, name, data)):
        return _locate_files(files)
    text = decode_story_text(data, path)
    is_source = not is_compiled_story(text) and (
        has_suffix(name, ".ink") or (expects_source and not has_suffix(name, ".json", *SCRIPT_SUFFIXES))
    )
    # Empty source compiles, but usually results from a failed copy or an editor's partial write.
    if is_source and not expects_source and not text.strip():
        raise StoryFileError(f"{path} is empty. Write a line of ink in it, or pass another file.")
    return _locate_files([StoryFile(tree, name, text, is_source)])


def _read_page(tree: FileTree, name: str) -> list[LocatedStory]:
    from inkterm.story.web_page import WebPage

    page = WebPage(tree, name)
    if stories := _locate_page_stories(page):
        return stories
    missing_text = (
        f" It loads {', '.join(page.missing_scripts)}, which is missing from that directory."
        if page.missing_scripts
        else ""
    )
    raise StoryFileError(
        f"{tree.path / name} has no ink story, either inline or in the scripts, .json files and .ink files"
        f" that it loads from its directory.{missing_text} Download the whole game, or pass its story file."
    )


def _search_directory(tree: FileTree, root: str, *, expects_source: bool) -> list[LocatedStory]:
    """Return the stories of each directory under `root` that has any, ignoring that one's subdirectories."""
    stories = []
    for directory, listing in tree.walk(root):
        names = _get_file_names(tree, directory, listing)
        source_names = [name for name in names if has_suffix(name, ".ink")] if expects_source else []
        directory_stories = [] if source_names else _search_pages(tree, names)
        if directory_stories := directory_stories or _locate_files(_read_files(tree, source_names or names)):
            stories += directory_stories
            listing.directories.clear()
    if not stories:
        raise StoryFileError(
            f"{tree.path / root} contains no ink story: no .html page that loads one, no .ink source, and no"
            " compiled .json or .js file. Check the path, or pass the story file."
        )
    return stories


def _get_file_names(tree: FileTree, directory: str, listing: Listing) -> list[str]:
    return [name for file in listing.files if tree.has_file(name := posixpath.join(directory, file))]


def _search_pages(tree: FileTree, names: list[str]) -> list[LocatedStory]:
    """Return the stories of the index page among `names` or, if it has none, those of the other pages."""
    page_names = [name for name in names if has_suffix(name, *PAGE_SUFFIXES)]
    if not page_names:
        return []
    from inkterm.story.web_page import WebPage

    stories: dict[str, LocatedStory] = {}
    for name in sorted(page_names, key=lambda name: not _is_index_page(name)):
        for story in _locate_page_stories(WebPage(tree, name)):
            stories.setdefault(story.file.text, story)
        if stories and _is_index_page(name):
            break
    return list(stories.values())


def _is_index_page(name: str) -> bool:
    return posixpath.basename(name).lower().startswith("index.htm")


def _locate_page_stories(page: WebPage) -> list[LocatedStory]:
    files = page.stories
    if not files and page.uses_ink:
        # The page computes the name of its story at run time, or the script that names it is missing.
        for directory, listing in page.tree.walk(page.directory):
            names = _get_file_names(page.tree, directory, listing)
            if directory != page.directory and any(has_suffix(name, *PAGE_SUFFIXES) for name in names):
                listing.directories.clear()
            else:
                files += _read_files(page.tree, names)
            if page.missing_scripts:  # Only a story beside the page is likely to be its own.
                break
        files = [file for file in files if not file.is_source] or select_root_stories(files)
    page_path = page.tree.path / page.name
    names_are_unique = len({posixpath.basename(file.name) for file in files}) == len(files)
    selectors = [
        posixpath.basename(file.name) if names_are_unique else str(number)
        for number, file in enumerate(files, 1)
    ]
    return [
        LocatedStory(
            file, page.get_origin(file), page_path if len(files) == 1 else Path(f"{page_path}#{selector}")
        )
        for file, selector in zip(files, selectors, strict=True)
    ]


def _read_files(tree: FileTree, names: list[str]) -> list[StoryFile]:
    return select_root_stories([file for name in names for file in read_stories(tree, name)])


def _locate_files(files: list[StoryFile]) -> list[LocatedStory]:
    """Return `files` as stories without a page. A script is part of a web export, even on its own."""
    stories: list[LocatedStory] = []
    for name, group in groupby(files, lambda file: file.name):
        siblings = list(group)
        tree, directory = siblings[0].tree, posixpath.dirname(name)
        dialect = Dialect(is_web=has_suffix(name, *SCRIPT_SUFFIXES))
        origin = Origin(tree, (directory, posixpath.join(directory, "images")), dialect)
        stories += (
            LocatedStory(file, origin, tree.path / (name if len(siblings) == 1 else f"{name}#{number}"))
            for number, file in enumerate(siblings, 1)
        )
    return stories
