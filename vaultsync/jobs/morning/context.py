"""The notes that a day is about: its people, its decisions and its files."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass

from vaultsync.index.entity_names import EntityNames
from vaultsync.jobs.morning.agenda import Agenda
from vaultsync.notes.daily import collected_key_in, daily_path
from vaultsync.privacy.audience import is_under, shared_audience
from vaultsync.rules.filing import is_daily_note
from vaultsync.session.note_cache import NoteCache
from vaultsync.settings.config import Settings
from vaultsync.store.files import is_note
from vaultsync.store.repository import Repository
from vaultsync.work.decisions.decision_note import Decision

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
