"""The tracing hook."""

import pytest

from inkterm import Game, Story, compile_source
from inkterm.runtime import interpreter
from inkterm.runtime.program import create_traced_story
from inkterm.runtime.tracing import AppendingProbe, SwitchedProbe
from inkterm.values.operator_names import Operator

SOURCE = """VAR trust = 2
Start.
{trust > 3:
    Trusted.
- else:
    Doubted.
}
* {double(trust) == 4} Ask[?] again.
    {1 / (trust - 2)}
    Unreachable.
* {false} [Never]
- -> END
=== function double(x)
~ return x * 2
"""


class RecordingTracer:
    def __init__(self, story):
        self.story, self.lines, self.conditions, self.operators = story, set(), [], []

    def get_line(self, container, index):
        location = self.story.get_source_location(container.get_child_path(index))
        return location and location.line

    def create_coverage_probe(self, positions):
        lines = {self.get_line(*position) for position in positions}
        return lambda: self.lines.update(lines)

    def create_condition_probe(self, container, index):
        return lambda value: self.conditions.append((self.get_line(container, index), value))

    def create_operator_probe(self, container, index, operator):
        if operator in (Operator.GREATER, Operator.EQUAL):
            return lambda *operands: self.operators.append((operator, *operands))
        return None


def test_probes_report_lines_conditions_and_operands():
    story = Story.from_compiled(compile_source(SOURCE))
    tracer = RecordingTracer(story)
    game = Game(create_traced_story(story, tracer))
    assert game.turn == Game(story).turn
    assert tracer.lines & {2, 4, 6, 8, 9, 10, 14} == {2, 6, 8, 14}
    assert tracer.conditions == [(3, False), (8, True), (11, False)]
    assert tracer.operators == [(Operator.GREATER, 2, 3), (Operator.EQUAL, 4, 4)]
    assert game.choose(0).error
    assert tracer.lines & {9, 10} == {9}


def test_original_story_has_no_probes():
    story = Story.from_compiled(compile_source(SOURCE))
    create_traced_story(story, tracer := RecordingTracer(story))
    Game(story).choose(0)
    assert not tracer.lines


@pytest.mark.parametrize("hot_block_count", [0, 10**9], ids=["compiled", "interpreted"])
def test_appending_and_switched_probes(monkeypatch, hot_block_count):
    monkeypatch.setattr(interpreter, "HOT_PROGRAM_BLOCK_COUNT", hot_block_count)
    monkeypatch.setattr(interpreter, "HOT_BLOCK_RUN_COUNT", 0)
    story = Story.from_compiled(compile_source(SOURCE))
    tracer, log, overflow_lengths, switch, conditions = RecordingTracer(story), [], [], [], []
    tracer.create_coverage_probe = lambda _: AppendingProbe(
        log, (1,), 3, lambda: overflow_lengths.append(len(log))
    )
    tracer.create_condition_probe = lambda *_: SwitchedProbe(switch, conditions.append)
    traced_story = create_traced_story(story, tracer)
    Game(traced_story)
    assert (overflow_lengths[:2], conditions) == ([4, 5], [])
    switch.append(None)
    Game(traced_story)
    assert conditions == [False, True, False]
