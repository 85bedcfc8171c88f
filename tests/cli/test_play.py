"""The options of `inkterm play` that set the initial position."""

import pytest
from support import inn
from support.cli import run_cli, write_file

from inkterm import Snapshot

pytestmark = pytest.mark.usefixtures("inn_directory")


def test_play_loads_inkle_saves():
    def play_with_save(*argv):
        return run_cli("play", *argv, "--load", "a.json", "--saves", "saves")

    write_file("new.ink", inn.KNOT_RENAMED)
    for story_name in ("old.ink", "new.ink"):
        status, stdout, stderr = play_with_save(story_name)
        assert (status, stdout, "--from OLD" in stderr) == (2, "", True)
        assert "1: Tap a barrel" in play_with_save(story_name, "--from", "old.ink").stdout


def test_inkle_save_that_names_its_version_needs_no_from_option():
    write_file("stamped.json", Snapshot.from_file("a.inksave").to_inkle_json())
    write_file("new.ink", inn.CHOICE_INSERTED)
    assert "1: Tap a barrel" in run_cli("old.ink", "--load", "stamped.json", "--saves", "saves").stdout
    assert "1: Tap a barrel" in run_cli("old.ink", "--saves", "saves", stdin_text="/load stamped.json").stdout
    status, _, stderr = run_cli("new.ink", "--load", "stamped.json", "--saves", "saves")
    assert (status, "--from OLD" in stderr) == (2, True)


def test_load_command_refuses_inkle_save_without_version():
    _, stdout, stderr = run_cli("old.ink", "--saves", "saves", stdin_text="/load a.json")
    assert "Tap a barrel" not in stdout and "--from OLD" in stderr
    assert "inkterm play old.ink --load a.json --from old.ink" in stderr


def test_to_option_starts_at_a_knot_or_line_with_a_history():
    line_number = inn.INN[: inn.INN.index("== cellar")].count("\n") + 2
    for target in ("cellar", f"old.ink:{line_number}"):
        status, stdout, _ = run_cli("old.ink", "--to", target, "--saves", "saves", stdin_text="/back")
        assert status == 0
        assert stdout.index("1: Tap a barrel") < stdout.index("Go down to the cellar (taken)")


@pytest.mark.parametrize(
    ("argv", "expected_message"),
    [
        (["--path", "4.9"], "selects choice 9 at turn 1"),
        (["--from", "old.ink"], "Add --load SAVE, or --path"),
        (["--to", "nowhere"], "nowhere"),
        (["--to", "cellar", "--path", "1"], "one or the other"),
        (["--path", "1", "--load", "a.json"], "one or the other"),
    ],
)
def test_play_rejects_invalid_start_options(argv, expected_message):
    status, _, stderr = run_cli("play", "old.ink", *argv, "--saves", "saves")
    assert (status, expected_message in stderr) == (2, True)
