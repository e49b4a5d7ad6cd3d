"""What a query asks for. There is no syntax to get wrong: a lone quote is just punctuation."""

import re
from dataclasses import dataclass
from datetime import date

from vaultsync import limits
from vaultsync.errors import VaultError
from vaultsync.index.language.english import ASKS_TIME, CONVERSATION_WORDS
from vaultsync.index.language.rarity import rarity
from vaultsync.index.language.words import exact_terms, stem, words
from vaultsync.notes.inert import one_line
from vaultsync.notes.links import readable
from vaultsync.notes.periods import Period, find_period

_PHRASE = re.compile(r'(?<![0-9A-Za-z])["“„]([^"“”„]+)["”“](?![0-9A-Za-z])')
# Of a pasted page, only the rarest words are looked up.
_MOST_TERMS = 48
_PERIOD_WITHIN = 2000


@dataclass(frozen=True)
class Term:
    """`key` is what the index holds. An exact term, such as `10.0.0.12`, has no `word`."""

    key: str
    word: str
    rarity: float
    is_date: bool = False

    @property
    def is_informative(self) -> bool:
        return self.rarity > 0 and not self.is_date and self.word not in CONVERSATION_WORDS


@dataclass(frozen=True)
class Query:
    text: str
    words: list[str]
    terms: list[Term]
    phrases: list[list[str]]
    period: Period | None
    asks_time: bool


def parse_query(text: str, today: date) -> Query:
    if len(text) > limits.QUERY_CHARACTERS:
        raise VaultError(
            f"The query has {len(text):,} characters, and the limit is "
            f"{limits.QUERY_CHARACTERS:,}. Send the part that matters."
        )
    text = readable(one_line(text))
    period = find_period(text[:_PERIOD_WITHIN], today)
    dating = " ".join(text[start:end] for start, end in period.words) if period else ""
    date_words = {*words(dating), *exact_terms(dating)}
    typed = words(text)
    found = [Term(stem(word), word, rarity(word), word in date_words) for word in typed]
    found += [Term(key, "", 0.6, key in date_words) for key in exact_terms(text)]
    terms = sorted({term.key: term for term in found}.values(), key=lambda term: -term.rarity)
    phrases = list(filter(None, map(words, _PHRASE.findall(text))))
    return Query(text, typed, terms[:_MOST_TERMS], phrases, period, bool(ASKS_TIME.search(text)))
