"""The `inkterm compile` command."""

from pathlib import Path

import pytest
from support.app import write_story
from support.cli import run_cli, write_file

from inkterm import Story

pytestmark = pytest.mark.usefixtures("inn_directory")


def test_compile_does_not_overwrite_another_source_file():
    status, _, stderr = run_cli("compile", "old.ink", "-o", write_file("other.ink", "Rain."))
    assert (status, "the extension of ink source" in stderr, Path("other.ink").read_text()) == (
        2,
        True,
        "Rain.",
    )


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("", "is empty"),
        ("[1, 2]", "not an ink story"),
        ('{"inkSaveVersion": 10}', "save from inkle's runtime"),
    ],
)
def test_compile_rejects_json_input(text, expected_message):
    status, _, stderr = run_cli("compile", write_file("data.json", text))
    assert (status, expected_message in stderr, Path("data.json.json").exists()) == (2, True, False)


def test_compile_writes_next_to_the_source_or_to_stdout(tmp_path):
    write_story(tmp_path)
    assert run_cli("compile", "story.ink") == (0, "", "")
    compiled_json = run_cli("compile", "story.ink", "-o", "-").stdout
    identities = {
        Story.from_json(compiled_json).identity,
        *(Story.from_file(path).identity for path in tmp_path.glob("story.*")),
    }
    assert len(identities) == 1


def test_compile_error_names_its_line_and_writes_nothing(tmp_path):
    write_story(tmp_path, "Fine.\n-> nowhere")
    status, _, stderr = run_cli("compile", "story.ink")
    assert status == 2 and "story.ink:2: error" in stderr
    assert not (tmp_path / "story.ink.json").exists()
