"""What runs, drafts and decisions share: a uid, a file name, a room, a node and privacy."""

import datetime
import hashlib
import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from vaultsync.errors import Problem, VaultError, suggestion
from vaultsync.index.entity_names import FOLDER_PAGES
from vaultsync.notes.encoding import one_line
from vaultsync.notes.inert import display_text
from vaultsync.notes.links import name_of, without_ending
from vaultsync.notes.parse import without_private_tag
from vaultsync.privacy.audience import Audience, path_key, shared_audience
from vaultsync.session.note_cache import NoteCache, NoteFile
from vaultsync.session.note_fields import line_of, place_of, word_of
from vaultsync.settings.config import Layout, Settings
from vaultsync.work.nodes.node import NodeFinder, read_nodes, room_of

_UID = re.compile(r"[A-Za-z][\w-]{1,39}", re.ASCII)
_NAME_BYTES = 60


@dataclass(frozen=True)
class Item:
    """`node` is a path. Until its first change, a hand-made note has a uid made from its name."""

    uid: str
    path: str
    title: str
    state: str
    room: str | None
    node: str | None
    private: bool
    date: datetime.date | None


_Item = TypeVar("_Item", bound=Item)


@dataclass(frozen=True)
class Kind:
    """The first of the `states` is that of a new one. `synonyms` are what people type for them."""

    name: str
    command: str
    states: tuple[str, ...]
    synonyms: Mapping[str, str]

    def folder(self, layout: Layout) -> str:
        return str(getattr(layout, f"{self.name}s"))

    def state_named(self, word: str) -> str | None:
        word = word.strip().lower()
        return word if word in self.states else self.synonyms.get(word)

    def checked_state(self, word: str) -> str:
        if state := self.state_named(word):
            return state
        hint, states = suggestion(word, self.states), ", ".join(self.states)
        raise VaultError(f"A {self.name} has no state {word[:40]!r}. {hint}Use {states}.")

    def new(self, title: str, day: datetime.date, layout: Layout) -> tuple[str, str]:
        """A uid and a path. The uid is in the path, so no other device can choose that one."""
        uid = f"{self.name[0]}{secrets.token_hex(5)}"
        words = " ".join(re.findall(r"[^\W_]+", without_private_tag(display_text(title))))
        name = words.encode()[:_NAME_BYTES].decode(errors="ignore")
        return uid, f"{self.folder(layout)}/{' '.join([str(day), *name.split(), uid])}.md"

    def find(self, items: Sequence[_Item], name: str) -> _Item:
        """By uid, path, link or whole title."""
        key = path_key(one_line(name))
        ending = "/" + without_ending(key.strip("[]").partition("|")[0])
        found = (
            [it for it in items if it.uid.lower() == key]
            or [it for it in items if f"/{path_key(without_ending(it.path))}".endswith(ending)]
            or [it for it in items if key in (path_key(it.title), path_key(display_text(it.title)))]
        )
        if len(found) > 1:
            paths = " and ".join(it.path for it in found)
            raise VaultError(f"{name[:80]!r} fits {paths}. Give the path of the one you mean.")
        if not found:
            raise VaultError(
                f"There is no {self.name} {name[:80]!r}. `vaultsync {self.command} list --state "
                "all` shows them, and `vaultsync status` any that cannot be read."
            )
        return found[0]


def read_items(
    kind: Kind, cache: NoteCache, settings: Settings, audience: Audience
) -> list[tuple[Item, NoteFile]]:
    """Oldest first."""
    if not (own := [it for it in _cards_of(kind, cache, settings) if _is_of(kind, it)]):
        return []
    shared = shared_audience(settings)
    finder = NodeFinder(read_nodes(cache, settings, Audience.named("owner", settings)))
    found = ((_item_of(kind, file, finder, audience, shared), file) for file in own)
    seen = (pair for pair in found if audience.is_owner or not pair[0].private)
    return sorted(seen, key=lambda pair: (pair[0].date or datetime.date.min, pair[0].path))


def _cards_of(kind: Kind, cache: NoteCache, settings: Settings) -> list[NoteFile]:
    found = cache.under(kind.folder(settings.layout))
    return [file for file in found if name_of(file.path).lower() not in FOLDER_PAGES]


def _is_of(kind: Kind, file: NoteFile) -> bool:
    """An adopted Drafts/ or Decisions/ folder is full of notes that wait for nobody."""
    front = file.note.frontmatter
    types = [it.strip().lower() for it in front.texts("type")]
    return not front.error and (kind.name in types or (not types and bool(front.texts("uid"))))


def _item_of(
    kind: Kind, file: NoteFile, finder: NodeFinder, audience: Audience, shared: Audience
) -> Item:
    note = file.note
    values = note.frontmatter.texts("node")
    named = [pair for value in values for pair in finder.named_in(value, file.path)]
    is_open = [
        not node.private if node else "/" not in link.target or shared.sees(link.target)
        for link, node in named
    ]
    nodes = [node for _, node in named if node and (audience.is_owner or not node.private)]
    hides_field = any(entry.private and entry.kind == "field" for entry in note.entries)
    uid = file.value("uid", audience)
    digest = hashlib.sha256(path_key(name_of(file.path)).encode()).hexdigest()
    return Item(
        uid=uid if _UID.fullmatch(uid) else f"{kind.name[0]}{digest[:10]}",
        path=file.path,
        title=line_of(file, "title", audience) or one_line(note.title),
        state=kind.state_named(_state_typed(file, audience)) or kind.states[0],
        room=room_of(file, "room", audience),
        node=nodes[0].path if nodes else None,
        private=not file.is_for(shared) or hides_field or bool(named and not any(is_open)),
        date=note.date,
    )


def _state_typed(file: NoteFile, audience: Audience) -> str:
    return word_of(file, "state", audience) or word_of(file, "status", audience)


def problems(
    kind: Kind, cache: NoteCache, settings: Settings, audience: Audience, seen: Sequence[Item]
) -> Iterator[Problem]:
    """Frontmatter that does not parse is reported with every other note's."""
    paths = {item.path for item in seen}
    first: dict[str, str] = {}
    for item, file in read_items(kind, cache, settings, audience):
        if item.path not in paths:
            continue
        if (typed := _state_typed(file, audience)) and not kind.state_named(typed):
            message = f"Its state is not understood, and counts as {kind.states[0]}."
            remedy = f"Use {', '.join(kind.states)}."
            yield Problem(kind.name, message, remedy, item.path, place_of(file, "state"), "warning")
        if (other := first.setdefault(item.uid, item.path)) != item.path:
            message, remedy = f"{other} has the same uid.", "Take the `uid` line out of the copy."
            yield Problem(kind.name, message, remedy, item.path, place_of(file, "uid"), "warning")
