"""ink's reserved words and built-in function names."""

from typing import NamedTuple

KEYWORDS = frozenset({"true", "false", "not", "return", "else", "temp", "function", "VAR", "CONST", "LIST"})


class BuiltinFunction(NamedTuple):
    opcode: str
    parameter_count: int


# The opcode of each of these functions is its name.
_NAMES_BY_PARAMETER_COUNT = {
    1: "FLOOR CEILING INT FLOAT LIST_MIN LIST_MAX LIST_ALL LIST_COUNT LIST_VALUE LIST_INVERT _",
    2: "MIN MAX POW",
}

BUILTIN_FUNCTIONS = {
    "CHOICE_COUNT": BuiltinFunction("choiceCnt", 0),
    "TURNS": BuiltinFunction("turn", 0),
    "TURNS_SINCE": BuiltinFunction("turns", 1),
    "READ_COUNT": BuiltinFunction("readc", 1),
    "RANDOM": BuiltinFunction("rnd", 2),
    "SEED_RANDOM": BuiltinFunction("srnd", 1),
    "LIST_RANGE": BuiltinFunction("range", 3),
    "LIST_RANDOM": BuiltinFunction("lrnd", 1),
    **{
        name: BuiltinFunction(name, parameter_count)
        for parameter_count, names in _NAMES_BY_PARAMETER_COUNT.items()
        for name in names.split()
    },
}

RESERVED_FUNCTION_NAMES = BUILTIN_FUNCTIONS.keys() - {"LIST_RANGE"}
"""inklecate accepts a declaration named LIST_RANGE, although a call still resolves to the built-in."""
