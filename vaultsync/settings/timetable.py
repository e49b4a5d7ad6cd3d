"""When something recurs, as settings write it: `Mon-Fri 06:50`, `hourly`, `off`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from vaultsync.clock import WEEKDAYS
from vaultsync.settings.schema import setting, switch
from vaultsync.settings.yaml_tree import Value

DAYS = tuple(name[:3].title() for name in WEEKDAYS)
_EVERY_DAY = frozenset(range(7))
_GROUPS = {"daily": _EVERY_DAY, "weekdays": frozenset(range(5)), "weekends": frozenset({5, 6})}
_TIME = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9])")
_INTERVAL = re.compile(r"every (1|2|3|4|5|6|10|12|15|20|30|60) minutes?")
_FORMS = (
    "days and a time, like `Mon-Fri 06:50` or `daily 21:00`; `hourly`; `every 5 minutes`, or "
    "another number that divides an hour; or `off`"
)


@dataclass(frozen=True)
class When:
    """Either `times` on `days`, where Monday is 0, or `every` so many minutes. Neither is off."""

    days: frozenset[int] = _EVERY_DAY
    times: tuple[time, ...] = ()
    every: int = 0

    def __bool__(self) -> bool:
        return bool(self.times or self.every)

    def last(self, now: datetime) -> datetime | None:
        """Its latest moment up to `now`, in the zone of `now`."""
        if self.every:
            return now.replace(
                minute=now.minute // self.every * self.every, second=0, microsecond=0
            )
        past = (it for it in self._around(now) if it.timestamp() <= now.timestamp())
        return max(past, key=datetime.timestamp, default=None)

    def next(self, now: datetime) -> datetime | None:
        if self.every and (last := self.last(now)):
            return (last.astimezone(UTC) + timedelta(minutes=self.every)).astimezone(now.tzinfo)
        coming = (it for it in self._around(now) if it.timestamp() > now.timestamp())
        return min(coming, key=datetime.timestamp, default=None)

    def falls_on(self, day: date) -> bool:
        return bool(self) and day.weekday() in self.days

    def _around(self, now: datetime) -> Iterator[datetime]:
        """A time that the clocks skip comes an hour later. One that they repeat comes once."""
        for day in filter(self.falls_on, (now.date() + timedelta(n) for n in range(-7, 8))):
            for at in self.times:
                yield datetime.combine(day, at, now.tzinfo).astimezone(UTC).astimezone(now.tzinfo)


def read_when(value: Value) -> When:
    written = ",".join(map(str, value)) if isinstance(value, list) else value
    if not isinstance(written, str):
        raise ValueError(_FORMS)
    written = " ".join(written.lower().split())
    if written in ("off", "false", "no", "never"):
        return When()
    if found := _INTERVAL.fullmatch("every 60 minutes" if written == "hourly" else written):
        return When(every=int(found[1]))
    days: set[int] = set()
    times: set[time] = set()
    for word in re.sub(r" ?(?:-|–|\.\.) ?", "-", written).replace(",", " ").split():
        if found := _TIME.fullmatch(word):
            times.add(time(int(found[1]), int(found[2])))
        # Days after a time would be a second rule, and each time holds on all the days.
        elif times:
            raise ValueError(_FORMS)
        else:
            days |= _GROUPS.get(word) or _span(word)
    if not times:
        raise ValueError(_FORMS)
    return When(frozenset(days) or _EVERY_DAY, tuple(sorted(times)))


def _span(word: str) -> set[int]:
    first, _, last = word.partition("-")
    start, end = _day(first), _day(last or first)
    return {(start + step) % 7 for step in range((end - start) % 7 + 1)}


def _day(word: str) -> int:
    for number, name in enumerate(WEEKDAYS):
        if len(word) >= 3 and name.startswith(word):
            return number
    raise ValueError(_FORMS)


def _at(default: str) -> When:
    return setting(read_when(default), read_when)


@dataclass(frozen=True)
class Schedule:
    """`checkin` is only on or off, since each reminder has its own times."""

    tidy: When = _at("daily 03:00")
    promote: When = _at("daily 03:00")
    collect: When = _at("weekdays 06:50")
    note: When = _at("weekends 06:50")
    briefing: When = _at("weekdays 07:00")
    today: When = _at("daily 08:00")
    brief: When = _at("daily 08:00")
    finance: When = _at("weekdays 09:00")
    digest: When = _at("hourly")
    mirror: When = _at("every 5 minutes")
    checkin: bool = setting(True, switch)
