"""What lies above and below a node. Every walk ends, also where a hand has made a cycle."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from vaultsync.notes.node_links import breadth_first, shortest_path
from vaultsync.privacy.audience import path_key
from vaultsync.work.nodes.node import Node


class Web:
    """It speaks in paths. A parent that is not among the nodes is left out."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self.nodes = {node.path: node for node in nodes}
        self.parents = {it.path: [p for p in it.parents if p in self.nodes] for it in nodes}
        self.children: dict[str, list[str]] = defaultdict(list)
        for path, parents in self.parents.items():
            for parent in parents:
                self.children[parent].append(path)

    def above(self, paths: Iterable[str]) -> set[str]:
        return {path for path, _ in breadth_first(paths, self.parents.__getitem__)}

    def below(self, paths: Iterable[str]) -> set[str]:
        return {path for path, _ in breadth_first(paths, self.children.__getitem__)}

    def way_up(self, start: str, end: str) -> list[Node]:
        return [self.nodes[path] for path in shortest_path(start, end, self.parents.__getitem__)]

    def tops(self) -> list[str]:
        """The nodes with no parent, and one of each cycle that hangs from none of those."""
        tops = [path for path, parents in self.parents.items() if not parents]
        seen = {*tops, *self.below(tops)}
        for path in self.nodes:
            if path not in seen and self.above([path]) <= (below := self.below([path])):
                tops.append(path)
                seen |= below
        return tops


def related(nodes: Sequence[Node], room: str) -> set[str]:
    """The paths of the live nodes that a room tends, and of those above and below them."""
    web = Web([node for node in nodes if not node.archived])
    tended = [path for path, node in web.nodes.items() if is_same_room(node.room, room)]
    return {*tended, *web.above(tended), *web.below(tended)}


def neighbours(nodes: Sequence[Node], room: str) -> set[str]:
    """The other rooms that tend a related node."""
    paths = related(nodes, room)
    rooms = (node.room for node in nodes if node.path in paths)
    return {other for other in rooms if other and not is_same_room(other, room)}


def is_same_room(one: str | None, other: str | None) -> bool:
    return bool(one and other) and path_key(one or "") == path_key(other or "")


def cycles(nodes: Sequence[Node]) -> list[list[Node]]:
    """Each from a node up to itself."""
    web, found = Web(nodes), []
    seen: set[str] = set()
    for path in web.nodes:
        if path not in seen and (way := web.way_up(path, path)):
            found.append(way)
            seen.update(node.path for node in way)
    return found
