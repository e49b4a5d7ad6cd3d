"""A message in a room: it is spooled first, and then all that it asks for is done.

Each step is safe to repeat, so an interrupted post can be rerun.
"""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace

from vaultsync import limits
from vaultsync.errors import Problem, VaultError
from vaultsync.hashing import short_hash
from vaultsync.language.content_words import content_stems
from vaultsync.notes.encoding import normalize_text, one_line
from vaultsync.notes.inert import display_text
from vaultsync.notes.parse import is_marked_private
from vaultsync.notes.task_format import PERSON, number_in
from vaultsync.notes.task_states import LIVE
from vaultsync.outbox import notify
from vaultsync.outbox.message_text import escape_markers, escape_message, message_link
from vaultsync.outbox.notify import deliver, notify_room, recipient
from vaultsync.rooms import news_subjects, spool
from vaultsync.rooms.markers import Marker, markers_in
from vaultsync.rooms.room_note import RoomLine, recorded_lines, room_locked, write_line
from vaultsync.rooms.spool import Message
from vaultsync.screening.screener import screened
from vaultsync.session.call import Call, as_owner, with_audience
from vaultsync.session.job_result import JobChange
from vaultsync.session.room_audience import Room, audience_problems, room_key
from vaultsync.store.database import database_file, opened
from vaultsync.work.decisions import Decision, add_decision, read_decisions
from vaultsync.work.items import Item
from vaultsync.work.tasks.api import DidIt, did_it
from vaultsync.work.tasks.task import Task
from vaultsync.work.tasks.task_records import read_tasks
from vaultsync.work.workers import Run, finish_runs, read_runs, runs_meant_by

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


@dataclass
class _MarkerResults:
    """`keys` are those of the wake-ups."""

    decisions: list[Decision] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    held: Problem | None = None


def checked(text: str) -> str:
    limits.check_message(text)
    if not one_line(text):
        raise VaultError("The message is empty, so nothing was posted. Give its text.")
    return normalize_text(text).replace("\r\n", "\n").replace("\0", "").lstrip("\ufeff")


def post(call: Call, room: Room, text: str, speaker: str, id: str) -> tuple[Posted, list[str]]:
    """Also returns the keys of its wake-ups. The call comes from the room, and holds its lock."""
    text, speaker = screened(text), one_line(screened(speaker))[:40]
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
    marked = _act_on_markers(call, room, message, markers) if markers else _MarkerResults()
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


def _act_on_markers(
    call: Call, room: Room, message: Message, markers: list[Marker]
) -> _MarkerResults:
    results = _MarkerResults()
    # The tag may stand on another line than the marker.
    is_tagged = is_marked_private(*(line for line in message.text.splitlines() if "#" in line))
    private = message.private or call.audience.is_owner or is_tagged
    for at, marker in enumerate(markers):
        id = "m" + short_hash(f"{message.id} {at}", size=11)
        line = RoomLine.of(id, marker.kind, marker.text, message.time(call.now), private)
        line = replace(line, by="" if message.is_by_person else message.speaker)
        if marker.kind == "done":
            _done(call, room, line, results)
        else:
            _blocked_or_decision(call, room, line, marker, results)
    return results


def _blocked_or_decision(
    call: Call, room: Room, line: RoomLine, marker: Marker, results: _MarkerResults
) -> None:
    uid, link = line.id, message_link(room.path, room.name)
    if marker.options:
        line = replace(line, words=f"{line.words} {' / '.join(marker.options)}")
        if decision := _decision(call, room, line, marker):
            results.decisions.append(decision)
            uid, link = decision.uid, message_link(decision.path, "Pick one")
            line = replace(line, about=(uid,))
    if not room.is_hub:
        text = f"{news_subjects.marker_text(room.name, line.kind, line.words)}\n{link}"
        hub, private = call.settings.rooms.hub, not line.is_for_other_guests
        # The hub's catch-up finds the marker in the room's note.
        notify_room(
            call, hub, text, key=line.id, uid=uid, private=private, wake=True, catchup=False
        )
        results.keys.append(line.id)
    results.held = write_line(call, room, line)


def _decision(call: Call, room: Room, line: RoomLine, marker: Marker) -> Decision | None:
    """Options that no decision can have, such as too many, still stand in the marker's line."""
    earlier = recorded_lines(call, room).get(line.id)
    asked = display_text(marker.text), tuple(map(display_text, marker.options)), room.key, "open"
    # Only the owner sees what a guest asks, and the guest's room hears the answer.
    guest = line.by if line.is_by_guest and not line.private else None
    call = as_owner(call) if guest else call
    for known in read_decisions(call):
        if guest and known.private and not known.guest:
            continue
        is_same = asked == (
            display_text(known.title),
            known.options,
            room_key(known.room),
            known.state,
        )
        if is_same or (earlier and known.uid in earlier.about):
            return known
    with suppress(VaultError):
        question = escape_markers(marker.text)
        private = not line.is_for_other_guests
        return add_decision(call, question, marker.options, private=private, guest=guest)
    return None


def _done(call: Call, room: Room, line: RoomLine, results: _MarkerResults) -> None:
    runs = read_runs(call)
    # When a post is repeated, it must not go on to close the next run.
    earlier = recorded_lines(call, room).get(line.id)
    tasks = _tasks_meant(call, room, line.words)
    meant = (
        [run for run in runs if run.uid in earlier.about]
        if earlier
        else [run for run in runs_meant_by(call, line.words, runs) if _fits(run, line.words, tasks)]
    )
    for run in meant:
        results.keys += _report(call, room, line, run.asked_by, run, f"ended:{run.uid}")
    for task in [] if meant else tasks:
        results.keys += _report(call, room, line, task.room, task, f"done:{room.key}/{line.id}")
    results.held = write_line(call, room, replace(line, about=tuple(run.uid for run in meant)))
    if any(run.state == "running" and room_key(run.room) == room.key for run in meant):
        meant = finish_runs(call, line.words, private=line.is_by_guest) or meant
    results.runs += meant


def _fits(run: Run, text: str, tasks: list[Task]) -> bool:
    """A room's only run needs no naming, unless the words are about other work of that room."""
    said = content_stems(" ".join([text, *(display_text(task.title) for task in tasks)]))
    return not tasks or bool(said & content_stems(f"{run.uid} {display_text(run.title)}"))


def _report(
    call: Call, room: Room, line: RoomLine, asker: str | None, work: Run | Task, key: str
) -> list[str]:
    """A shared room that asked hears that it is done, but not what was said of it."""
    if not asker or room_key(asker) == room.key:
        return []
    is_hidden = not line.is_for_other_guests
    said = escape_message(line.words) if recipient(call, asker, is_hidden) else ""
    title = message_link(work.path, escape_message(display_text(work.title)))
    text = f"{room.name} is done with {title}{': ' * bool(said)}{said}"
    private = work.private or (is_hidden and bool(said))
    notify_room(call, asker, text, key=key, uid=work.uid, private=private, wake=True)
    return [key]


def _tasks_meant(call: Call, room: Room, text: str) -> list[Task]:
    """The room's own tasks that it names by id, else the one whose title it mostly repeats."""
    own = [task for task in read_tasks(call) if room_key(task.owner) == room.key]
    if numbers := set(map(int, re.findall(r"\bT-(\d{1,9})\b", text, re.I))):
        return [task for task in own if number_in(task.id) in numbers]
    said = content_stems(text)
    current = (task for task in own if task.state in LIVE or task.changed == call.now.date())
    titles = ((task, content_stems(display_text(task.title))) for task in current)
    fitting = [task for task, title in titles if 2 * len(title & said) >= len(title) > 0]
    return fitting if len(fitting) == 1 else []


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
