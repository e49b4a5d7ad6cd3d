"""The settings `schedule` and `checkins`, and their times: `Mon-Fri 06:50`, `hourly`, `off`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from vaultsync.clock import WEEKDAYS
from vaultsync.settings.schema import setting, switch, text
from vaultsync.settings.yaml_tree import Value

DAYS = tuple(name[:3].title() for name in WEEKDAYS)
# A weekday may be cut to its first three letters or more.
_DAY_NUMBERS = {name[:size]: day for day, name in enumerate(WEEKDAYS) for size in range(3, 10)}
_EVERY_DAY = frozenset(range(7))
_GROUPS = {"daily": _EVERY_DAY, "weekdays": frozenset(range(5)), "weekends": frozenset({5, 6})}
_TIME = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9])")
_INTERVAL = re.compile(r"every (1|2|3|4|5|6|10|12|15|20|30|60) minutes?")
_WHEN_FORMS = (
    "days and a time, like `Mon-Fri 06:50` or `daily 21:00`; `hourly`; `every 5 minutes`, or "
    "another number that divides an hour; or `off`"
)
_NAME = re.compile(r"\w[\w -]{0,39}")
_REMINDER_FORM = "`off`, or a name for each reminder with `at:` and `text:` indented under it"


@dataclass(frozen=True)
class Recurrence:
    """Either `times` on `days`, where Monday is 0, or `every` so many minutes. With neither,
    it is switched off, and false."""

    days: frozenset[int] = _EVERY_DAY
    times: tuple[time, ...] = ()
    every: int = 0

    def __bool__(self) -> bool:
        return bool(self.times or self.every)

    def last(self, now: datetime) -> datetime | None:
        """Returns its latest moment up to `now`, in the zone of `now`."""
        if self.every:
            return now.replace(
                minute=now.minute // self.every * self.every, second=0, microsecond=0
            )
        past = (
            moment for moment in self._moments_around(now) if moment.timestamp() <= now.timestamp()
        )
        return max(past, key=datetime.timestamp, default=None)

    def next(self, now: datetime) -> datetime | None:
        if self.every and (last := self.last(now)):
            return (last.astimezone(UTC) + timedelta(minutes=self.every)).astimezone(now.tzinfo)
        coming = (
            moment for moment in self._moments_around(now) if moment.timestamp() > now.timestamp()
        )
        return min(coming, key=datetime.timestamp, default=None)

    def falls_on(self, day: date) -> bool:
        return bool(self) and day.weekday() in self.days

    def _moments_around(self, now: datetime) -> Iterator[datetime]:
        """A time that the clocks skip comes an hour later. One that they repeat comes once."""
        for day in filter(self.falls_on, (now.date() + timedelta(n) for n in range(-7, 8))):
            for at in self.times:
                yield datetime.combine(day, at, now.tzinfo).astimezone(UTC).astimezone(now.tzinfo)


def read_recurrence(value: Value) -> Recurrence:
    written = ",".join(map(str, value)) if isinstance(value, list) else value
    if not isinstance(written, str):
        raise ValueError(_WHEN_FORMS)
    written = " ".join(written.lower().split())
    if written in ("off", "false", "no", "never"):
        return Recurrence()
    if match := _INTERVAL.fullmatch("every 60 minutes" if written == "hourly" else written):
        return Recurrence(every=int(match[1]))
    days: set[int] = set()
    times: set[time] = set()
    for word in re.sub(r" ?(?:-|–|\.\.) ?", "-", written).replace(",", " ").split():
        if match := _TIME.fullmatch(word):
            times.add(time(int(match[1]), int(match[2])))
        # Days after a time would be a second rule, and each time holds on all the days.
        elif times:
            raise ValueError(_WHEN_FORMS)
        else:
            days |= _GROUPS.get(word) or _day_range(word)
    if not times:
        raise ValueError(_WHEN_FORMS)
    return Recurrence(frozenset(days) or _EVERY_DAY, tuple(sorted(times)))


def _day_range(word: str) -> set[int]:
    first, _, last = word.partition("-")
    try:
        start, end = _DAY_NUMBERS[first], _DAY_NUMBERS[last or first]
    except KeyError:
        raise ValueError(_WHEN_FORMS) from None
    return {(start + step) % 7 for step in range((end - start) % 7 + 1)}


def _at(default: str) -> Recurrence:
    return setting(read_recurrence(default), read_recurrence)


@dataclass(frozen=True)
class Schedule:
    """`checkin` is only on or off, since each reminder has its own times."""

    tidy: Recurrence = _at("daily 03:00")
    promote: Recurrence = _at("daily 03:00")
    collect: Recurrence = _at("weekdays 06:50")
    note: Recurrence = _at("weekends 06:50")
    briefing: Recurrence = _at("weekdays 07:00")
    today: Recurrence = _at("daily 08:00")
    brief: Recurrence = _at("daily 08:00")
    finance: Recurrence = _at("weekdays 09:00")
    digest: Recurrence = _at("hourly")
    mirror: Recurrence = _at("every 5 minutes")
    checkin: bool = setting(True, switch)
    remind: Recurrence = _at("every 5 minutes")


@dataclass(frozen=True)
class Reminder:
    """With `wins`, a reply to it goes under Wins."""

    name: str
    at: Recurrence
    text: str
    wins: bool = False


EVENING = Reminder("evening", Recurrence(times=(time(21),)), "What went well today?", wins=True)


def read_checkins(value: Value) -> tuple[Reminder, ...]:
    """These replace the default. One named `evening` takes from it whatever it leaves out."""
    if value in ([], "off", "false", "no", "never"):
        return ()
    if not isinstance(value, dict) or not all(map(_NAME.fullmatch, value)):
        raise ValueError(_REMINDER_FORM)
    reminders = (_reminder(name, fields) for name, fields in value.items() if fields != "off")
    return tuple(reminder for reminder in reminders if reminder.at)


def _reminder(name: str, fields: Value) -> Reminder:
    if not isinstance(fields, dict | None):
        raise ValueError(_REMINDER_FORM)
    stated = {key: value for key, value in (fields or {}).items() if value is not None}
    if unknown := stated.keys() - {"at", "text", "wins"}:
        raise ValueError(f"so that {name} has only at, text and wins, and no {min(unknown)}")
    base = EVENING if name == EVENING.name else None
    key = "at"
    try:
        at = base.at if base and key not in stated else read_recurrence(stated.get(key))
        if at.every:
            raise ValueError("days and fixed times, like `daily 21:00`")
        key = "text"
        words = base.text if base and key not in stated else text(stated.get(key))
        key = "wins"
        return Reminder(name, at, words, switch(stated[key]) if key in stated else bool(base))
    except ValueError as error:
        raise ValueError(f"so that {name}.{key} is {error}") from None
