"""What a sentence does with a day: tells a plan, asks for a reminder, asks what is on, and so on.

benchmarks/fit_dates.py fits the classifier.
"""

from collections.abc import Sequence
from datetime import date

import numpy as np

from vaultsync.language.classifier import Chances, classify
from vaultsync.language.spoken_dates import spoken_dates

CLASSIFIER = "dates"
PLAN, REMIND, PAST, NOTHING = "plan", "remind", "past", "nothing"
ASKS_DAY, ASKS_AHEAD = "day", "ahead"
"""Asks about a day or proposes one; asks what is coming or pressing, with no need of a day."""

# Any day will do to tell "yesterday" from "tomorrow".
_SOME_DAY = date(2000, 1, 5)


def date_talk(texts: Sequence[str], vectors: np.ndarray | None = None) -> Chances:
    return classify(CLASSIFIER, list(map(with_dates_masked, texts)), vectors)


def with_dates_masked(text: str) -> str:
    """The classifier learns where a date stands, and need not learn each way to spell one."""
    for found in reversed(spoken_dates(text, _SOME_DAY)):
        mask = "_weekly" if found.weekdays else "_deadline" if found.is_deadline else "_day"
        mask = "_past" if found.end < _SOME_DAY else "_today" if found.end == _SOME_DAY else mask
        text = f"{text[: found.span[0]]}{mask}{text[found.span[1] :]}"
    return text
