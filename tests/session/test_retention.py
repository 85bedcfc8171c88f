"""Edits, sequels and damaged files lose no progress."""

import pytest
from support.app import open_test_session, play_session, write_story
from support.stories import CELLAR

from inkterm import Snapshot, Story
from inkterm.session.save_manager import load_save, load_snapshot

WITH_GEMS = CELLAR.replace("VAR gold = 1", "VAR gold = 1\nVAR gems = 0").replace(
    "+ [Go down]", "+ [Mine] Something glitters.\n    ~ gems += 3\n    -> hall\n+ [Go down]"
)
WITHOUT_VARIABLE = WITH_GEMS.replace("VAR gems = 0", "").replace("~ gems += 3", "")
SEQUEL = """
    # title: The Lighthouse
    VAR gold = 1
    LIST pack = rope, lamp
    -> hall
    === hall ===
    Waves break on the rocks below the gallery.
    + [Polish the lens] -> hall
    + [Descend] -> cellar
    === cellar ===
    Oil drums line the wall.
    + [Climb] -> hall
    === radio ===
    A ship calls.
    + [Answer] -> radio
"""
_FERRY_TEMPLATE = """
VAR coins = 0
-> shore
=== shore
{}
+ [Pay the keeper a coin from your purse] {}
  ~ coins++
  -> shore
+ Walk along the shore[ until the path ends], and {} -> shore
+ [Wait here until something happens] -> END
"""
FERRY = _FERRY_TEMPLATE.format(
    "Fog lies on the river.", "She bites it and nods at the mooring post.", "herons lift from the water."
)
FERRY_SEQUEL = _FERRY_TEMPLATE.format(
    "Ten years later, a bridge spans dry stones.", "His toll box rattles.", "trucks thunder by overhead."
)


def reload_story(session, story_path):
    story = Story.from_file(story_path)
    session.reload_game(load_snapshot(session.last_played_snapshot, story, session.strategy))


def list_saved_values(session, name):
    entries = session.saves.list_entries()
    return [Snapshot.from_file(entry.path).variables.get(name) for entry in entries]


@pytest.mark.parametrize("partial_source", [WITHOUT_VARIABLE, CELLAR])
@pytest.mark.parametrize("is_resumed", [False, True])
def test_turn_played_after_lossy_reload_preserves_earlier_save(tmp_path, partial_source, is_resumed):
    story_path = write_story(tmp_path, WITH_GEMS)
    if is_resumed:
        play_session(story_path, tmp_path / "saves", 2)
    with open_test_session(story_path, tmp_path / "saves") as (session, _, _):
        if not is_resumed:
            session.choose(2)
        for source in (partial_source, WITH_GEMS):
            reload_story(session, write_story(tmp_path, source))
            session.choose(0)
    assert 3 in list_saved_values(play_session(story_path, tmp_path / "saves", 0), "gems")


def test_lossless_reloads_keep_one_autosave(tmp_path):
    with open_test_session(write_story(tmp_path), tmp_path / "saves") as (session, _, _):
        for fruit in ("pears", "plums", "figs"):
            session.choose(0)
            reload_story(session, write_story(tmp_path, CELLAR.replace("apples", fruit)))
        session.choose(0)
        assert list_saved_values(session, "gold") == [5]


@pytest.mark.parametrize(
    ("source", "expected_save_count"), [(WITH_GEMS.replace("apples", "pears"), 1), (CELLAR, 2)]
)
def test_reload_is_lossless_only_if_it_carries_the_other_branches(tmp_path, source, expected_save_count):
    with open_test_session(write_story(tmp_path, WITH_GEMS), tmp_path / "saves") as (session, _, _):
        for index in (2, 0):
            session.move_marker(0)
            session.choose(index)
        reload_story(session, write_story(tmp_path, source))
        session.choose(0)
        assert len(session.saves.list_entries()) == expected_save_count


def test_progress_of_newer_version_survives_playing_older_version(tmp_path):
    for source, choice_index in [(CELLAR, 0), (WITH_GEMS, 2), (CELLAR, 0), (CELLAR, 0), (CELLAR, 0)]:
        play_session(write_story(tmp_path, source), tmp_path / "saves", choice_index)
    with open_test_session(write_story(tmp_path, WITH_GEMS), tmp_path / "saves") as (session, message, _):
        assert "last played in this version is among the saves" in message
        assert 3 in list_saved_values(session, "gems")


@pytest.mark.parametrize("title", ["The Lighthouse", "The Cellar 2", "The Cellar II", "The Cellar 2.0"])
def test_sequel_at_same_path_starts_new_game(tmp_path, title):
    sequel = SEQUEL.replace("The Lighthouse", title)
    for source, choices, expected_turn in [(CELLAR, (0, 0), 2), (sequel, (0,), 1), (CELLAR, (), 2)]:
        session = play_session(write_story(tmp_path, source), tmp_path / "saves", *choices)
        assert (session.game.last_turn, session.report) == (expected_turn, None)
    for source, expected_turn in [(CELLAR.replace("apples", "pears"), 2), (sequel.replace("Oil", "Tin"), 1)]:
        assert play_session(write_story(tmp_path, source), tmp_path / "saves").game.last_turn == expected_turn


@pytest.mark.parametrize("header", ["", "# title: The Ferry 2"], ids=["untitled", "titled"])
@pytest.mark.parametrize("name", ["story.ink", "sequel.ink"])
def test_sequel_with_same_choices_starts_new_game(tmp_path, header, name):
    saves_directory, first_source = tmp_path / "saves", header.removesuffix(" 2") + FERRY
    play_session(write_story(tmp_path, first_source), saves_directory, 0, 0)
    session = play_session(write_story(tmp_path, header + FERRY_SEQUEL, name), saves_directory, 0)
    assert (session.game.last_turn, session.report) == (1, None)
    edited_path = write_story(tmp_path, first_source.replace("Fog", "Mist"))
    assert play_session(edited_path, saves_directory).game.variables["coins"] == 2


def test_new_game_at_replaced_story_names_the_earlier_autosave(tmp_path):
    autosave_path = play_session(write_story(tmp_path, FERRY), tmp_path / "saves", 0).saves.autosave_path
    story_path = write_story(tmp_path, FERRY_SEQUEL)
    with open_test_session(story_path, tmp_path / "saves") as (session, _, (message,)):
        assert message.endswith(f'--load "{autosave_path}"')
        session.load_game(load_save(autosave_path, session.game.story))
    with open_test_session(story_path, tmp_path / "saves") as (session, _, messages):
        assert (session.game.variables["coins"], messages) == (1, [])


@pytest.mark.parametrize(
    "edited_source",
    [
        FERRY.replace("river.", "river!").replace("post.", "post!").replace("water.", "water!"),
        FERRY.replace("Pay the", "Tip the").replace("Walk", "Stroll").replace("Wait", "Stay"),
        FERRY + "=== epilogue\n" + "".join(f"Year {year} passes without a letter.\n" for year in range(99)),
    ],
    ids=["every line", "every choice", "grown draft"],
)
def test_edited_untitled_story_resumes(tmp_path, edited_source):
    play_session(write_story(tmp_path, FERRY), tmp_path / "saves", 0, 0)
    session = play_session(write_story(tmp_path, edited_source), tmp_path / "saves")
    assert session.game.variables["coins"] == 2


@pytest.mark.parametrize("next_source", [FERRY, FERRY.replace("Fog", "Mist")], ids=["same", "edited"])
def test_live_reload_to_sequel_with_same_choices_keeps_first_autosave(tmp_path, next_source):
    with open_test_session(write_story(tmp_path, FERRY), tmp_path / "saves") as (session, _, _):
        session.choose(0)
        reload_story(session, write_story(tmp_path, FERRY_SEQUEL))
        session.choose(0)
    assert play_session(write_story(tmp_path, next_source), tmp_path / "saves").game.variables["coins"] == 1


def test_story_resumes_its_own_game_after_live_reload_to_sequel(tmp_path):
    with open_test_session(write_story(tmp_path), tmp_path / "saves") as (session, _, _):
        session.choose(0)
        reload_story(session, write_story(tmp_path, SEQUEL))
        session.choose(0)
    session = play_session(write_story(tmp_path), tmp_path / "saves")
    assert (session.game.variables["gold"], session.report) == (2, None)


@pytest.mark.parametrize("is_replaced", [True, False])
@pytest.mark.parametrize(
    ("old_title", "new_title"),
    [
        ("Long Hall (build 2.3)", "Long Hall (build 2.4)"),
        ("Long Hall v9", "LONG HALL v10"),
        ("Long Hall [demo]", "Long Hall"),
        ("Long Hall 2026-01-03", "Long Hall 2026-02-01"),
        ("Long Hall 23", "Long Hall 24"),
        ("Long Hall", "Long Hall: the director's cut"),
    ],
)
def test_new_build_with_version_in_title_resumes(tmp_path, old_title, new_title, is_replaced):
    old_path = write_story(tmp_path, CELLAR.replace("The Cellar", old_title), "hall-2.3.ink")
    play_session(old_path, tmp_path / "saves", 0, 0)
    if is_replaced:
        old_path.unlink()
    new_path = write_story(tmp_path, WITH_GEMS.replace("The Cellar", new_title), "hall-2.4.ink")
    assert play_session(new_path, tmp_path / "saves").game.variables["gold"] == 3


def test_retitled_story_at_same_path_resumes(tmp_path):
    play_session(write_story(tmp_path), tmp_path / "saves", 0)
    story_path = write_story(tmp_path, WITH_GEMS.replace("The Cellar", "Underground"))
    assert play_session(story_path, tmp_path / "saves").game.last_turn == 1


@pytest.mark.parametrize("next_source", [CELLAR, WITH_GEMS], ids=["same", "edited"])
@pytest.mark.parametrize(("write_count", "expected_turn"), [(1, 1), (2, 1), (5, 4)])
def test_damaged_autosave_of_first_game_resumes_backup(tmp_path, write_count, expected_turn, next_source):
    with open_test_session(write_story(tmp_path), tmp_path / "saves") as (session, _, _):
        for _ in range(write_count):
            session.choose(0)
            session.saves.flush_autosaves()
    session.saves.autosave_path.write_bytes(b"damaged")
    for _ in range(2):
        session = play_session(write_story(tmp_path, next_source), tmp_path / "saves")
        assert session.game.last_turn == expected_turn


def test_deleting_autosave_deletes_its_backup(tmp_path):
    saves = play_session(write_story(tmp_path), tmp_path / "saves", 0).saves
    saves.directory.delete_save(saves.autosave_path)
    assert saves.list_entries() == []


def test_game_loaded_from_deleted_file_survives_next_load(tmp_path):
    story_path = write_story(tmp_path)
    for turn_count in (1, 2):
        session = play_session(story_path, tmp_path / "other", *[0] * turn_count, resume=False)
        session.save_game(tmp_path / f"{turn_count}.inksave")
    with open_test_session(story_path, tmp_path / "saves") as (session, _, _):
        for path in (tmp_path / "2.inksave", tmp_path / "1.inksave"):
            session.load_game(load_save(path, session.game.story))
            path.unlink()
        assert list_saved_values(session, "gold") == [2, 3]
