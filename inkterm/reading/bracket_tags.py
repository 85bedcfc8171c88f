"""The HTML equivalents of the bracket tags of Atrament and BBCode, such as `[info]...[/info]`."""

from inkterm.reading.builder import CHOICE_ATTRIBUTE, RENDERED_TAGS, Attributes, split_names

VOID_BRACKET_TAGS = split_names("--- br hr")
"""The tags that need no closing tag."""
VOID_BRACKET_TAGS_WITH_ATTRIBUTES = split_names("input area")
MEDIA_BRACKET_TAGS = {"img": "img", "picture": "img", "video": "video", "audio": "audio"}
"""The HTML element for each tag whose content is the source of a file."""

_ELEMENTS_BY_TAG = {
    "---": "hr",
    "banner": "h2",
    "title": "h2",
    "info": "blockquote",
    "quote": "blockquote",
    "highlight": "strong",
    "header": "tr",
    "row": "tr",
    "block": "td",
    "color": "color",
    "link": "a",
    "url": "a",
}


def get_html_element(name: str) -> str:
    return _ELEMENTS_BY_TAG.get(name) or (name if name in RENDERED_TAGS else f"[{name}]")


def get_html_attributes(name: str, attributes: Attributes) -> Attributes:
    """Translate `attributes`. Atrament's `[link]` targets a choice, and `[url]` an address."""
    target = attributes.get("") or attributes.get("href") or attributes.get("to")
    if not target or name not in ("link", "url"):
        return attributes
    return {"href" if name == "url" or "://" in target else CHOICE_ATTRIBUTE: target}


def format_progress(attributes: Attributes) -> str:
    """Return the text that stands for the bar of a `[progress]` tag, such as `(3/10) `."""
    return f"({attributes.get('value', 0)}/{attributes.get('max', 100)}) "
