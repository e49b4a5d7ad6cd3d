"""A node, and how a name or a link leads to one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from vaultsync.errors import VaultError, suggestion
from vaultsync.notes.encoding import one_line
from vaultsync.notes.frontmatter import as_list
from vaultsync.notes.inline import read_inline
from vaultsync.notes.links import Link, Resolver, name_of, without_ending
from vaultsync.notes.node_links import links_in
from vaultsync.privacy.audience import path_key

TYPES = ("area", "project")
BRIEF_DAYS = {"daily": 1, "weekly": 7, "monthly": 30}


@dataclass(frozen=True)
class Node:
    """`parents` are paths. `brief` says how often its brief is due, and `refresh` that it asks
    for one now."""

    name: str
    type: str
    path: str
    parents: tuple[str, ...] = ()
    room: str | None = None
    stands: str | None = None
    archived: bool = False
    private: bool = False
    brief: str | None = None
    refresh: bool = False
    aliases: tuple[str, ...] = ()


class NodeFinder:
    def __init__(self, nodes: Sequence[Node]) -> None:
        self.by_path = {node.path: node for node in nodes}
        self._resolver = Resolver(self.by_path)
        self._named: dict[str, list[Node]] = defaultdict(list)
        self._placed = {path_key(without_ending(node.path)): node for node in nodes}
        for node in nodes:
            for name in {path_key(it) for it in (node.name, name_of(node.path), *node.aliases)}:
                self._named[name].append(node)

    def called(self, name: str) -> list[Node]:
        """By path, else by name or alias."""
        if node := self.by_path.get(name) or self._placed.get(path_key(without_ending(name))):
            return [node]
        key = path_key(one_line(name))
        named = self._named.get(key, [])
        return [it for it in named if path_key(it.name) == key] or named

    def linked(self, link: Link, source: str = "") -> Node | None:
        if path := self._resolver.resolve(link, source):
            return self.by_path[path]
        return next(iter(self.called(link.target)), None)

    def named_in(self, value: str, source: str) -> list[tuple[Link, Node | None]]:
        """What a frontmatter value names. A plain name may hold a comma."""
        if len(whole := self.called(value)) == 1:
            return [(Link(value), whole[0])]
        return [(link, self.linked(link, source)) for link in links_in(value)]


def find_node(nodes: Sequence[Node], name: str) -> Node:
    """By name, alias, path or link."""
    finder, name = NodeFinder(nodes), name.strip()
    found = finder.called(name)
    if not found and (link := next(iter(read_inline(name).links), Link(name))).target:
        found = [node] if (node := finder.linked(link)) else []
    if len(found) > 1:
        paths = " and ".join(without_ending(node.path) for node in found)
        raise VaultError(f"{name[:80]!r} fits {paths}. Give the path of the one you mean.")
    if not found:
        hint = suggestion(name, [node.name for node in nodes])
        raise VaultError(
            f"There is no area or project {name[:80]!r}. {hint}"
            "`vaultsync node list --all` shows them, and `vaultsync node add` makes one."
        )
    return found[0]


def find_nodes(nodes: Sequence[Node], names: str | Sequence[str]) -> list[Node]:
    """One text is a list with commas, unless a node has that very name."""
    if isinstance(names, str):
        names = [names] if NodeFinder(nodes).called(names) else as_list(names)
    return [*dict.fromkeys(find_node(nodes, name) for name in names)]
