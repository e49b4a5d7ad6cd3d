"""Makes an HTTP request with a deadline and a size limit. Nothing of it is logged or quoted."""

import asyncio
import ipaddress
import logging
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import httpx2

from vaultsync.errors import VaultError
from vaultsync.net.background import run_in_thread

_THREAD = "vaultsync-web"

# The library logs addresses, status lines and reply headers, any of which can hold a token.
for _name in ("httpx2", *(f"httpcore2.{part}" for part in ("connection", "http11", "proxy"))):
    logging.getLogger(_name).addFilter(lambda record: record.threadName != _THREAD)


class WebError(VaultError):
    """Its message completes a sentence about the server: "did not answer within 5 seconds"."""


class TooSlowError(WebError):
    """The deadline passed."""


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
    max_bytes: int,
    reads_failure: bool = False,
    **body: Any,
) -> Reply:
    """`body` is httpx's `content`, `data` or `files`. `max_bytes` limits the reply.

    A redirect is returned, not followed, so neither credentials nor body go anywhere else.
    """

    # A compressed reply could grow far past the cap in one step.
    headers = {"User-Agent": "vaultsync", "Accept-Encoding": "identity", **headers}

    # A socket's timeout starts anew with each byte, so only cancelling holds a deadline.
    async def exchange() -> Reply:
        # With a transport of its own, the client ignores the environment's proxies.
        transport = httpx2.AsyncHTTPTransport() if _is_local(httpx2.URL(url).host) else None
        async with (
            asyncio.timeout(seconds),
            httpx2.AsyncClient(transport=transport, timeout=None) as client,
            client.stream(method, url, headers=headers, **body) as response,
        ):
            received = bytearray()
            if response.is_success or reads_failure:
                async for chunk in response.aiter_raw():
                    received += chunk
                    if len(received) > max_bytes:
                        raise WebError(f"sent more than {max_bytes:,} bytes")
            return Reply(response.status_code, bytes(received), response.headers)

    try:
        # The caller's thread may be running an event loop already.
        return run_in_thread(lambda: asyncio.run(exchange()), _THREAD, seconds)
    except TimeoutError:
        failure: WebError = TooSlowError(f"did not answer within {seconds:g} seconds")
    except WebError as error:
        failure = error
    # The library also lets through errors of ssl, anyio and idna, with no common base.
    except Exception as error:
        failure = WebError(_cause(error))
    # Raised outside `except`, it is not chained to the library's error, which may quote a secret.
    raise failure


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
