"""Saves passed to and from inkjs itself. It needs Node, so it only runs when it is named:

npm install --prefix tests/interop --no-package-lock
pytest tests/interop/against_inkjs.py
"""

import json
import random
import subprocess
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest
from support import inn
from support.cli import run_cli
from support.stories import read_fixture_story

from inkterm import Game, MigrationError, Snapshot, Story, compile_source, migrate
from inkterm.analysis.explorer import explore_story
from inkterm.saves.inkle.save_points import create_saves
from inkterm.saves.inkle.schema import translate_flow_name
from inkterm.story.host import Host

INTEROP_DIRECTORY = Path(__file__).parent
CARAVAN = read_fixture_story("caravan")


class Reply(NamedTuple):
    lines: list[str]
    choices: list[str]
    saves: list[str]
    """Before the first line, and after each, if the request has `saving`."""
    problems: list[str]

    @property
    def visible_output(self):
        return [line for line in self.lines if line], self.choices


@pytest.fixture(scope="module")
def inkjs():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(["node", INTEROP_DIRECTORY / "client.js"], **pipes) as node:

        def send_request(game, **request):
            print(json.dumps({"game": game, **request}), file=node.stdin, flush=True)
            return Reply(**json.loads(node.stdout.readline()))

        yield send_request


@cache
def compile_to_json_and_story(source):
    text = compile_source(source).json
    return text, Story.from_json(text)


def get_visible_output(turn):
    return [line.text for line in turn.lines if line.text], [choice.text for choice in turn.choices]


def load_inkle_save(save, story):
    return Game.from_snapshot(story, Snapshot.from_inkle_json(save, story))


@pytest.mark.parametrize("seed", range(12))
def test_saves_pass_both_ways_at_every_turn(inkjs, seed):
    (text, story), rng = compile_to_json_and_story(CARAVAN), random.Random(seed)
    game = Game(story)
    inkjs("native", story=text)
    game.add_runner("scout", "scout")
    inkjs_result = inkjs("native", flow="scout", jump="scout", saving=True)
    for _ in range(50):
        for save in inkjs_result.saves:
            loaded_game = load_inkle_save(save, story)
            assert {name: turn.choices for name, turn in loaded_game.runners.items()} == {
                name: turn.choices for name, turn in game.runners.items()
            }
            assert dict(loaded_game.variables) == dict(game.variables)
        loaded = inkjs("loaded", story=text, save=game.snapshot().to_inkle_json())
        assert (loaded.choices, loaded.problems) == (get_visible_output(game.turn)[1], [])

        runner = rng.choice(["main", "main", "scout"])
        step = {
            "flow": translate_flow_name(runner),
            "pick": rng.randrange(len(game.runners[runner].choices)),
        }
        expected = get_visible_output(game.choose(step["pick"], runner))
        inkjs_result = inkjs("native", saving=True, **step)
        assert inkjs_result.visible_output == expected
        assert inkjs("loaded", **step).visible_output == expected
        assert get_visible_output(loaded_game.choose(step["pick"], runner)) == expected


def edit_caravan(old, new):
    assert old in CARAVAN
    return CARAVAN, CARAVAN.replace(old, new)


@pytest.mark.parametrize("seed", range(4))
def test_created_saves_play_on_as_those_of_inkjs(inkjs, seed):
    (text, story), rng = compile_to_json_and_story(CARAVAN), random.Random(seed)
    game = Game(story)
    inkjs("native", story=text)
    for _ in range(30):
        game.choose(pick := rng.randrange(len(game.turn.choices)))
        native_states = [*map(get_comparable_state, inkjs("native", pick=pick, saving=True).saves)]
        for save in create_saves(game.snapshot()).values():
            assert get_comparable_state(save) in native_states


def get_comparable_state(save):
    state = json.loads(save)
    frames = state["flows"]["DEFAULT_FLOW"]["callstack"]["threads"][-1]["callstack"]
    positions = [(frame["cPath"], frame["idx"]) for frame in frames] if "cPath" in frames[-1] else []
    return positions, state["visitCounts"], state["turnIdx"], state["variablesState"].get("water")


EDITS = {
    "reworded": (inn.INN, inn.REWORDED),
    "choice inserted": (inn.INN, inn.CHOICE_INSERTED),
    "scene deleted": (inn.INN, inn.KNOT_DELETED),
    "knot renamed": (inn.INN, inn.KNOT_RENAMED),
    "line before a tunnel": (inn.INN, inn.LINE_BEFORE_THE_TUNNEL),
    "default changed": (inn.INN, inn.MIGRATION_ONLY_ERROR),
    "variable renamed": edit_caravan("debt", "owed"),
    "temp renamed": edit_caravan("bids", "offers"),
    "tunnel renamed": edit_caravan("haggle", "bargain"),
    "label renamed": edit_caravan("fire", "embers"),
    "item renamed": edit_caravan("(salt)", "(spice)"),
    "line before a sequence": edit_caravan("Palms,", "Green at last.\nPalms,"),
    "line in a choice with a tunnel": edit_caravan("[Haggle] ->", "[Haggle] You begin.\n  ->"),
    "choice in a thread": edit_caravan("== chores\n", "== chores\n* [Mend a strap] -> camp.fire\n"),
}


def iter_saves(source, inkjs):
    """Yield (snapshot, inkjs save) for each explored position of `source`."""
    text, story = compile_to_json_and_story(source)
    for choice_path in explore_story(story, Host(), 0, 60).choice_paths:
        reply = inkjs("old", story=text, saving=True)
        for pick in choice_path.steps:
            reply = inkjs("old", pick=pick, saving=True)
        yield choice_path.create_game(story, Host()).snapshot(), reply.saves[-1]


def assert_official_matches_inkjs(inkjs, snapshot, save, text, story):
    loaded = inkjs("new", story=text, save=save)
    try:
        game = migrate(snapshot, story, "official").game
    except MigrationError:
        picks = range(len(loaded.choices))
        assert loaded.problems or any(inkjs("new", save=save, pick=pick).problems for pick in picks)
        return
    assert (loaded.choices, loaded.problems) == (get_visible_output(game.turn)[1], [])
    for first in range(len(loaded.choices)):
        game.cut_off_after(0)
        # Where inkle's runtime throws for a missing argument, inkjs plays on and throws at its next save.
        reply, rng = inkjs("new", save=save, pick=first, saving=True), random.Random(first)
        turn = game.choose(first)
        for _ in range(6):
            assert bool(reply.problems) == bool(turn.error or turn.warnings)
            if reply.problems or not turn.choices:
                break
            assert reply.visible_output == get_visible_output(turn)
            turn = game.choose(pick := rng.randrange(len(turn.choices)))
            reply = inkjs("new", pick=pick, saving=True)
        assert reply.problems or reply.visible_output == get_visible_output(turn)


@pytest.mark.parametrize("edit", EDITS)
def test_inkjs_does_what_official_predicts(inkjs, edit):
    old, new = EDITS[edit]
    for snapshot, save in iter_saves(old, inkjs):
        assert_official_matches_inkjs(inkjs, snapshot, save, *compile_to_json_and_story(new))


@pytest.mark.parametrize("edit", [name for name in EDITS if name != "scene deleted"])
def test_inkjs_plays_on_from_what_migrate_writes(inkjs, edit, tmp_path):
    old, new, save, out = (tmp_path / name for name in ("old.json", "new.json", "save.json", "out.json"))
    (old_text, _), (text, story) = map(compile_to_json_and_story, EDITS[edit])
    old.write_text(old_text, "utf-8")
    new.write_text(text, "utf-8")
    for snapshot, inkjs_result in [*iter_saves(EDITS[edit][0], inkjs)][::4]:
        save.write_text(inkjs_result, "utf-8")
        assert run_cli("migrate", save, new, "--from", old, "-o", out).status == 0
        game = migrate(snapshot, story).game
        assert (
            inkjs("new", story=text, save=out.read_text("utf-8")).choices == get_visible_output(game.turn)[1]
        )
        if game.turn.choices and not game.choose(0).error:
            assert inkjs("new", pick=0).visible_output == get_visible_output(game.turn)
