"""A report on the tickers, and its layout as a message for a phone and as a section of a note."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal
from urllib.parse import quote as url_quoted

from vaultsync.hashing import short_hash
from vaultsync.net.telegram_message import Line, block, bold, line, link
from vaultsync.notes.inert import escaped_text

Mood = Literal["bullish", "neutral", "bearish"]
UNKNOWN = "does not know this symbol"
_MARKS = {"bullish": "▲", "neutral": "●", "bearish": "▼"}
_FALLBACK = "The language model failed, so the word list judged some or all of these."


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
        traits = filter(None, (self.id, words or self.title, page))
        return {short_hash(trait, size=16) for trait in traits}


@dataclass(frozen=True)
class Row:
    """One ticker. A failure completes a sentence that starts with "Yahoo". `headlines` is None
    if Yahoo sent no list."""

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
    def fingerprint(self) -> str:
        """Differs from every other report's, even if the day's count was lost and started again.

        It hashes the names of these classes too, and receipts of sent messages are stored under it.
        """
        return short_hash(ascii(self), size=12)


def as_message(report: Report, most: int) -> list[Line]:
    """Shows the `most` newest headlines of each ticker. The note has them all."""
    title = f"Markets, {report.day:%a} {report.day.day} {report.day:%b}"
    lines = [bold(title + ", update" * (report.number > 1)), block(_table(report))]
    for row in report.rows:
        lines += [line(), bold(row.ticker), *map(line, _remarks(row, report.day))]
        headlines = row.headlines or ()
        for headline in headlines[:most]:
            mood = f"{_MARKS[headline.mood]} {headline.mood}: "
            lines.append(line(mood, link(headline.title, headline.url)))
        if len(headlines) > most:
            lines.append(line(f"{len(headlines) - most} more in the note."))
    return [*lines, line(), line(_FALLBACK)] if report.notice else lines


def with_section(text: str, report: Report) -> str:
    """Appends the report to a note's text, unless a run that was cut short did so already."""
    if (section := _section(report)) in text:
        return text
    text = text if text.strip() else f"# Markets, {report.day}\n"
    return text.removesuffix("\n") + f"\n\n{section}"


def _section(report: Report) -> str:
    lines = [
        f"## {report.time}" + f", update {report.number - 1}" * (report.number > 1),
        "",
        "| Ticker | Price | Currency | Change | Previous close |",
        "|---|--:|---|--:|--:|",
    ]
    for row in report.rows:
        previous = _amount(row.quote.previous) if row.quote and row.quote.previous else "n/a"
        lines.append(f"| {' | '.join(map(escaped_text, (*_cells(row), previous)))} |")
    for row in report.rows:
        items = [*_remarks(row, report.day), *map(_item, row.headlines or ())]
        # To Obsidian, a line that ends in ^GSPC ends in a block's name.
        heading = row.ticker.replace("^", "\\^")
        lines += ["", f"### {heading}", "", *(f"- {item}" for item in items)]
    return "\n".join([*lines, "", _FALLBACK] if report.notice else lines) + "\n"


def _table(report: Report) -> str:
    """The table has no frame and single spaces, since a phone shows about 32 columns."""
    rows = [("Ticker", "Price", "", "Day"), *map(_cells, report.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        " ".join(f"{cell:{side}{n}}" for cell, side, n in zip(row, "<><>", widths, strict=True))
        for row in rows
    )


def _cells(row: Row) -> tuple[str, str, str, str]:
    if not row.quote:
        return row.ticker, "n/a", "", "n/a"
    change = "n/a" if row.quote.percent is None else f"{row.quote.percent:+z.2f}%"
    return row.ticker, _amount(row.quote.price), row.quote.currency, change


def _amount(price: float) -> str:
    size = abs(price)
    if 0 < size < 0.01:
        return f"{price:.8f}".rstrip("0")
    return f"{price:,.{0 if size >= 10_000 else 2 if size >= 2 else 4}f}"


def _remarks(row: Row, today: date) -> Iterator[str]:
    last_weekday = today - timedelta({0: 3, 6: 2}.get(today.weekday(), 1))
    if row.price_failure:
        yield f"Could not fetch the price: Yahoo {row.price_failure}."
    elif row.quote and row.quote.day < last_weekday:
        yield f"Last traded on {row.quote.day}."
    if row.headlines is None:
        yield f"Could not fetch headlines: Yahoo {row.news_failure or 'sent an empty list'}."
    elif not row.headlines:
        yield "Nothing new."


def _item(headline: Headline) -> str:
    words = escaped_text(headline.title)
    if headline.url:
        words = f"[{words}]({url_quoted(headline.url, safe=':/?&=%+,;@~').replace('%%', '%25%')})"
    source = f" ({escaped_text(headline.source)})" if headline.source else ""
    return f"{headline.mood.capitalize()}: {words}{source}"
