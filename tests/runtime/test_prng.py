"""Compares the closed-form PRNG functions with the full .NET generator and with inkle's runtime."""

import random

import pytest
from support.games import play_and_get_transcript

from inkterm.runtime.prng import generate_samples, get_first_sample, get_shuffle_index

BOUNDARY_SEEDS = [0, 1, -1, 161803397, 161803398, 161803399, 2**31 - 1, -(2**31), 2**31, 2**32 + 5]
SEEDS = (
    BOUNDARY_SEEDS
    + random.Random(1).sample(range(-(2**31), 2**31), 300)
    + random.Random(2).sample(range(10**8), 100)
)


def test_generator_matches_dotnet_samples():
    assert generate_samples(0, 3) == [1559595546, 1755192844, 1649316166]
    assert generate_samples(42, 3) == [1434747710, 302596119, 269548474]


def test_first_sample_matches_full_generator():
    assert [get_first_sample(seed) for seed in SEEDS] == [generate_samples(seed, 1)[0] for seed in SEEDS]


@pytest.mark.parametrize("count", [1, 5, 55, 130])
def test_shuffle_index_matches_full_generator(count):
    for seed in SEEDS:
        remaining = list(range(count))
        expected = [remaining.pop(sample % len(remaining)) for sample in generate_samples(seed, count)]
        assert [get_shuffle_index(seed, count, index) for index in range(count)] == expected


def test_seeded_story_matches_inky_output():
    source = """
        LIST Bag = (rope), (coin), (map)
        ~ SEED_RANDOM(235)
        - (top)
        {RANDOM(1, 100)} {LIST_RANDOM(Bag)} {~a|b|c}
        + {top < 3} [again] -> top
        + -> END
    """
    assert play_and_get_transcript(source, 0, 0) == ["31 coin c", "98 rope b", "43 rope a"]
