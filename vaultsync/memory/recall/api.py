"""`Vault.recall`, `explain` and `ask`: what the vault has to say to one message."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from vaultsync.errors import VaultError
from vaultsync.index.index import IndexReader
from vaultsync.index.query import parse_query
from vaultsync.index.ranking.rank import rank
from vaultsync.index.search import Filters, allowed_rows
from vaultsync.language.tokens import estimate_tokens
from vaultsync.memory.facts import recall_counts
from vaultsync.memory.facts.fact import digest_of
from vaultsync.memory.facts.fact_cache import current_facts
from vaultsync.memory.hot.hot_entries import read_hot_entries
from vaultsync.memory.recall import window
from vaultsync.memory.recall.answer import Answer, Source, answer, prompt, unsure
from vaultsync.memory.recall.context import (
    EDGE_TOKENS,
    Budget,
    Context,
    ContextParts,
    Item,
    assemble,
    budget_named,
)
from vaultsync.memory.recall.explanation import Explanation, explain
from vaultsync.memory.recall.gate import passages
from vaultsync.memory.recall.gate.shortlist import RecallRequest, rows_under_way
from vaultsync.memory.recall.selection import (
    Memory,
    Recall,
    memory_of,
    profiles,
    recall,
    select_memories,
)
from vaultsync.memory.recall.window import Conversation, resolve_follow_up, windows_of
from vaultsync.session.call import Api, Call, Session
from vaultsync.session.room_audience import audience_and_conversation
from vaultsync.settings.device import load_device

_TOO_LONG = "The question and its sources do not fit the profile. These are the vault's own lines."
# What a chat template puts around each message.
_TEMPLATE_TOKENS = 10


@dataclass(frozen=True)
class HostConversation:
    """A host's conversation. Its model has in view what `is_known`, and what was said in it since
    it was last `compacted`."""

    conversation: str
    compacted: datetime | None
    project: str
    is_known: Callable[[str], bool]


def recall_for(call: Call, message: str, conversation: str | None) -> Recall:
    talk, settings = window_of(call, conversation), call.settings

    def read(reader: IndexReader) -> tuple[Recall, list[Memory]]:
        asked = _asked(call, reader, message, talk)
        return recall(reader, asked, settings.recall, settings.timezone)

    found, told = call.read(read)
    record_recall(call, talk, message, told)
    return found


def context_for(
    call: Call,
    message: str,
    conversation: str | None,
    profile: str,
    characters: int | None,
    news: Sequence[Item] = (),
) -> Context:
    size = call.settings.context.characters if characters is None else characters
    talk, budget = window_of(call, conversation), budget_named(profile, size)
    entries = read_hot_entries(call)
    context, told = assemble(replace(context_parts(call, message, talk), hot=entries), budget, news)
    record_recall(call, talk, message, told)
    return context


def ask(
    session: Session, question: str, conversation: str | None, profile: str, audience: str
) -> Answer:
    if not question.strip():
        raise VaultError("The question is empty. Give one to answer.")
    endpoint = load_device().llm
    with session.call(audience) as call:
        talk = window_of(call, conversation)
        budget = budget_named(profile, call.settings.context.characters)
        # Hot memory that the question does not call up would only take the room of what it does.
        material = context_parts(call, question, talk)
        context, told = assemble(material, budget)
        # Lines that merely name the same person are no answer, though they may help a model to one.
        fitting = [it for it in told if it.answers]
        lines = fitting or [it for it in material.relevant if it.answers][:1]
        closest = [] if lines else call.read(lambda it: _closest(call, it, question))
        record_recall(call, talk, question, [*told, *lines])
    found = answer(question, _sources(lines), replace(endpoint, url=""))
    found = unsure(_sources(closest)) if closest else found
    if lines and endpoint.url:
        history = [f"{it.source}: {it.text}" for it in context.lines if it.section == "window"]
        sources, history = _within(budget, question, _sources(told if fitting else []), history)
        # The session is free while a model thinks.
        said = answer(
            question, sources, endpoint, history=history, reply_tokens=budget.reply_tokens
        )
        notice = said.notice if sources else _TOO_LONG
        found = said if said.by == "model" else replace(found, notice=notice)
    with session.call(audience):
        talk.add(window.ASSISTANT, found.text)
    return found


def _closest(call: Call, reader: IndexReader, question: str) -> list[Memory]:
    """What `search` puts first. It may be the answer, though the gate did not see that."""
    query, view = parse_query(question, call.now.date()), reader.view
    size, zone = call.settings.recall.characters, call.settings.timezone
    ranked = rank(reader, query, allowed_rows(reader, Filters(), query.phrases), 1)[:1]
    return [memory_of(view, it.row, it.score, query, size, zone)[1] for it in ranked]


def _sources(memories: list[Memory]) -> list[Source]:
    return [Source(it.source, it.text, it.path, it.line) for it in memories]


def _within(
    budget: Budget, question: str, sources: list[Source], newest_first: list[str]
) -> tuple[list[Source], list[str]]:
    """The question takes room too. The oldest messages give way, and then the last sources."""
    history = newest_first[::-1]

    def size() -> int:
        parts = prompt(question, sources, history)
        return sum(estimate_tokens(part["content"]) + _TEMPLATE_TOKENS for part in parts)

    while budget.unit == "tokens" and sources and size() + budget.reply_tokens >= EDGE_TOKENS:
        sources, history = (sources, history[1:]) if history else (sources[:-1], history)
    return sources, history


def window_of(call: Call, name: str | None) -> Conversation:
    talk = windows_of(call.session).of(name, call.audience.name)
    if talk.messages:
        talk.drop_telling(current_facts(call).retired.by_id)
    return talk


def context_parts(
    call: Call, message: str, talk: Conversation, host: HostConversation | None = None
) -> ContextParts:
    """All but hot memory. A `host` gets as many lines as fit in `recall.block`."""
    limits, zone = call.settings.recall, call.settings.timezone

    def read(reader: IndexReader) -> ContextParts:
        asked = _asked(call, reader, message, talk)
        if host and limits.memories:
            under_way = rows_under_way(reader.view, host.conversation, host.compacted)
            asked = replace(asked, project=host.project, under_way=under_way)
            found = select_memories(
                reader, asked, limits, zone, block=limits.block, is_known=host.is_known
            )
        else:
            found = select_memories(reader, asked, limits, zone)
        return ContextParts(
            (),
            [memory for _, memory in found],
            [memory for _, memory in profiles(reader, asked.query, limits, zone)],
            talk.before(message),
            current_facts(call),
            call.audience,
            len(found) if host and limits.memories else limits.memories,
        )

    return call.read(read)


def _asked(call: Call, reader: IndexReader, message: str, talk: Conversation) -> RecallRequest:
    today = call.now.date()
    return RecallRequest(
        resolve_follow_up(reader, parse_query(message, today), talk.before(message), today), today
    )


def record_recall(call: Call, talk: Conversation, message: str, told: list[Memory]) -> None:
    """A fact counts as recalled if it bears on the message itself, and not only on someone whom
    that names. It counts once in a conversation, however long that dwells on it."""
    at = current_facts(call).at if told else {}
    facts = {it: record for it in told if (record := at.get((it.path or "", it.line or 0)))}
    # The id of a personal line that is not encrypted yet is a hash of its words.
    used = {
        it.id for memory, it in facts.items() if memory.answers and (it.has_id or not it.personal)
    }
    recall_counts.count(call.session.repo, sorted(used - talk.counted))
    talk.counted |= used
    talk.recalled.extend({digest_of(it.words) for it in told}.difference(talk.recalled))
    talk.add(window.OWNER, message, (it.id for it in facts.values()))


class RecallApi(Api):
    def recall(
        self,
        message: str,
        audience: str = "owner",
        *,
        conversation: str | None = None,
        room: str | None = None,
    ) -> Recall:
        """What to tell an assistant before it answers `message`: a few lines, or nothing.

        Messages with the same `conversation` id are read in the light of the ones before.
        A `room` is a conversation, and a shared one narrows the audience.
        """
        audience, conversation = audience_and_conversation(
            self._session, room, audience, conversation
        )
        with self._session.call(audience) as call:
            return recall_for(call, message, conversation)

    def explain(self, message: str, audience: str = "owner") -> Explanation:
        """What `recall` would give, and why. Nothing counts as recalled by it."""
        with self._session.call(audience) as call:
            today, settings = call.now.date(), call.settings
            asked = RecallRequest(parse_query(message, today), today)
            return call.read(lambda it: explain(it, asked, settings.recall, settings.timezone))

    def ask(
        self,
        question: str,
        audience: str = "owner",
        *,
        conversation: str | None = None,
        profile: str = "default",
        room: str | None = None,
    ) -> Answer:
        """An answer with its sources: a language model's if one is set up, else the lines."""
        audience, conversation = audience_and_conversation(
            self._session, room, audience, conversation
        )
        return ask(self._session, question, conversation, profile, audience)

    def end_conversation(self, conversation: str, audience: str = "owner") -> bool:
        """Drops its window. Says whether there was one."""
        with self._session.call(audience) as call:
            return windows_of(self._session).end(conversation, call.audience.name)

    def encode_ahead(self, stop: threading.Event | None = None) -> bool:
        """Works out sentence vectors that recall may need, for some seconds. True if none is left.

        Recall gives the same without that, but later. Reads and writes go on meanwhile.
        """
        with self._session.call(quiet=True) as call:
            reader = call.index.reader(call.audience)
        # A reader never changes, so the session is free meanwhile.
        return passages.encode_ahead(reader, stop or threading.Event())
