"""Size-limited reads, UTF-8 decoding and invalid paths."""

import pytest
from support.stories import start_game

from inkterm import InkError, MigrationError, Snapshot, Story
from inkterm.files import read_text, write_changed_blocks


@pytest.mark.parametrize(
    "use_path", [Story.from_file, Snapshot.from_file, start_game("Hello.").snapshot().write_to_file]
)
def test_path_with_null_character_is_rejected(use_path):
    with pytest.raises(InkError, match="is not a valid file path"):
        use_path("a\0b")


def test_read_text_strips_byte_order_mark(tmp_path):
    (path := tmp_path / "rules.toml").write_text("\ufeffcafé", "utf-8")
    assert read_text(path, MigrationError) == "café"


def test_read_text_raises_error_type_with_line_of_invalid_byte(tmp_path):
    (path := tmp_path / "rules.toml").write_bytes(b"\xef\xbb\xbfa\nb\n\xe9")
    with pytest.raises(MigrationError, match=r"rules\.toml: line 3 is not UTF-8"):
        read_text(path, MigrationError)


@pytest.mark.parametrize("size", [0, 1, 2**14, 2**14 + 1, 40_000, 70_000])
def test_changed_blocks_give_the_new_content_at_any_size(tmp_path, size):
    old_data = bytes(range(250)) * 200
    new_data = (old_data[:20_000] + b"edit" + old_data[20_004:] * 2)[:size]
    (path := tmp_path / "file").write_bytes(old_data)
    write_changed_blocks(path, new_data)
    assert path.read_bytes() == new_data
