"""The parts of the search that serve long games and expensive turns."""

from support.stories import compile_story

from inkterm.analysis.control_flow.graph import FlowGraph
from inkterm.analysis.navigation import find_path_to
from inkterm.analysis.paths import ChoicePath
from inkterm.analysis.search import replay
from inkterm.analysis.search.context import SearchContext
from inkterm.analysis.search.corpus import Corpus, GoalKind
from inkterm.analysis.search.engine import SearchEngine
from inkterm.analysis.search.focus import Focus
from inkterm.analysis.search.player import Player
from inkterm.analysis.search.priorities import Priorities
from inkterm.story.host import Host

HUB = """\
VAR total = 0
- (hub)
+ [Roll]
  ~ total += RANDOM(1, 6)
+ [Wait]
- -> hub
"""
LONG_TURN = """\
VAR count = 0
* [Count] -> loop
=== loop
~ count++
{count < 20000: -> loop}
* [Finish] -> finish
=== finish
Done. -> END
"""


def find_segment_id(story, text):
    return next(segment.id for segment in story.get_cached(FlowGraph).segments if text in segment.text)


def test_replay_from_a_stored_state_equals_a_whole_replay(monkeypatch):
    monkeypatch.setattr(replay, "_WORK_BETWEEN_STATES", 100)
    player = Player(compile_story(HUB), Host())
    cache, totals, keys = replay.ReplayCache(player), [], []
    player.start_game(7)
    for depth in range(200):
        totals.append(player.simulation.values["total"])
        keys.append(player.menu.keys[depth % 3 % 2])
        player.play_step(depth % 3 % 2)
        cache.record_turn()
    target, player.turn_count = player.node.parent, 0
    states = cache.replay_to_states(target, {-1, 0, 50, 199})
    assert [state.checkpoint.values["total"] for state in states] == [totals[0], totals[50], totals[199]]
    assert player.node is target
    assert player.get_step_keys() == keys[:199]
    assert player.turn_count < 30


def test_long_game_backtracks_from_endings():
    story = compile_story(
        "- (hub)\n{hub == 1000: Veteran.}\n+ {RANDOM(1, 40) == 1} [Pack] -> leave\n"
        "+ [Wait] -> hub\n+ [Roll] {RANDOM(1, 6)} -> hub\n=== leave\n* [Leave] -> END\n"
    )
    context, corpus = SearchContext(story, Host(), 0), Corpus()
    priorities = Priorities(story, Host(), corpus.is_uncovered)
    SearchEngine(context.player, context.reachability, corpus, priorities, 0).play_long_game(100_000)
    assert corpus.get_subjects(GoalKind.ENDING)
    assert not corpus.is_uncovered(find_segment_id(story, "Veteran."))


def test_sequence_element_has_priority_if_the_next_is_prioritized():
    story = compile_story("- (hub) {First|Second|Third}\n+ [Again] -> hub\n")
    first_id, second_id, third_id = (find_segment_id(story, text) for text in ("First", "Second", "Third"))
    priorities = Priorities(story, Host(), {third_id}.__contains__)
    assert priorities.has_priority((GoalKind.SEGMENT, second_id))
    assert not priorities.has_priority((GoalKind.SEGMENT, first_id))


def test_path_leads_through_a_turn_that_is_first_aborted_as_endless():
    assert find_path_to(compile_story(LONG_TURN), Host(), "finish").steps == (0, 0)


def test_focus_follows_a_parameter_to_the_assignments_of_its_argument():
    story = compile_story("""
        VAR rank = 0
        VAR mood = 0
        - (hub)
        + [Train] Training.
          ~ rank++
        + [Rest] Resting.
          ~ mood++
        + [Enter] -> gate(rank)
        - -> hub
        === gate(level)
        {level > 3: Welcome.}
        -> END
    """)
    context, corpus, segments = (
        SearchContext(story, Host(), 0),
        Corpus(),
        story.get_cached(FlowGraph).segments,
    )
    for _ in context.player.iter_replay(ChoicePath(0, (2,))):
        corpus.scores |= {(GoalKind.SEGMENT, id): 0 for id in context.player.hits}
    focus = Focus(story, context.reachability, corpus, [segments[find_segment_id(story, "Welcome.")]])
    focus.update_goals()
    assert focus.weights["rank"] > focus.weights["mood"]
    assert find_segment_id(story, "Training.") in focus.prioritized_ids
    assert find_segment_id(story, "Resting.") not in focus.prioritized_ids
