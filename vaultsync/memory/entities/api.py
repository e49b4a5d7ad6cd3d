"""`Vault.entity` and related calls: people, projects and other named things, and their graph."""

from collections.abc import Callable, Sequence

from vaultsync.index.graph import BrokenLink, Relation
from vaultsync.index.graph_export import GraphData, export_graph
from vaultsync.index.index import IndexReader
from vaultsync.memory.entities import entity_notes
from vaultsync.memory.entities.entity_notes import NoteEdit, listing_edit
from vaultsync.memory.entities.lookup import (
    Entity,
    EntitySummary,
    describe,
    find_entity,
    list_entities,
)
from vaultsync.memory.remember.file_by_kind import Written
from vaultsync.notes.frontmatter import as_list
from vaultsync.screening.screener import Screener
from vaultsync.session.call import Api, Call, counted


def _edit_entity(
    call: Call, plan: Callable[[IndexReader], NoteEdit], verb: str, private: bool
) -> Written:
    call.wait_for_index()
    entity, apply = call.read(plan)
    path, listing = entity.path or "", call.settings.layout.people_index
    edits = {path: apply}
    if entity.type == "person" and call.audience.sees(listing):
        public, whole = (
            call.index.reader(call.session.audience(name, call.settings))
            for name in ("shared", "owner")
        )
        edits[listing] = listing_edit(public, whole, None if private else entity)
    saved = call.write(edits, f"entity: {verb} {entity.type}")
    line = saved.lines.get(path)
    return Written(path, line or 1, entity.type, bool(line), saved.held)


class EntityApi(Api):
    def entity(self, name: str, audience: str = "owner") -> Entity:
        """An entity, or any note, by name, alias or path."""
        with self._session.call(audience) as call:
            return call.read(lambda reader: describe(reader, find_entity(reader, name)))

    def entities(self, type: str | None = None, audience: str = "owner") -> list[EntitySummary]:
        """Every person, project, account, service and concept, or those of one type."""
        with self._session.call(audience) as call:
            return call.read(lambda reader: list_entities(reader, type))

    def add_entity(
        self,
        name: str,
        type: str | None = None,
        *,
        aliases: str | Sequence[str] = (),
        about: str | None = None,
        private: bool | None = None,
        audience: str = "owner",
    ) -> Written:
        """Writes an entity's note (a person's, by default), or adds to the one that it has.

        If it is `private`, so is a new note, or else what is added to a shared one.
        """
        names = as_list(aliases) if isinstance(aliases, str) else aliases
        with self._session.call(audience) as call:
            screener, hide = Screener(call), call.makes_private(private)
            screener.check_names(name, *names)
            text = None if about is None else screener.sentence(about)
            return _edit_entity(
                call.renewed(),
                lambda reader: entity_notes.add_entity(reader, name, type, names, text, hide),
                "add",
                hide,
            )

    def link_entities(
        self,
        subject: str,
        relation: str,
        other: str,
        *,
        private: bool | None = None,
        audience: str = "owner",
    ) -> Written:
        """`link_entities("Ines", "parent", "Maya")` says that Ines's parent is Maya."""
        with self._session.call(audience) as call:
            hide = call.makes_private(private)
            return _edit_entity(
                call,
                lambda reader: entity_notes.relate(reader, subject, relation, other, hide),
                "link",
                hide,
            )

    def graph(
        self,
        around: str | None = None,
        *,
        depth: int = 1,
        notes: bool = False,
        audience: str = "owner",
    ) -> GraphData:
        """The entities and their relations; with `notes`, every note and link; or all that lies
        within `depth` steps of one entity."""

        def answer(reader: IndexReader) -> GraphData:
            centre = None if around is None else find_entity(reader, around)
            return export_graph(reader.graph, centre, counted(depth), notes)

        with self._session.call(audience) as call:
            return call.read(answer)

    def path_between(self, start: str, end: str, audience: str = "owner") -> list[Relation] | None:
        """The steps that lead from one entity to another, or None if nothing joins them."""
        with self._session.call(audience) as call:
            return call.read(
                lambda reader: reader.graph.route(
                    find_entity(reader, start), find_entity(reader, end)
                )
            )

    def broken_links(self, audience: str = "owner") -> list[BrokenLink]:
        """The links that lead to no note, in the order of their paths and lines."""
        with self._session.call(audience) as call:
            call.wait_for_index()
            return call.read(lambda reader: list(reader.graph.broken_links))
