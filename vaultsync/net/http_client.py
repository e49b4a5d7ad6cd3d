"""One HTTP request, with one deadline and a cap on the reply. Nothing of it is logged or quoted."""

import asyncio
import ipaddress
import logging
import ssl
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

import httpx2

from vaultsync.errors import VaultError

_THREAD = "vaultsync-web"

# The library logs addresses, status lines and reply headers, any of which can hold a token.
for _name in ("httpx2", *(f"httpcore2.{part}" for part in ("connection", "http11", "proxy"))):
    logging.getLogger(_name).addFilter(lambda record: record.threadName != _THREAD)


class WebError(VaultError):
    """The message follows the server's name: "... did not answer within 5 seconds"."""


class TooSlowError(WebError):
    pass


@dataclass(frozen=True)
class Reply:
    """The body of a failure is left unread unless asked for: servers quote the request in it."""

    status: int
    body: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)


def request(
    method: str,
    url: str,
    *,
    headers: Mapping[str, str],
    seconds: float,
    most: int,
    reads_failure: bool = False,
    **body: Any,
) -> Reply:
    """`body` is httpx's `content`, `data` or `files`. `most` is the reply's limit in bytes.

    A redirect is returned, not followed, so neither credentials nor body go anywhere else.
    """
    outcome: Future[Reply] = Future()

    # A socket's timeout starts anew with each byte, so only cancelling holds a deadline. That
    # takes an event loop, and the caller's thread may be running one already.
    def run() -> None:
        try:
            exchange = _exchange(method, url, headers, most, reads_failure, body)
            outcome.set_result(asyncio.run(asyncio.wait_for(exchange, seconds)))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name=_THREAD, daemon=True).start()
    try:
        return outcome.result(seconds)
    except TimeoutError:
        failure: WebError = TooSlowError(f"did not answer within {seconds:g} seconds")
    except WebError as error:
        failure = error
    # The library also lets through errors of ssl, anyio and idna, with no common base.
    except Exception as error:
        failure = WebError(_cause(error))
    # Raised out here, it has no link to the library's error, whose text may quote either side.
    raise failure


async def _exchange(
    method: str,
    url: str,
    headers: Mapping[str, str],
    most: int,
    reads_failure: bool,
    body: Mapping[str, Any],
) -> Reply:
    # With a transport of its own, the client ignores the environment's proxies.
    transport = httpx2.AsyncHTTPTransport() if _is_local(httpx2.URL(url).host) else None
    # A compressed reply could grow far past the cap in one step.
    headers = {"User-Agent": "vaultsync", "Accept-Encoding": "identity", **headers}
    async with (
        httpx2.AsyncClient(transport=transport, timeout=None) as client,
        client.stream(method, url, headers=headers, **body) as response,
    ):
        received = bytearray()
        if response.is_success or reads_failure:
            async for chunk in response.aiter_raw():
                received += chunk
                if len(received) > most:
                    raise WebError(f"sent more than {most:,} bytes")
        return Reply(response.status_code, bytes(received), response.headers)


def _is_local(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _cause(error: BaseException) -> str:
    link: BaseException | None = error
    while link:
        if isinstance(link, ssl.SSLCertVerificationError):
            return "has a certificate that this device does not trust"
        if isinstance(link, ssl.SSLError) and isinstance(error, httpx2.ConnectError):
            return "does not speak HTTPS"
        link = link.__cause__ or link.__context__
    if isinstance(error, httpx2.ConnectError):
        return "cannot be reached"
    if isinstance(error, httpx2.NetworkError | httpx2.RemoteProtocolError):
        return "broke off, or does not speak HTTP"
    return f"could not be called ({type(error).__name__})"
