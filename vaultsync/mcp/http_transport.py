"""Serves MCP over streamable HTTP, to clients that send the bearer token."""

import hmac
import re
from collections.abc import Sequence
from typing import Any

from mcp.server import Server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from vaultsync.errors import VaultError
from vaultsync.settings.credentials import credential, secrets_file

_TOKEN_NAME = "VAULTSYNC_MCP_TOKEN"
_VALID_TOKEN = re.compile(r"[!-~]{16,}")
_HOST = re.compile(r"(?:[\w.-]+|\[[\da-f:.]+\])(?::\d{1,5})?", re.A | re.I)
_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_ADVICE = f"Send the header `Authorization: Bearer TOKEN`, with the server's {_TOKEN_NAME}.\n"


def _required_token() -> str:
    if not _VALID_TOKEN.fullmatch(token := credential(_TOKEN_NAME) or ""):
        cause = "is not 16 or more ASCII characters without spaces" if token else "is not set"
        raise VaultError(
            f"HTTP needs a bearer token, and {_TOKEN_NAME} {cause}. Make one with "
            f"`openssl rand -hex 32`, and set it in the environment or in {secrets_file()}."
        )
    return token


def guarded_app(server: Server[Any], hosts: Sequence[str]) -> ASGIApp:
    """A request needs the token, and its Host and Origin must be loopback or one of `hosts`."""
    token = _required_token()
    for host in hosts:
        if not _HOST.fullmatch(host):
            raise VaultError(f"{host!r} is not a host. Give the name alone, like mcp.example.org.")
    allowed = [form for host in (*_LOOPBACK, *hosts) for form in (host, f"{host}:*")]
    origins = [f"{scheme}://{host}" for host in allowed for scheme in ("http", "https")]
    security = TransportSecuritySettings(allowed_hosts=allowed, allowed_origins=origins)
    # With no sessions and no streams, a restart or a proxy's timeout costs a client nothing.
    app = server.streamable_http_app(
        stateless_http=True, json_response=True, transport_security=security
    )

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or _has_token(scope, token):
            await app(scope, receive, send)
        else:
            refusal = PlainTextResponse(_ADVICE, 401, {"WWW-Authenticate": "Bearer"})
            await refusal(scope, receive, send)

    return guarded


def _has_token(scope: Scope, token: str) -> bool:
    scheme, _, sent = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
    return scheme.lower() == b"bearer" and hmac.compare_digest(sent.strip(), token.encode())
