"""The exit status of each command when the reader of its output has gone."""

import os
import subprocess
import sys

import pytest
from support import inn
from support.cli import FAST_CHECK_OPTIONS, write_file


def run_with_closed_pipe(*argv, stdin=subprocess.DEVNULL, is_stderr_closed=False):
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    with os.fdopen(write_descriptor, "wb") as pipe:
        stderr = pipe if is_stderr_closed else subprocess.PIPE
        command = [sys.executable, "-m", "inkterm", *argv]
        return subprocess.run(command, stdin=stdin, stdout=pipe, stderr=stderr, timeout=60)


@pytest.mark.parametrize(
    ("argv", "expected_status"),
    [
        (["check", "old.ink", "new.ink", *FAST_CHECK_OPTIONS], 1),
        (["check", "old.ink", "old.ink", *FAST_CHECK_OPTIONS], 0),
        (["migrate", "a.inksave", "new.ink"], 1),
        (["compile", "long.ink", "-o", "-"], 0),
        (["play", "failing.ink"], 1),
        (["inspect", "missing.inksave"], 2),
    ],
    ids=lambda value: " ".join(value[:3]) if isinstance(value, list) else None,
)
@pytest.mark.usefixtures("inn_directory")
def test_status_is_that_of_the_command(argv, expected_status):
    write_file("new.ink", inn.KNOT_DELETED)
    write_file("long.ink", long_source := f"{'Rain. ' * 30_000}\n")
    write_file("failing.ink", f"VAR zero = 0\n{long_source}{{1 / zero}}")
    assert run_with_closed_pipe(*argv, is_stderr_closed=True).returncode == expected_status


def test_play_stops_although_its_input_is_still_open(tmp_path):
    story_path = write_file(tmp_path / "story.ink", "- (top) Rain.\n+ [Wait] -> top")
    read_descriptor, write_descriptor = os.pipe()
    with os.fdopen(read_descriptor, "rb") as reader, os.fdopen(write_descriptor, "wb", 0) as writer:
        writer.write(b"1\n" * 2000)
        result = run_with_closed_pipe("play", story_path, "--saves", tmp_path, stdin=reader)
    assert (result.returncode, result.stderr) == (0, b"")
