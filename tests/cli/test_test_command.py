"""The `test` command: generating, replaying and updating playthroughs."""

from unicodedata import normalize

import pytest
from support.cli import run_cli, write_file
from support.stories import apply_choices

from inkterm import Game, InkError, Story
from inkterm.check.playthroughs.recording import write_playthrough

GENERATE_OPTIONS = "--generate", "--effort", "0.003", "--jobs", "1"
STORY = """\
VAR coins = 0
A ferry waits. # fog
* [Pay the ferryman] He bites the coin and nods you aboard.
* [Swim] The water is far too cold.
- The far bank has two roads.
* [North] Snow, then a lit window.
* [South] Dust, then a dry well.
- You have {coins} coins.
* [Sleep] Morning comes. -> END
* [Walk on] Night falls. -> END
"""
PLAYTHROUGH = """\
seed: 1

  A ferry waits.
# fog
> Pay the ferryman
* Swim

  He bites the coin and nods you aboard.
  The far bank has two roads.
* North
> South

  Dust, then a dry well.
  You have 0 coins.
> Sleep
* Walk on

  Morning comes.
"""


@pytest.fixture
def run_test(tmp_path):
    """Return a function that tests the edited story, and returns the status and the rows of output."""
    write_file(tmp_path / "tests" / "a.playthrough", PLAYTHROUGH)

    def run_edited(*replacements, options=()):
        source = STORY
        for old_text, new_text in replacements:
            assert old_text in source
            source = source.replace(old_text, new_text)
        status, stdout, stderr = run_cli(
            "test", write_file(tmp_path / "story.ink", source), tmp_path / "tests", *options
        )
        return status, (stdout + stderr).replace(f"{tmp_path}/", "").splitlines()

    return run_edited


def get_diff_rows(rows):
    return [row for row in rows if row.startswith(("-", "+"))]


def test_game_is_recorded_as_text_and_never_overwrites(tmp_path):
    game = apply_choices(Game(Story.from_file(write_file(tmp_path / "story.ink", STORY)), seed=1), 0, 1, 0)
    paths = [write_playthrough(game, tmp_path / "new" / "a") for _ in range(2)]
    assert [path.name for path in paths] == ["a.playthrough", "a-2.playthrough"]
    assert paths[0].read_text("utf-8") == PLAYTHROUGH


def test_change_is_a_diff_with_its_source_line_until_it_is_accepted(run_test):
    assert run_test() == (0, ["1 playthrough: 1 unchanged."])
    edit = "a dry well", "a deep well"
    status, rows = run_test(edit)
    assert (status, rows[:3]) == (
        1,
        [
            "story.ink:7 at the top of the story (tests/a.playthrough)",
            "-  Dust, then a dry well.",
            "+  Dust, then a deep well.",
        ],
    )
    assert run_test(edit, options=["--update"])[0] == 0
    assert run_test(edit) == (0, ["1 playthrough: 1 unchanged."])


@pytest.mark.parametrize(
    ("edits", "expected_rows"),
    [
        ([("* [Pay", "* [Pray] No answer.\n* [Pay")], ["+* Pray"]),
        ([("[South]", "[Follow the geese]")], ["-> South", "+> Follow the geese"]),
        (
            [("[South]", "[Left]"), ("* [North]", "* [Sing] La.\n* [Right]")],
            ["-* North", "-> South", "+* Sing", "+* Right", "+> Left"],
        ),
        ([("- The far", "- Midstream.\n* [Row]\n- The far")], ["+  Midstream.", "+> Row"]),
        (
            [("* [North] Snow, then a lit window.\n* [South] Dust, then a dry well.\n", "")],
            ["-* North", "-> South", "-  Dust, then a dry well."],
        ),
    ],
    ids=["inserted", "reworded", "reworded and inserted", "menu inserted", "menu removed"],
)
def test_edited_choices_do_not_derail_a_playthrough(run_test, edits, expected_rows):
    status, rows = run_test(*edits)
    assert (status, get_diff_rows(rows)) == (1, expected_rows)


def test_removed_choice_stops_a_playthrough_and_says_so(run_test):
    status, rows = run_test(("* [South] Dust, then a dry well.\n", ""))
    assert (status, get_diff_rows(rows)) == (1, ["-> South"])
    assert 'no longer offers "South" there. --update drops its last 2 turns' in rows[-2]


def test_generation_adds_only_what_is_not_covered(run_test, tmp_path):
    assert run_test(options=GENERATE_OPTIONS)[1][-1].startswith("Wrote 1 playthrough in")
    assert run_test(options=GENERATE_OPTIONS)[1][-1].startswith("Wrote 0 playthroughs in")
    text = "".join(path.read_text("utf-8") for path in (tmp_path / "tests").iterdir())
    assert all(part in text for part in ("far too cold", "lit window", "Night falls."))
    assert run_test() == (0, ["2 playthroughs: 2 unchanged."])


def test_file_with_bom_crlf_and_comments_is_the_same_playthrough(run_test, tmp_path):
    path = tmp_path / "tests" / "a.playthrough"
    path.write_bytes(f"\ufeff// South.\n{PLAYTHROUGH}\n\n".replace("\n", " \r\n").encode())
    assert run_test()[0] == 0
    run_test(("Morning", "Noon"), options=["--update"])
    assert path.read_text("utf-8").startswith("// South.")


@pytest.mark.parametrize(("file_form", "story_form"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_unicode_form_makes_no_difference(run_test, tmp_path, file_form, story_form):
    text = PLAYTHROUGH.replace("ferryman", "café").replace("fog", "brûme").replace("well", "puîts")
    write_file(tmp_path / "tests" / "a.playthrough", normalize(file_form, text))
    replacements = ("ferryman", "café"), ("fog", "brûme"), ("well", "puîts")
    status, _ = run_test(*((old, normalize(story_form, new)) for old, new in replacements))
    assert status == 0


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (b"", "b.playthrough is empty"),
        (b"\xff\xfe", "b.playthrough: line 1 is not UTF-8"),
        (b"Notes", "b.playthrough:1: unexpected 'Notes'"),
        (b"seed: 1\n\n<<<<<<< HEAD", "b.playthrough:3: unexpected"),
        (b"seed: 1\n\n> A\n> B", "b.playthrough:4: unexpected"),
        (b"seed: 1\n\n* A\n\n  Text", "b.playthrough:5: unexpected"),
    ],
)
def test_unusable_file_exits_with_2_and_is_left_alone(run_test, tmp_path, content, expected_message):
    (path := tmp_path / "tests" / "b.playthrough").write_bytes(content)
    status, rows = run_test(options=["--update"])
    assert (status, rows[0], path.read_bytes()) == (2, "2 playthroughs: 1 unchanged, 1 unusable.", content)
    assert expected_message in rows[1]


def test_directory_without_playthroughs_exits_with_2(tmp_path):
    assert run_cli("test", write_file(tmp_path / "story.ink", STORY), tmp_path).status == 2


def test_host_values_jumps_and_restarts_are_replayed_as_recorded(tmp_path):
    source = 'EXTERNAL roll()\nVAR name = ""\n=== shop(price)\n{name} pays {price + roll()}.\n-> END'
    story_path = write_file(tmp_path / "story.ink", source)
    write_file(tmp_path / "story.host.toml", "externals.roll = { min = 1000, max = 9000 }")
    game = Game(Story.from_file(story_path), externals={"roll": lambda: 4})
    game.restart()
    game.variables["name"] = 'Ann "the" = Bold'
    game.jump("shop", 3)
    assert 'Ann "the" = Bold pays 7.' in write_playthrough(game, tmp_path / "a").read_text("utf-8")
    assert run_cli("test", story_path, tmp_path).stdout == "1 playthrough: 1 unchanged.\n"
    game.add_runner("second", "shop", 1)
    with pytest.raises(InkError, match="Turn 3 uses a second runner"):
        write_playthrough(game, tmp_path / "b")


def test_generated_playthroughs_of_a_story_with_a_host_file_match(tmp_path):
    story_path = write_file(tmp_path / "story.ink", "VAR gold = 0\n=== smith\n{gold > 5:\nRich.\n}\n-> END")
    write_file(tmp_path / "story.host.toml", "variables.gold = { min = 0, max = 6 }")
    run_cli("test", story_path, tmp_path / "tests", *GENERATE_OPTIONS)
    (path,) = (tmp_path / "tests").iterdir()
    assert "~ gold = 6\n@ smith\n\n  Rich.\n" in path.read_text("utf-8")
    assert run_cli("test", story_path, tmp_path / "tests").status == 0
