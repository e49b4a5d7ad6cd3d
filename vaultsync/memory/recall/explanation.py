"""Why recall says what it says about one message, or stays silent."""

import datetime
from dataclasses import dataclass
from typing import Literal

from vaultsync.index.index import IndexReader
from vaultsync.index.query import Query
from vaultsync.index.ranking.keywords import SYNONYM, coverage
from vaultsync.index.search import Hit, hit_at
from vaultsync.language.words import terms
from vaultsync.memory.recall.changes import current_recall
from vaultsync.memory.recall.gate.shortlist import RecallRequest
from vaultsync.memory.recall.gate.verdict import Verdict, judge
from vaultsync.memory.recall.plain_text import plain_words
from vaultsync.memory.recall.relevance import asks_about_days
from vaultsync.memory.recall.selection import Recall
from vaultsync.settings.config import RecallLimits, Settings

_NEAR_MISSES = 4
_How = Literal["exact", "nearby", "alike", "missing"]


@dataclass(frozen=True)
class WordMatch:
    """A telling word is in the entry itself, `nearby` (in a title, heading or neighbouring entry),
    stood in for by one `alike` in meaning, or missing."""

    word: str
    how: _How
    likeness: float


@dataclass(frozen=True)
class ExplainedHit:
    """`score` is what the threshold applies to, and `coverage` the share of the telling words that
    the entry has. Each is from 0 to 1, or None where the entry was asked for by title or day."""

    hit: Hit
    why: str
    coverage: float | None
    words: list[WordMatch]
    score: float | None = None


@dataclass(frozen=True)
class Explanation:
    """`words` are the message's telling words, and `days` the first and last that it names.
    `silence` says why nothing is recalled, and is empty when something is."""

    recall: Recall
    threshold: float
    words: list[str]
    entities: list[str]
    days: tuple[datetime.date, datetime.date] | None
    recalled: list[ExplainedHit]
    near: list[ExplainedHit]
    silence: str


def explain(reader: IndexReader, request: RecallRequest, settings: Settings) -> Explanation:
    """Recall itself gives the verdicts, so the two cannot disagree about what is recalled."""
    query, limits = request.query, settings.recall
    found, _ = current_recall(reader, request)
    verdicts = judge(reader, request)
    candidates = [(hit_at(reader.view, v.row, v.score), v) for v in verdicts]
    recalled = [
        _recalled(hit, next((v for whole, v in candidates if _holds(whole, hit)), None), limits)
        for hit in found.memories
    ]
    words = [term.word or term.key for term in query.terms if term.is_informative]
    others: dict[tuple[str, int, str], ExplainedHit] = {}
    for hit, verdict in candidates if words else ():
        if plain_words(hit.text) and not any(_holds(hit, given) for given in found.memories):
            others.setdefault(
                (hit.path, hit.line, hit.text), _missed(hit, verdict, limits, len(recalled))
            )
    near = [miss for miss in others.values() if any(word.how != "missing" for word in miss.words)]
    names = [entity.name for entity in reader.entities.named_in(query.text)]
    days = (query.period.start, query.period.end) if query.period else None
    silence = "" if found.text else _silence(query, near, limits)
    return Explanation(
        found, limits.threshold, words, names, days, recalled, near[:_NEAR_MISSES], silence
    )


def _holds(whole: Hit, part: Hit) -> bool:
    """The sentences of an episode share their line."""
    is_there = whole.path == part.path and whole.line <= part.line <= whole.end_line
    return is_there and part.text in whole.text


def _with_words(hit: Hit, why: str, verdict: Verdict) -> ExplainedHit:
    words, own = [], set(terms(hit.text))
    for term, likeness in zip(verdict.query.terms, verdict.matches.tolist(), strict=True):
        if term.is_informative:
            how: _How = "nearby" if likeness >= 1 else "alike"
            how = "exact" if own.issuperset(term.keys) else how
            how = how if likeness >= SYNONYM else "missing"
            words.append(WordMatch(term.word or term.key, how, likeness))
    covered = float(coverage(verdict.query, verdict.matches))
    return ExplainedHit(hit, why, covered, words, round(verdict.chance, 3))


def _recalled(hit: Hit, verdict: Verdict | None, limits: RecallLimits) -> ExplainedHit:
    if verdict is None:
        return ExplainedHit(hit, "The message is the title of its note.", None, [])
    if verdict.in_period and asks_about_days(verdict.query):
        return ExplainedHit(hit, "It is dated within the days that were asked about.", None, [])
    if verdict.chance >= limits.threshold:
        return _with_words(hit, "It is likely enough to bear on the message.", verdict)
    why = "It scores less than the threshold, but is about what the message names."
    return _with_words(hit, why, verdict)


def _missed(hit: Hit, verdict: Verdict, limits: RecallLimits, recalled: int) -> ExplainedHit:
    if verdict.chance < limits.threshold:
        why = "It is not likely enough to bear on the message."
    elif recalled >= limits.memories:
        why = f"It scores enough, but only the best {limits.memories} are told."
    else:
        why = "It scores enough, but was passed over, as a repeat or a bare title or field is."
    return _with_words(hit, why, verdict)


def _silence(query: Query, near: list[ExplainedHit], limits: RecallLimits) -> str:
    if asks_about_days(query):
        return "The message asks about certain days, and nothing is dated within them."
    if not query.has_subject:
        return "The message has no telling word and names nobody. Small talk needs no memory."
    if not near:
        return "No entry has any of the message's telling words, or one close in meaning."
    if (best := near[0].score or 0) >= limits.threshold:
        return "The entries that have the message's words say nothing that bears on it."
    return f"The closest entry scores {best:.0%}, and {limits.threshold:.0%} is needed."
