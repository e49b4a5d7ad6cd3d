"""`Vault.recall`, `context` and `ask`: what the vault has to say to one message."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from vaultsync.device import load_device
from vaultsync.errors import VaultError
from vaultsync.index.catalog import Catalog
from vaultsync.index.filters import Filters, allowed_rows
from vaultsync.index.query import parse_query
from vaultsync.index.ranking.rank import rank
from vaultsync.memory import hot, recall, window
from vaultsync.memory.answer import Answer, Source, answer, prompt, unsure
from vaultsync.memory.budget import EDGE_TOKENS, Budget, Item, budget_named
from vaultsync.memory.context import Context, Material, assemble
from vaultsync.memory.facts import recalls
from vaultsync.memory.facts.fact import digest_of
from vaultsync.memory.following import followed
from vaultsync.memory.gate.candidates import Asked
from vaultsync.memory.recall import Memory, Recall
from vaultsync.memory.repeats import rows_under_way
from vaultsync.memory.tokens import estimate_tokens
from vaultsync.memory.window import Conversation
from vaultsync.session import Call, Session

_TOO_LONG = "The question and its sources do not fit the profile. These are the vault's own lines."
# What a chat template puts around each message.
_TEMPLATE_TOKENS = 10


@dataclass(frozen=True)
class InHost:
    """A host's conversation. Its model has in view what `is_known`, and what was said in it since
    it was last `compacted`."""

    conversation: str
    compacted: datetime | None
    project: str
    is_known: Callable[[str], bool]


def speaking_in(
    session: Session, room: str | None, audience: str, conversation: str | None
) -> tuple[str, str | None]:
    """The audience and the conversation of a message in that room. It makes no note."""
    if room is None:
        return audience, conversation
    from vaultsync.jobs.telling import room_for

    with session.call(audience) as call:
        found = room_for(call, room)
    return found.audience, conversation or found.conversation


def recall_for(call: Call, message: str, conversation: str | None) -> Recall:
    talk, settings = window_of(call, conversation), call.settings

    def read(catalog: Catalog) -> tuple[Recall, list[Memory]]:
        asked = _asked(call, catalog, message, talk)
        return recall.recall(catalog, asked, settings.recall, settings.timezone)

    found, told = call.read(read)
    note_told(call, talk, message, told)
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
    entries = hot.entries(call.session.repo, call.settings, call.audience)
    context, told = assemble(replace(material_for(call, message, talk), hot=entries), budget, news)
    note_told(call, talk, message, told)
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
        material = material_for(call, question, talk)
        context, told = assemble(material, budget)
        # Lines that merely name the same person are no answer, though they may help a model to one.
        fitting = [it for it in told if it.answers]
        lines = fitting or [it for it in material.relevant if it.answers][:1]
        closest = [] if lines else call.read(lambda it: _closest(call, it, question))
        note_told(call, talk, question, [*told, *lines])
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


def _closest(call: Call, catalog: Catalog, question: str) -> list[Memory]:
    """What `search` puts first. It may be the answer, though the gate did not see that."""
    query, view = parse_query(question, call.now.date()), catalog.view
    size, zone = call.settings.recall.characters, call.settings.timezone
    ranked = rank(catalog, query, allowed_rows(catalog, Filters(), query.phrases), 1)[:1]
    return [recall.memory_of(view, it.row, it.score, query, size, zone)[1] for it in ranked]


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
    talk = call.conversation(name)
    if talk.messages:
        talk.drop_telling(call.book.retired.by_id)
    return talk


def material_for(
    call: Call, message: str, talk: Conversation, host: InHost | None = None
) -> Material:
    """All but hot memory. A `host` gets as many lines as fit in `recall.block`."""
    limits, zone = call.settings.recall, call.settings.timezone

    def read(catalog: Catalog) -> Material:
        asked = _asked(call, catalog, message, talk)
        if host and limits.memories:
            under_way = rows_under_way(catalog.view, host.conversation, host.compacted)
            asked = replace(asked, project=host.project, under_way=under_way)
            found = recall.memories(
                catalog, asked, limits, zone, block=limits.block, is_known=host.is_known
            )
        else:
            found = recall.memories(catalog, asked, limits, zone)
        return Material(
            (),
            [memory for _, memory in found],
            [memory for _, memory in recall.profiles(catalog, asked.query, limits, zone)],
            talk.before(message),
            call.book,
            call.audience,
            len(found) if host and limits.memories else limits.memories,
        )

    return call.read(read)


def _asked(call: Call, catalog: Catalog, message: str, talk: Conversation) -> Asked:
    today = call.now.date()
    return Asked(followed(catalog, parse_query(message, today), talk.before(message), today), today)


def note_told(call: Call, talk: Conversation, message: str, told: list[Memory]) -> None:
    """A fact counts as recalled if it bears on the message itself, and not only on someone whom
    that names. It counts once in a conversation, however long that dwells on it."""
    at = call.book.at if told else {}
    facts = {it: record for it in told if (record := at.get((it.path or "", it.line or 0)))}
    # The id of a personal line that is not encrypted yet is a hash of its words.
    used = {
        it.id for memory, it in facts.items() if memory.answers and (it.has_id or not it.personal)
    }
    recalls.count(call.session.repo, sorted(used - talk.counted))
    talk.counted |= used
    talk.recalled.extend({digest_of(it.words) for it in told}.difference(talk.recalled))
    talk.add(window.OWNER, message, (it.id for it in facts.values()))
