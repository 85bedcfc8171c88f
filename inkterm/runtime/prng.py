"""The samples of .NET's seeded `System.Random`, which ink reseeds for every random number and shuffle."""

from functools import lru_cache

from inkterm.values.numbers import INT_MAX, INT_MIN, wrap_to_int32
from inkterm.values.work import get_meter

_SEED_OFFSET = 161803398
_STATE_SIZE = 55
_MAX_UNCACHED_INDEX, _MAX_UNCACHED_BRANCH_COUNT = 4, 64
_STEPS_PER_SEEDING, _STEPS_PER_SAMPLE = 1500, 10


def get_first_sample(seed: int) -> int:
    """Return `generate_samples(seed, 1)[0]` in constant time."""
    return (
        _FIRST_INTERCEPT + _FIRST_SLOPE * (seed if 0 <= seed <= INT_MAX else _get_seed_magnitude(seed))
    ) % INT_MAX


def get_shuffle_index(seed: int, branch_count: int, index: int) -> int:
    """Return element `index` of the permutation of `range(branch_count)` for `seed`."""
    if index == 0:
        return get_first_sample(seed) % branch_count
    if (
        index < _MAX_UNCACHED_INDEX
        and 0 <= seed <= _SEED_OFFSET
        and branch_count <= _MAX_UNCACHED_BRANCH_COUNT
    ):
        # Each game has another seed, so the cache misses as often as it hits at the start of a shuffle.
        remaining = [*range(branch_count)]
        for intercept, slope in _COEFFICIENT_PREFIXES[index]:
            branch: int = remaining.pop((intercept + slope * seed) % INT_MAX % branch_count)
            branch_count -= 1
        return branch
    # Most games use only the start of a long shuffle, so prefixes of doubling length are computed.
    length = min(branch_count, 2 << index.bit_length())
    if meter := get_meter():
        seeding_work = _STEPS_PER_SEEDING if _get_seed_magnitude(seed) > _SEED_OFFSET else 0
        meter.charge_cached_work(
            (seed, branch_count, length), seeding_work + _STEPS_PER_SAMPLE * length + branch_count
        )
    return _compute_permutation_prefix(seed, branch_count, length)[index]


@lru_cache(1024)
def _compute_permutation_prefix(seed: int, branch_count: int, length: int) -> list[int]:
    remaining = list(range(branch_count))
    magnitude = _get_seed_magnitude(seed)
    if magnitude <= _SEED_OFFSET:
        coefficients = _compute_linear_coefficients(length)
        samples = [(intercept + slope * magnitude) % INT_MAX for intercept, slope in coefficients]
    else:
        samples = generate_samples(seed, length)
    return [remaining.pop(sample % len(remaining)) for sample in samples]


def generate_samples(seed: int, count: int) -> list[int]:
    """Return `count` samples of Knuth's subtractive generator, with .NET's constants and int32 overflow."""
    size = _STATE_SIZE
    state = [0] * size
    previous, current = _SEED_OFFSET - _get_seed_magnitude(seed), 1
    state[-1] = previous
    for step in range(1, size):
        state[21 * step % size - 1] = current
        previous, current = current, _subtract_modular(previous, current)
    for step in range(4 * size):
        state[step % size] = _subtract_modular(state[step % size], state[(step + 31) % size])
    samples = []
    for step in range(count):
        state[step % size] = sample = _subtract_modular(state[step % size], state[(step + 21) % size])
        samples.append(sample)
    return samples


def _get_seed_magnitude(seed: int) -> int:
    return min(abs(wrap_to_int32(seed)), INT_MAX)


def _subtract_modular(left: int, right: int) -> int:
    difference = left - right if INT_MIN <= left - right <= INT_MAX else wrap_to_int32(left - right)
    return difference + INT_MAX if difference < 0 else difference


@lru_cache(64)
def _compute_linear_coefficients(count: int) -> list[tuple[int, int]]:
    """Return the intercept and slope of each of the first `count` samples as a function of the seed.

    A sample is linear modulo INT_MAX unless seeding overflows. That requires a seed above _SEED_OFFSET, and
    never affects the first sample.
    """
    pairs = zip(generate_samples(0, count), generate_samples(1, count), strict=True)
    return [(at_zero, at_one - at_zero) for at_zero, at_one in pairs]


_COEFFICIENT_PREFIXES = [
    _compute_linear_coefficients(_MAX_UNCACHED_INDEX)[: index + 1] for index in range(_MAX_UNCACHED_INDEX)
]
((_FIRST_INTERCEPT, _FIRST_SLOPE),) = _COEFFICIENT_PREFIXES[0]
