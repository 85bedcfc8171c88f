"""Sanitization of text from stories, saves, file names and user input for terminal output."""

import re

_CONTROL_PICTURES_START = 0x2400
_END_EMBEDDING, _END_ISOLATE = "\N{POP DIRECTIONAL FORMATTING}", "\N{POP DIRECTIONAL ISOLATE}"
_BIDI_CONTROL = "[\u202a-\u202e\u2066-\u2069]"
_MAX_BIDI_DEPTH = 60
"""Terminals ignore controls that are nested past 125 levels, and each control adds up to two."""

_REPLACEMENTS = {
    **{code: chr(_CONTROL_PICTURES_START + code) for code in range(0x20)},
    0x7F: "␡",
    **{code: f"\\x{code:x}" for code in range(0x80, 0xA0)},
    # Lone surrogates cannot be encoded. They come from JSON escapes and undecodable file names.
    **dict.fromkeys(range(0xD800, 0xE000), "\N{REPLACEMENT CHARACTER}"),
    **str.maketrans({"\n": "\n", "\t": "    ", "\N{LINE SEPARATOR}": "\n", "\N{PARAGRAPH SEPARATOR}": "\n"}),
}


def clean(text: str) -> str:
    """Return `text` with each control character except the newline replaced by printable text.

    A bidirectional override, embedding or isolate is terminated at the end of its line.
    """
    if text.isprintable():
        return text
    text = text.replace("\r\n", "\n").translate(_REPLACEMENTS)
    return (
        "\n".join(map(_balance_bidi_controls, text.split("\n"))) if re.search(_BIDI_CONTROL, text) else text
    )


def _balance_bidi_controls(line: str) -> str:
    """Return `line` with the missing terminators added, and those that terminate nothing removed."""
    terminators: list[str] = []

    def replace_control(match: re.Match[str]) -> str:
        control = match[0]
        if control not in (_END_EMBEDDING, _END_ISOLATE):
            if len(terminators) == _MAX_BIDI_DEPTH:
                return ""
            terminators.append(_END_ISOLATE if control >= "\N{LEFT-TO-RIGHT ISOLATE}" else _END_EMBEDDING)
            return control
        return terminators.pop() if terminators[-1:] == [control] else ""

    return re.sub(_BIDI_CONTROL, replace_control, line) + "".join(reversed(terminators))


def to_single_line(text: str) -> str:
    """Return `clean(text)` with whitespace, including newlines, collapsed to single spaces."""
    return " ".join(clean(text).split())
