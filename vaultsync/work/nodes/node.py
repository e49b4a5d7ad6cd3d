"""A node, and how a name or a link leads to one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from vaultsync.errors import Problem, VaultError, suggestion
from vaultsync.index.entity_names import ENTITY_TYPES, FOLDER_PAGES
from vaultsync.index.scan import is_excluded
from vaultsync.notes.encoding import one_line
from vaultsync.notes.frontmatter import as_list
from vaultsync.notes.inline import read_inline
from vaultsync.notes.links import Link, Resolver, name_of, readable, without_ending
from vaultsync.notes.node_links import PARENT_KEYS, breadth_first, links_in, shortest_path
from vaultsync.privacy.audience import Audience, path_key, shared_audience
from vaultsync.session.note_cache import NoteCache, NoteFile
from vaultsync.session.note_fields import is_set, line_of, place_of, word_of
from vaultsync.settings.config import Settings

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


class Hierarchy:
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
    web = Hierarchy([node for node in nodes if not node.archived])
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
    web, found = Hierarchy(nodes), []
    seen: set[str] = set()
    for path in web.nodes:
        if path not in seen and (way := web.way_up(path, path)):
            found.append(way)
            seen.update(node.path for node in way)
    return found


_OTHER_KINDS = (*ENTITY_TYPES, "meeting", "guide", "task", "run", "draft", "decision", "room")


def read_nodes(cache: NoteCache, settings: Settings, audience: Audience) -> list[Node]:
    """Areas, then projects, by name, with the archived ones."""
    found = _read(cache, settings, audience)
    finder = NodeFinder([node for node, _ in found])

    def parents(file: NoteFile) -> tuple[str, ...]:
        named = (node for _, node in _above(file, finder, audience) if node)
        return tuple(dict.fromkeys(it.path for it in named if audience.is_owner or not it.private))

    nodes = (replace(node, parents=parents(file)) for node, file in found)
    seen = (node for node in nodes if audience.is_owner or not node.private)
    return sorted(seen, key=lambda node: (node.type, path_key(node.name), node.path))


def _read(cache: NoteCache, settings: Settings, audience: Audience) -> list[tuple[Node, NoteFile]]:
    """With the private ones, so that a link to one is never taken for a link to its namesake."""
    layout, shared = settings.layout, shared_audience(settings)
    found: dict[str, tuple[Node, NoteFile]] = {}
    for usual, folder in (("area", layout.areas), ("project", layout.projects)):
        for file in cache.under(folder):
            kind = _type_of(file, file.path[len(folder) + 1 :], usual)
            if kind and not is_excluded(file.path, settings.exclude):
                found.setdefault(file.path, (_node_of(file, kind, audience, shared), file))
    return list(found.values())


def _type_of(file: NoteFile, inside: str, usual: str) -> str | None:
    """Projects/Atlas/ holds notes on Atlas, of which only its front page is the node."""
    for stated in file.note.frontmatter.texts("type"):
        if (kind := stated.strip().lower().removesuffix("s")) in (*TYPES, *_OTHER_KINDS):
            return kind if kind in TYPES else None
    *folders, _ = path_key(inside).split("/")
    name = path_key(name_of(inside))
    if not folders:
        return None if name in FOLDER_PAGES else usual
    return usual if len(folders) == 1 and name in (folders[0], *FOLDER_PAGES) else None


def _node_of(file: NoteFile, kind: str, audience: Audience, shared: Audience) -> Node:
    note, stem = file.note, name_of(file.path)
    if stem.lower() in FOLDER_PAGES:
        stem = file.path.split("/")[-2]
    hidden = {k.lower() for it in note.entries if it.private for k, _ in it.attributes}
    is_untitled = note.title.lower() in FOLDER_PAGES or (
        not audience.is_owner and hidden & {"title", "displayname"}
    )
    name = stem if is_untitled else one_line(note.title)
    aliases = note.aliases if audience.is_owner or not hidden & {"alias", "aliases"} else ()
    brief = word_of(file, "brief", audience)
    states = {word_of(file, key, audience) for key in ("state", "status")}
    return Node(
        name=name,
        type=kind,
        path=file.path,
        room=room_of(file, "room", audience),
        stands=line_of(file, "stands", audience),
        archived=is_set(file, "archived", audience) or "archived" in states,
        private=not file.is_for(shared),
        brief="daily" if brief in ("true", "yes", "on") else brief if brief in BRIEF_DAYS else None,
        refresh=is_set(file, "refresh", audience) or brief == "now",
        aliases=tuple(dict.fromkeys(it for it in (stem, *aliases) if it != name)),
    )


def room_of(file: NoteFile, key: str, audience: Audience) -> str | None:
    """`garden`, `#garden` and `[[Rooms/garden]]` are one room."""
    return readable(one_line(file.value(key, audience))).lstrip("#").strip() or None


def _above(
    file: NoteFile, finder: NodeFinder, audience: Audience
) -> list[tuple[Link, Node | None]]:
    values = (value for key in PARENT_KEYS for value in file.values(key, audience))
    return [pair for value in values for pair in finder.named_in(value, file.path)]


def problems(cache: NoteCache, settings: Settings, audience: Audience) -> Iterator[Problem]:
    found = _read(cache, settings, audience)
    finder, card_of = NodeFinder([it for it, _ in found]), {it.path: file for it, file in found}
    nodes = read_nodes(cache, settings, audience)
    for way in cycles(nodes) if settings.rules.nodes != "off" else ():
        names = " > ".join(node.name for node in reversed(way))
        remedy = "Take one link out with `vaultsync node unlink`."
        path, line = way[0].path, place_of(card_of[way[0].path], "areas")
        yield Problem("nodes", f"These nodes form a cycle: {names}.", remedy, path, line, "warning")
    for file in (card_of[node.path] for node in nodes):
        # `area: work` is also how many people label a note, with no node in mind.
        named = (it for v in file.values("areas", audience) for it in finder.named_in(v, file.path))
        if audience.is_owner and any(node is None for _, node in named):
            message, remedy = "`areas` names a note that is no node.", "Mend or remove that link."
            yield Problem("nodes", message, remedy, file.path, place_of(file, "areas"), "warning")
        known = (*BRIEF_DAYS, "now", "true", "yes", "on")
        if is_set(file, "brief", audience) and word_of(file, "brief", audience) not in known:
            message, remedy = "`brief` is not understood.", "Use daily, weekly, monthly or off."
            yield Problem("nodes", message, remedy, file.path, place_of(file, "brief"), "warning")
