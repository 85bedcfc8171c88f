"""Terminates a Textual app whose terminal has closed.

Only the processes of a controlling terminal get SIGHUP. Without it, Textual reads end of file forever.
"""

import io
import os
import signal
import sys
import threading
from collections.abc import Buffer, Iterator
from contextlib import contextmanager

_POLL_INTERVAL_SECONDS = 0.25


class _TerminalOutput(io.FileIO):
    """Discards what it cannot write.

    An `OSError` would end Textual's writer thread, and the app would then block on that thread's full queue.
    """

    def write(self, data: Buffer, /) -> int:
        try:
            return super().write(data)
        except OSError:
            return memoryview(data).nbytes


@contextmanager
def terminate_on_hangup() -> Iterator[None]:
    """Send this process SIGTERM if standard input stops being a terminal during the block."""
    if sys.platform == "win32":  # Closing a console always sends its processes an event.
        yield
        return
    stopped, original_stream = threading.Event(), sys.__stderr__
    output = _TerminalOutput(sys.stderr.fileno(), "w", closefd=False)
    # Textual renders to this stream, and has no parameter for another.
    vars(sys)["__stderr__"] = io.TextIOWrapper(io.BufferedWriter(output), "utf-8", "replace")
    arguments = sys.stdin.fileno(), stopped
    threading.Thread(target=_run_poll_loop, args=arguments, name="hangup", daemon=True).start()
    try:
        yield
    finally:
        stopped.set()
        vars(sys)["__stderr__"] = original_stream


def _run_poll_loop(file_descriptor: int, stopped: threading.Event) -> None:
    # `select` cannot tell a hangup from a key, and `poll` does not support terminals on macOS.
    while not stopped.wait(_POLL_INTERVAL_SECONDS):
        if not os.isatty(file_descriptor):
            os.kill(os.getpid(), signal.SIGTERM)
            return
