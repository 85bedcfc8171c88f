"""Overwrites the state that a replayed turn produced with the mapped state of its saved turn."""

from inkterm.migration.strategies.replayer import TurnReplayer
from inkterm.runtime.call_stack import ChoiceContext
from inkterm.runtime.state_keys import is_global
from inkterm.runtime.turn import EMPTY_METADATA, Turn
from inkterm.story_format.container import COUNTS_VISITS


def restore_recorded_state(
    replayer: TurnReplayer, saved_turn: Turn, new_turn: Turn, *, position_matches: bool
) -> None:
    """Overwrite the mapped globals and visit counts of uncommitted `new_turn` with those of `saved_turn`.

    Temps are overwritten only if `position_matches`: both turns stopped at the same mapped position.
    """
    _restore_values(replayer, saved_turn, position_matches=position_matches)
    _restore_visit_counts(replayer, saved_turn, new_turn, position_matches=position_matches)
    if position_matches and any(frame or temps for frame, temps, _ in saved_turn.choice_contexts):
        _restore_temps(replayer, saved_turn, new_turn)
    new_turn.turn_index = saved_turn.turn_index
    if saved_turn.metadata is not EMPTY_METADATA:
        new_turn.metadata = new_turn.metadata._replace(
            host_operations=replayer.map_host_operations(saved_turn),
            external_results=saved_turn.metadata.external_results,
        )


def _restore_values(replayer: TurnReplayer, saved_turn: Turn, *, position_matches: bool) -> None:
    plan, timeline = replayer.plan, replayer.timeline
    dirty_keys, is_first_turn = timeline.dirty_keys, saved_turn.number == 0
    saved_keys = replayer.saved.get_node(0).keys if is_first_turn else saved_turn.changed_keys
    values = {}
    for old_key in dict.fromkeys([*saved_keys, *filter(None, map(plan.old_state_keys.get, dirty_keys))]):
        if (new_key := plan.state_keys.get(old_key)) is None:
            continue
        value = replayer.saved.values.get(old_key)
        if is_global(old_key):
            is_reassigned = (
                position_matches
                and (new_key in dirty_keys or is_first_turn)
                and not saved_turn.host_operations
            )
            replayed = timeline.values[new_key]
            value = replayer.value_mapper.map_global(old_key, value, replayed, is_reassigned=is_reassigned)
        values[new_key] = value
    timeline.assign_values(values)


def _restore_visit_counts(
    replayer: TurnReplayer, saved_turn: Turn, new_turn: Turn, *, position_matches: bool
) -> None:
    new_paths, mapped_paths = replayer.plan.visit_counts, replayer.plan.mapped_count_paths
    visits = {path: count for path, count in new_turn.visits.items() if path not in mapped_paths}
    visits |= {new_paths[path]: count for path, count in saved_turn.visits.items() if path in new_paths}
    if not position_matches:
        visits |= dict.fromkeys(sorted(_infer_visited_paths(replayer, saved_turn)), 1)
    if visits != new_turn.visits:
        replayer.timeline.replace_visits(new_turn, visits)


def _infer_visited_paths(replayer: TurnReplayer, saved_turn: Turn) -> set[str]:
    """Return the unvisited containers that only the new story counts and that `saved_turn` was inside."""
    get_element = replayer.old_outline.elements_by_path.get
    elements = [get_element(path) for path, count in saved_turn.visits.items() if count > 0]
    elements.append(get_element(saved_turn.place))
    if saved_turn.choice:
        elements.append(get_element(saved_turn.choice.choice_point_path))
    elements += [
        old.parent for choice in saved_turn.choices if (old := get_element(choice.choice_point_path))
    ]
    paths = set()
    for old in elements:
        while old:
            new = replayer.map_element(old.path)
            if new and new.counted_container and new.counted_container.flags & COUNTS_VISITS:
                paths.add(new.counted_container.path)
            old = old.parent
    return {
        path
        for path in paths - replayer.plan.mapped_count_paths
        if path not in replayer.timeline.visit_counts
    }


def _restore_temps(replayer: TurnReplayer, saved_turn: Turn, new_turn: Turn) -> None:
    # Keyed by the identity of the frame and the temps, which an added choice shares with its siblings.
    restored_contexts: dict[tuple[int, int], ChoiceContext] = {}
    for old_index, new_index in replayer.stack_mapper.pair_choices(saved_turn, new_turn).items():
        frame, temps, _ = replayed = new_turn.choice_contexts[new_index]
        if (id(frame), id(temps)) not in restored_contexts:
            restored_contexts[id(frame), id(temps)] = replayer.stack_mapper.restore_temps(
                saved_turn.choices[old_index].choice_point_path,
                saved_turn.choice_contexts[old_index],
                replayed,
            )
    contexts = []
    for frame, temps, is_thread in new_turn.choice_contexts:
        frame, temps, _ = restored_contexts.get((id(frame), id(temps)), (frame, temps, is_thread))
        contexts.append((frame, temps, is_thread))
    new_turn.choice_contexts = tuple(contexts)
