"""The scanner over one source file, and the parser state built on it."""

import re
from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple, NoReturn

from inkterm import limits
from inkterm.compiler.diagnostics import DiagnosticCollector
from inkterm.compiler.nodes import ControlCommand, Group, Include, Node
from inkterm.errors import SourceLocation

# inklecate does not treat `/**/` as a comment, and extends an unclosed comment to the end of the file.
_COMMENT = re.compile(r"//[^\r\n]*|/\*(?!\*/)(?:.+?\*/|.+)", re.DOTALL)
_IDENTIFIER = re.compile(
    "[0-9A-Za-z_"
    "\u0080-\u024f"  # Latin
    "\u0370-\u0373\u0376\u0377\u0386\u0388-\u038a\u038c\u038e-\u03a1\u03a3-\u03ff"  # Greek
    "\u0400-\u0481\u048a-\u04ff"  # Cyrillic
    "\u0531-\u0556\u0561-\u0587\u058f"  # Armenian
    "\u0590-\u06ff"  # Hebrew and Arabic
    "\u3041-\u3096\u30a0-\u30fc\u4e00-\u9fff"  # Kana and Han
    "\uac00-\ud7af"  # Hangul
    "]+"
)
_WHITESPACE = re.compile(r"[ \t]*")
_NEWLINE = re.compile(r"[ \t]*+\n")
_BLANK_LINES = re.compile(r"(?:[ \t]*+\n)*+")
_LINE_END = re.compile(r"[ \t]*+(?:\n|\Z)")
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_UNTIL_NEWLINE = re.compile(r"[^\n]*")


class ParseError(Exception):
    """A syntax error. The enclosing statement is discarded, and parsing resumes on the next line."""

    def __init__(self, location: SourceLocation, message: str) -> None:
        self.location = location
        self.message = message


def normalize_line_endings(source: str) -> str:
    # inklecate does not treat a lone CR as a line ending, so CR ends lines only in a file without LF.
    return source.replace("\r\n" if "\n" in source else "\r", "\n")


def remove_comments(source: str) -> str:
    return _COMMENT.sub(lambda match: "\n" * match[0].count("\n"), source).replace("\r\n", "\n")


class Scanner:
    """A cursor over the text of one source file, with comments removed and line endings normalized."""

    def __init__(self, file: str, source: str, collector: DiagnosticCollector) -> None:
        source = normalize_line_endings(source)
        self.text = remove_comments(source)
        self.collector = collector
        self.position = 0
        lines = collector.lines_by_file[file] = source.split("\n")
        self._line_locations = [SourceLocation(file, number) for number in range(1, len(lines) + 1)]
        self._line_end_offsets = list(accumulate(len(line) + 1 for line in self.text.split("\n")))

    @property
    def location(self) -> SourceLocation:
        return self._line_locations[bisect_right(self._line_end_offsets, self.position)]

    def peek_literal(self, literal: str | tuple[str, ...]) -> bool:
        return self.text.startswith(literal, self.position)

    def consume_literal(self, literal: str) -> bool:
        if self.text.startswith(literal, self.position):
            self.position += len(literal)
            return True
        return False

    def consume_pattern(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.position):
            self.position = match.end()
        return match

    def consume_newline(self) -> bool:
        return self.consume_pattern(_NEWLINE) is not None

    def consume_rest_of_line(self) -> str:
        start = self.position
        self.consume_pattern(_REST_OF_LINE)
        return self.text[start : self.position]

    def consume_identifier(self) -> str:
        """Return the identifier at the cursor, or "". It may start with a digit, but cannot be all digits."""
        match = _IDENTIFIER.match(self.text, self.position)
        if not match or (match[0].isascii() and match[0].isdigit()):
            return ""
        self.position = match.end()
        return match[0]

    def consume_padded_identifier(self) -> str:
        """Consume an identifier and the whitespace on both sides. Return the identifier, or ""."""
        start = self.position
        self.skip_whitespace()
        if name := self.consume_identifier():
            # A name is copied into the path of every descendant container, so its length is limited.
            if len(name) > limits.NAME_LENGTH:
                self.raise_error(f"this name is longer than {limits.NAME_LENGTH} characters; shorten it")
            self.skip_whitespace()
        else:
            self.position = start
        return name

    def skip_whitespace(self) -> None:
        if self.text.startswith((" ", "\t"), self.position):
            self.consume_pattern(_WHITESPACE)

    def skip_blank_lines(self) -> None:
        self.consume_pattern(_BLANK_LINES)

    def skip_line(self) -> None:
        """Advance to the next LF. Unlike `consume_rest_of_line`, skip a lone CR, which no rule matches."""
        self.consume_pattern(_UNTIL_NEWLINE)

    def expect_literal(self, literal: str, purpose: str) -> None:
        if not self.consume_literal(literal):
            self.raise_expected(f"'{literal}' {purpose}")

    def expect_line_end(self, *, allow_trailing_text: bool = False) -> None:
        """Consume the line ending. If `allow_trailing_text`, discard any text before it with a warning.

        inklecate discards such text on a line for which it has already reported a warning.
        """
        if self.consume_pattern(_LINE_END):
            return
        if not allow_trailing_text:
            self.raise_expected("the end of the line")
        self.collector.add_warning(
            self.location, f"{self.consume_rest_of_line()!r} at the end of this line is ignored"
        )

    def raise_error(self, message: str, location: SourceLocation | None = None) -> NoReturn:
        raise ParseError(location or self.location, message)

    def raise_expected(self, expected: str) -> NoReturn:
        excerpt = self.text[self.position : self.position + 40].partition("\n")[0].strip(" \t")
        boundary = "the end of the line" if self.position < len(self.text) else "the end of the file"
        self.raise_error(f"expected {expected}, but found {repr(excerpt) if excerpt else boundary}")


class ParserState(NamedTuple):
    """The mutable state that determines a parse result. It is a backtracking checkpoint and a cache key."""

    position: int
    in_string: bool
    in_choice: bool
    in_tag: bool


type GrammarRule = Callable[[ParserContext], list[Node]]


class ParserContext(Scanner):
    """A scanner with the parser's modes, nesting depth and error recovery.

    Strings contain inline content and braces contain statements, but those rules are defined in higher
    modules. They are injected as `parse_inline_content` and `parse_block`, which avoids an import cycle.
    """

    def __init__(
        self,
        file: str,
        source: str,
        collector: DiagnosticCollector,
        *,
        parse_inline_content: GrammarRule,
        parse_block: GrammarRule,
    ) -> None:
        super().__init__(file, source, collector)
        self.parse_inline_content = parse_inline_content
        self.parse_block = parse_block
        self.in_string = self.in_choice = self.in_tag = False
        self.depth = 0
        self.has_errors = False
        self.includes_by_position: dict[int, Include] = {}
        # Braces are parsed as an expression and again as text. Without memoization, nesting is exponential.
        self.brace_cache: dict[ParserState, tuple[Group | ParseError, ParserState]] = {}

    def save_state(self) -> ParserState:
        return ParserState(self.position, self.in_string, self.in_choice, self.in_tag)

    def restore_state(self, state: ParserState) -> None:
        self.position, self.in_string, self.in_choice, self.in_tag = state

    def close_tag(self, items: list[Node]) -> None:
        """If a tag is open, close it and append the end-of-tag command to `items`."""
        if self.in_tag:
            self.in_tag = False
            items.append(ControlCommand(self.location, "/#"))

    def increment_depth(self) -> None:
        """Enter a nesting level. The caller decrements `depth`; `recover_from_error` resets it on failure."""
        self.depth += 1
        if self.depth > limits.SOURCE_NESTING:
            self.collector.raise_fatal_error(
                self.location,
                f"braces and expressions are nested more than {limits.SOURCE_NESTING} deep here; "
                "move the inner content to a function or a tunnel",
            )

    def recover_from_error(self, error: ParseError, statement_start: int, depth: int) -> None:
        """Report `error`, skip to the end of the line, and reset the modes and the nesting `depth`."""
        self.collector.add_error(error.location, error.message)
        self.has_errors = True
        self.skip_line()
        self.collector.unparsed_names.update(_IDENTIFIER.findall(self.text, statement_start, self.position))
        self.in_string = self.in_choice = self.in_tag = False
        self.depth = depth
