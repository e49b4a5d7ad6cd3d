"""Keeps the list of people current. Only lines that are one bare link are vaultsync's to edit."""

import re
from collections.abc import Callable

from vaultsync.index.catalog import Catalog
from vaultsync.index.roster import Named
from vaultsync.memory.entities.entity_notes import link_to_entity
from vaultsync.notes.edit import append_item
from vaultsync.notes.links import WIKILINK, Resolver, readable, wikilink
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import is_under, path_key

_OWN_LINE = re.compile(rf"- {WIKILINK}")


def listing_edit(public: Catalog, whole: Catalog, written: Named) -> Callable[[str], str]:
    """`public` is the shared audience's catalog: a list that it sees names no private person."""
    layout = public.view.layout
    if not public.view.audience.sees(layout.people_index):
        public = whole
    people = dict(public.roster.by_path)
    path = written.path
    if path and path not in whole.view.numbers and public.view.audience.sees(path):
        people[path] = written
    people = {path: entity for path, entity in people.items() if entity.type == "person"}
    resolver = Resolver({*public.view.numbers, *people})

    def is_stale(line: str) -> bool:
        own = _OWN_LINE.fullmatch(line)
        if not own or "|" not in own["wiki_target"]:
            return False
        link = wikilink(own["wiki_target"])
        is_gone = "/" in link.target and not whole.view.resolver.resolve(link)
        return not resolver.resolve(link) and (is_gone or is_under(link.target, layout.people))

    def apply(text: str) -> str:
        text = "\n".join(line for line in (text or "# People\n").split("\n") if not is_stale(line))
        links = [link for entry in parse_note("", text).entries for link in entry.links]
        listed = {resolver.resolve(link, layout.people_index) for link in links}
        for path in sorted(people.keys() - listed, key=path_key):
            text = _inserted(text, f"- {link_to_entity(people[path])}")
        return text

    return apply


def _order(line: str) -> str:
    return path_key(readable(line))


def _inserted(text: str, line: str) -> str:
    """In alphabetical order among the lines that are ours."""
    lines = text.split("\n")
    own = [at for at, other in enumerate(lines) if _OWN_LINE.fullmatch(other)]
    later = next((at for at in own if _order(lines[at]) > _order(line)), None)
    if later is None:
        return append_item(text, line)
    return "\n".join([*lines[:later], line, *lines[later:]])
