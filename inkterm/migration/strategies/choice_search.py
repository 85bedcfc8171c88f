"""Searches for a replay of a saved turn that reaches its position: through inserted choices, or by reroll."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from inkterm.game.timeline import merge_visit_counts
from inkterm.migration.added_state import AddedState
from inkterm.migration.strategies.replayer import TurnReplayer
from inkterm.runtime.call_stack import FRAME_PATH, iter_frames
from inkterm.runtime.state_keys import PREVIOUS_RANDOM_KEY, SEED_KEY
from inkterm.runtime.turn import Turn
from inkterm.values.numbers import wrap_to_int32

_SEED_STRIDE = 7919
"""A prime. The first numbers that .NET's generator draws from adjacent seeds are correlated."""


class Replay(NamedTuple):
    """An uncommitted turn."""

    turn: Turn
    guessed_names: frozenset[str] = frozenset()
    """The globals that every option of an inserted menu assigns, which have the first option's value."""


def search_replay(replayer: TurnReplayer, saved_turn: Turn, new_turn: Turn) -> Replay | None:
    """Roll back `new_turn`, which missed the position of `saved_turn`, and search for one that does not."""
    used_randomness = uses_randomness(replayer, new_turn)
    has_inserted_choices = bool(_find_inserted_choices(replayer, new_turn))
    replayer.timeline.rollback_turn(new_turn)
    for replay in _iter_choice_paths(replayer, saved_turn) if has_inserted_choices else ():
        if replayer.reaches_saved_position(saved_turn, replay.turn):
            return replay
    for attempt in range(replayer.config.max_reroll_attempts if used_randomness else 0):
        replay = _play_choice_path(replayer, saved_turn, (), attempt + 1)
        if replayer.reaches_saved_position(saved_turn, replay.turn):
            return replay
        replayer.timeline.rollback_turn(replay.turn)
    return None


def uses_randomness(replayer: TurnReplayer, new_turn: Turn) -> bool:
    """Return whether the uncommitted `new_turn` drew a random number or an element of a shuffle."""
    elements = filter(None, map(replayer.new_outline.elements_by_path.get, new_turn.visits))
    return PREVIOUS_RANDOM_KEY in replayer.timeline.dirty_keys or any(new.is_shuffle for new in elements)


def find_inserted_outcomes(replayer: TurnReplayer, saved_turn: Turn) -> set[bool]:
    """Return, for the ways through the inserted choices, whether they end at the position of `saved_turn`."""
    outcomes = set()
    for turn, _ in _iter_choice_paths(replayer, saved_turn):
        is_at_position = replayer.reaches_saved_position(saved_turn, turn)
        if (
            is_at_position
            or not turn.choices
            or len(_find_inserted_choices(replayer, turn)) < len(turn.choices)
        ):
            outcomes.add(is_at_position)
    return outcomes


def _find_inserted_choices(replayer: TurnReplayer, new_turn: Turn) -> list[int]:
    """Return the indices of the choices in `new_turn` that no old game can have had, in their calls."""
    old_positions = replayer.alignment.get_cached(AddedState).playable_positions
    return [
        index
        for index, (choice, (innermost_frame, _, _)) in enumerate(
            zip(new_turn.choices, new_turn.choice_contexts, strict=True)
        )
        if choice.choice_point_path not in old_positions
        or any(frame[FRAME_PATH] not in old_positions for frame in iter_frames(innermost_frame))
    ]


def _sort_by_distance(replayer: TurnReplayer, new_turn: Turn, saved_turn: Turn) -> list[int]:
    """Return the inserted choices of `new_turn`, those nearest to the position of `saved_turn` first."""
    added = replayer.alignment.get_cached(AddedState)
    new_paths = (replayer.plan.positions.get(choice.choice_point_path) for choice in saved_turn.choices)
    distances = added.get_choice_distances(tuple(added.flow.find_nodes(filter(None, new_paths))))

    def get_distance(index: int) -> float:
        choice = replayer.new_outline.elements_by_path.get(new_turn.choices[index].choice_point_path)
        return min(
            (distances.get(node, inf) for node in added.find_body_nodes([choice] if choice else [])),
            default=inf,
        )

    return sorted(_find_inserted_choices(replayer, new_turn), key=get_distance)


def _iter_choice_paths(replayer: TurnReplayer, saved_turn: Turn) -> Iterator[Replay]:
    """Yield the replays of `saved_turn` through inserted choices. Each is rolled back on resumption."""
    # Depth first: consecutive inserted choice groups are more common than a group with a single exit.
    pending_paths: list[tuple[int, ...]] = [()]
    for _ in range(replayer.config.max_search_attempts):
        if not pending_paths:
            break
        choice_indices = pending_paths.pop()
        yield (replay := _play_choice_path(replayer, saved_turn, choice_indices))
        replayer.timeline.rollback_turn(replay.turn)
        if len(choice_indices) < replayer.config.max_search_depth and not replayer.reaches_saved_position(
            saved_turn, replay.turn
        ):
            indices = _sort_by_distance(replayer, replay.turn, saved_turn)[::-1]
            pending_paths += [(*choice_indices, index) for index in indices]


def _play_choice_path(
    replayer: TurnReplayer, saved_turn: Turn, choice_indices: tuple[int, ...], reroll_count: int = 0
) -> Replay:
    """Replay `saved_turn`, then take `choice_indices`, all as one uncommitted turn.

    The player did not take these choices, so their visit counts and avoidable assignments are reverted.
    """
    timeline, get_element = replayer.timeline, replayer.new_outline.elements_by_path.get
    if reroll_count:
        timeline.assign_values(
            {SEED_KEY: wrap_to_int32(timeline.values[SEED_KEY] + reroll_count * _SEED_STRIDE)}
        )
    turn = replayer.replay_turn(saved_turn)
    assert turn
    reverted_visits: dict[str, int] = {}
    original_values: dict[str, object] = {}
    unavoidable_names, guessed_names = set[str](), set[str]()
    for index in choice_indices:
        elements = [get_element(choice.choice_point_path) for choice in turn.choices]
        names = [{*new.iter_assigned_names()} & timeline.values.keys() if new else set() for new in elements]
        common_names = set.intersection(*names)
        unavoidable_names |= common_names
        guessed_names |= common_names if len(names) > 1 else set()
        for name in names[index]:
            original_values.setdefault(name, timeline.values[name])
        frame, temps, _ = turn.choice_contexts[index]
        block = timeline.program.choice_blocks[turn.choices[index].route]
        output = timeline.run_block(block, frame, temps, timeline.current_turn_index)
        if (new := elements[index]) and new.counted_container and new.counted_container.path in output.visits:
            reverted_visits = merge_visit_counts(reverted_visits, {new.counted_container.path: -1})
        turn.visits = merge_visit_counts(turn.visits, output.visits)
        turn.choices, turn.choice_contexts = output.choices, output.choice_contexts
        turn.place, turn.metadata = output.place, output.metadata
    timeline.values.update(
        {name: value for name, value in original_values.items() if name not in unavoidable_names}
    )
    timeline.add_visit_counts(reverted_visits)
    turn.visits = merge_visit_counts(turn.visits, reverted_visits)
    return Replay(turn, frozenset(guessed_names))
