"""Saves in each format. Never regenerate them: every later inkterm must load them without loss."""

import json

import pytest
from support.saves import (
    EXTERNALS,
    FIXTURES,
    get_comparable_snapshot,
    record_branches,
    record_observable_behavior,
)

from inkterm import Game, Snapshot

FIXTURE_NAMES = ["v1-eventful", "v1-long", "v1-resumed", "v2-eventful"]


@pytest.mark.parametrize("name", FIXTURE_NAMES)
def test_fixture_loads_and_plays_as_recorded(name):
    snapshot = Snapshot.from_file(FIXTURES / f"{name}.inksave")
    expected = json.loads((FIXTURES / f"{name}.json").read_text("utf-8"))
    assert record_observable_behavior(Game.from_snapshot(snapshot.story, snapshot, EXTERNALS)) == expected


@pytest.mark.parametrize("name", FIXTURE_NAMES)
def test_fixture_survives_reencoding(name):
    snapshot = Snapshot.from_file(FIXTURES / f"{name}.inksave")
    for segment in snapshot.tree.segments:
        segment.chapters = ()
    assert get_comparable_snapshot(Snapshot.from_bytes(snapshot.to_bytes())) == get_comparable_snapshot(
        snapshot
    )


def test_format_1_fixture_becomes_a_single_branch():
    snapshot = Snapshot.from_file(FIXTURES / "v1-long.inksave")
    game = Game.from_snapshot(snapshot.story, snapshot)
    assert (game.keep_branches, game.can_undo_cut) == (False, False)
    assert [(branch.id, branch.last_turn) for branch in game.branches] == [(1, game.last_turn)]


def test_fixture_with_branches_loads_and_plays_as_recorded():
    expected = json.loads((FIXTURES / "v2-branches.json").read_text("utf-8"))
    assert record_branches(Snapshot.from_file(FIXTURES / "v2-branches.inksave")) == expected
