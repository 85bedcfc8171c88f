"""Helpers that migrate a saved game under the writer's rules, from either save format."""

from inkterm import Snapshot, align, migrate
from inkterm.migration import parse_rules
from support.migrations import compile_with_edits
from support.stories import round_trip_snapshot, start_game

SAVE_FORMATS = ("inksave", "inkle")


def migrate_under_rules(source, choices, edits, rules="", *, save_format="inksave", seed=1):
    """Save a game of `source` after `choices` and migrate it across `edits` under the TOML `rules`."""
    game, new_story = start_game(source, *choices, seed=seed), compile_with_edits(source, edits)
    snapshot = round_trip_snapshot(game)
    if save_format == "inkle":
        snapshot = Snapshot.from_inkle_json(snapshot.to_inkle_json(), game.story)
    alignment = align(snapshot.story, new_story, parse_rules(rules, "rules.toml"))
    return migrate(snapshot, new_story, alignment=alignment)
