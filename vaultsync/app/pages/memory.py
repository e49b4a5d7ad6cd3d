"""Hot memory, and the facts that the assistant believes."""

from collections import Counter

from starlette.responses import Response

from vaultsync.app.paging import part_of
from vaultsync.app.visit import Visit, action, page
from vaultsync.notes.inert import display_text


def _facts(visit: Visit) -> Response:
    every, tier, words = visit.vault.facts.list(), visit.given("tier"), visit.given("q")
    wanted = words.casefold().split()
    having = [it for it in every if all(w in f"{it.text} {it.category}".casefold() for w in wanted)]
    chosen = [it for it in reversed(having) if tier in ("", it.tier)]
    return visit.render(
        "facts.html",
        hot=visit.vault.hot.show(),
        part=part_of(chosen, visit.number("page"), 30),
        counts=Counter(it.tier for it in having),
        has_facts=bool(every),
        tier=tier,
        words=words,
        today=visit.vault.overview.today(),
    )


def _hot(visit: Visit) -> Response:
    hot = visit.vault.hot.show()
    part = part_of(hot.entries, visit.number("page"), 200)
    return visit.render("hot.html", hot=hot, part=part, today=visit.vault.overview.today())


def _verify(visit: Visit) -> Response:
    fact = visit.vault.facts.verify(visit.given("id"), expect=visit.given("seen"))
    return visit.done(
        f"Verified, and kept for good: {display_text(fact.text)}", fact.held, fact.notice
    )


def _correct(visit: Visit) -> Response:
    given = visit.given
    fact = visit.vault.facts.correct(given("id"), given("text"), expect=given("seen"))
    return visit.done(f"Corrected to: {display_text(fact.text)}", fact.held, fact.notice)


def _forget(visit: Visit) -> Response:
    fact = visit.vault.facts.forget(visit.given("id"), expect=visit.given("seen"))
    places = ", ".join(dict.fromkeys(hit.path for hit in fact.elsewhere))
    warning = f"It still stands in {places}. " * bool(places) + fact.notice
    return visit.done(f"Forgotten: {display_text(fact.text)}", fact.held, warning)


ROUTES = [
    page("/memory", _facts),
    page("/memory/hot", _hot),
    action("/facts/verify", _verify),
    action("/facts/correct", _correct),
    action("/facts/forget", _forget),
]
