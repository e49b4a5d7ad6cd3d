"""Brings the portrait up to date with the messages that an episode has just taken in."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from vaultsync.index.sentence_vectors import SentenceVectors
from vaultsync.language.classifier import classify
from vaultsync.language.words import has_run, words
from vaultsync.memory.changes.finder import SURE
from vaultsync.memory.episodes.episode_commits import record_uncommitted
from vaultsync.memory.episodes.exclusions import LEFT_OUT
from vaultsync.memory.episodes.live_turns import StoredMessage
from vaultsync.memory.portrait.lasting import Statement, clauses_of, lasting_statements
from vaultsync.memory.portrait.portrait_changes import versions_of
from vaultsync.memory.portrait.portrait_note import (
    Line,
    by_worth,
    read_portrait,
    within,
    write_portrait,
)
from vaultsync.memory.scope import EVERYWHERE, holds_here
from vaultsync.privacy.secrets import MASK
from vaultsync.privacy.topics import PERSONAL, category_of
from vaultsync.session.call import Call

_SAYS_THE_SAME = 0.85
# For each scope, the note keeps this many times what stands in view.
_RESERVE = 6
_MAY_CHANGE, _MOST_CLAUSES = 0.3, 24


def update_portrait(
    call: Call, messages: Sequence[StoredMessage], conversation: str, project: str
) -> None:
    """Each device adds only what it has heard itself, so two of them never write the same line.

    The change is committed with the conversation's episode.
    """
    if not call.settings.portrait.characters:
        return
    vectors = call.sentence_vectors
    own = [stored for stored in messages if not stored.message.is_reply]
    new = [
        line
        for stored in own
        for line in _lines_of(stored, lasting_statements(_text(stored), project, vectors))
    ]
    telling = [stored for stored in own if _may_tell_of_a_change(stored)]
    if not (new or telling):
        return
    old = read_portrait(call)
    successors = _successors(call, old, telling, project) if telling else {}
    for line in successors.values():
        new = [*(other for other in new if other.words not in line.words), line]
    if not new:
        return
    lines = _without_repeats([*(line for line in old if line not in successors), *new], vectors)
    today, room = call.now.date(), _RESERVE * call.settings.portrait.characters
    by_scope = defaultdict(list)
    for line in by_worth(lines, today):
        by_scope[line.scope].append(line)
    kept = {line for own in by_scope.values() for line in within(own, room, today)}
    dropped = [line for line in old if line not in kept and not line.is_the_users]
    added = [line for line in new if line in kept]
    if dropped or added:
        write_portrait(call, dict.fromkeys(dropped), added, commit=False)
        record_uncommitted(call, conversation, {"portrait": call.settings.layout.portrait})


def _text(stored: StoredMessage) -> str:
    return stored.message.redacted.text


def _may_tell_of_a_change(stored: StoredMessage) -> bool:
    """By the words alone, so that most messages need neither the index nor MiniLM."""
    sentences = [clause.sentence for clause in islice(clauses_of(_text(stored)), _MOST_CLAUSES)]
    return bool(sentences) and classify("change", sentences, None)["change"].max() >= _MAY_CHANGE


def _successors(
    call: Call, old: list[Line], messages: list[StoredMessage], project: str
) -> dict[Line, Line]:
    """The lines that these messages surely replace. A line of several clauses may still be
    partly true, so it stays, and is joined to the new words when it is given."""
    holds = holds_here(replace(call, project=project))
    picked = (line for line in old if not line.is_the_users and holds(line.scope))
    simple = [line for line in picked if len(list(clauses_of(line.words))) == 1]
    successors: dict[Line, Line] = {}
    for line, (newest, *_) in versions_of(call, simple, project).items():
        # A wish that is changed in one project may still hold in the others.
        if newest.chance >= SURE and not (project and line.scope == EVERYWHERE):
            statement = Statement(newest.words.rstrip("."), line.weight or 0, line.scope)
            for stored in messages:
                if has_run(words(statement.words), words(_text(stored))):
                    successors.update((line, new) for new in _lines_of(stored, [statement]))
    return successors


def _lines_of(stored: StoredMessage, statements: list[Statement]) -> list[Line]:
    redacted, day = stored.message.redacted, stored.message.time.date()
    readable = " ".join(words(redacted.public))
    lines = []
    for statement in statements:
        if MASK in statement.words or LEFT_OUT in statement.words:
            continue
        category = category_of(statement.words)
        # What the episode encrypts is encrypted here too, whatever the clause looks like alone.
        if category not in PERSONAL:
            is_readable = " ".join(words(statement.words)) in readable
            category = "" if is_readable else next((kind for _, kind in redacted.personal), "")
        source = stored.path, stored.id
        lines.append(
            Line(statement.words, day, statement.scope, statement.weight, source, category)
        )
    return lines


def _without_repeats(lines: list[Line], vectors: SentenceVectors) -> list[Line]:
    """Of two lines that say the same the later stays, unless the other is the user's own."""
    lines = sorted(lines, key=lambda line: line.is_the_users)
    terms = [words(line.words) for line in lines]
    alike = np.array([[one == other for other in terms] for one in terms])
    if vectors.is_available():
        encoded = vectors.of([line.passage for line in lines])
        alike |= encoded @ encoded.T >= _SAYS_THE_SAME

    def is_repeated(at: int) -> bool:
        numbers = re.findall(r"\d+", lines[at].words)
        later = (lines[other] for other in np.flatnonzero(alike[at]) if other > at)
        same_scope = (line for line in later if line.scope == lines[at].scope)
        return any(re.findall(r"\d+", line.words) == numbers for line in same_scope)

    return [line for at, line in enumerate(lines) if not is_repeated(at)]
