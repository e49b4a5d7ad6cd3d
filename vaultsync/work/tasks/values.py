"""Checks what a caller gives for a task, and turns it into what the note holds."""

import re
from contextlib import suppress
from datetime import date, timedelta

from vaultsync.clock import WEEKDAYS
from vaultsync.errors import VaultError, suggestion
from vaultsync.language.periods import parse_period
from vaultsync.notes.encoding import one_line
from vaultsync.notes.inert import inert
from vaultsync.notes.task_format import owner_named
from vaultsync.notes.task_states import PRIORITIES, STATES

_LONGEST = 1000
_NAME = re.compile(r"\w[\w .-]{0,79}")
_AHEAD = re.compile(r"(?:in |\+)(\w+?) ?(day|week|month|year|d|w)s?")
_SHORT_DAY = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)(?:s|rs?)?\b")


def text(key: str, given: str) -> str:
    if len(given) > _LONGEST:
        raise VaultError(
            f"The {key} has {len(given):,} characters, and holds {_LONGEST:,}. "
            "Shorten it, and put the rest in the task's note."
        )
    return inert(one_line(given))


def _one_of(key: str, given: str, choices: tuple[str, ...]) -> str:
    if (word := given.strip().lower()) not in choices:
        hint = suggestion(word, choices)
        raise VaultError(f"There is no {key} {given[:40]!r}. {hint}Use {', '.join(choices)}.")
    return word


def state(given: str) -> str:
    return _one_of("state", given, STATES)


def priority(given: str) -> str:
    return _one_of("priority", given, PRIORITIES)


def owner(given: str) -> str:
    if not _NAME.fullmatch(name := owner_named(one_line(given))):
        raise VaultError(f"{given[:40]!r} cannot own a task. Use me, assistant or a room's name.")
    return name


def due(given: str | date, today: date) -> date:
    """Words look ahead: "Friday" is the coming one, and "next week" is due at its end."""
    if isinstance(given, date):
        return date(given.year, given.month, given.day)
    words = re.sub(r"^(?:by|on|due) ", "", one_line(given).lower())
    words = _SHORT_DAY.sub(lambda it: next(d for d in WEEKDAYS if d.startswith(it[1])), words)
    words = re.sub(r"^(?:the )?end of (?:the )?", "", words)
    words = f"this {words}" if words in ("week", "weekend", "month", "year") else words
    try:
        if re.search(r"\b(?:since|before|(?<!day )after|until)\b", words):
            raise ValueError(words)
        return _day(words, today)
    except (VaultError, ValueError, OverflowError):
        raise VaultError(
            f"Cannot read {given[:80]!r} as a due date. "
            'Write it like 2026-01-31, "31 January", "Friday", "tomorrow" or "in 2 weeks".'
        ) from None


def _day(words: str, today: date) -> date:
    if words in WEEKDAYS:
        return today + timedelta((WEEKDAYS.index(words) - today.weekday()) % 7)
    if words.removeprefix("the ") == "day after tomorrow":
        return today + timedelta(2)
    if ahead := _AHEAD.fullmatch(words):
        count = (today - parse_period(f"{ahead[1]} days ago", today).start).days
        if ahead[2][0] in "dw":
            return today + timedelta(count * (7 if ahead[2][0] == "w" else 1))
        year, month = divmod(today.month - 1 + count * (12 if ahead[2] == "year" else 1), 12)
        last = parse_period(f"{today.year + year}-{month + 1:02}", today).end
        return last.replace(day=min(today.day, last.day))
    # With no year, it is the next such day. A leap day may be four years off.
    for year in range(today.year, today.year + 5):
        with suppress(VaultError):
            period = parse_period(f"{words} {year}", today)
            if len(period.words) == 1 and period.end >= today:
                return period.end
    return parse_period(words, today).end
