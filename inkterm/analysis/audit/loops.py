"""Finds states from which a player can keep choosing but can never reach an ending."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from functools import partial
from random import Random
from typing import NamedTuple

from inkterm.analysis.control_flow.graph import EdgeKind, FlowGraph, Segment
from inkterm.analysis.control_flow.reachability import Reachability
from inkterm.analysis.paths import ChoicePath, convert_to_choice_paths
from inkterm.analysis.search.context import SearchContext
from inkterm.analysis.search.corpus import Corpus, GoalKind
from inkterm.analysis.search.player import Player
from inkterm.analysis.search.shortening import shorten_path
from inkterm.analysis.worker_pool import TaskMapper
from inkterm.runtime.call_stack import FRAME_PATH, FRAME_TEMPS, iter_frames
from inkterm.story_format.instructions import Command

_TASK_COUNT, _WORK_PER_TASK, _MAX_PATHS_PER_TASK = 8, 150_000, 300
_WALK_TURNS, _WALK_WORK = 60, 20_000
_SHORTENING_WORK = 30_000
_EVALUATED_SEGMENT_WORK = 3
_START_KINDS = (GoalKind.MENU_SIZE, GoalKind.OFFER, GoalKind.VALUE, GoalKind.OUTCOME)
"""The paths to walk from, in order. A menu is at its smallest when its exit is missing."""


class Loop(NamedTuple):
    choice_point_path: str
    """The first choice of a menu that the player keeps returning to."""
    path: ChoicePath
    """It ends at the first turn after which no ending is reachable."""
    segment_ids: frozenset[int]
    """The segments that can still run."""


def find_loops(
    corpus: Corpus, non_exit_ids: frozenset[int], map_tasks: TaskMapper[SearchContext]
) -> list[Loop]:
    """`non_exit_ids` are the DONE segments that only ever ended a thread, or a turn with choices."""
    nodes = {node: None for kind in _START_KINDS for goal, node in corpus.paths.items() if goal[0] is kind}
    batches = [
        convert_to_choice_paths([*nodes][index::_TASK_COUNT][:_MAX_PATHS_PER_TASK])
        for index in range(_TASK_COUNT)
    ]
    loops: list[Loop] = []
    found_loops = [loop for loops in map_tasks(partial(_walk_paths, non_exit_ids), batches) for loop in loops]
    for loop in sorted(found_loops, key=lambda loop: len(loop.path.steps)):
        if not any(_is_same_loop(loop, other) for other in loops):
            loops.append(loop)
    return loops


def _is_same_loop(first: Loop, second: Loop) -> bool:
    is_nested = first.segment_ids <= second.segment_ids or first.segment_ids >= second.segment_ids
    return is_nested or first.choice_point_path == second.choice_point_path


def _walk_paths(
    non_exit_ids: frozenset[int], context: SearchContext, paths: Sequence[ChoicePath]
) -> list[Loop]:
    """Continue each of `paths` at random. Where the game does not stop, try to prove that it cannot."""
    player, rng, loops = context.player, Random(context.seed), list[Loop]()
    player.work = 0
    for path in paths:
        if player.work > _WORK_PER_TASK:
            break
        player.replay_path(path)
        work_limit, choice_point_paths = player.work + _WALK_WORK, []
        while player.simulation.turn.choices and player.menu.steps:
            choice_point_paths.append(player.menu.keys[0][0])
            if len(choice_point_paths) > _WALK_TURNS or player.work > work_limit:
                menu_path = min(choice_point_paths[len(choice_point_paths) // 2 :])
                is_known = any(loop.choice_point_path == menu_path for loop in loops)
                if not is_known and (segment_ids := _find_closed_region(player, non_exit_ids)):
                    loops.append(Loop(menu_path, _find_entry_path(player, non_exit_ids), segment_ids))
                break
            player.play_step(rng.choice(player.menu.steps))
    return loops


def _find_entry_path(player: Player, non_exit_ids: frozenset[int]) -> ChoicePath:
    """Return a short path to the first turn of the path of `player` from which no ending is reachable."""
    seed, steps = player.node.to_choice_path()

    def is_trapped_after(step_count: int) -> bool:
        player.replay_path(ChoicePath(seed, steps[:step_count]))
        return bool(_find_closed_region(player, non_exit_ids))

    path = ChoicePath(seed, steps[: bisect_left(range(len(steps)), True, key=is_trapped_after)])
    player.replay_path(path)
    keys = player.menu.keys

    def is_at_entry(player: Player) -> bool:
        return player.menu.keys == keys and bool(_find_closed_region(player, non_exit_ids))

    return shorten_path(player, path, is_at_entry, _SHORTENING_WORK)


def _find_closed_region(player: Player, non_exit_ids: Collection[int]) -> frozenset[int] | None:
    """Return the ids of the segments that can still run, or None if one of them can end the story."""
    simulation, graph = player.simulation, player.story.get_cached(FlowGraph)
    turn = simulation.turn
    frames = [frame for innermost, _, _ in turn.choice_contexts for frame in iter_frames(innermost)]
    scopes = [*(temps for _, temps, _ in turn.choice_contexts), *(frame[FRAME_TEMPS] for frame in frames)]
    temps = {f"#{index} {name}": scope[name] for index, scope in enumerate(scopes) for name in scope}
    reachability = Reachability(player.story, player.host, simulation.values | temps, simulation.visit_counts)

    def is_exit(segment: Segment) -> bool:
        player.work += _EVALUATED_SEGMENT_WORK
        is_done = segment.terminator is Command.DONE and segment.id not in non_exit_ids
        return is_done or segment.terminator is Command.END

    edges = [edge for path, _ in player.menu.keys for edge in graph.find_choice_point(path).edges]
    bodies = [target for kind, target in edges if kind is EdgeKind.CHOICE]
    if not turn.choices or reachability.propagate_from(bodies, is_exit):
        return None
    if any(segment.terminator is Command.TUNNEL_RETURN for segment in reachability.segments):
        call_sites = [player.story.root.resolve_path(frame[FRAME_PATH]) for frame in frames]
        continuations = [graph.find_segment(container, (index or 0) + 1) for container, index in call_sites]
        if reachability.propagate_from(continuations, is_exit):
            return None
    return frozenset(segment.id for segment in reachability.segments)
