"""The fast path for lines gives the result of the general token stream."""

import random

import pytest

from inkterm.runtime import output
from inkterm.runtime.output import BEGIN_TAG, CALL, END_TAG, GLUE, NEWLINE, RETURN

EVENTS = ["a", "b ", " c", " ", "", NEWLINE, NEWLINE, GLUE, CALL, RETURN, BEGIN_TAG, END_TAG]


def test_fast_path_matches_token_stream(monkeypatch):
    rng = random.Random(1)
    samples = [
        tuple(rng.choices(EVENTS[: rng.choice([8, 10, 12])], k=rng.randint(1, 14))) for _ in range(5000)
    ]
    actual = [*map(output._build_lines, samples)]
    monkeypatch.setattr(output, "_match_simple_line", lambda *_: None)
    for events, lines in zip(samples, actual, strict=True):
        assert lines == output._build_lines(events), events


@pytest.mark.parametrize(("block_count", "capacity"), [(0, 10), (25, 25)])
def test_line_cache_capacity_grows_with_translated_block_count(monkeypatch, block_count, capacity):
    monkeypatch.setattr(output, "_MIN_CACHE_CAPACITY", 10)
    monkeypatch.setattr(output, "_cached_lines", {})
    sizes = []
    for number in range(60):
        assert output.make_lines([str(number)], 2, block_count)[0].text == str(number)
        sizes.append(len(output._cached_lines))
    assert max(sizes) == capacity
