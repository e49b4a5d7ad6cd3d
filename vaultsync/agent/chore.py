"""Work that the agent repeats, each kind on a thread of its own so that none waits for another."""

import logging
import random
import threading
import time
from collections.abc import Callable

from vaultsync.errors import VaultError

_FIRST_RETRY = 2.0
_log = logging.getLogger("vaultsync")


def retry_delay(failures: int, longest: float) -> float:
    """Doubles each time. The scatter keeps devices from retrying in step."""
    return min(longest, _FIRST_RETRY * 2.0 ** min(failures - 1, 20)) * random.uniform(0.8, 1.0)


class Chore(threading.Thread):
    """Runs `work` when woken, and every `every` seconds. `work` says if it is done for now.

    `report` hears the chore's name and why it failed, or None once it works again.
    """

    def __init__(
        self,
        name: str,
        work: Callable[[], bool],
        report: Callable[[str, str | None], None],
        *,
        every: float,
        longest_retry: float,
        wakes_after_failure: bool = True,
    ) -> None:
        super().__init__(name=name, daemon=True)
        self._work, self._report = work, report
        self._every, self._longest_retry = every, longest_retry
        self._wakes_after_failure = wakes_after_failure
        self._woken = threading.Event()
        self._stopping = threading.Event()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self._stopping.set()
        self._woken.set()

    def run(self) -> None:
        failures, due = 0, time.monotonic() + self._every
        while True:
            waits_on = self._woken if self._wakes_after_failure or not failures else self._stopping
            waits_on.wait(max(0.0, due - time.monotonic()))
            self._woken.clear()
            if self._stopping.is_set():
                return
            failures = 0 if self.attempt() else failures + 1
            delay = retry_delay(failures, self._longest_retry) if failures else self._every
            due = time.monotonic() + delay

    def attempt(self) -> bool:
        try:
            is_done = self._work()
        except VaultError as error:
            self._report(self.name, str(error))
            return False
        # A fault in one chore must not end the others, nor this one for good.
        except Exception as error:
            _log.exception("The agent's %s failed.", self.name)
            self._report(self.name, f"{type(error).__name__}; the agent's log has the traceback.")
            return False
        self._report(self.name, None)
        return is_done
