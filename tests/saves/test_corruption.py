"""A corrupt, inconsistent or oversized save is rejected with an InkError that names the cause."""

import random
import tracemalloc
import zlib
from contextlib import suppress

import pytest
from support.saves import (
    FIXTURES,
    build_save_bytes,
    create_full_featured_game,
    decode_save_document,
    mutate_document,
    play_random_turns,
)
from support.stories import start_game

from inkterm import Game, InkError, SaveError, Snapshot, limits
from inkterm.errors import DamagedSaveError

MINIMAL_SAVE = start_game("VAR x = 1\n* One\n* Two", 0).snapshot().to_bytes()
FULL_FEATURED_SAVE = create_full_featured_game().snapshot().to_bytes()
FORMAT_1_SAVE = (FIXTURES / "v1-eventful.inksave").read_bytes()


def create_branching_save():
    game = create_full_featured_game()
    game.enable_branches()
    game.set_marker(2)
    game.choose(0)
    game.variables["ship"] = "A long name. " * 200
    game.choose(0)
    game.variables["ship"] += "And more."
    game.rename_branch(1, "first")
    return game.snapshot().to_bytes()


BRANCHING_SAVE = create_branching_save()


def load_game(data):
    snapshot = Snapshot.from_bytes(data, "a.inksave")
    return Game.from_snapshot(snapshot.story, snapshot)


def test_every_truncation_is_rejected():
    for length in range(len(MINIMAL_SAVE)):
        with pytest.raises(DamagedSaveError, match=r"^a\.inksave is (empty|damaged: it is truncated)"):
            load_game(MINIMAL_SAVE[:length])


def test_every_bit_flip_is_rejected():
    for bit in range(8 * len(MINIMAL_SAVE)):
        corrupt_data = bytearray(MINIMAL_SAVE)
        corrupt_data[bit // 8] ^= 1 << bit % 8
        with pytest.raises(DamagedSaveError, match=r"^a\.inksave .*(checksum|header is damaged)"):
            load_game(bytes(corrupt_data))


def test_newer_format_version_is_not_reported_as_damaged():
    with pytest.raises(SaveError, match=r"save format 3.*Update inkterm") as exception_info:
        load_game(build_save_bytes({"anything": 1}, version=3))
    assert not isinstance(exception_info.value, DamagedSaveError)


@pytest.mark.parametrize(
    ("data", "expected_message"),
    [
        (b'{"inkVersion":21}', "is a story"),
        (b'{"inkSaveVersion":10}', "from inkle's runtime"),
        (b"Once upon a time", "not an inkterm save"),
    ],
)
def test_foreign_file_format_is_identified(data, expected_message):
    with pytest.raises(SaveError, match=expected_message):
        load_game(data)


def test_reader_accepts_documented_format():
    assert list(load_game(build_save_bytes(decode_save_document(FULL_FEATURED_SAVE))).turns) == list(
        create_full_featured_game().turns
    )


def replace_key(key_lists, old_key, new_key):
    key_lists[:] = [[new_key if key == old_key else key for key in keys] for keys in key_lists]


@pytest.mark.parametrize(
    ("table", "mutate_rows", "expected_cause"),
    [
        ("keys", lambda rows: replace_key(rows, "#seed", "#visit quay.0"), "no history of #seed"),
        (
            "keys",
            lambda rows: replace_key(rows, "coins", "cash"),
            "only one of it and its story has the global 'cash'",
        ),
        ("keys", lambda rows: rows.append(["cash"]), "history of cash has no record at turn 0"),
        ("keys", lambda rows: rows.append(["coins", "coins"]), "changes a key twice"),
        ("keys", lambda rows: rows[0].append("#visit quay.0"), "keys and values of turn 0 do not match"),
        ("keys", lambda rows: rows[0].reverse(), "history of #.* is malformed"),
        ("turns", lambda rows: rows[2].__setitem__(0, 0), "node id 1 is repeated"),
        ("turns", lambda rows: rows[1].__setitem__(1, 5), "unresolved index or name"),
        ("turns", lambda rows: rows[1].__setitem__(13, -1.0), "malformed"),
        ("turns", lambda rows: rows.pop(), "missing node"),
        ("inherited", lambda rows: rows.append([0, 0, 0]), "unresolved index or name"),
        ("strings", lambda rows: rows.append([0, ["a"]]), "unresolved index or name"),
        ("strings", lambda rows: rows.append([None, [[0, 0]]]), "not in order within its base"),
        (
            "strings",
            lambda rows: rows.extend([[None, ["ab"]], [0, [[0, 3]]]]),
            "not in order within its base",
        ),
        (
            "strings",
            lambda rows: rows.extend([[None, ["ab"]], [0, [[0, 2], [0, 2]]]]),
            "not in order within its base",
        ),
        ("turns", lambda rows: rows.pop(0), "has no record at turn 0"),
        ("values", lambda rows: rows.append(["ref", "#seed", 0]), "'#seed' is not a variable"),
        ("menus", lambda rows: rows[0].pop(), "do not match"),
        ("choices", lambda rows: rows[0][2].reverse(), "no call or choice"),
        ("frames", lambda rows: rows[0].__setitem__(3, 0), "unresolved index or name"),
        ("paths", lambda rows: rows.__setitem__(0, "nowhere.3"), "nowhere"),
        ("visits", lambda rows: rows[0][1].append(1), "unequal numbers of names and values"),
    ],
)
def test_invalid_table_error_names_cause(table, mutate_rows, expected_cause):
    document = decode_save_document(FULL_FEATURED_SAVE)
    mutate_rows(document["chapters"][0][table])
    with pytest.raises(DamagedSaveError, match=expected_cause):
        load_game(build_save_bytes(document))


def test_embedded_story_identity_mismatch_is_rejected():
    with pytest.raises(DamagedSaveError, match="does not match its story_identity"):
        load_game(
            build_save_bytes(
                decode_save_document(FULL_FEATURED_SAVE)
                | {"story": decode_save_document(MINIMAL_SAVE)["story"]}
            )
        )


@pytest.mark.parametrize(
    ("changes", "expected_cause"),
    [
        ({"head": 999}, "missing node 999"),
        ({"undo": [999]}, "missing node 999"),
        ({"redo": [0] * 200}, "more than 200 cuts"),
        ({"leaves": [0, 1]}, "do not match the leaves"),
        ({"branches": [1, 1]}, "do not match the leaves"),
        ({"branches": [1, 2, 3]}, "do not match the leaves"),
        ({"next_branch": 2}, "do not match the leaves"),
        ({"names": [[7, "seventh"]]}, "missing branch 7"),
        ({"names": [[1, "x" * 1001]]}, "malformed"),
        ({"keep_branches": False}, "keep_branches is false"),
        ({"head": 0}, "marked turn"),
    ],
)
def test_invalid_tree_error_names_cause(changes, expected_cause):
    document = decode_save_document(BRANCHING_SAVE)
    with pytest.raises(DamagedSaveError, match=expected_cause):
        load_game(build_save_bytes(document | {"tree": document["tree"] | changes}))


@pytest.mark.parametrize(
    ("mutate_histories", "expected_cause"),
    [
        (lambda rows: rows.pop("#seed"), "no history of #seed"),
        (lambda rows: rows.pop("coins"), "only one of it and its story has the global 'coins'"),
        (lambda rows: rows["coins"][0].reverse(), "history of coins"),
        (lambda rows: rows["coins"][0].pop(), "history of coins"),
    ],
)
def test_invalid_format_1_history_error_names_cause(mutate_histories, expected_cause):
    document = decode_save_document(FORMAT_1_SAVE)
    mutate_histories(document["chapters"][0]["histories"])
    with pytest.raises(DamagedSaveError, match=expected_cause):
        load_game(build_save_bytes(document, version=1))


@pytest.mark.parametrize(
    ("data", "version", "seed"),
    [(FULL_FEATURED_SAVE, 2, 0), (BRANCHING_SAVE, 2, 1), (BRANCHING_SAVE, 2, 2), (FORMAT_1_SAVE, 1, 3)],
    ids=["one branch", "branches", "branches again", "format 1"],
)
def test_mutated_save_raises_only_ink_errors(data, version, seed):
    rng, loaded_count, story = random.Random(seed), 0, Snapshot.from_bytes(data).story
    for _ in range(200):
        document = decode_save_document(data)
        mutate_document(document, rng)
        with suppress(InkError):
            game = Game.from_snapshot(story, Snapshot.from_bytes(build_save_bytes(document, version)))
            game.compare_branches(game.branches[0].id, game.branches[-1].id)
            assert all(ending.count for ending in game.endings)
            loaded_count += 1
            game.snapshot().to_inkle_json()
            play_random_turns(game, 6, rng.random())
            game.cut_off_after(rng.randint(0, game.last_turn))
            play_random_turns(game, 6, rng.random())
            game.snapshot().to_bytes()
    assert 20 < loaded_count < 180


def encode_array_header(count):
    return b"\xdd" + count.to_bytes(4)


@pytest.mark.parametrize(
    ("create_chapters", "expected_cause"),
    [
        (lambda: [zlib.compress(bytes(limits.SAVE_PART_BYTES * 8), 1)], "decompresses past the limit"),
        (lambda: [zlib.compress(bytes(limits.SAVE_PART_BYTES), 1)] * 1000, "decompresses past the limit"),
        (
            lambda: [
                zlib.compress(encode_array_header(3000) + (encode_array_header(1000) + b"\x80" * 1000) * 3000)
            ],
            "over the limit",
        ),
        (lambda: [zlib.compress(encode_array_header(50_000) * 900 + bytes(50_000))], "malformed"),
        (lambda: [zlib.compress(b"\x91" * 50_000 + b"\0")], "malformed"),
    ],
    ids=["one chapter", "many chapters", "many items", "overstated array lengths", "nesting"],
)
def test_decompression_bombs_are_rejected_within_bounded_memory(create_chapters, expected_cause, monkeypatch):
    monkeypatch.setattr(limits, "SAVE_PART_BYTES", 4 << 20)
    monkeypatch.setattr(limits, "SAVE_BYTES", 8 << 20)
    monkeypatch.setattr(limits, "SAVE_PART_ITEMS", 100_000)
    data = build_save_bytes(decode_save_document(MINIMAL_SAVE) | {"chapters": create_chapters()})
    tracemalloc.start()
    try:
        with pytest.raises(DamagedSaveError, match=expected_cause):
            load_game(data)
        assert tracemalloc.get_traced_memory()[1] < len(data) + (24 << 20)
    finally:
        tracemalloc.stop()


def test_runner_tables_count_towards_size_limit(monkeypatch):
    game = start_game("* One\n== side\n-> DONE")
    for number in range(300):
        game.add_runner(str(number), "side")
    data = game.snapshot().to_bytes()
    monkeypatch.setattr(limits, "SAVE_BYTES", 1 << 20)
    with pytest.raises(DamagedSaveError, match="past the limit"):
        load_game(data)
