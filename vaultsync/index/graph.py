"""Notes and entities as a graph: one edge for each link or typed relation.

The edges of one entity are looked up by its names. Only a question about the whole graph, such
as a route, has all of them put into NetworkX.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from vaultsync.index.entity_names import EntityNames, EntityRef, entity_of
from vaultsync.index.relations import inverse
from vaultsync.index.storage.pieces import Reference
from vaultsync.index.storage.postings import name_key
from vaultsync.index.view import View
from vaultsync.notes.links import Link, name_of
from vaultsync.privacy.audience import is_under

if TYPE_CHECKING:
    import networkx as nx

LINK, BACKLINK = "links to", "linked from"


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


class _Edge(NamedTuple):
    """An edge as one of its ends sees it. It is written in `row`."""

    other: EntityRef
    relation: str
    row: int
    is_outgoing: bool


class Graph:
    """Besides entities, a plain note has the type `note`, and a name with no note `missing`."""

    def __init__(self, view: View, entities: EntityNames) -> None:
        self._view = view
        self._entities = entities
        self._resolved: dict[tuple[Link, str], EntityRef] = {}
        self._spellings: dict[str, str] = {}
        self._project_at = {
            int(row): entity
            for entity in entities.sections
            for row in entities.section_rows(entity)
        }

    @cached_property
    def network(self) -> "nx.MultiDiGraph":
        import networkx as nx

        network = nx.MultiDiGraph()
        notes = (path for path in self._view.numbers if path not in self._view.documents)
        network.add_nodes_from([*map(self.node_of, notes), *self._entities.all])
        for row, reference, start, end in self._all_with_ends():
            if start != end:
                network.add_edge(start, end, relation=reference.relation or LINK, row=row)
        return network

    @cached_property
    def broken_links(self) -> list[BrokenLink]:
        view = self._view
        broken = (
            BrokenLink(view.note(row).path, int(view["line"][row]), reference.link.target)
            for row, reference, _, end in self._all_with_ends()
            if end.path is None and not reference.plain
        )
        return sorted(broken, key=lambda link: (link.path, link.line))

    def node_of(self, path: str) -> EntityRef:
        view = self._view
        return self._entities.by_path.get(path) or entity_of(view.notes[view.numbers[path]], "note")

    def missing(self, name: str) -> EntityRef | None:
        """Returns the node of a name that is linked to, but has no note."""
        key = name_key(name)
        edges = self._with_ends(self._view.references([key]))
        nodes = (node for _, _, start, end in edges for node in (end, start))
        return next((n for n in nodes if n.type == "missing" and name_key(n.name) == key), None)

    def relations(self, entity: EntityRef) -> list[Relation]:
        """Returns its typed relations, whichever end they are written at."""
        relations: dict[tuple[str, EntityRef], Relation] = {}
        written_here = set()
        for edge in self._edges(entity, only_typed=True):
            # `daughter: Ines` here and `parent: Maya` there are one relation.
            if edge.relation != LINK and (inverse(edge.relation), edge.other) not in written_here:
                step = self._relation(edge)
                relations.setdefault((step.relation, edge.other), step)
                if edge.is_outgoing:
                    written_here.add((inverse(inverse(edge.relation)), edge.other))
        return sorted(relations.values(), key=lambda step: (step.relation, step.name))

    def linking_rows(self, entity: EntityRef) -> list[int]:
        return [edge.row for edge in self._edges(entity) if not edge.is_outgoing]

    def rows_about(self, entity: EntityRef) -> list[int]:
        """Returns the rows of its own note, and all that link to it or name it."""
        own, mentions = self._entities.own_rows(entity), self._entities.mentions(entity)
        return sorted({*own.tolist(), *mentions, *self.linking_rows(entity)})

    def route(self, start: EntityRef, end: EntityRef) -> list[Relation] | None:
        """Returns the shortest way along edges in either direction, preferring typed ones."""
        import networkx as nx

        try:
            stops = nx.shortest_path(self.network.to_undirected(as_view=True), start, end, _cost)
        except nx.NetworkXNoPath:
            return None
        steps = []
        for here, there in pairwise(stops):
            edges = [edge for edge in self._edges(here) if edge.other == there]
            steps.append(self._relation(min(edges, key=lambda edge: edge.relation == LINK)))
        return steps

    def _edges(self, entity: EntityRef, only_typed: bool = False) -> list[_Edge]:
        """The outgoing edges come first."""
        entities = self._entities
        names, rows = [entity.name, *entities.names_of(entity)], entities.own_rows(entity)
        if entity.path:
            names += map(name_of, (entity.path, *entity.aliases))
        if entity in entities.sections:
            names.append(name_of(self._view.note(entities.sections[entity]).path))
        near = self._view.references(set(map(name_key, names)), rows, only_typed)
        edges = [
            _Edge(end if outgoing else start, reference.relation or LINK, row, outgoing)
            for row, reference, start, end in self._with_ends(near)
            if (outgoing := start == entity) != (end == entity)
        ]
        return sorted(edges, key=lambda edge: not edge.is_outgoing)

    def _all_with_ends(self) -> Iterator[tuple[int, Reference, EntityRef, EntityRef]]:
        references = list(self._view.references())
        for name in _names_in(references):
            self._spellings.setdefault(name_key(name), name)
        return self._with_ends(references)

    def _with_ends(
        self, references: Iterable[tuple[int, Reference]]
    ) -> Iterator[tuple[int, Reference, EntityRef, EntityRef]]:
        """Yields the references that are edges, with the nodes at which they start and end."""
        view = self._view
        for row, reference in references:
            link, path = reference.link, view.note(row).path
            is_attachment = link.is_attachment and not view.resolver.resolve(link)
            if is_attachment or not link.target or view.boilerplate[row]:
                continue
            subject = reference.subject and self._node(reference.subject, path)
            start = subject or self._project_at.get(row) or self.node_of(path)
            end = self._node(link, path)
            # A task's `owner: me` names a role, and no note is missing for it.
            is_role = reference.plain and reference.relation == "owner" and end.type == "missing"
            if not (is_role and is_under(path, view.layout.tasks)):
                yield row, reference, start, end

    def _relation(self, edge: _Edge) -> Relation:
        other, name, row, is_outgoing = edge
        if not is_outgoing:
            name = BACKLINK if name == LINK else inverse(name)
        place = self._view.note(row).path, int(self._view["line"][row])
        return Relation(name, other.name, other.path, *place)

    def _node(self, link: Link, source: str) -> EntityRef:
        if (key := (link, source.rpartition("/")[0])) not in self._resolved:
            self._resolved[key] = self._resolve(link, source)
        return self._resolved[key]

    def _resolve(self, link: Link, source: str) -> EntityRef:
        view, entities = self._view, self._entities
        if path := view.resolver.resolve(link, source):
            # A link to a heading of the project list leads to that project.
            for entity in entities.called(link.place):
                if (row := entities.sections.get(entity)) and view.note(row).path == path:
                    return entity
            return self.node_of(path)
        if "/" not in link.target and len(known := entities.called(link.name)) == 1:
            return known[0]
        # All spellings of a missing name are one node, which is named as it is first spelled.
        if (key := name_key(link.name)) not in self._spellings:
            names = _names_in(view.references([key]))
            self._spellings[key] = next((n for n in names if name_key(n) == key), link.name)
        return EntityRef(self._spellings[key], "missing")


def _names_in(references: Iterable[tuple[int, Reference]]) -> Iterator[str]:
    return (link.name for _, ref in references for link in (ref.link, ref.subject) if link)


def _cost(start: EntityRef, end: EntityRef, edges: dict[int, dict[str, object]]) -> float:
    return 1.0 if any(edge["relation"] != LINK for edge in edges.values()) else 1.5
