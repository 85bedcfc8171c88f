"""A game that uses every save feature, and helpers that compare, build and mutate saves."""

import json
import random
import struct
import zlib
from functools import cache, partial
from pathlib import Path

import msgpack

from inkterm import Game, Story
from inkterm.runtime.call_stack import iter_frames
from inkterm.values.types import format_literal
from support.stories import apply_choices

FIXTURES = Path(__file__).parents[1] / "saves" / "fixtures"
EXTERNALS = {"tide": lambda hour: f"high at {hour}"}
_pack_data = partial(msgpack.packb, unicode_errors="surrogatepass")
_unpack_data = partial(msgpack.unpackb, unicode_errors="surrogatepass")


@cache
def load_harbour_story():
    return Story.from_file(FIXTURES / "harbour.ink")


def create_full_featured_game():
    """Return a game stopped at call depth 2, with a second runner suspended."""
    game = apply_choices(
        Game(load_harbour_story(), seed=7, externals=EXTERNALS), "Roll", "Load", "Listen", "Sink"
    )
    game.restart()
    apply_choices(game, "Load", "Unload", "Load", "Rename", "Tide", "Roll", "Home", "Back")
    game.variables["coins"] = 20
    game.call("pay", 2)
    game.add_runner("radio", "radio", 88.5)
    apply_choices(game, "Spend").switch_runner("main")
    game.jump("quay")
    return apply_choices(game, "Trade", "Haggle", "Higher", "Haggle")


def use_short_segments(monkeypatch):
    for module in "saves.tree_record", "game.turn_tree":
        monkeypatch.setattr(f"inkterm.{module}.MAX_SEGMENT_NODES", 4)


def play_random_turns(game, turn_count, seed=0):
    """Play `turn_count` random turns, restarting at each ending. Return their output and variables."""
    rng, results = random.Random(seed), []
    for _ in range(turn_count):
        runner = rng.choice(sorted(game.runners))
        choice_count = len(game.runners[runner].choices)
        turn = game.choose(rng.randrange(choice_count), runner) if choice_count else game.restart()
        results.append((turn.lines, turn.choices, bool(turn.error), get_comparable_values(game.variables)))
    return results


def get_comparable_values(variables):
    return {name: get_comparison_key(value) for name, value in variables.items()}


def get_comparison_key(value):
    return repr(value), getattr(value, "inserted", None), getattr(value, "origins", None)


def get_comparable_context(context):
    frame, temps, is_thread = context
    return (
        [
            (path, kind, get_comparable_values(caller_temps), depth)
            for path, kind, caller_temps, _, depth in iter_frames(frame)
        ],
        get_comparable_values(temps),
        is_thread,
    )


def get_comparable_snapshot(snapshot):
    """Return `snapshot` in a form that supports `==`."""
    turns = [
        (
            turn,
            turn.action,
            turn.choice,
            turn.place,
            turn.turn_index,
            repr((turn.metadata.external_results, turn.host_operations)),
            dict(turn.visits),
            turn.diagnostics,
        )
        for turn in snapshot.turns
    ]
    contexts = [
        ([*map(get_comparable_context, turn.choice_contexts)], dict(turn.runners)) for turn in snapshot.turns
    ]
    histories = {
        name: (history.turns, [*map(get_comparison_key, history.values)])
        for name, history in snapshot.histories.items()
        if list(history.values) != [None]
    }
    return turns, contexts, histories, snapshot.seed, snapshot.pinned_turn_number, snapshot.visit_counts


def record_observable_behavior(game):
    """Return as JSON data the public state of `game`, and of further play from its last and middle turns."""

    def serialize_turn(turn):
        game.set_marker(turn.number)
        output = [
            [*turn.lines],
            [choice[:2] for choice in turn.choices],
            bool(turn.error),
            len(turn.warnings),
        ]
        host_names = [name for name, _ in (*turn.host_operations, *turn.metadata.external_results)]
        values = {name: format_literal(value) for name, value in game.variables.items()}
        return json.dumps([turn.runner, [*game.runners], turn.place, *output, host_names, values])

    def iter_further_turns(number):
        game.cut_off_after(number)
        for step in range(12):
            runner = sorted(game.runners)[step % 3 % len(game.runners)]
            choice_count = len(game.runners[runner].choices)
            yield serialize_turn(game.choose(step % choice_count, runner) if choice_count else game.restart())

    record = {"seed": game.seed, "marked": game.marked_turn, "last": game.last_turn}
    turns = [serialize_turn(turn) for turn in game.turns]
    record |= {"checksum": zlib.crc32("".join(turns).encode()), "last turns": turns[-25:]}
    return record | {
        "from the end": [*iter_further_turns(record["last"])],
        "from the middle": [*iter_further_turns(record["last"] // 2)],
    }


def record_branches(snapshot):
    """Return as JSON data the branches, endings and undo stack of `snapshot`, with checksums."""

    def load_game():
        return Game.from_snapshot(snapshot.story, snapshot, EXTERNALS)

    def record_branch(branch):
        (game := load_game()).switch_branch(branch.id)
        return [*branch[:6], zlib.crc32(json.dumps(record_observable_behavior(game)).encode())]

    game, undone_turn_numbers = load_game(), []
    record = {
        "branches": [*map(record_branch, game.branches)],
        "endings": [[ending.last_lines[-1].text, ending.reached_at, ending.count] for ending in game.endings],
    }
    game.redo_cut()
    while game.can_undo_cut:
        game.undo_cut()
        undone_turn_numbers.append(game.last_turn)
    return record | {"undo": undone_turn_numbers}


def decode_save_document(data):
    """Return the msgpack body of the save `data`, with its chapters decoded."""
    document = _unpack_data(data[14:])
    return document | {
        "chapters": [_unpack_data(zlib.decompress(chapter)) for chapter in document["chapters"]]
    }


def build_save_bytes(document, version=2):
    """Encode `document` as docs/save-format.md specifies. A `bytes` chapter is already compressed."""
    if isinstance(chapters := document.get("chapters"), list):
        chapters = [
            chapter if isinstance(chapter, bytes) else zlib.compress(_pack_data(chapter))
            for chapter in chapters
        ]
        document = document | {"chapters": chapters}
    body = _pack_data(document)
    return b"\x89INKSAVE" + struct.pack(">HI", version, zlib.crc32(version.to_bytes(2) + body)) + body


_FUZZ_VALUES = [
    *(None, True, False, 0, 1, 2, -1, 7, 2**31 - 1, 2**31, 2**63, -(2**40), 1.5, 1e300, float("nan")),
    *("", "x", "#seed", "#visit quay", "quay", "quay.0", "0.0", ".^.^.^", "resume", "jump", "assign", "call"),
    *([], [0], [[]], {}, {"x": 0}, ["ref", "#seed", 0], ["ref", "bids", 2], ["divert", "nowhere"]),
    *({"^var": "#seed", "ci": 0}, {"^var": "purse", "ci": 2}, {"list": {"No.such": 1}}, {"^->": "0.999"}),
]


def mutate_document(document, rng):
    """Delete or rename a random entry of `document`, or replace it with a fuzz value or another entry."""
    entries, pending = [], [document]
    while pending:
        parent = pending.pop()
        for key in parent if isinstance(parent, dict) else range(len(parent)):
            entries.append((parent, key))
            if isinstance(parent[key], list | dict):
                pending.append(parent[key])
    parent, key = rng.choice(entries)
    same_type_values = [
        other[other_key] for other, other_key in entries if type(other[other_key]) is type(parent[key])
    ]
    match rng.randrange(6):
        case 0:
            del parent[key]
        case 1 if isinstance(parent, dict):
            parent[rng.choice([value for value in _FUZZ_VALUES if isinstance(value, str)])] = parent.pop(key)
        case 2 | 3 | 4 if not isinstance(parent[key], list | dict):
            parent[key] = rng.choice(same_type_values)
        case _:
            parent[key] = msgpack.unpackb(msgpack.packb(rng.choice(_FUZZ_VALUES)))
