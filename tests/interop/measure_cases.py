"""How many migration cases come out right when each save goes in and comes out in inkle's format.

usage: measure_cases.py SHARED [the options of SHARED/tools/check_migration.py]
"""

import sys
from functools import partial
from importlib import import_module
from pathlib import Path

from inkterm import Game, Snapshot, align, migrate
from inkterm.migration import Migration

MIN_RIGHT_SHARE = 0.85
alignments = {}


def get_alignment(old, new):
    """Return the last alignment if it fits, since the cases of one edit are consecutive."""
    if (key := (old.identity, new.identity)) not in alignments:
        alignments.clear()
        alignments[key] = align(old, new)
    return alignments[key]


def migrate_through_inkle_format(snapshot, story, externals, **options):
    old = snapshot.story
    imported = Snapshot.from_inkle_json(snapshot.to_inkle_json(), old, externals)
    game, report = migrate(
        imported, story, externals=externals, alignment=get_alignment(old, story), **options
    )
    exported = Snapshot.from_inkle_json(game.snapshot().to_inkle_json(), story, externals)
    return Migration(Game.from_snapshot(story, exported, externals), report)


def main():
    sys.path.insert(0, str(Path(sys.argv.pop(1)) / "tools"))
    cases = import_module("check_migration")
    cases.migrate = migrate_through_inkle_format
    cases.summarise = partial(cases.summarise, right=MIN_RIGHT_SHARE)
    return cases.main()


if __name__ == "__main__":
    sys.exit(main())
