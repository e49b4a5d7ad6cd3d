"""Serves the pages and the static files, until the app is stopped."""

import socket
import threading
from contextlib import suppress
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

# Importing a module of pages adds its routes.
from vaultsync.app import (  # noqa: F401
    health_page,
    memory_pages,
    note_pages,
    search_pages,
    work_pages,
)
from vaultsync.app.guard import guarded
from vaultsync.app.page_request import ROUTES, AppState, PageRequest
from vaultsync.app.template_filters import STATIC
from vaultsync.errors import VaultError
from vaultsync.net.http_server import serve

_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def _static(request: Request) -> Response:
    for file in STATIC.iterdir():
        if file.name == request.path_params["name"] and file.suffix in _TYPES:
            headers = {"Cache-Control": "max-age=31536000, immutable"}
            return FileResponse(file, headers=headers, media_type=_TYPES[file.suffix])
    raise HTTPException(404)


def _not_a_page(http: Request, error: Any) -> Response:
    request: PageRequest | None = http.scope.get("page_request")
    if request is None:
        return PlainTextResponse("There is no such file.\n", error.status_code)
    advice = "Check the address, or use Search."
    return request.refuse(error.status_code, "There is no such page", advice)


def serve_app(state: AppState, listener: socket.socket, stop: threading.Event) -> None:
    routes = [Route("/static/{name}", _static), *ROUTES]
    app = Starlette(routes=routes, exception_handlers={HTTPException: _not_a_page})
    # Its redirect would lack a proxy's prefix and scheme.
    app.router.redirect_slashes = False

    def build_index() -> None:
        # The Health page says what is wrong with a vault that cannot be indexed.
        with suppress(VaultError):
            state.vault.refresh()

    settings = {"lifespan": "off", "proxy_headers": False, "timeout_graceful_shutdown": 30}
    serve(guarded(app, state), listener, stop, build_index, **settings)
