"""What every request must pass, and the headers of every answer."""

from collections.abc import Awaitable, Callable
from urllib.parse import parse_qsl, unquote

from starlette.datastructures import Headers, MutableHeaders, QueryParams
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vaultsync.app.access import is_same
from vaultsync.app.signing_in import ask_to_sign_in
from vaultsync.app.visit import Served, Visit
from vaultsync.errors import VaultError

_LARGEST_FORM = 256 * 1024
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With no-referrer, browsers send a form's Origin as "null".
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_WRONG_HOST = (
    "vaultsync does not answer to this host name. If the name is yours, start the app with "
    "--url and its whole address, or set app.url.\n"
)
_FOREIGN = (
    "This form came from another site, or from before the token was renewed. Reload the page."
)


class Guard:
    """It stands before the routes, so that a new page cannot be left open by mistake."""

    def __init__(self, app: ASGIApp, served: Served) -> None:
        self._app = app
        self._served = served

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        scope = {**scope, "path": self._within(scope)}
        try:
            refusal = await self._refusal(Request(scope, receive))
        except ClientDisconnect:
            return
        except VaultError:
            refusal = PlainTextResponse("No token. `vaultsync app --link` says why.\n", 503)
        await (refusal or self._app)(scope, receive, _with_headers(send))

    def _within(self, scope: Scope) -> str:
        """A proxy may pass the prefix on, or take it off."""
        path: str = scope["path"]
        prefix = unquote(self._served.site.prefix)
        is_off = unquote(Headers(scope=scope).get("x-forwarded-prefix", "")).rstrip("/") == prefix
        if not is_off and f"{path}/".startswith(f"{prefix}/"):
            return path.removeprefix(prefix) or "/"
        return path

    async def _refusal(self, request: Request) -> Response | None:
        served, path, host = self._served, request.scope["path"], request.headers.get("host", "")
        if not served.site.answers_to(host):
            return PlainTextResponse(_WRONG_HOST, 400)
        if path.startswith("/static/"):
            return None
        token = served.access.token()
        is_in = is_same(request.cookies.get(served.access.cookie, ""), token.session)
        visit = request.scope["visit"] = Visit(served, request, token, is_in)
        if not is_in and path != "/login":
            return ask_to_sign_in(visit)
        if request.method in ("GET", "HEAD"):
            return None
        origin = request.headers.get("origin")
        is_foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if is_foreign or not (origin is None or served.site.is_own(origin, host)):
            return visit.refuse(403, "Nothing was changed", _FOREIGN)
        if (form := await _form(request)) is None:
            return visit.refuse(413, "Nothing was changed", "That is too much text. Shorten it.")
        visit.form = form
        if path != "/login" and not is_same(form.get("csrf", ""), token.csrf):
            return visit.refuse(403, "Nothing was changed", _FOREIGN)
        return None


async def _form(request: Request) -> QueryParams | None:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > _LARGEST_FORM:
            return None
    return QueryParams(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))


def _with_headers(send: Send) -> Callable[[Message], Awaitable[None]]:
    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            for name, value in _HEADERS.items():
                headers.setdefault(name, value)
        await send(message)

    return sending
