"""The escaping of control characters in the output of commands."""

import pytest
from support import inn
from support.cli import FAST_CHECK_OPTIONS, run_cli, write_file
from support.stories import start_game

pytestmark = pytest.mark.usefixtures("inn_directory")


@pytest.mark.parametrize(
    "argv",
    [
        ["inspect", "e.inksave"],
        ["inspect", "e.inksave", "--json"],
        ["migrate", "e.inksave", "new.ink"],
        ["check", "old.ink", "new.ink", "e.inksave", *FAST_CHECK_OPTIONS],
    ],
)
def test_control_characters_in_story_text_are_escaped(argv):
    control_text = "\x1b(2J\x9b\x07"
    game = start_game(inn.INN.replace("the trough", control_text), 0, "Go down to the cellar")
    game.variables["mood"] = control_text
    game.add_runner(control_text, "yard")
    game.snapshot().write_to_file("e.inksave")
    write_file("new.ink", inn.KNOT_DELETED.replace("the ostler", control_text))
    _, stdout, stderr = run_cli(*argv)
    assert "(2J" in stdout
    assert not set(stdout + stderr) & set("\x1b\x9b\x07")
