"""The tables of a `MigrationPlan`, its serialization, and its use by the strategies."""

import json
import os
import subprocess
import sys
from textwrap import dedent

import pytest
from support.migrations import compile_with_edits
from support.stories import compile_story, round_trip_snapshot, start_game

from inkterm import MigrationError, align, migrate
from inkterm.migration import get_plan, parse_rules
from inkterm.migration.api import STRATEGY_CLASSES
from inkterm.saves.record import Strategy

SOURCE = """
    LIST Herbs = Basil, Tyme
    VAR coins = 0
    VAR basket = ()
    VAR home = -> market
    VAR mood = "glum"
    VAR rested = false
    -> market
    === market
    ~ temp price = 3
    ~ temp spare = 1
    The market square is busy on day {market}, {TURNS_SINCE(-> market)} turns in.
    * [Sell the hat]
      ~ coins += price
    * {coins > 0} [Buy herbs]
      ~ basket += Tyme
    + [Rest on the bench]
      ~ rested = true
    - -> gossip ->
    The price is still {price}, and you feel {mood}. -> home
    === gossip
    A neighbour leans over the fence.
    + [Nod politely] ->->
"""
EDITS = {
    "coins > 0": "coins > 1",
    "coins": "purse",
    "market\n": "bazaar\n",
    "{market}": "{bazaar}",
    "market)": "bazaar)",
    "~ temp spare = 1\n": "",
    "price = 3": "cost = 3",
    "+= price": "+= cost",
    "{price}": "{cost}",
    "Herbs = Basil": "Greens = Dill, Basil",
    "Tyme": "Thyme",
    "glum": "gloomy",
    "rested = false": "rested = 0",
    "A neighbour": "~ temp weather = 2\nA neighbour",
}
CHOICES = ["Sell the hat", "Nod politely", "Buy herbs"]


@pytest.fixture
def new_story():
    return compile_with_edits(SOURCE, EDITS)


@pytest.fixture
def plan(new_story):
    return get_plan(align(compile_story(SOURCE), new_story))


@pytest.fixture
def snapshot():
    return round_trip_snapshot(start_game(SOURCE, *CHOICES))


def find_choice_path(source, choices, text):
    turn = start_game(source, *choices).turn
    return next(choice.choice_point_path for choice in turn.choices if choice.text == text)


def test_serialized_plan_has_pinned_keys_and_tables(plan, new_story):
    data = json.loads(json.dumps(plan.to_data()))
    position_tables = {key: data.pop(key) for key in ("positions", "divert_targets", "visit_counts")}
    assert {key: table["market"] for key, table in position_tables.items()} == dict.fromkeys(
        position_tables, "bazaar"
    )
    assert data.pop("turn_counts")["market"] == "bazaar"
    assert data == {
        "old_identity": compile_story(SOURCE).identity,
        "new_identity": new_story.identity,
        "deleted_choices": [],
        "changed_choices": [find_choice_path(SOURCE, CHOICES[:2], "Buy herbs")],
        "variables": {
            "Herbs": "Greens",
            "coins": "purse",
            **{name: name for name in ("basket", "home", "mood", "rested")},
        },
        "retyped_variables": {"rested": ["bool", "int"]},
        "tuning_variables": ["home", "mood"],
        "forwarding_knots": [],
        "value_program": None,
        "history_program": None,
        "redirects": {},
        "removed_texts": {},
        "temps": {"market": {"price": "cost", "spare": None}},
        "inherited_temps": {"price": "cost"},
        "added_temps": [["gossip", "weather"]],
        "list_origins": {"Herbs": "Greens"},
        "list_items": {"Herbs.Basil": ["Greens", "Basil", 2], "Herbs.Tyme": ["Greens", "Thyme", 3]},
        "added_list_items": [["Greens", "Dill", 1]],
    }


def test_positions_map_choice_points_and_tunnel_calls(plan, snapshot, new_story):
    saved_turn, new_turn = snapshot.turns[-1], migrate(snapshot, new_story).game.turn
    assert plan.positions[saved_turn.choices[0].choice_point_path] == new_turn.choices[0].choice_point_path
    ((old_call_path, *_), _, _), ((new_call_path, *_), _, _) = (
        turn.choice_contexts[0] for turn in (saved_turn, new_turn)
    )
    assert new_call_path.startswith("bazaar.")
    assert plan.positions[old_call_path] == new_call_path


def test_rules_and_removed_literals_are_recorded():
    new_story = compile_with_edits(SOURCE, {"Rest on the bench": "Rest on a bench"})
    rules = parse_rules('choice."market: Sell the hat" = false')
    plan = get_plan(align(compile_story(SOURCE), new_story, rules))
    path = find_choice_path(SOURCE, [], "Sell the hat")
    assert plan.deleted_choices == {path}
    assert path not in plan.positions
    assert plan.removed_texts == {"Rest on the bench": 1}


def test_plan_is_cached_per_alignment(new_story):
    alignment, other_alignment = (align(compile_story(SOURCE), new_story) for _ in range(2))
    assert get_plan(alignment) is get_plan(alignment)
    assert get_plan(alignment) is not get_plan(other_alignment)


def test_serialized_plan_is_independent_of_hash_seed():
    script = """
        import json, sys
        from inkterm import Story, align
        from inkterm.migration import get_plan
        print(json.dumps(get_plan(align(*map(Story.from_json, json.load(sys.stdin)))).to_data()))
    """
    stories = compile_story(SOURCE), compile_with_edits(SOURCE, {**EDITS, "Dill": "Mint, Rue, Sage, Dill"})
    stdin_text = json.dumps(
        [
            json.dumps(
                {"inkVersion": story.version, "root": story.root.content, "listDefs": story.list_definitions}
            )
            for story in stories
        ]
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", dedent(script)],
            input=stdin_text,
            text=True,
            env=os.environ | {"PYTHONHASHSEED": hash_seed},
        )
        for hash_seed in ("1", "2")
    }
    assert outputs == {json.dumps(get_plan(align(*stories)).to_data()) + "\n"}


def test_alignment_of_other_versions_is_rejected(snapshot, new_story):
    alignment = align(snapshot.story, compile_with_edits(SOURCE, {"busy": "empty"}))
    with pytest.raises(MigrationError, match=f"alignment maps story version.*{new_story.identity}"):
        migrate(snapshot, new_story, alignment=alignment)


def test_every_strategy_has_a_class():
    assert STRATEGY_CLASSES.keys() == set(Strategy)
