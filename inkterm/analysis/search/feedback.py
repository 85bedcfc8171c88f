"""Turns what a played turn did into scores of goals."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterator
from itertools import filterfalse
from math import inf, isfinite
from typing import Any, NamedTuple, cast
from zlib import crc32

from inkterm.analysis.control_flow.graph import FlowGraph
from inkterm.analysis.control_flow.reachability import Reachability
from inkterm.analysis.search.corpus import Corpus, Goal, GoalKind
from inkterm.analysis.search.player import ENDLESS_LOOP_HITS, Menu, Player, StepKey
from inkterm.analysis.search.tracer import Predicate, can_close_cycle
from inkterm.errors import Diagnostic, ErrorCode
from inkterm.runtime.state_keys import is_global

MAX_PATH_LENGTH = 20_000
"""Past this many steps, only new coverage and findings count. It bounds the pursuit of a counter."""
_MAX_STATE_PATH_LENGTH = 1000
_VALUE_BUCKET_COUNT = 37
_HASHED_TEXT_LENGTH = 64
_MAX_CACHED_VALUES = 20_000


class EndlessLoop(NamedTuple):
    head_segment_id: int
    """The first, in the order of the story, of the segments that it diverts to."""


class FeedbackRecorder:
    """Adds the turns of `player` to `corpus`."""

    def __init__(self, player: Player, reachability: Reachability, corpus: Corpus) -> None:
        self._player, self._corpus, self._scores = player, corpus, corpus.scores
        self._covered_segment_ids = set(cast("list[int]", corpus.get_subjects(GoalKind.SEGMENT)))
        self._played_keys = set(corpus.get_subjects(GoalKind.STEP))
        self._recorded_menus: set[Menu] = set()
        self._recorded_values: set[tuple[str, object]] = set()
        self._improved_goals: list[Goal] = []
        player.endless_segment_ids = corpus.endless_segment_ids
        player.tracer.reset_state(
            [self._get_best_distances(predicate, reachability) for predicate in player.tracer.predicates],
            corpus.operand_ranges,
        )

    def record_turn(self, key: StepKey | None) -> list[Goal]:
        """Record the turn that the step `key` led to, or turn 0. Return the goals that it improved."""
        player = self._player
        turn, depth = player.simulation.turn, player.node.depth
        self._improved_goals = []
        if not self._covered_segment_ids.issuperset(player.hits):
            for segment_id in filterfalse(self._covered_segment_ids.__contains__, player.hits):
                self._record_score(GoalKind.SEGMENT, segment_id)
            self._covered_segment_ids.update(player.hits)
        if key and key not in self._played_keys:
            self._played_keys.add(key)
            self._record_score(GoalKind.STEP, key)
        if player.menu not in self._recorded_menus:
            self._record_menu(player.menu)
        for predicate_id, outcome, distance in player.tracer.improvements:
            if depth < MAX_PATH_LENGTH or not distance:
                self._record_score(GoalKind.OUTCOME, (predicate_id, outcome), distance)
        values, recorded_values = player.simulation.values, self._recorded_values
        for name in turn.changed_keys:
            if (name, value := values[name]) not in recorded_values and is_global(name):
                self._record_value(name, value)
        if turn.metadata.error or turn.metadata.warnings or not (turn.choices and player.menu.steps):
            self._record_findings(key)
        return self._improved_goals

    def _record_score(self, kind: GoalKind, subject: Hashable, score: float = 0) -> bool:
        if is_better := score < self._scores.get(goal := (kind, subject), inf):
            self._scores[goal], self._corpus.paths[goal] = score, self._player.node
            self._improved_goals.append(goal)
        return is_better

    def _record_menu(self, menu: Menu) -> None:
        if len(self._recorded_menus) > _MAX_CACHED_VALUES // (1 + len(menu.keys)):
            self._recorded_menus.clear()
        self._recorded_menus.add(menu)
        for key in menu.keys:
            self._record_score(GoalKind.OFFER, key)
        if menu.keys:
            self._record_score(GoalKind.MENU_SIZE, menu.keys[0][0].partition(".")[0], len(menu.keys))

    def _record_value(self, name: str, value: Any) -> None:
        if len(self._recorded_values) > _MAX_CACHED_VALUES or (type(value) is str and len(value) > 1000):
            self._recorded_values.clear()
        self._recorded_values.add((name, value))
        self._corpus.variable_ranges[name].add_value(value)
        if self._player.node.depth > _MAX_STATE_PATH_LENGTH:
            return
        if type(value) in (int, float) and isfinite(value):
            self._record_score(GoalKind.EXTREME, (name, 1), value)
            self._record_score(GoalKind.EXTREME, (name, -1), -value)
            bucket = int(value)
        else:
            bucket = hash_value(value)
        self._record_score(GoalKind.VALUE, (name, bucket % _VALUE_BUCKET_COUNT))

    def _record_findings(self, key: StepKey | None) -> None:
        if self._player.tracer.has_aborted_turn:
            return
        for (kind, subject), diagnostic in iter_findings(self._player):
            if self._record_score(kind, subject, self._player.node.depth) and diagnostic:
                self._corpus.diagnostics[kind, subject] = diagnostic
            if diagnostic and diagnostic.code.is_turn_limit:
                self._corpus.limit_errors.setdefault(key[0] if key else "", diagnostic)
                self._corpus.endless_segment_ids.update(self._player.hits[-ENDLESS_LOOP_HITS:])

    def _get_best_distances(self, predicate: Predicate, reachability: Reachability) -> tuple[float, float]:
        """Return the best distances so far. An outcome that is proven impossible is omitted."""
        outcomes: Collection[bool] = (False, True)
        if predicate.is_condition:
            outcomes = reachability.get_outcomes(predicate.expression)
        to_false, to_true = (
            self._scores.get((GoalKind.OUTCOME, (predicate.id, outcome)), inf) if outcome in outcomes else 0
            for outcome in (False, True)
        )
        return to_false, to_true


def hash_value(value: object) -> int:
    """Return a hash of the end of the text of `value`, which is the same in every process."""
    return crc32(ascii(str(value)[-_HASHED_TEXT_LENGTH:]).encode())


def iter_findings(player: Player) -> Iterator[tuple[Goal, Diagnostic | None]]:
    """Yield the ENDING, DIAGNOSTIC and DISABLED_MENU goals that the latest turn of `player` reaches."""
    turn = player.simulation.turn
    for diagnostic in turn.diagnostics:
        # Without a source map, the last segment separates the errors of one knot.
        location = diagnostic.source_location or (player.hits[-1:] if diagnostic.is_error else [])
        subject: Hashable = diagnostic.signature, diagnostic.knot_path, *location
        if diagnostic.code.is_turn_limit:
            # An endless loop exceeds any of the limits, at any of its lines.
            is_recursion = diagnostic.code is ErrorCode.CALL_DEPTH_LIMIT
            loop = None if is_recursion else _find_endless_loop(player)
            subject = loop or (diagnostic.signature, diagnostic.knot_path)
        yield (GoalKind.DIAGNOSTIC, subject), diagnostic
    if turn.choices and not player.menu.steps:
        yield (GoalKind.DISABLED_MENU, turn.choices[0].choice_point_path), None
    elif ending := player.find_ending():
        yield (GoalKind.ENDING, ending), None


def _find_endless_loop(player: Player) -> EndlessLoop | None:
    """Return the loop in which the latest turn of `player` stopped, if it kept repeating a divert."""
    segments, counts = player.story.get_cached(FlowGraph).segments, Counter(player.hits[-ENDLESS_LOOP_HITS:])
    head_ids = [
        segment.edges[-1].target.id
        for id, count in counts.items()
        if count > 1 and (segment := segments[id]).edges and can_close_cycle(segment)
    ]
    return EndlessLoop(min(head_ids)) if head_ids else None
