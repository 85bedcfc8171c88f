"""Finds a custom page's private markup: words of the story's text that the page's scripts also name."""

import re
from collections.abc import Sequence

from inkterm.story.story_file import StoryFile
from inkterm.story_format.script import Script

_DIRECTIVE = r"(>>>|[:@!>]{1,3}[A-Za-z]\w*+)"
_MAX_CANDIDATES = 200


def find_keywords(story: StoryFile, scripts: Sequence[Script]) -> frozenset[str]:
    """Return the directives, such as `:br`, and the unpaired tags, such as `<name>`, that `scripts` name."""
    text_start = r"(?m)^[ \t]*+" if story.is_source else r'"\^'
    directives = re.findall(text_start + _DIRECTIVE, story.text)
    names = dict.fromkeys(re.findall(r"<(/?[a-z][a-z0-9-]*+)>", story.text))
    tags = [f"<{name}>" for name in names if name[0] != "/" and f"/{name}" not in names and name != "br"]
    candidates = list(dict.fromkeys(directives + tags))[:_MAX_CANDIDATES]
    return frozenset(word for word in candidates if _has_literal(scripts, word))


def _has_literal(scripts: Sequence[Script], word: str) -> bool:
    """Return whether `word` is a whole string or regular expression. Compiled story text starts with a ^."""
    # A pattern that starts with `word` is searched for many times faster.
    pattern = re.compile(rf"""{word}(?<=["'`/]{word})[ :]?["'`/]""".encode())
    return any(script.has_code_matching(pattern) for script in scripts)
