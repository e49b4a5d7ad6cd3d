"""Yahoo Finance on loopback, in the shapes that yfinance 1.9 asks for and reads.

yahoo.list("ACME", [100, 102], "Acme beats estimates")   # closes up to today, and headlines
yahoo.faults["chart", "ACME"] = 429                      # a status, a body, or a function
"""

import json
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote
from zoneinfo import ZoneInfo

import pytest

from tests.helpers import set_device_settings
from tests.servers.feeds.server import Server

_PAGE = 8
_NOT_FOUND = {"code": "Not Found", "description": "No data found, symbol may be delisted"}
_RANGES = ["1d", "5d", "1mo", "3mo", "6mo", "1y", "2y", "5y", "10y", "ytd", "max"]


class _Yahoo(Server):
    def __init__(self):
        super().__init__()
        self.charts, self.news, self.faults, self.paths = {}, {}, {}, []

    def serve(self, request, path, query):
        if request.command == "POST":
            return self.serve_news(request)
        self.paths.append(path)
        if "Mozilla" not in request.headers["User-Agent"]:
            return request.send(429, b"Too Many Requests")
        if path.startswith("/v8/finance/chart/"):
            assert query["range"] in _RANGES
            symbol = unquote(path.rpartition("/")[2])
            if chart := self.charts.get(symbol):
                return self.reply(
                    request, "chart", symbol, {"chart": {"result": [chart], "error": None}}
                )
            missing = {"chart": {"result": None, "error": _NOT_FOUND}}
            return self.reply(request, "chart", symbol, missing, 404)
        if path == "/":
            return self.reply(request, "cookie", "", b"", 404, Set_Cookie="A3=d=AQAB; Path=/")
        if path == "/v1/test/getcrumb":
            if "A3=" in request.headers.get("Cookie", ""):
                return self.reply(request, "crumb", "", b"Zq3kP0a.x1B")
            return request.send(
                401, {"finance": {"result": None, "error": {"code": "Unauthorized"}}}
            )
        if path == "/v7/finance/quote":
            return request.send(200, {"quoteResponse": {"result": [], "error": None}})
        assert path == "/consent"
        return request.send(200, b"<html><body>Yahoo</body></html>")

    def serve_news(self, request):
        body = json.loads(request.rfile.read(int(request.headers["Content-Length"])))
        assert body["operationName"] == "FinanceTickerListNews"
        assert request.headers["x-yahoo-cg-client-name"] == "finance"
        given = body["variables"]
        (symbol,) = given["listInput"]["queryVariables"]["tickerSymbol"]
        assets, start = self.news.get(symbol, []), int(given["after"] or 0)
        end = start + min(_PAGE, given["mlRecsFirst"])
        stream = {
            "edges": [{"node": {"asset": asset}} for asset in assets[start:end]],
            "pageInfo": {"hasNextPage": end < len(assets), "endCursor": str(end)},
        }
        self.reply(request, "news", symbol, {"data": {"lightyearList": {"main": stream}}})

    def reply(self, request, part, symbol, body, status=200, **headers):
        match self.faults.get((part, symbol)):
            case None:
                request.send(status, body, **headers)
            case int(status):
                request.send(
                    status, b"Too Many Requests" if status == 429 else b"<html>Oops</html>"
                )
            case bytes(body) | dict(body):
                request.send(200, body)
            case act:
                act(request)

    def settings(self, seconds=10):
        return f"yahoo:\n  url: {self.url}\n  timeout_seconds: {seconds}\n"

    def list(self, symbol, closes, *titles, zone="America/New_York", last="2031-03-20", **meta):
        end = datetime.fromisoformat(f"{last}T09:30").replace(tzinfo=ZoneInfo(zone))
        days = [day for n in range(40) if (day := end - timedelta(n)).weekday() < 5]
        prices = dict.fromkeys(("open", "high", "low", "close"), closes)
        self.charts[symbol] = {
            "meta": {
                "currency": "USD",
                "symbol": symbol,
                "exchangeName": "NMS",
                "instrumentType": "EQUITY",
                "regularMarketTime": int(end.timestamp()) + 600,
                "exchangeTimezoneName": zone,
                "regularMarketPrice": closes[-1],
                # It is the close before the whole range.
                "chartPreviousClose": 7.0,
                "priceHint": 2,
                "dataGranularity": "1d",
                "validRanges": _RANGES,
            }
            | meta,
            "timestamp": [int(day.timestamp()) for day in reversed(days[: len(closes)])],
            "indicators": {
                "quote": [prices | {"volume": [close and 1000 for close in closes]}],
                "adjclose": [{"adjclose": closes}],
            },
        }
        self.news[symbol] = []
        for title in reversed(titles):
            self.publish(symbol, title)

    def publish(self, symbol, title, at=datetime(2031, 3, 20, 6, tzinfo=UTC), **attributes):
        name = f"{symbol.strip('^')}-{len(self.news[symbol])}"
        given = {
            "publishTime": f"{at:%Y-%m-%dT%H:%M:%SZ}",
            "canonicalUrl": f"https://news.example/{name}.html",
            "provider": {"displayName": "Wire"},
            "thumbnail": None,
        }
        story = {"__typename": "Story", "id": name, "title": title}
        self.news[symbol].insert(0, story | {"contentAttributes": given | attributes})


@pytest.fixture
def yahoo(monkeypatch, tmp_path_factory):
    """Named in the device's settings, so that yfinance asks nothing else."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
    with _Yahoo().running() as server:
        set_device_settings(server.settings())
        yield server
