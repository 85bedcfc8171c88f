"""The errors, dead ends, warnings, endings and loops of an audit, each with a path that reproduces it."""

from enum import StrEnum, auto
from typing import NamedTuple

from inkterm.analysis.audit.loops import Loop
from inkterm.analysis.audit.reasons import find_undeclared_externals, format_external_caveat
from inkterm.analysis.control_flow.graph import FlowGraph
from inkterm.analysis.paths import ChoicePath
from inkterm.analysis.search.context import SearchContext
from inkterm.analysis.search.corpus import Goal, GoalKind
from inkterm.analysis.search.endings import Ending
from inkterm.analysis.search.feedback import EndlessLoop, iter_findings
from inkterm.analysis.search.player import Player
from inkterm.analysis.search.shortening import shorten_path
from inkterm.errors import Diagnostic, ErrorCode, SourceLocation
from inkterm.formatting import truncate_text
from inkterm.story_format.instructions import ExternalCall

type FindingSource = tuple[Goal, ChoicePath, Diagnostic | None]

_MAX_EXCERPT_LENGTH = 100


class FindingKind(StrEnum):
    """The values appear in JSON output."""

    ERROR = auto()
    DEAD_END = auto()
    WARNING = auto()
    ENDING = auto()
    LOOP = auto()


class AuditFinding(NamedTuple):
    kind: FindingKind
    message: str
    """For an ending, its last line of text, after the knot that it comes from if that matters."""
    location: SourceLocation | None
    knot_path: str
    path: ChoicePath
    undeclared_externals: tuple[str, ...]
    code: ErrorCode | None = None
    goal: Goal | None = None
    last_segment_id: int | None = None

    @property
    def full_message(self) -> str:
        return self.message + format_external_caveat(self.undeclared_externals)


def create_finding(work_budget: float, context: SearchContext, item: FindingSource) -> AuditFinding:
    """Shorten the path of an ENDING, DIAGNOSTIC or DISABLED_MENU goal within `work_budget`, and replay it."""
    (goal, path, diagnostic), player, graph = item, context.player, context.story.get_cached(FlowGraph)
    player.work = 0
    # Only a turn that runs to the real limit shows that a shorter path exceeds it, and each takes seconds.
    if not (diagnostic and diagnostic.code.is_turn_limit):
        path = shorten_path(player, path, lambda player: goal in dict(iter_findings(player)), work_budget)
    externals, last_text = _replay_path(context, path)
    turn, code = player.simulation.turn, None
    if diagnostic and not diagnostic.code.is_turn_limit:
        # Its message can quote values of the shortened path.
        diagnostic = dict(iter_findings(player)).get(goal, diagnostic)
    if diagnostic:
        code, kind = diagnostic.code, FindingKind.ERROR if diagnostic.is_error else FindingKind.WARNING
        kind = FindingKind.DEAD_END if code is ErrorCode.OUT_OF_CONTENT else kind
        message = diagnostic.message
        message = message[0].upper() + message[1:]
        location, knot_path = context.story.resolve_location(diagnostic.source_location), diagnostic.knot_path
        if isinstance(loop := goal[1], EndlessLoop):
            head = graph.segments[loop.head_segment_id]
            location, knot_path = head.location, head.knot_path
    else:
        if isinstance(ending := goal[1], Ending):
            kind, segment = FindingKind.ENDING, graph.segments[ending.segment_id]
            message = last_text
            if ending.divert_segment_id is not None:
                divert = graph.segments[ending.divert_segment_id]
                line = f" (line {divert.location.line})" if divert.location else ""
                message = f"via {divert.knot_path or 'the top'}{line}: {last_text}"
        else:
            kind, message = FindingKind.DEAD_END, "Every choice is tagged UNCLICKABLE. Add one that is not."
            segment = graph.find_choice_point(turn.choices[0].choice_point_path)
        location, knot_path = segment.location, segment.knot_path
    last_segment_id = player.hits[-1] if goal[0] is GoalKind.ENDING else None
    return AuditFinding(
        kind, message, location, knot_path or "", path, externals, code, goal, last_segment_id
    )


def create_loop_finding(context: SearchContext, loop: Loop) -> AuditFinding:
    graph = context.story.get_cached(FlowGraph)
    segment = graph.find_choice_point(loop.choice_point_path)
    message = "After this path the player keeps returning here, and no choice leads to an ending."
    if not loop.path.steps:
        message = "No choice leads to an ending, from the first turn on."
    externals, _ = _replay_path(context, loop.path)
    return AuditFinding(FindingKind.LOOP, message, segment.location, segment.knot_path, loop.path, externals)


def _replay_path(context: SearchContext, path: ChoicePath) -> tuple[tuple[str, ...], str]:
    """Return the undeclared externals whose results can have decided `path`, and its last line of text."""
    player: Player = context.player
    segments, segment_ids, last_text = context.story.get_cached(FlowGraph).segments, set(), ""
    for _ in player.iter_replay(path):
        segment_ids.update(player.hits)
        texts = (line.text.strip() for line in reversed(player.simulation.turn.lines))
        last_text = next(filter(None, texts), last_text)
    expressions = [condition for id in segment_ids if (condition := segments[id].condition)]
    if player.simulation.turn.metadata.error and player.hits:
        # An external call ends a segment, so the statement that failed can be in the one after the last.
        for segment in segments[player.hits[-1] : player.hits[-1] + 2]:
            expressions += (expression for _, expression in segment.statements)
    called_names = {call.name for id in segment_ids if type(call := segments[id].terminator) is ExternalCall}
    externals = tuple(
        name for name in find_undeclared_externals(context, expressions) if name in called_names
    )
    return externals, truncate_text(last_text, _MAX_EXCERPT_LENGTH)
