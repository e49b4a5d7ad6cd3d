"""The day's tasks and events, from the feeds and the vault, for the note and the briefing alike."""

import datetime
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from vaultsync.feeds.items import Event, Todo
from vaultsync.feeds.readings import Readings, counted, events_in
from vaultsync.jobs.morning.ticks import task_key, todo_key
from vaultsync.notes.inert import display_text
from vaultsync.notes.inline import read_inline
from vaultsync.notes.parse import without_private_tag
from vaultsync.privacy.audience import is_under
from vaultsync.session.note_cache import NoteFile
from vaultsync.settings.config import Settings
from vaultsync.work.nodes import Node
from vaultsync.work.tasks import LIVE, PERSON, Task, by_urgency

GROUPS = {"work": "Work", "side": "Side business", "personal": "Personal", "": "Other"}
_NAMES = {"side": "side"} | {title.lower(): key for key, title in GROUPS.items() if key}
_PRIORITIES = {"high": 1, "low": 5}
_NORMAL = 4
_SOON = datetime.timedelta(3)
_MOST_UNDATED = 10


@dataclass(frozen=True)
class Chore:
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
    def rank(self) -> str:
        return f"p{self.priority}" if self.priority < _NORMAL else ""

    def aside(self, day: datetime.date) -> str:
        late = (day - self.due).days if self.due else None
        when = "" if late is None else "due today" if late == 0 else f"due {self.due}"
        when = f"{counted(late, 'day')} overdue" if late and late > 0 else when
        return ", ".join(filter(None, (when, *self.details)))


@dataclass(frozen=True)
class Agenda:
    """`events` come with their feed's name. `unlisted` counts the vault's other open tasks."""

    day: datetime.date
    chores: list[Chore]
    events: list[tuple[str, Event]]
    finished: list[Chore]
    unlisted: int


def agenda_of(
    day: datetime.date,
    readings: Readings,
    ticked: Collection[str],
    tasks: Sequence[tuple[Task, NoteFile]],
    nodes: Sequence[Node],
    settings: Settings,
) -> Agenda:
    cache, by_path = dict(tasks), {node.path: node for node in nodes}

    def chore(task: Task) -> Chore:
        return _of_task(task, cache[task], _category(task, cache[task], by_path, settings))

    live = sorted((it for it in cache if it.state in LIVE), key=by_urgency)
    undated = [it for it in live if not it.due and it.state == "open" and it.owner == PERSON]
    listed = [it for it in live if _is_pressing(it, day)] + undated[:_MOST_UNDATED]
    todos = {todo_key(it): it for it in readings.todos if it.due <= day}
    chores = [*map(chore, listed), *(_of_todo(it) for k, it in todos.items() if k not in ticked)]
    chores.sort(key=lambda it: (not it.due or it.due > day, it.priority, it.due or day, _name(it)))
    events = [(name, it) for name, r in readings.feeds.items() for it in events_in(r.of_day(day))]
    events.sort(key=lambda it: (it[1].start.timestamp() if it[1].start else 0, it[1].title, it[0]))
    finished = [chore(it) for it in cache if it.state == "done" and it.changed == day]
    return Agenda(day, chores, _once(events), finished, len(live) - len(listed))


def _name(chore: Chore) -> tuple[str, ...]:
    """The vault's keep their order, and Todoist's do not depend on that of its answer."""
    return () if chore.task else (chore.text, chore.key)


def _once(events: list[tuple[str, Event]]) -> list[tuple[str, Event]]:
    """An invitation may stand in two calendars."""
    return list({(it.title, it.start, it.end, it.id): (n, it) for n, it in events}.values())


def _is_pressing(task: Task, day: datetime.date) -> bool:
    if task.waits_on_person or (task.due and task.due <= day):
        return True
    is_soon = task.due is not None and task.due - day <= _SOON
    return task.owner == PERSON and (task.state == "doing" or is_soon)


def _of_todo(todo: Todo) -> Chore:
    details = (f"{todo.at:%H:%M}" if todo.at else "", todo.project)
    private = todo.category != "work"
    return Chore(
        todo_key(todo), todo.text, todo.category, todo.priority, todo.due, details, private
    )


def _of_task(task: Task, file: NoteFile, category: str) -> Chore:
    state = {"doing": "in progress", "waiting": "waiting"}.get(task.state, "")
    owner = "" if task.owner == PERSON else f"with {task.owner}"
    details = ("waits on you",) if task.waits_on_person else (state, owner)
    priority = _PRIORITIES.get(task.priority or "", _NORMAL)
    private = task.private or category == "personal"
    text, key = _without_tags(task.title), task_key(task, file)
    return Chore(key, text, category, priority, task.due, details, private, task)


def _without_tags(title: str) -> str:
    """They would tag the daily note too. Those at the end go, and the others become words."""
    text = without_private_tag(display_text(title))
    if not (names := "|".join(map(re.escape, read_inline(title).tags))):
        return text
    text = re.sub(rf"(?: #(?:{names}))+$", "", text)
    return re.sub(rf"(?<![\w/])#(?=(?:{names})(?!\w))", "", text)


def _category(task: Task, file: NoteFile, nodes: dict[str, Node], settings: Settings) -> str:
    """By a tag, else by the name or the folder of its node, or of one above that."""
    marks = [*file.note.tags, *read_inline(task.title).tags]
    paths = [task.node] if task.node else []
    for path in paths:
        folders = {"work": settings.layout.work, "personal": settings.layout.personal}
        marks += [side for side, folder in folders.items() if is_under(path, folder)]
        if node := nodes.get(path):
            marks.append(node.name)
            paths.extend(it for it in node.parents if it not in paths)
    named = (_NAMES.get(it.lower().partition("/")[0].replace("-", " ")) for it in marks)
    return next(filter(None, named), "personal" if task.private else "")


def time_block(event: Event, day: datetime.date) -> str:
    start, end = event.start, event.end or event.start
    if not (start and end):
        return "All day"
    ends_today = end.date() == day or ((end.date() - day).days == 1 and f"{end:%H%M}" == "0000")
    if start.date() < day:
        return f"Until {end:%H:%M}" if end.date() == day else "All day"
    if start.timestamp() == end.timestamp():
        return f"{start:%H:%M}"
    until = f"{end:%H:%M}" if ends_today else f"{end:%a %H:%M}"
    return f"{start:%H:%M}–{until}" + " (the clocks change)" * (
        start.utcoffset() != end.utcoffset()
    )
