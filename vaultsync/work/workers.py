"""Workers: a note for each run that was started, until it says that it is done."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

from vaultsync.errors import Problem, VaultError
from vaultsync.language.english import FUNCTION_WORDS
from vaultsync.language.words import stem, words
from vaultsync.notes.edit import append_item
from vaultsync.notes.inert import display_text, escaped_text, inert_line
from vaultsync.notes.parse import is_marked_private, without_private_tag
from vaultsync.outbox.message_text import escape_message
from vaultsync.outbox.notify import recipient
from vaultsync.privacy.audience import Audience
from vaultsync.privacy.secrets import mask
from vaultsync.session.call import Api, Call
from vaultsync.session.note_cache import NoteCache, NoteFile
from vaultsync.session.note_fields import is_set, line_of, place_of, with_fields
from vaultsync.settings.config import Settings
from vaultsync.work import items
from vaultsync.work.board_writes import (
    Notification,
    add_item,
    any_room,
    calling,
    is_of_room,
    item_link,
    last_read,
    listed,
    require_shareable,
    retry_locked,
    save_note,
)
from vaultsync.work.items import Item, Kind, read_items
from vaultsync.work.nodes.node import is_same_room, room_of

RUN = Kind(
    "run",
    "worker",
    ("running", "done", "failed"),
    {"open": "running", "doing": "running", "finished": "done", "closed": "done"}
    | {"archived": "done", "cancelled": "failed", "stopped": "failed"},
)
LONGEST_HOURS = 24 * 366
RESULT = "Result"


@dataclass(frozen=True)
class Run(Item):
    """It runs in `room`, and `asked_by` is the room to wake when it ends. It is `stale` once it
    is still running after its `deadline`."""

    asked_by: str | None = None
    worker: str | None = None
    started: datetime | None = None
    deadline: datetime | None = None
    stale: bool = False
    result: str | None = None


def read_runs(
    cache: NoteCache, settings: Settings, audience: Audience, now: datetime | None = None
) -> list[Run]:
    """Without `now`, only those are stale whose note says so."""
    found = read_items(RUN, cache, settings, audience)
    return [_run_of(item, file, settings, audience, now) for item, file in found]


def _run_of(
    item: Item, file: NoteFile, settings: Settings, audience: Audience, now: datetime | None
) -> Run:
    started = _moment(file.value("started", audience), settings)
    if not started and item.date:
        started = _moment(f"{item.date}T{time.max}", settings)
    hours = _hours(file.value("hours", audience)) or settings.board.stale_hours
    deadline = started and (started.astimezone(UTC) + timedelta(hours=hours))
    is_late = is_set(file, "stale", audience) or bool(now and deadline and now > deadline)
    said = (it for it in file.entries(audience) if it.kind == "item" and RESULT in it.headings)
    return Run(
        **vars(item),
        asked_by=room_of(file, "asked_by", audience),
        worker=line_of(file, "worker", audience),
        started=started,
        deadline=deadline.astimezone(started.tzinfo) if started and deadline else None,
        stale=item.state == "running" and is_late,
        result="; ".join(display_text(it.sentence.removesuffix(" #private")) for it in said)
        or None,
    )


def _moment(text: str, settings: Settings) -> datetime | None:
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        if 1970 < moment.year < 9000:
            zone = moment.tzinfo or settings.timezone
            return moment.replace(tzinfo=zone) if zone else moment.astimezone()
    return None


def _hours(text: str) -> float | None:
    with suppress(ValueError):
        if 0 < (hours := float(text.lower().removesuffix("h"))) <= LONGEST_HOURS:
            return hours
    return None


def meant_by(text: str, running: Sequence[Run], ended: Sequence[Run] = ()) -> list[Run]:
    """The runs that a `[done]` closes: those it names by uid, else the only one, else the one
    whose title or worker it alone has a word of."""
    tokens = set(re.findall(r"[\w-]+", text.lower()))
    if any(run.uid.lower() in tokens for run in (*running, *ended)):
        return [run for run in running if run.uid.lower() in tokens]
    if len(running) < 2:
        return list(running)
    said = _stems(text)
    shared = {
        run: said & _stems(f"{display_text(run.title)} {run.worker or ''}") for run in running
    }
    best = max(running, key=lambda run: len(shared[run]))
    return [best] if all(shared[run] < shared[best] for run in running if run != best) else []


def _stems(text: str) -> set[str]:
    return {stem(word) for word in words(text) if word not in FUNCTION_WORDS and word != "done"}


def problems(
    cache: NoteCache, settings: Settings, audience: Audience, now: datetime
) -> Iterator[Problem]:
    runs = read_runs(cache, settings, audience, now)
    yield from items.problems(RUN, cache, settings, audience, runs)
    for run in runs:
        remedy = f"Look in on it, or close it with `vaultsync worker done {run.uid}`."
        if run.stale:
            message = "This run is stale: its worker has not reported back in time."
            yield Problem("run", message, remedy, run.path, level="warning")
        elif run.state == "running" and not run.started and (file := cache.at(run.path)):
            message = "This run has no start, so it cannot become stale."
            remedy = "Add a line like `started: 2026-01-31T09:00`."
            yield Problem("run", message, remedy, run.path, place_of(file, "started"), "warning")


_RESULT_CHARACTERS = 500


@dataclass(frozen=True)
class SavedRun(Run):
    """A run after a write. `held` says why the saved text is not committed yet."""

    held: Problem | None = None


def start_run(
    call: Call,
    title: str,
    *,
    room: str | None = None,
    asked_by: str | None = None,
    worker: str | None = None,
    node: str | None = None,
    hours: float | None = None,
    private: bool = False,
) -> SavedRun:
    if hours is not None and not 0 < hours <= LONGEST_HOURS:
        raise VaultError(f"A run cannot take {hours:g} hours. Give up to {LONGEST_HOURS:,}.")
    fields = {
        "asked_by": asked_by or room,
        "worker": inert_line("worker's name", worker or ""),
        "started": call.now.isoformat(timespec="seconds"),
        "hours": f"{hours:g}" if hours else None,
    }
    added = add_item(call, RUN, title, fields, "", room=room, node=node, private=private)
    return SavedRun(**vars(RUN.find(_read(call), added.uid)), held=added.held)


def finish_runs(call: Call, room: str, text: str) -> list[Run]:
    """Closes what a `[done]` posted in that room means. The caller wakes each `asked_by`."""
    closed: list[Run] = []
    said = without_private_tag(mask(text))[:_RESULT_CHARACTERS]
    private = call.audience.is_owner or is_marked_private(text)

    def attempt() -> list[Run]:
        runs = _read(call)
        own = [it for it in runs if it.state == "running" and is_same_room(it.room, room)]
        for run in meant_by(text, own, runs):
            closed.append(_finish(call, run, "done", said, private, room, None))
        return closed

    return retry_locked(call, attempt) if any(it.state == "running" for it in _read(call)) else []


def _read(call: Call) -> list[Run]:
    return read_runs(call.session.note_cache, call.settings, call.audience, call.now)


def _finish(
    call: Call,
    run: Run,
    state: str,
    said: str,
    private: bool,
    room: str | None,
    news: Notification | None,
) -> SavedRun:
    def edit(text: str) -> str:
        ended = call.now.isoformat(timespec="seconds")
        text = with_fields(text, {"uid": run.uid, "state": state, "ended": ended})
        line = f"- {call.now.date()}: {escaped_text(said)}{' #private' * private}"
        return append_item(text, line, RESULT) if escaped_text(said) else text

    subject = f"run: {run.uid} running -> {state}"
    held = save_note(call, last_read(call, run.path), edit, subject, room=room, news=news)
    return SavedRun(**vars(RUN.find(_read(call), run.path)), held=held)


class Workers(Api):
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
        private: bool = False,
        audience: str = "owner",
    ) -> SavedRun:
        """It runs in `room`, and is stale after `hours`. `asked_by` is `room`, unless given."""
        with calling(self._session, audience, room) as (call, room):
            return start_run(
                call,
                title,
                room=room,
                asked_by=any_room(call, asked_by),
                worker=worker,
                node=node,
                hours=hours,
                private=private,
            )

    def done(
        self,
        run: str,
        result: str = "",
        *,
        failed: bool = False,
        room: str | None = None,
        audience: str = "owner",
    ) -> SavedRun:
        """Closes it, and wakes the room that asked. A run ends once."""
        said, state = inert_line("result", result), "failed" if failed else "done"
        private = is_marked_private(said)
        with calling(self._session, audience, room) as (call, room):
            require_shareable(call, private)

            def attempt() -> SavedRun:
                found = RUN.find(_read(call), run)
                if found.state != "running":
                    raise VaultError(f"Run {found.uid} has ended already, as {found.state}.")
                words = without_private_tag(display_text(said))
                # A shared room that asked hears that it ended, but not a private result.
                told = words if recipient(call, found.asked_by or "", private) else ""
                text = f"Run {state}: {item_link(call, found)}. {escape_message(told)}".strip()
                is_private = found.private or (private and bool(told))
                news = Notification(
                    found.asked_by, text, f"ended:{found.uid}", found.uid, is_private, True
                )
                return _finish(call, found, state, words, private, room, news)

            return retry_locked(call, attempt)

    # Last, since its name hides the built-in from the annotations below it.
    def list(
        self,
        *,
        state: str | None = None,
        stale: bool = False,
        node: str | None = None,
        room: str | None = None,
        audience: str = "owner",
    ) -> list[Run]:
        """Those running, unless `state` is another or `all`. A room gets those it has a part in."""
        with calling(self._session, audience, room) as (call, room):
            runs = listed(call, RUN, _read(call), state, node)
            own = (it for it in runs if is_of_room(room, it.room, it.asked_by))
            return [it for it in own if it.stale or not stale]
