"""Valid JSON that is a malformed story causes an InkError or a turn error, and no other exception."""

import json
import random
from contextlib import suppress

import pytest
from support.stories import ALL_STATE_TYPES, round_trip_snapshot

from inkterm import Game, InkError, Story, compile_source, limits

COMMANDS = "ev /ev str /str out pop du ~ret ->-> thread done end visit seq # /# <> nop void rnd srnd lrnd"
OPERATORS = "+ - / % == && ! ? L^ POW MIN LIST_ALL LIST_MIN range listInt turns readc choiceCnt"
KEYS = "-> ->t-> f() x() * VAR? VAR= temp= CNT? ^-> ^var # #f #n flg var c re exArgs list origins"
FUZZ_TOKENS = [
    *COMMANDS.split(),
    *OPERATORS.split(),
    *("", "^", "\n", "^\ud800", ".", ".^", ".^.^.^.^.^.^", "0", "0.1", "²", "$r", "#seed", "global decl"),
    *(
        None,
        True,
        -1,
        0,
        7,
        31,
        2**70,
        10**400,
        1e300,
        float("nan"),
        [],
        {},
        [[]],
        [None],
        {"list": {"x": 1}},
    ),
]


def mutate_story_json(text, rng):
    """Return the JSON `text` with one to four elements deleted, replaced, inserted or copied."""
    document = json.loads(text)
    nodes = [document]
    for node in nodes:
        nodes += [
            child for child in (node if type(node) is list else node.values()) if type(child) in (list, dict)
        ]
    for node in rng.sample(nodes, rng.randint(1, 4)):
        source_node = rng.choice([candidate for candidate in nodes if candidate])
        copied_token = source_node[rng.choice(get_keys(source_node))]
        token = json.loads(json.dumps(rng.choice([rng.choice(FUZZ_TOKENS), copied_token])))
        mutation_selector = rng.random()
        if node and mutation_selector < 0.3:
            del node[rng.choice(get_keys(node))]
        elif node and mutation_selector < 0.7:
            node[rng.choice(get_keys(node))] = token
        elif type(node) is list:
            node.insert(rng.randint(0, len(node)), token)
        else:
            node[rng.choice(KEYS.split())] = token
    return json.dumps(document)


def get_keys(node):
    return range(len(node)) if type(node) is list else list(node)


def exercise_story(text, rng):
    """Load, play, save and rewind the story in `text`. Return whether an error was reported."""
    try:
        story = Story.from_json(text)
        game = Game(story, seed=1, externals={"roll": lambda *values: len(values)})
    except InkError:
        return True
    for knot in ("", *story.knots):
        with suppress(InkError):
            story.tags_at(knot)
    for _ in range(15):
        if game.turn.choices:
            game.choose(rng.randrange(len(game.turn.choices)))
        else:
            game.restart()
        with suppress(InkError):
            if rng.random() < 0.1:
                game.call("double", 2)
            elif rng.random() < 0.1:
                game.jump("hall")
    with suppress(InkError):
        loaded = Game.from_snapshot(Story.from_json(text), round_trip_snapshot(game))
        assert list(loaded.turns) == list(game.turns)
        loaded.cut_off_after(rng.randrange(loaded.last_turn))
        loaded.choose(0)
    return any(turn.error for turn in game.turns)


@pytest.mark.parametrize("count_all_visits", [False, True])
def test_mutated_story_raises_only_ink_errors(monkeypatch, count_all_visits):
    monkeypatch.setattr(limits, "TURN_STEPS", 5000)
    text, rng = compile_source(ALL_STATE_TYPES, count_all_visits=count_all_visits).json, random.Random(1)
    error_flags = [exercise_story(mutate_story_json(text, rng), rng) for _ in range(150)]
    assert 30 < sum(error_flags) < 150


def test_story_cannot_declare_reserved_key_as_global():
    root = ["done", {"global decl": ["ev", "^text", {"VAR=": "#seed"}, "/ev", "end", None]}]
    with pytest.raises(InkError, match="cannot be initialized"):
        Game(Story.from_json(json.dumps({"inkVersion": 21, "root": root})))
