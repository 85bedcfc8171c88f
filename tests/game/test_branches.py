"""With `keep_branches`, every turn that was played stays reachable."""

import random

import pytest
from support.saves import (
    EXTERNALS,
    get_comparable_context,
    get_comparable_values,
    load_harbour_story,
    play_random_turns,
    use_short_segments,
)
from support.stories import apply_choices, compile_story, get_line_texts, round_trip_snapshot

from inkterm import Game, InkError
from inkterm.game.timeline import Timeline
from inkterm.game.tree_mapping import map_tree

COUNTER = """
    EXTERNAL roll()
    VAR n = 0
    VAR die = 0
    - (top) {n}
    + [one]
      ~ n += 1
    + [ten]
      ~ n += 10
    + [roll]
      ~ die = roll()
    + [stop] Stopped at {n}. -> END
    - -> top
"""


def start_branching_game(*choices, externals=None):
    return apply_choices(Game(compile_story(COUNTER), 1, externals, keep_branches=True), *choices)


def fork_at(game, number, *choices):
    game.set_marker(number)
    return apply_choices(game, *choices)


def reload_game(game, externals=None):
    return Game.from_snapshot(game.story, round_trip_snapshot(game), externals)


def describe_branches(game):
    return [(branch.id, branch.fork_turn, branch.last_turn, branch.is_ending) for branch in game.branches]


def test_cut_turns_become_a_branch():
    game = fork_at(start_branching_game("one", "one", "stop"), 1, "ten")
    assert describe_branches(game) == [(1, 1, 3, True), (2, 1, 2, False)]
    game.switch_branch(1)
    assert (get_line_texts(game), game.variables["n"], game.is_tracking) == (["Stopped at 2."], 2, True)
    assert [branch.is_active for branch in game.branches] == [True, False]


def test_default_game_frees_cut_turns_and_saves_no_undo():
    game = apply_choices(Game(compile_story(COUNTER)), "one", "one")
    assert describe_branches(game) == [(1, 0, 2, False)]
    fork_at(game, 0, "ten")
    loaded_game = reload_game(game)
    assert describe_branches(loaded_game) == [(1, 0, 1, False)]
    assert (loaded_game.tree.node_count, loaded_game.keep_branches, loaded_game.can_undo_cut) == (
        2,
        False,
        False,
    )
    game.enable_branches()
    assert describe_branches(reload_game(game)) == [(1, 0, 1, False), (2, 0, 2, False)]


def test_replayed_choice_shares_its_node_unless_the_result_differs():
    rolls = iter([3, 3, 4, 3.0])
    game = start_branching_game("one", "roll", externals={"roll": lambda: next(rolls)})
    last_turn = game.turn
    assert fork_at(game, 0, "one", "roll").turn is last_turn
    assert game.tree.node_count == 3
    assert len(fork_at(fork_at(game, 1, "roll"), 1, "roll").branches) == 3


def test_undo_redo_and_names_survive_save_and_load():
    game = fork_at(start_branching_game("one", "one"), 0, "ten")
    game.rename_branch(1, " the slow way ")
    (game := reload_game(game)).undo_cut()
    assert (game.variables["n"], game.branches[0].name) == (2, "the slow way")
    (game := reload_game(game)).redo_cut()
    assert (game.variables["n"], game.can_redo_cut, len(game.branches)) == (10, False, 2)


@pytest.mark.parametrize("number", [0, 1])
def test_assignment_leaves_descendants_unchanged(number):
    game = start_branching_game("one", "one")
    game.cut_off_after(number)
    game.variables["n"] = 50
    game.variables["n"] = 60
    game = apply_choices(reload_game(game), "one")
    assert (game.variables["n"], len(game.branches)) == (61, 2)
    assert game.compare_branches(1, 2) == (0, {"n": (2, 61)})
    game.switch_branch(1)
    assert list(game.history("n").changes()) == [(0, 0), (1, 1), (2, 2)]


def test_assignment_at_a_leaf_keeps_its_branch_and_ending_time():
    game = start_branching_game("stop")
    game.rename_branch(1, "early")
    reached_at = game.endings[0].reached_at
    game.variables["n"] = 5
    assert [(branch.id, branch.name) for branch in game.branches] == [(1, "early")]
    assert (game.tree.node_count, game.endings[0].reached_at) == (2, reached_at)


def test_delete_branch_removes_only_its_own_turns():
    game = fork_at(fork_at(start_branching_game("one", "one", "one"), 2, "ten"), 0, "ten")
    game.delete_branch(2)
    assert (describe_branches(game), game.tree.node_count) == ([(1, 0, 3, False), (3, 0, 1, False)], 5)
    game.undo_cut()
    assert game.variables["n"] == 3
    with pytest.raises(InkError, match="active branch cannot be deleted"):
        game.delete_branch(1)
    with pytest.raises(InkError, match="no branch with the id 2"):
        game.switch_branch(2)
    with pytest.raises(InkError, match="1,001 characters"):
        game.rename_branch(1, "x" * 1001)


def test_deleting_the_turns_after_a_cut_leaves_a_new_branch():
    game = start_branching_game("one", "one")
    game.cut_off_after(1)
    game.delete_branch(1)
    assert (describe_branches(reload_game(game)), game.can_undo_cut) == ([(2, 0, 1, False)], False)


def test_switch_to_node_returns_to_the_branch_that_was_last_active():
    game = fork_at(start_branching_game("one", "one"), 1, "ten")
    node = game.get_node(1)
    game.switch_branch(1)
    fork_at(game, 0, "ten").switch_to_node(node)
    assert (game.marked_turn, game.branches[0].is_active) == (1, True)
    with pytest.raises(InkError, match="not in this game"):
        game.switch_to_node(start_branching_game().get_node(0))


def test_map_tree_keeps_each_branch_up_to_its_last_mapped_node():
    game = fork_at(fork_at(start_branching_game("one", "one", "ten"), 0, "stop"), 0, "ten")
    game.rename_branch(1, "long")
    saved_tree, timeline, new_nodes = game.snapshot().tree, Timeline(game.story, 1, {}), {}
    for node in saved_tree.iter_depth_first():
        if node.number < 3:
            timeline.checkout(new_nodes.get(node.parent))
            action = node.turn.action
            turn = (
                timeline.play_choice(timeline.turns[-1], action)
                if node.parent
                else timeline.play_start("main", action)
            )
            timeline.commit_turn(turn)
            new_nodes[node] = timeline.get_head()
    timeline.checkout(head := new_nodes[saved_tree.head])
    mapped_game = reload_game(Game.from_timeline(timeline, map_tree(saved_tree, new_nodes, head)))
    assert describe_branches(mapped_game) == [(1, 0, 2, False), (2, 0, 1, True), (3, 0, 1, False)]
    assert (mapped_game.branches[0].name, mapped_game.endings[0].reached_at) == (
        "long",
        game.endings[0].reached_at,
    )
    mapped_game.undo_cut()
    assert get_line_texts(mapped_game) == ["Stopped at 0."]


def describe_path(game):
    """Return the observable state of each turn of the active branch."""
    states = []
    for turn in game.turns:
        game.set_marker(turn.number)
        contexts = [*map(get_comparable_context, turn.choice_contexts)]
        values = sorted(get_comparable_values(game.variables).items())
        output = turn.lines, turn.choices, turn.diagnostics, turn.action, turn.host_operations
        states.append(repr((output, contexts, values, [*game.runners], game.visit_count("quay"))))
    game.continue_tracking()
    return tuple(states)


def collect_paths(game):
    """Return the path of each branch by id. This uses a copy, so that `game` stays on its branch."""
    game, paths = Game.from_snapshot(game.story, game.snapshot()), {}
    for branch in game.branches:
        game.switch_branch(branch.id)
        paths[branch.id] = describe_path(game)
    return paths


def list_maximal_paths(paths):
    return sorted(paths - {path[:-1] for path in paths})


@pytest.mark.parametrize("seed", range(8))
def test_every_played_turn_stays_reachable_and_unchanged(seed, monkeypatch):
    use_short_segments(monkeypatch)
    rng, game = random.Random(seed), Game(load_harbour_story(), seed, EXTERNALS, keep_branches=True)
    expected_paths = {describe_path(game)}
    for _ in range(120):
        path = describe_path(game)
        match rng.randrange(14):
            case 0 | 1:
                game.cut_off_after(rng.randint(0, game.last_turn))
            case 2:
                game.switch_branch(rng.choice(game.branches).id)
            case 3 if game.can_undo_cut:
                game.undo_cut()
            case 4 if game.can_redo_cut:
                game.redo_cut()
            case 5:
                previous_paths, game = collect_paths(game), reload_game(game, EXTERNALS)
                assert collect_paths(game) == previous_paths
                assert describe_path(game) == path
            case 6:
                if path in list_maximal_paths(expected_paths):
                    expected_paths.remove(path)
                if rng.random() < 0.5:
                    game.variables["coins"] = rng.randrange(2)
                else:
                    game.call("pay", 1)
            case 7 if not (branch := rng.choice(game.branches)).is_active:
                deleted_path = collect_paths(game)[branch.id]
                game.delete_branch(branch.id)
                while deleted_path != path and deleted_path in list_maximal_paths(expected_paths):
                    expected_paths.remove(deleted_path)
                    deleted_path = deleted_path[:-1]
            case 8 if "radio" not in game.runners:
                game.add_runner("radio", "radio", 88.5)
            case _:
                play_random_turns(game, 1, rng.random())
        expected_paths.add(describe_path(game))
        assert game.tree.node_count == len(expected_paths)
    assert game.snapshot().tree.next_branch_id > 5
    assert sorted(collect_paths(reload_game(game)).values()) == list_maximal_paths(expected_paths)
