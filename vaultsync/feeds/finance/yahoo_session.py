"""The one session that yfinance is given. It has no other way out, for cookies and crumbs too."""

import time
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from curl_cffi import CurlOpt
from curl_cffi.requests import Response, Session, exceptions

from vaultsync.feeds.finance.market_report import UNKNOWN

REPLY_BYTES = 5_000_000


class Connection(Session[Response]):
    """`trouble` is what was wrong with the last request, which yfinance often keeps to itself."""

    def __init__(self, base: str) -> None:
        options: dict[CurlOpt, Any] = {CurlOpt.MAXFILESIZE: REPLY_BYTES}
        if base:
            options[CurlOpt.NOPROXY] = "*"
        super().__init__(impersonate="chrome", curl_options=options)
        self._base = base
        self.seconds, self.deadline, self.trouble = 0.0, 0.0, ""

    def request(self, method: Any, url: str, **given: Any) -> Response:  # type: ignore[override]
        if self._base:
            parts = urlsplit(url)
            url = f"{self._base}/{parts.path.lstrip('/')}{'?' * bool(parts.query)}{parts.query}"
            given["allow_redirects"] = False
        given["timeout"] = min(self.seconds, self.deadline - time.monotonic())
        # To curl, a timeout that rounds to nothing is no timeout.
        if given["timeout"] < 0.01:
            self.trouble = "was too slow to leave time for this ticker"
            raise exceptions.RequestException(self.trouble)
        try:
            response = super().request(method, url, **given)
        except exceptions.Timeout:
            self.trouble = f"did not answer within {self.seconds:g} seconds"
            raise
        except exceptions.ConnectionError:
            self.trouble = "cannot be reached"
            raise
        except exceptions.RequestException:
            self.trouble = "broke off, or sent too much"
            raise
        self.trouble = _trouble(response.status_code)
        return response


def _trouble(status: int) -> str:
    known = {200: "", 404: UNKNOWN, 429: "is limiting requests (429)"}
    return known.get(status, f"answered {status}")


@cache
def connection(base: str) -> Connection:
    """yfinance keeps its crumb for the life of the process, so the cookie must last as long."""
    return Connection(base)
