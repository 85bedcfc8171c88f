"""The `audit` command: its report, JSON, page, exit status and determinism."""

import json
import shlex
from html.parser import HTMLParser

import pytest
from support.cli import run_cli, write_file
from support.stories import read_fixture_story

FAST_OPTIONS = "--effort", "0.003", "--jobs", "1"
STORY = """\
VAR coins = 1
A <script>alert(1)</script> stall. </td><img src=x>
* [Spend]
  ~ coins--
  {10 / coins}
* [Leave] Bye.
- -> END
=== attic
Dust. -> END
"""


def test_json_has_errors_endings_and_reasons(tmp_path):
    story_path = write_file(tmp_path / "story.ink", STORY)
    status, stdout, _ = run_cli("audit", story_path, "--json", *FAST_OPTIONS)
    data = json.loads(stdout)
    assert status == 1
    assert [(e["file"], e["line"], e["seed"], e["path"]) for e in data["errors"] + data["endings"]] == [
        (str(story_path), 5, 0, "1"),
        (str(story_path), 7, 0, "2"),
    ]
    assert [(line["line"], line["proven"], line["reason"]) for line in data["unreached"]] == [
        (9, True, "Nothing diverts to or calls attic.")
    ]
    assert data["coverage"]["knots"]["attic"] == {"lines": 1, "reached": 0, "proven_unreachable": 1}
    assert data["variables"] == {"coins": "0 to 1"}


def test_printed_command_reproduces_an_error_that_depends_on_the_host_file(tmp_path):
    source = "EXTERNAL roll()\nVAR gold = 0\n=== smith\n+ [Pay]\n  {10 / (gold - roll())}\n- -> END"
    story_path = write_file(tmp_path / "my story.ink", source)
    host_text = "[variables]\ngold = { min = 1, max = 50 }\n[externals]\nroll = [7, 8]"
    write_file(tmp_path / "my story.host.toml", host_text)
    _, stdout, _ = run_cli("audit", story_path, *FAST_OPTIONS)
    command = stdout.partition("Errors\n")[2].splitlines()[1]
    status, stdout, stderr = run_cli(*shlex.split(command)[1:], "--saves", tmp_path / "saves")
    assert status == 1
    assert "my story.ink:5" in stdout + stderr


def test_story_without_errors_exits_with_0(tmp_path):
    status, stdout, _ = run_cli("audit", write_file(tmp_path / "a.ink", "* Go\n- -> END"), *FAST_OPTIONS)
    assert (status, stdout.splitlines()[-1]) == (0, "0 errors, 1 ending. Reached 2 of 2 lines (100%).")


def test_report_does_not_depend_on_the_number_of_processes(tmp_path):
    story_path = write_file(tmp_path / "story.ink", read_fixture_story("all_state_types"))
    reports = [run_cli("audit", story_path, "--json", "--effort", "0.01", "--jobs", n).stdout for n in (1, 3)]
    assert json.loads(reports[0])["coverage"]["reached"] > 10
    assert reports[0] == reports[1]


def test_page_is_self_contained_and_story_text_stays_text(tmp_path):
    page_path = tmp_path / "audit.html"
    run_cli("audit", write_file(tmp_path / "story.ink", STORY), "--html", page_path, *FAST_OPTIONS)
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(page_path.read_text("utf-8"))
    assert {"svg", "table"} <= {tag for tag, _ in tags}
    assert not {"script", "img", "link"} & {tag for tag, _ in tags}
    targets = {f"#{attributes['id']}" for _, attributes in tags if "id" in attributes}
    assert {attributes["href"] for _, attributes in tags if "href" in attributes} <= targets
    assert {STORY.splitlines()[1], "0 to 1", "100%"} <= set(texts)


@pytest.mark.parametrize(
    ("page_name", "host_text", "expected_message"),
    [
        ("story.ink", "", "would overwrite the story"),
        ("missing/audit.html", "", "cannot be written"),
        ("audit.html", "\nknots = ['cellar']", "story.host.toml:2: the story has no knot"),
    ],
)
def test_bad_input_is_refused(tmp_path, page_name, host_text, expected_message):
    story_path = write_file(tmp_path / "story.ink", STORY)
    write_file(tmp_path / "story.host.toml", host_text)
    status, _, stderr = run_cli("audit", story_path, "--html", tmp_path / page_name)
    assert (status, story_path.read_text()) == (2, STORY)
    assert expected_message in stderr
