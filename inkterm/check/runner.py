"""Runs a check: explores both story versions, and distributes batches of saves over a process pool."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import batched

from inkterm.analysis.explorer import Exploration, explore_story, get_visible_choices
from inkterm.analysis.hosting import load_host
from inkterm.analysis.worker_pool import open_worker_pool
from inkterm.check.continuation import TURN_WORK
from inkterm.check.error_detection import Baseline, Hosts, compare_explorations
from inkterm.check.result import CheckResult, ChoiceCoverage, SaveResult
from inkterm.check.save_checker import CheckInputs, Save, SaveChecker
from inkterm.check.save_sources import collect_save_files
from inkterm.errors import ErrorCode, SaveError
from inkterm.files import StrPath
from inkterm.formatting import format_count, format_location
from inkterm.migration.plan import get_plan
from inkterm.story import Story
from inkterm.story.host import get_host_path

type ProgressCallback = Callable[[int, int], object]
"""Receives the number of checked saves and the total number of saves."""

_SAVES_PER_CHOICE, _MIN_SAVE_COUNT, _MAX_SAVE_COUNT = 10, 200, 2500
_TOTAL_TURN_BUDGET, _MIN_TURNS_PER_SAVE, _MAX_TURNS_PER_SAVE = 75_000, 30, 300
"""Bounds on the turns played after migration."""
_MAX_BATCH_SIZE = 40
_MAX_LISTED_LOCATIONS = 4


def check_saves(
    old_story: Story,
    new_story: Story,
    save_paths: Sequence[StrPath] = (),
    *,
    strategy: str = "carry",
    seed: int = 0,
    save_count: int | None = None,
    process_count: int = 1,
    on_progress: ProgressCallback = lambda checked_count, total_count: None,
) -> CheckResult:
    """Check the files and directories in `save_paths`, or else about `save_count` generated saves.

    The result depends on `seed`, and not on `process_count`.
    """
    hosts = Hosts(load_host(old_story, newer_story=new_story), load_host(new_story))
    checker = SaveChecker(CheckInputs(old_story, new_story, hosts, strategy, seed))
    alignment, choices = checker.get_alignment(old_story), get_visible_choices(old_story)
    get_plan(alignment)  # An invalid rule raises here, rather than once per save.
    save_count = save_count or min(max(len(choices) * _SAVES_PER_CHOICE, _MIN_SAVE_COUNT), _MAX_SAVE_COUNT)
    save_files, skipped_files = collect_save_files(save_paths)
    with open_worker_pool(checker, process_count) as map_tasks:
        old_exploration, new_exploration = map_tasks(partial(_explore_version, save_count), ["old", "new"])
        if not save_files:
            _require_coverage(old_exploration, old_story, new_story)
        baseline = compare_explorations(old_exploration, new_exploration, alignment, hosts)
        # In sorted order, consecutive paths share all but their last turns.
        saves: Sequence[Save] = save_files or sorted(old_exploration.choice_paths)
        turn_budget = min(max(_TOTAL_TURN_BUDGET // len(saves), _MIN_TURNS_PER_SAVE), _MAX_TURNS_PER_SAVE)
        batches = [*batched(saves, min(_MAX_BATCH_SIZE, len(saves) // _MAX_BATCH_SIZE + 1), strict=False)]
        check_batch = partial(SaveChecker.check_batch, baseline=baseline, work_budget=turn_budget * TURN_WORK)
        save_results: list[SaveResult] = []
        on_progress(checked_count := 0, len(saves))
        for batch, batch_results in zip(batches, map_tasks(check_batch, batches), strict=True):
            save_results += batch_results
            on_progress(checked_count := checked_count + len(batch), len(saves))
    unreached_titles = tuple(
        choice.title for choice in choices if choice.path not in old_exploration.covered_choice_points
    )
    return CheckResult(
        strategy,
        seed,
        save_results,
        None if save_files else ChoiceCoverage(len(choices), unreached_titles),
        tuple(_format_notes(baseline)),
        tuple(baseline.failing_games),
        tuple(skipped_files),
    )


def _explore_version(save_count: int, checker: SaveChecker, version: str) -> Exploration:
    old_story, new_story, hosts, _, seed = checker.inputs
    story, host = (old_story, hosts.old) if version == "old" else (new_story, hosts.new)
    return explore_story(story, host, seed, save_count)


def _require_coverage(exploration: Exploration, old_story: Story, new_story: Story) -> None:
    """Raise `SaveError` if `exploration` has no saves, or none of them is at a choice."""
    name = old_story.path or "The old story"
    if not exploration.choice_paths:
        raise SaveError(
            f"{name} fails in its first turn, so it has no saves to check."
            " Play it to see the error, or pass another version as OLD."
        )
    if (choices := get_visible_choices(old_story)) and not exploration.covered_choice_points:
        raise SaveError(
            f"Nothing was checked: {name} has {format_count(len(choices), 'choice')}, and play reached none."
            f" Declare the knots, variables and externals that the game uses in"
            f" {get_host_path(new_story) or 'a host file'}, or pass saves from the game."
        )


def _format_notes(baseline: Baseline) -> Iterator[str]:
    """Yield a note for each category of diagnostics that is excluded from the issues."""
    function_names = {
        str(dict(diagnostic.values)["function"])
        for diagnostic in baseline.in_new_games
        if diagnostic.code is ErrorCode.UNBOUND_EXTERNAL
    }
    if function_names:
        names = ", ".join(sorted(function_names))
        yield f"These external functions have no ink fallback, and returned 0: {names}."
    locations = dict.fromkeys(
        format_location(diagnostic.knot_path or "")
        for diagnostic in baseline.preexisting
        if diagnostic.code is not ErrorCode.UNBOUND_EXTERNAL
    )
    if locations:
        listed_locations = ", ".join([*locations][:_MAX_LISTED_LOCATIONS])
        omitted_count = len(locations) - _MAX_LISTED_LOCATIONS
        suffix = f", and in {omitted_count} more locations" if omitted_count > 0 else ""
        yield f"Errors that the old version has too are not counted: {listed_locations}{suffix}."
