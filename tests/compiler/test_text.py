"""Text, comments, glue and tags."""

import pytest
from support.compiler import compile_to_json, get_top_level_content


def test_empty_source_compiles_to_minimal_story():
    assert compile_to_json("") == {
        "inkVersion": 21,
        "root": [[["done", {"#n": "g-0"}], None], "done", None],
        "listDefs": {},
    }


@pytest.mark.parametrize(
    ("source", "expected_tokens"),
    [
        ("  Rain  falls. \t\n\n\nFog.", ["^Rain  falls.", "\n", "^Fog.", "\n"]),
        ("Rain <> \n<> and fog", ["^Rain ", "<>", "\n", "<>", "^ and fog", "\n"]),
        (r"\* \{a\|b\} \-> \# \\", ["^* {a|b} -> # \\", "\n"]),
        ('a - b < c [d] "e"', ['^a - b < c [d] "e"', "\n"]),
        ("= 5 is no stitch", ["^= 5 is no stitch", "\n"]),
        ("VARIOUS LISTS", ["^VARIOUS LISTS", "\n"]),
        ("bell\x07\tand tab", ["^bell\tand tab", "\n"]),
        ("Rain // aside\nFog", ["^Rain", "\n", "^Fog", "\n"]),
        ("Ra/* x */in/* y\nz */Fog", ["^Rain", "\n", "^Fog", "\n"]),
        ("Rain /* never closed\nFog", ["^Rain", "\n"]),
        ("a /**/ b", ["^a /**/ b", "\n"]),
        ("Rain # wet # cold", ["^Rain ", "#", "^wet ", "/#", "#", "^cold", "/#", "\n"]),
        ("# title\nRain", ["#", "^title", "/#", "^Rain", "\n"]),
        ("# n{1}", ["#", "^n", "ev", 1, "out", "/ev", "/#"]),
        ("Rain-> END", ["^Rain ", "end", "\n"]),
        ("Rain # wet-> END", ["^Rain ", "#", "^wet ", "/#", "end", "\n"]),
    ],
)
def test_text_line_compiles_to_expected_tokens(source, expected_tokens):
    assert get_top_level_content(source) == expected_tokens


@pytest.mark.parametrize("source", ["\ufeffRain\n* Go\n", "Rain\r\n* Go\r\n", "Rain\r* Go\r", "Rain\n* Go"])
def test_bom_and_line_endings_do_not_change_output(source):
    assert compile_to_json(source) == compile_to_json("Rain\n* Go\n")
