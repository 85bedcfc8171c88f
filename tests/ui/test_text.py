"""Break opportunities and invariants of `wrap_text`."""

from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from inkterm.ui.widgets.text import wrap_text


def wrap_rows(text, width):
    return [text[start:end].rstrip(" ") for start, end in wrap_text(text, width)]


def test_rows_break_at_spaces_dashes_and_newlines():
    assert wrap_rows("one two—three\n\nfour", 8) == ["one two—", "three", "", "four"]


def test_row_does_not_start_with_closing_punctuation():
    assert wrap_rows("灯台の光。次", 8) == ["灯台の", "光。次"]


@settings(derandomize=True, database=None)
@given(st.lists(st.sampled_from([*'ab  \n—"灯。「é🙂', "👩‍🔬", "e\u0301"])).map("".join), st.integers(2, 12))
def test_wrapping_preserves_characters_and_respects_width(text, width):
    assert "".join(text[start:end] for start, end in wrap_text(text, width)) == text.replace("\n", "")
    assert all(cell_len(row) <= width for row in wrap_rows(text, width))
