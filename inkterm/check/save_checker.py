"""Checks saves: migrates each, converts its report to issues, and plays on."""

from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import NamedTuple

from inkterm.analysis.paths import ChoicePath
from inkterm.check import comparison
from inkterm.check.continuation import StepSampler, get_step_texts
from inkterm.check.error_detection import Baseline, ErrorDetector, Hosts
from inkterm.check.finding_issues import convert_findings
from inkterm.check.migrators import HostedMigrator, MigratedSave
from inkterm.check.result import Issue, Outcome, SaveResult, create_issue_location
from inkterm.check.save_sources import PathWalker, SaveFile
from inkterm.errors import InkError, MigrationError, SaveError
from inkterm.migration.matching.alignment import Alignment, align
from inkterm.migration.strategies.official import PositionNotFoundError
from inkterm.saves.inkle.save_points import SavePoint, create_saves
from inkterm.saves.snapshot import Snapshot
from inkterm.story import Story

COMPARED_STRATEGIES = ("official", "knot", "loader")
"""The strategies that emulate other runtimes. They cannot detect all of their own wrong results."""

type Save = ChoicePath | SaveFile


class CheckInputs(NamedTuple):
    old_story: Story
    new_story: Story
    hosts: Hosts
    strategy: str
    seed: int


class _Variant(NamedTuple):
    """A save in the form that the checked strategy receives."""

    snapshot: Snapshot
    state_json: str | None = None
    """For the loader: one of inkle's saves, made during or after the last turn of `snapshot`."""
    save_point: SavePoint | None = None

    @property
    def has_played_last_turn(self) -> bool:
        """Whether `state_json` can contain effects of the last turn under the old logic."""
        return self.state_json is not None and self.save_point is not SavePoint.AFTER_CHOOSING


class SaveChecker:
    """Retains the old game and the migrated game between saves, so that they share their common turns."""

    def __init__(self, inputs: CheckInputs) -> None:
        self.inputs = inputs
        self._walker = PathWalker(inputs.old_story, inputs.hosts.old)
        self._alignments: dict[str, Alignment] = {}
        self._migrators: dict[tuple[str, str], HostedMigrator] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.inputs,)

    def get_alignment(self, saved_story: Story) -> Alignment:
        """Return the cached alignment of `saved_story` with the new story."""
        if saved_story.identity not in self._alignments:
            self._alignments[saved_story.identity] = align(saved_story, self.inputs.new_story)
        return self._alignments[saved_story.identity]

    def check_batch(self, saves: Iterable[Save], baseline: Baseline, work_budget: int) -> list[SaveResult]:
        """Check each of `saves`, spending about `work_budget` on playing on from it."""
        detector = ErrorDetector(baseline, self.inputs.hosts)
        return [result for save in saves for result in self._check_save(save, detector, work_budget)]

    def _check_save(self, save: Save, detector: ErrorDetector, work_budget: int) -> Iterator[SaveResult]:
        old_story, new_story, hosts, _, seed = self.inputs
        if isinstance(save, ChoicePath):
            result, snapshot = SaveResult(save), self._walker.play_path(save).snapshot()
        else:
            result = SaveResult(save.name, is_inkle_format=save.state_json is not None)
            try:
                snapshot = save.read_snapshot(old_story, new_story)
            except SaveError as error:
                if save.is_explicit:
                    raise
                yield result._replace(issues=(_describe_rejection(error, old_story),), is_readable=False)
                return
        variants = self._create_variants(save, snapshot)
        for variant in variants:
            sampler = StepSampler(derive_sampler_seed(seed, save), hosts.new, work_budget // len(variants))
            try:
                issues = tuple(dict.fromkeys(self._find_issues(variant, detector, sampler)))
            except (MigrationError, SaveError) as error:
                issues = (_describe_rejection(error, snapshot.story),)
            choice_texts = get_step_texts(snapshot.turns) if issues else ()
            yield result._replace(issues=issues, choice_texts=choice_texts, save_point=variant.save_point)

    def _create_variants(self, save: Save, snapshot: Snapshot) -> list[_Variant]:
        if self.inputs.strategy != "loader":
            return [_Variant(snapshot)]
        if isinstance(save, SaveFile):
            return [_Variant(snapshot, save.state_json or snapshot.to_inkle_json())]
        return [_Variant(snapshot, state_json, point) for point, state_json in create_saves(snapshot).items()]

    def _get_migrator(self, snapshot: Snapshot, strategy: str) -> HostedMigrator:
        key = snapshot.story_identity, strategy
        if key not in self._migrators:
            alignment = self.get_alignment(snapshot.story)
            self._migrators[key] = HostedMigrator(alignment, self.inputs.hosts.new, strategy)
        return self._migrators[key]

    def _find_issues(self, variant: _Variant, detector: ErrorDetector, sampler: StepSampler) -> list[Issue]:
        (snapshot, state_json, _), strategy = variant, self.inputs.strategy
        migrator, alignment = self._get_migrator(snapshot, strategy), self.get_alignment(snapshot.story)
        migrated = (
            migrator.load_state(snapshot, state_json) if state_json else migrator.migrate_snapshot(snapshot)
        )
        issues = [*convert_findings(migrated.findings, alignment, migrated.lost_turns)]
        # A loader that asks for review is not silent, whatever its result.
        if strategy in COMPARED_STRATEGIES and not (issues if state_json else migrated.lost_turns):
            differences = self._compare_with_carry(variant, migrated, detector, sampler)
            issues += differences
            if any(issue.outcome != Outcome.NEEDS_REVIEW for issue in differences):
                return issues
        errors = [finding.diagnostic for finding in migrated.findings if finding.diagnostic]
        return issues + detector.detect_errors(snapshot, alignment, migrated.hosted, errors, sampler)

    def _compare_with_carry(
        self, variant: _Variant, migrated: MigratedSave, detector: ErrorDetector, sampler: StepSampler
    ) -> list[Issue]:
        snapshot, alignment = variant.snapshot, self.get_alignment(variant.snapshot.story)
        reference = self._get_migrator(snapshot, "carry").migrate_snapshot(snapshot)
        game, reference_game = migrated.hosted.game, reference.hosted.game
        if variant.has_played_last_turn and comparison.differ_by_rerun(
            game, reference_game, snapshot.tree.head.turn, alignment
        ):
            return []
        issues: list[Issue] = []
        if self.inputs.strategy == "official":
            if issues := [*comparison.find_undefined_lists(game)]:
                return issues
            for name, saved_turn in snapshot.runners.items():
                issues += comparison.find_wrong_choice_targets(saved_turn, game.runners[name], alignment)
        if not issues:
            issues += comparison.find_choice_mismatches(game, reference_game)
        issues += comparison.find_variable_mismatches(game, reference_game)
        if not issues:
            excluded = detector.limit_errors
            divergence = comparison.find_divergence(migrated.hosted, reference.hosted, sampler, excluded)
            issues += [divergence] if divergence else comparison.find_stale_choice_texts(game, reference_game)
        if issues and variant.state_json:
            # If the reference itself rests on a guess, that guess is the cause.
            return [*convert_findings(reference.findings, alignment, reference.lost_turns)] or issues
        return issues


def _describe_rejection(error: InkError, saved_story: Story) -> Issue:
    source = saved_story.get_source_location(error.path) if isinstance(error, PositionNotFoundError) else None
    return Issue(Outcome.BREAKS, str(error), create_issue_location(source, is_old=True), is_rejection=True)


def derive_sampler_seed(seed: int, save: Save) -> str:
    """Return the PRNG seed for the turns played after `save`, independent of its batch and process."""
    return (
        f"{seed} {PurePath(save.name).name!a}"
        if isinstance(save, SaveFile)
        else f"{seed} {save.seed} {save.steps!a}"
    )
