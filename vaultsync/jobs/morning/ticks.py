"""Finds the tasks that a person has ticked in the daily notes, and closes those of the vault.

The notes are the only record of a tick.
"""

import logging
import re
from collections.abc import Collection, Iterator, Sequence
from datetime import date, timedelta

from vaultsync.errors import VaultError
from vaultsync.feeds.feed_items import Todo
from vaultsync.hashing import short_hash
from vaultsync.notes.daily import collected_key, collected_key_in, daily_path
from vaultsync.notes.links import readable
from vaultsync.notes.parse import Entry, parse_note
from vaultsync.notes.task_format import number_in
from vaultsync.notes.task_states import LIVE
from vaultsync.rules.filing import section_key
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.session.note_cache import NoteFile
from vaultsync.store.files import readable_text
from vaultsync.work.tasks import task_log
from vaultsync.work.tasks.api import change_task
from vaultsync.work.tasks.task import StateError, Task
from vaultsync.work.tasks.task_records import read_task_files

# These say for how many days back a tick counts: on a collected task, a typed one, a Todoist one.
_TASK_DAYS = 14
_TYPED_DAYS = 1
_TODO_DAYS = 3660
# Obsidian's other marks, such as [/] and [-], do not say that it was done.
_TICKED = re.compile(r"\[(?:x|done)\] +(.*)", re.I)
_NUMBERED = re.compile(r"(?:\S*/)?(T-\d+)(?![\w-])", re.I)
_log = logging.getLogger("vaultsync")


def close_ticked(call: Call, dry_run: bool) -> list[JobChange]:
    """A task that cannot be closed stops no job, and is tried again on the next run."""
    changes = []
    for task in ticked_tasks(call):
        try:
            if not dry_run:
                change_task(call, task.uid, asked=None, expect=task.state)
        except StateError:
            continue
        except VaultError as error:
            _log.warning("%s is ticked in a daily note, but was not closed: %s", task.id, error)
            continue
        verb = "hand back" if task.goes_back_to else "close"
        changes.append(JobChange(verb, task.path, f"{task.id}, ticked in a daily note"))
    return changes


def ticked_tasks(call: Call) -> list[Task]:
    """Returns the vault's tasks that are ticked and not closed yet."""
    if not (ticks := _task_ticks(call)):
        return []
    tasks = read_task_files(call).items()
    return [task for task, file in tasks if _is_ticked(task, file, ticks)]


def _task_ticks(call: Call) -> list[tuple[date, str]]:
    """Returns each tick's day, and the key of its collected line or the T-NN of its typed one."""
    today, ticks = call.now.date(), []
    for day, entry in _ticked_entries(call, _TASK_DAYS):
        if key := collected_key_in(entry.text):
            ticks += [(day, key)] * key.startswith("task-")
        elif (today - day).days <= _TYPED_DAYS and "tasks" in map(section_key, entry.headings):
            typed = _NUMBERED.match(readable(entry.sentence))
            ticks += [(day, typed[1].upper())] if typed else []
    return ticks


def _is_ticked(task: Task, file: NoteFile, ticks: Sequence[tuple[date, str]]) -> bool:
    if task.state not in LIVE:
        return False
    key, number = task_key(task, file), number_in(task.id)
    closed = max(_closing_days(file), default=date.min)
    return any(
        name == key or (number is not None and number_in(name) == number and closed < day)
        for day, name in ticks
    )


def task_key(task: Task, file: NoteFile) -> str:
    """A task that is reopened or handed back gets a new key, so the old tick does not close it."""
    return collected_key("task", task.uid, len(_closing_days(file)))


def _closing_days(file: NoteFile) -> list[date]:
    steps = task_log.read_log(file.note.entries)
    return [step.day for step in steps if step.handed_back or step.after not in (None, *LIVE)]


def ticked_todo_keys(call: Call, todos: Sequence[Todo]) -> set[str]:
    if not todos:
        return set()
    oldest = min(todo.due for todo in todos)
    days = min(_TODO_DAYS, max(0, (call.now.date() - oldest).days) + 1)
    keys = set(map(todo_key, todos))
    entries = _ticked_entries(call, days, keys)
    return keys.intersection(collected_key_in(entry.text) for _, entry in entries)


def todo_key(todo: Todo) -> str:
    """The key includes the due date, so a tick never closes a recurring task's next occurrence."""
    return collected_key(
        "todo", todo.id, short_hash(todo.due, todo.at if todo.is_recurring else None)
    )


def _ticked_entries(
    call: Call, days: int, keys: Collection[str] = ()
) -> Iterator[tuple[date, Entry]]:
    """With `keys`, only the notes that seem to tick one of those are parsed."""
    for day in (call.now.date() - timedelta(back) for back in range(days + 1)):
        text = readable_text(call.session.repo.root, daily_path(day, call.settings)) or ""
        if any(not keys or collected_key_in(rest) in keys for rest in _TICKED.findall(text)):
            for entry in parse_note("", text).entries:
                if entry.task and _TICKED.match(entry.text):
                    yield day, entry
