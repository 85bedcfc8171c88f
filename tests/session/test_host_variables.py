"""The variables of the host file apply to the first turn, also after a restart or a migration."""

import pytest
from support.app import open_test_session, play_session, write_story
from support.stories import compile_story, get_choice_texts, get_line_texts, round_trip_snapshot

from inkterm import Game, migrate

SOURCE = """
    VAR gold = 0
    VAR name = "nobody"
    ~ gold += 1
    You are {name}, with {gold} gold.
    + {gold > 40} [Buy the inn] -> END
    + [Beg] You go hungry. # RESTART
      -> END
"""
EDITED_SOURCE = SOURCE.replace("You are", "They call you").replace("gold", "coins")


def write_hosted_story(directory, source):
    (directory / "story.host.toml").write_text('[variables]\ngold = 50\nname = "Ada"\n')
    return write_story(directory, source)


@pytest.mark.parametrize("strategy", ["carry", "replay"])
@pytest.mark.parametrize("is_restarted", [False, True])
@pytest.mark.parametrize("name", ["Ada", "Ada " * 500 + "Ada"], ids=["short", "long"])
def test_migration_reruns_first_turn_with_assigned_variables(strategy, is_restarted, name):
    game = Game(compile_story(SOURCE), variables={"gold": 70 if is_restarted else 50, "name": name})
    if is_restarted:
        game.restart(variables={"gold": 50, "name": name})
    game, _ = migrate(round_trip_snapshot(game), compile_story(EDITED_SOURCE), strategy)
    assert get_line_texts(game) == [f"They call you {name}, with 51 coins."]
    assert get_choice_texts(game) == ["Buy the inn", "Beg"]


def test_reload_at_turn_0_keeps_host_variables(tmp_path):
    with open_test_session(write_hosted_story(tmp_path, SOURCE), tmp_path / "saves") as (session, _, _):
        session.choose(0)
        session.move_marker(0)
        session.cut_later_turns()
    story_path = write_story(tmp_path, SOURCE.replace("You are", "They call you"))
    assert get_line_texts(play_session(story_path, tmp_path / "saves").game) == [
        "They call you Ada, with 51 gold."
    ]


@pytest.mark.parametrize("uses_tag", [False, True])
def test_restart_assigns_host_variables(tmp_path, uses_tag):
    with open_test_session(write_hosted_story(tmp_path, SOURCE), tmp_path / "saves") as (session, _, _):
        session.choose(1) if uses_tag else session.restart()
        assert get_line_texts(session.game) == ["You are Ada, with 51 gold."]
