"""Pages that find things: search, what a message would recall, and the graph."""

from dataclasses import asdict

from starlette.responses import Response

from vaultsync.app.page_request import PageRequest, route

_MOST_HITS = 100


def _template(request: PageRequest, name: str) -> str:
    """While the person types, the script asks for the results alone."""
    return f"{name}_results.html" if "x-results-only" in request.http.headers else f"{name}.html"


@route("/search", "GET")
def _search(request: PageRequest) -> Response:
    typed, tag = request.param("q"), request.param("tag")
    query = (request.vault.overview.completed(typed) if request.param("typing") else typed).strip()
    hits = request.vault.search(query, _MOST_HITS, tag=tag) if query or tag else []
    return request.render(
        _template(request, "search"),
        query=typed.strip(),
        completed=query,
        tag=tag,
        page=request.paginate(hits, 20),
        most=_MOST_HITS,
    )


@route("/search/recall", "GET")
def _recall(request: PageRequest) -> Response:
    message = request.param("q").strip()
    return request.render(
        _template(request, "recall"),
        query=message,
        found=request.vault.explain(message) if message else None,
    )


@route("/graph", "GET", error_status=404)
def _graph(request: PageRequest) -> Response:
    types = request.http.query_params.getlist("type")
    found = request.vault.overview.around(request.param("at").strip(), types=types)
    nodes = [asdict(node) | {"url": request.with_query(at=node.id)} for node in found.nodes]
    return request.render(
        "graph.html",
        found=found,
        types=types,
        drawing={
            "nodes": nodes,
            "edges": [*map(asdict, found.edges)],
            "total": len(found.neighbours),
        },
        page=request.paginate(found.neighbours, 40),
    )
