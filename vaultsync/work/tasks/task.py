"""A task, as callers see it."""

import hashlib
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

from vaultsync.errors import Problem, StaleError, VaultError
from vaultsync.notes.dates import iso_date
from vaultsync.notes.links import name_of, without_ending
from vaultsync.notes.parse import Note
from vaultsync.notes.task_format import (
    PERSON,
    UID,
    first_value,
    id_of,
    is_task,
    number_in,
    number_of,
    owner_named,
    task_faults,
)
from vaultsync.notes.task_states import PRIORITIES, STATES
from vaultsync.privacy.audience import Audience, path_key, shared_audience
from vaultsync.rules.note_rules import line_of
from vaultsync.session.note_cache import NoteCache, NoteFile
from vaultsync.settings.config import Settings
from vaultsync.work.nodes.node import Node, NodeFinder, read_nodes
from vaultsync.work.tasks import task_log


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
    def goes_back_to(self) -> str | None:
        """Whoever waits for the person's part in it, and carries on afterwards."""
        owner = self.back_to if self.owner == PERSON else self.owner
        return owner if self.waits_on_person and owner != PERSON else None


class StateError(StaleError):
    """The task was not in the state that the change needs. `task` is how it stands."""

    def __init__(self, message: str, task: Task) -> None:
        super().__init__(message)
        self.task = task

    def __reduce__(self) -> tuple[type["StateError"], tuple[str, Task]]:
        return type(self), (str(self), self.task)


def by_number(task: Task) -> tuple[float, str]:
    number = number_in(task.id)
    return math.inf if number is None else number, task.path


def by_urgency(task: Task) -> tuple[date, int, tuple[float, str]]:
    """A sort key: the due date, then the priority, then the number."""
    rank = PRIORITIES.index(task.priority) if task.priority in PRIORITIES else 1
    return task.due or date.max, rank, by_number(task)


_NUMBER = re.compile(r"(?:t-?|#)?(\d{1,9})", re.I | re.A)


class NodeNotes:
    """The notes that a task's `node` may name. They are read only if one is named."""

    def __init__(self, cache: NoteCache, settings: Settings) -> None:
        self._cards, self._settings = cache, settings
        self.shared = shared_audience(settings)

    @cached_property
    def all(self) -> list[Node]:
        return read_nodes(self._cards, self._settings, Audience.named("owner", self._settings))

    @cached_property
    def _finder(self) -> NodeFinder:
        return NodeFinder(self.all)

    def paths_in(self, value: str, source: str) -> Iterator[str]:
        """By hand, it may also be a note elsewhere, such as Personal/Health."""
        for link, node in self._finder.named_in(value, source):
            if node:
                yield node.path
            elif file := self._cards.at(f"{without_ending(link.target).lstrip('/')}.md"):
                yield file.path

    def is_private(self, path: str) -> bool:
        if node := self._finder.by_path.get(path):
            return node.private
        return not ((file := self._cards.at(path)) and file.is_for(self.shared))


def task_cards(cache: NoteCache, settings: Settings) -> list[NoteFile]:
    found = cache.under(settings.layout.tasks)
    return [it for it in found if is_task(it.path, it.note.frontmatter, settings.layout)]


def read_tasks(cache: NoteCache, settings: Settings, audience: Audience) -> list[Task]:
    """By number, in every state."""
    return [task for task, _ in read_with_files(cache, settings, audience)]


def read_with_files(
    cache: NoteCache, settings: Settings, audience: Audience
) -> list[tuple[Task, NoteFile]]:
    nodes = NodeNotes(cache, settings)
    sound = [it for it in task_cards(cache, settings) if not it.note.frontmatter.error]
    uids = Counter(uid_of(file.note) for file in sound)
    found = []
    for file in sound:
        task = task_of(file, nodes, audience)
        if uids[task.uid] > 1 and has_other_id(file.note):
            task = replace(task, uid=derived_uid(file.note))
        if audience.is_owner or not task.private:
            found.append((task, file))
    return sorted(found, key=lambda pair: by_number(pair[0]))


def has_other_id(note: Note) -> bool:
    """As a note has that was started as a copy of another."""
    id = first_value(note.frontmatter, "id")
    return number_in(id) not in (None, number_of(note.path, id))


def derived_uid(note: Note) -> str:
    """For a hand-made task. It is written at the first change, the same on every device."""
    digest = hashlib.sha256(path_key(f"{name_of(note.path)}\n{note.title}").encode()).hexdigest()
    return f"u{digest[:11]}"


def own_uid(note: Note) -> str | None:
    uid = first_value(note.frontmatter, "uid")
    return uid if UID.fullmatch(uid) and number_in(uid) is None else None


def uid_of(note: Note) -> str:
    return own_uid(note) or derived_uid(note)


def task_of(file: NoteFile, nodes: NodeNotes, audience: Audience) -> Task:
    note, front = file.note, file.note.frontmatter
    values: dict[str, list[str]] = defaultdict(list)
    entries = file.entries(audience)
    for key, text in (pair for it in entries if it.kind == "field" for pair in it.attributes):
        values[key.lower()] += [" ".join(text.split())] if text.strip() else []

    def value(key: str) -> str | None:
        return next(iter(values[key]), None)

    paths = [path for it in front.texts("node") for path in nodes.paths_in(it, file.path)]
    open_paths = [path for path in paths if not nodes.is_private(path)]
    shown = paths if audience.is_owner else open_paths if values["node"] else []
    hides_title = any(
        it.private and it.sentence.lower().startswith("title:") for it in note.entries
    )
    number = number_of(file.path, first_value(front, "id"))
    state = first_value(front, "state").lower()
    last = next(reversed(task_log.read_log(entries)), None)
    return Task(
        id=name_of(file.path) if number is None else id_of(number),
        uid=uid_of(note),
        title=value("title") or note.title,
        state=state if state in STATES else "open",
        owner=owner_named(value("owner") or ""),
        path=file.path,
        next="; ".join(values["next"]) or None,
        node=next(iter(shown), None),
        due=iso_date(value("due") or ""),
        priority=(value("priority") or "").lower() or None,
        action="; ".join(values["action"]) or None,
        needs="; ".join(values["needs"]) or None,
        room=owner_named(room) if (room := value("room")) else None,
        private=not file.is_for(nodes.shared) or hides_title or bool(paths and not open_paths),
        changed=last.day if last else None,
        changed_by=last.by if last else None,
        back_to=owner_named(back_to) if (back_to := value("back_to")) else None,
    )


def find_task(tasks: Sequence[Task], name: str | int) -> Task:
    """By T-7, t-07, 7, its uid, or a link to its note."""
    typed = str(name).strip()
    target = path_key(without_ending(typed.strip("[]").partition("|")[0]))
    digits = _NUMBER.fullmatch(typed)
    found = (
        [it for it in tasks if it.uid.lower() == typed.lower()]
        or [it for it in tasks if digits and number_in(it.id) == int(digits[1])]
        or [it for it in tasks if f"/{path_key(without_ending(it.path))}".endswith(f"/{target}")]
    )
    if len(found) > 1:
        paths = " and ".join(it.path for it in found)
        raise VaultError(f"{typed[:80]!r} fits {paths}. Give the path of the one you mean.")
    if not found:
        raise VaultError(
            f"There is no task {typed[:80]!r}. `vaultsync task list --all` shows them, "
            "and `vaultsync status` any that cannot be read."
        )
    return found[0]


def problems(cache: NoteCache, settings: Settings, audience: Audience) -> Iterator[Problem]:
    seen: dict[str, str] = {}
    for task, file in read_with_files(cache, settings, audience):
        front = file.note.frontmatter
        found = [] if settings.rules.task == "off" else list(task_faults(file.path, front))
        for key, name in (("id", task.id), ("uid", task.uid)):
            if (other := seen.setdefault(name, task.path)) != task.path:
                found.append((key, f"{other} has the same `{key}`. Give one of them another."))
        for key, message in found:
            cause, _, remedy = message.rpartition(". ")
            yield Problem("task", f"{cause}.", remedy, task.path, line_of(front, key), "warning")
