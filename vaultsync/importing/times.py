"""The time of a message, as logs write it."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime

_NUMBER = re.compile(r"\d{9,}(?:\.\d+)?")
_DAY = re.compile(r"\d{4}-?\d\d-?\d\d")
# As seconds this is in the year 5138, and as milliseconds in 1973.
_FIRST_MILLISECONDS = 10**11
_YEARS = range(1971, 2999)


def read_time(given: object) -> date | None:
    """A datetime, with or without a zone, unless only the day is given."""
    text = str(given).strip().upper()
    with suppress(ValueError, OverflowError, OSError):
        found: date
        if _NUMBER.fullmatch(text):
            number = float(text)
            found = datetime.fromtimestamp(
                number / (1000 if number >= _FIRST_MILLISECONDS else 1), UTC
            )
        elif _DAY.fullmatch(text):
            found = date.fromisoformat(text)
        else:
            found = datetime.fromisoformat(re.sub(r" ?(?:UTC|GMT)$", "Z", text))
        return found if found.year in _YEARS else None
    return None
