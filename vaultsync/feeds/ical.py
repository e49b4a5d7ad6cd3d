"""One day's events out of iCalendar data."""

import hashlib
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from fnmatch import fnmatchcase
from typing import Any

import icalendar
import recurring_ical_events

from vaultsync.feeds.feed_items import Category, Event, clean_line
from vaultsync.notes.encoding import NotTextError, decode

_TIMING = ("DTSTART", "DTEND", "DURATION", "RRULE", "RDATE", "EXDATE", "RECURRENCE-ID")
_DAY = timedelta(days=1)

# A VEVENT, whose properties have whatever type the data gave them.
_Entry = Any


class NoCalendarError(Exception):
    """The message follows the calendar's name."""


class _BadSeriesError(Exception):
    pass


@dataclass(frozen=True)
class Reader:
    """Whose calendar it is, and what they do not want to see."""

    name: str
    category: Category
    me: tuple[str, ...]
    ignored: tuple[str, ...]


def events_on(now: datetime, data: bytes, reader: Reader) -> list[Event]:
    """All-day events come first. So does a series that cannot be read, titled as such."""
    found: dict[str, Event] = {}
    for calendar in _calendars(data):
        # Google names a person's main calendar by their address.
        me = {it.lower() for it in (*reader.me, _text(calendar, "X-WR-CALNAME")) if "@" in it}
        for uid, series in _series(calendar).items():
            found |= {it.id: it for it in _events(now, calendar, uid, series, reader, me)}
    return sorted(
        found.values(), key=lambda it: (it.start.timestamp() if it.start else -1e18, it.title)
    )


def _calendars(data: bytes) -> list[Any]:
    if not data.startswith((b"\xff\xfe", b"\xfe\xff")):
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
    text = "\n".join(it.rstrip(" \t") for it in re.sub(r"\n[ \t]", "", text).split("\n"))
    edges = re.findall(r"(?im)^(BEGIN|END):(\S+)$", text)
    opened, closed = (
        sorted(kind.upper() for edge, kind in edges if edge.upper() == it)
        for it in ("BEGIN", "END")
    )
    if opened != closed:
        raise NoCalendarError("is broken: a BEGIN or END line is missing")
    try:
        with warnings.catch_warnings(action="ignore"):
            return list(icalendar.Calendar.from_ical(text.encode(), multiple=True))
    # The library lets through errors of dateutil and zoneinfo, with no common base.
    except Exception:
        raise NoCalendarError("is broken outside of its events") from None


def _series(calendar: Any) -> dict[str, list[_Entry]]:
    found: dict[str, list[_Entry]] = defaultdict(list)
    for entry in calendar.walk("VEVENT"):
        uid = _text(entry, "UID") or _likeness(entry)
        # Some programs give one UID to many events, of which the library would keep one.
        if uid in found and _is_peer(entry, found[uid][0]):
            uid += _likeness(entry)
        found[uid].append(entry)
    return found


def _is_peer(one: _Entry, other: _Entry) -> bool:
    """Neither is a copy, an instance or a later version of the other."""
    is_instance = "RECURRENCE-ID" in one or "RECURRENCE-ID" in other
    is_revised = one.get("SEQUENCE") != other.get("SEQUENCE")
    return not (is_instance or is_revised or _likeness(one) == _likeness(other))


def _likeness(entry: _Entry) -> str:
    return repr([_text(entry, "SUMMARY"), *(it.to_ical() for it in _all(entry, "DTSTART"))])


def _events(
    now: datetime, calendar: Any, uid: str, series: list[_Entry], reader: Reader, me: set[str]
) -> Iterator[Event]:
    day, zone = now.date(), now.tzinfo
    wanted = [it for it in series if _is_wanted(it, reader, me)]
    if not any(_may_touch(it, day) for it in wanted):
        return
    try:
        spans = [(it, _span(it, day, zone)) for it in _instances(calendar, series, day)]
    except _BadSeriesError as error:
        title = f"Could not be read, and may be today: {_title(wanted[0])} ({error})"
        yield Event(_id(reader.name, uid), title, reader.category, None, None)
        return
    is_single = not any(name in it for it in series for name in ("RRULE", "RDATE", "RECURRENCE-ID"))
    for entry, span in spans:
        if span and _is_wanted(entry, reader, me):
            # An event keeps its id when it is moved.
            instance = "" if is_single else _instant(entry["RECURRENCE-ID"].dt)
            yield Event(
                _id(reader.name, uid, instance),
                _title(entry),
                reader.category,
                *span,
                place=clean_line(_text(entry, "LOCATION")),
                people=_people(entry, me),
            )


def _may_touch(entry: _Entry, day: date) -> bool:
    """False only if it surely does not, so that what broke years ago is not reported daily."""
    starts, ends = _dates(entry, "DTSTART"), _dates(entry, "DTEND")
    if not starts or "RDATE" in entry or _is_ranged(entry):
        return True
    if (min(starts + ends) - day).days > 2:
        return False
    if {"RRULE", "RDATE"} & set(_broken_timing(entry)):
        return True
    try:
        length = (max(starts + ends) - min(starts + ends)).days
        length += sum(it.dt.days for it in _all(entry, "DURATION"))
        lasts = [_date(rule["UNTIL"][0]) for rule in _all(entry, "RRULE")]
    except (AttributeError, LookupError, TypeError, ValueError):
        return True
    return (day - max(starts + lasts)).days <= length + 3


def _is_ranged(entry: _Entry) -> bool:
    return any("RANGE" in it.params for it in _all(entry, "RECURRENCE-ID"))


def _instances(calendar: Any, series: list[_Entry], day: date) -> list[_Entry]:
    """Each series is expanded alone, since the library skips a bad one without a word."""
    for entry in series:
        _require_sound(entry)
    alone = calendar.copy()
    alone.subcomponents = series
    try:
        # Wide enough for any zone, whichever one the library takes these dates to be in.
        return list(recurring_ical_events.of(alone).between(day - 2 * _DAY, day + 3 * _DAY))
    except Exception:
        raise _BadSeriesError("its times or its rule make no sense") from None


def _broken_timing(entry: _Entry) -> list[str]:
    """A line that the library cannot split has no name, but is quoted in its message."""
    return [
        timing
        for name, message in entry.errors
        for timing in _TIMING
        if name == timing or (not name and f"'{timing}" in message)
    ]


def _require_sound(entry: _Entry) -> None:
    if "DTSTART" not in entry:
        raise _BadSeriesError("it has no DTSTART")
    if broken := _broken_timing(entry):
        raise _BadSeriesError(f"its {broken[0]} is broken")
    for name in ("DTSTART", "DTEND"):
        for value in _all(entry, name):
            if "TZID" in value.params and isinstance(value.dt, datetime) and not value.dt.tzinfo:
                raise _BadSeriesError(
                    f"the time zone {clean_line(str(value.params['TZID']))} is unknown"
                )
    for rule in _all(entry, "RRULE"):
        if "FREQ" not in rule:
            raise _BadSeriesError("its RRULE has no FREQ")
        # Expanding these takes minutes, or never ends.
        if {"SECONDLY", "MINUTELY"} & set(rule.get("FREQ", ())) or 0 in rule.get("INTERVAL", ()):
            raise _BadSeriesError("it repeats too often")


def _span(
    entry: _Entry, day: date, zone: tzinfo | None
) -> tuple[datetime | None, datetime | None] | None:
    """Its start and end as an Event has them, if it touches the day. An end is exclusive."""
    start, end = entry["DTSTART"].dt, entry["DTEND"].dt
    if not isinstance(start, datetime):
        return (None, None) if start == day or start < day < _date(end) else None
    try:
        start, end = _local(start, zone), _local(end, zone)
    except OverflowError:
        raise _BadSeriesError("its times are out of range") from None
    first, last = (datetime.combine(it, time(), zone).timestamp() for it in (day, day + _DAY))
    touches = first <= start.timestamp() < last or start.timestamp() < first < end.timestamp()
    return (start, end) if touches else None


def _local(moment: datetime, zone: tzinfo | None) -> datetime:
    # Going through UTC turns an hour that the clocks skip into one that exists.
    return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC).astimezone(zone)


def _is_wanted(entry: _Entry, reader: Reader, me: set[str]) -> bool:
    title = _text(entry, "SUMMARY").casefold()
    # Trackers start their titles with an emoji.
    titles = (title, re.sub(r"^\W+", "", title))
    patterns = [re.sub(r"[?[]", r"[\g<0>]", it.casefold()) for it in reader.ignored]
    return not (
        _text(entry, "STATUS").upper() == "CANCELLED"
        or any(_has_declined(it) and _address(it) in me for it in _all(entry, "ATTENDEE"))
        or any(fnmatchcase(it, pattern) for it in titles for pattern in patterns)
    )


def _people(entry: _Entry, me: set[str]) -> tuple[str, ...]:
    names: dict[str, str] = {}
    for person in _all(entry, "ORGANIZER") + _all(entry, "ATTENDEE"):
        is_thing = _parameter(person, "CUTYPE").upper() in ("ROOM", "RESOURCE")
        address = _address(person)
        # Google gives a secondary calendar as the organizer of its events.
        is_thing |= address.endswith("calendar.google.com")
        if not (is_thing or address in me or _has_declined(person)):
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
    found = value.params.get(name, "")
    return ",".join(found) if isinstance(found, list) else str(found)


def _all(entry: _Entry, name: str) -> list[Any]:
    found = entry.get(name, [])
    return found if isinstance(found, list) else [found]


def _text(entry: _Entry, name: str) -> str:
    return next((str(it).strip() for it in _all(entry, name)), "")


def _title(entry: _Entry) -> str:
    return clean_line(_text(entry, "SUMMARY")) or "(no title)"


def _dates(entry: _Entry, name: str) -> list[date]:
    with suppress(AttributeError, TypeError, ValueError):
        return [_date(it.dt) for it in _all(entry, name)]
    return []


def _date(moment: date) -> date:
    return date(moment.year, moment.month, moment.day)


def _instant(moment: date) -> str:
    return str(moment.astimezone(UTC) if isinstance(moment, datetime) and moment.tzinfo else moment)


def _id(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:12]
