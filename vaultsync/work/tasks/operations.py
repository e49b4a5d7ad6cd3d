"""Writing tasks within a call. `vault.tasks` is in task_list.py."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TypeVar, Unpack

from vaultsync import limits
from vaultsync.errors import Problem, VaultError
from vaultsync.notes.task_format import PERSON, first_value, id_of, number_in
from vaultsync.session.call import Call
from vaultsync.session.note_cache import NoteFile
from vaultsync.store.writes.stale_writes import if_unchanged, retry_if_changed
from vaultsync.work.tasks import Task, changes, editing, find_task, log, numbers, settling, values
from vaultsync.work.tasks.changes import Details, Plan
from vaultsync.work.tasks.deeds import deeds
from vaultsync.work.tasks.reading import NodeNotes, read_with_files, task_of

_T = TypeVar("_T")


@dataclass(frozen=True)
class SavedTask(Task):
    """A task after a write. `held` says why the saved text is not committed yet."""

    held: Problem | None = None


@dataclass(frozen=True)
class DidIt:
    """A task in `closed` is done, or else open again and handed back to its owner."""

    closed: list[Task]
    suggested: list[Task]


def add_task(
    call: Call, title: str, *, room: str | None = None, **details: Unpack[Details]
) -> SavedTask:
    """`room` is the room that asks. The caller has narrowed `call` to that room's audience."""
    repo, cache = call.session.repo, call.session.note_cache
    asked = changes.checked(title, details, _nodes(call), call.audience, call.now.date())
    fields = {"title": title, "state": "open", "owner": PERSON} | asked | {"room": room}
    changes.require_action(fields, "The task")
    item = log.item(call.now, f"Added as {fields['state']}", room or call.session.actor)

    def attempt() -> SavedTask:
        number = numbers.next_number(repo, cache, call.settings)
        id = id_of(number)
        text = editing.new_note({"type": "task", "id": id, "uid": changes.new_uid()} | fields, item)
        blank = NoteFile(f"{call.settings.layout.tasks}/{id}.md", "")
        saved = _save(call, blank, lambda _: text, f"task: add {id}", room)
        numbers.note_used(repo, number)
        return saved

    return _locked_and_retried(call, attempt)


def set_task(
    call: Call,
    id_or_uid: str | int,
    *,
    expect: str | None = None,
    expect_action: str | None = None,
    title: str | None = None,
    room: str | None = None,
    **details: Unpack[Details],
) -> SavedTask:
    """Raises StateError if it is not in the state `expect`, or with none, in `state` already.

    `room` is the room that makes the change.
    """
    asked = changes.checked(title, details, _nodes(call), call.audience, call.now.date())
    expected = None if expect is None else values.state(expect)
    if not asked:
        raise VaultError("No change was given. Give a state, or another value to set.")

    def plan(task: Task, file: NoteFile) -> Plan | None:
        changes.compare(task, asked, expected, expect_action)
        return changes.planned(task, file, asked)

    return _update(call, id_or_uid, plan, room)


def finish_task(
    call: Call, id_or_uid: str | int, *, expect: str | None = None, expect_action: str | None = None
) -> SavedTask:
    """The person has done their part. It is closed, or handed back to whoever was waiting."""
    expected = None if expect is None else values.state(expect)

    def plan(task: Task, file: NoteFile) -> Plan | None:
        changes.compare(task, settling.finishing_fields(task), expected, expect_action)
        return settling.finishing_plan(task, file)

    return _update(call, id_or_uid, plan, None)


def did_it(
    call: Call,
    sentence: str,
    *,
    room: str | None = None,
    said_on: datetime | None = None,
    dry_run: bool = False,
) -> DidIt:
    """Acts on what the person said. `said_on` is the moment, with its zone; by default, now."""
    limits.check_message(sentence)
    # Most messages tell of no deed, and then no note is read.
    if not (done := deeds(sentence)):
        return DidIt([], [])
    said = said_on or call.now
    said = said if said.tzinfo else said.replace(tzinfo=call.now.tzinfo)

    def life(task: Task, file: NoteFile) -> settling.Life:
        def saved() -> datetime:
            with suppress(OSError):
                seconds = (call.session.repo.root / file.path).stat().st_mtime
                return min(call.now, datetime.fromtimestamp(seconds).astimezone())
            return call.now

        return settling.life_of(task, file, saved, said)

    closed: list[Task] = []

    def attempt() -> DidIt:
        found = dict(_read(call))
        lives = {task: life(task, file) for task, file in found.items()}
        settled, suggested = settling.verdicts(done, lives, said)
        for task, words in settled.items():
            plan = settling.settling_plan(task, found[task], words, call.audience.is_owner)
            if dry_run:
                closed.append(replace(task, state=plan.fields.get("state") or task.state))
            else:
                closed.append(_change(call, task, found[task], plan, room, said))
        return DidIt(closed, suggested)

    return _locked_and_retried(call, attempt)


def _update(
    call: Call,
    id_or_uid: str | int,
    plan_for: Callable[[Task, NoteFile], Plan | None],
    room: str | None,
) -> SavedTask:
    meant: list[Task] = []

    def attempt() -> SavedTask:
        found = dict(_read(call))
        # A sync may renumber it between two attempts.
        same = [task for task in found if meant and task.uid == meant[0].uid]
        meant[:] = [task := same[0] if len(same) == 1 else find_task([*found], id_or_uid)]
        plan = plan_for(task, found[task])
        return _change(call, task, found[task], plan, room) if plan else SavedTask(**vars(task))

    return _locked_and_retried(call, attempt)


def _nodes(call: Call) -> NodeNotes:
    return NodeNotes(call.session.note_cache, call.settings)


def _read(call: Call) -> list[tuple[Task, NoteFile]]:
    return read_with_files(call.session.note_cache, call.settings, call.audience)


def _locked_and_retried(call: Call, attempt: Callable[[], _T]) -> _T:
    with numbers.tasks_locked(call.session.repo):
        return retry_if_changed(attempt, "The task's note")


def _change(
    call: Call,
    task: Task,
    file: NoteFile,
    plan: Plan,
    room: str | None,
    said: datetime | None = None,
) -> SavedTask:
    repo, front, number = call.session.repo, file.note.frontmatter, number_in(task.id)
    if number is None:
        number = numbers.next_number(repo, call.session.note_cache, call.settings)
    own = {"id": id_of(number), "uid": task.uid}
    fields = {key: value for key, value in own.items() if first_value(front, key) != value}
    now = log.in_turn(call.now, file.note.entries)
    item = log.item(now, plan.what, room or call.session.actor, said, plan.below)

    def edit(text: str) -> str:
        return editing.edited(text, {**fields, **plan.fields}, item)

    saved = _save(call, file, edit, f"task: {own['id']} {plan.summary}", room)
    if "id" in fields:
        numbers.note_used(repo, number)
    return saved


def _save(
    call: Call, file: NoteFile, edit: Callable[[str], str], subject: str, room: str | None
) -> SavedTask:
    checked = if_unchanged(call.session.repo.root, file.path, file.text, edit)
    saved = call.write({file.path: checked}, subject, room=room)
    task = task_of(NoteFile(file.path, edit(file.text)), _nodes(call), call.audience)
    return SavedTask(**vars(task), held=saved.held)
