"""`vault.nodes`, and the map that it draws."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from vaultsync.errors import Problem, VaultError
from vaultsync.index import graph_export
from vaultsync.notes.frontmatter import as_list
from vaultsync.notes.inert import display_text, escaped_text, note_link
from vaultsync.notes.parse import is_marked_private
from vaultsync.outbox.message_text import address_of, this_device
from vaultsync.screening.screener import Screener
from vaultsync.session.call import Call, as_owner
from vaultsync.session.note_cache import NoteFile
from vaultsync.session.note_fields import Fields, with_fields
from vaultsync.session.room_audience import RoomApi, is_private_work
from vaultsync.store.writes.transaction import Edit
from vaultsync.work.board import read_board
from vaultsync.work.board_writes import last_read, retry_locked, save_note
from vaultsync.work.daily_lines import edits_to_hide
from vaultsync.work.decisions import Decision
from vaultsync.work.drafts import Draft
from vaultsync.work.items import checked_choice, require_shareable
from vaultsync.work.nodes import node_edits
from vaultsync.work.nodes.node import (
    TYPES,
    Hierarchy,
    Node,
    NodeFinder,
    find_node,
    read_nodes,
    related_paths,
)
from vaultsync.work.tasks.task import Task
from vaultsync.work.workers import Run


@dataclass(frozen=True)
class SavedNode(Node):
    """A node after a write. `held` says why the saved text is not committed yet."""

    held: Problem | None = None


@dataclass(frozen=True)
class ShownNode(Node):
    """A node with the work that is under way in it and below it. `address` opens its note."""

    children: list[str] = field(default_factory=list)
    tasks: list[Task] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    drafts: list[Draft] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    address: str | None = None


@dataclass(frozen=True)
class Map:
    """The nodes, drawn as a tree and as Mermaid."""

    nodes: list[Node]
    tree: str
    mermaid: str


def _change(
    call: Call, name: str, verb: str, plan: Callable[[Node], Edit], makes_private: bool = False
) -> SavedNode:
    """Finds the node, and saves the edit that `plan` returns for it."""

    def attempt() -> SavedNode:
        node = find_node(read_nodes(call), name)
        file = last_read(call, node.path)
        if file.note.frontmatter.error:
            raise VaultError(f"The frontmatter of {node.path} is broken. Mend that first.")
        edit = plan(node)
        below = node_edits.paths_to_make_private(call, node) if makes_private else []
        also: dict[str, Edit] = dict.fromkeys(
            below, lambda text: with_fields(text, {"private": True})
        )
        also |= edits_to_hide(call, [node.path, *below]) if makes_private else {}
        held = save_note(call, file, edit, f"node: {verb} {node.type}", also=also)
        return _saved(call, node.path, held)

    return retry_locked(call, attempt)


def _saved(call: Call, path: str, held: Problem | None) -> SavedNode:
    return SavedNode(**vars(find_node(read_nodes(call), path)), held=held)


def _find_all(nodes: Sequence[Node], names: str | Sequence[str]) -> list[Node]:
    """A single text is a list with commas, unless a node has that very name."""
    if isinstance(names, str):
        names = [names] if NodeFinder(nodes).called(names) else as_list(names)
    return [*dict.fromkeys(find_node(nodes, name) for name in names)]


class Nodes(RoomApi):
    """`room` is the room that the call comes from, and `tended_by` the room that tends a node."""

    def add(
        self,
        name: str,
        type: str | None = None,
        *,
        areas: str | Sequence[str] = (),
        tended_by: str | None = None,
        stands: str | None = None,
        brief: str | None = None,
        private: bool | None = None,
        room: str | None = None,
        audience: str = "owner",
    ) -> SavedNode:
        """Adds a project under `areas`, or with none an area, unless `type` says otherwise.

        `room` tends it, unless `tended_by` names another.
        """
        name = node_edits.checked_name(name)
        with self._call(room, audience) as call:
            Screener(call).check_names(name)
            tended_by = call.room if tended_by is None else tended_by
            details = node_edits.checked_details(call, tended_by, stands, brief)
            private = is_private_work(call, private, handed_to=tended_by)

            def attempt() -> SavedNode:
                nodes = read_nodes(call)
                parents = _find_all(nodes, areas)
                default_type = "project" if parents else "area"
                kind = checked_choice("node type", type or default_type, TYPES)
                if namesakes := NodeFinder(nodes).called(name):
                    remedy = "Change it with `vaultsync node set`, or choose another name."
                    raise VaultError(f"{namesakes[0].path} has that name already. {remedy}")
                has_private_parents = bool(parents) and all(node.private for node in parents)
                is_private = private or is_marked_private(name) or has_private_parents
                require_shareable(call, is_private)
                links = [note_link(node.path, node.name) for node in parents]
                fields: Fields = {"type": kind, "areas": links, **details, "private": is_private}
                text = with_fields(f"# {escaped_text(name)}\n", fields)
                path = node_edits.free_path(call, name, kind)
                held = save_note(call, NoteFile(path, ""), lambda _: text, f"node: add {kind}")
                return _saved(call, path, held)

            return retry_locked(call, attempt)

    def link(
        self, node: str, area: str, *, room: str | None = None, audience: str = "owner"
    ) -> SavedNode:
        """Puts a node under an area, beside any that it has. A cycle is refused."""

        def plan(child: Node) -> Edit:
            parent = find_node(read_nodes(call), area)
            if parent.path in child.parents:
                return lambda text: text
            node_edits.require_no_cycle(call, child, parent)
            return lambda text: node_edits.with_parent(text, parent)

        with self._call(room, audience) as call:
            return _change(call, node, "link", plan)

    def unlink(
        self, node: str, area: str, *, room: str | None = None, audience: str = "owner"
    ) -> SavedNode:
        """Takes a node out from under one of its areas."""

        def plan(child: Node) -> Edit:
            parent, all_nodes = find_node(read_nodes(call), area), read_nodes(as_owner(call))
            if parent.path not in child.parents:
                raise VaultError(
                    f"{child.name} is not directly under {parent.name}. "
                    "`vaultsync node map` shows the links."
                )
            return lambda text: node_edits.without_parent(text, child, parent, all_nodes)

        with self._call(room, audience) as call:
            return _change(call, node, "unlink", plan)

    def archive(self, node: str, *, room: str | None = None, audience: str = "owner") -> SavedNode:
        """Takes a node off the map, the roll-up and its room. Its note, links and tasks stay."""

        def plan(current: Node) -> Edit:
            return lambda text: with_fields(text, {} if current.archived else {"archived": True})

        with self._call(room, audience) as call:
            return _change(call, node, "archive", plan)

    def unarchive(
        self, node: str, *, room: str | None = None, audience: str = "owner"
    ) -> SavedNode:
        """Brings an archived node back."""
        with self._call(room, audience) as call:
            return _change(call, node, "unarchive", lambda _: node_edits.unarchived)

    def show(self, node: str, *, room: str | None = None, audience: str = "owner") -> ShownNode:
        """Returns a node with the work that is under way in it and below it."""
        with self._call(room, audience) as call:
            board = read_board(call)
            top = find_node(board.nodes, node)
            part = board.under(top)
            return ShownNode(
                **vars(top),
                children=board.hierarchy.children[top.path],
                tasks=part.live_tasks,
                runs=part.runs,
                drafts=part.drafts,
                decisions=part.open_decisions,
                address=address_of(top.path, this_device().links),
            )

    def map(
        self,
        around: str | None = None,
        *,
        archived: bool = False,
        room: str | None = None,
        audience: str = "owner",
    ) -> Map:
        """Draws all nodes, or the node `around` with those above and below it."""
        with self._call(room, audience) as call:
            nodes = read_nodes(call)
            centre = [find_node(nodes, around).path] if around else []
            nodes = [node for node in nodes if archived or not node.archived or node.path in centre]
            near = Hierarchy(nodes).around(centre)
            return _draw([node for node in nodes if not centre or node.path in near])

    # These two are last, since their names hide built-ins from the annotations below them.
    def set(
        self,
        node: str,
        *,
        tended_by: str | None = None,
        stands: str | None = None,
        brief: str | None = None,
        private: bool | None = None,
        room: str | None = None,
        audience: str = "owner",
    ) -> SavedNode:
        """Changes a node. None leaves a value as it is, and "" takes it out.

        `brief="now"` asks for one brief. What lies under a node becomes `private` with it, but does
        not become shared again with it.
        """

        def plan(_: Node) -> Edit:
            require_shareable(call, bool(private))
            privacy = {} if private is None else {"private": private}
            fields = {**node_edits.checked_details(call, tended_by, stands, brief), **privacy}
            if not fields:
                raise VaultError("No change was given. Give a room, a line or a brief to set.")
            return lambda text: with_fields(text, fields)

        with self._call(room, audience) as call:
            return _change(call, node, "set", plan, makes_private=bool(private))

    def list(
        self,
        type: str | None = None,
        *,
        archived: bool = False,
        room: str | None = None,
        audience: str = "owner",
    ) -> list[Node]:
        """Lists areas, then projects. A room gets those it tends, and those above and below."""
        types = [checked_choice("node type", type, TYPES)] if type else TYPES
        with self._call(room, audience) as call:
            nodes = read_nodes(call)
            near = related_paths(nodes, call.room) if call.room else None
            return [
                node
                for node in nodes
                if node.type in types
                and (archived or not node.archived)
                and (near is None or node.path in near)
            ]


def _draw(nodes: Sequence[Node]) -> Map:
    hierarchy = Hierarchy(nodes)
    boxes = [graph_export.Node(node.path, _label(node), node.type, node.path) for node in nodes]
    pairs = ((parent, path) for path, parents in hierarchy.parents.items() for parent in parents)
    arrows = [graph_export.Edge(parent, path, "links to") for parent, path in pairs]
    return Map([*nodes], _tree(hierarchy), graph_export.GraphData(boxes, arrows).mermaid())


def _label(node: Node) -> str:
    marks = [f"room {node.room}"] * bool(node.room) + ["archived"] * node.archived
    return f"{node.name} ({', '.join(marks)})" if marks else node.name


def _tree(hierarchy: Hierarchy) -> str:
    """A node with two parents is drawn out under the first, so the tree has a line per link."""
    lines, drawn = [], set()
    todo = [(path, "", "") for path in reversed(hierarchy.tops())]
    while todo:
        path, branch, indent = todo.pop()
        node = hierarchy.nodes[path]
        if path in drawn:
            lines.append(f"{branch}{node.name} (see above)")
            continue
        drawn.add(path)
        lines.append(
            f"{branch}{_label(node)}{f': {display_text(node.stands)}' if node.stands else ''}"
        )
        for later, child in enumerate(reversed(hierarchy.children[path])):
            marks = ("├── ", "│   ") if later else ("└── ", "    ")
            todo.append((child, indent + marks[0], indent + marks[1]))
    return "\n".join(lines)
