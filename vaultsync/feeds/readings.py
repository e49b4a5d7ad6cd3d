"""Each feed's last good data and last failure, kept in this device's state folder."""

import datetime
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.errors import Problem, VaultError
from vaultsync.feeds.feed_items import Event, Mail, Todo, UnreadMail, Weather
from vaultsync.settings.config import Settings
from vaultsync.settings.device import Device
from vaultsync.settings.feed_settings import Forecast, Mailbox

Data = list[Todo] | list[Event] | Weather | UnreadMail
Fetch = Callable[[datetime.datetime], Data]
TODOIST = "todoist"
_FILE = "day.json"


@dataclass(frozen=True)
class Reading:
    """`data` is from the moment `fetched`. `failure` is that of the last try."""

    tried: datetime.datetime
    fetched: datetime.datetime | None = None
    data: Data | None = None
    failure: str = ""

    def of_day(self, day: datetime.date) -> Data | None:
        return self.data if self.fetched and self.fetched.date() == day else None


@dataclass
class Readings:
    """`offered` are the keys of the lines that were put into the note of the day `noted`.
    `closed` are those of the tasks that were closed in Todoist, and `unclosed` says why one
    could not be."""

    feeds: dict[str, Reading] = field(default_factory=dict)
    collected: str = ""
    noted: str = ""
    offered: list[str] = field(default_factory=list)
    closed: list[str] = field(default_factory=list)
    unclosed: str = ""

    @property
    def todos(self) -> list[Todo]:
        """However old: what was due then is overdue now."""
        return todos_in(self.feeds[TODOIST].data) if TODOIST in self.feeds else []

    @property
    def dead(self) -> dict[str, Reading]:
        return {name: it for name, it in self.feeds.items() if it.failure}

    def fetch(self, sources: Mapping[str, Fetch], now: datetime.datetime) -> None:
        """Side by side, so that a feed that hangs costs the others nothing."""

        def read(name: str) -> Reading:
            try:
                return Reading(now, now, sources[name](now))
            except VaultError as error:
                failure = str(error)
            except Exception as error:
                # Its text may hold a secret address.
                failure = f"Its answer was not understood ({type(error).__name__}). Try again."
            return replace(self.feeds.get(name, Reading(now)), tried=now, failure=failure)

        with ThreadPoolExecutor(max(1, len(sources))) as pool:
            self.feeds |= dict(zip(sources, pool.map(read, sources), strict=True))

    def save(self, state_dir: Path) -> None:
        write_state(
            state_dir / _FILE,
            self,
            lambda value: getattr(value, "__dict__", None) or value.isoformat(),
        )


def todos_in(data: Data | None) -> list[Todo]:
    return [it for it in data if isinstance(it, Todo)] if isinstance(data, list) else []


def events_in(data: Data | None) -> list[Event]:
    return [it for it in data if isinstance(it, Event)] if isinstance(data, list) else []


def load_readings(state_dir: Path) -> Readings:
    """A damaged file counts as none: all of it can be fetched again."""
    return read_state(state_dir / _FILE, _readings, Readings(), unreadable_ok=True)


def _readings(stored: Any) -> Readings:
    feeds = {name: _reading(name, fields) for name, fields in stored["feeds"].items()}
    return Readings(**stored | {"feeds": feeds})


def _reading(name: str, it: dict[str, Any]) -> Reading:
    data = None if it["data"] is None else _data(name, it["data"])
    tried = datetime.datetime.fromisoformat(it["tried"])
    return Reading(tried, _moment(it["fetched"]), data, it["failure"])


def _data(name: str, data: Any) -> Data:
    if name == "weather":
        return Weather(**data)
    if name == "mail":
        return UnreadMail(data["count"], tuple(Mail(**it) for it in data["newest"]))
    return [*map(_todo, data)] if name == TODOIST else [*map(_event, data)]


def _todo(it: dict[str, Any]) -> Todo:
    at = it["at"] and datetime.time.fromisoformat(it["at"])
    return replace(Todo(**it), due=datetime.date.fromisoformat(it["due"]), at=at)


def _event(it: dict[str, Any]) -> Event:
    start, end = _moment(it["start"]), _moment(it["end"])
    return replace(Event(**it), start=start, end=end, people=tuple(it["people"]))


def _moment(text: str | None) -> datetime.datetime | None:
    return datetime.datetime.fromisoformat(text) if text else None


def title_of(feed: str) -> str:
    return feed[:1].upper() + feed[1:]


def age_of(reading: Reading, now: datetime.datetime) -> str:
    if not reading.fetched:
        return "There is no earlier data."
    # Within one zone, Python subtracts by the wall clock, which is an hour out when it changes.
    minutes = int(abs(now.timestamp() - reading.fetched.timestamp()) // 60)
    size, unit = (1440, "day") if minutes >= 2880 else (60, "hour") if minutes >= 60 else (1, "")
    return f"Its last data is {counted(minutes // size, unit or 'minute')} old."


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def problems(state_dir: Path, now: datetime.datetime, is_owner: bool) -> list[Problem]:
    readings, remedy = load_readings(state_dir), "Then run `vaultsync run collect`."
    failures = [
        f"{title_of(name)} could not be read. {age_of(it, now)} {it.failure}"
        for name, it in readings.dead.items()
    ]
    if readings.unclosed:
        failures.append(f"A ticked task is not closed in Todoist yet. {readings.unclosed}")
    if failures and not is_owner:
        return [Problem("feed", "A feed failed.", "The owner's `status` says why.")]
    return [Problem("feed", failure, remedy) for failure in failures]


def configured_feeds(settings: Settings, device: Device) -> dict[str, Fetch]:
    """A feed that is half set up is listed too, so that its fetch says what is missing."""
    # Their libraries are slow to load, and every command loads the jobs.
    from vaultsync.feeds import calendars, mail, todoist, weather

    found: dict[str, Fetch] = {}
    if device.todoist.is_on:
        found["todoist"] = partial(todoist.due, device.todoist, settings.feeds.projects)
    for name, calendar in device.calendars:
        found[f"calendar {name}"] = partial(
            calendars.events, name, calendar, settings.feeds.ignore_events
        )
    if device.weather != Forecast():
        found["weather"] = partial(weather.forecast, device.weather)
    if device.mail != Mailbox():
        found["mail"] = partial(mail.unread, device.mail)
    return found
