"""The job `digest`: a line for each room and project that was active, and the view of them."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

from vaultsync.errors import VaultError
from vaultsync.hashing import short_hash
from vaultsync.language.wording import count_of, shorten
from vaultsync.memory.episodes.live_turns import deleted_texts
from vaultsync.memory.recall.window import ASSISTANT
from vaultsync.net.llm import ModelError
from vaultsync.outbox.message_text import escape_message, message_link, this_device
from vaultsync.outbox.notify import notify_room, recipient
from vaultsync.rooms import spool, summary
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
from vaultsync.screening.known_words import KnownWords, known_words
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.session.room_audience import Room, room_key, rooms_of
from vaultsync.work.nodes.node import read_nodes
from vaultsync.work.synced_notes import with_synced_notes
from vaultsync.work.tasks.task_records import read_tasks
from vaultsync.work.views import Views

_log = logging.getLogger("vaultsync")
_MOST_LINKS = 5


@dataclass
class _Digest:
    """`log` is what a model may read of the messages."""

    room: Room
    messages: list[Message]
    line: RoomLine
    concern: Concern | None
    log: summary.Log

    @property
    def size(self) -> str:
        return count_of(len(self.messages), "message")


def digest(call: Call, dry_run: bool) -> list[JobChange]:
    changes = recheck_did_it(call, dry_run)
    known = cache(partial(_known_words, call))
    digests = list(_undigested(call, dry_run, known))
    if digests and not dry_run and (endpoint := this_device().llm).url:
        # After one failure the model is not waited for again.
        try:
            with call.session.released():
                for entry in digests:
                    if entry.log and (words := summary.by_model(endpoint, entry.log, known())):
                        entry.line = replace(entry.line, words=words)
        except ModelError as error:
            _log.warning("%s The digest quotes the messages instead.", error)
    changes += [JobChange("digest", entry.room.path, entry.size) for entry in digests]
    changes += _wake_hub(call, digests, dry_run)
    for entry in [] if dry_run else digests:
        _save(call, entry)
    return changes + _regenerate(call, dry_run, is_stale=dry_run and bool(digests))


def _known_words(call: Call) -> KnownWords:
    """Those of the vault, and of what the person or a guest has said in any room lately."""
    known = known_words(call)
    for message in spool.messages(call):
        if message.speaker != ASSISTANT:
            known.add(message.text)
    return known


def _undigested(call: Call, dry_run: bool, known: Callable[[], KnownWords]) -> Iterator[_Digest]:
    """Yields a digest for each room and project that has new messages."""
    repo, waiting = call.session.repo, defaultdict[str, dict[str, list[Message]]](dict)
    messages, sources = spool.messages(call), defaultdict(lambda: ("", ""), spool.sources(repo))
    for message in (message for message in messages if not message.digested):
        waiting[room_key(message.room)].setdefault(sources[message.id][0], []).append(message)
    for room in rooms_of(call):
        for project, own in waiting[room.key].items():
            lines = recorded_lines(call, room)
            # A run that was killed may have written its line, and not have noted that.
            written = (at + 1 for at, message in enumerate(own) if _id_after(message) in lines)
            if (done := max(written, default=0)) and not dry_run:
                spool.note_digested(repo, own[:done])
            if own[done:] and not room.is_unclear:
                episodes = [sources[message.id][1] for message in own[done:]]
                yield _digest_of(call, room, own[done:], project, episodes, known())


def _id_after(message: Message) -> str:
    return "g" + short_hash(f"{message.id} {message.at}", size=11)


def _digest_of(
    call: Call,
    room: Room,
    messages: list[Message],
    project: str,
    episodes: list[str],
    known: KnownWords,
) -> _Digest:
    markers = {message: markers_in(message.text) for message in messages}
    deleted = deleted_texts(call, (message.text for message in messages))
    remaining = [message for message in messages if message.text not in deleted]
    plain = {
        message: summary.quotable(message, known) for message in remaining if not markers[message]
    }
    others = other_room_patterns(room, rooms_of(call), read_nodes(call), read_tasks(call))
    concern = None if room.is_hub else concern_in(remaining, others, known)
    log = [(message.speaker, lines) for message, lines in plain.items() if lines]
    first = concern.sentence if concern else None
    extract = summary.summary_of(log, bool(project), call.sentence_vectors, first)
    private = room.hears_private or any(message.private for message in messages)
    last = messages[-1]
    line = RoomLine.of(_id_after(last), DIGEST, extract, last.time(call.now), private)
    # An episode is private, so a shared line must not name it.
    root = call.session.repo.root
    linked = (path for path in dict.fromkeys(episodes) if private and (root / path).is_file())
    line = replace(line, project=project, episodes=tuple(linked)[-_MOST_LINKS:])
    if not extract:
        marked = [
            marker
            for message in remaining
            if summary.is_fit_to_commit(message.text, known)
            for marker in markers[message]
        ]
        markers_text = "; ".join(f"{marker.kind}: {marker.text}" for marker in marked[-2:])
        words = shorten(markers_text, summary.LONGEST)
        line = replace(line, words=words or f"{count_of(len(messages), 'message')}.", news=False)
    return _Digest(room, messages, line, concern, log if extract else [])


def _wake_hub(call: Call, digests: list[_Digest], dry_run: bool) -> list[JobChange]:
    """Wakes the hub once, for all rooms together. A shared hub must not hear other rooms' talk."""
    hub, changes, lines, texts = call.settings.rooms.hub, [], [], []
    for entry in digests:
        if (concern := entry.concern) and recipient(call, hub, private=True):
            ending = f": {concern.sentence}" if concern.sentence else "."
            text = escape_message(f"{entry.room.name} {concern.reason}{ending}")
            texts.append(shorten(text, 400))
            lines.append(entry.line)
            changes.append(JobChange("wake", entry.room.path, f"{hub}, as this {concern.reason}"))
    if lines and not dry_run:
        texts.append(message_link(activity_path(call.settings), "Room activity"))
        ids = [line.id for line in lines]
        text, key = "\n".join(texts), " ".join(ids)
        notify_room(call, hub, text, key=key, uid=ids[0], private=True, wake=True, catchup=False)
    return changes


def _save(call: Call, entry: _Digest) -> None:
    try:
        write_line(call, entry.room, entry.line)
    # A rule may refuse the words, such as a quote from the journal. Any other fault comes again.
    except VaultError:
        write_line(call, entry.room, replace(entry.line, words=f"{entry.size}.", news=False))
    spool.note_digested(call.session.repo, entry.messages)


def _regenerate(call: Call, dry_run: bool, is_stale: bool) -> list[JobChange]:
    path = activity_path(call.settings)
    views = Views(call, dry_run, only=path)
    lines = activity(with_synced_notes(call))
    if lines or views.exists(path):
        views.plan(path, activity_text(lines))
    changes, due = views.write("digest: room activity"), JobChange("write", path, "view")
    return changes + [due] * (is_stale and due not in changes)
