"""The standard streams: output has its control characters escaped, and cannot raise encoding errors."""

import io
import sys

from inkterm.reading.cleaning import clean


def configure_streams() -> None:
    for name in ("stdin", "stdout", "stderr"):
        if (stream := getattr(sys, name)) is None:  # The file descriptor was closed at startup.
            setattr(sys, name, io.TextIOWrapper(io.BytesIO()))
        elif isinstance(stream, io.TextIOWrapper):
            # Windows defaults to the legacy code page for pipes and files.
            stream.reconfigure(encoding="utf-8" if sys.platform == "win32" else None, errors="replace")


def print_stdout(text: str = "") -> None:
    """Print `text` on standard output, with control characters escaped."""
    print(clean(text))


def print_stderr(message: str) -> None:
    """Print `message` on standard error, flushing standard output first to preserve the order."""
    sys.stdout.flush()
    print(clean(message), file=sys.stderr, flush=True)


def parse_count(text: str) -> int:
    """Return `text` as an integer if it consists of 1 to 9 decimal digits, and 0 otherwise."""
    return int(text) if text.isdecimal() and len(text) < 10 else 0
