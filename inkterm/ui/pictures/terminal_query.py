"""Asks the terminal about itself. Use this before Textual starts to read the input."""

import os
import re
import sys
import time

_QUERY = b"\x1b[>q\x1b[16t\x1b[c"
"""Requests the name and version, the cell size, and the device attributes, which all terminals report."""
_DEVICE_ATTRIBUTES = re.compile(rb"\x1b\[\?[0-9;]*c")
_TIMEOUT_SECONDS = 2
_STDIN, _STDOUT = 0, 1


def query_terminal() -> str:
    """Return the terminal's reply, or as much of it as arrives before the timeout."""
    restore_mode = _enter_raw_mode()
    try:
        os.write(_STDOUT, _QUERY)
        reply, deadline = b"", time.monotonic() + _TIMEOUT_SECONDS
        while not _DEVICE_ATTRIBUTES.search(reply) and (data := _read_input(deadline - time.monotonic())):
            reply += data
        return reply.decode("ascii", "replace")
    finally:
        restore_mode()


if sys.platform == "win32":
    import msvcrt

    from textual.drivers.win32 import enable_application_mode as _enter_raw_mode

    def _read_input(timeout_seconds: float) -> bytes:
        deadline = time.monotonic() + timeout_seconds
        while time.monotonic() < deadline:
            if msvcrt.kbhit():
                return msvcrt.getch()
            time.sleep(0.001)
        return b""

    def get_driver_cell_size() -> tuple[int, int]:
        return 0, 0

else:
    import fcntl
    import select
    import struct
    import termios
    import tty
    from collections.abc import Callable

    def _enter_raw_mode() -> Callable[[], None]:
        attributes = tty.setcbreak(_STDIN, termios.TCSANOW)
        return lambda: termios.tcsetattr(_STDIN, termios.TCSANOW, attributes)

    def _read_input(timeout_seconds: float) -> bytes:
        is_ready = timeout_seconds > 0 and select.select([_STDIN], [], [], timeout_seconds)[0]
        return os.read(_STDIN, 1024) if is_ready else b""

    def get_driver_cell_size() -> tuple[int, int]:
        """Return the cell size that the terminal driver has, or zeros. xterm reports it only there."""
        rows, columns, width, height = struct.unpack("4H", fcntl.ioctl(_STDIN, termios.TIOCGWINSZ, bytes(8)))
        return (width // columns, height // rows) if rows and columns else (0, 0)
