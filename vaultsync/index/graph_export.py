"""The graph as plain data and as Mermaid."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from heapq import nsmallest
from typing import TYPE_CHECKING

from vaultsync.index.entity_names import ENTITY_TYPES, EntityRef
from vaultsync.index.graph import LINK, Graph
from vaultsync.index.relations import inverse

if TYPE_CHECKING:
    from vaultsync.index.graph import Graph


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
        short = {node.id: f"n{number}" for number, node in enumerate(self.nodes)}
        lines = [f'  {short[node.id]}["{_label(node.name)}"]' for node in self.nodes]
        for edge in self.edges:
            label = "" if edge.relation == "links to" else f'|"{_label(edge.relation)}"|'
            lines.append(f"  {short[edge.source]} -->{label} {short[edge.target]}")
        return "\n".join(["flowchart LR", *lines])


def _label(text: str) -> str:
    """Mermaid reads `#34;` as a character, so no name can end its label or become markup."""
    return re.sub(r"[^\w .,'/-]", lambda match: f"#{ord(match.group())};", text) or " "


def export_graph(graph: "Graph", around: EntityRef | None, depth: int, notes: bool) -> GraphData:
    """With `notes` off, a plain note is left out unless it has a typed relation to an entity."""
    import networkx as nx

    network = graph.network
    if around:
        network = nx.ego_graph(network, around, depth, undirected=True)
    if not notes and not around:
        entities = {node for node in network if node.type not in ("note", "missing")}
        typed = [(a, b) for a, b, name in network.edges(data="relation") if name != "links to"]
        network = network.subgraph(entities.union(*(p for p in typed if entities.intersection(p))))
    nodes = [Node(node_id(node), node.name, node.type, node.path) for node in network]
    edges = {Edge(node_id(a), node_id(b), name) for a, b, name in network.edges(data="relation")}
    return GraphData(sorted(nodes, key=lambda node: node.id), sorted(edges))


def node_id(node: EntityRef) -> str:
    if node.path is None:
        return f"{node.type}:{node.name}"
    return node.path if node.section is None else f"{node.path}#{node.name}"


NODE_TYPES = (*ENTITY_TYPES, "note", "missing")
_FURTHER_EACH = 3


@dataclass(frozen=True)
class NearNode(Node):
    """It lies `steps` from the centre, and is joined to `links` others in the whole graph."""

    steps: int
    links: int
    relation: str


@dataclass(frozen=True)
class Neighbourhood:
    """`nodes` and `edges` are the picture. `neighbours` are all that touch the centre, or with no
    centre all that there are, the closest tie first. `types` counts those before the filter."""

    centre: NearNode | None
    nodes: list[NearNode]
    edges: list[Edge]
    neighbours: list[NearNode]
    types: dict[str, int]


def node_with_id(graph: Graph, id: str) -> EntityRef | None:
    return next((node for node in graph.network if node_id(node) == id), None)


def neighbourhood_of(
    graph: Graph, centre: EntityRef | None, types: Collection[str], most: int
) -> Neighbourhood:
    network = graph.network

    def touching(node: EntityRef) -> set[EntityRef]:
        return {*network.succ[node], *network.pred[node]}

    def near(node: EntityRef, steps: int) -> NearNode:
        relation = _relation(graph, centre, node) if centre and steps == 1 else ""
        links = len(touching(node))
        return NearNode(node_id(node), node.name, node.type, node.path, steps, links, relation)

    def wanted(nodes: Iterable[EntityRef]) -> Iterable[EntityRef]:
        return (node for node in nodes if not types or node.type in types)

    everyone = touching(centre) if centre else {it for it in network if _stands_out(graph, it)}
    first = sorted(((near(it, 1), it) for it in wanted(everyone)), key=lambda it: _order(it[0]))
    drawn = {centre: near(centre, 0)} if centre else {}
    drawn |= {node: it for it, node in first[: max(0, most - len(drawn))]}
    for _, node in first if centre else ():
        if (room := min(_FURTHER_EACH, most - len(drawn))) <= 0:
            break
        beyond = wanted(touching(node) - drawn.keys())
        further = ((near(it, 2), it) for it in beyond if it.type != "missing")
        drawn |= {node: it for it, node in nsmallest(room, further, key=lambda it: _order(it[0]))}
    edges = {
        Edge(node_id(one), node_id(other), data["relation"])
        for one in drawn
        for other in drawn
        for data in network.succ[one].get(other, {}).values()
    }
    counts = {kind: sum(it.type == kind for it in everyone) for kind in NODE_TYPES}
    return Neighbourhood(
        drawn[centre] if centre else None,
        [*drawn.values()],
        sorted(edges),
        [it for it, _ in first],
        {kind: count for kind, count in counts.items() if count},
    )


def _stands_out(graph: Graph, node: EntityRef) -> bool:
    is_linked = bool(graph.network.succ[node] or graph.network.pred[node])
    return node.type in ENTITY_TYPES or (node.type == "note" and is_linked)


def _order(it: NearNode) -> tuple[bool, bool, int, str]:
    is_plain = it.relation in ("", LINK, "linked from")
    return it.type not in ENTITY_TYPES, is_plain, -it.links, it.id


def _relation(graph: Graph, centre: EntityRef, other: EntityRef) -> str:
    """As seen from the centre. A typed relation says more than a link."""
    own = [it["relation"] for it in graph.network.succ[centre].get(other, {}).values()]
    theirs = [it["relation"] for it in graph.network.pred[centre].get(other, {}).values()]
    typed = [*(it for it in own if it != LINK), *(inverse(it) for it in theirs if it != LINK)]
    return str(typed[0]) if typed else LINK if own else "linked from"
