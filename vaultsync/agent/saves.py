"""Which files were saved lately, and which of them have settled."""

import threading
import time
from collections.abc import Callable, Iterable

# Someone who types without a pause still gets a commit this often.
_LONGEST_WAIT = 60.0


class Saves:
    """Shared between threads."""

    def __init__(self, settle: float, now: Callable[[], float] = time.monotonic) -> None:
        self._settle = settle
        self._now = now
        self._lock = threading.Lock()
        self._first: dict[str, float] = {}
        self._settles_at: dict[str, float] = {}

    def note(self, paths: Iterable[str]) -> None:
        with self._lock:
            now = self._now()
            for path in paths:
                latest = self._first.setdefault(path, now) + max(_LONGEST_WAIT, self._settle)
                self._settles_at[path] = min(now + self._settle, latest)

    def unsettled(self) -> set[str]:
        with self._lock:
            now = self._now()
            return {path for path, due in self._settles_at.items() if due > now}

    def take_settled(self) -> list[str]:
        with self._lock:
            now = self._now()
            settled = [path for path, due in self._settles_at.items() if due <= now]
            for path in settled:
                del self._first[path], self._settles_at[path]
            return settled
