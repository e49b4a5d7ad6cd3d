"""`vault.tasks`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import TypeVar, Unpack

from vaultsync import limits
from vaultsync.errors import Problem, VaultError
from vaultsync.notes.frontmatter import as_list
from vaultsync.notes.task_format import PERSON, first_value, id_of, number_in
from vaultsync.notes.task_states import LIVE, STATES
from vaultsync.privacy.audience import path_key
from vaultsync.session.call import Api, Call
from vaultsync.session.note_cache import NoteFile
from vaultsync.session.room_audience import in_room, room_for
from vaultsync.store.writes.stale_writes import if_unchanged, retry_if_changed
from vaultsync.work.tasks import report_matches, task_edits, task_log, task_numbers
from vaultsync.work.tasks.done_reports import reports_in
from vaultsync.work.tasks.task import (
    NodeNotes,
    Task,
    find_task,
    read_tasks,
    read_with_files,
    task_of,
)
from vaultsync.work.tasks.task_edits import Details, Plan, finishing_fields, finishing_plan


@dataclass(frozen=True)
class ShownTask(Task):
    log: list[str] = field(default_factory=list)


class Tasks(Api):
    """`room` is the room that the call comes from. A shared room narrows the audience."""

    @contextmanager
    def _call(self, audience: str, room: str | None) -> Iterator[tuple[Call, str | None]]:
        with self._session.call(audience) as call:
            yield in_room(call, room), None if room is None else room_for(call, room).name

    def add(
        self,
        title: str,
        *,
        room: str | None = None,
        audience: str = "owner",
        **details: Unpack[Details],
    ) -> SavedTask:
        """It is open and the person's, unless `state` or `owner` says otherwise."""
        with self._call(audience, room) as (call, room):
            return add_task(call, title, room=room, **details)

    def show(self, id: str | int, *, room: str | None = None, audience: str = "owner") -> ShownTask:
        with self._call(audience, room) as (call, _):
            found = dict(read_with_files(self._session.note_cache, call.settings, call.audience))
            task = find_task([*found], id)
            entries = filter(task_log.is_log_entry, found[task].entries(call.audience))
            return ShownTask(**vars(task), log=[entry.text for entry in entries])

    def did(
        self,
        sentence: str,
        *,
        room: str | None = None,
        said_on: datetime | None = None,
        audience: str = "owner",
    ) -> DidIt:
        """Closes or hands back the task that the person says they did, if that is clear."""
        with self._call(audience, room) as (call, room):
            return did_it(call, sentence, room=room, said_on=said_on)

    def finish(
        self,
        id: str | int,
        *,
        expect: str | None = None,
        expect_action: str | None = None,
        audience: str = "owner",
    ) -> SavedTask:
        """The person has done their part: as `did`, for one task, and with the guards of `set`."""
        with self._call(audience, None) as (call, _):
            return finish_task(call, id, expect=expect, expect_action=expect_action)

    # These two are last, since their names hide built-ins from the annotations below them.
    def set(
        self,
        id: str | int,
        *,
        expect: str | None = None,
        expect_action: str | None = None,
        title: str | None = None,
        room: str | None = None,
        audience: str = "owner",
        **details: Unpack[Details],
    ) -> SavedTask:
        """Raises StateError unless it is in the state `expect`; with none, if it is in `state`.
        The same if its action is not `expect_action`, where "" is none."""
        with self._call(audience, room) as (call, room):
            return set_task(
                call,
                id,
                expect=expect,
                expect_action=expect_action,
                title=title,
                room=room,
                **details,
            )

    def list(
        self,
        *,
        state: str | Sequence[str] = (),
        archived: bool = False,
        owner: str | None = None,
        for_me: bool = False,
        node: str | None = None,
        due: str | date | None = None,
        priority: str | None = None,
        room: str | None = None,
        audience: str = "owner",
    ) -> list[Task]:
        """By number. `due` keeps what is left to do by then; `room`, what it owns or asked for."""
        states = [
            *map(task_edits.checked_state, as_list(state) if isinstance(state, str) else state)
        ]
        states = states or [*(LIVE if due else STATES if archived else (*LIVE, "done"))]
        with self._call(audience, room) as (call, room):
            cache = self._session.note_cache
            path = node and task_edits.node_path(
                node, NodeNotes(cache, call.settings), call.audience
            )
            last = task_edits.parse_due(due, call.now.date()) if due else None
            who, rank = (
                owner and task_edits.checked_owner(owner),
                priority and task_edits.checked_priority(priority),
            )
            return [
                task
                for task in read_tasks(cache, call.settings, call.audience)
                if task.state in states
                and (not for_me or task.waits_on_person)
                and (not who or path_key(who) == path_key(task.owner))
                and (not room or path_key(room) in map(path_key, (task.owner, task.room or "")))
                and (not path or path == task.node)
                and (not last or (task.due and task.due <= last))
                and (not rank or rank == (task.priority or "normal"))
            ]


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
    asked = task_edits.checked(title, details, _nodes(call), call.audience, call.now.date())
    fields = {"title": title, "state": "open", "owner": PERSON} | asked | {"room": room}
    task_edits.require_action(fields, "The task")
    item = task_log.format_line(call.now, f"Added as {fields['state']}", room or call.session.actor)

    def attempt() -> SavedTask:
        number = task_numbers.next_number(repo, cache, call.settings)
        id = id_of(number)
        text = task_edits.new_note(
            {"type": "task", "id": id, "uid": task_edits.new_uid()} | fields, item
        )
        blank = NoteFile(f"{call.settings.layout.tasks}/{id}.md", "")
        saved = _save(call, blank, lambda _: text, f"task: add {id}", room)
        task_numbers.note_used(repo, number)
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
    asked = task_edits.checked(title, details, _nodes(call), call.audience, call.now.date())
    expected = None if expect is None else task_edits.checked_state(expect)
    if not asked:
        raise VaultError("No change was given. Give a state, or another value to set.")

    def plan(task: Task, file: NoteFile) -> Plan | None:
        task_edits.compare(task, asked, expected, expect_action)
        return task_edits.planned(task, file, asked)

    return _update(call, id_or_uid, plan, room)


def finish_task(
    call: Call, id_or_uid: str | int, *, expect: str | None = None, expect_action: str | None = None
) -> SavedTask:
    """The person has done their part. It is closed, or handed back to whoever was waiting."""
    expected = None if expect is None else task_edits.checked_state(expect)

    def plan(task: Task, file: NoteFile) -> Plan | None:
        task_edits.compare(task, finishing_fields(task), expected, expect_action)
        return finishing_plan(task, file)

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
    if not (done := reports_in(sentence)):
        return DidIt([], [])
    said = said_on or call.now
    said = said if said.tzinfo else said.replace(tzinfo=call.now.tzinfo)

    def life(task: Task, file: NoteFile) -> report_matches.Timeline:
        def saved() -> datetime:
            with suppress(OSError):
                seconds = (call.session.repo.root / file.path).stat().st_mtime
                return min(call.now, datetime.fromtimestamp(seconds).astimezone())
            return call.now

        return report_matches.life_of(task, file, saved, said)

    closed: list[Task] = []

    def attempt() -> DidIt:
        found = dict(_read(call))
        lives = {task: life(task, file) for task, file in found.items()}
        settled, suggested = report_matches.choose_tasks(done, lives, said)
        for task, words in settled.items():
            plan = report_matches.settling_plan(task, found[task], words, call.audience.is_owner)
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
    with task_numbers.tasks_locked(call.session.repo):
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
        number = task_numbers.next_number(repo, call.session.note_cache, call.settings)
    own = {"id": id_of(number), "uid": task.uid}
    fields = {key: value for key, value in own.items() if first_value(front, key) != value}
    now = task_log.in_turn(call.now, file.note.entries)
    item = task_log.format_line(now, plan.what, room or call.session.actor, said, plan.below)

    def edit(text: str) -> str:
        return task_edits.edit_task_note(text, {**fields, **plan.fields}, item)

    saved = _save(call, file, edit, f"task: {own['id']} {plan.summary}", room)
    if "id" in fields:
        task_numbers.note_used(repo, number)
    return saved


def _save(
    call: Call, file: NoteFile, edit: Callable[[str], str], subject: str, room: str | None
) -> SavedTask:
    checked = if_unchanged(call.session.repo.root, file.path, file.text, edit)
    saved = call.write({file.path: checked}, subject, room=room)
    task = task_of(NoteFile(file.path, edit(file.text)), _nodes(call), call.audience)
    return SavedTask(**vars(task), held=saved.held)
