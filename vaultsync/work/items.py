"""What runs, drafts and decisions have in common: how they are read, found, listed and checked."""

import datetime
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from vaultsync.errors import Problem, VaultError, require_choice
from vaultsync.hashing import short_hash
from vaultsync.index.view import FOLDER_PAGES
from vaultsync.notes.encoding import one_line
from vaultsync.notes.inert import display_text
from vaultsync.notes.links import name_of, without_ending
from vaultsync.privacy.audience import Audience, path_key, shared_audience
from vaultsync.session.call import Call, as_owner
from vaultsync.session.note_cache import NoteFile
from vaultsync.session.note_fields import FieldReader, line_of_key
from vaultsync.session.room_audience import room_for, room_key
from vaultsync.settings.config import Layout
from vaultsync.work.nodes.node import Hierarchy, NodeFinder, find_node, read_nodes

if TYPE_CHECKING:
    from vaultsync.work.tasks.task import Task

_UID = re.compile(r"[A-Za-z][\w-]{1,39}", re.ASCII)


@dataclass(frozen=True)
class Item:
    """A run, a draft or a decision. `node` is a path.

    Until its first change, a hand-made note has a uid that is derived from its file name.
    """

    uid: str
    path: str
    title: str
    state: str
    room: str | None
    node: str | None
    private: bool
    date: datetime.date | None


_Item = TypeVar("_Item", bound=Item)
_Saved = TypeVar("_Saved", bound=Item)
_Work = TypeVar("_Work", bound="Item | Task")


@dataclass(frozen=True)
class Kind(Generic[_Item, _Saved]):
    """A kind of item. A new one is in the first of the `states`. `synonyms` maps the other words
    that people type to states, and `command` is the CLI's command for the kind. `read` returns the
    items that a call may see, and `saved_type` is the type of one after a write."""

    name: str
    command: str
    states: tuple[str, ...]
    synonyms: Mapping[str, str]
    read: Callable[[Call], list[_Item]]
    saved_type: Callable[..., _Saved]

    def folder(self, layout: Layout) -> str:
        return str(getattr(layout, f"{self.name}s"))

    def state_named(self, word: str) -> str | None:
        word = word.strip().lower()
        return word if word in self.states else self.synonyms.get(word)

    def find(self, call: Call, name: str) -> _Item:
        """Returns the one item with that uid, path, link or whole title, or raises VaultError."""
        items, key = self.read(call), path_key(one_line(name))
        matches = (
            [item for item in items if item.uid.lower() == key]
            or [item for item in items if is_link_to(key, item.path)]
            or [i for i in items if key in (path_key(i.title), path_key(display_text(i.title)))]
        )
        return only_match(matches, name, self.name, f"{self.command} list --state all")

    def saved(self, call: Call, name: str, held: Problem | None) -> _Saved:
        return self.saved_type(**vars(self.find(call, name)), held=held)

    def select(self, call: Call, state: str | None, node: str | None) -> list[_Item]:
        """Returns the items in that state, in or below that node. `state` may be `all`, and by
        default is that of a new item."""
        items = self.read(call)
        if state != "all":
            word = state or self.states[0]
            state = self.state_named(word) or checked_choice("state", word, self.states)
            items = [item for item in items if item.state == state]
        if node:
            paths = paths_under(call, node)
            items = [item for item in items if item.node in paths]
        return items


def paths_under(call: Call, name: str, below: bool = True) -> set[str]:
    """The path of the node with that name, and of each node `below` it."""
    nodes = read_nodes(call)
    top = find_node(nodes, name).path
    return {top, *Hierarchy(nodes).below([top])} if below else {top}


def only_match(matches: Sequence[_Work], name: str, what: str, list_command: str) -> _Work:
    """Returns the one match for `name`, or raises a VaultError that says how to find it."""
    if len(matches) > 1:
        paths = " and ".join(match.path for match in matches)
        raise VaultError(f"{name[:80]!r} fits {paths}. Give the path of the one you mean.")
    if not matches:
        raise VaultError(
            f"There is no {what} {name[:80]!r}. `vaultsync {list_command}` shows them, "
            "and `vaultsync status` any that cannot be read."
        )
    return matches[0]


def is_link_to(link: str, path: str) -> bool:
    """Whether a wikilink, or the end of a path, names the note at `path`."""
    target = without_ending(link.strip("[]").partition("|")[0])
    return path_key(f"/{without_ending(path)}").endswith(path_key(f"/{target}"))


def involves_caller(call: Call, *rooms: str | None) -> bool:
    """Whether the call comes from one of the rooms. A call from no room is involved in all."""
    return call.room is None or room_key(call.room) in map(room_key, rooms)


def room_name(call: Call, room: str | None) -> str | None:
    """Returns the name as the room's note spells it. Any caller may name any room as the one that
    asked or that tends a node, since that reveals nothing of the room."""
    return room_for(as_owner(call), room).name if room else None


def checked_choice(what: str, text: str, choices: Sequence[str]) -> str:
    require_choice(what, word := text.strip().lower(), choices)
    return word


def require_shareable(call: Call, is_private: bool) -> None:
    if is_private and not call.audience.is_owner:
        raise VaultError("The shared audience cannot write what is private. Write as the owner.")


def read_items(call: Call, kind: Kind[Any, Any]) -> list[tuple[Item, NoteFile]]:
    """Returns the items that the call may see, oldest first, each with its note."""
    folder = kind.folder(call.settings.layout)
    if not (files := [file for file in call.notes.under(folder) if _is_of_kind(file, kind)]):
        return []
    finder, shared = NodeFinder(read_nodes(as_owner(call))), shared_audience(call.settings)
    items = ((_item_of(file, kind, finder, call.audience, shared), file) for file in files)
    visible = ((item, file) for item, file in items if call.audience.is_owner or not item.private)
    return sorted(visible, key=lambda pair: (pair[0].date or datetime.date.min, pair[0].path))


def _is_of_kind(file: NoteFile, kind: Kind[Any, Any]) -> bool:
    """A type or a uid is needed, since an adopted Drafts/ or Decisions/ holds ordinary notes."""
    front = file.note.frontmatter
    if front.error or name_of(file.path).lower() in FOLDER_PAGES:
        return False
    types = [type.strip().lower() for type in front.texts("type")]
    return kind.name in types if types else bool(front.texts("uid"))


def _item_of(
    file: NoteFile, kind: Kind[Any, Any], finder: NodeFinder, audience: Audience, shared: Audience
) -> Item:
    note, fields = file.note, FieldReader(file, audience)
    links = list(finder.named_in(note.frontmatter.texts("node"), file.path))
    has_only_private_nodes = bool(links) and all(
        node.private if node else "/" in link.target and not shared.sees(link.target)
        for link, node in links
    )
    has_private_field = any(entry.private and entry.kind == "field" for entry in note.entries)
    nodes = (node for _, node in links if node and (audience.is_owner or not node.private))
    if not _UID.fullmatch(uid := fields.first("uid")):
        uid = kind.name[0] + short_hash(path_key(name_of(file.path)), size=10)
    return Item(
        uid=uid,
        path=file.path,
        title=fields.joined("title") or one_line(note.title),
        state=kind.state_named(_typed_state(fields)) or kind.states[0],
        room=fields.room("room"),
        node=next((node.path for node in nodes), None),
        private=not file.is_for(shared) or has_private_field or has_only_private_nodes,
        date=note.date,
    )


def _typed_state(fields: FieldReader) -> str:
    return fields.word("state") or fields.word("status")


def item_problems(call: Call, kind: Kind[Any, Any]) -> Iterator[Problem]:
    """Reports unknown states and repeated uids. The index reports broken frontmatter."""
    path_of_uid: dict[str, str] = {}
    for item in kind.read(call):
        if not (file := call.notes.last_read(item.path)):
            continue
        faults = {}
        if (word := _typed_state(FieldReader(file, call.audience))) and not kind.state_named(word):
            message = f"Its state is not understood, and counts as {kind.states[0]}."
            faults["state"] = message, f"Use {', '.join(kind.states)}."
        if (other := path_of_uid.setdefault(item.uid, item.path)) != item.path:
            faults["uid"] = f"{other} has the same uid.", "Take the `uid` line out of the copy."
        for key, fault in faults.items():
            yield Problem(kind.name, *fault, item.path, line_of_key(file, key), "warning")
