"""What background work gives way to: callers that are being answered, and a signal to stop."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 2.0


def stop_on_signals() -> threading.Event:
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        # Under nohup, a hang-up stays ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: stop.set())
    return stop


class Activity:
    """`interrupted` is set by anything that happens after `wait_for_quiet` has returned."""

    def __init__(self) -> None:
        self.interrupted = threading.Event()
        self.answered_at: float | None = None
        self._lock = threading.RLock()
        self._answering = 0
        self._happened_at = time.monotonic()

    @contextmanager
    def answering(self) -> Iterator[None]:
        self.interrupt(callers=1)
        try:
            yield
        finally:
            # Unlike the monotonic clock, this one counts the time that a laptop sleeps.
            self.answered_at = time.time()
            self.interrupt(callers=-1)

    def interrupt(self, callers: int = 0) -> None:
        with self._lock:
            self._answering += callers
            self._happened_at = time.monotonic()
            self.interrupted.set()

    def is_quiet(self) -> bool:
        with self._lock:
            return not self._answering and time.monotonic() - self._happened_at > _QUIET_SECONDS

    def wait_for_quiet(self, stop: threading.Event) -> bool:
        """Returns once nothing has happened for a moment, or False if `stop` came first."""
        while not stop.is_set():
            with self._lock:
                if self.is_quiet():
                    self.interrupted.clear()
                    return True
            stop.wait(_QUIET_SECONDS / 4)
        return False
