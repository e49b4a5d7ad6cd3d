"""Dates in plain words: "last Tuesday", "in March", "3 weeks ago", "since 8 May 2023"."""

import calendar
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, timedelta

from vaultsync.clock import MONTHS, WEEKDAYS
from vaultsync.errors import VaultError
from vaultsync.language.english import NUMBERS

_MONTH = rf"(?P<month>{'|'.join(MONTHS)}|(?:{'|'.join(m[:3] for m in MONTHS)}|sept)\b\.?)"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_COUNT = rf"(?P<count>\d{{1,3}}|an?|{'|'.join(NUMBERS)})"
_UNIT = r"(?P<unit>day|week|month|year)s?"
_WHICH = r"(?P<which>last|this|next)"
_SHIFTS = {"last": -1, "this": 0, "next": 1}
_NEAR_DAYS = {"the day before yesterday": -2, "yesterday": -1, "last night": -1, "tomorrow": 1}
# "May", "march" and "2023" are dates only after a word like these.
_LEADS_A_DATE = re.compile(
    r"\b(?:in|during|since|before|after|until|of|from|between|early|late|mid)[ -]$", re.I
)
_OPEN_END = re.compile(r"\b(since|before|after|until) $", re.I)
_JOINER = re.compile(r"\b(?:and|to|until|through|or)\b|\.\.", re.I)
_JOINS_A_DATE = re.compile(r"(?: (?:and|to|through|or) |\.\.)$", re.I)
_RANGE = re.compile(r" (?:to|until|through) |\.\.", re.I)
_LEADS_A_DAY = re.compile(r"\b(?:on|in|by|since|before|after|until|from) $", re.I)
_MAY_AS_VERB = re.compile(r"(?:[Tt]his|\d+) may (?!and |to |or |at |in )[a-z]")

_Parts = dict[str, str]
_Days = tuple[date, date]


@dataclass(frozen=True)
class Period:
    """Whole days, both ends included. `words` are the spans of the text that named it.

    With `any_year`, the text gave a month but no year.
    """

    start: date
    end: date
    words: tuple[tuple[int, int], ...] = ()
    any_year: bool = False

    def __contains__(self, day: date) -> bool:
        return self.start <= day <= self.end


def _month_days(year: int, month: int) -> _Days:
    year, month = year + (month - 1) // 12, (month - 1) % 12 + 1
    return date(year, month, 1), date(year, month, calendar.monthrange(year, month)[1])


def unit_days(unit: str, shift: int, today: date) -> _Days:
    if unit == "year":
        return date(today.year + shift, 1, 1), date(today.year + shift, 12, 31)
    if unit == "month":
        return _month_days(today.year, today.month + shift)
    if unit == "day":
        return today + timedelta(shift), today + timedelta(shift)
    monday = today + timedelta(7 * shift - today.weekday())
    return monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(6)


def _count(text: str) -> int:
    return int(text) if text.isdigit() else NUMBERS.index(text) if text in NUMBERS else 1


def _calendar(parts: _Parts, today: date) -> _Days:
    """With no year, it is the latest such day or month that has begun."""
    if "month" not in parts:
        return unit_days("year", int(parts["year"]) - today.year, today)
    name = parts["month"]
    month = int(name) if name.isdigit() else [m[:3] for m in MONTHS].index(name[:3]) + 1
    day = int(parts.get("day", 1))
    year = today.year - ((month, day) > (today.month, today.day))
    if which := parts.get("which"):
        step = {"last": -(month >= today.month), "this": 0, "next": month <= today.month}
        year = today.year + step[which]
    first = date(int(parts.get("year", year)), month, day)
    return (first, first) if "day" in parts else _month_days(first.year, month)


def _weekday(parts: _Parts, today: date) -> _Days:
    ahead = WEEKDAYS.index(parts["weekday"]) - today.weekday()
    shifts = {"last": -(-ahead % 7 or 7), "this": ahead, "next": ahead % 7 or 7}
    return unit_days("day", shifts.get(parts.get("which", ""), -(-ahead % 7)), today)


def _recent(parts: _Parts, today: date) -> _Days:
    days = {"day": 1, "week": 7, "month": 30, "year": 365}[parts["unit"]]
    return today - timedelta(days * _count(parts.get("count", "1"))), today


_FORMS: list[tuple[str, Callable[[_Parts, date], _Days]]] = [
    (rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d)(?:T\d\d:\d\d(?::\d\d)?Z?)?)?", _calendar),
    (rf"{_DAY}\.? (?:of )?{_MONTH}(?:,? ?{_YEAR})?", _calendar),
    (rf"{_MONTH} (?:the )?{_DAY}(?:(?:, ?| ){_YEAR})?", _calendar),
    (rf"{_MONTH},? (?:of )?{_YEAR}", _calendar),
    (rf"{_WHICH} {_MONTH}", _calendar),
    (rf"{_COUNT} {_UNIT} ago", lambda p, today: unit_days(p["unit"], -_count(p["count"]), today)),
    (rf"(?:last|past) {_COUNT} {_UNIT}", _recent),
    (rf"past {_UNIT}", _recent),
    (
        rf"{_WHICH} (?P<unit>weekend|week|month|year)(?! of\b)",
        lambda p, today: unit_days(p["unit"], _SHIFTS[p["which"]], today),
    ),
    (
        rf"(?P<near>{'|'.join(_NEAR_DAYS)}|today|tonight|this (?:morning|afternoon|evening))",
        lambda p, today: unit_days("day", _NEAR_DAYS.get(p["near"], 0), today),
    ),
    (rf"(?:{_WHICH} )?(?P<weekday>{'|'.join(WEEKDAYS)})", _weekday),
    (rf"(?P<bare>{_MONTH}|{_YEAR})", _calendar),
]
_PATTERNS = [
    (re.compile(rf"(?<![\w:/])(?<!\w\.){form}(?![\w/]|[-.:]\d)", re.I | re.A), read)
    for form, read in _FORMS
]


def find_period(text: str, today: date) -> Period | None:
    """Returns the days that running text speaks of. Two dates stand for the days between them."""
    periods = _periods(text, today)
    if len(periods) < 2:
        return periods[0] if periods else None
    words = tuple(sorted(period.words[0] for period in periods))
    # In "Tuesday, 8 May" the weekday only repeats the date; it is the later, vaguer form.
    if not _JOINER.search(text, words[0][1], words[-1][0]):
        return replace(periods[0], words=words)
    if len(periods) == 2:
        first, second = sorted(periods, key=lambda period: period.words)
        is_between = text[: words[0][0]].lower().endswith("between ")
        is_range = is_between or _RANGE.fullmatch(text, words[0][1], words[1][0])
        if first.any_year and is_range:
            # "From March to May" starts in the March before that May.
            periods = [*_periods("in " + text[slice(*words[0])], second.end), second]
    starts = [period.start for period in periods if period.start != date.min] or [date.min]
    return Period(min(starts), max(period.end for period in periods), words)


def _periods(text: str, today: date) -> list[Period]:
    """Returns one period for each date in the text, the most exact forms first."""
    periods = []
    taken = bytearray(len(text))
    for pattern, read in _PATTERNS:
        for match in pattern.finditer(text):
            start, end = match.span()
            if any(taken[start:end]):
                continue
            parts = {name: value.lower() for name, value in match.groupdict().items() if value}
            before = text[max(0, start - 12) : start]
            if "bare" in parts and not _LEADS_A_DATE.search(before):
                joiner = _JOINS_A_DATE.search(before)
                if not (joiner and joiner.start() and taken[start - len(joiner[0]) - 1]):
                    continue
            if _MAY_AS_VERB.match(text, start) and not _LEADS_A_DAY.search(before):
                continue
            taken[start:end] = b"\1" * (end - start)
            open_end = _OPEN_END.search(before)
            try:
                days = _open_ended(read(parts, today), open_end, today)
            except (ValueError, OverflowError):
                continue
            any_year = "month" in parts and not {"year", "which"} & parts.keys()
            periods.append(Period(*days, (match.span(),), any_year and not open_end))
    return periods


def _open_ended(days: _Days, word: re.Match[str] | None, today: date) -> _Days:
    start, end = days
    return {
        "since": (start, max(end, today)),
        "after": (end + timedelta(1), max(end + timedelta(1), today)),
        "before": (date.min, start - timedelta(1)),
        "until": (date.min, end),
    }.get(word.group(1).lower() if word else "", days)


def parse_period(when: str | date, today: date) -> Period:
    """Returns the days that an argument names. Text that is not wholly a date is refused."""
    text = "in " + (when.strftime("%Y-%m-%d") if isinstance(when, date) else when.strip())
    period = find_period(text[:200], today)
    rest = text
    for start, end in reversed(period.words if period else ()):
        rest = rest[:start] + rest[end:]
    joiners = r"\b(?:in|on|the|during|since|before|after|until|from|to|through|between|and)\b"
    if period is None or re.search(r"\w", re.sub(joiners, "", rest, flags=re.I)):
        raise VaultError(
            f"Cannot read {text[3:80]!r} as a date. "
            'Write it like 2026-01-31, "31 January", "March", "last Tuesday" or "3 days ago".'
        )
    return period
