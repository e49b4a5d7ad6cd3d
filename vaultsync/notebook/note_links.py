"""Resolves a note's links, finds the lines that link to it, and reads attachments."""

import mimetypes
import os
import re
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

from vaultsync import limits
from vaultsync.disk.editors import Dialect, has_obsidian_files, has_silverbullet_files
from vaultsync.errors import VaultError
from vaultsync.index.index import IndexReader
from vaultsync.index.scan import is_hidden
from vaultsync.index.storage.manifest import WAITING
from vaultsync.notebook.note_access import accessible_paths, missing_error, stored_text
from vaultsync.notebook.note_view import visible_text
from vaultsync.notes.editor_links import in_dialect, with_targets_first
from vaultsync.notes.links import Link, Resolver, markdown_link, name_of, readable, wikilink
from vaultsync.notes.parse import Entry, parse_note
from vaultsync.privacy.audience import Audience, path_key
from vaultsync.privacy.secrets import find_secrets
from vaultsync.session.call import Call
from vaultsync.store.files import read_bytes, text_or_empty

_UNKNOWN = "application/octet-stream"
# Python's own table, so that the machine's settings make no difference.
_MEDIA_TYPES = mimetypes.MimeTypes().types_map[True] | {
    ".webp": "image/webp",
    ".m4a": "audio/mp4",
    ".ogg": "audio/ogg",
    ".flac": "audio/flac",
    ".mkv": "video/x-matroska",
    ".epub": "application/epub+zip",
    ".html": _UNKNOWN,
    ".htm": _UNKNOWN,
}
_TEXT_ENDINGS = (".txt", ".csv", ".json", ".canvas", ".base", ".excalidraw", ".html", ".htm")


@dataclass(frozen=True)
class LinkTarget:
    """Where a link leads. If it names a heading, block or anchor that exists, `line` is that line
    in the text that `read` gives. For a heading, `heading` is its text."""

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
    """An entry that links to the note, with the path and title of the note that it is in."""

    path: str
    title: str
    line: int
    text: str


@dataclass(frozen=True)
class Attachment:
    """HTML is typed as plain bytes. An SVG can hold scripts, so serve it in a sandbox."""

    path: str
    media_type: str
    data: bytes


def parse_link(typed: str, markdown: bool, dialect: Dialect) -> Link | None:
    typed = with_targets_first(typed.strip(), dialect)
    inside = re.fullmatch(r"!?\[\[(.*)\]\]", typed, re.S)
    return markdown_link(typed) if markdown else wikilink(inside[1] if inside else typed)


class Links:
    """Answers questions about links. It caches what it reads, so each request needs its own."""

    def __init__(self, call: Call, index: IndexReader) -> None:
        self._call, self._index = call, index
        self._entries_of = cache(self._read_entries)

    def resolve(self, link: Link, source: str) -> LinkTarget | None:
        if path := self._resolve_note(link, source):
            if path not in self._index.view.numbers:
                return None
            entry = self._entry_at(path, link.place) if link.place else None
            heading = readable(entry.text) if entry and entry.level else None
            return LinkTarget(path, "note", heading, entry.line if entry else None)
        path = self._attachments.resolve(link, source) if link.is_attachment else None
        return LinkTarget(path, "attachment") if path and self.shows_attachment(path) else None

    def outgoing(self, path: str) -> list[NoteLink]:
        return [
            NoteLink(link.target + link.place, entry.line, self.resolve(link, path))
            for entry in self._entries_of(path)
            for link in dict.fromkeys(entry.links)
        ]

    def backlinks(self, path: str) -> list[Backlink]:
        view = self._index.view
        own = view.notes[view.numbers[path]] if path in view.numbers else None
        names = {name_of(path), *([own.title, *map(name_of, own.aliases)] if own else ())}
        by_place = {
            (note.path, line): Backlink(note.path, note.title, line, view.text(row))
            for row, link in self._links_named(names)
            for note, line in [(view.note(row), int(view["line"][row]))]
            if note.path != path
            and not view.boilerplate[row]
            and self._resolve_note(link, note.path) == path
        }
        sources = set(accessible_paths(self._call, {source for source, _ in by_place}))
        return [by_place[place] for place in sorted(by_place) if place[0] in sources]

    def shows_attachment(self, path: str) -> bool:
        """A file has no privacy mark, so it is public only if every line that links to it is.

        One public link is not enough, since the shared audience could write that itself.
        """
        call = self._call
        if not (Link(path).is_attachment and accessible_paths(call, [path])):
            return False
        if call.audience.is_owner:
            return True
        owners_index = call.index.reader(Audience.named("owner", call.settings))
        whole = owners_index.view
        is_waiting = path in whole.files and whole.files[path].skipped == WAITING
        if whole.lacks_notes or is_waiting or path in whole.documents - self._index.view.documents:
            return False
        return 0 < self._times_linked(path) == Links(call, owners_index)._times_linked(path)

    def _times_linked(self, path: str) -> int:
        return sum(
            self._attachments.resolve(link, self._index.view.note(row).path) == path
            for row, link in self._links_named({name_of(path)})
        )

    def _links_named(self, names: set[str]) -> list[tuple[int, Link]]:
        keys = set(map(path_key, names))
        return [
            (row, reference.link)
            for row, reference in self._index.view.references()
            if not reference.plain and path_key(reference.link.name) in keys
        ]

    def _resolve_note(self, link: Link, source: str) -> str | None:
        """Resolves by path, and else by a title or alias that only one note has."""
        path = self._index.view.resolver.resolve(link, source)
        if path and not (_is_shortened(link, path) and self._links_are_absolute):
            return path
        known = self._index.entities.called(link.name) if "/" not in link.target else []
        return known[0].path if len(known) == 1 and not link.is_attachment else None

    @cached_property
    def _links_are_absolute(self) -> bool:
        """In SilverBullet, `[[Log]]` never means Boat/Log. Other folders have an index.md too, so
        most links into folders must also give the whole path."""
        root, view = self._call.session.repo.root, self._index.view
        if has_obsidian_files(root) or not has_silverbullet_files(root):
            return False
        links = {reference.link for _, reference in view.references() if not reference.plain}
        resolved = {link.target: view.resolver.resolve(link) for link in links if not link.relative}
        are_short = [
            _is_shortened(Link(target), path)
            for target, path in resolved.items()
            if path and "/" in path
        ]
        return sum(are_short) < len(are_short) / 2

    @cached_property
    def _attachments(self) -> Resolver:
        root = self._call.session.repo.root
        paths: list[str] = []
        for folder, folders, names in os.walk(root):
            folders[:] = [name for name in folders if not is_hidden(name)]
            inside = os.path.relpath(folder, root)
            files = (name for name in names if Link(name).is_attachment)
            paths += (name if inside == "." else f"{inside}/{name}" for name in files)
        return Resolver(sorted(filter(self._call.audience.sees, paths)))

    def _read_entries(self, path: str) -> tuple[Entry, ...]:
        text = visible_text(self._call, path, stored_text(self._call, path) or "").text
        return in_dialect(parse_note(path, text), self._index.view.dialect).entries

    def _entry_at(self, path: str, place: str) -> Entry | None:
        entries, name = self._entries_of(path), place.rpartition("#")[2]
        if place.startswith("$"):
            matches = (entry for entry in entries if place[1:] in entry.anchors)
        elif name.startswith("^"):
            matches = (entry for entry in entries if entry.text.endswith(name))
        else:
            matches = (
                entry for entry in entries if entry.level and _slug(entry.text) == _slug(name)
            )
        return next(matches, None)


def _is_shortened(link: Link, path: str) -> bool:
    """Does this wikilink leave out folders of the path that it resolves to?"""
    is_from_root = bool(link.target) and not link.starts_at_note
    return is_from_root and link.target.count("/") < path.count("/")


def _slug(heading: str) -> list[str]:
    return re.findall(r"[^\W_]+", path_key(readable(heading))) or [heading]


def read_attachment(call: Call, path: str) -> Attachment:
    data = read_bytes(call.session.repo.root, path, limits.ATTACHMENT_BYTES)
    if data is None:
        raise missing_error(path, "attachment")
    ending = path[path.rindex(".") :].lower()
    if ending in _TEXT_ENDINGS and find_secrets(text_or_empty(data)):
        raise VaultError(f"{path} holds a secret, so it is not handed out. Open the file itself.")
    return Attachment(path, _MEDIA_TYPES.get(ending, _UNKNOWN), data)
