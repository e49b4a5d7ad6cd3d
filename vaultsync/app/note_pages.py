"""A note or document, the files that it links to, its history, and taking a change back.

A picture that git ignores is not shown, and a long recording may not seek.
"""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any
from urllib.parse import quote

from markupsafe import Markup
from starlette.responses import Response

from vaultsync.app import note_html
from vaultsync.app.page_request import PageRequest, route
from vaultsync.disk.editors import dialect_of
from vaultsync.disk.file_kinds import is_document
from vaultsync.errors import MissingError, StaleError
from vaultsync.notebook.note_links import LinkTarget
from vaultsync.notes.editor_links import with_targets_first
from vaultsync.notes.frontmatter import read_frontmatter, scalars
from vaultsync.notes.inert import display_text
from vaultsync.notes.links import Link, name_of
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import is_under

_LINES_AT_ONCE = 1500
_DOCUMENT_LINES_AT_ONCE = 600
_VERSIONS_AT_ONCE = 10
# A task's page words these itself, or has no use for them.
_TASK_KEYS = """type id uid title state owner next node due priority action needs room
    private back_to remind_at remind_days_before""".split()
_SHOWN_IN_PLACE = ("image/", "audio/", "video/", "text/plain")
# With no script allowed and an origin of its own, an SVG that is opened by itself can do nothing.
_SANDBOX = "sandbox; default-src 'none'; media-src 'self'; style-src 'unsafe-inline'"


def _renderer_for(request: PageRequest, path: str) -> Callable[..., Markup]:
    """Returns `note_html.render` for Markdown that stands in the note at `path`."""
    notes = request.vault.notes

    # Resolved together, a note's links cost one look at the vault's files, and not one each.
    @cache
    def known_targets() -> dict[str, set[LinkTarget | None]]:
        targets = defaultdict(set)
        with suppress(MissingError):
            for found in notes.links(path):
                targets[found.link].add(found.target)
        return targets

    @cache
    def target_of(link: Link) -> LinkTarget | None:
        written = link.target + link.place
        # `[[Log]]` and `[log](Log)` are listed alike, though they may lead to two notes.
        if len(targets := known_targets()[written]) == 1:
            return next(iter(targets))
        typed = quote(written, "/#") if link.relative else written
        return notes.resolve(typed, path, markdown=link.relative)

    def locate(link: Link) -> str | None:
        if (target := target_of(link)) is None:
            return None
        if target.kind == "attachment":
            return request.url(f"/file/{target.path}")
        return request.note_url(target.path, target.line)

    return partial(note_html.render, locate=locate, tag_url=request.tag_url)


@route("/note/{path:path}", "GET", error_status=404)
def _note(request: PageRequest, path: str) -> Response:
    if is_document(path):
        return _document(request, path)
    notes = request.vault.notes
    try:
        note = notes.read(path)
    except MissingError:
        if not notes.versions(path, limit=1):
            raise
        return request.render("gone.html", 404, path=path)
    values = _text_values(request, note.path, note.title, note.text)
    return request.render(
        "note.html",
        note=note,
        **values | _work_values(request, note.path, note.text, values["fields"]),
        backlinks=request.paginate(notes.backlinks(note.path)[::-1], 20, "links"),
        editors=request.vault.overview.editors(note.path),
    )


def _document(request: PageRequest, path: str) -> Response:
    """The text of a PDF, Word, HTML or text file. It is not Markdown, so nothing is rendered."""
    document, wanted = request.vault.notes.read(path), request.number("line")
    lines = list(enumerate(document.text.split("\n"), 1))
    page = request.paginate(lines, _DOCUMENT_LINES_AT_ONCE, showing=wanted - 1)
    return request.render("document.html", document=document, page=page, wanted=wanted)


def _text_values(request: PageRequest, path: str, title: str, text: str) -> dict[str, Any]:
    """What note_text.html shows: the fields, and one page of the body without its title."""
    text = with_targets_first(text, dialect_of(request.vault.root))
    front, lines = read_frontmatter(text), text.split("\n")
    # Frontmatter that does not parse is shown as it stands, with the rest.
    start = 0 if front.error else front.end
    top = next((at for at in range(start, len(lines)) if lines[at].strip()), start)
    if lines[top:] and display_text(lines[top]) == f"# {display_text(title)}":
        start = top + 1
    wanted = max(request.number("line") - start - 1, -1)
    page = request.paginate(lines[start:], _LINES_AT_ONCE, showing=wanted)
    render = _renderer_for(request, path)
    fields = (
        (field.key, ", ".join(scalars(field.value))) for field in front.fields if not front.error
    )
    return {
        "fields": [(key, render(value)) for key, value in fields if value and value != title],
        "body": render("\n".join(page.items), line=wanted + 1 - (page.number - 1) * _LINES_AT_ONCE),
        "page": page,
    }


def _work_values(
    request: PageRequest, path: str, text: str, fields: list[tuple[str, Markup]]
) -> dict[str, Any]:
    """A chat links to the note of a task, decision or draft, so its page must let one act."""
    front = read_frontmatter(text)
    if not (front.texts("uid", "state") or is_under(path, request.vault.settings.layout.tasks)):
        return {"task": None, "draft": None, "waiting": None}
    work = request.vault.overview.work()
    task = next((task for task in work.tasks if task.path == path), None)
    return {
        "task": task,
        "handle": work.handle,
        "remind_at": front.first("remind_at"),
        "fields": [field for field in fields if not (task and field[0].lower() in _TASK_KEYS)],
        "draft": next((draft for draft in work.drafts if draft.path == path), None),
        "waiting": next((one.uid for one in work.open_decisions if one.path == path), None),
    }


@route("/history/{path:path}", "GET", error_status=404)
def _history(request: PageRequest, path: str) -> Response:
    notes, number = request.vault.notes, max(1, request.number("page"))
    versions = notes.versions(path, limit=number * _VERSIONS_AT_ONCE + 1)
    try:
        note = notes.read(path)
    except MissingError:
        if not versions:
            raise
        note = None
    return request.render(
        "history.html",
        path=note.path if note else path,
        note=note,
        has_moved=bool(versions) and versions[0].path != path,
        page=request.paginate(versions, _VERSIONS_AT_ONCE),
    )


@route("/version/{path:path}", "GET", error_status=404)
def _version(request: PageRequest, path: str) -> Response:
    version = request.vault.note_at(path, request.param("commit"))
    title = parse_note(version.path, version.text).title
    values = _text_values(request, version.path, title, version.text)
    return request.render("version.html", path=path, version=version, title=title, **values)


@route("/restore", "POST")
def _restore(request: PageRequest) -> Response:
    path, commit, version = map(request.param, ("path", "commit", "version"))
    restored = request.vault.restore(path, commit, version=version)
    said = f"Restored {restored.path} as it was on {restored.when:%Y-%m-%d %H:%M}."
    return request.done(said, warning=restored.notice)


@route("/undo", "POST")
def _undo(request: PageRequest) -> Response:
    """Every notice offers this."""
    if not (notice := request.actions.notices.get(request.param("key"))):
        raise StaleError(
            "This can no longer be undone here: the app has been restarted, or much else was done "
            "since. A note's History has what it said before, and `vaultsync forget --undo` "
            "brings back what was forgotten."
        )
    return request.done(f"Undid “{notice.text}”", request.vault.undo(notice.action))


@route("/file/{path:path}", "GET", error_status=404)
def _file(request: PageRequest, path: str) -> Response:
    file = request.vault.notes.attachment(path)
    disposition = "inline" if file.media_type.startswith(_SHOWN_IN_PLACE) else "attachment"
    headers = {
        "Content-Security-Policy": _SANDBOX,
        "Content-Disposition": f"{disposition}; filename*=UTF-8''{quote(name_of(file.path))}",
    }
    return Response(file.data, headers=headers, media_type=file.media_type)
