"""What a conversation is told before the model answers."""

import hashlib
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from vaultsync import limits
from vaultsync.chat import conversation
from vaultsync.chat.conversation import conversation_of
from vaultsync.chat.host_memory import _FILING, Injected
from vaultsync.errors import VaultError
from vaultsync.memory.episodes.redaction import HiddenWords
from vaultsync.memory.episodes.sentence_encryption import conversation_salt, device_key
from vaultsync.memory.facts.fact import digest_of
from vaultsync.memory.hot.destinations import is_instruction
from vaultsync.memory.hot.hot_entries import read_hot_entries
from vaultsync.memory.recall import api as turns
from vaultsync.memory.recall.context import (
    Budget,
    ContextParts,
    Item,
    budget_named,
    items_by_priority,
    pack,
)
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
    entries = read_hot_entries(call)
    with opened(repo) as database:
        told = conversation.of(database, talk, "told") if keeps else set()
        recalled = conversation.of(database, talk, "recalled")
        compacted = max(
            map(datetime.fromisoformat, conversation.of(database, talk, "compacted")), default=None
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
            told |= conversation.of(database, talk, "told") if keeps else set()
        news = hearing.as_items(call, offer.news, budget)
        block = untold(material, budget, news, is_known)
        if until is not None and time.time() > until:
            raise VaultError("The answer came too late. Keep `vaultsync agent` running.")
        offer.taken += (
            it for it, item in zip(offer.news, news, strict=True) if item in block.items
        )
        said = {mark_of(digest_of(words), secret) for words in block.words}
        # The reply will repeat what it is told, and must not keep in the clear what was encrypted.
        given = HiddenWords(device_key(repo))
        for sentence in _encrypted(call, block.memories):
            given.learn_personal(sentence)
        with opened(repo) as database:
            conversation.add(database, talk, "hidden", given.marks)
            conversation.add(database, talk, "told", said if keeps else ())
            conversation.add(database, talk, "recalled", said - recalled)
    turns.record_recall(call, window, message, block.memories)
    return block.text


def _encrypted(call: Call, memories: Sequence[Memory]) -> Iterator[str]:
    for memory in memories:
        yield from memory.encrypted
        if memory.path in call.settings.layout.fact_files and category_of(memory.words) in PERSONAL:
            yield memory.words


@dataclass(frozen=True)
class Untold:
    """`words` are all that `text` says, line by line and part by part."""

    text: str
    items: list[Item]
    memories: list[Memory]
    words: list[str]


def untold(
    material: ContextParts,
    budget: Budget,
    news: Sequence[Item],
    is_known: Callable[[str], bool],
) -> Untold:
    """Of the facts that the message does not call up, only instructions come."""
    offered: dict[Item, tuple[list[str], Memory | None]] = {}
    for item, words, memory in _each_once(material, budget):
        if item.section == "entities":
            text, parts = _new_in_profile(words, is_known)
            offered |= {replace(item, text=text): (parts, memory)} if text else {}
        elif item.section == "facts" and not memory and not is_instruction(words, ()):
            continue
        elif not is_known(words):
            offered[item] = [words, *(memory.sentences if memory else ())], memory
    # The news has a small pool of its own, so it cannot crowd out the rest.
    items, room = [*news, *offered], budget
    while True:
        text, kept, _ = pack(items, room)
        # A host written in JavaScript counts an emoji twice.
        over = len(text.encode("utf-16-le", "replace")) // 2 - budget.total
        if over <= 0:
            break
        room = replace(room, total=room.total - max(over // 2, 50))
    given = [offered[it] for it in kept if it in offered]
    said = [words for parts, _ in given for words in parts]
    return Untold(text, kept, [memory for _, memory in given if memory], said)


def _each_once(material: ContextParts, budget: Budget) -> Iterator[tuple[Item, str, Memory | None]]:
    seen: set[bytes] = set()
    for item, words, memory in items_by_priority(material, budget, seen):
        if words and (digest := digest_of(words)) not in seen:
            seen.add(digest)
            yield item, words, memory


def _new_in_profile(profile: str, is_known: Callable[[str], bool]) -> tuple[str, list[str]]:
    """A profile is made of its note's lines, which may have been recalled one by one."""
    name, _, rest = profile.partition(": ")
    new, said = [], [name]
    for part in filter(None, rest.split("; ")):
        words = _FILING.sub("", part).strip()
        names = [f"{name}: {words}", *[words] * (len(words.split()) > 2)]
        if not any(map(is_known, names)):
            new.append(part)
            said += names
    if new:
        return f"{name}: {'; '.join(new)}", said
    return "" if is_known(name) or rest else name, said
