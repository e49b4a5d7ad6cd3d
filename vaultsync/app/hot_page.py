"""Hot memory and the portrait, each line with its ways to edit, remove, pin and move it."""

from collections.abc import Callable

from starlette.responses import Response

from vaultsync.app.page_request import PageRequest, route
from vaultsync.app.snippets import plain
from vaultsync.language.wording import count_of
from vaultsync.memory.hot.api import HotChange


@route("/memory/hot", "GET")
def _hot(request: PageRequest) -> Response:
    hot, scopes = request.vault.hot.show(), request.vault.lines.scopes()
    page = request.paginate(hot.entries, 200)
    return request.render("hot.html", hot=hot, page=page, scopes=scopes)


def _change(
    request: PageRequest, said: str, change: Callable[..., HotChange], *arguments: str
) -> Response:
    """Changes the line that the form names, unless that has changed since the page showed it."""
    done = change(request.param("place"), *arguments, expect=request.param("revision"))
    places = ", ".join(dict.fromkeys(move.to for move in done.moved))
    made_room = f"To make room, {count_of(len(done.moved), 'line')} moved to {places}."
    return request.done(f"{said}: {plain(done.text)}", done.held, made_room * bool(places))


@route("/hot/replace", "POST")
def _replace(request: PageRequest) -> Response:
    said = f"Changed “{request.param('seen')}” to"
    return _change(request, said, request.vault.hot.replace, request.param("text"))


@route("/hot/remove", "POST")
def _remove(request: PageRequest) -> Response:
    return _change(request, "Removed", request.vault.hot.remove)


@route("/hot/pin", "POST")
def _pin(request: PageRequest) -> Response:
    return _change(request, "Pinned", request.vault.hot.pin)


@route("/hot/unpin", "POST")
def _unpin(request: PageRequest) -> Response:
    return _change(request, "Unpinned", request.vault.hot.unpin)


@route("/hot/move", "POST")
def _move(request: PageRequest) -> Response:
    scope = request.param("scope")
    return _change(request, f"Moved to {scope}", request.vault.hot.scope, scope)
