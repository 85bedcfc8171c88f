"""Plays the turns of a playthrough with the host values that it recorded, and traces each turn."""

import json
from collections import defaultdict, deque
from contextlib import suppress
from functools import partial

from inkterm.analysis.hosting import HostSimulator, Step
from inkterm.analysis.search.tracer import SearchTracer
from inkterm.check.playthroughs.file_format import RESTART_TARGET, Marker, Paragraph
from inkterm.errors import InkError
from inkterm.runtime.program import Program, create_traced_story
from inkterm.story import Story
from inkterm.story.host import Host
from inkterm.values.types import Value


class Replayer:
    """A recorded value that no longer fits the story is skipped, and so appears as a difference."""

    def __init__(self, story: Story, host: Host) -> None:
        self.story, self.host = story, host
        self._tracer = SearchTracer(story)
        self._traced_story = create_traced_story(story, self._tracer)
        self._recorded_results = defaultdict[str, deque[Value]](deque)
        self.hits_by_turn: list[tuple[int, ...]] = []
        """The ids of the segments that each turn of `game` executed."""

    def start_game(self, seed: int, expected_rows: Paragraph) -> None:
        self._simulator = simulator = HostSimulator(self.host, seed)
        self._drawing_externals = simulator.externals
        simulator.externals = {name: partial(self._call_external, name) for name in simulator.externals}
        self._begin_turn(expected_rows)
        self.game = simulator.start_game(self._traced_story)
        self.hits_by_turn = [tuple(self._tracer.hits)]

    def assign_variables(self, rows: Paragraph) -> None:
        for name, value in self._parse_assignments(rows, Marker.ASSIGNMENT):
            if name in self.game.variables:
                self.game.variables[name] = value

    def play_step(self, step: Step, rows: Paragraph, expected_rows: Paragraph) -> None:
        """Play `step` from the turn that `rows` recorded. Raise `InkError` if it is an invalid jump."""
        self._begin_turn(expected_rows)
        self._simulator.begin_turn(self.game.last_turn + 1)
        if isinstance(step, int):
            self.game.choose(step)
        elif step == RESTART_TARGET:
            self._simulator.restart_game(self.game)
        else:
            self.game.jump(
                step, *(self._parse_value(row.text) for row in rows if row.marker is Marker.ARGUMENT)
            )
        self.hits_by_turn.append(tuple(self._tracer.hits))

    def truncate_game(self, turn_number: int) -> None:
        self.game.cut_off_after(turn_number)
        del self.hits_by_turn[turn_number + 1 :]

    def _begin_turn(self, expected_rows: Paragraph) -> None:
        self._tracer.hits.clear()
        self._recorded_results.clear()
        for name, value in self._parse_assignments(expected_rows, Marker.EXTERNAL_RESULT):
            self._recorded_results[name].append(value)

    def _call_external(self, name: str, *arguments: Value) -> object:
        results = self._recorded_results[name]
        return results.popleft() if results else self._drawing_externals[name](*arguments)

    def _parse_assignments(self, rows: Paragraph, marker: Marker) -> list[tuple[str, Value]]:
        assignments = []
        for row in rows:
            if row.marker is marker:
                name, _, literal = row.text.partition(" = ")
                with suppress(InkError):
                    assignments.append((name, self._parse_value(literal)))
        return assignments

    def _parse_value(self, literal: str) -> Value:
        if literal.startswith('"'):
            with suppress(ValueError):
                return str(json.loads(literal))
        return self.story.get_cached(Program).parse_value(literal)
