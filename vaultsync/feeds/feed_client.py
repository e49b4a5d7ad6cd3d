"""Sends requests to a feed's server, with retries. No error quotes an address or a reply."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any

from vaultsync.errors import VaultError
from vaultsync.settings.feed_settings import RequestLimits

if TYPE_CHECKING:
    from vaultsync.net.http_client import Reply

_LONGEST_PAUSE = 60
_LARGEST_REPLY = 50_000_000


def pause_after(attempt: int) -> float:
    return 0.5 * 2.0 ** (attempt - 1)


@dataclass(frozen=True)
class FeedClient:
    """`name` is the server's, as the subject of a sentence. `setting` holds its address."""

    name: str
    setting: str
    limits: RequestLimits
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    def request(self, url: str, method: str = "GET") -> Reply:
        """Returns any reply but a 429 or 5xx. If it may have arrived, only a GET is retried."""
        from vaultsync.net import http_client

        attempt, seconds = 0, self.limits.timeout_seconds
        while True:
            attempt += 1
            pause, may_retry = pause_after(attempt), method == "GET"
            try:
                reply = http_client.request(
                    method, url, headers=self.headers, seconds=seconds, max_bytes=_LARGEST_REPLY
                )
            except http_client.WebError as error:
                cause, remedy = str(error), f"Check the network and {self.setting}."
            else:
                if reply.status != 429 and reply.status < 500:
                    return reply
                cause, remedy = f"failed with HTTP {reply.status}", "Try again later."
                pause = max(pause, _retry_after(reply))
                if reply.status == 429:
                    cause, may_retry = "has had too many requests (HTTP 429)", True
                if pause > _LONGEST_PAUSE:
                    remedy, may_retry = f"Try again in {pause:.0f} seconds.", False
            if not may_retry or attempt >= self.limits.attempts:
                raise VaultError(f"{self.name} {cause}. {remedy}")
            time.sleep(pause)

    def status_error(self, reply: Reply) -> VaultError:
        return VaultError(f"{self.name} answered HTTP {reply.status}. Check {self.setting}.")

    def json_of(self, reply: Reply) -> Any:
        if reply.status != 200:
            raise self.status_error(reply)
        if reply.body.lstrip().startswith(b"<"):
            raise VaultError(
                f"{self.name} sent a web page in place of data. "
                f"Check {self.setting}, and whether the network wants a sign-in."
            )
        with self.parsing():
            return json.loads(reply.body)

    @contextmanager
    def parsing(self) -> Iterator[None]:
        """Turns the errors that data of the wrong shape causes into one that blames the server."""
        try:
            yield
        except (
            ArithmeticError,
            AttributeError,
            LookupError,
            RecursionError,
            TypeError,
            ValueError,
        ):
            raise VaultError(
                f"{self.name} sent data that is broken or of an unknown form. "
                f"Check {self.setting}, or try again later."
            ) from None


def _retry_after(reply: Reply) -> float:
    """Returns the seconds that the server asks for. The header holds either those or a date."""
    header = reply.headers.get("retry-after", "").strip()
    if header.isdecimal():
        return int(header[:9])
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(header).timestamp() - time.time()
    return 0
