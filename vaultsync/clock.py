"""The one source of the current time, and the names of months and weekdays."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime, timedelta, timezone, tzinfo

from vaultsync.errors import VaultError

# The names in `calendar` follow the locale, and these must be English.
MONTHS = (
    "january february march april may june july august september october november december"
).split()
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()

_other_clock: ContextVar[tuple[str, tzinfo] | None] = ContextVar("clock", default=None)


def state() -> tuple[str, float]:
    """Returns this process's VAULTSYNC_NOW and UTC offset, for `using_state` in another one."""
    return os.environ.get("VAULTSYNC_NOW", ""), (now().utcoffset() or timedelta()).total_seconds()


@contextmanager
def using_state(fixed: str, offset: float) -> Iterator[None]:
    """Within the block, this thread tells the time as the process with that `state()` does."""
    token = _other_clock.set((fixed, timezone(timedelta(seconds=offset))))
    try:
        yield
    finally:
        _other_clock.reset(token)


def now(zone: tzinfo | None = None) -> datetime:
    """Returns the time in `zone`, or else the machine's. VAULTSYNC_NOW overrides the real clock."""
    fixed, local = _other_clock.get() or (os.environ.get("VAULTSYNC_NOW", ""), None)
    fixed, zone = fixed.strip(), zone or local
    if not fixed:
        return datetime.now().astimezone(zone)
    try:
        moment = datetime.fromisoformat(fixed)
        if not 1971 <= moment.year <= 2099:
            raise ValueError("git cannot date a commit in that year")
    except ValueError as error:
        raise VaultError(
            f"VAULTSYNC_NOW is {fixed!r}, which is not an ISO time from 1971 to 2099. "
            "Write it like 2026-01-31T07:00, or unset it."
        ) from error
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(zone)
