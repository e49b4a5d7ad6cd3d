"""Pages for what the assistant believes: facts, hot memory, conversations, and why it said
something. Their forms correct, forget, pin and move one line."""

from collections import Counter
from collections.abc import Callable

from starlette.responses import Response

from vaultsync.app.note_html import render
from vaultsync.app.page_request import PageRequest, route
from vaultsync.app.snippets import plain
from vaultsync.language.wording import count_of, has_all_words
from vaultsync.lines.corrections import LineChange
from vaultsync.memory.hot.api import HotChange
from vaultsync.memory.scope import project_in
from vaultsync.notes.dates import iso_date
from vaultsync.notes.inert import display_text

_CONVERSATIONS_AT_ONCE, _MOST_HITS, _MESSAGES_AT_ONCE = 30, 40, 40
_RECENT_AT_ONCE = 15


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
def _verify_fact(request: PageRequest) -> Response:
    fact = request.vault.facts.verify(request.param("id"), expect=request.param("seen"))
    return request.done(
        f"Verified, and kept for good: {display_text(fact.text)}", fact.held, fact.notice
    )


@route("/facts/correct", "POST")
def _correct_fact(request: PageRequest) -> Response:
    id, text = request.param("id"), request.param("text")
    fact = request.vault.facts.correct(id, text, expect=request.param("seen"))
    said = f"Corrected “{display_text(request.param('seen'))}” to: {display_text(fact.text)}"
    return request.done(said, fact.held, fact.notice)


@route("/facts/forget", "POST")
def _forget_fact(request: PageRequest) -> Response:
    fact = request.vault.facts.forget(request.param("id"), expect=request.param("seen"))
    places = ", ".join(dict.fromkeys(hit.path for hit in fact.elsewhere))
    removed = f"Its copies in {', '.join(fact.copies)} were removed. " * bool(fact.copies)
    warning = removed + f"It may still stand in {places}. " * bool(places) + fact.notice
    return request.done(f"Forgotten: {display_text(fact.text)}", fact.held, warning)


@route("/memory/hot", "GET")
def _hot(request: PageRequest) -> Response:
    hot, scopes = request.vault.hot.show(), request.vault.lines.scopes()
    page = request.paginate(hot.entries, 200)
    return request.render("hot.html", hot=hot, page=page, scopes=scopes)


def _change_hot(
    request: PageRequest, said: str, change: Callable[..., HotChange], *arguments: str
) -> Response:
    """Changes the line that the form names, unless that has changed since the page showed it."""
    done = change(request.param("place"), *arguments, expect=request.param("revision"))
    places = ", ".join(dict.fromkeys(move.to for move in done.moved))
    made_room = f"To make room, {count_of(len(done.moved), 'line')} moved to {places}."
    return request.done(f"{said}: {plain(done.text)}", done.held, made_room * bool(places))


@route("/hot/replace", "POST")
def _replace_hot(request: PageRequest) -> Response:
    said = f"Changed “{request.param('seen')}” to"
    return _change_hot(request, said, request.vault.hot.replace, request.param("text"))


@route("/hot/remove", "POST")
def _remove_hot(request: PageRequest) -> Response:
    return _change_hot(request, "Removed", request.vault.hot.remove)


@route("/hot/pin", "POST")
def _pin_hot(request: PageRequest) -> Response:
    return _change_hot(request, "Pinned", request.vault.hot.pin)


@route("/hot/unpin", "POST")
def _unpin_hot(request: PageRequest) -> Response:
    return _change_hot(request, "Unpinned", request.vault.hot.unpin)


@route("/hot/move", "POST")
def _move_hot(request: PageRequest) -> Response:
    scope = request.param("scope")
    return _change_hot(request, f"Moved to {scope}", request.vault.hot.scope, scope)


@route("/memory/conversations", "GET")
def _conversations(request: PageRequest) -> Response:
    """Lists them by day and project, or finds them by their words."""
    words, scope = request.param("q").strip(), request.param("scope")
    episodes, until = request.vault.episodes, iso_date(request.param("until"))
    counted = episodes.browse(scope=scope, until=until, limit=0)
    page = request.paginate(range(counted.total), _CONVERSATIONS_AT_ONCE)
    skip = (page.number - 1) * _CONVERSATIONS_AT_ONCE
    listed = episodes.browse(
        scope=scope, until=until, skip=skip, limit=0 if words else _CONVERSATIONS_AT_ONCE
    )
    return request.render(
        "conversations.html",
        words=words,
        scope=scope,
        until=until,
        scopes=listed.scopes,
        page=page,
        listed=listed.items,
        hits=episodes.search(words, scope=scope, until=until, limit=_MOST_HITS) if words else [],
        status=episodes.show(),
    )


@route("/memory/conversations/{path:path}", "GET", error_status=404)
def _conversation(request: PageRequest, path: str) -> Response:
    """The page is the one that has the line `at`, or the `line` that is open to be changed."""
    talk, lines = request.vault.episodes.read(path), request.vault.lines
    line = request.number("line")
    before = sum(one.end_line < (line or request.number("at")) for one in talk.messages)
    page = request.paginate(talk.messages, _MESSAGES_AT_ONCE, showing=before)
    opened = next((one for one in page.items if one.line <= line <= one.end_line), None)
    return request.render(
        "conversation.html",
        talk=talk,
        page=page,
        opened=opened,
        formatted=lambda text: render(text, lambda _: None, request.tag_url),
        sentences=lines.within(path, opened.line, opened.end_line) if opened else [],
        scopes=lines.scopes() if opened else [],
    )


@route("/search/recall", "GET")
@route("/memory/why", "GET")
def _why(request: PageRequest) -> Response:
    """The lines that recent messages were given, or that the message `q` would be."""
    vault, message, project = request.vault, request.param("q").strip(), request.param("project")
    scopes = vault.lines.scopes()
    values = {"query": message, "project": project, "scopes": scopes}
    values["projects"] = [*dict.fromkeys(filter(None, [*map(project_in, scopes), project]))]
    if message:
        tried = vault.conversations.preview(message, project=project)
        found, traced = tried.explanation, vault.lines.trace(tried.lines)
        given = {(one.path, one.line) for line in traced for one in line.sources}
        near = [*found.recalled, *found.near] if found else []
        return request.render(
            "why_tried.html",
            **values,
            tried=tried,
            traced=traced,
            found=found,
            scores={(one.hit.path, one.hit.line): one.score for one in reversed(near)},
            near=[one for one in near if (one.hit.path, one.hit.line) not in given],
        )
    recent, number = vault.conversations.recent(), request.number("message")
    at = next((at for at, one in enumerate(recent) if one.number == number), 0)
    page = request.paginate(recent, _RECENT_AT_ONCE, showing=at)
    opened = recent[at] if recent and recent[at] in page.items else None
    traced = vault.lines.trace(opened.lines) if opened else []
    return request.render("why_recent.html", **values, page=page, opened=opened, traced=traced)


def _line_seen(request: PageRequest) -> tuple[str, int, str]:
    """Names one sentence. Any page that shows it may have sent the form."""
    return request.param("path"), request.number("line"), request.param("seen")


def _line_changed(request: PageRequest, text: str, change: LineChange) -> Response:
    left = [f"It also stands in {', '.join(change.left)}, which was left."] * bool(change.left)
    return request.done(text, change.held, " ".join([*change.also, *left]))


@route("/lines/forget", "POST")
def _forget_line(request: PageRequest) -> Response:
    forgot, seen = request.vault.lines.forget(*_line_seen(request)), request.param("seen")
    others = [f"“{match.text}”" for match in forgot.removed if match.text != seen]
    also = f"With it went {count_of(len(others), 'sentence')}: {' '.join(others)}" * bool(others)
    return request.done(f"Forgotten: {seen}", forgot.held, also)


@route("/lines/correct", "POST")
def _correct_line(request: PageRequest) -> Response:
    change = request.vault.lines.correct(*_line_seen(request), request.param("text"))
    return _line_changed(request, f"Corrected “{request.param('seen')}” to: {change.text}", change)


@route("/lines/pin", "POST")
def _pin_line(request: PageRequest) -> Response:
    change = request.vault.lines.pin(*_line_seen(request))
    return _line_changed(request, f"Pinned for {change.scope}: {change.text}", change)


@route("/lines/unpin", "POST")
def _unpin_line(request: PageRequest) -> Response:
    change = request.vault.lines.unpin(*_line_seen(request))
    return _line_changed(request, f"Unpinned: {change.text}", change)


@route("/lines/move", "POST")
def _move_line(request: PageRequest) -> Response:
    scope, was = request.param("scope"), request.param("was")
    change = request.vault.lines.move(*_line_seen(request), scope, expect=was)
    return _line_changed(
        request, f"Moved to {change.scope}, with its exchange: {change.text}", change
    )
