"""All that the vault knows about one entity."""

import datetime
from dataclasses import dataclass
from typing import TYPE_CHECKING

from vaultsync.errors import VaultError, suggestion
from vaultsync.index.entity_names import ENTITY_TYPES, EntityRef
from vaultsync.index.index import IndexReader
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


def list_entities(reader: IndexReader, kind: str | None) -> list[EntitySummary]:
    check_type(kind)
    chosen = (entity for entity in reader.entities.all if kind in (None, entity.type))
    ordered = sorted(chosen, key=lambda it: (ENTITY_TYPES.index(it.type), it.name.casefold()))
    return [EntitySummary(it.name, it.type, it.path, list(it.aliases)) for it in ordered]


def look_up(reader: IndexReader, name: str) -> EntityRef | None:
    """An entity by name or alias; else any note; else a name that is only linked to."""
    name = name.strip()
    if name.startswith("[[") and name.endswith("]]"):
        name = wikilink(name[2:-2]).target
    view, graph = reader.view, reader.graph
    path = view.resolver.resolve(Link(name)) if name else None
    if path and ("/" in name or name == path):
        return graph.node_of(path)
    known = reader.entities.called(name)
    exact = [entity for entity in known if entity.name.casefold() == name.casefold()]
    if len(known := exact or known) > 1:
        places = ", ".join(str(entity.path) for entity in known)
        raise VaultError(f"{name!r} could mean any of {places}. Give the path instead.")
    if known:
        return known[0]
    if titled := reader.view.notes_titled(name):
        return graph.node_of(path or view.notes[titled[0]].path)
    return graph.missing(name)


def find_entity(reader: IndexReader, name: str) -> EntityRef:
    if entity := look_up(reader, name):
        return entity
    names = [entity.name for entity in reader.entities.all]
    raise VaultError(
        f"Nothing in the vault is called {name[:80]!r}. {suggestion(name[:80], names)}"
        "List the names with `vaultsync entity list`, or add one with `vaultsync entity add`."
    )


def describe(reader: IndexReader, entity: EntityRef) -> Entity:
    view = reader.view
    linking = set(reader.graph.linking_rows(entity))
    own = set(reader.entities.own_rows(entity).tolist())
    events: dict[tuple[str, int], Event] = {}
    for row in reader.graph.rows_about(entity):
        day, path, line = view.day(row), view.note(row).path, int(view["line"][row])
        is_entry = view["kind"][row] != Kind.TITLE and not view.boilerplate[row]
        is_label = view["kind"][row] <= Kind.FIELD and row in own
        if day and view["is_event"][row] and is_entry and not is_label:
            is_linked = row in linking or row in own
            event = Event(day, path, line, view.text(row), is_linked, view.speaker(row))
            events.setdefault((path, line), event)
    return Entity(
        entity.name,
        entity.type,
        entity.path,
        list(entity.aliases),
        reader.graph.relations(entity),
        sorted({view.note(row).path for row in linking}),
        sorted(events.values(), key=lambda event: (event.date, event.path, event.line)),
    )
