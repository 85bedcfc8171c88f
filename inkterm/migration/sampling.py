"""Seeded random play: the values and errors that new games have, and the errors ahead of a migrated one."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import count
from random import Random

from inkterm.analysis.hosting import get_available_steps
from inkterm.errors import Diagnostic
from inkterm.game.timeline import Timeline
from inkterm.migration.added_state import AddedState
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.matching.similarity import ScoringConfig
from inkterm.runtime.turn import MAIN_RUNNER, Start, Turn
from inkterm.story import Story
from inkterm.story.host import Host
from inkterm.values.types import Value, is_identical

type _ErrorKey = tuple[str | None, tuple[str, ...]]
"""The knot in the new story, and the signature."""


class NewGameSamples:
    """Obtain it with `alignment.get_cached(NewGameSamples)`. The same stories give the same samples."""

    def __init__(self, alignment: Alignment) -> None:
        self._config = alignment.config
        names = alignment.get_cached(AddedState).global_names
        self._values_by_knot: dict[str, dict[str, Value]] = {}
        """The first sample of each added global that has its initial value in no sample of the knot."""
        self._walk_counts = Counter[str]()
        for timeline, turns in _iter_new_games(alignment.new.story, alignment.config):
            knot_paths = set()
            for turn in turns:
                samples, values = self._values_by_knot.get(turn.place), timeline.values
                self._values_by_knot[turn.place] = {
                    name: values[name] if samples is None else samples[name]
                    for name in (names if samples is None else samples)
                    if not is_identical(values[name], timeline.initial_values[name])
                }
                knot_paths.add(turn.place)
            self._walk_counts.update(knot_paths)

    def get_values(self, knot_path: str, names: Iterable[str]) -> dict[str, Value]:
        """Return a sampled value for each of `names` that no sample in `knot_path` leaves unassigned."""
        if self._walk_counts[knot_path] < self._config.min_sample_count:
            return {}
        samples = self._values_by_knot[knot_path]
        return {name: samples[name] for name in names if name in samples}


def find_later_errors(alignment: Alignment, saved: Timeline, migrated: Timeline) -> list[Diagnostic]:
    """Return the errors that random play meets after `migrated`, but not after `saved` nor in a new game."""
    errors = {(error.knot_path, error.signature): error for error in _play_ahead(migrated, alignment.config)}
    if not errors:
        return []
    known_keys = alignment.get_cached(_sample_error_keys).union(
        _make_old_key(alignment, error) for error in _play_ahead(saved, alignment.config)
    )
    return [error for key, error in errors.items() if key not in known_keys]


def _sample_error_keys(alignment: Alignment) -> set[_ErrorKey]:
    """Return the errors that random new games of either version meet."""

    def iter_errors(story: Story) -> Iterator[Diagnostic]:
        for timeline, turns in _iter_new_games(story, alignment.config):
            deque(turns, maxlen=0)
            yield from filter(None, [timeline.turns[-1].metadata.error])

    old_keys = {_make_old_key(alignment, error) for error in iter_errors(alignment.old.story)}
    return old_keys.union((error.knot_path, error.signature) for error in iter_errors(alignment.new.story))


def _make_old_key(alignment: Alignment, old_error: Diagnostic) -> _ErrorKey:
    return alignment.map_path(old_error.knot_path or ""), old_error.signature


def _iter_new_games(story: Story, config: ScoringConfig) -> Iterator[tuple[Timeline, Iterator[Turn]]]:
    """Yield new games within the budget, each with its `_iter_random_turns`, which the caller exhausts."""
    remaining_turn_count = config.sample_turn_budget
    for seed in count():
        timeline = Timeline(story, seed, {})
        timeline.commit_turn(timeline.play_start(MAIN_RUNNER, Start()))
        yield timeline, _iter_random_turns(timeline, Random(seed), config.sample_walk_length)
        remaining_turn_count -= len(timeline.turns)
        error = timeline.turns[-1].metadata.error
        if remaining_turn_count <= 0 or len(timeline.turns) == 1 or (error and error.code.is_turn_limit):
            break


def _play_ahead(timeline: Timeline, config: ScoringConfig) -> list[Diagnostic]:
    """Return the errors of random walks from the last turn of `timeline`, without calling its host."""
    head, externals, generator, errors = timeline.get_head(), timeline.externals, Random(0), []
    timeline.externals = {}
    for _ in range(config.lookahead_walk_count if head.turn.choices else 0):
        deque(_iter_random_turns(timeline, generator, config.lookahead_walk_length), maxlen=0)
        error = timeline.turns[-1].metadata.error
        errors += [error] if error else []
        timeline.checkout(head)
        if error and error.code.is_turn_limit:
            break
    timeline.externals = externals
    return errors


def _iter_random_turns(timeline: Timeline, generator: Random, max_turn_count: int) -> Iterator[Turn]:
    """Yield the last turn of `timeline` and then play a random choice, for as long as it has one."""
    host = Host(dialect=timeline.story.dialect)
    for _ in range(max_turn_count):
        if not (indices := get_available_steps(turn := timeline.turns[-1], host)):
            return
        yield turn
        timeline.commit_turn(timeline.play_choice(turn, int(generator.choice(indices))))
