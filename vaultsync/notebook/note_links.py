"""Where a note's links lead, and which lines lead to it."""

import mimetypes
import os
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from vaultsync import limits
from vaultsync.errors import VaultError
from vaultsync.index.index import IndexReader
from vaultsync.index.scan import is_hidden
from vaultsync.notebook.note_access import accessible_paths, missing_error, stored_text
from vaultsync.notebook.note_view import visible_text
from vaultsync.notes.links import Link, Resolver, markdown_link, name_of, readable, wikilink
from vaultsync.notes.parse import Entry, parse_note
from vaultsync.privacy.audience import Audience, path_key
from vaultsync.privacy.secrets import find_secrets
from vaultsync.session.call import Call
from vaultsync.store.files import read_bytes, text_or_empty


@dataclass(frozen=True)
class LinkTarget:
    """`line` is that of the heading, block or anchor in the text that `read` gives, if the link
    names one that is there. `heading` is then that heading's text."""

    path: str
    kind: Literal["note", "attachment"]
    heading: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class NoteLink:
    """`link` is as written, without its label. `target` is None if it leads nowhere."""

    link: str
    line: int
    target: LinkTarget | None


@dataclass(frozen=True)
class Backlink:
    path: str
    title: str
    line: int
    text: str


def link_in(typed: str, markdown: bool) -> Link | None:
    typed = typed.strip()
    inside = re.fullmatch(r"!?\[\[(.*)\]\]", typed, re.S)
    return markdown_link(typed) if markdown else wikilink(inside[1] if inside else typed)


class Links:
    """Serves one request, since it remembers the files that it has looked at."""

    def __init__(self, call: Call, catalog: IndexReader) -> None:
        self._call, self._catalog = call, catalog
        self._entries: dict[str, tuple[Entry, ...]] = {}

    def resolve(self, link: Link, source: str) -> LinkTarget | None:
        if path := self._note(link, source):
            if path not in self._catalog.view.numbers:
                return None
            found = self._place(path, link.place) if link.place else None
            heading = readable(found.text) if found and found.level else None
            return LinkTarget(path, "note", heading, found.line if found else None)
        path = self._files.resolve(link, source) if link.is_attachment else None
        return LinkTarget(path, "attachment") if path and self.shows_attachment(path) else None

    def leaving(self, path: str) -> list[NoteLink]:
        return [
            NoteLink(link.target + link.place, entry.line, self.resolve(link, path))
            for entry in self._entries_of(path)
            for link in dict.fromkeys(entry.links)
        ]

    def arriving(self, path: str) -> list[Backlink]:
        view = self._catalog.view
        own = view.notes[view.numbers[path]] if path in view.numbers else None
        names = {name_of(path), *([own.title, *own.aliases] if own else ())}
        found = {
            (note.path, line): Backlink(note.path, note.title, line, view.text(row))
            for row, link in self._links_named(names)
            for note, line in [(view.note(row), int(view["line"][row]))]
            if note.path != path
            and not view.is_scaffolding(note.path)
            and self._note(link, note.path) == path
        }
        sources = set(accessible_paths(self._call, {source for source, _ in found}))
        return [found[place] for place in sorted(found) if place[0] in sources]

    def shows_attachment(self, path: str) -> bool:
        """A file says nothing of its own privacy, so the lines that link to it decide.

        One public link will not do, since the shared audience could write that itself.
        """
        call = self._call
        if not (Link(path).is_attachment and accessible_paths(call, [path])):
            return False
        if call.audience.is_owner:
            return True
        whole = call.index.catalog(Audience.named("owner", call.settings))
        return 0 < self._times_linked(path) == Links(call, whole)._times_linked(path)

    def _times_linked(self, path: str) -> int:
        return sum(
            self._files.resolve(link, self._catalog.view.note(row).path) == path
            for row, link in self._links_named({name_of(path)})
        )

    def _links_named(self, names: set[str]) -> list[tuple[int, Link]]:
        keys = set(map(path_key, names))
        return [
            (row, it.link)
            for row, it in self._catalog.view.references()
            if not it.plain and path_key(it.link.name) in keys
        ]

    def _note(self, link: Link, source: str) -> str | None:
        if path := self._catalog.view.resolver.resolve(link, source):
            return path
        known = self._catalog.roster.called(link.name) if "/" not in link.target else []
        return known[0].path if len(known) == 1 and not link.is_attachment else None

    @cached_property
    def _files(self) -> Resolver:
        root, paths = self._call.session.repo.root, []
        for folder, folders, names in os.walk(root):
            folders[:] = [name for name in folders if not is_hidden(name)]
            inside = os.path.relpath(folder, root)
            for name in (it for it in names if Link(it).is_attachment):
                paths.append(name if inside == "." else f"{inside}/{name}")
        return Resolver(sorted(filter(self._call.audience.sees, paths)))

    def _entries_of(self, path: str) -> tuple[Entry, ...]:
        if path not in self._entries:
            text = visible_text(self._call, path, stored_text(self._call, path) or "").text
            self._entries[path] = parse_note(path, text).entries
        return self._entries[path]

    def _place(self, path: str, place: str) -> Entry | None:
        entries, name = self._entries_of(path), place.rpartition("#")[2]
        if place.startswith("$"):
            found = (it for it in entries if place[1:] in it.anchors)
        elif name.startswith("^"):
            found = (it for it in entries if it.text.endswith(name))
        else:
            found = (it for it in entries if it.level and _slug(it.text) == _slug(name))
        return next(found, None)


def _slug(heading: str) -> list[str]:
    return re.findall(r"[^\W_]+", path_key(readable(heading))) or [heading]


_UNKNOWN = "application/octet-stream"
# Python's own table, so that the machine's settings make no difference.
_TYPES = mimetypes.MimeTypes().types_map[True] | {
    ".webp": "image/webp",
    ".m4a": "audio/mp4",
    ".ogg": "audio/ogg",
    ".flac": "audio/flac",
    ".mkv": "video/x-matroska",
    ".epub": "application/epub+zip",
    ".html": _UNKNOWN,
    ".htm": _UNKNOWN,
}
_TEXTS = (".txt", ".csv", ".json", ".canvas", ".base", ".excalidraw", ".html", ".htm")


@dataclass(frozen=True)
class Attachment:
    """HTML has no type of its own here. An SVG can hold scripts: serve it in a sandbox."""

    path: str
    media_type: str
    data: bytes


def read_attachment(call: Call, path: str) -> Attachment:
    data = read_bytes(call.session.repo.root, path, limits.ATTACHMENT_BYTES)
    if data is None:
        raise missing_error(path, "attachment")
    ending = path[path.rindex(".") :].lower()
    if ending in _TEXTS and find_secrets(text_or_empty(data)):
        raise VaultError(f"{path} holds a secret, so it is not handed out. Open the file itself.")
    return Attachment(path, _TYPES.get(ending, _UNKNOWN), data)
