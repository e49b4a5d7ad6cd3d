"""Where a note's links lead, and which lines lead to it."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from vaultsync.index.catalog import Catalog
from vaultsync.index.scan import is_hidden
from vaultsync.notebook.reach import stored_text, within_reach
from vaultsync.notebook.shown import show
from vaultsync.notes.links import Link, Resolver, markdown_link, name_of, readable, wikilink
from vaultsync.notes.note import Entry
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import Audience, path_key
from vaultsync.session.call import Call


@dataclass(frozen=True)
class Target:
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
    target: Target | None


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

    def __init__(self, call: Call, catalog: Catalog) -> None:
        self._call, self._catalog = call, catalog
        self._entries: dict[str, tuple[Entry, ...]] = {}

    def resolve(self, link: Link, source: str) -> Target | None:
        if path := self._note(link, source):
            if path not in self._catalog.view.numbers:
                return None
            found = self._place(path, link.place) if link.place else None
            heading = readable(found.text) if found and found.level else None
            return Target(path, "note", heading, found.line if found else None)
        path = self._files.resolve(link, source) if link.is_attachment else None
        return Target(path, "attachment") if path and self.shows_attachment(path) else None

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
        sources = set(within_reach(self._call, {source for source, _ in found}))
        return [found[place] for place in sorted(found) if place[0] in sources]

    def shows_attachment(self, path: str) -> bool:
        """A file says nothing of its own privacy, so the lines that link to it decide.

        One public link will not do, since the shared audience could write that itself.
        """
        call = self._call
        if not (Link(path).is_attachment and within_reach(call, [path])):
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
            text = show(self._call, path, stored_text(self._call, path) or "").text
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
