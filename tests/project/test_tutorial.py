"""Follows docs/tutorial.md: runs its commands, applies its edits, and compares the output that it quotes."""

import re
import shlex
import shutil
from pathlib import Path

from support.cli import run_cli

ROOT = Path(__file__).parents[2]


def run_console_block(block):
    """Run each command in `block`, and return the exit status of each `inkterm` command by subcommand."""
    statuses = []
    for entry in block.split("$ ")[1:]:
        command, *expected_lines = entry.splitlines()
        program, *arguments = shlex.split(command)
        if program == "cp":
            shutil.copyfile(*arguments)
            continue
        status, stdout, stderr = run_cli(*arguments)
        output = " ".join((stdout + stderr).split())
        assert [line for line in expected_lines if line not in output] == [], output
        statuses.append((arguments[0], status))
    return statuses


def apply_diff_block(block, path):
    lines = block.splitlines(keepends=True)
    old_text, new_text = ("".join(line[1:] for line in lines if line[0] != omitted) for omitted in "+-")
    source = path.read_text("utf-8")
    assert source.count(old_text) == 1
    path.write_text(source.replace(old_text, new_text), "utf-8")


def test_tutorial_goes_from_a_failing_check_to_an_export(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "stories", tmp_path / "stories")
    monkeypatch.chdir(tmp_path)
    statuses = []
    for language, block in re.findall(
        r"```(\w+)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text("utf-8"), re.DOTALL
    ):
        match language:
            case "console":
                statuses += run_console_block(block)
            case "diff":
                apply_diff_block(block, Path("house.ink"))
            case "toml":
                Path("house.migrate.toml").write_text(block, "utf-8")
    assert statuses == [
        ("audit", 0),
        ("test", 0),
        ("test", 1),
        ("test", 0),
        ("check", 1),
        ("check", 0),
        ("export", 1),
        ("export", 0),
        ("compile", 0),
    ]
    assert {"migration-plan.json", "inkterm-loader.js", "InktermLoader.cs"} <= {
        path.name for path in Path("migration").iterdir()
    }
