"""Shows long work on standard error: a bar on a terminal, and one line in a log."""

import sys
import time
from typing import Any

_PATIENCE_SECONDS = 0.7


class ProgressBar:
    def __init__(self) -> None:
        self._started = 0.0
        self._bar: Any = None

    def __call__(self, label: str, done: int, total: int) -> None:
        if done == 0:
            self._started = time.monotonic()
        if (
            self._bar is None
            and done < total
            and time.monotonic() - self._started > _PATIENCE_SECONDS
        ):
            from tqdm import tqdm

            if not sys.stderr.isatty():
                print(f"{label}...", file=sys.stderr)
            self._bar = tqdm(
                desc=label, total=total, initial=done, unit="", leave=False, disable=None
            )
        if self._bar is not None:
            self._bar.update(done - self._bar.n)
            if done >= total:
                self._bar.close()
                self._bar = None
