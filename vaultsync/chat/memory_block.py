"""What a conversation is told before the model answers."""

import hashlib
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from vaultsync import limits
from vaultsync.chat import marks
from vaultsync.chat.host_messages import conversation_of
from vaultsync.chat.new_lines import Injected, untold
from vaultsync.errors import VaultError
from vaultsync.memory.episodes.salt import conversation_salt
from vaultsync.memory.episodes.sealing import device_key
from vaultsync.memory.episodes.told_words import ToldWords
from vaultsync.memory.facts.fact import digest_of
from vaultsync.memory.hot.hot_entries import read_hot_entries
from vaultsync.memory.recall import api as turns
from vaultsync.memory.recall.context import budget_named
from vaultsync.memory.recall.selection import Memory
from vaultsync.privacy.topics import PERSONAL, category_of
from vaultsync.rooms import news as hearing
from vaultsync.rooms.room_note import room_locked
from vaultsync.session.call import Call
from vaultsync.store.database import opened


def mark_of(digest: bytes, secret: bytes) -> str:
    return hashlib.blake2b(digest, key=secret, digest_size=10).hexdigest()


def tell(
    call: Call,
    talk: str,
    room: str,
    message: str,
    *,
    project: str,
    injected: Sequence[str],
    keeps: bool,
    request: str | None,
    characters: int | None,
    until: float | None,
) -> str:
    """`call` has the room's audience. Past `until`, nobody reads the answer, so it stays untold."""
    repo, settings = call.session.repo, call.settings
    # The cap leaves out each line's source, and a host that forgets needs all of them every turn.
    size = characters or settings.context.characters + 2 * settings.hot.cap
    budget, hosts_own, secret = (
        budget_named("default", size),
        Injected(injected),
        conversation_salt(repo),
    )
    message, window = message[: limits.QUERY_CHARACTERS], turns.window_of(call, talk)
    entries = read_hot_entries(repo, settings, call.audience)
    with opened(repo) as database:
        told = marks.of(database, talk, "told") if keeps else set()
        recalled = marks.of(database, talk, "recalled")
        compacted = max(
            map(datetime.fromisoformat, marks.of(database, talk, "compacted")), default=None
        )

    def is_known(words: str) -> bool:
        return mark_of(digest_of(words), secret) in told or words in hosts_own

    host = turns.HostConversation(conversation_of(talk), compacted, project, is_known)
    material = replace(turns.context_parts(call, message, window, host), hot=entries, earlier=())
    with (
        room_locked(call, room, make=False) as found,
        hearing.pending_news(call, found, request, is_indexed=True) as offer,
    ):
        # Another prompt of this conversation may have been answered meanwhile.
        with opened(repo) as database:
            told |= marks.of(database, talk, "told") if keeps else set()
        news = hearing.as_items(call, offer.news, budget)
        block = untold(material, budget, news, is_known)
        if until is not None and time.time() > until:
            raise VaultError("The answer came too late. Keep `vaultsync agent` running.")
        offer.taken += (
            it for it, item in zip(offer.news, news, strict=True) if item in block.items
        )
        said = {mark_of(digest_of(words), secret) for words in block.words}
        # The reply will repeat what it is told, and must not keep in the clear what was encrypted.
        given = ToldWords(device_key(repo))
        for sentence in _encrypted(call, block.memories):
            given.learn_personal(sentence)
        with opened(repo) as database:
            marks.add(database, talk, "hidden", given.marks)
            marks.add(database, talk, "told", said if keeps else ())
            marks.add(database, talk, "recalled", said - recalled)
    turns.record_recall(call, window, message, block.memories)
    return block.text


def _encrypted(call: Call, memories: Sequence[Memory]) -> Iterator[str]:
    for memory in memories:
        yield from memory.encrypted
        if memory.path in call.settings.layout.fact_files and category_of(memory.words) in PERSONAL:
            yield memory.words
