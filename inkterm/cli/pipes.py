"""Makes a command's exit status independent of whether its output is read to the end."""

import errno
import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import IO, Any, cast

# Windows reports a closed pipe as an invalid argument.
_BROKEN_PIPE_ERRNOS = (errno.EPIPE, errno.EINVAL) if sys.platform == "win32" else (errno.EPIPE,)


@contextmanager
def ignore_closed_pipes() -> Iterator[None]:
    """Discard output to a closed pipe, so that the command finishes and returns its own status."""
    stdout, stderr = (
        stream if stream.isatty() else cast("IO[str]", _PipeGuard(stream))
        for stream in (sys.stdout, sys.stderr)
    )
    with redirect_stdout(stdout), redirect_stderr(stderr):
        yield


def discard_output(stream: IO[Any]) -> None:
    """Redirect the file descriptor of `stream` to the null device. The flush at exit then cannot fail."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class _PipeGuard:
    """A proxy for an output stream."""

    def __init__(self, stream: IO[Any]) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._stream, name)
        return _PipeGuard(value) if name == "buffer" else value

    def write(self, data: str | bytes) -> int:
        self._call_guarded(self._stream.write, data)
        return len(data)

    def flush(self) -> None:
        self._call_guarded(self._stream.flush)

    def _call_guarded(self, method: Callable[..., object], *arguments: object) -> None:
        try:
            method(*arguments)
        except OSError as error:
            if error.errno not in _BROKEN_PIPE_ERRNOS:
                raise
            discard_output(self._stream)
            # Plain play would otherwise never stop on endless input, as in `yes 1 | inkterm | head`.
            sys.stdin = io.StringIO()
