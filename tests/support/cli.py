"""Runs the `inkterm` command in this process, and writes its input files."""

import io
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from inkterm.cli import main

FAST_CHECK_OPTIONS = "--count", "30", "--jobs", "1"


class CommandResult(NamedTuple):
    status: int
    stdout: str
    stderr: str


def run_cli(*argv, stdin_text=""):
    """Call `main(argv)` with `stdin_text` as standard input, and capture both output streams."""
    streams = [io.TextIOWrapper(io.BytesIO(), "utf-8", newline="", write_through=True) for _ in range(2)]
    with (
        patch("sys.stdin", io.StringIO(stdin_text)),
        redirect_stdout(streams[0]),
        redirect_stderr(streams[1]),
    ):
        status = main([str(argument) for argument in argv])
    return CommandResult(status, *(stream.buffer.getvalue().decode() for stream in streams))


def write_file(path, text):
    """Write `text` to `path`, creating its parent directory, and return `path`."""
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")
    return path
