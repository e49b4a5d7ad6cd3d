"""Lets a read go on when the disk has no room for what it records on the side."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

from vaultsync.errors import DiskFullError, os_errors_explained

_T = TypeVar("_T")
_is_unrecorded = ContextVar("is_unrecorded", default=False)


def despite_a_full_disk(read: Callable[[], _T]) -> _T:
    """Runs `read`. If the disk turns out to be full, runs it again, and `is_unrecorded` then."""
    try:
        with os_errors_explained():
            return read()
    except DiskFullError:
        token = _is_unrecorded.set(True)
        try:
            return read()
        finally:
            _is_unrecorded.reset(token)


def is_unrecorded() -> bool:
    """Whether changes to this device's state must stay in memory, to be thrown away."""
    return _is_unrecorded.get()
