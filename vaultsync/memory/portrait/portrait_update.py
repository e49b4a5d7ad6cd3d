"""Brings the portrait up to date with the messages that an episode has just taken in."""

import datetime
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from vaultsync.index.sentence_vectors import Passage, SentenceVectors
from vaultsync.language.classifier import classify
from vaultsync.language.cues import FIRST_PERSON
from vaultsync.language.pasted import own_words
from vaultsync.language.words import has_run, rarity, stem, words
from vaultsync.memory.changes.later_statements import SURE
from vaultsync.memory.episodes.episode_commits import record_uncommitted
from vaultsync.memory.episodes.live_turns import StoredMessage
from vaultsync.memory.guessed_scope import guess_scope
from vaultsync.memory.portrait.lasting import Clause, clauses_of, lasting_lines
from vaultsync.memory.portrait.portrait_changes import versions_of
from vaultsync.memory.portrait.portrait_note import (
    Line,
    by_worth,
    read_portrait,
    within,
    write_portrait,
)
from vaultsync.memory.scope import CHATS, EVERYWHERE, holds_here, project_scope
from vaultsync.privacy.topics import personal_topic
from vaultsync.screening.personal_sentences import stated_category
from vaultsync.screening.redaction import Redacted
from vaultsync.session.call import Call

_SAYS_THE_SAME, _RARE = 0.85, 0.4
# For each scope, the note keeps this many times what stands in view.
_RESERVE = 6
_NOT_FOR_WORK = "family", "health"
_WORTH_READING, _LONGEST = 0.1, 200


@dataclass(frozen=True)
class Said:
    """A message of the owner's. Its `source` is its episode and its id."""

    redacted: Redacted
    day: datetime.date
    source: tuple[str, str]


def update_portrait(
    call: Call, messages: Sequence[StoredMessage], conversation: str, project: str
) -> None:
    """Each device adds only what it has heard itself, so two of them never write the same line.

    The change is committed with the conversation's episode.
    """
    if not call.settings.portrait.characters:
        return
    own = [
        Said(stored.message.redacted, stored.message.time.date(), (stored.path, stored.id))
        for stored in messages
        if not stored.message.is_reply
    ]
    new, with_a_change = lines_in(own, project, call.sentence_vectors)
    if not (new or with_a_change):
        return
    old = read_portrait(call)
    successors, replaced = _successors(call, old, with_a_change, project)
    new = reduce(_with_change, successors, new)
    if new and _keep_the_weightiest(call, old, new, replaced, commit=False) is not None:
        record_uncommitted(call, conversation, {"portrait": call.settings.layout.portrait})


def lines_in(
    messages: Sequence[Said], project: str, vectors: SentenceVectors
) -> tuple[list[Line], list[Said]]:
    """What lasts of the messages or tells of a change, and those of them that may tell of one."""
    lines, changes, with_a_change = [], list[Line](), []
    for said in messages:
        if not (clauses := clauses_of(own_words(text := said.redacted.whole_sentences))):
            continue
        lines += _as_quotes(said, lasting_lines(text, clauses, project, vectors))
        if possible := _changes_in(clauses, project, vectors):
            with_a_change.append(said)
            changes += _as_quotes(said, [line for line in possible if (line.weight or 0) > 0])
    return reduce(_with_change, changes, lines), with_a_change


def add_earlier_lines(call: Call, new: list[Line]) -> int:
    """Returns how many found room. They may be older than any line, so none is taken as a change:
    recall joins a line to what was said after it."""
    return _keep_the_weightiest(call, read_portrait(call), new, [], commit=True) or 0


def _keep_the_weightiest(
    call: Call, old: list[Line], new: list[Line], replaced: list[Line], commit: bool
) -> int | None:
    """Returns how many lines it added, or None if the note stays as it is."""
    vectors = call.sentence_vectors
    lines = _without_repeats([*(line for line in old if line not in replaced), *new], vectors)
    today, room = call.now.date(), _RESERVE * call.settings.portrait.characters
    by_scope = defaultdict(list)
    for line in by_worth(lines, call.sure_time().passed.date()):
        by_scope[line.scope].append(line)
    kept = {line for own in by_scope.values() for line in within(own, room, today)}
    dropped = [line for line in old if line not in kept and not line.is_the_users]
    added = [line for line in new if line in kept]
    if not (dropped or added):
        return None
    write_portrait(call, dict.fromkeys(dropped), added, commit=commit)
    return len(added)


def _changes_in(clauses: Sequence[Clause], project: str, vectors: SentenceVectors) -> list[Line]:
    """The sentences that may tell of a change, each weighing the log-odds of that. What it
    replaces need not be in the portrait: the model should know of it all the same."""
    sentences = list(dict.fromkeys(" ".join(clause.sentence.split()) for clause in clauses))
    # Most messages are ruled out by their words alone, and need neither MiniLM nor the index.
    if classify("change", sentences, None)["change"].max() < _WORTH_READING:
        return []
    chances = vectors.classify("change", list(map(Passage, sentences)))["change"]

    def scope(sentence: str) -> str:
        if not project:
            return CHATS
        if personal_topic(sentence) and guess_scope(sentence, project, vectors) == EVERYWHERE:
            return CHATS
        return project_scope(project)

    return [
        Line(text.rstrip("."), None, scope(text), round(math.log(chance / (1.03 - chance)), 1))
        for text, chance in zip(sentences, chances.tolist(), strict=True)
        if chance >= _WORTH_READING and len(text) <= _LONGEST
    ]


def _successors(
    call: Call, old: list[Line], messages: list[Said], project: str
) -> tuple[list[Line], list[Line]]:
    """The words of these messages that may replace a line, and the lines that they surely do.

    The others stay, and are joined to the new words when they are given. So does a line of
    several clauses, which may still be partly true, and a personal one: a second allergy must
    never take the place of the first.
    """
    if not messages:
        return [], []
    holds = holds_here(replace(call, project=project))
    # A wish that is changed in one project may still hold in the others.
    here = [
        line for line in old if holds(line.scope) and not (project and line.scope == EVERYWHERE)
    ]
    successors, replaced = [], []
    for line, (newest, *_) in versions_of(call, here, project).items():
        is_sure = newest.chance >= SURE and len(clauses_of(line.words)) == 1
        scope = line.scope if is_sure or line.scope != EVERYWHERE else CHATS
        new = Line(newest.words.rstrip("."), None, scope, line.weight or 0)
        run = words(new.words)
        if said := [one for one in messages if has_run(run, words(one.redacted.whole_sentences))]:
            successors += _as_quotes(said[-1], [new])
            replaced += [line] * (is_sure and not (line.is_the_users or line.category))
    return successors, replaced


def _with_change(lines: list[Line], change: Line) -> list[Line]:
    """Of lines that overlap the longest stays, with the most weight that any of them has."""
    overlapping = [one for one in lines if one.words in change.words or change.words in one.words]
    longest = max([*overlapping, change], key=lambda line: len(line.words))
    weight = max(line.weight or 0 for line in (*overlapping, change))
    return [*(line for line in lines if line not in overlapping), replace(longest, weight=weight)]


def _as_quotes(said: Said, lines: list[Line]) -> list[Line]:
    """Gives lines of this message its day and source, and a personal one its category."""
    readable, quotes = " ".join(words(said.redacted.public)), []
    for line in lines:
        category, scope = personal_topic(line.words), line.scope
        is_readable = " ".join(words(line.words)) in readable
        # What the episode encrypts is encrypted here too, whatever the clause looks like alone.
        if not category:
            category = "" if is_readable else next((kind for _, kind in said.redacted.personal), "")
        # "Amounts are in cents here" is a rule of its project, and the episode has it in the clear.
        elif is_readable and scope != CHATS and not stated_category(line.words):
            category = ""
        # "Pass props from the parent" is encrypted too, but tells of nobody.
        elif category in _NOT_FOR_WORK and FIRST_PERSON.search(line.words.lower()):
            scope = CHATS
        quotes.append(Line(line.words, said.day, scope, line.weight, said.source, category))
    return quotes


def _without_repeats(lines: list[Line], vectors: SentenceVectors) -> list[Line]:
    """Of two lines that say the same the later stays, unless the other is the user's own."""
    lines = sorted(lines, key=lambda line: (line.is_the_users, line.day or datetime.date.min))
    terms = [words(line.words) for line in lines]
    alike = np.array([[one == other for other in terms] for one in terms])
    if vectors.is_available():
        encoded = vectors.of([line.passage for line in lines])
        alike |= encoded @ encoded.T >= _SAYS_THE_SAME

    def is_repeated(at: int) -> bool:
        """One allergy is very like another, so each rare word and number must come again."""
        rare = {stem(word) for word in terms[at] if word.isdigit() or rarity(word) >= _RARE}
        later = (other for other in np.flatnonzero(alike[at]) if other > at)
        same_scope = (other for other in later if lines[other].scope == lines[at].scope)
        return any(rare.issubset(map(stem, terms[other])) for other in same_scope)

    return [line for at, line in enumerate(lines) if not is_repeated(at)]
