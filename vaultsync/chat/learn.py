"""`Vault.observe`: learns from an exchange."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

from vaultsync import limits
from vaultsync.errors import VaultError
from vaultsync.index.index import IndexReader
from vaultsync.index.query import Query, parse_query
from vaultsync.memory.facts import fact_changes
from vaultsync.memory.facts.api import _MOST_ENTRIES, SavedFact, saved_fact
from vaultsync.memory.facts.extraction.assertions import assertions
from vaultsync.memory.facts.extraction.extract import ASKED_TO_KEEP, Statement, extract, requested
from vaultsync.memory.facts.fact import CHAT, canonical, digest_of
from vaultsync.memory.facts.fact_cache import current_facts
from vaultsync.memory.facts.fact_changes import NotKeptError
from vaultsync.memory.facts.fact_set import supersedes
from vaultsync.memory.facts.fact_writes import commit_plan, locked_facts
from vaultsync.memory.recall import window
from vaultsync.memory.recall.plain_text import plain_words
from vaultsync.memory.recall.window import windows_of
from vaultsync.notes.encoding import one_line
from vaultsync.notes.fact_lines import without_marks
from vaultsync.privacy.encryption import MissingKeyError
from vaultsync.privacy.secrets import mask
from vaultsync.session.call import Call, Session
from vaultsync.settings.device import load_device
from vaultsync.work.tasks.api import DidIt, did_it


@dataclass(frozen=True)
class SkippedFact:
    text: str
    reason: str


@dataclass(frozen=True)
class Observation:
    """`by` says what read the message. `notice` says why that was not the configured model."""

    facts: list[SavedFact]
    skipped: list[SkippedFact]
    by: Literal["rules", "model"] = "rules"
    notice: str | None = None
    tasks: DidIt = field(default_factory=lambda: DidIt([], []))


def observe(
    session: Session,
    message: str,
    reply: str,
    conversation: str | None,
    speaker: str,
    audience: str,
    room: str | None = None,
    was_recalled: Callable[[bytes], bool] = lambda _: False,
) -> Observation:
    """`was_recalled` knows the digests of what an earlier process told this conversation."""
    limits.check_message(message)
    limits.check_message(reply)
    speaker = one_line(speaker)[:40] or window.OWNER
    speaker = speaker.lower() if speaker.lower() in (window.OWNER, window.ASSISTANT) else speaker
    with session.call(audience) as call:
        talk, heard = windows_of(call.session).of(conversation, call.audience.name), call.now
        echoes = _echoes(talk)
        exchange = talk.add(speaker, message), talk.add(window.ASSISTANT, reply)
    if speaker != window.OWNER:
        return Observation([], [])
    # The session is free while a model thinks.
    statements, result = _statements(message)
    with session.call(audience) as call:
        try:
            result = replace(result, tasks=did_it(call, message, room=room, said_on=heard))
        except VaultError as error:
            result.skipped.append(SkippedFact("What was done", str(error)))
    if statements:
        with session.call(audience) as call:
            clauses = assertions(message)
            asked = [one for one in statements if one.confidence == ASKED_TO_KEEP]
            inferred = (_as_known(call, one, clauses) for one in statements if one not in asked)
            known = {one.text: one for one in inferred}
            echoes.update(it for it in map(digest_of, known) if was_recalled(it))
            fresh = [it for it in known.values() if not _is_echo(call, it, echoes, result)]
            _keep(call, asked + fresh, result)
            for said in exchange:
                said.facts.update(fact.id for fact in result.facts)
    return result


def _statements(message: str) -> tuple[list[Statement], Observation]:
    if not (endpoint := load_device().llm).url:
        return extract(message), Observation([], [])
    from vaultsync.memory.facts.extraction.with_llm import extract_with_model
    from vaultsync.net.llm import ModelError

    asked, rest = requested(message)
    try:
        return [*asked, *extract_with_model(endpoint, rest)], Observation([], [], "model")
    except ModelError as error:
        return extract(message), Observation([], [], notice=f"{error} The rules read it instead.")


def _as_known(call: Call, statement: Statement, clauses: list[str]) -> Statement:
    """A statement has been reworded. If the vault knows it as it was said, that counts."""
    words = _words(statement.text)

    def likeness(clause: str) -> float:
        yields_it = any(it.text == statement.text for it in extract(clause))
        return yields_it + len(words & _words(clause)) / max(1, len(words))

    clause = max(clauses, key=likeness, default="")
    if likeness(clause) < 0.5 or digest_of(clause) == digest_of(statement.text):
        return statement
    book, digest, query = (
        current_facts(call),
        digest_of(clause),
        parse_query(clause, call.now.date()),
    )
    is_known = (
        any(it.digest == digest for it in book.live(call.audience))
        or book.retired.saying(digest)
        or (not _is_a_fact(call, statement) and call.read(lambda it: is_in_a_note(it, query)))
    )
    return replace(statement, text=clause) if is_known else statement


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", canonical(text)))


def _echoes(talk: window.Conversation) -> set[str | bytes]:
    """What was recalled into the conversation, and what the assistant said in it."""
    said = (it.text for it in talk.messages if it.speaker == window.ASSISTANT)
    return {*talk.recalled, *(f" {' '.join(map(canonical, text.split()))} " for text in said)}


def _is_echo(
    call: Call, statement: Statement, echoes: set[str | bytes], result: Observation
) -> bool:
    words = f" {' '.join(map(canonical, statement.text.split()))} "
    query = parse_query(statement.text, call.now.date())
    said = (it for it in echoes if isinstance(it, str))
    if digest_of(statement.text) in echoes or any(words in it for it in said):
        reason = "It repeats what was recalled or what the assistant said."
    elif not _is_a_fact(call, statement) and call.read(lambda it: is_in_a_note(it, query)):
        reason = "A note says it already."
    else:
        return False
    result.skipped.append(SkippedFact(mask(statement.text), reason))
    return True


def _is_a_fact(call: Call, statement: Statement) -> bool:
    """Or does it put one right? Either way the facts must hear of it."""
    digest, words = digest_of(statement.text), statement.text
    known = current_facts(call).live(call.audience)
    return any(it.digest == digest or supersedes(words, CHAT, it) for it in known)


def _keep(call: Call, statements: list[Statement], result: Observation) -> None:
    # A commit each, so that a later one sees the key and the facts that an earlier one made.
    for it in statements:
        try:
            with locked_facts(call) as plan:
                told = fact_changes.new_fact(
                    it.text,
                    confidence=it.confidence,
                    source=CHAT,
                    category=it.category,
                    private=call.audience.is_owner,
                )
                told = replace(told, restores="superseded" if it.returns else "")
                outcome = fact_changes.keep(plan, told, call.audience)
                held = commit_plan(call, plan, f"fact: learn {outcome.id}")
                result.facts.append(saved_fact(call, plan, outcome, held))
        except (NotKeptError, MissingKeyError) as error:
            result.skipped.append(SkippedFact(mask(it.text), str(error)))


def is_in_a_note(catalog: IndexReader, query: Query) -> bool:
    """Is this very sentence an entry already? Then it may be one that was recalled.

    An episode does not count: it has the message by the time that is learned from."""
    view, keys = catalog.view, [term.key for term in query.terms if term.is_informative]
    if not keys:
        return False
    rows = view.holding(keys)
    rows = rows[~view.episodes[rows]][:_MOST_ENTRIES]
    noted = (row for row in rows if view.note(row).path not in view.layout.fact_files)
    digests = (digest_of(without_marks(plain_words(view.text(row)))[0]) for row in noted)
    return digest_of(query.text) in digests
