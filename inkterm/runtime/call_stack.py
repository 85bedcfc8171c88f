"""ink's call stack as an immutable linked list, which turns and threads share."""

from collections.abc import Iterator, Mapping
from typing import Any, Final

type Temps = Mapping[str, Any]
"""A frame's temps, each a value or a `Reference`. Immutable once shared, so turns can store them."""

type Frame = tuple[str, int, Temps, Frame | None, int]
"""An active call: the path of its instruction, its kind, then the caller's temps, frame and depth.
Frames are plain tuples because every call allocates one."""

TUNNEL, FUNCTION, HOST_CALL = 0, 1, 2
FRAME_KIND_NAMES = {TUNNEL: "tunnel", FUNCTION: "function", HOST_CALL: "host call"}

type ChoiceContext = tuple[Frame | None, Temps, bool]
"""The frame and temps in which a choice was generated, and whether a thread generated it."""


FRAME_PATH: Final = 0
FRAME_KIND: Final = 1
FRAME_TEMPS: Final = 2
FRAME_CALLER: Final = 3
FRAME_DEPTH: Final = 4

CONTEXT_FRAME: Final = 0
CONTEXT_TEMPS: Final = 1
CONTEXT_IS_THREAD: Final = 2


def iter_frames(frame: Frame | None) -> Iterator[Frame]:
    """Yield `frame` and its callers, innermost first."""
    while frame:
        yield frame
        frame = frame[FRAME_CALLER]
