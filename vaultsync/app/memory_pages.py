"""The facts that the assistant believes."""

from collections import Counter

from starlette.responses import Response

from vaultsync.app.page_request import PageRequest, route
from vaultsync.language.wording import has_all_words
from vaultsync.notes.inert import display_text


@route("/memory", "GET")
def _facts(request: PageRequest) -> Response:
    facts, tier, words = request.vault.facts.list(), request.param("tier"), request.param("q")
    matches = [fact for fact in facts if has_all_words(f"{fact.text} {fact.category}", words)]
    return request.render(
        "facts.html",
        hot=request.vault.hot.show(),
        page=request.paginate([fact for fact in reversed(matches) if tier in ("", fact.tier)], 30),
        counts=Counter(fact.tier for fact in matches),
        has_facts=bool(facts),
        tier=tier,
        words=words,
    )


@route("/facts/verify", "POST")
def _verify(request: PageRequest) -> Response:
    fact = request.vault.facts.verify(request.param("id"), expect=request.param("seen"))
    return request.done(
        f"Verified, and kept for good: {display_text(fact.text)}", fact.held, fact.notice
    )


@route("/facts/correct", "POST")
def _correct(request: PageRequest) -> Response:
    id, text = request.param("id"), request.param("text")
    fact = request.vault.facts.correct(id, text, expect=request.param("seen"))
    said = f"Corrected “{display_text(request.param('seen'))}” to: {display_text(fact.text)}"
    return request.done(said, fact.held, fact.notice)


@route("/facts/forget", "POST")
def _forget(request: PageRequest) -> Response:
    fact = request.vault.facts.forget(request.param("id"), expect=request.param("seen"))
    places = ", ".join(dict.fromkeys(hit.path for hit in fact.elsewhere))
    removed = f"Its copies in {', '.join(fact.copies)} were removed. " * bool(fact.copies)
    warning = removed + f"It may still stand in {places}. " * bool(places) + fact.notice
    return request.done(f"Forgotten: {display_text(fact.text)}", fact.held, warning)
