"""Health: what `status` says, with sync, jobs and feeds."""

from starlette.responses import Response

from vaultsync.app.page_request import PageRequest, route


@route("/health", "GET")
def _health(request: PageRequest) -> Response:
    status, overview = request.vault.status(), request.vault.overview
    # With settings that cannot be read, the status is all that there is to show.
    details = {"sync": overview.sync(), "feeds": overview.feeds()} if status.search else {}
    problems = request.paginate(status.problems, 25)
    return request.render("health.html", status=status, page=problems, **details)
