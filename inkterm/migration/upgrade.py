"""The `Upgrade`: the `set`, `redirect` and `keep` rules that apply between two versions of a story."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from inkterm.analysis.elements import ElementKind, StoryElement
from inkterm.analysis.outline import Outline
from inkterm.migration.rules import (
    ANY_ENDING,
    KeepRule,
    RedirectRule,
    RenameRule,
    Rule,
    SetRule,
    UpgradeRule,
    choose_upgrade_version,
    create_rule_error,
    format_rule,
    get_story_version,
    parse_version,
)
from inkterm.story import Story
from inkterm.story_format.container import get_parameter_names

_INTERMEDIATE_NAME_REMEDY = "Correct the name or, if only a version in between had it, add {} = false."


class Upgrade:
    """Selects the rules by version, and raises `MigrationError` for one that names nothing real."""

    def __init__(self, old: Outline, new: Outline, rules: Sequence[Rule]) -> None:
        self._old, self._new = old, new
        self.renames = {
            (rule.kind, rule.old): rule.new
            for rule in rules
            if isinstance(rule, RenameRule) and not rule.excluded_names
        }
        self.version = choose_upgrade_version(old.story, new.story)
        """The table in which to propose rules."""
        self.pending_rules: list[UpgradeRule] = []
        """The rules that are not applied, because their table is above the version of the new story."""
        self.kept_names: set[str] = set()
        selected_rules = [*self._select_rules(rules)]
        self.set_tables = _group_by_version(rule for rule in selected_rules if isinstance(rule, SetRule))
        """In ascending order of version."""
        self.redirects = self._resolve_redirects(
            _group_by_version(rule for rule in selected_rules if isinstance(rule, RedirectRule))
        )
        """The new container path by old knot path, choice point path or `ANY_ENDING`."""
        for rule in selected_rules:
            if isinstance(rule, KeepRule):
                self._validate_kept_name(rule)

    def follow_renames(self, kind: ElementKind, name: str) -> str | None:
        """Return the first name in the rename chain from `name` that the new story has, else the last."""
        current_name: str | None = name
        # The bound terminates a cycle.
        for _ in range(len(self.renames)):
            if current_name is None or (kind, current_name) in self._new.elements_by_name:
                break
            current_name = self.renames.get((kind, current_name), current_name)
        return current_name

    def is_renamed_by_rule(self, name: str) -> bool:
        return any((kind, name) in self.renames for kind in ElementKind)

    def is_settled(self, *names: str | None) -> bool:
        """Return whether a rule keeps or sets any of `names`."""
        return any(
            name in self.kept_names or name in self.assigned_names for name in names if name is not None
        )

    @cached_property
    def assigned_names(self) -> set[str | None]:
        """The targets of the `set` rules, by their names in the new story."""
        names = (rule.name for table in self.set_tables for rule in table)
        return {self.follow_renames(ElementKind.VARIABLE, name) for name in names}

    def _select_rules(self, rules: Sequence[Rule]) -> Iterator[UpgradeRule]:
        for rule in rules:
            if isinstance(rule, RenameRule):
                continue
            version = _get_version_key(rule)
            if version <= _read_story_version(self._old.story, rule):
                continue
            new_version = _read_story_version(self._new.story, rule)
            if isinstance(rule, KeepRule):
                # Applying it again changes no value, so it needs no version tag.
                self.kept_names.add(rule.name)
            if version <= new_version:
                yield rule
            elif isinstance(rule, KeepRule):
                continue
            elif new_version:
                self.pending_rules.append(rule)
            else:
                raise create_rule_error(
                    rule.location,
                    f"the story has no version tag, so {format_rule(rule)} would apply again after every"
                    f" edit. Add this as the story's first line: # version: {rule.version}",
                )

    def _validate_kept_name(self, rule: KeepRule) -> None:
        # A name that quotes text differs between releases, so it need not be in either of these two.
        if ": " in rule.name or rule.name == ANY_ENDING or self.is_renamed_by_rule(rule.name):
            return
        outlines = self._old, self._new
        if not any(rule.name in outline.targets_by_name for outline in outlines) and not any(
            (kind, rule.name) in outline.elements_by_name for kind in ElementKind for outline in outlines
        ):
            raise create_rule_error(
                rule.location,
                f"keep names {rule.name!r}, which neither version of the story has. "
                + _INTERMEDIATE_NAME_REMEDY.format(f"variable.{rule.name}"),
            )

    def _resolve_redirects(self, tables: list[list[RedirectRule]]) -> dict[str, str]:
        """Compose the redirects of `tables`. Each table moves a game at most once."""
        rules_by_path: dict[str, RedirectRule] = {}
        for table in tables:
            rules_by_source = {rule.old: rule for rule in table}
            targets = {rule.new for rule in rules_by_path.values()}
            known_names = targets | {target.partition(".")[0] for target in targets}
            rules_by_path = {
                path: rules_by_source.get(rule.new) or rules_by_source.get(rule.new.partition(".")[0], rule)
                for path, rule in rules_by_path.items()
            }
            # The rule of a stitch precedes that of its knot.
            for rule in sorted(table, key=lambda rule: -len(rule.old)):
                for path in self._find_source_paths(rule, known_names):
                    rules_by_path.setdefault(path, rule)
        return {path: self._find_target_path(rule) for path, rule in rules_by_path.items()}

    def _find_source_paths(self, rule: RedirectRule, known_names: set[str]) -> list[str]:
        old = self._old
        if rule.old == ANY_ENDING:
            return [ANY_ENDING]
        if choice := old.elements_by_name.get((ElementKind.CHOICE, rule.old)):
            return [choice.path]
        if paths := [knot.path for knot in old.elements_by_kind[ElementKind.KNOT] if _is_in(knot, rule.old)]:
            return paths
        is_known = rule.old in known_names or (ElementKind.KNOT, rule.old) in self._new.elements_by_name
        if not (is_known or self.is_renamed_by_rule(rule.old)):
            raise create_rule_error(
                rule.location,
                f"the saved version of the story has no knot, stitch or choice {rule.old!r} to redirect. "
                + _INTERMEDIATE_NAME_REMEDY.format(f"knot.{rule.old}"),
            )
        return []

    def _find_target_path(self, rule: RedirectRule) -> str:
        target = self._new.targets_by_name.get(self.follow_renames(ElementKind.KNOT, rule.new) or "")
        if target is None or target.counted_container is None or target.is_function:
            raise create_rule_error(
                rule.location, f"the story has no knot, stitch or label {rule.new!r} to redirect to."
            )
        if target.kind == ElementKind.KNOT and get_parameter_names(target.counted_container, 0):
            raise create_rule_error(
                rule.location, f"{rule.new} has parameters. Redirect to a knot that passes its arguments."
            )
        return target.counted_container.path


def _is_in(knot: StoryElement, path: str) -> bool:
    return path in (knot.path, knot.path.partition(".")[0])


def _get_version_key(rule: UpgradeRule) -> tuple[int, ...]:
    return parse_version(rule.version) or ()


def _group_by_version[R: (SetRule, RedirectRule)](rules: Iterable[R]) -> list[list[R]]:
    tables: dict[tuple[int, ...], list[R]] = {}
    for rule in rules:
        tables.setdefault(_get_version_key(rule), []).append(rule)
    return [tables[version] for version in sorted(tables)]


def _read_story_version(story: Story, rule: UpgradeRule) -> tuple[int, ...]:
    """Return the sort key of the version of `story`. It is empty, and so the lowest, without a tag."""
    if (text := get_story_version(story)) is None:
        return ()
    # A suffix, as in "1.2 beta", does not affect the order.
    if (version := parse_version(text.replace("-", " ").partition(" ")[0])) is None:
        raise create_rule_error(
            rule.location,
            f"upgrade {rule.version} cannot be ordered against the tag '# version: {text}' of"
            f" {story.path or 'the saved story'}. Use a dotted number, such as 1.1.",
        )
    return version
