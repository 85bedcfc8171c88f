"""Source files, includes and the source map."""

import json
from pathlib import Path

import pytest

from inkterm.compiler import CompileError, compile_file, compile_source
from inkterm.errors import StoryFileError


@pytest.fixture
def write_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write_contents(files):
        for name, content in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())

    return write_contents


def get_compile_error(path):
    with pytest.raises(CompileError) as exception_info:
        compile_file(path)
    return exception_info.value


def test_include_expands_content_inline_and_appends_knots(write_files):
    write_files(
        {
            "main.ink": "a\nINCLUDE included.ink\nc\n== main_knot\n-> END",
            "included.ink": "b\n== included_knot\n-> END",
        }
    )
    top_level, _, knots = json.loads(compile_file("main.ink").json)["root"]
    assert top_level[:-2] == ["^a", "\n", "^b", "\n", "\n", "^c", "\n"]
    assert list(knots) == ["main_knot", "included_knot"]


def test_includes_are_relative_to_main_file(write_files):
    write_files(
        {"game/main.ink": "INCLUDE in/a.ink", "game/in/a.ink": "INCLUDE in/b.ink", "game/in/b.ink": "b"}
    )
    assert compile_file("game/main.ink").files == tuple(
        map(Path, ["game/main.ink", "game/in/a.ink", "game/in/b.ink"])
    )


@pytest.mark.parametrize("include_name", ["Parts/Lamp.ink", r"Parts\Lamp.ink", r"parts\LAMP.INK  "])
def test_include_accepts_backslashes_and_mismatched_case(write_files, include_name):
    write_files(
        {"main.ink": f"\ufeffINCLUDE {include_name}\r\n", "Parts/Lamp.ink": "\ufeff== lamp\r\n-> END"}
    )
    compiled = compile_file("main.ink")
    assert json.loads(compiled.json)["root"][-1] == {"lamp": ["end", None]}
    assert [path.exists() for path in compiled.files] == [True, True]


def test_include_inside_knot_is_ignored_with_warning(write_files):
    write_files({"main.ink": "== k\nINCLUDE included.ink\n-> END", "included.ink": "omitted"})
    compiled = compile_file("main.ink")
    assert "omitted" not in compiled.json
    assert [warning.line for warning in compiled.warnings] == [2]


def test_include_cycle_error_lists_cycle(write_files):
    write_files({"a.ink": "INCLUDE b.ink", "b.ink": "\nINCLUDE a.ink"})
    [problem] = get_compile_error("a.ink").problems
    assert (problem.file, problem.line) == ("b.ink", 2)
    assert "a.ink -> b.ink -> a.ink" in problem.message


def test_compile_error_lists_all_attempted_files(write_files):
    write_files({"main.ink": "INCLUDE bad.ink\nINCLUDE absent.ink", "bad.ink": "{"})
    error = get_compile_error("main.ink")
    assert error.files == (Path("main.ink"), Path("bad.ink"), Path("absent.ink"))
    assert [(problem.file, problem.line) for problem in error.problems] == [("main.ink", 2), ("bad.ink", 1)]


@pytest.mark.parametrize(
    ("name", "expected_text"),
    [
        ("absent.ink", "absent.ink: there is no such file"),
        ("directory", "directory: cannot be read"),
        ("nul\0.ink", "cannot be read"),
        ("latin.ink", "latin.ink: line 2 is not UTF-8 text; save the file as UTF-8"),
    ],
)
def test_unreadable_file_reports_cause(write_files, name, expected_text):
    write_files(
        {"latin.ink": "a\ncafé".encode("latin-1"), "directory/a.ink": "", "main.ink": f"INCLUDE {name}"}
    )
    with pytest.raises(StoryFileError, match=expected_text):
        compile_file(name)
    assert expected_text in get_compile_error("main.ink").problems[0].message


def test_read_callback_replaces_file_system(write_files):
    write_files({"included.ink": "on disk", "other.ink": "on disk"})
    revision = {Path("main.ink"): b"INCLUDE included.ink", Path("included.ink"): b"in the revision"}

    def read_from_revision(path):
        if path not in revision:
            raise FileNotFoundError(path)
        return revision[path]

    assert "in the revision" in compile_file("main.ink", read=read_from_revision).json
    revision[Path("included.ink")] = b"INCLUDE other.ink"
    with pytest.raises(CompileError, match="no such file"):
        compile_file("main.ink", read=read_from_revision)


def test_source_map_starts_run_at_each_header():
    source = "-> k\n== k\nRain\nVAR v = 1\nFog\n+ [Go]\n  Gone\n- (after)\n  -> END"
    lines = {
        path: [(index, line) for index, _, line in runs]
        for path, runs in compile_source(source).source_lines.items()
    }
    assert lines == {
        "": [(0, 1)],
        "0": [(0, 1)],
        "0.g-0": [(0, 1)],
        "k": [(0, 2), (0, 3)],
        "k.0": [(0, 3), (2, 5), (4, 6)],
        "k.0.c-0": [(0, 6), (1, 7)],
        "k.0.after": [(0, 8), (0, 9)],
        "global decl": [(0, 4)],
    }


def test_source_map_names_included_file(write_files):
    write_files({"main.ink": "INCLUDE included.ink", "included.ink": "\n== k\n-> END"})
    assert compile_file("main.ink").source_lines["k"] == [(0, "included.ink", 2), (0, "included.ink", 3)]


def test_file_included_twice_is_compiled_once(write_files):
    write_files(
        {"main.ink": "INCLUDE a.ink\nINCLUDE ./B.ink", "a.ink": "INCLUDE b.ink", "b.ink": "== k\n-> END"}
    )
    [warning] = compile_file("main.ink").warnings
    assert (warning.file, warning.line) == ("main.ink", 2)
    assert "already included at a.ink:1" in warning.message
