"""The host file, `story.host.toml`: the knots, variables and external results of the game around a story."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

from inkterm.errors import InkError, StoryFileError
from inkterm.files import read_text
from inkterm.formatting import truncate_text
from inkterm.story.origin import DEFAULT_DIALECT, Dialect
from inkterm.story.story import Story
from inkterm.story_format.container import GLOBAL_DECLARATIONS, Container, get_parameter_names
from inkterm.story_format.instructions import ExternalCall, Instruction, VariableWrite
from inkterm.values.conversion import convert_host_value, parse_value
from inkterm.values.lists import ListDefinitions
from inkterm.values.types import Value

type Domain = Sequence[Value]
"""The values that the host can supply for one variable, argument or result. Never empty."""

type _KeyPath = tuple[str, ...]

_STORY_SUFFIX = re.compile(r"(\.ink)?(\.json|\.js)?$", re.IGNORECASE)
_TOP_LEVEL_KEYS = ("knots", "arguments", "variables", "externals")
_FLOAT_RANGE_INTERVALS = 100
_MAX_QUOTED_LENGTH = 60


@dataclass(frozen=True)
class Host:
    knots: Mapping[str, tuple[Domain, ...]] = field(default_factory=dict)
    """The argument domains of each knot or stitch that the host can enter when the flow has stopped."""
    variables: Mapping[str, Domain] = field(default_factory=dict)
    """The globals that the host assigns before the first turn, and before it enters a knot."""
    externals: Mapping[str, Domain] = field(default_factory=dict)
    dialect: Dialect = DEFAULT_DIALECT
    """It determines the tags that disable a choice."""


def get_host_path(story: Story) -> Path | None:
    return get_sidecar_path(story, ".host.toml")


def get_sidecar_path(story: Story, suffix: str) -> Path | None:
    """Return `story` + `suffix` for `story.ink`, `story.ink.json` or `story.json`; None without a path."""
    return story.path and story.path.with_name(_STORY_SUFFIX.sub(suffix, story.path.name, count=1))


def read_host_file(path: Path, story: Story, *, ignores_unknown_names: bool = False) -> Host:
    """Parse the file at `path`, and validate it against `story`. Raise `StoryFileError` with its line."""
    return _HostParser(path, story, ignores_unknown_names).parse_host()


def iter_instructions(root: Container) -> Iterator[tuple[Container, Instruction]]:
    """Yield each instruction of `root` and of its descendants, with its container."""
    pending_containers = [root]
    while pending_containers:
        container = pending_containers.pop()
        pending_containers += (*container.iter_inline_children(), *container.iter_named_children())
        for instruction in container.instructions:
            yield container, instruction


class _HostParser:
    def __init__(self, path: Path, story: Story, ignores_unknown_names: bool) -> None:
        self._path, self._story, self._ignores_unknown_names = path, story, ignores_unknown_names
        self._text = read_text(path, StoryFileError)
        self._list_definitions = ListDefinitions(story.list_definitions)

    def parse_host(self) -> Host:
        import tomllib

        try:
            document = tomllib.loads(self._text)
        except tomllib.TOMLDecodeError as error:
            # `repr` shows a no-break space or a lone carriage return, which an editor does not.
            line = truncate_text(repr(error.doc.split("\n")[error.lineno - 1]), _MAX_QUOTED_LENGTH)
            raise StoryFileError(
                f"{self._path}:{error.lineno}: invalid TOML: {error.msg}, at column {error.colno} of {line}."
            ) from None
        except (ValueError, RecursionError) as error:
            raise StoryFileError(f"{self._path}: invalid TOML: {error}.") from None
        for key in (key for key in document if key not in _TOP_LEVEL_KEYS):
            self._raise_error((key,), f"unknown key {key!r}. The keys are {', '.join(_TOP_LEVEL_KEYS)}.")
        root = self._story.root
        declarations = root.get_child(GLOBAL_DECLARATIONS)
        global_names = {
            instruction.name
            for instruction in (declarations.instructions if declarations else ())
            if type(instruction) is VariableWrite
        }
        external_names = {call.name for _, call in iter_instructions(root) if type(call) is ExternalCall}
        return Host(
            self._parse_knots(document),
            self._parse_domains(document, "variables", global_names, "has no global variable"),
            self._parse_domains(document, "externals", external_names, "never calls an external function"),
        )

    def _parse_knots(self, document: dict[str, Any]) -> dict[str, tuple[Domain, ...]]:
        names, knots = document.get("knots", []), {}
        if type(names) is not list or not all(type(name) is str for name in names):
            self._raise_error(("knots",), 'knots must be an array of names, as in: knots = ["smith"]')
        argument_tables = dict(_flatten_keys(self._get_table(document, "arguments")))
        known_names = set(self._story.knots)
        for name in names:
            if self._is_known(("knots", name), known_names, "has no knot or stitch"):
                container = self._story.root.find_container(name)
                assert container
                parameter_names = reversed(get_parameter_names(container, 0))
                knots[name] = tuple(
                    self._parse_argument(name, parameter, argument_tables) for parameter in parameter_names
                )
        if argument_tables and not self._ignores_unknown_names:
            key = next(iter(argument_tables))
            self._raise_error(
                ("arguments", *key.split(".")), f"{key} is not a parameter of a knot in knots. Remove it."
            )
        return knots

    def _parse_argument(self, knot: str, parameter: str, argument_tables: dict[str, Any]) -> Domain:
        if (key := f"{knot}.{parameter}") not in argument_tables:
            self._raise_error(
                ("knots", knot),
                f"{knot} has the parameter {parameter}. Under [arguments], add: {key} = [VALUE, ...]",
            )
        return self._parse_domain(("arguments", *key.split(".")), argument_tables.pop(key))

    def _parse_domains(
        self, document: dict[str, Any], table_name: str, known_names: Collection[str], absence: str
    ) -> dict[str, Domain]:
        return {
            name: self._parse_domain((table_name, name), value)
            for name, value in self._get_table(document, table_name).items()
            if self._is_known((table_name, name), known_names, absence)
        }

    def _parse_domain(self, key_path: _KeyPath, value: Any) -> Domain:
        try:
            match value:
                case [] if key_path[0] == "externals":
                    return (None,)
                case [_, *_]:
                    return tuple(map(self._parse_value, value))
                case {"min": int() | float() as minimum, "max": int() | float() as maximum, **rest} if (
                    not rest
                ):
                    return _create_range(minimum, maximum)
            return (self._parse_value(value),)
        except InkError as error:
            self._raise_error(key_path, f"{key_path[-1]}: {error}")

    def _parse_value(self, value: Any) -> Value:
        match value:
            case {"ink": str(literal), **rest} if not rest:
                find_container = self._story.root.find_container
                return parse_value(
                    literal,
                    self._list_definitions,
                    lambda path: target.path if (target := find_container(path)) else None,
                )
            case bool() | int() | float() | str():
                return convert_host_value(value)
        raise InkError(
            f"{truncate_text(str(value), _MAX_QUOTED_LENGTH)} is not a value. Write a number, true or false,"
            ' "text", { ink = "(list, items)" }, an array of those, or { min = 1, max = 6 }.'
        )

    def _get_table(self, document: dict[str, Any], name: str) -> dict[str, Any]:
        if type(table := document.get(name, {})) is not dict:
            self._raise_error((name,), f"{name} must be a table. Start it with the line [{name}].")
        return table

    def _is_known(self, key_path: _KeyPath, known_names: Collection[str], absence: str) -> bool:
        name = key_path[-1]
        if name not in known_names and not self._ignores_unknown_names:
            remedy = _suggest_remedy(name, known_names)
            self._raise_error(key_path, f"the story {absence} called {name!r}. {remedy}")
        return name in known_names

    def _raise_error(self, key_path: _KeyPath, message: str) -> NoReturn:
        # TOML parsers report no positions for valid syntax, so each key is searched after the previous one.
        offset = 0
        for key in key_path:
            pattern = re.compile(rf"^[ \t]*#.*|(?<![\w-])({re.escape(key)})(?![\w-])", re.MULTILINE)
            offset = next((match.end() for match in pattern.finditer(self._text, offset) if match[1]), offset)
        line_number = self._text.count("\n", 0, offset) + 1
        raise StoryFileError(f"{self._path}:{line_number}: {message}") from None


def _suggest_remedy(unknown_name: str, known_names: Collection[str]) -> str:
    from difflib import get_close_matches

    if unknown_name in _TOP_LEVEL_KEYS:
        return f"Move {unknown_name} above the first [table] line."
    matches = get_close_matches(unknown_name, sorted(known_names), 1)
    return f"Did you mean {matches[0]}?" if matches else "Correct or remove it."


def _create_range(minimum: float, maximum: float) -> Domain:
    convert_host_value(minimum), convert_host_value(maximum)
    if not minimum <= maximum:
        raise InkError(f"min = {minimum} is greater than max = {maximum}. Swap them.")
    if isinstance(minimum, int) and isinstance(maximum, int):
        return range(minimum, maximum + 1)
    interval = (maximum - minimum) / _FLOAT_RANGE_INTERVALS
    return tuple(convert_host_value(minimum + interval * step) for step in range(_FLOAT_RANGE_INTERVALS + 1))


def _flatten_keys(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the dotted keys of `table`, which TOML nests, down to each value, range or ink literal."""
    for key, value in table.items():
        if type(value) is dict and not (prefix and value.keys() in ({"min", "max"}, {"ink"})):
            yield from _flatten_keys(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
