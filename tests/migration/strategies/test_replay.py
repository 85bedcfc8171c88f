"""The `replay` strategy."""

from support.migrations import compile_with_edits, get_review_messages, migrate_after_edits
from support.stories import get_choice_texts, round_trip_snapshot, start_game

from inkterm import migrate

FERRY = """
    VAR coins = 0
    * [Sell the hat]
      ~ coins += 7
    * [Keep it]
    - * {coins > 5} [Pay the ferryman]
    * [Swim]
    - * [Climb the far bank]
    - * [Look back] -> END
"""


def test_replay_recomputes_variables_with_new_logic():
    edits = {"+= 7": "+= 9", "* [Sell the hat]": "* [Beg]\n* [Sell your hat]"}
    game, report = migrate_after_edits(FERRY, [0, 0, 0], edits, strategy="replay")
    assert (game.variables["coins"], get_choice_texts(game)) == (9, ["Look back"])
    assert "Variable coins was 7, and the new logic makes it 9." in str(report)
    assert not report.needs_review


def test_replay_stops_at_unavailable_choice():
    game, report = migrate_after_edits(FERRY, [0, 0, 0], {"+= 7": "+= 2"}, strategy="replay")
    assert (get_choice_texts(game), report.turns_lost) == (["Swim"], 2)
    assert get_review_messages(report) == [
        'The path ends at choice "Pay the ferryman" at the top of the story, which is not on offer then.'
    ]


def test_replay_repeats_host_assignments():
    game = start_game(FERRY, "Keep it")
    game.variables["coins"] = 40
    game.choose(0)
    game, _ = migrate(round_trip_snapshot(game), compile_with_edits(FERRY, {"coins": "purse"}), "replay")
    assert game.history("purse").to_save_data()[:2] == ([0, 1], [0, 40])


def test_replay_requires_history_from_start():
    snapshot = round_trip_snapshot(start_game(FERRY, 0))
    assert snapshot.can_be_migrated("replay")
    without_history = migrate(snapshot, compile_with_edits(FERRY, {"Swim": "Wade"}), "knot").game.snapshot()
    assert not without_history.can_be_migrated("replay")
    assert without_history.can_be_migrated("carry")
