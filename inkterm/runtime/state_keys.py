"""The reserved keys among the globals."""

# The PRNG and TURNS_SINCE store their state among the globals, so it is rewound and saved like any global.
# No ink identifier contains "#".
SEED_KEY = "#seed"
PREVIOUS_RANDOM_KEY = "#draw"
STACK_SIZE_KEY = "#stack"
"""The number of values that earlier turns left on the evaluation stack."""
_LAST_VISIT_PREFIX = "#visit "


def make_stack_key(index: int) -> str:
    """Return the key that stores the value left at `index` of the evaluation stack."""
    return f"{STACK_SIZE_KEY} {index}"


def make_last_visit_key(path: str) -> str:
    """Return the key that stores the turn index of the latest visit to the container at `path`."""
    return _LAST_VISIT_PREFIX + path


def parse_last_visit_key(key: str) -> str | None:
    """Return the container path in `key`, or None if `key` is not a last-visit key."""
    return key.removeprefix(_LAST_VISIT_PREFIX) if key.startswith(_LAST_VISIT_PREFIX) else None


def is_global(key: str) -> bool:
    """Return whether `key` names an ink global and not a reserved entry."""
    return not key.startswith("#")


def is_optional_key(key: str) -> bool:
    """Return whether `key` is a reserved key that is absent or None until a turn assigns it."""
    return key.startswith((_LAST_VISIT_PREFIX, STACK_SIZE_KEY))
