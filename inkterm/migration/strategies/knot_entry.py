"""Determines the added state that a knot writes on entry, for a turn whose replay did not get there."""

from collections.abc import Callable, Set

from inkterm.analysis.data_flow import DataFlow, make_count_key
from inkterm.migration.strategies.replayer import TurnReplayer
from inkterm.runtime.recorded_externals import create_replay_externals
from inkterm.runtime.turn import Turn
from inkterm.story_format.container import get_parameter_names


def apply_knot_entry(
    replayer: TurnReplayer, saved_turn: Turn, new_turn: Turn, get_keys: Callable[[list[int]], Set[str]]
) -> Set[str]:
    """Run the stitch, or else the knot, of the position of `saved_turn` from its top.

    If that reaches the position, give the uncommitted `new_turn` its result for the data flow keys that
    `get_keys` returns for the nodes of that top, and return those keys.
    """
    timeline, stitch_path = replayer.timeline, replayer.plan.divert_targets.get(saved_turn.place, "")
    if not (stitch_path and saved_turn.number and saved_turn.choices):
        return set()
    for path in dict.fromkeys([stitch_path.partition(".")[0], stitch_path]):
        knot = timeline.story.root.find_container(path)
        keys = get_keys(timeline.story.get_cached(DataFlow).find_nodes([path]))
        if not (keys and knot) or get_parameter_names(knot, 0):
            continue
        with timeline.speculate(new_turn):
            timeline.externals = create_replay_externals(saved_turn.metadata.external_results, {})
            turn = timeline.run_block(timeline.program.get_jump_block(path), None, {}, saved_turn.turn_index)
            is_at_position = replayer.reaches_saved_position(saved_turn, turn)
            values = {name: timeline.values[name] for name in sorted(keys) if name in timeline.values}
            timeline.rollback_turn(turn)
        if is_at_position:
            timeline.assign_values(values)
            visits = {p: count for p, count in new_turn.visits.items() if make_count_key(p) not in keys}
            visits |= {p: count for p, count in turn.visits.items() if make_count_key(p) in keys}
            timeline.replace_visits(new_turn, visits)
            return keys
    return set()
