"""Asks a feed's server, again if the failure may pass. No error quotes an address or a reply."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any

from vaultsync.errors import VaultError
from vaultsync.net import http_client
from vaultsync.settings.feed_settings import RequestLimits

_LONGEST_PAUSE = 60
_LARGEST_REPLY = 50_000_000


def pause_after(attempt: int) -> float:
    return 0.5 * 2.0 ** (attempt - 1)


@dataclass(frozen=True)
class Service:
    """`name` starts a sentence. `setting` is where the user gave its address."""

    name: str
    setting: str
    patience: RequestLimits
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    def ask(self, url: str, method: str = "GET") -> http_client.Reply:
        """Gives any reply but a 429 or 5xx. Only a GET is repeated when it may have arrived."""
        attempt = 0
        while True:
            attempt += 1
            pause, may_repeat = pause_after(attempt), method == "GET"
            try:
                seconds = self.patience.timeout_seconds
                reply = http_client.request(
                    method, url, headers=self.headers, seconds=seconds, most=_LARGEST_REPLY
                )
            except http_client.WebError as error:
                cause, remedy = str(error), f"Check the network and {self.setting}."
            else:
                if reply.status != 429 and reply.status < 500:
                    return reply
                cause, remedy = f"failed with HTTP {reply.status}", "Try again later."
                pause = max(pause, _pause_asked(reply))
                if reply.status == 429:
                    cause, may_repeat = "has had too many requests (HTTP 429)", True
                if pause > _LONGEST_PAUSE:
                    remedy, may_repeat = f"Try again in {pause:.0f} seconds.", False
            if not may_repeat or attempt >= self.patience.attempts:
                raise VaultError(f"{self.name} {cause}. {remedy}")
            time.sleep(pause)

    def refusal(self, reply: http_client.Reply) -> VaultError:
        return VaultError(f"{self.name} answered HTTP {reply.status}. Check {self.setting}.")

    def data_of(self, reply: http_client.Reply) -> Any:
        if reply.status != 200:
            raise self.refusal(reply)
        if reply.body.lstrip().startswith(b"<"):
            raise VaultError(
                f"{self.name} sent a web page in place of data. "
                f"Check {self.setting}, and whether the network wants a sign-in."
            )
        with self.reading():
            return json.loads(reply.body)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Within it, data of the wrong shape is the service's failure."""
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


def _pause_asked(reply: http_client.Reply) -> float:
    """Retry-After holds seconds or a date."""
    asked = reply.headers.get("retry-after", "").strip()
    if asked.isdecimal():
        return int(asked[:9])
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(asked).timestamp() - time.time()
    return 0
