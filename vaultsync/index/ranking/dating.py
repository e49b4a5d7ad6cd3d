"""Which rows fall in the days that a query names."""

import re
from datetime import date

import numpy as np

from vaultsync.index.storage.pieces import Kind
from vaultsync.index.view import View
from vaultsync.language.periods import Period, find_period

_YEARS_BACK = 30
_WEEK, _MONTH = 7, 31
_MOST_READ = 60
_DATED = re.compile(r"^\d{4}-\d\d-\d\d")


def within(days: np.ndarray, period: Period, days_after: int = 0) -> np.ndarray:
    first, last = period.start.toordinal(), period.end.toordinal() + days_after
    return (days >= first) & (days <= last)


def nearness(days: np.ndarray, period: Period | None, days_after: int = 0) -> np.ndarray:
    """1 within the period. "In March" is the latest March first, and then any other."""
    near = np.zeros(len(days), np.float32)
    if period is None:
        return near
    if period.any_year:
        years = range(period.start.year - _YEARS_BACK, period.start.year + 2)
        starts = [
            date(it, period.start.month, 1).toordinal() + period.start.day - 1 for it in years
        ]
        # Every day before the first of them, or after the last, falls on an end that stays 0.
        calendar = np.zeros(starts[-1] - starts[0] + 2 * 366, np.float32)
        for start in starts:
            calendar[start - starts[0] + 1 :][
                : (period.end - period.start).days + days_after + 1
            ] = 0.8
        near = calendar.take(days - starts[0] + 1, mode="clip")
    near[within(days, period, days_after)] = 1
    return near


def date_signals(view: View, period: Period | None, rows: np.ndarray) -> dict[str, np.ndarray]:
    """People write of a day on the days after it, and then call it "last Friday"."""
    days = view["day"][rows] * (view["kind"][rows] > Kind.HEADING)
    in_a_month = nearness(days, period, _MONTH)
    speaks_of_it = np.zeros(len(rows), np.bool_)
    if period:
        is_close = within(days + _MONTH, period, 3 * _MONTH) & (days > 0)
        for at in np.flatnonzero(is_close & view["tells_time"][rows])[:_MOST_READ]:
            told = find_period(_DATED.sub("", view.text(rows[at])), date.fromordinal(days[at]))
            if told and (told.end - told.start).days <= _MONTH:
                its_days = np.arange(told.start.toordinal(), told.end.toordinal() + 1)
                speaks_of_it[at] = within(its_days, period).any()
    return {
        "date": nearness(days, period),
        "date_or_week_after": nearness(days, period, _WEEK),
        "date_or_month_after": in_a_month,
        "speaks_of_date": speaks_of_it,
    }
