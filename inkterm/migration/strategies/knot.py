"""The `knot` strategy: inkcpp's documented rules. State is mapped by name, and each knot is restarted."""

from functools import lru_cache
from itertools import takewhile
from typing import Any

from inkterm.errors import MigrationError
from inkterm.game import Game
from inkterm.game.timeline import Timeline, merge_visit_counts
from inkterm.migration.matching.similarity import require_same_story
from inkterm.migration.request import MigrationRequest
from inkterm.migration.strategies.base import MigrationStrategy
from inkterm.migration.strategies.knot_lists import ListMatcher
from inkterm.migration.trace import KnotTrace
from inkterm.runtime.call_stack import Temps
from inkterm.runtime.program import Program
from inkterm.runtime.state_keys import parse_last_visit_key
from inkterm.runtime.turn import Resume, Turn
from inkterm.story import Story
from inkterm.story_format.container import COUNTS_VISITS, get_parameter_names
from inkterm.story_format.instructions import RETURN_TARGET
from inkterm.story_format.patching import remove_temp_declarations
from inkterm.values.lists import InkList


class KnotStrategy(MigrationStrategy):
    """Emulates another runtime, so it does not use the plan."""

    rejection_reason = "it was made inside a tunnel or a thread, which inkcpp's rules do not support"

    def __init__(self, request: MigrationRequest) -> None:
        super().__init__(request)
        self._snapshot, self._story = request.snapshot, request.new_story
        require_same_story(self._snapshot.story, self._story)
        self._timeline = Timeline(self._story, self._snapshot.seed, request.externals)
        self._list_matcher = _get_list_matcher(self._snapshot.story, self._story)

    def apply(self) -> tuple[Game, KnotTrace]:
        snapshot, timeline = self._snapshot, self._timeline
        timeline.assign_values(
            {key: self._map_value(value) for key, value in snapshot.state.items() if self._has_state_key(key)}
        )
        visits = {path: count for path, count in snapshot.visit_counts.items() if self._is_counted(path)}
        timeline.add_visit_counts(visits)
        saved_turns = snapshot.runners.values()
        for saved_turn in sorted(saved_turns, key=lambda turn: turn.number):
            new_turn = self._restart_knot(saved_turn)
            # The saved visit counts belong to the first turn only.
            new_turn.visits, visits = merge_visit_counts(visits, new_turn.visits), {}
            timeline.commit_turn(timeline.set_turn_metadata(new_turn, saved_turn.runner, Resume()))
        trace = KnotTrace(
            lost_turn_count=sum(map(self._count_turns_in_knot, saved_turns)),
            restarted_knots=tuple(map(_get_knot_name, saved_turns)),
            item_matches=self._list_matcher.item_matches,
        )
        return Game.from_timeline(timeline), trace

    def _has_state_key(self, key: str) -> bool:
        if (path := parse_last_visit_key(key)) is not None:
            return self._story.root.find_container(path) is not None
        return key in self._timeline.values

    def _is_counted(self, path: str) -> bool:
        container = self._story.root.find_container(path)
        return container is not None and container.path == path and bool(container.flags & COUNTS_VISITS)

    def _map_value(self, value: Any) -> Any:
        return self._list_matcher.map_list(value) if isinstance(value, InkList) else value

    def _restart_knot(self, saved_turn: Turn) -> Turn:
        """Return an uncommitted turn that runs the knot of `saved_turn` from its start."""
        knot_name = _get_knot_name(saved_turn)
        knot = self._story.root.find_container(knot_name)
        if knot is None:
            raise MigrationError(
                f"The save is in knot {knot_name}, which the new story does not define."
                " Restore that name, or use the carry strategy."
            )
        saved_temps = next((temps for _, temps, _ in saved_turn.choice_contexts), {})
        temps = {name: self._map_value(value) for name, value in saved_temps.items()}
        program = _patch_temp_declarations(self._story, knot_name, temps).get_cached(Program)
        patched_knot = program.story.root.find_container(knot_name)
        assert patched_knot
        parameter_names = get_parameter_names(knot, 0) if knot_name else []
        return self._timeline.run_block(
            program.get_block(patched_knot, len(parameter_names), False),
            None,
            dict.fromkeys(parameter_names, 0) | temps,
            self._snapshot.turns[-1].turn_index,
            program,
        )

    def _count_turns_in_knot(self, saved_turn: Turn) -> int:
        """Return the number of turns that the runner of `saved_turn` played since it entered its knot."""
        knot_name = _get_knot_name(saved_turn)
        earlier_turns = reversed(self._snapshot.turns[: saved_turn.number])
        runner_turns = (turn for turn in earlier_turns if turn.runner == saved_turn.runner)
        return sum(1 for _ in takewhile(lambda turn: _get_knot_name(turn) == knot_name, runner_turns))


def _get_knot_name(turn: Turn) -> str:
    return turn.place.partition(".")[0]


@lru_cache(2)
def _get_list_matcher(old_story: Story, new_story: Story) -> ListMatcher:
    return ListMatcher(old_story.get_cached(Program).definitions, new_story.get_cached(Program).definitions)


def _patch_temp_declarations(story: Story, knot_name: str, temps: Temps) -> Story:
    """Return a story with the paths of `story`, in which `knot_name` does not reinitialize `temps`."""
    temp_names = temps.keys() - {RETURN_TARGET}
    if not temp_names:
        return story
    root = remove_temp_declarations(story.root, knot_name, temp_names)
    return Story({"inkVersion": story.version, "root": root, "listDefs": story.list_definitions})
