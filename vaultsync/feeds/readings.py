"""The table of feeds, and each one's last good data and last failure on this device."""

import datetime
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.errors import Problem, VaultError
from vaultsync.feeds import calendars, mail, todoist, weather
from vaultsync.feeds.feed_items import Event, FeedData, Fetch, Todo, from_json
from vaultsync.language.wording import count_of
from vaultsync.privacy.device_secrets import seal, unsealed_json
from vaultsync.settings.config import Settings
from vaultsync.settings.device import Device

TODOIST = "todoist"
UNCLOSED = "A ticked task is not closed in Todoist yet."
_FILE = "day.json"
_T = TypeVar("_T")


@dataclass(frozen=True)
class Feed:
    """`fetchers` gives this device's feeds of the kind by name, and a name's first word is its key
    in `FEEDS`. Their lines go in the daily note's `section`, with ids that start with `prefix`."""

    fetchers: Callable[[Settings, Device], dict[str, Fetch]]
    data_type: Any
    prefix: str
    section: str
    private: bool = True


# `status` loads these modules, so each imports its slow libraries only when it fetches.
FEEDS = {
    TODOIST: Feed(todoist.fetchers, list[Todo], "todo", "Tasks"),
    "calendar": Feed(calendars.fetchers, list[Event], "cal", "Schedule"),
    "weather": Feed(weather.fetchers, weather.Weather, "sky", "Schedule", private=False),
    "mail": Feed(mail.fetchers, mail.UnreadMail, "mail", "Context"),
}


def feed_of(name: str) -> Feed:
    return FEEDS[name.partition(" ")[0]]


def is_calendar(name: str) -> bool:
    return feed_of(name) is FEEDS["calendar"]


def configured_feeds(settings: Settings, device: Device) -> dict[str, Fetch]:
    """A feed that is half set up is listed too, so that its fetch says what is missing."""
    groups = (feed.fetchers(settings, device) for feed in FEEDS.values())
    return {name: fetch for group in groups for name, fetch in group.items()}


@dataclass(frozen=True)
class Reading:
    """`data` dates from the moment `fetched`. `failure` says why the last try failed, if it did."""

    tried: datetime.datetime
    fetched: datetime.datetime | None = None
    data: FeedData | None = None
    failure: str = ""

    def of_day(self, day: datetime.date) -> FeedData | None:
        return self.data if self.fetched and self.fetched.date() == day else None

    def age(self, now: datetime.datetime) -> str:
        """Says in a sentence how old the data is."""
        if not self.fetched:
            return "There is no earlier data."
        # Within one zone, Python subtracts by the wall clock, which is an hour out when it changes.
        minutes = int(abs(now.timestamp() - self.fetched.timestamp()) // 60)
        if minutes >= 2 * 1440:
            age = count_of(minutes // 1440, "day")
        else:
            age = count_of(minutes // 60, "hour") if minutes >= 60 else count_of(minutes, "minute")
        return f"Its last data is {age} old."


@dataclass
class Readings:
    """What the morning's jobs keep in day.json.

    `collected` is the last day whose note got the feeds. `offered` are the keys of the lines that
    were put into the note of the day `noted`. `closed` are the keys of the tasks that were closed
    in Todoist, and `unclosed` says why one could not be.
    """

    feeds: dict[str, Reading] = field(default_factory=dict)
    collected: str = ""
    noted: str = ""
    offered: list[str] = field(default_factory=list)
    closed: list[str] = field(default_factory=list)
    unclosed: str = ""

    @property
    def todos(self) -> list[Todo]:
        """Todoist's tasks from the last good fetch, however old: what was due is overdue now."""
        return _items(self.feeds[TODOIST].data, Todo) if TODOIST in self.feeds else []

    @property
    def failed(self) -> dict[str, Reading]:
        return {name: reading for name, reading in self.feeds.items() if reading.failure}

    def failures(self, now: datetime.datetime | None = None) -> list[str]:
        """Describes each failure. Given `now`, it also says how old the feed's last data is."""
        failures = [
            " ".join([outage_of(name), *([reading.age(now)] if now else []), reading.failure])
            for name, reading in self.failed.items()
        ]
        return [*failures, f"{UNCLOSED} {self.unclosed}"] if self.unclosed else failures

    def of_day(self, day: datetime.date, kind: type[_T]) -> Iterator[tuple[str, _T]]:
        """Yields what was fetched on that day and is of that type, each with its feed's name."""
        for name, reading in self.feeds.items():
            yield from ((name, item) for item in _items(reading.of_day(day), kind))

    def events_on(self, day: datetime.date) -> list[tuple[str, Event]]:
        """Returns the events that were fetched on that day for it, each with its feed's name."""
        events = _without_copies(pair for pair in self.of_day(day, Event) if not pair[1].day)
        return sorted(events, key=lambda pair: (_start_of(pair[1]), pair[1].title, pair[0]))

    def events_within(
        self, first: datetime.date, last: datetime.date
    ) -> list[tuple[datetime.date, Event]]:
        """In order, from the last good fetches. One that lasts several days comes on its first."""
        dated = _without_copies(
            (name, replace(event, day=event.day or (reading.fetched or reading.tried).date()))
            for name, reading in self.feeds.items()
            for event in _items(reading.data, Event)
        )
        days = [
            (event.day, event) for _, event in dated if event.day and first <= event.day <= last
        ]
        unique: dict[str, tuple[datetime.date, Event]] = {}
        for day, event in sorted(days, key=lambda pair: (pair[0], _start_of(pair[1]))):
            unique.setdefault(event.id, (day, event))
        return list(unique.values())

    def fetch(self, fetchers: Mapping[str, Fetch], now: datetime.datetime) -> None:
        """Fetches in parallel, so that a feed that hangs does not delay the others."""

        def read(name: str) -> Reading:
            try:
                return Reading(now, now, fetchers[name](now))
            except VaultError as error:
                failure = str(error)
            except Exception as error:
                # The error's own text may hold a secret address.
                failure = f"Its answer was not understood ({type(error).__name__}). Try again."
            return replace(self.feeds.get(name, Reading(now)), tried=now, failure=failure)

        with ThreadPoolExecutor(max(1, len(fetchers))) as pool:
            self.feeds |= dict(zip(fetchers, pool.map(read, fetchers), strict=True))

    def save(self, state_dir: Path) -> None:
        write_state(state_dir / _FILE, seal(state_dir, json.dumps(asdict(self), default=str)))


def _without_copies(events: Iterable[tuple[str, Event]]) -> Iterator[tuple[str, Event]]:
    """An invitation that is in several calendars is kept in the first. Its ids differ in each."""
    first_feed: dict[object, str] = {}
    for name, event in events:
        traits = event.title, event.place, event.day, event.start, event.end
        if first_feed.setdefault(traits, name) == name:
            yield name, event


def _start_of(event: Event) -> float:
    return event.start.timestamp() if event.start else 0


def _items(data: FeedData | None, kind: type[_T]) -> list[_T]:
    items = data if isinstance(data, list) else [data]
    return [item for item in items if isinstance(item, kind)]


def load_readings(state_dir: Path) -> Readings:
    """A damaged file counts as a missing one, since all of it can be fetched again."""
    return read_state(state_dir / _FILE, partial(_parse, state_dir), Readings(), unreadable_ok=True)


def _parse(state_dir: Path, sealed: Any) -> Readings:
    stored, feeds = unsealed_json(state_dir, sealed), {}
    for name, fields in stored["feeds"].items():
        data = from_json(feed_of(name).data_type | None, fields.pop("data"))
        feeds[name] = replace(from_json(Reading, fields), data=data)
    return Readings(**stored | {"feeds": feeds})


def outage_of(name: str) -> str:
    return f"{name[:1].upper()}{name[1:]} could not be read."


def problems(state_dir: Path, now: datetime.datetime, is_owner: bool) -> list[Problem]:
    failures = load_readings(state_dir).failures(now)
    if failures and not is_owner:
        return [Problem("feed", "A feed failed.", "The owner's `status` says why.")]
    return [Problem("feed", failure, "Then run `vaultsync run collect`.") for failure in failures]
