"""The `inkterm check` command."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest
from support import inn
from support.cli import FAST_CHECK_OPTIONS, run_cli, write_file
from support.stories import start_game

pytestmark = pytest.mark.usefixtures("inn_directory")


def run_git(*argv):
    config_options = "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"
    subprocess.run(["git", *config_options, *argv], check=True, capture_output=True)


def test_check_exits_with_0_for_a_text_edit():
    assert run_cli("check", "old.ink", write_file("new.ink", inn.REWORDED), *FAST_CHECK_OPTIONS) == (
        0,
        "Reached 11 of 11 choices (100%).\n"
        "30 saves under carry: 30 fine, 0 need review, 0 lose turns, 0 break.\n",
        "",
    )


def test_printed_play_command_reproduces_the_error():
    status, stdout, _ = run_cli(
        "check", "old.ink", write_file("new.ink", inn.MIGRATION_ONLY_ERROR), *FAST_CHECK_OPTIONS
    )
    assert status == 1
    assert "Only migrated players meet this." in stdout
    assert "At    new.ink:27\n" in stdout
    argv = shlex.split(stdout.partition("Open  inkterm ")[2].splitlines()[0])
    stdin_text = "4\n1\n1\n".split("\n", 0 if argv[-1] == "0" else len(argv[-1].split(".")))[-1]
    play_result = run_cli(*argv, "--saves", "saves", stdin_text=stdin_text)
    assert play_result.status == 1
    assert "12 cannot be divided by zero" in play_result.stderr


def test_printed_hint_resolves_the_review():
    argv = "check", "old.ink", write_file("new.ink", inn.UNCERTAIN_RENAME), *FAST_CHECK_OPTIONS
    assert 'to new.migrate.toml:\n           variable.coins = "purse"  # if' in run_cli(*argv).stdout
    report = json.loads(run_cli(*argv, "--json").stdout)
    assert report["counts"]["need_review"] == report["causes"][0]["saves"] > 0
    write_file(report["hints_file"], report["causes"][0]["hint"])
    assert run_cli(*argv).status == 0


def test_output_with_many_causes_fits_the_terminal():
    def build_source(prefix):
        names = [f"{prefix}{letter * 3}" for letter in "abcdefghijklmnopqrstuvwxyz"]
        lines = [f"VAR {name} = 0" for name in names] + [
            f"~ {name} = {index + 1}" for index, name in enumerate(names)
        ]
        return "\n".join([*lines, inn.INN])

    argv = (
        "check",
        write_file("old.ink", build_source("a_")),
        write_file("new.ink", build_source("b_")),
        "--strategy",
        "official",
    )
    rows = run_cli(*argv, *FAST_CHECK_OPTIONS).stdout.splitlines()
    assert len(rows) <= 22
    assert "more causes. Add --all" in rows[-1]
    assert run_cli(*argv, *FAST_CHECK_OPTIONS, "--all").stdout.count("has the wrong value") == 26


def test_old_story_loads_from_a_git_revision_with_includes():
    write_file("the story/main.ink", "INCLUDE parts\\inn.ink\n")
    write_file("the story/parts/inn.ink", inn.INN)
    run_git("init")
    run_git("add", "the story")
    run_git("commit", "-m", "First draft")
    write_file("the story/parts/inn.ink", inn.KNOT_DELETED)
    status, stdout, _ = run_cli("check", "HEAD", "the story/main.ink", *FAST_CHECK_OPTIONS)
    assert status == 1
    assert "inn.ink:17 in the old version" in stdout
    Path("the story/main.ink").rename("the story/inn.ink")
    assert "give HEAD:NAME" in run_cli("check", "HEAD", "the story/inn.ink").stderr
    assert run_cli("migrate", "a.json", "the story/inn.ink", "--from", "HEAD:main.ink").status == 1
    assert run_cli("check", "v9", "the story/inn.ink")[::2] == (
        2,
        f"v9 is neither a file nor a git revision of {Path('the story/inn.ink')}."
        " Check the name; in CI, fetch the history.\n",
    )


def test_check_accepts_files_and_directories_in_both_formats():
    write_file("players/notes.txt", "Not a save.")
    write_file("players/slot1.sav", Path("a.json").read_text())
    Path("players/cut.inksave").write_bytes(Path("a.inksave").read_bytes()[:50])
    start_game(inn.REWORDED, "Go in").snapshot().write_to_file("players/later.inksave")
    new_path = write_file("new.ink", inn.KNOT_DELETED)
    report = json.loads(
        run_cli("check", "old.ink", new_path, "players", "a.inksave", "--json", *FAST_CHECK_OPTIONS).stdout
    )
    assert {Path(file).name: outcome for file, outcome in report["files"].items()} == {
        "cut.inksave": "break",
        "later.inksave": "fine",
        "slot1.sav": "lose_turns",
        "a.inksave": "lose_turns",
    }
    assert run_cli("check", "old.ink", new_path, "players/cut.inksave", *FAST_CHECK_OPTIONS).status == 2
    Path("empty").mkdir()
    assert "contains no saves" in run_cli("check", "old.ink", new_path, "empty").stderr


def test_no_entry_of_a_directory_is_omitted_from_the_report():
    state_json = Path("a.json").read_text()
    write_file(
        "players/game.json", json.dumps({"slots": [{"ink": state_json}, {"ink": json.loads(state_json)}]})
    )
    skipped_names = [str(Path(write_file(f"players/note{number}.json", "{}"))) for number in range(6)]
    argv = "check", "old.ink", "old.ink", "players", *FAST_CHECK_OPTIONS
    report = json.loads(run_cli(*argv, "--json").stdout)
    assert [name.partition("#")[2] for name in report["files"]] == ["slots.0.ink", "slots.1.ink"]
    assert report["skipped_files"] == skipped_names
    assert "Skipped 6 files" in run_cli(*argv).stdout
    assert skipped_names[-1] in run_cli(*argv, "--all").stdout


def test_write_rules_adds_guesses_as_comments_once_and_keeps_the_encoding():
    original_data = "\ufeff# Mine.\r\nknot.attic = false\r\n".encode()
    (rules_path := Path("new.migrate.toml")).write_bytes(original_data)
    argv = "check", "old.ink", write_file("new.ink", inn.UNCERTAIN_RENAME), *FAST_CHECK_OPTIONS
    assert "Added 0 rules and 3 commented rules" in run_cli(*argv, "--write-rules").stderr
    written_data = rules_path.read_bytes()
    assert written_data.startswith(original_data)
    assert written_data.count(b"\r\n") == written_data.count(b"\n") == 9
    assert run_cli(*argv, "--write-rules").status == 1
    assert rules_path.read_bytes() == written_data
    rules_path.write_bytes(written_data.replace(b'# variable.coins = "', b'variable.coins = "'))
    assert run_cli(*argv).status == 0


def test_review_is_refused_without_a_terminal():
    status, _, stderr = run_cli("check", "old.ink", "old.ink", "--review")
    assert status == 2
    assert "use --write-rules" in stderr


@pytest.mark.parametrize("strategy", ["carry", "official", "loader"])
def test_host_file_supplies_the_values_and_the_report_is_independent_of_jobs(strategy, monkeypatch):
    monkeypatch.setattr("inkterm.check.runner._MAX_TURNS_PER_SAVE", 30)
    source = """EXTERNAL roll()
        VAR hour = 0
        VAR total = 0
        == forge
        ~ total += roll() + hour
        + [Stoke] Heat: {total}. -> forge
        + [Go] -> END
        == mill
        + [Grind] Flour: {roll()}. -> END
    """
    write_file(
        "new.host.toml", 'knots = ["forge", "mill"]\nvariables.hour = [6, 18]\nexternals.roll = [1, 2, 3]'
    )
    argv = (
        "check",
        write_file("old.ink", source),
        "new.ink",
        "--count",
        "60",
        "--strategy",
        strategy,
        "--json",
    )
    write_file("new.ink", source.replace("Heat", "Warmth"))
    assert run_cli(*argv, "--jobs", "1").status == 0
    write_file("new.ink", source.replace("{roll()}", "{6 / (roll() - 2)}"))
    result = run_cli(*argv, "--jobs", "1")
    assert "6 cannot be divided by zero" in json.loads(result.stdout)["causes"][0]["message"]
    assert run_cli(*argv, "--jobs", "2") == result
