"""Detects the runtime errors that the old version does not have: in new games, and after a migration."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from inkterm.analysis.explorer import Exploration
from inkterm.analysis.hosting import HostSimulator
from inkterm.analysis.paths import ChoicePath
from inkterm.check.comparison import iter_variable_differences
from inkterm.check.continuation import HostedGame, StepSampler, get_step_texts
from inkterm.check.reproduction import get_actions, reproduces_diagnostic, reproduces_in_old_story
from inkterm.check.result import Issue, Outcome, SaveResult, create_issue_location
from inkterm.errors import Diagnostic, ErrorCode
from inkterm.formatting import format_location
from inkterm.game import Game
from inkterm.migration.api import migrate
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.report import Proposal
from inkterm.migration.rules import SetRule
from inkterm.runtime.turn import Turn
from inkterm.saves.snapshot import Snapshot
from inkterm.story import Story
from inkterm.story.host import Host
from inkterm.values.types import Value

_MIGRATION_ONLY_REMEDY = "Make the story handle the values that existing saves contain."
_MAX_TESTED_VARIABLE_COUNT = 20


class Hosts(NamedTuple):
    old: Host
    new: Host


class _Occurrence(NamedTuple):
    diagnostic: Diagnostic
    turns: Sequence[Turn]
    """The turns played after the migration, up to the one with `diagnostic`."""


class Baseline(NamedTuple):
    """The diagnostics that exploration of the new story produced, without any migration."""

    in_new_games: list[Diagnostic]
    preexisting: list[Diagnostic]
    """The subset that the old story also produces."""
    failing_games: list[SaveResult]
    """The shortest new game for each cause among the others."""
    limit_errors: dict[str, Diagnostic]


def compare_explorations(old: Exploration, new: Exploration, alignment: Alignment, hosts: Hosts) -> Baseline:
    """Classify the diagnostics of `new` by whether the old story produces them."""
    old_counts = Counter(
        (alignment.map_path(found.knot_path or ""), found.signature) for found in old.diagnostics
    )
    new_counts = Counter((found.knot_path or "", found.signature) for found in new.diagnostics)
    preexisting, failing_games = [], dict[tuple[Issue, ...], SaveResult]()
    for diagnostic, path in sorted(new.diagnostics.items(), key=lambda item: len(item[1].steps)):
        key = diagnostic.knot_path or "", diagnostic.signature
        if new_counts[key] <= old_counts[key]:
            preexisting.append(diagnostic)
        elif diagnostic.code is not ErrorCode.UNBOUND_EXTERNAL:
            if failing_game := _replay_failing_game(diagnostic, path, alignment, hosts):
                failing_games.setdefault(failing_game.issues, failing_game)
            else:
                preexisting.append(diagnostic)
    return Baseline([*new.diagnostics], preexisting, [*failing_games.values()], new.limit_errors)


def _replay_failing_game(
    diagnostic: Diagnostic, path: ChoicePath, alignment: Alignment, hosts: Hosts
) -> SaveResult | None:
    """Return the result of the new game `path`, or None if the old story fails there in the same way."""
    turns = path.create_game(alignment.new.story, hosts.new).turns
    simulator = HostSimulator(hosts.old, path.seed)
    old_game = HostedGame(simulator.start_game(alignment.old.story), simulator)
    if reproduces_in_old_story(diagnostic, old_game, get_actions(turns), alignment):
        return None
    issue = _create_error_issue(diagnostic, alignment.new.story, is_migration_only=False)
    return SaveResult(path, (issue,), get_step_texts(turns))


class ErrorDetector:
    """Caches each diagnostic's classification, so deterministic results need one instance per batch."""

    def __init__(self, baseline: Baseline, hosts: Hosts) -> None:
        self._hosts = hosts
        self._new_game_keys = set(map(_get_diagnostic_key, baseline.in_new_games))
        self.limit_errors = dict(baseline.limit_errors)
        self._issues_by_key: dict[Hashable, Issue | None] = dict.fromkeys(
            map(_get_diagnostic_key, baseline.preexisting)
        )
        self._shortest_lengths: dict[Issue, int] = {}
        """The fewest steps in which each migration-only issue was reproduced."""

    def detect_errors(
        self,
        snapshot: Snapshot,
        alignment: Alignment,
        migrated: HostedGame,
        migration_errors: Iterable[Diagnostic],
        sampler: StepSampler,
    ) -> list[Issue]:
        """Return an issue for each error or warning that `snapshot` does not produce in the old story."""
        game, occurrences = migrated.game, dict[Issue, _Occurrence]()
        start_turn_number = game.last_turn

        def record_diagnostics(diagnostics: Iterable[Diagnostic], turns: Sequence[Turn]) -> None:
            for diagnostic in diagnostics:
                issue = self._classify_diagnostic(diagnostic, snapshot, alignment, turns)
                if issue and (issue not in occurrences or len(turns) < len(occurrences[issue].turns)):
                    occurrences[issue] = _Occurrence(diagnostic, turns)

        record_diagnostics([*migration_errors, *game.turn.diagnostics], ())
        for runner, step in sampler.iter_steps(game):
            if self.limit_errors and isinstance(step, int):
                # A turn that exceeds a limit can take seconds, so it is not played again.
                choice = (source := game.runners[runner]).choices[step]
                if limit_error := self.limit_errors.get(choice.choice_point_path):
                    skipped_turn = source.__replace__(choice=choice)
                    record_diagnostics([limit_error], [*game.turns[start_turn_number + 1 :], skipped_turn])
                    continue
            turn = migrated.play_step(runner, step)
            if diagnostics := turn.diagnostics:
                record_diagnostics(diagnostics, game.turns[start_turn_number + 1 :])
                if diagnostics[-1].code.is_turn_limit and turn.choice:
                    self.limit_errors[turn.choice.choice_point_path] = diagnostics[-1]
        return [
            self._explain_issue(issue, occurrence, game, snapshot, alignment)
            for issue, occurrence in occurrences.items()
        ]

    def _classify_diagnostic(
        self, diagnostic: Diagnostic, snapshot: Snapshot, alignment: Alignment, turns: Sequence[Turn]
    ) -> Issue | None:
        """Return the issue for `diagnostic`, which `turns` led to, or None if the old story also has it."""
        if diagnostic.code is ErrorCode.UNBOUND_EXTERNAL:
            return None
        key = _get_diagnostic_key(diagnostic)
        if key not in self._issues_by_key:
            self._issues_by_key[key], actions = None, get_actions(turns)
            simulator = HostSimulator(self._hosts.old, snapshot.seed)
            old_game = Game.from_snapshot(alignment.old.story, snapshot, simulator.externals)
            if not reproduces_in_old_story(diagnostic, HostedGame(old_game, simulator), actions, alignment):
                affects_new_games = key in self._new_game_keys or (
                    (new_game := self._replay_as_new_game(snapshot, alignment)) is not None
                    and reproduces_diagnostic(diagnostic, new_game, actions)
                )
                self._issues_by_key[key] = _create_error_issue(
                    diagnostic, alignment.new.story, is_migration_only=not affects_new_games
                )
        return self._issues_by_key[key]

    def _explain_issue(
        self, issue: Issue, occurrence: _Occurrence, game: Game, snapshot: Snapshot, alignment: Alignment
    ) -> Issue:
        """Add the continuation and, if this save may be the example, how `game` differs from a new game."""
        issue = replace(issue, continuation=get_step_texts(occurrence.turns))
        length = snapshot.last_turn + len(occurrence.turns)
        if not issue.is_migration_only or length > self._shortest_lengths.get(issue, length):
            return issue
        self._shortest_lengths[issue] = length
        if not (new_game := self._replay_as_new_game(snapshot, alignment)):
            return replace(issue, remedy=_MIGRATION_ONLY_REMEDY)
        differences = [*iter_variable_differences(game, new_game.game)]
        decisive_differences = [
            (name, saved, new)
            for name, saved, new in differences[:_MAX_TESTED_VARIABLE_COUNT]
            if self._is_avoided_by_assignment(occurrence, game, name, new_game.game.variables[name])
        ]
        return replace(
            issue,
            detail=" ".join(
                f"{name} is {saved}, where a new player has {new}."
                for name, saved, new in decisive_differences or differences
            ),
            remedy=_MIGRATION_ONLY_REMEDY,
            proposals=tuple(_propose_value(alignment, *difference) for difference in decisive_differences),
        )

    def _is_avoided_by_assignment(self, occurrence: _Occurrence, game: Game, name: str, value: Value) -> bool:
        """Return whether a copy of `game` with `value` in the global `name` can avoid `occurrence`."""
        if not occurrence.turns or occurrence.diagnostic.code.is_turn_limit:
            return True  # The turn has already run, or is too slow to run again.
        simulator = HostSimulator(self._hosts.new, game.seed)
        game = Game.from_snapshot(game.story, game.snapshot(), simulator.externals)
        game.variables[name] = value
        actions = get_actions(occurrence.turns)
        return not reproduces_diagnostic(occurrence.diagnostic, HostedGame(game, simulator), actions)

    def _replay_as_new_game(self, snapshot: Snapshot, alignment: Alignment) -> HostedGame | None:
        if not snapshot.can_be_migrated("replay"):
            return None
        simulator = HostSimulator(self._hosts.new, snapshot.seed)
        game = migrate(snapshot, alignment.new.story, "replay", simulator.externals, alignment).game
        game.continue_tracking()
        return HostedGame(game, simulator)


def _create_error_issue(diagnostic: Diagnostic, story: Story, *, is_migration_only: bool) -> Issue:
    location = create_issue_location(story.resolve_location(diagnostic.source_location))
    line_suffix = f", line {location.line}" if location else ""
    heading = f"The story fails {format_location(diagnostic.knot_path or '')}{line_suffix}"
    return Issue(
        Outcome.BREAKS,
        f"{heading}: {diagnostic.message}",
        location,
        is_migration_only=is_migration_only,
        error_key=_get_cause_key(diagnostic),
    )


def _get_cause_key(diagnostic: Diagnostic) -> Hashable:
    """Return a key that is equal for the errors that one correction usually removes."""
    knot_path = diagnostic.knot_path or ""
    match diagnostic.code:
        case ErrorCode.OUT_OF_CONTENT:  # A missing gather leaves a loose end at each choice before it.
            return knot_path, diagnostic.code
        case ErrorCode.INVALID_RETURN:  # A divert into a tunnel fails at each return of that knot.
            return knot_path.partition(".")[0], diagnostic.signature
    return _get_diagnostic_key(diagnostic)


def _get_diagnostic_key(diagnostic: Diagnostic) -> Hashable:
    """Return a key that is equal for the same error in any game of one story."""
    return diagnostic.knot_path, diagnostic.source_location, diagnostic.signature


def _propose_value(alignment: Alignment, name: str, saved: str, new: str) -> Proposal:
    """Return a rule that replaces the migrated value `saved`. It extends a rule that it would replace."""
    version = alignment.upgrade.version
    rules = (rule for table in alignment.upgrade.set_tables for rule in table)
    value = next((f"({r.expression})" for r in rules if (r.version, r.name) == (version, name)), name)
    rule = SetRule(version, name, f"IF({value} == {saved}, {new}, {value})")
    return Proposal(rule, True, "to give these saves a new player's value")
