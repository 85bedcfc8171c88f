"""Benchmark rows for a game that keeps its branches, and for a string that grows at every turn."""

import tracemalloc

from inkterm import Game, Snapshot, Story, align, compile_source, migrate
from inkterm.game.tree_queries import build_overview, find_untried_choice
from tests.benchmark.engines import ChoiceGenerator
from tests.benchmark.long_games import encode_without_cache
from tests.benchmark.measurement import Row, measure_cpu_ms

FORK_COUNT = 3000
TURNS_PER_FORK = 10
MAX_GROWTH = 13
DIARY = """
VAR log = ""
- (top)
~ log += "On day {RANDOM(1, 99999)} the keeper lit the lamp and wrote it in the log. "
+ [On] -> top
"""


def play_branching_game(story, fork_count):
    """Return a game with `fork_count` forks, each at a random node and followed by a few random turns."""
    game, generator = Game(story, seed=1, keep_branches=True), ChoiceGenerator(1)
    nodes = [game.get_node(0)]
    while game.tree.branch_count <= fork_count:
        game.switch_to_node(nodes[generator.next_index(len(nodes))])
        for _ in range(TURNS_PER_FORK):
            if choices := game.turn.choices:
                game.choose(generator.next_index(len(choices)))
            else:
                game.restart()
            nodes.append(game.get_node(game.last_turn))
    return game


def measure_branches(inputs):
    old_story, new_story = map(Story.from_file, inputs.versions)
    alignment = align(old_story, new_story)
    small_game, game = (play_branching_game(old_story, count) for count in (FORK_COUNT // 10, FORK_COUNT))
    yield from _measure_queries(game)
    measurements = {
        "Save size": lambda game: len(game.snapshot().to_bytes()) - len(old_story.compressed_json),
        "Save time": lambda game: measure_cpu_ms(encode_without_cache, game.snapshot, 3),
        "Load time": lambda game: measure_cpu_ms(_load_game, game.snapshot().to_bytes, 3),
        "Migration time": lambda game: measure_cpu_ms(
            lambda snapshot: migrate(snapshot, new_story, alignment=alignment), game.snapshot, 3
        ),
    }
    scale = 10 * small_game.tree.node_count / game.tree.node_count
    for label, measure in measurements.items():
        small_value, value = measure(small_game), measure(game)
        detail = f"{small_value:,.0f} to {value:,.0f} {'bytes' if 'size' in label else 'ms'}"
        yield Row(
            f"{label}, for ten times the nodes",
            scale * value / small_value,
            "times",
            detail,
            None,
            MAX_GROWTH,
        )
    yield from _measure_growing_string()


def _load_game(data):
    snapshot = Snapshot.from_bytes(data)
    return Game.from_snapshot(snapshot.story, snapshot).tree


def _measure_queries(game):
    def choose_and_encode(_):
        game.choose(0) if game.turn.choices else game.restart()
        game.snapshot().to_bytes()

    tree, branches, generator = game.tree, game.branches, ChoiceGenerator(2)
    detail = f"{tree.branch_count:,} branches, {tree.node_count:,} nodes"
    game.snapshot().to_bytes()
    for label, action, at_most in [
        ("Switching to a random branch", lambda branch: game.switch_branch(branch.id), 5),
        ("Comparing two branches", lambda branch: game.compare_branches(branch.id, branches[0].id), 5),
        ("Finding the nearest untried choice", lambda branch: find_untried_choice(tree, branch.leaf), 5),
        ("Listing the branches", lambda _: game.branches, 30),
        ("Listing the endings", lambda _: game.endings, 30),
        ("Building the overview", lambda _: build_overview(tree), 50),
        ("A choice, its snapshot and its encoding", choose_and_encode, 30),
    ]:
        duration = measure_cpu_ms(action, lambda: branches[generator.next_index(len(branches))], 21)
        yield Row(label, duration, "ms", detail, at_most=at_most)


def _measure_growing_string():
    story, peak_sizes = Story.from_compiled(compile_source(DIARY)), []
    for turn_count in 400, 4000:
        tracemalloc.start()
        game = Game(story, seed=1)
        for _ in range(turn_count):
            game.choose(0)
        _load_game(data := game.snapshot().to_bytes())
        peak_sizes.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    label = "A string that grows for 4,000 turns"
    yield Row(f"{label}: its save", len(data) / 1e6, "MB", at_most=2)
    detail = f"{peak_sizes[0] / 1e6:.1f} to {peak_sizes[1] / 1e6:.1f} MB"
    yield Row(
        f"{label}: peak memory against 400", peak_sizes[1] / peak_sizes[0], "times", detail, None, MAX_GROWTH
    )
