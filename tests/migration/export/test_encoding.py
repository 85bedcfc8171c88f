"""Each compact encoding of the exported plan gives back what it was built from."""

import base64
import random

import pytest

from inkterm.migration.export import encoding


def create_path(rng):
    return ".".join(rng.choice(["a", "a-1", "ab", "0"]) for _ in range(rng.randint(1, 4)))


@pytest.mark.parametrize("seed", range(20))
def test_lookups_return_the_encoded_entries(seed):
    rng = random.Random(seed)
    paths = {create_path(rng): rng.choice([None, create_path(rng)]) for _ in range(20)}
    containers = encoding.encode_containers(paths)
    assert {path: encoding.map_container(containers, path) for path in paths} == paths

    targets = [None, *((create_path(rng), rng.randrange(9)) for _ in range(3))]
    positions = {(path, rng.randrange(9)): rng.choice(targets) for path in [*paths] * 3}
    runs = encoding.encode_runs(positions, containers)
    for position, new_position in positions.items():
        assert encoding.map_position(runs, containers, *position) == (
            new_position and encoding.join_path(*new_position)
        )

    regions = {path: rng.randrange(4) for path in paths}
    table = encoding.encode_prefix_table(regions, 0)
    assert {path: encoding.look_up_prefix(table, path, 0) for path in paths} == regions

    members = {rng.randrange(30) for _ in range(seed)}
    assert {
        region for region in range(40) if encoding.is_in_set(encoding.encode_set(members), region)
    } == members


def test_renamed_knot_takes_one_entry():
    paths = {"hall": "lobby", "hall.0.c-0": "lobby.0.c-0", "hall.0.c-1": "lobby.0.c-1", "yard": "yard"}
    assert encoding.encode_containers(paths) == {"hall": "lobby"}


@pytest.mark.parametrize(("max_length", "max_pass_count"), [(5000, 10), (1340, 40)])
def test_filter_passes_its_keys_and_few_others(max_length, max_pass_count):
    keys = [f"hall.0.c-{index}.0" for index in range(2000)]
    text = encoding.encode_filter(keys[:1000], max_length)
    bits = base64.b64decode(text)
    assert len(text) <= max_length
    assert all(encoding.is_in_filter(bits, key) for key in keys[:1000])
    assert sum(encoding.is_in_filter(bits, key) for key in keys[1000:]) < max_pass_count


def flatten_table(tree, parent=""):
    table = {}
    for name, entry in tree.items():
        path = encoding.join_path(parent, name) if name else parent
        table |= flatten_table(entry, path) if isinstance(entry, dict) else {path: entry}
    return table


@pytest.mark.parametrize("seed", range(20))
def test_nested_table_keeps_every_key(seed):
    rng = random.Random(seed)
    keys = [
        "",
        "a..b",
        'name="^End."',
        *(f"{rng.choice(['hall', 'name'])}.{create_path(rng)}" for _ in range(30)),
    ]
    table = {key: index for index, key in enumerate(keys)}
    assert flatten_table(encoding.nest_table(table)) == table


def test_keys_are_nested_under_a_shared_prefix():
    table = {"kitchen": 1, "kitchen.0.c-0": 2, "kitchen.0.c-1": 3, "yard.0": 4}
    assert encoding.nest_table(table) == {"kitchen": {"": 1, "0.c-0": 2, "0.c-1": 3}, "yard.0": 4}


def test_messages_share_their_repeated_parts():
    messages = [f"A save in the knot {name} continues nearby." for name in ("hall", "yard")] + ["Other."]
    parts, phrases = encoding.encode_messages(messages)
    assert (parts, phrases) == (
        [[0, " hall", 1], [0, " yard", 1], ["Other."]],
        ["A save in the knot", " continues nearby."],
    )
