"""`vault.tasks`, and the changes to a task that jobs and rooms make too."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import TypeVar, Unpack

from filelock import FileLock

from vaultsync import limits
from vaultsync.errors import Problem, VaultError
from vaultsync.notes.encrypted_text import has_encrypted
from vaultsync.notes.frontmatter import as_list
from vaultsync.notes.task_format import PERSON, id_of, number_in
from vaultsync.notes.task_states import LIVE, PRIORITIES, STATES
from vaultsync.privacy.audience import path_key
from vaultsync.screening.screener import Screener
from vaultsync.session.call import Call
from vaultsync.session.note_cache import NoteFile
from vaultsync.session.room_audience import RoomApi, is_private_work
from vaultsync.store.writes.stale_writes import if_unchanged, retry_if_changed
from vaultsync.work.daily_lines import edits_to_hide
from vaultsync.work.items import checked_choice, involves_caller, paths_under
from vaultsync.work.tasks import report_matches, task_edits, task_log, task_numbers
from vaultsync.work.tasks.done_reports import reports_in
from vaultsync.work.tasks.task import Task, TaskReader, decrypted, find_task
from vaultsync.work.tasks.task_edits import Details, Plan
from vaultsync.work.tasks.task_records import read_task_files

_T = TypeVar("_T")
_QUOTED_CHARACTERS = 500


@dataclass(frozen=True)
class ShownTask(Task):
    """A task with the lines of its log."""

    log: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class SavedTask(Task):
    """A task after a write. `held` says why the saved text is not committed yet."""

    held: Problem | None = None


@dataclass(frozen=True)
class DidIt:
    """A task in `closed` is done, or else open again and handed back to its owner."""

    closed: list[Task]
    suggested: list[Task]


class Tasks(RoomApi):
    """`room` is the room that the call comes from. A shared room narrows the audience."""

    def add(
        self,
        title: str,
        *,
        room: str | None = None,
        audience: str = "owner",
        **details: Unpack[Details],
    ) -> SavedTask:
        """Adds a task. It is open and the person's, unless `state` or `owner` says otherwise."""
        with self._call(room, audience) as call:
            details["private"] = is_private_work(call, details.get("private"), details.get("owner"))
            return add_task(call, task_edits.checked_fields(call, title, details))

    def show(self, id: str | int, *, room: str | None = None, audience: str = "owner") -> ShownTask:
        """Returns the task with that number, uid or path, and its log."""
        with self._call(room, audience) as call:
            files = read_task_files(call)
            task = find_task(files, id)
            entries = filter(task_log.is_log_entry, files[task].entries(call.audience))
            task = decrypted(call, task, files[task])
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
        with self._call(room, audience) as call:
            return did_it(call, sentence, said_on=said_on)

    def finish(
        self,
        id: str | int,
        *,
        expect: str | None = None,
        expect_action: str | None = None,
        revision: str | None = None,
        room: str | None = None,
        audience: str = "owner",
    ) -> SavedTask:
        """Closes a task, or hands it back to whoever waited for the person's part in it.

        `expect` and `expect_action` are as in `set`. StateError is also raised if the task is no
        longer at that `revision`.
        """
        with self._call(room, audience) as call:
            return change_task(call, id, None, expect, expect_action, revision)

    def reopen(
        self,
        id: str | int,
        *,
        revision: str | None = None,
        room: str | None = None,
        audience: str = "owner",
    ) -> SavedTask:
        """Gives a closed task the state that it had before, and what it was waiting for.

        Raises StateError if it is not closed, or is no longer at that `revision`.
        """

        def attempt() -> SavedTask:
            files = read_task_files(call)
            file = files[task := find_task(files, id)]
            fields = task_edits.reopening_fields(task, file, call.audience)
            task_edits.require_revision(decrypted(call, task, file), revision)
            plan = task_edits.plan_change(task, file, fields)
            assert plan
            return _apply(call, task, file, replace(plan, what=f"{plan.summary}, reopened"))

        with self._call(room, audience) as call:
            return _retry_locked(call, attempt)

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
        """Changes a task. None leaves a value as it is, and "" takes it out.

        Raises StateError if its state is not `expect`, or its action is not `expect_action` ("" for
        no action). With no `expect`, it raises if the task is in `state` already.
        """
        with self._call(room, audience) as call:
            if not (asked := task_edits.checked_fields(call, title, details)):
                raise VaultError("No change was given. Give a state, or another value to set.")
            return change_task(call, id, asked, expect, expect_action)

    def list(
        self,
        *,
        state: str | Sequence[str] = (),
        archived: bool = False,
        owner: str | None = None,
        for_me: bool = False,
        overdue: bool = False,
        blocked: bool = False,
        node: str | None = None,
        below: bool = False,
        due: str | date | None = None,
        priority: str | None = None,
        room: str | None = None,
        audience: str = "owner",
    ) -> list[Task]:
        """Lists tasks by number. `due` keeps those that are left to do by then. `below` adds
        the nodes below `node`. A room gets those that it owns or asked for."""
        words = as_list(state) if isinstance(state, str) else state
        default = LIVE if due else STATES if archived else (*LIVE, "done")
        states = [checked_choice("state", word, STATES) for word in words] or default
        with self._call(room, audience) as call:
            paths = paths_under(call, node, below) if node else None
            last = task_edits.parse_due(due, call.now.date()) if due else None
            owner = owner and task_edits.checked_owner(owner)
            priority = priority and checked_choice("priority", priority, PRIORITIES)
            return [
                decrypted(call, task, file)
                for task, file in read_task_files(call).items()
                if task.state in states
                and (not for_me or task.waits_on_person)
                and (not owner or path_key(owner) == path_key(task.owner))
                and involves_caller(call, task.owner, task.room)
                and (not overdue or task.is_overdue(call.now.date()))
                and (not blocked or task.is_blocked)
                and (not paths or task.node in paths)
                and (not last or (task.due and task.due <= last))
                and (not priority or priority == (task.priority or "normal"))
            ]


def add_task(
    call: Call, asked: task_edits.Fields, uid: str = "", below: Sequence[str] = ()
) -> SavedTask:
    """`asked` are checked fields, with a title. The lines `below` go under the log's first."""
    fields = {"title": None, "state": "open", "owner": PERSON, **asked, "room": call.room}
    task_edits.require_action(fields, "The task")
    by = call.room or call.session.actor
    line = task_log.format_line(call.now, f"Added as {fields['state']}", by, below=below)

    def attempt() -> SavedTask:
        id = id_of(number := task_numbers.next_number(call))
        names = {"type": "task", "id": id, "uid": uid or f"u{secrets.token_hex(6)[:11]}"}
        text = task_edits.new_note(names | fields, line)
        blank = NoteFile(f"{call.settings.layout.tasks}/{id}.md", "")
        return _save(call, blank, lambda _: text, f"task: add {id}", number)

    return _retry_locked(call, attempt)


def change_task(
    call: Call,
    name: str | int,
    asked: task_edits.Fields | None,
    expect: str | None = None,
    expect_action: str | None = None,
    revision: str | None = None,
) -> SavedTask:
    """Sets the `asked` fields. With None, it finishes the task as `Tasks.finish` does."""
    state = None if expect is None else checked_choice("state", expect, STATES)
    uid = None

    def attempt() -> SavedTask:
        nonlocal uid
        files = read_task_files(call)
        # A sync may renumber the task between two attempts.
        same = [task for task in files if task.uid == uid]
        task = same[0] if len(same) == 1 else find_task(files, name)
        uid, file = task.uid, files[task]
        fields = asked or task_edits.finishing_fields(task)
        task_edits.require_as_read(task, fields, state, expect_action)
        task_edits.require_revision(decrypted(call, task, file), revision)
        plan = (
            task_edits.plan_change(task, file, asked)
            if asked
            else task_edits.finishing_plan(task, file)
        )
        return _apply(call, task, file, plan) if plan else SavedTask(**vars(task))

    return _retry_locked(call, attempt)


def did_it(
    call: Call, sentence: str, *, said_on: datetime | None = None, dry_run: bool = False
) -> DidIt:
    """Acts on what the person said. `said_on` is the moment, with its zone; by default, now."""
    limits.check_message(sentence)
    # Most messages report nothing as done, and then no note is read.
    if not (reports := reports_in(sentence)):
        return DidIt([], [])
    said = said_on or call.now
    said = said if said.tzinfo else said.replace(tzinfo=call.now.tzinfo)
    closed: list[Task] = []

    def attempt() -> DidIt:
        opened = (
            (decrypted(call, task, file), file) for task, file in read_task_files(call).items()
        )
        may_fit = report_matches.quick_test(reports)
        files = {task: file for task, file in opened if may_fit(task)}
        timelines = {t: report_matches.timeline_of(call, t, files[t], said) for t in files}
        finished, suggested = report_matches.choose_tasks(reports, timelines, said)
        for task, words in finished.items():
            plan = task_edits.finishing_plan(task, files[task])
            assert plan
            # The report would give away a title that is encrypted.
            if not (dry_run or has_encrypted(files[task].text)):
                words = Screener(call).quote(
                    words, lambda text: task_log.escaped(text[:_QUOTED_CHARACTERS])
                )
                quote = task_log.quoted("Said", words, call.audience.is_owner)
                plan = replace(plan, below=(*plan.below, quote))
            if dry_run:
                closed.append(replace(task, state=plan.fields.get("state") or task.state))
            else:
                closed.append(_apply(call, task, files[task], plan, said))
        return DidIt(closed, list(suggested))

    return _retry_locked(call, attempt)


def _retry_locked(call: Call, attempt: Callable[[], _T]) -> _T:
    with FileLock(call.session.repo.state_dir / "tasks.lock").acquire(poll_interval=0.01):
        return retry_if_changed(attempt, "The task's note")


def _apply(
    call: Call, task: Task, file: NoteFile, plan: Plan, said: datetime | None = None
) -> SavedTask:
    """Saves the plan with a line in the log. A hand-made task gains its number and uid here."""
    if (number := number_in(task.id)) is None:
        number = task_numbers.next_number(call)
    names = {"id": id_of(number), "uid": task.uid}
    missing = {k: v for k, v in names.items() if file.note.frontmatter.first(k) != v}
    now = task_log.after_last_line(call.now, file.note.entries)
    line = task_log.format_line(now, plan.what, call.room or call.session.actor, said, plan.below)

    def edit(text: str) -> str:
        return task_edits.edit_task_note(text, {**missing, **plan.fields}, line)

    subject = f"task: {names['id']} {plan.summary}"
    return _save(call, file, edit, subject, number if "id" in missing else None)


def _save(
    call: Call, file: NoteFile, edit: Callable[[str], str], subject: str, new_number: int | None
) -> SavedTask:
    guarded = if_unchanged(call.session.repo.root, file.path, file.text, edit)
    saved = call.notes.of(file.path, edit(file.text))
    is_newly_private = bool(file.text) and saved.note.private and not file.note.private
    also = edits_to_hide(call, [file.path]) if is_newly_private else {}
    held = call.write({file.path: guarded, **also}, subject, room=call.room).held
    if new_number is not None:
        task_numbers.mark_used(call.session.repo, new_number)
    # The write may have said a forgotten title anew.
    saved = call.notes.of(saved.path, saved.text) if saved.opened else saved
    return SavedTask(**vars(TaskReader(call).read(saved)), held=held)
