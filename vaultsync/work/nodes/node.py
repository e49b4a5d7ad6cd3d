"""A node: how it is read from its note, found by name, and placed among the others.

Whatever a person has typed into the note gives a node, and at worst a warning in `status`.
"""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from vaultsync.errors import Problem, VaultError, suggestion
from vaultsync.index.entity_names import ENTITY_TYPES
from vaultsync.index.scan import is_excluded
from vaultsync.index.view import FOLDER_PAGES
from vaultsync.notes.encoding import one_line
from vaultsync.notes.inline import read_inline
from vaultsync.notes.links import Link, Resolver, name_of, without_ending
from vaultsync.notes.node_links import PARENT_KEYS, breadth_first, links_in, shortest_path
from vaultsync.privacy.audience import Audience, path_key, shared_audience
from vaultsync.session.call import Call
from vaultsync.session.note_cache import NoteFile
from vaultsync.session.note_fields import FieldReader, line_of_key
from vaultsync.session.room_audience import room_key

TYPES = ("area", "project")
BRIEF_DAYS = {"daily": 1, "weekly": 7, "monthly": 30}
_MEANS_DAILY = ("true", "yes", "on")
_OTHER_TYPES = (*ENTITY_TYPES, "meeting", "guide", "task", "run", "draft", "decision", "room")


@dataclass(frozen=True)
class Node:
    """An area or a project. `parents` are paths, and `stands` says how it stands. `brief` says how
    often its brief is due, and `refresh` that it asks for one now."""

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
    """Looks nodes up by path, name, alias or link."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self.by_path = {node.path: node for node in nodes}
        self._resolver = Resolver(self.by_path)
        self._by_path_key = {path_key(without_ending(node.path)): node for node in nodes}
        self._by_name: dict[str, list[Node]] = defaultdict(list)
        for node in nodes:
            for name in set(map(path_key, (node.name, name_of(node.path), *node.aliases))):
                self._by_name[name].append(node)

    def called(self, name: str) -> list[Node]:
        """Returns the node with that path, else those with that name, else with that alias."""
        if node := self.by_path.get(name) or self._by_path_key.get(path_key(without_ending(name))):
            return [node]
        key = path_key(one_line(name))
        nodes = self._by_name.get(key, [])
        return [node for node in nodes if path_key(node.name) == key] or nodes

    def linked(self, link: Link, source: str = "") -> Node | None:
        if path := self._resolver.resolve(link, source):
            return self.by_path[path]
        return next(iter(self.called(link.target)), None)

    def named_in(self, values: Iterable[str], source: str) -> Iterator[tuple[Link, Node | None]]:
        """Yields each link or name in the frontmatter values of a note, with its node."""
        for value in values:
            # A name may hold a comma, so the whole value is tried before it is split.
            if len(nodes := self.called(value)) == 1:
                yield Link(value), nodes[0]
            else:
                yield from ((link, self.linked(link, source)) for link in links_in(value))


def find_node(nodes: Sequence[Node], name: str) -> Node:
    """Returns the one node with that name, alias, path or link, or raises VaultError."""
    finder, name = NodeFinder(nodes), name.strip()
    matches = finder.called(name)
    if not matches and (link := next(iter(read_inline(name).links), Link(name))).target:
        matches = [node] if (node := finder.linked(link)) else []
    if len(matches) > 1:
        paths = " and ".join(without_ending(node.path) for node in matches)
        raise VaultError(f"{name[:80]!r} fits {paths}. Give the path of the one you mean.")
    if not matches:
        hint = suggestion(name, [node.name for node in nodes])
        raise VaultError(
            f"There is no area or project {name[:80]!r}. {hint}"
            "`vaultsync node list --all` shows them, and `vaultsync node add` makes one."
        )
    return matches[0]


class Hierarchy:
    """What lies above and below each node, by path. It ignores a parent that is not among the
    nodes, and every walk ends even where a hand edit has made a cycle."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self.nodes = {node.path: node for node in nodes}
        self.parents: dict[str, list[str]] = {}
        self.children: dict[str, list[str]] = defaultdict(list)
        for path, node in self.nodes.items():
            self.parents[path] = [parent for parent in node.parents if parent in self.nodes]
            for parent in self.parents[path]:
                self.children[parent].append(path)

    def above(self, paths: Iterable[str]) -> set[str]:
        return {path for path, _ in breadth_first(paths, self.parents.__getitem__)}

    def below(self, paths: Iterable[str]) -> set[str]:
        return {path for path, _ in breadth_first(paths, self.children.__getitem__)}

    def around(self, paths: Sequence[str]) -> set[str]:
        """Returns these paths, and all those above and below them."""
        return {*paths, *self.above(paths), *self.below(paths)}

    def way_up(self, start: str, end: str) -> list[Node]:
        return [self.nodes[path] for path in shortest_path(start, end, self.parents.__getitem__)]

    def tops(self) -> list[str]:
        """Returns the nodes with no parent, and one of each cycle that lies under none of those."""
        tops = [path for path, parents in self.parents.items() if not parents]
        seen = {*tops, *self.below(tops)}
        for path in self.nodes:
            if path not in seen and self.above([path]) <= (below := self.below([path])):
                tops.append(path)
                seen |= below
        return tops

    def cycles(self) -> Iterator[list[Node]]:
        """Yields each cycle once, as the way from a node up to itself."""
        seen: set[str] = set()
        for path in self.nodes:
            if path not in seen and (way := self.way_up(path, path)):
                seen.update(node.path for node in way)
                yield way


def related_paths(nodes: Sequence[Node], room: str) -> set[str]:
    """Returns the paths of the live nodes that a room tends, and of those above and below them."""
    live = [node for node in nodes if not node.archived]
    return Hierarchy(live).around([n.path for n in live if room_key(n.room) == room_key(room)])


def read_nodes(call: Call) -> list[Node]:
    """Returns the areas and then the projects, sorted by name. Archived ones are included."""
    files, is_owner = _node_files(call), call.audience.is_owner
    finder, nodes = NodeFinder([*files]), []
    for node, file in files.items():
        if is_owner or not node.private:
            fields = FieldReader(file, call.audience)
            values = (value for key in PARENT_KEYS for value in fields.all(key))
            parents = (parent for _, parent in finder.named_in(values, file.path) if parent)
            paths = (parent.path for parent in parents if is_owner or not parent.private)
            nodes.append(replace(node, parents=tuple(dict.fromkeys(paths))))
    return sorted(nodes, key=lambda node: (node.type, path_key(node.name), node.path))


def _node_files(call: Call) -> dict[Node, NoteFile]:
    """Private nodes are included, so that a link to one never leads to another of that name."""
    layout = call.settings.layout
    shared = shared_audience(call.settings) if call.audience.is_owner else call.audience
    by_path: dict[str, tuple[Node, NoteFile]] = {}
    for default_type, folder in (("area", layout.areas), ("project", layout.projects)):
        for file in call.notes.under(folder):
            type = _type_of(file, file.path[len(folder) + 1 :], default_type)
            if type and not is_excluded(file.path, call.settings.exclude):
                by_path.setdefault(file.path, (_node_of(file, type, call.audience, shared), file))
    return dict(by_path.values())


def _type_of(file: NoteFile, path_in_folder: str, default: str) -> str | None:
    """Returns None for a note that is no node. In Projects/Atlas/, only the front page is one."""
    for stated in file.note.frontmatter.texts("type"):
        if (type := stated.strip().lower().removesuffix("s")) in (*TYPES, *_OTHER_TYPES):
            return type if type in TYPES else None
    *folders, _ = path_key(path_in_folder).split("/")
    name = path_key(name_of(path_in_folder))
    if not folders:
        return None if name in FOLDER_PAGES else default
    return default if len(folders) == 1 and name in (folders[0], *FOLDER_PAGES) else None


def _node_of(file: NoteFile, type: str, audience: Audience, shared: Audience) -> Node:
    note, fields, file_name = file.note, FieldReader(file, audience), name_of(file.path)
    if file_name.lower() in FOLDER_PAGES:
        file_name = file.path.split("/")[-2]
    hidden = (entry for entry in note.entries if entry.private and not audience.is_owner)
    hidden_keys = {key.lower() for entry in hidden for key, _ in entry.attributes}
    is_untitled = note.title.lower() in FOLDER_PAGES or hidden_keys & {"title", "displayname"}
    name = file_name if is_untitled else one_line(note.title)
    aliases = () if hidden_keys & {"alias", "aliases"} else note.aliases
    brief = fields.word("brief")
    return Node(
        name=name,
        type=type,
        path=file.path,
        room=fields.room("room"),
        stands=fields.joined("stands"),
        archived=fields.is_set("archived") or "archived" in map(fields.word, ("state", "status")),
        private=not file.is_for(shared),
        brief="daily" if brief in _MEANS_DAILY else brief if brief in BRIEF_DAYS else None,
        refresh=fields.is_set("refresh") or brief == "now",
        aliases=tuple(dict.fromkeys(alias for alias in (file_name, *aliases) if alias != name)),
    )


def node_problems(call: Call) -> Iterator[Problem]:
    every_node, nodes = _node_files(call), read_nodes(call)
    finder, files = NodeFinder([*every_node]), {file.path: file for file in every_node.values()}

    def warning(node: Node, key: str, message: str, remedy: str) -> Problem:
        line = line_of_key(files[node.path], key)
        return Problem("nodes", message, remedy, node.path, line, "warning")

    for way in Hierarchy(nodes).cycles() if call.settings.rules.nodes != "off" else ():
        message = f"These nodes form a cycle: {' > '.join(node.name for node in reversed(way))}."
        link = shlex.join(node.name for node in [*way, way[0]][:2])
        remedy = f"Take one link out, as with `vaultsync node unlink {link}`."
        yield warning(way[0], "areas", message, remedy)
    for node in nodes:
        fields = FieldReader(files[node.path], call.audience)
        # `area` is not checked, since many people use it to label a note with no node in mind.
        parents = finder.named_in(fields.all("areas"), node.path)
        if call.audience.is_owner and not all(parent for _, parent in parents):
            message = "`areas` names a note that is no node."
            yield warning(node, "areas", message, "Mend or remove that link.")
        if fields.is_set("brief") and not node.brief and fields.word("brief") != "now":
            remedy = "Use daily, weekly, monthly or off."
            yield warning(node, "brief", "`brief` is not understood.", remedy)
