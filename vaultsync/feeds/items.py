"""What the morning's feeds give. Each text is one masked line from outside, not yet inert."""

import datetime
from dataclasses import dataclass
from typing import Literal

Category = Literal["work", "personal", "side"]


@dataclass(frozen=True)
class Todo:
    """A Todoist task that is due or overdue. `priority` is as the app shows it: 1 is the highest.
    `due` and `at` are in the vault's time zone."""

    id: str
    text: str
    category: Category
    project: str
    priority: int
    due: datetime.date
    at: datetime.time | None = None
    is_recurring: bool = False


@dataclass(frozen=True)
class Event:
    """`id` is the same on each fetch, and differs between the instances of a series. `start` and
    `end` are in the vault's time zone, may lie on other days, and are None if it lasts all day.
    `people` are the names of the others who are invited."""

    id: str
    title: str
    category: Category
    start: datetime.datetime | None
    end: datetime.datetime | None
    place: str = ""
    people: tuple[str, ...] = ()


@dataclass(frozen=True)
class Weather:
    """`rain` is a chance in percent."""

    sky: str
    low: float
    high: float
    unit: str
    rain: int | None


@dataclass(frozen=True)
class Mail:
    id: str
    sender: str
    subject: str


@dataclass(frozen=True)
class Unread:
    """`newest` holds only the first few of the `count`."""

    count: int
    newest: tuple[Mail, ...]
