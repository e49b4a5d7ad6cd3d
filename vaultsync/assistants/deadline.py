"""Stops waiting for work without stopping the work."""

import os
import select
import signal
import sys
import time
from collections.abc import Callable

# Even work that hangs must end some day. Every write is safe to cut short.
_LONGEST_SECONDS = 1800


def read_input(until: float) -> bytes | None:
    """All of standard input, or None if it has not ended in time."""
    try:
        descriptor = sys.stdin.fileno()
    except (AttributeError, OSError, ValueError):
        return sys.stdin.buffer.read() if sys.stdin else b""
    return _read(descriptor, until)


def within(until: float, work: Callable[[], bytes]) -> bytes | None:
    """What `work` gives in a process of its own, or None if it is late. It then goes on alone,
    so that an exchange is still saved, and an index is ready for the next message."""
    ours, theirs = os.pipe()
    if os.fork():
        os.close(theirs)
        try:
            return _read(ours, until)
        finally:
            os.close(ours)
    try:
        os.close(ours)
        # A host waits until its pipes are closed, and may end the hook's whole process group.
        os.setsid()
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor in {0, 1, 2} - {theirs}:
            os.dup2(nowhere, descriptor)
        signal.alarm(_LONGEST_SECONDS)
        with open(theirs, "wb") as pipe:
            pipe.write(work())
    finally:
        os._exit(0)


def _read(descriptor: int, until: float) -> bytes | None:
    parts = []
    while (left := until - time.time()) > 0 and select.select([descriptor], [], [], left)[0]:
        parts.append(os.read(descriptor, 1 << 20))
        if not parts[-1]:
            return b"".join(parts)
    return None
