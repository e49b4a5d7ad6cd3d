"""The graph as plain data and as Mermaid."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from vaultsync.index.roster import Named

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
class Network:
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


def export(graph: "Graph", around: Named | None, depth: int, notes: bool) -> Network:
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
    return Network(sorted(nodes, key=lambda node: node.id), sorted(edges))


def node_id(node: Named) -> str:
    if node.path is None:
        return f"{node.type}:{node.name}"
    return node.path if node.section is None else f"{node.path}#{node.name}"
