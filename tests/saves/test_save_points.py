"""The saves that inkle's runtime would make within one turn. tests/interop compares them with inkjs's."""

import json

from support.stories import get_choice_texts, get_line_texts, start_game

from inkterm import Game, Snapshot
from inkterm.saves.inkle.save_points import SavePoint, create_saves

SOURCE = """
    VAR gold = 0
    * [Enter] -> mine(2) ->
      Daylight.
      * * [Rest]
    == mine(depth)
    ~ gold += depth
    You dig
    <> down.
    ~ gold = gold * 10
    You find {gold} at {depth}.
    ->->
"""


def test_each_save_resumes_with_its_unread_lines():
    game = start_game(SOURCE, "Enter")
    saves = create_saves(game.snapshot())
    assert [json.loads(save)["variablesState"] for save in saves.values()] == [{"gold": 20}, {}, {"gold": 2}]
    for point, read_count in (SavePoint.AFTER_CHOOSING, 0), (SavePoint.BETWEEN_LINES, 1):
        snapshot = Snapshot.from_inkle_json(saves[point], game.story)
        resumed_game = Game.from_snapshot(game.story, snapshot)
        assert (
            get_line_texts(resumed_game) == ["You dig down.", "You find 20 at 2.", "Daylight."][read_count:]
        )
        assert (get_choice_texts(resumed_game), snapshot.visit_counts) == (
            ["Rest"],
            game.snapshot().visit_counts,
        )


def test_first_turn_has_only_the_save_at_its_choices():
    assert list(create_saves(start_game(SOURCE).snapshot())) == [SavePoint.AT_CHOICES]
