"""Hot memory and the portrait, each line with its ways to edit, remove, pin and move it."""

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


def _done(request: PageRequest, verb: str, change: HotChange) -> Response:
    places = ", ".join(dict.fromkeys(move.to for move in change.moved))
    made_room = f"To make room, {count_of(len(change.moved), 'line')} moved to {places}."
    return request.done(f"{verb}: {plain(change.text)}", change.held, made_room * bool(places))


@route("/hot/replace", "POST")
def _replace(request: PageRequest) -> Response:
    place, text, revision = map(request.param, ("place", "text", "revision"))
    change = request.vault.hot.replace(place, text, expect=revision)
    return _done(request, f"Changed “{request.param('seen')}” to", change)


@route("/hot/remove", "POST")
def _remove(request: PageRequest) -> Response:
    change = request.vault.hot.remove(request.param("place"), expect=request.param("revision"))
    return _done(request, "Removed", change)


@route("/hot/pin", "POST")
def _pin(request: PageRequest) -> Response:
    change = request.vault.hot.pin(request.param("place"), expect=request.param("revision"))
    return _done(request, "Pinned", change)


@route("/hot/unpin", "POST")
def _unpin(request: PageRequest) -> Response:
    change = request.vault.hot.unpin(request.param("place"), expect=request.param("revision"))
    return _done(request, "Unpinned", change)


@route("/hot/move", "POST")
def _move(request: PageRequest) -> Response:
    place, scope, revision = map(request.param, ("place", "scope", "revision"))
    change = request.vault.hot.scope(place, scope, expect=revision)
    return _done(request, f"Moved to {scope}", change)
