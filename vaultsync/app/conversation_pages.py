"""The conversations that are kept: by day and project, by their words, and each as a chat."""

from starlette.responses import Response

from vaultsync.app.note_html import render
from vaultsync.app.page_request import PageRequest, route
from vaultsync.notes.dates import iso_date

_LISTED, _MOST_HITS, _MESSAGES = 30, 40, 40


@route("/memory/conversations", "GET")
def _conversations(request: PageRequest) -> Response:
    words, scope = request.param("q").strip(), request.param("scope")
    episodes, until = request.vault.episodes, iso_date(request.param("until"))
    counted = episodes.browse(scope=scope, until=until, limit=0)
    page = request.paginate(range(counted.total), _LISTED)
    skip = (page.number - 1) * _LISTED
    listed = episodes.browse(scope=scope, until=until, skip=skip, limit=0 if words else _LISTED)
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
    page = request.paginate(talk.messages, _MESSAGES, showing=before)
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
