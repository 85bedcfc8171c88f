"""Runs a subprocess on a pseudo-terminal. Not importable on Windows."""

import fcntl
import os
import select
import struct
import subprocess
import sys
import termios
import time

INKTERM_COMMAND = [sys.executable, "-m", "inkterm"]


class PseudoTerminal:
    def __init__(self, command, size=(100, 30), **environment):
        self._master_fd, self._slave_fd = os.openpty()
        fcntl.ioctl(self._slave_fd, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
        self._initial_attributes = termios.tcgetattr(self._slave_fd)
        parent_environment = {
            name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES", "NO_COLOR")
        }
        self.output = b""
        self._search_offset = 0
        self.process = subprocess.Popen(
            list(map(str, command)),
            stdin=self._slave_fd,
            stdout=self._slave_fd,
            stderr=self._slave_fd,
            env=parent_environment | {"TERM": "xterm-256color", "COLORTERM": "truecolor"} | environment,
            start_new_session=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        if self._master_fd is not None:
            os.close(self._master_fd)
        os.close(self._slave_fd)
        self.process.wait()

    def close_terminal(self):
        """Close the master side. This sends no SIGHUP, since the process has no controlling terminal."""
        os.close(self._master_fd)
        self._master_fd = None

    @property
    def is_mode_restored(self):
        return termios.tcgetattr(self._slave_fd) == self._initial_attributes

    def send_keys(self, keys):
        os.write(self._master_fd, keys if isinstance(keys, bytes) else keys.encode())

    def wait_for_text(self, text, timeout=30):
        """Block until the output after the previous match contains `text`, for at most `timeout` seconds."""
        deadline = time.monotonic() + timeout
        while (offset := self.output.find(text.encode(), self._search_offset)) < 0:
            assert time.monotonic() < deadline, (
                f"timeout waiting for {text!r}; output: {self.output[-2000:]!r}"
            )
            self._read_output(0.1)
        self._search_offset = offset + len(text.encode())

    def wait_until_idle(self, idle_seconds=0.1):
        """Block until `idle_seconds` pass without output. Return the `perf_counter` time of the last read."""
        last_read_time = time.perf_counter()
        while self._read_output(idle_seconds):
            last_read_time = time.perf_counter()
        return last_read_time

    def wait_for_exit(self, timeout=30):
        deadline = time.monotonic() + timeout
        while self._read_output(0.05) or self.process.poll() is None:
            assert time.monotonic() < deadline, f"timeout waiting for exit; output: {self.output[-2000:]!r}"
        return self.process.returncode

    def _read_output(self, timeout):
        is_ready = bool(select.select([self._master_fd], [], [], timeout)[0])
        if is_ready:
            self.output += os.read(self._master_fd, 1 << 16)
        return is_ready
