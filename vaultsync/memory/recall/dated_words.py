"""Puts the dates that a quoted sentence names beside its words: "next Thursday" goes stale."""

from collections.abc import Sequence
from datetime import date
from functools import lru_cache

from vaultsync import clock
from vaultsync.index.view import View
from vaultsync.language.date_talk import NOTHING, PAST, date_talk
from vaultsync.language.spoken_dates import SpokenDate, spoken_dates

_SURELY_NO_DATE = 0.8
# Between these shares for the past it is unclear which Friday was meant, and no date is shown.
_AHEAD, _BACK = 0.3, 0.45


def with_dates(view: View, row: int, words: str) -> str:
    """`words` are those of the row, or the start of them."""
    if not (view["last_day"][row] and (said := view.day(row))):
        return words
    return words + _marks_of(words, said, clock.now(view.settings.timezone).date())


# A quote is put together many times while it is widened.
@lru_cache(64)
def _marks_of(words: str, said: date, today: date) -> str:
    chances = {name: float(chance[0]) for name, chance in date_talk([words]).items()}
    if chances[NOTHING] >= _SURELY_NO_DATE:
        return ""
    past = chances[PAST] / (1 - chances[NOTHING])
    dates = spoken_dates(words, said, past < _BACK)
    if _AHEAD <= past < _BACK and dates != spoken_dates(words, said, ahead=False):
        return ""
    return date_marks([found for found in dates if not found.weekdays], said, today)


def date_marks(dates: Sequence[SpokenDate], said: date, today: date) -> str:
    """Like " [Thu 2026-03-12, past]". What lay behind when it was said needs no "past"."""
    marks = (f"{found}{', past' * (said <= found.end < today)}" for found in dates)
    return f" [{'; '.join(dict.fromkeys(marks))}]" if dates else ""
