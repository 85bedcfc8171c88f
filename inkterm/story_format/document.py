"""Parsing and validation of a compiled story's JSON document."""

import json
import re
from pathlib import Path
from typing import Any

from inkterm import limits
from inkterm.errors import StoryFileError
from inkterm.files import SAVE_MAGIC, decode_text

OLDEST_VERSION, NEWEST_VERSION = 18, 21
_EXPORT_REMEDY = "Export the story again, or open its .ink source."
_LOAD_REMEDY = "Open it with: inkterm play STORY --load SAVE"
# Inky's web export wraps the JSON in an assignment, often with a byte order mark after the equals sign.
_SCRIPT_PREFIX = re.compile(r"(?:\s|\ufeff|//[^\n]*+)*+(?:[\w$. \t]++=[\s\ufeff]*+)?")
_STORY_START = re.compile(r'\{\s*+"(?:inkVersion|listDefs|root)"\s*+:')
_DIRECTIONAL_GLUE = r'(?<!\\)"G[<>]"'
_BRACES_TO_BRACKETS = bytes.maketrans(b"{}", b"[]")
_NON_DELIMITER_BYTES = bytes(byte for byte in range(256) if byte not in b'[{]}"')


def decode_story_text(data: bytes, path: Path) -> str:
    """Return `data`, the content of `path`, as text. Raise `StoryFileError` if it is a save or not UTF-8."""
    if data.startswith(SAVE_MAGIC):
        raise StoryFileError(f"{path} is a save, not a story. {_LOAD_REMEDY}")
    return decode_text(data, str(path), StoryFileError)


def is_compiled_story(text: str) -> bool:
    """Return whether `text` starts as the JSON of a story does, alone or in Inky's assignment."""
    return _STORY_START.match(text, _get_json_start(text)) is not None


def parse_story(text: str, name: str, *, accepts_version_17: bool = False) -> dict[str, Any]:
    """Return the validated story document in `text`. `name` identifies it in error messages.

    `accepts_version_17` is for web exports, which still play in a browser because they include their runtime.
    """
    try:
        document = _parse_json(text, name)
    except StoryFileError:
        from inkterm.story_format.script import Script

        is_json = text.lstrip("\ufeff \t\r\n").startswith(("{", "["))
        stories = [] if is_json else Script(text.encode("utf-8", "surrogatepass")).extract_stories()
        if len(stories) != 1:
            raise
        document = _parse_json(stories[0], name)
    if type(document) is dict and "inkSaveVersion" in document:
        raise StoryFileError(f"{name} is a save from inkle's runtime, not a story. {_LOAD_REMEDY}")
    if type(document) is not dict or type(version := document.get("inkVersion")) is not int:
        raise StoryFileError(
            f"{name} is JSON but not an ink story: it has no inkVersion. Pass the file that Inky or"
            " inklecate exported, or the .ink source."
        )
    if version == 17 and accepts_version_17:
        # Version 18 differs only in trimming a function's output, instead of gluing around inline logic.
        text = re.sub(_DIRECTIONAL_GLUE, '"nop"', json.dumps(document | {"inkVersion": 18}))
        return parse_story(text, name)
    if not OLDEST_VERSION <= version <= NEWEST_VERSION:
        remedy = _EXPORT_REMEDY if version < OLDEST_VERSION else "Update inkterm, or open the .ink source."
        raise StoryFileError(
            f"{name} has inkVersion {version}, and inkterm supports {OLDEST_VERSION} to {NEWEST_VERSION}."
            f" {remedy}"
        )
    if type(document.get("root")) is not list or not document["root"]:
        raise StoryFileError(f"{name} is damaged: its root is not a container. {_EXPORT_REMEDY}")
    if not _are_valid_list_definitions(document.setdefault("listDefs", {})):
        raise StoryFileError(
            f"{name} is damaged: listDefs must map item names to 32-bit integers. {_EXPORT_REMEDY}"
        )
    return document


def _get_json_start(text: str) -> int:
    prefix = _SCRIPT_PREFIX.match(text)
    return prefix.end() if prefix else 0


def _parse_json(text: str, name: str) -> Any:
    start = _get_json_start(text)
    if start == len(text):
        raise StoryFileError(f"{name} is empty. {_EXPORT_REMEDY}")
    try:
        # inklecate leaves control characters in strings unescaped.
        document, end = json.JSONDecoder(strict=False).raw_decode(text, start)
        if text[end:].strip().removeprefix(";"):
            raise json.JSONDecodeError("More text follows the story", text, end)
    except RecursionError:
        raise _create_nesting_error(name) from None
    except json.JSONDecodeError as error:
        if error.msg.startswith("Unterminated") or not text[error.pos :].strip():
            raise StoryFileError(f"{name} is truncated: its JSON is incomplete. {_EXPORT_REMEDY}") from None
        raise StoryFileError(
            f"{name} is not valid JSON: {error.msg} at line {error.lineno}, column {error.colno}."
            " Export the story again or, if this is ink source, give it a name that ends in .ink."
        ) from None
    except ValueError:
        raise StoryFileError(f"{name} is damaged: a number in it is too long. {_EXPORT_REMEDY}") from None
    if _exceeds_nesting_limit(text[start:end]):
        raise _create_nesting_error(name)
    return document


def _are_valid_list_definitions(definitions: object) -> bool:
    return type(definitions) is dict and all(
        type(items) is dict and all(type(value) is int and abs(value) <= 2**31 for value in items.values())
        for items in definitions.values()
    )


def _exceeds_nesting_limit(text: str) -> bool:
    """Return whether the valid JSON `text` is nested deeper than `limits.STORY_NESTING`.

    This scans the brackets, because traversing the parsed document would take longer than parsing it.
    """
    data = text.encode("utf-8", "surrogatepass")
    if b'\\"' in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    delimiters = data.translate(_BRACES_TO_BRACKETS, _NON_DELIMITER_BYTES).replace(b'""', b"")
    brackets = b"".join(delimiters.split(b'"')[::2])
    for _ in range(limits.STORY_NESTING):
        brackets = brackets.replace(b"[]", b"")
    return bool(brackets)


def _create_nesting_error(name: str) -> StoryFileError:
    return StoryFileError(
        f"{name} is nested more than {limits.STORY_NESTING} levels deep, which is the limit. {_EXPORT_REMEDY}"
    )
