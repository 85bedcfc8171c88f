"""The ink tags that web players interpret. Tag names are case-insensitive."""

import re
from collections.abc import Iterable

from inkterm.reading.model import (
    Paragraph,
    ParagraphKind,
    TextFormat,
    TextSpan,
    create_caption,
    create_link,
    create_picture,
)
from inkterm.runtime.turn import Choice, Line, Turn
from inkterm.story import DEFAULT_DIALECT, Dialect

_DISABLING_TAGS = ("unclickable",)
_ATRAMENT_DISABLING_TAGS = (*_DISABLING_TAGS, "disabled", "inactive")
_MEDIA_BY_TAG = {
    "image": "Image",
    **dict.fromkeys(("audio", "audioloop", "play_sound", "play_music"), "Sound"),
    "linkopen": "Link",
}
_WEB_MEDIA_BY_TAG = _MEDIA_BY_TAG | {
    **dict.fromkeys(("img", "picture", "cover", "frame"), "Image"),
    **dict.fromkeys(("play", "playonce", "sound", "music", "sfx"), "Sound"),
    **dict.fromkeys(("background", "bg"), "Background"),
    "video": "Video",
    "link": "Link",
}
"""Outside a web export, a game engine gives these common words meanings of its own."""
_PICTURE_WITH_OPTIONS = r"""(?i)(.*?\.(?:png|jpe?g|gif|webp|bmp|avif|svg))(?:\s[^"]*+(?:"([^"]*+)")?.*)?"""
_MAX_LAYERS = 16
_DIRECTIVE = r"(?s)(?P<prefix>[:@!>]{1,3}) *+(?P<name>\w++):?(?P<value>.*)"
_PROSE = r"""[.!?…"”]$|^(?:\S++\s++){3}"""
"""Matches a value that ends as a sentence does, or has more than three words."""
_START_COMMAND = r"(?i)^(?:(?:remove )?add|(?:play|show)(?=[^.]*$)) +"
_STOP_COMMAND = r"(?i)|false|none|(?:stop|remove|hide)(?: [^.]*)?"


def split_tag(tag: str) -> tuple[str, str]:
    """Split `tag` into a lowercase name and a value: `IMAGE: door.png` gives ("image", "door.png")."""
    name, _, value = tag.partition(":")
    return name.strip().lower(), value.strip()


def convert_directive(line: Line, dialect: Dialect) -> Line:
    """Return `line` with a directive to the page, such as `>>> IMG door.png` or `:clear`, as a tag instead.

    Other text with such a prefix may be prose. It is unchanged, unless it is short and starts with a keyword.
    """
    if not line.text.startswith((":", "@", "!", ">")) or not (match := re.match(_DIRECTIVE, line.text)):
        return line
    name, value = match["name"], match["value"].strip()
    tag = f"{name}: {value}" if value else name
    is_known = match["prefix"] == ">>>" and (
        tag == "CLEAR" or (re.search(r"\.[a-z]\w{2,3}$", value) and create_tag_caption(tag, dialect))
    )
    is_keyword = not dialect.keywords.isdisjoint((match["prefix"], match["prefix"] + name))
    is_directive = is_known or (is_keyword and not re.search(_PROSE, value))
    return Line("", (*line.tags, tag)) if is_directive else line


def has_command_tag(tags: Iterable[str], command: str) -> bool:
    """Return whether one of `tags` is exactly `command`: `clear: skies` does not match `clear`."""
    return any(tag.strip().lower() == command for tag in tags)


def has_restart_tag(turn: Turn) -> bool:
    return any(has_command_tag(line.tags, "restart") for line in turn.lines)


def is_choice_disabled(choice: Choice, dialect: Dialect = DEFAULT_DIALECT) -> bool:
    """Return whether `choice` is displayed, but cannot be selected by a player or by the explorer."""
    if not choice.tags:
        return False
    commands = _ATRAMENT_DISABLING_TAGS if dialect.is_atrament else _DISABLING_TAGS
    return any(has_command_tag(choice.tags, command) for command in commands)


def get_speaker(tags: Iterable[str]) -> str:
    """Return the value of the first speaker tag, which may contain markup."""
    return next((value for name, value in map(split_tag, tags) if name == "speaker"), "")


def create_tag_caption(tag: str, dialect: Dialect) -> Paragraph | None:
    """Return the caption of the picture, sound, video or link in `tag`, or None if it has none."""
    name, value = split_tag(tag)
    medium = (_WEB_MEDIA_BY_TAG if dialect.is_web else _MEDIA_BY_TAG).get(name)
    if medium is None:
        return None
    # Calico's options follow ">>". Other pages put a command before the name, as in `sound: play rain`.
    source = re.sub(_START_COMMAND, "", value.partition(">>")[0].strip())
    if re.fullmatch(_STOP_COMMAND, source):
        return None
    if medium == "Link":
        link = create_link(value)
        return link and Paragraph(
            ParagraphKind.CAPTION, (TextSpan("[Link]", TextFormat(underline=True, link=link)),)
        )
    if medium not in ("Image", "Background"):
        return create_caption(medium, source)
    if name == "frame":  # Calico's parallax layers, each with an optional depth: `sky:4, hills:2`.
        return create_picture(*(layer.partition(":")[0].strip() for layer in source.split(",")[:_MAX_LAYERS]))
    if match := re.fullmatch(_PICTURE_WITH_OPTIONS, source):
        return create_picture(match[1], description=match[2] or "", medium=medium)
    return create_picture(source, medium=medium)
