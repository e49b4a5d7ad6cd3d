"""Fetches each ticker's price and headlines through yfinance."""

import html
import logging
import math
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from platformdirs import user_cache_path

from vaultsync.errors import VaultError
from vaultsync.feeds.finance.market_report import Headline, Quote, Row
from vaultsync.notes.encoding import one_line
from vaultsync.privacy.secrets import mask
from vaultsync.settings.device import Yahoo

if TYPE_CHECKING:
    from vaultsync.feeds.finance.yahoo_session import YahooSession

_OLDEST = timedelta(days=7)
_HEADLINES_PER_TICKER = 20
_TOTAL_SECONDS = 300.0
_TITLE_CHARACTERS = 300
_NO_DATA = "sent no usable data"
# yfinance has one session and one configuration for the whole process.
_one_at_a_time = threading.Lock()


def fetch(tickers: Sequence[str], settings: Yahoo, now: datetime) -> list[Row]:
    """Whatever goes wrong with one ticker is recorded in its row."""
    try:
        import yfinance

        from vaultsync.feeds.finance.yahoo_session import session_for
    except ImportError:
        raise VaultError(
            "Prices need the extra `finance`. In vaultsync's checkout, run "
            "`pip install '.[finance]'`, or `pipx install --force '.[finance]'`."
        ) from None
    with _one_at_a_time:
        session = session_for(settings.url)
        session.seconds = settings.timeout_seconds
        yfinance.set_tz_cache_location(str(user_cache_path("vaultsync") / "yfinance"))
        # The library's cache would answer with a failure from days ago.
        yfinance.data.YfData.cache_get.cache_clear()
        debug, log = yfinance.config.debug, logging.getLogger("yfinance")
        before = debug.hide_exceptions, log.disabled
        debug.hide_exceptions, log.disabled = False, True
        rows, end = [], time.monotonic() + _TOTAL_SECONDS
        try:
            for ticker in tickers:
                # A ticker that hangs must leave time for those after it.
                share = max(_TOTAL_SECONDS / len(tickers), 4 * settings.timeout_seconds)
                session.deadline = min(end, time.monotonic() + share)
                rows.append(_fetch_row(ticker, yfinance, session, now))
        finally:
            debug.hide_exceptions, log.disabled = before
    return rows


def _fetch_row(ticker: str, yfinance: Any, session: "YahooSession", now: datetime) -> Row:
    row, session.failure = Row(ticker), ""
    # On odd data the library raises anything, from KeyError to pandas's own errors.
    try:
        row = replace(row, quote=_fetch_quote(yfinance.Ticker(ticker, session=session)))
    except Exception:
        row = replace(row, price_failure=session.failure or _NO_DATA)
    try:
        articles = yfinance.Ticker(ticker, session=session).get_news(count=_HEADLINES_PER_TICKER)
    except Exception:
        return replace(row, news_failure=session.failure or _NO_DATA)
    if not articles:
        return replace(row, news_failure=session.failure)
    dated = [pair for article in articles if (pair := _headline(article["content"], now))]
    if not dated:
        return replace(row, news_failure=_NO_DATA)
    return replace(row, headlines=tuple(headline for headline, age in dated if age <= _OLDEST))


def _fetch_quote(ticker: Any) -> Quote:
    """Yahoo's own `chartPreviousClose` is the close before the whole range, so it is not used."""
    closes = ticker.history(period="1mo", auto_adjust=False, actions=False, keepna=True)["Close"]
    metadata = ticker.get_history_metadata()
    price, day = float(metadata["regularMarketPrice"]), metadata["regularMarketTime"].date()
    earlier = [float(close) for moment, close in closes.items() if moment.date() < day]
    if not price or not math.isfinite(price):
        raise ValueError(price)
    # If the day before is blank, an older close would show several days' change as one day's.
    previous = earlier[-1] if earlier and math.isfinite(earlier[-1]) else None
    currency = one_line(str(metadata.get("currency") or ""))[:4]
    return Quote(price, previous, currency, day)


def _headline(content: dict[str, Any], now: datetime) -> tuple[Headline, timedelta] | None:
    """Returns the headline and its age. Every field can be missing."""
    if not (title := _clean_text(content.get("title"))):
        return None
    age = timedelta()
    with suppress(TypeError, ValueError):
        age = now - datetime.fromisoformat(content["pubDate"])
    url = _nested_text(content, "canonicalUrl", "url") or _nested_text(
        content, "clickThroughUrl", "url"
    )
    is_page = url.startswith(("https://", "http://")) and url.isprintable() and " " not in url
    source = _clean_text(_nested_text(content, "provider", "displayName"))[:60]
    kept = url if is_page and len(url) <= 1000 and mask(url) == url else ""
    return Headline(_clean_text(content.get("id")), title, kept, source), age


def _nested_text(content: dict[str, Any], outer: str, key: str) -> str:
    value = content[outer].get(key) if isinstance(content.get(outer), dict) else None
    return value if isinstance(value, str) else ""


def _clean_text(value: object) -> str:
    text = value[: 4 * _TITLE_CHARACTERS] if isinstance(value, str) else ""
    return mask(one_line(html.unescape(text)))[:_TITLE_CHARACTERS]
