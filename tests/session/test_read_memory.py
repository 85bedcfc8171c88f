"""The read memory, and skipping the turns that were read."""

import pytest
from support.app import open_test_session, play_session, write_story

from inkterm import InkError
from inkterm.reading.paragraphs import iter_story_paragraphs

CORRIDOR = """
    # title: Corridor
    The first door.
    + [On]
    - The second door.
    + [On]
    - The third door.
    It is <b>green</b>.
    + [On]
    - The last door.
    + [Left] A garden. -> END
    + [Right] A wall. -> END
"""


def get_unread_texts(session):
    paragraphs = iter_story_paragraphs(session.game.turn)
    return [paragraph.text for paragraph in paragraphs if session.read_memory.is_paragraph_unread(paragraph)]


def test_text_is_unread_until_the_marker_leaves_it(tmp_path):
    with open_test_session(write_story(tmp_path, CORRIDOR), tmp_path / "saves") as (session, _, _):
        session.choose(0)
        session.move_marker(5)
        assert get_unread_texts(session) == ["The second door."]
        for turn_number in (0, 1):
            session.move_marker(turn_number)
            assert get_unread_texts(session) == []


def test_skipping_stops_at_unread_text_and_at_several_choices(tmp_path):
    play_session(write_story(tmp_path, CORRIDOR), tmp_path / "saves", 0)
    with open_test_session(tmp_path / "story.ink", tmp_path / "saves", resume=False) as (session, _, _):
        assert [session.skip_read_turns(), session.skip_read_turns()] == [2, 1]
        session.move_marker(0)
        assert session.skip_read_turns() == 3
        with pytest.raises(InkError, match="has 2"):
            session.skip_read_turns()


def test_skipping_stops_in_an_endless_loop(tmp_path):
    story_path = write_story(tmp_path, "- (top) Again.\n+ [On] -> top")
    with open_test_session(story_path, tmp_path / "saves") as (session, _, _):
        assert session.skip_read_turns() == 1


@pytest.mark.parametrize("predates_memory", [False, True])
def test_only_reworded_text_is_unread_after_an_update(tmp_path, predates_memory):
    session = play_session(write_story(tmp_path, CORRIDOR), tmp_path / "saves", 0, 0, 0)
    if predates_memory:
        (session.saves.directory.path / "read-texts.log").unlink()
    edited_source = CORRIDOR.replace("third", "narrow").replace("b>", "i>")
    with open_test_session(write_story(tmp_path, edited_source), tmp_path / "saves") as (session, _, _):
        assert get_unread_texts(session) == []
        session.move_marker(0)
        assert session.skip_read_turns() == 2
        assert get_unread_texts(session) == ["The narrow door."]


def test_concurrent_sessions_and_a_truncated_record_lose_no_read_text(tmp_path):
    story_path, saves_directory = write_story(tmp_path, CORRIDOR), tmp_path / "saves"
    log_path = play_session(story_path, saves_directory, 0, 0, 0).saves.directory.path / "read-texts.log"
    log_path.write_bytes(log_path.read_bytes() + b"\n12ab")
    with open_test_session(story_path, saves_directory) as (session, _, _):
        play_session(story_path, saves_directory, 1)
        session.choose(0)
    read_memory = play_session(story_path, saves_directory).read_memory
    assert list(map(read_memory.is_text_unread, ["A garden.", "A wall.", "A pond."])) == [False, False, True]


def test_marks_setting_persists(tmp_path):
    play_session(write_story(tmp_path), tmp_path / "saves").toggle_marks()
    assert not play_session(tmp_path / "story.ink", tmp_path / "saves").preferences.show_marks
