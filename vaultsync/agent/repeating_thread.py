"""A thread that repeats one chore, retries it when it fails, and spaces out one that is costly."""

import logging
import os
import random
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf

from vaultsync.errors import VaultError

Report = Callable[[str, str | None], object]
"""Takes a thread's name and why its work failed, or None if it did not."""

_FIRST_RETRY = 2.0
_LONGEST_RETRY = 300.0
_LONGEST_STRETCH = 30
_log = logging.getLogger("vaultsync")


def retry_delay(failures: int, longest: float) -> float:
    """The delay doubles with each failure. Its jitter keeps devices from retrying in step."""
    return min(longest, _FIRST_RETRY * 2.0 ** min(failures - 1, 20)) * random.uniform(0.8, 1.0)


class Pace:
    """The wait between two runs of a chore, so that it keeps its share of time as a vault grows.

    It is `every` seconds while a run takes no more processor time than its `allowance`, and longer
    in proportion after that.
    """

    def __init__(self, every: float, allowance: float = inf) -> None:
        self._every, self._allowance = every, allowance
        # The cheaper of the last two runs counts, since one may have had real work to do.
        self._costs = deque([0.0], maxlen=2)
        self._last_run = 0.0

    @property
    def seconds(self) -> float:
        return self._every * min(max(1.0, min(self._costs) / self._allowance), _LONGEST_STRETCH)

    def is_resting(self) -> bool:
        """Is the chore costly, and its longer wait not over yet?"""
        return self.seconds > self._every and time.monotonic() - self._last_run < self.seconds

    @contextmanager
    def measuring(self) -> Iterator[None]:
        before = _processor_seconds()
        yield
        self._costs.append(_processor_seconds() - before)
        self._last_run = time.monotonic()


def _processor_seconds() -> float:
    """Those of this thread, and of the programs that have been run, such as git."""
    times = os.times()
    return time.thread_time() + times.children_user + times.children_system


class RepeatingThread(threading.Thread):
    """Runs `work` when woken, and otherwise at the `Pace` that `every` and `allowance` give.

    `work` returns False to be retried. Without `wakes_after_failure`, waking does not cut the wait
    for a retry short.
    """

    def __init__(
        self,
        name: str,
        work: Callable[[], bool | None],
        report: Report,
        *,
        every: float,
        allowance: float = inf,
        longest_retry: float = _LONGEST_RETRY,
        wakes_after_failure: bool = True,
    ) -> None:
        super().__init__(name=name, daemon=True)
        self._work, self._report = work, report
        self._pace, self._longest_retry = Pace(every, allowance), longest_retry
        self._wakes_after_failure = wakes_after_failure
        self._woken, self._stopping = threading.Event(), threading.Event()
        self.wake = self._woken.set

    def stop(self) -> None:
        self._stopping.set()
        self._woken.set()

    def run(self) -> None:
        failures = 0
        while not self._stopping.is_set():
            waits_on = self._woken if self._wakes_after_failure or not failures else self._stopping
            waits_on.wait(
                retry_delay(failures, self._longest_retry) if failures else self._pace.seconds
            )
            self._woken.clear()
            if not self._stopping.is_set():
                with self._pace.measuring():
                    failures = 0 if self.attempt() else failures + 1

    def attempt(self) -> bool:
        try:
            is_done = self._work() is not False
        except VaultError as error:
            self._report(self.name, str(error))
            return False
        # A bug must not end this thread for good.
        except Exception as error:
            _log.exception("The agent's %s failed.", self.name)
            self._report(self.name, f"{type(error).__name__}; the agent's log has the traceback.")
            return False
        self._report(self.name, None)
        return is_done
