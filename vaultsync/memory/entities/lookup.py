"""All that the vault knows about one entity."""

import datetime
from dataclasses import dataclass

from vaultsync.errors import VaultError, require_choice, suggestion
from vaultsync.index.entity_names import ENTITY_TYPES, EntityRef
from vaultsync.index.graph import Relation
from vaultsync.index.index import IndexReader
from vaultsync.index.storage.pieces import Kind
from vaultsync.notes.links import Link, wikilink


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
class EntitySummary:
    name: str
    type: str
    path: str | None
    aliases: list[str]


@dataclass(frozen=True)
class Entity(EntitySummary):
    """`backlinks` are paths; `events` run from the oldest to the newest."""

    relations: list[Relation]
    backlinks: list[str]
    events: list[Event]


def check_type(kind: str | None) -> None:
    if kind is not None:
        require_choice("type", kind, ENTITY_TYPES)


def list_entities(reader: IndexReader, kind: str | None) -> list[EntitySummary]:
    check_type(kind)
    chosen = (entity for entity in reader.entities.all if kind in (None, entity.type))
    ordered = sorted(chosen, key=lambda e: (ENTITY_TYPES.index(e.type), e.name.casefold()))
    return [EntitySummary(e.name, e.type, e.path, list(e.aliases)) for e in ordered]


def find_entity(reader: IndexReader, name: str) -> EntityRef:
    """Finds an entity by name or alias; else any note; else a name that is only linked to."""
    wanted = name.strip()
    if wanted.startswith("[[") and wanted.endswith("]]"):
        wanted = wikilink(wanted[2:-2]).target
    view, graph = reader.view, reader.graph
    path = view.resolver.resolve(Link(wanted)) if wanted else None
    if path and ("/" in wanted or wanted == path):
        return graph.node_of(path)
    known = reader.entities.called(wanted)
    exact = [entity for entity in known if entity.name.casefold() == wanted.casefold()]
    if len(known := exact or known) > 1:
        places = ", ".join(str(entity.path) for entity in known)
        raise VaultError(f"{wanted!r} could mean any of {places}. Give the path instead.")
    if known:
        return known[0]
    titled = (view.notes[number].path for number in view.notes_titled(wanted))
    if note := next((other for other in titled if other not in view.documents), None):
        return graph.node_of(path or note)
    if missing := graph.missing(wanted):
        return missing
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
