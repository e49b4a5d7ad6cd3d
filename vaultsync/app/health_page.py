"""Health: what `status` says, with sync, jobs and feeds."""

from starlette.responses import Response

from vaultsync.app.page_request import PageRequest, page_route, paginate


def _health(visit: PageRequest) -> Response:
    status, overview = visit.vault.status(), visit.vault.overview
    problems = paginate(status.problems, visit.number("page"), 25)
    # With settings that cannot be read, that is all there is to say.
    if status.search is None:
        return visit.render("health.html", status=status, part=problems)
    return visit.render(
        "health.html",
        status=status,
        part=problems,
        sync=overview.sync(),
        feeds=overview.feeds(),
        today=overview.today(),
    )


ROUTES = [page_route("/health", _health)]
