"""`Vault.observe`: learns facts from the owner's message, and closes a task that they did."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from vaultsync import limits
from vaultsync.errors import VaultError
from vaultsync.forgetting.requests import request_in
from vaultsync.index.index import IndexReader
from vaultsync.index.query import parse_query
from vaultsync.memory.facts import fact_changes
from vaultsync.memory.facts.api import SavedFact, commit_fact
from vaultsync.memory.facts.fact import CHAT, digest_of
from vaultsync.memory.facts.fact_cache import current_facts
from vaultsync.memory.facts.fact_changes import NotKeptError
from vaultsync.memory.facts.fact_set import supersedes
from vaultsync.memory.facts.fact_writes import locked_facts
from vaultsync.memory.guessed_scope import guess_scope
from vaultsync.memory.recall.gate.reach import scope_at
from vaultsync.memory.recall.plain_text import plain_words
from vaultsync.memory.recall.window import ASSISTANT, OWNER, windows_of
from vaultsync.memory.scope import EVERYWHERE, holds_here, project_scope
from vaultsync.notes.encoding import one_line
from vaultsync.notes.fact_lines import without_marks
from vaultsync.privacy.encryption import MissingKeyError
from vaultsync.privacy.secrets import mask
from vaultsync.session.call import Call, Session
from vaultsync.session.room_audience import in_project
from vaultsync.settings.device import load_device
from vaultsync.statements.assertions import assertions
from vaultsync.statements.canonical import canonical
from vaultsync.statements.extract import ASKED_TO_KEEP, Statement, extract, requested
from vaultsync.store.forgotten_record import load_forgotten
from vaultsync.work.tasks.api import DidIt, did_it

_MOST_ENTRIES = 50
_WAS_FORGOTTEN = "It was forgotten. The owner can state it anew with `fact add`."
_ASKS_TO_FORGET = "That asks to forget something, so nothing was kept. Use `vaultsync forget`."


@dataclass(frozen=True)
class SkippedFact:
    text: str
    reason: str


@dataclass(frozen=True)
class Observation:
    """What was learned. `by` says what read the message, and `notice` why the model did not."""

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
    project: str | None = None,
) -> Observation:
    """`was_recalled` says if another process gave this conversation the line with that digest."""
    limits.check_message(message)
    limits.check_message(reply)
    speaker = one_line(speaker)[:40] or OWNER
    speaker = speaker.lower() if speaker.lower() in (OWNER, ASSISTANT) else speaker
    forgotten, said = load_forgotten(session.repo.root), message
    message, reply = map(forgotten.taken_from_message, (message, reply))
    with session.call(audience) as call:
        if speaker == OWNER and request_in(message, call.sentence_vectors, project or ""):
            return Observation([], [], notice=_ASKS_TO_FORGET)
        window, now = windows_of(session).of(conversation, call.audience.name), call.now
        recalled = set(window.recalled)
        replies = [_padded(turn.text) for turn in window.messages if turn.speaker == ASSISTANT]
        exchange = window.add(speaker, message), window.add(ASSISTANT, reply)
    if speaker != OWNER:
        return Observation([], [])
    # This is outside any call, so that others can use the session while a model thinks.
    statements, result = _extract(message)
    if message != said and audience == "owner":
        result.skipped.append(SkippedFact("A part of the message", _WAS_FORGOTTEN))
    with session.call(audience) as call:
        try:
            tasks = did_it(replace(call, room=room), message, said_on=now)
            result = replace(result, tasks=tasks)
        except VaultError as error:
            result.skipped.append(SkippedFact("What was done", str(error)))
    if not statements:
        return result
    with session.call(audience) as call:
        call, clauses = in_project(call, project, room), assertions(message)
        wanted = [statement for statement in statements if statement.confidence == ASKED_TO_KEEP]
        inferred = [statement for statement in statements if statement not in wanted]
        reworded = (_in_known_wording(call, statement, clauses) for statement in inferred)
        for text, statement in {statement.text: statement for statement in reworded}.items():
            digest, words = digest_of(text), _padded(text)
            if digest in recalled or was_recalled(digest) or any(words in old for old in replies):
                reason = "It repeats what was recalled or what the assistant said."
                result.skipped.append(SkippedFact(mask(text), reason))
            elif not _affects_a_fact(call, text) and _is_in_a_note(call, text):
                result.skipped.append(SkippedFact(mask(text), "A note says it already."))
            else:
                wanted.append(statement)
        # Each is a commit, so that it sees the key and the facts that an earlier one made.
        for statement in wanted:
            try:
                said = max(clauses or [statement.text], key=partial(_likeness, statement))
                scope = guess_scope(said, call.project, call.sentence_vectors)
                result.facts.append(_save(call, statement, scope))
            except (NotKeptError, MissingKeyError) as error:
                result.skipped.append(SkippedFact(mask(statement.text), str(error)))
        for turn in exchange:
            turn.facts.update(fact.id for fact in result.facts)
    return result


def _extract(message: str) -> tuple[list[Statement], Observation]:
    """Asks the language model if there is one, and otherwise, or if it fails, the rules."""
    if not (endpoint := load_device().llm).url:
        return extract(message), Observation([], [])
    from vaultsync.memory.facts.with_llm import extract_with_model
    from vaultsync.net.llm import ModelError

    requests, rest = requested(message)
    try:
        return [*requests, *extract_with_model(endpoint, rest)], Observation([], [], "model")
    except ModelError as error:
        return extract(message), Observation([], [], notice=f"{error} The rules read it instead.")


def _in_known_wording(call: Call, statement: Statement, clauses: list[str]) -> Statement:
    """Extraction rewords a clause. If the vault knows the clause as it was said, that is used."""
    likeness = partial(_likeness, statement)
    clause = max(clauses, key=likeness, default="")
    if likeness(clause) < 0.5 or (digest := digest_of(clause)) == digest_of(statement.text):
        return statement
    facts = current_facts(call)
    is_known = (
        any(record.digest == digest for record in facts.live(call.audience))
        or facts.retired.with_digest(digest)
        or (not _affects_a_fact(call, statement.text) and _is_in_a_note(call, clause))
    )
    return replace(statement, text=clause) if is_known else statement


def _likeness(statement: Statement, clause: str) -> float:
    words = _words(statement.text)
    is_source = any(other.text == statement.text for other in extract(clause))
    return is_source + len(words & _words(clause)) / max(1, len(words))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", canonical(text)))


def _padded(text: str) -> str:
    """The words between spaces, so that `in` matches whole words only."""
    return f" {' '.join(map(canonical, text.split()))} "


def _affects_a_fact(call: Call, text: str) -> bool:
    """Does it repeat or supersede a fact? Then it is saved even if a note says it."""
    digest, records = digest_of(text), current_facts(call).live(call.audience)
    scope = project_scope(call.project) if call.project else EVERYWHERE
    return any(old.digest == digest or supersedes(text, CHAT, scope, old) for old in records)


def _save(call: Call, statement: Statement, scope: str) -> SavedFact:
    with locked_facts(call) as plan:
        new = fact_changes.new_fact(
            statement.text,
            confidence=statement.confidence,
            source=CHAT,
            category=statement.category,
            private=call.audience.is_owner,
            restores="superseded" if statement.holds_again else "",
            scope=scope,
        )
        outcome = fact_changes.keep(plan, new, call.audience)
        return commit_fact(call, plan, outcome, "learn")


def _is_in_a_note(call: Call, text: str) -> bool:
    """Is this very sentence an entry already? Then it may be one that was recalled.

    An episode does not count, since a message is in its episode before it is learned from.
    """
    query = parse_query(text, call.now.date())
    keys = [key for term in query.terms if term.is_informative for key in term.keys]
    holds = holds_here(call)

    def read(reader: IndexReader) -> bool:
        view = reader.view
        rows = view.rows_with(keys)
        rows = rows[~view.episodes[rows]][:_MOST_ENTRIES]
        here = (row for row in rows if holds(scope_at(view, row) or EVERYWHERE))
        in_notes = (row for row in here if view.note(row).path not in view.layout.fact_files)
        digests = (digest_of(without_marks(plain_words(view.text(row)))[0]) for row in in_notes)
        return digest_of(query.text) in digests

    return bool(keys) and call.read(read)
