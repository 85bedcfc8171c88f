"""Choice states, the nearest untried choice, endings, the overview and branch comparison."""

import time

from support.stories import apply_choices, compile_story, round_trip_snapshot

from inkterm import Game
from inkterm.game.tree_queries import build_overview, find_untried_choice

CROSSROADS = """
    VAR gold = 0
    VAR mood = "calm"
    * [Left]
      ~ gold = 1
      A cave.
      * * [Enter] -> dark
      * * [Wait]
          ~ mood = "bored"
          Dawn. -> END
      * * [Fly # unclickable] -> END
    * [Right] A cliff.
      * * [Climb] -> dark
    == dark
    It is dark.
    * [Sleep] The end. -> END
"""


def play_paths(*paths, source=CROSSROADS):
    game = Game(compile_story(source), keep_branches=True)
    for path in paths:
        game.set_marker(0)
        apply_choices(game, *path.split())
    return game


def get_state_names(game, number):
    return [state.name for state in game.tree.get_choice_states(game.get_node(number))]


def test_choice_states_follow_play_deletion_and_load():
    game = play_paths("Left Enter Sleep")
    assert get_state_names(game, 0) == ["TAKEN", "UNTRIED"]
    game.set_marker(1)
    apply_choices(game, "Wait").set_marker(0)
    apply_choices(game, "Right", "Climb")
    for tested_game in game, Game.from_snapshot(game.story, round_trip_snapshot(game)):
        assert get_state_names(tested_game, 0) == ["EXHAUSTED", "TAKEN"]
        assert get_state_names(tested_game, 2) == ["TAKEN_ELSEWHERE"]
    game.delete_branch(1)
    assert (get_state_names(game, 0), get_state_names(game, 2)) == (["TAKEN", "TAKEN"], ["UNTRIED"])


def test_nearest_untried_choice_skips_disabled_choices():
    def find_choice_text(*paths):
        game = play_paths(*paths)
        result = find_untried_choice(game.tree, game.tree.head)
        return result and result[0].turn.choices[result[1]].text

    assert find_choice_text("Left Enter Sleep") == "Wait"
    assert find_choice_text("Left Enter Sleep", "Left Wait") == "Right"
    assert find_choice_text("Left Enter", "Left Wait", "Right Climb Sleep") == "Sleep"
    assert find_choice_text("Left Enter Sleep", "Left Wait", "Right Climb Sleep") is None


def test_endings_are_distinct_and_keep_the_time_first_reached(monkeypatch):
    monkeypatch.setattr(time, "time", iter(range(100, 200)).__next__)
    game = play_paths("Left Enter Sleep", "Left Wait", "Right Climb Sleep", "Left Enter Sleep")
    game.restart()
    endings = Game.from_snapshot(game.story, round_trip_snapshot(game)).endings
    assert [(ending.last_lines[-1].text, ending.reached_at, ending.count) for ending in endings] == [
        ("The end.", 100, 2),
        ("Dawn.", 101, 1),
    ]


def test_restart_tag_and_silent_end_are_endings_but_an_error_is_not():
    source = "VAR zero = 0\nA door.\n* [Leave] -> END\n* [Fail] {1 / zero}\n"
    source += "* [Again] Bye. # RESTART\n* * [On] -> END"
    game = play_paths("Leave", "Fail", "Again", source=source)
    assert [ending.last_lines[-1].text for ending in game.endings] == ["A door.", "Bye."]
    assert get_state_names(game, 0) == ["EXHAUSTED"] * 3


def test_overview_folds_straight_runs():
    rows = build_overview(play_paths("Left Enter Sleep", "Right Climb", "Left Wait").tree)
    assert [
        (
            row.first.number,
            row.last.number,
            row.depth,
            row.is_last_sibling,
            row.is_active,
            row.branch and row.branch.id,
        )
        for row in rows
    ] == [
        (0, 0, 0, True, True, None),
        (1, 1, 1, False, True, None),
        (2, 3, 2, False, False, 1),
        (2, 2, 2, True, True, 3),
        (1, 2, 1, True, False, 2),
    ]


def test_comparison_has_the_fork_turn_and_only_the_differing_variables():
    game = play_paths("Left Enter Sleep", "Left Wait", "Right")
    assert game.compare_branches(1, 2) == (1, {"mood": ("calm", "bored")})
    assert game.compare_branches(3, 1) == (0, {"gold": (0, 1)})
    assert game.compare_branches(1, 1) == (3, {})
