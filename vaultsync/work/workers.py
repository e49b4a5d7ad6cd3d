"""Workers' runs, and `vault.workers`. A run is a note that is open until its worker is done."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

from vaultsync.errors import Problem, VaultError
from vaultsync.language.english import FUNCTION_WORDS
from vaultsync.language.words import stem, words
from vaultsync.notes.edit import append_item
from vaultsync.notes.encrypted_text import has_encrypted
from vaultsync.notes.inert import display_text, escaped_text
from vaultsync.notes.parse import is_marked_private, without_private_tag
from vaultsync.outbox.message_text import escape_message
from vaultsync.outbox.notify import recipient
from vaultsync.screening.screener import Screener
from vaultsync.session.call import Call
from vaultsync.session.note_cache import NoteFile
from vaultsync.session.note_fields import FieldReader, line_of_key, with_fields
from vaultsync.session.room_audience import RoomApi, is_private_work
from vaultsync.work.board_writes import (
    Notification,
    add_item,
    change_item,
    item_link,
    last_read,
    retry_locked,
    save_note,
)
from vaultsync.work.items import (
    Item,
    Kind,
    involves_caller,
    read_items,
    require_shareable,
    room_name,
)

_LONGEST_HOURS = 24 * 366
_RESULT_HEADING = "Result"
_RESULT_CHARACTERS = 500


@dataclass(frozen=True)
class Run(Item):
    """A worker's run in `room`. `asked_by` is the room to wake when it ends. It is `stale` once it
    is still running after its `deadline`."""

    asked_by: str | None = None
    worker: str | None = None
    started: datetime | None = None
    deadline: datetime | None = None
    stale: bool = False
    result: str | None = None


@dataclass(frozen=True)
class SavedRun(Run):
    """A run after a write. `held` says why the saved text is not committed yet."""

    held: Problem | None = None


def read_runs(call: Call, *, by_clock: bool = True) -> list[Run]:
    """Without `by_clock`, a run is stale only if its note says so."""
    return [_run_of(call, item, file, by_clock) for item, file in read_items(call, RUN)]


RUN: Kind[Run, SavedRun] = Kind(
    "run",
    "worker",
    ("running", "done", "failed"),
    {"open": "running", "doing": "running", "finished": "done", "closed": "done"}
    | {"archived": "done", "cancelled": "failed", "stopped": "failed"},
    read_runs,
    SavedRun,
)


def _run_of(call: Call, item: Item, file: NoteFile, by_clock: bool) -> Run:
    fields, deadline = FieldReader(file, call.audience), None
    started = _parse_time(call, fields.first("started"))
    if not started and item.date:
        started = _parse_time(call, f"{item.date}T{time.max}")
    if started:
        hours = _parse_hours(fields.first("hours")) or call.settings.board.stale_hours
        deadline = (started.astimezone(UTC) + timedelta(hours=hours)).astimezone(started.tzinfo)
    is_late = fields.is_set("stale") or bool(
        by_clock and deadline and call.now.astimezone(UTC) > deadline
    )
    results = (
        display_text(entry.sentence.removesuffix(" #private"))
        for entry in file.entries(call.audience)
        if entry.kind == "item" and _RESULT_HEADING in entry.headings
    )
    return Run(
        **vars(item),
        asked_by=fields.room("asked_by"),
        worker=fields.joined("worker"),
        started=started,
        deadline=deadline,
        stale=item.state == "running" and is_late,
        result="; ".join(results) or None,
    )


def _parse_time(call: Call, text: str) -> datetime | None:
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        if 1970 < moment.year < 9000:
            zone = moment.tzinfo or call.settings.timezone
            return moment.replace(tzinfo=zone) if zone else moment.astimezone()
    return None


def _parse_hours(text: str) -> float | None:
    with suppress(ValueError):
        if 0 < (hours := float(text.lower().removesuffix("h"))) <= _LONGEST_HOURS:
            return hours
    return None


def run_problems(call: Call) -> Iterator[Problem]:
    for run in read_runs(call):
        if run.stale:
            message = "This run is stale: its worker has not reported back in time."
            remedy = f"Look in on it, or close it with `vaultsync worker done {run.uid}`."
            yield Problem("run", message, remedy, run.path, level="warning")
        elif run.state == "running" and not run.started and (file := call.notes.at(run.path)):
            message = "This run has no start, so it cannot become stale."
            remedy = "Add a line like `started: 2026-01-31T09:00`."
            yield Problem("run", message, remedy, run.path, line_of_key(file, "started"), "warning")


def runs_meant_by(call: Call, text: str, runs: Sequence[Run]) -> list[Run]:
    """Returns the running runs of the call's room that a `[done]` is about: those it names by uid,
    else the only one, else the one whose title and worker it matches better than any other's."""
    running = [run for run in runs if run.state == "running" and involves_caller(call, run.room)]
    tokens = set(re.findall(r"[\w-]+", text.lower()))
    if any(run.uid.lower() in tokens for run in runs):
        return [run for run in running if run.uid.lower() in tokens]
    if len(running) < 2:
        return running
    stems = _stems(text)
    shared = {r: stems & _stems(f"{display_text(r.title)} {r.worker or ''}") for r in running}
    best = max(running, key=lambda run: len(shared[run]))
    return [best] if all(shared[run] < shared[best] for run in running if run != best) else []


def _stems(text: str) -> set[str]:
    return {stem(word) for word in words(text) if word not in FUNCTION_WORDS and word != "done"}


def finish_runs(call: Call, text: str, private: bool) -> list[Run]:
    """Ends the runs that a `[done]` in the call's room is about. The caller wakes who asked."""
    finished: list[Run] = []
    result = without_private_tag(text)[:_RESULT_CHARACTERS]
    private = private or call.audience.is_owner or is_marked_private(text)

    def attempt() -> list[Run]:
        for run in runs_meant_by(call, text, read_runs(call)):
            finished.append(RUN.saved(call, run.path, _end(call, run, "done", result, private)))
        return finished

    return retry_locked(call, attempt)


def _end(
    call: Call, run: Run, state: str, result: str, private: bool, notify: Notification | None = None
) -> Problem | None:
    screener, file = Screener(call), last_read(call, run.path)
    # The result would give away a title that is encrypted.
    words = screener.quote(result, escaped_text, personal=has_encrypted(file.text))

    def edit(text: str) -> str:
        ended = call.now.isoformat(timespec="seconds")
        text = with_fields(text, {"uid": run.uid, "state": state, "ended": ended})
        line = f"- {call.now.date()}: {screener.marked(words, private)}"
        return append_item(text, line, _RESULT_HEADING) if words else text

    return save_note(call, file, edit, f"run: {run.uid} running -> {state}", notify=notify)


class Workers(RoomApi):
    """`room` is the room that the call comes from. A shared room narrows the audience."""

    def start(
        self,
        title: str,
        *,
        room: str | None = None,
        asked_by: str | None = None,
        worker: str | None = None,
        node: str | None = None,
        hours: float | None = None,
        private: bool | None = None,
        audience: str = "owner",
    ) -> SavedRun:
        """Starts a run in `room`, which is stale after `hours`. `asked_by` is `room` by default."""
        with self._call(room, audience) as call:
            if hours is not None and not 0 < hours <= _LONGEST_HOURS:
                remedy = f"Give up to {_LONGEST_HOURS:,}."
                raise VaultError(f"A run cannot take {hours:g} hours. {remedy}")
            fields = {
                "asked_by": room_name(call, asked_by) or call.room,
                "worker": Screener(call).line("worker's name", worker or ""),
                "started": call.now.isoformat(timespec="seconds"),
                "hours": f"{hours:g}" if hours else None,
            }
            private = is_private_work(call, private, handed_to=asked_by)
            return add_item(call, RUN, title, fields, "", node, private)

    def done(
        self,
        run: str,
        result: str = "",
        *,
        failed: bool = False,
        room: str | None = None,
        audience: str = "owner",
    ) -> SavedRun:
        """Ends a run, and wakes the room that asked. A run can end only once."""
        state = "failed" if failed else "done"

        def end(item: Run) -> Problem | None:
            if item.state != "running":
                raise VaultError(f"Run {item.uid} has ended already, as {item.state}.")
            # A shared room that asked is told that the run ended, but not a private result.
            quote = result if recipient(call, item.asked_by or "", private) else ""
            text = f"Run {state}: {item_link(item)}. {escape_message(quote)}".strip()
            key, is_private = f"ended:{item.uid}", item.private or (private and bool(quote))
            notify = Notification(item.asked_by, text, key, item.uid, is_private, wake=True)
            return _end(call, item, state, result, private, notify)

        with self._call(room, audience) as call:
            screener = Screener(call)
            result = screener.plain_line("result", result)
            private = is_marked_private(result) or call.source_is_private
            require_shareable(call, private)
            private = private or (call.audience.is_owner and not screener.is_fit_to_repeat(result))
            result = without_private_tag(display_text(result))
            return change_item(call, RUN, run, end)

    # This is last, since its name hides the built-in from the annotations below it.
    def list(
        self,
        *,
        state: str | None = None,
        stale: bool = False,
        node: str | None = None,
        room: str | None = None,
        audience: str = "owner",
    ) -> list[Run]:
        """Lists the running runs, or those in `state`, or `all`.

        A room gets those that run in it or that it asked for.
        """
        with self._call(room, audience) as call:
            return [
                run
                for run in RUN.select(call, state, node)
                if involves_caller(call, run.room, run.asked_by) and (run.stale or not stale)
            ]
