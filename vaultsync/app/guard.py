"""What every request must pass, and the headers of every answer."""

from collections.abc import Awaitable, Callable
from urllib.parse import parse_qsl, quote, unquote

from starlette.datastructures import Headers, MutableHeaders, QueryParams
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vaultsync.app.access import is_same
from vaultsync.app.page_request import AppState, PageRequest, action_route, page_route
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

    def __init__(self, app: ASGIApp, served: AppState) -> None:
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
        visit = request.scope["visit"] = PageRequest(served, request, token, is_in)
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


# The longest that browsers keep a cookie.
_SIGNED_IN_SECONDS = 400 * 86_400
_WANTED_SECONDS = 1800
_WRONG = "That is not this vault's token. It may have been renewed since."


def ask_to_sign_in(visit: PageRequest) -> Response:
    request = visit.request
    is_page = request.method == "GET" and "text/html" in request.headers.get("accept", "")
    response = visit.render("sign_in.html", 401, wanted=visit.here if is_page else "", wrong="")
    if is_page and len(wanted := quote(visit.here, safe="")) < 3000:
        # The login link is opened apart from the page that asked for it.
        visit.set_cookie(response, "-wanted", wanted, _WANTED_SECONDS)
    return response


def _sign_in(visit: PageRequest) -> Response:
    """The whole link may be pasted in place of the token."""
    given = visit.given("token").strip().rpartition("token=")[2]
    wanted = visit.given("wanted") or unquote(visit.cookie("-wanted"))
    if not is_same(given, visit.token.text) and (given or not visit.is_signed_in):
        return visit.render("sign_in.html", 401, wanted=wanted, wrong=_WRONG if given else "")
    response = visit.redirect(wanted)
    visit.set_cookie(response, "", visit.token.session, _SIGNED_IN_SECONDS)
    visit.set_cookie(response, "-wanted", "", 0)
    return response


def _sign_out(visit: PageRequest) -> Response:
    response = visit.redirect("/login")
    visit.set_cookie(response, "", "", 0)
    return response


ROUTES = [
    page_route("/login", _sign_in),
    action_route("/login", _sign_in),
    action_route("/logout", _sign_out),
]
