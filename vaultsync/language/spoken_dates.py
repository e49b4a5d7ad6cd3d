"""The days that a spoken sentence names, counted from the day on which it was said.

`periods.py` reads the days of a search, which looks back. This reads chat, which mostly looks
ahead. The forms are found here and dateutil does the calendar's part.

No library that was tried reads whole chat sentences. Of the 54 model-labelled plans in
benchmarks/data/months, dateparser dated 22 rightly, parsedatetime 24, ctparse 20 and dateutil 10,
and each found a date in 18 to 33 of 70 other messages. This module was written against those plans:
of the 18 that were held out at first, it got 12.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import cache

from dateutil.easter import easter
from dateutil.relativedelta import relativedelta, weekday

from vaultsync.clock import MONTHS, WEEKDAYS
from vaultsync.language.english import NUMBERS
from vaultsync.language.periods import unit_days

# Something weekly that is given no end is trusted for this long.
_A_HABIT_LASTS = timedelta(365)
_READ_CHARACTERS = 1000


@dataclass(frozen=True)
class SpokenDate:
    """Whole days, both ends included, named at `span`. Something weekly has its `weekdays`."""

    start: date
    end: date
    span: tuple[int, int] = (0, 0)
    is_deadline: bool = False
    weekdays: frozenset[int] = frozenset()

    def first_within(self, start: date, end: date) -> date | None:
        first, last = max(start, self.start), min(end, self.end)
        first += timedelta(min(((day - first.weekday()) % 7 for day in self.weekdays), default=0))
        return first if first <= last else None

    def __str__(self) -> str:
        days = dict.fromkeys((self.start, self.end))
        return " to ".join(f"{WEEKDAYS[day.weekday()][:3].title()} {day}" for day in days)


_Parts = dict[str, str]
_Days = tuple[date, date]
_Reader = Callable[[_Parts, date, bool], _Days]
"""Takes the parts of a form, the day on which it was said, and whether it looks ahead."""

_SHORT_MONTHS = [name[:3] for name in MONTHS]
_SHORT_DAYS = [name[:3] for name in WEEKDAYS]
_MONTH_NAME = rf"(?:{'|'.join([*MONTHS, 'sept', *_SHORT_MONTHS])})\b"
_DAY_NAME = r"(?:mon|tues?|wed(?:nes|s)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
_MONTH = rf"(?!may (?:be|have|not|also|need|still|well)\b)(?P<month>{_MONTH_NAME})"
_WEEKDAY = rf"(?P<weekday>{_DAY_NAME})\b"
_TH = "(?:st|nd|rd|th)"
_NUMBER = r"0*[0-3]?\d"
_DAY = rf"(?P<day>{_NUMBER})"
_YEAR = r"(?:,? (?P<year>(?:19|20)\d\d))?"
_TO = r"(?: ?[-–] ?| (?:to|till?|until|through|thru) )(?:the )?"
_NO_HOUR = r"(?! ?[ap]\.?m\b|[:.]\d)"
_COUNTS = {"a couple of": 2, "a couple": 2, "a few": 3, "an": 1, "a": 1, "fourteen": 14}
_COUNTS |= {"fifteen": 15, "twenty": 20, "thirty": 30} | {w: n for n, w in enumerate(NUMBERS)}
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})"
_UNIT = r"(?P<unit>day|week|wk|fortnight|month|year)s?"
_WHICH = r"(?P<which>this coming|the coming|coming|this|next|nxt|last)"
_SHIFTS = {"last": -1, "next": 1, "nxt": 1}
_ORDINALS = ["last", "first", "second", "third", "fourth"]
_TOMORROW = "tomm?orr?ow|tmrw?|tmw|tomoz?|2moro|2mrw"
_TODAY = "today|tonight|tonite|2day|this (?:morning|afternoon|arvo|evening|eve)"
_TODAY += rf"|eod(?! (?:on )?(?:{_DAY_NAME}|{_TOMORROW}))"
_HOLIDAYS = {"christmas eve": (12, 24), "boxing day": (12, 26)}
_HOLIDAYS |= {"christmas day|(?:at|for|over|by|before) (?:christmas|xmas)": (12, 25)}
_HOLIDAYS |= {"new year'?s eve": (12, 31), "new year'?s day": (1, 1), "halloween": (10, 31)}
# "The 2nd" is a day unless a noun follows, so it takes one of these after it, or nothing.
_AFTER_A_DAY = (
    "at|to|till?|until|through|thru|and|or|for|in|from|is|so|but|i|im|we|if|then|as|with|"
    "sounds|seems|might|"
    "latest|how|what|whats|can|could|should|do|does|any|anything|which|will|would|please|"
    "instead|now|works?|suits?|ok|okay|free|clear|look|looks|looking|morning|afternoon|evening|night"
)


def _one(day: date) -> _Days:
    return day, day


def _count(parts: _Parts) -> int:
    count = parts.get("count", "1")
    return int(count) if count.isdigit() else _COUNTS[count]


def _length(parts: _Parts) -> relativedelta:
    days, months = {"d": (1, 0), "w": (7, 0), "f": (14, 0), "m": (0, 1), "y": (0, 12)}[
        parts["unit"][0]
    ]
    return relativedelta(days=days, months=months) * _count(parts)


def _nearest(days: Iterator[date], said: date, ahead: bool) -> date:
    return min(days, key=lambda day: (day < said if ahead else day > said, abs(day - said)))


def _month(parts: _Parts, said: date, ahead: bool) -> _Days:
    """A month by its name, or else this or the next one."""
    if "month" not in parts:
        return unit_days("month", _SHIFTS.get(parts.get("which", ""), 0), said)
    shift = _SHORT_MONTHS.index(parts["month"][:3]) + 1 - said.month
    if "year" in parts:
        return unit_days("month", shift + 12 * (int(parts["year"]) - said.year), said)
    return unit_days("month", shift % 12 if ahead else -(-shift % 12), said)


def _calendar(parts: _Parts, said: date, ahead: bool) -> _Days:
    """A day of the month, or a run of days. What is left unsaid is the nearest that fits."""
    name, number = parts.get("month", ""), int(parts["day"])
    month = int(name) if name.isdigit() else name and _SHORT_MONTHS.index(name[:3]) + 1

    def candidates() -> Iterator[date]:
        shifts = [_SHIFTS.get(parts["which"], 0)] if "which" in parts else range(-12, 13)
        for first in (said + relativedelta(months=shift, day=1) for shift in shifts):
            if first.month == (month or first.month):
                with suppress(ValueError):
                    yield date(int(parts.get("year", first.year)), first.month, number)

    day = _nearest(candidates(), said, ahead)
    if first := int(parts.get("first", 0)):
        return day + relativedelta(months=-(first > number), day=first), day
    last = int(parts.get("last", number))
    return day, day + relativedelta(months=last < number, day=last)


def _slashed(parts: _Parts, said: date, ahead: bool) -> _Days:
    """3/4 is read both ways, and the nearer day wins."""
    days = []
    for day, month in (parts["one"], parts["other"]), (parts["other"], parts["one"]):
        with suppress(ValueError):
            days.append(_calendar(parts | {"day": day, "month": month}, said, ahead)[0])
    return _one(_nearest(iter(days), said, ahead))


def _weekday_number(name: str) -> int:
    return _SHORT_DAYS.index(name[:3])


def _nth_weekday(parts: _Parts, said: date, ahead: bool) -> _Days:
    nth = int(parts["nth"][0]) if parts["nth"][0].isdigit() else _ORDINALS.index(parts["nth"])
    first, last = _month(parts, said, ahead)
    step = relativedelta(weekday=weekday(_weekday_number(parts["weekday"]), nth or -1))
    return _one((first if nth else last) + step)


def _weekday(parts: _Parts, said: date, ahead: bool) -> _Days:
    """Next Thursday is in the next calendar week, and a plain Thursday is never today."""
    gap, which = _weekday_number(parts["weekday"]) - said.weekday(), parts.get("which", "")
    if "week" in parts or _SHIFTS.get(which) == 1:
        return _one(said + timedelta(gap + 7 * _SHIFTS.get(which, 0)))
    if which == "last" or not (ahead or "coming" in which):
        return _one(said - timedelta(-gap % 7 or 7))
    return _one(said + timedelta(gap % 7 or 7 * (which != "this")))


def _near(parts: _Parts, said: date, ahead: bool) -> _Days:
    shifts = {"tomorrow": 1, "after": 2, "yesterday": -1, "before": -2}
    return _one(said + timedelta(next((shifts[key] for key in parts if key in shifts), 0)))


def _later(parts: _Parts, said: date, ahead: bool) -> _Days:
    """So long after today, tomorrow or the coming weekday."""
    read = _weekday if "weekday" in parts else _near
    return _one(read(parts | {"which": "this"}, said, True)[0] + _length({"unit": "w"} | parts))


def _whole(parts: _Parts, said: date, ahead: bool) -> _Days:
    which, unit = parts.get("which", ""), parts.get("unit", "weekend").replace("wk", "week")
    shift = 2 if "after" in parts else _SHIFTS.get(which, 0)
    # On a Sunday, "this week" is the one that is about to begin.
    if unit == "week" and not shift and ahead and ("coming" in which or said.weekday() == 6):
        return said, said + timedelta(7)
    if unit == "weekend" and not shift and not ahead and said.weekday() < 5:
        shift = -1
    start, end = unit_days(unit, shift, said)
    return max(start, said) if ahead and not shift else start, end


def _part_of(parts: _Parts, said: date, ahead: bool) -> _Days:
    unit, part = parts.get("unit", "month"), parts.get("part", "end")
    if unit in ("week", "w"):
        monday = unit_days("week", _SHIFTS.get(parts.get("which", ""), said.weekday() > 4), said)[0]
        start, end = monday, monday + timedelta(4)
    else:
        start, end = unit_days(unit, 0, said) if unit == "year" else _month(parts, said, ahead)
    third = (end - start) // 3
    if part.startswith("mid"):
        return start + third, end - third
    if part == "late":
        return end - third, end
    return _one(end) if part in ("end", "last day") else (start, start + third // 2)


def _easter(parts: _Parts, said: date, ahead: bool) -> _Days:
    """From Good Friday to Easter Monday."""
    sunday = _nearest((easter(said.year + shift) for shift in (-1, 0, 1)), said, ahead)
    return sunday - timedelta(2), sunday + timedelta(1)


def _holiday(month: int, day: int) -> _Reader:
    return lambda _, said, ahead: _calendar({"month": str(month), "day": str(day)}, said, ahead)


_OF_A_MONTH = rf"(?:{_MONTH}|(?:the|{_WHICH}) month)"
_OF_A_UNIT = rf"(?:{_MONTH}|(?:the |{_WHICH} )?(?P<unit>week|month|year))"
# The most exact come first. Of two that stand side by side, the first here counts.
_FORMS: list[tuple[str, _Reader]] = [
    (r"(?P<year>(?:19|20)\d\d)-(?P<month>\d\d)-(?P<day>\d\d)", _calendar),
    (rf"(?P<first>{_NUMBER}){_TH}?{_TO}{_DAY}{_TH}? (?:of )?{_MONTH}{_YEAR}", _calendar),
    (rf"{_MONTH} {_DAY}{_TH}?{_TO}(?P<last>{_NUMBER}){_TH}?\b{_NO_HOUR}{_YEAR}", _calendar),
    (rf"{_DAY}{_TH}? ?(?:of )?{_MONTH}{_YEAR}", _calendar),
    (rf"{_MONTH}\.? (?:the )?{_DAY}{_TH}?\b{_NO_HOUR}{_YEAR}", _calendar),
    (rf"{_DAY}{_TH}(?: (?:of )?(?:{_WHICH}|every|each|the) month|(?= at \d))", _calendar),
    (r"(?P<one>\d\d?)[/.](?P<other>\d\d?)[/.](?P<year>20\d\d)", _slashed),
    (rf"{_DAY}{_TH}?{_TO}(?P<last>{_NUMBER}){_TH}(?! (?!(?:{_AFTER_A_DAY})\b)[a-z])", _calendar),
    (
        rf"(?:on|by|due|until|for|{_DAY_NAME}) "
        r"(?P<one>\d\d?)/(?P<other>\d\d?)(?! of\b)",
        _slashed,
    ),
    (
        rf"(?P<nth>{'|'.join(_ORDINALS)}|[1-4]{_TH}) {_WEEKDAY} (?:of|in) {_OF_A_MONTH}",
        _nth_weekday,
    ),
    (
        r"(?:(?<=\b(?:on|by|is|to) )|(?<=\b(?:the|due|for|and) )|(?<=\b(?:from|till) )"
        r"|(?<=day )|(?<=[a-z], )"
        rf"|(?<=\b(?:{'|'.join(_SHORT_DAYS)}) )|(?<=until )|(?<=before )|^)"
        rf"{_DAY}{_TH}(?! (?!(?:{_AFTER_A_DAY})\b)[a-z])",
        _calendar,
    ),
    (
        rf"(?:on|by|until) (?:the )?(?!0){_DAY}{_TH}"
        r"(?! (?:of|floor|line|page|row|column|try|attempt|run|call|day|time|ave|street)\b)",
        _calendar,
    ),
    (
        rf"{_COUNT} {_UNIT} (?:from |on )?(?:this )?"
        rf"(?:{_WEEKDAY}|(?P<tomorrow>{_TOMORROW})|today|(?<=from )now)",
        _later,
    ),
    (rf"(?:{_WEEKDAY}|(?P<tomorrow>tomorrow)) (?:(?P<unit>week|fortnight)|after next)", _later),
    (rf"{_WEEKDAY},? (?:of )?{_WHICH} (?P<week>week|wk)", _weekday),
    (rf"{_WHICH} (?P<week>week|wk),? (?:on )?{_WEEKDAY}", _weekday),
    (rf"(?:in|within) (?:about |exactly )?{_COUNT} {_UNIT}(?:['’]?s? time)?", _later),
    (rf"{_COUNT} {_UNIT} ago", lambda parts, said, _: _one(said - _length(parts))),
    (
        rf"(?:next|coming) (?:(?P<few>few|couple of|couple)|{_COUNT}) {_UNIT}",
        lambda parts, said, _: (said, said + _length(parts) * (3 if "few" in parts else 1)),
    ),
    (rf"(?P<part>end|last day|start|beginning|middle|mid)(?: of |[ -]){_OF_A_UNIT}", _part_of),
    (rf"{_OF_A_UNIT}(?:(?<!week)(?:['’]s)?[ -]end| ends| (?:is|runs) (?:out|over|up))", _part_of),
    (rf"(?P<part>early|late) {_MONTH}", _part_of),
    ("(?:at|for|over) easter", _easter),
    (rf"this time next {_UNIT}", _later),
    (r"eo(?:m|(?P<unit>w))", _part_of),
    *((name, _holiday(*day)) for name, day in _HOLIDAYS.items()),
    (rf"(?P<after>day after (?:{_TOMORROW}))|(?P<before>day before yesterday)", _near),
    (rf"(?:(?P<tomorrow>{_TOMORROW})|(?P<yesterday>yesterday|last night)|{_TODAY})s?", _near),
    (
        rf"(?:{_WHICH} )?(?!(?<=\bthe )sun\b|sat (?:down|on|in|there|nav|here|with|through)\b)"
        rf"(?!(?:(?<=\bi )|(?<=\bwe )|(?<=he )|(?<=\b(?:in|of|no) ))(?:sat|sun)\b){_WEEKDAY}",
        _weekday,
    ),
    (r"(?P<unit>weekend|week) (?P<after>after next)", _whole),
    (rf"{_WHICH} (?P<unit>weekend|week|wk|month)(?! of\b)|weekend|wknd", _whole),
    (r"(?:(?:my|our) |rest of the |the (?=week (?:ahead|look)))(?P<unit>week|month|day)", _whole),
    (rf"in {_MONTH}{_YEAR}", _month),
]
_MORE_DAYS = rf"(?:(?:, ?| and | ?[&/] ?| ){_DAY_NAME}s?\b)*"
_WEEKLY = (
    rf"\b(?:(?:every|each) (?:other |second |week on )?{_DAY_NAME}|{_DAY_NAME}(?<=day)s)\b"
    rf"{_MORE_DAYS}"
)
# Every form has one of these, and most sentences have none.
_MAY_NAME_A_DAY = (
    rf"\d|day|week|wk|month|year|night|\b(?:{_DAY_NAME}|{_MONTH_NAME}|{_TOMORROW}|{_TODAY}|eo[mw]"
    r"|christmas|xmas|easter|halloween)s?\b"
)
_LEAD = r"(?:\b(?P<lead>by|before|due|until|till?|from|starting|beginning|on|for) )?(?:the )?$"
_NTH_WORDS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
).split()
_NTH = {word: number for number, word in enumerate(_NTH_WORDS, 1)} | {"thirtieth": 30}
_SPELT_NTH = rf"\b(?P<tens>(?:twenty|thirty)[ -]|)(?P<nth>{'|'.join(_NTH)})\b"
_SPELT_NTH += rf"(?! {_DAY_NAME}\b)"
_BEFORE_AN_NTH = rf"\b(?:(?:on|by|until|till|{_DAY_NAME}) the|{_MONTH_NAME}(?<!may)(?: the)?) $"
_PART_OF_A_DAY = "(?: (?:in the )?(?:morning|lunchtime|afternoon|arvo|evening|night))"
_COUNTED_FROM = (
    rf"\b(?:(?:the|{_COUNT}) (?P<unit>day|week)s? (?P<way>before|after)"
    r"|(?:the )?week (?:of|commencing|beginning|starting)) (?:the )?$"
)
_WAS_MOVED = r"\b(?:mov|push|chang|switch|resched|postpon|shift|bump)"


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """Compiling them all takes longer than most messages need."""
    return re.compile(pattern, re.A)


def _lowered(text: str) -> str:
    """Each character keeps its place, so a spoken "ninth" becomes "009th"."""

    def in_digits(match: re.Match[str]) -> str:
        number = _NTH[match["nth"]] + {"twe": 20, "thi": 30}.get(match["tens"][:3], 0)
        before, after = text[max(0, match.start() - 16) : match.start()], text[match.end() :]
        # "The second" is seldom a day without a word that says so.
        is_a_day = number > 3 or _compiled(_BEFORE_AN_NTH).search(before)
        is_a_day = is_a_day or _compiled(rf" (?:of {_MONTH_NAME}|to the )").match(after)
        return f"{number}th".zfill(len(match[0])) if is_a_day else match[0]

    text = text[:_READ_CHARACTERS].replace("İ", "i").lower()
    return _compiled(_SPELT_NTH).sub(in_digits, text)


def spoken_dates(text: str, said: date, ahead: bool = True) -> list[SpokenDate]:
    """Returns them in the order of the text. Unless `ahead`, "Friday" is the one before."""
    if not _compiled(_MAY_NAME_A_DAY).search(text := _lowered(text)):
        return []
    habits = list(_compiled(_WEEKLY).finditer(text))
    rest = _compiled(_WEEKLY).sub(lambda match: "\0" * len(match[0]), text)
    dates: list[SpokenDate] = []
    first, last = said, min(said, date.max - _A_HABIT_LASTS) + _A_HABIT_LASTS
    for found in _joined(rest, said, ahead):
        start, end = found.span
        before = _compiled(_LEAD).search(text, max(0, start - 16), start)
        assert before
        lead = before["lead"] or text[start:end].partition(" ")[0]
        found = replace(found, span=(before.start(), end))
        if habits and lead in ("from", "starting", "beginning"):
            first = found.start
            last = found.end if _compiled(_TO).search(text, start, end) else last
        elif habits and lead in ("until", "till", "til"):
            last = found.end
        elif lead in ("until", "till", "til"):
            # In "from Monday, and until the 9th" the earlier date is where it starts.
            since = dates.pop() if dates else SpokenDate(said, said, found.span)
            span = since.span[0], end
            dates.append(SpokenDate(min(since.start, found.start), found.end, span))
        else:
            is_deadline = found.is_deadline or lead in ("by", "before", "due", "within")
            dates.append(replace(found, is_deadline=is_deadline))
    for habit in habits:
        names = _compiled(rf"\b{_DAY_NAME}").findall(habit[0])
        weekdays = frozenset(map(_weekday_number, names))
        dates.append(SpokenDate(first, max(first, last), habit.span(), weekdays=weekdays))
    return sorted(dates, key=lambda found: found.span)


def day_bounds(text: str, said: date) -> tuple[int, int]:
    """The ordinals of the first and last day that the text names, or zeros."""
    dates = spoken_dates(text, said)
    first = min((found.start.toordinal() for found in dates), default=0)
    return first, max((found.end.toordinal() for found in dates), default=0)


def _joined(text: str, said: date, ahead: bool) -> list[SpokenDate]:
    """Makes one date of "Friday, the 28th", and one of "Monday to Friday"."""
    dates: list[SpokenDate] = []
    last_rank = 0
    for rank, match in _matches(text):
        read, parts = _FORMS[rank][1], {k: v for k, v in match.groupdict().items() if v}
        try:
            days = read(parts, said, ahead)
            found = SpokenDate(*days, match.span(), read is _part_of and days[0] == days[1])
            if dates:
                earlier = dates[-1]
                gap, span = text[earlier.span[1] : match.start()], (earlier.span[0], match.end())
                if _compiled(r"[ ,(]*(?:on )?(?:the )?").fullmatch(gap):
                    dates.pop()
                    found = replace(found if rank < last_rank else earlier, span=span)
                elif _compiled(_TO).fullmatch(gap):
                    dates.pop()
                    if not _compiled(_WAS_MOVED).search(text, 0, span[0]):
                        is_open = read in (_calendar, _weekday) and "which" not in parts
                        end = read(parts, earlier.start, True)[1] if is_open else found.end
                        found = SpokenDate(earlier.start, max(earlier.end, end), span)
        except (ValueError, OverflowError):
            continue
        dates.append(found)
        last_rank = rank
    return [_counted_from(text, found) for found in dates]


def _counted_from(text: str, found: SpokenDate) -> SpokenDate:
    """Reads "two days before" or "the week of" in front of a date."""
    start, end = found.span
    with suppress(ValueError, OverflowError):
        if lead := _compiled(_COUNTED_FROM).search(text, max(0, start - 30), start):
            span, parts = (lead.start(), end), {k: v for k, v in lead.groupdict().items() if v}
            if not lead["way"]:
                return SpokenDate(found.start, found.start + timedelta(6), span)
            day = found.start + _length(parts) * (1 if lead["way"] == "after" else -1)
            return SpokenDate(day, day, span)
    return found


def _matches(text: str) -> list[tuple[int, re.Match[str]]]:
    """Each with the number of its form, in the order of the text."""
    matches, taken = [], bytearray(len(text))
    for rank, (form, _) in enumerate(_FORMS):
        for match in _compiled(
            rf"(?<![\w:/.$#])(?:{form}){_PART_OF_A_DAY}?(?![\w/(]|[.:]\w)"
        ).finditer(text):
            start, end = match.span()
            if not any(taken[start:end]):
                taken[start:end] = b"\1" * (end - start)
                matches.append((rank, match))
    return sorted(matches, key=lambda pair: pair[1].start())


# The time of day

_IN_A_WHILE = rf"\bin (?:(?P<half>half an?)|{_COUNT}) ?(?P<unit>min(?:ute)?|h(?:ou)?r|h)s?\b"
_CLOCK = (
    r"\b(?:(?P<lead>at|by|before|around) )?(?P<half>half (?:past )?)?"
    rf"(?P<hour>[0-2]?\d|noon|midday|{'|'.join(NUMBERS)})(?:[:.](?P<minute>[0-5]\d))?"
    r"(?: ?(?P<side>[ap])\.?m\b| o['’]?clock)?(?![\w/%-])"
)
_PARTS_OF_A_DAY = {"morning": 9, "lunch": 12, "afternoon": 14, "arvo": 14, "evening": 18}
_PARTS_OF_A_DAY |= {"night": 19, "nite": 19}
_SOME_PART = (
    rf"(?:\bto|(?:\b(?:this|in the|at|{_TOMORROW}|{_DAY_NAME})|\d{_TH}) )"
    rf"(?P<part>{'|'.join(_PARTS_OF_A_DAY)})"
)


def spoken_time(
    text: str, said: datetime, day: date | None
) -> tuple[datetime, tuple[int, int]] | None:
    """Returns the moment that the text names on that day, or else the next such, and its span."""
    text = _lowered(text)
    if match := _compiled(_IN_A_WHILE).search(text):
        count = 0.5 if match["half"] else _count({"count": match["count"]})
        minutes = count * (1 if match["unit"][0] == "m" else 60)
        return datetime.fromtimestamp(said.timestamp() + 60 * minutes, said.tzinfo), match.span()
    part = _compiled(_SOME_PART).search(text)
    usual = _PARTS_OF_A_DAY[part["part"]] if part else None
    hours, minute, span = [usual] if usual and day else [], 0, (0, 0)
    for match in _compiled(_CLOCK).finditer(text):
        word, side = match["hour"], match["side"]
        hour = int(word) if word.isdigit() else _COUNTS.get(word, 12)
        if hour > 23 or not (side or match["lead"] or ":" in match[0]):
            continue
        minute, span = int(match["minute"] or 30 * bool(match["half"])), match.span()
        if hour > 12 or word[0] == "0":
            hours = [hour]
        elif side or usual:
            hours = [hour % 12 + 12 * (side == "p" if side else usual != 9)]
        else:
            # Nobody means three in the night, but "at 8" may be either.
            hours = [hour + 12] if hour < 7 else [hour, hour + 12] if hour < 12 else [hour]
        break
    days = [day] if day else [said.date(), said.date() + timedelta(1)]
    moments = [datetime.combine(on, time(at, minute), said.tzinfo) for on in days for at in hours]
    return next(((moment, span) for moment in moments if moment > said), None)
