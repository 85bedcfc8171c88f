"""The `official` strategy, in cases whose expected results are those of inkle's C# runtime 1.2.1."""

import pytest
from support.stories import compile_story, get_line_texts, start_game

from inkterm import MigrationError, migrate


def load_after_edit(source, old_text, new_text, *choices):
    assert old_text in source
    new_story = compile_story(source.replace(old_text, new_text))
    return migrate(start_game(source, *choices).snapshot(), new_story, "official").game


def test_choice_plays_although_its_container_path_names_another_instruction():
    source = "-> yard\n== yard\nFrost.\n* Sweep the step. -> yard\n+ Rest a while. -> yard"
    game = load_after_edit(source, "Frost.", "Frost.\nA crow calls.")
    game.choose(1)
    assert get_line_texts(game) == ["Rest a while. Frost.", "A crow calls."]


@pytest.mark.parametrize(
    "ending",
    [
        "+ [Sweep] -> yard",
        "+ [Sweep] -> yard\n+ {false} [Never] -> yard",
        "<- chores\n-> DONE\n== chores\n+ [Sweep] -> yard",
        "The day ends.\n-> DONE",
    ],
    ids=["choice", "hidden choice", "thread", "done"],
)
def test_position_past_the_end_of_its_container_is_rejected(ending):
    source = f"-> yard\n== yard\n- (top)\nFrost.\nA crow calls.\nA door bangs.\n{ending}"
    with pytest.raises(MigrationError, match="throws on saving it again"):
        load_after_edit(source, "A crow calls.\nA door bangs.\n", "")


def test_tunnel_return_into_an_expression_fails():
    source = "VAR n = 1\n-> yard\n== yard\nFrost.\n-> shed ->\nBack.\n-> END\n== shed\n+ [Leave] ->->"
    game = load_after_edit(source, "Frost.", "{n + n + n} crows.")
    assert game.choose(0).error
