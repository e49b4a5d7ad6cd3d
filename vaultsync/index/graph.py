"""Notes and entities as a graph: one edge for each link or typed relation.

The edges of one entity are looked up by its names. Only a question about the whole graph, such
as a route, has all of them put into NetworkX.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from vaultsync.index.entity_names import EntityNames, EntityRef, entity_of
from vaultsync.index.relations import inverse
from vaultsync.index.storage.pieces import Reference
from vaultsync.index.storage.postings import name_key
from vaultsync.index.view import View
from vaultsync.notes.links import Link, name_of
from vaultsync.privacy.audience import is_under

if TYPE_CHECKING:
    import networkx as nx

_NO_ROWS = np.zeros(0, np.int64)
LINK = "links to"


@dataclass(frozen=True)
class Relation:
    """`name` is the entity at the other end. `source` and `line` say where it is written."""

    relation: str
    name: str
    path: str | None
    source: str
    line: int


@dataclass(frozen=True)
class BrokenLink:
    path: str
    line: int
    target: str


class Graph:
    """Nodes are `Named`: a plain note has the type `note`, and a name with no note `missing`."""

    def __init__(self, view: View, roster: EntityNames) -> None:
        self._view = view
        self._roster = roster
        self._resolved: dict[tuple[Link, str], EntityRef] = {}
        self._spellings: dict[str, str] = {}
        self._sections = {
            int(row): entity for entity in roster.sections for row in roster.section_rows(entity)
        }

    @cached_property
    def network(self) -> "nx.MultiDiGraph":
        import networkx as nx

        network = nx.MultiDiGraph()
        network.add_nodes_from([*map(self.of_note, self._view.numbers), *self._roster.entities])
        for row, reference, subject, end in self._everything():
            if subject != end:
                network.add_edge(subject, end, relation=reference.relation or LINK, row=row)
        return network

    @cached_property
    def broken(self) -> list[BrokenLink]:
        view = self._view
        found = (
            BrokenLink(view.note(row).path, int(view["line"][row]), reference.link.target)
            for row, reference, _, end in self._everything()
            if end.path is None and not reference.plain
        )
        return sorted(found, key=lambda link: (link.path, link.line))

    def of_note(self, path: str) -> EntityRef:
        view = self._view
        return self._roster.by_path.get(path) or entity_of(view.notes[view.numbers[path]], "note")

    def missing(self, name: str) -> EntityRef | None:
        key = name_key(name)
        joined = self._joined(self._view.references_near([key], _NO_ROWS))
        ends = (node for _, _, subject, end in joined for node in (end, subject))
        return next((it for it in ends if it.type == "missing" and name_key(it.name) == key), None)

    def relations(self, entity: EntityRef) -> list[Relation]:
        """Its typed relations, whichever end they are written at."""
        found: dict[tuple[str, EntityRef], Relation] = {}
        stated = set()
        for other, relation, row, is_own in self._edges(entity, only_typed=True):
            # `daughter: Ines` here and `parent: Maya` there are one relation.
            if relation != LINK and (inverse(relation), other) not in stated:
                step = self._step(other, relation, row, is_own)
                found.setdefault((step.relation, other), step)
                stated.add((inverse(inverse(relation)), other) if is_own else None)
        return sorted(found.values(), key=lambda step: (step.relation, step.name))

    def linking_rows(self, entity: EntityRef) -> list[int]:
        return [row for _, _, row, is_own in self._edges(entity) if not is_own]

    def route(self, start: EntityRef, end: EntityRef) -> list[Relation] | None:
        """The shortest way, along edges in either direction; typed relations are preferred."""
        import networkx as nx

        try:
            stops = nx.shortest_path(self.network.to_undirected(as_view=True), start, end, _cost)
        except nx.NetworkXNoPath:
            return None
        steps = []
        for here, there in pairwise(stops):
            edges = [edge for edge in self._edges(here) if edge[0] == there]
            steps.append(self._step(*min(edges, key=lambda edge: edge[1] == LINK)))
        return steps

    def _edges(
        self, entity: EntityRef, only_typed: bool = False
    ) -> list[tuple[EntityRef, str, int, bool]]:
        """The other end, the relation, its row, and whether it starts here. Those come first."""
        roster = self._roster
        names, rows = [entity.name, *roster.names_of(entity)], roster.own_rows(entity)
        if entity.path:
            names.append(name_of(entity.path))
        if entity in roster.sections:
            names.append(name_of(self._view.note(roster.sections[entity]).path))
        near = self._view.references_near(set(map(name_key, names)), rows, only_typed)
        edges = [
            (end if subject == entity else subject, it.relation or LINK, row, subject == entity)
            for row, it, subject, end in self._joined(near)
            if (subject == entity) != (end == entity)
        ]
        return sorted(edges, key=lambda edge: not edge[3])

    def _everything(self) -> Iterator[tuple[int, Reference, EntityRef, EntityRef]]:
        references = list(self._view.references())
        for name in _names_in(references):
            self._spellings.setdefault(name_key(name), name)
        return self._joined(references)

    def _joined(
        self, references: Iterable[tuple[int, Reference]]
    ) -> Iterator[tuple[int, Reference, EntityRef, EntityRef]]:
        """Those that count, each with the nodes at which it starts and ends."""
        view = self._view
        for row, reference in references:
            link, path = reference.link, view.note(row).path
            is_attachment = link.is_attachment and not view.resolver.resolve(link)
            if is_attachment or not link.target or view.scaffolding[row]:
                continue
            if reference.subject:
                subject = self._node(reference.subject, path)
            else:
                subject = self._sections.get(row) or self.of_note(path)
            end = self._node(link, path)
            # A task's `owner: me` names a role, and no note is missing for it.
            is_role = reference.plain and reference.relation == "owner" and end.type == "missing"
            if not (is_role and is_under(path, view.layout.tasks)):
                yield row, reference, subject, end

    def _step(self, other: EntityRef, relation: str, row: int, is_own: bool) -> Relation:
        if not is_own:
            relation = "linked from" if relation == LINK else inverse(relation)
        place = self._view.note(row).path, int(self._view["line"][row])
        return Relation(relation, other.name, other.path, *place)

    def _node(self, link: Link, source: str) -> EntityRef:
        key = (link, source.rpartition("/")[0])
        if key not in self._resolved:
            self._resolved[key] = self._resolve(link, source)
        return self._resolved[key]

    def _resolve(self, link: Link, source: str) -> EntityRef:
        if path := self._view.resolver.resolve(link, source):
            roster, view = self._roster, self._view
            headed = (it for it in roster.called(link.place) if it in roster.sections)
            listed = (it for it in headed if view.note(roster.sections[it]).path == path)
            return next(listed, self.of_note(path))
        if "/" not in link.target and len(known := self._roster.called(link.name)) == 1:
            return known[0]
        # However it is spelled here, it is one node, named as it is first spelled.
        if (key := name_key(link.name)) not in self._spellings:
            names = _names_in(self._view.references_near([key], _NO_ROWS))
            self._spellings[key] = next((it for it in names if name_key(it) == key), link.name)
        return EntityRef(self._spellings[key], "missing")


def _names_in(references: Iterable[tuple[int, Reference]]) -> Iterator[str]:
    return (link.name for _, it in references for link in (it.link, it.subject) if link)


def _cost(start: EntityRef, end: EntityRef, edges: dict[int, dict[str, object]]) -> float:
    return 1.0 if any(edge["relation"] != LINK for edge in edges.values()) else 1.5
