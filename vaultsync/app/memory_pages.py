"""Hot memory, and the facts that the assistant believes."""

from collections import Counter
from dataclasses import asdict

from starlette.responses import Response

from vaultsync.app.page_request import PageRequest, action_route, page_route, paginate
from vaultsync.notes.inert import display_text


def _facts(visit: PageRequest) -> Response:
    every, tier, words = visit.vault.facts.list(), visit.given("tier"), visit.given("q")
    wanted = words.casefold().split()
    having = [it for it in every if all(w in f"{it.text} {it.category}".casefold() for w in wanted)]
    chosen = [it for it in reversed(having) if tier in ("", it.tier)]
    return visit.render(
        "facts.html",
        hot=visit.vault.hot.show(),
        part=paginate(chosen, visit.number("page"), 30),
        counts=Counter(it.tier for it in having),
        has_facts=bool(every),
        tier=tier,
        words=words,
        today=visit.vault.overview.today(),
    )


def _hot(visit: PageRequest) -> Response:
    hot = visit.vault.hot.show()
    part = paginate(hot.entries, visit.number("page"), 200)
    return visit.render("hot.html", hot=hot, part=part, today=visit.vault.overview.today())


def _verify(visit: PageRequest) -> Response:
    fact = visit.vault.facts.verify(visit.given("id"), expect=visit.given("seen"))
    return visit.done(
        f"Verified, and kept for good: {display_text(fact.text)}", fact.held, fact.notice
    )


def _correct(visit: PageRequest) -> Response:
    given = visit.given
    fact = visit.vault.facts.correct(given("id"), given("text"), expect=given("seen"))
    return visit.done(f"Corrected to: {display_text(fact.text)}", fact.held, fact.notice)


def _forget(visit: PageRequest) -> Response:
    fact = visit.vault.facts.forget(visit.given("id"), expect=visit.given("seen"))
    places = ", ".join(dict.fromkeys(hit.path for hit in fact.elsewhere))
    warning = f"It still stands in {places}. " * bool(places) + fact.notice
    return visit.done(f"Forgotten: {display_text(fact.text)}", fact.held, warning)


ROUTES = [
    page_route("/memory", _facts),
    page_route("/memory/hot", _hot),
    action_route("/facts/verify", _verify),
    action_route("/facts/correct", _correct),
    action_route("/facts/forget", _forget),
]


_MOST = 100


def _template(visit: PageRequest, name: str) -> str:
    """While the person types, the script asks for the results alone."""
    return f"{name}_results.html" if "x-results-only" in visit.request.headers else f"{name}.html"


def _search(visit: PageRequest) -> Response:
    typed, tag = visit.given("q"), visit.given("tag")
    query = (visit.vault.overview.completed(typed) if visit.given("typing") else typed).strip()
    hits = visit.vault.search(query, _MOST, tag=tag) if query or tag else []
    return visit.render(
        _template(visit, "search"),
        query=typed.strip(),
        sought=query,
        tag=tag,
        part=paginate(hits, visit.number("page"), 20),
        most=_MOST,
        today=visit.vault.overview.today(),
    )


def _recall(visit: PageRequest) -> Response:
    message = visit.given("q").strip()
    return visit.render(
        _template(visit, "recall"),
        query=message,
        found=visit.vault.explain(message) if message else None,
        today=visit.vault.overview.today(),
    )


ROUTES += [page_route("/search", _search), page_route("/search/recall", _recall)]


def _graph(visit: PageRequest) -> Response:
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
        part=paginate(found.neighbours, visit.number("page"), 40),
    )


ROUTES += [page_route("/graph", _graph, missing=404)]
