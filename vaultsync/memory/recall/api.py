"""`Vault.recall`, `explain` and `ask`: what the vault has to say to one message."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime

from vaultsync.errors import VaultError
from vaultsync.index.index import IndexReader
from vaultsync.index.query import parse_query
from vaultsync.index.ranking.rank import rank
from vaultsync.index.search import Filters, allowed_rows
from vaultsync.memory.facts import recall_counts
from vaultsync.memory.facts.fact import digest_of
from vaultsync.memory.facts.fact_cache import current_facts
from vaultsync.memory.hot.hot_entries import hot_entries_here
from vaultsync.memory.progress.fixes import with_fixes
from vaultsync.memory.recall.answer import Answer, Source, as_lines, model_answer, unsure
from vaultsync.memory.recall.changes import changed_lines, current_recall, up_to_date
from vaultsync.memory.recall.context import (
    Context,
    ContextParts,
    Item,
    assemble,
    budget_named,
    standing_lines,
)
from vaultsync.memory.recall.explanation import Explanation, explain
from vaultsync.memory.recall.gate import passages
from vaultsync.memory.recall.gate.shortlist import RecallRequest, rows_in_context
from vaultsync.memory.recall.portrait_lines import portrait_sections
from vaultsync.memory.recall.selection import (
    Memory,
    Recall,
    memory_of,
    profiles,
    select_memories,
)
from vaultsync.memory.recall.window import (
    ASSISTANT,
    OWNER,
    Conversation,
    resolve_follow_up,
    windows_of,
)
from vaultsync.memory.scope import holds_here
from vaultsync.net.llm import ModelError
from vaultsync.session.call import Api, Call
from vaultsync.session.room_audience import audience_and_conversation, in_project
from vaultsync.settings.device import load_device
from vaultsync.store.forgotten_record import load_forgotten


@dataclass(frozen=True)
class HostConversation:
    """A host's conversation. Its model already has the lines for which `is_known` is true, and
    all that was said since the conversation was last `compacted`. Other lines have `used` so
    many characters of `recall.block`."""

    conversation: str
    compacted: datetime | None
    project: str
    is_known: Callable[[str], bool]
    used: int = 0


def context_for(
    call: Call,
    message: str,
    conversation: str | None,
    profile: str,
    characters: int | None,
    dated: Sequence[Memory],
    news: Sequence[Item] = (),
) -> Context:
    size = call.settings.context.characters if characters is None else characters
    window, budget = window_of(call, conversation), budget_named(profile, size)
    hot = hot_entries_here(call)
    sections = {"dates": dated, **portrait_sections(call, message)}
    parts = replace(context_parts(call, message, window), hot=hot, sections=sections)
    context, given = assemble(with_changed_lines(call, parts), budget, news)
    record_recall(call, window, message, given)
    return context


def with_changed_lines(
    call: Call,
    parts: ContextParts,
    only_instructions: bool = False,
    was_given: Callable[[str], bool] = lambda _: False,
) -> ContextParts:
    """Looks for changes to hot memory and to the facts that come unasked. A line that
    `was_given` in this conversation has been looked at then."""
    lines = [line for line in standing_lines(parts, only_instructions) if not was_given(line.words)]
    request = request_for(call, "")

    def read(reader: IndexReader) -> dict[str, Memory]:
        asked = changed_lines, tuple(lines), request.today, call.project
        return reader.cached(asked, lambda: changed_lines(reader, lines, request))

    return replace(parts, changed=call.read(read)) if lines else parts


def window_of(call: Call, name: str | None) -> Conversation:
    window = windows_of(call.session).of(name, call.audience.name)
    if window.messages:
        window.drop_messages_with(current_facts(call).retired.by_id)
        window.drop_exchanges_with(load_forgotten(call.session.repo.root).is_in_message)
    return window


def context_parts(
    call: Call, message: str, window: Conversation, host: HostConversation | None = None
) -> ContextParts:
    """Returns all but hot memory. A `host` gets as many lines as fit in `recall.block`."""
    limits = call.settings.recall

    def read(reader: IndexReader) -> ContextParts:
        request = _resolved(call, reader, message, window)
        if host and limits.memories:
            known = rows_in_context(reader.view, host.conversation, host.compacted)
            request, block = replace(request, in_context=known), limits.block - host.used
            found = select_memories(reader, request, block=block, is_known=host.is_known)
            found = up_to_date(reader, with_fixes(reader, found, request, message), request, block)
        else:
            found = up_to_date(reader, select_memories(reader, request), request)
        return ContextParts(
            (),
            found,
            [memory for _, memory in profiles(reader, request.query)],
            window.before(message),
            current_facts(call),
            call.audience,
            len(found) if host and limits.memories else limits.memories,
            holds_here(call),
        )

    return call.read(read)


def request_for(call: Call, message: str) -> RecallRequest:
    today = call.now.date()
    return RecallRequest(parse_query(message, today, call.settings.languages), today, call.project)


def _resolved(call: Call, reader: IndexReader, text: str, window: Conversation) -> RecallRequest:
    """The request for a message that may refer to those before it."""
    request = request_for(call, text)
    query = resolve_follow_up(reader, request.query, window.before(text), request.today)
    return replace(request, query=query)


def record_recall(call: Call, window: Conversation, message: str, given: list[Memory]) -> None:
    """A fact counts as recalled if it bears on the message itself, and not only on someone whom
    that names. It counts once in a conversation, however long that dwells on it."""
    at = current_facts(call).at if given else {}
    facts = [(m, fact) for m in given if (fact := at.get((m.path or "", m.line or 0)))]
    # The id of a personal line that is not encrypted yet is a hash of its words.
    used = {fact.id for m, fact in facts if m.answers and (fact.has_id or not fact.personal)}
    recall_counts.count(call.session.repo, sorted(used - window.counted))
    window.counted |= used
    window.recalled.extend({digest_of(m.words) for m in given}.difference(window.recalled))
    window.add(OWNER, message, (fact.id for _, fact in facts))


def _closest(call: Call, reader: IndexReader, question: str) -> list[Memory]:
    """Returns what `search` puts first. It may be the answer, though the gate did not see that."""
    query = request_for(call, question).query
    ranked = rank(reader, query, allowed_rows(reader, Filters(), query.phrases), 1)[:1]
    return [memory_of(reader, best.row, best.score, query, "") for best in ranked]


def _sources(memories: list[Memory]) -> list[Source]:
    return [Source(memory.source, memory.text, memory.path, memory.line) for memory in memories]


class RecallApi(Api):
    def recall(
        self,
        message: str,
        audience: str = "owner",
        *,
        conversation: str | None = None,
        room: str | None = None,
        project: str | None = None,
    ) -> Recall:
        """What to tell an assistant before it answers `message`: a few lines, or nothing.

        Messages with the same `conversation` id are read in the light of the ones before.
        A `room` is a conversation, and a shared one narrows the audience. In a `project`, other
        projects and the user's private life stay out unless the message asks for them.
        """
        with self._in_conversation(audience, conversation, room, project) as (call, window):
            found, given = call.read(
                lambda reader: current_recall(reader, _resolved(call, reader, message, window))
            )
            record_recall(call, window, message, given)
            return found

    def explain(self, message: str, audience: str = "owner") -> Explanation:
        """What `recall` would give, and why. Nothing counts as recalled by it."""
        with self._session.call(audience) as call:
            request = request_for(call, message)
            return call.read(lambda reader: explain(reader, request, call.settings))

    def ask(
        self,
        question: str,
        audience: str = "owner",
        *,
        conversation: str | None = None,
        profile: str = "default",
        room: str | None = None,
        project: str | None = None,
    ) -> Answer:
        """An answer with its sources: a language model's if one is set up, else the lines."""
        if not question.strip():
            raise VaultError("The question is empty. Give one to answer.")
        endpoint = load_device().llm
        with self._in_conversation(audience, conversation, room, project) as (call, window):
            budget = budget_named(profile, call.settings.context.characters)
            # Hot memory that the question does not call up would only take up room.
            parts = context_parts(call, question, window)
            context, given = assemble(parts, budget)
            # A line that only names the same person is no answer, but may help a model to one.
            fitting = [memory for memory in given if memory.answers]
            lines = fitting or [memory for memory in parts.relevant if memory.answers][:1]
            closest = [] if lines else call.read(lambda reader: _closest(call, reader, question))
            record_recall(call, window, question, [*given, *lines])
        found = unsure(_sources(closest)) if closest else as_lines(_sources(lines))
        # The session is free while a model thinks.
        if lines and endpoint.url:
            history = [f"{m.source}: {m.text}" for m in context.lines if m.section == "window"]
            sources = _sources(given if fitting else [])
            try:
                found = model_answer(question, sources, history[::-1], endpoint, budget)
            except ModelError as error:
                found = replace(found, notice=f"{error} These are the vault's own lines.")
        with self._session.call(audience):
            window.add(ASSISTANT, found.text)
        return found

    def end_conversation(self, conversation: str, audience: str = "owner") -> bool:
        """Forgets the conversation's last messages. Returns whether it was open."""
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

    @contextmanager
    def _in_conversation(
        self, audience: str, name: str | None, room: str | None, project: str | None
    ) -> Iterator[tuple[Call, Conversation]]:
        audience, name = audience_and_conversation(self._session, room, audience, name)
        with self._session.call(audience) as call:
            call = in_project(call, project, room)
            yield call, window_of(call, name)
