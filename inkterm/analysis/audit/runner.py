"""Runs an audit: the search, then the paths of its findings, the loops, and the reasons for what is left."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from inkterm.analysis.audit.findings import (
    AuditFinding,
    FindingKind,
    FindingSource,
    create_finding,
    create_loop_finding,
)
from inkterm.analysis.audit.loops import find_loops
from inkterm.analysis.audit.random_play import RandomPlay, simulate_players
from inkterm.analysis.audit.reasons import Cause, find_causes, find_undeclared_externals
from inkterm.analysis.control_flow.graph import FlowGraph
from inkterm.analysis.control_flow.lines import LineTable, StoryLine
from inkterm.analysis.search.campaign import Campaign
from inkterm.analysis.search.context import SearchContext
from inkterm.analysis.search.corpus import Corpus, GoalKind
from inkterm.analysis.search.ranges import ValueRange
from inkterm.analysis.worker_pool import TaskMapper, open_worker_pool
from inkterm.errors import ErrorCode
from inkterm.runtime.declarations import compute_initial_values
from inkterm.story import Story
from inkterm.story.host import Host
from inkterm.story_format.instructions import Command

type ProgressCallback = Callable[[float, int, int], object]
"""Receives the fraction of the current budget that is spent, and the numbers of reached lines and errors."""

_SHORTENING_WORK = 2_000_000
_FINDING_KINDS = (GoalKind.DIAGNOSTIC, GoalKind.DISABLED_MENU, GoalKind.ENDING)


@dataclass
class Audit:
    story: Story
    host: Host
    seed: int
    corpus: Corpus
    findings: list[AuditFinding]
    """In source order."""
    causes: list[Cause]
    undeclared_externals: tuple[str, ...]
    """The external functions whose results the story uses, and the host does not declare."""
    random_play: RandomPlay | None
    is_interrupted: bool

    @property
    def lines(self) -> list[StoryLine]:
        return self.story.get_cached(LineTable).lines

    @property
    def errors(self) -> list[AuditFinding]:
        return self.get_findings(FindingKind.ERROR, FindingKind.DEAD_END)

    def get_findings(self, *kinds: FindingKind) -> list[AuditFinding]:
        return [finding for finding in self.findings if finding.kind in kinds]

    def get_variable_ranges(self) -> dict[str, ValueRange]:
        """Return the range of each global over the ends of all turns, and its initial value."""
        ranges = {}
        for name, value in self.story.get_cached(compute_initial_values).items():
            ranges[name] = value_range = ValueRange()
            value_range.add_value(value)
            value_range.merge_range(self.corpus.variable_ranges.get(name, value_range))
        return ranges


def audit_story(
    story: Story,
    host: Host,
    *,
    seed: int = 0,
    effort: float = 1,
    process_count: int = 1,
    simulates_players: bool = False,
    on_progress: ProgressCallback | None = None,
) -> Audit:
    """The result depends on `seed` and `effort`, and not on `process_count`. An interrupt ends it early."""
    context = SearchContext(story, host, seed)
    campaign = Campaign(context, effort)
    corpus, findings, random_play = campaign.corpus, None, None

    def report_progress() -> None:
        if on_progress:
            lines = story.get_cached(LineTable).lines
            line_count = sum(
                not all(corpus.is_uncovered(part.id) for part in line.segments) for line in lines
            )
            error_count = sum(diagnostic.is_error for diagnostic in corpus.diagnostics.values())
            on_progress(campaign.work / campaign.work_limit, line_count, error_count)

    is_interrupted = True
    with suppress(KeyboardInterrupt), open_worker_pool(context, process_count) as map_pool_tasks:
        campaign.run_rounds(map_pool_tasks, report_progress)

        def map_tasks[T, R](task: Callable[[SearchContext, T], R], items: Iterable[T]) -> Iterable[R]:
            return map_pool_tasks(partial(_run_with_known_loops, corpus.endless_segment_ids, task), items)

        items = _get_finding_sources(corpus)
        work_budget = _SHORTENING_WORK * effort / (len(items) or 1)
        findings = [*map_tasks(partial(create_finding, work_budget), items)]
        findings += _find_loop_findings(context, corpus, findings, map_tasks)
        random_play = simulate_players(map_tasks) if simulates_players else None
        is_interrupted = False
    context.player.endless_segment_ids = corpus.endless_segment_ids
    if findings is None:
        findings = [create_finding(0, context, item) for item in _get_finding_sources(corpus)]
    findings.sort(key=lambda finding: (finding.location or ("", 0), finding.knot_path, finding.message))
    used_expressions = (
        expression
        for segment in story.get_cached(FlowGraph).segments
        for instruction, expression in (
            segment.statements if segment in context.reachability.segments else ()
        )
        if instruction is not Command.POP
    )
    externals = find_undeclared_externals(context, used_expressions)
    causes = find_causes(context, corpus)
    return Audit(story, host, seed, corpus, findings, causes, externals, random_play, is_interrupted)


def _run_with_known_loops[T, R](
    endless_segment_ids: set[int], task: Callable[[SearchContext, T], R], context: SearchContext, item: T
) -> R:
    context.player.endless_segment_ids = endless_segment_ids
    return task(context, item)


def _get_finding_sources(corpus: Corpus) -> list[FindingSource]:
    diagnostics = corpus.diagnostics
    return [
        (goal, node.to_choice_path(), diagnostics.get(goal))
        for goal, node in corpus.paths.items()
        if goal[0] in _FINDING_KINDS
        and not (goal in diagnostics and diagnostics[goal].code is ErrorCode.UNBOUND_EXTERNAL)
    ]


def _find_loop_findings(
    context: SearchContext, corpus: Corpus, findings: list[AuditFinding], map_tasks: TaskMapper[SearchContext]
) -> list[AuditFinding]:
    exit_ids = {finding.last_segment_id for finding in findings}
    non_exit_ids = frozenset(
        segment.id
        for segment in context.story.get_cached(FlowGraph).segments
        if segment.terminator is Command.DONE
        and not (corpus.is_uncovered(segment.id) or segment.id in exit_ids)
    )
    return [create_loop_finding(context, loop) for loop in find_loops(corpus, non_exit_ids, map_tasks)]
