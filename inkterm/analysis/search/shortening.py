"""Shortens a path by deleting runs of steps, as long as it still reaches its goal."""

from collections.abc import Callable, Sequence

from inkterm.analysis.paths import ChoicePath
from inkterm.analysis.search.player import Player, StepKey
from inkterm.analysis.search.walker import find_guide_position


def shorten_path(
    player: Player, path: ChoicePath, is_at_goal: Callable[[Player], bool], work_budget: float
) -> ChoicePath:
    """Return a path no longer than `path` whose last turn `is_at_goal`, as that of `path` must be."""
    work_limit = player.work + work_budget
    guide = player.replay_path(path)
    run_length = len(guide) // 2
    while run_length and player.work < work_limit:
        player.start_game(path.seed, may_abort=False)
        start = 0
        while start + run_length <= len(guide) and player.work < work_limit:
            state = player.save_state()
            if suffix := _follow_to_goal(player, guide[start + run_length :], is_at_goal):
                guide, path = [*guide[:start], *suffix], player.node.to_choice_path()
                player.restore_state(state)
                continue
            player.restore_state(state)
            # Overlapping runs can delete a cycle that starts at any step.
            stride = max(run_length // 4, 1)
            for step in path.steps[start : start + stride]:
                player.play_step(step, may_abort=False)
            start += stride
        run_length = min(run_length * 2 // 3, len(guide) // 2)
    return path


def _follow_to_goal(
    player: Player, guide: Sequence[StepKey], is_at_goal: Callable[[Player], bool]
) -> list[StepKey] | None:
    """Play the steps of `guide` that are offered. Return those played, if they reach the goal."""
    played_keys, cursor = [], 0
    while (position := find_guide_position(guide, cursor, menu := player.menu)) is not None:
        played_keys.append(key := guide[position])
        player.play_step(menu.steps[menu.indices_by_key[key][0]])
        if is_at_goal(player):
            return played_keys
        cursor = position + 1
    return None
