"""Accepted forms of a story file, and the error message for each invalid one."""

import json

import pytest
from support.stories import get_line_texts, start_game

from inkterm import Game, Story, StoryFileError, compile_source, limits

SOURCE = 'Café [1] "灯" \\{\\\\\n'
TEXT = compile_source(SOURCE).json
DOCUMENT = json.loads(TEXT)


def build_json(**fields):
    return json.dumps(DOCUMENT | fields)


def build_nested_json(depth):
    return (
        '{"inkVersion":21,"root":' + "[" * (depth - 1) + '"done",null' + ",null".join("]" * (depth - 1)) + "}"
    )


VALID_FILES = {
    "story.json": TEXT,
    "UPPER CASE 灯.JSON": TEXT,
    "bom.json": "\ufeff" + TEXT,
    "pretty.json": json.dumps(DOCUMENT, indent=2).replace("\n", "\r\n"),
    "story.js": f"var storyContent = {TEXT};",
    "inner-bom.js": f"\ufeffvar storyContent = \ufeff{TEXT};\r\n",
    "window.js": f"// Exported\nwindow.storyContent={TEXT}",
    "oldest.json": json.dumps({"inkVersion": 18, "root": DOCUMENT["root"]}),
    "source.ink": SOURCE,
    "notepad.INK": "\ufeff" + SOURCE.replace("\n", "\r\n"),
}


@pytest.mark.parametrize("name", VALID_FILES)
def test_all_file_forms_load_same_story(tmp_path, name):
    (tmp_path / name).write_bytes(VALID_FILES[name].encode())
    story = Story.from_file(tmp_path / name)
    assert get_line_texts(Game(story)) == ['Café [1] "灯" {\\']
    assert story.identity == Story.from_json(TEXT).identity


def test_unescaped_tab_from_inklecate_is_accepted():
    assert get_line_texts(Game(Story.from_json('{"inkVersion":21,"root":["^a\tb","done",null]}'))) == ["a b"]


INVALID_FILES = {
    "is empty": b" \n",
    "is truncated": TEXT[:-9].encode(),
    "not valid JSON": SOURCE.encode(),
    "More text follows": (TEXT * 2).encode(),
    "not UTF-8": TEXT.encode("utf-16"),
    "not an ink story": b"[1, 2]",
    "a save from inkle's runtime": b'{"inkSaveVersion": 10}',
    "inkVersion 17": build_json(inkVersion=17).encode(),
    "Update inkterm": build_json(inkVersion=22).encode(),
    "root is not a container": build_json(root="text").encode(),
    "listDefs must map item names": build_json(listDefs={"Bag": {"rope": "one"}}).encode(),
    "number in it is too long": b"1" * 5000,
    "nested more than 500 levels": build_nested_json(501).encode(),
    "levels deep": build_nested_json(200_000).encode(),
}


@pytest.mark.parametrize("expected_message", INVALID_FILES)
def test_error_names_file_and_cause(tmp_path, expected_message):
    (tmp_path / "story.json").write_bytes(INVALID_FILES[expected_message])
    with pytest.raises(StoryFileError, match=rf"story\.json:? .*{expected_message}"):
        Story.from_file(tmp_path / "story.json")


def test_nesting_at_limit_is_accepted():
    assert Game(Story.from_json(build_nested_json(limits.STORY_NESTING))).turn.error is None


def test_brackets_in_strings_do_not_count_as_nesting():
    text = '\\"[{' * 1000 + "\\"
    assert get_line_texts(Game(Story.from_json(build_json(root=["^" + text, "^]", "done", None])))) == [
        text + "]"
    ]


def test_save_directory_and_missing_paths_are_rejected(tmp_path):
    start_game("Text.").snapshot().write_to_file(tmp_path / "game.inksave")
    for name, expected_message in {
        "game.inksave": "is a save",
        "": "contains no ink story",
        "missing.json": "does not exist",
    }.items():
        with pytest.raises(StoryFileError, match=expected_message):
            Story.from_file(tmp_path / name)


def test_file_over_size_limit_is_rejected(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 2**20)
    (tmp_path / "story.json").write_bytes(TEXT.encode() + b" " * 2**20)
    with pytest.raises(StoryFileError, match="over the limit of 1 MB"):
        Story.from_file(tmp_path / "story.json")


def test_invalid_global_declarations_are_rejected():
    root = ["done", {"global decl": ["ev", {"VAR=": "gold"}, "/ev", "end", None]}]
    with pytest.raises(StoryFileError, match="cannot be initialized"):
        Game(Story.from_json(build_json(root=root)))


def test_empty_source_is_rejected(tmp_path):
    (path := tmp_path / "draft.ink").write_text("\ufeff\n", "utf-8")
    with pytest.raises(StoryFileError, match=r"draft\.ink is empty"):
        Story.from_file(path)
