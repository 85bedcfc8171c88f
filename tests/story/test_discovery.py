"""Opening directories, zip archives and pages."""

import io
import pickle
import subprocess
import zipfile

import pytest
from support.cli import run_cli
from support.exports import build_script, compile_json, write_archive, write_directory
from support.stories import get_line_texts

from inkterm import CompileError, Game, Story, StoryFileError, limits
from inkterm.reading.paragraphs import get_story_title
from inkterm.story import DEFAULT_DIALECT, Dialect, MultipleStoriesError
from inkterm.story.git import load_old_story

GULLS, DECOY = compile_json("Gulls."), compile_json("Decoy.")
MODULE_PAGE = '<script type="module" src="./assets/index.js"></script>'
EXPORTS = {
    "Inky": {
        "index.html": '<!-- <script src="old.js"></script> --><script src="The%20quay.js?v=2"></script>',
        "The Quay.js": build_script("Gulls."),
        "old.js": build_script("Decoy."),
    },
    "inline": {"index.html": f"<script>start({GULLS})</script>", "old.json": DECOY},
    "inline source": {"index.html": '<script type="text/ink">Gulls.</script>'},
    "frame": {"index.html": '<iframe src="a/b.html"></iframe>', "a/b.html": f"<script>{GULLS}</script>"},
    "Calico": {
        "index.html": '<script src="calico.js"></script><script src="project.js"></script>',
        "project.js": '// new Story("old.json")\nvar story = new Story("story.ink");',
        "story.ink": "INCLUDE Parts\\gulls.ink",
        "parts/gulls.ink": "Gulls.",
        "old.json": DECOY,
    },
    "Atrament": {
        "index.html": MODULE_PAGE,
        "assets/index.js": 'const a={path:"game"},b="quay.ink.json";',
        "game/quay.ink.json": GULLS,
        "game/old.ink.json": DECOY,
    },
    "Atrament with an archive": {
        "index.html": MODULE_PAGE,
        "assets/index.js": 'const a={zip:"game.zip"},b="quay.ink.json";',
        "game.zip": write_archive(io.BytesIO(), {"quay.ink.json": GULLS}).getvalue(),
    },
    "service worker": {
        "index.html": '<script src="bundle.js"></script>',
        "bundle.js": 'navigator.serviceWorker.register("sw.js"); import("./chunk.js")',
        "chunk.js": f"export default {GULLS}",
        "sw.js": 'const files = ["draft.ink"]; self.addEventListener("install", () => cache(files))',
        "draft.ink": "Decoy.",
    },
    "computed chunk name": {
        "index.html": '<script src="bundle.js"></script>',
        "bundle.js": 'const episodes = ["quay.ink.json"]; load(name + ".chunk." + hash + ".js")',
        "game.chunk.6d4.js": f"export default {GULLS}",
    },
    "site prefix": {
        "index.html": '<script type="module" src="/games/quay/assets/index.js"></script>',
        "assets/index.js": f"export default {GULLS}",
    },
    "base element": {
        "index.html": '<base href="game/"><script src="story.js"></script>',
        "game/story.js": build_script("Gulls."),
    },
    "computed name": {
        "index.html": '<script>fetch(name + ".dat").then(json => new inkjs.Story(json))</script>',
        "data/quay.dat": GULLS,
    },
}


def read_first_lines(path):
    return get_line_texts(Game(Story.from_file(path)))


@pytest.mark.parametrize("engine", EXPORTS)
def test_export_opens_as_directory_archive_and_page(tmp_path, engine):
    files = EXPORTS[engine]
    directory = write_directory(tmp_path / "quay", files)
    archived_files = {f"quay/{name}": content for name, content in files.items()} | {"__MACOSX/a.json": DECOY}
    for path in (directory, directory / "index.html", write_archive(tmp_path / "quay.zip", archived_files)):
        story = pickle.loads(pickle.dumps(Story.from_file(path)))
        assert (get_line_texts(Game(story)), story.dialect) == (["Gulls."], Dialect(is_web=True))
        assert story.path.is_file() and story.files[0] == story.path and story.entry_path == path


def test_source_directory_opens_and_compiles_its_root_file(tmp_path):
    files = {"main.ink": "INCLUDE parts/a.ink", "parts/a.ink": "INCLUDE b.ink", "b.ink": "Gulls."}
    write_directory(tmp_path, files | {"main.ink.json": DECOY, "package.json": "{}"})
    story = Story.from_file(tmp_path)
    assert (story.path, story.dialect) == (tmp_path / "main.ink", DEFAULT_DIALECT)
    assert run_cli("compile", tmp_path).status == 0
    assert read_first_lines(tmp_path / "main.ink.json") == ["Gulls."]


@pytest.mark.parametrize("name", ["story.ink", "story.html", "story.zip", "story"])
def test_compiled_json_opens_under_any_name(tmp_path, name):
    write_directory(tmp_path, {name: "\ufeff" + GULLS})
    assert read_first_lines(tmp_path / name) == read_first_lines(tmp_path) == ["Gulls."]


@pytest.mark.parametrize("write_files", [write_directory, write_archive])
@pytest.mark.parametrize(
    "files",
    [
        {"a.ink": "Gulls.", "b.json": DECOY},
        {"one/index.html": f"<script>{GULLS}</script>", "two words/story.js": build_script("Decoy.")},
        {"index.html": '<script>load("a.json", "b.json")</script>', "a.json": GULLS, "b.json": DECOY},
        {"index.html": f"<script>var a = {GULLS}, b = {DECOY};</script>"},
        {"both.js": f"var a = {GULLS}, b = {DECOY};"},
    ],
    ids=["files", "directories", "page", "inline", "script"],
)
def test_each_of_several_stories_opens_by_its_listed_name(tmp_path, files, write_files):
    path = write_files(tmp_path / "games", files)
    with pytest.raises(MultipleStoriesError) as error:
        Story.from_file(path)
    assert list(map(read_first_lines, error.value.candidates)) == [["Gulls."], ["Decoy."]]
    status, _, stderr = run_cli("play", path)
    assert status == 2 and all(str(candidate) in stderr for candidate in error.value.candidates)


def test_error_without_story_says_what_was_searched(tmp_path):
    write_directory(tmp_path, {"game/index.html": '<script src="../story.js"></script>', "story.js": GULLS})
    with pytest.raises(
        StoryFileError, match=r"game contains no ink story: no \.html page .* no \.ink source"
    ):
        Story.from_file(tmp_path / "game")
    with pytest.raises(StoryFileError, match=r"has no ink story.* loads \.\./story\.js"):
        Story.from_file(tmp_path / "game" / "index.html")


def test_export_cannot_include_file_outside_its_directory(tmp_path):
    write_directory(tmp_path / "game", EXPORTS["Calico"] | {"story.ink": "INCLUDE ../private.ink"})
    write_directory(tmp_path, {"private.ink": "Private."})
    with pytest.raises(CompileError, match="no such file"):
        Story.from_file(tmp_path / "game")
    with pytest.raises(CompileError, match="no such file"):
        Story.from_file(write_archive(tmp_path / "game.zip", {"story.ink": "INCLUDE ../private.ink"}))


@pytest.mark.parametrize(("prefix", "has_markdown"), [("", True), ("// ", False)])
def test_markdown_is_enabled_by_loading_a_converter(tmp_path, prefix, has_markdown):
    project = f'{prefix}import "./patches/markdowntohtml.js";\nnew Story("story.ink");'
    story = Story.from_file(write_directory(tmp_path, EXPORTS["Calico"] | {"project.js": project}))
    assert (story.dialect.has_markdown) == has_markdown


def test_page_title_names_story_without_title_tag(tmp_path):
    write_directory(tmp_path, {"index.html": f"<title>Quay &amp; Co</title><script>{GULLS}</script>"})
    assert get_story_title(Story.from_file(tmp_path)) == "Quay & Co"


def test_export_with_ink_version_17_plays(tmp_path):
    script = 'var storyContent = {"inkVersion":17,"root":["G>","^Say \\"G<","G<","\\n","done",null]};'
    write_directory(tmp_path, EXPORTS["Inky"] | {"The Quay.js": script})
    assert read_first_lines(tmp_path) == ['Say "G<']


def test_once_only_sequence_of_an_old_export_prints_nothing_when_exhausted(tmp_path):
    branch = '{"s0":["pop","^Gulls. ",{"->":".^.^.9"},null],"#f":5}'
    sequence = f'["ev","visit","/ev","ev","du",0,"==","/ev",{{"->":".^.s0","c":true}},"nop",{branch}]'
    knot = f'[{sequence},"^Quay.","\\n",{{"*":"quay","flg":0}},"done",null]'
    document = f'{{"inkVersion":17,"root":[{{"->":"quay"}},{{"quay":{knot}}}]}}'
    game = Game(Story.from_file(write_directory(tmp_path, EXPORTS["Inky"] | {"The Quay.js": document})))
    assert get_line_texts(game) == ["Gulls. Quay."]
    for _ in range(300):
        game.choose(0)
        assert (get_line_texts(game), game.turn.error) == (["Quay."], None)


@pytest.mark.parametrize("name", ["quay", "quay/index.html", "quay.zip"])
def test_export_loads_from_git_revision(tmp_path, name):
    write_directory(tmp_path / "quay", EXPORTS["Calico"])
    write_archive(tmp_path / "quay.zip", EXPORTS["Calico"])
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Draft"]):
        subprocess.run([*git, *arguments], cwd=tmp_path, check=True, capture_output=True)
    write_directory(tmp_path / "quay", {"parts/gulls.ink": "Edited."})
    write_archive(tmp_path / "quay.zip", {"story.ink": "Edited."})
    assert get_line_texts(Game(load_old_story("HEAD", tmp_path / name))) == ["Gulls."]


@pytest.mark.parametrize(
    ("limit_name", "write_files", "expected_message"),
    [
        ("ARCHIVE_ENTRIES", write_directory, "over the limit of 2 entries"),
        ("ARCHIVE_ENTRIES", write_archive, "over the limit of 2 entries"),
        ("ARCHIVE_BYTES", write_archive, "when decompressed"),
        ("FILE_BYTES", write_archive, "over the limit"),
    ],
)
def test_game_over_limit_is_rejected(tmp_path, monkeypatch, limit_name, write_files, expected_message):
    monkeypatch.setattr(limits, limit_name, 10 if limit_name == "FILE_BYTES" else 2)
    with pytest.raises(StoryFileError, match=expected_message):
        Story.from_file(write_files(tmp_path / "game", EXPORTS["Inky"]))


def test_damaged_archive_plays_intact_or_is_rejected(tmp_path):
    data = write_archive(io.BytesIO(), {"story.json": GULLS}).getvalue()
    path, rejected_count = tmp_path / "game.zip", 0
    for index in range(len(data)):
        for damaged_data in (data[:index], data[:index] + bytes([data[index] ^ 0xFF]) + data[index + 1 :]):
            path.write_bytes(damaged_data)
            try:
                assert read_first_lines(path) == ["Gulls."]
            except StoryFileError:
                rejected_count += 1
    assert rejected_count > len(data)


def test_unbounded_compression_method_is_rejected(tmp_path):
    with pytest.raises(StoryFileError, match="only deflate"):
        Story.from_file(write_archive(tmp_path / "game.zip", {"story.json": GULLS}, zipfile.ZIP_BZIP2))


@pytest.mark.parametrize(
    "files",
    [
        {"index.html": '<script src="ink.js"></script><script src="lost.js"></script>', "old/a.json": DECOY},
        {"index.html": "<script>new inkjs.Story(x)</script>", "other/index.html": "", "other/a.json": DECOY},
        {"index.html": '<script src="lost.js"></script>', "old.json": DECOY},
    ],
)
def test_page_does_not_open_unrelated_story(tmp_path, files):
    with pytest.raises(StoryFileError, match="has no ink story"):
        Story.from_file(write_directory(tmp_path, files) / "index.html")


@pytest.mark.parametrize("name", ["", "index.html"])
def test_page_with_missing_script_opens_the_story_beside_it(tmp_path, name):
    page = '<script src="ink.js"></script><script src="marked.min.js"></script>'
    story = Story.from_file(write_directory(tmp_path, {"index.html": page, "story.json": GULLS}) / name)
    assert (get_line_texts(Game(story)), story.dialect.has_markdown) == (["Gulls."], True)


@pytest.mark.parametrize(
    ("code", "has_markdown"), [(r"s.replace(/\*\*(.+?)\*\*/g, b)", True), (r"s.split(/\/\*(.)/)", False)]
)
def test_markdown_is_enabled_by_a_pattern_for_emphasis(tmp_path, code, has_markdown):
    write_directory(tmp_path, {"index.html": f"<script>{code}</script><script>{GULLS}</script>"})
    assert Story.from_file(tmp_path).dialect.has_markdown == has_markdown


@pytest.mark.parametrize("is_bundled", [False, True])
def test_keywords_are_those_that_both_story_and_script_have(tmp_path, is_bundled):
    source = ":br\n:bg bar.png\n@ada hi\n<name>Ada<end> <grins> <i>Hi</i>"
    code = """go(":br", ':bg ', ":unused", /<name>/g, "<end>", "<i>"); // "@ada"\n"""
    files = {
        "story.ink": source,
        "game.js": code + (build_script(source) if is_bundled else 'go("story.ink")'),
    }
    write_directory(tmp_path, files | {"index.html": '<script src="game.js"></script>'})
    assert Story.from_file(tmp_path).dialect.keywords == {":br", ":bg", "<name>", "<end>"}
