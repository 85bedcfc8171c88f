"""Compiles and plays short ink sources."""

from pathlib import Path
from textwrap import dedent

from inkterm import Game, Snapshot, Story, compile_source


def read_fixture_story(name):
    return (Path(__file__).parents[1] / "fixtures" / "stories" / f"{name}.ink").read_text("utf-8")


CELLAR = read_fixture_story("cellar")
ALL_STATE_TYPES = read_fixture_story("all_state_types")


def compile_story(source, **options):
    return Story.from_compiled(compile_source(dedent(source), **options))


def start_game(source, *choices, seed=1, externals=None):
    """Return a game of `source` after `choices`, each a choice index or a choice text."""
    return apply_choices(Game(compile_story(source), seed=seed, externals=externals), *choices)


def apply_choices(game, *choices):
    for choice in choices:
        game.choose(choice if isinstance(choice, int) else get_choice_texts(game).index(choice))
    return game


def get_line_texts(game):
    return [line.text for line in game.turn.lines]


def get_choice_texts(game):
    return [choice.text for choice in game.turn.choices]


def round_trip_snapshot(game):
    """Return the snapshot of `game`, serialized and deserialized."""
    return Snapshot.from_bytes(game.snapshot().to_bytes())
