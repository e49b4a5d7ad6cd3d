"""Runs a network call in a thread of its own, so that the caller can stop waiting for it."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

_T = TypeVar("_T")


def run_in_thread(work: Callable[[], _T], name: str, seconds: float | None = None) -> _T:
    """Raises TimeoutError after `seconds`."""
    return start_in_thread(work, name).result(seconds)


def start_in_thread(work: Callable[[], _T], name: str) -> Future[_T]:
    """Unlike a pool's, the thread never delays the exit."""
    outcome: Future[_T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name=name, daemon=True).start()
    return outcome
