"""The host API: external functions, assignments, calls, jumps and observers."""

import pytest
from support.stories import apply_choices, get_choice_texts, get_line_texts, round_trip_snapshot, start_game

from inkterm import DivertTarget, Game, InkError

SHOP = """
    LIST Bag = (rope), coin
    VAR gold = 3
    -> shop
    === shop
    {gold} gold, {Bag}.
    + [Buy]
      ~ pay(1)
    + [Wait]
    - -> shop
    === yard(weather)
    The yard in {weather}.
    + [Back] -> shop
    === function pay(price)
    ~ gold -= price
    Paid.
    ~ return gold
    === function fail()
    ~ gold = 0
    ~ return 1 / gold
    === gossip
    <- rumour
    Never said.
    -> DONE
    = rumour
    Said.
    * -> shop
    * {false} no -> DONE
"""
ROLLS = """
    EXTERNAL roll(sides, label)
    VAR luck = 0
    - (top)
    ~ luck++
    First.
    {roll(6, "a")} <>
    {roll(8, "b")}
    + [Again] -> top
"""


def save_and_load(game, **options):
    return Game.from_snapshot(game.story, round_trip_snapshot(game), **options)


def test_external_is_called_once_in_order_and_not_on_rewind_or_load():
    calls = []
    externals = {"roll": lambda *arguments: calls.append(arguments) or len(calls)}
    game = start_game(ROLLS, "Again", externals=externals)
    game.set_marker(0)
    assert get_line_texts(save_and_load(game, externals=externals)) == ["First.", "1 2"]
    assert calls == [(6, "a"), (8, "b")] * 2


def test_unbound_external_uses_fallback():
    source = ROLLS + "    === function roll(sides, label)\n    ~ return label + sides"
    assert get_line_texts(start_game(source)) == ["First.", "a6 b8"]
    assert get_line_texts(start_game(source, externals={"roll": lambda *_: 1})) == ["First.", "1 1"]


def test_unbound_external_without_fallback_returns_zero_with_warning():
    game = start_game(ROLLS)
    assert get_line_texts(game) == ["First.", "0 0"]
    assert "roll is not available" in game.turn.warnings[0]


@pytest.mark.parametrize(
    ("external", "expected_message"),
    [
        (lambda *_: 1 / 0, "raised ZeroDivisionError"),
        (lambda *_: [], "unsupported type"),
        (lambda: 1, "TypeError"),
    ],
)
def test_failing_external_is_runtime_error(external, expected_message):
    assert expected_message in start_game(ROLLS, externals={"roll": external}).turn.error


def test_external_can_access_variables_but_not_reenter_game():
    def scale_luck(sides, _):
        game.variables["luck"] *= 10
        for forbidden_call in lambda: game.choose(0), game.restart, game.snapshot, lambda: game.set_marker(0):
            with pytest.raises(InkError, match="only read and assign"):
                forbidden_call()
        return game.variables["luck"]

    game = save_and_load(start_game(ROLLS), externals={"roll": scale_luck})
    assert get_line_texts(apply_choices(game, "Again")) == ["First.", "20 200"]
    assert game.changes(1) == {"luck": (1, 200)}


def test_keyboard_interrupt_rolls_back_turn():
    def raise_pending_interrupt(*_):
        if interrupts:
            raise interrupts.pop()
        return 1

    interrupts = []
    game = start_game(ROLLS + "    {top}", externals={"roll": raise_pending_interrupt})
    interrupts.append(KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        game.choose(0)
    assert (game.last_turn, game.variables["luck"], game.visit_count("0.top")) == (0, 1, 1)
    assert get_line_texts(apply_choices(game, "Again")) == ["First.", "1 1"]
    assert game.variables["luck"] == 2


def test_assignment_is_recorded_in_last_turn():
    game = start_game(SHOP, "Wait")
    game.variables["gold"] = 0.1
    game.variables["Bag"] = game.parse_value("(coin, rope)")
    assert get_line_texts(apply_choices(save_and_load(game), "Wait")) == ["0.1 gold, rope, coin."]
    assert [turn for turn, _ in game.history("gold").changes()] == [0, 1]


@pytest.mark.parametrize(
    ("name", "value", "expected_message"),
    [
        ("silver", 1, "no global variable"),
        ("gold", None, "unsupported type"),
        ("gold", 2**31, "out of range"),
    ],
)
def test_invalid_assignment_is_rejected(name, value, expected_message):
    with pytest.raises(InkError, match=expected_message):
        start_game(SHOP).variables[name] = value


def test_assignment_at_earlier_turn_is_rejected():
    game = start_game(SHOP, "Wait")
    game.set_marker(0)
    with pytest.raises(InkError, match="cut off there first"):
        game.variables["gold"] = 9


@pytest.mark.parametrize(
    ("text", "value"),
    [("-4", -4), ("2.5", 2.5), ("True", True), ('"a b"', "a b"), ("-> shop", DivertTarget("shop"))],
)
def test_parse_value_accepts_ink_literals(text, value):
    assert repr(start_game(SHOP).parse_value(text)) == repr(value)


@pytest.mark.parametrize("text", ["", "(", "sword", "-> nowhere"])
def test_parse_value_rejects_invalid_literals(text):
    with pytest.raises(InkError):
        start_game(SHOP).parse_value(text)


def test_call_returns_value_and_text_and_commits_side_effects():
    game = start_game(SHOP)
    assert game.call("pay", 2) == (1, "Paid.")
    assert (game.last_turn, get_line_texts(game)) == (0, ["3 gold, rope."])
    assert get_line_texts(apply_choices(save_and_load(game), "Wait")) == ["1 gold, rope."]


def test_failing_call_is_rolled_back():
    game = start_game(SHOP)
    with pytest.raises(InkError, match="divided by zero"):
        game.call("fail")
    assert game.variables["gold"] == 3


def test_called_knot_ends_with_first_thread_and_skips_fallback_choice():
    assert start_game(SHOP).call("gossip") == (None, "Said.")


def test_jump_runs_turn_from_path():
    game = start_game(SHOP)
    game.jump("yard", "rain")
    assert (get_line_texts(game), get_choice_texts(game), game.turn.place) == (
        ["The yard in rain."],
        ["Back"],
        "yard",
    )
    assert get_line_texts(apply_choices(save_and_load(game), "Back")) == ["3 gold, rope."]


@pytest.mark.parametrize(
    ("send_request", "expected_message"),
    [
        (lambda game: game.jump("moon"), "no knot"),
        (lambda game: game.jump("yard"), "takes weather"),
        (lambda game: game.call("moon"), "no function"),
        (lambda game: game.call("pay", 1, 2), "takes price"),
        (lambda game: game.observe("silver", print), "no global variable"),
    ],
)
def test_unknown_name_or_wrong_argument_count_is_rejected(send_request, expected_message):
    with pytest.raises(InkError, match=expected_message):
        send_request(start_game(SHOP))


def test_observer_is_notified_of_changes_but_not_of_rewind():
    game, observed_values, observed_names = start_game(SHOP), [], []
    unsubscribe = game.observe("gold", lambda name, value: observed_values.append(value))
    game.observe(None, lambda name, value: observed_names.append(name))
    apply_choices(game, "Buy", "Wait").call("pay", 1)
    game.variables["gold"] = 1
    game.variables["Bag"] = game.parse_value("()")
    game.cut_off_after(0)
    unsubscribe()
    apply_choices(game, "Buy")
    assert observed_values == [2, 1]
    assert observed_names == ["gold", "gold", "Bag", "gold"]
