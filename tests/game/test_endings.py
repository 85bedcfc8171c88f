"""Which final turns count as one ending."""

import pytest
from support.app import write_story
from support.cli import run_cli

from inkterm import Game, Story

NAMED_ENDING = "\n=== finish(name)\n<h3>{name}</h3>\nThanks for playing.\n-> END"


@pytest.mark.parametrize(
    ("first_body", "second_body", "suffix", "expected_count"),
    [
        ('You ring.\n-> finish("Ebb")', 'You wave.\n-> finish("Ebb")', NAMED_ENDING, 1),
        ('-> finish("Ebb")', '-> finish("Flood")', NAMED_ENDING, 2),
        ("You ring.", "You wave.", "\n- <h1>Fin</h1>\n{false:Fin}\n-> END", 2),
        ("~ score = 12", "~ score = -3", "\n- You scored {score}.\n-> END", 1),
        ("~ score = 1", "~ score = 2", "\n- Ending {score} of 2.\n-> END", 2),
        ("Konets 1", "Konets 2", "\n- -> END", 2),
    ],
)
def test_endings_differ_by_name_and_text_but_not_by_score(
    tmp_path, first_body, second_body, suffix, expected_count
):
    path = write_story(tmp_path, f"VAR score = 0\n* [A]\n{first_body}\n* [B]\n{second_body}{suffix}")
    game = Game(Story.from_file(path), keep_branches=True)
    for index in 0, 1:
        game.set_marker(0)
        game.choose(index)
    assert len(game.endings) == expected_count
    stdout = run_cli(path, stdin_text="1\n/back\n2\n/endings\n").stdout
    assert stdout.splitlines()[-1].startswith(f"{expected_count}: ")
