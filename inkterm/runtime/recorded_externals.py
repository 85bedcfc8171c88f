"""External functions that return a turn's recorded results, so that rerunning it does not call the host."""

from collections import deque
from collections.abc import Callable

from inkterm.runtime.turn import Externals
from inkterm.values.types import Value


def create_replay_externals(results: tuple[tuple[str, Value], ...], host_externals: Externals) -> Externals:
    """Return externals that yield `results` in order, then call the host or repeat their last result."""
    if not results:
        return host_externals
    queues: dict[str, deque[Value]] = {}
    for name, result in results:
        queues.setdefault(name, deque()).append(result)

    def create_stub(name: str, queue: deque[Value]) -> Callable[..., Value]:
        last_result = queue[-1]
        fallback = host_externals.get(name, lambda *_: last_result)
        return lambda *arguments: queue.popleft() if queue else fallback(*arguments)

    return {**host_externals, **{name: create_stub(name, queue) for name, queue in queues.items()}}
