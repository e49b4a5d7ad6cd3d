"""Builds the block of memory that goes before a message: only what the model does not have yet.

A forked session is told again what it has. After a rewind, the lines that were given in the undone
turns come back only after the next compaction.
"""

import hashlib
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from vaultsync.chat.conversation import Conversation, Mark, set_aside_hidden_words, short_key
from vaultsync.chat.host_memory import ENTRY_MARKUP, InjectedText
from vaultsync.chat.recent_messages import record_given
from vaultsync.disk.full_disk import is_unrecorded
from vaultsync.errors import VaultError
from vaultsync.memory.facts.fact import digest_of
from vaultsync.memory.facts.fact_cache import current_facts
from vaultsync.memory.hot.destinations import is_instruction
from vaultsync.memory.hot.hot_entries import hot_entries_here
from vaultsync.memory.progress.left_off import left_off
from vaultsync.memory.recall.api import (
    HostConversation,
    context_parts,
    record_recall,
    request_for,
    window_of,
    with_changed_lines,
)
from vaultsync.memory.recall.context import (
    Budget,
    ContextParts,
    Item,
    budget_named,
    items_by_priority,
    pack,
)
from vaultsync.memory.recall.explanation import Explanation, explain
from vaultsync.memory.recall.given_lines import GivenLine, given_line
from vaultsync.memory.recall.portrait_lines import portrait_sections, without_portrayed
from vaultsync.memory.recall.selection import Memory
from vaultsync.memory.recall.window import Conversation as Window
from vaultsync.memory.scope import holds_here
from vaultsync.plans.by_date import memories_by_date
from vaultsync.plans.open_work import with_open_work
from vaultsync.privacy.device_secrets import device_key, device_salt
from vaultsync.privacy.topics import personal_topic
from vaultsync.rooms.news import as_items, pending_news
from vaultsync.rooms.room_note import room_locked
from vaultsync.screening.redaction import HiddenWords
from vaultsync.session.call import Call, with_audience

_HOW_TO_SEARCH = Item(
    "more",
    "All earlier conversations and notes can be searched, with vaultsync's search tool",
    'or run: vaultsync search "WORDS"',
)


@dataclass(frozen=True)
class _Block:
    """`phrases` are all that `text` says: each line, and each part of a line."""

    text: str
    items: list[Item]
    memories: list[Memory]
    phrases: list[str]
    lines: list[GivenLine]


@dataclass(frozen=True)
class Preview:
    """`text` is the block as the assistant would get it. `explanation` has recall's scores and near
    misses. A message that `asks_to_forget` would be carried out, and not looked up."""

    text: str
    lines: list[GivenLine]
    explanation: Explanation | None = None
    asks_to_forget: bool = False


def memory_block(
    call: Call,
    conversation: Conversation,
    message: str,
    request: str | None,
    injected: Sequence[str],
    keeps: bool,
    characters: int | None,
    until: float | None,
    may_record: bool,
) -> str:
    """Builds the block and records what it gave. `Conversations.prompt` explains the arguments.

    If it `may_record` the message, that is kept for a while with its lines.
    """
    repo, sender, budget = call.session.repo, conversation.participant, _budget(call, characters)
    hosts_own, salt = InjectedText(injected), device_salt(repo.state_dir)
    window = window_of(call, conversation.key)
    with conversation.marks() as marks:
        in_context = marks.get(Mark.IN_CONTEXT) if keeps else set()
        recalled = marks.get(Mark.RECALLED)
        compacted = max(map(datetime.fromisoformat, marks.get(Mark.COMPACTED)), default=None)

    def was_given(phrase: str) -> bool:
        return line_mark(digest_of(phrase), salt) in in_context

    def is_known(phrase: str) -> bool:
        return was_given(phrase) or phrase in hosts_own

    def is_withheld(memory: Memory) -> bool:
        """With no record of an encrypted sentence, a reply that repeats it could not be hidden."""
        if not (is_unrecorded() and (sentences := list(_encrypted_sentences(call, [memory])))):
            return False
        hidden = HiddenWords(device_key(repo.state_dir))
        hidden.add_personal(sentences)
        # A salt that could not be saved is another one each time.
        is_salt_kept = salt == device_salt(repo.state_dir)
        return not (is_salt_kept and set_aside_hidden_words(conversation, hidden.marks))

    host = HostConversation(short_key(conversation.key), compacted, sender.project, is_known)
    parts = _parts(call, message, window, host, sender.is_owner, was_given)
    with (
        room_locked(call, sender.room, make=False) as room,
        pending_news(call, room, request) as batch,
    ):
        # Recall needed these marks before the room was locked. They are read again, since another
        # prompt of this conversation may have been answered meanwhile.
        if keeps:
            in_context |= conversation.marked(Mark.IN_CONTEXT)
        news_items = as_items(batch.news, budget)
        block = _pack_new_lines(parts, budget, news_items, is_known, is_withheld)
        # Nobody reads a late answer, so nothing may be recorded as given.
        if until is not None and time.time() > until:
            raise VaultError("The answer came too late. Keep `vaultsync agent` running.")
        batch.taken += (
            news for news, item in zip(batch.news, news_items, strict=True) if item in block.items
        )
        given = {line_mark(digest_of(phrase), salt) for phrase in block.phrases}
        # The reply may repeat an encrypted sentence, and must not be stored in the clear then.
        hidden = HiddenWords(device_key(repo.state_dir))
        hidden.add_personal(_encrypted_sentences(call, block.memories))
        with conversation.marks() as marks:
            marks.add(Mark.HIDDEN_WORD, hidden.marks)
            marks.add(Mark.IN_CONTEXT, given if keeps else ())
            marks.add(Mark.RECALLED, given - recalled)
            if may_record:
                record_given(call, conversation, marks, request, message, block.lines)
    record_recall(call, window, message, block.memories)
    if sender.is_owner:
        call.session.prepare_next = partial(_prepare, call.audience.name, call.project, call.room)
    return block.text


def _prepare(audience: str, project: str, room: str | None, call: Call) -> None:
    """Looks for changes to the lines that come with every message. The index keeps the result."""
    call = with_audience(replace(call, project=project, room=room), audience)
    hot, facts = hot_entries_here(call), current_facts(call)
    parts = ContextParts(hot, (), (), (), facts, call.audience, 0, holds_here(call))
    with_changed_lines(call, parts, only_instructions=True)
    portrait_sections(call, "")


def preview_block(call: Call, message: str) -> Preview:
    """The block for the owner's first message in a new conversation. Nothing is recorded."""

    def never(_: object) -> bool:
        return False

    # No conversation has this name, so none of them counts as known to the model.
    host = HostConversation("new", None, call.project, never)
    parts = _parts(call, message, Window(), host, True, never)
    block = _pack_new_lines(parts, _budget(call, None), (), never, never)
    request = request_for(call, message)
    explanation = call.read(lambda reader: explain(reader, request, call.settings))
    return Preview(block.text, block.lines, explanation)


def _budget(call: Call, characters: int | None) -> Budget:
    # The cap does not count each line's source, and some hosts need all hot memory on every turn.
    usual = call.settings.context.characters + 2 * call.settings.hot.cap
    return budget_named("default", characters or usual)


def _parts(
    call: Call,
    message: str,
    window: Window,
    host: HostConversation,
    is_owner: bool,
    was_given: Callable[[str], bool],
) -> ContextParts:
    sections = _sections(call, message, host) if is_owner else {}
    quoted = {words for memory in sections.get("dates", ()) for words in memory.sentences}
    used = sum(len(memory.shown) + 1 for memory in sections.get("related", ()))
    is_known = host.is_known
    host = replace(host, is_known=lambda phrase: phrase in quoted or is_known(phrase), used=used)
    parts = context_parts(call, message, window, host)
    relevant = without_portrayed(parts.relevant, sections.get("portrait", ()))
    parts = replace(
        parts, hot=hot_entries_here(call), relevant=relevant, earlier=(), sections=sections
    )
    parts = with_changed_lines(call, parts, only_instructions=True, was_given=was_given)
    return with_open_work(call, message, parts) if is_owner else parts


def _sections(call: Call, message: str, host: HostConversation) -> dict[str, list[Memory]]:
    """What likeness to the message cannot find, each under its name in `context.SECTIONS`."""
    return {
        "dates": memories_by_date(call, message, host),
        **portrait_sections(call, message),
        "left_off": left_off(call, message, host),
    }


def line_mark(digest: bytes, salt: bytes) -> str:
    """The mark of a line of memory, from the `digest_of` its words."""
    return hashlib.blake2b(digest, key=salt, digest_size=10).hexdigest()


def _encrypted_sentences(call: Call, memories: Sequence[Memory]) -> Iterator[str]:
    for memory in memories:
        yield from memory.encrypted
        if memory.path in call.settings.layout.fact_files and personal_topic(memory.words):
            yield memory.words


def _pack_new_lines(
    parts: ContextParts,
    budget: Budget,
    news: Sequence[Item],
    is_known: Callable[[str], bool],
    is_withheld: Callable[[Memory], bool],
) -> _Block:
    """A fact that recall did not find for the message is given only if it is an instruction."""
    offered: dict[Item, tuple[list[str], Memory | None]] = {}
    for item, words, memory in items_by_priority(parts, budget):
        if memory and is_withheld(memory):
            continue
        if item.section == "entities":
            text, phrases = _new_in_profile(words, is_known)
            if text:
                offered[replace(item, text=text)] = phrases, memory
        elif item.section == "facts" and not memory and not is_instruction(words, ()):
            continue
        elif not is_known(words):
            offered[item] = [words, *(memory.sentences if memory else ())], memory
    has_standing_part = any(item.section in ("hot", "portrait") for item in offered)
    if has_standing_part and not is_known(_HOW_TO_SEARCH.text):
        offered[_HOW_TO_SEARCH] = [_HOW_TO_SEARCH.text], None
    # The news has a small pool of its own, so it cannot crowd out the rest.
    items, allowance = [*news, *offered], budget
    while True:
        text, packed, _ = pack(items, allowance)
        # A host written in JavaScript counts an emoji twice.
        excess = len(text.encode("utf-16-le", "replace")) // 2 - budget.total
        if excess <= 0:
            break
        allowance = replace(allowance, total=allowance.total - max(excess // 2, 50))
    given = [offered[item] for item in packed if item in offered]
    memories = [memory for _, memory in given if memory]
    phrases = [phrase for own, _ in given for phrase in own]
    lines = [
        given_line(item, *offered.get(item, ([], None)))
        for item in packed
        if item is not _HOW_TO_SEARCH
    ]
    return _Block(text, packed, memories, phrases, lines)


def _new_in_profile(profile: str, is_known: Callable[[str], bool]) -> tuple[str, list[str]]:
    """Returns an entity's profile without its known parts, and the phrases that are left in it.

    A profile is made of its note's lines, which may have been recalled one by one.
    """
    name, _, rest = profile.partition(": ")
    new_parts, phrases = [], [name]
    for part in filter(None, rest.split("; ")):
        words = ENTRY_MARKUP.sub("", part).strip()
        forms = [f"{name}: {words}", *[words] * (len(words.split()) > 2)]
        if not any(map(is_known, forms)):
            new_parts.append(part)
            phrases += forms
    if new_parts:
        return f"{name}: {'; '.join(new_parts)}", phrases
    return "" if is_known(name) or rest else name, phrases
