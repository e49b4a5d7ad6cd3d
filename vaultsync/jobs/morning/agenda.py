"""The day's tasks and events, which the daily note and the briefing both show."""

import datetime
import re
from dataclasses import dataclass

from vaultsync.feeds.feed_items import Event, Todo
from vaultsync.feeds.readings import Readings
from vaultsync.jobs.morning.ticks import task_key, ticked_tasks, ticked_todo_keys, todo_key
from vaultsync.language.wording import count_of
from vaultsync.notes.inert import display_text
from vaultsync.notes.inline import read_inline
from vaultsync.notes.parse import without_private_tag
from vaultsync.notes.task_format import PERSON
from vaultsync.notes.task_states import LIVE
from vaultsync.privacy.audience import is_under
from vaultsync.session.call import Call
from vaultsync.session.note_cache import NoteFile
from vaultsync.settings.config import Settings
from vaultsync.work.nodes.node import Node, read_nodes
from vaultsync.work.tasks.task import Task, by_urgency
from vaultsync.work.tasks.task_records import read_task_files

GROUPS = {"work": "Work", "side": "Side business", "personal": "Personal", "": "Other"}
"""The heading of each category of tasks."""
_CATEGORIES = {"side": "side"} | {title.lower(): key for key, title in GROUPS.items() if key}
_PRIORITIES = {"high": 1, "low": 5}
_NORMAL_PRIORITY = 4
_SOON = datetime.timedelta(3)
_MOST_UNDATED = 10


@dataclass(frozen=True)
class AgendaTask:
    """A Todoist task, or with `task` one of the vault's."""

    key: str
    text: str
    category: str
    priority: int
    due: datetime.date | None
    details: tuple[str, ...]
    private: bool
    task: Task | None = None

    @property
    def priority_label(self) -> str:
        return f"p{self.priority}" if self.priority < _NORMAL_PRIORITY else ""

    def remarks(self, day: datetime.date) -> str:
        """Says when it is due, followed by its details."""
        due = "due today" if self.due == day else f"due {self.due}" if self.due else ""
        if self.due and self.due < day:
            due = f"{count_of((day - self.due).days, 'day')} overdue"
        return ", ".join(filter(None, (due, *self.details)))


@dataclass(frozen=True)
class Agenda:
    """`events` come with their feed's name. `unlisted` counts the vault's other open tasks."""

    day: datetime.date
    tasks: list[AgendaTask]
    events: list[tuple[str, Event]]
    finished: list[AgendaTask]
    unlisted: int


def read_agenda(call: Call, readings: Readings) -> Agenda:
    """Tasks that are ticked are left out, even if they are not closed yet."""
    settings, day, closing = call.settings, call.now.date(), ticked_tasks(call)
    files = {task: file for task, file in read_task_files(call).items() if task not in closing}
    nodes = {node.path: node for node in read_nodes(call)}

    def order(item: AgendaTask) -> tuple[object, ...]:
        # The vault's tasks keep their order. Todoist's must not depend on the order of its reply.
        name = () if item.task else (item.text, item.key)
        return not item.due or item.due > day, item.priority, item.due or day, name

    live = sorted((task for task in files if task.state in LIVE), key=by_urgency)
    undated = [task for task in live if not task.due and task.state == "open"]
    listed = [task for task in live if _is_pressing(task, day)]
    listed += [task for task in undated if task.owner == PERSON][:_MOST_UNDATED]
    ticked = ticked_todo_keys(call, readings.todos)
    todos = {todo_key(todo): todo for todo in readings.todos if todo.due <= day}
    tasks = [_from_task(task, files[task], nodes, settings) for task in listed]
    tasks += [_from_todo(todo) for key, todo in todos.items() if key not in ticked]
    finished = [
        _from_task(task, file, nodes, settings)
        for task, file in files.items()
        if task.state == "done" and task.changed == day
    ]
    unlisted = len(live) - len(listed)
    return Agenda(day, sorted(tasks, key=order), readings.events_on(day), finished, unlisted)


def _is_pressing(task: Task, day: datetime.date) -> bool:
    if task.waits_on_person or (task.due and task.due <= day):
        return True
    is_soon = task.due is not None and task.due - day <= _SOON
    return task.owner == PERSON and (task.state == "doing" or is_soon)


def _from_todo(todo: Todo) -> AgendaTask:
    key, details = todo_key(todo), (f"{todo.at:%H:%M}" if todo.at else "", todo.project)
    private = todo.category != "work"
    return AgendaTask(key, todo.text, todo.category, todo.priority, todo.due, details, private)


def _from_task(
    task: Task, file: NoteFile, nodes: dict[str, Node], settings: Settings
) -> AgendaTask:
    category = _category(task, file, nodes, settings)
    state = {"doing": "in progress", "waiting": "waiting"}.get(task.state, "")
    owner = "" if task.owner == PERSON else f"with {task.owner}"
    details = ("waits on you",) if task.waits_on_person else (state, owner)
    priority = _PRIORITIES.get(task.priority or "", _NORMAL_PRIORITY)
    private = task.private or category == "personal"
    text, key = _without_tags(task.title), task_key(task, file)
    return AgendaTask(key, text, category, priority, task.due, details, private, task)


def _without_tags(title: str) -> str:
    """Tags would tag the daily note too. Those at the end are dropped, and the rest lose the #."""
    text = without_private_tag(display_text(title))
    if not (names := "|".join(map(re.escape, read_inline(title).tags))):
        return text
    text = re.sub(rf"(?: #(?:{names}))+$", "", text)
    return re.sub(rf"(?<![\w/])#(?=(?:{names})(?!\w))", "", text)


def _category(task: Task, file: NoteFile, nodes: dict[str, Node], settings: Settings) -> str:
    """A tag decides, or else the name or the folder of the task's node or of a node above it."""
    hints = [*file.note.tags, *read_inline(task.title).tags]
    folders = {"work": settings.layout.work, "personal": settings.layout.personal}
    paths = [task.node] if task.node else []
    for path in paths:
        hints += [category for category, folder in folders.items() if is_under(path, folder)]
        if node := nodes.get(path):
            hints.append(node.name)
            paths.extend(parent for parent in node.parents if parent not in paths)
    named = (_CATEGORIES.get(hint.lower().partition("/")[0].replace("-", " ")) for hint in hints)
    # Whatever an owner's room adds is private, so there it says nothing of the subject.
    return next(filter(None, named), "personal" if task.private and not task.room else "")
