"""Settles causes: writes their proposed rules, or the rules that a writer accepts, to the rules file."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from inkterm.check.descriptions import get_missing_version
from inkterm.check.result import Cause
from inkterm.check.rules_file import add_commented_rule, add_rule, parse_rule_set
from inkterm.compiler import compile_file
from inkterm.compiler.loader import read_from_disk
from inkterm.errors import MigrationError
from inkterm.files import decode_text, read_bytes, write_atomically
from inkterm.migration import align, get_plan
from inkterm.migration.rules import (
    KeepRule,
    Rule,
    format_rule,
    format_table_header,
    get_rules_path,
    get_story_version,
    parse_rules,
    quote_string,
)
from inkterm.story import Story

_UPGRADE_RULE_START = re.compile(r"\s*(set|redirect|keep)\b")
_VERSION_TAG = re.compile(r"#[ \t]*version[ \t]*:[ \t]*(?P<version>[^\s#]*)", re.IGNORECASE)


class WrittenRules(NamedTuple):
    active_count: int
    comment_count: int
    missing_version: str | None
    """The version tag that the story needs before a written `set` or `redirect` can apply."""


class _TextFile(NamedTuple):
    """A UTF-8 file whose byte order mark and line endings survive an edit. `text` has neither."""

    path: Path
    data: bytes

    @property
    def text(self) -> str:
        return decode_text(self.data, str(self.path), MigrationError).replace("\r\n", "\n")

    def replace_text(self, text: str) -> _TextFile:
        prefix = BOM_UTF8 if self.data.startswith(BOM_UTF8) else b""
        newline = "\r\n" if b"\r\n" in self.data else "\n"
        return _TextFile(self.path, prefix + text.replace("\n", newline).encode())


def write_proposed_rules(causes: Iterable[Cause], story: Story) -> WrittenRules:
    """Add each proposal of `causes` as a comment, except a recommended one that is not a guess."""
    rules_file = _read_rules_file(story)
    text, active_count, comment_count, missing_version = rules_file.text, 0, 0, None
    for issue in (cause.issue for cause in causes):
        for index, (rule, is_guess, effect) in enumerate(issue.proposals):
            version = get_missing_version([rule], story)
            missing_version = missing_version or version
            note = f"{effect[:1].upper()}{effect[1:]}. {issue.message}"
            new_text = add_commented_rule(text, rule, note)
            if new_text == text:
                continue
            active_text = None if index or is_guess or version else add_rule(text, rule, note)
            if active_text and parse_rule_set(active_text) > parse_rule_set(text):
                text, active_count = active_text, active_count + 1
                break
            text, comment_count = new_text, comment_count + 1
    if active_count or comment_count:
        write_atomically(*rules_file.replace_text(text))
    return WrittenRules(active_count, comment_count, missing_version)


class Decision(NamedTuple):
    """An option for settling a cause."""

    rules: tuple[Rule, ...]
    """One rule, or several entries of one `keep`."""
    effect: str

    def format_line(self) -> str:
        if names := [quote_string(rule.name) for rule in self.rules if isinstance(rule, KeepRule)]:
            return f"keep = [{', '.join(names)}]"
        return format_rule(self.rules[0])


def list_decisions(cause: Cause, causes: Iterable[Cause]) -> list[Decision]:
    """Return the proposals of `cause`, then a `keep` for all `causes` that differ only in their subject."""
    decisions = [Decision((proposal.rule,), proposal.effect) for proposal in cause.issue.proposals]
    predicates = {predicate for _, predicate in _iter_kept_subjects(cause)}
    similar_rules = dict.fromkeys(
        rule for other in causes for rule, predicate in _iter_kept_subjects(other) if predicate in predicates
    )
    if len(similar_rules) > 1:
        decisions.append(Decision(tuple(similar_rules), f"for all {len(similar_rules)} causes of this kind"))
    return decisions


def _iter_kept_subjects(cause: Cause) -> Iterator[tuple[KeepRule, str]]:
    """Yield each proposed `keep` whose subject the message names, with the rest of that sentence."""
    for rule, _, _ in cause.issue.proposals:
        if isinstance(rule, KeepRule):
            subject_pattern = rf"(^\w+ )?\b{re.escape(rule.name)}\b"
            predicate, count = re.subn(subject_pattern, "", cause.issue.message, count=1)
            if count:
                yield rule, predicate


def parse_edited_rules(line: str, version: str) -> list[Rule]:
    """Return the rules in `line`. A `set`, `redirect` or `keep` belongs to the upgrade table `version`."""
    text = f"{format_table_header(version)}\n{line}" if _UPGRADE_RULE_START.match(line) else line
    try:
        rules = [rule._replace(location=None) for rule in parse_rules(text, "")]
    except MigrationError as error:
        raise MigrationError(re.sub(r"^:\d+: ", "The rule is invalid: ", str(error))) from None
    if not rules:
        raise MigrationError('The text contains no rule. Write one as in: variable.coins = "purse"')
    return rules


def accept_rules(rules: Sequence[Rule], old_story: Story, new_story: Story) -> None:
    """Add `rules` to the rules file, and any version tag that they need to the source of `new_story`.

    Raise `MigrationError`, and write nothing, if the result would be refused.
    """
    rules_file = _read_rules_file(new_story)
    text = rules_file.text
    for rule in rules:
        text = add_rule(text, rule)
    edited_files = [rules_file.replace_text(text)]
    if version := get_missing_version(rules, new_story):
        source_file, new_story = _set_version_tag(new_story, version)
        edited_files.insert(0, source_file)
    get_plan(align(old_story, new_story, parse_rules(text, str(rules_file.path))))
    for file in edited_files:
        write_atomically(*file)


def _read_rules_file(story: Story) -> _TextFile:
    path = get_rules_path(story)
    assert path
    rules_file = _TextFile(path, read_bytes(path, MigrationError) if path.exists() else b"")
    parse_rules(rules_file.text, str(path))  # The file may have changed since the check.
    return rules_file


def _set_version_tag(story: Story, version: str) -> tuple[_TextFile, Story]:
    """Return the main source file of `story` with the tag `version`, unwritten, and its compiled story."""
    if story.path and story.path.suffix.lower() == ".ink":
        main_file = _TextFile(story.path, read_bytes(story.path, MigrationError))
        text = main_file.text
        if get_story_version(story) is None:
            text = f"# version: {version}\n{text}"
        elif match := _VERSION_TAG.search(text):
            text = text[: match.start("version")] + version + text[match.end("version") :]
        edited_file = main_file.replace_text(text)
        compiled = compile_file(
            story.path, read=lambda path: edited_file.data if path == story.path else read_from_disk(path)
        )
        if get_story_version(tagged_story := Story.from_compiled(compiled)) == version:
            return edited_file, tagged_story
    raise MigrationError(
        f"The rule applies only if the story's first tags include '# version: {version}'."
        " Add that line to the source, compile it if NEW is JSON, and check again."
    )
