"""Notes and entities as a NetworkX graph: one edge for each link or typed relation."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import networkx as nx

from vaultsync.index.language.words import words
from vaultsync.index.relations import inverse
from vaultsync.index.roster import Named, Roster, entity_of
from vaultsync.index.view import View
from vaultsync.notes.links import Link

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

    def __init__(self, view: View, roster: Roster) -> None:
        self._view = view
        self._roster = roster
        self._missing: dict[str, Named] = {}
        self._resolved: dict[tuple[Link, str], Named] = {}
        self._notes = {n.path: entity_of(n, "note") for n in view.notes.values()} | roster.by_path
        self._sections = {
            int(row): entity for entity in roster.sections for row in roster.section_rows(entity)
        }
        self.network = nx.MultiDiGraph()
        self.network.add_nodes_from([*self._notes.values(), *roster.entities])
        self.broken: list[BrokenLink] = []
        for row, reference in view.references():
            path = view.note(row).path
            is_attachment = reference.link.is_attachment and not view.resolver.resolve(
                reference.link
            )
            if is_attachment or not reference.link.target or view.is_scaffolding(path):
                continue
            start = self._sections.get(row, self._notes[path])
            end = self._node(reference.link, path)
            if end.path is None and not reference.plain:
                self.broken.append(BrokenLink(path, int(view["line"][row]), reference.link.target))
            subject = self._node(reference.subject, path) if reference.subject else start
            if subject != end:
                self.network.add_edge(subject, end, relation=reference.relation or LINK, row=row)
        self.broken.sort(key=lambda link: (link.path, link.line))

    def of_note(self, path: str) -> Named:
        return self._notes[path]

    def missing(self, name: str) -> Named | None:
        return self._missing.get(" ".join(words(name)))

    def relations(self, entity: Named) -> list[Relation]:
        """Its typed relations, whichever end they are written at."""
        found: dict[tuple[str, Named], Relation] = {}
        stated = set()
        for other, relation, row, is_own in self._edges(entity):
            # `daughter: Ines` here and `parent: Maya` there are one relation.
            if relation != LINK and (inverse(relation), other) not in stated:
                step = self._step(other, relation, row, is_own)
                found.setdefault((step.relation, other), step)
                stated.add((inverse(inverse(relation)), other) if is_own else None)
        return sorted(found.values(), key=lambda step: (step.relation, step.name))

    def linking_rows(self, entity: Named) -> list[int]:
        return [row for _, _, row in self.network.in_edges(entity, data="row")]

    def route(self, start: Named, end: Named) -> list[Relation] | None:
        """The shortest way, along edges in either direction; typed relations are preferred."""
        try:
            stops = nx.shortest_path(self.network.to_undirected(as_view=True), start, end, _cost)
        except nx.NetworkXNoPath:
            return None
        steps = []
        for here, there in pairwise(stops):
            edges = [edge for edge in self._edges(here) if edge[0] == there]
            steps.append(self._step(*min(edges, key=lambda edge: edge[1] == LINK)))
        return steps

    def _edges(self, entity: Named) -> Iterator[tuple[Named, str, int, bool]]:
        for _, other, data in self.network.out_edges(entity, data=True):
            yield other, data["relation"], data["row"], True
        for other, _, data in self.network.in_edges(entity, data=True):
            yield other, data["relation"], data["row"], False

    def _step(self, other: Named, relation: str, row: int, is_own: bool) -> Relation:
        if not is_own:
            relation = "linked from" if relation == LINK else inverse(relation)
        place = self._view.note(row).path, int(self._view["line"][row])
        return Relation(relation, other.name, other.path, *place)

    def _node(self, link: Link, source: str) -> Named:
        key = (link, source.rpartition("/")[0])
        if key not in self._resolved:
            self._resolved[key] = self._resolve(link, source)
        return self._resolved[key]

    def _resolve(self, link: Link, source: str) -> Named:
        if path := self._view.resolver.resolve(link, source):
            roster, view = self._roster, self._view
            headed = (it for it in roster.called(link.place) if it in roster.sections)
            listed = (it for it in headed if view.note(roster.sections[it]).path == path)
            return next(listed, self._notes[path])
        if "/" not in link.target and len(known := self._roster.called(link.name)) == 1:
            return known[0]
        return self._missing.setdefault(" ".join(words(link.name)), Named(link.name, "missing"))


def _cost(start: Named, end: Named, edges: dict[int, dict[str, object]]) -> float:
    return 1.0 if any(edge["relation"] != LINK for edge in edges.values()) else 1.5
