"""Why it said that: the lines that recent messages were given, and that any message would be."""

from starlette.responses import Response

from vaultsync.app.page_request import PageRequest, route
from vaultsync.memory.scope import project_in

_LISTED = 15


@route("/search/recall", "GET")
@route("/memory/why", "GET")
def _why(request: PageRequest) -> Response:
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
    page = request.paginate(recent, _LISTED, showing=at)
    opened = recent[at] if recent and recent[at] in page.items else None
    traced = vault.lines.trace(opened.lines) if opened else []
    return request.render("why_recent.html", **values, page=page, opened=opened, traced=traced)
