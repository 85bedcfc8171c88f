"""Strings stored on users' disks. Renaming an identifier must not change them."""

import json

from support.app import play_session, write_story
from support.saves import create_full_featured_game, decode_save_document
from support.stories import start_game

from inkterm import Game, Snapshot


def test_body_and_chapters_have_documented_keys():
    document = decode_save_document(create_full_featured_game().snapshot().to_bytes())
    assert (
        " ".join(document) == "story story_identity seed chapters tree turn tracking place last_line saved_at"
    )
    assert " ".join(document["tree"]) == "keep_branches head branches leaves names next_branch undo redo"
    assert " ".join(document["chapters"][0]) == (
        "values items temps paths frames inherited contexts stacks pages lines menus choices visits"
        " names keys turns strings"
    )


def test_commands_and_reserved_histories_have_documented_names():
    (chapter,) = decode_save_document(create_full_featured_game().snapshot().to_bytes())["chapters"]
    actions = {row[3][0] for row in chapter["turns"] if isinstance(row[3], list)}
    operations = {operation[0] for row in chapter["turns"] if row[10] for operation in row[10][3]}
    assert actions == {"start", "restart", "jump", "switch"}
    assert operations == {"assign", "call"}
    assert {"#seed", "#draw"} <= set(chapter["keys"][0])


def test_resume_action_and_last_visit_key_have_documented_names():
    game = start_game("-> hall\n=== hall\n{TURNS_SINCE(-> hall)}\n+ [Wait] -> hall")
    snapshot = Snapshot.from_inkle_json(game.snapshot().to_inkle_json(), game.story)
    (chapter,) = decode_save_document(Game.from_snapshot(game.story, snapshot).snapshot().to_bytes())[
        "chapters"
    ]
    assert chapter["turns"][0][3] == ["resume", "", []]
    assert "#visit hall" in chapter["keys"][0]


def test_directory_metadata_file_has_stable_name_and_keys(tmp_path):
    play_session(write_story(tmp_path), tmp_path / "saves", 0)
    (path,) = tmp_path.glob("saves/*/story.label.json")
    assert (
        " ".join(json.loads(path.read_bytes()))
        == "title paths identities knots display_title author entry_path"
    )
    assert len([*path.parent.glob("auto-*.inksave")]) == 1
