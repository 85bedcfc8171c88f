"""The `PlanLoader`: builds the exported plan, and migrates inkle's saves exactly as the game loaders do."""

import base64
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import msgspec

from inkterm.errors import ErrorCode, StoryRuntimeError
from inkterm.migration.export.applier import Applier, Notice, Runtime
from inkterm.migration.export.builder import ExportedUpgrade
from inkterm.migration.export.encoding import is_in_filter
from inkterm.migration.export.schema import PLAN_FORMAT, ExportedPlan
from inkterm.migration.export.state import Json, iter_frame_positions, nest_flow
from inkterm.migration.export.validation import validate_fields, validate_positions
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.report import Finding
from inkterm.runtime.turn import Externals
from inkterm.saves.decode_errors import create_damaged_save_error
from inkterm.saves.inkle.reader import StoryMismatchError, run_host_call
from inkterm.saves.inkle.schema import parse_json, parse_save
from inkterm.saves.inkle.stamp import STAMP_KEY, compute_stamp
from inkterm.saves.inkle.writer import flatten_flows, format_document, get_choice_target_path
from inkterm.story import Story
from inkterm.story_format.encoding import encode_value


class LoadedState(NamedTuple):
    state_json: str
    """For `state.LoadJson()` in the new story. A save that was made in mid-turn is still in mid-turn."""
    findings: tuple[Finding, ...]
    """Those that need review."""
    redirect_targets: Mapping[str, str] = {}
    """By flow name."""

    @property
    def needs_review(self) -> bool:
        return bool(self.findings)


class _Result(NamedTuple):
    state: Json
    findings: list[Finding]
    redirect_targets: dict[str, str]


class PlanLoader:
    def __init__(self, alignments: Sequence[Alignment]) -> None:
        """`alignments` all lead to one new story. If a save fits several, the last takes precedence."""
        self.story = alignments[0].new.story
        self.stamp = self.story.get_cached(compute_stamp)
        upgrades = (alignment.get_cached(ExportedUpgrade) for alignment in alignments)
        self._upgrades = {upgrade.tables.stamp: upgrade for upgrade in upgrades}

    @cached_property
    def plan(self) -> dict[str, Any]:
        """The content of `migration-plan.json`."""
        tables = [upgrade.encode_tables() for upgrade in self._upgrades.values()]
        plan = ExportedPlan(inkterm_plan=PLAN_FORMAT, stamp=self.stamp, upgrades=tables)
        data: dict[str, Any] = msgspec.to_builtins(plan)
        return data

    def list_findings(self, alignment: Alignment) -> list[Finding]:
        """Return all that can need review in a save of the old version of `alignment`."""
        upgrade = alignment.get_cached(ExportedUpgrade)
        findings = [*dict.fromkeys(finding for finding, _ in upgrade.reviews)]
        if refusal := upgrade.tables.refusal:
            findings.insert(0, Finding("lost", "save", refusal, needs_review=True))
        return findings

    def migrate_state(
        self,
        state_json: str,
        name: str = "The save",
        externals: Externals | None = None,
        runtime: Runtime | None = None,
    ) -> LoadedState:
        """Return the migrated `state_json`. Raise `SaveError` or `MigrationError` where a loader throws."""
        stamp = parse_save(state_json, name).inkterm_version
        state = nest_flow(document := parse_json(state_json, name))
        runtime = runtime or InktermRuntime(self.story, externals or {})
        try:
            validate_fields(state)
            if stamp == self.stamp:
                validate_positions(state, self.story)
                return LoadedState(state_json, ())
            upgrades, notices = self._select_upgrades(state, stamp, name)
            *others, (state, findings, targets) = [_apply_upgrade(u, state, runtime) for u in upgrades]
            validate_positions(state, self.story)
        except (LookupError, ValueError, StoryRuntimeError) as error:
            raise create_damaged_save_error(name, f"its contents are malformed ({error!s:.200})") from None
        notices += [Notice.SEVERAL_VERSIONS] * any(other.state != state for other in others)
        state = state if "flows" in document else flatten_flows(state)
        findings = [*dict.fromkeys([*findings, *map(_describe_notice, notices)])]
        return LoadedState(format_document(state | {STAMP_KEY: self.stamp}), tuple(findings), targets)

    def _select_upgrades(
        self, state: Json, stamp: str | None, name: str
    ) -> tuple[list[ExportedUpgrade], list[Notice]]:
        if stamp in self._upgrades:
            return [self._upgrades[stamp]], []
        candidates = []
        for upgrade in self._upgrades.values() if stamp is None else ():
            bits = base64.b64decode(upgrade.filter)
            if all(any(is_in_filter(bits, key) for key in keys) for keys in _iter_required_keys(state)):
                unknown_count = sum(not is_in_filter(bits, f"{path}.0") for path in state["visitCounts"])
                candidates.append((unknown_count, upgrade))
        if not candidates:
            cause = f"was made in story version {stamp[:60]}" if stamp else "does not match the old story"
            raise StoryMismatchError(
                f"{name} {cause}. Pass the exact version that it was saved in: as OLD in check,"
                " and as --from OLD elsewhere."
            )
        min_unknown_count = min(count for count, _ in candidates)
        upgrades = [upgrade for count, upgrade in candidates if count == min_unknown_count]
        return upgrades, [Notice.UNKNOWN_COUNTS] * bool(min_unknown_count)


class InktermRuntime:
    """Implements `Runtime` with our interpreter."""

    def __init__(self, story: Story, externals: Externals) -> None:
        self._story, self._externals = story, externals

    def generate_choices(self, state: Json) -> list[Json] | None:
        turn, _ = run_host_call(format_document(state | {STAMP_KEY: None}), self._story, self._externals)
        if turn.error or any(warning.code is ErrorCode.UNBOUND_EXTERNAL for warning in turn.diagnostics):
            return None
        return [
            {
                "text": choice.text,
                "tags": [*choice.tags],
                "originalChoicePath": choice.choice_point_path,
                "targetPath": get_choice_target_path(choice, self._story),
            }
            for choice in turn.choices
            if choice.choice_point_path
        ]

    def run_program(self, story_json: str, state: Json) -> tuple[Json, str | None]:
        turn, values = run_host_call(
            format_document(state | {STAMP_KEY: None}), _parse_program(story_json), {}
        )
        error = turn.metadata.error
        return {name: encode_value(value) for name, value in values.items()}, error.message if error else None


_parse_program = lru_cache(8)(Story.from_json)


def _iter_required_keys(state: Json) -> Iterator[Iterable[str]]:
    """Yield the alternative filter keys for each part of `state` that its version must have."""
    yield from ([name] for name in state["variablesState"])
    for flow in state["flows"].values():
        yield from ([position] for position in iter_frame_positions(flow))
        for choice in flow["currentChoices"]:
            key = f"{choice['originalChoicePath']} {choice['targetPath']}"
            yield key, f"{key} {choice['text']}"


def _apply_upgrade(upgrade: ExportedUpgrade, state: Json, runtime: Runtime) -> _Result:
    applier = Applier(upgrade.tables, state, runtime)
    new_state = applier.migrate_state()
    findings = [finding for finding, tests in upgrade.reviews if applier.mapper.passes_tests(tests)]
    return _Result(new_state, [*findings, *map(_describe_notice, applier.notices)], applier.redirect_targets)


def _describe_notice(notice: Notice) -> Finding:
    if notice is Notice.NO_CHOICES:
        return Finding("lost", "place", str(notice), needs_review=True)
    return Finding("guessed", "save", str(notice), needs_review=True)
