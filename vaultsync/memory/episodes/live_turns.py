"""Keeps the exchanges that a hook sees."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from sqlite3 import Connection

from vaultsync import limits
from vaultsync.memory.episodes import (
    episode_commits,
    episode_notes,
    message_ids,
    seen_messages,
    sentence_encryption,
)
from vaultsync.memory.episodes.episode_notes import Episode, Item
from vaultsync.memory.episodes.redaction import Redacted
from vaultsync.memory.episodes.seen_messages import SeenMessages, Source
from vaultsync.notes.episode_format import ASSISTANT, ME
from vaultsync.session.call import Call
from vaultsync.store.database import opened
from vaultsync.store.files import readable_text


@dataclass(frozen=True)
class Place:
    host: str
    conversation: str
    project: str


@dataclass(frozen=True)
class Said:
    """`uuid` is Claude Code's, and `asked` that of the message that it answers. Another host's
    has the `mark` that the host gives it, or else only the `key` that this device knows it by."""

    text: str
    words: Redacted
    is_reply: bool
    time: datetime
    is_left_out: bool
    key: str
    uuid: str = ""
    asked: str = ""
    mark: str = ""

    @property
    def role(self) -> str:
        return "assistant" if self.is_reply else "user"


def keep(call: Call, place: Place, messages: Sequence[Said], is_replay: bool = False) -> None:
    """`call` is the owner's. In a replay, a message is known by its words alone."""
    repo, conversation = call.session.repo, place.conversation
    episode_commits.commit_due(call)
    sentence_encryption.fill_in(call)
    with seen_messages.locked(call) as known:
        new = []
        with opened(repo) as database:
            for said in messages:
                own, wording = _ids(call, conversation, said), known.wording(said.words.text)
                if known.has(database, own):
                    continue
                if _came_before(known, database, conversation, said, is_replay):
                    known.add(own[0], None, said.time, "hook")
                elif said.is_left_out:
                    known.add(own[0], wording, said.time, "hook", conversation)
                else:
                    known.expect(own[:1])
                    new.append((own[0], wording, said))
        items, seal = (
            defaultdict[Episode, list[Item]](list),
            sentence_encryption.SentenceEncrypter(call),
        )
        for id, _, said in new:
            size = limits.EPISODE_REPLY if said.is_reply else limits.EPISODE_MESSAGE
            speaker = ASSISTANT if said.is_reply else ME
            item = episode_notes.item_of(id, said.time, speaker, said.words.cut(size), seal)
            items[_episode(call, place, said.time)].append(item)
        if notes := episode_notes.additions(repo, items):
            edits = {note.path: note.apply for note in notes}
            call.renewed().write(edits, "episodes: keep", commit=False)
            episode_commits.note_written(call, conversation, notes)
        paths = {item.id: note.path for note in notes for item in note.items}
        for id, wording, said in new:
            known.add(id, wording, said.time, "hook", conversation, paths[id])
        known.save()


def deleted(call: Call, conversation: str, messages: Sequence[Said]) -> set[str]:
    """The keys of those that the conversation's notes once had, and have no more."""
    repo = call.session.repo
    with seen_messages.locked(call) as known, opened(repo) as database:
        asked = "SELECT wording, note FROM said WHERE conversation = ? AND note IS NOT NULL"
        rows = database.execute(asked, [conversation]).fetchall()
        listed = known.listed_as_deleted(database)
    gone = _gone(call, known, rows)
    return {
        said.key
        for said in messages
        if known.wording(said.words.text) in gone
        or (listed and listed.intersection(_ids(call, conversation, said)))
    }


def deleted_texts(call: Call, texts: Iterable[str]) -> set[str]:
    """Those that a hook on this device has kept, and whose notes have them no more."""
    known = SeenMessages(call)
    wordings = {text: known.wording(text) for text in texts}
    asked = "SELECT wording, note FROM said WHERE wording = ? AND source = 'hook' AND note NOT NULL"
    with opened(call.session.repo) as database:
        rows = [row for one in {*wordings.values()} for row in database.execute(asked, [one])]
    gone = _gone(call, known, rows)
    return {text for text, wording in wordings.items() if wording in gone}


def _gone(call: Call, known: SeenMessages, rows: Sequence[tuple[str, str]]) -> set[str]:
    """Each row has a wording, and the note that it was written to."""
    paths = {path for _, path in rows}
    notes = (readable_text(call.session.repo.root, path) or "" for path in paths)
    there = {wording for note in notes for _, wording, _ in known.wordings_in(note)}
    return {wording for wording, _ in rows} - there


def _ids(call: Call, conversation: str, said: Said) -> list[str]:
    """The one to write, and then the others that it may have in the vault."""
    own = message_ids.of_uuid(said.role, said.uuid, said.text, said.words) if said.uuid else []
    if found := own + ([message_ids.of_early_reply(said.asked, said.words)] if said.asked else []):
        return found
    # The key hashes the bare words.
    mark = said.mark or sentence_encryption.device_key(call.session.repo).derived(said.key).hex()
    return [message_ids.of_turn(conversation, mark, said.role, said.words)]


def _came_before(
    known: SeenMessages, database: Connection, conversation: str, said: Said, is_replay: bool
) -> bool:
    """By another way, and so with another id."""
    wording = known.wording(said.words.text)
    if is_replay and known.was_said(database, wording, conversation):
        return True
    sources: list[Source] = ["import"] if said.mark or said.asked else ["import", "elsewhere"]
    return not said.uuid and known.pair(database, wording, said.time, sources)


def _episode(call: Call, place: Place, when: datetime) -> Episode:
    host = re.sub(r"[^a-z0-9]+", "-", place.host.lower()).strip("-")[:20] or "chat"
    name = (
        f"{when.date()} {host} {place.conversation} {episode_notes.device_name(call.session.repo)}"
    )
    stem = f"{call.settings.layout.episodes}/{when.year}/{name}"
    return Episode(stem, when.date(), place.host[:40], place.project[:100], place.conversation)
