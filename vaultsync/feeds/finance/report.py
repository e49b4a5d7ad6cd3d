"""What is known of each ticker."""

import hashlib
import re
from dataclasses import dataclass
from datetime import date
from typing import Literal

Mood = Literal["bullish", "neutral", "bearish"]
UNKNOWN = "does not know this symbol"


@dataclass(frozen=True)
class Quote:
    """`day` is the exchange's date of the last trade. A new listing has no `previous` close."""

    price: float
    previous: float | None
    currency: str
    day: date

    @property
    def percent(self) -> float | None:
        return 100 * (self.price - self.previous) / abs(self.previous) if self.previous else None


@dataclass(frozen=True)
class Headline:
    id: str
    title: str
    url: str
    source: str
    mood: Mood = "neutral"

    @property
    def keys(self) -> set[str]:
        """One story comes under several ids, addresses and titles, so any one may match."""
        words = " ".join(re.findall(r"\w+", self.title.casefold()))
        page = re.sub(r"#.*|[?&](?:utm_\w+|\.tsrc|guccounter)=[^&#]*", "", self.url)
        marks = filter(None, (self.id, words or self.title, page))
        return {hashlib.sha256(mark.encode()).hexdigest()[:16] for mark in marks}


@dataclass(frozen=True)
class Row:
    """A failure is its cause, worded to follow "Yahoo". None in `headlines`: it sent no list."""

    ticker: str
    quote: Quote | None = None
    headlines: tuple[Headline, ...] | None = None
    price_failure: str = ""
    news_failure: str = ""

    @property
    def failure(self) -> str:
        return self.price_failure or self.news_failure


@dataclass(frozen=True)
class Report:
    """`number` counts the day's reports from 1. `notice` says why the model was not used."""

    day: date
    time: str
    number: int
    rows: tuple[Row, ...]
    notice: str = ""

    @property
    def mark(self) -> str:
        """Tells it from every other, even if a lost ledger made the day's count start again."""
        return hashlib.sha256(ascii(self).encode()).hexdigest()[:12]
