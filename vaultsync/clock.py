"""The one source of the current time, and the names of months and weekdays."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime, timedelta, timezone, tzinfo

from vaultsync.errors import VaultError

# Those of `calendar` follow the locale, and these must be English.
MONTHS = (
    "january february march april may june july august september october november december"
).split()
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()

_borrowed: ContextVar[tuple[str, tzinfo] | None] = ContextVar("clock", default=None)


def state() -> tuple[str, float]:
    """This process's clock, for another to borrow: the time set, if any, and the UTC offset."""
    return os.environ.get("VAULTSYNC_NOW", ""), (now().utcoffset() or timedelta()).total_seconds()


@contextmanager
def using_state(given: str, offset: float) -> Iterator[None]:
    """Within it, this thread tells the time as the process that gave `own()` would."""
    token = _borrowed.set((given, timezone(timedelta(seconds=offset))))
    try:
        yield
    finally:
        _borrowed.reset(token)


def now(zone: tzinfo | None = None) -> datetime:
    """The time in `zone` (the machine's, if None). VAULTSYNC_NOW overrides the real clock."""
    given, local = _borrowed.get() or (os.environ.get("VAULTSYNC_NOW", ""), None)
    given, zone = given.strip(), zone or local
    if not given:
        return datetime.now().astimezone(zone)
    try:
        moment = datetime.fromisoformat(given)
        if not 1971 <= moment.year <= 2099:
            raise ValueError("git cannot date a commit in that year")
    except ValueError as error:
        raise VaultError(
            f"VAULTSYNC_NOW is {given!r}, which is not an ISO time from 1971 to 2099. "
            "Write it like 2026-01-31T07:00, or unset it."
        ) from error
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(zone)
