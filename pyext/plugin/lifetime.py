"""The start and the end of a Python inside the command. It is compiled into the plugin."""

from __future__ import annotations

import io
import os
import sys
import threading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from _typeshed import WriteableBuffer


class _SharedInput(io.RawIOBase):
    """Reads C's `stdin` a line at a time, so that the next line is still there for `readln!`."""

    name = "<stdin>"

    def __init__(self, read_line: Callable[[int], bytes]) -> None:
        self._read_line = read_line

    def readinto(self, buffer: WriteableBuffer) -> int:
        room = memoryview(buffer)
        line = self._read_line(len(room))
        room[: len(line)] = line
        return len(line)

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 0

    def isatty(self) -> bool:
        return os.isatty(0)


def start(read_line: Callable[[int], bytes]) -> None:
    if sys.stdin is not None:
        lines = io.BufferedReader(_SharedInput(read_line))
        sys.stdin = io.TextIOWrapper(lines, sys.stdin.encoding, sys.stdin.errors, newline="\n")
        vars(sys)["__stdin__"] = sys.stdin
    if not sys.flags.safe_path:
        sys.path.append("")
    # Python takes the engine's threads for daemons. A thread that one of them starts would inherit
    # that, and not be waited for.
    vars(threading)["_DummyThread"].daemon = False


def prepare_to_end() -> None:
    """Before 3.13, Python would wait for the thread that started it, if another one ends it."""
    lock = getattr(threading.main_thread(), "_tstate_lock", None)
    if lock is not None and threading.current_thread() is not threading.main_thread():
        vars(threading)["_shutdown_locks"].discard(lock)
