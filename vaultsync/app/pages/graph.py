"""The graph around one entity or note. static/graph.js draws it."""

from dataclasses import asdict

from starlette.responses import Response

from vaultsync.app.paging import part_of
from vaultsync.app.visit import Visit, page


def _graph(visit: Visit) -> Response:
    types = visit.request.query_params.getlist("type")
    found = visit.vault.overview.around(visit.given("at").strip(), types=types)
    nodes = [asdict(it) | {"url": visit.with_query(at=it.id)} for it in found.nodes]
    return visit.render(
        "graph.html",
        found=found,
        types=types,
        picture={
            "nodes": nodes,
            "edges": [*map(asdict, found.edges)],
            "total": len(found.neighbours),
        },
        part=part_of(found.neighbours, visit.number("page"), 40),
    )


ROUTES = [page("/graph", _graph, missing=404)]
