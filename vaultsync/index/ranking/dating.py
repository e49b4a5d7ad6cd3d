"""Which rows fall in the days that a query names."""

from datetime import date

import numpy as np

from vaultsync.notes.periods import Period

_YEARS_BACK = 30


def within(days: np.ndarray, period: Period, days_after: int = 0) -> np.ndarray:
    first, last = period.start.toordinal(), period.end.toordinal() + days_after
    return (days >= first) & (days <= last)


def nearness(days: np.ndarray, period: Period | None, days_after: int = 0) -> np.ndarray:
    """1 within the period. "In March" is the latest March first, and then any other."""
    near = np.zeros(len(days), np.float32)
    if period is None:
        return near
    if period.any_year:
        length = period.end - period.start
        for year in range(period.start.year - _YEARS_BACK, period.start.year + 2):
            start = date(year, period.start.month, 1).toordinal() + period.start.day - 1
            near[(days >= start) & (days <= start + length.days + days_after)] = 0.8
    near[within(days, period, days_after)] = 1
    return near
