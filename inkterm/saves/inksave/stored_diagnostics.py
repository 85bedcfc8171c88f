"""Converts the error and warning text that format 1 stores into diagnostics.

This is the only code that matches the text of a message. The patterns are the wording of the release that
wrote format 1, so they never change.
"""

import re
from functools import cache

from inkterm.errors import Diagnostic, ErrorCode, SourceLocation

_STORED_TEXT = re.compile(
    r"(?:The story stopped|Warning)(?P<location> in (?P<knot_path>[^ ]+?)| at the top of the story)?"
    r"(?: \((?P<file>.*?):(?P<line>0|[1-9][0-9]{0,8})\))?: (?P<message>.*)",
    re.DOTALL,
)
_NUMBER = re.compile(r"-?[0-9][0-9,]{0,15}")
_NUMERIC_VALUE_NAMES = frozenset({"dividend", "minimum", "maximum", "limit", "value"})

# A pattern matches the start of a message without its final period. Each group is named after the value that
# the runtime reports. A pattern has at most one `.*` that can fail, so that matching takes linear time.
_PATTERNS_BY_CODE = {
    ErrorCode.DIVISION_BY_ZERO: [r"(?P<dividend>-?\d+) cannot be divided by zero"],
    ErrorCode.TYPE_MISMATCH: [
        r"'(?P<operator>\S+)' cannot be used on (?P<operand_types>.*)",
        r"-> (?P<target>.*) is used as a condition",
        r"TURNS_SINCE and READ_COUNT need a target such as -> knot, not (?P<argument_types>.*)",
        r"(?P<function>[A-Z_]+) needs [^,]*, not (?P<argument_types>.*)",
        r"(?P<function>LIST_RANGE) needs a list",
        r"(?P<list_name>\S+)\(\.\.\.\) needs a whole number",
    ],
    ErrorCode.INVALID_ARGUMENT: [
        r"(?P<function>RANDOM)\((?P<minimum>-?\d+), (?P<maximum>-?\d+)\) has (?P<problem>[a-z ]+ range)",
    ],
    ErrorCode.STACK_UNDERFLOW: [r"a value is missing"],
    ErrorCode.OUT_OF_CONTENT: [r"it ran out of content(?: inside a (?P<frame_kind>[a-z ]+))?"],
    ErrorCode.INVALID_RETURN: [
        r"it reached (?P<statement>->->|~ return) (?:with|inside a (?P<frame_kind>[a-z ]+))",
    ],
    ErrorCode.INVALID_DIVERT_TARGET: [
        r"it diverts to (?P<variable>\S+), which holds (?P<value>.*) and not a divert target",
        r"->-> goes on to (?P<value_type>.*), not to a divert target",
    ],
    ErrorCode.PATH_NOT_FOUND: [
        r"it counts the visits to a place that does not exist",
        r"there is nothing at ['\"](?P<path>.*)['\"] to go to",
        r"a choice leads nowhere",
    ],
    ErrorCode.UNCOUNTED_CONTAINER: [r"the story was compiled without counting the visits to (?P<path>.*)"],
    ErrorCode.UNDEFINED_VARIABLE: [
        r"the variable (?P<variable>\S+) (?:has no value yet|is (?P<usage>passed by ref|assigned) before)",
    ],
    ErrorCode.DANGLING_REFERENCE: [
        r"the ref parameter for (?P<variable>\S+) refers to a variable that is gone",
    ],
    ErrorCode.UNBOUND_EXTERNAL: [r"the external function (?P<function>\S+) is not available"],
    ErrorCode.EXTERNAL_FAILED: [
        r"the external function (?P<function>\S+) (?:failed:|raised (?P<exception_type>\w*))",
    ],
    ErrorCode.STRING_LIMIT: [r"a string grew past the limit of (?P<limit>\S+) characters"],
    ErrorCode.STEP_LIMIT: [r"the turn took more than (?P<limit>\S+) steps"],
    # The runtime reports these two limits in other units than the message has.
    ErrorCode.TIME_LIMIT: [r"the turn took more than \S+ seconds"],
    ErrorCode.MEMORY_LIMIT: [r"its calls and arguments take more than \S+ MB"],
    ErrorCode.CALL_DEPTH_LIMIT: [r"functions, tunnels or threads are nested more than (?P<limit>\S+) deep"],
    ErrorCode.EXTERNAL_CALL_LIMIT: [r"it calls external functions more than (?P<limit>\S+) times"],
    ErrorCode.CHOICE_LIMIT: [r"it offers more than (?P<limit>\S+) choices"],
    ErrorCode.TEXT_LIMIT: [r"the turn has more than (?P<limit>\S+) characters"],
    ErrorCode.MALFORMED_STORY: [
        r"a shuffle is damaged|a choice's text is damaged|a string ends that never began",
        r"the call to (?P<function>\S+) is damaged",
        r"there is no LIST called (?P<list_name>.*)",
        r"the compiled story has an unknown instruction, (?P<token>.*)",
        r"(?P<token>.*) is not something that ink's JSON can hold",
    ],
    ErrorCode.STATE_MISMATCH: [
        r"there is no (?P<expected>call or choice|call|choice) at ['\"](?P<path>.*)['\"]",
    ],
    ErrorCode.SCENE_REMOVED: [r"this scene is no longer in the story"],
}


def parse_stored_diagnostic(text: str, *, is_error: bool) -> Diagnostic:
    """Return a diagnostic whose `str` is `text`, if inkterm wrote it, with the values that it quotes."""
    if not (match := _STORED_TEXT.fullmatch(text)):
        return Diagnostic(ErrorCode.UNKNOWN, text, is_error)
    knot_path = (match["knot_path"] or "") if match["location"] else None
    location = SourceLocation(match["file"], int(match["line"])) if match["line"] else None
    code, values = _classify_message(match["message"].removesuffix("."))
    return Diagnostic(code, match["message"], is_error, tuple(values.items()), knot_path, location)


def _classify_message(message: str) -> tuple[ErrorCode, dict[str, str | int]]:
    for code, pattern in _compile_patterns():
        if match := pattern.match(message):
            groups = match.groupdict().items()
            return code, {name: _parse_value(name, text) for name, text in groups if text is not None}
    return ErrorCode.UNKNOWN, {}


@cache
def _compile_patterns() -> list[tuple[ErrorCode, re.Pattern[str]]]:
    """Compile on first use, because most saves contain no diagnostic."""
    return [
        (code, re.compile(pattern, re.DOTALL))
        for code, patterns in _PATTERNS_BY_CODE.items()
        for pattern in patterns
    ]


def _parse_value(name: str, text: str) -> str | int:
    return int(text.replace(",", "")) if name in _NUMERIC_VALUE_NAMES and _NUMBER.fullmatch(text) else text
