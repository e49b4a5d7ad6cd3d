"""What the morning's feeds give. Each text is one masked line from outside, not yet inert."""

import datetime
from dataclasses import dataclass
from typing import Literal

from vaultsync.notes.encoding import one_line
from vaultsync.privacy.secrets import mask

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
class UnreadMail:
    """`newest` holds only the first few of the `count`."""

    count: int
    newest: tuple[Mail, ...]


_LONGEST = 500


def clean_line(text: str) -> str:
    # Cut only after masking, since half a token is no longer known for one.
    masked = mask(one_line(text[: 20 * _LONGEST]))
    return masked if len(masked) <= _LONGEST else masked[: _LONGEST - 1] + "…"
