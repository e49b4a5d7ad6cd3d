"""The day's tasks and events, from the feeds and the vault, for the note and the briefing alike."""

import datetime
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from vaultsync.feeds.feed_items import Event, Todo
from vaultsync.feeds.readings import Readings, counted, events_in
from vaultsync.index.entity_names import EntityNames
from vaultsync.jobs.morning.ticks import task_key, todo_key
from vaultsync.notes.daily import collected_key_in, daily_path
from vaultsync.notes.inert import display_text
from vaultsync.notes.inline import read_inline
from vaultsync.notes.parse import without_private_tag
from vaultsync.notes.task_format import PERSON
from vaultsync.notes.task_states import LIVE
from vaultsync.privacy.audience import is_under, shared_audience
from vaultsync.rules.filing import is_daily_note
from vaultsync.session.note_cache import NoteCache, NoteFile
from vaultsync.settings.config import Settings
from vaultsync.store.files import is_note
from vaultsync.store.repository import Repository
from vaultsync.work.decisions import Decision
from vaultsync.work.nodes.node import Node
from vaultsync.work.tasks.task import Task, by_urgency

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


_MOST = 10


@dataclass(frozen=True)
class Pointer:
    """`wording` has a `{}` for the link."""

    kind: str
    path: str
    label: str
    wording: str
    private: bool


def decisions_of(decisions: list[Decision], day: datetime.date) -> list[Pointer]:
    words = {"open": "Still to decide {}", "decided": "Settled {}"}
    return [
        Pointer("decision", it.path, it.title, words[it.state], it.private)
        for it in decisions
        if it.state == "open" or (it.state == "decided" and it.decided == day)
    ][:_MOST]


def people_of(
    agenda: Agenda, roster: EntityNames, cache: NoteCache, settings: Settings
) -> list[Pointer]:
    """Private, since the calendar or a private line may be what names them."""
    note = cache.at(daily_path(agenda.day, settings))
    texts = [text for _, it in agenda.events for text in (it.title, *it.people)]
    texts += [it.text for it in agenda.chores]
    texts += [it.text for it in note.note.entries if not collected_key_in(it.text)] if note else []
    named = {it.path: it for text in texts for it in roster.named_in(text) if it.type == "person"}
    return [
        Pointer("person", path, it.name, "{} comes up today", True)
        for path, it in named.items()
        if path and cache.at(path)
    ][:_MOST]


def files_of(
    agenda: Agenda, repo: Repository, cache: NoteCache, settings: Settings, now: datetime.datetime
) -> list[Pointer]:
    """The day's meeting notes, the nodes of its tasks, and the notes that were changed on it."""
    meetings = (
        it.path for it in cache.under(settings.layout.meetings) if it.note.date == now.date()
    )
    found = dict.fromkeys(meetings, ("Meeting notes in {}", False))
    for chore in sorted(agenda.chores, key=lambda it: it.private):
        if chore.task and chore.task.node:
            found.setdefault(chore.task.node, ("Tasks of the day belong to {}", chore.private))
    for path in sorted(_changed(repo, settings, now)):
        found.setdefault(path, ("Changed {}", False))
    shared, pointers = shared_audience(settings), list[Pointer]()
    for path, (wording, private) in found.items():
        if len(pointers) < _MOST and (file := cache.at(path)):
            private = private or not file.is_for(shared)
            pointers.append(Pointer("file", path, file.note.title, wording, private))
    return pointers


def _changed(repo: Repository, settings: Settings, now: datetime.datetime) -> Iterator[str]:
    """But for the first commit, which only takes notes in, and for what vaultsync keeps itself."""
    it = settings.layout
    kept = [it.views, it.tasks, it.decisions, it.facts, it.rooms, it.runs, it.journal, *it.hot]
    kept += (it.templates, it.people_index)
    start = datetime.datetime.combine(now.date(), datetime.time(), now.tzinfo)
    end = start + datetime.timedelta(1, -1)
    span = f"--since={start.isoformat()}", f"--until={end.isoformat()}"
    listing = ("log", "-z", "--name-only", "--format=", "--no-renames", "--min-parents=1")
    for path in set(repo.git.fields(*listing, *span, "--ignore-missing", "HEAD", "--")):
        if is_note(path) and not (is_daily_note(path, it) or any(is_under(path, p) for p in kept)):
            yield path
