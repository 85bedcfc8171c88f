"""Autosave and resume: no played turn is ever overwritten."""

import errno
import os
import threading

import pytest
from support.app import open_test_session, play_session, write_story

from inkterm import InkError, Snapshot
from inkterm.saves.inksave import envelope
from inkterm.session.save_manager import load_save


@pytest.fixture
def story_path(tmp_path):
    return write_story(tmp_path)


@pytest.fixture
def saves_directory(tmp_path):
    return tmp_path / "saves"


def read_saved_actions(saves_directory, pattern="*/*.inksave"):
    """Return the sorted action lists of all saves under `saves_directory`."""
    snapshots = map(Snapshot.from_file, saves_directory.glob(pattern))
    return sorted([turn.action for turn in snapshot.turns[1:]] for snapshot in snapshots)


def test_opening_story_writes_no_files(story_path, saves_directory):
    play_session(story_path, saves_directory)
    assert not saves_directory.exists()


def test_repeated_sessions_leave_one_autosave_and_one_backup(story_path, saves_directory):
    for _ in range(4):
        play_session(story_path, saves_directory, 0)
    assert read_saved_actions(saves_directory) == [[0, 0, 0, 0]]
    assert read_saved_actions(saves_directory, "*/*.bak") == [[0, 0, 0]]


def test_new_game_preserves_earlier_autosave(story_path, saves_directory):
    play_session(story_path, saves_directory, 0, 0)
    play_session(story_path, saves_directory, 2, resume=False)
    assert play_session(story_path, saves_directory).game.turn.place == "cellar"
    assert read_saved_actions(saves_directory) == [[0, 0], [2]]


def test_marker_position_is_restored_on_resume(story_path, saves_directory):
    play_session(story_path, saves_directory, 0, 0, 0)
    with open_test_session(story_path, saves_directory) as (session, _, _):
        session.move_marker(1)
    with open_test_session(story_path, saves_directory) as (session, status_message, _):
        assert (status_message, session.game.variables["gold"]) == ("Resumed at turn 1 of 3.", 2)


def test_autosaves_of_earlier_games_are_never_pruned(story_path, saves_directory):
    play_session(story_path, saves_directory, 1)
    for _ in range(25):
        play_session(story_path, saves_directory, 2, resume=False)
    assert read_saved_actions(saves_directory) == [[1]] + [[2]] * (25)


def test_macos_metadata_file_is_not_listed(story_path, saves_directory):
    autosave_path = play_session(story_path, saves_directory, 0).saves.autosave_path
    autosave_path.with_name(f"._{autosave_path.name}").write_bytes(b"Mac OS X")
    assert [entry.path for entry in play_session(story_path, saves_directory).saves.list_entries()] == [
        autosave_path
    ]


@pytest.mark.parametrize("quote", "'\"")
def test_quoted_path_is_resolved_without_quotes(story_path, saves_directory, quote):
    path = saves_directory / "my game.inksave"
    assert play_session(story_path, saves_directory).saves.resolve_save_path(f"{quote}{path}{quote} ") == path


def test_concurrent_sessions_preserve_both_games(story_path, saves_directory):
    with open_test_session(story_path, saves_directory) as (first_session, _, _):
        first_session.choose(0)
        first_session.saves.autosaver.flush()
        with open_test_session(story_path, saves_directory) as (second_session, _, _):
            second_session.choose(2)
            first_session.choose(0)
            first_session.saves.autosaver.flush()
    assert read_saved_actions(saves_directory) == [[0, 0], [0, 2]]


def test_repeated_loads_create_no_duplicate_autosaves(story_path, saves_directory):
    with open_test_session(story_path, saves_directory) as (session, _, _):
        session.choose(2)
        session.save_game(slot_path := session.saves.resolve_save_path("apples"))
        session.choose(0)
        for _ in range(3):
            session.load_game(load_save(slot_path, session.game.story))
    assert read_saved_actions(saves_directory) == [[2], [2], [2, 0]]
    assert play_session(story_path, saves_directory).game.last_turn == 1


@pytest.mark.parametrize(
    "corrupt_data", [lambda data: b"", lambda data: data[:-9], lambda data: b"x" + data[1:]]
)
def test_damaged_autosave_is_quarantined_and_backup_resumed(story_path, saves_directory, corrupt_data):
    play_session(story_path, saves_directory, 0)
    newest_path = play_session(story_path, saves_directory, 0).saves.autosave_path
    newest_path.write_bytes(damaged_data := corrupt_data(newest_path.read_bytes()))
    with open_test_session(story_path, saves_directory) as (session, _, error_messages):
        assert session.game.last_turn == 1
        session.choose(0)
    [quarantined_path] = saves_directory.glob("*/*.damaged")
    assert quarantined_path.read_bytes() == damaged_data
    assert str(quarantined_path) in error_messages[0]


def test_hard_link_to_autosave_is_not_overwritten(story_path, saves_directory, tmp_path):
    (link_path := tmp_path / "copy.inksave").hardlink_to(
        play_session(story_path, saves_directory, 0).saves.autosave_path
    )
    original_data = link_path.read_bytes()
    with open_test_session(story_path, saves_directory) as (session, _, _):
        for _ in range(3):
            session.choose(0)
            assert session.saves.flush_autosaves() is None
    assert link_path.read_bytes() == original_data
    assert read_saved_actions(saves_directory, "*/*.bak") == [[0, 0, 0]]


def test_autosave_in_newer_format_is_not_moved(story_path, saves_directory, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(envelope, "FORMAT_VERSION", envelope.FORMAT_VERSION + 1)
        newer_path = play_session(story_path, saves_directory, 0).saves.autosave_path
    with open_test_session(story_path, saves_directory) as (session, _, error_messages):
        assert "Update inkterm" in error_messages[0]
        session.choose(0)
    assert newer_path.exists() and session.saves.autosave_path != newer_path


def test_full_disk_preserves_last_save_and_write_is_retried(story_path, saves_directory, monkeypatch):
    def raise_disk_full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with open_test_session(story_path, saves_directory) as (session, _, _):
        autosaver, error_changed = session.saves.autosaver, threading.Event()
        autosaver.on_error_changed = error_changed.set
        session.choose(0)
        autosaver.flush()
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", raise_disk_full)
            session.choose(0)
            assert error_changed.wait(10)
            assert "No space left" in autosaver.error_message
            assert read_saved_actions(saves_directory) == [[0]]
    assert read_saved_actions(saves_directory) == [[0, 0]]
    assert not list(saves_directory.glob("*/*.tmp"))


@pytest.mark.parametrize("name", ["../../up", "con", "a:b*c?", "100%41", "灯台", "auto-1", "dot.", "\x1b[2J"])
def test_slot_name_round_trips_through_file_name(story_path, saves_directory, name):
    with open_test_session(story_path, saves_directory) as (session, _, _):
        session.save_game(session.saves.resolve_save_path(name))
        [entry] = session.saves.list_entries()
        assert (entry.name, entry.is_autosave) == (name, False)
        assert session.saves.resolve_save_path(name.upper()) == entry.path


@pytest.mark.parametrize("name", [" ", "x" * 51])
def test_slot_name_of_invalid_length_is_rejected(story_path, saves_directory, name):
    with (
        open_test_session(story_path, saves_directory) as (session, _, _),
        pytest.raises(InkError, match="needs a name"),
    ):
        session.saves.resolve_save_path(name)
