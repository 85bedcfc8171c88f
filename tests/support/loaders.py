"""Edits and saves on which the three appliers of an exported plan must agree, with Python's results."""

import json
import random
from functools import cache
from typing import NamedTuple

import msgspec

from inkterm import Game, InkError, Story, align, compile_source
from inkterm.errors import MigrationError
from inkterm.migration import parse_rules
from inkterm.migration.export import PlanLoader
from inkterm.migration.export.builder import ExportedUpgrade
from inkterm.migration.export.loader import InktermRuntime
from inkterm.saves.inkle.reader import StoryMismatchError
from inkterm.saves.inkle.save_points import create_saves
from inkterm.saves.inkle.schema import DEFAULT_FLOW
from inkterm.saves.inkle.writer import flatten_flows, format_document
from support.stories import read_fixture_story

CARAVAN = read_fixture_story("caravan")
VERSION_TAG = {"-> camp\n\n== camp": "# version: 2\n-> camp\n\n== camp"}
_GAME_COUNT, _TURN_COUNT = 4, 9
WRONG_VALUES = None, True, -7, 999, 1.5, "nowhere.0", [], {}


class Scenario(NamedTuple):
    edits: dict[str, str]
    rules: str = ""
    other_edits: dict[str, str] | None = None
    """Those of a second old version."""
    source: str = CARAVAN


SCENARIOS = {
    "unchanged": Scenario({}),
    "renames": Scenario(
        {
            "debt": "owed",
            "bids": "offers",
            "haggle": "bargain",
            "fire": "embers",
            "salt": "spice",
            "oasis": "well",
        }
    ),
    "names of object properties": Scenario({"debt": "constructor", "dunes": "__proto__", "bids": "toString"}),
    "lines inserted": Scenario(
        {
            "<- chores": "A camel groans.\n<- chores",
            "[Haggle] ->": "[Haggle] You begin.\n  ->",
            "Sand.": "Hot.\nSand.",
        }
    ),
    "choices edited": Scenario(
        {
            "+ [Ride on]": "+ {CHOICE_COUNT() > 3} [Wait {&once|twice} # idle] -> camp\n+ [Ride away]",
            "* [Ask the way]": "* [Ask the way at night {night}]",
            "+ [Flatter]\n  ~ bids--\n": "",
        }
    ),
    "choice in an empty thread": Scenario({"== chores\n": "== chores\n* [Mend a strap] -> camp.fire\n"}),
    "choice after a thread": Scenario(
        {"-> next\n": "-> next\n* [Sleep, night {night}] -> camp\n"},
        source=CARAVAN.replace("+ [Trade", "+ {water > 4} [Trade")
        .replace("+ [Ride", "+ {water > 4} [Ride")
        .replace("{water > 0} ", ""),
    ),
    "choice that fails": Scenario({"+ [Buy]": "+ {LIST_RANGE(load, 1, 2) * 2} [Beg] ->->\n+ [Buy]"}),
    "list and defaults edited": Scenario(
        {"(salt), silk, tea": "wool, silk, (tea)", "water = 5": "water = 9", "debt = 0.5": "debt = 2.0"}
    ),
    "state added": Scenario(
        {
            "VAR water": "VAR insults = 0\nVAR water",
            "  ~ bids += 2": "  ~ bids += 2\n  ~ insults++",
            "~ temp bids = 0": "~ temp bids = 0\n~ temp tax = 2.0",
            "The price is now": "{market} {haggle} {dunes} {tax} {insults} The price is now",
        }
    ),
    "variable retyped": Scenario(
        {
            'VAR guide = "nobody"': "LIST Guides = nobody, elder\nVAR guide = nobody",
            '"Ödön, the \\"elder\\""': "elder",
        }
    ),
    "every choice hidden": Scenario({"* Insult": "* {false} Insult", "+ [Flatter]": "+ {false} [Flatter]"}),
    "knots removed": Scenario(
        {
            CARAVAN[CARAVAN.index("== haggle") : CARAVAN.index("== oasis")]: "",
            CARAVAN[CARAVAN.index("== dunes") : CARAVAN.index("== scout")]: "",
            " -> haggle(bids) ->": "",
            "~ next = -> dunes": "",
        }
    ),
    "divert target removed": Scenario(
        {CARAVAN[CARAVAN.index("== dunes") : CARAVAN.index("== scout")]: "", "~ next = -> dunes": ""},
        source=CARAVAN.replace("-> camp\n\n== camp", "The camels kneel.\n+ [Dismount] -> camp\n\n== camp"),
    ),
    "rules": Scenario(
        VERSION_TAG,
        '[upgrade."2"]\nset.water = "water * 10 + camp"\nset.load = "load + tea"\nredirect.oasis = "dunes"\n'
        'set.next = "IF(next == -> dunes, -> camp, next)"',
    ),
    "rule that fails": Scenario(VERSION_TAG, '[upgrade."2"]\nset.water = "IF(load, 1, 2) + load * camp"'),
    "rule that needs a path": Scenario(VERSION_TAG, """[upgrade."2"]\nset.water = 'TAKEN("market: Buy")'"""),
    "rule on a reordered list": Scenario(
        {
            "~ stock": "# version: 2\n~ stock",
            "Goods": "Wares",
            "silk, tea, a, b, c": "c, b, a, tea, silk",
            "Sand.": "{LIST_RANDOM(stock)}",
        },
        '[upgrade."2"]\nset.load = "load + Goods.tea"',
        source=CARAVAN.replace("tea", "tea, a, b, c")
        .replace("VAR water", "VAR stock = ()\nVAR water")
        .replace("-> camp\n\n== camp", "~ stock = LIST_ALL(Goods)\n-> camp\n\n== camp"),
    ),
    "integer becomes a float": Scenario({"water = 5": "water = 5.5"}),
    "knot becomes a tunnel": Scenario(
        {
            "[Ride on] -> next": "[Ride on] -> oasis -> camp",
            "dunes\n+ [Make camp] -> camp": "dunes\n+ [Make camp] ->->",
        }
    ),
    "caller removed": Scenario(
        {
            CARAVAN[CARAVAN.index("== market") : CARAVAN.index("== haggle")]: "",
            "market(water)": "haggle(water)",
        }
    ),
    "redirect into a tunnel": Scenario(
        VERSION_TAG | {"== oasis": "== stroll\n+ [Walk on] ->->\n== oasis"},
        '[upgrade."2"]\nredirect.haggle = "stroll"',
    ),
    "menu inserted at the start": Scenario(
        {
            "VAR water": "VAR pace = 0\nVAR water",
            "-> camp\n\n== camp": "* [Hurry]\n~ pace = 2\n* [Dawdle]\n~ pace = 1\n- -> camp\n\n== camp",
            "Sand.": "Sand for {10 / pace} days.",
        }
    ),
    "two old versions": Scenario(
        {"Sand.": "Hot.\nSand."}, other_edits={"water = 5": "water = 7", "Palms": "A\nB"}
    ),
}


def apply_edits(source, edits):
    for old_text, new_text in edits.items():
        assert old_text in source, old_text
        source = source.replace(old_text, new_text)
    return source


def remove_stamp(save):
    """Return `save` as inkle's runtime writes it."""
    return format_document({key: value for key, value in json.loads(save).items() if key != "inktermVersion"})


@cache
def generate_saves(source):
    """Return saves of the unedited story at every kind of point, in each format, then invalid ones."""
    story, saves = Story.from_json(compile_source(source).json), []
    for seed in range(_GAME_COUNT):
        game, rng = Game(story, seed=seed), random.Random(seed)
        if seed == 0:
            game.add_runner("scout", "scout")
        for _ in range(_TURN_COUNT):
            game.choose(rng.randrange(len(game.turn.choices)))
            saves += [
                save if seed == 1 else remove_stamp(save) for save in create_saves(game.snapshot()).values()
            ]
    state = json.loads(saves[-1])
    saves.append(format_document(flatten_flows(state) | {"inkSaveVersion": 8}))
    changes = [
        {"visitCounts": state["visitCounts"] | {"cellar.0.c-4": 1}},
        {"inktermVersion": "123abc"},
        {"variablesState": {"gold": 1}},
        {"visitCounts": None},
        {"flows": {DEFAULT_FLOW: {"callstack": {"threads": []}, "currentChoices": []}}},
    ]
    return [*saves, *(format_document(state | change) for change in changes), saves[0][:200], "[]"]


def iter_damaged_values(value, key=""):
    """Yield copies of the JSON `value` in which one field is missing, or has another type or a false path.

    No loader can tell that a well-formed variable or flag is wrong, so such copies are omitted.
    """
    is_undetectable = {"exp": [True], "temp": [{}], "^var": ["nowhere.0"]}.get(key, []).__contains__
    yield from (other for other in WRONG_VALUES if not is_undetectable(other) and repr(other) != repr(value))
    if isinstance(value, dict):
        for name, item in value.items():
            if "temp" not in (key, name):
                yield {other_name: other for other_name, other in value.items() if other_name != name}
            yield from (value | {name: damaged} for damaged in iter_damaged_values(item, name))
    elif isinstance(value, list) and value:
        yield from ([*value[:-1], damaged] for damaged in iter_damaged_values(value[-1]))


def generate_damaged_saves(source):
    """Return stamped saves in a tunnel, at its choices and in mid-turn, each with one damaged field."""
    game = Game(Story.from_json(compile_source(source).json), seed=0)
    for text in ("Trade", "Buy", "Trade", "Haggle"):
        game.choose([choice.text for choice in game.turn.choices].index(text))
    states = [json.loads(save) for save in create_saves(game.snapshot()).values()][:2]
    return [format_document(damaged) for state in states for damaged in iter_damaged_values(state)]


class RecordingRuntime(InktermRuntime):
    def __init__(self, story):
        super().__init__(story, {})
        self.calls = []

    def generate_choices(self, state):
        choices = super().generate_choices(state)
        self.calls.append({"state": json.loads(remove_stamp(format_document(state))), "result": choices})
        return choices

    def run_program(self, story_json, state):
        values, error = super().run_program(story_json, state)
        self.calls.append(
            {"state": json.loads(remove_stamp(format_document(state))), "result": values, "error": error}
        )
        return values, error


def _migrate_save(loader, save):
    runtime = RecordingRuntime(loader.story)
    try:
        result = loader.migrate_state(save, runtime=runtime)
        expected = {"state": json.loads(result.state_json), "reviews": [f.message for f in result.findings]}
    except InkError as error:
        codes = {StoryMismatchError: "unknown-version", MigrationError: "rule-failed"}
        is_newer = "Update inkterm" in str(error)
        expected = {"error": "newer-version" if is_newer else codes.get(type(error), "damaged-save")}
    return {"save": save, "calls": runtime.calls, "expected": expected}


@cache
def create_fixture(name, *, is_damaged=False):
    """Return the plan and the new story of a scenario, and for each save Python's result and runs of ink."""
    edits, rules, other_edits, source = SCENARIOS[name]
    story_json = compile_source(apply_edits(source, edits)).json
    new_story, old_edits = Story.from_json(story_json), [other_edits, {}] if other_edits else [{}]
    old_stories = [Story.from_json(compile_source(apply_edits(source, edits)).json) for edits in old_edits]
    alignments = [align(story, new_story, parse_rules(rules)) for story in old_stories]
    loader = PlanLoader(alignments)
    saves = generate_saves(source)
    if is_damaged:
        saves = [*generate_damaged_saves(source), *generate_damaged_saves(apply_edits(source, edits))]
    return {
        "plan": loader.plan,
        "tableNames": [
            *loader.plan["upgrades"][-1],
            *msgspec.to_builtins(alignments[-1].get_cached(ExportedUpgrade).tables),
        ],
        "story": story_json,
        "cases": [_migrate_save(loader, save) for save in saves],
    }
