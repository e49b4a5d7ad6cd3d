"""The Undo that every notice offers."""

from starlette.responses import Response

from vaultsync.app.page_request import PageRequest, route
from vaultsync.errors import StaleError


@route("/undo", "POST")
def _undo(request: PageRequest) -> Response:
    if not (notice := request.actions.get(request.param("key"))):
        raise StaleError(
            "This can no longer be undone here: the app has been restarted, or much else was done "
            "since. A note's History has what it said before, and `vaultsync forget --undo` "
            "brings back what was forgotten."
        )
    return request.done(f"Undid “{notice.text}”", request.vault.undo(notice.action))
