"""The `inkterm inspect` command."""

import json

import pytest
from support.cli import run_cli
from support.saves import create_full_featured_game

pytestmark = pytest.mark.usefixtures("inn_directory")


def test_inspect_shows_all_sections():
    create_full_featured_game().snapshot().write_to_file("h.inksave")
    status, stdout, _ = run_cli("inspect", "h.inksave")
    assert status == 0
    for expected_text in [
        "Story       The Harbour",
        "Seed        7\n",
        "carry, replay, official; not knot (in a tunnel or a thread)",
        "  main: in haggle, 2 tunnels deep\n    1: Higher\n    2: Nod\n  radio: in radio\n",
        "   5  The story begins again\n",
        "  13  Set coins to 20\n  13  Call pay(2)\n",
        "  coins  17\n         by turn  0: 3, 13: 18, 15: 17\n",
    ]:
        assert expected_text in stdout
    save_info = json.loads(run_cli("inspect", "h.inksave", "--json").stdout)
    assert save_info["variables"]["home"]["history"][-1] == {
        "turn": 9,
        "value": {"divert": "inn"},
        "text": "-> inn",
    }


def test_inspect_reads_inkle_saves_with_or_without_the_story():
    without_story, with_story = (
        run_cli("inspect", "a.json", *argv).stdout for argv in ([], ["--from", "old.ink"])
    )
    for stdout in (without_story, with_story):
        assert "main: in cellar\n    1: Tap a barrel\n" in stdout
        assert "not replay" in stdout
    assert ("--from" in without_story, "mood" in without_story, "mood" in with_story) == (True, False, True)
