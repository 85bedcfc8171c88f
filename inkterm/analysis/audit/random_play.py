"""Uniformly random players, for the share of them who see each line and reach each ending."""

from collections import Counter
from dataclasses import dataclass, field
from random import Random

from inkterm.analysis.control_flow.lines import LineTable
from inkterm.analysis.search.context import SearchContext
from inkterm.analysis.search.corpus import Goal
from inkterm.analysis.search.feedback import iter_findings
from inkterm.analysis.worker_pool import TaskMapper
from inkterm.game.timeline import SEED_RANGE

MAX_TURN_COUNT = 500
_TASK_COUNT, _PLAYERS_PER_TASK, _WORK_PER_TASK = 20, 250, 300_000


@dataclass
class RandomPlay:
    player_count: int = 0
    line_counts: Counter[int] = field(default_factory=Counter)
    """The number of players who reached each line, by its index in the line table."""
    outcome_counts: Counter[Goal | None] = field(default_factory=Counter)
    """By ending or error. None counts the players who were still playing at the limit."""


def simulate_players(map_tasks: TaskMapper[SearchContext]) -> RandomPlay:
    total = RandomPlay()
    for result in map_tasks(play_randomly, range(_TASK_COUNT)):
        total.player_count += result.player_count
        total.line_counts += result.line_counts
        total.outcome_counts += result.outcome_counts
    return total


def play_randomly(context: SearchContext, stream: int) -> RandomPlay:
    """Each player stops at their first ending, which for a story of entry knots is the end of one."""
    player, rng, result = context.player, Random(f"players {context.seed} {stream}"), RandomPlay()
    lines = context.story.get_cached(LineTable).lines_by_segment_id
    player.work = 0
    while result.player_count < _PLAYERS_PER_TASK and player.work < _WORK_PER_TASK:
        player.start_game(rng.randrange(SEED_RANGE))
        segment_ids, work_limit = set(player.hits), player.work + _WORK_PER_TASK
        while player.menu.steps and player.find_ending() is None:
            if player.node.depth >= MAX_TURN_COUNT or player.work > work_limit:
                outcome = None
                break
            player.play_step(rng.choice(player.menu.steps))
            segment_ids.update(player.hits)
        else:
            outcome = next((goal for goal, _ in reversed([*iter_findings(player)])), None)
        result.player_count += 1
        result.outcome_counts[outcome] += 1
        result.line_counts.update({line.index for id in segment_ids for line in lines.get(id, ())})
    return result
