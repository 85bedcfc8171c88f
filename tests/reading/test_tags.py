"""The ink tags that web players interpret."""

import pytest
from support.cli import run_cli
from support.exports import build_script, write_directory
from support.stories import start_game

from inkterm.reading.model import ParagraphKind
from inkterm.reading.paragraphs import iter_story_paragraphs
from inkterm.reading.tags import is_choice_disabled
from inkterm.story import Dialect


def test_unclickable_tag_disables_choice_in_any_letter_case():
    game = start_game(
        "* [Walk]\n* [Force # UNCLICKABLE]\n* [Climb # Unclickable]\n* [Wait # unclickable door]"
    )
    assert list(map(is_choice_disabled, game.turn.choices)) == [False, True, True, False]


@pytest.mark.parametrize(
    ("page_markup", "is_disabled"),
    [
        ("<title>Czarny atrament</title>", False),
        ('<script>emit("atrament/init")</script>', True),
        ('<script src="https://example.com/atrament.min.js"></script>', True),
    ],
)
def test_disabled_and_inactive_tags_apply_only_in_atrament_export(tmp_path, page_markup, is_disabled):
    script = build_script("* [Walk] Walked.\n* [Force # DISABLED] Forced.\n* [Climb # inactive]\n- -> END")
    write_directory(tmp_path, {"index.html": f'{page_markup}<script src="a.js"></script>', "a.js": script})
    _, stdout, _ = run_cli(tmp_path, stdin_text="2\n")
    assert (stdout.count("(unavailable)"), "Forced." in stdout) == ((2, False) if is_disabled else (0, True))
    assert ("Every choice" in run_cli(tmp_path, stdin_text="1\n/untried\n").stderr) == is_disabled


def test_known_directives_act_as_tags_only_in_web_export():
    directives = [">>> CLEAR", ">>> IMG gfx/door.png", ">>> PLAY AGAIN", ">>> CLEAR SKIES", ">>>"]
    turn = start_game("\n".join(directives)).turn
    assert [paragraph.text for paragraph in iter_story_paragraphs(turn)] == directives
    clear, picture, *others = iter_story_paragraphs(turn, Dialect(is_web=True))
    assert (clear.kind, picture.picture_sources) == (ParagraphKind.CLEAR, ("gfx/door.png",))
    assert [paragraph.text for paragraph in others] == directives[2:]
