"""The stamp with which a loader, or inkterm, names the story version in one of inkle's saves."""

import re

from inkterm.story import Story
from inkterm.story_format.fingerprint import compute_fingerprint

STAMP_KEY = "inktermVersion"
_VERSION_TAG = re.compile(r"version\s*:\s*v?(\d+(?:\.\d+)*)", re.IGNORECASE | re.ASCII)


def compute_stamp(story: Story) -> str:
    """Return the fingerprint of `story`, preceded by "VERSION+" if it has a `# version:` tag."""
    fingerprint = compute_fingerprint(story.root, story.list_definitions)
    match = next(filter(None, map(_VERSION_TAG.fullmatch, story.tags)), None)
    return f"{match[1]}+{fingerprint}" if match else fingerprint
