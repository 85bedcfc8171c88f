"""A process pool whose workers each hold one copy of a context object, such as a story and its caches."""

import multiprocessing
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, Protocol

_MAX_PROCESS_COUNT = 61
"""The limit of `ProcessPoolExecutor` on Windows."""

_worker_context: object
"""Assigned only in worker processes."""


class TaskMapper[C](Protocol):
    def __call__[T, R](self, task: Callable[[C, T], R], items: Iterable[T], /) -> Iterable[R]:
        """Return `task(context, item)` for each of `items`, in order."""


@contextmanager
def open_worker_pool[C](context: C, process_count: int) -> Iterator[TaskMapper[C]]:
    """Yield a function that runs tasks in `process_count` processes, or in this one if that is 1.

    `context`, the tasks and the items must be picklable, since Windows and macOS spawn their workers.
    """
    if process_count == 1:
        yield lambda task, items: map(partial(task, context), items)
        return
    with _create_executor(context, process_count) as pool:
        try:
            yield lambda task, items: pool.map(partial(_run_task, task), items)
        except BaseException:
            pool.terminate_workers()
            raise


@contextmanager
def start_background_tasks[C, T, R](
    context: C, task: Callable[[C, T], R], items: Sequence[T]
) -> Iterator[list[Future[R]]]:
    """Run `task(context, item)` in a process for each of `items`, and kill the processes at the exit."""
    if not items:
        yield []
        return
    with _create_executor(context, len(items)) as pool:
        try:
            yield [pool.submit(_run_task, task, item) for item in items]
        finally:
            pool.kill_workers()


def _create_executor(context: object, process_count: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(
        min(process_count, _MAX_PROCESS_COUNT),
        multiprocessing.get_context(get_start_method()),
        initializer=_initialize_worker,
        initargs=(context,),
    )


def get_start_method() -> str:
    """Return "fork" where it is safe, because a forked worker inherits the imports and the caches."""
    return "fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn"


def _initialize_worker(context: object) -> None:
    global _worker_context
    _worker_context = context
    # The terminal sends SIGINT to the whole process group, and only the parent should handle it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _run_task(task: Callable[[Any, Any], Any], item: Any) -> Any:
    return task(_worker_context, item)
