"""Plays a traced story step by step, keeps the path to the current turn, and counts the work done."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from math import inf
from typing import NamedTuple

from inkterm.analysis.hosting import HostSimulator, Step, get_available_steps
from inkterm.analysis.paths import ChoicePath, PathNode
from inkterm.analysis.search.endings import Ending, find_ending
from inkterm.analysis.search.tracer import DEFAULT_HIT_LIMITS, HitLimits, SearchTracer
from inkterm.game.simulation import Checkpoint, Simulation
from inkterm.runtime.call_stack import CONTEXT_FRAME, FRAME_PATH, iter_frames
from inkterm.runtime.program import create_traced_story
from inkterm.runtime.turn import Jump, Turn
from inkterm.story import Story
from inkterm.story.host import Host

# One unit of work is about a microsecond of CPU time. It depends only on the turns played.
_TURN_WORK = 8
_START_WORK = 30
_DIAGNOSTIC_WORK, _LIMIT_ERROR_WORK, _STEP_LIMIT_WORK = 30, 20_000, 1_000_000
_SEGMENT_WORK = 0.8
_COPIED_VALUE_WORK = 0.02

ENDLESS_LOOP_HITS = 5000
"""The number of final hits of an endless turn that are taken to be its loop."""
_CALL_CONTEXT_DEPTH = 3
"""The number of innermost frames that distinguish two occurrences of one choice point."""
_MAX_CACHED_MENUS = 4096

type StepKey = tuple[str, tuple[str, ...]]
"""The path of a choice point or of an entered knot, and the innermost call sites."""
type StepHistory = tuple[StepHistory, Menu, Step] | None
"""A linked list of the played steps, each with the menu that offered it. Its head is the latest."""


class Menu:
    """The steps that can follow a turn. Its `keys` identify them across different games."""

    def __init__(self, turn: Turn, host: Host, call_sites: tuple[str, ...]) -> None:
        self.steps = get_available_steps(turn, host)
        self.keys: tuple[StepKey, ...] = tuple(
            (step if isinstance(step, str) else turn.choices[step].choice_point_path, call_sites)
            for step in self.steps
        )

    @cached_property
    def distinct_keys(self) -> tuple[StepKey, ...]:
        return tuple(dict.fromkeys(self.keys))

    @cached_property
    def indices_by_key(self) -> dict[StepKey, list[int]]:
        """A thread that is started repeatedly gives several steps one key."""
        indices: dict[StepKey, list[int]] = {}
        for index, key in enumerate(self.keys):
            indices.setdefault(key, []).append(index)
        return indices


class PlayerState(NamedTuple):
    simulation: Simulation
    simulator: HostSimulator
    checkpoint: Checkpoint
    node: PathNode
    menu: Menu
    history: StepHistory


def list_step_keys(history: StepHistory, max_count: float) -> list[StepKey]:
    """Return the keys of the last `max_count` steps of `history`, in order."""
    keys: list[StepKey] = []
    while history and len(keys) < max_count:
        history, menu, step = history
        keys.append(menu.keys[menu.steps.index(step)])
    return keys[::-1]


class Player:
    simulation: Simulation
    node: PathNode
    menu: Menu
    _simulator: HostSimulator
    _history: StepHistory

    def __init__(
        self,
        story: Story,
        host: Host,
        played_story: Story | None = None,
        limits: HitLimits = DEFAULT_HIT_LIMITS,
    ) -> None:
        """`played_story` runs in place of `story`, and must have the same paths."""
        self.story, self.host = story, host
        self.tracer = SearchTracer(story, limits)
        self.hits = self.tracer.hits
        """The ids of the segments that the latest played turn executed."""
        self.work, self.turn_count = 0.0, 0
        self.endless_segment_ids: set[int] = set()
        """The segments of the endless loops found so far. A turn that `may_abort` stops early in them."""
        self.verifies_aborted_turns = True
        """If false, an aborted turn counts as an endless loop without the replay that would confirm it."""
        self._traced_story = create_traced_story(played_story or story, self.tracer)
        self._menus: dict[object, Menu] = {}

    def start_game(self, seed: int, *, may_abort: bool = True) -> None:
        self._begin_turn(may_abort)
        self._history = None
        self._simulator = simulator = HostSimulator(self.host, seed)
        self.simulation = Simulation(
            self._traced_story, seed, simulator.externals, simulator.draw_variables()
        )
        self.work += _START_WORK + len(self.simulation.values) * _COPIED_VALUE_WORK
        self._end_turn(PathNode(None, seed, 0))

    def play_step(self, step: Step, *, may_abort: bool = True) -> None:
        self._begin_turn(may_abort)
        node, simulator = PathNode(self.node, step, self.node.depth + 1), self._simulator
        self._history = self._history, self.menu, step
        simulator.begin_turn(node.depth)
        if isinstance(step, int):
            self.simulation.play_choice(step)
        else:
            self.simulation.play_jump(simulator.draw_variables(), Jump(step, simulator.draw_arguments(step)))
        self._end_turn(node)

    def iter_replay(self, path: ChoicePath) -> Iterator[StepKey | None]:
        """Play `path`. Yield after each turn the key of the step that follows it, or None after the last."""
        self.start_game(path.seed, may_abort=not path.steps)
        for count, step in enumerate(path.steps, 1):
            yield self.menu.keys[self.menu.steps.index(step)]
            self.play_step(step, may_abort=count == len(path.steps))
        yield None

    def replay_path(self, path: ChoicePath) -> Sequence[StepKey]:
        """Play `path`, and return the keys of its steps."""
        return [key for key in self.iter_replay(path) if key]

    def get_step_keys(self, max_count: float = inf) -> list[StepKey]:
        """Return the keys of the last `max_count` steps that led to the current turn."""
        return list_step_keys(self._history, max_count)

    def count_values(self) -> int:
        """Return the number of values that a saved state copies."""
        return len(self.simulation.values) + len(self.simulation.visit_counts)

    def save_state(self) -> PlayerState:
        self.work += self.count_values() * _COPIED_VALUE_WORK
        checkpoint = self.simulation.create_checkpoint()
        return PlayerState(self.simulation, self._simulator, checkpoint, self.node, self.menu, self._history)

    def restore_state(self, state: PlayerState) -> None:
        self.simulation, self._simulator, checkpoint, self.node, self.menu, self._history = state
        self.simulation.restore_checkpoint(checkpoint)
        self.work += 1 + self.count_values() * _COPIED_VALUE_WORK

    def find_ending(self) -> Ending | None:
        return find_ending(self.story, self.host, self.simulation.turn, self.hits)

    def _begin_turn(self, may_abort: bool) -> None:
        self.tracer.endless_segment_ids = self.endless_segment_ids if may_abort else None
        self.tracer.has_aborted_turn = False
        self.hits.clear()
        self.tracer.improvements.clear()

    def _end_turn(self, node: PathNode) -> None:
        turn = self.simulation.turn
        self.node = node
        self.turn_count += 1
        self.work += _TURN_WORK + len(self.hits) * _SEGMENT_WORK
        if error := turn.metadata.error:
            self.work += _LIMIT_ERROR_WORK if error.code.is_turn_limit else _DIAGNOSTIC_WORK
            if self.tracer.has_aborted_turn and not self.tracer.is_in_known_loop:
                if self.verifies_aborted_turns:
                    turn = self._verify_aborted_turn()
                else:
                    self.endless_segment_ids.update(self.hits[-ENDLESS_LOOP_HITS:])
        call_sites: tuple[str, ...] = ()
        if turn.choices and (innermost_frame := turn.choice_contexts[0][CONTEXT_FRAME]):
            frames = islice(iter_frames(innermost_frame), _CALL_CONTEXT_DEPTH)
            call_sites = tuple([frame[FRAME_PATH] for frame in frames])
        menu = self._menus.get(key := (turn.choices, call_sites, turn.metadata.error is None))
        if menu is None:
            if len(self._menus) * (1 + len(turn.choices) // 16) >= _MAX_CACHED_MENUS:
                self._menus.clear()
            menu = self._menus[key] = Menu(turn, self.host, call_sites)
        self.menu = menu

    def _verify_aborted_turn(self) -> Turn:
        """Give the turn the error that it has without tracing or, if it exceeds no limit, play it whole."""
        node, path = self.node, self.node.to_choice_path()
        metadata = path.create_game(self.story, self.host).turn.metadata
        if metadata.error and metadata.error.code.is_turn_limit:
            self.work += _STEP_LIMIT_WORK
            self.simulation.turn.metadata, self.tracer.has_aborted_turn = metadata, False
        else:
            self.start_game(path.seed, may_abort=False)
            for step in path.steps:
                self.play_step(step, may_abort=False)
            self.node = node
        return self.simulation.turn
