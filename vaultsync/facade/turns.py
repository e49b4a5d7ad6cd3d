"""`Vault.recall`, `context` and `ask`: what the vault has to say to one message."""

from dataclasses import replace

from vaultsync.device import load_device
from vaultsync.index.catalog import Catalog
from vaultsync.index.query import Query, parse_query
from vaultsync.memory import hot, recall, window
from vaultsync.memory.answer import Answer, Source, answer
from vaultsync.memory.budget import Budget, budget_named
from vaultsync.memory.context import Context, Material, assemble
from vaultsync.memory.facts import recalls
from vaultsync.memory.facts.fact import digest_of
from vaultsync.memory.following import followed
from vaultsync.memory.recall import Memory, Recall
from vaultsync.memory.window import Conversation
from vaultsync.session import Call, Session


def recall_for(call: Call, message: str, conversation: str | None) -> Recall:
    talk, settings = call.conversation(conversation), call.settings

    def read(catalog: Catalog) -> tuple[Recall, list[Memory]]:
        query = _query(call, catalog, message, talk)
        return recall.recall(catalog, query, settings.recall, settings.timezone)

    found, told = call.read(read)
    _note(call, talk, message, told)
    return found


def context_for(
    call: Call, message: str, conversation: str | None, profile: str, characters: int | None
) -> Context:
    size = call.settings.context.characters if characters is None else characters
    return _assembled(call, message, call.conversation(conversation), budget_named(profile, size))[
        0
    ]


def ask(
    session: Session, question: str, conversation: str | None, profile: str, audience: str
) -> Answer:
    endpoint = load_device().llm
    with session.call(audience) as call:
        talk = call.conversation(conversation)
        budget = budget_named(profile, call.settings.context.characters)
        context, told = _assembled(call, question, talk, budget)
    # Lines that merely name the same person are no answer, though they may help a model to one.
    answering = [memory for memory in told if memory.answers]
    chosen = told if answering and endpoint.url else answering
    sources = [Source(it.source, it.text, it.path, it.line) for it in chosen]
    history = [f"{it.source}: {it.text}" for it in context.lines if it.section == "window"]
    # The session is free while a model thinks.
    found = answer(
        question, sources, endpoint, history=history[::-1], reply_tokens=budget.reply_tokens
    )
    if found.by == "lines" and chosen != answering:
        lines = [source for source, it in zip(sources, chosen, strict=True) if it.answers]
        found = replace(answer(question, lines, replace(endpoint, url="")), notice=found.notice)
    with session.call(audience):
        talk.add(window.ASSISTANT, found.text)
    return found


def _assembled(
    call: Call, message: str, talk: Conversation, budget: Budget
) -> tuple[Context, list[Memory]]:
    settings = call.settings
    entries = hot.entries(call.session.repo, settings, call.audience)

    def read(catalog: Catalog) -> Material:
        asked = catalog, _query(call, catalog, message, talk), settings.recall, settings.timezone
        relevant = [memory for _, memory in recall.memories(*asked)]
        profiles = [memory for _, memory in recall.profiles(*asked)]
        return Material(entries, relevant, profiles, talk.before(message), call.book, call.audience)

    context, told = assemble(call.read(read), budget)
    _note(call, talk, message, told)
    return context, told


def _query(call: Call, catalog: Catalog, message: str, talk: Conversation) -> Query:
    today = call.now.date()
    return followed(catalog, parse_query(message, today), talk.before(message), today)


def _note(call: Call, talk: Conversation, message: str, told: list[Memory]) -> None:
    """A fact counts as recalled once in a conversation, however long that dwells on it."""
    fresh = {digest: it for it in told if (digest := digest_of(it.words)) not in talk.recalled}
    recalls.count(call.session.repo, (it.fact_id for it in fresh.values() if it.fact_id))
    talk.recalled.extend(fresh)
    talk.add(window.OWNER, message)
