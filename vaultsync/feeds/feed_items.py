"""The data that feeds give, and how it is cleaned, worded and read back from a state file.

Each text in it is one line with its secrets masked. It is not yet escaped for Markdown.
"""

import datetime
from collections.abc import Callable, Iterator
from dataclasses import dataclass, is_dataclass
from functools import partial
from types import UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from vaultsync.language.wording import shorten
from vaultsync.notes.encoding import one_line
from vaultsync.privacy.chat_secrets import mask_conversation
from vaultsync.privacy.secrets import mask

Category = Literal["work", "personal", "side"]
_LONGEST_KEPT = 500
truncate = partial(shorten, size=300)
"""Cuts a text to the length that the daily note and the briefing show."""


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
    `people` are the names of the others who are invited. An event has a `day` if that is after
    the day of the fetch, and is then listed once for each of its days."""

    id: str
    title: str
    category: Category
    start: datetime.datetime | None
    end: datetime.datetime | None
    place: str = ""
    people: tuple[str, ...] = ()
    day: datetime.date | None = None

    def time_block(self, day: datetime.date) -> str:
        start, end = self.start, self.end or self.start
        if not (start and end):
            return "All day"
        if start.date() < day:
            return f"Until {end:%H:%M}" if end.date() == day else "All day"
        if start.timestamp() == end.timestamp():
            return f"{start:%H:%M}"
        ends_today = end.date() == day or ((end.date() - day).days == 1 and f"{end:%H%M}" == "0000")
        until = f"{end:%H:%M}" if ends_today else f"{end:%a %H:%M}"
        remark = " (the clocks change)" if start.utcoffset() != end.utcoffset() else ""
        return f"{start:%H:%M}–{until}{remark}"


class Summary:
    """The data of a feed that gives neither tasks nor events. It formats its own lines."""

    def note_lines(self, day: datetime.date) -> Iterator[tuple[object, str]]:
        """Yields the lines for the daily note as Markdown, each after an id that lasts the day."""
        raise NotImplementedError

    def briefing_section(self) -> tuple[str, list[str]]:
        """Returns a heading and lines of plain text. With no heading, they open the briefing."""
        raise NotImplementedError


FeedData = list[Todo] | list[Event] | Summary
Fetch = Callable[[datetime.datetime], FeedData]
"""Takes the present moment in the vault's zone, and gives that day's data or raises VaultError."""


def clean_line(text: str) -> str:
    """Returns text from a feed as one line of bounded length with no secret in it."""
    # Masking comes before the final cut, since half a token is no longer recognised as a secret.
    (masked,) = mask_conversation([mask(one_line(text[: 20 * _LONGEST_KEPT]))])
    return shorten(masked, _LONGEST_KEPT)


def from_json(kind: Any, stored: Any) -> Any:
    """Rebuilds a value of the type `kind` from JSON. The only union it knows is `X | None`."""
    origin = get_origin(kind)
    if origin is UnionType:
        return None if stored is None else from_json(get_args(kind)[0], stored)
    if origin in (list, tuple):
        return origin(from_json(get_args(kind)[0], item) for item in stored)
    if isinstance(kind, type) and is_dataclass(kind):
        types = get_type_hints(kind)
        return kind(**{name: from_json(types[name], value) for name, value in stored.items()})
    if kind in (datetime.date, datetime.time, datetime.datetime):
        return kind.fromisoformat(stored)
    if kind in (int, str) and not isinstance(stored, kind):
        raise TypeError(kind)
    return stored
