"""A small story, and a helper that loads its saves by the exported plan."""

from inkterm import Game, Snapshot, align
from inkterm.migration import parse_rules
from inkterm.migration.export import PlanLoader
from inkterm.saves.inkle.save_points import SavePoint, create_saves
from support.loaders import remove_stamp
from support.migrations import compile_with_edits
from support.stories import start_game

AT_CHOICES, AFTER_CHOOSING, BETWEEN_LINES = SavePoint
SHOP = """
    VAR gold = 20
    VAR mood = "calm"
    -> shop
    == shop
    The shelves are crowded, and you have {gold} gold.
    <- cat
    * [Buy a lamp]
      The chandler wraps it in paper.
      ~ gold -= 5
      He does not smile.
      -> receipt ->
      -> shop
    * [Shout]
      ~ mood = "angry"
      -> shop
    + [Leave] -> street
    == cat
    * [Pet the cat] -> shop
    == receipt
    You sign for it.
    ->->
    == street
    Rain falls on the cobbles.
    + [Go back] -> shop
"""


def load_after_edits(choices, point, edits, rules="", source=SHOP):
    """Return the game after loading a save of `source` and playing on, and the review messages."""
    game, story = start_game(source, *choices), compile_with_edits(source, edits)
    loader = PlanLoader([align(game.story, story, parse_rules(rules))])
    result = loader.migrate_state(remove_stamp(create_saves(game.snapshot())[point]))
    new_game = Game.from_snapshot(story, Snapshot.from_inkle_json(result.state_json, story))
    return new_game, [finding.message for finding in result.findings]
