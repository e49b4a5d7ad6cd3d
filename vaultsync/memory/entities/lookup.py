"""All that the vault knows about one entity."""

import datetime
from dataclasses import dataclass
from typing import TYPE_CHECKING

from vaultsync.errors import VaultError, suggestion
from vaultsync.index.entity_names import ENTITY_TYPES, EntityRef
from vaultsync.index.index import IndexReader
from vaultsync.index.search import rows_about
from vaultsync.index.storage.pieces import Kind
from vaultsync.notes.links import Link, wikilink

if TYPE_CHECKING:
    from vaultsync.index.graph import Relation


@dataclass(frozen=True)
class Event:
    """`linked` is false for an entry that only mentions the name. An episode's has a `speaker`."""

    date: datetime.date
    path: str
    line: int
    text: str
    linked: bool
    speaker: str | None = None


@dataclass(frozen=True)
class Entity:
    """`backlinks` are paths; `events` run from the oldest to the newest."""

    name: str
    type: str
    path: str | None
    aliases: list[str]
    relations: list["Relation"]
    backlinks: list[str]
    events: list[Event]


@dataclass(frozen=True)
class EntitySummary:
    name: str
    type: str
    path: str | None
    aliases: list[str]


def check_type(kind: str | None) -> None:
    if kind is not None and kind not in ENTITY_TYPES:
        hint, choices = suggestion(kind, ENTITY_TYPES), ", ".join(ENTITY_TYPES)
        raise VaultError(f"There is no type {kind!r}. {hint}Use one of {choices}.")


def list_entities(catalog: IndexReader, kind: str | None) -> list[EntitySummary]:
    check_type(kind)
    chosen = (entity for entity in catalog.roster.entities if kind in (None, entity.type))
    ordered = sorted(chosen, key=lambda it: (ENTITY_TYPES.index(it.type), it.name.casefold()))
    return [EntitySummary(it.name, it.type, it.path, list(it.aliases)) for it in ordered]


def look_up(catalog: IndexReader, name: str) -> EntityRef | None:
    """An entity by name or alias; else any note; else a name that is only linked to."""
    name = name.strip()
    if name.startswith("[[") and name.endswith("]]"):
        name = wikilink(name[2:-2]).target
    view, graph = catalog.view, catalog.graph
    path = view.resolver.resolve(Link(name)) if name else None
    if path and ("/" in name or name == path):
        return graph.of_note(path)
    known = catalog.roster.called(name)
    exact = [entity for entity in known if entity.name.casefold() == name.casefold()]
    if len(known := exact or known) > 1:
        places = ", ".join(str(entity.path) for entity in known)
        raise VaultError(f"{name!r} could mean any of {places}. Give the path instead.")
    if known:
        return known[0]
    if titled := catalog.titled(name):
        return graph.of_note(path or view.notes[titled[0]].path)
    return graph.missing(name)


def find_entity(catalog: IndexReader, name: str) -> EntityRef:
    if entity := look_up(catalog, name):
        return entity
    names = [entity.name for entity in catalog.roster.entities]
    raise VaultError(
        f"Nothing in the vault is called {name[:80]!r}. {suggestion(name[:80], names)}"
        "List the names with `vaultsync entity list`, or add one with `vaultsync entity add`."
    )


def describe(catalog: IndexReader, entity: EntityRef) -> Entity:
    view = catalog.view
    linking = set(catalog.graph.linking_rows(entity))
    own = set(catalog.roster.own_rows(entity).tolist())
    events: dict[tuple[str, int], Event] = {}
    for row in rows_about(catalog, entity):
        day, path, line = view.day(row), view.note(row).path, int(view["line"][row])
        is_entry = view["kind"][row] != Kind.TITLE and not view.scaffolding[row]
        is_label = view["kind"][row] <= Kind.FIELD and row in own
        if day and view["is_event"][row] and is_entry and not is_label:
            is_linked = row in linking or row in own
            event = Event(day, path, line, view.text(row), is_linked, view.voice(row))
            events.setdefault((path, line), event)
    return Entity(
        entity.name,
        entity.type,
        entity.path,
        list(entity.aliases),
        catalog.graph.relations(entity),
        sorted({view.note(row).path for row in linking}),
        sorted(events.values(), key=lambda event: (event.date, event.path, event.line)),
    )
