"""`vault.nodes`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import count

from vaultsync.errors import Problem, VaultError
from vaultsync.index.scan import scan
from vaultsync.notes.edit import add_to_field
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.notes.inert import escaped_text, inert_line, note_link
from vaultsync.notes.node_links import PARENT_KEYS
from vaultsync.notes.parse import is_marked_private
from vaultsync.outbox.message_text import address_of, this_device
from vaultsync.privacy.audience import path_key
from vaultsync.session.call import Api, Call, as_owner
from vaultsync.session.note_cache import NoteFile
from vaultsync.session.note_fields import Fields, with_fields
from vaultsync.store.writes.transaction import Edit
from vaultsync.work.board import read_board
from vaultsync.work.board_writes import (
    any_room,
    calling,
    last_read,
    require_shareable,
    retry_locked,
    save_note,
)
from vaultsync.work.decisions import Decision
from vaultsync.work.drafts import Draft
from vaultsync.work.nodes import node_edits
from vaultsync.work.nodes.node import (
    Hierarchy,
    Node,
    NodeFinder,
    find_node,
    find_nodes,
    read_nodes,
    related,
)
from vaultsync.work.nodes.node_edits import unmarked_under
from vaultsync.work.nodes.node_map import Map, draw
from vaultsync.work.tasks.task import Task
from vaultsync.work.workers import Run


@dataclass(frozen=True)
class SavedNode(Node):
    """A node after a write. `held` says why the saved text is not committed yet."""

    held: Problem | None = None


@dataclass(frozen=True)
class ShownNode(Node):
    """With what is under way in it and below it. `address` opens its note."""

    children: list[str] = field(default_factory=list)
    tasks: list[Task] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    drafts: list[Draft] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    address: str | None = None


class Nodes(Api):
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
        private: bool = False,
        room: str | None = None,
        audience: str = "owner",
    ) -> SavedNode:
        """With `areas` it is a project, and with none an area, unless `type` says otherwise.
        `room` tends it, unless `tended_by` names another."""
        name = node_edits.checked_name(name)
        with calling(self._session, audience, room) as (call, room):
            details = _details(call, room if tended_by is None else tended_by, stands, brief)

            def attempt() -> SavedNode:
                nodes = _read(call)
                parents = find_nodes(nodes, areas)
                kind = node_edits.checked_type(type or ("project" if parents else "area"))
                for same in NodeFinder(nodes).called(name):
                    remedy = "Change it with `vaultsync node set`, or choose another name."
                    raise VaultError(f"{same.path} has that name already. {remedy}")
                hidden = private or is_marked_private(name)
                hidden = hidden or (bool(parents) and all(it.private for it in parents))
                require_shareable(call, hidden)
                links = [note_link(it.path, it.name) for it in parents]
                front: Fields = {"type": kind, "areas": links, **details, "private": hidden}
                text = with_fields(f"# {escaped_text(name)}\n", front)
                file = NoteFile(_free_path(call, name, kind), "")
                held = save_note(call, file, lambda _: text, f"node: add {kind}", room=room)
                return _saved(call, file.path, held)

            return retry_locked(call, attempt)

    def link(
        self, node: str, area: str, *, room: str | None = None, audience: str = "owner"
    ) -> SavedNode:
        """Puts a node under an area, beside any that it has. A cycle is refused."""

        def plan(call: Call, nodes: Sequence[Node], found: Node) -> Edit:
            parent = find_node(nodes, area)
            if parent.path in found.parents:
                return lambda text: text
            node_edits.require_no_cycle(
                _read(as_owner(call)), found, parent, call.audience.is_owner
            )
            link = note_link(parent.path, parent.name)
            return lambda text: add_to_field(text, _spelt(text, PARENT_KEYS[0]), link)

        return self._change(node, "link", plan, room, audience)

    def unlink(
        self, node: str, area: str, *, room: str | None = None, audience: str = "owner"
    ) -> SavedNode:
        def plan(call: Call, nodes: Sequence[Node], found: Node) -> Edit:
            parent, finder = find_node(nodes, area), NodeFinder(_read(as_owner(call)))
            if parent.path not in found.parents:
                raise VaultError(
                    f"{found.name} is not directly under {parent.name}. "
                    "`vaultsync node map` shows the links."
                )
            return lambda text: node_edits.without_parent(text, found, parent, finder)

        return self._change(node, "unlink", plan, room, audience)

    def archive(self, node: str, *, room: str | None = None, audience: str = "owner") -> SavedNode:
        """It leaves the map, the roll-up and its room. Its note, links and tasks stay."""

        def plan(call: Call, nodes: Sequence[Node], found: Node) -> Edit:
            return lambda text: with_fields(text, {} if found.archived else {"archived": True})

        return self._change(node, "archive", plan, room, audience)

    def unarchive(
        self, node: str, *, room: str | None = None, audience: str = "owner"
    ) -> SavedNode:
        def edit(text: str) -> str:
            front = read_frontmatter(text)
            stated = (k for k in ("state", "status") if "archived" in map(_word, front.texts(k)))
            return with_fields(text, {"archived": None, **dict.fromkeys(stated, "active")})

        return self._change(node, "unarchive", lambda *_: edit, room, audience)

    def show(self, node: str, *, room: str | None = None, audience: str = "owner") -> ShownNode:
        with calling(self._session, audience, room) as (call, _):
            picture = read_board(self._session.note_cache, call.settings, call.audience, call.now)
            found = find_node(picture.nodes, node)
            part = picture.under(found)
            return ShownNode(
                **vars(found),
                children=picture.web.children[found.path],
                tasks=part.live_tasks,
                runs=part.runs,
                drafts=part.drafts,
                decisions=part.open_decisions,
                address=address_of(found.path, call.settings, this_device()),
            )

    def map(
        self,
        around: str | None = None,
        *,
        archived: bool = False,
        room: str | None = None,
        audience: str = "owner",
    ) -> Map:
        """All nodes, or one with those above and below it."""
        with calling(self._session, audience, room) as (call, _):
            nodes = _read(call)
            centre = [find_node(nodes, around).path] if around else []
            nodes = [it for it in nodes if archived or not it.archived or it.path in centre]
            web = Hierarchy(nodes)
            near = {*centre, *web.above(centre), *web.below(centre)}
            return draw([it for it in nodes if not centre or it.path in near])

    def _change(
        self,
        name: str,
        verb: str,
        plan: Callable[[Call, Sequence[Node], Node], Edit],
        room: str | None,
        audience: str,
        hides: bool = False,
    ) -> SavedNode:
        with calling(self._session, audience, room) as (call, room):

            def attempt() -> SavedNode:
                node = find_node(nodes := _read(call), name)
                file = last_read(call, node.path)
                if file.note.frontmatter.error:
                    raise VaultError(f"The frontmatter of {node.path} is broken. Mend that first.")
                edit, subject = plan(call, nodes, node), f"node: {verb} {node.type}"
                heirs = (
                    unmarked_under(node, call.session.note_cache, call.settings) if hides else []
                )
                also = dict.fromkeys(heirs, lambda text: with_fields(text, {"private": True}))
                return _saved(
                    call, node.path, save_note(call, file, edit, subject, room=room, also=also)
                )

            return retry_locked(call, attempt)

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
        """None leaves a value as it is, and "" takes it out. `brief="now"` asks for one.

        What lies under a node becomes `private` with it, and does not become shared again with it.
        """

        def plan(call: Call, nodes: Sequence[Node], found: Node) -> Edit:
            require_shareable(call, bool(private))
            marks = {} if private is None else {"private": private}
            if not (fields := {**_details(call, tended_by, stands, brief), **marks}):
                raise VaultError("No change was given. Give a room, a line or a brief to set.")
            return lambda text: with_fields(text, fields)

        return self._change(node, "set", plan, room, audience, hides=bool(private))

    def list(
        self,
        type: str | None = None,
        *,
        archived: bool = False,
        room: str | None = None,
        audience: str = "owner",
    ) -> list[Node]:
        """Areas, then projects. A room gets those that it tends, and those above and below."""
        kind = type and node_edits.checked_type(type)
        with calling(self._session, audience, room) as (call, room):
            nodes = _read(call)
            near = related(nodes, room) if room else None
            live = (it for it in nodes if archived or not it.archived)
            wanted = (it for it in live if not kind or it.type == kind)
            return [it for it in wanted if near is None or it.path in near]


def _read(call: Call) -> list[Node]:
    return read_nodes(call.session.note_cache, call.settings, call.audience)


def _saved(call: Call, path: str, held: Problem | None) -> SavedNode:
    return SavedNode(**vars(find_node(_read(call), path)), held=held)


def _word(text: str) -> str:
    return text.strip().lower()


def _spelt(text: str, key: str) -> str:
    return next((it.key for it in read_frontmatter(text).fields if it.key.lower() == key), key)


def _details(call: Call, room: str | None, stands: str | None, brief: str | None) -> Fields:
    require_shareable(call, is_marked_private(stands))
    return {
        **({} if room is None else {"room": any_room(call, room)}),
        **({} if stands is None else {"stands": inert_line("line", stands)}),
        **({} if brief is None else node_edits.brief_fields(brief)),
    }


def _free_path(call: Call, name: str, kind: str) -> str:
    """Free whatever its case, for the devices whose file system ignores that."""
    paths = (node_edits.path_for(name, kind, call.settings.layout, n) for n in count(1))
    folder = node_edits.path_for(name, kind, call.settings.layout, 1).rpartition("/")[0]
    taken = {path_key(f"{folder}/{it}") for it in scan(call.session.repo.root / folder, ()).stamps}
    return next(path for path in paths if path_key(path) not in taken)
