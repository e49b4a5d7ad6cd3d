"""A message in a room: it is spooled first, and then all that it asks for is done."""

import json
import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace

from vaultsync import limits
from vaultsync.errors import Problem, VaultError
from vaultsync.gate.entry import screened
from vaultsync.notes.encoding import normalize_text, one_line
from vaultsync.notes.task_format import PERSON
from vaultsync.outbox import notify
from vaultsync.outbox.notify import deliver, recipient
from vaultsync.rooms import spool
from vaultsync.rooms.marker_actions import MarkerResults, act_on
from vaultsync.rooms.markers import markers_in
from vaultsync.rooms.room_note import room_locked
from vaultsync.rooms.spool import Message
from vaultsync.session.call import Call, with_audience
from vaultsync.session.job_result import JobChange
from vaultsync.session.room_audience import Room, audience_problems, room_key
from vaultsync.store.database import database_file, opened
from vaultsync.work.items import Item
from vaultsync.work.tasks.api import DidIt, did_it
from vaultsync.work.tasks.task import Task

_log = logging.getLogger("vaultsync")
# A younger message may still be in the hands of its post.
_POSTING_SECONDS = 120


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
    return normalize_text(text).replace("\r\n", "\n").replace("\0", "").lstrip("\ufeff")


def post(call: Call, room: Room, text: str, speaker: str, id: str) -> tuple[Posted, list[str]]:
    """Also returns the keys of its wake-ups. The call comes from the room, and holds its lock."""
    text, speaker = screened(call, text), one_line(screened(call, speaker))[:40]
    speaker = PERSON if speaker.lower() in ("", PERSON, "owner") else speaker
    time, days = call.sure_time(), call.settings.rooms.spool_days
    spool_id, private = spool.spool_id(room.name, id), call.audience.is_owner
    message = Message(spool_id, room.name, speaker, text, time.start.timestamp(), private)
    with opened(call.session.repo) as database:
        spool.expire(database, time, days)
        message = spool.add(database, message)
    if message.text != text or (message.private and not call.audience.is_owner):
        raise VaultError(f"Another message in {room.name} has the id {id!r}. Give each its own.")
    call.session.afterwards(deliver)
    for earlier in spool.unfinished(call.session.repo):
        if room_key(earlier.room) == room.key and earlier.id != message.id:
            _try_once_more(call, room, earlier)
    outcome = json.loads(message.outcome or _act(call, room, message))
    keys = outcome.pop("keys")
    for name in ("closed", "suggested", "decisions", "runs"):
        outcome[name] = [AffectedItem(**item) for item in outcome[name]]
    return Posted(id, room.name, room.audience, **outcome), keys


def _act(call: Call, room: Room, message: Message) -> str:
    markers = markers_in(message.text)
    marked = act_on(call, room, message, markers) if markers else MarkerResults()
    done = _did_it(call, message) if message.is_by_person else DidIt([], [])
    helds = (marked.held, *(getattr(task, "held", None) for task in done.closed))
    held: Problem | None = next(filter(None, helds), None)
    outcome = json.dumps(
        {
            "markers": [marker.kind for marker in markers],
            "closed": [*map(_affected, done.closed)],
            "suggested": [*map(_affected, done.suggested)],
            "decisions": [*map(_affected, marked.decisions)],
            "runs": [*map(_affected, marked.runs)],
            "keys": marked.keys,
            "held": held and (str(held) if call.audience.is_owner else "See the owner's `status`."),
        }
    )
    spool.note_outcome(call.session.repo, message, outcome)
    return outcome


def _affected(work: Task | Item) -> dict[str, str]:
    id = work.id if isinstance(work, Task) else work.uid
    return asdict(AffectedItem(id, work.uid, work.title, work.state, work.path))


def _did_it(call: Call, message: Message, dry_run: bool = False) -> DidIt:
    said_on = message.time(call.now)
    return did_it(_as_said(call, message), message.text, said_on=said_on, dry_run=dry_run)


def _as_said(call: Call, message: Message) -> Call:
    """Returns the call with the message's room and audience. The room's may have changed since."""
    return with_audience(replace(call, room=message.room), "owner" if message.private else "shared")


def _try_once_more(call: Call, room: Room, message: Message) -> list[str]:
    """What fails twice, such as a line that a rule refuses, must not hold up its room for good."""
    try:
        return list(json.loads(_act(_as_said(call, message), room, message))["keys"])
    except VaultError as error:
        cause = error if call.audience.is_owner else "The owner can post it again."
        _log.warning("An earlier message in %s could not be acted on. %s", room.name, cause)
        spool.forget(call.session.repo, message)
        return []


def finish_posts(call: Call) -> list[str]:
    """Acts on the messages whose post was cut short, and deletes the expired ones.

    Returns the keys of their wake-ups.
    """
    if not database_file(repo := call.session.repo).exists():
        return []
    with opened(repo) as database:
        spool.expire(database, call.sure_time(), call.settings.rooms.spool_days)
    keys = []
    for name in {message.room for message in spool.unfinished(repo)}:
        if (known := recipient(call, name, private=False)) and not known.is_unclear:
            with room_locked(call, name) as room:
                for message in (one for one in spool.unfinished(repo) if one.room == name):
                    keys += _try_once_more(call, room, message)
    return keys


def recheck_did_it(call: Call, dry_run: bool) -> list[JobChange]:
    """For the digest. A task that was meant may have come by sync only after the sentence."""
    if not dry_run:
        finish_posts(call)
    said = (_did_it(call, one, dry_run) for one in spool.messages(call) if one.is_by_person)
    closed = {task.uid: task for done in said for task in done.closed}
    verbs = {"done": "close", "open": "hand back"}
    return [JobChange(verbs[task.state], task.path, task.id) for task in closed.values()]


def room_problems(call: Call) -> Iterator[Problem]:
    repo, latest = call.session.repo, call.now.timestamp() - _POSTING_SECONDS
    yield from notify.problems(repo, call.audience.is_owner)
    if not call.audience.is_owner:
        return
    yield from audience_problems(call)
    remedy = "Run `vaultsync room flush` to finish it."
    # The outbox reports a database that cannot be read.
    with suppress(VaultError):
        for room in sorted({one.room for one in spool.unfinished(repo) if one.at < latest}):
            yield Problem("room", f"A post in {room} was cut short.", remedy)
