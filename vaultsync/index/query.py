"""Parses a query, and finds its words in a text.

There is no syntax to get wrong: a lone quote is just punctuation.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import pairwise

from vaultsync import limits
from vaultsync.errors import VaultError
from vaultsync.language import unspaced
from vaultsync.language.cues import ASKS_TIME, TELLS_PLAN
from vaultsync.language.english import CONVERSATION_WORDS
from vaultsync.language.languages import Language, language_of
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

    A filler helps to rank, but gives a message no subject. Outside English, a word is also kept
    as it was `spelled`, since a stemmer needs its accents.
    """

    key: str
    word: str
    rarity: float
    is_date: bool = False
    is_filler: bool = False
    spelled: str = ""

    @property
    def keys(self) -> list[str]:
        """What an entry with this term has. Of a Thai word, the index holds the pairs."""
        return (exact_terms(self.spelled) if unspaced.is_thai(self.spelled) else []) or [self.key]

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
    language: Language | None
    """None for English, and for a language that the vault does not name."""

    @cached_property
    def has_subject(self) -> bool:
        return any(term.is_informative for term in self.terms)

    @cached_property
    def is_a_plan(self) -> bool:
        """A plan such as "booking dinner with Maya" asks nothing, but a memory may bear on it."""
        return bool(TELLS_PLAN.search(self.text[:_PLAN_WITHIN]))


def parse_query(text: str, today: date, languages: Sequence[str] = ()) -> Query:
    """`languages` are those that the vault's settings name."""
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
    language = language_of(text, languages)
    terms = [_term(word, language) for word in spelled]
    terms += [Term(key, "", _EXACT_RARITY) for key in exact_terms(text)]
    terms = [replace(t, is_date=True) if (t.word or t.key) in date_words else t for t in terms]
    if unspaced.has(text):
        terms = [term for term in terms if not unspaced.is_thai(term.key)]
        split = (term for run in unspaced.runs(text) for term in _unspaced_terms(run, language))
        # Of two terms with one key the later stays, so a character's most informative use is last.
        terms += sorted(split, key=lambda term: (term.is_informative, term.rarity))
    terms = sorted({term.key: term for term in terms}.values(), key=lambda term: -term.rarity)
    phrases = list(filter(None, map(words, _PHRASE.findall(text))))
    typed, asks_time = list(map(fold, spelled)), bool(ASKS_TIME.search(text))
    return Query(text, typed, terms[:_MOST_TERMS], phrases, period, asks_time, language)


def _term(spelled: str, language: Language | None) -> Term:
    word = fold(spelled)
    if language is None:
        return Term(stem(word), word, rarity(word), is_filler=word in CONVERSATION_WORDS)
    rare, is_filler = language.rarity(spelled), language.is_filler(spelled)
    return Term(stem(word), word, rare, is_filler=is_filler, spelled=spelled)


def _unspaced_terms(run: list[str], language: Language | None) -> Iterator[Term]:
    """The index holds characters and pairs of them. A Thai letter means nothing by itself, but
    a Chinese character does, so those of one word share its rarity."""
    if unspaced.is_thai(run[0]):
        yield from (_term(word, Language("th")) for word in run)
        return
    language = language if language and language.code == "ja" else Language("zh")
    for word in run:
        share = language.rarity(word) / max(2, 2 * len(word) - 1)
        is_filler = language.is_filler(word)
        yield from (Term(letter, letter, share, is_filler=is_filler) for letter in word)
        yield from (Term(a + b, "", share, is_filler=is_filler) for a, b in pairwise(word))
    for before, after in pairwise(run):
        # ICU leaves a word that its dictionary lacks in single characters.
        pair = before + after
        is_a_word = len(pair) == 2 and language.knows(pair) and not language.is_filler(pair)
        rare = language.rarity(pair) / 3 if is_a_word else _ACROSS_WORDS
        yield Term(before[-1] + after[0], "", rare, is_filler=not is_a_word)


def matching_spans(text: str, query: Query) -> list[tuple[int, int]]:
    """Finds the query's words in the text. Words like `the` count only if it has no others."""
    terms = [term for term in query.terms if term.rarity and term.word] or query.terms
    keys = {term.key for term in terms} | {stem(word) for p in query.phrases for word in p}
    spans = {(start, end) for start, end, word in word_spans(text) if stem(word) in keys}
    if query.language:
        root = query.language.root
        roots = {root(term.spelled) for term in terms if term.spelled}
        spans |= {(a, b) for a, b, _ in word_spans(text) if root(text[a:b]) in roots}
    if thai := [term.spelled for term in terms if unspaced.is_thai(term.spelled)]:
        spans = {span for span in spans if not unspaced.is_thai(text[slice(*span)])}
        spans |= {found.span() for found in re.finditer("|".join(thai), text)}
    return sorted(spans)


def split_at_matches(text: str, query: Query) -> list[str]:
    """Returns the text in pieces. Every second one is a word of the query, to be highlighted."""
    edges = [edge for span in matching_spans(text, query) for edge in span]
    return [text[start:end] for start, end in pairwise([0, *edges, len(text)])]


def shown_excerpt(text: str, query: Query, size: int) -> str:
    """Returns the `excerpt`, with an ellipsis where the text goes on."""
    start, end = excerpt(text, query, size)
    return "…" * bool(start) + text[start:end] + "…" * (end < len(text))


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
