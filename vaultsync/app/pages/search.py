"""Search, and what would be recalled for a message."""

from starlette.responses import Response

from vaultsync.app.paging import part_of
from vaultsync.app.visit import Visit, page

_MOST = 100


def _template(visit: Visit, name: str) -> str:
    """While the person types, the script asks for the results alone."""
    return f"{name}_results.html" if "x-results-only" in visit.request.headers else f"{name}.html"


def _search(visit: Visit) -> Response:
    typed, tag = visit.given("q"), visit.given("tag")
    query = (visit.vault.overview.completed(typed) if visit.given("typing") else typed).strip()
    hits = visit.vault.search(query, _MOST, tag=tag) if query or tag else []
    return visit.render(
        _template(visit, "search"),
        query=typed.strip(),
        sought=query,
        tag=tag,
        part=part_of(hits, visit.number("page"), 20),
        most=_MOST,
        today=visit.vault.overview.today(),
    )


def _recall(visit: Visit) -> Response:
    message = visit.given("q").strip()
    return visit.render(
        _template(visit, "recall"),
        query=message,
        found=visit.vault.explain(message) if message else None,
        today=visit.vault.overview.today(),
    )


ROUTES = [page("/search", _search), page("/search/recall", _recall)]
