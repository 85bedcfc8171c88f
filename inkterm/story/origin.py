"""Where a story was loaded from, which determines its markup and the location of its pictures."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from inkterm.story.file_tree import FileTree


class Dialect(NamedTuple):
    """The markup that a story's text uses in addition to HTML and Unity tags."""

    is_web: bool = False
    """Enables paired bracket tags, custom HTML elements, and the ink tags of Calico and Atrament."""
    is_atrament: bool = False
    """Enables the choice tags that only Atrament interprets."""
    has_markdown: bool = False
    keywords: frozenset[str] = frozenset()
    """The directives and unpaired tags that the page's scripts interpret, such as `:br` and `<name>`."""


DEFAULT_DIALECT = Dialect()


class Origin(NamedTuple):
    tree: FileTree
    """The directory or archive, outside of which no picture is read."""
    asset_directories: tuple[str, ...]
    """The directories of `tree` against which the source of a picture is resolved, in order."""
    dialect: Dialect = DEFAULT_DIALECT
    title: str = ""
    """The title of the page."""
