"""Branches, endings and the library, across sessions."""

import shutil
from pathlib import Path

import pytest
from support.app import open_test_session, play_session, write_story
from support.stories import CELLAR, get_choice_texts, get_line_texts

from inkterm import Game, InkError, Snapshot, Story
from inkterm.session.library import list_played_stories
from inkterm.session.save_index import SaveDirectoryIndex
from inkterm.session.save_manager import load_save

TWO_ENDINGS = CELLAR.replace("+ [Go up] -> hall", "+ [Go up] -> hall\n+ [Drink] You sing till dawn. -> END")


@pytest.fixture
def paths(tmp_path):
    return write_story(tmp_path, TWO_ENDINGS), tmp_path / "saves"


def get_actions(session):
    return [turn.action for turn in session.game.turns[1:]]


@pytest.mark.parametrize(
    "command",
    [
        lambda session: session.cut_later_turns(),
        lambda session: session.choose(2),
        lambda session: session.jump("radio"),
        lambda session: session.set_variable("gold", "9"),
    ],
)
def test_cut_can_be_undone_in_a_later_session(paths, command):
    play_session(*paths, 0, 0, 0)
    with open_test_session(*paths) as (session, _, _):
        session.move_marker(1)
        command(session)
    with open_test_session(*paths) as (session, _, _):
        assert (session.game.last_turn < 3, len(session.saves.list_entries())) == (True, 1)
        session.undo_cut()
        assert (session.game.marked_turn, session.game.variables["gold"]) == (3, 4)


def test_first_playthrough_survives_many_changes_of_mind(paths):
    with open_test_session(*paths) as (session, _, _):
        for _ in range(60):
            session.choose(0)
        for turn_number in range(25):
            session.switch_branch(session.game.branches[0].id)
            session.move_marker(turn_number)
            session.choose(2)
    with open_test_session(*paths) as (session, _, _):
        session.switch_branch(session.game.branches[0].id)
        assert get_actions(session) == [0] * 60


def test_loaded_save_without_branches_keeps_them_from_then_on(paths, tmp_path):
    game = Game(Story.from_file(paths[0]))
    game.choose(0)
    game.snapshot().write_to_file(tmp_path / "a.inksave")
    with open_test_session(*paths) as (session, _, _):
        session.load_game(load_save(tmp_path / "a.inksave", game.story))
        session.move_marker(0)
        session.choose(1)
    assert len(play_session(*paths).game.branches) == 2


def test_cut_saves_and_backup_of_released_version_stay_listed(paths):
    saves = play_session(*paths, 0).saves
    fixture_path = min((Path(__file__).parents[1] / "saves" / "fixtures").glob("v1-*.inksave"))
    for name in [f"cut-{number}" for number in range(25)]:
        shutil.copy(fixture_path, saves.directory.path / f"{name}.inksave")
    shutil.copy(fixture_path, saves.directory.path / "auto-backup.inksave")
    saves = play_session(*paths, 0).saves
    assert sorted(map(saves.describe_role, saves.list_entries())) == [
        "Autosave of this game",
        "Backup of an autosave",
        *["Turns that were cut"] * 25,
    ]


def test_sideways_step_cycles_through_the_nearest_fork(paths):
    with open_test_session(*paths) as (session, _, _):
        with pytest.raises(InkError, match="no fork"):
            session.step_sideways(1)
        for index in range(3):
            session.move_marker(0)
            session.choose(index)
            session.choose(0)
        for offset, expected_action in [(1, 0), (1, 1), (-1, 0), (-1, 2)]:
            session.step_sideways(offset)
            assert (session.game.marked_turn, get_actions(session)) == (1, [expected_action, 0])


def test_names_and_deletions_are_autosaved(paths):
    with open_test_session(*paths) as (session, _, _):
        for index in range(3):
            session.move_marker(0)
            session.choose(index)
    with open_test_session(*paths) as (session, _, _):
        first, second, _ = session.game.branches
        session.rename_branch(first.id, "digging")
        session.delete_branch(second.id)
    assert [branch.name for branch in play_session(*paths).game.branches] == ["digging", ""]


def test_untried_choices_lead_through_a_whole_story(tmp_path):
    story_path = write_story(tmp_path, "Start.\n+ A\n  ++ C\n  ++ D\n+ B\n+ E # unclickable\n- -> END")
    with open_test_session(story_path, tmp_path / "saves") as (session, _, _):
        for expected_text in "ACDB":
            index = session.go_to_untried_choice()
            assert get_choice_texts(session.game)[index] == expected_text
            session.choose(index)
        with pytest.raises(InkError, match="Every choice"):
            session.go_to_untried_choice()


def test_ending_of_an_earlier_game_is_listed_and_opened(paths):
    play_session(*paths, 2, 2)
    with open_test_session(*paths, resume=False) as (session, _, _):
        for index in (0, 2, 1):
            session.choose(index)
        endings = session.list_endings()
        assert [ending.last_lines for ending in endings] == [("You never wake.",), ("You sing till dawn.",)]
        for ending in (*endings, *endings):
            session.open_ending(ending)
            assert tuple(get_line_texts(session.game)) == ending.last_lines


def test_ending_keeps_its_time_when_it_is_reworded(paths, tmp_path):
    [ending] = play_session(*paths, 2, 2).list_endings()
    write_story(tmp_path, TWO_ENDINGS.replace("never wake", "sleep on"))
    for _ in range(2):
        assert play_session(*paths).list_endings() == [(("You sleep on.",), ending.reached_at)]


def test_ending_with_restart_tag_is_listed(tmp_path):
    story_path = write_story(tmp_path, "Start.\n+ [Fall] You fall. # RESTART\n-> END")
    [ending] = play_session(story_path, tmp_path / "saves", 0, 0).list_endings()
    assert ending.last_lines == ("You fall.",)


def test_ending_whose_branch_was_deleted_cannot_be_opened(paths):
    with open_test_session(*paths) as (session, _, _):
        for index in (2, 2):
            session.choose(index)
        session.move_marker(0)
        session.choose(0)
        session.delete_branch(session.game.branches[0].id)
        with pytest.raises(InkError, match="No save has this ending"):
            session.open_ending(session.list_endings()[0])


def test_library_lists_played_stories_without_decoding_saves(paths, tmp_path, monkeypatch):
    play_session(*paths, 2, 2)
    play_session(*paths, 2, 1, resume=False)
    other_path = write_story(tmp_path / "other", "Waves.\n+ [Swim] Cold.\n+ [Wade] Wet.\n- -> END", "sea.ink")
    play_session(other_path, paths[1])
    assert len(list_played_stories(SaveDirectoryIndex(paths[1]))) == 1
    play_session(other_path, paths[1], 0)
    monkeypatch.delattr(Snapshot, "from_bytes")
    stories = list_played_stories(SaveDirectoryIndex(paths[1]))
    assert [(story.title, story.author, story.path, story.ending_count) for story in stories] == [
        ("sea", "", other_path, 1),
        ("The Cellar", "Nobody", paths[0], 2),
    ]
