"""Yahoo Finance on loopback, in the shapes that yfinance 1.9 asks for and reads.

yahoo.list("ACME", [100, 102], "Acme beats estimates")   # closes up to today, and headlines
yahoo.faults["chart", "ACME"] = 429                      # a status, a body, or a function
"""

import json
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit
from zoneinfo import ZoneInfo

import pytest

from tests.helpers import set_device_settings

_PAGE = 8
_NOT_FOUND = {"code": "Not Found", "description": "No data found, symbol may be delisted"}
_RANGES = ["1d", "5d", "1mo", "3mo", "6mo", "1y", "2y", "5y", "10y", "ytd", "max"]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        parts = urlsplit(self.path)
        self.server.paths.append(parts.path)
        if "Mozilla" not in self.headers["User-Agent"]:
            return self.send(429, b"Too Many Requests")
        if parts.path.startswith("/v8/finance/chart/"):
            assert parse_qs(parts.query)["range"][0] in _RANGES
            symbol = unquote(parts.path.rpartition("/")[2])
            if chart := self.server.charts.get(symbol):
                return self.answer("chart", symbol, {"chart": {"result": [chart], "error": None}})
            missing = {"chart": {"result": None, "error": _NOT_FOUND}}
            return self.answer("chart", symbol, missing, 404)
        if parts.path == "/":
            return self.answer("cookie", "", b"", 404, {"Set-Cookie": "A3=d=AQAB; Path=/"})
        if parts.path == "/v1/test/getcrumb":
            if "A3=" in self.headers.get("Cookie", ""):
                return self.answer("crumb", "", b"Zq3kP0a.x1B")
            return self.send(401, {"finance": {"result": None, "error": {"code": "Unauthorized"}}})
        if parts.path == "/v7/finance/quote":
            return self.send(200, {"quoteResponse": {"result": [], "error": None}})
        assert parts.path == "/consent"
        return self.send(200, b"<html><body>Yahoo</body></html>")

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        assert body["operationName"] == "FinanceTickerListNews"
        assert self.headers["x-yahoo-cg-client-name"] == "finance"
        given = body["variables"]
        (symbol,) = given["listInput"]["queryVariables"]["tickerSymbol"]
        assets, start = self.server.news.get(symbol, []), int(given["after"] or 0)
        end = start + min(_PAGE, given["mlRecsFirst"])
        stream = {
            "edges": [{"node": {"asset": asset}} for asset in assets[start:end]],
            "pageInfo": {"hasNextPage": end < len(assets), "endCursor": str(end)},
        }
        self.answer("news", symbol, {"data": {"lightyearList": {"main": stream}}})

    def answer(self, part, symbol, body, status=200, headers=()):
        match self.server.faults.get((part, symbol)):
            case None:
                self.send(status, body, headers)
            case int(status):
                self.send(status, b"Too Many Requests" if status == 429 else b"<html>Oops</html>")
            case bytes(body) | dict(body):
                self.send(200, body)
            case act:
                act(self)

    def send(self, status, body, headers=()):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        # The client may have given up.
        with suppress(OSError):
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **dict(headers)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.over = f"http://127.0.0.1:{self.server_port}", threading.Event()
        self.charts, self.news, self.faults, self.paths, self.breaches = {}, {}, {}, [], []

    def handle_error(self, request, client_address):
        self.breaches.append(self.paths[-1:])
        super().handle_error(request, client_address)

    def settings(self, seconds=10):
        return f"yahoo:\n  url: {self.url}\n  timeout_seconds: {seconds}\n"

    def hang(self, _):
        self.over.wait(60)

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
    with _Server() as server:
        set_device_settings(server.settings())
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.over.set()
        server.shutdown()
    assert server.breaches == []
