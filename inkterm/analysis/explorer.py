"""Explores a story in one process, for the saves that `check` migrates and the errors that it compares."""

from collections.abc import Hashable
from random import Random
from typing import NamedTuple, cast

from inkterm.analysis.control_flow.reachability import compute_reachability
from inkterm.analysis.elements import ElementKind, StoryElement
from inkterm.analysis.outline import Outline
from inkterm.analysis.paths import ChoicePath, PathNode, convert_to_choice_paths
from inkterm.analysis.search.corpus import Corpus, Goal, GoalKind
from inkterm.analysis.search.engine import SearchEngine
from inkterm.analysis.search.player import Player, StepKey
from inkterm.analysis.search.priorities import Priorities
from inkterm.errors import Diagnostic
from inkterm.story import Story
from inkterm.story.host import Host

_SAMPLING_WORK, _SAMPLING_WORK_PER_SAVE = 5000, 50
_MIN_DEFAULT_WORK, _MAX_DEFAULT_WORK, _WORK_OFFSET_PER_SAVE = 100_000, 450_000, 140
"""A check with few saves is quick, so it can afford a longer search."""
_SLICE_WORK = 100_000
_TURN_BUDGET_PER_SAVE = 50
"""Migration time is linear in a save's turn count, so long paths reduce the number of additional saves."""
_CANDIDATES_PER_SAVE = 8
_SHORT_PATH_DIVISOR = 3
_POSITION_KINDS = (GoalKind.OFFER, GoalKind.STEP, GoalKind.ENDING)


class Exploration(NamedTuple):
    choice_paths: list[ChoicePath]
    """Sorted by ascending length. None ends in an error."""
    covered_choice_points: frozenset[str]
    diagnostics: dict[Diagnostic, ChoicePath]
    """One per signature and location, with the shortest path found."""
    limit_errors: dict[str, Diagnostic]
    """The errors of turns that exceeded a limit, keyed by the path of the choice point that started them."""


def explore_story(
    story: Story, host: Host, seed: int, save_count: int, work_budget: int | None = None
) -> Exploration:
    """Find a path before and after every choice, then paths to other states up to `save_count` in total.

    `work_budget` is spent only if some of the story is then neither reached nor proven unreachable.
    """
    player, corpus, reachability = Player(story, host), Corpus(), compute_reachability(story, host)
    engine = SearchEngine(player, reachability, corpus, Priorities(story, host, corpus.is_uncovered), seed)
    collector = _SaveCollector(player, save_count)
    engine.on_turn = collector.record_turn
    engine.run_search(_SAMPLING_WORK + save_count * _SAMPLING_WORK_PER_SAVE, tries_all_steps=True)
    if work_budget is None:
        work_budget = max(_MAX_DEFAULT_WORK - save_count * _WORK_OFFSET_PER_SAVE, _MIN_DEFAULT_WORK)
    work_limit = player.work + work_budget
    while player.work < work_limit and not corpus.covers_segments(reachability.segments):
        engine.run_search(min(work_limit - player.work, _SLICE_WORK))
    engine.run_search(0, tries_all_steps=True)
    diagnostic_paths = convert_to_choice_paths([corpus.paths[goal] for goal in corpus.diagnostics])
    return Exploration(
        collector.select_paths(Random(seed)),
        frozenset(path for path, _ in cast("list[StepKey]", corpus.get_subjects(GoalKind.STEP))),
        dict(zip(corpus.diagnostics.values(), diagnostic_paths, strict=True)),
        corpus.limit_errors,
    )


def get_visible_choices(story: Story) -> list[StoryElement]:
    """Return the choice elements of `story`, excluding fallback choices."""
    choices = story.get_cached(Outline).elements_by_kind[ElementKind.CHOICE]
    return [choice for choice in choices if not choice.is_fallback]


class _SaveCollector:
    def __init__(self, player: Player, save_count: int) -> None:
        self._player, self._save_count = player, save_count
        self._required_nodes: dict[Goal, PathNode] = {}
        self._nodes_by_transition: dict[Hashable, PathNode] = {}
        """Keyed by the previous choice point and the steps on offer."""
        self._nodes_by_content: dict[int, PathNode] = {}

    def record_turn(self, improved_goals: list[Goal]) -> None:
        player, max_count = self._player, self._save_count * _CANDIDATES_PER_SAVE
        turn, node = player.simulation.turn, player.node
        if turn.metadata.error:
            return
        for goal in improved_goals:
            if goal[0] in _POSITION_KINDS:
                self._required_nodes[goal] = node
        if len(self._nodes_by_transition) < max_count:
            transition = turn.choice and turn.choice.choice_point_path, hash(player.menu.keys)
            if node.depth < self._nodes_by_transition.setdefault(transition, node).depth:
                self._nodes_by_transition[transition] = node
        if len(self._nodes_by_content) < max_count:
            values = map(player.simulation.values.get, turn.changed_keys)
            previous_step = node.parent and node.parent.step
            content = node.depth, previous_step, turn.choice, turn.lines, *values
            self._nodes_by_content.setdefault(hash(content), node)

    def select_paths(self, rng: Random) -> list[ChoicePath]:
        """Return every required path, and further paths while the save count and the turn budget allow."""
        selected_paths = dict.fromkeys(convert_to_choice_paths([*self._required_nodes.values()]))
        turn_budget = self._save_count * _TURN_BUDGET_PER_SAVE - sum(map(_get_length, selected_paths))
        transition_nodes = [*self._nodes_by_transition.values()]
        content_nodes = sorted(self._nodes_by_content.values(), key=lambda node: node.depth)
        # The shortest paths make the best examples in a report, and the others are a random sample.
        short_count = self._save_count // _SHORT_PATH_DIVISOR
        short_nodes, other_nodes = content_nodes[:short_count], content_nodes[short_count:]
        rng.shuffle(transition_nodes)
        rng.shuffle(other_nodes)
        for node in (*short_nodes, *transition_nodes, *other_nodes):
            is_affordable = len(selected_paths) < self._save_count and node.depth <= turn_budget
            if is_affordable and (path := node.to_choice_path()) not in selected_paths:
                selected_paths[path] = None
                turn_budget -= node.depth
        return sorted(selected_paths, key=_get_length)


def _get_length(path: ChoicePath) -> int:
    return len(path.steps)
