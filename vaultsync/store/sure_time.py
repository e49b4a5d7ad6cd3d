"""The time that is safe to delete by, even if the clock is wrong for one run.

A reading of the clock is believed once a later run, an hour or more on, has not gone back behind
it. So a clock that jumps and returns is never believed, and after months switched off the second
run catches up. What has merely expired is hidden by the clock as it reads, since that undoes
itself.

Dates that a wrong clock wrote into notes stay as they are.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.errors import VaultError
from vaultsync.store.repository import Repository

_CONFIRMED_AFTER_SECONDS = 3600
# A message may be handled as of the time when it was sent, and Telegram keeps one for a day.
_LATE_SECONDS = 86_400
_FAR_FUTURE = 1e11


@dataclass(frozen=True)
class SureTime:
    """Begin a wait at `start`, and end it only once its end has `passed`.

    `passed` is never later than the clock. `start` is the clock, unless that has jumped back.
    """

    passed: datetime
    start: datetime


@dataclass(frozen=True)
class _Readings:
    """Unix times: the one that is believed, a `later` one that waits to be, and the first of a
    clock that has gone back `behind` both."""

    believed: float
    later: float
    behind: float | None = None

    def after(self, now: float) -> "_Readings":
        if now >= self.later + _CONFIRMED_AFTER_SECONDS:
            return _Readings(self.later, now)
        if now >= self.believed:
            return _Readings(self.believed, min(self.later, now))
        if self.behind is None or now < self.behind:
            return replace(self, behind=now)
        is_confirmed = now >= self.behind + _CONFIRMED_AFTER_SECONDS
        return _Readings(self.behind, now) if is_confirmed else self


def sure_time(repo: Repository, now: datetime, *, record: bool = True) -> SureTime:
    """Weighs `now` against this device's earlier readings, and adds it to them if `record`."""
    file, reading = repo.state_dir / "clock.json", now.timestamp()
    old = read_state(file, _parse, None, unreadable_ok=True)
    new = old.after(reading) if old else _Readings(min(reading, _last_commit(repo)), reading)
    if record and new != old:
        with suppress(OSError):
            write_state(file, new, vars)
    has_gone_back = new.later - reading > _LATE_SECONDS
    return SureTime(
        passed=datetime.fromtimestamp(min(new.believed, reading), now.tzinfo),
        start=datetime.fromtimestamp(new.later, now.tzinfo) if has_gone_back else now,
    )


def _parse(stored: dict[str, float]) -> _Readings:
    if not all(time is None or 0 <= time < _FAR_FUTURE for time in stored.values()):
        raise ValueError("not a time")
    return _Readings(float(stored["believed"]), float(stored["later"]), stored["behind"])


def _last_commit(repo: Repository) -> float:
    with suppress(VaultError, ValueError):
        return float(repo.git.line("log", "-1", "--no-show-signature", "--format=%ct"))
    return 0
