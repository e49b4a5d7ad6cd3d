"""`vault.tasks`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Unpack

from vaultsync.notes.frontmatter import as_list
from vaultsync.privacy.audience import path_key
from vaultsync.session.call import Api, Call
from vaultsync.session.room_audience import in_room, room_for
from vaultsync.work.tasks import LIVE, STATES, Task, changes, find_task, log, read_tasks, values
from vaultsync.work.tasks.changes import Details
from vaultsync.work.tasks.operations import (
    DidIt,
    SavedTask,
    add_task,
    did_it,
    finish_task,
    set_task,
)
from vaultsync.work.tasks.reading import NodeNotes, read_with_files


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
            entries = filter(log.is_logged, found[task].entries(call.audience))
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
        states = [*map(values.state, as_list(state) if isinstance(state, str) else state)]
        states = states or [*(LIVE if due else STATES if archived else (*LIVE, "done"))]
        with self._call(audience, room) as (call, room):
            cache = self._session.note_cache
            path = node and changes.node_path(node, NodeNotes(cache, call.settings), call.audience)
            last = values.due(due, call.now.date()) if due else None
            who, rank = owner and values.owner(owner), priority and values.priority(priority)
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
