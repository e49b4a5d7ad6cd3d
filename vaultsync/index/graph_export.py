"""The graph as plain data: whole, as Mermaid, or as a neighbourhood small enough to draw."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from heapq import nsmallest

from vaultsync.index.entity_names import ENTITY_TYPES, EntityRef
from vaultsync.index.graph import BACKLINK, LINK, Graph
from vaultsync.index.relations import inverse

NODE_TYPES = (*ENTITY_TYPES, "note", "missing")
# Each neighbour of the centre is drawn with at most this many neighbours of its own.
_FURTHER_EACH = 3


@dataclass(frozen=True)
class Node:
    id: str
    name: str
    type: str
    path: str | None


@dataclass(frozen=True, order=True)
class Edge:
    source: str
    target: str
    relation: str


@dataclass(frozen=True)
class GraphData:
    nodes: list[Node]
    edges: list[Edge]

    def mermaid(self) -> str:
        """Returns the graph as a Mermaid flowchart."""
        short = {node.id: f"n{number}" for number, node in enumerate(self.nodes)}
        lines = [f'  {short[node.id]}["{_label(node.name)}"]' for node in self.nodes]
        for edge in self.edges:
            label = "" if edge.relation == LINK else f'|"{_label(edge.relation)}"|'
            lines.append(f"  {short[edge.source]} -->{label} {short[edge.target]}")
        return "\n".join(["flowchart LR", *lines])


def _label(text: str) -> str:
    """Mermaid reads `#34;` as a character, so no name can end its label or become markup."""
    return re.sub(r"[^\w .,'/-]", lambda match: f"#{ord(match.group())};", text) or " "


def _id(node: EntityRef) -> str:
    if node.path is None:
        return f"{node.type}:{node.name}"
    return node.own_note or f"{node.path}#{node.name}"


def node_with_id(graph: Graph, id: str) -> EntityRef | None:
    return next((node for node in graph.network if _id(node) == id), None)


def export_graph(graph: Graph, around: EntityRef | None, depth: int, notes: bool) -> GraphData:
    """With `notes` off, a plain note is left out unless it has a typed relation to an entity."""
    import networkx as nx

    network = graph.network
    if around:
        network = nx.ego_graph(network, around, depth, undirected=True)
    elif not notes:
        entities = {node for node in network if node.type in ENTITY_TYPES}
        typed = [(a, b) for a, b, name in network.edges(data="relation") if name != LINK]
        network = network.subgraph(entities.union(*filter(entities.intersection, typed)))
    nodes = [Node(_id(node), node.name, node.type, node.path) for node in network]
    edges = {Edge(_id(a), _id(b), name) for a, b, name in network.edges(data="relation")}
    return GraphData(sorted(nodes, key=lambda node: node.id), sorted(edges))


@dataclass(frozen=True)
class NearNode(Node):
    """It lies `steps` from the centre, and is joined to `links` others in the whole graph."""

    steps: int
    links: int
    relation: str


@dataclass(frozen=True)
class Neighbourhood:
    """`nodes` and `edges` are what is drawn. `neighbours` lists all nodes next to the centre, or
    all there are if it has none, closest first. `types` counts them before the filter by type."""

    centre: NearNode | None
    nodes: list[NearNode]
    edges: list[Edge]
    neighbours: list[NearNode]
    types: dict[str, int]


def neighbourhood_of(
    graph: Graph, centre: EntityRef | None, types: Collection[str], most: int
) -> Neighbourhood:
    """Chooses at `most` so many nodes of these types, however many links the centre has."""
    network = graph.network

    def adjacent(node: EntityRef) -> set[EntityRef]:
        return {*network.succ[node], *network.pred[node]}

    def describe(node: EntityRef, steps: int) -> NearNode:
        relation = _relation(graph, centre, node) if centre and steps == 1 else ""
        links = len(adjacent(node))
        return NearNode(_id(node), node.name, node.type, node.path, steps, links, relation)

    def wanted(nodes: Iterable[EntityRef], steps: int) -> Iterable[tuple[EntityRef, NearNode]]:
        return ((node, describe(node, steps)) for node in nodes if not types or node.type in types)

    around = adjacent(centre) if centre else {n for n in network if _is_worth_drawing(graph, n)}
    neighbours = sorted(wanted(around, 1), key=_closest_first)
    drawn = {centre: describe(centre, 0)} if centre else {}
    drawn.update(neighbours[: max(0, most - len(drawn))])
    for neighbour, _ in neighbours if centre else ():
        if (room := min(_FURTHER_EACH, most - len(drawn))) <= 0:
            break
        further = (node for node in adjacent(neighbour) - drawn.keys() if node.type != "missing")
        drawn.update(nsmallest(room, wanted(further, 2), key=_closest_first))
    edges = {
        Edge(_id(start), _id(end), data["relation"])
        for start in drawn
        for end in drawn
        for data in network.succ[start].get(end, {}).values()
    }
    counts = Counter(node.type for node in around)
    return Neighbourhood(
        drawn[centre] if centre else None,
        [*drawn.values()],
        sorted(edges),
        [near for _, near in neighbours],
        {kind: counts[kind] for kind in NODE_TYPES if counts[kind]},
    )


def _is_worth_drawing(graph: Graph, node: EntityRef) -> bool:
    is_linked = bool(graph.network.succ[node] or graph.network.pred[node])
    return node.type in ENTITY_TYPES or (node.type == "note" and is_linked)


def _closest_first(pair: tuple[EntityRef, NearNode]) -> tuple[bool, bool, int, str]:
    _, node = pair
    is_untyped = node.relation in ("", LINK, BACKLINK)
    return node.type not in ENTITY_TYPES, is_untyped, -node.links, node.id


def _relation(graph: Graph, centre: EntityRef, other: EntityRef) -> str:
    """Names the relation as the centre sees it. A typed relation goes before a link."""
    outgoing = [edge["relation"] for edge in graph.network.succ[centre].get(other, {}).values()]
    incoming = [edge["relation"] for edge in graph.network.pred[centre].get(other, {}).values()]
    typed = [name for name in outgoing if name != LINK]
    typed += [inverse(name) for name in incoming if name != LINK]
    return str(typed[0]) if typed else LINK if outgoing else BACKLINK
