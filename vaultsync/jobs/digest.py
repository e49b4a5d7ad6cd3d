"""The job `digest`: a line for each room that was active, and the view that is made of them."""

import hashlib
import logging
from dataclasses import dataclass, replace

from vaultsync.errors import VaultError
from vaultsync.memory.episodes.live_turns import deleted_texts
from vaultsync.net.llm import ModelError
from vaultsync.outbox.message_text import this_device
from vaultsync.outbox.notify import link_on_device, recipient, wake_room
from vaultsync.rooms import news_subjects, spool, summary
from vaultsync.rooms.markers import markers_in
from vaultsync.rooms.posts import recheck_did_it
from vaultsync.rooms.room_note import (
    DIGEST,
    RoomLine,
    activity,
    activity_path,
    activity_text,
    recorded_lines,
    write_line,
)
from vaultsync.rooms.spool import Message
from vaultsync.rooms.summary import Concern, concern_in, other_room_patterns
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.session.room_audience import Room, room_key, rooms_of
from vaultsync.settings.device import Endpoint
from vaultsync.store.database import database_file, opened
from vaultsync.work.nodes.node import read_nodes
from vaultsync.work.synced_notes import SyncedNotes
from vaultsync.work.tasks.task import read_tasks
from vaultsync.work.views import Views

_log = logging.getLogger("vaultsync")


@dataclass(frozen=True)
class _Digest:
    """`log` is what a model may read of the messages."""

    room: Room
    messages: list[Message]
    line: RoomLine
    concern: Concern | None
    log: summary.Log


def digest(call: Call, dry_run: bool) -> list[JobChange]:
    changes = recheck_did_it(call, dry_run)
    digests = [_extracted(call, room, messages) for room, messages in _active(call, dry_run)]
    if digests and not dry_run and (endpoint := this_device().llm).url:
        with call.session.released():
            digests = _modelled(endpoint, digests)
    changes += [JobChange("digest", it.room.path, _counted(it.messages)) for it in digests]
    changes += _wake_hub(call, digests, dry_run)
    for it in [] if dry_run else digests:
        _keep(call, it)
    return changes + _regenerate(call, dry_run, is_stale=dry_run and bool(digests))


def _active(call: Call, dry_run: bool) -> list[tuple[Room, list[Message]]]:
    repo, days = call.session.repo, call.settings.rooms.spool_days
    if not database_file(repo).exists():
        return []
    with opened(repo) as database:
        waiting = [it for it in spool.messages(database, call.now, days) if not it.digested]
    found = []
    for room in rooms_of(call):
        own = [it for it in waiting if room_key(it.room) == room.key]
        known = recorded_lines(call, room) if own else {}
        # A run that was killed may have written its line, and not have noted that.
        done = max((at + 1 for at, it in enumerate(own) if _id_after(it) in known), default=0)
        if done and not dry_run:
            with opened(repo) as database:
                spool.note_digested(database, own[:done])
        if own[done:] and not room.is_unclear:
            found.append((room, own[done:]))
    return found


def _id_after(message: Message) -> str:
    return "g" + hashlib.sha256(f"{message.id} {message.at}".encode()).hexdigest()[:11]


def _counted(messages: list[Message]) -> str:
    return f"{len(messages)} message{'s' * (len(messages) > 1)}"


def _extracted(call: Call, room: Room, messages: list[Message]) -> _Digest:
    markers = {it: markers_in(it.text) for it in messages}
    deleted = deleted_texts(call, (it.text for it in messages))
    standing = [it for it in messages if it.text not in deleted]
    plain = {it: summary.quotable(it) for it in standing if not markers[it]}
    asked = call.session.note_cache, call.settings, call.audience
    others = other_room_patterns(room, rooms_of(call), read_nodes(*asked), read_tasks(*asked))
    concern = None if room.is_hub else concern_in(standing, others)
    said = [sentence for sentences in plain.values() for sentence in sentences]
    words = summary.extract(said, concern.sentence if concern else None)
    private = room.hears_private or any(it.private for it in messages)
    line = RoomLine.of(_id_after(messages[-1]), DIGEST, words, messages[-1].time(call.now), private)
    if not words:
        marked = [m for it in standing if summary.is_fit_to_commit(it.text) for m in markers[it]]
        told = "; ".join(f"{it.kind}: {it.text}" for it in marked[-2:])
        line = _quiet(line, news_subjects.cut(told, summary.LONGEST) or f"{_counted(messages)}.")
    log = [(it.speaker, lines) for it, lines in plain.items() if lines and words]
    return _Digest(room, messages, line, concern, log)


def _quiet(line: RoomLine, words: str) -> RoomLine:
    return replace(line, words=words, news=False)


def _modelled(endpoint: Endpoint, digests: list[_Digest]) -> list[_Digest]:
    """After one failure the model is not waited for again."""
    done: list[_Digest] = []
    try:
        for it in digests:
            words = summary.by_model(endpoint, it.log) if it.log else ""
            done.append(replace(it, line=replace(it.line, words=words)) if words else it)
    except ModelError as error:
        _log.warning("%s The digest quotes the messages instead.", error)
    return done + digests[len(done) :]


def _wake_hub(call: Call, digests: list[_Digest], dry_run: bool) -> list[JobChange]:
    """Once, for all rooms together."""
    hub = call.settings.rooms.hub
    heard = [
        (it, it.concern) for it in digests if it.concern and recipient(call, hub, it.line.private)
    ]
    if heard and not dry_run:
        lines = (
            f"{it.room.name} {concern.reason}{f': {concern.sentence}' if concern.sentence else '.'}"
            for it, concern in heard
        )
        view = link_on_device(call, activity_path(call.settings), "Room activity")
        text = "\n".join(
            [*(news_subjects.cut(news_subjects.unlinked(it), 400) for it in lines), view]
        )
        ids, private = [it.line.id for it, _ in heard], any(it.line.private for it, _ in heard)
        wake_room(call, hub, text, key=" ".join(ids), uid=ids[0], private=private)
    return [JobChange("wake", it.room.path, f"{hub}, as this {why.reason}") for it, why in heard]


def _keep(call: Call, it: _Digest) -> None:
    try:
        write_line(call, it.room, it.line)
    # A rule may refuse the words, such as a quote from the journal. Any other fault comes again.
    except VaultError:
        write_line(call, it.room, _quiet(it.line, f"{_counted(it.messages)}."))
    with opened(call.session.repo) as database:
        spool.note_digested(database, it.messages)


def _regenerate(call: Call, dry_run: bool, is_stale: bool) -> list[JobChange]:
    session, path = call.session, activity_path(call.settings)
    views = Views(call, dry_run, only=path)
    lines = activity(SyncedNotes(session.note_cache, session.repo, call.settings), call.settings)
    if lines or views.exists(path):
        views.plan(path, activity_text(lines))
    changes, due = views.write("digest: room activity"), JobChange("write", path, "view")
    return changes + [due] * (is_stale and due not in changes)
