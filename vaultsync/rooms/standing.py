"""How all things stand, as one room may know it: what its catch-up compares with what it saw."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial

from vaultsync.notes.task_states import LIVE
from vaultsync.privacy.audience import Audience
from vaultsync.rooms import record, wording
from vaultsync.session.note_cache import NoteCache
from vaultsync.session.room_audience import Room, read_rooms, room_key
from vaultsync.settings.config import Settings
from vaultsync.work.decisions.decision_note import read_decisions
from vaultsync.work.drafts.model import read_drafts
from vaultsync.work.items import Item
from vaultsync.work.nodes import Node, neighbours, read_nodes, related
from vaultsync.work.tasks import read_tasks
from vaultsync.work.workers.runs import read_runs

Facts = Mapping[str, str]


@dataclass(frozen=True)
class Thing:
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


class Surroundings:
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

    def is_on_its_plate(self, thing: Thing) -> bool:
        is_own = room_key(thing.facts.get("owner")) == self.room.key
        return is_own and thing.facts.get("state") in LIVE

    def things(self) -> Iterator[Thing]:
        cache, settings, audience = self._asked
        notes = {file.path: file for file in cache.under(settings.layout.rooms)}
        for room in read_rooms(cache, settings):
            if room.key != self.room.key:
                file = notes.get(room.path)
                yield from (_of_line(room, it) for it in record.lines_of(file, room, audience))
        for task in read_tasks(*self._asked):
            facts = _facts(
                task, "id title state owner node due priority action needs next", asker=task.room
            )
            yield Thing(
                "task", task.uid, task.path, facts, wording.task, task.changed, task.changed_by
            )
        for run in read_runs(*self._asked):
            yield _of_item("run", run, "running", "stale result", asker=run.asked_by)
        for it in read_decisions(*self._asked):
            yield _of_item("decision", it, "open", "picked", options=" / ".join(it.options))
        for draft in read_drafts(*self._asked):
            yield _of_item("draft", draft, "open", "comment")
        for node in self._nodes:
            facts = _facts(node, "name stands archived room", node=node.path)
            yield Thing("node", node.path, node.path, facts, wording.node)


def _facts(source: object, names: str, **more: object) -> Facts:
    values = {name: getattr(source, name) for name in names.split()} | more
    return {name: str(value) for name, value in values.items() if value}


def _of_item(kind: str, item: Item, start: str, names: str, **more: object) -> Thing:
    facts = _facts(item, f"title state room node {names}", **more)
    maker = item.room if item.state == start else None
    return Thing(kind, item.uid, item.path, facts, partial(wording.item, kind), item.date, maker)


def _of_line(room: Room, line: record.Line) -> Thing:
    facts = {"room": room.name, "words": line.words}
    tell = partial(wording.line, line)
    return Thing(
        line.kind, f"{room.key}/{line.id}", room.path, facts, tell, line.day, None, line.about
    )
