"""The HTTP session that yfinance makes all its requests through, for cookies and crumbs too."""

import time
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from curl_cffi import CurlOpt
from curl_cffi.requests import Response, Session, exceptions

from vaultsync.feeds.finance.market_report import UNKNOWN

_REPLY_BYTES = 5_000_000
_STATUSES = {200: "", 404: UNKNOWN, 429: "is limiting requests (429)"}


class YahooSession(Session[Response]):
    """`failure` says what was wrong with the last request, which yfinance often does not report."""

    def __init__(self, base: str) -> None:
        """`base`, if given, takes the place of all of Yahoo's hosts."""
        options: dict[CurlOpt, Any] = {CurlOpt.MAXFILESIZE: _REPLY_BYTES}
        if base:
            options[CurlOpt.NOPROXY] = "*"
        super().__init__(impersonate="chrome", curl_options=options)
        self._base = base
        self.seconds, self.deadline, self.failure = 0.0, 0.0, ""

    def request(self, method: Any, url: str, **kwargs: Any) -> Response:  # type: ignore[override]
        if self._base:
            parts = urlsplit(url)
            url = f"{self._base}/{parts.path.lstrip('/')}{'?' * bool(parts.query)}{parts.query}"
            kwargs["allow_redirects"] = False
        kwargs["timeout"] = min(self.seconds, self.deadline - time.monotonic())
        # To curl, a timeout that rounds to nothing is no timeout.
        if kwargs["timeout"] < 0.01:
            self.failure = "was too slow to leave time for this ticker"
            raise exceptions.RequestException(self.failure)
        try:
            response = super().request(method, url, **kwargs)
        except exceptions.Timeout:
            self.failure = f"did not answer within {self.seconds:g} seconds"
            raise
        except exceptions.ConnectionError:
            self.failure = "cannot be reached"
            raise
        except exceptions.RequestException:
            self.failure = "broke off, or sent too much"
            raise
        status = response.status_code
        self.failure = _STATUSES.get(status, f"answered {status}")
        return response


# yfinance keeps its crumb for the life of the process, so the cookie must last as long.
session_for = cache(YahooSession)
