"""The writer's rules: the TOML file beside a story that overrides what migration infers."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from inkterm.analysis.elements import ElementKind
from inkterm.errors import MigrationError, SourceLocation
from inkterm.files import read_bytes
from inkterm.formatting import truncate_text
from inkterm.story import Story
from inkterm.story.host import get_sidecar_path

ANY_ENDING = "END"
"""The source of a redirect that applies to every finished game."""

_VERSION_TAG = re.compile(r"version\s*:\s*(.*)", re.IGNORECASE)
_VERSION_NUMBER = re.compile(r"[vV]?([0-9]{1,18}(?:\.[0-9]{1,18})*)")
_VALUE_TERMINATOR = re.compile(r"[]}]|'''|\"\"\"")
_KINDS_BY_KEY = {kind.value: kind for kind in ElementKind} | {"stitch": ElementKind.KNOT}
_UPGRADE_KEY = "upgrade"
_MAX_VALUE_LENGTH = 60


class RenameRule(NamedTuple):
    """A rule with neither `new` nor `excluded_names` declares that the element `old` was removed."""

    kind: ElementKind
    old: str
    new: str | None = None
    excluded_names: tuple[str, ...] = ()
    """The new elements that `old` must not be matched with."""
    location: SourceLocation | None = None


class SetRule(NamedTuple):
    """Assigns the global `name` the value of the ink `expression` on the saved state."""

    version: str
    name: str
    expression: str
    location: SourceLocation | None = None


class RedirectRule(NamedTuple):
    """Continues at `new` the games that are in the knot or stitch, or at the choice, `old`."""

    version: str
    old: str
    new: str
    location: SourceLocation | None = None


class KeepRule(NamedTuple):
    """Accepts the saved state of the element `name`: no conversion and no review."""

    version: str
    name: str
    location: SourceLocation | None = None


type UpgradeRule = SetRule | RedirectRule | KeepRule
type Rule = RenameRule | UpgradeRule


def create_rule_error(location: SourceLocation | None, message: str) -> MigrationError:
    return MigrationError(f"{location.file}:{location.line}: {message}" if location else message)


def parse_version(text: str) -> tuple[int, ...] | None:
    """Return a sort key for the dotted number `text`, or None if it is not one. 1.10 follows 1.9."""
    if not (match := _VERSION_NUMBER.fullmatch(text)):
        return None
    numbers = [*map(int, match[1].split("."))]
    while len(numbers) > 1 and not numbers[-1]:
        numbers.pop()
    return tuple(numbers)


def get_story_version(story: Story) -> str | None:
    """Return the value of the global tag `# version:`, or None if `story` has none."""
    return next((match[1] for tag in story.tags if (match := _VERSION_TAG.fullmatch(tag))), None)


def choose_upgrade_version(old: Story, new: Story) -> str:
    """Return the version of the table for new rules: that of `new` if it is above that of `old`."""
    old_version, new_version = (get_story_version(story) or "" for story in (old, new))
    old_key = parse_version(old_version) or ()
    if (parse_version(new_version) or ()) > old_key:
        return new_version
    *leading_numbers, last_number = old_key + (1, 0)[len(old_key) :]
    return ".".join(map(str, (*leading_numbers, last_number + 1)))


def get_rules_path(story: Story) -> Path | None:
    """Return `story.migrate.toml` for `story.ink`, `story.ink.json` or `story.json`; None without a path."""
    return get_sidecar_path(story, ".migrate.toml")


def read_rules(story: Story) -> tuple[Rule, ...]:
    path = get_rules_path(story)
    if path is None or not path.exists():
        return ()
    try:
        return parse_rules(read_bytes(path, MigrationError).decode("utf-8-sig"), str(path))
    except UnicodeDecodeError:
        raise MigrationError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def parse_rules(text: str, file_name: str = "The rules file") -> tuple[Rule, ...]:
    """Parse the TOML `text`. `file_name` identifies it in rule locations and error messages."""
    try:
        tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        location = f"{file_name}:{error.lineno}:" if isinstance(error, tomllib.TOMLDecodeError) else file_name
        raise MigrationError(
            f'{location} the text is not valid TOML: {error}. Write each rule as in: variable.coins = "purse"'
        ) from None
    return tuple(
        rule
        for line_number, document in _iter_statements(text)
        for keys, value in _iter_leaves(document)
        for rule in _parse_entry(keys, value, SourceLocation(file_name, line_number))
    )


def _iter_statements(text: str) -> Iterator[tuple[int, dict[str, object]]]:
    """Yield the first line number of each key-value pair in the valid TOML `text`, and the pair parsed."""
    lines, start, header = f"{text}\n".split("\n"), 0, ""
    for index, line in enumerate(lines):
        if index > start and not _VALUE_TERMINATOR.search(line):
            continue
        statement = "\n".join([*lines[start : index + 1], ""])
        if statement.lstrip().startswith("["):
            header, start = statement, index + 1
            continue
        try:
            has_pair = bool(tomllib.loads(statement))
        except tomllib.TOMLDecodeError:
            continue  # The value continues on the next line.
        if has_pair:
            yield start + 1, tomllib.loads(header + statement)
        start = index + 1


def _iter_leaves(table: Mapping[str, object], *parents: str) -> Iterator[tuple[tuple[str, ...], object]]:
    for key, value in table.items():
        if isinstance(value, dict) and value:
            yield from _iter_leaves(value, *parents, key)
        else:
            yield (*parents, key), value


def _parse_entry(keys: tuple[str, ...], value: object, location: SourceLocation) -> list[Rule]:
    """Return the rules of one value. Dotted names such as `cellar.door`, which TOML nests, are rejoined."""
    first_key, *names = keys
    table_name = first_key.casefold().removesuffix("s")
    if table_name == _UPGRADE_KEY:
        return [*_parse_upgrade_entry(names, value, location)]
    kind = _KINDS_BY_KEY.get(table_name)
    if kind is None or not names:
        raise create_rule_error(
            location,
            f"invalid key {first_key!r}. A key starts with one of {', '.join(_KINDS_BY_KEY)}, followed by a"
            ' dot and the old name. set, redirect and keep belong under a header such as [upgrade."1.1"].',
        )
    match value:
        case str() | [_, *_] if names[-1] == "not" and names[:-1]:
            excluded_names = (value,) if isinstance(value, str) else tuple(map(str, value))
            return [RenameRule(kind, ".".join(names[:-1]), None, excluded_names, location)]
        case str() if value:
            return [RenameRule(kind, ".".join(names), value, (), location)]
        case False:
            return [RenameRule(kind, ".".join(names), None, (), location)]
    expected = '"a new name", { not = "a name" } or false'
    raise _create_value_error(location, f"{kind}.{'.'.join(names)}", expected, value)


def _parse_upgrade_entry(keys: list[str], value: object, location: SourceLocation) -> list[UpgradeRule]:
    index = next((index for index, key in enumerate(keys) if parse_version(key) is None), len(keys))
    version = ".".join(keys[:index])
    if parse_version(version) is None:
        raise create_rule_error(
            location,
            f'the version {".".join(keys[:1])!r} is not a dotted number. Write it as in: [upgrade."1.1"]',
        )
    match keys[index:], value:
        case ["set", name], str() | int() | float() if value != "":
            return [SetRule(version, name, value if isinstance(value, str) else json.dumps(value), location)]
        case ["set", name], _:
            raise _create_value_error(location, f"set.{name}", '"an ink expression"', value)
        case ["redirect", *names], str(target) if names and target:
            return [RedirectRule(version, ".".join(names), target, location)]
        case ["redirect", *names], _:
            raise _create_value_error(location, ".".join(keys[index:]), 'as in redirect.old = "new"', value)
        case ["keep"], list(entries) if all(isinstance(entry, str) for entry in entries):
            return [KeepRule(version, entry, location) for entry in entries]
        case ["keep"], _:
            raise _create_value_error(location, "keep", 'an array of names, such as ["gold"]', value)
    raise create_rule_error(
        location,
        f"invalid key {'.'.join(keys[index:])!r} in upgrade {version}. Use set.NAME, redirect.NAME or keep."
        " A rename belongs above the first table header.",
    )


def _create_value_error(location: SourceLocation, key: str, expected: str, value: object) -> MigrationError:
    actual = truncate_text(json.dumps(value, default=str), _MAX_VALUE_LENGTH)
    return create_rule_error(location, f"{key} must be {expected}, but is {actual}.")


def format_rule(rule: Rule) -> str:
    """Return the TOML line of `rule`, without the header of its upgrade table."""
    match rule:
        case SetRule(_, name, expression):
            return f"set.{_format_key(name)} = {quote_string(expression)}"
        case RedirectRule(_, old, new):
            return f"redirect.{_format_key(old)} = {quote_string(new)}"
        case KeepRule(_, name):
            return f"keep = [{quote_string(name)}]"
    names = ", ".join(map(quote_string, rule.excluded_names))
    if rule.excluded_names:
        value = f"{{ not = {names if len(rule.excluded_names) == 1 else f'[{names}]'} }}"
    else:
        value = "false" if rule.new is None else quote_string(rule.new)
    return f"{rule.kind}.{_format_key(rule.old)} = {value}"


def format_table_header(version: str) -> str:
    return f"[{_UPGRADE_KEY}.{quote_string(version)}]"


def _format_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_]+", name) else quote_string(name)


def quote_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
