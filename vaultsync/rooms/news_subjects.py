"""What can be news to a room: markers, digests and work, and the words for a change to each."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import partial

from vaultsync.language.wording import shorten
from vaultsync.notes.inert import display_text
from vaultsync.notes.task_format import PERSON
from vaultsync.notes.task_states import LIVE
from vaultsync.outbox.message_text import escape_message
from vaultsync.rooms.room_note import DIGEST, RoomLine, read_room_lines
from vaultsync.session.call import Call
from vaultsync.session.room_audience import Room, room_key
from vaultsync.work.decisions import read_decisions
from vaultsync.work.drafts import read_drafts
from vaultsync.work.items import Item
from vaultsync.work.nodes.node import read_nodes, related_paths
from vaultsync.work.tasks.task_records import TaskRecord
from vaultsync.work.workers import read_runs

Facts = Mapping[str, str]
_LONGEST_VALUE = 200
_VERBS = {"blocked": " is blocked", "decision": " needs a decision", "done": " is done", DIGEST: ""}


@dataclass(frozen=True)
class Subject:
    """A change to its `facts` is news, and `describe` words it from the old and new facts.

    `maker` is the room that last touched it, as far as its note says. A task has the `version` of
    its record.
    """

    kind: str
    uid: str
    path: str
    facts: Facts
    describe: Callable[[Facts, Facts], str]
    day: date | None = None
    maker: str | None = None
    about: tuple[str, ...] = ()
    version: str = ""

    @property
    def id(self) -> str:
        return f"{self.kind}:{self.uid}"

    @property
    def signature(self) -> str:
        return json.dumps(self.facts, separators=(",", ":"))


class RoomScope:
    """Reads the subjects that a call may see, and says which of them concern one room."""

    def __init__(self, call: Call, room: Room) -> None:
        self._call, self._room, self._nodes = call, room, read_nodes(call)
        self._related = related_paths(self._nodes, room.name)
        rooms = {room_key(n.room) for n in self._nodes if n.room and n.path in self._related}
        self._linked = rooms - {room.key}

    def concerns(self, kind: str, facts: Facts) -> bool:
        if self._room.is_hub or facts.get("node") in self._related:
            return True
        if self._room.key in (room_key(facts.get(key)) for key in ("owner", "room", "asker")):
            return True
        # A linked room may also tend a node that has nothing to do with this one.
        is_linked = room_key(facts.get("room")) in self._linked
        return is_linked and kind != "task" and "node" not in facts

    def subjects(self, tasks: Iterable[TaskRecord]) -> Iterator[Subject]:
        """Yields these `tasks`, and every subject of the other kinds."""
        call = self._call
        for room, lines in read_room_lines(call, but=self._room).items():
            for line in lines:
                uid, describe = f"{room.key}/{line.id}", partial(_describe_line, line)
                facts: Facts = {"room": room.name, "words": line.words}
                yield Subject(
                    line.kind, uid, room.path, facts, describe, line.day, None, line.about
                )
        for record in tasks:
            task = record.task
            facts = _facts(
                task, "id title state owner node due priority action needs next", asker=task.room
            )
            yield Subject(
                *("task", task.uid, task.path, facts, _describe_task),
                day=task.changed,
                maker=task.changed_by,
                version=record.version,
            )
        for run in read_runs(call):
            yield _of_item("run", run, "running", "stale result", asker=run.asked_by)
        for decision in read_decisions(call):
            options = " / ".join(decision.options)
            yield _of_item("decision", decision, "open", "picked", options=options)
        for draft in read_drafts(call):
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


def marker_text(room: str, kind: str, words: str) -> str:
    return escape_message(f"{room}{_VERBS[kind]}: {words}" if words else f"{room}{_VERBS[kind]}")


def _describe_line(line: RoomLine, old: Facts, new: Facts) -> str:
    place = f"{new['room']}, {line.project}" if line.project else new["room"]
    return marker_text(place, line.kind, line.words) if line.news else ""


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
    return shorten(escape_message(display_text(value)), _LONGEST_VALUE)
