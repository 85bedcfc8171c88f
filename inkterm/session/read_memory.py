"""The texts that the player has read, stored as hashes of their content so that they survive updates."""

from collections.abc import Iterator
from hashlib import blake2b

from inkterm.reading.markup import strip_markup
from inkterm.reading.model import Paragraph, ParagraphKind
from inkterm.reading.paragraphs import iter_story_paragraphs
from inkterm.runtime.turn import Turn
from inkterm.session.append_log import AppendLog
from inkterm.story import Dialect

READ_MEMORY_FILE_NAME = "read-texts.log"
_STORY_TEXT_KINDS = ParagraphKind.TEXT, ParagraphKind.HEADING, ParagraphKind.CAPTION


class ReadMemory:
    def __init__(self, log: AppendLog | None = None) -> None:
        """Without a `log`, the memory starts empty and is not persisted."""
        self._log = log
        self._digests = set(log.read_records() if log else ())

    @property
    def is_empty(self) -> bool:
        return not self._digests

    def is_text_unread(self, text: str) -> bool:
        """Return whether `text`, of a paragraph or a choice and without markup, was never read."""
        return _compute_digest(text) not in self._digests

    def is_paragraph_unread(self, paragraph: Paragraph) -> bool:
        return paragraph.kind in _STORY_TEXT_KINDS and self.is_text_unread(paragraph.text)

    def has_unread_text(self, turn: Turn, dialect: Dialect) -> bool:
        return any(map(self.is_text_unread, _iter_texts(turn, dialect)))

    def mark_as_read(self, turn: Turn, dialect: Dialect) -> None:
        for digest in map(_compute_digest, _iter_texts(turn, dialect)):
            if digest not in self._digests:
                self._digests.add(digest)
                if self._log:
                    self._log.add_record(digest)


def _iter_texts(turn: Turn, dialect: Dialect) -> Iterator[str]:
    paragraphs = iter_story_paragraphs(turn, dialect)
    yield from (paragraph.text for paragraph in paragraphs if paragraph.kind in _STORY_TEXT_KINDS)
    yield from (strip_markup(choice.text, dialect) for choice in turn.choices)


def _compute_digest(text: str) -> bytes:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=8).hexdigest().encode()
