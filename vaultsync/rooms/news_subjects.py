"""How all things stand, as one room may know it: what its catch-up compares with what it saw."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial

from vaultsync.notes.inert import display_text
from vaultsync.notes.task_format import PERSON
from vaultsync.notes.task_states import LIVE
from vaultsync.outbox.message_text import escape_markers
from vaultsync.privacy.audience import Audience
from vaultsync.rooms import room_note
from vaultsync.rooms.room_note import DIGEST, RoomLine
from vaultsync.session.note_cache import NoteCache
from vaultsync.session.room_audience import Room, read_rooms, room_key
from vaultsync.settings.config import Settings
from vaultsync.work.decisions import read_decisions
from vaultsync.work.drafts import read_drafts
from vaultsync.work.items import Item
from vaultsync.work.nodes.node import Node, neighbours, read_nodes, related
from vaultsync.work.tasks.task import read_tasks
from vaultsync.work.workers import read_runs

Facts = Mapping[str, str]


@dataclass(frozen=True)
class Subject:
    """A change to its `facts` is news, which `tell` words from the facts as they were.

    `maker` is the room that last touched it, as far as its note says.
    """

    kind: str
    uid: str
    path: str
    facts: Facts
    tell: Callable[[Facts, Facts], str]
    day: date | None = None
    maker: str | None = None
    about: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        return f"{self.kind}:{self.uid}"

    @property
    def signature(self) -> str:
        return json.dumps(self.facts, separators=(",", ":"))


class RoomScope:
    def __init__(
        self, cache: NoteCache, settings: Settings, audience: Audience, room: Room
    ) -> None:
        self._asked, self.room = (cache, settings, audience), room

    @cached_property
    def _nodes(self) -> list[Node]:
        return read_nodes(*self._asked)

    @cached_property
    def _related(self) -> set[str]:
        return related(self._nodes, self.room.name)

    @cached_property
    def _linked(self) -> set[str]:
        return {room_key(name) for name in neighbours(self._nodes, self.room.name)}

    def concerns(self, kind: str, facts: Facts) -> bool:
        if self.room.is_hub or facts.get("node") in self._related:
            return True
        if self.room.key in (room_key(facts.get(key)) for key in ("owner", "room", "asker")):
            return True
        # A linked room may also tend a node that has nothing to do with this one.
        is_linked = room_key(facts.get("room")) in self._linked
        return is_linked and kind != "task" and "node" not in facts

    def is_on_its_plate(self, thing: Subject) -> bool:
        is_own = room_key(thing.facts.get("owner")) == self.room.key
        return is_own and thing.facts.get("state") in LIVE

    def things(self) -> Iterator[Subject]:
        cache, settings, audience = self._asked
        notes = {file.path: file for file in cache.under(settings.layout.rooms)}
        for room in read_rooms(cache, settings):
            if room.key != self.room.key:
                file = notes.get(room.path)
                yield from (_of_line(room, it) for it in room_note.lines_of(file, room, audience))
        for task in read_tasks(*self._asked):
            facts = _facts(
                task, "id title state owner node due priority action needs next", asker=task.room
            )
            yield Subject(
                "task", task.uid, task.path, facts, _describe_task, task.changed, task.changed_by
            )
        for run in read_runs(*self._asked):
            yield _of_item("run", run, "running", "stale result", asker=run.asked_by)
        for it in read_decisions(*self._asked):
            yield _of_item("decision", it, "open", "picked", options=" / ".join(it.options))
        for draft in read_drafts(*self._asked):
            yield _of_item("draft", draft, "open", "comment")
        for node in self._nodes:
            facts = _facts(node, "name stands archived room", node=node.path)
            yield Subject("node", node.path, node.path, facts, _describe_node)


def _facts(source: object, names: str, **more: object) -> Facts:
    values = {name: getattr(source, name) for name in names.split()} | more
    return {name: str(value) for name, value in values.items() if value}


def _of_item(kind: str, item: Item, start: str, names: str, **more: object) -> Subject:
    facts = _facts(item, f"title state room node {names}", **more)
    maker = item.room if item.state == start else None
    return Subject(
        kind, item.uid, item.path, facts, partial(_describe_item, kind), item.date, maker
    )


def _of_line(room: Room, line: room_note.RoomLine) -> Subject:
    facts = {"room": room.name, "words": line.words}
    tell = partial(_describe_line, line)
    return Subject(
        line.kind, f"{room.key}/{line.id}", room.path, facts, tell, line.day, None, line.about
    )


_LONGEST_VALUE = 200
_VERBS = {"blocked": " is blocked", "decision": " needs a decision", "done": " is done", DIGEST: ""}


def unlinked(words: str) -> str:
    """A message is read as Markdown, where someone's words could hide an address under a label."""
    return escape_markers(words.replace("](", "] ("))


def cut(text: str, size: int = _LONGEST_VALUE) -> str:
    return text if len(text) <= size else text[: size - 1].rstrip() + "…"


def marker_text(room: str, kind: str, words: str) -> str:
    return unlinked(f"{room}{_VERBS[kind]}: {words}" if words else f"{room}{_VERBS[kind]}")


def _describe_line(it: RoomLine, old: Facts, new: Facts) -> str:
    return marker_text(new["room"], it.kind, it.words) if it.news else ""


def _describe_task(old: Facts, new: Facts) -> str:
    owner = "the person" if new["owner"] == PERSON else new["owner"]
    moved = old and old["state"] != new["state"]
    parts = [f"{old['state']} -> {new['state']}" if moved else new["state"]]
    if not old:
        parts = [f"new, {new['state']}, owned by {owner}"]
    elif old["owner"] != new["owner"]:
        parts.append(f"now owned by {owner}")
    parts += [f"was {old['id']}"] if old and old["id"] != new["id"] else []
    parts += _changes(old, new, "action needs next due priority")
    if old:
        parts += [f"{key} changed" for key in ("title", "node") if old.get(key) != new.get(key)]
    return f"{new['id']} {_words(new['title'])}: {'; '.join(parts)}"


def describe_removal(old: Facts) -> str:
    is_live = old["state"] in LIVE
    return f"{old['id']} {_words(old['title'])}: its note was removed" if is_live else ""


def _describe_item(kind: str, old: Facts, new: Facts) -> str:
    place = f" in {new['room']}" if "room" in new else ""
    state = "stale" if "stale" in new else new["state"]
    details = "options" if state == "open" else "picked result comment"
    parts = [state, *_changes({}, new, details)]
    return f"{kind.title()}{place}, {_words(new['title'])}: {'; '.join(parts)}"


def _describe_node(old: Facts, new: Facts) -> str:
    parts = []
    if old and old.get("archived") != new.get("archived"):
        parts.append("archived" if "archived" in new else "no longer archived")
    if old and old.get("room") != new.get("room"):
        parts.append(f"now tended by {new.get('room', 'no room')}")
    if "stands" in new and old.get("stands") != new["stands"]:
        parts.append(_words(new["stands"]))
    return f"{_words(new['name'])}: {'; '.join(parts)}" if parts else ""


def _changes(old: Facts, new: Facts, keys: str) -> list[str]:
    """An action goes when its task moves on, which the state says already."""
    return [
        f"{key}: {_words(new[key])}" if key in new else f"no {key} now"
        for key in keys.split()
        if old.get(key) != new.get(key) and (key in new or key in ("due", "priority", "next"))
    ]


def _words(value: str) -> str:
    return cut(unlinked(display_text(value)))
