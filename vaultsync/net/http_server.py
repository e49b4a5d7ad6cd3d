"""Listens on a port and serves an ASGI application there, for the web app and the MCP server."""

import ipaddress
import socket
import threading
from collections.abc import Callable
from errno import EADDRINUSE
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from vaultsync.errors import VaultError


def listen(host: str, port: int, hint_if_taken: str = "") -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError, UnicodeError) as error:
        if isinstance(error, OSError) and error.errno == EADDRINUSE:
            message = f"Port {port} is taken. Give another --port. {hint_if_taken}"
            raise VaultError(message.strip()) from None
        raise VaultError(
            f"Cannot listen on {host!r}, port {port}: {error}. "
            "Give one of this machine's addresses with --host, and a port above 1023."
        ) from None


def is_open_to_others(listener: socket.socket) -> bool:
    return not ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def serve(
    app: ASGIApp,
    listener: socket.socket,
    stop: threading.Event,
    meanwhile: Callable[[], object],
    **settings: Any,
) -> None:
    """Runs until `stop` is set. `meanwhile` is called once, and `settings` are uvicorn's.

    There is no access log: an address may hold a token, a search or a private note's name.
    """
    config = uvicorn.Config(
        app, access_log=False, log_config=None, ws="none", server_header=False, **settings
    )
    server = uvicorn.Server(config)
    # Off the main thread, uvicorn leaves the signals alone.
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        meanwhile()
        while thread.is_alive() and not stop.wait(0.5):
            pass
    finally:
        server.should_exit = True
        thread.join()
    if not stop.is_set():
        raise VaultError("The server stopped by itself. Its log above has the cause.")
