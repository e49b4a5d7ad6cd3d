"""Finds the events of today and the coming month in iCalendar data."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from fnmatch import fnmatchcase
from functools import partial
from typing import Any, NamedTuple, cast

import icalendar
import recurring_ical_events

from vaultsync.disk.decoding import bom_and_codec
from vaultsync.feeds.feed_items import Category, Event, clean_line
from vaultsync.hashing import short_hash
from vaultsync.notes.encoding import NotTextError, decode
from vaultsync.settings.feed_settings import Calendar

_TIMING = ("DTSTART", "DTEND", "DURATION", "RRULE", "RDATE", "EXDATE", "RECURRENCE-ID")
# Some programs write every property, whether or not it has a value.
_EMPTY_TIMING = re.compile(rf"^(?:{'|'.join(_TIMING)})(?:;[^:\n]*)?:[;,]*\n", re.I | re.M)
_REPEATING = ("RRULE", "RDATE", "RECURRENCE-ID")
_DAYS_AHEAD = 31
_DAY = timedelta(days=1)
_DAYS_END = time(23, 59, 59)
_id = partial(short_hash, size=12)

# A VEVENT, whose properties have whatever type the data gave them.
_Entry = Any


class _Span(NamedTuple):
    """`start` and `end` are as an Event holds them. It touches the days from `first` to `last`."""

    start: datetime | None
    end: datetime | None
    first: date
    last: date


class NoCalendarError(Exception):
    """Its message completes a sentence that starts with the calendar's name."""


class _BadSeriesError(Exception):
    """The times of an event, or of a recurring one, cannot be worked out."""


def events_from(
    now: datetime, data: bytes, name: str, settings: Calendar, ignored: tuple[str, ...]
) -> list[Event]:
    """Returns those of today and the days ahead. `ignored` are patterns of titles.

    All-day events come first. A series that cannot be read becomes one, and its title says so.
    """
    today, category = now.date(), cast(Category, settings.category)
    days = [today + number * _DAY for number in range(_DAYS_AHEAD + 1)]

    def events_of(calendar: Any, uid: str, series: list[_Entry], me: set[str]) -> Iterator[Event]:
        wanted = [entry for entry in series if _is_wanted(entry, ignored, me)]
        if not any(_may_touch(entry, today, _DAYS_AHEAD) for entry in wanted):
            return
        try:
            instances = _instances(calendar, series, today, days[-1])
            spans = [_span(entry, now.tzinfo) for entry in instances]
        except _BadSeriesError as error:
            if any(_may_touch(entry, today) for entry in wanted):
                title = f"Could not be read, and may be today: {_title(wanted[0])} ({error})"
                yield Event(_id(name, uid), title, category, None, None)
            return
        repeats = any(key in entry for entry in series for key in _REPEATING)
        for entry, span in zip(instances, spans, strict=True):
            if _is_wanted(entry, ignored, me):
                # An event keeps its id when it is moved.
                key = _id(name, uid, _instant(entry["RECURRENCE-ID"].dt) if repeats else "")
                place, people = clean_line(_text(entry, "LOCATION")), _people(entry, me)
                event = Event(key, _title(entry), category, span.start, span.end, place, people)
                for day in (day for day in days if span.first <= day <= span.last):
                    yield replace(event, day=day) if day > today else event

    events: dict[tuple[str, date | None], Event] = {}
    for calendar in _parse(data):
        # Google names a person's main calendar by their address.
        addresses = (*settings.me, _text(calendar, "X-WR-CALNAME"))
        me = {address.lower() for address in addresses if "@" in address}
        for uid, series in _series_by_uid(calendar).items():
            events |= {(one.id, one.day): one for one in events_of(calendar, uid, series, me)}
    return sorted(
        events.values(),
        key=lambda event: (event.start.timestamp() if event.start else -1e18, event.title),
    )


def _parse(data: bytes) -> list[Any]:
    if bom_and_codec(data)[1] == "utf-8":
        # A line may be folded in the middle of a character.
        data = re.sub(rb"\r?\n[ \t]", b"", data)
    try:
        text = decode(data).strip(" \t\n\0\x1a")
    except NotTextError as error:
        raise NoCalendarError(f"is not text: {error}") from None
    if text.startswith("<"):
        raise NoCalendarError("is a web page")
    if text[:15].upper() != "BEGIN:VCALENDAR":
        raise NoCalendarError("is not iCalendar data" if text else "is empty")
    if text[-13:].upper() != "END:VCALENDAR":
        raise NoCalendarError("is cut short")
    text = "\n".join(line.rstrip(" \t") for line in re.sub(r"\n[ \t]", "", text).split("\n"))
    text = _EMPTY_TIMING.sub("", text)
    begins = map(str.upper, re.findall(r"(?im)^BEGIN:(\S+)$", text))
    ends = map(str.upper, re.findall(r"(?im)^END:(\S+)$", text))
    if sorted(begins) != sorted(ends):
        raise NoCalendarError("is broken: a BEGIN or END line is missing")
    try:
        with warnings.catch_warnings(action="ignore"):
            return list(icalendar.Calendar.from_ical(text.encode(), multiple=True))
    # The library lets through errors of dateutil and zoneinfo, with no common base.
    except Exception:
        raise NoCalendarError("is broken outside of its events") from None


def _series_by_uid(calendar: Any) -> dict[str, list[_Entry]]:
    series: dict[str, list[_Entry]] = defaultdict(list)
    for entry in calendar.walk("VEVENT"):
        uid = _text(entry, "UID") or _title_and_start(entry)
        # Some programs give one UID to many events, of which the library would keep one.
        if uid in series and _are_distinct(entry, series[uid][0]):
            uid += _title_and_start(entry)
        series[uid].append(entry)
    return series


def _are_distinct(entry: _Entry, other: _Entry) -> bool:
    """Tells whether neither is a copy, an instance or a later version of the other."""
    is_instance = "RECURRENCE-ID" in entry or "RECURRENCE-ID" in other
    is_revised = entry.get("SEQUENCE") != other.get("SEQUENCE")
    return not (is_instance or is_revised or _title_and_start(entry) == _title_and_start(other))


def _title_and_start(entry: _Entry) -> str:
    return repr(
        [_text(entry, "SUMMARY"), *(start.to_ical() for start in _values(entry, "DTSTART"))]
    )


def _may_touch(entry: _Entry, day: date, ahead: int = 0) -> bool:
    """Tells whether it may fall on that day, so that what broke years ago is not reported."""
    starts, ends = _dates(entry, "DTSTART"), _dates(entry, "DTEND")
    has_range = any("RANGE" in value.params for value in _values(entry, "RECURRENCE-ID"))
    if not starts or "RDATE" in entry or has_range:
        return True
    if (min(starts + ends) - day).days > 2 + ahead:
        return False
    if {"RRULE", "RDATE"} & set(_broken_timing(entry)):
        return True
    try:
        length = (max(starts + ends) - min(starts + ends)).days
        length += sum(duration.dt.days for duration in _values(entry, "DURATION"))
        lasts = [_date(rule["UNTIL"][0]) for rule in _values(entry, "RRULE")]
    except (AttributeError, LookupError, TypeError, ValueError):
        return True
    return (day - max(starts + lasts)).days <= length + 3


def _instances(calendar: Any, series: list[_Entry], day: date, last: date) -> list[_Entry]:
    """Each series is expanded alone, since the library skips a bad one silently."""
    for entry in series:
        _check_timing(entry)
    one_series = calendar.copy()
    one_series.subcomponents = series
    try:
        for entry in series:
            _match_ends_to_start(entry)
        # The range is wide enough for any zone, whichever the library takes these dates in.
        return list(recurring_ical_events.of(one_series).between(day - 2 * _DAY, last + 3 * _DAY))
    except Exception:
        raise _BadSeriesError("its times or its rule make no sense") from None


def _broken_timing(entry: _Entry) -> list[str]:
    """Names the timing properties that failed to parse. The library gives no name for a line that
    it cannot split, but quotes it in its message."""
    return [
        timing
        for name, message in entry.errors
        for timing in _TIMING
        if name == timing or (not name and f"'{timing}" in message)
    ]


def _check_timing(entry: _Entry) -> None:
    if "DTSTART" not in entry:
        raise _BadSeriesError("it has no DTSTART")
    if broken := _broken_timing(entry):
        raise _BadSeriesError(f"its {broken[0]} is broken")
    for name in ("DTSTART", "DTEND"):
        for value in _values(entry, name):
            if "TZID" in value.params and isinstance(value.dt, datetime) and not value.dt.tzinfo:
                raise _BadSeriesError(
                    f"the time zone {clean_line(str(value.params['TZID']))} is unknown"
                )
    for rule in _values(entry, "RRULE"):
        if "FREQ" not in rule:
            raise _BadSeriesError("its RRULE has no FREQ")
        # Expanding these takes minutes, or never ends.
        if {"SECONDLY", "MINUTELY"} & set(rule.get("FREQ", ())) or 0 in rule.get("INTERVAL", ()):
            raise _BadSeriesError("it repeats too often")


def _match_ends_to_start(entry: _Entry) -> None:
    """An end may be written as a bare day, or with no zone, though the start has a time and a zone.

    The library would take that day's first moment, in UTC.
    """
    start = _values(entry, "DTSTART")[0].dt
    if not isinstance(start, datetime):
        return
    if [end.dt for end in _values(entry, "DTEND")] == [start.date()]:
        del entry["DTEND"]
    for rule in _values(entry, "RRULE"):
        for until in rule.get("UNTIL", [])[:1]:
            last = until if isinstance(until, datetime) else datetime.combine(until, _DAYS_END)
            if start.tzinfo and not last.tzinfo:
                # The last day of the year 9999, which stands for no end, may not exist in UTC.
                last = min(last, datetime.max - _DAY).replace(tzinfo=start.tzinfo).astimezone(UTC)
            rule["UNTIL"] = [last]


def _span(entry: _Entry, zone: tzinfo | None) -> _Span:
    """An end is exclusive, so an event that ends at midnight does not touch the next day."""
    start, end = entry["DTSTART"].dt, entry["DTEND"].dt
    try:
        if not isinstance(start, datetime):
            return _Span(None, None, start, max(start, _date(end) - _DAY))
        start, end = _local(start, zone), _local(end, zone)
        last = _local(end.astimezone(UTC) - timedelta.resolution, zone)
    except OverflowError:
        raise _BadSeriesError("its times are out of range") from None
    return _Span(start, end, start.date(), max(start.date(), last.date()))


def _local(moment: datetime, zone: tzinfo | None) -> datetime:
    # Going through UTC turns an hour that the clocks skip into one that exists.
    return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC).astimezone(zone)


def _is_wanted(entry: _Entry, ignored: tuple[str, ...], me: set[str]) -> bool:
    title = _text(entry, "SUMMARY").casefold()
    # Sleep trackers start their titles with an emoji.
    titles = (title, re.sub(r"^\W+", "", title))
    patterns = [re.sub(r"[?[]", r"[\g<0>]", pattern.casefold()) for pattern in ignored]
    return not (
        _text(entry, "STATUS").upper() == "CANCELLED"
        or any(
            _has_declined(person) and _address(person) in me
            for person in _values(entry, "ATTENDEE")
        )
        or any(fnmatchcase(form, pattern) for form in titles for pattern in patterns)
    )


def _people(entry: _Entry, me: set[str]) -> tuple[str, ...]:
    names: dict[str, str] = {}
    for person in _values(entry, "ORGANIZER") + _values(entry, "ATTENDEE"):
        is_no_person = _parameter(person, "CUTYPE").upper() in ("ROOM", "RESOURCE")
        address = _address(person)
        # Google gives a secondary calendar as the organizer of its events.
        is_no_person |= address.endswith("calendar.google.com")
        if not (is_no_person or address in me or _has_declined(person)):
            names[address] = (
                clean_line(_parameter(person, "CN")) or names.get(address) or clean_line(address)
            )
    return tuple(filter(None, names.values()))


def _has_declined(person: Any) -> bool:
    return _parameter(person, "PARTSTAT").upper() == "DECLINED"


def _address(person: Any) -> str:
    return (_parameter(person, "EMAIL") or str(person)).lower().removeprefix("mailto:")


def _parameter(value: Any, name: str) -> str:
    """An unquoted comma, as in CN=Chen, Maya, makes a list."""
    parameter = value.params.get(name, "")
    return ",".join(parameter) if isinstance(parameter, list) else str(parameter)


def _values(entry: _Entry, name: str) -> list[Any]:
    value = entry.get(name, [])
    return value if isinstance(value, list) else [value]


def _text(entry: _Entry, name: str) -> str:
    return next((str(value).strip() for value in _values(entry, name)), "")


def _title(entry: _Entry) -> str:
    return clean_line(_text(entry, "SUMMARY")) or "(no title)"


def _dates(entry: _Entry, name: str) -> list[date]:
    with suppress(AttributeError, TypeError, ValueError):
        return [_date(value.dt) for value in _values(entry, name)]
    return []


def _date(moment: date) -> date:
    return date(moment.year, moment.month, moment.day)


def _instant(moment: date) -> str:
    return str(moment.astimezone(UTC) if isinstance(moment, datetime) and moment.tzinfo else moment)
