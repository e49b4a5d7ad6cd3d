"""Pages that find things: search, deleted notes, and the graph."""

from contextlib import suppress
from dataclasses import asdict, dataclass

from starlette.responses import Response

from vaultsync.app.page_request import PageRequest, route
from vaultsync.app.snippets import has_match, plain
from vaultsync.errors import VaultError
from vaultsync.index.graph_export import NearNode, Neighbourhood
from vaultsync.index.search import Hit, NoteHits
from vaultsync.language.words import fold

_MOST_HITS = 200
_HITS_OF_A_NOTE = 3
_MOST_REVISIONS = 2000
_MOST_SUGGESTIONS = 8


@dataclass(frozen=True)
class _ShownHit:
    """`heading` is given if it has a word of the query. With `is_related`, nothing shown has."""

    hit: Hit
    heading: str
    is_related: bool


def _wants_results_only(request: PageRequest) -> bool:
    """While the person types, the script asks for the results alone."""
    return "x-results-only" in request.http.headers


@route("/search", "GET")
def _search(request: PageRequest) -> Response:
    typed, tag, note = map(request.param, ("q", "tag", "note"))
    overview = request.vault.overview
    query = (typed if request.param("exact") else overview.completed(typed)).strip()
    found = overview.search(query, _MOST_HITS, tag=tag, note=note) if query or tag else []
    page = request.paginate(found, 15)
    return request.render(
        "search_results.html" if _wants_results_only(request) else "search.html",
        query=typed.strip(),
        completed=query,
        tag=tag,
        note=note,
        page=page,
        shown=[_shown_hits(hits, query, is_whole=bool(note)) for hits in page.items],
        aliases=[[name for name in hits.aliases if has_match(name, query)] for hits in page.items],
        is_cut=sum(len(hits.hits) for hits in found) == _MOST_HITS,
    )


def _shown_hits(note: NoteHits, query: str, is_whole: bool) -> list[_ShownHit]:
    """Every line of a note counts as a hit for its name, so of those with no word of the query
    only the best is shown, and only if no other has one."""
    is_named = has_match(" ".join((note.path, note.title, *note.aliases)), query)
    every, with_words = [], []
    for hit, above in zip(note.hits, note.headings, strict=True):
        heading = above if has_match(plain(above), query) else ""
        has_words = not query or bool(heading) or has_match(plain(hit.text), query)
        every.append(shown := _ShownHit(hit, heading, not has_words and not is_named))
        # What was found by its meaning alone may still be the best answer.
        if has_words or (shown.is_related and len(every) == 1):
            with_words.append(shown)
    return every if is_whole else with_words[:_HITS_OF_A_NOTE] or every[:1]


@route("/search/deleted", "GET")
def _deleted(request: PageRequest) -> Response:
    query, episodes = request.param("q").strip(), bool(request.param("episodes"))
    notes, history = request.vault.notes.deleted(episodes=episodes), request.vault.history
    revisions = history(query, limit=_MOST_REVISIONS, episodes=episodes) if query and notes else []
    lines = {revision.path: revision.text for revision in reversed(revisions)}
    found = [note for note in notes if note.path in lines or fold(query) in fold(note.path)]
    return request.render(
        "deleted.html",
        query=query,
        episodes=episodes,
        lines=lines,
        page=request.paginate(found, 40),
    )


@route("/graph", "GET", error_status=404)
def _graph(request: PageRequest) -> Response:
    typed, overview = request.param("q").strip(), request.vault.overview
    named = _named(request, typed)
    if _wants_results_only(request):
        suggestions = _suggestions(request, typed, named)
        return request.render("graph_results.html", query=typed, suggestions=suggestions)
    # A filter by type holds for one centre only.
    types = request.http.query_params.getlist("type")
    found = named or overview.around(request.param("at").strip(), types=types)
    nodes = [asdict(node) | {"url": request.url("/graph", at=node.id)} for node in found.nodes]
    return request.render(
        "graph.html",
        query="" if named else typed,
        suggestions=[] if named else _suggestions(request, typed, None),
        found=found,
        types=types,
        drawing={
            "nodes": nodes,
            "edges": [*map(asdict, found.edges)],
            "total": len(found.neighbours),
        },
        page=request.paginate(found.neighbours, 40),
    )


def _named(request: PageRequest, name: str) -> Neighbourhood | None:
    """What lies around the one thing that has this name or alias."""
    with suppress(VaultError):
        return request.vault.overview.around(name) if name else None
    return None


def _suggestions(request: PageRequest, typed: str, named: Neighbourhood | None) -> list[NearNode]:
    """A whole name comes first, then those with a word that starts so, the best connected first."""
    start, nodes = fold(typed), request.vault.overview.around(most=1).neighbours if typed else []
    fitting = [node for node in nodes if start in fold(node.path or "") or start in fold(node.name)]
    fitting.sort(key=lambda node: f" {start}" not in f" {fold(node.name)}")
    first = [named.centre] if named and named.centre else []
    return [*{node.id: node for node in first + fitting}.values()][:_MOST_SUGGESTIONS]
