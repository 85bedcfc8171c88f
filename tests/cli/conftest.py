import json

import pytest
from support import inn
from support.cli import write_file
from support.stories import apply_choices

from inkterm import Game, Story


@pytest.fixture
def inn_directory(tmp_path, monkeypatch):
    """Change to a directory with old.ink, and with a.inksave and a.json, both saved in its knot `cellar`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setenv("LINES", "24")
    game = Game(Story.from_file(write_file("old.ink", inn.INN)), seed=4)
    snapshot = apply_choices(game, "Search the trough", "Go down to the cellar").snapshot()
    snapshot.write_to_file("a.inksave")
    state = json.loads(snapshot.to_inkle_json())
    del state["inktermVersion"]  # inkle's runtime writes no stamp.
    write_file("a.json", json.dumps(state))
