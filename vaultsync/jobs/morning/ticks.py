"""Which lines a person has ticked in the daily notes. The notes are the only record of that."""

import logging
import re
from collections.abc import Collection, Iterator, Sequence
from datetime import date, timedelta
from pathlib import Path

from vaultsync.errors import VaultError
from vaultsync.feeds.feed_items import Todo
from vaultsync.notes.daily import collected_key, collected_key_in, daily_path, digest
from vaultsync.notes.links import readable
from vaultsync.notes.parse import Entry, parse_note
from vaultsync.notes.task_format import number_in
from vaultsync.notes.task_states import LIVE
from vaultsync.privacy.audience import Audience
from vaultsync.rules.filing import section_key
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.session.note_cache import NoteCache, NoteFile
from vaultsync.settings.config import Settings
from vaultsync.store.files import readable_text
from vaultsync.work.tasks import StateError, task_log
from vaultsync.work.tasks.api import finish_task
from vaultsync.work.tasks.task import Task, read_with_files

_TASK_DAYS = 14
_TYPED_DAYS = 1
_TODO_DAYS = 3660
# Obsidian's other marks, such as [/] and [-], do not say that it was done.
_TICKED = re.compile(r"\[(?:x|done)\] +(.*)", re.I)
_NUMBERED = re.compile(r"(?:\S*/)?(T-\d+)(?![\w-])", re.I)


def todo_key(todo: Todo) -> str:
    """A tick is for one due date, so it never reaches the next turn of a recurring task."""
    return collected_key("todo", todo.id, digest(todo.due, todo.at if todo.is_recurring else None))


def task_key(task: Task, file: NoteFile) -> str:
    """A task that is reopened or handed back gets a new key, so the old tick does not close it."""
    return collected_key("task", task.uid, len(_closings(file)))


def _closings(file: NoteFile) -> list[date]:
    steps = task_log.read_log(file.note.entries)
    return [step.day for step in steps if step.handed_back or step.after not in (None, *LIVE)]


def ticked_todos(root: Path, settings: Settings, todos: Sequence[Todo], today: date) -> set[str]:
    if not todos:
        return set()
    days = min(_TODO_DAYS, max(0, (today - min(it.due for it in todos)).days) + 1)
    keys = set(map(todo_key, todos))
    found = (collected_key_in(it.text) for _, it in _ticks(root, settings, today, days, keys))
    return keys.intersection(found)


def task_ticks(root: Path, settings: Settings, today: date) -> list[tuple[date, str]]:
    """Each with its day: the key of a collected line, or the T-NN that a typed line starts with."""
    found = []
    for day, entry in _ticks(root, settings, today, _TASK_DAYS):
        if key := collected_key_in(entry.text):
            found += [(day, key)] * key.startswith("task-")
        elif (today - day).days <= _TYPED_DAYS and "tasks" in map(section_key, entry.headings):
            typed = _NUMBERED.match(readable(entry.sentence))
            found += [(day, typed[1].upper())] if typed else []
    return found


def ticked_tasks(root: Path, cache: NoteCache, settings: Settings, today: date) -> list[Task]:
    """Those that are ticked and not closed yet."""
    if not (ticks := task_ticks(root, settings, today)):
        return []
    tasks = read_with_files(cache, settings, Audience.named("owner", settings))
    return [task for task, file in tasks if is_ticked(task, file, ticks)]


def is_ticked(task: Task, file: NoteFile, ticks: Sequence[tuple[date, str]]) -> bool:
    if task.state not in LIVE or not ticks:
        return False
    key, number = task_key(task, file), number_in(task.id)
    closed = max(_closings(file), default=date.min)
    return any(
        name == key or (number is not None and number_in(name) == number and closed < day)
        for day, name in ticks
    )


def _ticks(
    root: Path, settings: Settings, today: date, days: int, keys: Collection[str] = ()
) -> Iterator[tuple[date, Entry]]:
    """With `keys`, only the notes that seem to tick one of those are parsed."""
    for day in (today - timedelta(back) for back in range(days + 1)):
        text = readable_text(root, daily_path(day, settings)) or ""
        if any(not keys or collected_key_in(rest) in keys for rest in _TICKED.findall(text)):
            entries = parse_note("", text).entries
            yield from ((day, it) for it in entries if it.task and _TICKED.match(it.text))


_log = logging.getLogger("vaultsync")


def close_ticked(call: Call, dry_run: bool) -> list[JobChange]:
    return list(_closed(call, dry_run))


def _closed(call: Call, dry_run: bool) -> Iterator[JobChange]:
    """A task that cannot be closed stops no job, and is tried again in the next turn."""
    session = call.session
    for task in ticked_tasks(session.repo.root, session.note_cache, call.settings, call.now.date()):
        try:
            if not dry_run:
                finish_task(call, task.uid, expect=task.state)
        except StateError:
            continue
        except VaultError as error:
            _log.warning("%s is ticked in a daily note, but was not closed: %s", task.id, error)
            continue
        verb = "hand back" if task.goes_back_to else "close"
        yield JobChange(verb, task.path, f"{task.id}, ticked in a daily note")
