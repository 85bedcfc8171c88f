"""Matches multi-token patterns on a container's JSON `content`, without decoding each token.

The translator tests these speculatively. Decoding the tokens first makes a first playthrough slower.
"""

from typing import Any

from inkterm.story_format.instructions import RETURN_TARGET

_START_TEXT_CALL = [{"temp=": RETURN_TARGET}, "str", {"->": ".^.s"}, [{"#n": "$r1"}], "/str"]
_START_TEXT_RETURN = [{"->": RETURN_TARGET, "var": True}, None]
START_TEXT_LENGTH = 2 + len(_START_TEXT_CALL)
"""The number of instructions with which a choice's container evaluates its start text."""
START_TEXT_ECHO_LENGTH = 6
"""The number of instructions with which a choice's body prints the start text."""
START_TEXT_NAME = "s"
_RETURN_ADDRESS_STORE = ["/ev", {"temp=": RETURN_TARGET}]
_CONTROL_OPCODES = frozenset(["nop", "du", "thread", "done", "end", "~ret", "->->"])
_READ_KEYS = frozenset(["VAR?", "CNT?", "#"])
_CASE_LENGTH = 6


def match_start_text(content: list[Any]) -> list[Any] | None:
    """Return the tokens of the start text of the choice container `content`, if they transfer no control."""
    if (
        content[2:START_TEXT_LENGTH] != _START_TEXT_CALL
        or content[0] != "ev"
        or type(content[-1]) is not dict
    ):
        return None
    subroutine = content[-1].get(START_TEXT_NAME)
    if type(subroutine) is not list or subroutine[-2:] != _START_TEXT_RETURN:
        return None
    for token in (tokens := subroutine[:-2]):
        if type(token) is str:
            if token in _CONTROL_OPCODES:
                return None
        elif type(token) is list or (type(token) is dict and not token.keys() <= _READ_KEYS):
            return None
    return tokens


def match_start_text_owner(content: list[Any]) -> str | None:
    """Return the path of the container whose start text the choice body `content` begins by printing."""
    if content[2:4] != _RETURN_ADDRESS_STORE:
        return None
    match content[4:START_TEXT_ECHO_LENGTH]:
        case [{"->": str(path)} as divert, [{"#n": "$r2"} as label]] if len(divert) == len(label) == 1:
            owner_path, _, name = path.rpartition(".")
            if name == START_TEXT_NAME and len(content) > START_TEXT_ECHO_LENGTH:
                return owner_path
    return None


def match_constant_string(content: list[Any], index: int) -> str | None:
    """Return the text of the string whose first token is at `index`, if that is one constant line."""
    if index + 2 < len(content) and content[index + 1] == "/str":
        return match_single_line(content[index])
    return None


def match_single_line(token: object) -> str | None:
    """Return the text of `token`, if it is a text without a newline."""
    return token[1:] if type(token) is str and token.startswith("^") and "\n" not in token else None


def match_sequence_cases(content: list[Any], index: int) -> dict[int, tuple[int, str]]:
    """Match the comparisons by which a sequence selects a branch, from the DUPLICATE at `index` to its end.

    Return the index and path of the divert for each branch number, or nothing if the tokens differ.
    """
    # Old compilers do not clamp the index of a once-only sequence, so it can match no branch.
    if content[index - 3 : index] == ["visit", "/ev", "ev"]:
        return {}
    cases: dict[int, tuple[int, str]] = {}
    while True:
        match content[index : index + _CASE_LENGTH]:
            case [
                "du",
                label,
                "==",
                "/ev",
                {"->": str(path), "c": _} as divert,
                "ev" | "nop" as next_token,
            ] if label == len(cases) and len(divert) == 2:
                cases[len(cases)] = index + 4, path
                if next_token == "nop":
                    return cases
                index += _CASE_LENGTH
            case _:
                return {}


def is_choice_point(token: Any) -> bool:
    """Return whether `token` is a choice point, or a container that starts with one."""
    while type(token) is list and token:
        token = token[0]
    return type(token) is dict and "*" in token


def find_assigned_globals(content: list[Any]) -> list[str]:
    """Return the names of the globals that `content` assigns."""
    return [name for token in content[:-1] if type(token) is dict and type(name := token.get("VAR=")) is str]
