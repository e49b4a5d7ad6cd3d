"""A message in a room: it is spooled first, and then all that it asks for is done."""

import json
import logging
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime

from vaultsync import limits
from vaultsync.errors import Problem, VaultError
from vaultsync.notes.encoding import normalize_text, one_line
from vaultsync.notes.task_format import PERSON
from vaultsync.outbox import notify
from vaultsync.outbox.notify import deliver, recipient
from vaultsync.privacy.audience import Audience
from vaultsync.privacy.secrets import mask
from vaultsync.rooms import spool
from vaultsync.rooms.marker_actions import Marked, act_on
from vaultsync.rooms.markers import markers_in
from vaultsync.rooms.room_note import room_locked
from vaultsync.rooms.spool import Message
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.session.note_cache import NoteCache
from vaultsync.session.room_audience import Room, room_key, room_problems
from vaultsync.settings.config import Settings
from vaultsync.store.database import database_file, opened
from vaultsync.store.repository import Repository
from vaultsync.work.items import Item
from vaultsync.work.tasks.api import DidIt, did_it
from vaultsync.work.tasks.task import Task

_log = logging.getLogger("vaultsync")


@dataclass(frozen=True)
class AffectedItem:
    """A task, run or decision as the post left it. Only a task has an `id` other than its uid."""

    id: str
    uid: str
    title: str
    state: str
    path: str


@dataclass(frozen=True)
class Posted:
    """`closed` and `suggested` are tasks. `woken` are the rooms whose target confirmed, and
    `unsent` those whose wake-up still waits. `held` says why a commit waits."""

    id: str
    room: str
    audience: str
    markers: list[str]
    closed: list[AffectedItem]
    suggested: list[AffectedItem]
    decisions: list[AffectedItem]
    runs: list[AffectedItem]
    held: str | None = None
    woken: list[str] = field(default_factory=list)
    unsent: list[str] = field(default_factory=list)


def checked(text: str) -> str:
    limits.check_message(text)
    if not one_line(text):
        raise VaultError("The message is empty, so nothing was posted. Give its text.")
    return mask(normalize_text(text).replace("\r\n", "\n").replace("\0", "").lstrip("\ufeff"))


def post(call: Call, room: Room, text: str, speaker: str, id: str) -> tuple[Posted, list[str]]:
    """With the keys of its wake-ups. The caller holds the room's lock, and has narrowed `call`."""
    speaker = one_line(mask(speaker))[:40]
    speaker = PERSON if speaker.lower() in ("", PERSON, "owner") else speaker
    now, days = call.now, call.settings.rooms.spool_days
    message = Message(
        f"{room.key}/{id}", room.name, speaker, text, now.timestamp(), call.audience.is_owner
    )
    with opened(call.session.repo) as database:
        spool.expire(database, now, days)
        message = spool.add(database, message)
        unfinished = spool.unfinished(database)
    if message.text != text or (message.private and not call.audience.is_owner):
        raise VaultError(f"Another message in {room.name} has the id {id!r}. Give each its own.")
    call.session.afterwards(deliver)
    for earlier in unfinished:
        if room_key(earlier.room) == room.key and earlier.id != message.id:
            _try_once_more(call, room, earlier)
    outcome = json.loads(message.outcome or _act(call, room, message))
    keys = outcome.pop("keys")
    for name in ("closed", "suggested", "decisions", "runs"):
        outcome[name] = [AffectedItem(**it) for it in outcome[name]]
    return Posted(id, room.name, room.audience, **outcome), keys


def _act(call: Call, room: Room, message: Message) -> str:
    markers = markers_in(message.text)
    marked = act_on(call, room, message, markers) if markers else Marked()
    done = _did_it(call, message) if message.is_by_person else DidIt([], [])
    helds = (marked.held, *(getattr(it, "held", None) for it in done.closed))
    held: Problem | None = next(filter(None, helds), None)
    outcome = json.dumps(
        {
            "markers": [it.kind for it in markers],
            "closed": [*map(_touched, done.closed)],
            "suggested": [*map(_touched, done.suggested)],
            "decisions": [*map(_touched, marked.decisions)],
            "runs": [*map(_touched, marked.runs)],
            "keys": marked.keys,
            "held": held and (str(held) if call.audience.is_owner else "See the owner's `status`."),
        }
    )
    with opened(call.session.repo) as database:
        spool.note_outcome(database, message, outcome)
    return outcome


def _touched(it: Task | Item) -> dict[str, str]:
    return asdict(AffectedItem(getattr(it, "id", it.uid), it.uid, it.title, it.state, it.path))


def _did_it(call: Call, message: Message, dry_run: bool = False) -> DidIt:
    call, said_on = _as_said(call, message), message.time(call.now)
    return did_it(call, message.text, room=message.room, said_on=said_on, dry_run=dry_run)


def _as_said(call: Call, message: Message) -> Call:
    """The room may have been given another audience since."""
    name = "owner" if message.private else "shared"
    return replace(call, audience=Audience.named(name, call.settings))


def _try_once_more(call: Call, room: Room, message: Message) -> list[str]:
    """What fails twice, such as a line that a rule refuses, must not hold up its room for good."""
    try:
        return list(json.loads(_act(_as_said(call, message), room, message))["keys"])
    except VaultError as error:
        cause = error if call.audience.is_owner else "The owner can post it again."
        _log.warning("An earlier message in %s could not be acted on. %s", room.name, cause)
        with opened(call.session.repo) as database:
            spool.forget(database, message)
        return []


def finish_posts(call: Call) -> list[str]:
    """Acts on the messages whose post was cut short, and lets the old ones go.

    Gives the keys of their wake-ups.
    """
    if not database_file(call.session.repo).exists():
        return []
    with opened(call.session.repo) as database:
        spool.expire(database, call.now, call.settings.rooms.spool_days)
        names = {it.room for it in spool.unfinished(database)}
    keys = []
    for name in names:
        if (known := recipient(call, name, private=False)) and not known.is_unclear:
            with room_locked(call, name) as room:
                with opened(call.session.repo) as database:
                    waiting = [it for it in spool.unfinished(database) if it.room == name]
                for message in waiting:
                    keys += _try_once_more(call, room, message)
    return keys


def recheck_did_it(call: Call, dry_run: bool) -> list[JobChange]:
    """For the digest. A task that was meant may have come by sync only after the sentence."""
    if not database_file(call.session.repo).exists():
        return []
    if not dry_run:
        finish_posts(call)
    with opened(call.session.repo) as database:
        messages = spool.messages(database, call.now, call.settings.rooms.spool_days)
    said = (_did_it(call, it, dry_run) for it in messages if it.is_by_person)
    closed = {task.uid: task for done in said for task in done.closed}
    verbs = {"done": "close", "open": "hand back"}
    return [JobChange(verbs[it.state], it.path, it.id) for it in closed.values()]


# A younger message may be in the hands of its post right now.
_POSTING_SECONDS = 120


def problems(
    repo: Repository, cache: NoteCache, settings: Settings, audience: Audience, now: datetime
) -> list[Problem]:
    found = notify.problems(repo, audience.is_owner)
    if audience.is_owner:
        found += [*room_problems(cache, settings), *_cut_short(repo, now)]
    return found


def _cut_short(repo: Repository, now: datetime) -> list[Problem]:
    rooms: set[str] = set()
    if database_file(repo).exists():
        # The outbox reports a database that cannot be read.
        with suppress(VaultError), opened(repo) as database:
            latest = now.timestamp() - _POSTING_SECONDS
            rooms = {it.room for it in spool.unfinished(database) if it.at < latest}
    remedy = "Run `vaultsync room flush` to finish it."
    return [Problem("room", f"A post in {room} was cut short.", remedy) for room in sorted(rooms)]
