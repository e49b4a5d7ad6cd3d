"""Dates as notes write them: in names, in frontmatter and at the start of a sentence."""

import re
from datetime import date

ISO_DATE = re.compile(r"(?<!\d)(?<!\d-)([12]\d{3})-(\d\d)-(\d\d)(?!\d)")
_TIME = r"(?:[ T]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[apAP][mM]\b|Z|[+-]\d\d:\d\d)?)?"
_DATED = re.compile(
    rf"(?:\*\*|\[\[(?:[^\[\]|\n]*/)?)?([12]\d{{3}}-\d\d-\d\d)(?![\d-])"
    rf"(?:(?:\|[^\[\]\n]*)?\]\])?{_TIME}(?:\*\*)?"
    r"(?:[ \t]*[:|\-–—](?:\*\*)?\s+|:|\s+|$)"
)
_NESTED_DAY = re.compile(r"(?:^|/)([12]\d{3})/(\d\d)/(\d\d)\.\w+$")


def iso_date(text: str) -> date | None:
    """The first YYYY-MM-DD in `text`, if the calendar has such a day."""
    match = ISO_DATE.search(text)
    try:
        return date(*map(int, match.groups())) if match else None
    except ValueError:
        return None


def date_of_path(path: str) -> date | None:
    nested = _NESTED_DAY.search(path)
    return iso_date("-".join(nested.groups()) if nested else path.rpartition("/")[2])


def split_dated(text: str) -> tuple[date | None, str]:
    """The date that a sentence starts with, and the rest of the sentence."""
    match = _DATED.match(text)
    if match and (day := iso_date(match.group(1))):
        return day, text[match.end() :]
    return None, text
