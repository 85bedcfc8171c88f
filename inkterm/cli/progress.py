"""The progress row and the `--jobs` option of the commands that run in several processes."""

import os
import shutil
import sys
from argparse import ArgumentParser, ArgumentTypeError

from inkterm.cli.console import parse_count

_PROGRESS_BAR_WIDTH = 30


def add_jobs_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--jobs",
        metavar="N",
        type=parse_positive_int,
        default=os.process_cpu_count() or 1,
        help="number of processes (default: one per core)",
    )


def parse_positive_int(text: str) -> int:
    if not parse_count(text):
        raise ArgumentTypeError(f"expected an integer from 1 to 999999999, got {text!r}")
    return int(text)


def print_progress(completed_fraction: float, label: str) -> None:
    bar = "#" * int(_PROGRESS_BAR_WIDTH * min(completed_fraction, 1))
    print_status(f"[{bar:<{_PROGRESS_BAR_WIDTH}}] {label}")


def print_status(text: str) -> None:
    """Overwrite the current row of standard error with `text`, if the stream is a terminal."""
    if sys.stderr.isatty():
        width = shutil.get_terminal_size().columns - 1
        print(f"\r{text[:width]:<{width}}\r", end="", file=sys.stderr, flush=True)
