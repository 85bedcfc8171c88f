"""The `inkterm` command as a subprocess, connected to pipes or to a pseudo-terminal."""

import json
import os
import re
import signal
import subprocess
import sys
import zipfile
from textwrap import dedent

import pytest
from support.app import write_story
from support.stories import CELLAR

from inkterm import Snapshot

if sys.platform != "win32":
    from support.pty import INKTERM_COMMAND, PseudoTerminal

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="requires pseudo-terminals")
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}


@pytest.fixture
def command(tmp_path):
    return [*INKTERM_COMMAND, write_story(tmp_path), "--saves", tmp_path / "saves"]


@pytest.mark.parametrize("argv", [["--help"], []])
def test_help_and_plain_play_do_not_import_slow_modules(argv):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "inkterm", *argv], input=b"1", capture_output=True
    )
    assert result.returncode == 0 and b"inkterm.cli" in result.stderr
    assert not re.findall(
        rb"textual|rapidfuzz|watchfiles|msgpack|platformdirs|inkterm\.compiler", result.stderr
    )


def test_broken_pipe_exits_with_0_and_no_message(command):
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        _, stderr = process.communicate(b"1\n" * 100)
    assert (process.returncode, stderr) == (0, b"")


def test_plain_play_works_in_an_ascii_locale(command, tmp_path):
    write_story(tmp_path, "灯台 é\n+ [On] Done. -> END")
    result = subprocess.run(
        command, input=b"/save \xff\xe9\n1\n", capture_output=True, env=os.environ | ASCII_LOCALE
    )
    assert (result.returncode, result.stdout) == (0, b"?? ?\n\n1: On\n\nDone.\n")


def test_non_utf_8_terminal_uses_plain_play(command):
    with PseudoTerminal(command, **ASCII_LOCALE) as terminal:
        terminal.wait_for_text("needs a UTF-8 locale")
        terminal.send_keys(b"\xe9\n3\n")
        terminal.wait_for_text("apples")


def test_sigint_in_plain_play_autosaves_and_the_next_run_resumes(command):
    with PseudoTerminal([*command, "--plain"]) as terminal:
        terminal.send_keys("3\n")
        terminal.wait_for_text("2: Sleep")
        terminal.process.send_signal(signal.SIGINT)
        assert terminal.wait_for_exit() == 130
        assert b"Traceback" not in terminal.output
    with PseudoTerminal([*command, "--plain"]) as terminal:
        terminal.wait_for_text("Resumed at turn 1")


@pytest.mark.parametrize(
    "keys_or_signal", ["q", "\x03", "?\x03", "s\x03", signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
)
def test_exiting_the_app_autosaves_and_restores_the_terminal(command, tmp_path, keys_or_signal):
    with PseudoTerminal(command) as terminal:
        terminal.wait_for_text("Go down")
        terminal.send_keys("3")
        terminal.wait_for_text("apples")
        if isinstance(keys_or_signal, str):
            terminal.send_keys(keys_or_signal)
        else:
            terminal.process.send_signal(keys_or_signal)
        terminal.wait_for_exit()
        assert terminal.is_mode_restored and b"\x1b[?1049l" in terminal.output
        assert b"Traceback" not in terminal.output
    [autosave] = tmp_path.glob("saves/*/*.inksave")
    assert len(Snapshot.from_file(autosave).turns) == 2


def test_keys_queued_before_quit_are_processed(command, tmp_path):
    with PseudoTerminal(command) as terminal:
        terminal.wait_for_text("Go down")
        terminal.send_keys("\r\r3squiet\rq")
        assert terminal.wait_for_exit() == 0
    [slot] = tmp_path.glob("saves/*/slot-quiet.inksave")
    assert [turn.action for turn in Snapshot.from_file(slot).turns[1:]] == [0, 0, 2]


def test_app_exits_when_autosave_fails(command, tmp_path):
    (tmp_path / "file").touch()
    with PseudoTerminal([*command, "--saves", tmp_path / "file" / "saves"]) as terminal:
        terminal.wait_for_text("Go down")
        terminal.send_keys("3qy")
        terminal.wait_for_exit()
        assert b"Autosave failed" in terminal.output.rpartition(b"\x1b[?1049l")[2]


def test_plain_play_asks_before_quitting_when_autosave_fails(command, tmp_path):
    (tmp_path / "file").touch()
    with PseudoTerminal([*command, "--plain", "--saves", tmp_path / "file" / "saves"]) as terminal:
        terminal.send_keys("3\n/quit\n")
        terminal.wait_for_text("would be lost")
        terminal.send_keys(f"/save {tmp_path / 'kept.inksave'}\n/quit!\n")
        assert terminal.wait_for_exit() == 0
    assert Snapshot.from_file(tmp_path / "kept.inksave").last_turn == 1


def test_terminal_player_selects_one_of_several_stories(tmp_path):
    write_story(tmp_path / "games", name="cellar.ink")
    write_story(tmp_path / "games", "Waves break.", "sea.ink")
    with PseudoTerminal([*INKTERM_COMMAND, tmp_path / "games", "--plain", "--saves", tmp_path]) as terminal:
        terminal.wait_for_text("from 1 to 2")
        terminal.send_keys("9\n2\n")
        terminal.wait_for_text("Waves break.")


def test_app_asks_which_story_and_switches_through_the_library(tmp_path):
    write_story(tmp_path / "games", name="cellar.ink")
    sea_path = write_story(tmp_path / "games", "Waves break.", "sea.ink")
    with PseudoTerminal([*INKTERM_COMMAND, tmp_path / "games", "--saves", tmp_path / "saves"]) as terminal:
        terminal.wait_for_text("Which story of games?")
        terminal.send_keys("\r")
        terminal.wait_for_text("You stand in the hall")
        terminal.send_keys(f"Lf{sea_path}\r")
        terminal.wait_for_text("Waves break.")
        terminal.send_keys("q")
        assert terminal.wait_for_exit() == 0


def test_plain_play_reloads_a_story_in_an_archive(tmp_path):
    def write_archive(source):
        with zipfile.ZipFile(tmp_path / "game.zip", "w") as archive:
            archive.writestr("game/story.ink", source)

    write_archive(CELLAR)
    argv = [tmp_path / "game.zip", "--plain", "--watch", "--saves", tmp_path / "saves"]
    with PseudoTerminal([*INKTERM_COMMAND, *argv]) as terminal:
        terminal.send_keys("3\n")
        terminal.wait_for_text("2: Sleep")
        write_archive(CELLAR.replace("apples", "pears"))
        terminal.wait_for_text("smells of pears")


def test_sighup_does_not_interrupt_the_final_autosave(command, tmp_path):
    script = """
        import signal
        from inkterm.cli import main
        from inkterm.session.session import Session
        close = Session.close
        Session.close = lambda session: (signal.raise_signal(signal.SIGHUP), close(session))
        raise SystemExit(main())
    """
    with PseudoTerminal(
        [sys.executable, "-c", dedent(script), *command[len(INKTERM_COMMAND) :], "--plain"]
    ) as terminal:
        terminal.send_keys("3\n/quit\n")
        assert terminal.wait_for_exit() == 0
    assert list(tmp_path.glob("saves/*/*.inksave"))


@pytest.mark.parametrize("options", [[], ["--plain"]], ids=["app", "plain"])
def test_closing_the_terminal_without_sighup_autosaves_and_exits(command, tmp_path, options):
    with PseudoTerminal(["sh", "-c", 'trap "" INT HUP; exec "$@"', "sh", *command, *options]) as terminal:
        terminal.wait_for_text("Dig")
        terminal.send_keys("3\n" if options else "3")
        terminal.wait_for_text("apples")
        terminal.close_terminal()
        terminal.process.wait(30)
    (autosave_path,) = tmp_path.glob("saves/*/*.inksave")
    assert Snapshot.from_file(autosave_path).summary.turn == 1


def test_closing_the_terminal_without_sighup_ends_the_story_picker(tmp_path):
    for name in ("first.ink", "second.ink"):
        write_story(tmp_path, name=name)
    with PseudoTerminal([*INKTERM_COMMAND, tmp_path, "--saves", tmp_path / "saves"]) as terminal:
        terminal.wait_for_text("second.ink")
        terminal.close_terminal()
        assert terminal.process.wait(30) == -signal.SIGTERM


def test_no_color_output_has_no_color_codes_or_story_escape_sequences(tmp_path):
    control_text = "^\x1b]0;owned\x07\x9b2J <color=red>ruby</color>"
    root = [["#", "^title: " + control_text, "/#", control_text, "\n", "end", None], "done", None]
    (story_path := tmp_path / "controls.json").write_text(json.dumps({"inkVersion": 21, "root": root}))
    with PseudoTerminal([*INKTERM_COMMAND, story_path, "--saves", tmp_path], NO_COLOR="1") as terminal:
        terminal.wait_for_text("␛]0;owned␇\\x9b2J")
        terminal.send_keys("t?")
        terminal.wait_for_text("Rewinding")
        output = terminal.output.decode(errors="ignore")
    assert "\x1b]0;" not in output and "\x9b" not in output
    codes = {code for group in re.findall(r"\x1b\[([\d;]*)m", output) for code in group.split(";")}
    assert codes <= {"", "0", "1", "2", "3", "4", "7", "39", "49"}


def test_plain_play_reloads_an_edited_story(command, tmp_path):
    with PseudoTerminal([*command, "--plain", "--watch"]) as terminal:
        terminal.send_keys("3\n")
        terminal.wait_for_text("2: Sleep")
        write_story(tmp_path, CELLAR.replace("apples", "pears"))
        terminal.wait_for_text("smells of pears")
        terminal.send_keys("/strategy\n")
        terminal.wait_for_text("Reloaded by replay")


def test_story_that_the_app_returns_is_opened_next(command, tmp_path):
    script = """
        import sys
        from inkterm import Story
        from inkterm.cli import main
        from inkterm.ui.app import InktermApp
        next_stories = [None, Story.from_file(sys.argv.pop(1))]
        def exit_with_next_story(app):
            app._session_start.session.choose(0)
            return next_stories.pop()
        InktermApp.run = exit_with_next_story
        raise SystemExit(main())
    """
    next_path = write_story(tmp_path, "# title: Sea\nWaves.\n+ [Swim] -> END", "sea.ink")
    argv = [next_path, *command[len(INKTERM_COMMAND) :]]
    with PseudoTerminal([sys.executable, "-c", dedent(script), *argv]) as terminal:
        assert terminal.wait_for_exit() == 0
    directory_names = [path.parent.name for path in tmp_path.glob("saves/*/*.inksave")]
    assert sorted(name.rpartition("-")[0] for name in directory_names) == ["sea", "the-cellar"]
