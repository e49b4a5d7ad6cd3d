"""Who may use the app: the checks that every request must pass, and signing in and out."""

from urllib.parse import quote, unquote

from starlette.datastructures import Headers, MutableHeaders, QueryParams
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vaultsync.app.access import is_same, new_session
from vaultsync.app.page_request import UNCHANGED, AppState, PageRequest, route
from vaultsync.errors import VaultError

_LARGEST_FORM = 256 * 1024
# This is the longest that browsers keep a cookie.
_SIGNED_IN_SECONDS = 400 * 86_400
_WANTED_SECONDS = 1800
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


def guarded(app: ASGIApp, state: AppState) -> ASGIApp:
    """The checks come before the routes, so that a new page cannot be left open by mistake."""

    async def guarded_app(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        scope = {**scope, "path": _without_prefix(scope, unquote(state.site.prefix))}
        try:
            refusal = await _refusal(state, Request(scope, receive))
        except ClientDisconnect:
            return
        except VaultError:
            refusal = PlainTextResponse("No token. `vaultsync app --link` says why.\n", 503)
        await (refusal or app)(scope, receive, send_with_headers)

    return guarded_app


def _without_prefix(scope: Scope, prefix: str) -> str:
    """A proxy may pass the prefix on, or take it off."""
    path: str = scope["path"]
    is_off = unquote(Headers(scope=scope).get("x-forwarded-prefix", "")).rstrip("/") == prefix
    if not is_off and f"{path}/".startswith(f"{prefix}/"):
        return path.removeprefix(prefix) or "/"
    return path


async def _refusal(state: AppState, http: Request) -> Response | None:
    path, host = http.scope["path"], http.headers.get("host", "")
    if not state.site.answers_to(host):
        return PlainTextResponse(_WRONG_HOST, 400)
    if path.startswith("/static/"):
        return None
    request = http.scope["page_request"] = PageRequest(state, http)
    if not request.is_signed_in and path != "/login":
        return _ask_to_sign_in(request)
    if http.method in ("GET", "HEAD"):
        return None
    origin = http.headers.get("origin")
    is_foreign = http.headers.get("sec-fetch-site") in ("cross-site", "same-site")
    if is_foreign or not (origin is None or state.site.is_own_origin(origin, host)):
        return request.refuse(403, UNCHANGED, _FOREIGN)
    body = b""
    async for chunk in http.stream():
        if len(body := body + chunk) > _LARGEST_FORM:
            return request.refuse(413, UNCHANGED, "That is too much text. Shorten it.")
    request.form = QueryParams(body.decode(errors="replace"))
    if path != "/login" and not is_same(request.form.get("csrf", ""), request.csrf):
        return request.refuse(403, UNCHANGED, _FOREIGN)
    return None


def _ask_to_sign_in(request: PageRequest) -> Response:
    is_page = request.http.method == "GET" and "text/html" in request.http.headers.get("accept", "")
    response = request.render("sign_in.html", 401, wanted=request.here if is_page else "", wrong="")
    if is_page and len(wanted := quote(request.here, safe="")) < 3000:
        # The login link is opened apart from the page that asked for it.
        request.set_cookie(response, "-wanted", wanted, _WANTED_SECONDS)
    return response


@route("/login", "GET")
@route("/login", "POST")
def _sign_in(request: PageRequest) -> Response:
    """The whole link may be pasted in place of the token."""
    sent = request.param("token").strip().rpartition("token=")[2]
    wanted = request.param("wanted") or unquote(request.cookie("-wanted"))
    if not is_same(sent, request.token) and (sent or not request.is_signed_in):
        wrong = "That is not this vault's token. It may have been renewed since." if sent else ""
        return request.render("sign_in.html", 401, wanted=wanted, wrong=wrong)
    response = request.redirect(wanted)
    session = request.cookie("") if request.is_signed_in else new_session(request.token)
    request.set_cookie(response, "", session, _SIGNED_IN_SECONDS)
    request.set_cookie(response, "-wanted", "", 0)
    return response


@route("/logout", "POST")
def _sign_out(request: PageRequest) -> Response:
    request.token_file.sign_out(request.cookie(""))
    response = request.redirect("/login")
    request.set_cookie(response, "", "", 0)
    return response
