"""Trades the token for a cookie, and leads back to the page that was wanted."""

from urllib.parse import quote, unquote

from starlette.responses import Response

from vaultsync.app.access import is_same
from vaultsync.app.visit import Visit, action, page

# The longest that browsers keep a cookie.
_SIGNED_IN_SECONDS = 400 * 86_400
_WANTED_SECONDS = 1800
_WRONG = "That is not this vault's token. It may have been renewed since."


def ask_to_sign_in(visit: Visit) -> Response:
    request = visit.request
    is_page = request.method == "GET" and "text/html" in request.headers.get("accept", "")
    response = visit.render("sign_in.html", 401, wanted=visit.here if is_page else "", wrong="")
    if is_page and len(wanted := quote(visit.here, safe="")) < 3000:
        # The login link is opened apart from the page that asked for it.
        visit.set_cookie(response, "-wanted", wanted, _WANTED_SECONDS)
    return response


def _sign_in(visit: Visit) -> Response:
    """The whole link may be pasted in place of the token."""
    given = visit.given("token").strip().rpartition("token=")[2]
    wanted = visit.given("wanted") or unquote(visit.cookie("-wanted"))
    if not is_same(given, visit.token.text) and (given or not visit.is_signed_in):
        return visit.render("sign_in.html", 401, wanted=wanted, wrong=_WRONG if given else "")
    response = visit.redirect(wanted)
    visit.set_cookie(response, "", visit.token.session, _SIGNED_IN_SECONDS)
    visit.set_cookie(response, "-wanted", "", 0)
    return response


def _sign_out(visit: Visit) -> Response:
    response = visit.redirect("/login")
    visit.set_cookie(response, "", "", 0)
    return response


ROUTES = [page("/login", _sign_in), action("/login", _sign_in), action("/logout", _sign_out)]
