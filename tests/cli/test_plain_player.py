"""The line-mode player, and the validation of command-line arguments."""

import json

import pytest
from support.app import play_session, write_story
from support.cli import run_cli
from support.stories import CELLAR


@pytest.fixture(autouse=True)
def enter_story_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_story(tmp_path)


def run_player(*argv, stdin_text=""):
    """Run the play command with a temporary save directory. In `stdin_text`, "|" stands for a newline."""
    return run_cli(*argv, "--saves", "saves", stdin_text=stdin_text.replace("|", "\n"))


def test_numbers_select_choices_and_eof_exits_with_0(tmp_path):
    assert run_player("story.ink", stdin_text="\ufeff3\r||2|1|1") == (
        0,
        "You stand in the hall, with 1 gold.\n\n1: Dig\n2: Take the rope\n3: Go down\n\n"
        "The cellar smells of apples.\n\n1: Go up\n2: Sleep\n\nYou never wake.\n",
        "",
    )
    assert not (tmp_path / "saves").exists()


def test_piped_input_does_not_resume_the_autosave(tmp_path):
    play_session(tmp_path / "story.ink", tmp_path / "saves", 2)
    assert run_player("play", "story.ink").stdout.startswith("You stand")


def test_default_story_is_the_bundled_story():
    assert "a house with two doors" in run_player().stdout


@pytest.mark.parametrize(
    "line",
    [
        "0",
        "4",
        "-1",
        "²",
        "dig",
        "9" * 5000,
        "/dance",
        "/back",
        "/back x",
        "/save",
        "/load x",
        "/goto",
        "/goto attic",
        "/record",
    ],
)
def test_invalid_input_prints_one_error_and_play_continues(line):
    status, stdout, stderr = run_player("story.ink", stdin_text=f"{line}|3")
    assert (status, len(stderr.splitlines())) == (0, 1)
    assert "apples" in stdout


def test_back_vars_and_undo_commands():
    _, stdout, stderr = run_player("story.ink", stdin_text="1|1|/back 2|/forward|/vars|2|/undo|/vars")
    assert "1: Dig (taken)" in stdout and "A new choice keeps 2 later turns as a branch" in stderr
    assert "gold = 2\npack = ()" in stdout and stdout.endswith("gold = 3\npack = ()\n")


def test_help_lists_the_commands():
    stdout = run_player("story.ink", stdin_text="/help").stdout
    assert all(f"\n/{name} " in stdout for name in ("back", "save", "load", "vars", "help"))


def test_goto_and_record_commands():
    assert "apples" in run_player("story.ink", stdin_text="/goto cellar|/record tests/cellar").stdout
    assert run_cli("test", "story.ink", "tests").status == 0


def test_strategy_command_requires_watch():
    assert "--watch" in run_player("story.ink", stdin_text="/strategy").stderr


def test_save_and_load_commands():
    assert (
        "exists already"
        in run_player("story.ink", stdin_text="1|/save mine|1|/save MINE|/save file.inksave").stderr
    )
    assert "1: mine; turn 1, hall, " in run_player("story.ink", stdin_text="/load").stdout
    for save_reference in ("mine", "1"):
        assert "with 2 gold" in run_player("story.ink", stdin_text=f"/load {save_reference}").stdout
    assert "with 3 gold" in run_player("story.ink", "--load", "file.inksave").stdout
    assert (
        "with 1 gold"
        in run_player("story.ink", stdin_text="/save! mine|1|/load mine").stdout.splitlines()[-5]
    )


def test_save_from_another_version_is_migrated(tmp_path):
    run_player("story.ink", stdin_text="1|/save old.inksave")
    write_story(tmp_path, CELLAR.replace("gold", "coins"))
    _, stdout, stderr = run_player("story.ink", "--load", "old.inksave", stdin_text="/report")
    assert "with 2 coins" in stdout
    assert "another version" in stderr and "coins" in stderr


def test_same_seed_gives_the_same_random_numbers(tmp_path):
    write_story(tmp_path, "{RANDOM(1, 1000000)}")
    assert (
        run_player("story.ink", "--seed", "7")
        == run_player("story.ink", "--seed", "7")
        != run_player("story.ink", "--seed", "8")
    )


def test_runtime_error_exits_with_1_and_earlier_turns_can_be_saved(tmp_path):
    write_story(tmp_path, "VAR zero = 0\nFine.\n+ [Divide] {1 / zero}\n-> END")
    status, _, stderr = run_player("story.ink", stdin_text="1|/back|/save safe.inksave")
    assert status == 1 and "divided by zero" in stderr
    assert "1: Divide" in run_player("story.ink", "--load", "safe.inksave").stdout


def test_control_characters_are_escaped_on_both_streams(tmp_path):
    control_text = "\x1b]0;x\x07\x9b\ud800"
    root = [
        ["^" + control_text, "#", "^" + control_text, "/#", "\n", {"->": control_text}, None],
        "done",
        None,
    ]
    (tmp_path / "controls.json").write_text(json.dumps({"inkVersion": 21, "root": root}))
    _, stdout, stderr = run_player("controls.json", stdin_text=f"/tags|/{control_text}|/save \x1b|/load")
    assert "␛]0;x␇\\x9b" in stdout
    assert (stdout + stderr + run_player("\x1b.json").stderr).replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("argv", "expected_message"),
    [
        (["a.inksave"], "is a save, not a story"),
        (["story.ink", "--load", "story.ink.json"], "is a story, not a save"),
        (["story.ink", "--load", "story.ink"], "is a story, not a save"),
        (["story.ink", "--load", "."], "is a directory"),
        (["missing.json"], "does not exist"),
        (["story.ink", "--load", "missing.inksave"], "does not exist"),
        (["story.ink", "--load", "a.inksave", "--new"], "one or the other"),
        (["compile", "a.inksave"], "is a save"),
        (["compile", "story.ink.json"], "already compiled"),
        (["compile", "story.ink", "-o", "story.ink"], "would be overwritten"),
    ],
)
def test_invalid_arguments_exit_with_2_and_name_the_cause(argv, expected_message):
    run_player("story.ink", stdin_text="/save a.inksave")
    run_cli("compile", "story.ink")
    status, stdout, stderr = run_cli(*argv) if argv[0] == "compile" else run_player(*argv)
    assert (status, stdout) == (2, "")
    assert expected_message in stderr


def test_version_option_prints_the_version():
    assert run_cli("--version").stdout.startswith("inkterm 0.")
