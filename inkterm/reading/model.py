"""The paragraph model: sanitized text in formatted spans, with links and pictures."""

from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple, Self

from inkterm.formatting import truncate_text
from inkterm.reading.cleaning import clean, to_single_line

_MAX_CAPTION_LENGTH = 300
_OPENABLE_SCHEMES = ("http://", "https://", "mailto:")


class ParagraphKind(Enum):
    TEXT = auto()
    HEADING = auto()
    RULE = auto()
    CAPTION = auto()
    """The description of a picture, a sound, a video or a link."""
    CLEAR = auto()
    """A page break from a CLEAR tag."""
    CHOICE = auto()
    """The choice that led to this turn."""
    NOTE = auto()
    """An action other than a choice, or a host operation."""
    TAGS = auto()
    WARNING = auto()
    ERROR = auto()


class Link(NamedTuple):
    target: str
    """A sanitized address or, if `is_choice`, the text of a choice."""
    is_choice: bool = False

    @property
    def is_openable(self) -> bool:
        """Whether `target` may be passed to a browser. Other schemes can read files or run programs."""
        return not self.is_choice and self.target.lower().startswith(_OPENABLE_SCHEMES)


class TextFormat(NamedTuple):
    bold: bool = False
    italic: bool = False
    underline: bool = False
    strike: bool = False
    color: str | None = None
    """The unvalidated value from the markup: a name, `#rrggbb` or `rgb(...)`."""
    link: Link | None = None


class TextSpan(NamedTuple):
    text: str
    format: TextFormat = TextFormat()


class Paragraph(NamedTuple):
    kind: ParagraphKind
    spans: tuple[TextSpan, ...] = ()
    picture_sources: tuple[str, ...] = ()
    """For the caption of a picture, its layers, bottom first. They are unsanitized: never display them."""

    @classmethod
    def from_plain_text(cls, kind: ParagraphKind, text: str) -> Self:
        return cls(kind, (TextSpan(clean(text)),))

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)

    @property
    def links(self) -> list[tuple[str, Link]]:
        """Return the text and the target of each link."""
        groups = groupby(self.spans, lambda span: span.format.link)
        return [("".join(span.text for span in spans).strip(), link) for link, spans in groups if link]


def create_link(address: str) -> Link | None:
    """Return a link to `address`, or None if it only has an effect inside a web page."""
    address = to_single_line(address)
    return None if not address or address.lower().startswith(("#", "javascript:")) else Link(address)


def create_caption(medium: str, source: str, description: str = "") -> Paragraph:
    """Return a caption such as `[Sound: rain.mp3]`. `source` is displayed if there is no `description`."""
    description = description or ("" if source[:5].lower() == "data:" else source)
    description = truncate_text(description, _MAX_CAPTION_LENGTH)
    return Paragraph.from_plain_text(
        ParagraphKind.CAPTION, f"[{medium}: {description}]" if description else f"[{medium}]"
    )


def create_picture(*sources: str, description: str = "", medium: str = "Image") -> Paragraph:
    return create_caption(medium, sources[0], description)._replace(
        picture_sources=tuple(filter(None, sources))
    )
