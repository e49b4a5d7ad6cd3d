"""Parses a query, and finds its words in a text.

There is no syntax to get wrong: a lone quote is just punctuation.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import pairwise

from vaultsync import limits
from vaultsync.errors import VaultError
from vaultsync.language import chinese, german
from vaultsync.language.cues import ASKS_TIME, TELLS_PLAN
from vaultsync.language.english import CONVERSATION_WORDS
from vaultsync.language.frequency import rarity_in
from vaultsync.language.periods import Period, find_period
from vaultsync.language.words import (
    exact_terms,
    fold,
    rarity,
    spelled_words,
    stem,
    word_spans,
    words,
)
from vaultsync.notes.encoding import one_line
from vaultsync.notes.links import readable

_PHRASE = re.compile(r'(?<![0-9A-Za-z])["“„]([^"“”„]+)["”“](?![0-9A-Za-z])')
# Of a pasted page, only the rarest words are looked up.
_MOST_TERMS = 48
_PERIOD_WITHIN = 2000
_PLAN_WITHIN = 200
_EXACT_RARITY = 0.6
_ACROSS_WORDS = 0.1


@dataclass(frozen=True)
class Term:
    """`key` is what the index holds. An exact term, such as `10.0.0.12`, has no `word`.

    A filler helps to rank, but gives a message no subject.
    """

    key: str
    word: str
    rarity: float
    is_date: bool = False
    is_filler: bool = False

    @property
    def is_informative(self) -> bool:
        return self.rarity > 0 and not self.is_date and not self.is_filler


@dataclass(frozen=True)
class Query:
    text: str
    words: list[str]
    terms: list[Term]
    phrases: list[list[str]]
    period: Period | None
    asks_time: bool
    is_german: bool

    @cached_property
    def has_subject(self) -> bool:
        return any(term.is_informative for term in self.terms)

    @cached_property
    def is_a_plan(self) -> bool:
        """A plan such as "booking dinner with Maya" asks nothing, but a memory may bear on it."""
        return bool(TELLS_PLAN.search(self.text[:_PLAN_WITHIN]))


def parse_query(text: str, today: date) -> Query:
    if len(text) > limits.QUERY_CHARACTERS:
        raise VaultError(
            f"The query has {len(text):,} characters, and the limit is "
            f"{limits.QUERY_CHARACTERS:,}. Send the part that matters."
        )
    text = readable(one_line(text))
    period = find_period(text[:_PERIOD_WITHIN], today)
    date_text = " ".join(text[start:end] for start, end in period.words) if period else ""
    date_words = {*words(date_text), *exact_terms(date_text)}
    spelled = spelled_words(text)
    is_german = german.is_german(spelled)
    terms = [_term(word, is_german) for word in spelled]
    terms += [Term(key, "", _EXACT_RARITY) for key in exact_terms(text)]
    terms = [replace(t, is_date=True) if (t.word or t.key) in date_words else t for t in terms]
    # Of two terms with one key the later stays, so a character's most informative use comes last.
    in_chinese = (term for run in chinese.runs(text) for term in _chinese_terms(run))
    terms += sorted(in_chinese, key=lambda term: (term.is_informative, term.rarity))
    terms = sorted({term.key: term for term in terms}.values(), key=lambda term: -term.rarity)
    phrases = list(filter(None, map(words, _PHRASE.findall(text))))
    typed, asks_time = list(map(fold, spelled)), bool(ASKS_TIME.search(text))
    return Query(text, typed, terms[:_MOST_TERMS], phrases, period, asks_time, is_german)


def _term(spelled: str, is_german: bool) -> Term:
    word = fold(spelled)
    if not is_german:
        return Term(stem(word), word, rarity(word), is_filler=word in CONVERSATION_WORDS)
    rare = 0.0 if word in german.FUNCTION_WORDS else rarity_in(spelled.casefold(), "de")
    return Term(stem(word), word, rare, is_filler=word in german.CONVERSATION_WORDS)


def _chinese_terms(run: list[str]) -> Iterator[Term]:
    """The index holds characters and pairs of them. Those of one word share its rarity."""
    for word in run:
        rare = 0.0 if word in chinese.FUNCTION_WORDS else rarity_in(word, "zh")
        share = rare / (2 * len(word) - 1) if len(word) > 1 else rare / 2
        is_filler = word in chinese.CONVERSATION_WORDS
        yield from (Term(letter, letter, share, is_filler=is_filler) for letter in word)
        yield from (Term(a + b, "", share, is_filler=is_filler) for a, b in pairwise(word))
    for before, after in pairwise(run):
        yield Term(before[-1] + after[0], "", _ACROSS_WORDS, is_filler=True)


def matching_spans(text: str, query: Query) -> list[tuple[int, int]]:
    """Finds the query's words in the text. Words like `the` count only if it has no others."""
    terms = [term for term in query.terms if term.rarity and term.word] or query.terms
    keys = {term.key for term in terms} | {stem(word) for p in query.phrases for word in p}
    return [(start, end) for start, end, word in word_spans(text) if stem(word) in keys]


def excerpt(text: str, query: Query, size: int) -> tuple[int, int]:
    """Returns the span of at most `size` characters that has the most words of the query."""
    if len(text) <= size:
        return 0, len(text)
    spans = matching_spans(text, query)

    def words_shown(start: int) -> int:
        return len({text[a:b].lower() for a, b in spans if start <= a and b <= start + size})

    starts = [min(max(0, start - size // 4), len(text) - size) for start, _ in spans]
    start = max([0, *starts], key=words_shown)
    if start and (gap := text.find(" ", start - 1, start + size // 8)) >= 0:
        start = gap + 1
    end = min(len(text), start + size)
    if end < len(text) and (gap := text.rfind(" ", end - size // 8, end + 1)) > start:
        end = gap
    return start, end
