"""`inkterm export`, and `migrate` on a game's own save files."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import inn
from support.cli import run_cli, write_file

from inkterm import Game, Story
from inkterm.saves.inkle.save_points import SavePoint, create_saves

pytestmark = pytest.mark.usefixtures("inn_directory")


def read_files(directory):
    return {path.name: path.read_bytes() for path in Path(directory).iterdir()}


def test_same_inputs_give_the_same_bytes_in_any_directory_and_process(monkeypatch):
    write_file("new.ink", "# version: 2\n" + inn.KNOT_DELETED)
    write_file("new.migrate.toml", '[upgrade."2"]\nset.coins = "coins * 10"')
    for seed, new_path in enumerate(["new.ink", Path("new.ink").absolute()], 1):
        monkeypatch.setenv("PYTHONHASHSEED", str(seed))
        command = (
            sys.executable,
            "-m",
            "inkterm",
            "export",
            new_path,
            "--from",
            "old.ink",
            "-o",
            f"out/{seed}",
        )
        assert subprocess.run(command, stdout=subprocess.DEVNULL).returncode == 1
    assert read_files("out/1") == read_files("out/2")
    assert {"migration-plan.json", "inkterm-loader.js", "InktermLoader.cs"} < read_files("out/1").keys()


def test_report_lists_each_old_version_with_its_rules():
    write_file("new.ink", inn.KNOT_DELETED)
    write_file("draft.ink", inn.KNOT_DELETED.replace("Rain", "Sleet"))
    status, stdout, _ = run_cli("export", "new.ink", "--from", "old.ink", "--from", "draft.ink", "-o", "out")
    assert status == 1
    assert "redirect.cellar" in stdout
    assert "From draft.ink: nothing to review." in stdout
    assert len(json.loads(Path("out/migration-plan.json").read_text())["upgrades"]) == 2
    assert run_cli("export", "new.ink", "--from", "draft.ink", "-o", "out").status == 0


def test_output_directory_that_is_a_file_is_rejected():
    status, _, stderr = run_cli("export", "old.ink", "--from", "old.ink", "-o", "a.json")
    assert (status, stderr.startswith("-o a.json cannot be created")) == (2, True)


def test_migrate_writes_back_every_slot_and_leaves_mid_turn_saves_in_mid_turn():
    game = Game(Story.from_file("old.ink"))
    game.choose(2)
    saves = create_saves(game.snapshot())
    wrapper = {
        "name": "Zoë",
        "slots": [saves[SavePoint.AFTER_CHOOSING], json.loads(saves[SavePoint.AT_CHOICES])],
    }
    write_file("slots.sav", json.dumps(wrapper, indent=1))
    write_file("new.ink", inn.INN.replace("cellar", "vault"))
    status, stdout, _ = run_cli(
        "migrate", "slots.sav", "new.ink", "--from", "old.ink", "-o", "out.sav", "--json"
    )
    assert (status, [report["place"] for report in json.loads(stdout)["slots"].values()]) == (
        0,
        ["vault"] * 2,
    )
    output = json.loads(Path("out.sav").read_text())
    first, second = json.loads(output["slots"][0]), output["slots"][1]
    assert first["flows"]["DEFAULT_FLOW"]["callstack"]["threads"][0]["callstack"][0]["cPath"] == "yard.0.c-2"
    assert (output["name"], second["flows"]["DEFAULT_FLOW"]["currentChoices"][0]["targetPath"]) == (
        "Zoë",
        "vault.0.c-0",
    )
    assert run_cli("migrate", "out.sav", "new.ink", "--from", "old.ink", "-o", "again.sav").status == 0
    assert Path("again.sav").read_bytes() == Path("out.sav").read_bytes()
    assert "Select one" in run_cli("migrate", "out.sav", "new.ink", "-o", "one.inksave").stderr
    assert run_cli("inspect", "out.sav").stdout.count("Slot ") == 2


def test_migrate_does_not_let_an_ink_fallback_decide_a_new_choice():
    source = "EXTERNAL has_key()\nA shed stands by the wall.\n* [Knock]\n== function has_key()\n~ return 0"
    write_file("save.json", Game(Story.from_file(write_file("shed.ink", source))).snapshot().to_inkle_json())
    write_file("new.ink", source.replace("* [Knock]", "* [Knock]\n* {has_key()} [Unlock it]"))
    status, stdout, _ = run_cli("migrate", "save.json", "new.ink", "--from", "shed.ink", "-o", "out.json")
    assert (status, "could not be evaluated" in stdout) == (1, True)
