"""Inferred entry knots, the simulated host, and paths that include its steps."""

import pytest
from support.stories import compile_story, get_line_texts

from inkterm import InkError, migrate
from inkterm.analysis.hosting import HostSimulator, get_available_steps, load_host
from inkterm.analysis.paths import ChoicePath, parse_steps
from inkterm.story.host import Host

KNOTS = """
    === back_room
    Dust. -> END
    === smith
    -> greet ->
    * [Look] {double(2)} -> back_room
    + [Go] -> END
    === greet
    + Hello. ->->
    === function double(n)
    ~ return n * 2
    === shop(price)
    {price} -> END
    === ping
    + Ping -> pong
    === pong
    + Pong -> ping
"""


@pytest.mark.parametrize(
    ("top", "expected_knots"),
    [
        ("", ["smith", "ping"]),
        ("Title {double(1)}", ["smith", "ping"]),
        ("-> END", ["smith", "ping"]),
        ("A whole story. -> END", []),
        ("* Start\n- -> DONE", []),
        ("-> ping", []),
        ("* Start -> ping", []),
    ],
)
def test_knots_are_inferred_only_if_the_top_leads_to_none(top, expected_knots):
    assert [*load_host(compile_story(top + KNOTS)).knots] == expected_knots


@pytest.mark.parametrize("text", ["0", "2.1.13", "smith", "1/shop.counter:3.1/smith/smith:2"])
def test_path_text_round_trips(text):
    assert ChoicePath(0, parse_steps(text)).format_steps() == text


@pytest.mark.parametrize("text", ["", "1..2", "1.0", "-1", "1/2", "smith:", "smith:x", "a b"])
def test_malformed_path_text_is_refused(text):
    with pytest.raises(ValueError, match="expected choice numbers"):
        parse_steps(text)


def test_unclickable_choice_is_not_a_step():
    story = compile_story("* [A # UNCLICKABLE]\n* [B]\n- -> END")
    assert get_available_steps(ChoicePath(0, ()).create_game(story, Host()).turn, Host()) == [1]
    with pytest.raises(InkError, match="choice 1 at turn 0, where it is unclickable"):
        ChoicePath(0, (0,)).create_game(story, Host())


def test_host_values_depend_only_on_seed_and_turn_number():
    story = compile_story("""
        EXTERNAL roll()
        VAR gold = -1
        {gold}
        === shop(price)
        {gold} {price} {roll()} {roll()} -> END
    """)
    large_range = range(10**6)
    host = Host({"shop": (large_range,)}, {"gold": large_range}, {"roll": large_range})
    simulator = HostSimulator(host, 5)
    game = simulator.start_game(story)
    assert int(*get_line_texts(game)) >= 0
    first_turn, second_turn = simulator.play_step(game, "shop"), simulator.play_step(game, "shop")
    assert len({*first_turn.lines[0].text.split(), *second_turn.lines[0].text.split()}) == 8
    game.cut_off_after(1)
    assert simulator.play_step(game, "shop") == second_turn
    assert ChoicePath(5, ("shop", "shop")).create_game(story, host).turn == second_turn


def test_variables_set_before_turn_0_survive_migration():
    source = "VAR hour = 0\nThe clock strikes.\n* [Wait] It is {hour}. -> END"
    game = HostSimulator(Host(variables={"hour": (18,)}), 0).start_game(compile_story(source))
    migration = migrate(game.snapshot(), compile_story(source.replace("Wait", "Wait here")))
    assert migration.game.variables["hour"] == 18
