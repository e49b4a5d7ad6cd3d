from datetime import UTC, date, datetime, timedelta

import pytest

from vaultsync.feeds.finance.market_report import UNKNOWN, Quote
from vaultsync.feeds.finance.yahoo import fetch
from vaultsync.settings.device import Yahoo

NOW = datetime(2031, 3, 20, 15, tzinfo=UTC)
TODAY, NO_DATA = NOW.date(), "sent no usable data"


@pytest.fixture
def fetched(yahoo):
    yahoo.list("ACME", [90, 100, 102], "Acme beats estimates")
    return lambda *tickers, seconds=10: fetch(tickers, Yahoo(yahoo.url, seconds), NOW)


def break_off(request):
    request.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 99\r\n\r\n{")


def titles(row):
    return [headline.title for headline in row.headlines]


def test_the_change_is_against_the_day_before(fetched):
    (row,) = fetched("ACME")
    assert (row.quote, row.quote.percent) == (Quote(102, 100, "USD", TODAY), 2)
    assert [(headline.title, headline.url, headline.source) for headline in row.headlines] == [
        ("Acme beats estimates", "https://news.example/ACME-0.html", "Wire")
    ]


@pytest.mark.parametrize(
    ("closes", "given", "quote"),
    [
        ([50], {}, Quote(50, None, "USD", TODAY)),
        ([40, None, 50], {}, Quote(50, None, "USD", TODAY)),
        ([40, 45, None], {"regularMarketPrice": 50}, Quote(50, 45, "USD", TODAY)),
        ([40, 50], {"zone": "Pacific/Auckland", "currency": "NZD"}, Quote(50, 40, "NZD", TODAY)),
        ([40, 50], {"last": "2031-03-10"}, Quote(50, 40, "USD", date(2031, 3, 10))),
        ([40, 50], {"currency": None}, Quote(50, 40, "", TODAY)),
        ([40, 50], {"regularMarketPrice": None}, None),
        ([40, 50], {"regularMarketPrice": 0}, None),
    ],
)
def test_odd_charts(yahoo, fetched, closes, given, quote):
    yahoo.list("ODD", closes, **given)
    (row,) = fetched("ODD")
    assert (row.quote, row.price_failure) == (quote, "" if quote else NO_DATA)


@pytest.mark.parametrize("symbol", ["^GSPC", "EURUSD=X", "M&M.NS", "BRK-B"])
def test_symbols_with_signs(yahoo, fetched, symbol):
    yahoo.list(symbol, [1, 2], "A headline")
    (row,) = fetched(symbol)
    assert (row.quote.price, titles(row)) == (2, ["A headline"])


@pytest.mark.parametrize("part", ["chart", "news"])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (429, "is limiting requests (429)"),
        (500, "answered 500"),
        (b"", NO_DATA),
        (b'{"chart": {"resu', NO_DATA),
        (b"[]", NO_DATA),
        (b"<html>Will be right back...</html>", NO_DATA),
        (break_off, "broke off, or sent too much"),
        (lambda request: request.send(200, b" " * 6_000_000), "broke off, or sent too much"),
        (lambda request: request.send(302, b"", Location="/consent"), "answered 302"),
        (lambda request: request.server._over.wait(60), "did not answer within 1 seconds"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named_and_costs_only_its_part(yahoo, fetched, part, fault, cause):
    yahoo.list("BOLT", [1, 2], "Bolt opens a shop")
    yahoo.faults[part, "BOLT"] = fault
    bolt, acme = fetched("BOLT", "ACME", seconds=1 if "within" in cause else 10)
    if part == "chart":
        assert (bolt.quote, bolt.price_failure, len(bolt.headlines)) == (None, cause, 1)
    else:
        assert (bolt.headlines, bolt.news_failure, bolt.quote.price) == (None, cause, 2)
    assert (acme.quote.price, acme.failure) == (102, "")
    assert yahoo.paths.count("/v8/finance/chart/BOLT") <= 4


def test_an_unknown_symbol(fetched):
    (row,) = fetched("NOPE")
    assert (row.quote, row.price_failure, row.headlines) == (None, UNKNOWN, None)


def test_a_failure_is_not_remembered(yahoo, fetched):
    yahoo.faults["chart", "ACME"] = b"[]"
    assert fetched("ACME")[0].failure
    yahoo.faults.clear()
    assert not fetched("ACME")[0].failure


def test_the_cookie_and_the_crumb_come_from_the_same_address(yahoo, fetched):
    """After a refusal yfinance forgets both, whatever an earlier test left it with."""
    yahoo.faults["news", "ACME"] = 401
    fetched("ACME", "ACME")
    assert {"/", "/v1/test/getcrumb", "/consent"} <= set(yahoo.paths)


@pytest.mark.parametrize("fault", [429, 500])
def test_prices_come_without_a_crumb(yahoo, fetched, fault):
    yahoo.faults["crumb", ""] = fault
    _, row = fetched("NOPE", "ACME")
    assert (row.quote.price, row.failure) == (102, "")
    assert "/v1/test/getcrumb" in yahoo.paths


@pytest.mark.parametrize("reply", [None, {"data": None, "errors": [{"message": "Internal"}]}])
def test_an_empty_list_is_not_taken_for_no_news(yahoo, fetched, reply):
    yahoo.news["ACME"], yahoo.faults["news", "ACME"] = [], reply
    assert fetched("ACME")[0].headlines is None


def test_odd_and_old_articles(yahoo, fetched):
    yahoo.publish("ACME", "Old", at=NOW - timedelta(8))
    yahoo.publish("ACME", None)
    yahoo.publish("ACME", "Q&amp;A\n\x1b", publishTime=None, canonicalUrl=None, provider=None)
    yahoo.publish("ACME", "Half \ud83d", publishTime="soon", canonicalUrl="javascript:alert(1)")
    yahoo.news["ACME"] += [{"__typename": "AssetError"}, None]
    (row,) = fetched("ACME")
    assert [(headline.title[:4], headline.url) for headline in row.headlines] == [
        ("Half", ""),
        ("Q&A", ""),
        ("Acme", "https://news.example/ACME-0.html"),
    ]


def test_headlines_come_from_several_pages(yahoo, fetched):
    yahoo.list("ACME", [1, 2], *(f"Story {n}" for n in range(30)))
    assert titles(fetched("ACME")[0]) == [f"Story {n}" for n in range(20)]
