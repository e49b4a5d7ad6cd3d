"""The day's tasks, events and related notes, which the daily note and the briefing both show."""

import datetime
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from vaultsync.feeds.feed_items import Event, Todo
from vaultsync.feeds.readings import Readings
from vaultsync.jobs.morning.ticks import is_ticked, task_key, task_ticks, ticked_todo_keys, todo_key
from vaultsync.language.wording import count_of
from vaultsync.notes.daily import collected_key_in, daily_path
from vaultsync.notes.inert import display_text
from vaultsync.notes.inline import read_inline
from vaultsync.notes.parse import without_private_tag
from vaultsync.notes.task_format import PERSON
from vaultsync.notes.task_states import LIVE
from vaultsync.privacy.audience import is_under, shared_audience
from vaultsync.rules.filing import is_daily_note
from vaultsync.session.call import Call
from vaultsync.session.note_cache import NoteFile
from vaultsync.settings.config import Settings
from vaultsync.store.files import is_note
from vaultsync.work.decisions import Decision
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
_MOST_RELATED = 10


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


@dataclass(frozen=True)
class RelatedNote:
    """A person, decision or file that the day is about. `wording` has a `{}` for the link."""

    kind: str
    path: str
    label: str
    wording: str
    private: bool


def read_agenda(call: Call, readings: Readings) -> Agenda:
    """Tasks that are ticked are left out, even if they are not closed yet."""
    settings, day, ticks = call.settings, call.now.date(), task_ticks(call)
    pairs = read_task_files(call).items()
    files = {task: file for task, file in pairs if not is_ticked(task, file, ticks)}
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


def related_decisions(decisions: list[Decision], day: datetime.date) -> list[RelatedNote]:
    words = {"open": "Still to decide {}", "decided": "Settled {}"}
    return [
        RelatedNote("decision", note.path, note.title, words[note.state], note.private)
        for note in decisions
        if note.state == "open" or (note.state == "decided" and note.decided == day)
    ][:_MOST_RELATED]


def related_people(call: Call, agenda: Agenda) -> list[RelatedNote]:
    """Each is private, since the calendar or a private line may be what names the person."""
    texts = [text for _, event in agenda.events for text in (event.title, *event.people)]
    texts += [item.text for item in agenda.tasks]
    if file := call.notes.at(daily_path(agenda.day, call.settings)):
        texts += [entry.text for entry in file.note.entries if not collected_key_in(entry.text)]
    named = call.read(lambda catalog: [catalog.entities.named_in(text) for text in texts])
    people = {entity.path: entity for entity in chain(*named) if entity.type == "person"}
    return [
        RelatedNote("person", path, person.name, "{} comes up today", True)
        for path, person in people.items()
        if path and call.notes.at(path)
    ][:_MOST_RELATED]


def related_files(call: Call, agenda: Agenda) -> list[RelatedNote]:
    """Returns the day's meeting notes, the nodes of its tasks, and the notes changed on it."""
    meetings = call.notes.under(call.settings.layout.meetings)
    todays = (file.path for file in meetings if file.note.date == agenda.day)
    reasons = dict.fromkeys(todays, ("Meeting notes in {}", False))
    for item in sorted(agenda.tasks, key=lambda item: item.private):
        if item.task and item.task.node:
            reasons.setdefault(item.task.node, ("Tasks of the day belong to {}", item.private))
    for path in sorted(_changed_today(call)):
        reasons.setdefault(path, ("Changed {}", False))
    shared, notes = shared_audience(call.settings), list[RelatedNote]()
    for path, (wording, private) in reasons.items():
        if len(notes) < _MOST_RELATED and (file := call.notes.at(path)):
            private = private or not file.is_for(shared)
            notes.append(RelatedNote("file", path, file.note.title, wording, private))
    return notes


def _changed_today(call: Call) -> Iterator[str]:
    """Skips the first commit, which only adopts the notes, and the notes that vaultsync writes."""
    layout = call.settings.layout
    skipped = [layout.views, layout.tasks, layout.decisions, layout.facts, layout.rooms]
    skipped += [layout.runs, layout.journal, *layout.hot, layout.templates, layout.people_index]
    start = datetime.datetime.combine(call.now.date(), datetime.time(), call.now.tzinfo)
    end = start + datetime.timedelta(days=1, seconds=-1)
    span = f"--since={start.isoformat()}", f"--until={end.isoformat()}"
    listing = ("log", "-z", "--name-only", "--format=", "--no-renames", "--min-parents=1")
    paths = call.session.repo.git.fields(*listing, *span, "--ignore-missing", "HEAD", "--")
    for path in set(paths):
        is_skipped = is_daily_note(path, layout) or any(is_under(path, place) for place in skipped)
        if is_note(path) and not is_skipped:
            yield path
