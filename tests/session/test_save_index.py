"""Each story resolves to its own save directory, and never to that of another story."""

import pytest
from support.app import open_test_session, play_session, write_story
from support.stories import CELLAR

from inkterm import Story
from inkterm.session.save_directory import SaveDirectory

UNTITLED_SOURCE = CELLAR.replace("# title: The Cellar", "")
ORBIT_SOURCE = """
    VAR fuel = 9
    -> orbit
    === orbit ===
    The planet turns below, striped like a marble.
    + [Burn the engines] -> orbit
"""


def add_choice(source):
    return source.replace("+ [Dig]", "+ [Whistle] Nothing comes. -> hall\n    + [Dig]")


@pytest.mark.parametrize("directory", ["first", "second"])
def test_stories_with_same_file_name_use_separate_directories(tmp_path, directory):
    saves_directory = tmp_path / "saves"
    play_session(write_story(tmp_path / "first", UNTITLED_SOURCE), saves_directory, 0, 0)
    assert (
        play_session(write_story(tmp_path / directory, ORBIT_SOURCE), saves_directory, 0).game.last_turn == 1
    )
    assert play_session(write_story(tmp_path / "first", UNTITLED_SOURCE), saves_directory).game.last_turn == 2


def test_stories_with_different_titles_use_separate_directories(tmp_path):
    play_session(write_story(tmp_path / "a"), tmp_path / "saves", 0)
    similar_path = write_story(tmp_path / "b", CELLAR.replace("The Cellar", "The Crypt"))
    assert play_session(similar_path, tmp_path / "saves").game.last_turn == 0


def test_small_stories_with_same_knot_names_use_separate_directories(tmp_path):
    play_session(write_story(tmp_path / "a", ORBIT_SOURCE), tmp_path / "saves", 0)
    similar_path = write_story(
        tmp_path / "b", ORBIT_SOURCE.replace("The planet turns below", "A moth circles the lamp")
    )
    assert play_session(similar_path, tmp_path / "saves").game.last_turn == 0


@pytest.mark.parametrize("source", [CELLAR, UNTITLED_SOURCE], ids=["titled", "untitled"])
def test_edited_copy_finds_saves_of_original(tmp_path, source):
    play_session(write_story(tmp_path, source), tmp_path / "saves", 0)
    assert (
        play_session(write_story(tmp_path, add_choice(source), "two.ink"), tmp_path / "saves").game.last_turn
        == 1
    )


@pytest.mark.parametrize(
    ("old_title", "new_title"),
    [
        ("Cellar (jam version)", "Cellar (post-jam version)"),
        ("Cellar, build 9f3a1c", "Cellar, build c7be02"),
        ("Cellar_v2", "Cellar_v3"),
        ("Cellar2.3", "Cellar2.4"),
        ("地窖v2", "地窖v3"),
    ],
)
def test_new_version_label_in_title_finds_saves(tmp_path, old_title, new_title):
    old_path = write_story(tmp_path, CELLAR.replace("The Cellar", old_title), "old.ink")
    new_path = write_story(tmp_path, add_choice(CELLAR).replace("The Cellar", new_title), "new.ink")
    play_session(old_path, tmp_path / "saves", 0)
    assert play_session(new_path, tmp_path / "saves").game.last_turn == 1


def test_moved_story_finds_its_saves(tmp_path):
    story_path = write_story(tmp_path)
    play_session(story_path, tmp_path / "saves", 0)
    assert play_session(story_path.rename(tmp_path / "灯台 two.INK"), tmp_path / "saves").game.last_turn == 1


@pytest.mark.parametrize("source", [CELLAR, UNTITLED_SOURCE], ids=["titled", "untitled"])
@pytest.mark.parametrize("name", ["story.ink", "moved.ink"])
def test_edited_story_migrates_autosave_without_modifying_file(tmp_path, source, name):
    autosave_path = play_session(write_story(tmp_path, source), tmp_path / "saves", 0, 2).saves.autosave_path
    original_data = autosave_path.read_bytes()
    (tmp_path / "story.ink").unlink()
    with open_test_session(write_story(tmp_path, add_choice(source), name), tmp_path / "saves") as (
        session,
        status_message,
        _,
    ):
        assert "another version" in status_message
        assert (session.game.turn.place, session.game.variables["gold"]) == ("cellar", 2)
        session.choose(0)
    assert autosave_path.read_bytes() == original_data


def test_directory_without_saves_does_not_hide_saves_of_another_version(tmp_path):
    saves = play_session(write_story(tmp_path), tmp_path / "saves", 0).saves
    story_path = write_story(tmp_path, add_choice(CELLAR))
    empty_directory = SaveDirectory(tmp_path / "saves" / "empty")
    saves.directory_index.register_story(empty_directory, Story.from_file(story_path))
    assert play_session(story_path, tmp_path / "saves").game.last_turn == 1


def test_saves_are_found_despite_malformed_metadata(tmp_path):
    story_path = write_story(tmp_path)
    directory = play_session(story_path, tmp_path / "saves", 0).saves.directory.path
    (directory / "story.label.json").write_text("{")
    assert play_session(story_path, tmp_path / "saves").game.last_turn == 1
