"""A task: how it is read from its note, found by name, and checked."""

import math
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

from vaultsync.errors import StaleError
from vaultsync.hashing import short_hash
from vaultsync.index.storage.keyring import Keyring
from vaultsync.notes.dates import iso_date
from vaultsync.notes.episode_format import ENCRYPTED_SENTENCE
from vaultsync.notes.inert import escape_markup
from vaultsync.notes.links import name_of, without_ending
from vaultsync.notes.parse import Note
from vaultsync.notes.task_format import (
    PERSON,
    UID,
    id_of,
    number_in,
    number_of,
    owner_named,
)
from vaultsync.notes.task_states import LIVE, PRIORITIES, STATES
from vaultsync.privacy.audience import path_key, shared_audience
from vaultsync.session.call import Call, Session, as_owner
from vaultsync.session.note_cache import NoteFile
from vaultsync.session.note_fields import FieldReader
from vaultsync.work.items import is_link_to, only_match
from vaultsync.work.nodes.node import NodeFinder, read_nodes
from vaultsync.work.tasks import task_log

ENCRYPTED_TITLE = "A personal reminder"
"""Stands for the title of a task whose log has the real one, encrypted."""
_NUMBER = re.compile(r"(?:t-?|#)?(\d{1,9})", re.I | re.A)


@dataclass(frozen=True)
class Task:
    """`room` is the room that asked, and `node` a path. `changed` and `changed_by` (a room, else
    an actor) come from the last line of its log.

    Until its first change, a hand-made note with no number has its file name for an `id`.
    """

    id: str
    uid: str
    title: str
    state: str
    owner: str
    path: str
    next: str | None = None
    node: str | None = None
    due: date | None = None
    priority: str | None = None
    action: str | None = None
    needs: str | None = None
    room: str | None = None
    private: bool = False
    changed: date | None = None
    changed_by: str | None = None
    back_to: str | None = None

    @property
    def waits_on_person(self) -> bool:
        """With no action, a room's task waits for something else, such as a delivery."""
        return self.state == "waiting" and (self.owner == PERSON or bool(self.action))

    @property
    def is_blocked(self) -> bool:
        """It cannot go on: it waits for someone or something, or lacks what it `needs`."""
        return self.state == "waiting" or (self.state in LIVE and bool(self.needs))

    def is_overdue(self, today: date) -> bool:
        return self.state in LIVE and self.due is not None and self.due < today

    @property
    def revision(self) -> str:
        """Changes with whatever a person goes by to call it done."""
        asked = self.title, self.state, self.owner, self.action, self.needs, self.next, self.back_to
        return short_hash(*asked, size=8)

    @property
    def goes_back_to(self) -> str | None:
        """Whoever waits for the person's part in it, and carries on afterwards."""
        owner = self.back_to if self.owner == PERSON else self.owner
        return owner if self.waits_on_person and owner != PERSON else None


class StateError(StaleError):
    """The task was not in the state that the change needs. `task` is how it stands."""

    def __init__(self, message: str, task: Task) -> None:
        super().__init__(message)
        self.task = task


def by_number(task: Task) -> tuple[float, str]:
    number = number_in(task.id)
    return math.inf if number is None else number, task.path


def by_urgency(task: Task) -> tuple[date, int, tuple[float, str]]:
    """A sort key: the due date, then the priority, then the number."""
    rank = PRIORITIES.index(task.priority) if task.priority in PRIORITIES else 1
    return task.due or date.max, rank, by_number(task)


def decrypted(call: Call, task: Task, file: NoteFile) -> Task:
    """The task with its real title, if that is encrypted. Never write this title to a file."""
    return with_title(call, task, encrypted_title(task, file))


def encrypted_title(task: Task, file: NoteFile) -> str:
    found = task.title == ENCRYPTED_TITLE and ENCRYPTED_SENTENCE.search(file.text)
    return found[1] if found else ""


def with_title(call: Call, task: Task, encrypted: str) -> Task:
    if encrypted and call.audience.is_owner:
        title = Keyring(call.settings).decrypt_sentence(encrypted)
        return replace(task, title=escape_markup(title) or task.title)
    return task


def node_names(file: NoteFile) -> tuple[str, ...]:
    """The note's folder and the values of its `node` key, or nothing if it has no such key."""
    values = file.note.frontmatter.texts("node")
    return (posixpath.dirname(file.path), *values) if values else ()


def has_other_id(note: Note) -> bool:
    """Whether its `id` differs from its file name, as in a copy of another task's note."""
    id = note.frontmatter.first("id")
    return number_in(id) not in (None, number_of(note.path, id))


def derived_uid(note: Note) -> str:
    """For a hand-made task. It is written at the first change, the same on every device."""
    name = path_key(f"{name_of(note.path)}\n{note.title}")
    return f"u{short_hash(name, size=11)}"


def own_uid(note: Note) -> str | None:
    uid = note.frontmatter.first("uid")
    return uid if UID.fullmatch(uid) and number_in(uid) is None else None


class TaskReader:
    """Makes tasks of notes. It reads the nodes once, and only if a task names one."""

    def __init__(self, call: Call) -> None:
        self.call, self._shared = call, shared_audience(call.settings)
        self._named: dict[tuple[str, ...], list[tuple[str, bool]]] = {}

    def read(self, file: NoteFile) -> Task:
        note, front, audience = file.note, file.note.frontmatter, self.call.audience
        values = FieldReader(file, audience).nonblank

        def value(key: str) -> str:
            return next(iter(values(key)), "")

        is_private = dict(self.nodes_named(*node_names(file)))
        shared_nodes = [path for path in is_private if not is_private[path]]
        nodes = [*is_private] if audience.is_owner else shared_nodes if values("node") else []
        hides_title = any(
            entry.private and entry.sentence.lower().startswith("title:") for entry in note.entries
        )
        has_only_private_nodes = bool(is_private) and not shared_nodes
        number = number_of(file.path, front.first("id"))
        state = front.first("state").lower()
        last = next(reversed(task_log.read_log(file.entries(audience))), None)
        return Task(
            id=name_of(file.path) if number is None else id_of(number),
            uid=own_uid(note) or derived_uid(note),
            title=value("title") or note.title,
            state=state if state in STATES else "open",
            owner=owner_named(value("owner")),
            path=file.path,
            next="; ".join(values("next")) or None,
            node=next(iter(nodes), None),
            due=iso_date(value("due")),
            priority=value("priority").lower() or None,
            action="; ".join(values("action")) or None,
            needs="; ".join(values("needs")) or None,
            room=owner_named(room) if (room := value("room")) else None,
            private=not file.is_for(self._shared) or hides_title or has_only_private_nodes,
            changed=last.day if last else None,
            changed_by=last.by if last else None,
            back_to=owner_named(back_to) if (back_to := value("back_to")) else None,
        )

    @cached_property
    def _finder(self) -> NodeFinder:
        layout, notes = self.call.settings.layout, self.call.notes
        files = *notes.under(layout.areas), *notes.under(layout.projects)
        last = self.call.cache(_last_finder)
        if files not in last:
            last.clear()
            last[files] = NodeFinder(read_nodes(as_owner(self.call)))
        return last[files]

    def nodes_named(self, *names: str) -> list[tuple[str, bool]]:
        """Returns each path that a note's `node_names` lead to, and whether it is private."""
        if names not in self._named:
            self._named[names] = list(self._nodes_of(names[0], names[1:])) if names else []
        return self._named[names]

    def _nodes_of(self, folder: str, values: Iterable[str]) -> Iterator[tuple[str, bool]]:
        """A person may have typed a link to a note that is no node, such as Personal/Health."""
        for link, node in self._finder.named_in(values, f"{folder}/"):
            if node:
                yield node.path, node.private
            elif other := self.call.notes.at(f"{without_ending(link.target).lstrip('/')}.md"):
                yield other.path, not other.is_for(self._shared)


def _last_finder(_: Session) -> dict[tuple[NoteFile, ...], NodeFinder]:
    return {}


def find_task(tasks: Collection[Task], name: str | int) -> Task:
    """Finds a task by T-7, t-07, 7, its uid, or a link to its note. Raises VaultError."""
    name = str(name).strip()
    digits = _NUMBER.fullmatch(name)
    matches = (
        [task for task in tasks if task.uid.lower() == name.lower()]
        or [task for task in tasks if digits and number_in(task.id) == int(digits[1])]
        or [task for task in tasks if is_link_to(name, task.path)]
    )
    return only_match(matches, name, "task", "task list --all")


def finish_outcome(task: Task) -> str:
    """Says what `finish` did to the task that it returned."""
    return "Done" if task.state == "done" else f"Done, and handed back to {task.owner}"
