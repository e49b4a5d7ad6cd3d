"""Dates as notes write them: in names, in frontmatter and at the start of a sentence."""

import re
from contextlib import suppress
from datetime import date, datetime

ISO_DATE = re.compile(r"(?<!\d)(?<!\d-)([12]\d{3})-(\d\d)-(\d\d)(?!\d)")
_TIME = r"(?:[ T]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[apAP][mM]\b|Z|[+-]\d\d:\d\d)?)?"
_DATED = re.compile(
    rf"(?:\*\*|\[\[(?:[^\[\]|\n]*/)?)?([12]\d{{3}}-\d\d-\d\d)(?![\d-])"
    rf"(?:(?:\|[^\[\]\n]*)?\]\])?{_TIME}(?:\*\*)?"
    r"(?:[ \t]*[:|\-–—](?:\*\*)?\s+|:|\s+|$)"
)
_NESTED_DAY = re.compile(r"(?:^|/)([12]\d{3})/(\d\d)/(\d\d)\.\w+$")
_YEAR, _PART = r"(?:19|20)\d\d", r"(?:\d\d?(?:st|nd|rd|th)?|[a-z]{3,9})"
_GAP = r"[-_./ ,年月]{1,2}"
_WRITTEN = re.compile(
    rf"(?<![a-z\d])(?:(?<!\d[-_.]){_YEAR}{_GAP}{_PART}{_GAP}{_PART}"
    rf"|(?<!\d[-_.]){_PART}{_GAP}{_PART}{_GAP}{_YEAR}"
    rf"|(?P<compact>{_YEAR}[01]\d[0-3]\d)(?:\d{{4}}|\d{{6}})?)(?![a-su-z\d])",
    re.I,
)
_VERSION = re.compile(r"\d{4}\.(?:\d\.\d+|\d+\.\d)")
# As in `2026/03/14/`, `2026/03-March/14/` and `2026/March/14.md`.
_FOLDERS = re.compile(rf"(?:^|/)({_YEAR})/(\d\d?|[a-z]+)(?:[- ][a-z]+)?/(\d\d?)(?:/|\.\w+$)", re.I)


def iso_date(text: str) -> date | None:
    """The first YYYY-MM-DD in `text`, if the calendar has such a day."""
    match = ISO_DATE.search(text)
    try:
        return date(*map(int, match.groups())) if match else None
    except ValueError:
        return None


def date_in(text: str) -> date | None:
    """The first whole date in a name or a field. 03-04-2026 is none, as it may mean two days."""
    if day := iso_date(text):
        return day
    at = 0
    while match := _WRITTEN.search(text, at):
        if not _VERSION.fullmatch(match[0]) and (day := _sure_day(match["compact"] or match[0])):
            return day
        at = match.start() + 1
    return None


def _sure_day(written: str) -> date | None:
    from dateutil.parser import parse

    words = re.sub(_GAP, " ", written)
    is_year_first = words[:4].isdigit()
    # A part that the text lacks would come from the default, so the two readings differ in that.
    with suppress(ValueError, OverflowError):
        one = parse(words, default=datetime(2000, 1, 1), dayfirst=False, ignoretz=True)
        other = parse(
            words, default=datetime(2004, 3, 20), dayfirst=not is_year_first, ignoretz=True
        )
        return one.date() if one == other else None
    return None


def date_in_name(path: str) -> date | None:
    """The day that a file is named after, or whose folders it lies in."""
    folders = _FOLDERS.search(path)
    return date_in(path.rpartition("/")[2]) or date_in(
        " ".join(folders.groups() if folders else ())
    )


def date_of_path(path: str) -> date | None:
    """Only the forms that a daily note may have."""
    nested = _NESTED_DAY.search(path)
    return iso_date("-".join(nested.groups()) if nested else path.rpartition("/")[2])


def split_dated(text: str) -> tuple[date | None, str]:
    """The date that a sentence starts with, and the rest of the sentence."""
    match = _DATED.match(text)
    if match and (day := iso_date(match.group(1))):
        return day, text[match.end() :]
    return None, text
