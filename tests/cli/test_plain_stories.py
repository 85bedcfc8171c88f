"""Plain play of stories that need a host, and of published games."""

import zipfile

import pytest
from support.app import play_session, write_story
from support.cli import run_cli, write_file
from support.stories import CELLAR

from inkterm import compile_source

VILLAGE = """
    EXTERNAL price()
    VAR name = "nobody"
    === baker
    Flour everywhere, {name}.
    + [Buy] That is {price()} coins. -> END
    === smith
    Sparks fly. -> END
    === function price
    ~ return 1
"""
HOST = 'knots = ["smith", "baker"]\n[variables]\nname = "Ada"\n[externals]\nprice = 7'


@pytest.fixture(autouse=True)
def enter_story_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_player(*argv, stdin_text=""):
    return run_cli(*argv, "--saves", "saves", stdin_text=stdin_text.replace("|", "\n"))


def test_story_with_only_knots_offers_them(tmp_path):
    status, stdout, stderr = run_player(write_story(tmp_path, VILLAGE), stdin_text="2|1|1")
    assert (status, "Nothing at the top of the story leads to a knot" in stderr) == (0, True)
    assert stdout.count("1: baker\n2: smith\n") == 3
    assert "Sparks fly." in stdout and "That is 1 coins." in stdout


def test_host_file_supplies_knots_variables_and_externals(tmp_path):
    story_path = write_story(tmp_path, VILLAGE)
    write_file("story.host.toml", HOST)
    assert "Flour everywhere, Ada." in run_player(story_path, stdin_text="2|/save a.inksave").stdout
    assert "7 coins" in run_player(story_path, "--path", "baker:1").stdout
    assert "7 coins" in run_player(story_path, "--load", "a.inksave", stdin_text="1").stdout
    write_story(tmp_path, VILLAGE.replace("Sparks", "Embers"))
    assert "7 coins" in run_player(story_path, "--load", "a.inksave", stdin_text="1").stdout


def test_invalid_host_file_is_refused_with_its_line(tmp_path):
    write_file("story.host.toml", HOST.replace("price", "prize"))
    status, _, stderr = run_player(write_story(tmp_path, VILLAGE))
    assert (status, "story.host.toml:5" in stderr) == (2, True)


def test_unclickable_choice_is_listed_and_refused(tmp_path):
    story_path = write_story(tmp_path, "Door.\n+ [Force it # unclickable] Open. -> END\n+ [Go] Gone. -> END")
    _, stdout, stderr = run_player(story_path, stdin_text="1|2")
    assert stdout == "Door.\n\n1: Force it (unavailable)\n2: Go\n\nGone.\n"
    assert "Choice 1 is disabled" in stderr


def test_speakers_captions_and_links(tmp_path):
    source = """
        Hello. # speaker: Ada # IMAGE: door.png
        See <a href="https:\\/\\/example.org/map">the map</a>.
    """
    assert run_player(write_story(tmp_path, source), stdin_text="/links").stdout == (
        "[Image: door.png]\nAda: Hello.\nSee the map.\nthe map: https://example.org/map\n"
    )


def write_archive(path, **sources):
    with zipfile.ZipFile(path, "w") as archive:
        for name, source in sources.items():
            archive.writestr(f"{name}/index.html", '<script src="story.js"></script>')
            archive.writestr(f"{name}/story.js", f"var storyContent = {compile_source(source).json};")
    return path


def test_piped_play_lists_several_stories_and_exits_with_2(tmp_path):
    status, stdout, stderr = run_player(write_archive(tmp_path / "games.zip", quay=CELLAR, mill="Flour."))
    assert (status, stdout, "quay" in stderr, "mill" in stderr) == (2, "", True, True)


def test_stories_of_one_archive_have_separate_saves_that_survive_updates(tmp_path):
    template = "VAR gold = 0\n-> start\n== start\n{}\n+ [On] -> start"
    sources = {
        "quay": template.format("Gulls cry over the harbour."),
        "mill": template.format("Wheels turn."),
    }
    archive_path = write_archive(tmp_path / "games.zip", **sources)
    play_session(archive_path / "quay", tmp_path / "saves", 0, 0)
    assert play_session(archive_path / "mill", tmp_path / "saves", 0).game.last_turn == 1
    write_archive(archive_path, **{name: source + "\n+ [Stop] -> END" for name, source in sources.items()})
    assert play_session(archive_path / "quay", tmp_path / "saves").game.last_turn == 2
