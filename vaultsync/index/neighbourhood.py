"""A part of the graph that is small enough to draw, however many links its centre has."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from heapq import nsmallest

from vaultsync.index.export import Edge, Node, node_id
from vaultsync.index.graph import LINK, Graph
from vaultsync.index.relations import inverse
from vaultsync.index.roster import ENTITY_TYPES, Named

TYPES = (*ENTITY_TYPES, "note", "missing")
_FURTHER_EACH = 3


@dataclass(frozen=True)
class Near(Node):
    """It lies `steps` from the centre, and is joined to `links` others in the whole graph."""

    steps: int
    links: int
    relation: str


@dataclass(frozen=True)
class Neighbourhood:
    """`nodes` and `edges` are the picture. `neighbours` are all that touch the centre, or with no
    centre all that there are, the closest tie first. `types` counts those before the filter."""

    centre: Near | None
    nodes: list[Near]
    edges: list[Edge]
    neighbours: list[Near]
    types: dict[str, int]


def with_id(graph: Graph, id: str) -> Named | None:
    return next((node for node in graph.network if node_id(node) == id), None)


def around(graph: Graph, centre: Named | None, types: Collection[str], most: int) -> Neighbourhood:
    network = graph.network

    def touching(node: Named) -> set[Named]:
        return {*network.succ[node], *network.pred[node]}

    def near(node: Named, steps: int) -> Near:
        relation = _relation(graph, centre, node) if centre and steps == 1 else ""
        links = len(touching(node))
        return Near(node_id(node), node.name, node.type, node.path, steps, links, relation)

    def wanted(nodes: Iterable[Named]) -> Iterable[Named]:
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
    counts = {kind: sum(it.type == kind for it in everyone) for kind in TYPES}
    return Neighbourhood(
        drawn[centre] if centre else None,
        [*drawn.values()],
        sorted(edges),
        [it for it, _ in first],
        {kind: count for kind, count in counts.items() if count},
    )


def _stands_out(graph: Graph, node: Named) -> bool:
    is_linked = bool(graph.network.succ[node] or graph.network.pred[node])
    return node.type in ENTITY_TYPES or (node.type == "note" and is_linked)


def _order(it: Near) -> tuple[bool, bool, int, str]:
    is_plain = it.relation in ("", LINK, "linked from")
    return it.type not in ENTITY_TYPES, is_plain, -it.links, it.id


def _relation(graph: Graph, centre: Named, other: Named) -> str:
    """As seen from the centre. A typed relation says more than a link."""
    own = [it["relation"] for it in graph.network.succ[centre].get(other, {}).values()]
    theirs = [it["relation"] for it in graph.network.pred[centre].get(other, {}).values()]
    typed = [*(it for it in own if it != LINK), *(inverse(it) for it in theirs if it != LINK)]
    return str(typed[0]) if typed else LINK if own else "linked from"
