"""A note, its history, and the files that it links to."""

from contextlib import suppress
from functools import cached_property
from urllib.parse import quote

from markupsafe import Markup
from starlette.responses import Response

from vaultsync.app import note_html
from vaultsync.app.page_request import PageRequest, action_route, page_route, paginate
from vaultsync.errors import MissingError
from vaultsync.notebook.note_links import LinkTarget
from vaultsync.notes.frontmatter import read_frontmatter, scalars
from vaultsync.notes.inert import display_text
from vaultsync.notes.links import Link, name_of

_LINES_AT_ONCE = 1500
_VERSIONS_AT_ONCE = 10
_SHOWN_IN_PLACE = ("image/", "audio/", "video/", "text/plain")
# With no script allowed and an origin of its own, an SVG that is opened by itself can do nothing.
_SANDBOX = "sandbox; default-src 'none'; media-src 'self'; style-src 'unsafe-inline'"


class Renderer:
    """Renders Markdown that stands in the note at `path`."""

    def __init__(self, visit: PageRequest, path: str) -> None:
        self._visit, self._path = visit, path

    @cached_property
    def _links(self) -> dict[str, LinkTarget | None]:
        """Asked for together, they cost one look at the vault's files, and not one each."""
        with suppress(MissingError):
            return {it.link: it.target for it in self._visit.vault.notes.links(self._path)}
        return {}

    def __call__(self, text: str, line: int | None = None) -> Markup:
        return note_html.render(text, self._locate, self._tag_url, line)

    def _tag_url(self, tag: str) -> str:
        return self._visit.url("/search", tag=tag)

    def _locate(self, link: Link) -> str | None:
        visit, links, written = self._visit, self._links, link.target + link.place
        if written not in links:
            typed = quote(written, "/#") if link.relative else written
            links[written] = visit.vault.notes.resolve(typed, self._path, markdown=link.relative)
        if (target := links[written]) is None:
            return None
        if target.kind == "attachment":
            return visit.url(f"/file/{target.path}")
        return visit.note_url(target.path, target.line)


def _note(visit: PageRequest) -> Response:
    notes = visit.vault.notes
    try:
        note = notes.read(visit.part("path"))
    except MissingError:
        if not notes.versions(visit.part("path"), limit=1):
            raise
        return visit.render("gone.html", 404, path=visit.part("path"))
    front, lines = read_frontmatter(note.text), note.text.split("\n")
    # Frontmatter that does not parse is shown as it stands, with the rest.
    start = 0 if front.error else front.end
    top = next((at for at in range(start, len(lines)) if lines[at].strip()), start)
    if lines[top:] and display_text(lines[top]) == f"# {display_text(note.title)}":
        start = top + 1
    wanted = max(visit.number("line") - start - 1, -1)
    number = visit.number("page") or wanted // _LINES_AT_ONCE + 1
    part, render = paginate(lines[start:], number, _LINES_AT_ONCE), Renderer(visit, note.path)
    fields = ((it.key, ", ".join(scalars(it.value))) for it in front.fields if not front.error)
    return visit.render(
        "note.html",
        note=note,
        fields=[(key, render(value)) for key, value in fields if value and value != note.title],
        body=render("\n".join(part.items), wanted + 1 - (part.number - 1) * _LINES_AT_ONCE),
        part=part,
        waiting=_waiting(visit, note.path) if front.texts("uid", "state") else None,
        backlinks=paginate(notes.backlinks(note.path)[::-1], visit.number("links"), 20),
        editors=visit.vault.overview.editors(note.path),
    )


def _waiting(visit: PageRequest, path: str) -> str | None:
    """A chat links to the note of a task, decision or draft, and the buttons are on For you."""
    work = visit.vault.overview.work()
    tasks = (it for it in work.live_tasks if it.waits_on_person)
    uids = {it.path: it.uid for it in tasks}
    uids |= {it.path: it.uid for it in (*work.open_decisions, *work.drafts)}
    return uids.get(path)


def _history(visit: PageRequest) -> Response:
    notes, path, number = visit.vault.notes, visit.part("path"), max(1, visit.number("page"))
    versions = notes.versions(path, limit=number * _VERSIONS_AT_ONCE + 1)
    try:
        note = notes.read(path)
    except MissingError:
        if not versions:
            raise
        note = None
    return visit.render(
        "history.html",
        path=note.path if note else path,
        note=note,
        has_moved=bool(versions) and versions[0].path != path,
        part=paginate(versions, number, _VERSIONS_AT_ONCE),
        today=visit.vault.overview.today(),
    )


def _restore(visit: PageRequest) -> Response:
    given = visit.given
    restored = visit.vault.restore(given("path"), given("commit"), version=given("version"))
    return visit.done(f"Restored the version of {restored.when:%Y-%m-%d %H:%M}.")


def _file(visit: PageRequest) -> Response:
    file = visit.vault.notes.attachment(visit.part("path"))
    how = "inline" if file.media_type.startswith(_SHOWN_IN_PLACE) else "attachment"
    headers = {
        "Content-Security-Policy": _SANDBOX,
        "Content-Disposition": f"{how}; filename*=UTF-8''{quote(name_of(file.path))}",
    }
    return Response(file.data, headers=headers, media_type=file.media_type)


ROUTES = [
    page_route("/note/{path:path}", _note, missing=404),
    page_route("/history/{path:path}", _history, missing=404),
    page_route("/file/{path:path}", _file, missing=404),
    action_route("/restore", _restore),
]
