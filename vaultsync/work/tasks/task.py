"""A task: how it is read from its note, found by name, and checked."""

import math
import re
from collections import Counter
from collections.abc import Collection, Container, Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

from vaultsync.errors import Problem, StaleError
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
    is_task,
    number_in,
    number_of,
    owner_named,
    task_faults,
)
from vaultsync.notes.task_states import LIVE, PRIORITIES, STATES
from vaultsync.privacy.audience import path_key, shared_audience
from vaultsync.rules.note_rules import line_of
from vaultsync.session.call import Call, as_owner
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


def read_tasks(call: Call) -> list[Task]:
    """Returns the tasks that the call may see, in every state, sorted by number."""
    return list(read_task_files(call))


def read_task_files(call: Call, closed: Container[str] | None = None) -> dict[Task, NoteFile]:
    """Returns the same as `read_tasks`, each task with its note.

    Given the paths of the `closed` tasks that are wanted, it does not parse the others, which pile
    up over the years. One whose state is written in an unusual way still comes.
    """
    layout, reader = call.settings.layout, TaskReader(call)
    tasks = {
        reader.read(file): file
        for file in call.notes.under(layout.tasks)
        if closed is None or file.path in closed or not _is_plainly_closed(file.text)
        if is_task(file.path, file.note.frontmatter, layout) and not file.note.frontmatter.error
    }
    uids = Counter(task.uid for task in tasks)
    visible = {}
    for task in sorted(tasks, key=by_number):
        file = tasks[task]
        if uids[task.uid] > 1 and has_other_id(file.note):
            task = replace(task, uid=derived_uid(file.note))
        if call.audience.is_owner or not task.private:
            visible[task] = file
    return visible


def _is_plainly_closed(text: str) -> bool:
    front = text.partition("\n---")[0] + "\n" if text.startswith("---") else ""
    return any(f"\nstate: {state}\n" in front for state in STATES if state not in LIVE)


def decrypted(call: Call, task: Task, file: NoteFile) -> Task:
    """The task with its real title, if that is encrypted. Never write this title to a file."""
    is_hidden = task.title == ENCRYPTED_TITLE and call.audience.is_owner
    if is_hidden and (encrypted := ENCRYPTED_SENTENCE.search(file.text)):
        title = Keyring(call.settings).decrypt_sentence(encrypted[1])
        return replace(task, title=escape_markup(title) or task.title)
    return task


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
        self._call, self._shared = call, shared_audience(call.settings)

    def read(self, file: NoteFile) -> Task:
        note, front, audience = file.note, file.note.frontmatter, self._call.audience
        values = FieldReader(file, audience).nonblank

        def value(key: str) -> str:
            return next(iter(values(key)), "")

        is_private = dict(self._nodes_of(file))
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
        return NodeFinder(read_nodes(as_owner(self._call)))

    def _nodes_of(self, file: NoteFile) -> Iterator[tuple[str, bool]]:
        """Yields each path that `node` names, and whether it is private. A person may also have
        typed a link to a note that is no node, such as Personal/Health."""
        values = file.note.frontmatter.texts("node")
        for link, node in self._finder.named_in(values, file.path) if values else ():
            if node:
                yield node.path, node.private
            elif other := self._call.notes.at(f"{without_ending(link.target).lstrip('/')}.md"):
                yield other.path, not other.is_for(self._shared)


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


def task_problems(call: Call) -> Iterator[Problem]:
    path_of: dict[str, str] = {}
    for task, file in read_task_files(call).items():
        front = file.note.frontmatter
        faults = [] if call.settings.rules.task == "off" else list(task_faults(file.path, front))
        for key, name in (("id", task.id), ("uid", task.uid)):
            if (other := path_of.setdefault(name, task.path)) != task.path:
                faults.append((key, f"{other} has the same `{key}`. Give one of them another."))
        for key, message in faults:
            cause, _, remedy = message.rpartition(". ")
            yield Problem("task", f"{cause}.", remedy, task.path, line_of(front, key), "warning")


def finish_outcome(task: Task) -> str:
    """Says what `finish` did to the task that it returned."""
    return "Done" if task.state == "done" else f"Done, and handed back to {task.owner}"
