"""Forgets, corrects, pins or moves one sentence, from whichever page shows it."""

from starlette.responses import Response

from vaultsync.app.page_request import PageRequest, route
from vaultsync.language.wording import count_of
from vaultsync.lines.corrections import LineChange


def _seen(request: PageRequest) -> tuple[str, int, str]:
    return request.param("path"), request.number("line"), request.param("seen")


def _done(request: PageRequest, text: str, change: LineChange) -> Response:
    left = [f"It also stands in {', '.join(change.left)}, which was left."] * bool(change.left)
    return request.done(text, change.held, " ".join([*change.also, *left]))


@route("/lines/forget", "POST")
def _forget(request: PageRequest) -> Response:
    forgot, seen = request.vault.lines.forget(*_seen(request)), request.param("seen")
    others = [f"“{match.text}”" for match in forgot.removed if match.text != seen]
    also = f"With it went {count_of(len(others), 'sentence')}: {' '.join(others)}" * bool(others)
    return request.done(f"Forgotten: {seen}", forgot.held, also)


@route("/lines/correct", "POST")
def _correct(request: PageRequest) -> Response:
    change = request.vault.lines.correct(*_seen(request), request.param("text"))
    return _done(request, f"Corrected “{request.param('seen')}” to: {change.text}", change)


@route("/lines/pin", "POST")
def _pin(request: PageRequest) -> Response:
    change = request.vault.lines.pin(*_seen(request))
    return _done(request, f"Pinned for {change.scope}: {change.text}", change)


@route("/lines/unpin", "POST")
def _unpin(request: PageRequest) -> Response:
    change = request.vault.lines.unpin(*_seen(request))
    return _done(request, f"Unpinned: {change.text}", change)


@route("/lines/move", "POST")
def _move(request: PageRequest) -> Response:
    scope, was = request.param("scope"), request.param("was")
    change = request.vault.lines.move(*_seen(request), scope, expect=was)
    return _done(request, f"Moved to {change.scope}, with its exchange: {change.text}", change)
