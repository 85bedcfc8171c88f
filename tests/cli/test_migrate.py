"""The `inkterm migrate` command."""

import json
from pathlib import Path

import pytest
from support import inn
from support.cli import run_cli, write_file
from support.stories import get_choice_texts

from inkterm import Game, Snapshot, Story

pytestmark = pytest.mark.usefixtures("inn_directory")


def test_migrate_writes_only_to_the_output_path():
    write_file("new.ink", inn.KNOT_RENAMED)
    original_contents = {path: path.read_bytes() for path in Path().iterdir()}
    status, stdout, stderr = run_cli("migrate", "a.inksave", "new.ink")
    assert (status, "in vault" in stdout, "Nothing was written" in stderr) == (0, True, True)
    for name in ("a.inksave", "./a.inksave", "new.ink"):
        assert "must not be overwritten" in run_cli("migrate", "a.inksave", "new.ink", "-o", name).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == original_contents
    report = json.loads(run_cli("migrate", "a.inksave", "new.ink", "-o", "b.inksave", "--json").stdout)
    assert (report["place"], report["written_to"]) == ("vault", "b.inksave")
    assert Game.from_snapshot(Story.from_file("new.ink"), Snapshot.from_file("b.inksave")).last_turn == 2


def test_migrate_exits_with_1_when_turns_are_lost():
    status, stdout, _ = run_cli("migrate", "a.inksave", write_file("new.ink", inn.KNOT_DELETED))
    assert (status, "1 turn lost" in stdout) == (1, True)


def test_migrate_reads_and_writes_inkle_saves():
    new_story = Story.from_file(write_file("new.ink", inn.KNOT_RENAMED))
    status, _, stderr = run_cli("migrate", "a.json", "new.ink", "-o", "b.json")
    assert (status, "Add --from OLD" in stderr, Path("b.json").exists()) == (2, True, False)
    assert run_cli("migrate", "a.json", "new.ink", "--from", "old.ink", "-o", "b.json").status == 0
    game = Game.from_snapshot(new_story, Snapshot.from_inkle_json(Path("b.json").read_text(), new_story))
    assert (get_choice_texts(game), game.turn.place, game.variables["coins"]) == (
        ["Tap a barrel"],
        "vault",
        1,
    )


def test_migrating_to_the_same_story_converts_the_format():
    assert run_cli("migrate", "a.inksave", "old.ink", "-o", "b.json").status == 0
    assert Path("b.json").read_text() == Snapshot.from_file("a.inksave").to_inkle_json()


@pytest.mark.parametrize(
    ("name", "text"),
    [("other.ink", "Rain."), ("old.migrate.toml", ""), ("old.ink.json", '\ufeff{"inkVersion":21,"root":[]}')],
)
def test_migrate_does_not_overwrite_other_story_files(name, text):
    Path(name).write_text(text, "utf-8")
    status, _, stderr = run_cli("migrate", "a.inksave", "old.ink", "-o", name)
    assert (status, "must not be overwritten" in stderr, Path(name).read_text("utf-8")) == (2, True, text)
