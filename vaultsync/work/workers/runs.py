"""Runs: a note for each worker that was started, until it says that it is done."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

from vaultsync.errors import Problem
from vaultsync.language.english import FUNCTION_WORDS
from vaultsync.language.words import stem, words
from vaultsync.notes.inert import display_text
from vaultsync.privacy.audience import Audience
from vaultsync.session.note_cache import NoteCache, NoteFile
from vaultsync.session.note_fields import is_set, line_of, place_of
from vaultsync.settings.config import Settings
from vaultsync.work import items
from vaultsync.work.items import Item, Kind, read_items
from vaultsync.work.nodes.reading import room_of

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
