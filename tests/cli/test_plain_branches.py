"""The commands of plain play for branches and endings, and its marks."""

import re
from unittest.mock import patch

import pytest
from support.app import open_test_session, write_story
from support.cli import run_cli

from inkterm.cli.plain_player import PlainPlayer

TWO_BRANCHES = "1|1|/back 2|3|2|"


@pytest.fixture
def run_player(tmp_path):
    story_path = write_story(tmp_path)
    return lambda commands: run_cli(story_path, "--saves", tmp_path, stdin_text=commands.replace("|", "\n"))


def test_branches_are_listed_named_and_selected(run_player):
    assert run_player(TWO_BRANCHES + "/name 1 Rich and idle|/branches").stdout.endswith(
        "1: Rich and idle; turns 1 to 2; You stand in the hall, with 3 gold.\n"
        "2: Go down; turns 1 to 2, ending, current; You never wake.\n"
    )
    for reference in ("1", "RICH"):
        stdout = run_player(TWO_BRANCHES + f"/name 1 rich|/branch {reference}|1|/vars").stdout
        assert stdout.endswith("gold = 4\npack = ()\n")


def test_comparison_lists_the_fork_and_the_differing_variables(run_player):
    stdout = run_player(TWO_BRANCHES + "/compare 1 2").stdout
    assert stdout.endswith("The branches part after turn 0.\ngold: 3 against 1\n")


def test_deletion_needs_confirmation(run_player):
    _, stdout, stderr = run_player(TWO_BRANCHES + "/delete 1|/branches")
    assert "/delete! 1" in stderr and "1: Dig; " in stdout
    assert "1: Dig; " not in run_player(TWO_BRANCHES + "/delete! 1|/branches").stdout


def test_endings_are_listed_and_opened(run_player):
    assert "No ending" in run_player("/endings").stderr
    assert "There is none yet" in run_player("/ending 1").stderr
    stdout = run_player(TWO_BRANCHES + "/branch 1|/endings|/ending 1").stdout
    assert re.search(r"\n1: \d{4}-\d\d-\d\d \d\d:\d\d; You never wake\.\n\nYou never wake\.\n$", stdout)


@pytest.mark.parametrize(
    ("commands", "expected_gold"), [("/undo", 3), ("/undo|/redo", 1), ("/sideways", 2), ("/untried", 1)]
)
def test_navigation_commands(run_player, commands, expected_gold):
    assert run_player(f"{TWO_BRANCHES}{commands}|/vars").stdout.endswith(f"= {expected_gold}\npack = ()\n")


@pytest.mark.parametrize(
    "command", ["/branch", "/branch 3", "/branch x", "/name", "/compare 1", "/delete 2", "/ending 2", "/skip"]
)
def test_invalid_command_prints_one_error(run_player, command):
    expected, actual = run_player(TWO_BRANCHES), run_player(TWO_BRANCHES + command)
    assert (actual.stdout, actual.stderr.count("\n")) == (expected.stdout, expected.stderr.count("\n") + 1)


def test_piped_play_prints_no_marks(run_player):
    stdout = run_player(TWO_BRANCHES + "/back 2|1").stdout
    assert set(re.findall(r"\(.*\)", stdout)) == {"(taken)"}


def test_interactive_play_prints_marks_until_they_are_switched_off(tmp_path, capsys):
    def play_lines(*lines):
        with (
            open_test_session(write_story(tmp_path), tmp_path / "saves") as session_start,
            patch("sys.stdin") as stdin,
        ):
            stdin.readline.side_effect = [*lines, ""]
            PlainPlayer(session_start, is_interactive=True).run_input_loop()
        return capsys.readouterr().out

    assert "(" not in play_lines("3")
    stdout = play_lines("2", "/back", "/back", "1", "1", "/back 2")
    assert "(Read before)\nThe cellar" in stdout and "2: Sleep (taken, fully explored)" in stdout
    assert "You dig up a coin.\n(new) You stand in the hall, with 3 gold." in stdout
    assert "3: Go down (tried)" in stdout and "3: Go down (tried at another turn)" in stdout
    play_lines("/marks")
    assert set(re.findall(r"\(.*\)", play_lines("/forward"))) == {"(taken)"}
