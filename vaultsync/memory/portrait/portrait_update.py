"""Brings the portrait up to date with the messages that an episode has just taken in."""

import re
from collections.abc import Sequence

import numpy as np

from vaultsync.index.sentence_vectors import Passage, SentenceVectors
from vaultsync.language.words import words
from vaultsync.memory.episodes.episode_commits import record_uncommitted
from vaultsync.memory.episodes.exclusions import LEFT_OUT
from vaultsync.memory.episodes.live_turns import StoredMessage
from vaultsync.memory.portrait.lasting import lasting_statements
from vaultsync.memory.portrait.portrait_note import Line, lines_for, read_portrait, write_portrait
from vaultsync.memory.scope import project_in
from vaultsync.privacy.secrets import MASK
from vaultsync.privacy.topics import PERSONAL, category_of
from vaultsync.session.call import Call

_SAYS_THE_SAME = 0.85


def update_portrait(
    call: Call, messages: Sequence[StoredMessage], conversation: str, project: str
) -> None:
    """Each device adds only what it has heard itself, so two of them never write the same line.

    The change is committed with the conversation's episode.
    """
    if not call.settings.portrait.characters:
        return
    vectors = call.sentence_vectors
    own = (stored for stored in messages if not stored.message.is_reply)
    new = [line for stored in own for line in _lines_in(stored, project, vectors)]
    if not new:
        return
    old = read_portrait(call)
    lines = _without_repeats([*old, *new], vectors)
    projects = {project_in(line.scope) for line in lines} | {""}
    kept = {line for place in projects for line in lines_for(call, lines, place)}
    dropped = [line for line in old if line not in kept and not line.is_the_users]
    added = [line for line in new if line in kept]
    if dropped or added:
        write_portrait(call, dict.fromkeys(dropped), added, commit=False)
        record_uncommitted(call, conversation, {"portrait": call.settings.layout.portrait})


def _lines_in(stored: StoredMessage, project: str, vectors: SentenceVectors) -> list[Line]:
    redacted, day = stored.message.redacted, stored.message.time.date()
    readable = " ".join(words(redacted.public))
    lines = []
    for statement in lasting_statements(redacted.text, project, vectors):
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
        encoded = vectors.of([Passage(line.words) for line in lines])
        alike |= encoded @ encoded.T >= _SAYS_THE_SAME

    def is_repeated(at: int) -> bool:
        numbers = re.findall(r"\d+", lines[at].words)
        later = (lines[other] for other in np.flatnonzero(alike[at]) if other > at)
        same_scope = (line for line in later if line.scope == lines[at].scope)
        return any(re.findall(r"\d+", line.words) == numbers for line in same_scope)

    return [line for at, line in enumerate(lines) if not is_repeated(at)]
