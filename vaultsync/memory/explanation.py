"""Why recall says what it says about one message, or stays silent."""

import datetime
from dataclasses import dataclass
from typing import Literal

import numpy as np

from vaultsync.config import RecallLimits
from vaultsync.index.catalog import Catalog
from vaultsync.index.language.words import exact_terms, terms
from vaultsync.index.query import Query
from vaultsync.index.ranking.rank import Ranked, rank
from vaultsync.index.search import Hit, hit_at
from vaultsync.index.storage.pieces import Kind
from vaultsync.memory.recall import Recall, recall
from vaultsync.memory.relevance import asks_about_days, coverage, refers_to
from vaultsync.memory.wording import plain_words

_NEAR_MISSES = 4
_LOOKED_AT = 60
_How = Literal["exact", "nearby", "alike", "missing"]


@dataclass(frozen=True)
class WordMatch:
    """A telling word is in the entry itself, `nearby` (in a title, heading or neighbouring entry),
    stood in for by one `alike` in meaning, or missing."""

    word: str
    how: _How
    likeness: float


@dataclass(frozen=True)
class Weighed:
    """`coverage` is from 0 to 1, and None where the entry was not chosen for its words."""

    hit: Hit
    why: str
    coverage: float | None
    words: list[WordMatch]


@dataclass(frozen=True)
class Explanation:
    """`words` are the message's telling words, and `days` the first and last that it names.
    `silence` says why nothing is recalled, and is empty when something is."""

    recall: Recall
    threshold: float
    words: list[str]
    entities: list[str]
    days: tuple[datetime.date, datetime.date] | None
    recalled: list[Weighed]
    near: list[Weighed]
    silence: str


def explain(
    catalog: Catalog, query: Query, limits: RecallLimits, zone: datetime.tzinfo | None
) -> Explanation:
    """Recall itself gives the verdicts, so the two cannot disagree about what is told."""
    view, (found, _) = catalog.view, recall(catalog, query, limits, zone)
    allowed = view.visible & ~view.scaffolding & (view["kind"] != Kind.HEADING)
    ranked = rank(catalog, query, allowed, _LOOKED_AT)[: _LOOKED_AT + limits.memories]
    candidates = [(hit_at(view, it.row, it.score), it) for it in ranked]
    names = [entity.name for entity in catalog.roster.named_in(query.text)]
    recalled = []
    for hit in found.memories:
        place = next((it for whole, it in candidates if _holds(whole, hit)), None)
        recalled.append(_recalled(hit, place, query, limits, bool(names)))
    words = [term.word or term.key for term in query.terms if term.is_informative]
    others = {
        (hit.path, hit.line): _missed(hit, it, query, limits, len(recalled))
        for hit, it in reversed(candidates)
        if words and plain_words(hit.text) and not any(_holds(hit, it) for it in found.memories)
    }
    closest = sorted(others.values(), key=lambda it: (-(it.coverage or 0), -it.hit.score))
    near = [it for it in closest if any(word.how != "missing" for word in it.words)][:_NEAR_MISSES]
    days = (query.period.start, query.period.end) if query.period else None
    silence = "" if found.text else _silence(query, near, limits)
    return Explanation(found, limits.threshold, words, names, days, recalled, near, silence)


def _holds(whole: Hit, part: Hit) -> bool:
    return whole.path == part.path and whole.line <= part.line <= whole.end_line


def _words(query: Query, ranked: Ranked, hit: Hit) -> list[WordMatch]:
    found, own = [], {*terms(hit.text), *exact_terms(hit.text)}
    for at, term in enumerate(query.terms):
        if term.is_informative:
            likeness = float(ranked.matches[at])
            counts = coverage(query, ranked.matches * (np.arange(len(query.terms)) == at)) > 0
            how: _How = "exact" if term.key in own else "nearby" if likeness >= 1 else "alike"
            found.append(WordMatch(term.word or term.key, how if counts else "missing", likeness))
    return found


def _recalled(
    hit: Hit, ranked: Ranked | None, query: Query, limits: RecallLimits, has_names: bool
) -> Weighed:
    if ranked is None:
        return Weighed(hit, "It is the latest line about its subject.", None, [])
    if ranked.in_period and asks_about_days(query):
        return Weighed(hit, "It is dated within the days that were asked about.", None, [])
    covered = coverage(query, ranked.matches)
    if covered >= limits.threshold:
        why = "It covers enough of the message."
    elif refers_to(query, ranked.matches, limits.threshold) and not has_names:
        why = "It is your own record of a thing that the message takes as known."
    elif query.tells_a_plan and not has_names:
        why = "It is a habit of yours that touches on the plan in the message."
    else:
        why = "It covers less than the threshold, but is about what the message names."
    return Weighed(hit, why, covered, _words(query, ranked, hit))


def _missed(hit: Hit, ranked: Ranked, query: Query, limits: RecallLimits, told: int) -> Weighed:
    covered = coverage(query, ranked.matches)
    if coverage(query, np.ones_like(ranked.matches)) < limits.threshold:
        why = "The message says too little for any entry to cover enough of it."
    elif covered < limits.threshold:
        why = "It covers too little of the message."
    elif told >= limits.memories:
        why = f"It covers enough, but only the best {limits.memories} are told."
    else:
        why = "It covers enough, but was passed over, as a repeat or a bare title or field is."
    return Weighed(hit, why, covered, _words(query, ranked, hit))


def _silence(query: Query, near: list[Weighed], limits: RecallLimits) -> str:
    if asks_about_days(query):
        return "The message asks about certain days, and nothing is dated within them."
    if not any(term.is_informative for term in query.terms):
        return "The message has no telling word and names nobody. Small talk needs no memory."
    if not near:
        return "No entry has any of the message's telling words, or one close in meaning."
    if (best := near[0].coverage or 0) >= limits.threshold:
        return "The entries that have the message's words say nothing that bears on it."
    return (
        f"The closest entry covers {best:.0%} of the message, and {limits.threshold:.0%} is needed."
    )
