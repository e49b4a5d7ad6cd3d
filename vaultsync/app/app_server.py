"""Puts the pages together, and serves them until it is told to stop."""

import socket
import threading
from contextlib import suppress

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from vaultsync.app import guard, health_page, memory_pages, note_pages, task_pages
from vaultsync.app.guard import Guard
from vaultsync.app.page_request import AppState, PageRequest
from vaultsync.app.template_filters import STATIC
from vaultsync.errors import VaultError

_PAGES = (guard, task_pages, memory_pages, note_pages, health_page)
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def application(served: AppState) -> ASGIApp:
    routes = [Route("/static/{name}", _static), *(it for page in _PAGES for it in page.ROUTES)]
    app = Starlette(routes=routes, exception_handlers={HTTPException: _not_a_page})
    # Its redirect would lack a proxy's prefix and scheme.
    app.router.redirect_slashes = False
    return Guard(app, served)


def _static(request: Request) -> Response:
    for file in STATIC.iterdir():
        if file.name == request.path_params["name"] and file.suffix in _TYPES:
            kept = {"Cache-Control": "max-age=31536000, immutable"}
            return FileResponse(file, headers=kept, media_type=_TYPES[file.suffix])
    raise HTTPException(404)


def _not_a_page(request: Request, error: Exception) -> Response:
    visit: PageRequest | None = request.scope.get("visit")
    status = error.status_code if isinstance(error, HTTPException) else 404
    if visit is None:
        return PlainTextResponse("There is no such file.\n", status)
    return visit.refuse(status, "There is no such page", "Check the address, or use Search.")


def serve(served: AppState, listener: socket.socket, stop: threading.Event) -> None:
    """There is no access log: an address may hold the token, a search or a private note's name."""
    config = uvicorn.Config(
        application(served),
        access_log=False,
        log_config=None,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=30,
    )
    server = uvicorn.Server(config)
    # Off the main thread, uvicorn leaves the signals alone.
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        # The Health page says what is wrong with a vault that cannot be indexed.
        with suppress(VaultError):
            served.vault.refresh()
        while thread.is_alive() and not stop.wait(0.5):
            pass
    finally:
        server.should_exit = True
        thread.join()
    if not stop.is_set():
        raise VaultError("The app's server stopped by itself. Its log above has the cause.")
